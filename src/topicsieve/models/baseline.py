"""Statistics of a model's training documents, used to flag new documents that fit no topic.

A document's score is its highest cosine with a topic's tf-idf centroid. The usual score depends on
the language, the length of the texts and the size of the collection, so no fixed threshold serves.
Each fit finds its own by scoring a sample of its documents leave-one-out.

Some ordinary documents always lie under that threshold, among them a whole rare subtopic of a large
topic. So a document is an outlier only if it fits no subtopic either.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from topicsieve.arrays import (
    Array,
    Bools,
    Counts,
    Floats,
    Ints,
    idf,
    membership,
    row_sums,
    scale_rows,
    with_values,
    without_zeros,
)
from topicsieve.engine.blocks import Blocks, sampling_keys
from topicsieve.engine.e_step import Block
from topicsieve.engine.inference import main_topics, topic_sizes
from topicsieve.storage.checks import require, require_array
from topicsieve.storage.schema import Schema, Storable

# The share of ordinary new documents under the threshold. A higher one catches more outliers.
FALSE_ALARMS = 0.03
# The highest threshold. Where documents are much alike, even the worst-fitting ones fit well.
_MAX_THRESHOLD = 0.7
# A document fits a subtopic from this part of the usual cosine up. Lower also passes outliers.
_FITS_SUBTOPIC = 0.6
# The sample that sets the threshold has about this many distinct words, within these numbers of
# documents. A larger one gives a steadier threshold and a slower fit.
_SAMPLE_WORDS, _MIN_SAMPLE, _MAX_SAMPLE = 40_000, 300, 1000
_MIN_SCORED = 10  # With fewer scored documents there is no threshold.
_NO_COSINE = 1e-6  # Up to this, a document shares no word with the others.
_N_FOLDS = 10  # For passages, whose texts are left out a fold at a time.
_MIN_DOCUMENTS = 2  # A word in fewer training documents counts as unknown.


@dataclass(frozen=True, eq=False)
class Baseline(Storable):
    """The words of each topic's training documents, and how well a new document usually fits.

    Attributes
    ----------
    word_documents : sparse matrix of shape (n_topics, n_words)
        The number of each topic's documents that contain each word.
    sizes : ndarray of shape (n_topics,)
        The number of each topic's documents.
    usual : ndarray of shape (2, 2)
        The ends of the regression line of log cosine (row 1) on log length (row 0).
    poor_fit : float
        The score under which a document fits no topic. It is 0 if no threshold was measured.
    counts_unknown : bool
        Whether unknown words lower a document's score. They do if the fit saw the words that it
        pruned, since only then does the threshold allow for them.
    n_added : int, default 0
        The number of topics at the end that come from edits. Their documents are counted in the
        other topics too.
    subtopic_centroids : sparse matrix of shape (n_subtopics, n_words), optional
        The subtopics' tf-idf centroids, if the model has subtopics.
    subtopic_usual : ndarray of shape (2, 2), optional
        As ``usual``, for the cosines with those.
    """

    word_documents: Counts
    sizes: Floats
    usual: Floats
    poor_fit: float
    counts_unknown: bool
    n_added: int = 0
    subtopic_centroids: Counts | None = None
    subtopic_usual: Floats | None = None

    _schema = Schema(
        "novelty_baseline",
        arguments=(
            "holders", "sizes", "usual", "poor_fit", "heeds_unknown", "n_added",
            "subtopic_centroids", "subtopic_usual",
        ),
        names={"holders": "word_documents", "heeds_unknown": "counts_unknown"},
    )  # fmt: skip

    @classmethod
    def unmeasured(cls, word_documents: Counts, sizes: Floats) -> Self:
        """Return a baseline without a threshold, under which every document fits."""
        return cls(word_documents, sizes, np.zeros((2, 2)), 0.0, counts_unknown=True)

    @classmethod
    def estimated(cls, topic_word: Floats, tokens: Floats, sizes: Array) -> Self:
        """Estimate the counts from the topics, as after ``partial_fit``. There is no threshold."""
        documents = np.maximum(sizes, 1).astype(np.float32)[:, None]
        # The chance that a Poisson count is above zero.
        expected = documents * -np.expm1(-topic_word * tokens[:, None] / documents)
        kept = sparse.csr_matrix(expected * (expected >= 0.5), dtype=np.float32)
        return cls.unmeasured(kept, documents[:, 0])

    def with_topics(self, added: "Baseline") -> Self:
        """Return a baseline under which a document may also fit the topics of ``added``."""
        return replace(
            self,
            word_documents=sparse.vstack([self.word_documents, added.word_documents], "csr"),
            sizes=np.append(self.sizes, added.sizes),
            n_added=self.n_added + len(added.sizes),
        )

    def scores(self, counts: Counts, unknown: Counts | None = None) -> Floats:
        """Return how well each document fits its nearest topic. An ordinary one has about 1.

        Parameters
        ----------
        counts : sparse matrix of shape (n_documents, n_words)
        unknown : sparse matrix of shape (n_documents, n_unknown_words), optional
            The counts of the words that have no column in ``counts``.

        Returns
        -------
        ndarray of shape (n_documents,)
            The highest cosine with a topic, over the usual one for the document's length.
        """
        return _relative(*self._cosines(counts, unknown), self.usual)

    def outliers(self, counts: Counts, unknown: Counts | None = None) -> Bools:
        """Mark the documents that fit neither a topic nor a subtopic. See `scores`."""
        poor = self.scores(counts, unknown) < self.poor_fit
        if self.subtopic_usual is not None and poor.any():
            found = self._subtopic_cosines(counts[poor], None if unknown is None else unknown[poor])
            poor[poor] = _relative(*found, self.subtopic_usual) < _FITS_SUBTOPIC
        return poor

    @cached_property
    def document_frequencies(self) -> Floats:
        """The number of training documents that contain each word."""
        return self.word_documents.T @ self._is_fitted

    @property
    def n_documents(self) -> float:
        """The number of training documents that have a topic."""
        return float(self.sizes @ self._is_fitted)

    @property
    def _is_fitted(self) -> Floats:
        """1 for each topic of the fit, and 0 for each that an edit added."""
        return (np.arange(len(self.sizes)) < len(self.sizes) - self.n_added).astype(np.float32)

    def _calibrated(self, cosines: Floats, log_lengths: Floats) -> Self:
        """Return a baseline whose line and threshold are those of these ordinary documents."""
        if (line := _usual_line(cosines, log_lengths)) is None:
            return self
        scores = _relative(cosines, log_lengths, line)[cosines > _NO_COSINE]
        threshold = float(np.quantile(scores, FALSE_ALARMS))
        return replace(self, usual=line, poor_fit=min(threshold, _MAX_THRESHOLD))

    def _with_subtopics(self, table: Counts, sample: Counts, unknown: Counts | None) -> Self:
        """Return a baseline with subtopics, whose usual cosine is that of the ``sample``.

        ``table`` is their ``word_documents``. Each word counts in one document fewer. In a subtopic
        of twenty, a training document would otherwise fit well by its own words.
        """
        weights = self._idf(self.document_frequencies)[1][table.indices]
        others = without_zeros(table, np.maximum(table.data - 1, 0) * weights)
        centroids = scale_rows(others, 1 / self._norms(table)).astype(np.float32)
        extended = replace(self, subtopic_centroids=centroids)
        line = _usual_line(*extended._subtopic_cosines(sample, unknown))
        return self if line is None else replace(extended, subtopic_usual=line)

    def _subtopic_cosines(self, counts: Counts, unknown: Counts | None) -> tuple[Floats, Floats]:
        """Return what `_cosines` does, for the subtopics."""
        assert self.subtopic_centroids is not None
        values = np.log2(1 + counts.data) * self._idf(self.document_frequencies)[0][counts.indices]
        norms, log_lengths = self._lengths(counts, values, unknown)
        products = with_values(counts, values) @ self.subtopic_centroids.T
        return products.max(axis=1).toarray().ravel() / norms, log_lengths

    def _cosines(
        self, counts: Counts, unknown: Counts | None, own: Ints | None = None
    ) -> tuple[Floats, Floats]:
        """Return each document's highest cosine with a topic, and the log of its distinct words.

        For training documents, ``own`` is the topic from which each is first left out.
        """
        presence = _presence(counts).data
        if own is None:
            word_idf, topic_idf = (
                values[counts.indices] for values in self._idf(self.document_frequencies)
            )
        else:
            word_idf, topic_idf = self._idf(self.document_frequencies[counts.indices] - presence)
        values = np.log2(1 + counts.data) * word_idf
        norms, log_lengths = self._lengths(counts, values, unknown)
        values *= topic_idf
        products = with_values(counts, values) @ self.word_documents.T.toarray(order="C")
        if own is not None:
            cells, sizes = (np.arange(len(own)), own), self.sizes[own]
            others = np.maximum(products[cells] - row_sums(counts, values * presence), 0)
            products[cells] = others * sizes / np.maximum(sizes - 1, 1)
        products /= self._norms(self.word_documents)
        return products.max(axis=1) / norms, log_lengths

    def _lengths(
        self, counts: Counts, values: Floats, unknown: Counts | None
    ) -> tuple[Floats, Floats]:
        """Return the norms of documents' tf-idf ``values``, and the log of their distinct words."""
        squares = row_sums(counts, values**2)
        n_words = row_sums(counts, _presence(counts).data)
        if unknown is not None and self.counts_unknown:
            unknown_idf = self._idf(np.zeros(1))[0]
            squares += row_sums(unknown, (np.log2(1 + unknown.data) * unknown_idf) ** 2)
            n_words += row_sums(unknown, _presence(unknown).data)
        return np.sqrt(np.maximum(squares, 1e-20)), np.log(np.maximum(n_words, 1))

    def _idf(self, frequencies: Floats) -> tuple[Floats, Floats]:
        """Return words' idf in a document and in a topic, where an unknown word has none."""
        known = frequencies >= _MIN_DOCUMENTS
        weights = idf(frequencies * known, self.n_documents + 1, floor=0)
        return weights, weights * known

    def _norms(self, table: Counts) -> Floats:
        """Return the norms of the tf-idf rows of a table such as ``word_documents``."""
        values = table.data * self._idf(self.document_frequencies)[1][table.indices]
        return np.sqrt(np.maximum(row_sums(table, values**2), 1e-20))

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "document_frequencies"}

    def _check_stored(self) -> None:
        table = self.word_documents
        require(isinstance(table, sparse.csr_matrix), "its baseline has no counts")
        require(table.shape[0] > 0, "its baseline has no topics")
        require_array(table.data, "baseline counts", np.float32, (None,), 0, 1e12)
        require_array(self.sizes, "baseline sizes", np.float32, table.shape[:1], 0, 1e12)
        require_array(self.usual, "baseline scales", np.float64, (2, 2), -50, 50)
        require(0 <= self.poor_fit <= 1, "its baseline's threshold is damaged")
        require(isinstance(self.counts_unknown, bool), "its baseline is damaged")
        require(self.n_added == 0, "its baseline has edits")
        if (centroids := self.subtopic_centroids) is not None or self.subtopic_usual is not None:
            require(isinstance(centroids, sparse.csr_matrix), "its baseline has no subtopics")
            assert centroids is not None
            fits = centroids.shape[0] > 0 and centroids.shape[1] == table.shape[1]
            require(fits, "its baseline's subtopics do not fit its words")
            require_array(centroids.data, "baseline subtopics", np.float32, (None,), 0, 1.001)
            require_array(self.subtopic_usual, "baseline scales", np.float64, (2, 2), -50, 50)


