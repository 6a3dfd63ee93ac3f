"""Locks between processes and between threads. A killed process loses its locks at once."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from filelock import FileLock, Timeout

# Seconds between attempts at a lock that is taken: shorter reacts sooner, longer uses less CPU.
_RETRY_SECONDS = 0.05
_held: ContextVar[frozenset[Path]] = ContextVar("held", default=frozenset())


@contextmanager
def locked(path: Path, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Wait for the lock file ``path``, and hold it. A thread may take a lock that it holds.

    ``on_wait`` is called once if there is a wait. A missing parent folder is made.
    """
    if path.resolve() in _held.get():
        yield
        return
    is_waiting = False
    while True:
        with try_lock(path) as is_held:
            if is_held:
                yield
                return
        if not is_waiting:
            on_wait()
            is_waiting = True
        time.sleep(_RETRY_SECONDS)


@contextmanager
def try_lock(path: Path) -> Iterator[bool]:
    """Hold the lock file ``path`` if it is free, and yield whether it was."""
    path = path.resolve()
    lock = FileLock(path, blocking=False, mode=0o666)  # Colleagues may share a folder.
    with suppress(Timeout):
        lock.acquire()
    if not lock.is_locked:
        yield False
        return
    token = _held.set(_held.get() | {path})
    try:
        yield True
    finally:
        _held.reset(token)
        # On Unix the file can be removed safely only while it is held: filelock rejects a lock on
        # a removed file. On Windows this fails, and filelock removes the file on release.
        with suppress(OSError):
            path.unlink()
        lock.release()
