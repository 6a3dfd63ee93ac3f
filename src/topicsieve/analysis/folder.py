"""Replacing all of a run's files together, or none of them."""

import glob
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from topicsieve.corpus import Corpus
from topicsieve.errors import InputError
from topicsieve.models.loading import load

MODEL, REPORT, DOCUMENTS, TOPICS = "model.topicsieve", "report.html", "documents.csv", "topics.csv"
GROUPS, PERIODS, SCORES = "groups.csv", "periods.csv", "scores.csv"
WORKBOOK, STATE = "tables.xlsx", "analysis.parquet"
_ALL = (MODEL, REPORT, DOCUMENTS, TOPICS, GROUPS, PERIODS, SCORES, WORKBOOK, STATE)
# Lists the files of the last run. The next run removes those that it does not write again, and so
# never a file of the user's that merely has one of our names.
_MANIFEST = ".topicsieve-run.json"

Location = str | os.PathLike[str]


class Run(NamedTuple):
    """What the manifest says of the last run into a folder."""

    files: list[str]
    text_column: str | None
    n_edits: int
    inputs: list[str]


def input_paths(corpus: Corpus) -> list[Location]:
    """Return the files from which a corpus was read, or a pattern for them."""
    source = corpus.source
    return [] if source is None else [path for path in (source.path, source.vocabulary) if path]


def check_not_input(output: Location, inputs: Iterable[Location]) -> None:
    """Refuse to write over a file that is being read, under whatever name."""
    for entry in inputs if Path(output).exists() else ():
        given = Path("/dev/stdin" if entry == "-" else entry).expanduser()
        paths = [given] if given.exists() else glob.glob(str(given), recursive=True)  # noqa: PTH207
        if any(Path(output).samefile(path) for path in paths):
            raise InputError(
                f"{output} is an input or a result, which would be overwritten; write elsewhere."
            )


def prepare_file(output: Location, inputs: Iterable[Location]) -> None:
    """Check that one file can be written, before the work of making it, and make its folder."""
    check_not_input(output, inputs)
    if Path(output).is_dir():
        raise InputError(f"{output} is a folder; name a file.")
    Path(output).parent.mkdir(parents=True, exist_ok=True)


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


def protected_files(folder: Location) -> list[Location]:
    """Return the last run's files and its input, over which no export should be written."""
    run = last_run(folder)
    return [*run.inputs, *(Path(folder) / name for name in run.files)]


def model_path(path: Location) -> Path:
    """Return a model's file, given either that or its folder."""
    return Path(path) / MODEL if Path(path).is_dir() else Path(path)


def open_model(path: Location) -> Any:
    """Load a model, given its file or its folder."""
    loaded = load(model_path(path))
    if not hasattr(loaded, "topics"):
        raise InputError(f"{path} holds no model; name the {MODEL} that fit wrote.")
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