class Tally(NamedTuple):
    """The totals and the sample from which a `Baseline` is measured. Those of blocks add up.

    ``word_documents`` and ``sizes`` are as in `Baseline`, and ``by_subtopic`` is the first for any
    subtopics. The other fields are of the sample.
    """

    word_documents: Counts
    sizes: Floats
    by_subtopic: Counts | None
    rows: Ints
    counts: Counts
    topics: Ints

    @classmethod
    def of(
        cls,
        counts: Counts,
        main: Ints,
        n_topics: int,
        first_row: int = 0,
        subtopics: Ints | None = None,
    ) -> Self:
        """Tally a block of documents, whose main topics are ``main``, and any ``subtopics``."""
        rows, present = np.flatnonzero(main >= 0), _presence(counts)
        word_documents = (membership(main, n_topics) @ present).sorted_indices()
        sizes = np.bincount(main[rows], minlength=n_topics).astype(np.float32)
        rows = rows[_sample(first_row + rows, np.diff(counts.indptr)[rows])]
        by_subtopic = None
        if subtopics is not None:
            n_subtopics = int(subtopics.max(initial=0)) + 1
            by_subtopic = (membership(subtopics, n_subtopics) @ present).sorted_indices()
        return cls(word_documents, sizes, by_subtopic, first_row + rows, counts[rows], main[rows])

    def joined(self, other: Self) -> Self:
        """Return the tally of both blocks."""
        rows, topics = np.append(self.rows, other.rows), np.append(self.topics, other.topics)
        counts = sparse.vstack([self.counts, other.counts], "csr")
        kept = _sample(rows, np.diff(counts.indptr))
        totals = self.word_documents + other.word_documents, self.sizes + other.sizes
        by_subtopic = None
        if self.by_subtopic is not None and other.by_subtopic is not None:
            by_subtopic = _padded_sum(self.by_subtopic, other.by_subtopic)
        return type(self)(*totals, by_subtopic, rows[kept], counts[kept], topics[kept])

    def baseline(self, unknown: Counts | None = None) -> Baseline:
        """Measure the threshold. ``unknown`` counts the pruned words of each sampled document."""
        plain = Baseline.unmeasured(self.word_documents, self.sizes)
        plain = replace(plain, counts_unknown=unknown is not None)
        if self.by_subtopic is not None and len(self.rows):
            plain = plain._with_subtopics(self.by_subtopic, self.counts, unknown)
        return plain._calibrated(*plain._cosines(self.counts, unknown, self.topics))


