"""Opening a file: unpacking it within limits, and turning its bytes into text."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np

from topicsieve.errors import InputError, warn

# The limits in docs/input.md. A long novel has 3 million characters, and text packs about 4 to 1.
LONGEST_CELL = 50_000_000
_ALWAYS_UNPACKED = 256 * 2**20
_MOST_UNPACKED_PER_BYTE = 200

_CHUNK = 2**20
# Bytes that are parsed at a time. More would fall out of the cache between the steps.
_BLOCK = 2**21
_PACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"\xfd7zXZ": lzma.open}
_PACKERS |= {b"BZh%d1AY" % level: bz2.open for level in range(1, 10)}
_PACKED_SUFFIXES = (".gz", ".bz2", ".xz", ".zip")

# What spreadsheets and editors save. The rest of chardet's list only adds wrong guesses.
_ENCODINGS = """
    utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1250 cp1251 cp1252 cp1253 cp1254 cp1255
    cp1256 cp1257 cp1258 cp874 cp932 cp949 gb18030 big5 euc-jp koi8-r cp866 mac-roman
"""
# A few accents read well in several code pages. Far more files are in this one than in the others,
# and chardet has no option to say so: it takes "doesn't" with a curly mark for Mac Roman.
_ODDS = {"Windows-1252": 1.4}
# chardet ranks code pages by so many bytes, whatever its max_bytes is.
_EVIDENCE = 2**14
# Words that a message quotes to show how a file was decoded.
_QUOTED_WORDS = 5
_UNUSUAL_WORD = re.compile(r"[A-Za-z]{0,20}[^\0-\x7f][^\0-@\[-`{-\x7f]{0,20}")
_NAME_THE_ENCODING = "Save the file as UTF-8, or name its encoding with encoding (--encoding)."


class InputFile:
    """A file, or standard input for "-". With ``whole`` it is unpacked once, into memory."""

    def __init__(self, path: Path, encoding: str | None = None, *, whole: bool = True) -> None:
        self.path = path
        self.name = "standard input" if str(path) == "-" else path.name
        self._stated_encoding = encoding
        self._bytes: bytes | None = None
        if str(path) == "-":
            self._bytes = sys.stdin.buffer.read()
        elif not path.is_file():  # A pipe can be read only once.
            with self._explained():
                self._bytes = path.read_bytes()
        if whole:
            with self.binary() as stream:
                if isinstance(getattr(stream, "raw", None), _Unpacked):
                    self._bytes = stream.read()

    @property
    def suffixes(self) -> list[str]:
        """The name's suffixes in lower case, without that of the packing."""
        return [part for part in map(str.lower, self.path.suffixes) if part not in _PACKED_SUFFIXES]

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        """Open the unpacked bytes."""
        with (
            self._explained(),
            self.path.open("rb") if self._bytes is None else io.BytesIO(self._bytes) as raw,
        ):
            magic = raw.read(8)
            raw.seek(0)
            unpack = next((how for start, how in _PACKERS.items() if magic.startswith(start)), None)
            if magic.startswith(b"PK") and self.path.suffix.lower() == ".zip":
                unpack = self._only_member
            if unpack is None:
                yield raw
            else:
                yield io.BufferedReader(_Unpacked(unpack(raw), raw, self.name), _CHUNK)

    @contextmanager
    def text(self, newline: str | None = None) -> Iterator[IO[str]]:
        """Open the text. A byte-order mark is passed over."""
        codec = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        with self.binary() as stream:
            try:
                yield io.TextIOWrapper(stream, codec, newline=newline)
            except UnicodeError as error:
                raise self.undecodable() from error

    def line_blocks(self, size: int, skipped: int = 0) -> Iterator[tuple[int, list[str]]]:
        """Yield the number of a line, from 1, with the ``size`` lines that start there."""
        with self.text() as stream:
            number, rest = skipped + 1, islice(stream, skipped, None)
            while lines := list(islice(rest, size)):
                if max(map(len, lines)) > LONGEST_CELL:
                    longest = max(range(len(lines)), key=lambda line: len(lines[line]))
                    raise too_long(f"Line {number + longest} of {self.name}")
                yield number, lines
                number += len(lines)

    def text_blocks(self, size: int) -> Iterator[tuple[int, str]]:
        """Yield the number of a line, from 1, with whole lines of about ``size`` characters."""
        with self.text() as stream:
            number = 1
            while block := stream.read(size):
                block += stream.readline(LONGEST_CELL)
                yield number, block
                number += block.count("\n")

    def utf8_blocks(self) -> Iterator[bytes]:
        """Yield blocks of lines, each ending in a newline. A UTF-8 file's bytes are not checked."""
        with self._for_utf8() as stream:
            mark = codecs.BOM_UTF8
            while part := stream.read(_BLOCK):
                block = _as_utf8(part + stream.readline(LONGEST_CELL))
                yield block.removeprefix(mark) + b"\n" * (not block.endswith(b"\n"))
                mark = b""

    def utf8(self) -> bytes:
        """Return the whole text. A UTF-8 file's bytes are not checked."""
        with self._for_utf8() as stream:
            return _as_utf8(stream.read()).removeprefix(codecs.BOM_UTF8)

    @cached_property
    def encoding(self) -> str:
        """The stated encoding, or else the one that chardet finds."""
        name = self._stated_encoding or self._detect()
        try:
            b"\0\0\0\0".decode(name)
        except (LookupError, ValueError) as error:
            raise InputError(f'There is no encoding "{name}"; try utf-8 or cp1252.') from error
        return codecs.lookup(name).name.removesuffix("-sig")

    def undecodable(self) -> InputError:
        """Return the refusal of a byte that is outside the encoding."""
        bad = (number for number, word in self._unusual_words() if "\ufffd" in word)
        return InputError(
            f"Line {next(bad, 1)} of {self.name} is not {self.encoding} text. {_NAME_THE_ENCODING}"
        )

    @property
    def guessed(self) -> bool:
        """Whether the encoding is a code page that nobody named. No file states its own."""
        return not (self._stated_encoding or self.encoding.startswith("utf"))

    def report_guess(self, n_alike: int = 0) -> None:
        """Show the first words that a guessed encoding decides, since only the user can tell."""
        if not self.guessed:
            return
        lines: dict[str, int] = {}
        for number, word in self._unusual_words():
            lines.setdefault(word, number)
            if len(lines) == _QUOTED_WORDS:
                break
        words = ", ".join(f'"{word}" (line {number})' for word, number in lines.items())
        others = f", and so were {n_alike:,} more files" if n_alike else ""
        warn(
            f"{self.name} is not Unicode, so it was read as {self.encoding}, which is a guess"
            f"{others}. That gives {words}. Are these wrong? {_NAME_THE_ENCODING}"
        )

    def _for_utf8(self) -> Any:
        return self.binary() if self.encoding == "utf-8" else self.text(newline="")

    def _only_member(self, packed: IO[bytes]) -> IO[bytes]:
        archive = zipfile.ZipFile(packed)
        members = [
            member
            for member in archive.infolist()
            if not member.is_dir() and not member.filename.startswith("__MACOSX/")
        ]
        if len(members) != 1 or members[0].flag_bits & 1:
            raise InputError(
                f"{self.name} must hold one file, without a password. Unpack it first."
            )
        return archive.open(members[0])

    def _detect(self) -> str:
        # The first accent may come late, so chardet is given the lines that hold more than ASCII.
        with self.binary() as stream:
            chunks = iter(lambda: stream.read(_EVIDENCE) + stream.readline(_EVIDENCE), b"")
            evidence = next(chunks, b"")
            if evidence.count(0) * 10 < len(evidence):  # Lines of UTF-16 cannot be cut out.
                evidence = _unusual_lines(evidence)
                while len(evidence) < _EVIDENCE and (chunk := next(chunks, b"")):
                    evidence += _unusual_lines(chunk)
        # One stray byte in UTF-8 is damage to report, and no reason to garble all the rest.
        as_utf8 = evidence.decode(errors="replace")
        if len(as_utf8) - len(as_utf8.encode("ascii", "ignore")) > 2 * as_utf8.count("\ufffd"):
            return "utf-8"
        import chardet

        guesses = chardet.detect_all(
            evidence, ignore_threshold=True, include_encodings=_ENCODINGS.split()
        )
        likeliest = max(guesses, key=lambda g: g["confidence"] * _ODDS.get(str(g["encoding"]), 1))
        if likeliest["encoding"] is None:
            raise InputError(f"{self.name} is not a text file; docs/input.md lists the formats.")
        return likeliest["encoding"]

    def _unusual_words(self) -> Iterator[tuple[int, str]]:
        """Yield each word that holds more than ASCII, with its line. A bad byte is U+FFFD."""
        codec = self.encoding + "-le" * (self.encoding in ("utf-16", "utf-32"))
        with self.binary() as stream, io.TextIOWrapper(stream, codec, errors="replace") as lines:
            for number, line in enumerate(lines, 1):
                if not line.isascii():
                    yield from ((number, word[0]) for word in _UNUSUAL_WORD.finditer(line))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
            reason = getattr(error, "strerror", None) or f"it is damaged or cut short ({error})"
            raise InputError(f"{self.name} cannot be read: {reason}.") from error


