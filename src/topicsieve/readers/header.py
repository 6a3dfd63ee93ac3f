"""Finding the header in rows of cells, as people lay them out in CSV files and worksheets."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise, zip_longest
from typing import NamedTuple

from topicsieve.errors import InputError, warn
from topicsieve.readers.columns import plain_name, unique_names
from topicsieve.readers.source import ReadOptions

# The number of a row's first line, from 1, and its cells. An empty cell is "".
Row = tuple[int, list[str]]

NUMBER_OR_DATE = re.compile(r"[-+]?\d[\d\s.,:/T%-]*")

# The header is sought in this many rows or, where they hold long texts, characters.
_HEAD_ROWS, _HEAD_CHARACTERS = 100, 100_000
_MOST_TITLE_ROWS = 30
_LONGEST_NAME = 200
_MOST_COLUMNS = 16_384  # The limit in docs/input.md, which is Excel's too.
# From this many words on, a cell is more likely a text than a column's name.
_SENTENCE_WORDS = 4
# A cell that holds no other words than these is a column's name.
_NAME_WORDS = """
    abstract answer body comment complaint content customer description detail document email
    feedback free headline id input issue item message note open post query question reason remark
    response review sentence subject suggestion summary survey text ticket title transcript tweet
    user utterance verbatim antwort beschreibung freitext kommentar nachricht avis commentaire
    réponse texte comentario comentário descripción mensaje respuesta resposta texto commento testo
    opmerking tekst комментарий ответ отзыв сообщение текст 内容 文本 评论 コメント 本文
