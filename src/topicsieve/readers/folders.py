"""A folder: of documents, one to a file, or of the parts of one table."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from topicsieve.errors import InputError
from topicsieve.readers.detection import NotRead, marked_format
from topicsieve.readers.files import InputFile, suffixes
from topicsieve.readers.formats import BY_SUFFIX, FORMATS
from topicsieve.readers.parsers import mail
from topicsieve.readers.paths import LeftOut, files_below, is_stored_corpus
from topicsieve.readers.sandbox import Sandbox
from topicsieve.readers.source import ReadOptions, file_name, path_text

_TEXT_SUFFIXES = ("", ".txt", ".text", ".md", ".markdown", ".rst")
_DOCUMENTS = {name: one.as_document for name, one in FORMATS.items() if one.as_document}
# Files of these formats are a folder's content where they are no fewer than its documents. Other
# tables often only describe the documents beside them.
_EXPORTS = ["parquet", *(name for name, one in FORMATS.items() if one.is_export)]
_TABLES = [name for name, one in FORMATS.items() if one.kind == "table" and name not in _EXPORTS]
_REFERENCES = [name for name, one in FORMATS.items() if one.kind == "references"]
# Files that tell about a folder, such as a README or Spark's _SUCCESS, and do not decide its kind.
_ABOUT = re.compile(
    r"(?i)(read ?me|licen[cs]e)(\.\w+)?|_(success|(common_)?metadata|(committed|started)_\d+)"
)
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


class Folder:
    """The files below a folder, sorted into those that are read and those that are left out.

    Attributes
    ----------
    formats : dict of InputFile to str
        The format of each file to read.
    holds_documents : bool
        True if each file is a document, and False if the files are parts of one table.
    """

    def __init__(self, path: Path, options: ReadOptions, sandbox: Sandbox) -> None:
        self.path, self._options = path, options
        self.left_out = LeftOut()
        _refuse_special_folder(path)
        files = (InputFile(one, options, sandbox) for one in files_below(path, self.left_out))
        formats = {file: self._format(file) for file in files}
        if any(file.name.startswith("vocab.") for file in formats):
            raise InputError(f"{path} holds a vocabulary. Name the file of counts in it to read.")

        counts = Counter(form for file, form in formats.items() if not _ABOUT.fullmatch(file.name))
        n_documents = sum(counts[form] for form in _DOCUMENTS)
        exports = [form for form in _EXPORTS if counts[form] >= max(n_documents, 1)]
        tables = exports or [form for form in _TABLES if counts[form] and not n_documents]
        self.holds_documents = not tables
        wanted = [max(tables, key=counts.__getitem__)] if tables else list(_DOCUMENTS)
        if wanted[0] in _REFERENCES:  # Their columns are the same.
            wanted = _REFERENCES
        self.formats: dict[InputFile, str] = {}
        for file, form in formats.items():
            if form is None or (file.name.startswith("_") and _ABOUT.fullmatch(file.name)):
                continue
            if form in wanted:
                self.formats[file] = form
            else:
                main = "documents" if self.holds_documents else f"in {wanted[0]} format"
                own = "plain text" if form == "document" else f"in {form} format"
                reason = f"is {own}, where the others are {main}; read it on its own."
                self.left_out.add(self._name(file.path), reason)
        if not self.formats:
            raise self._nothing_read()

    @property
    def has_mail(self) -> bool:
        """Whether some of the documents are e-mail messages, which have a subject."""
        return "eml" in self.formats.values()

    def documents(self) -> Iterator[pl.DataFrame]:
        """Yield a row for each document, with its path as the id. A damaged file is left out."""
        columns = ["id", "folder", *(mail.COLUMNS if self.has_mail else ["text"])]
        guesses: dict[str, list[InputFile]] = defaultdict(list)
        files, size, n_read = list(self.formats.items()), self._options.block_rows, 0
        for start in range(0, len(files), size):
            rows = []
            for file, form in files[start : start + size]:
                path = file.path
                try:
                    record = _DOCUMENTS[form](file)
                except InputError as error:
                    self._leave_out(path, error)
                    continue
                if not FORMATS[form].binary and file.guessed:
                    guesses[file.encoding].append(file)
                record |= {"id": self._name(path), "folder": self._name(path.parent)}
                rows.append([record.get(column) for column in columns])
            n_read += len(rows)
            yield pl.DataFrame(rows, dict.fromkeys(columns, pl.String), orient="row")
        if not n_read:
            raise self._nothing_read()
        for first, *others in guesses.values():
            first.report_guess(len(others))

    def partition_values(self, file: Path) -> dict[str, str | None]:
        """Return the columns that Spark and Arrow keep in folders' names, as in "year=2024"."""
        pairs = (part.split("=", 1) for part in self._name(file.parent).split("/") if "=" in part)
        return {name: None if value == _HIVE_NULL else unquote(value) for name, value in pairs}

    def _format(self, file: InputFile) -> str | None:
        """Return a file's format, or None if it is left out."""
        path, suffix = file.path, "".join(suffixes(file.path)[-1:])
        try:
            form = marked_format(file)
        except InputError as error:
            if isinstance(error, NotRead) or suffix not in BY_SUFFIX:
                self._leave_out(path, error)
                return None
            return BY_SUFFIX[suffix]  # If it is part of a table, its error must stop the reading.
        if suffix in _TEXT_SUFFIXES or suffix[1:].isdecimal() or " " in suffix:
            # A note may well start with a brace, or with the lines "From:" and "Subject:".
            is_note = form in (None, *_TABLES) or (form == "eml" and suffix in _TEXT_SUFFIXES[1:])
            return "document" if is_note else form
        if form is None:
            self.left_out.add(self._name(path), f"ends in {suffix}, which is not read in a folder.")
        return form

    def _leave_out(self, path: Path, error: InputError) -> None:
        message, start = str(error), file_name(path) + " "
        reason = message.removeprefix(start) if message.startswith(start) else f"failed: {message}"
        self.left_out.add(self._name(path), reason)

    def _name(self, path: Path) -> str:
        return path_text(path.relative_to(self.path).as_posix())

    def _nothing_read(self) -> InputError:
        return InputError(f"{self.path} holds no file that can be read. {self.left_out}".strip())


def _refuse_special_folder(path: Path) -> None:
    if is_stored_corpus(path):
        raise InputError(f"{path} is a stored corpus; open it on its own, with StoredCorpus.")
    if (path / "_delta_log").is_dir():
        raise InputError(
            f"{path} is a Delta Lake table, whose parts include deleted rows. Export it as Parquet."
        )
