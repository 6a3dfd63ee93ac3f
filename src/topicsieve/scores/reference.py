"""How often the top words of each topic occur together in a reference collection."""

from collections.abc import Iterable
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from topicsieve.arrays import Counts, Floats, Ints
from topicsieve.corpus import Corpus, TokenStream
from topicsieve.errors import InputError
from topicsieve.kernels.cooccurrence import pair_counts, window_contexts
from topicsieve.kernels.threads import thread_map
from topicsieve.scores.topics import (
    Topics,
    as_documents,
    as_topics,
    as_word_lists,
    check_top_n,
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
    if window is not None and (not isinstance(window, Integral) or window < 2):
        raise InputError(f"window must be None or a whole number of at least 2, not {window!r}.")
    topics, tops = _top_words(source, top_n, vocabulary)
    documents = as_documents(reference)
    n_documents = documents.shape[0]
    if not n_documents:
        raise InputError("The reference holds no documents; give at least one.")
    if window is not None and not (isinstance(documents, Corpus) and documents.kind != "counts"):
        raise InputError(
            f"Windows of {window} words need texts or token lists, and counts have lost the "
            "words' order. Pass window=None to count whole documents."
        )
    if isinstance(documents, Corpus):
        pipeline, columns = topics.reader(documents)
        tops = [columns[top] for top in tops]
        documents = pipeline.transform(documents) if window is None else pipeline.stream(documents)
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
        places = [np.where(top >= 0, np.searchsorted(words, top), -1) for top in batch]
        return [shares[np.ix_(place, place)] for place in places]

    step = max(1, _BATCH_WORDS // top_n)
    batches = [tops[start : start + step] for start in range(0, len(tops), step)]
    tables = [table for batch in thread_map(count_batch, batches, n_jobs) for table in batch]
    return JointShares(tables, n_documents)


def _top_words(
    source: Any, top_n: int, vocabulary: Iterable[str] | None
) -> tuple[Topics, list[Ints]]:
    lists = as_word_lists(source)
    if lists is None:
        topics = as_topics(source, vocabulary)
        return topics, topics.top_columns(top_n)
    check_top_n(top_n)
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
    present = sparse.csr_matrix((np.ones(chosen.nnz), chosen.indices, chosen.indptr), chosen.shape)
    return (present.T.tocsr() @ present).toarray() / counts.shape[0]


def _in_windows(stream: TokenStream, window: int, words: Ints) -> Floats:
    numbers = np.full(len(stream.words), -1, np.int32)
    numbers[words] = np.arange(len(words))
    contexts = window_contexts(numbers[stream.tokens], stream.document_offsets, len(words), window)
    return pair_counts(contexts).toarray() / contexts.n_contexts
