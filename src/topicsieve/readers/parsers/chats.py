"""Chat exports: a record for each message that someone wrote, with its date and its author."""

import html
import json
import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Any

from topicsieve.readers.parsers import Record
from topicsieve.readers.parsers.documents import html_text

# A terminal's colours, control characters and marks of direction. iOS starts what the app wrote
# with a left-to-right mark, so that one goes only before a stamp or within it.
_UNSEEN = re.compile(
    r"\x1b\[[\d;]*[A-Za-z]|[\0-\x08\x0b-\x1f\x7f\u061c\u200f\u202a-\u202e\u2066-\u2069\ufeff]"
    r"|\u200e(?=[\[\d/])|(?m:^\u200b)"
)
# The order and the spelling of a stamp are those of the phone's region.
_DATE = r"\d{1,4}[./-] ?\d{1,2}[./-] ?\d{1,4}|\d{1,2} [^\W\d]{3,4}\.? \d{4}"
_TIME = r"(?:[^\W\d]{1,4} ?)?\d{1,2}(?:[:.]|\sh\s)\d\d(?:[:.]\d\d)?[^\]\n:,\u2013-]{0,16}?"
_STAMPS = {
    # "31/12/2024, 23:59 - " on Android, "[31.12.24, 23:59:01] " on iOS, or with the time first.
    "whatsapp": re.compile(
        rf"^(?P<bracket>\[)?(?:(?P<early>{_TIME}),?\s)??(?P<date>{_DATE})"
        rf"(?(early)|(?:\.|\s\w\.)?[,\u060c]?\s(?:à |às |um |klo )?(?P<time>{_TIME}))"
        r"(?(bracket)\]|(?:\s[-\u2013]|:(?=\s[^\n:]+:\s)))\s",
        re.MULTILINE,
    ),
    "zoom": re.compile(
        r"^(?:(?P<date>\d{4}-\d\d-\d\d) )?(?P<time>\d\d:\d\d:\d\d)(?:\s+From\s+|\t)", re.MULTILINE
    ),
}
# A file is a chat if a third of its stamps, or this many, have an author after them. A large
# group's first messages may all be notices of who joined.
_LEAST_SIGNED = 10
# What WhatsApp writes in place of a message.
_WHATSAPP_NOTICE = re.compile(
    r"\u200e.*|<[^<>]*>|null|(?:This message was deleted|You deleted this message"
    r"|Missed (?:voice|video) call|Waiting for this message|.*\.pdf • \d+ \w+"
    r"|Diese Nachricht wurde gelöscht|Du hast diese Nachricht gelöscht|Dit bericht is verwijderd"
    r"|Ce message a été supprimé|Vous avez supprimé ce message|Questo messaggio è stato eliminato"
    r"|Se eliminó este mensaje|Eliminaste este mensaje|(?:Es[st]a m|M)ensagem (?:foi )?apagada"
    r"|Pesan ini (?:telah )?dihapus|Bu mesaj silindi|Данное сообщение удалено)\.?"
)
# What it adds to one, in any language: "a.jpg (file attached)", "<This message was edited>".
_WHATSAPP_ADDITION = re.compile(
    r"\A\u200e?\S+\.\w{3,4} \([^()\n]*\)(?:\n|\Z)|[ \u200e]<[^\W\d][^<>\n]* [^<>\n]*>\Z"
    r"|\u200e\w+ omitted\Z"
)
# Slack writes mentions and links as <@U123>, <#C123|general> and <https://a.b|label>.
_SLACK_LINK = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")
_SLACK_EMOJI = re.compile(r"(?<!\w):(?:[a-z][a-z\d_-]*|[-+]1):(?!\w)")
_SLACK_WRITTEN = (None, "thread_broadcast", "file_share", "me_message", "bot_message")


def stamped_format(start: str) -> str | None:
    """Return "whatsapp" or "zoom" if a text starts as such a chat does, perhaps below a title."""
    start = _UNSEEN.sub("", start).lstrip()
    for form, stamp in _STAMPS.items():
        if first := stamp.search(start):
            signed = [bool(author) for _, author, _ in _stamped(start, stamp)]
            has_title = start[: first.start()].rstrip().count("\n") < 2 and sum(signed) > 2
            enough = 3 * sum(signed) > len(signed) or sum(signed) >= _LEAST_SIGNED
            if enough and (first.start() == 0 or has_title):
                return form
    return None


def chat_records(text: str, form: str, context: dict[str, str]) -> tuple[list[Record], int]:
    """Return an export's messages but for notices and those without text, and the number of all.

    For Slack, ``context`` has the "channel" and the text of "users.json", if there is one.
    """
    messages = list(_slack(text, context) if form == "slack" else _PARSERS[form](text))
    written = [message for message in messages if (message["text"] or "").strip()]
    return written, len(messages)


def _stamped(text: str, stamp: re.Pattern[str]) -> Iterator[tuple[re.Match[str], str, str]]:
    """Yield each message's stamp, its author and its text. A notice has no author and no text."""
    text = _UNSEEN.sub("", text)
    stamps = list(stamp.finditer(text))
    ends = [following.start() for following in stamps[1:]] + [len(text)]
    for found, end in zip(stamps, ends, strict=False):
        message = re.match(r"(?s)([^\n:]*):\s(.*)", text[found.end() : end])
        author, written = message.groups() if message else ("", "")
        if len(re.findall('["“”„«»]', author)) % 2:  # The colon is in a group's quoted name.
            author = written = ""
        yield found, author.strip(" ~\u200e\u202f"), written.strip()


