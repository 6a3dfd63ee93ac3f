"""Carrying a codebook over to another fit, by the words that the sheet shows.

Its rows get the keys of the topics and subtopics that are like their own. The sheet is then applied
like any other. Its codes are learned again, and its corrections go to documents of the same text.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from topicsieve.arrays import Floats
from topicsieve.assignment.assignment import Assignment
from topicsieve.curation.keys import Keys
from topicsieve.curation.requests import name_key
from topicsieve.curation.sheet import rows as letters
from topicsieve.curation.sheet.rows import DEFINITION, Row
from topicsieve.errors import InputError
from topicsieve.studies.matching import match_topics, topic_similarity
from topicsieve.tables.input_rows import find_rows

# The least similarity of two topics, and of a subtopic to another or to a topic. Lower values
# leave fewer rows without a match, and give more names to the wrong topic.
_SAME_TOPIC, _SAME_SUBTOPIC = 0.25, 0.3
# A further topic joins an old one if this share of its documents is in that one's subtopics.
_MOST_OF_IT = 0.6

Words = dict[str, float]


def foreign_share(rows: list[Row], keys: Keys) -> float:
    """Return the share of a sheet's topics and subtopics that the model has never had."""
    hashes = {row.hash for row in rows if row.key and row.level in ("topic", "subtopic")}
    return len(hashes - {*keys.members, *keys.subtopics}) / max(len(hashes), 1)


def carry_over(rows: list[Row], assignment: Assignment, keys: Keys) -> tuple[list[Row], list[str]]:
    """Return a sheet's rows for these topics, and sentences on what found no match."""
    if not any(row["words"] for row in rows if row.key):
        raise InputError('Topics are matched by the column "words", which this codebook lacks.')
    new = _rows_of(assignment, keys)
    partners, joining = _pair(rows, new)
    carried, notes, lost = list[Row](), list[str](), list[Row]()
    for row in rows:
        partner = partners.get(row)
        if not row.key or row.problem():
            carried.append(row)
        elif row.level == "code":
            carried.append(_as_new_code(row, assignment, notes))
        elif row.level == "document":
            kept = "keep" if row["name"] else "drop"
            action = {"action": kept} if row.letter == letters.CORRECTED and not row.action else {}
            carried.append(replace(row, cells=row.cells | action, carried=True))
        elif row.level == "topic" or _was_edited(row):
            if partner is not None or row.level == "topic":
                carried.append(_rekeyed(row, partner))
            if partner is None and row.letter != letters.ADDED and row not in joining.values():
                lost.append(row)
    for row, old in joining.items():
        carried.append(replace(row, cells={"into": old.key}, key="", carried=True))
    spare = [r for r in new if r.level == "topic" and r not in {*partners.values(), *joining}]
    if lost:
        notes.append(f"Nothing in this fit is like {_named(lost)} of the codebook.")
    if spare:
        notes.append(f"The codebook has nothing like {_named(spare)} of this fit.")
    return carried, notes


def _pair(old: list[Row], new: list[Row]) -> tuple[dict[Row, Row], dict[Row, Row]]:
    """Return the partners of old rows, and for further new topics the old one that each joins.

    Topics are paired one to one. An old one that is left over may be a subtopic now, and a new one
    may be part of an old one, as after a merge.
    """
    old_topics, new_topics = (_lettered(rows, letters.TOPIC) for rows in (old, new))
    old_parts, new_parts = (
        _lettered(rows, letters.SUBTOPIC + letters.NAMED_SUBTOPIC) for rows in (old, new)
    )
    profiles = {row: _words(row, old_parts) for row in [*old_topics, *old_parts]}
    profiles |= {row: _words(row, new_parts) for row in [*new_topics, *new_parts]}
    vocabulary = list(dict.fromkeys(word for words in profiles.values() for word in words))
    columns = {word: column for column, word in enumerate(vocabulary)}

    def table(rows: Sequence[Row]) -> Floats:
        weights = np.full((len(rows), len(columns)), 1e-12)
        for own, row in zip(weights, rows, strict=True):
            own[[columns[word] for word in profiles[row]]] = list(profiles[row].values())
        return weights

    def paired(first: list[Row], second: list[Row], least: float) -> dict[Row, Row]:
        if not (first and second):
            return {}
        pairs = match_topics(table(first), table(second), min_similarity=least)["topic", "match"]
        return {first[one]: second[other] for one, other in pairs.drop_nulls().rows()}

    partners = paired(old_topics, new_topics, _SAME_TOPIC)
    votes: Counter[tuple[str, str]] = Counter()
    if old_parts and new_parts:
        similarity = topic_similarity(table(new_parts), table(old_parts))
        for part, alike in zip(new_parts, similarity, strict=True):
            if alike.max() >= _SAME_SUBTOPIC:
                votes[part["topic"], old_parts[alike.argmax()]["topic"]] += _size(part)
    joining = {
        row: whole
        for row in new_topics
        for whole in old_topics
        if row not in partners.values()
        and votes[row["topic"], whole["topic"]] > _MOST_OF_IT * _size(row)
    }
    # Of those that are left over, topics of one name are the same.
    taken = {*partners.values(), *joining}
    spare = {name_key(row["name"]): row for row in new_topics if row not in taken}
    left = []
    for row in (row for row in old_topics if row not in {*partners, *joining.values()}):
        if (namesake := spare.pop(name_key(row["name"]), None)) is None:
            left.append(row)
        else:
            partners[row] = namesake
    # A topic's largest subtopic stays, since the topic was matched or named mostly for it.
    largest = {row["topic"]: row for row in sorted(new_parts, key=_size)}.values()
    partners |= paired(left, [row for row in new_parts if row not in largest], _SAME_SUBTOPIC)
    free = [row for row in new_parts if row not in partners.values()]
    return partners | paired(old_parts, free, _SAME_SUBTOPIC), joining


