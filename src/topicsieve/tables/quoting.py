"""Masking the private text in what is quoted from the input: words, values, ids and openings."""

import polars as pl

from topicsieve.text.masking import EMAIL_PLACEHOLDER, mask

# Characters beyond a cut that are masked with the rest. No address or number is longer.
_MARGIN = 400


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
    return alias(document_id, row) if EMAIL_PLACEHOLDER in mask(document_id) else document_id
