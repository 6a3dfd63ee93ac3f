"""``topicsieve effects``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from topicsieve.cli.options import Export, ResultsFolder, option
from topicsieve.cli.results_folder import check_export, export
from topicsieve.cli.terminal import say, show_table, working
from topicsieve.errors import InputError

if TYPE_CHECKING:
    import polars as pl

    from topicsieve.effects.prevalence import Effects

_ROWS_SHOWN, _WORDS_SHOWN = 30, 8
_PICTURES = (".png", ".svg", ".pdf")


def effects(
    results: ResultsFolder,
    formula: Annotated[
        str,
        Argument(
            metavar="FORMULA", help='Columns of the input, as in "treatment * party + s(age)".'
        ),
    ],
    cluster_column: Annotated[
        str | None, option("NAME", "Documents that share its value are not independent.")
    ] = None,
    weight_column: Annotated[str | None, option("NAME", "Survey weights.")] = None,
    date_format: Annotated[
        str | None, option("FORMAT", 'Such as "%d/%m/%Y", where dates are ambiguous.')
    ] = None,
    basis: Annotated[
        str | None, option("NAME", "share, main or mention. [default: share, where there is one]")
    ] = None,
    subtopics: Annotated[bool, Option("--subtopics", help="Use subtopics, not topics.")] = False,
    along: Annotated[
        str | None, option("NAME", "Write and draw the expected prevalence along this column.")
    ] = None,
    by: Annotated[
        str | None, option("NAME", "With --along, a line for each of its values.")
    ] = None,
    words: Annotated[
        bool, Option("--words", help="Find the words by which one column's groups differ.")
    ] = False,
    plot: Annotated[Path | None, option("FILE", "Draw it: .png .svg .pdf")] = None,
    out: Export = None,
) -> None:
    """Estimate how covariates bear on the topics."""
    if words and (cluster_column or weight_column or along or by or plot):
        raise InputError("--words takes only --basis, --subtopics and --out.")
    if by is not None and along is None:
        raise InputError("--by needs --along.")
    if along is not None and out is None and plot is None:
        raise InputError("--along needs --out or --plot.")
    level = "subtopic" if subtopics else "topic"
    with working("Estimating"):
        from topicsieve import Analysis

        check_export(out, ("name", "word", "rest") if words else ("name", "std_error"), results)
        _check_picture(plot)
        analysis = Analysis.open(results)
        if words:
            table = analysis.group_words(formula.strip("~` "), level=level, basis=basis or "main")
        else:
            fitted = analysis.effects(
                formula,
                cluster_column=cluster_column,
                weight_column=weight_column,
                date_format=date_format,
                level=level,
                basis=basis,
            )
            table = fitted.table if along is None else fitted.predict(along, by)
            figure = None if plot is None else fitted.plot(along, by)
    if words:
        _show_words(table, level)
    else:
        _show_effects(fitted, level)
    export(table, out)
    if plot is not None and figure is not None:
        from topicsieve.storage.atomic import guarded_write

        with guarded_write(plot) as draft:
            figure.savefig(draft, format=plot.suffix[1:].lower(), dpi=150)
        say(f"Wrote {plot}")


def _check_picture(path: Path | None) -> None:
    from topicsieve.analysis.outputs import prepare_file

    if path is not None:
        if path.suffix.lower() not in _PICTURES:
            raise InputError(f"Cannot tell how to draw {path}; end it in {', '.join(_PICTURES)}.")
        prepare_file(path, ())


def _show_effects(fitted: "Effects", level: str) -> None:
    found = fitted.table.drop_nulls("differs").sort("p_value", maintain_order=True)
    clusters = f" in {fitted.n_clusters:,} clusters" * (fitted.n_clusters < fitted.n_documents)
    say(f"Used {fitted.n_documents:,} documents{clusters}.")
    say(f"{len(found):,} of {fitted.table['p_adjusted'].count():,} effects are beyond chance.")
    if len(found):
        say("The surest, in percentage points with their 95% intervals:")
        rows = [
            (
                row[level],
                *(100 * row[n] for n in ("estimate", "low", "high")),
                row["term"],
                row["name"],
            )
            for row in found.head(_ROWS_SHOWN).to_dicts()
        ]
        show_table((level, "effect", "low", "high", "term", "name"), rows, wrap=2)


def _show_words(table: "pl.DataFrame", level: str) -> None:
    say(f"{len(table):,} words set a group apart within a {level}, beyond chance.")
    lists = table.group_by(level, "group", "name", maintain_order=True).agg("word")
    rows = [(*row, ", ".join(words[:_WORDS_SHOWN])) for *row, words in lists.rows()]
    if rows:
        show_table((level, "group", "name", "its words"), rows, wrap=2)
