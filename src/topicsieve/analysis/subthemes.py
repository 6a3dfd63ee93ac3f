"""A fresh search for themes among some documents, for a split or in a new file."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from topicsieve.arrays import Counts, Ints
from topicsieve.errors import silenced
from topicsieve.models.shares import main_topics
from topicsieve.models.topic_model import TopicModel
from topicsieve.tables.profiles import sum_by_topic

# Two parts may be one theme from this cosine between their documents' mean tf-idf vectors. In
# labelled collections, most such pairs hold the same label and most pairs below it do not.
_SAME_THEME = 0.45


def shared_columns(counts: Counts) -> Ints:
    """Return the words that two or more documents hold; the others link nothing."""
    return np.flatnonzero(np.bincount(counts.indices, minlength=counts.shape[1]) > 1)


def search_themes(
    counts: Counts, n_themes: int, *, force: bool, n_jobs: int | None
) -> tuple[TopicModel, Ints]:
    """Return a model of some documents, and the main topic of each.

    It has up to ``n_themes`` topics or, unless forced, one if the words show no structure.
    """
    model = TopicModel(n_themes if force else "auto", random_state=0, n_jobs=n_jobs)
    with silenced():  # Its warnings would speak of topics that the user never sees.
        model.fit(counts)
        if not force and model.n_topics_ > 1:
            model = model.resize(min(n_themes, len(model.inner_.topic)))
    return model, main_topics(model._infer(counts))


def join_twins(vectors: Counts, topics: Ints, n_topics: int, *, overlap: float, least: int) -> Ints:
    """Join topics that are one theme, and those under ``least`` documents to their nearest.

    To be joined, a document of one and a document of the other must also have a mean cosine of
    ``overlap``. Returns each topic's part, numbered from the largest.
    """
    sizes = np.bincount(topics[topics >= 0], minlength=n_topics)
    sums = sum_by_topic(vectors, topics, n_topics)
    products = (sums @ sums.T).toarray() / np.maximum(np.outer(sizes, sizes), 1)
    lengths = np.sqrt(np.maximum(products.diagonal(), 1e-12))
    cosines = products / np.outer(lengths, lengths)
    links = (cosines >= _SAME_THEME) & (products >= overlap)
    scraps = np.flatnonzero(sizes < least)
    links[scraps, np.where(sizes >= least, cosines[scraps], -2).argmax(axis=1)] = True
    parts = connected_components(links, directed=False)[1]
    return np.argsort(np.argsort(-np.bincount(parts, sizes), kind="stable"))[parts]
