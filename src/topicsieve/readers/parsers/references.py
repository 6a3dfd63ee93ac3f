"""Exports of literature databases: RIS, Web of Science, PubMed and BibTeX."""

import logging
import re
from collections.abc import Mapping
from functools import lru_cache

from topicsieve.errors import InputError
from topicsieve.readers.parsers import Record

# For each format, the tags or fields that may hold each column, the preferred one first.
_FIELDS = {
    "ris": {
        "id": "ID", "type": "TY", "title": "TI T1 CT BT", "abstract": "AB N2", "authors": "AU A1",
        "year": "PY Y1 DA", "journal": "JF T2 JO JA", "keywords": "KW", "doi": "DO",
    },
    "wos": {
        "id": "UT", "type": "DT PT", "title": "TI", "abstract": "AB", "authors": "AU AF",
        "year": "PY EA", "journal": "SO", "keywords": "DE ID", "doi": "DI", "cited": "TC",
    },
    "pubmed": {
        "id": "PMID", "type": "PT", "title": "TI BTI", "abstract": "AB OAB", "authors": "FAU AU",
        "year": "DP", "journal": "JT TA", "keywords": "OT", "mesh": "MH", "doi": "AID LID",
    },
    "bibtex": {
        "id": "ID", "type": "ENTRYTYPE", "title": "title", "abstract": "abstract",
        "authors": "author editor", "year": "year date", "doi": "doi",
        "journal": "journal journaltitle booktitle", "keywords": "author_keywords keywords",
    },
}  # fmt: skip
# Columns in which each line is an item. Web of Science wraps its keywords, as it does a title.
_LISTS = ("type", "authors", "keywords", "mesh")
# The part of a field that a column keeps.
_PARTS = {"year": re.compile(r"\d{4}"), "doi": re.compile(r"10\.\d{4,}/\S+")}
_FIRST_LINES = {"ris": r"(?m)^TY  -", "wos": r"(?m)^PT ", "pubmed": r"(?m)^PMID-"}
# A LaTeX command with its argument, such as \"u or \emph{up}.
_COMMAND = re.compile(r"\\(?:[a-zA-Z]+ ?|.)(?:\{[^{}]*\}|\\i\b|\w)?")


def tagged_records(text: str, form: str, name: str) -> list[Record]:
    """Return a record for each reference in a file of the format "ris", "wos" or "pubmed"."""
    import rispy

    class PubMedParser(rispy.RisParser):  # type: ignore[no-any-unimported, unused-ignore]
        START_TAG, END_TAG = "PMID", "END"

        def parse_line(self, line: str) -> tuple[str, str] | tuple[None, str]:
            return (
                (line[:4].strip(), line[5:].strip()) if line[4:5] == "-" else (None, line.strip())
            )

    # Joined exports have several byte-order marks, and a word processor changes spaces and dashes.
    text = text.replace("\ufeff", "").replace("\xa0", " ")
    text = re.sub(r"(?m)^([A-Z][A-Z\d ]{3})\u2013", r"\1-", text)
    if re.search(r"(?m)^TY - ", text):  # Some sites write one space for the standard's two.
        text = re.sub(r"(?m)^([A-Z][A-Z\d]) -", r"\1  -", text)
    if form == "ris":  # An editor that trims lines may take the dash of the closing tag too.
        text = re.sub(r"(?m)^ER *$", "ER  -", text)
    if form == "pubmed":  # Its records have no closing tag, and long values are wrapped.
        text = re.sub(r"\n(?=PMID-)|\Z", "\nEND -\n", text).replace("\n      ", " ")
    tags = " ".join(_FIELDS[form].values()).split()
    entries = rispy.loads(
        re.sub(r"\n\s*\n", "\n", text),
        implementation={"ris": rispy.RisParser, "wos": rispy.WokParser, "pubmed": PubMedParser}[
            form
        ],
        mapping=dict(zip(tags, tags, strict=True)),
        list_tags=tags,
        delimiter_tags_mapping={},
        skip_unknown_tags=True,
    )
    n_started = len(re.findall(_FIRST_LINES[form], text))
    if len(entries) < n_started:
        raise InputError(
            f'{name} starts {n_started:,} references, but closes only {len(entries):,} with "ER": '
            "it is damaged or cut short. Export it again."
        )
    return [_record(entry, form) for entry in entries]


def bibtex_records(text: str, name: str) -> list[Record]:
    """Return a record for each entry, with LaTeX's accents and markup as plain text."""
    from bibtexparser.entrypoint import parse_string
    from bibtexparser.middlewares import RemoveEnclosingMiddleware
    from bibtexparser.model import Entry, ParsingFailedBlock

    logging.getLogger("bibtexparser").setLevel(logging.ERROR)
    library, records = parse_string(text), []
    for block in library.blocks:
        entry = block
        if isinstance(block, ParsingFailedBlock):
            # An entry that only repeats a key or a field is whole. Databases export many such.
            if block.ignore_error_block is None:
                raise InputError(
                    f"The entry in line {(block.start_line or 0) + 1} of {name} is damaged or cut "
                    "short. Check its braces and commas, or export it again."
                )
            entry = block.ignore_error_block
            RemoveEnclosingMiddleware().transform_block(entry, library)
        if isinstance(entry, Entry):
            fields = {field.key.lower(): [_plain(str(field.value))] for field in entry.fields}
            for people in fields.keys() & {"author", "editor"}:
                fields[people] = fields[people][0].split(" and ")
            keys = {"ID": [entry.key], "ENTRYTYPE": [entry.entry_type]}
            records.append(_record(fields | keys, "bibtex"))
    return records


def _record(entry: Mapping[str, str | list[str]], form: str) -> Record:
    record: Record = {}
    for column, tags in _FIELDS[form].items():
        lines = next((entry[tag] for tag in tags.split() if any(entry.get(tag, ""))), "")
        is_list = column in _LISTS and (form, column) != ("wos", "keywords")
        value = lines if isinstance(lines, str) else ("; " if is_list else " ").join(lines)
        if column in _PARTS:
            value = "".join(_PARTS[column].findall(value)[:1])
        record[column] = " ".join(value.split()) or None
    return record


def _plain(latex: str) -> str:
    text = _COMMAND.sub(lambda command: _command_text(command[0]), latex)
    return " ".join(text.replace("{", "").replace("}", "").replace("~", " ").split())


@lru_cache(maxsize=10_000)
def _command_text(command: str) -> str:
    """Convert one command. In a whole abstract, a bare "%" would hide the rest as a comment."""
    from pylatexenc.latex2text import LatexNodes2Text

    try:
        return LatexNodes2Text().latex_to_text(re.sub(r"(?<!\\)([%&])", r"\\\1", command))
    except (AttributeError, IndexError, KeyError, TypeError, ValueError):  # It lacks an argument.
        return " "
