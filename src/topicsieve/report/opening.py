"""The findings with which a report opens: a few of each kind, and none twice."""

from collections.abc import Sequence
from typing import Any, NamedTuple

Row = dict[str, Any]


class Block(NamedTuple):
    """The findings that answer one question of a reader's.

    Attributes
    ----------
    heading : str
    shown : list of dict
        Rows of the table of findings.
    n_others : int
        How many more there are in ``section``.
    section : str
        The id of the section that has them all.
    nothing : str
        What to say if there is none. If this is empty too, the block is left out.
    """

    heading: str
    shown: list[Row]
    n_others: int
    section: str
    nothing: str


def section_of(finding: Row) -> str:
    """Return the id of the section to which a finding belongs."""
    if finding["kind"] in ("new", "more", "fewer"):
        return "changes"
    if finding["since"] is not None:
        return "time"
    return "outcome" if finding["group"] is None else "groups"


def opening(
    found: Sequence[Row], asked: set[str], outcome: Row | None, *, sought_new: bool = False
) -> list[Block]:
    """Return the blocks of the sections that were ``asked`` for.

    ``found`` has the findings that repeat no other, in their order of reading.
    ``sought_new`` is whether new themes were looked for.
    """

    def block(heading: str, section: str, kinds: str, most: int, nothing: str = "") -> Block:
        own = [row for row in found if _course(row) in kinds.split()]
        shown = _unlike(own, most)
        return Block(heading, shown, len(own) - len(shown), section, nothing)

    name, better = (outcome["name"], outcome["better"]) if outcome else ("", None)
    blocks = [
        block("New", "changes", "new", 3, "No new theme has appeared." if sought_new else ""),
        block("Changed", "changes", "more fewer", 4, "No change is clear enough to report."),
        block("Growing", "time", "rising", 3, "No topic is growing beyond chance."),
        block("Other changes", "time", "burst falling mix", 2),
        block("Groups", "groups", "above below", 3, "No group differs beyond chance."),
        block(
            f"{'Worse' if better else 'Differs'} on “{name}”",
            "outcome",
            "worse higher lower",
            3,
            f"No topic {'does worse than' if better else 'differs from'} the rest beyond chance.",
        ),
        block(f"Better on “{name}”", "outcome", "better", 1),
    ]
    return [one for one in blocks if one.section in asked and (one.shown or one.nothing)]


def _course(finding: Row) -> str:
    """Return a finding's kind, where a burst that has not ended is growth."""
    lasts = finding["kind"] == "burst" and finding["until"] is None
    return "rising" if lasts else str(finding["kind"])


def _unlike(findings: Sequence[Row], most: int) -> list[Row]:
    """Return the first findings that share neither their topic nor their group.

    Those by main topic come before those by mention, since the charts show them.
    """
    chosen: list[Row] = []
    for row in sorted(findings, key=lambda row: row["basis"] == "mention"):
        keys = [key for key in ("topic", "group") if row[key] is not None]
        if len(chosen) < most and not any(row[key] == old[key] for old in chosen for key in keys):
            chosen.append(row)
    return chosen
