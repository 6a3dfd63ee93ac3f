"""``topicsieve apply``."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from topicsieve.cli.options import Inputs, Reading, option
from topicsieve.cli.summaries import say_flags, say_read
from topicsieve.cli.terminal import say, show_table, working
from topicsieve.errors import InputError

if TYPE_CHECKING:
    from topicsieve import Corpus
    from topicsieve.analysis.novelty import News


def apply(
    model: Annotated[Path, Argument(metavar="MODEL", help="A model file, or its folder.")],
    inputs: Inputs,
    out: Annotated[
        Path, option("FILE", "The table to write: .csv .tsv .xlsx .parquet .jsonl", "--out", "-o")
    ],
    reading: Reading,
) -> None:
    """Give new documents a saved model's topics or labels.

    Also says which documents fit no topic, which words are unknown, and what new themes there are.
    """
    with working("Reading") as step:
        from topicsieve import Analysis
        from topicsieve.analysis.folder import model_path, open_model, prepare_file
        from topicsieve.analysis.labelling import predictions
        from topicsieve.models.labelled import ClassTopicModel
        from topicsieve.tables.export import check_format, write_table

        check_format(out)
        loaded = open_model(model)
        prepare_file(out, [*inputs, model_path(model)])
        corpus = _read_as_in_fit(reading, inputs, model_path(model))
        step("Applying the model")
        news = None if isinstance(loaded, ClassTopicModel) else Analysis(loaded, corpus).news()
        table = predictions(loaded, corpus) if news is None else news.documents
        write_table(table, out)
    say_read(corpus)
    if news is None:
        counts = table["predicted_label"].drop_nulls().value_counts()
        show_table(("label", "documents"), sorted(counts.rows(), key=lambda row: (-row[1], row[0])))
        say_flags(table["flag"])
        say(f"{loaded.pipeline_.unknown_share(corpus):.1%} of the words are unknown.")
    else:
        _show_news(news)
    say(f"Wrote {out}")


def _read_as_in_fit(reading: Reading, inputs: list[str], model: Path) -> "Corpus":
    """Read the text column on which the model was fitted, if the input has it."""
    from topicsieve.analysis.folder import MODEL, last_run

    fitted_on = last_run(model.parent).text_column if model.name == MODEL else None
    if reading.text_column is None and fitted_on is not None:
        try:
            return replace(reading, text_column=fitted_on).read(inputs)
        except InputError:
            if "-" in inputs:  # It cannot be read twice.
                raise
    return reading.read(inputs)


def _show_news(news: "News") -> None:
    from topicsieve.report.rendering import percent

    rows = news.topics.sort("documents", descending=True, maintain_order=True).rows()
    show_table(
        ("topic", "documents", "now", "in the fit", "name"),
        [(topic, size, percent(now), percent(then), name) for topic, name, size, now, then in rows],
    )
    say_flags(news.documents["flag"])
    listed = ", ".join(news.unknown_words["word"].head(12))
    say(
        f"{percent(news.unknown_share)} of the words are unknown"
        + (f": {listed}" if listed else ".")
    )
    if news.themes.is_empty():
        say("No new theme stands out.")
        return
    say("New themes, marked in the column new_theme:")
    show_table(
        ("documents", "words", "example"),
        news.themes["documents", "words", "example"].rows(),
        wrap=2,
    )
