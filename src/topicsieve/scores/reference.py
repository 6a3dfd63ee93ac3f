"""How often the top words of each topic occur together in a reference collection."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from topicsieve.arguments import whole_number
from topicsieve.arrays import Counts, Floats, Ints
from topicsieve.corpus import Corpus, TokenStream
from topicsieve.errors import InputError
from topicsieve.kernels.cooccurrence import Runs, count_shared, window_contexts
from topicsieve.kernels.threads import thread_map
from topicsieve.scores.topics import (
    Topics,
    as_corpus_or_counts,
    as_topics,
    as_word_lists,
    word_columns,
    word_list,
)

# Pairs of words in one thread's task.
_TASK_PAIRS = 1000


class JointShares(NamedTuple):
    """For each topic, the share of contexts that hold both of two top words, best word first."""

    tables: list[Floats]
    n_documents: int


def joint_shares(
    source: Any,
    reference: Any,
    *,
    top_n: int,
    window: int | None,
    vocabulary: Iterable[str] | None,
    n_jobs: int | None,
) -> JointShares:
    """Count the top words' pairs in whole documents, or in sliding windows."""
    if window is not None:
        whole_number("window", window, least=2)
    topics, tops = _top_words(source, top_n, vocabulary)
    documents = as_corpus_or_counts(reference)
    n_documents = documents.shape[0]
    if not n_documents:
        raise InputError("The reference holds no documents; give at least one.")
    if window is not None and not (isinstance(documents, Corpus) and documents.kind != "counts"):
        raise InputError(
            f"Windows of {window} words need texts or token lists, and counts have lost the "
            "words' order. Pass window=None to count whole documents."
        )
    if isinstance(documents, Corpus):
        documents, columns = _read(topics, documents, in_order=window is not None)
        tops = [columns[top] for top in tops]
    else:
        if not topics.n_columns:
            raise InputError("Lists of words need vocabulary=, the word in each column of counts.")
        documents = topics.main_columns(documents)
        tops = [np.where(top < documents.shape[1], top, -1) for top in tops]

    words = np.unique(np.concatenate(tops))
    words = words[words >= 0]
    # One more word, which is nowhere, stands for every word that the reference lacks.
    places = [np.where(top >= 0, words.searchsorted(top), len(words)) for top in tops]
    if isinstance(documents, TokenStream):
        runs, n_contexts = _in_windows(documents, window or 1, words)
    else:
        runs, n_contexts = _in_rows(documents, words)
    runs = runs._replace(word_offsets=np.append(runs.word_offsets, runs.word_offsets[-1]))
    return JointShares(_tables(runs, places, n_contexts, n_jobs), n_documents)


def _tables(runs: Runs, tops: list[Ints], n_contexts: int, n_jobs: int | None) -> list[Floats]:
    """Return each topic's table. A pair that several cells share is counted once."""
    firsts = np.concatenate([top.repeat(len(top)) for top in tops])
    seconds = np.concatenate([top for top in tops for _ in range(len(top))] or [firsts])
    n_words = len(runs.word_offsets)
    keys = np.minimum(firsts, seconds) * n_words + np.maximum(firsts, seconds)
    keys, cells = np.unique(keys, return_inverse=True)
    pairs, shared = np.column_stack(np.divmod(keys, n_words)), np.empty(len(keys), np.int64)
    tasks = [slice(start, start + _TASK_PAIRS) for start in range(0, len(keys), _TASK_PAIRS)]
    thread_map(lambda task: count_shared(runs, pairs[task], shared[task]), tasks, n_jobs)
    tables = np.split(shared[cells] / n_contexts, np.cumsum([len(top) ** 2 for top in tops])[:-1])
    return [table.reshape(len(top), len(top)) for table, top in zip(tables, tops, strict=True)]


def _read(topics: Topics, corpus: Corpus, *, in_order: bool) -> tuple[Counts | TokenStream, Ints]:
    """Return the reference as counts or as a stream, and the topics' words' numbers in it."""
    words = topics.vocabulary
    if corpus.kind == "tokens" and topics.pipeline is None and words and " " not in "".join(words):
        # Token lists without phrases are in order as they stand.
        tokens = corpus.tokens(corpus.modalities[0])
        stream = TokenStream(tokens.ids, tokens.offsets, tokens.offsets, tokens.words, [])
        every = np.arange(len(tokens.words), dtype=np.int32)
        read = stream if in_order else tokens.count(every, len(every), None)
        return read, word_columns(words, tokens.words)
    pipeline, columns = topics.reader(corpus)
    return pipeline.stream(corpus) if in_order else pipeline.transform(corpus), columns


def _top_words(
    source: Any, top_n: int, vocabulary: Iterable[str] | None
) -> tuple[Topics, list[Ints]]:
    lists = as_word_lists(source)
    if lists is None:
        topics = as_topics(source, vocabulary)
        return topics, topics.top_columns(top_n)
    whole_number("top_n", top_n, least=2)
    given = [] if vocabulary is None else word_list(vocabulary)
    words = list(dict.fromkeys([*given, *(word for row in lists for word in row)]))
    tops = [row[:top_n] for row in lists]
    columns = word_columns([word for row in tops for word in row], words)
    cuts = np.cumsum([len(row) for row in tops[:-1]], dtype=np.int64)
    topics = Topics(np.empty((0, len(given))), np.empty(0), words, None, len(given))
    return topics, np.split(columns, cuts)


def _in_rows(counts: Counts, words: Ints) -> tuple[Runs, int]:
    by_word = counts[:, words].tocsc()
    rows = by_word.indices.astype(np.int64)
    return Runs(by_word.indptr.astype(np.int64), np.column_stack([rows, rows + 1])), counts.shape[0]


def _in_windows(stream: TokenStream, window: int, words: Ints) -> tuple[Runs, int]:
    numbers = np.full(len(stream.words), -1, np.int32)
    numbers[words] = np.arange(len(words))
    contexts = window_contexts(numbers[stream.tokens], stream.document_offsets, len(words), window)
    return Runs(contexts.word_offsets, contexts.runs.take(contexts.entries, 0)), contexts.n_contexts
