"""Fitting a new `TopicModel` on some of a model's documents, for a split or for new themes."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from topicsieve.arrays import Counts, Ints, document_frequencies, membership, ranks
from topicsieve.corpus import Corpus
from topicsieve.engine.inference import main_topics
from topicsieve.errors import silenced
from topicsieve.models.base import TopicEstimator
from topicsieve.models.topic_model import TopicModel

# Two parts may be one theme from this cosine between their documents' mean tf-idf vectors. In
# labelled collections, most such pairs hold the same label and most pairs below it do not.
_SAME_THEME = 0.45


def shared_columns(counts: Counts) -> Ints:
    """Return the words that two or more documents hold; the others link nothing."""
    return np.flatnonzero(document_frequencies(counts) > 1)


def fit_subset(
    parent: TopicEstimator, counts: Counts, words: list[str], *, fewest: int, most: int
) -> tuple[TopicModel, Ints]:
    """Return a model of some documents, and the main topic of each.

    It is `TopicModel`'s own search, with any word correlations that ``parent`` has. It
    gives ``most`` topics as far as it can, or only ``fewest`` if the words show no structure.
    """
    base = parent.unedited
    correlations = getattr(base, "correlations", None) if base.pipeline_.has_words_ else None
    model = TopicModel(
        most if fewest == most else "auto",
        correlations=correlations,
        random_state=0,
        n_jobs=base.n_jobs,
    )
    with silenced():  # Its warnings would speak of topics that the user never sees.
        model.fit(counts if correlations is None else Corpus(counts, vocabulary=words))
        wanted = min(most if model.n_topics_ > 1 else fewest, len(model.inner_.topic))
        if wanted != model.n_topics_:
            model = model.resize(wanted)
    return model.stripped(), main_topics(model.infer(counts))


def join_twins(vectors: Counts, topics: Ints, n_topics: int, *, overlap: float, least: int) -> Ints:
    """Join topics that are one theme, and those under ``least`` documents to their nearest.

    To be joined, a document of one and a document of the other must also have a mean cosine of
    ``overlap``. Returns each topic's part, numbered from the largest.
    """
    sizes = np.bincount(topics[topics >= 0], minlength=n_topics)
    sums = membership(topics, n_topics) @ vectors
    products = (sums @ sums.T).toarray() / np.maximum(np.outer(sizes, sizes), 1)
    lengths = np.sqrt(np.maximum(products.diagonal(), 1e-12))
    cosines = products / np.outer(lengths, lengths)
    links = (cosines >= _SAME_THEME) & (products >= overlap)
    scraps = np.flatnonzero(sizes < least)
    links[scraps, np.where(sizes >= least, cosines[scraps], -2).argmax(axis=1)] = True
    parts = connected_components(links, directed=False)[1]
    return ranks(-np.bincount(parts, sizes))[parts]
