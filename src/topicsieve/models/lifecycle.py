"""The life of an estimator's state: replaced whole by a fit, saved, and pickled.

Fitted attributes end in "_". What is derived from them is a ``cached_property``, which the next
fit forgets and a pickle leaves out.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from os import PathLike
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from topicsieve.storage import archive
from topicsieve.storage.schema import Storable


class Estimator(Storable, BaseEstimator):
    """A scikit-learn estimator of documents. A fit that fails leaves it as it was."""

    _takes_settings = True

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model and its text pipeline to one file, which `topicsieve.load` opens."""
        self._require_fitted()
        archive.save(self, path)

    def __sklearn_is_fitted__(self) -> bool:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return {name: value for name, value in state.items() if not self._is_derived(name)}

    def _require_fitted(self) -> None:
        # scikit-learn's check builds all the tags, which is slow beside one document's work.
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)

    @contextmanager
    def _refitting(self) -> Iterator[None]:
        """Clear the last fit, and put it back unless the new one ends with a whole model."""
        before = dict(vars(self))
        for name in before:
            if self._is_derived(name) or name.endswith("_"):
                delattr(self, name)
        try:
            yield
        except BaseException as error:
            if not (isinstance(error, KeyboardInterrupt) and self._is_whole()):
                self.__dict__ = before
            raise

    def _is_whole(self) -> bool:
        """Tell whether a fit that was interrupted has set all that it sets."""
        return False

    def _is_derived(self, name: str) -> bool:
        return isinstance(getattr(type(self), name, None), cached_property)
