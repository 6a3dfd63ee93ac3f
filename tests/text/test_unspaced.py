"""Whole words in scripts without spaces."""

import pickle
import sys
from dataclasses import replace

import pytest

from topicsieve import InputError, TextPipeline, TopicSieveWarning


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("我的信用卡和奥巴马访问阿富汗", "信用卡 奥巴马 访问 阿富汗"),
        ("名古屋の結婚式は支払いができません", "名古屋 結婚式 結婚 支払い ない"),
        ("プレイリストの曲を聞きたい", "プレイリスト プレイ リスト 曲 聞く"),
        ("ｶﾞｽの料金", "ガス 料金"),
        ("บัตรเครดิตและธนาคาร", "บัตร เครดิต ธนาคาร"),
    ],
)
def test_the_segmenter_gives_whole_words(text, expected):
    pytest.importorskip("sudachipy")
    pipeline = TextPipeline().fit([text])
    assert pipeline.terms(text) == expected.split()
    written = [text[start:stop] for start, stop, term in pipeline.spans(text) if term != "ない"]
    assert (
        written
        == expected.replace("ガス", "ｶﾞｽ").replace("ない", "").replace("聞く", "聞き").split()
    )


def test_without_the_segmenter_new_fits_use_ngrams_and_fitted_ones_ask_for_it(monkeypatch):
    fitted = TextPipeline(segment=False).fit(["信用卡"])
    fitted.rules_ = replace(fitted.rules_, segment=True)
    for module in ("rjieba", "icu4py"):
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.warns(TopicSieveWarning, match="segmenter"):
        assert TextPipeline().fit(["信用卡"] * 100).vocabulary_ == ["信用", "用卡"]
    with pytest.raises(InputError, match="segmenter"):
        pickle.loads(pickle.dumps(fitted)).transform(["信用卡"])
