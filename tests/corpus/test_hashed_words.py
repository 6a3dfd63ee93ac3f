"""A loaded pipeline has hashes for rare and dropped words, and reads texts as before."""

import json
import zipfile

import numpy as np
import pytest
from sklearn.base import clone

import topicsieve as ts
from private_tickets import LABELS, TEXTS, TOKENS, leaked, links, pipeline, reloaded
from topicsieve.classification.features import tokenise
from topicsieve.text.hashing import is_hash


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.topicsieve"


def test_the_search_finds_the_secrets_of_a_model_that_keeps_its_words(path):
    model = ts.TopicClassifier(pipeline=pipeline(min_df=0, hash_words=False)).fit(TEXTS, LABELS)
    assert reloaded(model, path).vocabulary_ == model.vocabulary_ == sorted(model.vocabulary_)
    assert {"zorblaxian", "zorbl", "marglewitz", "oyelaran", "großkopf"} <= set(leaked(path))


def test_equal_seeds_give_equal_bytes_and_other_texts_another_salt(path):
    def saved(texts):
        model = ts.TopicClassifier(random_state=0).fit(texts, LABELS)
        return set(filter(is_hash, reloaded(model, path).vocabulary_)), path.read_bytes()

    first = saved(TEXTS)
    assert first == saved(TEXTS)
    assert first[0]
    assert first[0].isdisjoint(saved([*TEXTS[:-1], "another invoice"])[0])


def test_words_are_readable_until_saved_and_their_order_hides_their_spelling(path):
    texts = [f"{text} rare{row:03}" for row, text in enumerate(TEXTS)]
    model = ts.LDA(3, pipeline=ts.TextPipeline(min_df=1, keep_words=["rare007"])).fit(texts)
    pairs = list(zip(model.vocabulary_, reloaded(model, path).vocabulary_, strict=True))
    listed = [word for word, stored in pairs if word == stored]
    rare = [word for word, _ in pairs[len(listed) :] if word.startswith("rare")]
    assert listed == sorted(listed) == model.vocabulary_[: len(listed)]
    assert "rare007" in listed
    assert len(rare) == len(texts) - 1
    assert abs(np.corrcoef(np.argsort(rare), np.arange(len(rare)))[0, 1]) < 0.3


def test_answer_that_many_gave_is_listed(path):
    model = ts.LDA(3).fit([*TEXTS, *["Too expensive"] * 5, *["Too slow"] * 4])
    assert {"expensive", "slow"} & set(reloaded(model, path).vocabulary_) == {"expensive"}


def test_rare_word_is_not_linked_to_a_listed_stem_but_still_counts_through_it(path):
    model = reloaded(ts.TopicClassifier(random_state=0).fit(TEXTS, LABELS), path)
    terms, (column,) = model.extractor_.terms, model.pipeline_.columns(["passwqx77"])
    assert terms.word_stems[column] == -1
    table = terms.transform(tokenise(model.pipeline_, ts.Corpus(["passwqx77"])))
    assert set(table.indices) == {column, terms.first_stem + terms.stems.index("passw")}


@pytest.mark.parametrize("kind", [ts.TopicClassifier, ts.DiscLDA])
def test_explanation_shows_the_words_of_the_text(kind, path):
    model, text = kind(random_state=0).fit(TEXTS, LABELS), "refund Zorblaxian vandersnoot"
    words = reloaded(model, path).explain(text).words
    assert words.equals(model.explain(text).words)
    assert set(words["word"]) == {"refund", "zorblaxian", "vandersnoot"}


def test_loaded_pipeline_reads_one_text_as_before(path):
    model = ts.LDA(3, pipeline=pipeline(min_df=1)).fit(TEXTS)
    before, after = model.pipeline_, reloaded(model, path).pipeline_
    text = "Zorblaxian, Kowalczyk Brandtner, not Oyelaran parcel, GROSSKOPF, Brandtner"
    assert after.terms(text) == before.terms(text) == ["zorblaxian", "not", "parcel", "brandtner"]
    assert after.spans(text) == before.spans(text)
    assert after.normalise([text]).equals(before.normalise([text]))
    assert after.unknown_share([text]) == before.unknown_share([text])
    assert after.stream([text]).unknown == before.stream([text]).unknown
    assert after.transform([["Zorblaxian"]]).sum() == before.transform([["Zorblaxian"]]).sum() == 1


@pytest.mark.parametrize(
    ("settings", "name", "forms"),
    [
        ({"language": "ko"}, "김철수", "김철수가 김철수를 김철수"),
        ({"language": "el"}, "Γιώργος", "Γιώργος ΓΙΩΡΓΟΣ"),
        ({"language": "tr"}, "Işıklar", "IŞIKLAR Işıklar'da"),
        ({"language": "zh", "segment": False}, "王小明", "王小明"),
        ({"lemmas": True, "language": "en"}, "Carpenters", "carpenter Carpenters"),
        ({"tokenizer": str.split}, "McTavish", "McTavish"),
    ],
)
def test_dropped_word_stays_dropped_under_every_rule(settings, name, forms, path):
    if "lemmas" in settings:
        pytest.importorskip("simplemma")
    texts = [f"{text} {forms}" for text in TEXTS]
    model = ts.LDA(3, pipeline=ts.TextPipeline(drop_words=[name], **settings)).fit(texts)
    model.save(path)
    loaded = ts.load(path, tokenizer=str.split)
    stored = json.dumps(json.loads(zipfile.ZipFile(path).read("contents.json")), ensure_ascii=False)
    spelled = ts.TextPipeline(**settings).fit(texts).terms(forms)
    assert [word for word in [name, *spelled] if word in stored] == []
    assert loaded.pipeline_.terms(forms) == model.pipeline_.terms(forms) == []
    assert loaded.pipeline_.unknown_share([forms]) == 0
    assert clone(loaded).fit(texts).vocabulary_ == model.vocabulary_


def test_correlations(path):
    words = ts.LDA(3, pipeline=pipeline(min_df=1)).fit(TEXTS).vocabulary_
    for correlations in (links(), ts.WordCorrelations(vocabulary=words).fit(TOKENS)):
        assert "refund" in reloaded(correlations, path).vocabulary_
        assert leaked(path) == []
