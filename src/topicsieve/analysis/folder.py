"""The folder of results: its files, its locks, and the one way in which it is written.

There are two locks. A command that changes the folder holds the first from opening to saving, so
that such commands take turns. The second is held only while files are swapped or read, so that a
reader never sees half a swap, and never waits for a long fit.
"""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import polars as pl

from topicsieve.analysis.outputs import (
    Location,
    check_not_input,
    input_paths,
    not_ours,
    prepare_file,
)
from topicsieve.analysis.state import Lineage, Revision, read_state
from topicsieve.corpus import Corpus
from topicsieve.errors import InputError, silenced
from topicsieve.kernels.threads import thread_map
from topicsieve.loading import load
from topicsieve.models.base import TopicEstimator
from topicsieve.readers.paths import MANIFEST, RESULT_TABLES, is_report
from topicsieve.storage.atomic import checksum, has_content, remove_abandoned_drafts, scratch_folder
from topicsieve.storage.listing import MODEL as MODEL
from topicsieve.storage.locks import locked
from topicsieve.storage.swap import finish_swap, has_unfinished_swap, swap_in
from topicsieve.tables.export import check_format, write_tables, written_columns

REPORT, DOCUMENTS, TOPICS = "report.html", "documents.csv", "topics.csv"
GROUPS, PERIODS, SCORES = "groups.csv", "periods.csv", "scores.csv"
SUBTOPICS, CATEGORIES, PASSAGES = "subtopics.csv", "categories.csv", "passages.csv"
FINDINGS, OUTCOMES, EXPLORER = "findings.csv", "outcomes.csv", "explore.html"
WORKBOOK, STATE, CACHE = "tables.xlsx", "analysis.parquet", "analysis.cache"
POPULATION = "analysis.zip"  # All documents of a fit in batches, whose `STATE` has a sample.
_TABLES = [f"{name}.csv" for name in RESULT_TABLES]
_ALL = (MODEL, REPORT, EXPLORER, *_TABLES, WORKBOOK, STATE, POPULATION, CACHE)
_EDIT_LOCK, _SWAP_LOCK = ".topicsieve-edit.lock", ".topicsieve-swap.lock"


class Manifest(NamedTuple):
    """The record of the last run into a folder.

    A later run replaces or removes only ``files``, and deletes only those that still have their
    ``checksums``.
    """

    files: list[str]
    text_column: str | None
    n_edits: int
    inputs: list[str]
    checksums: dict[str, str]


def read_manifest(folder: Location) -> Manifest:
    """Return a folder's manifest. Where that is missing or damaged, go by the files themselves."""
    folder = Path(folder)
    with locked_for_reading(folder):
        try:
            record = json.loads((folder / MANIFEST).read_bytes())
            return Manifest(
                files=[name for name in _ALL if name in record["files"]],
                text_column=record["text_column"],
                n_edits=int(record["n_edits"]),
                inputs=[str(path) for path in record["inputs"]],
                checksums=dict(record.get("checksums", {})),  # Format 1 has none.
            )
        except (OSError, ValueError, TypeError, LookupError):
            # A model alone, saved from Python, does not make the files beside it ours.
            has_results = (folder / MODEL).is_file() and (
                (folder / STATE).is_file() or is_report(folder / REPORT)
            )
            files = [name for name in _ALL if has_results and (folder / name).is_file()]
            return Manifest(files, None, 0, [], {})


def prepare_export(
    path: Location,
    columns: Collection[str],
    inputs: Iterable[Location] = (),
    folders: Iterable[Location] = (),
) -> None:
    """Check that a table can be written, before the work of making it, and make its folder.

    It may replace only an earlier table that has ``columns``. It never replaces one of ``inputs``,
    nor a result or an input of one of ``folders`` or of the folder in which it lies.
    """
    check_format(path)
    protected = list(inputs)
    for folder in (*folders, Path(path).parent):
        run = read_manifest(folder)
        protected += [*run.inputs, *(Path(folder) / name for name in run.files)]
    prepare_file(path, protected)
    if has_content(path) and not set(columns) <= set(written_columns(path)):
        raise not_ours(path)


def model_path(path: Location) -> Path:
    """Return a model's file, given either that or its folder."""
    return Path(path) / MODEL if Path(path).is_dir() else Path(path)


