"""The sheet's format: its columns, its keys, and how to tell which cells were edited.

A row's key names its topic, subtopic or document, and ends in a short hash of each cell as it was
written. So a cell counts as edited by comparison with the sheet's own past, and an old sheet does
not take back what was changed in the folder since.
"""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from topicsieve.curation.keys import KEY_LENGTH, digest
from topicsieve.errors import InputError

COLUMNS = (
    "level", "topic", "subtopic", "document", "name", "action", "into", "category", "description",
    "documents", "words", "example", "remark", "rule", "like", "unlike", "key",
)  # fmt: skip
LABELS = ("name", "category", "description")
DEFINITION = ("words", "rule", "like", "unlike")
ACTIONS = {
    "topic": ("merge", "drop"),
    "subtopic": ("promote", "move", "drop"),
    "document": ("keep", "move", "drop"),
    "code": (),
}
# The first letter of a key. An added topic consists of codes alone.
TOPIC, ADDED, SUBTOPIC, NAMED_SUBTOPIC, CODE, DOCUMENT, CORRECTED = "tasncdk"
_LEVELS = {TOPIC: "topic", ADDED: "topic", SUBTOPIC: "subtopic", NAMED_SUBTOPIC: "subtopic",
           CODE: "code", DOCUMENT: "document", CORRECTED: "document"}  # fmt: skip
# The cells whose hashes end the key at each level, each with so many digits. A name has more,
# since `into` may give a name that has been typed over.
_CHECKED = {
    "topic": {"name": 8, "topic": 4, "category": 4, "description": 4, "words": 4},
    "subtopic": {"name": 8, "topic": 4, "description": 4},
    "document": {"name": 8, "topic": 4},
    "code": dict.fromkeys(("name", "description", *DEFINITION), 4),
}
_KEY = re.compile(
    rf"(([{''.join(_LEVELS)}])([0-9a-f]{{{KEY_LENGTH}}})(?:r(\d{{1,12}}))?)(?:-(\w+))?"
)
HELP_KEY = "help"
HELP = (
    "This is a codebook. Edit it, save it, and run: topicsieve codebook DIR --apply FILE",
    "Rename: type over the name of a topic or a subtopic. Fill in description and category freely.",
    "Merge: in the row of the topic that is to go, fill in 'into' with the other's name or number.",
    "Drop a topic or a subtopic, such as automatic replies: put drop under 'action'.",
    "Make a subtopic a topic: put promote under 'action'. To move it elsewhere, fill in 'into'.",
    "Add a code: in a new row give a name, and any of words (scam, fraud*), a description, a rule "
    "(refund AND NOT late), and the ids of documents that are 'like' it or 'unlike' it.",
    "Check a document: put keep under 'action' if its topic is right. If not, fill in 'into', or "
    "put drop for no topic. The model learns from both. Leave blank what you have not checked.",
    "To correct any other document, add a row with its id under 'document', and fill in 'into'.",
    "Sort, filter, delete rows and add columns as you like: a deleted row changes nothing. Leave "
    "the column 'key' as it is, and empty in new rows.",
    "If a row is wrong, it is named and nothing changes. 'topicsieve undo DIR' takes it all back.",
)
# What a spreadsheet leaves of a cell that it took for a formula.
_SPOILT = re.compile(r"#(NAME\?|REF!|VALUE!|DIV/0!|N/A|NUM!|NULL!|SPILL!|ERROR!)|Err:\d+")


class SheetError(InputError):
    """A sheet has bad rows. ``problems`` has a sentence for each."""

    def __init__(self, summary: str, problems: list[str]) -> None:
        super().__init__("\n".join([summary, *problems]))
        self.summary, self.problems = summary, problems


