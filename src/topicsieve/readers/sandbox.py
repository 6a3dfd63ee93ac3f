"""Running a parser in a child process, with limits on its memory and time.

Parsers believe the sizes that a file states. Where one is absurd, they end the whole process or
never return, and Python can catch neither.
"""

import os
import pickle
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from threading import Timer
from typing import Any, TypeVar

from topicsieve.errors import InputError

Result = TypeVar("Result")

# The limits in docs/input.md: an allowance for any file, and one for each of its megabytes. A
# sheet is held as a full rectangle at 32 bytes a cell, so a gigabyte is 30 million cells.
_MEGABYTES, _MEGABYTES_PER_MEGABYTE = 1000, 50
_SECONDS, _SECONDS_PER_MEGABYTE = 5, 2
# Windows cannot limit CPU time. The limit by the clock is lax, or a busy machine would trip it.
_CLOCK_PER_CPU_SECOND = 60
_READY = b"ready"


class ParserFailed(Exception):
    """The parser raised an error, which means that the file is damaged."""


class OverLimits(ParserFailed):
    """The parser took more memory or time than the file's size allows."""


class Sandbox:
    """A child process that starts when first needed, and again after a file has ended it."""

    def __init__(self) -> None:
        self._process: Any = None

    def run(self, parser: Callable[..., Result], *arguments: Any, size: int) -> Result:
        """Return ``parser(*arguments)``, under the limits for a file of ``size`` bytes.

        The parser's `InputError` is passed on; any other end is a `ParserFailed`.
        Where no process can start, as in a frozen program, it runs here without limits.
        """
        self._process = self._process or _start()
        if self._process is None:
            result = _attempt(parser, arguments)
        else:
            result = self._ask(parser, arguments, size >> 20)
        if isinstance(result, Exception):
            raise result
        return result

    def close(self) -> None:
        """End the child process, if there is one."""
        process, self._process = self._process, None
        if process is not None:
            with suppress(OSError), process:  # Closing the pipe to a dead process can fail.
                process.kill()

    def _ask(self, parser: Any, arguments: Any, megabytes: int) -> Any:
        memory = (_MEGABYTES + _MEGABYTES_PER_MEGABYTE * megabytes) << 20
        seconds = _SECONDS + _SECONDS_PER_MEGABYTE * megabytes
        deadline = Timer(_CLOCK_PER_CPU_SECOND * seconds, self._process.kill)
        deadline.start()
        try:
            pickle.dump((parser, arguments, memory, seconds), self._process.stdin)
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.close()
            return OverLimits()
        finally:
            deadline.cancel()


def _start() -> subprocess.Popen[bytes] | None:
    if not sys.executable or getattr(sys, "frozen", False):  # A frozen program would start itself.
        return None
    modules = os.pathsep.join(map(str, filter(None, sys.path)))
    try:
        process = subprocess.Popen(
            [sys.executable, "-S", "-P", "-c", f"from {__name__} import _serve; _serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            # openpyxl imports NumPy, whose threads would each reserve memory.
            env=os.environ | {"PYTHONPATH": modules, "OPENBLAS_NUM_THREADS": "1"},
        )
    except OSError:
        return None
    if process.stdout and process.stdout.read(len(_READY)) == _READY:
        return process
    process.kill()
    process.communicate()
    return None


def _attempt(parser: Any, arguments: Any) -> Any:
    """Return the parser's result, or the exception to raise in its place."""
    try:
        return parser(*arguments)
    except (InputError, ImportError) as error:
        return error
    except MemoryError:
        return OverLimits()
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # A panic in a Rust parser is no Exception.
        return ParserFailed(repr(error))


def _serve() -> None:
    """Answer the parent's requests until it closes the pipe. This is the child's main loop."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a parser prints must not mix with the answers.
    answers.write(_READY)
    while True:
        answers.flush()
        parser, arguments, memory, seconds = pickle.load(sys.stdin.buffer)
        _limit(memory, seconds)
        with warnings.catch_warnings(action="ignore"):
            result = _attempt(parser, arguments)
        pickle.dump(result, answers)


def _limit(memory: int, seconds: int) -> None:
    if sys.platform != "win32":
        import resource

        limits = {
            resource.RLIMIT_CORE: 0,
            resource.RLIMIT_CPU: round(time.process_time()) + seconds,
            resource.RLIMIT_AS: memory,
        }
        for kind, most in limits.items():
            with suppress(ValueError, OSError):  # The hard limit is lower, or the system has none.
                resource.setrlimit(kind, (most, resource.getrlimit(kind)[1]))
