"""Running kernels in parallel, with results that do not depend on the number of threads.

Kernels release the GIL, so plain threads run them in parallel. Unlike Numba's own thread pool,
these survive a fork and serve several callers at once.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar, copy_context
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from joblib import cpu_count
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

Task = TypeVar("Task")
Result = TypeVar("Result")

_cores = cache(cpu_count)
_core_limit: ContextVar[int | None] = ContextVar("own_cores", default=None)
_blas_lock = threading.Lock()
_blas_limits = ExitStack()
_n_blas_callers = 0


def thread_count(n_jobs: int | None) -> int:
    """Return the number of threads for ``n_jobs``: None and -1 mean every core, -2 all but one."""
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    return max(1, (_core_limit.get() or _cores()) + 1 + (n_jobs or -1))


@contextmanager
def own_cores(count: int) -> Iterator[None]:
    """Make ``n_jobs=None`` mean ``count`` threads here: a Dask worker may share its machine."""
    token = _core_limit.set(count)
    try:
        yield
    finally:
        _core_limit.reset(token)


def thread_map(
    work: Callable[[Task], Result], tasks: Iterable[Task], n_jobs: int | None
) -> list[Result]:
    """Return ``[work(task) for task in tasks]``, computed by up to ``n_jobs`` threads.

    The calling thread is one of them, so nested calls cannot deadlock on the shared pool. Results
    do not depend on ``n_jobs`` as long as the way the work is cut into tasks does not.
    """
    numbered = list(enumerate(tasks))
    if len(numbered) == 1:
        return [work(numbered[0][1])]
    pending = iter(numbered)
    results: dict[int, Result] = {}

    def drain() -> None:
        try:
            for number, task in pending:
                results[number] = work(task)
        finally:  # After an error or Ctrl-C, leave the other threads nothing to start.
            for _ in pending:
                pass

    n_helpers = min(thread_count(n_jobs), len(numbered)) - 1
    helpers = [_pool(os.getpid()).submit(drain) for _ in range(n_helpers)]
    try:
        drain()
    finally:
        started = [future for future in helpers if not future.cancel()]
        wait(started)
    for future in started:
        future.result()
    return [results[number] for number, _ in numbered]


def in_background(work: Callable[[], Result], n_jobs: int | None) -> Callable[[], Result]:
    """Start ``work`` on another thread, and return the function that waits for its result.

    It fills a core that the caller's next steps leave idle. With one thread, or if no thread came
    free, that function does the work itself.
    """
    if thread_count(n_jobs) == 1:
        return work
    future = _pool(os.getpid()).submit(copy_context().run, work)
    return lambda: work() if future.cancel() else future.result()


@contextmanager
def meanwhile(work: Callable[[], object], n_jobs: int | None) -> Iterator[None]:
    """Do ``work`` `in_background` during the block. Even after an error, it has ended with it."""
    finish = in_background(work, n_jobs)
    try:
        yield
    except BaseException:
        with suppress(Exception):
            finish()
        raise
    finish()


def row_ranges(offsets: NDArray[Any], size: int) -> list[tuple[int, int]]:
    """Cut the rows of a CSR matrix into (start, stop) ranges of about ``size`` stored entries.

    ``offsets`` is the matrix's ``indptr``.
    """
    if len(offsets) == 2:
        return [(0, 1)]
    cuts = np.searchsorted(offsets, np.arange(offsets[0] + size, offsets[-1], size))
    return list(pairwise(sorted({0, *cuts.tolist(), len(offsets) - 1})))


@cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    """Return this process's pool: a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(max_workers=max(64, _cores()), thread_name_prefix="topicsieve")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Limit BLAS to one thread, because the order of its sums depends on its number of threads.

    The limit is process-wide, so it is lifted only when the last of all concurrent callers leaves.
    With a bare ``threadpool_limits``, the first fit to end would lift it under the others, and
    the last would leave it on for good.
    """
    global _n_blas_callers
    with _blas_lock:
        # Every caller sets it, because a library may have been loaded since the first one did.
        _blas_limits.enter_context(threadpool_limits(1, "blas"))
        _n_blas_callers += 1
    try:
        yield
    finally:
        with _blas_lock:
            _n_blas_callers -= 1
            if not _n_blas_callers:
                _blas_limits.close()
