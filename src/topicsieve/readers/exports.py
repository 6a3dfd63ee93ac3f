"""Files of records that other programs export: references, mail and chats."""

import io
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import chain, pairwise

import polars as pl

from topicsieve.errors import InputError, warn
from topicsieve.readers.files import InputFile
from topicsieve.readers.parsers import chats, mail, references
from topicsieve.readers.records import record_tables
from topicsieve.readers.source import path_text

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
    context = {"channel": path_text(folder.name)}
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
