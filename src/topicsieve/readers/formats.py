"""The formats that are read: one entry for each, with its reader and the marks that it is known by.

`detection` tries the entries in their order, and knows the few that need more than a mark.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Literal, NamedTuple

import polars as pl

from topicsieve.readers import counts, delimited, exports, records, spreadsheets
from topicsieve.readers.files import InputFile
from topicsieve.readers.parsers import Record
from topicsieve.readers.parsers.mail import FIELD_NAME, FROM_LINE
from topicsieve.readers.single_documents import (
    html_document,
    mail_document,
    office_document,
    pdf_document,
    plain_document,
    read_one,
)

Block = pl.DataFrame | counts.Bags
Kind = Literal["table", "lines", "document", "page", "mailbox", "references", "chat", "counts"]


class Format(NamedTuple):
    """How the files of one format are recognised and read.

    Attributes
    ----------
    kind : str
        What a file holds, which decides how it is read beside files of other formats. A "page" is
        a table or a document.
    read : callable
        Yields a file's blocks.
    suffixes, aliases : str
        The endings of its files' names, and its other names as an option, with spaces between.
    signature : str
        A pattern for the start of the text or, if the format is ``binary``, of the bytes.
    binary : bool
        Whether the bytes are something other than text in one encoding.
    json_keys : tuple of str
        Patterns that all occur near the start of a JSON file of this format.
    text_column : str or None
        The usual text, where several columns hold words.
    as_document : callable or None
        Returns a whole file as one record, which is how a folder's files are read.
    """

    kind: Kind
    read: Callable[[InputFile], Iterable[Block]]
    suffixes: str = ""
    signature: str = ""
    binary: bool = False
    aliases: str = ""
    json_keys: tuple[str, ...] = ()
    text_column: str | None = None
    as_document: Callable[[InputFile], Record] | None = None

    @property
    def is_export(self) -> bool:
        """Whether it is another program's list of references or messages."""
        return self.kind in ("mailbox", "references", "chat")


MAIL_TEXT = "subject+text"


def _document(read: Callable[[InputFile], Record], suffixes: str = "") -> Format:
    table = partial(read_one, read=read)
    return Format("document", table, suffixes, binary=True, as_document=read)


def _references(name: str, suffixes: str, signature: str, aliases: str = "") -> Format:
    read, text = partial(exports.read_references, form=name), "title+abstract"
    return Format("references", read, suffixes, signature, aliases=aliases, text_column=text)


def _chat(name: str, *json_keys: str) -> Format:
    return Format("chat", partial(exports.read_chat, form=name), json_keys=json_keys)


FORMATS = {
    "csv": Format("table", delimited.read_delimited, ".csv .tsv .tab .psv", aliases="tsv"),
    # Programs give the suffix .xls to CSV and HTML too, so only the first bytes tell.
    "excel": Format(
        "table",
        spreadsheets.read_workbook,
        signature=r"PK\x03\x04|\xd0\xcf\x11\xe0",
        binary=True,
        aliases="xlsx xls",
    ),
    "json": Format("table", records.read_json, ".json"),
    "jsonl": Format("table", records.read_json_lines, ".jsonl .ndjson", aliases="ndjson"),
    "parquet": Format("table", records.read_parquet, ".parquet", "PAR1", binary=True),
    "lines": Format("lines", records.read_lines, aliases="txt"),
    "mallet": Format("lines", records.read_mallet, ".mallet"),
    "html": Format(
        "page",
        spreadsheets.read_html,
        ".html .htm .xhtml",
        r"(?is)(?:<\?xml[^>]*>\s*|<!--.*?-->\s*)*+<(?:!doctype html|html|head|meta|table)\b",
        as_document=html_document,
    ),
    "document": _document(plain_document)._replace(binary=False),
    "word": _document(office_document, ".docx .odt")._replace(aliases="docx"),
    "pdf": _document(pdf_document, ".pdf")._replace(signature="%PDF-"),
    "eml": _document(mail_document, ".eml")._replace(text_column=MAIL_TEXT),
    "mbox": Format(
        "mailbox",
        exports.read_mailbox,
        ".mbox",
        rf"\s*{FROM_LINE}{FIELD_NAME}",
        binary=True,
        text_column=MAIL_TEXT,
    ),
    # A provider may put a few lines above its records.
    "ris": _references("ris", ".ris", r"(?:.*\n){0,10}?TY  ?- .*\n+[A-Z][A-Z0-9]  ?-"),
    "wos": _references("wos", ".ciw", r"FN .*\nVR |PT [A-Z]\n[A-Z][A-Z0-9] "),
    "pubmed": _references("pubmed", ".nbib", r"PMID- \d", "nbib medline"),
    "bibtex": _references(
        "bibtex", ".bib .bibtex", r"(?:.*\n){0,10}?@[A-Za-z]+\s*\{[^,\n]*,\s*[\w-]+\s*=", "bib"
    ),
    "whatsapp": _chat("whatsapp"),
    "zoom": _chat("zoom"),
    "slack": _chat("slack", r'"type":\s*"message"', r'"ts":\s*"', r"\A\["),
    "teams": _chat(
        "teams", r'"messageType":', r'"createdDateTime":', r'"body":\s*\{', r'\A\[|"value":\s*\['
    ),
    "skype": _chat("skype", r'"conversations":', r'"MessageList":', r'"originalarrivaltime":'),
    "telegram": _chat(
        "telegram",
        r'"(?:messages|personal_information)":',
        r'"(?:from_id|actor_id|date_unixtime)":',
        r'"date":\s*"[\d-]{10}T',
    ),
    "discord": _chat("discord", r'"guild":', r'"channel":', r'"messages":'),
    "messenger": _chat("messenger", r'"participants":', r'"sender_name":', r'"timestamp_ms":'),
    "vw": Format("counts", counts.read_vowpal, ".vw"),
    "uci": Format("counts", partial(counts.read_triples, form="uci"), ".uci"),
    "mm": Format(
        "counts", partial(counts.read_triples, form="mm"), ".mm .mtx", "(?i)%%matrixmarket"
    ),
    "ldac": Format("counts", counts.read_ldac, ".blei .ldac .lda-c"),
}
BY_SUFFIX = {suffix: name for name, one in FORMATS.items() for suffix in one.suffixes.split()}
BY_NAME = {alias: name for name, one in FORMATS.items() for alias in (name, *one.aliases.split())}
