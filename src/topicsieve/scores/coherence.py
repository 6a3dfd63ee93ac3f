"""Coherence: whether a topic's top words occur together in a reference corpus."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from topicsieve.arguments import whole_number
from topicsieve.arrays import Counts, Floats, Ints
from topicsieve.corpus import Corpus, TokenStream
from topicsieve.engine.protocols import State
from topicsieve.errors import InputError, warn
from topicsieve.kernels.cooccurrence import WordRanges, count_shared, window_contexts
from topicsieve.kernels.threads import thread_map
from topicsieve.scores.base import (
    Score,
    ScoredTopics,
    as_corpus_or_counts,
    as_topics,
    as_word_lists,
    word_columns,
    word_list,
)

# Added to P(i, j) to keep its logarithm finite, as in Röder, Both and Hinneburg (2015).
EPSILON = 1e-12
# Below this share of top words found, the reference was probably tokenised in another way.
_LOW_COVERAGE = 0.5
# Pairs of words in one thread's task. Smaller tasks balance better and cost more overhead.
_TASK_PAIRS = 1000


def npmi(
    topics: Any,
    reference: Any = None,
    *,
    top_n: int = 10,
    window: int | None = None,
    epsilon: float = 0.0,
    vocabulary: Iterable[str] | None = None,
    n_jobs: int | None = None,
) -> Score:
    """Return the topics' NPMI coherence, from -1 to 1. Higher is better.

    It is the mean, over pairs of top words, of ``ln[P(i, j) / (P(i) P(j))] / -ln P(i, j)``. A pair
    that never occurs together scores -1, as does a pair with a word that the reference lacks.

    Parameters
    ----------
    topics : fitted model, array of shape (n_topics, n_words), lists of words, or State
    reference : texts, token lists, Corpus or counts of shape (n_documents, n_words)
        The documents in which pairs are counted. For a `State`, the default is its training counts.
    top_n : int, default 10
        The number of each topic's most probable words that are scored.
    window : int or None, default None
        A context is a sliding window of this many words, or with None a whole document.
    epsilon : float, default 0
        Added to P(i, j). With 1e-12, as in gensim, a pair that never occurs together scores
        about -0.5, and the rarer its words the better.
    vocabulary : sequence of str, optional
        The word in each column, if the topics or the counts are a bare matrix.
    n_jobs : int or None, default None
        The number of threads; None means every core.

    Returns
    -------
    Score
        The mean of ``per_topic``. ``details["coverage"]`` is the share of the top words that the
        reference has.

    Examples
    --------
    >>> texts = [["sun", "moon"], ["sun", "moon", "tax"], ["tax", "law"], ["law"]]
    >>> npmi([["sun", "moon"], ["tax", "law"], ["sun", "law"]], texts).per_topic
    array([ 1.,  0., -1.])
    """
    if not 0 <= epsilon < 1:
        raise InputError(f"epsilon must be at least 0 and below 1, not {epsilon!r}.")
    measure = partial(_mean_npmi, epsilon=epsilon)
    score = _coherence("NPMI", measure, topics, reference, top_n, window, vocabulary, n_jobs)
    if epsilon:
        score.details["epsilon"] = epsilon
    return score


def umass(
    topics: Any,
    reference: Any = None,
    *,
    top_n: int = 10,
    window: int | None = None,
    vocabulary: Iterable[str] | None = None,
    n_jobs: int | None = None,
) -> Score:
    """Return the topics' UMass coherence, which is at most 0. Higher is better.

    It is the mean, over pairs of top words, of ``ln[(P(i, j) + 1e-12) / P(j)]``, with j the more
    probable word. A pair with a word that the reference lacks gets the lowest value, ln 1e-12.
    The parameters are those of `npmi`, without ``epsilon``.

    Returns
    -------
    Score
        With ``per_topic`` and ``details`` as in `npmi`.
    """
    return _coherence("UMass", _mean_umass, topics, reference, top_n, window, vocabulary, n_jobs)


def c_v(
    topics: Any,
    reference: Any = None,
    *,
    top_n: int = 10,
    window: int | None = 110,
    vocabulary: Iterable[str] | None = None,
    n_jobs: int | None = None,
) -> Score:
    """Return the topics' C_v coherence, which is at most 1. Higher is better.

    Each top word has a vector of its NPMIs with all the top words, itself included (the exponent
    is 1). The score is the mean cosine between these vectors and their sum. A word that the
    reference lacks scores 0, and is left out of the other words' vectors. The parameters are those
    of `npmi`, without ``epsilon``, and the default window is 110 words.

    Returns
    -------
    Score
        With ``per_topic`` and ``details`` as in `npmi`.
    """
    return _coherence("C_v", _mean_cosine, topics, reference, top_n, window, vocabulary, n_jobs)


def _coherence(
    name: str,
    measure: Callable[[Floats], Floats],
    topics: Any,
    reference: Any,
    top_n: int,
    window: int | None,
    vocabulary: Iterable[str] | None,
    n_jobs: int | None,
) -> Score:
    if reference is None and isinstance(topics, State):
        reference = topics.documents.counts
    if reference is None:
        raise InputError(f"{name} needs a reference: pass the texts or counts to look in.")
    tables, n_documents = _joint_probabilities(
        topics, reference, top_n=top_n, window=window, vocabulary=vocabulary, n_jobs=n_jobs
    )
    found = np.concatenate([table.diagonal() > 0 for table in tables])
    coverage = float(found.mean()) if len(found) else 0.0
    if len(found) and coverage < _LOW_COVERAGE:
        warn(
            f"The reference holds only {coverage:.0%} of the top words, so {name} says little. "
            "Check that it is tokenised as the topics' words are."
        )
    sizes, per_topic = np.array([len(table) for table in tables]), np.full(len(tables), np.nan)
    for size in np.unique(sizes[sizes > 1]):
        same_size = np.flatnonzero(sizes == size)
        per_topic[same_size] = measure(np.stack([tables[topic] for topic in same_size]))
    return Score.mean_of(
        name,
        per_topic,
        top_n=top_n,
        window=window or "document",
        reference_documents=n_documents,
        coverage=coverage,
    )


def _npmi_tables(joint: Floats, epsilon: float) -> Floats:
    """Return the NPMI of every pair. ``joint`` is P(i, j), of shape topics x words x words."""
    alone = joint.diagonal(axis1=1, axis2=2)
    chance = alone[:, :, None] * alone[:, None, :]
    with np.errstate(divide="ignore", invalid="ignore"):
        tables = np.log((joint + epsilon) / chance) / -np.log(joint + epsilon)
    tables[(chance == 0) | (joint + epsilon == 0)] = -1
    tables[joint == 1] = 1  # The limit of 0 / 0, for two words that are in every context.
    return tables


def _mean_npmi(joint: Floats, epsilon: float) -> Floats:
    earlier, later = np.triu_indices(joint.shape[1], 1)
    return _npmi_tables(joint, epsilon)[:, earlier, later].mean(axis=1)


def _mean_umass(joint: Floats) -> Floats:
    earlier, later = np.triu_indices(joint.shape[1], 1)
    first, second = joint[:, earlier, earlier], joint[:, later, later]
    given = np.where((first > 0) & (second > 0), first, 1)
    return np.log((joint[:, earlier, later] + EPSILON) / given).mean(axis=1)


def _mean_cosine(joint: Floats) -> Floats:
    found = joint.diagonal(axis1=1, axis2=2) > 0
    vectors = _npmi_tables(joint, EPSILON) * (found[:, :, None] & found[:, None, :])
    totals = vectors.sum(axis=1, keepdims=True)
    lengths = np.linalg.norm(vectors, axis=2) * np.linalg.norm(totals, axis=2)
    return ((vectors * totals).sum(axis=2) / np.maximum(lengths, EPSILON)).mean(axis=1)


def _joint_probabilities(
    source: Any,
    reference: Any,
    *,
    top_n: int,
    window: int | None,
    vocabulary: Iterable[str] | None,
    n_jobs: int | None,
) -> tuple[list[Floats], int]:
    """Return each topic's P(i, j) among its top words, best first, and the reference's size."""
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
        documents, columns = _count_reference(topics, documents, in_order=window is not None)
        tops = [columns[top] for top in tops]
    else:
        if not topics.n_columns:
            raise InputError("Lists of words need vocabulary=, the word in each column of counts.")
        documents = topics.main_columns(documents)
        tops = [np.where(top < documents.shape[1], top, -1) for top in tops]

    words = np.unique(np.concatenate(tops))
    words = words[words >= 0]
    # All words that the reference lacks map to one extra word, which occurs in no context.
    places = [np.where(top >= 0, words.searchsorted(top), len(words)) for top in tops]
    if isinstance(documents, TokenStream):
        ranges, n_contexts = _window_ranges(documents, window or 1, words)
    else:
        ranges, n_contexts = _document_ranges(documents, words)
    ranges = ranges._replace(word_offsets=np.append(ranges.word_offsets, ranges.word_offsets[-1]))
    return _pair_tables(ranges, places, n_contexts, n_jobs), n_documents


def _pair_tables(
    ranges: WordRanges, tops: list[Ints], n_contexts: int, n_jobs: int | None
) -> list[Floats]:
    """Return each topic's P(i, j). A pair that occurs in several topics is counted only once."""
    firsts = np.concatenate([top.repeat(len(top)) for top in tops])
    seconds = np.concatenate([top for top in tops for _ in range(len(top))] or [firsts])
    n_words = len(ranges.word_offsets)
    keys = np.minimum(firsts, seconds) * n_words + np.maximum(firsts, seconds)
    keys, cells = np.unique(keys, return_inverse=True)
    pairs, shared = np.column_stack(np.divmod(keys, n_words)), np.empty(len(keys), np.int64)
    tasks = [slice(start, start + _TASK_PAIRS) for start in range(0, len(keys), _TASK_PAIRS)]
    thread_map(lambda task: count_shared(ranges, pairs[task], shared[task]), tasks, n_jobs)
    tables = np.split(shared[cells] / n_contexts, np.cumsum([len(top) ** 2 for top in tops])[:-1])
    return [table.reshape(len(top), len(top)) for table, top in zip(tables, tops, strict=True)]


