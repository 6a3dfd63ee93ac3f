"""Trying a workbook in a process of its own, with limits on memory and time.

fastexcel believes the sizes that a file states. Where one is absurd it ends the whole process or
never returns, and Python can catch neither. The trial runs this file as a script, so it imports
nothing of topicsieve.
"""

import json
import os
import subprocess
import sys
from contextlib import suppress
from typing import NamedTuple

# The limits in docs/input.md: so much for any file, and so much more for each unpacked megabyte.
# A sheet is held as a full rectangle, at 32 bytes a cell, so a gigabyte is 30 million cells.
_MEGABYTES, _MORE_MEGABYTES = 1000, 50
_SECONDS, _MORE_SECONDS = 5, 1
# Windows cannot limit CPU time. The clock's limit is lax, since a busy machine must not trip it.
_CLOCK_PER_CPU = 60
# What Python exits with after an exception.
_RAISED = 1
# The trial prints this before it opens the workbook, and before each sheet.
_STEP = b"trying "


class Failure(NamedTuple):
    """How a trial failed. ``sheet`` is None if the workbook did not even open."""

    sheet: str | None
    over_limits: bool


def try_workbook(workbook: bytes, unpacked_size: int, sheet: str | None) -> Failure | None:
    """Open a workbook and load any sheet of just this name, or with None every sheet.

    A trial that cannot begin says nothing against the workbook, so it is no failure.
    """
    if not sys.executable or getattr(sys, "frozen", False):  # A frozen program would start itself.
        return None
    megabytes = unpacked_size >> 20
    memory, seconds = _MEGABYTES + _MORE_MEGABYTES * megabytes, _SECONDS + _MORE_SECONDS * megabytes
    try:
        trial = subprocess.run(
            [sys.executable, "-S", "-P", __file__, json.dumps([memory << 20, seconds, sheet])],
            input=workbook,
            capture_output=True,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, filter(None, sys.path)))},
            timeout=_CLOCK_PER_CPU * seconds,
        )
        output, status = trial.stdout, trial.returncode
    except subprocess.TimeoutExpired as late:
        output, status = late.stdout or b"", None
    except OSError:
        return None
    steps = [line.removeprefix(_STEP) for line in output.splitlines() if line.startswith(_STEP)]
    return Failure(json.loads(steps[-1]), status != _RAISED) if steps and status != 0 else None


def _load(memory: int, seconds: int, sheet: str | None) -> None:
    import fastexcel

    if sys.platform != "win32":
        import resource

        limits = {resource.RLIMIT_CORE: 0, resource.RLIMIT_CPU: seconds, resource.RLIMIT_AS: memory}
        for kind, most in limits.items():
            with suppress(ValueError, OSError):  # It is lower already, or the system has none.
                resource.setrlimit(kind, (most, most))
    _announce(None)
    book = fastexcel.read_excel(sys.stdin.buffer.read())
    for name in book.sheet_names:
        if sheet in (None, name):
            _announce(name)
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")


def _announce(sheet: str | None) -> None:
    os.write(sys.stdout.fileno(), _STEP + json.dumps(sheet).encode() + b"\n")


if __name__ == "__main__":
    _load(*json.loads(sys.argv[1]))
