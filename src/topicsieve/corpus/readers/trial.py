"""Trying a workbook in a process of its own, with limits on memory and time.

fastexcel believes the sizes that a file states. Where one is absurd it ends the whole process or
never returns, and Python can catch neither. The trial runs this file as a script, so it imports
nothing of topicsieve.
"""

import os
import subprocess
import sys
from contextlib import suppress

# The limits in docs/input.md: so much for any file, and so much more for each unpacked megabyte.
# A sheet is held as a full rectangle, at 32 bytes a cell, so a gigabyte is 30 million cells.
_MEGABYTES, _MORE_MEGABYTES = 1000, 50
_SECONDS, _MORE_SECONDS = 5, 1
# Windows cannot limit CPU time. The clock's limit is lax, since a busy machine must not trip it.
_CLOCK_PER_CPU = 60
# What Python exits with after an exception.
_RAISED = 1


def within_limits(workbook: bytes, unpacked_size: int) -> bool:
    """Tell whether every sheet loads within the limits. Raise ValueError if one cannot load."""
    megabytes = unpacked_size >> 20
    memory, seconds = _MEGABYTES + _MORE_MEGABYTES * megabytes, _SECONDS + _MORE_SECONDS * megabytes
    try:
        trial = subprocess.run(
            [sys.executable, "-S", "-P", __file__, str(memory << 20), str(seconds)],
            input=workbook,
            capture_output=True,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, filter(None, sys.path)))},
            timeout=_CLOCK_PER_CPU * seconds,
        )
    except subprocess.TimeoutExpired:
        return False
    if trial.returncode == _RAISED:
        raise ValueError(trial.stderr.decode(errors="replace"))
    return not trial.returncode


def _load_every_sheet(memory: int, seconds: int) -> None:
    import fastexcel

    if sys.platform != "win32":
        import resource

        limits = {resource.RLIMIT_CORE: 0, resource.RLIMIT_CPU: seconds, resource.RLIMIT_AS: memory}
        for kind, most in limits.items():
            with suppress(ValueError, OSError):  # It is lower already, or the system has none.
                resource.setrlimit(kind, (most, most))
    book = fastexcel.read_excel(sys.stdin.buffer.read())
    for name in book.sheet_names:
        book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")


if __name__ == "__main__":
    _load_every_sheet(*map(int, sys.argv[1:]))
