"""Names and descriptions from a user's own writer, whose replies are untrusted text."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from topicsieve.text.masking import mask

# From what is known of a topic, to a name, a name and a description, or None to keep our name.
Writer = Callable[[dict[str, Any]], Any]

# In characters. A longer name is refused, and a longer description is cut.
LONGEST_NAME, LONGEST_DESCRIPTION = 60, 200
# After this many failures in a row the writer is not asked again, since each may be a time-out.
_PATIENCE = 3
_LINK = re.compile(r"\S*(?:://|www\.)\S*|<[^<>]*>", re.IGNORECASE)
# Quotation marks and Markdown around a reply, and the signs that open a formula.
_WRAPPING = re.compile(r"""^[\s"'“„«`*_#=+@-]+|[\s"'”»`*_]+$""")
_JOINERS = "\u200c\u200d"  # Invisible, but a part of words in Persian and in Indic scripts.


class Written(NamedTuple):
    """A ``name``, and a ``description`` or None."""

    name: str
    description: str | None


class WriterError(Exception):
    """A writer gave nothing that can be used. The message, which is ours, says why."""


class UnusableReplyError(WriterError):
    """A writer answered, but with no name. It may do better for the next topic."""


def ask_writer(
    writer: Writer, briefs: Mapping[int, dict[str, Any]], names: Sequence[str], n_topics: int
) -> tuple[dict[int, Written], list[str]]:
    """Ask for the name of each topic in turn. No two topics get the same name.

    Parameters
    ----------
    writer : callable
    briefs : dict of int to dict
        What is sent about each topic, by its place in ``names``.
    names : sequence of str
        The present name of every topic, and then of every subtopic.
    n_topics : int

    Returns
    -------
    written : dict of int to Written
    failures : list of str
        The cause of each failure.
    """
    names, written, failures, in_a_row = list(names), {}, [], 0
    for topic, brief in briefs.items():
        # A topic shares its name with a subtopic that is all of it.
        others = [name for name in names if name != names[topic]]
        shown = [name for name in names[:n_topics] if name != names[topic]]
        try:
            reply = writer(brief | {"other_names": shown})
            if reply is not None:
                written[topic] = _cleaned(reply, shown if topic < n_topics else others)
                names[topic] = written[topic].name
            in_a_row = 0
        except Exception as error:  # Whatever goes wrong, the topic keeps its name.
            is_ours = isinstance(error, WriterError)
            failures.append(str(error) if is_ours else f"it raised {_plain(repr(error))}")
            in_a_row = 0 if isinstance(error, UnusableReplyError) else in_a_row + 1
            if in_a_row == _PATIENCE:
                break
    return written, failures


def _cleaned(reply: Any, others: Sequence[str]) -> Written:
    """Return a reply as plain text on one line, if it holds a name that no other topic has."""
    match reply:
        case {"name": str(name)}:
            description = reply.get("description")
        case [str(name), description]:
            pass
        case str(name):
            description = None
        case _:
            raise UnusableReplyError("its reply held no name")
    name = _plain(name).removesuffix("." * (name.count(".") == 1))
    if not any(map(str.isalpha, name)) or len(name) > LONGEST_NAME:
        raise UnusableReplyError(f"its name had no word, or over {LONGEST_NAME} characters")
    if name.casefold() in (other.casefold() for other in others):
        raise UnusableReplyError("it gave one name twice")
    return Written(name, _plain(description) or None if isinstance(description, str) else None)


def _plain(text: str) -> str:
    """Return one short, masked line, with no control character, link, tag or formula's sign."""
    shown = "".join(
        letter
        for letter in " ".join(text[: 10 * LONGEST_DESCRIPTION].split())
        if letter in _JOINERS or not unicodedata.category(letter).startswith("C")
    )
    line = _WRAPPING.sub("", mask(" ".join(_LINK.sub(" ", shown).split())))
    return line if len(line) <= LONGEST_DESCRIPTION else line[: LONGEST_DESCRIPTION - 1] + "…"
