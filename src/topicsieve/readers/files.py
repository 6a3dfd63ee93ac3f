"""Opening a file: unpacking it within limits, and decoding its bytes."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO, Any

from topicsieve.errors import InputError, warn
from topicsieve.readers.encodings import EXAMINED, guess_encoding
from topicsieve.readers.sandbox import OverLimits, ParserFailed, Result, Sandbox
from topicsieve.readers.source import ReadOptions, file_name

# What a parser is given: a file's bytes or text, or some of a mailbox's messages.
Content = bytes | str | list[bytes]

# The limits in docs/input.md. A long novel has 3 million characters, and text packs about 4 to 1.
LONGEST_CELL = 50_000_000
MOST_NAMES = 2000
_LARGEST_PARSED = 500 * 2**20
_ALWAYS_UNPACKED = 256 * 2**20
_MOST_UNPACKED_PER_BYTE = 200

_CHUNK = 2**20
_UNPACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"\xfd7zXZ": lzma.open}
_UNPACKERS |= {b"BZh%d1AY" % level: bz2.open for level in range(1, 10)}
_PACKED_SUFFIXES = (".gz", ".bz2", ".xz", ".zip")

# The number of words that a warning quotes to show how a file was decoded.
_QUOTED_WORDS = 5
_NON_ASCII_WORD = re.compile(r"[A-Za-z]{0,20}[^\0-\x7f][^\0-@\[-`{-\x7f]{0,20}")
_NAME_THE_ENCODING = "Save the file as UTF-8, or name its encoding with encoding (--encoding)."


class InputFile:
    """A file, or standard input for "-", with the options and the sandbox for reading it."""

    def __init__(self, path: Path, options: ReadOptions, sandbox: Sandbox) -> None:
        self.path, self.name = path, file_name(path)
        self.options, self.sandbox = options, sandbox
        self.left_out: list[str] = []  # What a reader passed over, in words that quote no cell.
        self.sheet: str | None = None  # The one that was read, of a workbook.
        self._content: bytes | None = None
        if str(path) == "-":
            self._content = sys.stdin.buffer.read()
        elif not path.is_file():  # A pipe can be read only once.
            with self._explained():
                self._content = path.read_bytes()

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        """Open the unpacked bytes."""
        with (
            self._explained(),
            self.path.open("rb") if self._content is None else io.BytesIO(self._content) as raw,
        ):
            magic = raw.read(8)
            raw.seek(0)
            unpack = next((f for start, f in _UNPACKERS.items() if magic.startswith(start)), None)
            if magic.startswith(b"PK") and self.path.suffix.lower() == ".zip":
                unpack = self._only_member
            if unpack is None:
                yield raw
            else:
                yield io.BufferedReader(_Unpacked(unpack(raw), raw, self.name))

    @contextmanager
    def text(self, newline: str | None = None) -> Iterator[IO[str]]:
        """Open the text, without its byte-order mark."""
        codec = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        with self.binary() as stream, io.TextIOWrapper(stream, codec, newline=newline) as text:
            try:
                yield text
            except UnicodeError as error:
                raise self._undecodable(self.encoding) from error

    def head(self, size: int) -> bytes:
        """Return the first ``size`` unpacked bytes, or with -1 all of them."""
        with self.binary() as stream:
            return stream.read(size)

    def first_lines(self, n_lines: int) -> list[str]:
        """Return the first lines that are not blank, and refuse a file that has none."""
        with self.text() as stream:
            lines = iter(lambda: stream.readline(LONGEST_CELL), "")
            if found := list(islice(filter(str.strip, lines), n_lines)):
                return found
        raise InputError(f"{self.name} is empty.")

    def line_blocks(self, size: int) -> Iterator[tuple[int, list[str]]]:
        """Yield the number of a line, from 1, with the ``size`` lines that start there."""
        with self.text() as stream:
            number = 1
            while lines := list(islice(stream, size)):
                if max(map(len, lines)) > LONGEST_CELL:
                    longest = lines.index(max(lines, key=len))
                    raise too_long(f"Line {number + longest} of {self.name}")
                yield number, lines
                number += len(lines)

    def text_blocks(self, size: int, skipped: int) -> Iterator[tuple[int, str]]:
        """Yield the number of a line, from 1, with whole lines of about ``size`` characters."""
        with self.text() as stream:
            number = 1 + len(list(islice(stream, skipped)))
            while block := stream.read(size):
                block += stream.readline(LONGEST_CELL)
                yield number, block
                number += block.count("\n")

    def whole_bytes(self) -> bytes:
        """Return all the bytes, for a parser that needs them at once."""
        self._check_parsable()
        return self.head(-1)

    def whole_text(self) -> str:
        """Return all the text, for a parser that needs it at once."""
        self._check_parsable()
        with self.text() as stream:
            return stream.read()

    def parse(self, parser: Callable[..., Result], content: Content, *more: Any) -> Result:
        """Return ``parser(content, *more)`` from the sandbox, or say that the file is damaged."""
        try:
            return self.sandbox.run(parser, content, *more, size=self.unpacked_size(content))
        except ParserFailed as error:
            cause = "is damaged or cut short"
            if isinstance(error, OverLimits):
                cause = "is damaged: it takes far more memory or time than its size should"
            raise InputError(f"{self.name} {cause}. Save or export it again.") from error

    def unpacked_size(self, content: Content) -> int:
        """Return the size of the content, or of its parts if it is a zip, as Office files are."""
        if isinstance(content, list):
            return sum(map(len, content))
        if isinstance(content, str) or not content.startswith(b"PK"):
            return len(content)
        try:
            size = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist())
        except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
            raise ParserFailed from error
        _check_unpacked(self.name, size, len(content))
        return size

    @cached_property
    def encoding(self) -> str:
        """The stated encoding, or else chardet's guess."""
        name = self.options.encoding or self._checked_guess()
        try:
            b"\0\0\0\0".decode(name)
        except (LookupError, ValueError) as error:
            raise InputError(f'There is no encoding "{name}"; try utf-8 or cp1252.') from error
        return codecs.lookup(name).name.removesuffix("-sig")

    @property
    def guessed(self) -> bool:
        """Whether the encoding is a code page that nobody named. No file states its own."""
        return not (self.options.encoding or self.encoding.startswith("utf"))

    def report_guess(self, n_alike: int = 0) -> None:
        """Show the first words that a guessed encoding decides, since only the user can tell."""
        if not self.guessed:
            return
        lines: dict[str, int] = {}
        for number, word in self._non_ascii_words(self.encoding):
            lines.setdefault(word, number)
            if len(lines) == _QUOTED_WORDS:
                break
        words = ", ".join(f'"{word}" (line {number})' for word, number in lines.items())
        others = f", and so were {n_alike:,} more files" if n_alike else ""
        warn(
            f"{self.name} is not Unicode, so it was read as {self.encoding}, which is a guess"
            f"{others}. That gives {words}. Are these wrong? {_NAME_THE_ENCODING}"
        )

    def _checked_guess(self) -> str:
        content = self.head(EXAMINED + 1)  # One more byte tells chardet that the file goes on.
        if (found := guess_encoding(content)) is None:
            raise InputError(f"{self.name} is not a text file; docs/input.md lists the formats.")
        if not found.lower().startswith("utf") and _is_mostly_utf8(content):
            raise self._undecodable("utf-8")  # Any code page would garble all but the stray bytes.
        return found

    def _undecodable(self, encoding: str) -> InputError:
        bad = (number for number, word in self._non_ascii_words(encoding) if "\ufffd" in word)
        return InputError(
            f"Line {next(bad, 1)} of {self.name} is not {encoding} text. {_NAME_THE_ENCODING}"
        )

    def _non_ascii_words(self, encoding: str) -> Iterator[tuple[int, str]]:
        """Yield each word that holds more than ASCII, with its line. A bad byte is U+FFFD."""
        codec = encoding + "-le" * (encoding in ("utf-16", "utf-32"))
        with self.binary() as stream, io.TextIOWrapper(stream, codec, errors="replace") as lines:
            for number, line in enumerate(lines, 1):
                if not line.isascii():
                    yield from ((number, word[0]) for word in _NON_ASCII_WORD.finditer(line))

    def _check_parsable(self) -> None:
        if self._content is None and self.path.stat().st_size > _LARGEST_PARSED:
            raise InputError(
                f"{self.name} is larger than the limit of {_LARGEST_PARSED >> 20} MB for its "
                "format. Export it in parts, or as CSV."
            )

    def _only_member(self, packed: IO[bytes]) -> IO[bytes]:
        archive = zipfile.ZipFile(packed)
        members = [
            member
            for member in archive.infolist()
            if not member.is_dir() and not member.filename.startswith("__MACOSX/")
        ]
        if len(members) != 1 or members[0].flag_bits & 1:
            raise InputError(
                f"{self.name} must hold one file, without a password. Unpack it, and name the "
                "folder."
            )
        return archive.open(members[0])

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
            reason = getattr(error, "strerror", None) or f"it is damaged or cut short ({error})"
            raise InputError(f"{self.name} cannot be read: {reason}.") from error


