"""Writing a file so that a kill or a full disk leaves neither half of it nor a hidden copy."""

import errno
import os
import re
import secrets
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import Context
from hashlib import file_digest
from itertools import count
from pathlib import Path

from topicsieve.errors import InputError, warn
from topicsieve.storage.locks import locked, try_lock

_SCRATCH_PREFIX = ".topicsieve-draft-"
# Polars passes on a failed write only as text, and for Parquet not even as an OSError.
_POLARS_OS_ERROR = re.compile(r"\(os error (\d+)\)$")
# A stamp is one of a million steps of 100 ns, which is the finest time that NTFS stores. More
# steps would miss fewer edits than one in a million, but falsify the time by more than 0.1 s.
_STAMP_STEPS, _STAMP_STEP_NS = 1_000_000, 100


def atomic_write(path: str | os.PathLike[str]) -> AbstractContextManager[Path]:
    """Yield a temporary path, which replaces ``path`` only if the block ends without error."""
    return _drafting(path, commit=Path.replace)


def guarded_write(path: str | os.PathLike[str]) -> AbstractContextManager[Path]:
    """Like `atomic_write`, but keep the old file under another name if someone has edited it.

    A lone file has no manifest, so it carries its own checksum: the last digits of its time of
    modification are set from its content. Any edit breaks that match. So does a copy or a disk
    that drops those digits, and the file is then kept needlessly, which is the safe error.
    """

    def commit(draft: Path, target: Path) -> None:
        new_checksum, backups = checksum(draft), {}
        _stamp(draft, new_checksum)
        if has_content(target):
            old_checksum = checksum(target)
            if old_checksum != new_checksum and not _is_stamped(target, old_checksum):
                backups[Path(path)] = target.rename(backup_path(target))
        try:
            draft.replace(target)
        finally:
            warn_kept(backups)

    return _drafting(path, commit)


@contextmanager
def _drafting(
    path: str | os.PathLike[str], commit: Callable[[Path, Path], object]
) -> Iterator[Path]:
    target = Path(path).resolve()
    if target.exists() and not target.is_file():  # Renaming would destroy a device or a pipe.
        raise InputError(f"{path} is a folder or a device; name a file.")
    with scratch_folder(target.parent, reported_as=path) as scratch:
        draft = scratch / target.name
        yield draft
        flush(draft)
        if target.exists():
            with suppress(OSError):  # Not every file system has permissions.
                shutil.copymode(target, draft)
        commit(draft, target)


@contextmanager
def atomic_folder(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary folder, which becomes the new ``path`` if the block ends without error."""
    target = Path(path).resolve()
    if target.exists() and not (target.is_dir() and not any(target.iterdir())):
        raise InputError(f"{path} exists already; name a new folder, or delete it first.")
    target.parent.mkdir(parents=True, exist_ok=True)
    with scratch_folder(target.parent, reported_as=path) as scratch:
        draft = scratch / target.name
        draft.mkdir()
        yield draft
        for file in draft.iterdir():
            flush(file)
        if target.exists():
            target.rmdir()
        draft.rename(target)


@contextmanager
def scratch_folder(parent: Path, *, reported_as: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a hidden folder in ``parent``, and remove it afterwards or, after a kill, next time.

    A failed write in it raises an ``OSError`` that names ``reported_as``.

    Unlike ``tempfile``'s folders it inherits its parent's permissions. On Windows, files that are
    moved out of one of those stay closed to other users.
    """
    name = _SCRATCH_PREFIX + secrets.token_hex(4)
    scratch = parent.absolute() / name
    try:
        if not parent.is_dir():
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
        remove_abandoned_drafts(parent)
        with locked(scratch.with_suffix(".lock")):
            try:
                scratch.mkdir()
                yield scratch
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
    except Exception as error:
        if found := _POLARS_OS_ERROR.search(str(error)):
            raise _os_error(int(found[1]), os.fspath(reported_as)) from error
        if isinstance(error, OSError) and error.errno and name in str(error.filename or name):
            raise OSError(error.errno, error.strerror, os.fspath(reported_as)) from error
        raise


def remove_abandoned_drafts(parent: Path) -> None:
    """Remove the scratch folders of killed processes, which are those that nobody has locked."""
    for scratch in {path.with_suffix("") for path in parent.glob(_SCRATCH_PREFIX + "?" * 8 + "*")}:
        # One that belongs to another user waits for that user's next write.
        with suppress(OSError), try_lock(scratch.with_suffix(".lock")) as is_abandoned:
            if is_abandoned:
                shutil.rmtree(scratch)


def checksum(path: Path) -> str:
    """Return the SHA-256 of a file, in hexadecimal."""
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def has_content(path: str | os.PathLike[str]) -> bool:
    """Tell whether writing here would lose something."""
    return Path(path).is_file() and Path(path).stat().st_size > 0


def backup_path(path: Path) -> Path:
    """Return the first free name of the form ``topics.kept-1.csv``."""
    candidates = (path.with_stem(f"{path.stem}.kept-{number}") for number in count(1))
    return next(candidate for candidate in candidates if not os.path.lexists(candidate))


def warn_kept(backups: dict[Path, Path]) -> None:
    """Say under which names files were kept, given each one's old and new path."""
    if backups:
        moves = ", ".join(f"{path} as {backup.name}" for path, backup in backups.items())
        message = f"Kept what may hold changes of yours under another name: {moves}."
        Context().run(warn, message)  # In a new context, since this must never be silenced.


def flush(path: Path) -> None:
    """Wait until a file is on the disk."""
    with path.open("rb+") as written:
        os.fsync(written.fileno())


def _stamp(path: Path, content_checksum: str) -> None:
    now, wanted = time.time_ns() // _STAMP_STEP_NS, int(content_checksum, 16)
    stamp = (now - (now - wanted) % _STAMP_STEPS) * _STAMP_STEP_NS
    with suppress(OSError):  # Some network drives do not let the time be set.
        os.utime(path, ns=(stamp, stamp))


def _is_stamped(path: Path, content_checksum: str) -> bool:
    modified = path.stat().st_mtime_ns // _STAMP_STEP_NS
    return (modified - int(content_checksum, 16)) % _STAMP_STEPS == 0


def _os_error(code: int, filename: str) -> OSError:
    if sys.platform == "win32":  # The code is then Windows's own, and not an errno.
        from ctypes import FormatError

        return OSError(None, FormatError(code).rstrip("."), filename, code)
    return OSError(code, os.strerror(code), filename)
