"""Working out what an edited sheet asks of the model, and what is wrong with it.

A sheet states an outcome, not a series of steps: the order of its rows does not matter, and what is
so already needs no change. Each row that is merged or moved points to another. The row at the end
of such a chain stands for one topic of the outcome, and is called its *head*.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from topicsieve.assignment.assignment import Assignment
from topicsieve.curation.codes import AddCode, Code
from topicsieve.curation.edits import TopicLabel
from topicsieve.curation.keys import Keys, document_hash, row_finder
from topicsieve.curation.requests import name_key
from topicsieve.curation.retrieval import find_code
from topicsieve.curation.sheet.rows import (
    ADDED,
    DEFINITION,
    LABELS,
    TOPIC,
    Row,
    SheetError,
    clean,
    listed_ids,
)
from topicsieve.errors import InputError
from topicsieve.tables.input_rows import document_ids
from topicsieve.tables.quoting import mask_list

_AFRESH = "export the codebook again"
_TARGET_GONE = f"The topic that it joins is gone; {_AFRESH}."


@dataclass
class Plan:
    """What a sheet asks for. Topics have the numbers from before it, and subtopics fitted ones.

    Attributes
    ----------
    codes : list of (AddCode, Row)
        The new codes, each with its head.
    pieces : list of dict of Row to list of int
        For each present topic, its subtopics by their heads. The first piece keeps the number.
    labels : dict of Row to TopicLabel
        The name, category and description of each head that is not dropped.
    subtopic_labels : dict of str to dict of int to str
        Under "name" and "description", those that were edited.
    documents : dict of int to Row or None
        The head for each corrected row of the input, or None for no topic.
    notes : list of str
        What the analyst should know, although the sheet can be applied.
    """

    codes: list[tuple[AddCode, Row]] = field(default_factory=list)
    pieces: list[dict[Row, list[int]]] = field(default_factory=list)
    labels: dict[Row, TopicLabel] = field(default_factory=dict)
    subtopic_labels: dict[str, dict[int, str]] = field(default_factory=dict)
    documents: dict[int, Row | None] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


class Planner:
    """Reads the rows of a sheet against the model and the documents as they are now."""

    def __init__(self, assignment: Assignment, keys: Keys, rows: list[Row]) -> None:
        self._assignment, self._keys, self._plan = assignment, keys, Plan()
        self._problems: dict[Row, str] = {}
        self._left_out: dict[str, list[str]] = {}  # The places of carried rows, by the reason.
        self._given, self._find_row = rows, row_finder(assignment.corpus)
        self._rows = [row for row in rows if row.level != "code"]
        # A topic that has no row can still be named under "into".
        written = {row.hash for row in self._rows}
        self._unwritten = [
            Row("", key=TOPIC + key, letter=TOPIC, hash=key)
            for key in keys.members.keys() - written
        ]
        self._topics = [row for row in self._rows if row.level == "topic"] + self._unwritten
        self._target: dict[Row, Row] = {}
        self._heads: dict[int, Row] = {}  # Of the present topics.

    def plan(self) -> Plan:
        """Return the plan, or raise a `SheetError` that names every bad row."""
        self._check_rows()
        for row in self._sound(self._rows):
            with self._blaming(row):
                self._point(row)
        self._break_circles()
        new_codes = self._new_codes()
        self._claim_topics()
        self._learn(new_codes)
        self._divide_topics()
        self._label_topics()
        self._label_subtopics()
        self._place_documents()
        if bad := [f"{r.place}: {self._problems[r]}" for r in self._given if r in self._problems]:
            count = "a bad row" if len(bad) == 1 else f"{len(bad):,} bad rows"
            raise SheetError(f"The codebook has {count}, so nothing was changed.", bad)
        for reason, (first, *others) in self._left_out.items():
            more = f" and {len(others):,} more like it" if others else ""
            self._plan.notes.append(f"Left out {first}{more}: {reason}")
        return self._plan

    # Single rows, and what they point to.

    def _check_rows(self) -> None:
        first: dict[str, Row] = {}
        known = {"topic": self._keys.members, "subtopic": set(self._keys.subtopics)}
        for row in self._given:
            with self._blaming(row):
                if not row.carried and (problem := row.problem()):
                    raise InputError(problem)
                if row.key and first.setdefault(row.key, row) is not row:
                    raise InputError(
                        f"It has the key of {first[row.key].place.lower()}; delete one or, for a "
                        "new code, clear the key and the numbers."
                    )
                if row.hash and row.hash not in known.get(row.level, {row.hash}) and _asks(row):
                    raise InputError(_gone(row))
                if row.level == "topic" and row.checks and "?" not in (row.edit("words") or "?"):
                    self._plan.notes.append(
                        f"{row.place}: a topic's words are only shown. To take documents by their "
                        "words, add a code in a new row."
                    )

    def _point(self, row: Row) -> None:
        """Record the row that this one joins, if any."""
        if row.action == "move":
            self._target[row] = self._find_topic(row, row.into)
        elif row.action == "keep":
            self._target[row] = self._shown_topic(row)
        if row.level == "document" and row.key and not row["into"] and (name := row.edit("name")):
            is_same = self._find_topic(row, name) is self._shown_topic(row)
            if is_same and not row["action"]:  # Replacing a name everywhere confirms nothing.
                self._rows = [other for other in self._rows if other is not row]
                del self._target[row]
            elif not is_same and row.action != "move":
                raise InputError(f'It says both "{row.action}" and "{name}"; clear the action.')

    def _find_topic(self, row: Row, wanted: str) -> Row:
        """Return the row of the topic that is meant by a number, a key or a name.

        A number is the sheet's own. A name is sought as the sheet has it now, then as the sheet was
        written, and last as the model has it now.
        """
        parts = [other for other in self._rows if other.level == "subtopic"]
        # A topic of another fit may be a subtopic here, and still has its old key.
        parts = [other for other in parts if other.action == "promote" or other.key[0] == TOPIC]
        rows = [other for other in self._topics + parts if other is not row]
        present = dict(zip(self._keys.topics, self._keys.labels, strict=True))
        tests = [
            lambda r: r.key == wanted.lower().partition("-")[0],
            lambda r: name_key(r["name"]) == name_key(wanted),
            lambda r: r.was("name", wanted) or r.was("name", wanted.lower()),
            lambda r: r.hash in present and name_key(present[r.hash].name) == name_key(wanted),
        ]
        if wanted.isdecimal():
            number = wanted.lstrip("0") or "0"
            tests = [lambda r: r.key[:1] in (TOPIC, ADDED) and r["topic"] == number]
        for test in tests:
            if found := list(filter(test, rows)):
                # Topics that are merged may have been given the name of the one that they join.
                found = [other for other in found if not other.action] or found
                if len(found) > 1:
                    raise InputError(f'Several topics are called "{wanted}"; give its number.')
                return found[0]
        if row.level == "topic" and any(test(row) for test in tests):
            raise InputError("A topic cannot be merged into itself.")
        raise InputError(f'The sheet has no topic "{wanted}"; for a new one, add a row for it.')

    def _shown_topic(self, row: Row) -> Row:
        """Return the row of the topic that a document had when the sheet was written."""
        if not row.checks:
            topic = int(self._assignment.main[self._find_document(row)])
            if topic < 0:
                raise InputError('It has no topic to keep; name one under "into".')
            return self._row_of(topic)
        numbered = any(other["topic"] == row["topic"] != "" for other in self._topics)
        return self._find_topic(row, row["topic"] if numbered else row["name"])

    def _find_document(self, row: Row) -> int:
        assignment, position = self._assignment, row.position
        if not row.key:
            return self._find_row(row["document"])
        is_there = position is not None and position < len(assignment.corpus)
        if position is not None and is_there and document_hash(assignment, position) == row.hash:
            return position
        if row.hash not in self._documents_by_hash:
            raise InputError("Its document is not among these.")
        return self._documents_by_hash[row.hash]

    def _break_circles(self) -> None:
        for start in list(self._target):
            row, chain = start, []
            while row in self._target and row not in chain:
                chain.append(row)
                row = self._target[row]
            for member in chain[chain.index(row) :] if row in chain else ():
                self._problems[member] = "These merges run in a circle; leave one topic as it is."
                del self._target[member]

    # Topics.

    def _new_codes(self) -> dict[Row, Code]:
        """Return the definitions in new rows. A row that was applied before gets its topic."""
        keys, codes = self._keys, dict[Row, Code]()
        by_name = {name_key(label.name): t for t, label in enumerate(keys.labels)}
        living = [(code, key) for code, key in keys.codes if keys.topic_of(key) is not None]
        for row in self._sound([row for row in self._topics if not row.hash]):
            with self._blaming(row):
                code, is_defined = self._definition(row), any(row[c] for c in DEFINITION)
                same = [key for old, key in living if code and _essence(old) == _essence(code)]
                namesake = by_name.get(name_key(row["name"]))
                if same:
                    row.hash = same[0]
                elif namesake is not None and not is_defined:
                    row.hash = keys.topics[namesake]
                elif code is not None:
                    if any(_essence(code) == _essence(other) for other in codes.values()):
                        raise InputError("Another new row has the same definition; delete one.")
                    codes[row] = code
        return codes

    def _definition(self, row: Row) -> Code | None:
        """Return a new row's code, or None if it only gathers other rows."""
        joining = [other for other, target in self._target.items() if target is row]
        like, unlike = (listed_ids(row[column]) for column in ("like", "unlike"))
        if not any(row[column] for column in DEFINITION):
            if any(other.level != "document" for other in joining):
                return None
            if row.carried and row.key:  # A topic that found no match.
                return None
            ids = document_ids(self._assignment.corpus)
            for other in joining:
                with self._blaming(other):
                    like.append(ids[self._find_document(other)])
        return Code(row["name"], row["words"], row["description"], like, unlike, row["rule"])

    def _claim_topics(self) -> None:
        """Find each present topic's head. A row cannot edit the whole of which it is now a part."""
        keys, targets = self._keys, set(self._target.values())
        rows = [row for row in self._topics if row.hash and (_asks(row) or row in targets)]
        for row in self._sound(sorted(rows, key=_asks, reverse=True)):
            head = self._head(row)
            topic = keys.topic_of(row.hash) if row.hash in keys.members else None
            if topic is None:
                if _asks(row) and head.action != "drop":
                    self._problems[row] = _gone(row)
                elif head.action != "drop":
                    for other in [r for r, target in self._target.items() if target is row]:
                        self._problems.setdefault(other, _TARGET_GONE)
                continue
            joined = [keys.members.get(r.hash, ()) for r in rows if self._head(r) is head]
            if _asks(row) and not keys.members[keys.topics[topic]] <= set().union(*joined):
                self._problems[row] = (
                    f'Its topic has since been merged into "{mask_list(keys.labels[topic].name)}"; '
                    f"{_AFRESH}."
                )
            elif self._heads.setdefault(topic, head) is not head:
                self._target[head] = self._heads[topic]
        for topic in range(len(keys.topics)):
            self._heads[topic] = self._head(self._heads.get(topic) or self._row_of(topic))

    def _learn(self, codes: dict[Row, Code]) -> None:
        for row, code in codes.items():
            with self._blaming(row):
                self._plan.codes.append((find_code(self._assignment, code).edit, self._head(row)))

    def _divide_topics(self) -> None:
        leaving = {
            self._keys.subtopics.index(row.hash): row
            for row in self._sound(self._rows)
            if row.level == "subtopic" and row.action
        }
        for topic, label in enumerate(self._keys.labels):
            pieces: dict[Row, list[int]] = {self._heads[topic]: []}
            for one in label.subtopics:
                head = self._head(leaving.pop(one)) if one in leaving else self._heads[topic]
                pieces.setdefault(head, []).append(one)
            self._plan.pieces.append({h: own for h, own in pieces.items() if own} or pieces)
        for row in leaving.values():
            if self._head(row).action != "drop":
                self._problems[row] = _gone(row)

    def _label_topics(self) -> None:
        plan = self._plan
        heads = [head for pieces in plan.pieces for head in pieces] + [h for _, h in plan.codes]
        plan.labels = {h: self._label(h) for h in dict.fromkeys(heads) if h.action != "drop"}
        for row in self._sound(self._rows):
            head = self._head(row)
            if row.level == "document" or not _asks(row):
                continue
            if head.action == "drop" and row is not head:
                self._problems[row] = "The topic that it joins is dropped; drop this one too."
            elif head.action == "drop" and not plan.labels:
                self._problems[row] = "Every topic is dropped; leave at least one."
            elif head.level == "topic" and head.action != "drop" and head not in plan.labels:
                self._has_no_topic(row)
        for head, label in plan.labels.items():
            twins = [h for h, o in plan.labels.items() if name_key(o.name) == name_key(label.name)]
            if len(twins) > 1 and (head.edit("name") or head.action == "promote"):
                advice = "merge them" if head.key else "to define a code anew, undo first"
                self._problems.setdefault(
                    head, f'Another topic is called "{label.name}" too; rename one, or {advice}.'
                )

    def _label(self, head: Row) -> TopicLabel:
        """Return a head's label as it was edited. It takes nothing from the topics that join it."""
        own = self._present_label(head)
        cells: dict[str, Any] = {}
        for column in LABELS:
            text = self._edited(head, column, now := getattr(own, column))
            # An emptied name has been reported as a bad row, but the other rows are still checked.
            cells[column] = now if text is None else text or (now if column == "name" else None)
        return TopicLabel(given=own.given or head.edit("name") is not None, **cells)

    def _present_label(self, head: Row) -> TopicLabel:
        keys, table = self._keys, self._assignment.subtopic_table
        if head.hash in keys.members and (topic := keys.topic_of(head.hash)) is not None:
            return keys.labels[topic]
        for label, pieces in zip(keys.labels, self._plan.pieces, strict=True):
            own = [one for one in label.subtopics if keys.subtopics[one] == head.hash]
            if own and table is not None:
                name = table["name"][keys.fitted.index(own[0])]
                # A subtopic that is all of its topic was promoted before, or need not be.
                return label if len(pieces) == 1 else TopicLabel(name, category=label.category)
        return TopicLabel(head["name"] or head.key)

    def _label_subtopics(self) -> None:
        self._plan.subtopic_labels = {"name": {}, "description": {}}
        table, keys = self._assignment.subtopic_table, self._keys
        for row in self._sound([row for row in self._rows if row.level == "subtopic"]):
            if table is None or row.hash not in keys.subtopics or row.action == "drop":
                continue
            if (fitted := keys.subtopics.index(row.hash)) not in keys.fitted:
                if _asks(row):
                    self._plan.notes.append(f"{row.place}: its subtopic has been dropped.")
                continue
            now = table.row(keys.fitted.index(fitted), named=True)
            for column, edited in self._plan.subtopic_labels.items():
                text = self._edited(row, column, now.get(column))
                if text is not None and text != (now.get(column) or ""):
                    edited[fitted] = text

    def _edited(self, row: Row, column: str, now: str | None) -> str | None:
        """Return a cell if it was edited, and check it against what the model has ``now``."""
        text, shown = row.edit(column), clean(mask_list(now or ""))
        if text is None and row.checks.get(column) and column in row.cells and row[column] != shown:
            self._plan.notes.append(
                f'{row.place}: its {column} has since become "{shown}", which stays.'
            )
        lost = text is not None and text.count("?") > shown.count("?")
        if text and lost and ("??" in text or _ascii(text) == _ascii(shown) != shown.strip("?")):
            self._problems[row] = (
                f'Its {column} "{text}" has lost letters; save the sheet as xlsx or as CSV UTF-8.'
            )
        return text

    # Documents.

    def _place_documents(self) -> None:
        plan, first = self._plan, dict[int, Row]()
        for row in self._sound([row for row in self._rows if row.level == "document"]):
            with self._blaming(row):
                head = None if row.action == "drop" else self._head(row)
                if not row.action:
                    if not row.key:
                        raise InputError('It needs an action, or a topic under "into".')
                elif head is None or head in plan.labels:
                    position = self._find_document(row)
                    earlier = first.setdefault(position, row)
                    if plan.documents.setdefault(position, head) is not head:
                        raise InputError(f"{earlier.place} gives its document another topic.")
                elif head.action != "drop":
                    self._has_no_topic(row)
                elif row.action != "keep" and not row.carried:
                    raise InputError("The topic that it joins is dropped; put drop for no topic.")

    # Helpers.

    def _has_no_topic(self, row: Row) -> None:
        head = self._head(row)
        if head in self._problems or row.carried:
            return
        if head.hash in self._keys.members and self._keys.topic_of(head.hash) is not None:
            self._problems[row] = "Every subtopic leaves this topic; leave one, or clear the row."
        else:
            self._problems[row] = _TARGET_GONE

    def _head(self, row: Row) -> Row:
        while row in self._target:
            row = self._target[row]
        return row

    def _row_of(self, topic: int) -> Row:
        return next(row for row in self._topics if row.hash == self._keys.topics[topic])

    def _sound(self, rows: list[Row]) -> list[Row]:
        return [row for row in rows if row not in self._problems]

    @contextmanager
    def _blaming(self, row: Row) -> Iterator[None]:
        """Record an error as the row's. One of a row from another fit is only a note."""
        try:
            yield
        except InputError as error:
            if row.carried:
                self._left_out.setdefault(str(error), []).append(row.place)
                self._rows = [other for other in self._rows if other is not row]
            else:
                self._problems.setdefault(row, str(error))

    @cached_property
    def _documents_by_hash(self) -> dict[str, int]:
        rows = reversed(range(len(self._assignment.corpus)))
        return {document_hash(self._assignment, row): row for row in rows}


def _asks(row: Row) -> bool:
    """Tell whether the row of a topic or a subtopic asks for any change."""
    return bool(row.action) or any(row.edit(column) is not None for column in LABELS)


def _gone(row: Row) -> str:
    return f"Its {row.level} has since been dropped, resized or undone; {_AFRESH}."


def _essence(code: Code) -> tuple[object, ...]:
    """Return what makes two definitions the same. A description counts only where it is all."""
    parts = (code.words, code.rule, set(code.examples), set(code.counter_examples))
    return parts if any(parts) else (code.description,)


def _ascii(text: str) -> str:
    return re.sub(r"[^ -~]|\?", "", text)
