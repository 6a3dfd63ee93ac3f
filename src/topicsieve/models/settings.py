"""Checking the settings that several models share."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from topicsieve.arguments import non_negative, whole_number
from topicsieve.engine.em import Budget
from topicsieve.errors import InputError

# A fit holds about three float32 tables of topics x words: 12 GiB at this limit.
MAX_CELLS = 2**30
_HISTORY_COLUMNS = ("pass", "perplexity", "zero_probability", "alpha", "beta")


def check_size(n_topics: Any, n_documents: int, n_words: int) -> int:
    """Return the number of topics, if these documents (those with a word) can carry it."""
    wanted = whole_number("The number of topics", n_topics)
    if n_documents == 1 and wanted > 1:
        raise InputError("Topics cannot be told apart in one sample of text; give more documents.")
    if wanted > n_documents:
        raise InputError(
            f"{wanted:,} topics cannot be learned from {n_documents:,} documents that have words; "
            "ask for fewer topics."
        )
    if wanted * n_words > MAX_CELLS:
        raise InputError(
            f"{wanted:,} topics x {n_words:,} words is over the limit of {MAX_CELLS:,} cells; "
            "ask for fewer topics, or prune the vocabulary with min_df or max_words."
        )
    return wanted


def em_budget(
    max_iter: Any, doc_iter: Any, tol: Any, default: Budget, batch_size: Any = None
) -> Budget:
    """Return the work to do, with the model's own choice for whatever is None."""
    return Budget(
        default.max_iter if max_iter is None else whole_number("max_iter", max_iter),
        default.doc_iter if doc_iter is None else whole_number("doc_iter", doc_iter),
        default.tol if tol is None else non_negative("tol", tol),
        None if batch_size is None else whole_number("batch_size", batch_size),
    )


def check_scores(scores: Mapping[str, Any] | None) -> None:
    """Refuse scores that cannot fill columns of their own in the history."""
    # The fit stops by its own perplexity, which a score of that name would replace.
    for name in scores or ():
        if name in _HISTORY_COLUMNS or name.startswith("effect:"):
            raise InputError(f'history_ has its own column "{name}"; give the score another name.')


def make_rng(random_state: Any) -> np.random.Generator:
    """Return a generator for None, a seed, or either of NumPy's kinds of generator."""
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return np.random.default_rng(random_state)
    return np.random.default_rng(whole_number("The seed", random_state, least=0))
