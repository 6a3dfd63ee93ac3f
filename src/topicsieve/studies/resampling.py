"""How well each topic of a model recurs when the model is fitted again on part of the data."""

from typing import Any

import numpy as np
import polars as pl

from topicsieve.arguments import whole_number
from topicsieve.corpus import as_corpus
from topicsieve.errors import InputError
from topicsieve.models.base import TopicEstimator
from topicsieve.progress import progress_bar
from topicsieve.studies.matching import share_correlations
from topicsieve.studies.refitting import refitted

# A topic counts as found again from this correlation up. A clean half of it scores just under.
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
    **fit_options: Any,
) -> pl.DataFrame:
    """Refit a model on random parts of its documents, and look for each of its topics again.

    Each refit has the model's settings and a new seed. A topic's similarity to a refit is the
    highest correlation, over all the documents, between its shares and those of a refitted topic.

    Parameters
    ----------
    model : a fitted model, which is left as it is
    documents, y, **fit_options : what the model was fitted on
        An array among the options, such as ``embeddings``, is resampled with the documents.
    n_resamples : int, default 5
    fraction : float, default 0.8
        The share of the documents in each refit, drawn without replacement. With 1, only the
        seed changes.
    random_state : the seed of the draws and of the refits.
    verbose : show a progress bar.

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
            refit = refitted(model, corpus, rows, settings, {"y": y, **fit_options})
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
