"""The parts of `TopicClassifier`, and how their scores add up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from topicsieve.arrays import Bools, Counts, Floats, Ints
from topicsieve.classification.linear import Linear, balanced_costs, fit_bayes, fit_svm
from topicsieve.classification.terms import Terms
from topicsieve.kernels.simd import padded_zeros
from topicsieve.storage.checks import require, require_array
from topicsieve.storage.schema import Schema, Storable

TERM_PARTS = ("svm", "naive bayes", "complement bayes")
# The SVMs' costs of a mistake. Lower ones widen the margin, and these suit rows of unit length.
_TERM_COST = 1.2
_MEANING_COST = 0.5
# They classify as well after so many epochs as at the optimum, which takes more epochs the more
# documents there are. Fewer documents than this get more in proportion, which costs little.
_TERM_EPOCHS, _MEANING_EPOCHS = 4, 8
_FEW_DOCUMENTS = 500


class Evidence(NamedTuple):
    """All that is read in some documents."""

    table: Counts  # Damped counts of `Terms`.
    places: Sequence[Floats]  # A vector from each `Meaning`.

    def take(self, rows: Ints) -> "Evidence":
        """Return these documents."""
        return Evidence(self.table[rows], [part[rows] for part in self.places])

    def plus(self, counts: Counts, terms: Terms) -> "Evidence":
        """Return the documents with further counts of known words."""
        return Evidence(terms.add(self.table, counts), self.places)


@dataclass(frozen=True)
class Committee(Storable):
    """Linear classifiers of the weighted terms, and one for each kind of document vector."""

    scales: Floats
    on_terms: list[Linear]
    on_places: list[Linear]

    _schema = Schema("ensemble", arguments=("scales", "on_terms", "on_places"))

    @classmethod
    def fit(cls, terms: Terms, evidence: Evidence, codes: Ints, rng: np.random.Generator) -> Self:
        """Fit `TERM_PARTS` and the vectors' SVMs, to the documents whose code is not -1.

        All classes weigh the same.
        """
        scales = terms.scales(evidence.table, codes)
        weighted, _ = terms.weigh(evidence.table, scales)
        costs, repeats = balanced_costs(codes), max(1, _FEW_DOCUMENTS // len(codes))

        def svm(features: Counts | Floats, cost: float, epochs: int) -> Linear:
            return fit_svm(features, codes, costs, rng, cost=cost, most_epochs=epochs * repeats)

        on_terms = [svm(weighted, _TERM_COST, _TERM_EPOCHS), *fit_bayes(weighted, codes)]
        on_places = [svm(places, _MEANING_COST, _MEANING_EPOCHS) for places in evidence.places]
        return cls(scales, on_terms, on_places)

    def with_words(self, scores: Floats | None) -> Self:
        """Return one with a further part, if there are ``scores``: the first words x classes."""
        if scores is None:
            return self
        n_words, n_classes = scores.shape
        weights = padded_zeros(len(self.scales), n_classes)
        # These scores already allow for how telling a word is, so its scale is taken out again.
        scales = self.scales[:n_words, None]
        np.divide(scores, scales, out=weights[:n_words, :n_classes], where=scales > 0)
        part = Linear.of_padded(weights, np.zeros(n_classes, np.float32))
        return replace(self, on_terms=[*self.on_terms, part])

    def scores(self, terms: Terms, evidence: Evidence) -> tuple[list[Floats], Bools]:
        """Return each part's documents x classes, and which documents gave any part a hold."""
        weighted, known = terms.weigh(evidence.table, self.scales)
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
    table, bias = padded_zeros(*parts[0].table.shape), np.zeros_like(parts[0].bias)
    for part, weight in zip(parts, weights, strict=True):
        table += weight * part.table
        bias += weight * part.bias
    return Linear.of_padded(table, bias)
