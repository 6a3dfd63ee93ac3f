"""``topicsieve apply``."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from topicsieve.cli.options import Force, Inputs, Model, ReadOptions, ReportOptions, option
from topicsieve.cli.results_folder import reserved
from topicsieve.cli.scale import OutOfCore, ScaleOptions, stored
from topicsieve.cli.summaries import (
    say_findings,
    say_flags,
    say_input,
    say_read,
    say_written,
    short_list,
)
from topicsieve.cli.terminal import say, show_table, working
from topicsieve.errors import InputError, warn

if TYPE_CHECKING:
    import polars as pl

    from topicsieve import Corpus
    from topicsieve.analysis.results import Results
    from topicsieve.novelty.news import News

_UNKNOWN_WORDS_SHOWN = 12


def apply(
    model: Model,
    inputs: Inputs,
    out: Annotated[
        Path,
        option(
            "PATH",
            "A folder, or one table: .csv .tsv .xlsx .parquet .jsonl",
            "--out",
            "-o",
        ),
    ],
    read_options: ReadOptions,
    report_options: ReportOptions,
    out_of_core: OutOfCore = None,
    encoder: Annotated[
        str | None,
        option("NAME", 'A classifier\'s encoder, if this machine lacks it: "auto" downloads it.'),
    ] = None,
    force: Force = False,
) -> None:
    """Give new documents a saved model's topics or labels.

    Also says which topics changed since the fit, what new themes there are, and which documents fit
    no topic. A folder gets all that fit writes, by the same columns.
    """
    with working("Reading"):
        from topicsieve.analysis.folder import model_path, open_model, prepare_export
        from topicsieve.analysis.outputs import ASSIGNED_COLUMNS, LABELLED_COLUMNS
        from topicsieve.models.class_topic_model import ClassTopicModel
        from topicsieve.models.classifier import TopicClassifier

        loaded = open_model(model)
        if encoder is not None:
            if not isinstance(loaded, TopicClassifier):
                raise InputError("Only a classifier predicts with an encoder; leave out --encoder.")
            loaded.open_encoder(encoder)
        in_batches = ScaleOptions(out_of_core).in_batches(inputs, possible=True)
        is_classifier = isinstance(loaded, ClassTopicModel)
        # A name such as 2025.10 has no suffix in the usual sense.
        to_folder = not is_classifier and (out.is_dir() or not out.suffix[1:2].isalpha())
        if to_folder and out.resolve() == model_path(model).parent.resolve():
            raise InputError(
                f"{out} holds the fitted results, which would be lost; name another folder or, "
                "for one table, end its name in .csv."
            )
        if not to_folder:
            if report_options != ReportOptions():
                raise InputError("Only a report on topics compares columns; give --out a folder.")
            columns = LABELLED_COLUMNS if is_classifier else ASSIGNED_COLUMNS
            prepare_export(out, columns, [*inputs, model_path(model)], [model_path(model).parent])
        read = partial(_batches, read_options, inputs, model_path(model), in_batches=in_batches)
        batches = read()
        first = next(batches)
    if is_classifier:
        _label(loaded, first, batches, out)
    elif not to_folder:
        _assign(loaded, first, batches if in_batches else None, out)
    else:
        if in_batches and not all(map(_can_be_reread, inputs)):
            raise InputError(
                "A report in batches reads its input twice; name files, or --in-memory."
            )
        options = _report_options(model_path(model), first, report_options)
        with reserved(out, inputs, force=True):
            _report(loaded, read if in_batches else first, out, options, force=force)


def _batches(
    read_options: ReadOptions, inputs: list[str], model: Path, *, in_batches: bool
) -> Iterator["Corpus"]:
    """Start to read the input, whole or in batches, from the fit's text column if it has that."""
    from topicsieve.analysis.folder import MODEL, read_manifest

    def start(options: ReadOptions) -> Iterator["Corpus"]:
        batches = options.batches(inputs) if in_batches else iter([options.read(inputs)])
        return chain([next(batches)], batches)

    if (corpus := stored(inputs, read_options)) is not None:
        return corpus.batches()
    fitted_on = read_manifest(model.parent).text_column if model.name == MODEL else None
    if read_options.text_column is None and fitted_on is not None:
        try:
            return start(replace(read_options, text_column=[fitted_on]))
        except InputError:
            if not all(map(_can_be_reread, inputs)):
                raise
    return start(read_options)


def _can_be_reread(name: str) -> bool:
    return name != "-" and not Path(name).is_fifo()


def _report_options(model: Path, first: "Corpus", given: ReportOptions) -> dict[str, Any]:
    """Return the arguments of `Analysis`: those given, and for the others those of the fit."""
    from topicsieve.analysis.folder import MODEL, STATE
    from topicsieve.analysis.state import read_condition, read_state
    from topicsieve.text.masking import mask

    options = {name: value for name, value in given.options().items() if value}
    if model.name == MODEL and (path := model.parent / STATE).is_file():
        fitted, where = read_state(path), read_condition(path)
        options = fitted.settings._replace(**options).carried_to(first.table) | options
        options["fit_title"] = ", ".join(filter(None, [fitted.settings.title, fitted.date_range]))
        if where and not (first.source and first.source.where):
            warn(f'The fit had --where "{mask(where)}", and is now compared with all rows.')
    return options | {"compare_with_fit": True}