def count_lines(block: bytes) -> int:
    """Count newlines, several times as fast as ``bytes.count``."""
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))


def too_long(place: str) -> InputError:
    """Return the refusal of an oversized cell or line."""
    return InputError(
        f"{place} is longer than the limit of {LONGEST_CELL:,} characters. Split it into parts."
    )


def check_unpacked(name: str, unpacked: int, packed: int) -> None:
    """Refuse a file that unpacks to far more than any real text does."""
    if unpacked > max(_ALWAYS_UNPACKED, _MOST_UNPACKED_PER_BYTE * packed):
        raise InputError(
            f"{name} unpacks to over {_ALWAYS_UNPACKED >> 20} MB and over "
            f"{_MOST_UNPACKED_PER_BYTE} times its size, which is the limit. If you trust it, "
            "unpack it or save it as CSV first."
        )


def _as_utf8(text: str | bytes) -> bytes:
    return text.encode() if isinstance(text, str) else text


def _unusual_lines(chunk: bytes) -> bytes:
    """Return the lines that hold more than ASCII."""
    lines = [] if chunk.isascii() else chunk.splitlines(keepends=True)
    return b"".join([line for line in lines if not line.isascii()])


class _Unpacked(io.RawIOBase):
    """A stream that is unpacked as it is read, up to the limit."""

    def __init__(self, unpacked: IO[bytes], packed: IO[bytes], name: str) -> None:
        self._unpacked, self._packed, self._name = unpacked, packed, name

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._unpacked.read(len(buffer))
        check_unpacked(self._name, self._unpacked.tell(), self._packed.tell())
        buffer[: len(data)] = data
        return len(data)

    def readall(self) -> bytes:
        return b"".join(iter(lambda: self.read(_CHUNK), b""))
