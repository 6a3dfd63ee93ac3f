"""``topicsieve apply``."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from topicsieve.cli.options import Inputs, Model, ReadOptions, option
from topicsieve.cli.scale import OutOfCore, ScaleOptions, stored
from topicsieve.cli.summaries import say_flags, say_passages, say_read, short_list
from topicsieve.cli.terminal import say, show_table, working
from topicsieve.errors import InputError

if TYPE_CHECKING:
    from topicsieve import Corpus
    from topicsieve.novelty.news import News

_UNKNOWN_WORDS_SHOWN = 12


def apply(
    model: Model,
    inputs: Inputs,
    out: Annotated[
        Path, option("FILE", "The table to write: .csv .tsv .xlsx .parquet .jsonl", "--out", "-o")
    ],
    read_options: ReadOptions,
    out_of_core: OutOfCore = None,
    encoder: Annotated[
        str | None,
        option("NAME", 'A classifier\'s encoder, if this machine lacks it: "auto" downloads it.'),
    ] = None,
) -> None:
    """Give new documents a saved model's topics or labels.

    Also says which documents fit no topic, which words are unknown, and what new themes there are.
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
        columns = LABELLED_COLUMNS if is_classifier else ASSIGNED_COLUMNS
        prepare_export(out, columns, [*inputs, model_path(model)], [model_path(model).parent])
        first, rest = _start_reading(read_options, inputs, model_path(model), in_batches=in_batches)
    if is_classifier:
        _label(loaded, first, rest, out)
    elif in_batches:
        _assign_in_batches(loaded, chain([first], rest), out)
    else:
        _assign(loaded, first, out)
    say(f"Wrote {out}")


def _start_reading(
    read_options: ReadOptions, inputs: list[str], model: Path, *, in_batches: bool
) -> tuple["Corpus", Iterator["Corpus"]]:
    """Return the first batch and the rest, from the fit's text column if the input has it."""
    from topicsieve.analysis.folder import MODEL, read_manifest

    def start(options: ReadOptions) -> tuple["Corpus", Iterator["Corpus"]]:
        batches = options.batches(inputs) if in_batches else iter([options.read(inputs)])
        return next(batches), batches

    if (corpus := stored(inputs, read_options)) is not None:
        batches = corpus.batches()
        return next(batches), batches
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


def _assign(model: Any, corpus: "Corpus", out: Path) -> None:
    from topicsieve import Analysis
    from topicsieve.tables.export import write_table

    with working("Assigning topics"):
        analysis = Analysis(model, corpus)
        news = analysis.news()
        write_table(news.documents, out)
    say_read(corpus)
    say_passages(model, len(analysis.corpus))
    _show_sizes(news)
    counted = news.documents if model.passage_length_ is None else analysis.passages()
    _show_rare(model, counted.get_column("subtopic", default=None))
    say_flags(analysis.flags, len(analysis.corpus))
    _show_news(news, "New themes, marked in the column new_theme:")


def _assign_in_batches(model: Any, batches: Iterable["Corpus"], out: Path) -> None:
    from topicsieve import LargeAnalysis

    with working("Assigning topics"):
        analysis = LargeAnalysis(lambda: batches)
        news = analysis.apply(model, out)
    say_read(analysis.sample, analysis.census.n_rows)
    say_passages(model, len(analysis.census.main))
    _show_sizes(news)
    _show_rare(model, analysis.census.subtopics)
    say_flags(analysis.census.flags, len(analysis.census.main))
    say(f"In a random sample of {len(analysis.sample):,} documents:")
    _show_news(news, "New themes:")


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


def _show_sizes(news: "News") -> None:
    import polars as pl

    from topicsieve.report.rendering import percent

    def rows(table: pl.DataFrame, *columns: str) -> list[tuple[Any, ...]]:
        ordered = table.sort("documents", descending=True, maintain_order=True)
        shown = (pl.Series(name, map(percent, ordered[name])) for name in ("now", "in_fit"))
        return ordered.with_columns(shown).select(columns).rows()

    sizes, headings = ("documents", "now", "in_fit"), ("documents", "now", "in the fit")
    show_table(("topic", *headings, "name"), rows(news.topics, "topic", *sizes, "name"))
    if "category" in news.topics:
        members = news.topics.drop_nulls("category").group_by("category", maintain_order=True)
        show_table((*headings, "category"), rows(members.agg(pl.sum(*sizes)), *sizes, "category"))


def _show_rare(model: Any, subtopics: Any) -> None:
    """Print the sizes of the short list's subtopics, given each document's if the model has any."""
    import numpy as np

    from topicsieve.assignment.assignment import subtopic_table
    from topicsieve.report.rendering import percent
    from topicsieve.tables.quoting import mask_list

    if (table := subtopic_table(model)) is None:
        return
    sizes = np.bincount(np.asarray(subtopics) + 1, minlength=len(table) + 1)[1:]
    now, then = sizes / max(sizes.sum(), 1), table["documents"] / max(table["documents"].sum(), 1)
    rows = [
        (number, int(sizes[number]), percent(now[number]), percent(then[number]), mask_list(name))
        for number, name in short_list(model, table)["subtopic", "name"].rows()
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
