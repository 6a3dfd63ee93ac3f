"""Printing. Users' text is shown as it is: never as markup, and without control characters."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NoReturn

if TYPE_CHECKING:
    import polars as pl
    from rich.console import Console

INTERRUPTED = 130
_PIPED_WIDTH = 200  # A table that goes to a file or a pipe keeps each row on one line.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+")


def say(message: str = "") -> None:
    """Print a line of results."""
    print(_printable(message))


def show_warning(message: Warning | str, *_: object, **__: object) -> None:
    """Stand in for ``warnings.showwarning``, without its source line."""
    print(f"Warning: {_printable(message)}", file=sys.stderr)


def fail(message: str) -> NoReturn:
    """Say what is wrong, and exit."""
    print(f"Error: {_printable(message)}", file=sys.stderr)
    raise SystemExit(1)


@contextmanager
def working(first_step: str) -> Iterator[Callable[[str], None]]:
    """Show a spinner and the time on a terminal. Yield a function that names the next step."""
    if not sys.stderr.isatty():
        yield lambda step: None
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn())
    with Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as progress:
        task = progress.add_task(first_step)
        yield lambda step: progress.update(task, description=step)


def show_table(headings: Sequence[str], rows: Iterable[Sequence[Any]], *, wrap: int = 1) -> None:
    """Print a table. Numbers stand on the right, and only the last ``wrap`` columns are wrapped."""
    from rich.box import SIMPLE_HEAD
    from rich.table import Table
    from rich.text import Text

    cells = [[_cell(value) for value in row] for row in rows]
    table = Table(box=SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for number, heading in enumerate(headings):
        numeric = all(re.fullmatch(r"[-\d,.%]*", row[number]) for row in cells)
        table.add_column(
            Text(_printable(heading)),
            justify="right" if numeric else "left",
            no_wrap=numeric or number < len(headings) - wrap,
            overflow="fold",
        )
    for row in cells:
        table.add_row(*map(Text, row))
    say()
    _console().print(table)
    say()


def show_topics(topics: "pl.DataFrame", numbers: Sequence[int] | None = None) -> None:
    """Print a table of topics, or those with some numbers, the largest first."""
    from topicsieve.report.rendering import percent

    total = max(topics["documents"].sum(), 1)
    chosen = topics if numbers is None else topics[list(numbers)]
    rows = []
    for row in chosen.sort("documents", descending=True, maintain_order=True).to_dicts():
        notes = ", ".join(filter(None, (row.get("trend"), row.get("warnings"))))
        name = row["name"] + (f" [{notes}]" if notes else "")
        name = f"{row['category']} > {name}" if row.get("category") else name
        others = [word for word in row["words"].split(", ") if word not in row["name"].split(", ")]
        share = percent(row["documents"] / total)
        rows.append((row["topic"], row["documents"], share, name, ", ".join(others[:6])))
    show_table(("topic", "documents", "", "name", "more words"), rows, wrap=2)


def _cell(value: Any) -> str:
    if isinstance(value, int | float):
        return f"{value:,}" if isinstance(value, int) else f"{value:.2f}"
    return "" if value is None else _printable(value)


def _printable(text: object) -> str:
    encoding = sys.stdout.encoding or "utf-8"
    return _CONTROL.sub(" ", str(text)).encode(encoding, "replace").decode(encoding)


def _console() -> "Console":
    from rich.console import Console

    return Console(width=None if sys.stdout.isatty() else _PIPED_WIDTH)
