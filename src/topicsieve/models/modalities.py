"""Tags, authors or labels that a model weighs beside the words."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from topicsieve.arguments import non_negative
from topicsieve.arrays import Counts, Floats, with_values
from topicsieve.corpus import as_corpus
from topicsieve.engine.blocks import Blocks
from topicsieve.engine.documents import Documents
from topicsieve.errors import InputError
from topicsieve.models.base import TopicEstimator
from topicsieve.models.large import place
from topicsieve.models.shares import as_shares
from topicsieve.storage.checks import check_distributions, require, require_number


class WeighsModalities(TopicEstimator):
    """A model in which each modality has a weight, and a distribution in every topic."""

    modality_weights: Mapping[str, float] | None
    modality_weights_: dict[str, float]
    modality_components_: dict[str, Floats]

    def predict_modality(self, X: Any, modality: str) -> Floats:
        """Return p(token | document) for one modality, inferred from all the others.

        The columns are the tokens of ``modality_vocabulary(modality)``.
        """
        self._require_fitted()
        columns = self._columns(modality)
        weights = self._column_weights.copy()
        weights[columns] = 0
        counts = _weigh(self._count(as_corpus(X)), weights)
        theta = self._inference(counts, n_jobs=self.n_jobs)
        table = self.modality_components_.get(modality, self.components_)
        if not table.any():
            raise InputError(f'The model has learned nothing of "{modality}"; raise its weight.')
        return as_shares(as_shares(theta) @ table)

    def modality_vocabulary(self, modality: str) -> list[str]:
        """Return a modality's tokens, in column order."""
        self._require_fitted()
        return self.pipeline_.vocabulary_[self._columns(modality)]

    def _documents(self, source: Counts | Blocks, client: Any = None) -> Documents:
        """Settle the modalities' weights, and return the weighted documents."""
        self.modality_weights_ = dict.fromkeys(self.pipeline_.modalities_, 1.0)
        for name, weight in (self.modality_weights or {}).items():
            self._columns(name)
            self.modality_weights_[name] = non_negative(f'The weight of "{name}"', weight)
        if isinstance(source, Blocks):
            blocks, counts, weights = source, None, self._column_weights
            if self._has_weights:
                blocks = source.apply(lambda b: replace(b, counts=_weigh(b.counts, weights)))
        else:
            counts = self._weighted(source)
            blocks = place(counts, client)
        pipeline = self.pipeline_
        return Documents.of(blocks, pipeline.modalities_, pipeline.vocabulary_, counts, self.n_jobs)

    def _infer(self, counts: Counts) -> Floats:
        return self._inference(self._weighted(counts), n_jobs=self.n_jobs)

    @cached_property
    def _column_weights(self) -> Floats:
        widths = [stop - start for start, stop in self.pipeline_.modalities_.values()]
        return np.repeat(np.array(list(self.modality_weights_.values()), np.float32), widths)

    def _weighted(self, counts: Counts) -> Counts:
        return _weigh(counts, self._column_weights) if self._has_weights else counts

    @property
    def _has_weights(self) -> bool:
        return any(weight != 1 for weight in self.modality_weights_.values())

    def _columns(self, modality: str) -> slice:
        if modality not in self.pipeline_.modalities_:
            raise InputError(
                f'There is no modality "{modality}"; the documents have '
                f"{', '.join(self.pipeline_.modalities_)}."
            )
        return slice(*self.pipeline_.modalities_[modality])

    def _check_stored(self) -> None:
        super()._check_stored()
        names, n_topics = list(self.pipeline_.modalities_), len(self.components_)
        require(list(self.modality_weights_) == names, "its modalities do not agree")
        require(list(self.modality_components_) == names[1:], "its modalities do not agree")
        for weight in self.modality_weights_.values():
            require_number(weight, "modality's weight")
        for name, table in self.modality_components_.items():
            shape = n_topics, len(self.modality_vocabulary(name))
            check_distributions(table, shape, may_be_empty=True)


def _weigh(counts: Counts, weights: Floats) -> Counts:
    weighted = with_values(counts, counts.data * weights[counts.indices]).copy()
    weighted.eliminate_zeros()
    return weighted