def open_model(path: Location) -> TopicEstimator:
    """Load a model, given its file or its folder."""
    with locked_for_reading(model_path(path).parent):
        loaded = load(model_path(path))
    if not isinstance(loaded, TopicEstimator):
        raise InputError(
            f"{path} holds no model with topics, but a {type(loaded).__name__}; name the {MODEL} "
            "that fit wrote."
        )
    return loaded


def check_has_analysis(folder: Location) -> None:
    """Refuse a folder that `Analysis.open` cannot open, and say what it holds instead."""
    with locked_for_reading(folder):
        present = {name for name in _ALL if (Path(folder) / name).is_file()}
    if STATE in present:
        return
    if MODEL not in present:
        inner = min((path.parent for path in Path(folder).glob(f"*/{STATE}")), default=None)
        remedy = f"a folder that does, such as {inner}" if inner else "the folder that fit wrote"
        raise InputError(f"{folder} holds no results; name {remedy}.")
    if SCORES in present:
        raise InputError(
            f"{folder} holds a classifier, which cannot be edited or searched. For topics, fit "
            "into another folder without --label-column; for another report, fit with --quotes."
        )
    if REPORT in present:
        kind = "a fit in batches without its documents"
        remedy = "apply it to its input with --out a new folder, which keeps them"
    else:
        kind, remedy = "a model without its documents", "fit again into a folder"
    raise InputError(f"{folder} holds {kind}, which cannot be edited or searched; {remedy}.")


@contextmanager
def locked_for_reading(folder: Location) -> Iterator[None]:
    """Keep a folder's files from being swapped, after clearing up what a killed run left."""
    folder = Path(folder)
    with ExitStack() as stack:
        if folder.is_dir() and ((folder / STATE).exists() or any(folder.glob(".topicsieve-*"))):
            try:
                stack.enter_context(locked(folder / _SWAP_LOCK))
            except OSError:  # A read-only folder or a full disk can still be read.
                if has_unfinished_swap(folder):
                    raise InputError(
                        f"{folder} is halfway through a save, and cannot be written to; try "
                        "again, or open a copy of it."
                    ) from None
            else:
                finish_swap(folder)
                remove_abandoned_drafts(folder)
        yield


@contextmanager
def locked_for_editing(
    folder: Location, on_wait: Callable[[], None] = lambda: None
) -> Iterator[None]:
    """Keep other writers out of a folder. If there is one, call ``on_wait`` and wait for it.

    A missing folder is made, and removed again if nothing is written to it.
    """
    folder = Path(folder)
    upwards = (folder.absolute(), *folder.absolute().parents)
    missing = list(takewhile(lambda path: not path.exists(), upwards))
    if not (nearest := upwards[len(missing)]).is_dir():
        raise InputError(f"{nearest} is a file, and the results need a folder; name another.")
    with ExitStack() as stack:
        stack.callback(_remove_if_empty, missing)
        try:
            stack.enter_context(locked(folder / _EDIT_LOCK, on_wait))
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(folder)) from error
        yield


@contextmanager
def reserving(
    folder: Location, inputs: Iterable[Location], *, force: bool, on_wait: Callable[[], None]
) -> Iterator[None]:
    """Hold a folder for a new fit, and refuse one that could not take it before the work starts.

    With ``force``, one whose topics were edited is accepted.
    """
    folder = Path(folder)
    with locked_for_editing(folder, on_wait):
        _check_destination(folder, list(inputs))
        if not force:
            _check_no_edit_is_lost(folder, Lineage())
        yield


