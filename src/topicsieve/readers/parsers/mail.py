"""E-mail messages, without the earlier messages that they quote."""

import re
from codecs import BOM_UTF8
from contextlib import suppress
from email import message_from_bytes, policy
from email.message import EmailMessage
from email.utils import getaddresses, parsedate_to_datetime
from itertools import takewhile
from typing import cast

from topicsieve.readers.encodings import guess_encoding
from topicsieve.readers.parsers import Record
from topicsieve.readers.parsers.documents import html_text

COLUMNS = ("date", "author", "to", "subject", "text")
# The line that starts a message in a mailbox. It has a sender and a date, or only a placeholder.
FROM_LINE = r"From (?:\S.* (?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? .{6,12} \d?\d:\d\d.*|-?|\S+@\S+)\n"
FIELD_NAME = r"[\w-]+:"

# Mail programs write these labels for their supersets.
_SUPERSETS = {"iso-8859-1": "cp1252", "gb2312": "gb18030", "ks_c_5601-1987": "cp949"}
_REPLY_PREFIXES = re.compile(r"\A(?:(?:re|fwd?|aw|wg|sv|tr|rv) ?:\s*)+", re.IGNORECASE)

# What introduces a quoted message is told by its shape as well as its words, since people also
# write "From: London", "Date: 3 May" or "On Monday I wrote:".
_SENDER = (
    "from|von|de|da|van|fra|från|od|lähettäjä|feladó|de la|kimden|gönderen|dari|từ|от|від|από"
    "|من|מאת|发件人|寄件者|差出人|보낸 ?사람"
)
_SUBJECT = (
    "subject|betreff|objet|asunto|assunto|oggetto|onderwerp|emne|ämne|temat|předmět|aihe|tárgy"
    "|subiect|konu|subjek|chủ đề|тема|θέμα|الموضوع|נושא|主题|主旨|件名|제목"
)
_WROTE = (
    "(?<! I )(?<! we )wrote|schrieb|écrit|escribió|escreveu|scritto|schreef|skrev|napisał|pisze"
    "|napsal|kirjoitti|yazdı|menulis|писал|пишет|写道|작성"
)
_COLON = r"\s?[:\uff1a]"
_FIELD = rf"\n\n?\*?[^\W\d][\w -]{{0,20}}{_COLON}.*"
_ADDRESS = r"[<\[]\s?[^\s@]+@"
# A ruled line, a title between dashes, or Apple Mail's title.
_RULE = r"(?:[-_]{8,}|-{2,}[^-\n]{5,40}-{2,}|Begin forwarded message:)\n+"
# Outlook's block of fields: the sender and two more, with an address or the subject among them.
_OUTLOOK_HEADER = (
    rf"(?:{_RULE})?\*?(?:{_SENDER}){_COLON}"
    rf"(?=.*{_ADDRESS}|(?:.*\n){{1,12}}\*?(?:{_SUBJECT}){_COLON})"
    rf".*(?:{_FIELD}){{2}}(?:(?:\n.+){{0,8}}\n\*?(?:{_SUBJECT}){_COLON}.*)?(?:(?!\n\n){_FIELD})*"
)
# "On 4 March 2024 at 10:00, Ann <ann@example.org> wrote:", perhaps wrapped: a year, an address or
# a time with the verb, and a closing colon.
_ATTRIBUTION = (
    rf"(?=.{{1,300}}(?:\n.{{1,150}})??{_COLON}$)(?![>\n])(?=.{{0,40}}(?:20\d\d|\d[./]\d\d\b))"
    rf"(?=.*\d[:.]\d\d|.*{_ADDRESS})(?=.*(?:{_ADDRESS}|{_WROTE})|.*[^.:\n]\n.*(?:@|{_WROTE}))"
    rf"(?:.*{_COLON}$|.*[^.\n]\n(?!.*\d:\d\d).*{_COLON}$)"
)
_INTRODUCTION = re.compile(
    rf"^(?:{_OUTLOOK_HEADER}|{_ATTRIBUTION}|-+ ?Original Message ?-+$)",
    re.MULTILINE | re.IGNORECASE,
)
# No line of an introduction is this long, and its pattern takes quadratic time in a line's length.
_LONG_LINE = re.compile(r"(?<=^.{400}).+", re.MULTILINE)
# Lines that start with ">", with the line ending in a colon that introduces them. A mailbox also
# puts a ">" before a line that starts with "From ", which is no quotation.
_QUOTATION = re.compile(r"^(?:\n?.*:\n{1,3})?(?:^>(?!From ).*\n?)+", re.MULTILINE)
# A signature below "-- ", or the last line that a phone adds.
_SIGNATURE = re.compile(
    r"\n-- ?\n(?s:.*)|\n(?:Sent from (?:my|Outlook|Yahoo|Mail)|Get Outlook for|Von meinem"
    r"|Envoyé de mon|Enviado (?:desde mi|do meu)|Inviato da|Verstuurd vanaf mijn)"
    r"(?: [^\s<]+){0,4}(?: ?<\S+>)?\s*\Z"
)
# What Outlook's plain text has in place of a picture, and after a link.
_PLACEHOLDER = re.compile(r"\[cid:[^\s\[\]]*\]|<(?:mailto|tel):[^\s<>]*>")


