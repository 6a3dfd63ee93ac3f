"""The EM passes that turn the search's groups of documents into inner topics."""

import numpy as np

from topicsieve.engine.blocks import TrainingDocuments
from topicsieve.engine.em import Budget, FitResult, run_em
from topicsieve.engine.initialisation import random_start
from topicsieve.regularizers import Regularizer, SmoothPhi, SmoothTheta
from topicsieve.themes.search import Themes, Wishes, with_mixed_topics

# A few passes fit the words better and move few documents. Many more let small themes drift.
MAX_PASSES = 5
# Words of the average document for each pass. Short texts get fewer, as one word can move them.
WORDS_PER_PASS = 10
# For documents that are mixtures of a few topics, EM runs until it converges.
MIXED_BUDGET = Budget(max_iter=100, doc_iter=10, tol=1e-4)
# The share by which a random start must lower the perplexity to be preferred. A margin is needed
# because losing a rare topic hardly raises the perplexity.
FREE_MARGIN = 0.005
# Pseudo-counts for each word of an inner topic, and a document's as a share of its length.
WORD_SMOOTHING = 0.01
DOCUMENT_SMOOTHING = 0.02
# The share of a seed topic's counts that is added to its seed words in every pass.
SEED_STRENGTH = 0.05


def fit_inner_topics(
    documents: TrainingDocuments,
    themes: Themes,
    wishes: Wishes,
    rng: np.random.Generator,
    *,
    verbose: bool = False,
) -> tuple[FitResult, Themes]:
    """Run EM from the groups' word counts. Return its result, and the themes after it."""
    # EM never revives a zero.
    start = themes.start + np.float32(1e-3 * themes.start.mean(dtype=float))
    if not themes.mixed:
        priors = _priors(documents, themes, wishes)
        n_passes = int(documents.mean_length / WORDS_PER_PASS)
        budget = Budget(max_iter=min(max(n_passes, 1), MAX_PASSES), doc_iter=6, tol=0)
        return run_em(documents, start, priors, budget, verbose=verbose), themes
    # On real text the likelihood gains more by splitting a large theme than by keeping a small
    # one. True mixtures have no such parts, so here it can choose between two starts: the groups,
    # which keep rare topics, and a random one, which suits even mixtures.
    grouped, free = (
        run_em(documents, phi, _priors(documents, themes, wishes), MIXED_BUDGET, verbose=verbose)
        for phi in (start, random_start(documents, start.shape[1], rng))
    )
    gain = 1 - free.records[-1]["perplexity"] / grouped.records[-1]["perplexity"]
    best = free if gain > FREE_MARGIN else grouped
    return best, with_mixed_topics(
        themes, best.state.topic_word, best.state.topic_documents, wishes
    )


def _priors(documents: TrainingDocuments, themes: Themes, wishes: Wishes) -> list[Regularizer]:
    # Counts that are small fractions would drown in pseudo-counts meant for whole ones.
    scale = min(1, documents.mean_length / 10)
    priors = [
        SmoothPhi(WORD_SMOOTHING * scale, tau=1, name="beta"),
        SmoothTheta(strength=DOCUMENT_SMOOTHING, name="alpha"),
    ]
    for seed, columns in enumerate(wishes.seeds):
        if topics := np.flatnonzero(themes.seeds == seed).tolist():
            words = np.bincount(columns, minlength=len(themes.start)).astype(np.float32)
            priors.append(
                SmoothPhi(words, strength=SEED_STRENGTH, topics=topics, per_topic=True, name="seed")
            )
    return priors
