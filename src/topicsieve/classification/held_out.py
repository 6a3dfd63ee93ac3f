"""How well a classifier did on documents that it had not seen."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl
from scipy import sparse

from topicsieve.arrays import Array, Floats, Ints
from topicsieve.classification.multilabel import label_lists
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
    truth: Array
    predicted: Array
    confidence: Floats
    groups: Ints | None = None

    _schema = Schema(
        "held_out_predictions",
        arguments=("classes", "rows", "truth", "predicted", "confidence", "groups"),
    )

    @property
    def n_duplicates(self) -> int:
        """The held-out documents that are a duplicate or near-duplicate of an earlier one."""
        return 0 if self.groups is None else int(np.count_nonzero(self.groups != self.rows))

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

    def totals(self) -> tuple[Ints, Ints]:
        """Return how many documents have each label, and how many were predicted to have it."""
        n = len(self.classes)
        return np.bincount(self.truth, minlength=n), np.bincount(self.predicted, minlength=n)

    def by_class(self) -> pl.DataFrame:
        """Return the scores of each class.

        Returns
        -------
        polars.DataFrame
            ``label``, ``documents``, ``precision``, ``recall``, ``f1``, and ``mistaken_for``, the
            commonest wrong prediction. A score is null where it has no documents to rest on.
        """
        table = self.confusion()
        right, (true, named) = table.diagonal(), self.totals()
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
            mistaken_for=pl.when(pl.Series(wrong.sum(axis=1) > 0)).then(
                labels[wrong.argmax(axis=1)]
            ),
        )

    def mistakes(self) -> pl.DataFrame:
        """Return the wrong predictions, the most confident first: often the label is at fault.

        Returns
        -------
        polars.DataFrame
            ``row``, ``label``, ``predicted`` and ``confidence``.
        """
        return self._mistakes(self.truth != self.predicted, self.confidence)

    def labels(self, chosen: Array) -> pl.Series:
        """Return the labels that ``truth`` or ``predicted`` stands for."""
        return pl.Series(self.classes.tolist()).gather(chosen)

    def headline(self) -> dict[str, float]:
        """Return the scores that sum the predictions up, by name."""
        return {"accuracy": self.accuracy, "macro F1": self.macro_f1}

    def __repr__(self) -> str:
        scores = ", ".join(f"{name} {score:.3f}" for name, score in self.headline().items())
        return f"HeldOut({len(self.rows):,} documents, {scores})"

    def _mistakes(self, is_wrong: Array, confidence: Floats) -> pl.DataFrame:
        columns = {
            "row": self.rows,
            "label": self.labels(self.truth),
            "predicted": self.labels(self.predicted),
            "confidence": confidence,
        }
        wrong = pl.DataFrame(columns).filter(is_wrong)
        return wrong.sort("confidence", descending=True, maintain_order=True)

    def _check_stored(self) -> None:
        require_array(self.rows, "held-out rows", np.integer, (None,), least=0)
        require_array(self.confidence, "held-out scores", np.floating, self.rows.shape, 0, 1)
        if self.groups is not None:
            require_array(self.groups, "groups of duplicates", np.integer, self.rows.shape, least=0)
        self._check_labels()

    def _check_labels(self) -> None:
        last = len(self.classes) - 1
        for codes in (self.truth, self.predicted):
            require_array(codes, "held-out labels", np.integer, self.rows.shape, 0, last)


@dataclass(frozen=True, repr=False)
class MultilabelHeldOut(HeldOut):
    """A `HeldOut` for several labels a document. Its tables have lists of labels.

    Attributes
    ----------
    truth, predicted : ndarray of shape (n_held_out, n_classes), bool
        Indicator matrices.
    confidence : ndarray of shape (n_held_out,)
        The probability that exactly the predicted labels apply.
    doubt : ndarray of shape (n_held_out,)
        The largest probability that one label is wrongly given, or wrongly left out. `mistakes`
        has it as its ``confidence``.
    """

    doubt: Floats = field(kw_only=True)

    _schema = HeldOut._schema.extend("multilabel_held_out_predictions", arguments=("doubt",))

    @property
    def accuracy(self) -> float:
        """The share of documents whose labels are all right; NaN if none could be held out."""
        is_right = (self.truth == self.predicted).all(axis=1)
        return float(is_right.mean()) if len(self.rows) else np.nan

    @property
    def micro_f1(self) -> float:
        """The F1 of all the labels' decisions together; NaN if no label was held out."""
        total = self.truth.sum() + self.predicted.sum()
        return float(2 * (self.truth & self.predicted).sum() / total) if total else np.nan

    def confusion(self) -> Ints:
        """Return how often each label was found, and which were predicted in place of it.

        Returns
        -------
        ndarray of shape (n_classes, n_classes)
            The diagonal counts the documents in which a label was found. Any other cell counts
            those in which its row's label was missed, and its column's wrongly predicted.
        """
        missed, added = (
            sparse.csr_matrix(cells, dtype=np.int64)
            for cells in (self.truth & ~self.predicted, self.predicted & ~self.truth)
        )
        return (missed.T @ added).toarray() + np.diag((self.truth & self.predicted).sum(axis=0))

    def totals(self) -> tuple[Ints, Ints]:
        return self.truth.sum(axis=0), self.predicted.sum(axis=0)

    def mistakes(self) -> pl.DataFrame:
        return self._mistakes((self.truth != self.predicted).any(axis=1), self.doubt)

    def labels(self, chosen: Array) -> pl.Series:
        return label_lists(self.classes, chosen)

    def headline(self) -> dict[str, float]:
        return {"micro F1": self.micro_f1, "macro F1": self.macro_f1, "exact match": self.accuracy}

    def _check_labels(self) -> None:
        require_array(self.doubt, "held-out scores", np.floating, self.rows.shape, 0, 1)
        for cells in (self.truth, self.predicted):
            require_array(cells, "held-out labels", np.bool_, (len(self.rows), len(self.classes)))
