"""How often the top words of each topic occur together in a reference collection."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from topicsieve.arguments import whole_number
from topicsieve.arrays import Counts, Floats, Ints, with_values
from topicsieve.corpus import Corpus, TokenStream
from topicsieve.errors import InputError
from topicsieve.kernels.cooccurrence import pair_counts, window_contexts
from topicsieve.kernels.threads import thread_map
from topicsieve.scores.topics import (
    Topics,
    as_corpus_or_counts,
    as_topics,
    as_word_lists,
    word_columns,
    word_list,
)

# Top words counted in one sweep of the reference. More words mean fewer sweeps, and more pairs
# of words from different topics counted for nothing.
_BATCH_WORDS = 500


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

    count = partial(_in_windows, documents, window) if window else partial(_in_rows, documents)

    def count_batch(batch: list[Ints]) -> list[Floats]:
        words = np.unique(np.concatenate(batch))
        words = words[words >= 0]
        # The added row and column of zeros stand for every word that the reference lacks.
        shares = np.pad(count(words), (0, 1))
        places = [np.where(top >= 0, words.searchsorted(top), -1) for top in batch]
        return [shares[place[:, None], place] for place in places]

    batches = thread_map(count_batch, _batches(tops), n_jobs)
    return JointShares([table for batch in batches for table in batch], n_documents)


def _batches(tops: list[Ints]) -> Iterator[list[Ints]]:
    """Yield runs of topics that have about ``_BATCH_WORDS`` distinct top words."""
    start, words = 0, set()
    for stop, top in enumerate(tops, 1):
        words.update(top.tolist())
        if len(words) >= _BATCH_WORDS or stop == len(tops):
            yield tops[start:stop]
            start, words = stop, set()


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


def _in_rows(counts: Counts, words: Ints) -> Floats:
    # SciPy's product is as fast as the kernel here, and spares a first report its compiling.
    chosen = counts[:, words]
    present = with_values(chosen, np.ones(chosen.nnz))
    return (present.T.tocsr() @ present).toarray() / counts.shape[0]


def _in_windows(stream: TokenStream, window: int, words: Ints) -> Floats:
    numbers = np.full(len(stream.words), -1, np.int32)
    numbers[words] = np.arange(len(words))
    contexts = window_contexts(numbers[stream.tokens], stream.document_offsets, len(words), window)
    return pair_counts(contexts).toarray() / contexts.n_contexts
