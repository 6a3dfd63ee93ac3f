"""Writing a file so that a crash or a full disk never leaves half of it."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from topicsieve.errors import InputError


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path, which replaces ``path`` only if the block ends without error."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():  # Renaming would destroy a device or a pipe.
        raise InputError(f"{path} is a folder or a device; name a file.")
    draft = _draft_of(target)
    try:
        yield draft
        _flush(draft)
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    except OSError as error:
        if error.filename == str(draft):
            error.filename = os.fspath(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary folder, which becomes the new ``path`` if the block ends without error."""
    target = Path(path).resolve()
    if target.exists() and not (target.is_dir() and not any(target.iterdir())):
        raise InputError(f"{path} exists already; name a new folder, or delete it first.")
    draft = _draft_of(target)
    draft.mkdir(parents=True)
    try:
        yield draft
        for file in draft.iterdir():
            _flush(file)
        if target.exists():
            target.rmdir()
        draft.rename(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _draft_of(target: Path) -> Path:
    return target.with_name(f".{secrets.token_hex(4)}.{target.name}")


def _flush(path: Path) -> None:
    with path.open("rb+") as written:
        os.fsync(written.fileno())
