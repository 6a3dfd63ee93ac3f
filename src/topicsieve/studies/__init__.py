"""Work that compares or refits whole models."""

from topicsieve.studies.matching import match_topics, topic_similarity
from topicsieve.studies.refitting import stability, sweep

__all__ = ["match_topics", "stability", "sweep", "topic_similarity"]
