"""What a fit stores about reading words."""

import json
from pathlib import Path

import pytest
from sklearn.base import clone

import topicsieve as ts
from topicsieve import TextPipeline
from topicsieve.storage.archive import save


def test_rules_hold_no_word_of_a_single_document():
    rules = (
        TextPipeline(language=["el", "ko"]).fit(["κάρτα"] * 100 + ["Νίκος 민수가 민수를"]).rules_
    )
    assert (rules.spellings, rules.korean_nouns) == ({"καρτα": "κάρτα"}, frozenset())


@pytest.mark.parametrize(
    "texts", [["κάρτα E-7", "ΚΑΡΤΑ"], ["배송이 배송을"], ["bu ve bir PIN pin IŞIK"]]
)
def test_rules_are_saved(texts, tmp_path):
    pipeline = TextPipeline().fit(texts)
    save(pipeline, tmp_path / "pipeline")
    loaded = ts.load(tmp_path / "pipeline")
    assert loaded.rules_ == pipeline.rules_
    assert list(map(loaded.terms, texts)) == list(map(pipeline.terms, texts))


def test_a_format_1_pipeline_counts_as_it_did():
    folder = Path(__file__).parents[1] / "storage" / "format1"
    expected = json.loads((folder / "many_scripts.json").read_text("utf-8"))
    pipeline = ts.load(folder / "many_scripts.topicsieve")
    for text, row in zip(expected, pipeline.transform(list(expected)), strict=True):
        words = [pipeline.vocabulary_[column] for column in row.indices]
        assert dict(zip(words, row.data, strict=True)) == expected[text]
    assert "4111" in pipeline.vocabulary_
    assert "4111" not in clone(pipeline).set_params(lemmas=False).fit(list(expected)).vocabulary_
