"""Forwards to the module that now holds these names."""

from topicsieve.arrays import largest
from topicsieve.scores.base import ScoredTopics as Topics
from topicsieve.scores.base import (
    as_corpus_or_counts,
    as_topics,
    as_word_lists,
    word_columns,
    word_list,
)

__all__ = [
    "Topics",
    "as_corpus_or_counts",
    "as_topics",
    "as_word_lists",
    "largest",
    "word_columns",
    "word_list",
]
