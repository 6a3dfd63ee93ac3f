"""The EM passes that turn the search's groups of documents into inner topics."""

import numpy as np

from topicsieve.engine.blocks import TrainingDocuments
from topicsieve.engine.em import Budget, FitResult, random_start, run_em
from topicsieve.regularizers import Regularizer, SmoothPhi, SmoothTheta
from topicsieve.themes import tuning
from topicsieve.themes.search import SearchResult, SearchSettings, with_mixed_topics


def fit_inner_topics(
    documents: TrainingDocuments,
    themes: SearchResult,
    settings: SearchSettings,
    rng: np.random.Generator,
    *,
    verbose: bool = False,
) -> tuple[FitResult, SearchResult]:
    """Run EM from the groups' word counts. Return its result, and the themes after it."""
    # EM never revives a zero.
    start = themes.start + np.float32(1e-3 * themes.start.mean(dtype=float))
    if not themes.mixed:
        priors = _priors(documents, themes, settings)
        budget = Budget(max_iter=tuning.EM_PASSES, doc_iter=tuning.EM_UPDATES, tol=0)
        return run_em(documents, start, priors, budget, verbose=verbose), themes
    # On real text the likelihood gains more by splitting a large theme than by keeping a small
    # one. True mixtures have no such parts, so here it can choose between two starts: the groups,
    # which keep rare topics, and a random one, which suits even mixtures.
    budget = Budget(max_iter=tuning.MIXED_PASSES, tol=tuning.MIXED_TOLERANCE)
    grouped, free = (
        run_em(documents, phi, _priors(documents, themes, settings), budget, verbose=verbose)
        for phi in (start, random_start(documents, start.shape[1], rng))
    )
    gain = 1 - free.records[-1]["perplexity"] / grouped.records[-1]["perplexity"]
    best = free if gain > tuning.FREE_MARGIN else grouped
    return best, with_mixed_topics(
        themes, best.state.topic_word, best.state.topic_documents, settings
    )


def _priors(
    documents: TrainingDocuments, themes: SearchResult, settings: SearchSettings
) -> list[Regularizer]:
    # Counts that are small fractions would drown in pseudo-counts meant for whole ones.
    scale = min(1, documents.mean_length / 10)
    priors = [
        SmoothPhi(tuning.WORD_SMOOTHING * scale, tau=1, name="beta"),
        SmoothTheta(strength=tuning.DOCUMENT_SMOOTHING, name="alpha"),
    ]
    for seed, columns in enumerate(settings.seeds):
        if topics := np.flatnonzero(themes.seeds == seed).tolist():
            words = np.bincount(columns, minlength=len(themes.start)).astype(np.float32)
            priors.append(
                SmoothPhi(
                    words, strength=tuning.SEED_STRENGTH, topics=topics, per_topic=True, name="seed"
                )
            )
    return priors
