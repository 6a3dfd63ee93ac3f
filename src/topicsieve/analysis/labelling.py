"""The `Labelling`: a classifier with its documents, their labels, and its held-out scores."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from topicsieve.analysis import folder, methods
from topicsieve.analysis.breakdown import column
from topicsieve.analysis.outputs import Location, write_page
from topicsieve.assignment.assignment import UNKNOWN
from topicsieve.corpus import Corpus, as_corpus
from topicsieve.errors import InputError
from topicsieve.models.class_topic_model import ClassTopicModel
from topicsieve.models.classifier import TopicClassifier
from topicsieve.report.label_page import label_page
from topicsieve.tables.export import write_batches
from topicsieve.tables.group_shares import as_categories
from topicsieve.tables.input_rows import (
    document_ids,
    input_columns,
    join_results,
    masked_beginnings,
)
from topicsieve.tables.quoting import alias, mask_columns
from topicsieve.text.masking import mask

DISPUTED = "prediction differs"
# The most confident mistakes that the report quotes.
_MISTAKES_SHOWN = 12
_DEFINITIONS = {
    "Held out": "Every score is from cross-validation: a document is predicted by a model that "
    "saw neither it nor its duplicates and near-duplicates. The settings were chosen on the same "
    "folds.",
    "Precision": "Of the documents predicted to have a label, the share that have it.",
    "Recall": "Of the documents that have a label, the share predicted to have it.",
    "F1": "The harmonic mean of the two. Macro F1 is its mean over the labels, so that a rare "
    "label counts as much as a common one.",
}


class Labelling:
    """Fit a classifier on the rows that have a label, and label the others.

    Parameters
    ----------
    model : TopicClassifier
        It is fitted here.
    corpus : Corpus or data frame
    label_column : str
        Blank cells and placeholders such as "N/A" have no label. Case and spacing do not set
        labels apart.
    title : str, optional
        The report's heading. The default is the input file's name.

    Attributes
    ----------
    model : TopicClassifier
        The fitted classifier. Its ``held_out_`` has the cross-validated predictions.
    corpus : Corpus

    Examples
    --------
    >>> import topicsieve as ts
    >>> labelling = ts.Labelling(ts.TopicClassifier(), ts.datasets.support_tickets(200), "team")
    >>> labelling.scores()["label"].to_list()
    ['accounts', 'billing', 'shipping']
    """

    def __init__(
        self, model: TopicClassifier, corpus: Any, label_column: str, *, title: str | None = None
    ) -> None:
        if not isinstance(model, TopicClassifier):
            raise InputError(f"A Labelling takes a TopicClassifier, not {type(model).__name__}.")
        self.corpus = as_corpus(corpus)
        self._title = title or methods.title_of(self.corpus.source)
        cells = _read_labels(self.corpus, label_column)
        self.model = model.fit(self.corpus, cells.to_list())
        # Placeholders such as "N/A" are no class of the model, and count as blank from here on.
        classes = pl.Series(self.model.classes_.tolist()).cast(cells.dtype)
        self._given = cells.set(~cells.is_in(classes.implode()).fill_null(False), None)

    def scores(self) -> pl.DataFrame:
        """Return each label's held-out scores.

        Returns
        -------
        polars.DataFrame
            The columns of `HeldOut.by_class`, and ``newly_labelled``: the blank rows that got it.
        """
        filled = self._results.filter(self._given.is_null()).group_by(label="final_label").len()
        table = self.model.held_out_.by_class().join(
            filled, on="label", how="left", maintain_order="left"
        )
        return table.with_columns(pl.col("len").fill_null(0)).rename({"len": "newly_labelled"})

    def documents(self) -> pl.DataFrame:
        """Return a row for each document, with its predicted label.

        Returns
        -------
        polars.DataFrame
            The input's columns, then ``predicted_label``, ``confidence``, ``final_label`` (the
            given label, or else the prediction) and ``flag``. The prediction for a labelled row is
            the held-out one, and ``flag`` says where it differs.
        """
        return join_results(input_columns(self.corpus), self._results)

    @property
    def flags(self) -> pl.Series:
        """For each document, why its label is missing or doubtful, or null."""
        return self._results["flag"]

    def write_report(self, path: Location) -> None:
        """Write the report: one HTML file that opens offline, with private numbers masked.

        Parameters
        ----------
        path : str or path
            A new file, or an earlier report. One that has been edited is kept under another name.
        """
        write_page(self._page(), path, self.corpus)

    def save(self, path: Location, *, excel: bool = False, force: bool = False) -> None:
        """Write the model, the tables and the report to a folder, all together or not at all.

        Parameters
        ----------
        path : str or path
            The folder. It is made if it does not exist.
        excel : bool, default False
            Write the tables as a workbook too.
        force : bool, default False
            Replace the folder's topics even if that loses edits.
        """
        tables = {
            folder.SCORES: self.scores(),
            folder.DOCUMENTS: self.documents(),
            folder.TOPICS: self._topics(),
        }
        with folder.replacing(path, self.corpus, force=force) as draft:
            folder.write_results(draft, self.model, self._page(), tables, excel=excel)

    def __repr__(self) -> str:
        return f"Labelling({len(self.corpus):,} documents, {self.model.held_out_})"

    @cached_property
    def _results(self) -> pl.DataFrame:
        held_out, given = self.model.held_out_, self._given
        rest = np.setdiff1d(np.arange(len(given)), held_out.rows)
        labels = pl.Series(held_out.classes.tolist()).gather(held_out.predicted)
        table = pl.DataFrame({"label": labels, "confidence": held_out.confidence})
        if len(rest):
            table = pl.concat(
                [table, self.model.classify(self.corpus[rest])], how="vertical_relaxed"
            )
        predicted, confidence = table[np.argsort(np.concatenate([held_out.rows, rest]))]
        flag = pl.when(predicted.is_null()).then(pl.lit(UNKNOWN))
        return pl.select(
            predicted_label=predicted,
            confidence=confidence,
            final_label=given.fill_null(predicted),
            flag=flag.when(predicted != given).then(pl.lit(DISPUTED)),
        )

    def _page(self) -> str:
        held_out = self.model.held_out_
        mistakes = held_out.mistakes().head(_MISTAKES_SHOWN)
        rows, ids = mistakes["row"].to_list(), document_ids(self.corpus)
        mistakes = mistakes.with_columns(
            document=pl.Series([alias(str(ids[row]), row) for row in rows], dtype=pl.String),
            text=pl.Series(masked_beginnings(self.corpus, rows), dtype=pl.String),
        )
        warnings = mask_columns(self.model.warnings_, "message")["warning", "message"].rows()
        return label_page(
            mask(self._title),
            n_documents=len(self.corpus),
            held_out=held_out,
            scores=self._with_aliases(self.scores(), "label", "mistaken_for"),
            topics=self._with_aliases(self._topics(), "label"),
            mistakes=self._with_aliases(mistakes, "label", "predicted"),
            warnings=[*warnings, *methods.input_warnings(self.corpus.source)],
            methods=self._methods(),
        )

    def _topics(self) -> pl.DataFrame:
        return mask_columns(self.model.topics(), "name", "words", "frequent_words")

    def _with_aliases(self, table: pl.DataFrame, *names: str) -> pl.DataFrame:
        """Replace private labels, such as e-mail addresses, in these columns by their `alias`."""
        first_rows = self._given.is_first_distinct() & self._given.is_not_null()
        labels = zip(self._given.filter(first_rows), first_rows.arg_true(), strict=True)
        aliases = {label: alias(str(label), row) for label, row in labels}
        return table.with_columns(
            pl.Series(name, [aliases.get(label) for label in table[name]], pl.String)
            for name in names
        )

    def _methods(self) -> dict[str, methods.Facts]:
        model = self.model
        labelled = {"Label column": mask(self._given.name), "Labelled": f"{self._given.count():,}"}
        return {
            "Input": methods.input_facts(self.corpus.source, len(self.corpus)) | labelled,
            "Text": methods.text_facts(model.pipeline_),
            "Model": {
                "Kind": type(model).__name__,
                "Settings": methods.settings(model),
                "Chosen": f"v={model.v_}, unknown_words={model.unknown_words_!r}",
                "Blend": ", ".join(f"{n} {w:.0%}" for n, w in model.part_weights_.items() if w),
            },
            "Definitions": _DEFINITIONS,
            "Software": methods.software_facts(),
        }


def write_predictions(
    model: ClassTopicModel, batches: Iterable[Corpus], path: Location
) -> tuple[Counter[Any], float]:
    """Write new documents' rows and columns, then predicted_label, confidence and flag.

    Returns the documents of each label, with None for those that got none, and the unknown share
    of the words, averaged over the batches.
    """
    counts: Counter[Any] = Counter()
    unknown = []

    def tables() -> Iterator[pl.DataFrame]:
        flag = pl.when(pl.col("predicted_label").is_null()).then(pl.lit(UNKNOWN))
        for batch in batches:
            table = model.classify(batch).rename({"label": "predicted_label"})
            counts.update(table["predicted_label"])
            unknown.append(len(batch) * model.pipeline_.unknown_share(batch))
            yield join_results(input_columns(batch), table.with_columns(flag=flag))

    write_batches(tables(), path)
    return counts, sum(unknown) / counts.total()


def _read_labels(corpus: Corpus, name: str) -> pl.Series:
    cells = column(corpus, name)
    if cells.dtype.is_nested():
        raise InputError(f'The column "{cells.name}" holds lists; give one label for each row.')
    if corpus.texts is not None and cells.equals(corpus.texts):
        raise InputError(f'The column "{cells.name}" holds the texts; name the column of labels.')
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        return cells.fill_nan(None) if cells.dtype.is_float() else cells
    return as_categories(cells).alias(cells.name)
