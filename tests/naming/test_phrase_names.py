"""Default names: phrases of the topics' own documents."""

import random
import re
import zipfile
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import topicsieve as ts
from topicsieve.arrays import membership
from topicsieve.naming.choosing import _options
from topicsieve.naming.gathering import find_phrases
from topicsieve.naming.ranking import Candidate, rank_phrases

FRAMES = [
    "I hate the {}, it is {}.",
    "Why is my {} so {}?",
    "Please fix the {}. It was {} again",
    "We had a problem with the {} and it was {}.",
    "They said that your {} is {}!",
]
THEMES = {
    "customer service": ["rude", "unhelpful", "impolite", "curt", "hostile", "dismissive"],
    "search results": ["irrelevant", "unsorted", "random", "unrelated", "unfiltered", "noisy"],
    "iPhone battery": ["flat", "drained", "swollen", "hot", "weak", "empty"],
    "proof of delivery": ["forged", "unsigned", "blurry", "faked", "illegible", "blank"],
}


def complaints():
    rng = random.Random(0)
    return [
        rng.choice(FRAMES).format(subject, " and ".join(rng.sample(faults, 3)))
        for subject, faults in THEMES.items()
        for _ in range(70)
    ]


TEXTS = complaints()


@pytest.fixture(scope="module")
def model():
    return ts.TopicModel(4, random_state=0, n_jobs=1).fit(TEXTS)


def phrases(texts, sources=None, **settings):
    """Return the fitness of each phrase that is kept of some texts."""
    pipeline, rows = ts.TextPipeline(**settings).fit(texts), np.arange(len(texts))
    sources = rows if sources is None else np.array(sources)
    ones = np.ones(len(texts), np.float32)
    found = find_phrases(pl.Series(texts), pipeline.transform(texts), pipeline, ones, sources)
    held = np.flatnonzero(found.holders.getnnz(axis=0))
    return {found.written[phrase]: float(found.fitness[phrase]) for phrase in held}


def test_a_name_is_the_whole_noun_phrase_in_its_usual_case(model):
    assert sorted(model.topic_names_) == [
        "Customer service",
        "Proof of delivery",
        "Search results",
        "iPhone battery",
    ]


def test_a_saved_model_names_every_cut_and_subtopic_without_its_texts(model, tmp_path):
    model.save(tmp_path / "model")
    loaded = ts.load(tmp_path / "model")
    assert loaded.subtopics().equals(model.subtopics())
    for n_topics in (1, 3, len(model.inner_.topic)):
        resized = loaded.resize(n_topics)
        assert resized.topic_names_ == model.resize(n_topics).topic_names_
        parts = resized.subtopics().filter(pl.len().over("topic") > 1)["name"]
        names = [name.lower() for name in (*resized.topic_names_, *parts)]
        assert len(set(names)) == len(names)


def test_a_topic_of_two_themes_is_named_by_both(model):
    merged = ts.Analysis(model, TEXTS).merge(["Customer service", "Search results"])
    [name] = set(merged.model.topic_names_) - set(model.topic_names_)
    assert set(name.lower().split(" & ")) == {"customer service", "search results"}


def test_a_phrase_of_few_documents_does_not_name_a_broad_topic(monkeypatch):
    rng, faults = random.Random(0), ["slow", "frozen", "stuck", "broken", "laggy", "buggy"]
    subjects = ["app"] * 60 + ["mobile internet connection"] * 9
    texts = [
        f"The {s} is {' and '.join(rng.sample(faults, 3))}, bug{n}" for n, s in enumerate(subjects)
    ]
    others = [f"{text} See the app." * (n % 2) or text for n, text in enumerate(TEXTS[:140])]
    model = ts.TopicModel(3, random_state=0, n_jobs=1).fit(texts + others)
    [topic] = set(model.assign(texts))
    assert "internet" not in model.topic_names_[topic].lower()

    def worth():
        ranked = rank_phrases(model.name_phrases_, model.inner_, membership(model.inner_.topic))
        return {one.written: one.worth for one in ranked[topic]}

    lowered = worth()
    monkeypatch.setattr("topicsieve.naming.ranking._FAIR_SHARE", 1e-9)
    assert lowered["app"] == worth()["app"]
    assert lowered["mobile internet connection"] < 0.7 * worth()["mobile internet connection"]


