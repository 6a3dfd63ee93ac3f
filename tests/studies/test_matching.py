import numpy as np
import pytest

import topicsieve as ts
from planted import plant

PLANTED = plant()
WORDS = [f"w{column:03}x" for column in range(120)]


def started_from(topic_word):
    model = ts.ARTM(len(topic_word), init=topic_word + 1e-4, max_iter=3)
    return model.fit(ts.Corpus(PLANTED.counts, vocabulary=WORDS))


@pytest.mark.parametrize("documents", [None, PLANTED.texts], ids=["words", "documents"])
def test_reordered_topics_are_matched_with_their_names(documents):
    first, second = started_from(PLANTED.topic_word), started_from(PLANTED.topic_word[[2, 0, 3, 1]])
    table = ts.match_topics(first, second, documents)
    assert table["match"].to_list() == [1, 3, 0, 2]
    assert table["name"].to_list() == table["match_name"].to_list() == first.topic_names_
    assert table["similarity"].min() > 0.99


def test_words_are_aligned_across_vocabularies():
    kept = np.random.default_rng(0).permutation(120)[:100]
    other = np.hstack([PLANTED.topic_word[::-1, kept], np.full((4, 1), 0.1)])
    words = [*(WORDS[column] for column in kept), "zebra"]
    table = ts.match_topics(PLANTED.topic_word, other, vocabularies=(WORDS, words))
    assert table["match"].to_list() == [3, 2, 1, 0]
    assert table["similarity"].min() > 0.99


def test_a_lost_topic_and_a_new_one_are_not_forced_together():
    table = ts.match_topics(PLANTED.topic_word[:3], PLANTED.topic_word[1:])
    assert table.select("topic", "match").rows() == [(0, None), (1, 0), (2, 1), (None, 2)]


def test_words_common_to_all_topics_count_for_little():
    topics = np.hstack([np.eye(10), np.ones((10, 1))])
    similarity = ts.topic_similarity(topics, topics)
    assert similarity.diagonal() == pytest.approx(1)
    assert similarity[0, 1] < 0.01  # Their plain cosine is 0.5.


def test_a_lone_topic_matches_itself():
    assert ts.topic_similarity([[3, 2, 1]], [[6, 4, 2]]) == pytest.approx(1)


def test_vocabularies_that_hardly_overlap_are_reported():
    with pytest.warns(ts.TopicSieveWarning, match="only 0%"):
        table = ts.match_topics(np.eye(2), np.eye(2), vocabularies=(["a", "b"], ["c", "d"]))
    assert table["similarity"].null_count() == 4


def test_a_bare_matrix_is_not_taken_to_share_a_models_columns():
    with pytest.raises(ts.InputError, match="vocabularies="):
        ts.match_topics(started_from(PLANTED.topic_word), PLANTED.topic_word)