@contextmanager
def replacing(
    folder: Location, corpus: Corpus, lineage: Lineage | None = None, *, force: bool = False
) -> Iterator[Path]:
    """Yield an empty folder, whose files replace the last run's if the block ends without error.

    Parameters
    ----------
    folder : path
        The folder of results.
    corpus : `Corpus`
        The documents. Their files are never written over.
    lineage : `Lineage`, optional
        The history of the topics that are saved. Without one, any edit in the folder would be lost.
    force : bool, default False
        Go on even if edits would be lost.
    """
    folder, lineage, inputs = Path(folder), lineage or Lineage(), input_paths(corpus)
    with locked_for_editing(folder):
        _check_destination(folder, inputs)
        if not force:
            _check_no_edit_is_lost(folder, lineage)
        with scratch_folder(folder, reported_as=folder) as scratch:
            draft = scratch / "new"
            draft.mkdir()
            yield draft
            paths = sorted(draft.iterdir())
            checksums = dict(thread_map(lambda path: (path.name, checksum(path)), paths, None))
            manifest = Manifest(
                files=list(checksums),
                text_column=corpus.source.text_column if corpus.source else None,
                n_edits=len(lineage.revisions[-1].edits) if lineage.revisions else 0,
                inputs=[str(Path(path).expanduser().absolute()) for path in inputs],
                checksums=checksums,
            )
            (draft / MANIFEST).write_text(json.dumps(manifest._asdict()))
            with locked(folder / _SWAP_LOCK):
                _check_ours(folder, manifest.files)
                carried_over = lineage.comes_from(folder) and not force
                swap_in(draft, folder, _outgoing(folder, carried_over=carried_over))


def write_results(
    draft: Path,
    model: TopicEstimator,
    page: str,
    tables: Mapping[str, pl.DataFrame],
    *,
    excel: bool = False,
) -> None:
    """Write what all results have into the folder that `replacing` yields."""
    model.save(draft / MODEL)
    (draft / REPORT).write_bytes(page.encode())
    write_tables(tables, draft, workbook=WORKBOOK if excel else None)


def _outgoing(folder: Path, *, carried_over: bool) -> dict[str, str | None]:
    """Delete the last run's cache, and return its files with the checksums that they should have.

    ``carried_over`` is whether the new model and documents were read from this folder, so that
    the old ones need no backup.
    """
    run = read_manifest(folder)
    outgoing = {name: run.checksums.get(name) for name in run.files}
    for name in (MANIFEST, MODEL, STATE, POPULATION) if carried_over else (MANIFEST,):
        if outgoing.get(name) is None and (folder / name).is_file():
            outgoing[name] = checksum(folder / name)
    if CACHE in outgoing:  # Even a damaged one needs no backup.
        (folder / CACHE).unlink(missing_ok=True)
    return outgoing


def _check_destination(folder: Path, inputs: list[Location]) -> None:
    for name in _ALL:
        check_not_input(folder / name, inputs)
        if (folder / name).is_dir():
            raise InputError(f"{folder / name} is a folder, where a file must go; move it away.")
    _check_ours(folder, (REPORT, DOCUMENTS, TOPICS))


def _check_ours(folder: Path, names: Iterable[str]) -> None:
    """Refuse to replace a file of the user's that merely has one of our names."""
    # A model that was saved from Python is no obstacle, since it is kept under another name.
    ours = [MODEL, *read_manifest(folder).files]
    for name in names:
        if name not in ours and has_content(folder / name):
            raise not_ours(folder / name)


def _check_no_edit_is_lost(folder: Path, lineage: Lineage) -> None:
    with locked_for_reading(folder):
        saved, n_recorded = _saved_revision(folder), read_manifest(folder).n_edits
    if saved is not None and lineage.continues(saved, folder):
        return
    if saved is not None and lineage.comes_from(folder):
        raise InputError(
            f"{folder} has changed since this analysis was opened, and saving would lose that "
            "change; open it again, or pass force=True."
        )
    # The manifest speaks for a model that cannot be read, such as one of a newer version.
    n_edits = len(saved.edits) if saved is not None else n_recorded
    if n_edits and (folder / MODEL).exists():
        raise InputError(
            f"{folder} holds topics that were edited, and replacing them would lose the edits; "
            "name another folder, or pass --force (in Python, force=True)."
        )


def _saved_revision(folder: Path) -> Revision | None:
    """Return the revision in a folder, from the model itself, or None if that cannot be read."""
    try:
        with silenced():
            # Any tokenizer stands in for a user's own, since no text is read here.
            model = load(folder / MODEL, tokenizer=str.split)
    except InputError:
        return None
    if not isinstance(model, TopicEstimator):
        return None
    try:
        state = read_state(folder / STATE)
    except InputError:
        return Revision.of(model, {})
    return Revision.of(model, state.stability, state.corrections)


def _remove_if_empty(folders: list[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
