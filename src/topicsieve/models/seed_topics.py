"""Reading the user's seed topics, and reporting how they fared."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from topicsieve.arrays import Ints
from topicsieve.corpus import TextPipeline
from topicsieve.errors import InputError, warn
from topicsieve.themes.ladder import Ladder

SEED_COLUMNS = pl.Schema(
    {
        "seed": pl.String(), "topic": pl.Int64(), "held": pl.Boolean(), "documents": pl.Int64(),
        "with_seed_words": pl.Int64(), "captured": pl.Int64(), "missing_words": pl.String(),
    }
)  # fmt: skip
# A seed holds when its topic has this share of the documents with its words, and the other way.
HELD = 0.25


class Seed(NamedTuple):
    name: str
    columns: Ints
    missing: list[str]


def read_seeds(
    seeds: Mapping[str, str | Sequence[str]] | None,
    pipeline: TextPipeline,
    vocabulary: Sequence[str],
) -> list[Seed]:
    """Look up each seed's words, tokenised like the text, and warn of those that are unknown."""
    numbers = {word: column for column, word in enumerate(vocabulary)}
    found = []
    for name, given in (seeds or {}).items():
        if not (words := [given] if isinstance(given, str) else list(given)):
            raise InputError(f'The seed "{name}" needs at least one word.')
        columns = {word: _columns(word, pipeline, numbers) for word in words}
        missing = [word for word in words if not columns[word]]
        if len(missing) == len(words):
            warn(f'The seed "{name}" gets no topic: the vocabulary lacks {", ".join(missing)}.')
        elif missing:
            warn(
                f'The seed "{name}" goes without words not in the vocabulary: {", ".join(missing)}.'
            )
        known = np.unique([column for part in columns.values() for column in part])
        found.append(Seed(name, known.astype(np.int64), missing))
    return found


def _columns(word: str, pipeline: TextPipeline, numbers: Mapping[str, int]) -> list[int]:
    if word in numbers:
        return [numbers[word]]
    terms = pipeline.terms(word) if pipeline.kind_ == "texts" else []
    # The parts of "credit card" mean other things on their own.
    terms = [term for term in terms if " " in term and term in numbers] or terms
    return [numbers[term] for term in terms if term in numbers]


def seed_table(seeds: Iterable[tuple[str, str]], ladder: Ladder, topic: Ints) -> pl.DataFrame:
    """Return a row for each seed, given as its name and missing words. Warn if one did not hold."""
    rows = []
    for seed, (name, missing) in enumerate(seeds):
        number, size, n_mentions, both = ladder.seed_counts(topic, seed)
        held = both > 0 and both >= HELD * max(size, n_mentions)
        if n_mentions and not held:
            swamped = both >= HELD * n_mentions
            advice = "Ask for more topics" if swamped else "Try more telling words"
            warn(
                f'The seed "{name}" did not hold: {n_mentions:,} documents have its words, and '
                f"{both:,} of them are among the {size:,} of its topic. {advice}."
            )
        rows.append((name, number, held, size, n_mentions, both, missing))
    return pl.DataFrame(rows, SEED_COLUMNS, orient="row")
