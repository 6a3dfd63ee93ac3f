"""Some figures of the peers were recorded with the corpora, by their own scorer, yardstick.py.

Ours can stand beside those figures only while the draws and the scores are the same.
"""

import runpy
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from benchmarks import cases, scoring


@pytest.fixture(scope="module")
def yardstick(shared):
    if not (shared / "yardstick.py").exists():
        pytest.skip("the corpora came without their scorer")
    return SimpleNamespace(**runpy.run_path(shared / "yardstick.py"))


@pytest.fixture(scope="module")
def requests(shared):
    return cases.load_whole("hwu")


@pytest.mark.parametrize(
    "table", ["UNBALANCED", "BALANCED", "SHORT", "WHOLE", "OTHER_LANGUAGES", "RARE"]
)
def test_the_cases_are_the_same(yardstick, table):
    assert getattr(cases, table) == getattr(yardstick, table)


@pytest.mark.parametrize("name", ["lenta2", "bbc5", "bbc_even", "intents30", "titles7"])
def test_draws_are_the_same(yardstick, name):
    assert cases.load_case(name, 1) == yardstick.load_case(name, 1)


@pytest.mark.parametrize("name", ["crises", "reuters", "japanese"])
def test_samples_are_the_same(yardstick, name):
    assert cases.load_whole(name) == yardstick.load_whole(name)


@pytest.mark.parametrize("seed", [0, 1])
def test_altered_collections_are_the_same(yardstick, requests, seed):
    texts = requests[0]
    assert cases.plant_rare(*requests, seed) == yardstick.plant_rare(*requests, seed)
    assert cases.with_copies(texts, seed) == yardstick.with_copies(texts, seed)
    ours, theirs = (source.mixed_answers(*requests, seed) for source in (cases, yardstick))
    assert ours[0] == theirs[0]
    assert_array_equal(ours[1], theirs[1])
    # The footers differ in their words.
    ours, theirs = (np.array(source.with_footer(texts, seed)) for source in (cases, yardstick))
    assert_array_equal(ours == texts, theirs == texts)


@pytest.mark.parametrize("seed", range(5))
def test_f1_is_the_same(yardstick, seed):
    rng = np.random.default_rng(seed)
    themes = rng.choice(list("abcdefgh"), 200).tolist()
    for name, *arguments in (
        ("theme_f1", themes, rng.integers(-1, 15, 200)),
        ("matched_f1", themes, rng.integers(-1, 7, 200)),
        ("rare_f1", themes, rng.integers(-1, 10, 200), ["g", "b"]),
        ("mention_f1", rng.random((200, 5)) < 0.2, rng.random((200, 9)) < 0.2),
    ):
        assert_allclose(getattr(scoring, name)(*arguments), getattr(yardstick, name)(*arguments))


def test_npmi_and_perplexity_are_the_same(yardstick):
    rng = np.random.default_rng(0)
    counts = sparse.csr_matrix(rng.poisson(rng.gamma(0.3, 0.5, 80), (300, 80)))
    topic_word = rng.integers(0, 20, (12, 80)).astype(np.float32)
    topic_word[3] = 0
    assert scoring.npmi(topic_word, counts) == pytest.approx(yardstick.npmi(topic_word, counts))
    ours, theirs = (source.completion_split(counts, 2) for source in (scoring, yardstick))
    for own, other in zip(ours, theirs, strict=True):
        assert own.nnz == other.nnz
        assert_array_equal(own.toarray(), other.toarray())
    assert scoring.completion_perplexity(topic_word, *ours[1:]) == pytest.approx(
        yardstick.completion_perplexity(topic_word, *theirs[1:])
    )
