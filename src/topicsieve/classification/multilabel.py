"""Several labels a document: reading them, and deciding which of them a document gets."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from scipy import sparse

from topicsieve.arrays import Array, Bools, Floats
from topicsieve.classification.labels import check_classes, encode_labels
from topicsieve.errors import InputError
from topicsieve.storage.checks import require, require_array, require_number
from topicsieve.storage.schema import Schema, Storable

_COLLECTIONS = list, tuple, set, frozenset, np.ndarray
# The thresholds among which the best F1 is sought.
_THRESHOLDS = np.linspace(0.1, 0.5, 9)
# With fewer held-out labels than this, the threshold is one half.
_ENOUGH_LABELS = 30


class LabelSets(NamedTuple):
    """Documents' labels. A document can be labelled, and yet have none of them."""

    classes: Array
    indicators: Bools  # Documents x classes.
    is_labelled: Bools


def is_multilabel(y: Any) -> bool:
    """Tell whether ``y`` is a matrix of several columns, or holds lists of labels."""
    if isinstance(y, pl.Series):
        return y.dtype.is_nested()
    if len(getattr(y, "shape", ())) == 2 and y.shape[1] > 1:
        return True
    rows = np.asarray(y, dtype=object)
    if rows.ndim == 2 and rows.shape[1] != 1:  # A plain column is one label, as in scikit-learn.
        return True
    return rows.ndim > 0 and any(
        issubclass(kind, _COLLECTIONS) for kind in set(map(type, rows.flat))
    )


def read_label_sets(y: Any, n_documents: int, known: Array | None = None) -> LabelSets:
    """Read an indicator matrix, dense, sparse or a data frame, or a list of labels a document.

    A matrix's labels are its columns' names, or else their numbers. A row of NaN, or None in place
    of a list, is a document that has not been labelled. ``known`` are a fitted model's classes.
    """
    if hasattr(y, "to_list"):
        y = y.to_list()
    elif getattr(y, "shape", ())[1:] == (1,) and not sparse.issparse(y):
        y = np.asarray(y, dtype=object)[:, 0]
    n_rows = y.shape[0] if hasattr(y, "shape") else len(y)
    if n_rows != n_documents:
        raise InputError(
            f"There are {n_rows:,} rows of labels for {n_documents:,} documents; give one for each."
        )
    if len(getattr(y, "shape", ())) == 2 or _is_nested_matrix(y, known):
        return _read_matrix(y, known)
    return _read_lists(y, known)


def subset_accuracy(predicted: Array, y: Any, classes: Array, sample_weight: Any = None) -> float:
    """Return the share of the labelled documents whose labels are all predicted, and no other."""
    if y is None or np.isscalar(y):
        raise InputError("Give the labels to score against, as a matrix or as lists.")
    given = read_label_sets(y, len(predicted), classes)
    if not given.is_labelled.any():
        raise InputError("No document has a label, so there is nothing to score against.")
    names, own = given.classes.tolist(), classes.tolist()
    if names and set(names).isdisjoint(own):
        raise InputError(
            f"The model's labels are such as {own[0]!r}, and these such as {names[0]!r}; give them "
            "in the form that fit had."
        )
    # A label that the model lacks gets a further column, in which nothing is predicted.
    columns = {name: at for at, name in enumerate(dict.fromkeys([*own, *names]))}
    differences = np.zeros((len(predicted), len(columns)), bool)
    differences[:, [columns[name] for name in names]] = given.indicators
    differences[:, : len(own)] ^= predicted.astype(bool)
    weights = None if sample_weight is None else np.asarray(sample_weight)[given.is_labelled]
    return float(np.average(~differences[given.is_labelled].any(axis=1), weights=weights))


def label_lists(classes: Array, indicators: Bools) -> pl.Series:
    """Return a list of labels for each row of an indicator matrix."""
    kind = pl.List(pl.Series(classes.tolist()).dtype)
    return pl.Series([classes[row].tolist() for row in indicators], dtype=kind)


