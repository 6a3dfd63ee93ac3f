"""How well a classifier did on documents that it had not seen."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from topicsieve.arrays import Array, Floats, Ints
from topicsieve.storage.checks import require_array
from topicsieve.storage.schema import Schema, Storable


@dataclass(frozen=True, repr=False)
class HeldOut(Storable):
    """Cross-validated predictions for the training documents.

    Duplicates and near-duplicates are held out together. A document has no entry if it has no
    label, or if its class has no document but it and its duplicates.

    Attributes
    ----------
    classes : ndarray of shape (n_classes,)
        The labels, in the order of the tables.
    rows : ndarray of shape (n_held_out,)
        The held-out documents' row numbers in the training data.
    truth, predicted : ndarray of shape (n_held_out,)
        Their labels and predictions, as indices into ``classes``.
    confidence : ndarray of shape (n_held_out,)
        The probability of each prediction.
    groups : ndarray of shape (n_held_out,) or None
        For each document, the first row among it and its duplicates. It is None for a model from
        a file of format 1, whose folds were drawn without regard to duplicates.
    """

    classes: Array
    rows: Ints
    truth: Ints
    predicted: Ints
    confidence: Floats
    groups: Ints | None = None

    @property
    def n_duplicates(self) -> int:
        """The held-out documents that are a duplicate or near-duplicate of an earlier one."""
        return 0 if self.groups is None else int(np.count_nonzero(self.groups != self.rows))

    _schema = Schema(
        "held_out_predictions",
        arguments=("classes", "rows", "truth", "predicted", "confidence", "groups"),
    )

    @property
    def accuracy(self) -> float:
        """The share of right predictions; NaN if no document could be held out."""
        return float(np.mean(self.truth == self.predicted)) if len(self.rows) else np.nan

    @property
    def macro_f1(self) -> float:
        """The mean F1 of the classes that were held out; NaN if none was."""
        scores = self.by_class()["f1"].drop_nulls().to_numpy()
        return float(scores.mean()) if len(scores) else np.nan

    def confusion(self) -> Ints:
        """Return the confusion matrix.

        Returns
        -------
        ndarray of shape (n_classes, n_classes)
            Counts of documents, with a row for each true class and a column for each predicted one.
        """
        n = len(self.classes)
        return np.bincount(self.truth * n + self.predicted, minlength=n * n).reshape(n, n)

    def by_class(self) -> pl.DataFrame:
        """Return the scores of each class.

        Returns
        -------
        polars.DataFrame
            ``label``, ``documents``, ``precision``, ``recall``, ``f1``, and ``mistaken_for``, the
            commonest wrong prediction. A score is null where it has no documents to rest on.
        """
        table = self.confusion()
        right, true, named = table.diagonal(), table.sum(axis=1), table.sum(axis=0)
        wrong = table - np.diag(right)
        labels = pl.Series("label", self.classes.tolist())
        with np.errstate(invalid="ignore"):
            scores = {
                "precision": right / named,
                "recall": right / true,
                "f1": np.where(true > 0, 2 * right / (true + named), np.nan),
            }
        return pl.DataFrame({"label": labels, "documents": true, **scores}).with_columns(
            pl.col(*scores).fill_nan(None),
            mistaken_for=pl.when(pl.Series(right < true)).then(labels[wrong.argmax(axis=1)]),
        )

    def mistakes(self) -> pl.DataFrame:
        """Return the wrong predictions, the most confident first: often the label is at fault.

        Returns
        -------
        polars.DataFrame
            ``row``, ``label``, ``predicted`` and ``confidence``.
        """
        labels = pl.Series(self.classes.tolist())
        columns = {
            "row": self.rows,
            "label": labels.gather(self.truth),
            "predicted": labels.gather(self.predicted),
            "confidence": self.confidence,
        }
        wrong = pl.DataFrame(columns).filter(self.truth != self.predicted)
        return wrong.sort("confidence", descending=True, maintain_order=True)

    def __repr__(self) -> str:
        scores = f"accuracy {self.accuracy:.3f}, macro F1 {self.macro_f1:.3f}"
        return f"HeldOut({len(self.rows):,} documents, {scores})"

    def _check_stored(self) -> None:
        require_array(self.rows, "held-out rows", np.integer, (None,), least=0)
        shape, last = self.rows.shape, len(self.classes) - 1
        require_array(self.confidence, "held-out scores", np.floating, shape, 0, 1)
        for codes in (self.truth, self.predicted):
            require_array(codes, "held-out labels", np.integer, shape, 0, last)
        if self.groups is not None:
            require_array(self.groups, "groups of duplicates", np.integer, shape, least=0)