def _count_reference(
    topics: ScoredTopics, corpus: Corpus, *, in_order: bool
) -> tuple[Counts | TokenStream, Ints]:
    """Return the reference as counts or as a token stream, and the topic words' ids in it."""
    words = topics.vocabulary
    if corpus.kind == "tokens" and topics.pipeline is None and words and " " not in "".join(words):
        # With no phrases to join, token lists need no pipeline.
        tokens = corpus.tokens(corpus.modalities[0])
        stream = TokenStream(tokens.ids, tokens.offsets, tokens.offsets, tokens.words, [])
        every = np.arange(len(tokens.words), dtype=np.int32)
        read = stream if in_order else tokens.count(every, len(every), None)
        return read, word_columns(words, tokens.words)
    pipeline, columns = topics.pipeline_for(corpus)
    return pipeline.stream(corpus) if in_order else pipeline.transform(corpus), columns


def _top_words(
    source: Any, top_n: int, vocabulary: Iterable[str] | None
) -> tuple[ScoredTopics, list[Ints]]:
    """Return the topics in their common form, and the columns of each one's top words."""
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
    topics = ScoredTopics(np.empty((0, len(given))), np.empty(0), words, None, len(given))
    return topics, np.split(columns, cuts)


def _document_ranges(counts: Counts, words: Ints) -> tuple[WordRanges, int]:
    by_word = counts[:, words].tocsc()
    rows = by_word.indices.astype(np.int64)
    ranges = WordRanges(by_word.indptr.astype(np.int64), np.column_stack([rows, rows + 1]))
    return ranges, counts.shape[0]


def _window_ranges(stream: TokenStream, window: int, words: Ints) -> tuple[WordRanges, int]:
    numbers = np.full(len(stream.words), -1, np.int32)
    numbers[words] = np.arange(len(words))
    contexts = window_contexts(numbers[stream.tokens], stream.document_offsets, len(words), window)
    ranges = WordRanges(contexts.word_offsets, contexts.windows.take(contexts.entries, 0))
    return ranges, contexts.n_contexts
