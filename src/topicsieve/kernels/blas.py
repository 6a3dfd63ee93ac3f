"""Keeping BLAS to one thread, since the order of its sums depends on how many it has."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from threadpoolctl import threadpool_limits

_lock = threading.Lock()
_limits = ExitStack()
_n_holders = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Limit BLAS until the last of all callers has left its block.

    The limit belongs to the process. If each caller restored what it found, the first fit to end
    would lift the limit under the others, and the last would leave it on for good.
    """
    global _n_holders
    with _lock:
        # Every caller sets it, because a library may have been loaded since the first one did.
        _limits.enter_context(threadpool_limits(1, "blas"))
        _n_holders += 1
    try:
        yield
    finally:
        with _lock:
            _n_holders -= 1
            if not _n_holders:
                _limits.close()
