"""Subtopics, the short list, answers given word for word, and short notices."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import topicsieve as ts
from themed import as_texts, themed, worst_f1
from topicsieve.themes import tuning

pytestmark = pytest.mark.filterwarnings("error::topicsieve.TopicSieveWarning")

COUNTS, THEMES = themed([700, 400, 300, 22])
TEXTS = as_texts(COUNTS)


def fit(documents, n_topics="auto"):
    return ts.TopicModel(n_topics, random_state=0).fit(documents)


@pytest.fixture(scope="module")
def model():
    return fit(TEXTS, 2)


def test_rare_theme_without_a_topic_has_a_subtopic_that_heads_the_short_list(model):
    first = model.subtopics().row(by_predicate=pl.col("easy_to_miss") == 1, named=True)
    found = model.assign(TEXTS, level="subtopic") == first["subtopic"]
    assert (THEMES[found] == 3).all()
    assert found.sum() >= 20
    assert first["name"].startswith(("w9", "w10", "w11"))


def test_short_list_has_each_rare_theme_once_and_no_paraphrase_of_a_large_one():
    tickets = ts.datasets.support_tickets().drop_nulls("text")
    model = fit(tickets["text"])
    listed = model.subtopics().drop_nulls("easy_to_miss")["subtopic"]
    found = model.assign(tickets["text"], level="subtopic")
    themes = [tickets["theme"].filter(found == subtopic).mode()[0] for subtopic in listed]
    assert {"battery overheats", "account takeover", "parcel locker"} <= set(themes)
    assert len(set(themes)) == len(themes)
    assert all((tickets["theme"] == theme).mean() < 0.04 for theme in themes)


def test_short_list_is_short_and_ranked_from_one(model):
    ranks = model.subtopics()["easy_to_miss"]
    assert ranks.drop_nulls().sort().to_list() == list(range(1, ranks.count() + 1))
    assert 0 < ranks.count() <= min(20, len(ranks) / 4)


@pytest.fixture(scope="module")
def model_with_spare_leaves():
    return fit(TEXTS, 50)


@pytest.mark.parametrize("n_topics", [1, 2, 9, 72])
def test_table_agrees_with_assign_at_every_cut(model_with_spare_leaves, n_topics):
    resized = model_with_spare_leaves.resize(n_topics)
    table, subtopics = resized.subtopics(), resized.assign(TEXTS, level="subtopic")
    assert len(table) == max(len(TEXTS) // 20, n_topics)
    assert table["documents"].to_list() == np.bincount(subtopics, minlength=len(table)).tolist()
    np.testing.assert_array_equal(table["topic"].gather(subtopics), resized.assign(TEXTS))
    assert table.equals(table.sort("topic", -pl.col("documents"), maintain_order=True))
    assert table["name"].is_unique().all()


def test_text_without_a_known_word_has_no_subtopic(model):
    assert model.assign(["", "zebra", TEXTS[0]], level="subtopic").tolist()[:2] == [-1, -1]


def test_subtopics_survive_saving_and_do_not_depend_on_the_batch(model, tmp_path):
    model.save(tmp_path / "model.topicsieve")
    loaded = ts.load(tmp_path / "model.topicsieve")
    assert loaded.subtopics().equals(model.subtopics())
    one_by_one = [loaded.assign([text], level="subtopic")[0] for text in TEXTS[:30]]
    assert one_by_one == model.assign(TEXTS, level="subtopic")[:30].tolist()


def test_unknown_level_is_named(model):
    with pytest.raises(ts.InputError, match='"topic" or "subtopic", not \'inner\''):
        model.assign(TEXTS, level="inner")


@pytest.mark.parametrize("sampled", [False, True])
@pytest.mark.parametrize("n_topics", ["auto", 6])
def test_answers_given_word_for_word_get_their_own_topics_and_names(n_topics, sampled, monkeypatch):
    if sampled:
        monkeypatch.setattr(tuning, "MAX_DOCUMENTS", 900)
    answers = ["Pay"] * 300 + ["pay."] * 40 + ["Free parking"] * 120 + ["insulting pay"] * 2
    model = fit([*TEXTS, *answers], n_topics)
    pay, parking = model.assign(["pay", "free parking"])
    assert model.topic_documents_[[pay, parking]].tolist() == [342, 120]
    assert model.topic_names_[pay] == "pay"
    assert set(model.topic_names_[parking].replace(",", "").split()) == {"free", "parking"}


def test_answers_leave_half_of_the_topics_to_the_other_texts():
    answers = [f"answer{letter}" for letter in "abcde"] * 110
    assert len(set(fit([*TEXTS, *answers], 4).assign(TEXTS))) >= 2


NOTICES = [
    "© {} Quillon Holdings Ltd.",
    "© {}, Jadeline Press. All rights reserved.",
    "Sent from Pellam",
]


def test_short_closing_notices_are_boilerplate():
    counts, themes = themed([60, 50, 40])
    texts = [f"{t}. {NOTICES[n % 3].format(2020 + n % 4)}" for n, t in enumerate(as_texts(counts))]
    model = fit(texts, 3)
    assert worst_f1(themes, model.assign(texts)) > 0.95
    assert model.passages_["documents"].to_list() == [50] * 4
    listed = " ".join([*model.topics()["words"], *model.subtopics()["words"]])
    assert not any(word in listed for word in ("quillon", "jadeline", "reserved", "pellam"))


@pytest.mark.parametrize(
    "write",
    [
        lambda n, text: f"Password reset. {text}",
        lambda n, text: f"{text[:15]}. Password reset.",
        lambda n, text: f"{text}. Password reset." if n % 2 else f"password {text} reset",
    ],
    ids=["subject line", "most of the text", "said in other ways too"],
)
def test_repeated_sentence_that_may_be_the_subject_is_kept(write):
    model = fit([*TEXTS[:300], *(write(n, text) for n, text in enumerate(TEXTS[300:360]))], 3)
    assert model.passages_.is_empty()


@pytest.mark.parametrize("n_topics", [1, 2])
def test_model_of_format_1_has_subtopics_that_add_up_to_its_topics(n_topics):
    path = Path(__file__).parents[1] / "storage" / "format1" / "topic_model.topicsieve"
    model = ts.load(path).resize(n_topics)
    table = model.subtopics()
    by_topic = np.bincount(table["topic"], table["documents"])
    np.testing.assert_array_equal(by_topic, model.topic_documents_)
    assert np.count_nonzero(table["documents"]) > n_topics
    assert table["easy_to_miss"].count() == 0
