import re

import numpy as np
import pytest

import topicsieve as ts
from topicsieve.classification.labels import accuracy, encode_labels, read_classes
from topicsieve.errors import recorded_warnings

SPELLINGS = [
    "N/A", "n/a", "n.a.", " N / A ", "NA", "na", "#N/A", "<NA>", "nan", "NaN", "NaT", "None",
    "null", "NULL", "\\N", "-", "--", "\u2014", "?", "???", ".", "(blank)", "(none)", "#VALUE!",
    "TBD", "unlabelled", "Unlabeled", "not set",
]  # fmt: skip


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_placeholder_is_no_class_and_is_named(spelling):
    with pytest.warns(ts.TopicSieveWarning, match=re.escape(f'not labelled: "{spelling}" (2)')):
        classes, codes = encode_labels(["billing", spelling, "shipping", spelling], 4)
    assert (classes.tolist(), codes.tolist()) == (["billing", "shipping"], [0, -1, 1, -1])


@pytest.mark.parametrize(
    ("labels", "doubtful"),
    [
        (["EMEA", "APAC", "NA"], "NA"),
        (["de", "fr", "na"], "na"),
        (["High", "Low", "None"], "None"),
        (["spam", "None"], "None"),
        (["insult", "threat", "none"], "none"),
        (["bug", "feature", "unknown"], "unknown"),
        (["+", "0", "-"], "-"),
    ],
)
def test_real_label_that_looks_missing_is_kept_and_named(labels, doubtful):
    with pytest.warns(ts.TopicSieveWarning, match=f'real categories: "{doubtful}" \\(1\\)'):
        assert encode_labels(labels, len(labels))[0].tolist() == sorted(labels)


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["bug", "idea", "none", "Unknown", "n/a"], ["bug", "idea"]),
        (["high", "low", "none", "n/a"], ["high", "low", "none"]),
        (["EU", "US", "NA", "N/A"], ["EU", "NA", "US"]),
        (["A", "B", "HR", "NA"], ["A", "B", "HR"]),
        (["positive", "negative", "None"], ["negative", "positive"]),
        ([1, 2, "N/A"], [1, 2]),
    ],
)
def test_other_labels_decide_the_doubtful_spellings(labels, classes):
    with pytest.warns(ts.TopicSieveWarning):
        assert encode_labels(labels, len(labels))[0].tolist() == classes


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["NAT", "DNS", "other", "nanny", "null pointer"], None),
        ([-1, 0, 1], None),
        (["a", -1, "b"], ["a", "b"]),
    ],
)
def test_ordinary_labels_pass_in_silence(labels, classes):
    with recorded_warnings() as messages:
        found = encode_labels(labels, len(labels))[0]
    assert (found.tolist(), messages) == (classes or sorted(labels), [])


def test_score_reads_labels_as_the_fit_did():
    classes = np.array(["EU", "NA"])
    assert accuracy(classes[[0, 0, 0, 0]], ["EU", "NA", "n/a", "none"], classes) == 0.5


def test_too_many_labels_are_refused_with_advice_on_labels():
    assert len(read_classes(np.arange(1000), 1000)[0]) == 1000
    with pytest.raises(ts.InputError, match=r"1,001 different labels.*merge the rare labels"):
        read_classes(np.arange(1001), 1001)
