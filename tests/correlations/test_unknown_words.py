import numpy as np
import pytest

import topicsieve as ts
from topicsieve.correlations.unknown_words import StandIns

PIPELINE = ts.TextPipeline(language="en").fit(["ball bat match vote"])


def stand_ins(texts, method, correlations=None, known=(True,) * 4):
    finder = StandIns(PIPELINE.vocabulary_, np.array(known), correlations)
    return finder.counts(PIPELINE.stream(texts), method).toarray()


def test_repeated_unknown_word_raises_each_known_word_of_its_sentences_once():
    text = "Wicket, ball, ball and wicket. The vote. A bat, a wicket."
    assert stand_ins([text], "sentences").tolist() == [[1, 1, 0, 0]]


def test_two_repeated_unknown_words_in_a_sentence_count_twice():
    assert stand_ins(["Wicket over ball yorker. Yorker wicket."], "sentences")[0, 0] == 2


def test_stand_ins_from_sentences_match_plain_python():
    rng, words = np.random.default_rng(0), [*PIPELINE.vocabulary_, "wicket", "yorker", "stump"]
    documents = [
        [rng.choice(words, 4).tolist() for _ in range(n)] for n in rng.integers(5, size=40)
    ]
    expected = np.zeros((len(documents), 4))
    for row, sentences in zip(expected, documents, strict=True):
        repeated = {word for word in words[4:] if sum(s.count(word) for s in sentences) > 1}
        for sentence in sentences:
            row += np.isin(words[:4], sentence) * len(repeated & set(sentence))
    texts = [" ".join(" ".join(s).capitalize() + "." for s in own) for own in documents]
    assert expected.max() > 3
    np.testing.assert_array_equal(stand_ins(texts, "sentences"), expected)


def test_single_unknown_words_and_stop_words_raise_nothing():
    texts = ["wicket ball", "wicket bat", "the ball, the bat", "", None]
    assert stand_ins(texts, "sentences").tolist() == [[0] * 4] * 5


def test_word_of_the_vocabulary_that_was_never_learned_is_unknown():
    found = stand_ins(["vote ball vote"], "sentences", known=(True, True, True, False))
    assert found.tolist() == [[1, 0, 0, 0]]


def test_unknown_word_lends_one_token_to_its_known_neighbours_by_pmi():
    external = [["wicket", "ball", "bat", "stump"]] * 2 + [["ball"]] * 2 + [["vote"]] * 4
    links = ts.WordCorrelations().fit(external)
    found = stand_ins(["", "wicket wicket match", "zebra", "ball"], "neighbours", links)
    # The PMI with "wicket" is log 2 for "ball" and log 4 for "bat".
    assert found[1] == pytest.approx([2 / 3, 4 / 3, 0, 0])
    assert not found[[0, 2, 3]].any()


def test_part_of_a_stream_gets_the_same_stand_ins():
    texts = ["Wicket ball. Wicket bat. Vote.", "", "vote", "Yorker match yorker. Ball.", "bat"]
    finder, rows = StandIns(PIPELINE.vocabulary_, np.ones(4, bool), None), np.array([3, 1, 0])
    part = finder.counts(PIPELINE.stream(texts).take(rows), "sentences").toarray()
    assert part.tolist() == [[0, 0, 1, 0], [0, 0, 0, 0], [1, 1, 0, 0]]