def _whatsapp(text: str) -> Iterator[Record]:
    for stamp, author, written in _stamped(text, _STAMPS["whatsapp"]):
        own = _WHATSAPP_ADDITION.sub("", written).strip()
        yield {
            "date": _western_digits(re.sub(r"(?<=\d[./-]) ", "", stamp["date"])),
            "time": _western_digits(" ".join((stamp["early"] or stamp["time"]).split())),
            "author": author,
            "text": "" if _WHATSAPP_NOTICE.fullmatch(own) else own,
        }


def _western_digits(text: str) -> str:
    return re.sub(r"(?![0-9])\d", lambda digit: str(int(digit[0])), text)


def _zoom(text: str) -> Iterator[Record]:
    for stamp, people, written in _stamped(text, _STAMPS["zoom"]):
        author = re.split(r"\s+[Tt]o\s+", people)[0]
        yield {"date": stamp["date"], "time": stamp["time"], "author": author, "text": written}


def _slack(text: str, context: dict[str, str]) -> Iterator[Record]:
    users = json.loads(context.get("users.json", "[]"))
    names = {user["id"]: _slack_name(user) or user["name"] for user in users}

    def shown(link: re.Match[str]) -> str:
        target, label = link.groups()
        return "" if target.startswith(("@", "!")) else label or target

    for message in json.loads(text):
        if message.get("subtype") in _SLACK_WRITTEN:
            user = message.get("user") or message.get("username")
            written = _SLACK_EMOJI.sub("", _SLACK_LINK.sub(shown, message.get("text") or ""))
            yield {
                "date": _utc(float(message["ts"])),
                "author": _slack_name(message) or names.get(user, user),
                "channel": context["channel"],
                "thread": message.get("thread_ts", message["ts"]),
                "text": html.unescape(written).strip(),
            }


def _slack_name(entry: dict[str, Any]) -> str | None:
    """Return the full name in a message or in an entry of the list of users."""
    profile = entry.get("user_profile") or entry.get("profile") or {}
    return profile.get("real_name") or entry.get("real_name")


def _teams(text: str) -> Iterator[Record]:
    """Read the messages that Microsoft Graph lists, as the tools that export Teams save them."""
    export = json.loads(text)
    for message in export["value"] if isinstance(export, dict) else export:
        sender, body = message.get("from") or {}, message["body"]
        written = (body.get("content") or "") if message["messageType"] == "message" else ""
        yield {
            "date": message["createdDateTime"][:19].replace("T", " "),
            "author": (sender.get("user") or sender.get("application") or {}).get("displayName"),
            "text": _own_html(written) if body.get("contentType") == "html" else written,
        }


def _skype(text: str) -> Iterator[Record]:
    """Read the export of Skype, which is also that of Teams for personal use."""
    for chat in json.loads(text)["conversations"]:
        for message in reversed(chat["MessageList"]):
            is_written = message["messagetype"] in ("Text", "RichText", "RichText/Html")
            yield {
                "date": message["originalarrivaltime"][:19].replace("T", " "),
                "author": message.get("displayName") or message.get("from"),
                "channel": chat.get("displayName"),
                "text": _own_html(message.get("content") or "") if is_written else "",
            }


def _own_html(message: str) -> str:
    """Return a message's text without the one that it quotes, and without names that it calls."""
    return html_text(re.sub(r"(?s)<(at|quote|blockquote)\b.*?</\1>", "", message))


def _telegram(text: str) -> Iterator[Record]:
    export = json.loads(text)
    for chat in export["chats"]["list"] if "chats" in export else [export]:
        for message in chat["messages"]:
            # A text with links or bold words is a list of its pieces.
            pieces = message.get("text", "")
            pieces = [pieces] if isinstance(pieces, str) else pieces
            yield {
                "date": message["date"].replace("T", " "),
                "author": message.get("from"),
                "channel": chat.get("name"),
                "text": "".join(one if isinstance(one, str) else one["text"] for one in pieces),
            }


def _discord(text: str) -> Iterator[Record]:
    export = json.loads(text)
    for message in export["messages"]:
        yield {
            "date": message["timestamp"][:19].replace("T", " "),
            "author": message["author"].get("nickname") or message["author"]["name"],
            "channel": export["channel"]["name"],
            "text": message["content"] if message["type"] in ("Default", "Reply") else "",
        }


def _messenger(text: str) -> Iterator[Record]:
    def repaired(value: Any) -> str:
        """Meta writes each byte of UTF-8 as a character of its own."""
        try:
            return value.encode("latin-1").decode()
        except UnicodeError:
            return value

    export = json.loads(text)
    for message in sorted(export["messages"], key=lambda message: message["timestamp_ms"]):
        yield {
            "date": _utc(message["timestamp_ms"] / 1000),
            "author": repaired(message["sender_name"]),
            "channel": repaired(export.get("title", "")),
            "text": repaired(message.get("content", "")),
        }


def _utc(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M:%S}"


_PARSERS: dict[str, Callable[[str], Iterator[Record]]] = {
    "whatsapp": _whatsapp,
    "zoom": _zoom,
    "teams": _teams,
    "skype": _skype,
    "telegram": _telegram,
    "discord": _discord,
    "messenger": _messenger,
}
