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

    A document without a label, or alone in its class, is never held out and has no entry.

    Attributes
    ----------
    classes : the labels, in the order of the tables.
    rows : the held-out documents' row numbers in the training data.
    truth, predicted : their labels and predictions, as places in ``classes``.
    confidence : the probability of each prediction.
    """

    classes: Array
    rows: Ints
    truth: Ints
    predicted: Ints
    confidence: Floats

    _schema = Schema(
        "held_out_predictions",
        arguments=("classes", "rows", "truth", "predicted", "confidence"),
    )

    @property
    def accuracy(self) -> float:
        """The share of right predictions; NaN if no document could be held out."""
        return float(np.mean(self.truth == self.predicted)) if len(self.rows) else np.nan

    @property
    def macro_f1(self) -> float:
        """The mean F1 of the classes that were held out."""
        return (
            float(self.by_class()["f1"].drop_nulls().to_numpy().mean())
            if len(self.rows)
            else np.nan
        )

    def confusion(self) -> Ints:
        """Return the counts with a row for each true class and a column for each predicted one."""
        n = len(self.classes)
        return np.bincount(self.truth * n + self.predicted, minlength=n * n).reshape(n, n)

    def by_class(self) -> pl.DataFrame:
        """Return ``label``, ``documents``, ``precision``, ``recall``, ``f1``, ``mistaken_for``.

        A score is null where it has no documents to rest on.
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
        """Return ``row``, ``label``, ``predicted`` and ``confidence`` of the wrong predictions.

        The most confident come first. Those are often faults in the labels.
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
