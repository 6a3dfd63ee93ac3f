"""The one error and the one warning that users are meant to see."""

import warnings
from importlib import import_module
from types import ModuleType


class InputError(ValueError):
    """The input or a setting cannot be used. The message names the cause and the way out."""


class TopicSieveWarning(UserWarning):
    """The work was done, but something that was asked for had little or no effect."""


def warn(message: str) -> None:
    """Tell the user of something that did not stop the work."""
    warnings.warn(message, TopicSieveWarning, stacklevel=2)


def import_extra(module: str, *, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f'{purpose} needs the "{extra}" extra: run pip install ".[{extra}]" in the '
            "topicsieve folder."
        ) from error
