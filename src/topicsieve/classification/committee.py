"""The parts of `TopicClassifier` beside its topics, and how their scores add up."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from topicsieve.arrays import Bools, Counts, Floats, Ints
from topicsieve.classification.linear import Linear, balanced_costs, fit_bayes, fit_svm
from topicsieve.classification.terms import Terms
from topicsieve.kernels.rows import add
from topicsieve.storage.checks import require_array
from topicsieve.storage.records import Storable, require

TERM_PARTS = ("svm", "naive bayes", "complement bayes")
# The SVMs' costs of a mistake. Lower ones widen the margin, and these suit rows of unit length.
_TERM_COST = 0.7
_MEANING_COST = 0.5


class Evidence(NamedTuple):
    """All that is read in some documents."""

    counts: Counts  # Plain counts of the vocabulary's words.
    table: Counts  # Damped counts of `Terms`.
    places: Sequence[Floats]  # A vector from each `Meaning`.

    def take(self, rows: Ints) -> "Evidence":
        """Return these documents."""
        return Evidence(self.counts[rows], self.table[rows], [part[rows] for part in self.places])

    def plus(self, counts: Counts, terms: Terms) -> "Evidence":
        """Return the documents with further counts of known words."""
        return Evidence(add(self.counts, counts), terms.add(self.table, counts), self.places)


@dataclass(frozen=True)
class Committee(Storable):
    """Linear classifiers of the weighted terms, and one for each kind of document vector."""

    scales: Floats
    on_terms: list[Linear]
    on_places: list[Linear]

    @classmethod
    def fit(cls, terms: Terms, evidence: Evidence, codes: Ints, rng: np.random.Generator) -> Self:
        """Fit `TERM_PARTS` and then the vectors' SVMs. All classes weigh the same."""
        scales, costs = terms.scales(evidence.table, codes), balanced_costs(codes)
        weighted = terms.weigh(evidence.table, scales)
        svm = fit_svm(weighted, codes, costs, rng, cost=_TERM_COST)
        on_places = [fit_svm(x, codes, costs, rng, cost=_MEANING_COST) for x in evidence.places]
        return cls(scales, [svm, *fit_bayes(weighted, codes)], on_places)

    def scores(self, terms: Terms, evidence: Evidence) -> tuple[list[Floats], Bools]:
        """Return each part's documents x classes, and which documents gave any part a hold."""
        weighted = terms.weigh(evidence.table, self.scales)
        before = weighted.data.nonzero()[0].searchsorted(weighted.indptr)
        known = before[1:] > before[:-1]
        scores = [part(weighted) for part in self.on_terms]
        for part, places in zip(self.on_places, evidence.places, strict=True):
            scores.append(part(places))
            known |= places.any(axis=1)
        return scores, known

    def blended(self, weights: Floats) -> "Committee":
        """Return a committee whose scores simply add up, with one table for all the terms."""
        on_terms, on_places = np.split(weights.astype(np.float32), [len(self.on_terms)])
        return Committee(
            self.scales,
            [_weighted_sum(self.on_terms, on_terms)],
            [_weighted_sum([p], [w]) for p, w in zip(self.on_places, on_places, strict=True)],
        )

    def _check_stored(self) -> None:
        require_array(self.scales, "terms' scales", np.float32, (None,), least=0)
        widths = {len(part.weights) for part in self.on_terms}
        require(widths == {len(self.scales)}, "its weights do not fit its terms")


def _weighted_sum(parts: Sequence[Linear], weights: Sequence[float] | Floats) -> Linear:
    pairs = list(zip(parts, weights, strict=True))
    tables, biases = [w * p.weights for p, w in pairs], [w * p.bias for p, w in pairs]
    return Linear(sum(tables[1:], tables[0]), sum(biases[1:], biases[0]))