def mail_records(messages: list[bytes]) -> list[Record]:
    """Return each message's date, author, recipients, subject and own text."""
    return [
        _record(message_from_bytes(message.removeprefix(BOM_UTF8).lstrip(), policy=policy.default))
        for message in messages
    ]


def own_text(body: str) -> str:
    r"""Return a message without its quotations and its signature.

    >>> own_text("Thanks, it came.\n\nOn Monday, Ann wrote:\n> Has the parcel come?")
    'Thanks, it came.'
    """
    text = "\n".join(line.strip() for line in _PLACEHOLDER.sub("", body).splitlines())
    masked = _LONG_LINE.sub(lambda rest: " " * len(rest[0]), text)
    edges = [0, *(edge for one in _INTRODUCTION.finditer(masked) for edge in one.span()), len(text)]
    parts = [text[start:end].strip() for start, end in zip(edges[::2], edges[1::2], strict=True)]
    # A message that is only forwarded starts with a header, and stands for the forwarded one.
    first, *others = list(filter(None, parts)) or [""]
    # Where quoted lines are marked, answers may stand between or below them. Outlook marks none.
    marked = takewhile(lambda part: part.startswith(">"), others)
    own = (_SIGNATURE.sub("", _QUOTATION.sub("", part)) for part in (first, *marked))
    return re.sub(r"(?m)^>(?=From )", "", "\n".join(own)).rstrip("_\n").strip()


def _record(message: EmailMessage) -> Record:
    # Headers are taken raw, as the standard parser of addresses fails on many that people send.
    raw = {name.lower(): value for name, value in message.raw_items()}
    headers = {
        name: " ".join(_decoded(raw.get(name, "").encode("ascii", "surrogateescape"), "").split())
        for name in ("date", "from", "to", "subject")
    }
    date = None
    with suppress(ValueError, OverflowError):
        date = f"{parsedate_to_datetime(headers['date']):%Y-%m-%d %H:%M:%S}"
    author, to = (_people(headers[name]) for name in ("from", "to"))
    subject = _REPLY_PREFIXES.sub("", _header_text(headers["subject"]))
    values = (date, author, to, subject, own_text(_body(message)))
    return {column: value or None for column, value in zip(COLUMNS, values, strict=True)}


def _people(header: str) -> str:
    names = (_header_text(name or address) for name, address in getaddresses([header]))
    return "; ".join(filter(None, names))


def _header_text(header: str) -> str:
    """Decode the words in a header that are written as "=?utf-8?q?...?="."""
    return str(policy.default.header_factory("subject", header))


def _body(part: EmailMessage) -> str:
    """Return a part's text. Pictures may cut it in several, and a plain version may be blank."""
    kind = part.get_content_type()
    if part.is_attachment():
        return ""
    if kind.startswith("multipart/") and part.is_multipart():
        texts = filter(str.strip, map(_body, cast(list[EmailMessage], part.get_payload())))
        return next(texts, "") if kind == "multipart/alternative" else "\n".join(texts)
    if kind not in ("text/plain", "text/html"):
        return ""
    text = _decoded(cast(bytes, part.get_payload(decode=True)), part.get_content_charset(""))
    if kind == "text/html":
        return html_text(re.sub(r"(?i)<title>[^<]*", "", text))
    # Apple Mail wraps a line within a word, and marks the place with a space.
    return re.sub(r" \r?\n", "", text) if part.get_param("delsp") == "yes" else text


def _decoded(content: bytes, charset: str) -> str:
    """Decode by the label, or by a guess where that is unknown or, as so often wrongly, ASCII."""
    if charset not in ("", "us-ascii"):
        with suppress(LookupError, ValueError):
            return content.decode(_SUPERSETS.get(charset, charset), "replace")
    guess = None if content.isascii() else guess_encoding(content)
    return content.decode(guess or "utf-8", "replace")
