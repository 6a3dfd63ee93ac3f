"""Turning the ``init`` setting of `ARTM` and `LDA` into the Phi from which EM starts."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from topicsieve.arrays import Counts, Floats, Ints
from topicsieve.classification.labels import encode_labels
from topicsieve.corpus import TextPipeline
from topicsieve.engine.blocks import TrainingDocuments
from topicsieve.engine.initialisation import random_start, start_from_documents
from topicsieve.errors import InputError, warn
from topicsieve.models.seed_topics import Seed, read_seeds
from topicsieve.regularizers import Regularizer

Init: TypeAlias = Literal["random", "labels"] | Mapping[Any, str | Sequence[str]] | Floats


def is_init(init: Init, name: str) -> bool:
    """Tell whether ``init`` is this string. An array would answer ``==`` cell by cell."""
    return isinstance(init, str) and init == name


def initial_phi(
    init: Init,
    y: Any,
    documents: TrainingDocuments,
    pipeline: TextPipeline,
    n_topics: int,
    regularizers: Sequence[Regularizer],
    rng: np.random.Generator,
) -> tuple[Floats, list[str]]:
    """Return Phi as words x topics, and the names of the first topics if ``init`` gives any."""
    phi = random_start(documents, n_topics, rng)
    if is_init(init, "random"):
        proposals = (r.propose_start(documents, n_topics, rng) for r in regularizers)
        return next((start for start in proposals if start is not None), phi), []
    if not isinstance(init, str | Mapping):
        table = _checked_table(init, documents, n_topics)
        phi[: len(table)] = table
        return phi, []
    if (counts := documents.counts) is None:
        raise InputError("A start from labels or words needs the documents in memory.")
    if isinstance(init, Mapping):
        names = list(init)
        members = np.array([_seed_weights(seed, counts) for seed in read_seeds(init, pipeline)]).T
    elif y is not None:
        classes, codes = encode_labels(y, counts.shape[0])
        names, members = classes.tolist(), codes[:, None] == np.arange(len(classes))
    else:
        raise InputError('init="labels" needs the labels; call fit(X, y).')
    if not 0 < len(names) <= n_topics:
        advice = f"ask for at least {len(names)} topics" if len(names) else "give at least one"
        raise InputError(f"The start has {len(names)} themes for {n_topics} topics; {advice}.")
    phi[:, : len(names)] = start_from_documents(counts, members, documents)
    return phi, list(map(str, names))


def _checked_table(init: Any, documents: TrainingDocuments, n_topics: int) -> Floats:
    """Return the user's table as words x topics, for the main modality or for all."""
    table = np.asarray(init, np.float32)
    shapes = [(n_topics, documents.main.stop), (n_topics, len(documents.word_counts))]
    if table.shape not in shapes:
        raise InputError(f"init has the shape {table.shape}, but topics x words is {shapes[0]}.")
    if not (np.isfinite(table).all() and table.min() >= 0 and table.any(axis=1).all()):
        raise InputError("Each row of init must hold finite weights, none negative, not all 0.")
    return table.T


def _seed_weights(seed: Seed, counts: Counts) -> Ints:
    """Return the number of a seed's words that each document contains."""
    if not len(seed.columns):
        raise InputError(f'No word of the theme "{seed.name}" is in the vocabulary; give others.')
    if seed.missing:
        warn(
            f'The theme "{seed.name}" has words that the vocabulary lacks: '
            f"{', '.join(seed.missing)}.",
            "seed words missing",
        )
    return counts[:, seed.columns].getnnz(axis=1)