def suffixes(path: Path) -> list[str]:
    """Return a name's suffixes in lower case, without that of the packing."""
    return [part for part in map(str.lower, path.suffixes) if part not in _PACKED_SUFFIXES]


def too_long(place: str) -> InputError:
    """Return the error for an oversized cell or line."""
    return InputError(
        f"{place} is longer than the limit of {LONGEST_CELL:,} characters. Split it into parts."
    )


def check_names(names: Collection[str], source: str, kind: str) -> None:
    """Refuse too many different JSON keys or modalities.

    Each has a place in every row, so a new one on each row would take quadratic time and memory.
    """
    if len(names) > MOST_NAMES:
        *_, last = names
        raise InputError(
            f"{source} has more than the limit of {MOST_NAMES:,} different {kind}, such as "
            f'"{last:.60}". Use the same {kind} in each row, and save what varies as a value.'
        )


def _is_mostly_utf8(content: bytes) -> bool:
    """Tell whether more of the characters beyond ASCII are whole in UTF-8 than are not."""
    text = content.decode(errors="replace")
    return len(text) - len(text.encode("ascii", "ignore")) > 2 * text.count("\ufffd")


def _check_unpacked(name: str, unpacked: int, packed: int) -> None:
    if unpacked > max(_ALWAYS_UNPACKED, _MOST_UNPACKED_PER_BYTE * packed):
        raise InputError(
            f"{name} unpacks to over {_ALWAYS_UNPACKED >> 20} MB and over "
            f"{_MOST_UNPACKED_PER_BYTE} times its size, which is the limit. If you trust it, "
            "unpack it or save it as CSV first."
        )


class _Unpacked(io.RawIOBase):
    """A stream that is unpacked as it is read, up to the limit."""

    def __init__(self, unpacked: IO[bytes], packed: IO[bytes], name: str) -> None:
        self._unpacked, self._packed, self._name = unpacked, packed, name

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._unpacked.read(len(buffer))
        _check_unpacked(self._name, self._unpacked.tell(), self._packed.tell())
        buffer[: len(data)] = data
        return len(data)

    def readall(self) -> bytes:
        return b"".join(iter(lambda: self.read(_CHUNK), b""))
