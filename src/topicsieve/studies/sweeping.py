"""Scoring a model at several numbers of topics."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import polars as pl

from topicsieve.arguments import whole_number
from topicsieve.arrays import Counts, Ints, largest
from topicsieve.corpus import Corpus, as_corpus
from topicsieve.errors import InputError, silenced
from topicsieve.models.base import TopicEstimator
from topicsieve.models.shares import main_topics
from topicsieve.models.topic_model import TopicModel
from topicsieve.progress import progress_bar
from topicsieve.scores.completion import perplexity
from topicsieve.studies.resampling import refitted
from topicsieve.tables.topics import N_WORDS, top_word_coherence

_DEFAULT_NUMBERS = (5, 10, 15, 20, 30, 40, 50)
_DOCUMENTS_PER_TOPIC = 10  # The default numbers stop where the average topic would be smaller.
# The share of the documents that is held out, and the most. More give a steadier perplexity.
_HELD_OUT, _MAX_HELD_OUT = 0.1, 5000
_MIN_DOCUMENTS = 50


def sweep(
    model: TopicEstimator,
    documents: Any,
    n_topics: Iterable[int] | None = None,
    *,
    random_state: int = 0,
    verbose: bool = False,
    **fit_params: Any,
) -> pl.DataFrame:
    """Score a model's settings at several numbers of topics.

    Each is fitted on the same nine tenths of the documents. A `TopicModel` is fitted once, at the
    largest number, and resized. No number is picked for you: averages favour few topics, and so
    hide the small ones.

    Parameters
    ----------
    model : topic model that takes ``n_topics``
        Fitted or not. It is left as it is.
    documents : texts, token lists, matrix of shape (n_documents, n_words) or Corpus
        At least 50.
    n_topics : list of int, optional
        The numbers to try. The default is 5, 10, 15, 20, 30, 40 and 50, as far as there are ten
        documents for each topic.
    random_state : int, default 0
        The seed of the split, and of a model that has none.
    verbose : bool, default False
        Show a progress bar.
    **fit_params
        Passed to ``fit``. An array such as ``embeddings`` is split with the documents.

    Returns
    -------
    polars.DataFrame
        A row for each ``n_topics``, with:
        ``perplexity`` of the held-out tenth (lower is better);
        ``coherence``, the topics' mean as in the report;
        ``exclusivity``, the mean of p(w|t) / sum_s p(w|s) over each topic's ten top words;
        ``smallest`` and ``largest``, the documents of those two topics.

    Examples
    --------
    >>> import topicsieve as ts
    >>> table = sweep(ts.TopicModel(), ts.datasets.support_tickets(500), [3, 10])
    >>> table["perplexity"].arg_min()
    1
    """
    if not isinstance(model, TopicEstimator) or "n_topics" not in model.unedited.get_params():
        raise InputError(f"A sweep needs a model that takes n_topics, not {type(model).__name__}.")
    model, corpus = model.unedited, as_corpus(documents)
    numbers = _numbers(n_topics, len(corpus))
    n_held = min(round(_HELD_OUT * len(corpus)), _MAX_HELD_OUT)
    shuffled = np.random.default_rng(random_state).permutation(len(corpus))
    held, fitted = np.sort(shuffled[:n_held]), np.sort(shuffled[n_held:])
    own_seed = model.get_params().get("random_state")
    settings = {"random_state": random_state if own_seed is None else own_seed}
    rows, counts = [], None
    with progress_bar("Sweeping", len(numbers), show=verbose) as advance:
        for other in _models(model, corpus, fitted, numbers, settings, fit_params):
            counts = other.count(corpus) if counts is None else counts  # One vocabulary for all.
            rows.append(_scores(other, counts, held))
            advance("")
    return pl.DataFrame(rows).sort("n_topics")


def _numbers(given: Iterable[int] | None, n_documents: int) -> list[int]:
    if n_documents < _MIN_DOCUMENTS:
        raise InputError(f"A sweep needs {_MIN_DOCUMENTS} documents, not {n_documents}.")
    if given is None:
        given = [n for n in _DEFAULT_NUMBERS if n * _DOCUMENTS_PER_TOPIC <= n_documents]
    listed = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not (numbers := {whole_number("A number of topics", number) for number in listed}):
        raise InputError("Give at least one number of topics, such as [10, 20, 40].")
    return sorted(numbers, reverse=True)


def _models(
    model: TopicEstimator,
    corpus: Corpus,
    rows: Ints,
    numbers: list[int],
    settings: dict[str, Any],
    fit_params: dict[str, Any],
) -> Iterator[TopicEstimator]:
    """Yield a fitted model for each number, the largest first."""
    last = None
    for number in numbers:
        if isinstance(last, TopicModel):
            with silenced():
                last = last.resize(number)
        else:
            last = refitted(model, corpus, rows, settings | {"n_topics": number}, fit_params)
        yield last


def _scores(model: TopicEstimator, counts: Counts, held: Ints) -> dict[str, Any]:
    """Return a row of the sweep's table. ``held`` is the held-out rows of ``counts``."""
    topic_word, main = model.components_, main_topics(model.infer(counts))
    sizes, use = np.bincount(main[main >= 0], minlength=len(topic_word)), topic_word.sum(axis=0)
    tops = (largest(row, N_WORDS) for row in topic_word)
    exclusive = [row[top] / use[top] for row, top in zip(topic_word, tops, strict=True)]
    coherence = top_word_coherence(
        topic_word, model.vocabulary_, model.topic_shares_, model.content_counts(counts)
    )
    return {
        "n_topics": len(topic_word),
        "perplexity": float(perplexity(model, counts[held], n_jobs=model.n_jobs)),
        "coherence": coherence.mean(),
        "exclusivity": float(np.concatenate(exclusive).mean()),
        "smallest": int(sizes.min()),
        "largest": int(sizes.max()),
    }
