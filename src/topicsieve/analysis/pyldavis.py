"""Handing a model to pyLDAvis, with its topics numbered as we number them."""

from typing import Any

import numpy as np

from topicsieve.analysis.assignment import Assignment
from topicsieve.arrays import row_sums


def arguments(reading: Assignment) -> dict[str, Any]:
    """Return the arguments of ``pyLDAvis.prepare``."""
    counts, kept = reading.counts.astype(np.float64), reading.main >= 0
    topic_word = reading.model.components_.astype(np.float64)
    return {
        "topic_term_dists": topic_word / topic_word.sum(axis=1, keepdims=True),
        "doc_topic_dists": reading.shares[kept],
        "doc_lengths": row_sums(counts)[kept],
        "vocab": reading.model.vocabulary_,
        "term_frequency": np.asarray(counts.sum(axis=0)).ravel(),
        "sort_topics": False,
        "start_index": 0,
    }


def prepared(reading: Assignment, **options: Any) -> Any:
    """Return pyLDAvis's prepared data."""
    import pyLDAvis  # The caller's own: it requires gensim, which is under the LGPL.

    picture = pyLDAvis.prepare(**arguments(reading) | options)
    # Its script finds the circles of a word's topics by counting from 1, whatever their labels.
    picture.token_table["Topic"] += 1 - picture.topic_coordinates["topics"].min()
    return picture
