"""Files that are one document each: plain text, HTML, Word, PDF and a mail message."""

from collections.abc import Callable, Iterator

import polars as pl

from topicsieve.readers.files import LONGEST_CELL, InputFile, too_long
from topicsieve.readers.parsers import Record, documents, mail
from topicsieve.readers.records import record_tables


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
