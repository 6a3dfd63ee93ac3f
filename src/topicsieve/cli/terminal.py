"""Printing. Users' text is shown as it is: never as markup, and without control characters."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn

from topicsieve.progress import stderr_console

INTERRUPTED = 130
_PIPED_WIDTH = 200  # A table that goes to a file or a pipe keeps each row on one line.
_WRAPPED_WIDTH, _GAP = 10, 2  # The narrowest that a wrapped column gets, and the space after each.
_NUMBER = re.compile(r"[-\d,.%]*")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+")


def say(message: str = "") -> None:
    """Print a line of results."""
    print(_printable(message))


def notify(message: str) -> None:
    """Print a line that is no result, to standard error."""
    print(_printable(message), file=sys.stderr, flush=True)


def show_warning(message: Warning | str, *_: object, **__: object) -> None:
    """Stand in for ``warnings.showwarning``, without its source line."""
    notify(f"Warning: {message}")


def fail(message: str) -> NoReturn:
    """Say what is wrong, and exit."""
    notify(f"Error: {message}")
    raise SystemExit(1)


@contextmanager
def working(first_step: str) -> Iterator[Callable[[str], None]]:
    """Show a spinner and the time on a terminal. Yield a function that names the next step."""
    if not sys.stderr.isatty():
        yield lambda step: None
        return
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn())
    with Progress(
        *columns, console=stderr_console(), transient=True, redirect_stdout=False
    ) as progress:
        task = progress.add_task(first_step)
        yield lambda step: progress.update(task, description=step)


def show_table(headings: Sequence[str], rows: Iterable[Sequence[Any]], *, wrap: int = 1) -> None:
    """Print a table. Numbers stand on the right, and the last ``wrap`` other columns are wrapped.

    No cell is ever cut: a table that cannot fit the terminal is printed wider than it.
    """
    from rich.box import SIMPLE_HEAD
    from rich.cells import cell_len
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    cells = [[_cell(value) for value in row] for row in rows]
    table = Table(box=SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    columns = list(zip(map(_printable, headings), *cells, strict=True))
    texts = [n for n, column in enumerate(columns) if not all(map(_NUMBER.fullmatch, column[1:]))]
    wrapped, least_width = texts[::-1][:wrap], 0
    for number, column in enumerate(columns):
        table.add_column(
            Text(column[0]),
            justify="left" if number in texts else "right",
            no_wrap=number not in wrapped,
            overflow="fold",
        )
        width = max(map(cell_len, column))
        least_width += _GAP + (min(width, _WRAPPED_WIDTH) if number in wrapped else width)
    for row in cells:
        table.add_row(*map(Text, row))
    console = Console(width=None if sys.stdout.isatty() else _PIPED_WIDTH)
    console.width = max(console.width, least_width)
    say()
    console.print(table)
    say()


def _cell(value: Any) -> str:
    if isinstance(value, int | float):
        return f"{value:,}" if isinstance(value, int) else f"{value:.2f}"
    return "" if value is None else _printable(value)


def _printable(text: object) -> str:
    encoding = sys.stdout.encoding or "utf-8"
    return _CONTROL.sub(" ", str(text)).encode(encoding, "replace").decode(encoding)
