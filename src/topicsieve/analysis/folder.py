"""Replacing all of a run's files together, or none of them."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from topicsieve.analysis.outputs import (
    Location,
    check_not_input,
    has_content,
    input_paths,
    not_ours,
)
from topicsieve.corpus import Corpus
from topicsieve.errors import InputError
from topicsieve.models.base import TopicEstimator
from topicsieve.models.loading import load

MODEL, REPORT, DOCUMENTS, TOPICS = "model.topicsieve", "report.html", "documents.csv", "topics.csv"
GROUPS, PERIODS, SCORES = "groups.csv", "periods.csv", "scores.csv"
CATEGORIES, PASSAGES = "categories.csv", "passages.csv"
WORKBOOK, STATE = "tables.xlsx", "analysis.parquet"
_TABLES = (DOCUMENTS, TOPICS, GROUPS, PERIODS, SCORES, CATEGORIES, PASSAGES)
_ALL = (MODEL, REPORT, *_TABLES, WORKBOOK, STATE)
# Lists the files of the last run. The next run removes those that it does not write again, and so
# never a file of the user's that merely has one of our names.
_MANIFEST = ".topicsieve-run.json"


class Run(NamedTuple):
    """What the manifest says of the last run into a folder."""

    files: list[str]
    text_column: str | None
    n_edits: int
    inputs: list[str]


def check_folder(folder: Location, inputs: Iterable[Location] = ()) -> None:
    """Refuse a folder that cannot take the results, before the work of making them."""
    folder, inputs = Path(folder), list(inputs)
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, and the results need a folder; name another.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest} cannot be written to; name another folder.")
    for name in _ALL:
        check_not_input(folder / name, inputs)
        if (folder / name).is_dir():
            raise InputError(f"{folder / name} is a folder, where a file must go; move it away.")
    _check_ours(folder, (MODEL, REPORT, DOCUMENTS, TOPICS))


def protected_files(folder: Location) -> list[Location]:
    """Return the last run's files and its input, over which no export should be written."""
    run = last_run(folder)
    return [*run.inputs, *(Path(folder) / name for name in run.files)]


def model_path(path: Location) -> Path:
    """Return a model's file, given either that or its folder."""
    return Path(path) / MODEL if Path(path).is_dir() else Path(path)


def open_model(path: Location) -> TopicEstimator:
    """Load a model, given its file or its folder."""
    loaded = load(model_path(path))
    if not isinstance(loaded, TopicEstimator):
        raise InputError(
            f"{path} holds no model with topics, but a {type(loaded).__name__}; name the {MODEL} "
            "that fit wrote."
        )
    return loaded


def last_run(folder: Location) -> Run:
    """Return what the last run left in a folder, which is nothing if there was none."""
    try:
        run = Run(**json.loads((Path(folder) / _MANIFEST).read_bytes()))
        return run._replace(files=[name for name in _ALL if name in run.files])
    except (OSError, ValueError, TypeError):
        return Run([], None, 0, [])


@contextmanager
def replacing(folder: Location, corpus: Corpus, n_edits: int = 0) -> Iterator[Path]:
    """Yield an empty folder, whose files replace the last run's if the block ends without error."""
    folder = Path(folder)
    check_folder(folder, input_paths(corpus))
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    work = Path(tempfile.mkdtemp(prefix=".unfinished-", dir=folder))
    new, old = work / "new", work / "old"
    try:
        new.mkdir()
        old.mkdir()
        yield new
        names = sorted(path.name for path in new.iterdir())
        _check_ours(folder, names)
        read = [str(Path(path).expanduser().absolute()) for path in input_paths(corpus)]
        run = Run(names, corpus.source.text_column if corpus.source else None, n_edits, read)
        (new / _MANIFEST).write_text(json.dumps(run._asdict()))
        _swap(folder, new, old, {*names, *last_run(folder).files, _MANIFEST})
        shutil.rmtree(old, ignore_errors=True)
    finally:
        shutil.rmtree(new, ignore_errors=True)
        with suppress(OSError):  # `old` is kept if it holds files that could not be put back.
            if old.exists():
                old.rmdir()
            work.rmdir()
            if is_new:
                folder.rmdir()


def _check_ours(folder: Path, names: Iterable[str]) -> None:
    """Refuse to replace a file of the user's that merely has one of our names."""
    # A copy of a folder of results may lack the hidden manifest.
    ours = last_run(folder).files or (_ALL if (folder / MODEL).exists() else ())
    for name in names:
        if name not in ours and has_content(folder / name):
            raise not_ours(folder / name)


def _swap(folder: Path, new: Path, old: Path, names: set[str]) -> None:
    """Move the old files out and the new ones in, and undo every move if one fails.

    One fails on Windows whenever Excel has a table open.
    """
    moves = [(folder / name, old / name) for name in sorted(names) if (folder / name).exists()]
    for present, _ in moves:
        if (new / present.name).exists():
            shutil.copymode(present, new / present.name)
    moves += [(path, folder / path.name) for path in sorted(new.iterdir())]
    try:
        for source, target in moves:
            source.replace(target)
    except BaseException:
        for source, target in reversed(moves):
            if not source.exists():
                target.replace(source)
        raise
