"""Finding the words and contexts of an external corpus, in memory or on disk."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from topicsieve.arrays import Counts, Ints
from topicsieve.corpus import Corpus, TextPipeline
from topicsieve.corpus.store import StoredCorpus
from topicsieve.errors import InputError
from topicsieve.kernels.cooccurrence import Contexts, document_contexts, window_contexts


@dataclass(frozen=True)
class ContextFinder:
    """A fitted pipeline, the columns of it to use, and the window: None for whole documents."""

    pipeline: TextPipeline
    columns: Ints
    window: int | None

    @property
    def words(self) -> list[str]:
        """The words of the columns."""
        return [self.pipeline.vocabulary_[column] for column in self.columns]

    def in_memory(self, corpus: Corpus, counts: Counts) -> Contexts:
        """Return the contexts of documents that the pipeline has counted."""
        return (
            self._documents(counts) if self.window is None else self._windows(corpus, self.window)
        )

    def on_disk(self, store: StoredCorpus) -> Iterator[Contexts]:
        """Yield the contexts of a part of the store at a time."""
        if self.window is None:
            return (self._documents(store.counts(block)) for block in range(store.n_blocks))
        return (self._windows(batch, self.window) for batch in store.batches())

    def _documents(self, counts: Counts) -> Contexts:
        whole = len(self.columns) == counts.shape[1]
        return document_contexts(counts if whole else counts[:, self.columns])

    def _windows(self, corpus: Corpus, window: int) -> Contexts:
        if corpus.kind == "counts":
            raise InputError("Counts have no word order; give texts, or leave out window.")
        stream = self.pipeline.stream(corpus)
        numbers = np.full(len(stream.words), -1, np.int32)
        numbers[self.columns] = np.arange(len(self.columns))
        tokens, offsets = numbers[stream.tokens], stream.document_offsets
        return window_contexts(tokens, offsets, len(self.columns), window)


def main_columns(pipeline: TextPipeline, wanted: Collection[str] | None = None) -> Ints:
    """Return the columns of the main modality's words, or of the wanted ones among them."""
    words = pipeline.vocabulary_[: pipeline.n_main_words_]
    known = set(words if wanted is None else wanted)
    if not (columns := [column for column, word in enumerate(words) if word in known]):
        raise InputError("The external text holds no word of the given vocabulary.")
    return np.array(columns)


def frequent_columns(store: StoredCorpus, n_words: int | None) -> Ints:
    """Return the columns of the words that are in most documents, as a pipeline picks them."""
    columns = main_columns(store.pipeline)
    documents, totals = np.zeros((2, len(store.pipeline.vocabulary_)))
    for block in range(store.n_blocks):
        counts = store.counts(block)
        documents += np.bincount(counts.indices, minlength=len(documents))
        totals += np.bincount(counts.indices, counts.data, len(totals))
    return np.sort(np.lexsort((-totals[columns], -documents[columns]))[:n_words])
