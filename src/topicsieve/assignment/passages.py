"""Cutting long texts into passages, which a model then reads as its documents."""

import re
from itertools import pairwise

import numpy as np
import polars as pl

from topicsieve.arguments import whole_number
from topicsieve.arrays import Ints
from topicsieve.corpus import Corpus
from topicsieve.errors import InputError
from topicsieve.tables.input_rows import document_ids

SHORTEST = 10
# In scripts without spaces, a few letters stand for a word.
_IDEOGRAPHS, _THAI_LIKE = r"\p{Han}\p{Hiragana}\p{Katakana}", r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = rf"[{_IDEOGRAPHS}]{{1,2}}|[{_THAI_LIKE}]{{1,4}}|[^\s{_IDEOGRAPHS}{_THAI_LIKE}]+"
# Where to cut, the best first: after a paragraph, a sentence, a line, a word.
_BREAKS = [
    re.compile(pattern)
    for pattern in (r"\n\s*\n\s*", r"[.!?…।؟][\"')”’»]*\s+|[。！？][」』”]?", r"\n\s*", r"\s+")
]
_LEEWAY = 0.3  # How far a cut may move to reach a break, as a share of a passage.


def cut_texts(corpus: Corpus, length: int) -> tuple[Corpus, Ints]:
    """Cut each text into even passages of about ``length`` words. Every row gives at least one.

    Returns the passages in order, and the row from which each comes.
    """
    length = whole_number("passage_length", length, least=SHORTEST)
    if corpus.texts is None:
        raise InputError("Only texts can be cut into passages, and these are tokens or counts.")
    n_words = corpus.texts.str.count_matches(_WORD).fill_null(0).to_numpy()
    n_passages = np.maximum(np.rint(n_words / length), 1).astype(np.int64)
    pieces: list[str | None] = []
    for text, n in zip(corpus.texts, n_passages.tolist(), strict=True):
        pieces += [text] if n == 1 else _pieces(text, n)
    source_rows = np.repeat(np.arange(len(corpus)), n_passages)
    numbers = np.arange(len(source_rows)) - (n_passages.cumsum() - n_passages)[source_rows] + 1
    ids = document_ids(corpus).gather(source_rows)
    texts = pl.Series("text", pieces, pl.String)
    names = (ids + "/" + pl.Series(numbers).cast(pl.String)).alias("passage")
    passages = corpus[source_rows]
    passages.content[corpus.modalities[0]], passages.given_ids = texts, names
    passages.table = pl.DataFrame([names, ids.alias("document_id"), texts])
    return passages, source_rows


def _pieces(text: str, n_pieces: int) -> list[str]:
    step = len(text) / n_pieces
    cuts = [_break_near(text, round(n * step), int(_LEEWAY * step)) for n in range(1, n_pieces)]
    return [text[start:stop] for start, stop in pairwise([0, *cuts, len(text)])]


def _break_near(text: str, place: int, leeway: int) -> int:
    for pattern in _BREAKS:
        if ends := [
            found.end() for found in pattern.finditer(text, place - leeway, place + leeway)
        ]:
            return min(ends, key=lambda end: abs(end - place))
    return place
