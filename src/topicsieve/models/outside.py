"""Document vectors from outside the collection: the user's embeddings, and word correlations."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from topicsieve.arrays import Counts, Floats
from topicsieve.correlations.word_correlations import WordCorrelations
from topicsieve.errors import InputError
from topicsieve.themes.geometry import Outside
from topicsieve.themes.weights import rarity, weighted_rows

# Their weights, where the collection's own vectors have 1. That of correlations is low because
# correlations from another field can mislead.
EMBEDDING_WEIGHT = 3.0
CORRELATION_WEIGHT = 0.8


def read_embeddings(embeddings: Any, n_documents: int) -> Floats:
    """Return the user's vectors, checked, in float32."""
    try:
        vectors = np.asarray(embeddings, np.float32)
    except (TypeError, ValueError) as error:
        raise InputError(
            "embeddings must be a dense array of numbers, a row a document."
        ) from error
    if vectors.ndim != 2 or len(vectors) != n_documents or not vectors.size:
        raise InputError(
            f"embeddings must have a row for each of the {n_documents:,} documents, empty ones "
            f"included, but their shape is {vectors.shape}."
        )
    if not np.isfinite(vectors).all():
        row = np.isfinite(vectors).all(axis=1).argmin()
        raise InputError(f"Row {row} of the embeddings holds NaN or infinity; use zeros for a gap.")
    return vectors


def outside_vectors(
    counts: Counts,
    vocabulary: Sequence[str],
    embeddings: Floats | None,
    correlations: WordCorrelations | None,
) -> list[Outside]:
    """Return the documents' vectors from each source that is given, with its weight."""
    found = [] if embeddings is None else [Outside(embeddings, EMBEDDING_WEIGHT)]
    if correlations is None:
        return found
    correlations.check_coverage(vocabulary, np.asarray(counts.sum(axis=0)).ravel())
    words = correlations.selector(vocabulary) @ correlations.vectors_
    return [*found, Outside(weighted_rows(counts, rarity(counts)) @ words, CORRELATION_WEIGHT)]
