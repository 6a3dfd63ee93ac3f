"""The characters behind each term, and a user's own tokenizer."""

import pytest

from topicsieve import InputError, TextPipeline


def test_own_tokenizer_replaces_the_splitting_but_not_the_stop_words(terms):
    text = "The|New York|C"
    assert terms(text, tokenizer=lambda text: text.split("|")) == ["New York", "C"]
    with pytest.raises(InputError, match="returned a str"):
        terms(text, tokenizer=str.lower)


@pytest.mark.parametrize(
    ("text", "settings", "expected"),
    [
        ("丢失，信用卡", {"segment": False}, [(0, 2, "丢失"), (3, 5, "信用"), (4, 6, "用卡")]),
        ("ﬁx… Ab", {"tokenizer": str.split}, [(0, 3, "ﬁx…"), (4, 6, "Ab")]),
        ("The Mice", {"lemmas": True}, [(4, 8, "mouse")]),
        ("Ab cd Ab", {"tokenizer": str.split}, [(0, 2, "Ab"), (3, 5, "cd"), (6, 8, "Ab")]),
    ],
)
def test_spans_follow_segments_lemmas_and_own_tokenizers(text, settings, expected):
    assert TextPipeline(**settings).fit([text]).spans(text) == expected
