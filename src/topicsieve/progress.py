"""A progress bar for long work."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any


@cache
def stderr_console() -> Any:
    """Return the one Rich console of all bars, so that one within another is drawn under it."""
    from rich.console import Console

    return Console(stderr=True)


@contextmanager
def progress_bar(title: str, total: int | None, *, show: bool) -> Iterator[Callable[..., None]]:
    """Draw a bar on standard error, and yield a function to call after each step with a status.

    With ``show=False`` nothing is drawn. ``total`` is the number of steps, or None if unknown.
    The function's second argument is the number of steps just made, by default 1.
    """
    if not show:
        yield lambda status, n_steps=1: None
        return
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = (title, BarColumn(), TimeElapsedColumn(), TextColumn("{task.fields[status]}"))
    with Progress(*columns, console=stderr_console(), transient=True) as bar:
        task = bar.add_task(title, total=total, status="")
        yield lambda status, n_steps=1: bar.update(task, advance=n_steps, status=status)
