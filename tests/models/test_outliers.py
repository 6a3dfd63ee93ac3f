"""A document that fits its subtopic is no outlier, however unlike the whole of its topic it is."""

import numpy as np
import pytest

import topicsieve as ts
from topicsieve.datasets import support_tickets

TICKETS = support_tickets(3000)
# Each has a word or two of the shop's.
OFF_TOPIC = [
    "The senate passed a farm bill last week after a long debate on tariffs.",
    "Whisk four eggs, fold in the flour, and bake in a small tin until golden.",
    "Her novel gives an account of a stranger who sails around Patagonia.",
]
TEXTS = [*TICKETS["text"], *OFF_TOPIC]


@pytest.fixture(scope="module")
def model():
    return ts.TopicModel(4, random_state=0, n_jobs=1).fit(TEXTS)


def test_rare_subtopics_of_broad_topics_keep_their_mentions(model):
    counts, _, terms, _ = model.count_and_infer(TICKETS["text"], with_terms=True)
    scores = model.baseline_.scores(model.content_counts(counts), terms.unknown)
    unlike_topics = scores < model.baseline_.poor_fit
    assert unlike_topics.sum() > 40
    assert model.mentions(TICKETS["text"])[unlike_topics].any(axis=1).mean() > 0.9


def test_off_topic_texts_mention_nothing_whether_in_the_fit_or_new(model):
    new = ["Glaciers retreat each week as the Arctic permafrost thaws and methane escapes."]
    assert model.count(OFF_TOPIC + new).getnnz(axis=1).all()
    assert not model.mentions(OFF_TOPIC + new).any()


def test_mentions_depend_on_neither_the_batch_nor_a_save(model, tmp_path):
    model.save(tmp_path / "model")
    loaded, texts = ts.load(tmp_path / "model"), TEXTS[-400:]
    in_parts = [loaded.mentions(texts[start : start + 150]) for start in (0, 150, 300)]
    np.testing.assert_array_equal(np.vstack(in_parts), model.mentions(texts))