def test_the_order_of_the_rows_changes_no_name(model):
    again = ts.TopicModel(4, random_state=0, n_jobs=1).fit(TEXTS[::-1])
    assert again.subtopics()["name"].equals(model.subtopics()["name"])


def test_no_topic_takes_the_name_of_a_seed():
    seeds = {"customer service": ["battery", "swollen"]}
    names = ts.TopicModel(4, seeds=seeds, random_state=0, n_jobs=1).fit(TEXTS).topic_names_
    assert [name.lower() for name in names].count("customer service") == 1


def test_an_answer_that_many_give_word_for_word_names_its_topic():
    texts = [*TEXTS, *["Too expensive for students"] * 60]
    model = ts.TopicModel(5, random_state=0, n_jobs=1).fit(texts)
    assert "expensive for students" in model.topic_names_[model.assign(texts[-1:])[0]].lower()


@pytest.mark.parametrize("form", [str.split, lambda text: " ".join(sorted(text.split()))])
def test_without_prose_a_name_lists_top_words(form):
    documents = [form(text.lower().replace(",", "").replace(".", "")) for text in TEXTS]
    model = ts.TopicModel(4, random_state=0, n_jobs=1).fit(documents)
    assert model.name_phrases_ is None
    assert all(set(name.split(", ")) <= set(model.vocabulary_) for name in model.topic_names_)


def test_a_footer_gives_no_phrase_to_the_saved_model(tmp_path):
    footer = (
        " This message holds confidential information meant solely for its named recipient, who"
        " must delete every copy, notify our legal department immediately and keep strict silence."
    )
    texts = [text + footer * (n % 2) for n, text in enumerate(TEXTS)]
    ts.TopicModel(4, random_state=0, n_jobs=1).fit(texts).save(tmp_path / "model")
    contents = zipfile.ZipFile(tmp_path / "model").read("contents.json").decode()
    assert "customer service" in contents
    assert "legal department" not in contents


def test_a_damaged_table_of_phrases_is_refused(model, tmp_path):
    damaged = model.resize(3)
    damaged.name_phrases_ = replace(model.name_phrases_, words=model.name_phrases_.words[:, :-1])
    damaged.save(tmp_path / "model")
    with pytest.raises(ts.InputError, match="its phrases"):
        ts.load(tmp_path / "model")


def test_no_phrase_crosses_a_mark_a_line_or_a_text():
    found = phrases(["late parcel. Driver rude, box\nwet late"] * 4)
    assert {phrase for phrase in found if " " in phrase} == {
        "late parcel",
        "Driver rude",
        "wet late",
    }


def test_a_phrase_needs_three_texts_and_passages_of_one_are_one():
    texts = ["the secret plan"] * 3 + ["a secret", "a plan"]
    assert "secret plan" in phrases(texts)
    assert "secret plan" not in phrases(texts[1:])
    assert "secret plan" not in phrases(texts, sources=[0, 0, 1, 2, 3])


def test_private_and_dropped_text_is_in_no_phrase():
    text = "ask Jo Hill, mail jo@hill.org, card-4111111111111111 or Acme card at www.jo.org/hill"
    texts = [text] * 4 + ["jo is up the hill"] * 2
    found = phrases(texts, drop_words=["Jo Hill", "acme"])
    assert {phrase.lower() for phrase in found} == {"ask", "jo", "hill", "mail", "card", "up"}


def test_a_noun_phrase_is_fitter_than_a_verb_or_a_fragment():
    texts = [
        f"We must inspect the {thing} of the Food and Drug Administration, the bank said."
        for thing in ["report", "office", "budget"] * 3
    ]
    found = phrases(texts)
    fit = min(found["Food and Drug Administration"], found["budget"])
    assert fit > 2 * max(found["inspect"], found["Drug Administration"], found["bank said"])


def test_a_plural_in_use_stands_for_its_singular_and_a_shout_for_nothing():
    found = phrases(["set the alarm"] * 6 + ["all my alarms"] * 3 + ["THE ALARMS!"] * 2)
    assert {phrase for phrase in found if "alarm" in phrase.lower()} == {"alarms"}


