"""Replacing several files of a folder together, even if the process is killed on the way.

The new files and a plan are first renamed, as one folder, to ``.topicsieve-swap``. From then on
the swap counts as made: if the process is killed, `finish_swap` moves in whatever still waits
there. The caller holds a lock that keeps readers and other swaps out.
"""

import json
import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from topicsieve.errors import InputError
from topicsieve.storage.atomic import backup_path, checksum, flush, scratch_folder, warn_kept

_PENDING, _PLAN = ".topicsieve-swap", ".plan.json"


def swap_in(draft: Path, folder: Path, outgoing: Mapping[str, str | None]) -> None:
    """Move the files of ``draft`` into ``folder``, in place of the ``outgoing`` ones.

    ``outgoing`` gives each name the checksum with which that file may be deleted. Any other file
    that has to go is kept under another name. On an error, every move is undone.
    """
    incoming = {path.name for path in draft.iterdir()}
    plan = {"checksums": dict(outgoing), "obsolete": sorted(outgoing.keys() - incoming)}
    (draft / _PLAN).write_text(json.dumps(plan))
    for path in draft.iterdir():
        flush(path)
    with scratch_folder(folder, reported_as=folder) as trash:
        pending = draft.rename(folder / _PENDING)
        backups = _carry_out(folder, trash, on_error_return_to=draft)
        _close(pending)
    warn_kept(backups)


def has_unfinished_swap(folder: Path) -> bool:
    """Tell whether a folder may hold old and new files side by side."""
    return (folder / _PENDING).exists()


def finish_swap(folder: Path) -> None:
    """Complete the swap of a killed process, if there is one."""
    pending, backups = folder / _PENDING, {}
    if (pending / _PLAN).exists():
        with scratch_folder(folder, reported_as=folder) as trash:
            backups = _carry_out(folder, trash)
    if pending.exists():
        _close(pending)
    warn_kept(backups)


def _carry_out(
    folder: Path, trash: Path, on_error_return_to: Path | None = None
) -> dict[Path, Path]:
    """Make the moves that remain, and return the new paths of the files that were kept.

    Both the moves and their undoing leave, at every step, a state from which this can start again.
    """
    pending = folder / _PENDING
    started: list[tuple[Path, Path, Path | None]] = []
    backups = {}
    try:
        checksums, obsolete = _read_plan(pending)
        incoming = {path.name for path in pending.iterdir()} - {_PLAN}
        for name in sorted(incoming | obsolete):
            path, new = folder / name, pending / name if name in incoming else None
            old = trash / name
            if os.path.lexists(path) and not _is_expendable(path, checksums.get(name), new):
                old = backups[path] = backup_path(path)
            started.append((path, old, new))
            _replace(path, old, new)
    except BaseException:  # Such as Ctrl-C or, on Windows, a table that is open in Excel.
        for path, old, new in reversed(started):
            _undo(path, old, new)
        if on_error_return_to is not None:
            pending.rename(on_error_return_to)
        raise
    return backups


def _read_plan(pending: Path) -> tuple[dict[str, str | None], set[str]]:
    try:
        plan = json.loads((pending / _PLAN).read_bytes())
        return dict(plan["checksums"]), {Path(name).name for name in plan["obsolete"]} - {"", ".."}
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(f"{pending} is damaged; delete it, and fit again.") from error


def _is_expendable(path: Path, expected: str | None, new: Path | None) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    found = checksum(path)
    return found == expected or not path.stat().st_size or bool(new and found == checksum(new))


def _replace(path: Path, old: Path, new: Path | None) -> None:
    """Move the file at ``path`` to ``old``, and ``new`` to ``path``. Either may be absent."""
    if new is not None and path.is_file():
        with suppress(OSError):  # Not every file system has permissions.
            shutil.copymode(path, new)
        if old.parent != path.parent:
            # A link, where there are links, leaves no moment at which ts.load finds no model.
            with suppress(OSError):
                old.hardlink_to(path)
    if os.path.lexists(path) and not old.exists():
        path.replace(old)
    if new is not None:
        try:
            new.replace(path)
        except OSError as error:
            error.filename = str(path)  # The name that the user knows.
            raise


def _undo(path: Path, old: Path, new: Path | None) -> None:
    if new is not None and not new.exists():
        path.replace(new)
    if os.path.lexists(old) and not os.path.lexists(path):
        old.replace(path)


def _close(pending: Path) -> None:
    (pending / _PLAN).unlink(missing_ok=True)
    pending.rmdir()
