"""Fitting a model again on samples of its documents, to see how well each topic recurs."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from sklearn.base import clone

from topicsieve.arguments import whole_number
from topicsieve.arrays import Ints
from topicsieve.corpus import Corpus, as_corpus
from topicsieve.errors import InputError, silenced, warn
from topicsieve.models.base import TopicEstimator
from topicsieve.models.topic_model import TopicModel
from topicsieve.progress import progress_bar
from topicsieve.studies.matching import share_correlations

# The least correlation at which a topic counts as found again. Half of a topic scores just under.
RECURS = 0.7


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
            refit = refitted(model, corpus, rows, settings, {"y": y, **fit_params})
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


def refitted(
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
    if isinstance(model, TopicModel) and model.__sklearn_is_fitted__() and not model.encoder_name_:
        changes["encoder"] = None  # "auto" found none for the fit, so the refits have none either.
        if (
            model.inner_.word_vectors is not None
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


def _has_rows(value: Any, n_rows: int) -> bool:
    if isinstance(value, list | tuple):
        return len(value) == n_rows
    return hasattr(value, "shape") and np.shape(value)[:1] == (n_rows,)


def _take(values: Any, rows: Ints) -> Any:
    """Take rows by position, whatever a pandas index says, and without changing their types."""
    if isinstance(values, list | tuple):
        return [values[row] for row in rows]
    return getattr(values, "iloc", values)[rows]
