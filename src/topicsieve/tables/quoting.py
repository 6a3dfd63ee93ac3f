"""Quoting the input: excerpts, and the masking of private text in words, values and ids."""

import re
from collections.abc import Sequence

import polars as pl

from topicsieve.text.masking import address_spans, mask

# Characters beyond a cut that are masked with the rest. No address or number is longer.
_MARGIN = 400
EXCERPT_LENGTH = 320  # In characters: about three lines of the report.
_LEAD_IN = 50  # Characters shown before the first marked word of a passage.

# Pieces of text, each with whether it is marked.
Excerpt = list[tuple[str, bool]]


def masked_start(text: str, length: int) -> str:
    """Return at most the first ``length`` characters of a text, masked, with single spaces.

    The text is masked before it is cut, so that a cut leaves no half of a number.
    """
    start = text[: length + _MARGIN]
    # Joining the lines may bring the halves of a number together, or part it from its label.
    masked = mask(" ".join(mask(start).split()))
    if len(text) > len(start):
        masked = masked[:-_MARGIN] or masked.rpartition(" ")[0].rstrip("0123456789 -./()+")
    return masked[:length]


def percent(share: float) -> str:
    """Format a share, with a second decimal where a rare topic would otherwise read as zero."""
    return f"{share:.2%}" if 0 < share < 0.001 else f"{share:.1%}"


def counted(number: int, noun: str) -> str:
    """Return words such as "1 document" or "1,200 documents"."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def mask_list(words: str) -> str:
    """Mask each item of a list that is joined by commas, since neighbours form no number."""
    return ", ".join(map(mask, words.split(", ")))


def mask_columns(table: pl.DataFrame, *names: str) -> pl.DataFrame:
    """Mask the words, names or lists of words in those of the named columns that a table has."""
    return table.with_columns(
        pl.Series(name, [cell and mask_list(cell) for cell in table[name]], pl.String)
        for name in names
        if name in table
    )


def alias(value: str, row: int) -> str:
    """Return an id or a group's name or, if it is private, words such as "[e-mail] of row 17".

    ``row`` is the position, from 0, of a row that has the value. Aliases thus differ from each
    other, and whoever has the table of documents can look them up.
    """
    masked = mask(value)
    return value if masked == value else f"{masked} of row {row + 1}"


def id_alias(document_id: str, row: int) -> str:
    """Return the `alias` of an id that holds an e-mail address, and any other id as it is.

    This is for ids that the analyst will type again, of which many are long numbers.
    """
    return alias(document_id, row) if address_spans(document_id) else document_id


def excerpt(text: str, marks: Sequence[tuple[int, int]], length: int = EXCERPT_LENGTH) -> Excerpt:
    """Cut out the passage with the most distinct marked words. ``marks`` are sorted spans."""
    start, stop = 0, len(text)
    if len(text) > length:

        def marked_words(begin: int) -> int:
            return len({text[a:b].lower() for a, b in marks if begin <= a and b <= begin + length})

        begins = [min(max(0, a - _LEAD_IN), len(text) - length) for a, _ in marks[:100]]
        # An opening says what a text is about, so it wins unless it has much less to show.
        start = max([0, *begins], key=lambda begin: marked_words(begin) * (1 + (begin == 0)))
        stop = start + length
        if start:
            start = max(start, text.find(" ", start, start + 20) + 1)
        if stop < len(text) and " " in text[stop - 20 : stop]:
            stop = text.rindex(" ", 0, stop)
    pieces: Excerpt = [("… ", False)] if start else []
    for a, b in marks:
        if start <= a and b <= stop:
            pieces += [(text[start:a], False), (text[a:b], True)]
            start = b
    pieces.append((text[start:stop] + (" …" if stop < len(text) else ""), False))
    return [(re.sub(r"\s+", " ", piece), marked) for piece, marked in pieces if piece]
