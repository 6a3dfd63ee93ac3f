"""What a model's ordinary documents are like, by which others are seen to fit no topic.

How close a document comes to a topic depends on the language, the length of the texts and the size
of the fit, so no fixed scale serves. The fit measures its own: it takes each of a sample of its
documents out of the counts, and scores it as a new one.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from topicsieve.arrays import Array, Counts, Floats, Ints, with_values
from topicsieve.engine.block_rows import sampling_keys
from topicsieve.matrices import row_sums
from topicsieve.storage.checks import require, require_array
from topicsieve.storage.schema import Schema, Storable
from topicsieve.tables.profiles import sum_by_topic

# The share of ordinary new documents that are said to fit no topic. More would also catch more of
# those that are not ordinary.
FALSE_ALARMS = 0.03
_GOOD_FIT = 0.7  # Where documents are much alike, even the farthest of them may fit this well.
# The sample on which the scale is measured. It is smaller for long texts, which take longer.
_MOST_TRIED, _LEAST_TRIED, _TRIED_WORDS = 1000, 300, 40_000
_TOO_FEW, _FOLDS = 10, 10
_KNOWN = 2  # A word that fewer documents hold is as good as unknown.


@dataclass(frozen=True, eq=False)
class Baseline(Storable):
    """The words of a fit's documents, and how close a new document usually comes to them.

    Attributes
    ----------
    holders : topics x words, the documents of each topic that hold each word.
    sizes : the documents of each topic.
    usual : two rows, of a short and a long document's log length and its usual log closeness.
    poor_fit : the `fit` under which a document fits no topic.
    heeds_unknown : whether unknown words count against a document. They do if the fit saw the
        words that it pruned.
    n_added : the last so many topics come from edits, and their documents are in the others too.
    """

    holders: Counts
    sizes: Floats
    usual: Floats
    poor_fit: float
    heeds_unknown: bool
    n_added: int = 0

    _schema = Schema(
        "novelty_baseline",
        arguments=("holders", "sizes", "usual", "poor_fit", "heeds_unknown", "n_added"),
    )

    @classmethod
    def unmeasured(cls, holders: Counts, sizes: Floats) -> Self:
        """Return one without a scale, under which every document fits."""
        return cls(holders, sizes, np.zeros((2, 2)), 0.0, heeds_unknown=True)

    @classmethod
    def guessed(cls, topic_word: Floats, tokens: Floats, sizes: Array) -> Self:
        """Stand in where none was measured, as with ``partial_fit``. It has no scale."""
        documents = np.maximum(sizes, 1).astype(np.float32)[:, None]
        holders = documents * -np.expm1(-topic_word * tokens[:, None] / documents)
        kept = sparse.csr_matrix(holders * (holders >= 0.5), dtype=np.float32)
        return cls.unmeasured(kept, documents[:, 0])

    def with_topics(self, added: "Baseline") -> Self:
        """Return one under which a document may also fit these topics."""
        holders = sparse.vstack([self.holders, added.holders], "csr")
        sizes = np.append(self.sizes, added.sizes)
        return replace(self, holders=holders, sizes=sizes, n_added=self.n_added + len(added.sizes))

    def fit(self, counts: Counts, unknown: Counts | None = None) -> Floats:
        """Return each document's closeness to its nearest topic, over the usual for its length.

        ``unknown`` has the same rows, and counts the words that have no column in ``counts``.
        """
        return self._relative(*self._closeness(counts, unknown))

    @cached_property
    def word_holders(self) -> Floats:
        """The documents that hold each word."""
        return self.holders.T @ self._is_fitted

    @property
    def n_documents(self) -> float:
        return float(self.sizes @ self._is_fitted)

    @property
    def _is_fitted(self) -> Floats:
        return (np.arange(len(self.sizes)) < len(self.sizes) - self.n_added).astype(np.float32)

    def _scaled(self, closeness: Floats, log_lengths: Floats) -> Self:
        """Return one with the scale of these ordinary documents."""
        # As a new document, one that has nothing in common with the others has no known word.
        closeness, log_lengths = closeness[closeness > 1e-6], log_lengths[closeness > 1e-6]
        if len(closeness) < _TOO_FEW:
            return self
        logs, centred = np.log(closeness), log_lengths - log_lengths.mean()
        # The 1 keeps texts that hardly differ in length from showing a steep slope.
        slope = centred @ logs / (centred @ centred + 1)
        ends = np.array([centred.min(), centred.max()], float)
        scaled = replace(
            self, usual=np.array([log_lengths.mean() + ends, logs.mean() + slope * ends])
        )
        poor_fit = np.quantile(scaled._relative(closeness, log_lengths), FALSE_ALARMS)
        return replace(scaled, poor_fit=min(float(poor_fit), _GOOD_FIT))

    def _relative(self, closeness: Floats, log_lengths: Floats) -> Floats:
        return closeness / np.exp(np.interp(log_lengths, *self.usual))

    def _closeness(
        self, counts: Counts, unknown: Counts | None, own: Ints | None = None
    ) -> tuple[Floats, Floats]:
        """Return the highest cosine of each tf-idf vector with a topic's, and its log length.

        Documents of the fit are first taken out of their ``own`` topics.
        """
        presence = _presence(counts).data
        if own is None:
            idf, overlap = (values[counts.indices] for values in self._weights(self.word_holders))
        else:
            idf, overlap = self._weights(self.word_holders[counts.indices] - presence)
        values = np.log2(1 + counts.data) * idf
        squares = row_sums(counts, values**2)
        n_words = row_sums(counts, presence)
        if unknown is not None and self.heeds_unknown:
            rarest = self._weights(np.zeros(1))[0]
            squares += row_sums(unknown, (np.log2(1 + unknown.data) * rarest) ** 2)
            n_words += row_sums(unknown, _presence(unknown).data)
        values *= overlap
        products = with_values(counts, values) @ self._by_word
        if own is not None:
            cells, sizes = (np.arange(len(own)), own), self.sizes[own]
            others = np.maximum(products[cells] - row_sums(counts, values * presence), 0)
            products[cells] = others * sizes / np.maximum(sizes - 1, 1)
        products /= self._lengths
        cosines = products.max(axis=1) / np.sqrt(np.maximum(squares, 1e-20))
        return cosines, np.log(np.maximum(n_words, 1))

    def _weights(self, holders: Floats) -> tuple[Floats, Floats]:
        """Return words' idf in a document, and in a topic, where an unknown one has none."""
        known = holders >= _KNOWN
        idf = np.log((self.n_documents + 2) / (holders * known + 1)).astype(np.float32)
        return idf, idf * known

    @property
    def _by_word(self) -> Floats:
        return self.holders.T.toarray(order="C")

    @property
    def _lengths(self) -> Floats:
        values = self.holders.data * self._weights(self.word_holders)[1][self.holders.indices]
        return np.sqrt(np.maximum(row_sums(self.holders, values**2), 1e-20))

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "word_holders"}

    def _check_stored(self) -> None:
        require(isinstance(self.holders, sparse.csr_matrix), "its baseline has no counts")
        require(self.holders.shape[0] > 0, "its baseline has no topics")
        require_array(self.holders.data, "baseline counts", np.float32, (None,), 0, 1e12)
        require_array(self.sizes, "baseline sizes", np.float32, self.holders.shape[:1], 0, 1e12)
        require_array(self.usual, "baseline scales", np.float64, (2, 2), -50, 50)
        require(0 <= self.poor_fit <= 1 and isinstance(self.heeds_unknown, bool), "a wrong scale")
        require(self.n_added == 0, "its baseline has edits")


