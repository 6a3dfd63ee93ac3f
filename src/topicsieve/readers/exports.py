"""Files of records that other programs export: references, mail and chats; and single documents."""

import io
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from itertools import chain, pairwise

import polars as pl

from topicsieve.errors import InputError, warn
from topicsieve.readers.files import LONGEST_CELL, InputFile, too_long
from topicsieve.readers.parsers import Record, chats, documents, mail, references
from topicsieve.readers.records import record_tables

# Bytes of a mailbox that go to the sandbox at a time, under one allowance of time and memory.
_MAIL_BLOCK = 2**18
# The limit in docs/input.md. Mail servers take 25 to 150 MB.
_LARGEST_MESSAGE = 200 * 2**20
_LONGEST_MAIL_LINE = 1000  # By RFC 5322.


def read_references(file: InputFile, form: str) -> Iterator[pl.DataFrame]:
    """Read a row for each reference in a file of the format "ris", "wos", "pubmed" or "bibtex"."""
    if form == "bibtex":
        records = file.parse(references.bibtex_records, file.whole_text(), file.name)
    else:
        records = file.parse(references.tagged_records, file.whole_text(), form, file.name)
    if not any(record["id"] for record in records):  # Most RIS files have no ids.
        for record in records:
            del record["id"]
    return record_tables(records, file)


def read_chat(file: InputFile, form: str) -> Iterator[pl.DataFrame]:
    """Read a row for each message in a chat."""
    # A Slack export has a folder for each channel, and the list of its users above them.
    folder = file.path.absolute().parent
    context = {"channel": folder.name}
    if form == "slack" and (users := folder.parent / "users.json").is_file():
        context[users.name] = InputFile(users, file.options, file.sandbox).whole_text()
    records, n_all = file.parse(chats.chat_records, file.whole_text(), form, context)
    if len(records) < n_all:
        file.left_out.append("the app's notices and messages without text")
        if form != "slack":  # It has a file for each day, which would give hundreds of warnings.
            warn(
                f"{n_all - len(records):,} of the {n_all:,} messages in {file.name} were left out, "
                "as they are the app's own notices or have no text."
            )
    return record_tables(records, file)


def read_mailbox(file: InputFile) -> Iterator[pl.DataFrame]:
    """Read a row for each message in an mbox file."""
    block: list[bytes] = []
    size = 0
    for message in _messages(file):
        block.append(message)
        size += len(message)
        if size > _MAIL_BLOCK or len(block) == file.options.block_rows:
            yield from record_tables(file.parse(mail.mail_records, block), file)
            block, size = [], 0
    yield from record_tables(file.parse(mail.mail_records, block), file)


def read_one(file: InputFile, read: Callable[[InputFile], Record]) -> Iterator[pl.DataFrame]:
    """Read a file that is one document as a table of one row, with its name as the id."""
    record = read(file)
    return record_tables([{"id": file.name} | record] if any(record.values()) else [], file)


def plain_document(file: InputFile) -> Record:
    """Return a text file as it stands."""
    return _text_record(file.whole_text(), file)


def html_document(file: InputFile) -> Record:
    """Return the text that a page shows."""
    return _text_record(file.parse(documents.html_text, file.whole_text()), file)


def office_document(file: InputFile) -> Record:
    """Return the text of a Word or OpenDocument file."""
    return _text_record(file.parse(documents.office_text, file.whole_bytes()), file)


def pdf_document(file: InputFile) -> Record:
    """Return the text of a PDF file."""
    return _text_record(file.parse(documents.pdf_text, file.whole_bytes(), file.name), file)


def mail_document(file: InputFile) -> Record:
    """Return a message's text with its further columns."""
    return file.parse(mail.mail_records, [file.whole_bytes()])[0]


def _text_record(text: str, file: InputFile) -> Record:
    if len(text) > LONGEST_CELL:
        raise too_long(file.name)
    return {"text": text}


def _messages(file: InputFile) -> Iterator[bytes]:
    """Split a mailbox. The standard ``mailbox`` opens neither a packed file nor a stream."""
    message, from_line = bytearray(), re.compile(mail.FROM_LINE)
    # Latin-1 keeps each byte, while all three kinds of line end become one.
    with file.binary() as stream, io.TextIOWrapper(stream, "latin-1") as text:
        lines = iter(lambda: text.readline(_LARGEST_MESSAGE), "")
        first = next(filter(str.strip, lines), "").removeprefix(BOM_UTF8.decode("latin-1"))
        for line, following in pairwise(chain([first], lines, [""])):
            if from_line.match(line, 0, _LONGEST_MAIL_LINE) and re.match(
                mail.FIELD_NAME, following
            ):
                if message:
                    yield bytes(message)
                message.clear()
            elif not message:
                raise InputError(f'{file.name} is no mailbox: it must start with a "From " line.')
            message += line.encode("latin-1")
            if len(message) >= _LARGEST_MESSAGE:
                raise InputError(
                    f"A message in {file.name} is larger than the limit of "
                    f"{_LARGEST_MESSAGE >> 20} MB. Export the mailbox without it."
                )
    if message:
        yield bytes(message)
