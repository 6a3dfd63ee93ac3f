"""The `Labelling`: a classifier with its documents, their labels, and its held-out scores."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from topicsieve.analysis import folder, methods
from topicsieve.analysis.breakdown import checked_quotes, column
from topicsieve.analysis.outputs import Location, write_page
from topicsieve.analysis.report import without_cells, without_wordy_facts
from topicsieve.assignment.assignment import UNKNOWN
from topicsieve.cells.groups import as_categories
from topicsieve.classification.label_cells import join_labels, split_labels
from topicsieve.corpus import Corpus, as_corpus
from topicsieve.errors import InputError, recorded_warnings
from topicsieve.models.class_topic_model import ClassTopicModel
from topicsieve.models.classifier import TopicClassifier
from topicsieve.report.label_page import label_page
from topicsieve.tables.export import write_batches
from topicsieve.tables.input_rows import (
    document_ids,
    input_columns,
    join_results,
    masked_beginnings,
)
from topicsieve.tables.quoting import alias, mask_columns
from topicsieve.text.masking import mask

DISPUTED = "prediction differs"
_DEFINITIONS = {
    "Held out": "Every score is from cross-validation: a document is predicted by a model that "
    "saw neither it nor its duplicates and near-duplicates. The settings were chosen on the same "
    "folds.",
    "Precision": "Of the documents predicted to have a label, the share that have it.",
    "Recall": "Of the documents that have a label, the share predicted to have it.",
    "F1": "The harmonic mean of the two. Macro F1 is its mean over the labels, so that a rare "
    "label counts as much as a common one.",
}
_MULTILABEL_DEFINITIONS = {
    "Micro F1": "F1 over all the labels together, so that each label of each document counts once.",
    "Exact match": "The share of documents that got all of their labels, and no other.",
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
        labels apart. A cell may hold several labels: a list, or text such as "billing, login".
    separator : str or None, default "auto"
        What stands between a cell's labels, or None if each cell is one label. "auto" cuts at
        commas, semicolons, bars and line breaks where the other cells show that the pieces are
        labels, and warns that it did, or that it could not tell.
    title : str, optional
        The report's heading. The default is the input file's name.
    quotes : {"none", "some", "all"}, default "some"
        With "none", the report lists the labels to check without their text. It never holds more
        than their openings.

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
        self,
        model: TopicClassifier,
        corpus: Any,
        label_column: str,
        *,
        separator: str | None = "auto",
        title: str | None = None,
        quotes: str = "some",
    ) -> None:
        if not isinstance(model, TopicClassifier):
            raise InputError(f"A Labelling takes a TopicClassifier, not {type(model).__name__}.")
        self.corpus, self._quotes = as_corpus(corpus), checked_quotes(quotes)
        self._title = title or methods.title_of(self.corpus.source)
        with recorded_warnings() as self._warnings:
            cells, self._reading = _read_labels(self.corpus, label_column, separator)
        self._several = cells.dtype.is_nested()
        self.model = model.fit(self.corpus, cells if self._several else cells.to_list())
        # Placeholders such as "N/A" are no class of the model, and count as blank from here on.
        classes = pl.Series(self.model.classes_.tolist())
        self._given = _only_classes(cells, classes).alias(cells.name)

    def scores(self) -> pl.DataFrame:
        """Return each label's held-out scores.

        Returns
        -------
        polars.DataFrame
            The columns of `HeldOut.by_class`, and ``newly_labelled``: the blank rows that got it.
        """
        filled = self._results.filter(self._given.is_null()).select(label="final_label")
        filled = filled.explode("label", empty_as_null=False) if self._several else filled
        table = self.model.held_out_.by_class().join(
            filled.group_by("label").len(), on="label", how="left", maintain_order="left"
        )
        return table.with_columns(pl.col("len").fill_null(0)).rename({"len": "newly_labelled"})

    def documents(self) -> pl.DataFrame:
        """Return a row for each document, with its predicted label.

        Returns
        -------
        polars.DataFrame
            The input's columns, then ``predicted_label``, ``confidence``, ``final_label`` (the
            given label, or else the prediction) and ``flag``. The prediction for a labelled row is
            the held-out one, and ``flag`` says where it differs. Several labels are joined into
            text, and a column ``label_NAME`` has 1 where a label is among the final ones.
        """
        results = _spread_labels(self._results, self.model, "final_label")
        return join_results(input_columns(self.corpus), results)

    def summary(self) -> list[str]:
        """Return sentences on how the labels were read, the encoder, and the held-out scores."""
        scores = self.model.held_out_.headline().items()
        return [
            *(f"{name}: {fact}." for name, fact in self._choices().items()),
            f"Held-out {', '.join(f'{name} {score:.3f}' for name, score in scores)}.",
            f"Labelled {self._n_filled():,} blank rows: see the column final_label.",
        ]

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
        labels = held_out.labels(held_out.predicted)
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

    def _n_filled(self) -> int:
        final = self._results["final_label"].filter(self._given.is_null())
        return int((final.list.len() > 0).sum()) if self._several else final.count()

    def _page(self) -> str:
        held_out = self.model.held_out_
        mistakes = held_out.mistakes()
        rows, ids = mistakes["row"].to_list(), document_ids(self.corpus)
        file_rows = self.corpus.file_rows
        names = [alias(str(ids[n]), n) if file_rows is None else mask(str(ids[n])) for n in rows]
        mistakes = mistakes.with_columns(
            document=pl.Series(names, dtype=pl.String),
            file_row=None if file_rows is None else file_rows.gather(mistakes["row"]),
            text=pl.Series(masked_beginnings(self.corpus, rows), dtype=pl.String),
        )
        warnings = mask_columns(self.model.warnings_, "message")["warning", "message"].rows()
        warnings = [*self._warnings, *warnings, *methods.input_warnings(self.corpus.source)]
        record = self._methods()
        if self._quotes == "none":
            mistakes, record = mistakes.with_columns(text=pl.lit("")), without_wordy_facts(record)
            warnings = [(label, without_cells(message)) for label, message in warnings]
        return label_page(
            mask(self._title),
            n_documents=len(self.corpus),
            held_out=held_out,
            scores=self._with_aliases(self.scores(), "label", "mistaken_for"),
            topics=self._with_aliases(self._topics(), "label"),
            mistakes=self._with_aliases(mistakes, "label", "predicted"),
            warnings=warnings,
            methods=record,
            quotes=self._quotes,
        )

    def _topics(self) -> pl.DataFrame:
        return mask_columns(self.model.topics(), "name", "words", "frequent_words")

    def _with_aliases(self, table: pl.DataFrame, *names: str) -> pl.DataFrame:
        """Replace private labels, such as e-mail addresses, in these columns by their `alias`."""
        given = self._given.alias("label").to_frame().with_row_index()
        given = given.explode("label", empty_as_null=False) if self._several else given
        first_rows = given.drop_nulls().unique("label", keep="first").rows()
        aliases = {label: alias(str(label), row) for row, label in first_rows}

        def shown(cell: Any) -> str | list[str] | None:
            return [aliases[one] for one in cell] if isinstance(cell, list) else aliases.get(cell)

        return table.with_columns(
            pl.Series(
                name,
                list(map(shown, table[name].to_list())),
                pl.List(pl.String) if table[name].dtype.is_nested() else pl.String,
            )
            for name in names
        )

    def _choices(self) -> methods.Facts:
        model, facts = self.model, {"Labels": self._reading} if self._reading else {}
        if model.threshold_ is not None:
            facts["Threshold"] = f"a label is given from a probability of {model.threshold_:.2f}"
        if model.encoder_name_ is not None:
            use = "reads every text" if model.needs_encoder_ else "read a sample to teach the words"
            facts["Encoder"] = f"{mask(model.encoder_name_)}, which {use}"
        elif model.encoder is not None:
            is_english = model.encoder != "auto" or model.pipeline_.languages_[:1] == ["en"]
            why = "it added nothing, or could not be had" if is_english else "it reads only English"
            facts["Encoder"] = f"none; {why}"
        return facts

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
                **self._choices(),
            },
            "Definitions": _DEFINITIONS | (_MULTILABEL_DEFINITIONS if self._several else {}),
            "Software": methods.software_facts(),
        }


def write_predictions(
    model: ClassTopicModel, batches: Iterable[Corpus], path: Location
) -> tuple[Counter[Any], int, float]:
    """Write new documents' rows and columns, then predicted_label, confidence and flag.

    Returns the documents of each label, with None for those that have no known word; the number of
    documents; and the unknown share of the words, averaged over the batches.
    """
    counts: Counter[Any] = Counter()
    sizes, unknown = [], []

    def tables() -> Iterator[pl.DataFrame]:
        flag = pl.when(pl.col("predicted_label").is_null()).then(pl.lit(UNKNOWN))
        for batch in batches:
            table = model.classify(batch).rename({"label": "predicted_label"})
            for cell in table["predicted_label"].to_list():
                counts.update(cell if isinstance(cell, list) else [cell])
            sizes.append(len(batch))
            unknown.append(model.pipeline_.unknown_share(batch))
            results = _spread_labels(table.with_columns(flag=flag), model, "predicted_label")
            yield join_results(input_columns(batch), results)

    write_batches(tables(), path)
    return counts, sum(sizes), float(np.average(unknown, weights=sizes))


def _read_labels(corpus: Corpus, name: str, separator: str | None) -> tuple[pl.Series, str]:
    """Return a label or a list of them for each row, and a phrase on how any text was cut."""
    cells = column(corpus, name)
    if corpus.texts is not None and cells.equals(corpus.texts):
        raise InputError(f'The column "{cells.name}" holds the texts; name the column of labels.')
    is_number = cells.dtype.is_numeric() or cells.dtype == pl.Boolean
    if is_number and separator in ("auto", None):
        return cells.fill_nan(None) if cells.dtype.is_float() else cells, ""
    cells, reading = split_labels(cells, separator)
    if not cells.dtype.is_nested():
        return as_categories(cells).alias(cells.name), reading
    if cells.dtype == pl.List(pl.String):
        flat = cells.explode(empty_as_null=False, keep_nulls=False)
        spelled = pl.element().replace_strict(
            dict(zip(flat, as_categories(flat), strict=True)), default=None, return_dtype=pl.String
        )
        cells = cells.list.eval(spelled)
    return cells, reading


def _only_classes(cells: pl.Series, classes: pl.Series) -> pl.Series:
    """Return the labels that are among the classes, or null. Lists are sorted."""
    if not cells.dtype.is_nested():
        return cells.set(~cells.is_in(classes.cast(cells.dtype).implode()).fill_null(False), None)
    known = set(classes)
    kept = [row and (sorted(known.intersection(row)) or None) for row in cells.to_list()]
    return pl.Series(kept, dtype=pl.List(classes.dtype))


def _spread_labels(results: pl.DataFrame, model: ClassTopicModel, name: str) -> pl.DataFrame:
    """Turn lists of labels into text, and add a column of 0 and 1 for each label in ``name``."""
    if model.label_rule_ is None:
        return results
    return results.with_columns(
        join_labels(pl.selectors.list(), model.classes_),
        *(
            pl.col(name).list.contains(pl.lit(label)).cast(pl.Int8).alias(f"label_{label}")
            for label in model.classes_.tolist()
        ),
    )
