"""Turning a model's ``init`` setting into a starting Phi."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from topicsieve.arrays import Floats
from topicsieve.engine.documents import Documents
from topicsieve.engine.starts import random_start, start_from_documents
from topicsieve.errors import InputError, warn
from topicsieve.models.labels import encode_labels
from topicsieve.regularizers import Regularizer

Init: TypeAlias = Literal["random", "labels"] | Mapping[Any, str | Sequence[str]] | Floats


def is_start(init: Init, name: str) -> bool:
    """Tell whether ``init`` is this word. An array would answer ``==`` cell by cell."""
    return isinstance(init, str) and init == name


def starting_phi(
    init: Init,
    y: Any,
    documents: Documents,
    n_topics: int,
    regularizers: Sequence[Regularizer],
    rng: np.random.Generator,
) -> tuple[Floats, list[str]]:
    """Return words x topics, and the names of the first topics where the start gives them any."""
    phi = random_start(documents, n_topics, rng)
    if is_start(init, "random"):
        proposals = (r.propose_start(documents, n_topics, rng) for r in regularizers)
        return next((start for start in proposals if start is not None), phi), []
    if not isinstance(init, str | Mapping):
        table = _checked(init, documents, n_topics)
        phi[: len(table)] = table
        return phi, []
    if documents.counts is None:
        raise InputError("A start from labels or words needs the documents in memory.")
    if isinstance(init, Mapping):
        names = list(init)
        members = np.array([_holders(documents, name, init[name]) for name in names]).T
    elif y is not None:
        classes, codes = encode_labels(y, documents.counts.shape[0])
        names, members = classes.tolist(), codes[:, None] == np.arange(len(classes))
    else:
        raise InputError('init="labels" needs the labels; call fit(X, y).')
    if not 0 < len(names) <= n_topics:
        advice = f"ask for at least {len(names)} topics" if len(names) else "give at least one"
        raise InputError(f"The start has {len(names)} themes for {n_topics} topics; {advice}.")
    phi[:, : len(names)] = start_from_documents(documents.counts, members, documents)
    return phi, list(map(str, names))


def _checked(init: Any, documents: Documents, n_topics: int) -> Floats:
    """Return the user's table as words x topics, for the main modality or for all."""
    table = np.asarray(init, np.float32)
    shapes = [(n_topics, documents.main.stop), (n_topics, len(documents.word_counts))]
    if table.shape not in shapes:
        raise InputError(f"init has the shape {table.shape}, but topics x words is {shapes[0]}.")
    if not (np.isfinite(table).all() and table.min() >= 0 and table.any(axis=1).all()):
        raise InputError("Each row of init must hold finite weights, none negative, not all 0.")
    return table.T


def _holders(documents: Documents, theme: str, words: str | Sequence[str]) -> Floats:
    """Return how many of a theme's words each document has."""
    assert documents.counts is not None
    columns = {word: column for column, word in enumerate(documents.vocabulary[documents.main])}
    words = [words] if isinstance(words, str) else words
    found = {word: columns.get(word, columns.get(word.casefold())) for word in words}
    known = [column for column in found.values() if column is not None]
    if not known:
        raise InputError(f'No word of the theme "{theme}" is in the vocabulary; give others.')
    if unknown := [word for word, column in found.items() if column is None]:
        warn(f'The theme "{theme}" has words that the vocabulary lacks: {", ".join(unknown)}.')
    return documents.counts[:, known].getnnz(axis=1)
