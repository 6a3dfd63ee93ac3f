"""``WordCorrelations``: which words go together in an external corpus."""

from collections.abc import Collection, Sequence
from copy import copy
from difflib import get_close_matches
from functools import cached_property
from itertools import repeat
from os import PathLike
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from topicsieve.arguments import Unsaved, check_settings, whole_number
from topicsieve.arrays import Floats, Ints, column_sums, idf, one_hot
from topicsieve.corpus.documents import Corpus, as_corpus
from topicsieve.corpus.pipeline import TextPipeline
from topicsieve.corpus.store import StoredCorpus, as_store
from topicsieve.correlations.pmi import (
    ContextFinder,
    PositivePmi,
    frequent_columns,
    main_columns,
    pair_significance,
)
from topicsieve.correlations.vectors import word_vectors
from topicsieve.errors import InputError, warn
from topicsieve.readers.counts import column_names
from topicsieve.storage.archive import save
from topicsieve.storage.checks import require, require_array, require_number, require_texts
from topicsieve.storage.schema import Schema, Storable
from topicsieve.text.hashing import Hashes, RareWord, are_rare
from topicsieve.text.spelling import fold

# Warn if the correlations cover less than this share of tokens: they are about another subject.
_POOR_COVERAGE = 0.25


class Coverage(NamedTuple):
    """How much of a corpus the correlations cover. A word is covered if it has any neighbour.

    Attributes
    ----------
    words : float
        The covered share of the distinct words.
    tokens : float
        The covered share of the tokens.
    missing : list of str
        The eight most frequent words that are not covered.
    """

    words: float
    tokens: float
    missing: list[str]

    def __str__(self) -> str:
        text = f"The correlations cover {self.words:.0%} of words and {self.tokens:.0%} of tokens"
        return f"{text}; they lack {', '.join(self.missing)}." if self.missing else f"{text}."


