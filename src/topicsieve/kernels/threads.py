"""Running kernels side by side.

Kernels release the GIL, so plain threads run them in parallel. Unlike Numba's own thread
pool, these survive a fork and serve several callers at once.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from joblib import cpu_count
from numpy.typing import NDArray

Task = TypeVar("Task")
Result = TypeVar("Result")

_cores = cache(cpu_count)
_own_cores: ContextVar[int | None] = ContextVar("own_cores", default=None)


def thread_count(n_jobs: int | None) -> int:
    """Return the number of threads: None and -1 mean every core, -2 all but one."""
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    return max(1, (_own_cores.get() or _cores()) + 1 + (n_jobs or -1))


@contextmanager
def own_cores(count: int) -> Iterator[None]:
    """Within this block, "every core" means so many: a worker may have part of a machine."""
    token = _own_cores.set(count)
    try:
        yield
    finally:
        _own_cores.reset(token)


def thread_map(
    work: Callable[[Task], Result], tasks: Iterable[Task], n_jobs: int | None
) -> list[Result]:
    """Return ``[work(task) for task in tasks]``, computed by the caller and its helper threads.

    Results do not depend on ``n_jobs`` as long as the tasks do not.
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


def row_ranges(offsets: NDArray[Any], size: int) -> list[tuple[int, int]]:
    """Cut the rows of a CSR matrix into (start, stop) ranges of about ``size`` entries."""
    if len(offsets) == 2:
        return [(0, 1)]
    cuts = np.searchsorted(offsets, np.arange(offsets[0] + size, offsets[-1], size))
    return list(pairwise(sorted({0, *cuts.tolist(), len(offsets) - 1})))


@cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    """Return this process's pool: a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(max_workers=max(64, _cores()), thread_name_prefix="topicsieve")