class Tally(NamedTuple):
    """What a `Baseline` is measured from. Those of several blocks of documents can be joined.

    ``rows``, ``counts`` and ``topics`` are of the sample.
    """

    holders: Counts
    sizes: Floats
    rows: Ints
    counts: Counts
    topics: Ints

    @classmethod
    def of(cls, counts: Counts, main_topics: Ints, n_topics: int, first_row: int = 0) -> Self:
        rows = np.flatnonzero(main_topics >= 0)
        holders = sum_by_topic(_presence(counts), main_topics, n_topics).sorted_indices()
        sizes = np.bincount(main_topics[rows], minlength=n_topics).astype(np.float32)
        rows = rows[_sample(first_row + rows, np.diff(counts.indptr)[rows])]
        return cls(holders, sizes, first_row + rows, counts[rows], main_topics[rows])

    def joined(self, other: Self) -> Self:
        rows, topics = np.append(self.rows, other.rows), np.append(self.topics, other.topics)
        counts = sparse.vstack([self.counts, other.counts], "csr")
        kept = _sample(rows, np.diff(counts.indptr))
        holders, sizes = self.holders + other.holders, self.sizes + other.sizes
        return type(self)(holders, sizes, rows[kept], counts[kept], topics[kept])

    def baseline(self, unknown: Counts | None = None) -> Baseline:
        """Measure the scale. ``unknown`` counts the pruned words of each sampled document."""
        plain = Baseline.unmeasured(self.holders, self.sizes)
        plain = replace(plain, heeds_unknown=unknown is not None)
        return plain._scaled(*plain._closeness(self.counts, unknown, self.topics))


def baseline_of_parts(
    counts: Counts, main_topics: Ints, n_topics: int, unknown: Counts, wholes: Ints
) -> Baseline:
    """Measure documents that are parts of longer texts, by leaving whole texts out in turn.

    A part would otherwise be scored by its own text's other parts, which a new one lacks.
    """
    every, folds = Tally.of(counts, main_topics, n_topics), wholes % _FOLDS
    trials = []
    for fold in np.unique(folds[every.rows]):
        rest = Tally.of(counts, np.where(folds == fold, -1, main_topics), n_topics)
        rows = every.rows[folds[every.rows] == fold]
        others = Baseline.unmeasured(rest.holders, rest.sizes)
        trials.append(others._closeness(counts[rows], unknown[rows]))
    return Baseline.unmeasured(every.holders, every.sizes)._scaled(*np.hstack(trials))


def _presence(counts: Counts) -> Counts:
    """A word that was discounted to a trace, as in a footer, is hardly held."""
    return with_values(counts, np.minimum(counts.data, 1, dtype=np.float32))


def _sample(rows: Ints, n_words: Ints) -> Ints:
    """Return the places of the sampled rows, which are the same however they are cut in blocks."""
    order = np.argsort(sampling_keys(rows))[:_MOST_TRIED]
    return order[: max(_LEAST_TRIED, int(np.searchsorted(n_words[order].cumsum(), _TRIED_WORDS)))]
