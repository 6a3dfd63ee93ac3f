"""E-mail messages, without the earlier messages that they quote."""

import re
from contextlib import suppress
from email import message_from_bytes, policy
from email.message import EmailMessage
from email.utils import getaddresses, parsedate_to_datetime
from functools import cache
from itertools import chain, takewhile
from typing import cast

from topicsieve.readers.parsers import Record
from topicsieve.readers.parsers.documents import html_text

COLUMNS = ("date", "author", "to", "subject", "text")
# The line that starts a message in a mailbox. It has a sender and a date, or only a placeholder.
FROM_LINE = re.compile(
    rb"From (?:\S.* (?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? .{6,12} \d?\d:\d\d.*|-?|\S+@\S+)\r?\n"
)

# The languages in which mail-parser-reply knows "On Monday, Ann wrote:" and Outlook's headers.
_LANGUAGES = ("en", "cs", "da", "de", "es", "fr", "it", "ja", "ko", "nl", "pl", "sv", "zh")
# No such header is this long, and the library's pattern takes quadratic time in a line's length.
_LONG_LINE = re.compile(r"^.{400,}", re.MULTILINE)
_REPLY_PREFIXES = re.compile(r"\A(?:(?:re|fwd?|aw|wg|sv|tr|rv) ?:\s*)+", re.IGNORECASE)
# Lines that start with ">", with the line ending in a colon that introduces them. A mailbox also
# puts a ">" before a line that starts with "From ", which is no quotation.
_QUOTATION = re.compile(r"^(?:.*:\n{1,3})?(?:^>(?!From ).*\n?)+", re.MULTILINE)
# Mail programs write these labels for their supersets.
_SUPERSETS = {"us-ascii": "cp1252", "iso-8859-1": "cp1252", "gb2312": "gb18030"}
_SIGNATURE = re.compile(r"\n-- ?\n.*", re.DOTALL)


def mail_records(messages: list[bytes]) -> list[Record]:
    """Return each message's date, author, recipients, subject and own text."""
    return [_record(message_from_bytes(message, policy=policy.default)) for message in messages]


def own_text(body: str) -> str:
    r"""Return a message without its quotations and its signature.

    >>> own_text("Thanks, it came.\n\nOn Monday, Ann wrote:\n> Has the parcel come?")
    'Thanks, it came.'
    """
    text = "\n".join(line.strip() for line in body.splitlines())
    masked = _LONG_LINE.sub(lambda line: "#" * len(line[0]), text)
    edges = [0, *chain.from_iterable(m.span() for m in _reply_header().finditer(masked)), len(text)]
    parts = [text[start:end].strip() for start, end in zip(edges[::2], edges[1::2], strict=True)]
    # A message that is only forwarded starts with a header, and stands for the forwarded one.
    first, *others = list(filter(None, parts)) or [""]
    # Where quoted lines are marked, answers may stand between or below them. Outlook marks none.
    marked = takewhile(lambda part: part.startswith(">"), others)
    own = (_SIGNATURE.sub("", _QUOTATION.sub("", part)) for part in (first, *marked))
    return re.sub(r"(?m)^>(?=From )", "", "\n".join(own)).rstrip("_\n").strip()


@cache
def _reply_header() -> re.Pattern[str]:
    """Return the library's pattern for what introduces a quoted message.

    Its own splitting is not used, as it takes a list with dashes for a signature.
    """
    from mailparser_reply.parser import EmailMessage as Reply

    return Reply("", languages=list(_LANGUAGES)).HEADER_REGEX


def _record(message: EmailMessage) -> Record:
    # Headers are taken raw, as the standard parser of addresses fails on many that people send.
    headers = {name.lower(): " ".join(value.split()) for name, value in message.raw_items()}
    date = None
    with suppress(ValueError, OverflowError):
        date = f"{parsedate_to_datetime(headers.get('date', '')):%Y-%m-%d %H:%M:%S}"
    author, to = (_people(headers.get(name, "")) for name in ("from", "to"))
    subject = _REPLY_PREFIXES.sub("", _decoded(headers.get("subject", "")))
    values = (date, author, to, subject, _body(message))
    return {column: value or None for column, value in zip(COLUMNS, values, strict=True)}


def _people(header: str) -> str:
    names = (_decoded(name or address) for name, address in getaddresses([header]))
    return "; ".join(filter(None, names))


def _decoded(header: str) -> str:
    """Decode the words in a header that are written as "=?utf-8?q?...?="."""
    return str(policy.default.header_factory("subject", header))


def _body(message: EmailMessage) -> str:
    part = message.get_body(("plain", "html"))
    if part is None:
        return ""
    content = cast(bytes, part.get_payload(decode=True))
    charset = part.get_content_charset("utf-8")
    try:
        text = content.decode(_SUPERSETS.get(charset, charset), "replace")
    except LookupError:
        text = content.decode(errors="replace")
    return own_text(html_text(text) if part.get_content_subtype() == "html" else text)
