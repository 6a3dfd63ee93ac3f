"""The files that paths and patterns name, less hidden files and topicsieve's own results."""

import glob
import re
from collections import defaultdict
from os import PathLike
from pathlib import Path

from topicsieve.errors import InputError, warn
from topicsieve.readers.columns import listed
from topicsieve.readers.source import Paths

# The files that mark a results folder and a stored corpus.
MANIFEST, STORE_CONTENTS = ".topicsieve-run.json", "contents.topicsieve"
# The tables that a folder of results may hold, each as a CSV file.
RESULT_TABLES = (
    "documents", "topics", "subtopics", "findings", "groups", "periods", "outcomes", "scores",
    "categories", "passages",
)  # fmt: skip
# The files of a results folder, also as they are kept when a later run finds them changed.
_RESULT = re.compile(
    rf"({'|'.join(RESULT_TABLES)})(\.kept-\d+)*\.csv"
    r"|tables(\.kept-\d+)*\.xlsx|analysis(\.kept-\d+)*\.(parquet|cache|zip)"
)
# A report's title ends so, within its first bytes.
_REPORT_MARK, _REPORT_HEAD = " · topicsieve</title>".encode(), 2**14
# Besides names that start with a dot: Office's lock files, and what file managers leave behind.
_HIDDEN = re.compile(r"\..*|~\$.*|~\w+\.tmp|thumbs\.db|desktop\.ini|__macosx|icon\r", re.IGNORECASE)


class LeftOut:
    """The files that were not read, by reason, for one warning about them all."""

    # The number of reasons that the warning spells out, and of names with each.
    _MOST_REASONS, _MOST_NAMES = 10, 3
    _OURS = "was written by topicsieve."

    def __init__(self) -> None:
        self._names: dict[str, list[str]] = defaultdict(list)

    def add(self, name: str, reason: str) -> None:
        """Record a file, with the rest of a sentence that starts with its name."""
        self._names[reason].append(name)

    def add_results(self, name: str) -> None:
        """Record a file or a folder that topicsieve wrote."""
        self.add(name, self._OURS)

    def summary(self) -> str | None:
        """Count the user's own files, without their names, for a report that others may see."""
        n_files = len(self) - len(self._names.get(self._OURS, ()))
        return f"{n_files:,} file{'s' * (n_files > 1)}" if n_files else None

    def __len__(self) -> int:
        return sum(map(len, self._names.values()))

    def __str__(self) -> str:
        reasons = sorted(self._names.items(), key=lambda item: -len(item[1]))
        shown = [
            f"{first} {reason}" + (f" Likewise {listed(rest, self._MOST_NAMES)}." if rest else "")
            for reason, (first, *rest) in reasons[: self._MOST_REASONS]
        ]
        others = [name for _, names in reasons[self._MOST_REASONS :] for name in names]
        return " ".join(shown + [f"For other reasons: {listed(others)}."] * bool(others))

    def report(self, place: str) -> None:
        """Warn of what was left out, if anything was."""
        if self:
            what = "files or folders were" if len(self) > 1 else "file or folder was"
            warn(f"In {place}, {len(self):,} {what} left out. {self}")


def expand_paths(paths: Paths) -> list[Path]:
    """Return the files and folders that these paths and patterns name, a pattern's by name.

    A shell turns ``notes/*`` into a list, so a list is sifted as a pattern's matches are.
    """
    entries = [paths] if isinstance(paths, str | PathLike) else list(paths)
    found: list[Path] = []
    for entry in entries:
        path = Path(entry).expanduser()
        if str(entry) and (str(path) == "-" or path.exists()):
            found.append(path)
        elif matches := _matches(str(path)) if str(entry) else []:
            found += matches
        else:
            raise InputError(f"There is no file {entry}. Check the name and the folder.")
    if not found:
        raise InputError("No file was named; give at least one.")
    if len(found) == len(entries) == 1 and found[0] == Path(entries[0]).expanduser():
        return found

    found = [path for path in found if not path.name.startswith("~$")]
    ours = [path for path in found if _is_ours(path) or is_stored_corpus(path.parent)]
    # Nobody names the table of documents, and nothing else of ours, by accident.
    named = {Path(entry).name for entry in entries}
    if {path.name for path in ours} == {"documents.csv"} and "documents.csv" in named:
        ours = []
    left_out = LeftOut()
    for path in ours:
        left_out.add_results(str(path))
    if len(ours) == len(found):
        raise InputError(f"There are no documents in {listed(list(map(str, entries)))}. {left_out}")
    left_out.report("the input")
    skipped = set(ours)
    return [path for path in found if path not in skipped]


def files_below(folder: Path, left_out: LeftOut) -> list[Path]:
    """Return the files below a folder, in order of their paths."""
    files: list[Path] = []
    folders = [folder]
    while folders:
        try:
            entries = list((current := folders.pop()).iterdir())
        except OSError as error:
            left_out.add(current.name, f"cannot be read: {error.strerror}.")
            continue
        for path in entries:
            name = path.relative_to(folder).as_posix()
            if _HIDDEN.fullmatch(path.name):
                continue
            if _is_ours(path):
                left_out.add_results(name)
            elif path.is_file():
                files.append(path)
            elif path.is_dir() and not path.is_symlink():
                folders.append(path)
            else:
                left_out.add(name, "is a link or a device, which is not followed.")
    return sorted(files)


def is_stored_corpus(folder: str | PathLike[str]) -> bool:
    """Tell whether a folder holds a stored corpus."""
    return (Path(folder) / STORE_CONTENTS).is_file()


def is_report(path: Path) -> bool:
    """Tell whether a file is one of our reports, under whatever name."""
    try:
        with path.open("rb") as file:
            return _REPORT_MARK in file.read(_REPORT_HEAD)
    except OSError:
        return False


def _matches(pattern: str) -> list[Path]:
    """Return a pattern's matches. "**" lists a folder beside its files, which count only once."""
    paths = sorted(map(Path, glob.glob(pattern, recursive=True)))  # noqa: PTH207
    return [path for path in paths if not ("**" in pattern and path.is_dir())]


def _is_ours(path: Path) -> bool:
    """Tell whether topicsieve wrote a file, or most of a folder."""
    if path.suffix in (".html", ".htm"):
        return is_report(path)
    if _RESULT.fullmatch(path.name):
        return _holds_results(path.parent)
    if not path.is_dir():
        return path.suffix == ".topicsieve"
    if _holds_results(path):
        # Results may have been written into a folder of documents, which is then still read.
        entries = [entry for entry in path.iterdir() if not _HIDDEN.fullmatch(entry.name)]
        return 2 * sum(map(_is_ours, entries)) >= len(entries)
    return is_stored_corpus(path)


def _holds_results(folder: Path) -> bool:
    """A copy of a results folder may lack the hidden manifest."""
    if (folder / MANIFEST).is_file():
        return True
    return (folder / "model.topicsieve").is_file() and any(map(is_report, folder.glob("*.html")))
