"""Synthetic support tickets, with rare problems planted in them."""

import random
import re
from datetime import date

import polars as pl

from topicsieve.datasets.ticket_themes import CLOSINGS, ITEMS, OPENINGS, THEMES

_CHOICE = re.compile(r"\{([^{}]*)\}")
_CHANNELS = ("email", "chat", "web form")


def support_tickets(
    n_tickets: int = 6000, *, next_month: bool = False, random_state: int = 0
) -> pl.DataFrame:
    """Return synthetic tickets of an imaginary web shop, for 2025 or for the month after.

    They are put together from stock sentences, so they are far tidier than real tickets: use them
    to learn the tools, not to judge a model. The columns are ``ticket``, ``opened``, ``channel``,
    ``text``, ``team`` (empty in a third of the rows) and ``theme``, the planted answer. One rare
    theme begins in September, and another only in the next month.

    >>> support_tickets(100).height
    100
    """
    rng = random.Random(2 * random_state + next_month)
    days = sorted(
        date(2026, 1, rng.randint(1, 31))
        if next_month
        else date.fromordinal(date(2025, 1, 1).toordinal() + rng.randrange(365))
        for _ in range(n_tickets)
    )
    rows = []
    for number, day in enumerate(days, start=50_001 if next_month else 1):
        month = 13 if next_month else day.month
        weights = [theme.weight * (month in theme.months) for theme in THEMES.values()]
        [name] = rng.choices(list(THEMES), weights)
        [channel] = rng.choices(
            _CHANNELS, (2, 6, 2) if name in ("login", "app crash") else (5, 2, 3)
        )
        team = THEMES[name].team if rng.random() < 2 / 3 else None
        rows.append((f"{number:05}", day, channel, _write(name, rng), team, name))
    columns = ["ticket", "opened", "channel", "text", "team", "theme"]
    return pl.DataFrame(rows, schema=columns, orient="row", infer_schema_length=None)


def _write(theme: str, rng: random.Random) -> str:
    sentences = [line.strip() for line in THEMES[theme].sentences.strip().splitlines()]
    body = " ".join(rng.sample(sentences, rng.choice((2, 2, 3))))
    text = _CHOICE.sub(lambda match: rng.choice(match[1].split("|")), OPENINGS + body + CLOSINGS)
    return text.replace("ITEM", rng.choice(ITEMS))