def test_a_noun_that_is_counted_takes_even_a_rare_plural_and_a_mass_noun_does_not():
    texts = ["I want a refund."] * 30 + ["the refunds"] * 3
    found = phrases([*texts, *["for the security"] * 30, *["of the securities"] * 3])
    assert {"refunds", "security", "securities"} <= set(found)
    assert "refund" not in found


def test_a_headline_in_capitals_does_not_set_a_words_case():
    found = phrases(["BANK COMPLETES MERGER"] * 9 + ["it completes the merger with ACME"] * 3)
    assert {"merger", "ACME"} <= set(found)


@pytest.mark.parametrize(
    ("unfit", "frame"),
    [
        ("lack", "I hate the lack of {}."),  # It needs its complement.
        ("pct", "The {} rose by 5 pct."),  # A unit.
        ("January", "The {} came in January."),
        ("issue", "The {} is the issue."),
        ("quick note", "Quick note, the {} is here."),  # An aside.
        ("stranger broke", "A stranger broke into the {}."),
    ],
)
def test_what_only_looks_like_a_subject_is_far_less_fit_than_one(unfit, frame):
    things = ["parcel", "invoice", "voucher"] * 6
    texts = [frame.format(thing) for thing in things] + ["It is about the parcel."] * 9
    found = {phrase.lower(): fitness for phrase, fitness in phrases(texts).items()}
    assert found[unfit.lower()] < found["parcel"] / 2


@pytest.mark.parametrize(
    ("second", "fitness", "name"),
    [
        ("couriers", 0.9, ("wildfires", "couriers")),
        ("keeps", 0.2, ("wildfires",)),
        ("fire", 0.9, ("wildfires",)),
        ("Acme", 0.9, ("wildfires",)),
    ],
)
def test_a_second_phrase_is_a_common_noun_that_says_something_else(second, fitness, name):
    ranked = [
        Candidate("wildfires", 1, 0.9, 0.8, False),
        Candidate(second, 0.6, fitness, 0.8, False),
    ]
    assert next(_options(ranked, set())) == name


@pytest.mark.parametrize(
    ("frames", "subjects", "segment"),
    [
        (["Quiero cambiar el {} de la {}.", "No me gusta mi {}, es una {}"],
         ["Billete de tren", "Correo electrónico"], False),
        (["Ich habe ein Problem mit der {} und der {}.", "Die {} ist für mich eine {}"],
         ["Kreditkarte", "Online-Überweisung"], False),
        (["{} çok kötü ve {} bozuldu.", "Bu {} için {} aldım."],
         ["İnternet bağlantısı", "Kredi kartı"], False),
        (["{}이 너무 {}", "{}을 빨리 {}"], ["해외 배송", "신용카드 할인"], False),
        (["{}を{}にしてください", "{}が{}です"], ["プレイリスト", "電話番号"], False),
        (["{}を{}にしてください", "{}が{}です"], ["プレイリスト", "電話番号"], True),
        (["我的{}很{}", "这个{}太{}了"], ["信用卡", "快递公司"], False),
        (["我的{}很{}", "这个{}太{}了"], ["信用卡", "快递公司"], True),
    ],
)  # fmt: skip
def test_other_languages_get_their_phrases_as_written(frames, subjects, segment):
    if segment:
        pytest.importorskip("sudachipy")
    rng = random.Random(0)
    # Each theme has a few made-up words of its own beside its subject.
    own = [[f"{start}{end}" for end in "abcdefghijkl"] for start in ("zob", "vik")]
    texts = [
        rng.choice(frames).format(subject, ", ".join(rng.sample(words, 3)))
        for subject, words in zip(subjects, own, strict=True)
        for _ in range(45)
    ]
    pipeline = ts.TextPipeline(segment=segment)
    model = ts.TopicModel(2, pipeline=pipeline, random_state=0, n_jobs=1).fit(texts)
    assert sorted(re.split(" & |[・、·]", name)[0] for name in model.topic_names_) == sorted(
        subjects
    )
