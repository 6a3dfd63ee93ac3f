"""The one error and the one warning that users are meant to see."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from importlib import import_module
from inspect import currentframe
from itertools import takewhile
from traceback import walk_stack
from types import ModuleType

# The modules that stand between a user's call and a warning.
_WITHIN = ("topicsieve.", "sklearn.", "contextlib", "functools")
_silenced = ContextVar("silenced", default=False)


class InputError(ValueError):
    """The input or a setting cannot be used. The message names the cause and the way out."""


class TopicSieveWarning(UserWarning):
    """The work was done, but something that was asked for had little or no effect."""


def warn(message: str) -> None:
    """Tell the user, at their own line of code, of something that did not stop the work."""
    if not _silenced.get():
        callers = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(currentframe()))
        n_within = len(list(takewhile(lambda module: module.startswith(_WITHIN), callers)))
        warnings.warn(message, TopicSieveWarning, stacklevel=n_within + 1)


@contextmanager
def silenced() -> Iterator[None]:
    """Hold back this thread's warnings. ``catch_warnings`` would hide other threads' too."""
    token = _silenced.set(True)
    try:
        yield
    finally:
        _silenced.reset(token)


def import_extra(module: str, *, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f'{purpose} needs the "{extra}" extra: run pip install ".[{extra}]" in the '
            "topicsieve folder."
        ) from error
