"""Warnings about topics that should not be quoted as they stand."""

import numpy as np
import polars as pl

from topicsieve.arrays import Floats, Ints

# Twins have this cosine between their documents' mean tf-idf vectors, and so many telling words
# in common. The cosine alone would also pair neighbouring subjects that share a trade's jargon.
_TWIN_COSINE, _TWIN_WORDS = 0.5, 3
# A catch-all has this many times an even share of the documents, or else a quarter of them, and
# its telling words meet hardly more than by chance.
_CATCH_ALL_SIZE, _CATCH_ALL_COHERENCE = 1.5, 0.05
_NAMING_SHARE = 0.6  # A topic is no catch-all if this share of it holds a word of its own.
# Nor is it one if its documents have this mean cosine to the rest. In short texts, mixtures of
# themes stay under it, and a single theme that is worded in many ways lies above.
_COHESIVE = 0.36
_UNSTABLE = 0.5


def find_cautions(
    topics: pl.DataFrame, similarity: Floats, cohesion: Floats, telling: pl.DataFrame, taken: Ints
) -> pl.DataFrame:
    """Return rows of topic, warning and reason. ``topics`` may have a ``stability`` column.

    ``cohesion`` is the mean cosine of each topic's documents to its others.
    ``telling`` has each topic's telling words, with the ``documents`` there and ``elsewhere``.
    ``taken`` counts the documents that each has lost to topics added by example.
    """
    sizes = topics["documents"].to_numpy()
    to_others = similarity * (1 - np.eye(len(sizes)))
    large = (sizes >= min(_CATCH_ALL_SIZE * sizes.mean(), sizes.sum() / 4)) & (len(sizes) > 1)
    large &= cohesion < _COHESIVE
    words = [set(listed.split(", ")) for listed in topics["words"]]
    # In short texts a clean topic's words are alternatives that never meet, but one names it.
    own = telling.filter(pl.col("documents") > pl.col("elsewhere"))
    named = own["documents"].to_numpy() >= _NAMING_SHARE * sizes[own["topic"].to_numpy()]
    large[own["topic"].to_numpy()[named]] = False
    rows = []
    for topic, facts in enumerate(topics.iter_rows(named=True)):
        reasons = {}
        if not sizes[topic]:
            reasons["empty"] = "It is the main topic of no document."
        elif taken[topic] > sizes[topic]:
            reasons["remnant"] = (
                "A topic added by example took most of its documents, so its name and words may "
                "not suit the rest. Consider merging or dropping it."
            )
        close = np.flatnonzero(to_others[topic] >= _TWIN_COSINE)
        if twins := [other for other in close if len(words[topic] & words[other]) >= _TWIN_WORDS]:
            reasons["twin"] = (
                f"It has much the same words as topic {max(twins, key=to_others[topic].item)}, "
                "so the two may be one theme. Consider merging them."
            )
        coherence = facts["coherence"]
        if large[topic] and coherence is not None and coherence < _CATCH_ALL_COHERENCE:
            reasons["catch-all"] = (
                "It is large and its telling words seldom meet, so it may hide smaller "
                "themes. Consider splitting it."
            )
        if facts.get("stability") is not None and facts["stability"] < _UNSTABLE:
            reasons["unstable"] = (
                "Models of other samples of the documents do not find it again in this form, so "
                "its size is uncertain."
            )
        rows += [(topic, *pair) for pair in reasons.items()]
    schema = {"topic": pl.Int64, "warning": pl.String, "reason": pl.String}
    return pl.DataFrame(rows, schema, orient="row")
