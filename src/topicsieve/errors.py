"""The exception and the warning that topicsieve raises, and helpers that raise them."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from importlib import import_module
from inspect import currentframe
from itertools import takewhile
from traceback import walk_stack
from types import ModuleType

# A warning is attributed to the first caller outside these modules.
_LIBRARY_MODULES = ("topicsieve.", "sklearn.", "contextlib", "functools")
_silenced = ContextVar("silenced", default=False)
_recorded: ContextVar[list[tuple[str, str]] | None] = ContextVar("recorded", default=None)


class InputError(ValueError):
    """The input or a setting cannot be used. The message names the cause and the remedy."""


class TopicSieveWarning(UserWarning):
    """The work was done, but something that was asked for had little or no effect."""


def warn(message: str, label: str | None = None) -> None:
    """Issue a `TopicSieveWarning` that points at the user's own line of code.

    Give a short ``label`` if the warning bears on a fit's results. It is then also collected by
    `recorded_warnings`, which is how it reaches the model's ``warnings_``.
    """
    if label is not None and (recorded := _recorded.get()) is not None:
        recorded.append((label, message))
    if not _silenced.get():
        callers = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(currentframe()))
        depth = len(list(takewhile(lambda module: module.startswith(_LIBRARY_MODULES), callers)))
        warnings.warn(message, TopicSieveWarning, stacklevel=depth + 1)


@contextmanager
def silenced() -> Iterator[None]:
    """Suppress `warn` in this thread only. ``warnings.catch_warnings`` would affect all threads."""
    token = _silenced.set(True)
    try:
        yield
    finally:
        _silenced.reset(token)


@contextmanager
def recorded_warnings() -> Iterator[list[tuple[str, str]]]:
    """Yield a list that gains (label, message) for each labelled warning of this thread."""
    recorded: list[tuple[str, str]] = []
    token = _recorded.set(recorded)
    try:
        yield recorded
    finally:
        _recorded.reset(token)


def import_extra(module: str, *, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f'{purpose} needs the "{extra}" extra: run pip install ".[{extra}]" in the '
            "topicsieve folder."
        ) from error
