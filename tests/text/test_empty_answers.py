import pytest

import topicsieve as ts
from topicsieve.text.languages import all_languages, empty_answers

OTHERS = ["no time", "nothing works", "comments are special", "no comments on my pay"]


def has_words(texts, **settings):
    pipeline = ts.TextPipeline(**settings).fit([*texts, "pay"])
    counts = pipeline.transform(texts)
    assert (counts != ts.TextPipeline(**settings).fit_transform([*texts, "pay"])[:-1]).nnz == 0
    return (counts.getnnz(axis=1) > 0).tolist()


def test_answers_that_say_nothing_have_no_words():
    empty = ["N/A", "NA", "No comment.", "Nothing really comes to mind!", "I don't know", "none"]
    assert has_words([*empty, *OTHERS], language="en") == [False] * 6 + [True] * 4


def test_every_language_has_such_answers():
    for language in all_languages():
        texts = [*empty_answers([language]), "no comment"]
        assert len(texts) > 4
        assert not any(has_words(texts, language=language, segment=False)), language


@pytest.mark.parametrize(
    "settings", [{"drop_empty_answers": False}, {"stop_words": None}, {"keep_words": ["nothing"]}]
)
def test_they_can_be_kept(settings):
    assert has_words(["Nothing"], **settings) == [True]


def test_they_make_no_topic_and_a_saved_model_knows_them(tmp_path):
    texts = [*ts.datasets.support_tickets(300)["text"], *["No comment", "nothing"] * 60]
    ts.TopicModel(4, random_state=0).fit(texts).save(tmp_path / "model.topicsieve")
    model = ts.load(tmp_path / "model.topicsieve")
    assert set(model.assign(texts[300:])) == {-1}
    assert model.topic_documents_.sum() == 300
