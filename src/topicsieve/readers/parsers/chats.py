"""Chat exports: a record for each message that someone wrote, with its date and its author."""

import html
import json
import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Any

from topicsieve.readers.parsers import Record

# The start of a WhatsApp message: "31/12/2024, 23:59 - " on Android, "[31.12.24, 23:59:01] " on
# iOS. The order and the spelling are those of the phone's region.
WHATSAPP_STAMP = re.compile(
    r"^[\u200e\u200f]*(?P<bracket>\[)?(?P<date>\d{1,4}[./-] ?\d{1,2}[./-] ?\d{1,4})\.?[,،]?\s"
    r"(?:à |um |klo )?(?P<time>(?:[^\W\d]{1,4} ?)?\d{1,2}[:.]\d\d(?:[:.]\d\d)?"
    r"[^\]\n:\u2013-]{0,16}?)(?(bracket)\]|\s[-\u2013])\s",
    re.MULTILINE,
)
# The start of a message in a Zoom meeting's chat.
ZOOM_STAMP = re.compile(
    r"^(?:(?P<date>\d{4}-\d\d-\d\d) )?(?P<time>\d\d:\d\d:\d\d)(?:\s+From\s+|\t)", re.MULTILINE
)
# iOS starts what the app wrote with a left-to-right mark. Android writes "<Media omitted>".
_WHATSAPP_NOTICE = re.compile(
    r"\u200e.*|<[^<>]*>|null|(?:This message was deleted|You deleted this message)\.?"
    r"|\S+\.\w{3,4} \([^()]*\)"
)
_EDITED = re.compile(r" ?\u200e?<This message was edited>")
# Slack writes mentions and links as <@U123>, <#C123|general> and <https://a.b|label>.
_SLACK_LINK = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")
_SLACK_WRITTEN = (None, "thread_broadcast", "file_share", "me_message", "bot_message")


def chat_records(text: str, form: str, context: dict[str, str]) -> tuple[list[Record], int]:
    """Return an export's messages but for notices and those without text, and the number of all.

    For Slack, ``context`` has the "channel" and the text of "users.json", if there is one.
    """
    messages = list(_slack(text, context) if form == "slack" else _PARSERS[form](text))
    written = [message for message in messages if (message["text"] or "").strip()]
    return written, len(messages)


def _stamped(text: str, stamp: re.Pattern[str]) -> Iterator[tuple[re.Match[str], str, str]]:
    """Yield each message's stamp, its author and its text. A notice has no author and no text."""
    stamps = list(stamp.finditer(text))
    ends = [following.start() for following in stamps[1:]] + [len(text)]
    for found, end in zip(stamps, ends, strict=False):
        message = re.match(r"(?s)([^\n:]*):\s(.*)", text[found.end() : end])
        author, written = message.groups() if message else ("", "")
        yield found, author.strip(" ~\u200e\u202a\u202c\u202f"), written.strip()


def _whatsapp(text: str) -> Iterator[Record]:
    for stamp, author, written in _stamped(text, WHATSAPP_STAMP):
        yield {
            "date": stamp["date"].replace(" ", ""),
            "time": " ".join(stamp["time"].split()),
            "author": author,
            "text": "" if _WHATSAPP_NOTICE.fullmatch(written) else _EDITED.sub("", written),
        }


def _zoom(text: str) -> Iterator[Record]:
    for stamp, people, written in _stamped(text, ZOOM_STAMP):
        author = re.split(r"\s+[Tt]o\s+", people)[0]
        yield {"date": stamp["date"], "time": stamp["time"], "author": author, "text": written}


def _slack(text: str, context: dict[str, str]) -> Iterator[Record]:
    users = json.loads(context.get("users.json", "[]"))
    names = {user["id"]: user.get("real_name") or user["name"] for user in users}

    def shown(link: re.Match[str]) -> str:
        target, label = link.groups()
        return "" if target.startswith(("@", "!")) else label or target

    for message in json.loads(text):
        if message.get("subtype") in _SLACK_WRITTEN:
            user = message.get("user") or message.get("username")
            yield {
                "date": _utc(float(message["ts"])),
                "author": message.get("user_profile", {}).get("real_name") or names.get(user, user),
                "channel": context["channel"],
                "thread": message.get("thread_ts", message["ts"]),
                "text": html.unescape(_SLACK_LINK.sub(shown, message.get("text", ""))).strip(),
            }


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
    "telegram": _telegram,
    "discord": _discord,
    "messenger": _messenger,
}
