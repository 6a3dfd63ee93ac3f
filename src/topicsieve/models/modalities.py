"""The weights of modalities, such as words and tags, in `ARTM` and `LDA`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from topicsieve.arguments import non_negative
from topicsieve.arrays import Counts, Floats, without_zeros
from topicsieve.engine.blocks import Blocks
from topicsieve.errors import InputError


@dataclass(frozen=True)
class ModalityWeights:
    """A factor on the counts of each modality.

    Attributes
    ----------
    spans : dict of str to (int, int)
        Each modality's first column and the one after its last. The main modality comes first.
    weights : dict of str to float
        Each modality's factor, in the same order.
    """

    spans: Mapping[str, tuple[int, int]]
    weights: dict[str, float]

    @classmethod
    def of(cls, spans: Mapping[str, tuple[int, int]], given: Mapping[str, float] | None) -> Self:
        """Check the weights that the user gave. A modality that has none gets 1."""
        checked = cls(spans, dict.fromkeys(spans, 1.0))
        for name, weight in (given or {}).items():
            checked.columns(name)
            checked.weights[name] = non_negative(f'The weight of "{name}"', weight)
        return checked

    def columns(self, modality: str) -> slice:
        """Return a modality's columns of the counts."""
        if modality not in self.spans:
            raise InputError(
                f'There is no modality "{modality}"; the documents have {", ".join(self.spans)}.'
            )
        return slice(*self.spans[modality])

    def without(self, modality: str) -> Self:
        """Return the same weights, but 0 for one modality."""
        return self.of(self.spans, self.weights | {modality: 0.0})

    def apply(self, counts: Counts) -> Counts:
        """Return the weighted counts."""
        if self._all_one:
            return counts
        return without_zeros(counts, counts.data * self._by_column[counts.indices])

    def apply_to_blocks(self, blocks: Blocks) -> Blocks:
        """Return the weighted blocks, which lie where these do."""
        if self._all_one:
            return blocks
        return blocks.apply(lambda block: replace(block, counts=self.apply(block.counts)))

    @property
    def _all_one(self) -> bool:
        return all(weight == 1 for weight in self.weights.values())

    @cached_property
    def _by_column(self) -> Floats:
        widths = [stop - start for start, stop in self.spans.values()]
        return np.repeat(np.array(list(self.weights.values()), np.float32), widths)