def baseline_of_counts(
    counts: Counts, theta: Floats, pruned: Counts | None, subtopics: Ints | None = None
) -> Baseline:
    """Measure documents in memory. ``pruned`` counts the words that the vocabulary left out."""
    tally = Tally.of(counts, main_topics(theta), theta.shape[1], subtopics=subtopics)
    return tally.baseline(None if pruned is None or not len(tally.rows) else pruned[tally.rows])


def baseline_of_blocks(
    blocks: Blocks,
    infer: Callable[[Counts], tuple[Floats, Ints | None]],
    content_counts: Callable[[Counts], Counts],
) -> tuple[Floats, Baseline]:
    """Return `topic_sizes` and the baseline from one pass, given two methods of the model.

    ``infer`` gives theta, and each document's subtopic if the model has any.
    """

    def measure(block: Block) -> tuple[Floats, Tally]:
        theta, subtopics = infer(block.counts)
        counts, main = content_counts(block.counts), main_topics(theta)
        tally = Tally.of(counts, main, theta.shape[1], block.rows.start, subtopics)
        return topic_sizes(block.counts, theta), tally

    sizes, tally = reduce(lambda a, b: (a[0] + b[0], a[1].joined(b[1])), blocks.map(measure))
    return sizes, tally.baseline()


def baseline_of_passages(
    counts: Counts, theta: Floats, unknown: Counts, texts: Ints, fitted: Baseline | None = None
) -> Baseline:
    """Measure passages, where ``texts`` numbers the text of each, by leaving out whole texts.

    A passage would otherwise be scored against the rest of its own text, as no new one is. The
    subtopics are those of the ``fitted`` baseline.
    """
    main, n_topics = main_topics(theta), theta.shape[1]
    whole, folds = Tally.of(counts, main, n_topics), texts % _N_FOLDS
    scored = []
    for fold in np.unique(folds[whole.rows]):
        rest = Tally.of(counts, np.where(folds == fold, -1, main), n_topics)
        rows = whole.rows[folds[whole.rows] == fold]
        others = Baseline.unmeasured(rest.word_documents, rest.sizes)
        scored.append(others._cosines(counts[rows], unknown[rows]))
    plain = Baseline.unmeasured(whole.word_documents, whole.sizes)
    if fitted is not None:
        centroids, usual = fitted.subtopic_centroids, fitted.subtopic_usual
        plain = replace(plain, subtopic_centroids=centroids, subtopic_usual=usual)
    return plain._calibrated(*np.hstack(scored))