def _rows_of(assignment: Assignment, keys: Keys) -> list[Row]:
    """Return what matching needs of the rows that a sheet of these topics would have."""
    tables = {letters.TOPIC: (assignment.model.topics(), list[str | None](keys.topics))}
    if assignment.subtopic_table is not None:
        tables[letters.SUBTOPIC] = assignment.subtopic_table, keys.present_subtopics
    return [
        Row.of(
            f'The {"sub" * (letter != letters.TOPIC)}topic "{cells["name"]}"',
            cells | {"key": letter + own},
        )
        for letter, (table, hashes) in tables.items()
        for cells, own in zip(table.iter_rows(named=True), hashes, strict=True)
        if own is not None
    ]


def _words(row: Row, parts: list[Row]) -> Words:
    """Weigh a row's words by their ranks. A topic has its subtopics' too, by their sizes."""
    shares = {row: 1.0}
    if row.level == "topic":
        shares |= {p: _size(p) / max(_size(row), 1) for p in parts if p["topic"] == row["topic"]}
    words: Words = {}
    for source, share in shares.items():
        for rank, word in enumerate(filter(None, source["words"].split(", ")), 1):
            words[word] = words.get(word, 0) + share / rank**0.5
    return words


def _rekeyed(row: Row, partner: Row | None) -> Row:
    """Return a row that names its partner. A topic without one keeps only its labels."""
    cells = {column: cell for column, cell in row.cells.items() if column not in DEFINITION}
    if (
        row.level == "subtopic"
        and row.letter != letters.NAMED_SUBTOPIC
        and row.was("name", row["name"])
        and not row.action
    ):
        cells.pop("name", None)
    if partner is None:
        return replace(row, cells=cells, hash="", carried=True)
    if partner.level != row.level and not row.action:
        cells["action"] = "promote"
    return replace(row, cells=cells, letter=partner.letter, hash=partner.hash, carried=True)


def _as_new_code(row: Row, assignment: Assignment, notes: list[str]) -> Row:
    """Return a code's row as a new one that joins its topic, less the examples that are missing."""
    cells = {column: row[column] for column in ("name", "description", *DEFINITION)}
    for column in ("like", "unlike"):
        present = []
        for name in letters.listed_ids(row[column]):
            try:
                find_rows(assignment.corpus, [name])
                present.append(name)
            except InputError:
                notes.append(f'{row.place}: the example "{name}" is not among these documents.')
        cells[column] = "; ".join(present)
    return Row(row.place, cells | {"into": row["topic"]}, carried=True)


def _was_edited(row: Row) -> bool:
    is_named = row.letter == letters.NAMED_SUBTOPIC or row.edit("name") is not None
    return is_named or bool(row.action or row["description"])


def _lettered(rows: list[Row], wanted: str) -> list[Row]:
    return [row for row in rows if row.key and row.letter in wanted]


def _size(row: Row) -> int:
    return int(re.sub(r"\D", "", row["documents"]) or 1)


def _named(rows: list[Row]) -> str:
    return ", ".join(f'"{row["name"]}"' for row in rows)