class WordCorrelations(Storable, BaseEstimator):
    """Positive pointwise mutual information (PMI) between the words of an external corpus.

    Pass the fitted object as ``correlations`` to ``LDA``, ``DiscLDA`` or a classifier.

    Parameters
    ----------
    window : int, optional
        Count co-occurrence in sliding windows of this many words, not counting stop words. By
        default, words co-occur if they are in the same document.
    max_words : int, default 20,000
        Use only this many words: those with the highest document frequency.
    vocabulary : collection of str, optional
        Use these words instead, such as a model's ``vocabulary_``.
    min_count : int, default 2
        Ignore pairs that occur together in fewer documents or windows than this.
    n_neighbours : int or None, default 100
        The number of pairs that each word keeps, ranked by ``PMI * sqrt(count)``. None keeps all,
        which for 20,000 words can take hundreds of megabytes.
    pipeline : TextPipeline, optional
        How texts become words. It should normalise words as the model's pipeline does.
    n_jobs : int, optional
        The number of threads; the default is every core. The result does not depend on it.

    Attributes
    ----------
    vocabulary_ : list of str
        The word in each row and column of ``matrix_``. From 100 documents up, none is a word that
        only one document had, unless the pipeline has ``hash_words=False``.
    matrix_ : CSR matrix of shape (n_words, n_words)
        The PMI of the pairs that are kept. It is symmetric, with an empty diagonal.
    n_contexts_ : int
        The number of documents or windows.
    frequencies_ : array of shape (n_words,)
        The number of those that hold each word.
    vectors_ : array of shape (n_words, min(n_words, 100))
        Word vectors: the rows of ``matrix_``, reduced by a truncated SVD.

    Examples
    --------
    >>> correlations = WordCorrelations().fit(["card declined", "declined card", "flight delayed"])
    >>> correlations.neighbours("card")["word"].to_list()
    ['declined']
    """

    _takes_settings = True
    _schema = Schema(
        "word_correlations",
        arguments=(
            "window", "max_words", "vocabulary", "min_count", "n_neighbours", "pipeline", "n_jobs",
        ),
        state=("vocabulary", "matrix", "frequencies", "n_contexts", "vectors"),
    )  # fmt: skip

    def __init__(
        self,
        *,
        window: int | None = None,
        max_words: int = 20_000,
        vocabulary: Collection[str] | None = None,
        min_count: int = 2,
        n_neighbours: int | None = 100,
        pipeline: TextPipeline | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.window = window
        self.max_words = max_words
        self.vocabulary = vocabulary
        self.min_count = min_count
        self.n_neighbours = n_neighbours
        self.pipeline = pipeline
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Count the pairs of words in external documents.

        Parameters
        ----------
        X : texts, token lists, Corpus, StoredCorpus or counts
            A `StoredCorpus` is read a block at a time, with its own pipeline.
        y : ignored

        Returns
        -------
        self
        """
        self._check_settings()
        store = as_store(X)
        words, pmi, matrix = self._count_store(store) if store else self._count(as_corpus(X))
        if not matrix.nnz:
            raise InputError(
                f"No two words meet {self.min_count} times, and more often than by chance, in the "
                "external text. Give more documents, or lower min_count."
            )
        self.__dict__.pop("_word_positions", None)
        self.vocabulary_, self.matrix_ = words, matrix
        self.frequencies_, self.n_contexts_ = pmi.frequencies, pmi.n_contexts
        self.vectors_ = word_vectors(matrix)
        return self

    def neighbours(self, word: str, n: int = 10) -> pl.DataFrame:
        """Return the words most strongly associated with a word, ranked by ``PMI * sqrt(count)``.

        Parameters
        ----------
        word : str
        n : int, default 10
            The largest number of rows.

        Returns
        -------
        polars.DataFrame
            With the columns ``word``, ``pmi`` and ``together``, the number of documents or windows
            that hold both words.
        """
        number = self.positions([word, fold(word)]).max()
        if number < 0:
            close = get_close_matches(fold(word), self.vocabulary_)
            hint = f" Did you mean {' or '.join(close)}?" if close else ""
            raise InputError(f'The correlations do not hold the word "{word}".{hint}')
        row = self.matrix_[number]
        by_chance = self.frequencies_[row.indices] / self.n_contexts_ * self.frequencies_[number]
        together = np.rint(np.exp(row.data, dtype=float) * by_chance)
        best = np.argsort(-pair_significance(row.data, together), kind="stable")[:n]
        words = pl.Series([self.vocabulary_[i] for i in row.indices[best]], dtype=pl.String)
        return pl.DataFrame(
            {"word": words, "pmi": row.data[best], "together": together[best].astype(np.int64)}
        )

    def coverage(self, X: Any) -> Coverage:
        """Measure how much of some documents the correlations cover, not counting stop words.

        Parameters
        ----------
        X : texts, token lists or Corpus

        Returns
        -------
        Coverage
        """
        pipeline = self._unpruned()
        totals = column_sums(pipeline.fit_transform(X))
        return self._coverage(pipeline.vocabulary_, totals)

    def check_coverage(self, words: Sequence[str], totals: Floats) -> Coverage:
        """Measure the coverage of a vocabulary. Warn below 25% of tokens, and raise at none.

        Parameters
        ----------
        words : sequence of str
        totals : array of shape (len(words),)
            Each word's count.

        Returns
        -------
        Coverage
        """
        coverage = self._coverage(words, totals)
        if not coverage.words and list(words) == column_names(len(words)):
            raise InputError(
                "Correlations go by word, and this matrix has no vocabulary. Pass the texts, or "
                "Corpus(matrix, vocabulary=words)."
            )
        if not coverage.words:
            raise InputError(
                "The correlations share no word with the documents (which have "
                f"{', '.join(coverage.missing[:3])}; the correlations have "
                f"{', '.join(self.vocabulary_[i] for i in np.argsort(-self.frequencies_)[:3])}). "
                "Build them from text in the same language, or leave them out."
            )
        if coverage.tokens < _POOR_COVERAGE:
            warn(
                f"{coverage} Build them from text that is closer to the documents.", "low coverage"
            )
        return coverage

    def align(self, words: Sequence[str]) -> sparse.csr_matrix:
        """Return ``matrix_`` for these words, as a CSR matrix of shape (len(words), len(words)).

        A word that is not in ``vocabulary_`` has an empty row and column.
        """
        chosen = self.selector(words)
        return (chosen @ self.matrix_ @ chosen.T).sorted_indices()

    def selector(self, words: Sequence[str]) -> sparse.csr_matrix:
        """Return a CSR matrix of shape (len(words), n_words) that picks these words' rows.

        It has a 1 at each word's position in ``vocabulary_``, and an empty row for an unknown word.
        """
        return self.selector_of(self.positions(words))

    def selector_of(self, positions: Ints) -> sparse.csr_matrix:
        """Return the same as `selector`, given the words' `positions` instead of the words."""
        return one_hot(positions, len(self.vocabulary_))

    def weighted_vectors(self) -> Floats:
        """Return ``vectors_`` times each word's idf, for summing into document vectors."""
        return self.vectors_ * idf(self.frequencies_, self.n_contexts_, floor=0)[:, None]

    def positions(self, words: Sequence[str]) -> Ints:
        """Return an int32 array with each word's index in ``vocabulary_``, or -1 if it has none."""
        known = self._word_positions
        if hashes := Hashes(words):  # Those of a loaded model's rare words.
            known = known | {hashed: known[word] for hashed, word in hashes.find(known).items()}
        return np.fromiter(map(known.get, words, repeat(-1)), np.int32, len(words))

    def shared_pipeline(self, X: Any) -> TextPipeline:
        """Return an unfitted `TextPipeline` for the words in both ``X`` and ``vocabulary_``.

        ``X`` is texts, token lists or a `Corpus`.
        """
        words = self._unpruned().fit(X).vocabulary_
        shared = [word for word in words if word in self._word_positions]
        # With max_df=0 every word is too common, except those that are kept by name.
        return self._unpruned().set_params(keep_words=shared, min_df=0, max_df=0)

    def save(self, path: str | PathLike[str]) -> None:
        """Save the fitted correlations to one file, which ``topicsieve.load`` reads."""
        check_is_fitted(self)
        save(self, path, hash_words=True)

    def __sklearn_clone__(self) -> Self:
        # They are an input to a model, so they stay fitted when a grid search clones that model.
        return copy(self)

    def __deepcopy__(self, memo: object) -> Self:
        # Nothing changes the large tables in place, so copies share them.
        return copy(self)

    def _check_settings(self) -> None:
        check_settings(self)
        for name, least in (("window", 2), ("max_words", 2), ("min_count", 1), ("n_neighbours", 1)):
            value = getattr(self, name)
            if value is not None or name == "min_count":
                whole_number(name, value, least=least)

    def _new_pipeline(self) -> TextPipeline:
        if isinstance(self.pipeline, Unsaved):
            self.pipeline.refuse()
        pipeline = TextPipeline() if self.pipeline is None else clone(self.pipeline)
        return pipeline.set_params(n_jobs=self.n_jobs)

    def _unpruned(self) -> TextPipeline:
        return self._new_pipeline().set_params(min_df=1, max_words=None)

    def _count(self, corpus: Corpus) -> tuple[list[str], PositivePmi, sparse.csr_matrix]:
        frequent = self._new_pipeline().set_params(max_words=self.max_words)
        pipeline = frequent if self.vocabulary is None else self._unpruned()
        counts = pipeline.fit_transform(corpus)
        finder = ContextFinder(pipeline, main_columns(pipeline, self.vocabulary), self.window)
        contexts = finder.in_memory(corpus, counts)
        pmi = self._pmi(contexts.n_contexts, contexts.frequencies)
        return finder.words, pmi, pmi.of(contexts)

    def _count_store(self, store: StoredCorpus) -> tuple[list[str], PositivePmi, sparse.csr_matrix]:
        if self.pipeline is not None:
            raise InputError("A stored corpus has its own text settings; leave out pipeline.")
        if self.vocabulary is None:
            columns = frequent_columns(store, self.max_words)
        else:
            columns = main_columns(store.pipeline, self.vocabulary)
        finder = ContextFinder(store.pipeline, columns, self.window)
        n_contexts, frequencies = 0, np.zeros(len(columns), np.int64)
        for contexts in finder.on_disk(store):
            n_contexts += contexts.n_contexts
            frequencies += contexts.frequencies
        pmi = self._pmi(n_contexts, frequencies)
        return finder.words, pmi, pmi.of_batches(lambda: finder.on_disk(store))

    def _pmi(self, n_contexts: int, frequencies: Ints) -> PositivePmi:
        return PositivePmi(n_contexts, frequencies, self.min_count, self.n_neighbours, self.n_jobs)

    @cached_property
    def _word_positions(self) -> dict[str, int]:
        if not hasattr(self, "vocabulary_"):
            raise InputError("The correlations are empty; call their fit with external text first.")
        return {word: number for number, word in enumerate(self.vocabulary_)}

    def _coverage(self, words: Sequence[str], totals: Floats) -> Coverage:
        covered = self.selector(words) @ np.diff(self.matrix_.indptr) > 0
        lacking = np.flatnonzero(~covered & ~are_rare(words))  # A warning is saved with a model.
        missing = [words[i] for i in lacking[np.argsort(-totals[lacking], kind="stable")[:8]]]
        return Coverage(float(covered.mean()), float(totals[covered].sum() / totals.sum()), missing)

    def _for_file(self) -> Self:
        """Leave out the given words that are rare in the model from which they came, and unused."""
        if self.vocabulary is None or not any(isinstance(w, RareWord) for w in self.vocabulary):
            return self
        stored, used = copy(self), set(getattr(self, "vocabulary_", ()))
        stored.vocabulary = [w for w in self.vocabulary if w in used or not isinstance(w, RareWord)]
        return stored

    def _check_stored(self) -> None:
        n_words = len(self.vocabulary_)
        require_texts(self.vocabulary_, "words")
        require_number(self.n_contexts_, "number of contexts", int, least=1)
        require(self.matrix_.shape == (n_words, n_words), "the correlations have the wrong shape")
        require_array(self.matrix_.data, "correlations", np.float32, (None,), least=0)
        require_array(self.frequencies_, "frequencies", np.integer, (n_words,), 0, self.n_contexts_)
        require_array(self.vectors_, "word vectors", np.float32, (n_words, None))


def require_correlations(value: object) -> WordCorrelations:
    """Return a ``correlations`` setting if it is a fitted `WordCorrelations`, or else raise."""
    if not isinstance(value, WordCorrelations) or not hasattr(value, "matrix_"):
        raise InputError(
            "correlations must be fitted first, as in WordCorrelations().fit(external_texts)."
        )
    return value
