"""Fitting a model again on samples of its documents, for `stability` and `sweep`."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl
from sklearn.base import clone

from topicsieve.arguments import whole_number
from topicsieve.arrays import Counts, Ints, largest
from topicsieve.corpus import Corpus, as_corpus
from topicsieve.encoders.loading import is_on_this_machine
from topicsieve.engine.inference import main_topics
from topicsieve.errors import InputError, silenced, warn
from topicsieve.models.base import TopicEstimator
from topicsieve.models.classifier import TopicClassifier
from topicsieve.models.topic_model import TopicModel
from topicsieve.progress import progress_bar
from topicsieve.scores.completion import perplexity
from topicsieve.studies.matching import share_correlations
from topicsieve.tables.topics import N_WORDS, top_word_coherence

# The least correlation at which a topic counts as found again. Half of a topic scores just under.
RECURS = 0.7
_DEFAULT_NUMBERS = (5, 10, 15, 20, 30, 40, 50)
_DOCUMENTS_PER_TOPIC = 10  # The default numbers stop where the average topic would be smaller.
# The share of the documents that is held out, and the most. More give a steadier perplexity.
_HELD_OUT, _MAX_HELD_OUT = 0.1, 5000
_MIN_DOCUMENTS = 50


def stability(
    model: TopicEstimator,
    documents: Any,
    y: Any = None,
    *,
    n_resamples: int = 5,
    fraction: float = 0.8,
    random_state: int = 0,
    verbose: bool = False,
    **fit_params: Any,
) -> pl.DataFrame:
    """Refit a model on random parts of its documents, and look for each of its topics again.

    Each refit has the model's settings and a new seed. A topic's similarity to a refit is the
    highest correlation, over all the documents, between its shares and those of a refitted topic.

    Parameters
    ----------
    model : fitted topic model
        It is left as it is.
    documents : texts, token lists, matrix of shape (n_documents, n_words) or Corpus
        What the model was fitted on.
    y : array-like of shape (n_documents,), optional
        The labels with which it was fitted.
    n_resamples : int, default 5
    fraction : float, default 0.8
        The share of the documents in each refit, drawn without replacement. With 1, only the
        seed changes.
    random_state : int, default 0
        The seed of the samples and of the refits.
    verbose : bool, default False
        Show a progress bar.
    **fit_params
        Passed to ``fit``. An array such as ``embeddings`` is sampled with the documents.

    Returns
    -------
    polars.DataFrame
        For each topic: ``topic``, ``name``, ``stability`` (the mean similarity, from 0 to 1),
        ``lowest`` (the least), and ``recurs`` (the share of refits with 0.7 or more).
    """
    n_resamples = whole_number("n_resamples", n_resamples)
    if not 0 < fraction <= 1:
        raise InputError(f"fraction must be above 0 and at most 1, not {fraction!r}.")
    corpus = as_corpus(documents)
    if y is not None and len(y) != len(corpus):
        raise InputError(f"y has {len(y):,} labels, but there are {len(corpus):,} documents.")
    shares = model.transform(corpus)
    rng = np.random.default_rng(random_state)
    similarities = []
    with progress_bar("Refitting", n_resamples, show=verbose) as advance:
        for _ in range(n_resamples):
            rows = np.sort(rng.permutation(len(corpus))[: max(1, round(fraction * len(corpus)))])
            settings = {"random_state": int(rng.integers(2**31))}
            refit = _refitted(model, corpus, rows, settings, {"y": y, **fit_params})
            similarities.append(share_correlations(shares, refit.transform(corpus)).max(axis=1))
            advance("")
    table = np.array(similarities)
    return pl.DataFrame(
        {
            "topic": np.arange(table.shape[1]),
            "name": model.topic_names_,
            "stability": table.mean(axis=0),
            "lowest": table.min(axis=0),
            "recurs": (table >= RECURS).mean(axis=0),
        }
    )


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
            last = _refitted(model, corpus, rows, settings | {"n_topics": number}, fit_params)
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


def _refitted(
    model: TopicEstimator,
    corpus: Corpus,
    rows: Ints,
    settings: Mapping[str, Any],
    fit_params: Mapping[str, Any],
) -> TopicEstimator:
    """Return a clone with other ``settings``, fitted on some rows of the corpus.

    Of each array in ``fit_params`` that has a row for each document, it takes the same rows.
    """
    changes, known = {"verbose": False, "scores": None, **settings}, model.get_params(deep=False)
    if isinstance(model, TopicModel | TopicClassifier) and getattr(model, "encoder_name_", None):
        _require_local_encoder(model)
    elif "encoder" in known and model.__sklearn_is_fitted__():
        changes["encoder"] = None  # "auto" found none for the fit, so the refits have none either.
        if (
            isinstance(model, TopicModel)
            and model.inner_.word_vectors is not None
            and model.correlations is None
            and fit_params.get("embeddings") is None
        ):
            warn(
                "The model was fitted with embeddings and its refits are not, so they differ more."
            )
    other = clone(model).set_params(**{name: changes[name] for name in changes if name in known})
    taken = {
        name: _take(value, rows) if _has_rows(value, len(corpus)) else value
        for name, value in fit_params.items()
    }
    with silenced():  # Its warnings would speak of topics that the user never sees.
        return other.fit(corpus[rows], **taken)


def _require_local_encoder(model: TopicModel | TopicClassifier) -> None:
    """Refuse to refit a model whose encoder would have to be downloaded.

    The model may come from someone else's file, and a name in a file must start no download.
    """
    if isinstance(model.encoder, str) and not is_on_this_machine(model.encoder):
        raise InputError(
            f"Refits need the encoder {model.encoder_name_}, which is not on this machine; fit any "
            "texts with it once, to download it."
        )


def _has_rows(value: Any, n_rows: int) -> bool:
    if isinstance(value, list | tuple):
        return len(value) == n_rows
    return hasattr(value, "shape") and np.shape(value)[:1] == (n_rows,)


def _take(values: Any, rows: Ints) -> Any:
    """Take rows by position, whatever a pandas index says, and without changing their types."""
    if isinstance(values, list | tuple):
        return [values[row] for row in rows]
    return getattr(values, "iloc", values)[rows]