def _usual_line(cosines: Floats, log_lengths: Floats) -> Floats | None:
    """Return `Baseline.usual` for these ordinary documents, or None if they are too few."""
    # A new document that shares no word with the others is flagged for that, not as an outlier.
    cosines, log_lengths = cosines[cosines > _NO_COSINE], log_lengths[cosines > _NO_COSINE]
    if len(cosines) < _MIN_SCORED:
        return None
    logs, centred = np.log(cosines), log_lengths - log_lengths.mean()
    # The 1 is a ridge penalty, for texts that hardly differ in length.
    slope = centred @ logs / (centred @ centred + 1)
    ends = np.array([centred.min(), centred.max()], float)
    return np.array([log_lengths.mean() + ends, logs.mean() + slope * ends])


def _relative(cosines: Floats, log_lengths: Floats, usual: Floats) -> Floats:
    return cosines / np.exp(np.interp(log_lengths, *usual))


def _padded_sum(first: Counts, second: Counts) -> Counts:
    """Add two tables, one of which may lack the last rows."""
    shorter, longer = sorted([first.copy(), second.copy()], key=lambda table: table.shape[0])
    shorter.resize(longer.shape)
    return shorter + longer


def _presence(counts: Counts) -> Counts:
    """Cap the counts at 1. A word of discounted boilerplate stays far below that."""
    return with_values(counts, np.minimum(counts.data, 1, dtype=np.float32))


def _sample(rows: Ints, n_words: Ints) -> Ints:
    """Return the positions of the sampled rows, which do not depend on the size of the blocks."""
    order = np.argsort(sampling_keys(rows))[:_MAX_SAMPLE]
    return order[: max(_MIN_SAMPLE, int(np.searchsorted(n_words[order].cumsum(), _SAMPLE_WORDS)))]
