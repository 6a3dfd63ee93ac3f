"""From texts and token lists to numbered tokens, with no Python loop over the tokens.

A *type* is a distinct token.
"""

import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np
import polars as pl

from topicsieve.arrays import Array, Ints
from topicsieve.errors import InputError
from topicsieve.kernels import scan
from topicsieve.kernels.threads import row_ranges, thread_map
from topicsieve.kernels.tokens import number_types
from topicsieve.text.masking import MIN_DIGITS_NAMED, Range, address_spans, number_spans
from topicsieve.text.tokens import Tokens, join_offsets, offsets_of
from topicsieve.text.unspaced import BLOCKS

Texts = Sequence[str | None] | pl.Series

# Text scanned by one task. Larger blocks repeat fewer types; smaller ones stay in the cache.
_BLOCK_SIZE = 2_000_000
# Slots in the hash table at the first try, which is enough for the types of an ordinary block.
_FIRST_TABLE = 1 << 18
# The most n-grams that one byte can be part of.
_MOST_OVERLAP = 3
# The hash reads eight bytes at a time, past the end of the last token.
PADDING = bytes(8)
# Bytes on each side of a long number, and of an "@", that are read to tell if it is private.
_NUMBER_CONTEXT, _ADDRESS_CONTEXT = 48, 128

_FULL_STOPS = ".!?…。！？｡؟۔।॥։።"
# The soft hyphen and the joiners, which are invisible and stand inside words.
_JOINERS = "\u00ad\u200c\u200d\u2060"


class ScanOptions(NamedTuple):
    """How the scanner cuts a text into tokens."""

    mask_private: bool = False  # Pass over what `masking.mask` would replace.
    join_codes: bool = False  # "E-7" is one token.
    keep_case: bool = False  # ASCII letters are not lowered.
    whole_runs: bool = False  # A run of an unspaced script is one token, not n-grams.


_PLAIN = ScanOptions()


class Types(NamedTuple):
    """Tokens as numbers, with the bytes of each distinct token closed by a newline."""

    ids: Ints
    spelled: Array
    bounds: Ints

    def words(self) -> list[str]:
        return self.spelled.tobytes().decode().split("\n")[:-1]


class _Scanned(NamedTuple):
    text: Array
    starts: Ints
    ends: Ints
    gaps: Ints
    offsets: Ints


@cache
def character_kinds(whole_runs: bool = False) -> Array:
    """Return the kind (see ``kernels.scan``) of every code point."""
    if whole_runs:  # The scanner keeps a run of katakana whole, so all are given that kind.
        kinds = character_kinds(False)
        return np.where((kinds >= scan.HAN) & (kinds < scan.KATAKANA), scan.KATAKANA, kinds)
    by_category = {"Nd": scan.DIGIT, "Zs": scan.SPACE}
    by_category |= dict.fromkeys(["Lu", "Ll", "Lt", "Lm", "Lo", "Nl"], scan.LETTER)
    by_category |= dict.fromkeys(["Mn", "Mc"], scan.MARK)
    kinds = np.zeros(0x110000, np.uint8)
    categories = map(unicodedata.category, map(chr, range(0x1F000)))
    kinds[:0x1F000] = [by_category.get(category, scan.OTHER) for category in categories]
    for kind, blocks in BLOCKS.items():
        for first, last in blocks:
            kinds[first : last + 1] = kind
    kinds[0xFE00:0xFE10] = scan.OTHER  # Variation selectors, which follow emoji.
    for characters, kind in [
        ("\t\n\r\v\f", scan.SPACE),
        (_FULL_STOPS, scan.FULL_STOP),
        (_JOINERS, scan.MARK),
    ]:
        kinds[list(map(ord, characters))] = kind
    return kinds


def scan_texts(texts: Texts, n_jobs: int | None, options: ScanOptions = _PLAIN) -> Tokens:
    """Split texts into tokens as they are written, but for the case of ASCII letters."""
    character_kinds(options.whole_runs)  # Built once, before the threads ask for it.

    def scan_block(rows: tuple[int, int]) -> tuple[Types, Ints, Ints]:
        found = _scan(texts[rows[0] : rows[1]], options)
        return number_ranges(found.text, found.starts, found.ends), found.gaps, found.offsets

    if len(texts) <= 1:
        types, gaps, offsets = scan_block((0, len(texts)))
    else:
        blocks = list(zip(*thread_map(scan_block, _blocks(texts), n_jobs), strict=True))
        types, gaps, offsets = (
            merge_types(blocks[0]),
            np.concatenate(blocks[1]),
            join_offsets(blocks[2]),
        )
    return Tokens(types.words(), types.ids, offsets, gaps)


def scan_lists(documents: Sequence[Sequence[str]]) -> Tokens:
    """Number the tokens of token lists, as they stand."""
    offsets = offsets_of(np.fromiter(map(len, documents), np.int64, len(documents)))
    try:
        lines = "\n".join(
            [*("\n".join(tokens) for tokens in documents if len(tokens)), ""]
        ).encode()
    except TypeError:
        strange = next(token for token in chain(*documents) if not isinstance(token, str))
        raise InputError(f"A token list must hold strings, but one holds {strange!r}.") from None
    except UnicodeError:
        raise InputError("A token holds half of a surrogate pair; remove it.") from None
    text = np.frombuffer(bytearray(lines + PADDING), np.uint8)
    ends = np.flatnonzero(text == ord("\n"))
    starts = np.append(0, ends + 1)[:-1]
    if len(ends) == offsets[-1] and (starts < ends).all():
        types = number_ranges(text, starts, ends)
        return Tokens.from_ids(types.words(), types.ids, offsets)
    # The kernel, which is thrice as fast, takes no token that is empty or holds a newline.
    numbers: dict[str, int] = {}
    ids = [numbers.setdefault(str(token), len(numbers)) for token in chain(*documents)]
    return Tokens.from_ids(list(numbers), np.array(ids, np.int32), offsets)


