"""Seed topics, which the user names and gives a few words: looking them up, and how they fared.

`TopicModel` takes them as ``seeds`` and holds them in place. `ARTM` and `LDA` take them as
``init``, and only start from them.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from topicsieve.arrays import Counts, Ints, indicator_rows
from topicsieve.corpus import TextPipeline
from topicsieve.errors import InputError, warn
from topicsieve.models.base import FitWarning
from topicsieve.search.patterns import word_forms
from topicsieve.themes.cuts import TopicTree
from topicsieve.themes.seeds import SeedWords

SEED_COLUMNS = pl.Schema(
    {
        "seed": pl.String(), "topic": pl.Int64(), "held": pl.Boolean(), "documents": pl.Int64(),
        "with_seed_words": pl.Int64(), "captured": pl.Int64(), "missing_words": pl.String(),
    }
)  # fmt: skip
# A seed holds if its topic has this precision and this recall on the documents with its words.
HELD = 0.25


class Seed(NamedTuple):
    """A seed's name, its known words' columns, those that the vocabulary lacks, and all as rows."""

    name: str
    columns: Ints
    missing: list[str]
    words: SeedWords


def read_seeds(
    seeds: Mapping[Any, str | Sequence[str]] | None, pipeline: TextPipeline
) -> list[Seed]:
    """Look up each seed's words in a fitted pipeline's vocabulary, tokenised as the texts were."""
    if not seeds:
        return []
    vocabulary = pipeline.vocabulary_[: pipeline.n_main_words_]
    column_of = {word: column for column, word in enumerate(vocabulary)}
    found = []
    for name, given in seeds.items():
        if not (words := [given] if isinstance(given, str) else list(given)):
            raise InputError(f'The seed "{name}" needs at least one word.')
        columns = {word: _columns(word, pipeline, column_of) for word in words}
        known = np.unique([column for part in columns.values() for column in part])
        missing = [word for word in words if not columns[word]]
        forms = [_form_columns(word, pipeline, column_of) for word in columns]
        rows = SeedWords(
            *(indicator_rows(part, len(vocabulary)) for part in (columns.values(), forms))
        )
        found.append(Seed(str(name), known.astype(np.int64), missing, rows))
    return found


def _columns(word: str, pipeline: TextPipeline, column_of: Mapping[str, int]) -> list[int]:
    if word in column_of:
        return [column_of[word]]
    terms = pipeline.terms(word) if pipeline.kind_ == "texts" else [word.casefold()]
    # A known phrase stands alone: "credit" and "card" mean other things than "credit card".
    terms = [term for term in terms if " " in term and term in column_of] or terms
    return [column_of[term] for term in terms if term in column_of]


def _form_columns(word: str, pipeline: TextPipeline, column_of: Mapping[str, int]) -> list[int]:
    """Return the columns of a single word's forms."""
    if pipeline.kind_ != "texts" or len(terms := pipeline.terms(word)) != 1:
        return []
    forms = word_forms(terms[0], pipeline.languages_)
    starts = tuple(form[:-1] for form in forms if form.endswith("*"))
    return [n for own, n in column_of.items() if own in forms or own.startswith(starts)]


def seed_weights(seed: Seed, counts: Counts) -> Ints:
    """Return how many of a seed's words each document has, from which ``init`` starts a topic."""
    if not len(seed.columns):
        raise InputError(f'No word of the seed "{seed.name}" is in the vocabulary; give others.')
    if seed.missing:
        missing = ", ".join(seed.missing)
        message = f'The seed "{seed.name}" has words that the vocabulary lacks: {missing}.'
        warn(message, "seed words missing")
    return counts[:, seed.columns].getnnz(axis=1)


def warn_of_missing_words(seeds: Iterable[Seed]) -> None:
    """Warn of each seed that has words which the vocabulary lacks."""
    for name, columns, missing, _ in seeds:
        if missing:
            warn(_missing_words(name, ", ".join(missing), has_topic=len(columns) > 0))


def seed_table(seeds: Iterable[tuple[str, str]], tree: TopicTree, topic: Ints) -> pl.DataFrame:
    """Return ``seeds_`` for a cut of the tree, and warn of each seed that did not hold.

    Each seed is given as its name and its missing words. ``topic`` is each inner topic's topic.
    """
    rows = []
    for seed, (name, missing) in enumerate(seeds):
        number, size, n_mentions, n_captured = tree.seed_counts(topic, seed)
        held = n_captured > 0 and n_captured >= HELD * max(size, n_mentions)
        if n_mentions and not held:
            warn(_did_not_hold(name, size, n_mentions, n_captured))
        rows.append((name, number, held, size, n_mentions, n_captured, missing))
    return pl.DataFrame(rows, SEED_COLUMNS, orient="row")


def seed_warnings(seeds: pl.DataFrame) -> Iterator[FitWarning]:
    """Yield the warnings that follow from ``seeds_``."""
    rows = seeds.select(*SEED_COLUMNS).iter_rows()
    for name, topic, held, size, n_mentions, n_captured, missing in rows:
        if n_mentions and not held:
            message = _did_not_hold(name, size, n_mentions, n_captured)
            yield FitWarning(topic, "seed did not hold", message)
        if missing:
            message = _missing_words(name, missing, has_topic=topic is not None or n_mentions > 0)
            yield FitWarning(topic, "seed words missing", message)


def _missing_words(name: str, missing: str, *, has_topic: bool) -> str:
    if has_topic:
        return f'The seed "{name}" goes without words not in the vocabulary: {missing}.'
    return f'The seed "{name}" gets no topic: the vocabulary lacks {missing}.'


def _did_not_hold(name: str, size: int, n_mentions: int, n_captured: int) -> str:
    if n_captured >= HELD * n_mentions:
        advice = "Ask for more topics if the seeds fill n_topics, or else give it more words"
    else:
        advice = "Try more telling words, which have no other use here and are in no other seed"
    return (
        f'The seed "{name}" did not hold: {n_mentions:,} documents have its words, and '
        f"{n_captured:,} of them are among the {size:,} of its topic. {advice}."
    )
