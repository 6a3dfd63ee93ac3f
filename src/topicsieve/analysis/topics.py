"""What is said of each topic: its size, words, examples and place in the tree."""

from typing import Any

import numpy as np
import polars as pl

from topicsieve.analysis.assignment import Assignment
from topicsieve.analysis.census import Census
from topicsieve.analysis.rows import document_ids
from topicsieve.arrays import Floats, largest
from topicsieve.models.base import TopicEstimator
from topicsieve.models.topic_model import TopicModel
from topicsieve.tables.examples import Excerpt, choose_examples, excerpt
from topicsieve.tables.quoting import alias, id_alias, masked_start
from topicsieve.tables.topics import N_WORDS, default_names, top_word_indices, top_words
from topicsieve.tables.tree import Tree, topic_tree
from topicsieve.text.masking import mask

_MARKED_WORDS = 15  # Top words of a topic that are highlighted in its examples.
_SEARCHED_LENGTH = 2000  # Characters of a long text that are searched for a passage to show.
_TYPICAL, _RANDOM, _INNER_TOPICS = 5, 3, 6  # How many of each are shown for a topic.
_MOST_EXAMPLES = 2400  # In all; with hundreds of topics each gets fewer, to keep a report small.


def sized_topics(model: TopicEstimator, census: Census) -> pl.DataFrame:
    """Return the model's table of topics, with the sizes that they have in these documents."""
    shares = census.share_totals / max(census.share_totals.sum(), 1e-30)
    return model.topics(N_WORDS).with_columns(share=shares, documents=census.sizes.astype(np.int64))


def word_table(model: TopicEstimator, census: Census) -> pl.DataFrame:
    """Return each topic's top words, with the documents that hold them, in it and elsewhere."""
    ranked = top_word_indices(model.components_, model.vocabulary_, model.topic_shares_, N_WORDS)
    topics = np.repeat(np.arange(len(ranked)), [len(columns) for columns in ranked])
    columns = np.concatenate(ranked).astype(np.int64)
    holders = np.asarray(census.holders[topics + 1, columns], np.int64).ravel()
    everywhere = np.asarray(census.holders.astype(np.int64).sum(axis=0)).ravel()
    return pl.DataFrame(
        {
            "topic": topics,
            "word": [model.vocabulary_[column] for column in columns],
            "column": columns,
            "documents": holders,
            "elsewhere": everywhere[columns] - holders,
        }
    )


def inner_topics(model: TopicEstimator) -> pl.DataFrame:
    """Return topic, words and share for the inner topics of unedited topics that have several."""
    base, rows = model.unedited, []
    if isinstance(base, TopicModel):
        fitted = {key: topic for topic, key in enumerate(base.topic_keys())}
        for topic, key in enumerate(model.topic_keys()):
            own = np.flatnonzero(base.inner_.topic == fitted.get(key, -1))
            if len(own) > 1:
                shares = base.inner_.tokens[own] / base.inner_.tokens[own].sum()
                names = default_names(base.inner_.components[own], model.vocabulary_, shares)
                shown = _inner_topics_shown(base.inner_.components[own], shares)
                rows += [(topic, names[inner], shares[inner]) for inner in shown]
    schema = {"topic": pl.Int64, "words": pl.String, "share": pl.Float64}
    return pl.DataFrame(rows, schema, orient="row")


def _inner_topics_shown(topic_word: Floats, shares: Floats) -> list[int]:
    """Pick the largest, and those least like their topic, among which a theme may hide."""
    overlap = np.sqrt(topic_word * (shares.astype(np.float32) @ topic_word)).sum(axis=1)
    by_size = np.argsort(-shares, stable=True).tolist()
    chosen = list(
        dict.fromkeys([*np.argsort(overlap, stable=True)[: _INNER_TOPICS // 2], *by_size])
    )
    return [inner for inner in by_size if inner in chosen[:_INNER_TOPICS]]


def tree(model: TopicEstimator, similarity: Floats) -> Tree:
    """Return the model's own tree of its topics or, if it has none, one from their ``similarity``.

    A topic that an edit made hangs beside the fitted topic whose words it shares most.
    """
    base = model.unedited
    if not isinstance(base, TopicModel):
        return topic_tree(np.sqrt(1.0 - similarity), "ward")  # Ward's method gives even branches.
    fitted = np.arange(base.n_topics_)
    if model is not base:
        fitted = (np.sqrt(model.components_) @ np.sqrt(base.components_).T).argmax(axis=1)
    leaves = np.unique(base.inner_.topic, return_index=True)[1][fitted]
    cuts = (base.ladder_.topics(n_topics)[leaves] for n_topics in range(1, base.n_topics_ + 1))
    # Two topics are as far apart as the number of cuts that separate them. Single linkage on
    # these distances gives the model's merges back, in their order.
    return topic_tree(np.asarray(sum(cut[:, None] != cut for cut in cuts), float), "single")


def examples(assignment: Assignment, *, is_sample: bool) -> list[dict[str, Any]]:
    """Return typical and random documents of each topic, with its top words marked.

    Each has its topic, kind, the ``pieces`` of its passage, a ``label`` for the report, and an
    ``id`` for the analyst. The rows of a sample are not the input's, so its aliases name none.
    """
    model, ids = assignment.model, document_ids(assignment.corpus)
    marked = top_words(model.components_, model.vocabulary_, model.topic_shares_, _MARKED_WORDS)
    room = max(2, _MOST_EXAMPLES // assignment.n_topics)
    n_random = min(_RANDOM, (room + 1) // 3)
    found = []
    for topic, words in enumerate(marked):
        rows = np.flatnonzero(assignment.main == topic)
        chosen = choose_examples(
            assignment.profiles, rows, min(_TYPICAL, room - n_random), n_random
        )
        found += [
            {
                "topic": topic,
                "kind": kind,
                "id": id_alias(name, row) if not is_sample else mask(name),
                "label": alias(name, row) if not is_sample else mask(name),
                "pieces": passage(assignment, row, set(words)),
            }
            for kind, picked in zip(("typical", "random"), chosen, strict=True)
            for row, name in zip(picked, ids.gather(picked).fill_null(""), strict=True)
        ]
    return found


def passage(assignment: Assignment, row: int, words: set[str]) -> Excerpt:
    """Return a masked passage of a document with ``words`` marked or, lacking text, its words."""
    texts, model = assignment.corpus.texts, assignment.model
    if texts is None:
        weights = assignment.profiles.vectors[row]
        listed = [model.vocabulary_[c] for c in weights.indices[largest(weights.data, 25)]]
        return [piece for word in listed for piece in ((mask(word), word in words), (" ", False))]
    text = masked_start(texts[row] or "", _SEARCHED_LENGTH)
    marks: list[tuple[int, int]] = []
    for start, stop, term in model.pipeline_.spans(text):
        if term in words and marks and not text[marks[-1][1] : start].strip():
            marks[-1] = (marks[-1][0], max(stop, marks[-1][1]))
        elif term in words:
            marks.append((start, stop))
    return excerpt(text, marks)