def _report(
    model: Any,
    documents: "Corpus | Callable[[], Iterator[Corpus]]",
    out: Path,
    options: dict[str, Any],
    *,
    force: bool,
) -> None:
    """Write a folder of results for a corpus, or for a function that reads it in batches."""
    from topicsieve import Analysis, LargeAnalysis

    with working("Writing the results"):
        analysis: Analysis | LargeAnalysis
        if callable(documents):
            analysis = LargeAnalysis(documents, **options)
            analysis.save(model, out, force=force)
        else:
            analysis = Analysis(model, documents, **options)
            analysis.save(out, force=force)
    results = analysis.results
    say_input(results)
    if "in_fit" in (topics := results.tables.topics):  # Not if an edit was made on these documents.
        _show_sizes(topics.rename({"main_share": "now"}))
    say_flags(results.totals.flags, len(results.totals.main))
    say_findings(results.tables.findings, rest_in="findings.csv")
    if len(results.assignment.given) < results.totals.n_rows:
        say("A report in batches does not look for new themes. For those, give --out a table.")
    say_written(out)


def _assign(model: Any, first: "Corpus", rest: Iterable["Corpus"] | None, out: Path) -> None:
    """Write the table of documents: in batches, if there is a ``rest``."""
    from topicsieve import Analysis, LargeAnalysis
    from topicsieve.tables.export import write_table

    with working("Assigning topics"):
        analysis: Analysis | LargeAnalysis
        if rest is None:
            analysis = Analysis(model, first)
            write_table((news := analysis.news()).documents, out)
        else:
            analysis = LargeAnalysis(lambda: chain([first], rest))
            news = analysis.apply(model, out)
    results = analysis.results
    say_input(results)
    _show_sizes(news.topics)
    _show_rare(results)
    say_flags(results.totals.flags, len(results.totals.main))
    say_findings(news.changes, rest_in="the full results: give --out a folder")
    if rest is None:
        _show_news(news, "New themes, marked in the column new_theme:")
    else:
        say(f"In a random sample of {len(results.assignment.given):,} documents:")
        _show_news(news, "New themes:")
    say(f"Wrote {out}")


def _label(model: Any, first: "Corpus", rest: Iterable["Corpus"], out: Path) -> None:
    from topicsieve.analysis.labelling import write_predictions
    from topicsieve.assignment.assignment import UNKNOWN

    with working("Labelling"):
        counts, total, unknown_share = write_predictions(model, chain([first], rest), out)
    say_read(first, total)
    unlabelled = counts.pop(None, 0)
    show_table(("label", "documents"), counts.most_common())
    say_flags(Counter({UNKNOWN: unlabelled}), total)
    say(f"{unknown_share:.1%} of the words are unknown.")
    say(f"Wrote {out}")


def _show_sizes(topics: "pl.DataFrame") -> None:
    import polars as pl

    from topicsieve.tables.quoting import percent

    def rows(table: pl.DataFrame, *columns: str) -> list[tuple[Any, ...]]:
        ordered = table.sort("documents", descending=True, maintain_order=True)
        shown = (pl.Series(name, map(percent, ordered[name])) for name in ("now", "in_fit"))
        return ordered.with_columns(shown).select(columns).rows()

    sizes, headings = ("documents", "now", "in_fit"), ("documents", "now", "in the fit")
    show_table(("topic", *headings, "name"), rows(topics, "topic", *sizes, "name"))
    if "category" in topics:
        members = topics.drop_nulls("category").group_by("category", maintain_order=True)
        show_table((*headings, "category"), rows(members.agg(pl.sum(*sizes)), *sizes, "category"))


def _show_rare(results: "Results") -> None:
    """Print the sizes of the short list's subtopics, if the model has any."""
    from topicsieve.arrays import group_sizes
    from topicsieve.tables.quoting import mask_list, percent

    if (table := results.assignment.subtopic_table) is None:
        return
    model: Any = results.assignment.model
    sizes = group_sizes(results.totals.subtopics, len(table))
    now, then = sizes / max(sizes.sum(), 1), table["documents"] / max(table["documents"].sum(), 1)
    listed = short_list(table, above_chance=model.unedited.above_chance_)
    rows = [
        (number, int(sizes[number]), percent(now[number]), percent(then[number]), mask_list(name))
        for number, name in listed["subtopic", "name"].rows()
    ]
    if rows:
        say("The rare subtopics that were easy to miss in the fit:")
        show_table(("subtopic", "documents", "now", "in the fit", "name"), rows)


def _show_news(news: "News", heading: str) -> None:
    listed = ", ".join(news.unknown_words["word"].head(_UNKNOWN_WORDS_SHOWN))
    say(f"{news.unknown_share:.1%} of the words are unknown" + (f": {listed}" if listed else "."))
    if news.themes.is_empty():
        say("No new theme stands out.")
    else:
        say(heading)
        columns = ("documents", "words", "example")
        show_table(columns, news.themes.select(columns).rows(), wrap=2)
