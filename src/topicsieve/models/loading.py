"""Opening a saved model."""

from collections.abc import Callable, Iterable
from os import PathLike
from typing import Any

import topicsieve
from topicsieve.errors import InputError
from topicsieve.storage import archive
from topicsieve.storage.records import Unsaved


def load(
    path: str | PathLike[str], *, tokenizer: Callable[[str], Iterable[str]] | None = None
) -> Any:
    """Open a saved model or saved correlations. No code from the file is run.

    A tokenizer of your own is code, so the file has only its name: pass it again here.
    """
    for name in dir(topicsieve):  # A class can be read once its module has been imported.
        getattr(topicsieve, name)
    loaded = archive.read(path, {} if tokenizer is None else {"tokenizer": tokenizer})
    missing = getattr(getattr(loaded, "pipeline_", None), "tokenizer", None)
    if isinstance(missing, Unsaved):
        raise InputError(
            f"{path} was fitted with your tokenizer {missing.description}, which a file does not "
            f"hold; open it with topicsieve.load(path, tokenizer={missing.description})."
        )
    return loaded