def token_spans(text: str, options: ScanOptions = _PLAIN) -> list[tuple[int, int]]:
    """Return the range of characters of each token that ``scan_texts`` finds in a text."""
    found = _scan([text], options)
    written = np.frombuffer(text.encode("utf-8", "replace"), np.uint8)
    characters = offsets_of(written & 0xC0 != 0x80)
    return list(
        zip(characters[found.starts].tolist(), characters[found.ends].tolist(), strict=True)
    )


def number_ranges(text: Array, starts: Ints, ends: Ints) -> Types:
    """Number the distinct byte ranges of a text that ends in ``PADDING``."""
    ids, bounds = np.empty(len(starts), np.int32), np.empty(len(starts) + 1, np.int64)
    spelled = np.empty(_MOST_OVERLAP * len(text) + len(starts), np.uint8)
    slots = min(_FIRST_TABLE, 8 << len(starts).bit_length())
    while True:
        n_types = number_types(text, starts, ends, np.zeros(slots, np.int64), ids, spelled, bounds)
        if n_types >= 0:
            return Types(ids, spelled[: bounds[n_types]].copy(), bounds[: n_types + 1].copy())
        slots *= 4


def merge_types(blocks: Sequence[Types]) -> Types:
    """Lay blocks of tokens end to end, under one numbering."""
    if len(blocks) == 1:
        return blocks[0]
    spelled = [block.spelled for block in blocks]
    bounds = join_offsets([block.bounds for block in blocks])
    merged = number_ranges(
        np.concatenate([*spelled, np.frombuffer(PADDING, np.uint8)]), bounds[:-1], bounds[1:] - 1
    )
    ids = np.empty(sum(len(block.ids) for block in blocks), np.int32)
    first_token = first_type = 0
    for block in blocks:
        target = ids[first_token : first_token + len(block.ids)]
        merged.ids[first_type:].take(block.ids, out=target, mode="clip")
        first_token += len(block.ids)
        first_type += len(block.bounds) - 1
    return merged._replace(ids=ids)


def _blocks(texts: Texts) -> list[tuple[int, int]]:
    if isinstance(texts, pl.Series):
        sizes = texts.str.len_bytes().fill_null(0).to_numpy()
    else:
        sizes = np.array([len(text or "") for text in texts])
    return row_ranges(offsets_of(sizes), _BLOCK_SIZE)


def _scan(texts: Texts, options: ScanOptions) -> _Scanned:
    if isinstance(texts, pl.Series):
        encoded = texts.fill_null("").cast(pl.Binary).to_list()
    else:
        encoded = [(text or "").encode("utf-8", "replace") for text in texts]
    joined = bytearray([scan.END]).join([*encoded, PADDING])
    text, kinds = np.frombuffer(joined, np.uint8), character_kinds(options.whole_runs)
    if options.mask_private:
        _blank_private(joined)
    capacity = len(text) // 2 + 1
    starts, ends = np.empty(capacity, np.int64), np.empty(capacity, np.int64)
    gaps, offsets = np.empty(capacity, np.uint8), np.empty(len(texts) + 1, np.int64)
    rules = options.join_codes, options.keep_case
    size = scan.scan_words(text, kinds, *rules, starts, ends, gaps, offsets)
    return _Scanned(text, starts[:size], ends[:size], gaps[:size].copy(), offsets)


def _blank_private(joined: bytearray) -> None:
    """Overwrite private addresses and numbers with as many bytes of punctuation.

    A kernel finds the few places that need a look, so that Python does not read the whole text.
    """
    text = np.frombuffer(joined, np.uint8)
    starts, ends = np.empty(len(text), np.int64), np.empty(len(text), np.int64)
    size, kinds = len(text) - len(PADDING), character_kinds(False)
    n_found = scan.find_suspects(text, kinds, size, MIN_DIGITS_NAMED, starts, ends)
    if not n_found:
        return
    private, judge = [], cache(_private_bytes)  # Signatures and quotations repeat.
    for start, end in zip(starts[:n_found].tolist(), ends[:n_found].tolist(), strict=True):
        context = _NUMBER_CONTEXT if end > start else _ADDRESS_CONTEXT
        earliest = start - context if start > context else 0
        left = joined.rfind(scan.END, earliest, start) + 1 or earliest
        right = joined.find(scan.END, end, end + context)
        window = bytes(joined[left : end + context if right < 0 else right])
        for first, last in judge(window, start - left, end - left):
            # Another number in this window is judged in a window of its own.
            if left + first <= end and left + last > start:
                private.append((left + first, left + last))
    for first, last in private:
        joined[first:last] = b"|" * (last - first)


def _private_bytes(window: bytes, start: int, end: int) -> list[Range]:
    """Judge the suspect ``window[start:end]``: a run of digits, or the empty range at an "@"."""
    # The window's edges may cut a character in two. Surrogate escapes keep those bytes.
    errors = "surrogateescape"
    text = window.decode("utf-8", errors)
    start, end = (len(window[:edge].decode("utf-8", errors)) for edge in (start, end))
    spans = number_spans(text, start, end) if end > start else address_spans(text)
    return [
        (len(text[:first].encode("utf-8", errors)), len(text[:last].encode("utf-8", errors)))
        for first, last in spans
    ]
