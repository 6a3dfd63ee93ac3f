"""Warnings about topics that should not be quoted as they stand."""

import numpy as np
import polars as pl

from topicsieve.arrays import Floats, Ints

_SCHEMA = {"topic": pl.Int64, "warning": pl.String, "message": pl.String}

# Two topics are twins if their centroids have this cosine and they share this many top words.
# The cosine alone would also pair neighbouring subjects that share a trade's jargon.
_TWIN_COSINE, _TWIN_WORDS = 0.5, 3
# A catch-all has this many times an even share of the documents, or else a quarter of them, and
# a coherence under this: its top words occur together hardly more than by chance.
_CATCH_ALL_SIZE, _CATCH_ALL_COHERENCE = 1.5, 0.05
# A topic is no catch-all if this share of its documents hold one word that is rarer elsewhere.
_NAMING_SHARE = 0.6
# Nor is it one if its documents have this mean cosine to its others. In short texts, mixtures of
# themes stay under it, and a single theme that is worded in many ways lies above.
_COHESIVE = 0.36
_UNSTABLE = 0.5  # Stability under which a topic is called unstable.


def find_warnings(
    topics: pl.DataFrame, similarity: Floats, cohesion: Floats, words: pl.DataFrame, lost: Ints
) -> pl.DataFrame:
    """Find the topics that are empty, remnants, twins, catch-alls or unstable.

    Parameters
    ----------
    topics : DataFrame
        A row for each topic, with documents, words, coherence and perhaps stability.
    similarity : array of shape (n_topics, n_topics)
        The cosines between the topics' centroids.
    cohesion : array of shape (n_topics,)
        The mean cosine of each topic's documents to its others.
    words : DataFrame
        Each topic's top words, with the ``documents`` that hold them there and ``elsewhere``.
    lost : array of shape (n_topics,)
        The documents that each topic has lost to topics added by example.

    Returns
    -------
    DataFrame
        The columns topic, warning (a short label) and message.
    """
    sizes = topics["documents"].to_numpy()
    to_others = similarity * (1 - np.eye(len(sizes)))
    large = (sizes >= min(_CATCH_ALL_SIZE * sizes.mean(), sizes.sum() / 4)) & (len(sizes) > 1)
    large &= cohesion < _COHESIVE
    top_words = [set(listed.split(", ")) for listed in topics["words"]]
    # In short texts a clean topic's words are alternatives that never meet, but one names it.
    own = words.filter(pl.col("documents") > pl.col("elsewhere"))
    named = own["documents"].to_numpy() >= _NAMING_SHARE * sizes[own["topic"].to_numpy()]
    large[own["topic"].to_numpy()[named]] = False
    rows = []
    for topic, facts in enumerate(topics.iter_rows(named=True)):
        messages = {}
        if not sizes[topic]:
            messages["empty"] = "It is the main topic of no document."
        elif lost[topic] > sizes[topic]:
            messages["remnant"] = (
                "A topic added by example took most of its documents, so its name and words may "
                "not suit the rest. Consider merging or dropping it."
            )
        close = np.flatnonzero(to_others[topic] >= _TWIN_COSINE)
        if twins := [
            other for other in close if len(top_words[topic] & top_words[other]) >= _TWIN_WORDS
        ]:
            messages["twin"] = (
                f"It has much the same words as topic {max(twins, key=to_others[topic].item)}, "
                "so the two may be one theme. Consider merging them."
            )
        coherence = facts["coherence"]
        if large[topic] and coherence is not None and coherence < _CATCH_ALL_COHERENCE:
            messages["catch-all"] = (
                "It is large and its documents have few words in common, so it may mix several "
                "themes. Consider splitting it."
            )
        if facts.get("stability") is not None and facts["stability"] < _UNSTABLE:
            messages["unstable"] = (
                "Models of other samples of the documents do not find it again in this form, so "
                "its size is uncertain."
            )
        rows += [(topic, *pair) for pair in messages.items()]
    return pl.DataFrame(rows, _SCHEMA, orient="row")