"""
_NAMES = frozenset(word + ending for word in _NAME_WORDS.split() for ending in ("", "s"))
# What a program calls a column: open_text, freeText, Q7, column2.
_IDENTIFIER = re.compile(r"\w+_\w+|[a-z]+[A-Z][a-z]{2,}|(?i:q|v|x|var|col|column|field) ?\d+\w?")
_HOW_TO_STATE = "with header_row (--header-row)"

# What survey tools call a question: Q7, Q7_1_TEXT, V3, TE01_02.
_QUESTION_CODE = re.compile(r"[A-Za-z]{1,4}_?\d\S*")
# Qualtrics' third header row.
_IMPORT_ID = re.compile(r"""\{["']ImportId["']""")
# What SurveyMonkey writes below a question that has one column.
_PLACEHOLDERS = ("Open-Ended Response", "Response")


class Header(NamedTuple):
    """A table's column names, how many of them the file gives, and the lines above its data."""

    names: list[str]
    n_named: int
    last_line: int


def take_head(rows: Iterator[Row], options: ReadOptions) -> list[Row]:
    """Take the first rows from an iterator: enough for `find_header`."""
    head, size = [], 0
    for row in rows:
        head.append(row)
        size += sum(map(len, row[1]))
        enough = len(head) >= _HEAD_ROWS or size > _HEAD_CHARACTERS
        if enough and len(head) > max(_MOST_TITLE_ROWS, (options.header_row or 0) + 2):
            break
    return head


def find_header(head: list[Row], name: str, options: ReadOptions) -> Header:
    """Find the header among the first rows, below any titles, or make names up."""
    rows = [(number, [cell.strip() for cell in cells]) for number, cells in head if _filled(cells)]
    if not rows:
        raise InputError(f"{name} is empty.")
    for number, cells in rows:
        if len(cells) > _MOST_COLUMNS:
            raise InputError(
                f"Line {number} of {name} has {len(cells):,} cells, and the limit is "
                f"{_MOST_COLUMNS:,}. Check its separator, or leave out some columns."
            )
    found = _survey_header(rows, name, options) or _header_row(rows, name, options)
    if found is None:
        names = _names_without_header([cells for _, cells in rows])
        return Header(names, len(names), rows[0][0] - 1)
    last_row, names = found
    below = [number for number, _ in head if number > last_row]
    if not below:
        raise InputError(f"{name} has a header but no rows.")
    n_named = max(position for position, cell in enumerate(names, 1) if cell)
    return Header(unique_names(names), n_named, below[0] - 1)


def _survey_header(rows: list[Row], name: str, options: ReadOptions) -> Row | None:
    """Return the last row of a header of two or three rows, and the names that they give."""
    numeric, typical = _numeric_columns(rows), _typical_width(rows)
    for position, (number, upper) in enumerate(rows[:_MOST_TITLE_ROWS][:-1]):
        if options.header_row not in (None, number):
            continue
        (last_row, lower), *later = rows[position + 1 :]
        pairs = list(zip_longest(upper, lower, fillvalue=""))
        if _holds_import_ids(lower):
            return last_row, upper
        if later and _holds_import_ids(later[0][1]):
            return later[0][0], [_coded_name(*pair) for pair in pairs]
        if _filled(upper) > 1 and _lists_choices(pairs, later):
            return last_row, _names_with_choices(pairs)
        if options.header_row is None and _labels_codes(pairs, later, numeric):
            warn(
                f"Row {last_row} of {name} was taken for the questions, which name the columns. "
                f"If it is a respondent, give {number} {_HOW_TO_STATE}."
            )
            return last_row, [_coded_name(*pair) for pair in pairs]
        if _filled(upper) >= min(typical, 3) and _filled(upper) > 1:  # It is no title.
            break
    return None


def _holds_import_ids(cells: list[str]) -> bool:
    return 2 * sum(bool(_IMPORT_ID.match(cell)) for cell in cells) > _filled(cells)


def _coded_name(code: str, question: str) -> str:
    """Return "Q2: Why?", which `match_column` finds by either part."""
    question = " ".join(question.split())
    if not code or plain_name(code) == plain_name(question):
        return question
    return f"{code}: {question}" if question else code


def _labels_codes(pairs: list[tuple[str, str]], later: list[Row], numeric: list[int]) -> bool:
    """Tell whether a row of codes has its questions below it, and not a first respondent."""
    labels = [label for code, label in pairs if code]
    has_numbers = any(map(NUMBER_OR_DATE.fullmatch, labels))
    if 2 * _filled(labels) <= len(labels) or has_numbers or len(later) < 2:
        return False
    has_codes, n_signs = False, 0
    for n, (code, label) in enumerate(pairs):
        below = [_cell(row, n) for row in later]
        if not code or not label or label in below:
            continue
        is_code = bool(_QUESTION_CODE.fullmatch(code))
        respelled = plain_name(code) == plain_name(label)
        asks = is_code and "?" in label and 4 * sum("?" in cell for cell in below) < len(below)
        # A respondent may ask a question or give words for a number, but has an id and a date.
        is_key = (respelled or n in numeric) and all(below) and len(set(below)) == len(below)
        has_codes |= is_code or respelled
        n_signs += respelled + asks + (n in numeric) + is_key
    return has_codes and n_signs >= 2


def _lists_choices(pairs: list[tuple[str, str]], later: list[Row]) -> bool:
    """Tell whether a row of questions has their choices below it, as SurveyMonkey writes them."""
    if any(lower == _PLACEHOLDERS[0] for _, lower in pairs):
        return not any(_PLACEHOLDERS[0] in cells for _, cells in later)
    # The respondent's id and dates come first, and have nothing in the second row.
    starts_with_ids = all(upper and not lower for upper, lower in pairs[:2]) and all(
        _cell(row, 0) for row in later
    )
    has_choice = any(lower and (not upper or lower in _PLACEHOLDERS) for upper, lower in pairs)
    # In another language than English, a longer run of such columns has to show it.
    has_choice |= all(
        upper and not lower and all(_cell(row, n)[:1].isdecimal() for row in later)
        for n, (upper, lower) in enumerate(pairs[:3])
    ) and bool(later)
    named = not any(NUMBER_OR_DATE.fullmatch(upper) for upper, _ in pairs[:2])
    return starts_with_ids and has_choice and named and not pairs[0][0].endswith(":")


def _names_with_choices(pairs: list[tuple[str, str]]) -> list[str]:
    """Name each column "Question - choice". A question stands over its first choice only."""
    names, question = [], ""
    for upper, choice in pairs:
        question = " ".join(upper.split()) or question
        plain = not choice or choice in _PLACEHOLDERS
        names.append((question if upper or choice else "") if plain else f"{question} - {choice}")
    return names


def _cell(row: Row, column: int) -> str:
    return row[1][column] if column < len(row[1]) else ""


def _filled(cells: Sequence[str]) -> int:
    return sum(map(bool, map(str.strip, cells)))


def _typical_width(rows: list[Row]) -> int:
    """Return the most common number of filled cells."""
    widths = Counter(_filled(cells) for _, cells in rows)
    return max(widths, key=lambda width: (widths[width], width))


def _header_row(rows: list[Row], name: str, options: ReadOptions) -> Row | None:
    """Return the row that names the columns, or None if the data start at once."""
    if options.header_row is not None:
        stated = next((row for row in rows if row[0] == options.header_row), None)
        if stated is None and options.header_row != 0:
            raise InputError(f"Row {options.header_row} of {name} is empty, so it is no header.")
        return stated

    typical = _typical_width(rows)
    top = rows[:_MOST_TITLE_ROWS]
    candidates = [row for row in top if 2 * _filled(row[1]) > typical or _lacks_index_name(row)]
    candidates = candidates or top
    numeric = _numeric_columns(rows)
    position = 0
    while position + 1 < len(candidates) and _gives_way(
        candidates[position], candidates[position + 1], numeric
    ):
        position += 1
    if options.text is not None or typical == 1:
        wanted = plain_name(options.first_text_column or "text")
        # Further down, the name counts only after a blank row: elsewhere it may be a value.
        after_blank = [row for above, row in pairwise(top[:4]) if row[0] > above[0] + 1]
        for row in [*top[: top.index(candidates[position]) + 1][::-1], *after_blank]:
            if wanted in map(plain_name, row[1]):
                return row
    first = candidates[position]
    cells = first[1]
    later = [cells for number, cells in rows if number > first[0]]
    if all(_filled(cells) == 1 for _, cells in rows):
        return first if _heads_lone_column("".join(cells), later, name) else None
    if not _looks_like_data(cells, later, numeric):
        if any(map(_is_sentence, cells)) and not any(map(_is_name, cells)):
            warn(
                f"Row {first[0]} of {name} was taken for the header, though it may be a document. "
                f"Give the header's row, or 0 for none, {_HOW_TO_STATE}."
            )
        return first
    if first is rows[0]:
        return None
    raise InputError(
        f"It is unclear which row of {name} names the columns. Give its number, or 0 for none, "
        f"{_HOW_TO_STATE}."
    )


def _heads_lone_column(cell: str, later: list[list[str]], name: str) -> bool:
    """Tell a name from a first document. In doubt it stays a document, which loses nothing."""
    if _is_name(cell) or cell.endswith(":"):
        return True
    asks = cell.endswith("?") and not any("?" in "".join(cells) for cells in later)
    if asks or len(cell.split()) < _SENTENCE_WORDS:
        taken, other, row = ("the header", "a document", 0) if asks else ("a document", "a name", 1)
        warn(
            f'The first row of {name}, "{cell[:60]}", was taken for {taken}. If it is {other}, '
            f"give {row} {_HOW_TO_STATE}."
        )
    return asks


def _is_name(cell: str) -> bool:
    words = re.findall(r"[^\W\d]+", cell.casefold())
    return bool(_IDENTIFIER.fullmatch(cell)) or (bool(words) and _NAMES.issuperset(words))


def _is_sentence(cell: str) -> bool:
    return len(cell.split()) >= _SENTENCE_WORDS and not cell.endswith(("?", ":"))


def _gives_way(upper: Row, lower: Row, numeric: list[int]) -> bool:
    """Tell whether a row holds export details or group names, above the real header."""
    above, below = (list(filter(None, row[1])) for row in (upper, lower))
    if len(set(below)) < len(below) or max(map(len, below)) > _LONGEST_NAME:
        return False
    if any(map(NUMBER_OR_DATE.fullmatch, below)) or NUMBER_OR_DATE.fullmatch(above[0]):
        return False
    labelled = above[0].endswith(":") and not above[-1].endswith(":")
    if labelled or any(map(NUMBER_OR_DATE.fullmatch, above)):
        return len(above) <= min(2, len(below))
    # A header with a gap must not give way to its first row of data, so a fuller row is not enough.
    heads_numbers = any(_cell(lower, column) for column in numeric)
    sparser = len(set(above)) < len(below) if heads_numbers else 2 * len(above) <= len(below)
    return sparser and not _lacks_index_name(upper)


def _numeric_columns(rows: list[Row]) -> list[int]:
    """Return the columns that hold only numbers or dates in the later half of the rows."""
    columns = zip_longest(*(cells for _, cells in rows[(len(rows) + 1) // 2 :]), fillvalue="")
    values = (list(filter(None, column)) for column in columns)
    return [
        n for n, cells in enumerate(values) if cells and all(map(NUMBER_OR_DATE.fullmatch, cells))
    ]


def _lacks_index_name(row: Row) -> bool:
    """Recognise the header that pandas and R write, in which only the first cell is blank."""
    return not row[1][0] and all(row[1][1:])


def _looks_like_data(cells: list[str], later: list[list[str]], numeric: list[int]) -> bool:
    """Tell whether a first row is of a kind with the rows below it."""
    if not later or list(filter(None, cells)) == [str(n) for n in range(_filled(cells))]:
        return False
    if numeric:
        return all(NUMBER_OR_DATE.fullmatch("".join(cells[n : n + 1])) for n in numeric)
    for cell, *column in zip(cells, *later, strict=False):  # Codes such as T-0017.
        if "0" in (shape := _shape(cell)) and all(_shape(other) == shape for other in column):
            return True
    repeats = any(a and a == b for row in later for a, b in zip(cells, row, strict=False))
    return repeats and cells not in later


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "0", cell[:_LONGEST_NAME])


def _names_without_header(rows: list[list[str]]) -> list[str]:
    """Name a lone column "text", and three columns in MALLET's layout id, label and text."""
    width = max(map(len, rows))
    if width == 3 and all(len(row) == 3 for row in rows):
        ids, labels, texts = zip(*rows, strict=True)
        longest = sum(map(len, texts)) > max(sum(map(len, ids)), sum(map(len, labels)))
        if longest and len(set(ids)) >= len(set(labels)) and not any(" " in cell for cell in ids):
            return ["id", "label", "text"]
    return ["text"] if width == 1 else unique_names([""] * width)