@dataclass(frozen=True)
class LabelRule(Storable):
    """How the labels' probabilities become a set of labels.

    Attributes
    ----------
    threshold : float
        The probability from which a label is given.
    at_least_one : bool
        Whether a document always gets its most probable label, as every training document had one.
    shares : ndarray of shape (n_classes,)
        Each label's share of the training documents, smoothed.
    """

    _schema = Schema("label_rule", arguments=("threshold", "at_least_one", "shares"))

    threshold: float
    at_least_one: bool
    shares: Floats

    @classmethod
    def fit(cls, indicators: Bools, held: Bools, probabilities: Floats) -> Self:
        """Learn from all documents' ``indicators``, and from the ``held`` ones' probabilities.

        On calibrated probabilities the best threshold is half of the best F1 (Lipton, Elkan and
        Narayanaswamy, 2014). That F1 varies far less with the sample than its threshold does.
        """
        threshold = 0.5
        if held.sum() >= _ENOUGH_LABELS:
            given = (probabilities >= one for one in _THRESHOLDS)
            threshold = max((held & one).sum() / (held.sum() + one.sum()) for one in given)
        shares = (indicators.sum(axis=0) + 0.5) / (len(indicators) + 1)
        return cls(
            float(max(threshold, _THRESHOLDS[0])), bool(indicators.any(axis=1).all()), shares
        )

    def decide(self, probabilities: Floats) -> tuple[Bools, Floats]:
        """Return the indicator matrix, and the probability that each of its rows is right."""
        chosen = probabilities >= self.threshold
        chosen[np.arange(len(chosen)), probabilities.argmax(axis=1)] |= self.at_least_one
        return chosen, np.where(chosen, probabilities, 1 - probabilities).prod(axis=1)

    def _check_stored(self) -> None:
        require_number(self.threshold, "threshold", least=0, most=1)
        require(isinstance(self.at_least_one, bool), "its rule for labels is damaged")
        require_array(self.shares, "labels' shares", np.floating, (None,), 1e-30, 1 - 1e-12)


def _is_nested_matrix(rows: Any, known: Array | None) -> bool:
    """Tell lists of 0 and 1 that have one length from lists of labels."""
    cells = np.asarray(rows, dtype=object)
    if (
        cells.ndim != 2
        or cells.shape[1] < 2
        or (known is not None and cells.shape[1] != len(known))
    ):
        return False
    return all(cell is None or cell != cell or cell in (0, 1) for cell in cells.flat)


def _read_matrix(y: Any, known: Array | None) -> LabelSets:
    names = list(getattr(y, "columns", range(np.shape(y)[1])))
    classes = np.array(
        names if all(isinstance(name, int) for name in names) else [*map(str, names)]
    )
    if len(set(classes.tolist())) < len(classes):
        raise InputError("Two columns of the labels have one name; rename or drop one.")
    if known is None:
        check_classes(classes, np.shape(y)[0])
    elif names == list(range(len(names))):  # Columns without names are those of ``predict``.
        if len(names) != len(known):
            raise InputError(
                f"The model has {len(known):,} labels, and the matrix {len(names):,} columns; give "
                "the labels in the form that fit had."
            )
        classes = known
    problem = InputError(
        "A matrix of labels must hold only 0 and 1, with a column for each label; or give a list "
        "of labels for each document."
    )
    if hasattr(y, "isna"):  # NumPy cannot convert pandas' NA.
        y = y.astype(object).where(~y.isna(), np.nan)
    try:
        cells = np.asarray(y.toarray() if sparse.issparse(y) else y, np.float32)
    except (TypeError, ValueError) as error:
        raise problem from error
    is_blank = np.isnan(cells)
    if not (is_blank | (cells == 0) | (cells == 1)).all():
        raise problem
    return LabelSets(classes, cells == 1, np.logical_not(is_blank.all(axis=1)))


def _read_lists(y: Any, known: Array | None) -> LabelSets:
    lists = [list(row) if isinstance(row, _COLLECTIONS) else [row] for row in y]
    sizes = np.array([len(row) for row in lists], int)
    flat = np.fromiter((label for row in lists for label in row), object, sizes.sum())
    if any(isinstance(label, (*_COLLECTIONS, dict)) for label in flat):
        raise InputError("The labels must be text or whole numbers; give a flat list a document.")
    classes, codes = encode_labels(flat, len(flat), known)
    if known is None:
        check_classes(classes, len(lists))
    indicators = np.zeros((len(lists), len(classes)), bool)
    indicators[np.repeat(np.arange(len(lists)), sizes)[codes >= 0], codes[codes >= 0]] = True
    # An empty list says that no label applies. One of placeholders alone says nothing.
    return LabelSets(classes, indicators, indicators.any(axis=1) | (sizes == 0))