@dataclass(eq=False)
class Row:
    """A row of a sheet.

    Attributes
    ----------
    place : str
        What messages call it, such as "Row 7".
    cells : dict of str to str
        Those of our columns that the sheet has.
    key, letter, hash : str
        The key less its cells' hashes, and its two parts. They are empty in a new row.
    position : int or None
        The row of the input that a document had.
    checks : dict of str to str
        The hash of each cell as it was written.
    carried : bool
        Whether it comes from another fit, so that its labels count although nobody edited them.
    """

    place: str
    cells: dict[str, str] = field(default_factory=dict)
    key: str = ""
    letter: str = ""
    hash: str = ""
    position: int | None = None
    checks: dict[str, str] = field(default_factory=dict)
    carried: bool = False

    @classmethod
    def of(cls, place: str, cells: Mapping[str, Any]) -> Self:
        """Read a row's cells and its key. `problem` says whether they are well formed."""
        row = cls(place, {name: clean(cell) for name, cell in cells.items() if name in COLUMNS})
        if found := _KEY.fullmatch(row["key"].lower()):
            row.key, row.letter, row.hash, position, checks = found.groups("")
            row.position = int(position) if position else None
            for column, length in _CHECKED[row.level].items() if checks else ():
                row.checks[column], checks = checks[:length], checks[length:]
        return row

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    @property
    def level(self) -> str:
        if self.letter:
            return _LEVELS[self.letter]
        return "document" if self["document"] else "topic"

    @property
    def into(self) -> str:
        """The topic that the row is to join. Typing over a document's topic name says so too."""
        may_move = self.level == "document" and self.key and self["action"].lower() in ("", "move")
        return self["into"] or (self.edit("name") if may_move else None) or ""

    @property
    def action(self) -> str:
        """The action, which ``into`` alone implies. Merging and moving are one."""
        action = self["action"].lower() or ("move" if self.into else "")
        return "move" if action == "merge" else action

    @property
    def is_blank(self) -> bool:
        """Whether it is no row of the codebook, but help, a gap or a note of the analyst's."""
        filled = map(self.__getitem__, ("key", "document", "action", "into", *LABELS, *DEFINITION))
        return self["key"].lower() == HELP_KEY or not any(filled)

    def was(self, column: str, text: str) -> bool:
        """Tell whether a cell held this text when the sheet was written."""
        check = self.checks.get(column)
        return check == digest(clean(text), len(check)) if check else not text

    def edit(self, column: str) -> str | None:
        """Return a cell if it was edited, and otherwise None."""
        if self.carried and column in LABELS and self.level != "document":
            return self[column] or None
        return None if column not in self.cells or self.was(column, self[column]) else self[column]

    def problem(self) -> str | None:
        """Say what is wrong with the row by itself."""
        allowed, action = ACTIONS[self.level], self.action
        if self["key"] and not (self.key and all(self.checks.values())):
            return (
                f'Its key "{self["key"]}" is damaged; restore it, or leave it empty in a new row.'
            )
        for column in (*LABELS, "into", "rule"):
            if self.edit(column) and _SPOILT.fullmatch(self[column]):
                return f"Its {column} is {self[column]}: the spreadsheet took it for a formula."
        if self.level == "code":
            edited = action or any(self.edit(column) is not None for column in self.checks)
            advice = "edit its topic's row, or drop that topic and add the code anew"
            return f"A code's definition cannot be changed; {advice}." if edited else None
        if action and action not in {"move", *allowed}:
            return f'A {self.level} cannot "{self["action"]}"; put {" or ".join(allowed)}.'
        if (action == "move") != bool(self.into):
            if action == "move":
                return 'It needs a topic under "into".'
            return f'It says both "{action}" and into "{self.into}"; clear one.'
        if self.checks and self.edit("topic") is not None:
            return 'Its topic number was changed; restore it, and name the new topic under "into".'
        return self._label_problem()

    def _label_problem(self) -> str | None:
        if self.level == "document":
            return None
        if not self.key and (self["topic"] or self["subtopic"] or self["documents"]):
            return (
                "It has a number but no key; restore the key or, for a new code, clear the numbers."
            )
        name = self.edit("name") if self.key else self["name"]
        if name is not None and (not name or name.isdecimal()):
            return "A name cannot be empty, or a number; give it a word."
        if self.key and (self["rule"] or self["like"] or self["unlike"]):
            return "Only a new row can define a code; add one, and merge it into this topic."
        if self.level == "subtopic" and self["category"] and self.action != "promote":
            return "Only a topic has a category; promote the subtopic, or clear the cell."
        return None


def clean(cell: Any) -> str:
    """Return a cell as text with single spaces, less the apostrophe that guards a formula."""
    if isinstance(cell, float):  # pandas turns a column of whole numbers with gaps into these.
        cell = "" if math.isnan(cell) else str(cell).removesuffix(".0")
    text = "" if cell is None else " ".join(str(cell).split())
    text = text.encode(errors="replace").decode()  # A data frame may hold half a surrogate pair.
    return re.sub(r"^'(?=\s*[=+\-@＝＋－＠])", "", text)


def listed_ids(cell: str) -> list[str]:
    """Return the ids in a cell, between which stand commas or semicolons."""
    return [name.strip() for name in re.split("[,;]", cell) if name.strip()]


def keyed(letter: str, own_hash: str, /, **cells: Any) -> dict[str, Any]:
    """Return the cells of a row that is to be written, with its level and its key."""
    level = _LEVELS[letter]
    checks = (digest(clean(cells.get(column)), n) for column, n in _CHECKED[level].items())
    return {"level": level, **cells, "key": f"{letter}{own_hash}-{''.join(checks)}"}
