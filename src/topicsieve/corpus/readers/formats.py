"""Telling a file's format from its name and its first lines."""

import json
import re
from itertools import islice

from topicsieve.corpus.readers.dialect import QUOTED, sample_rows
from topicsieve.corpus.readers.files import LONGEST_CELL, InputFile
from topicsieve.errors import InputError

FORMATS = ("csv", "excel", "jsonl", "json", "parquet", "lines", "mallet", "vw", "uci", "mm", "ldac")

_BY_SUFFIX = {
    ".csv": "csv", ".tsv": "csv", ".tab": "csv", ".psv": "csv", ".mallet": "mallet", ".vw": "vw",
    ".uci": "uci", ".mm": "mm", ".mtx": "mm", ".blei": "ldac", ".ldac": "ldac", ".lda-c": "ldac",
}  # fmt: skip
_BY_MAGIC = {b"PK\x03\x04": "excel", b"\xd0\xcf\x11\xe0": "excel", b"PAR1": "parquet"}
_UNREADABLE = (b"%PDF", b"\x89PNG", b"\xff\xd8\xff", b"SQLite format", b"\x28\xb5\x2f\xfd")
_SNIFFED_LINES = 20
_TEXT_NAMES = ("text", "answer", "body", "comment", "description", "feedback", "message", "review")

_UCI = re.compile(r"(\s*\d+\s*\n){3}\s*\d+\s+\d+\s+\S+\s*")
_LDAC = re.compile(r"\d+( \d+:\S+)*")
_WEIGHTED = re.compile(r"\S+( [^\s:]+:[\d.]+)+")
_MODALITY = re.compile(r"[^\s|,;]+\s(?:[^|]*\s)?\|+[@\w]")


def detect_format(file: InputFile, *, has_columns: bool) -> str:
    """Return one of ``FORMATS``. ``has_columns`` says that the user has named a column."""
    with file.binary() as stream:
        magic = stream.read(16)
    if binary := next((form for start, form in _BY_MAGIC.items() if magic.startswith(start)), None):
        return binary
    if magic.startswith(_UNREADABLE):
        raise InputError(f"{file.name} is not a text file; docs/input.md lists the formats.")
    if file.suffixes[-1:] == [".json"] and magic.startswith(b"[{"):  # Its one line may be vast.
        return "json"
    with file.text() as stream:
        every_line = iter(lambda: stream.readline(LONGEST_CELL), "")
        lines = list(islice((line for line in every_line if line.strip()), _SNIFFED_LINES))
    if not lines:
        raise InputError(f"{file.name} is empty.")

    suffixes = [suffix for suffix in file.suffixes if suffix != ".txt"]
    suffix = suffixes[-1] if suffixes else ""
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    if suffix in (".json", ".jsonl", ".ndjson") or re.match(
        r'\s*(\[\s*(\{|$)|\{\s*("|$))', lines[0]
    ):
        return _json_form(lines, by_line=suffix in (".jsonl", ".ndjson"))
    if lines[0].lower().startswith("%%matrixmarket"):
        return "mm"
    data = [line for line in lines if not line.startswith("%")]
    if file.path.name.startswith("docword") or _UCI.fullmatch("".join(data[:4])):
        return "uci"
    if _most(_LDAC, lines) and any(":" in line for line in lines):
        return "ldac"
    if _most(_WEIGHTED, lines) or 2 * sum(bool(_MODALITY.match(line)) for line in lines) >= len(
        lines
    ):
        return "vw"
    return "csv" if has_columns or _is_table(sample_rows(file)) else "lines"


def _most(pattern: re.Pattern[str], lines: list[str]) -> bool:
    """One malformed line must not change the format, or it would never be reported."""
    starts = (" ".join(line.split(None, 50)[:50]) for line in lines)
    return 2 * sum(bool(pattern.fullmatch(start)) for start in starts) >= len(lines)


def _json_form(lines: list[str], *, by_line: bool) -> str:
    try:
        json.loads(lines[0], strict=False)
    except (ValueError, RecursionError):
        opens_value = lines[0].lstrip().startswith("[") or lines[0].strip() == "{"
        return "json" if opens_value or not by_line else "jsonl"
    whole = not by_line or re.match(r"\s*\[\s*\{", lines[0])
    return "json" if len(lines) == 1 and whole else "jsonl"


def _is_table(lines: list[str]) -> bool:
    """Tell a header of names, or columns set apart by tabs, from a first sentence with commas."""
    if 2 * sum("\t" in line.strip() for line in lines) > len(lines):
        return True
    if not lines:
        return False
    if lines[0].strip().lower() in _TEXT_NAMES or lines[0].startswith("sep="):
        return True
    if lines.count(QUOTED) > (0 if len(lines[0].split()) == 1 else len(lines) // 2):
        return True
    for start, line in enumerate(lines[:5]):
        for separator in ",;|":
            names, below = line.strip().split(separator), lines[start:]
            tight = (
                len(names) > 1 and not re.search(r"\d,\d", line) and (not start or len(below) > 2)
            )
            spaced = all(name.startswith(" ") for name in names[1:])
            tight &= not spaced or any(name.strip().lower() in ("id", "text") for name in names)
            wide = sum(other.count(separator) >= len(names) - 1 for other in below)
            if (
                tight
                and all(len(name.split()) <= 4 for name in names)
                and 2 * wide > len(below) > 1
            ):
                return True
    return False
