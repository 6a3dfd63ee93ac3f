"""The kernels that scan, number and count tokens, against plain Python and NumPy."""

import re
from itertools import pairwise

import numpy as np
import pytest
from scipy import sparse

from topicsieve.kernels import scan
from topicsieve.kernels.tokens import CLOSES, NEGATES, OPENS, SKIPPED
from topicsieve.text.phrases import _known, _pairs
from topicsieve.text.scanning import PADDING, number_ranges, scan_texts, token_spans
from topicsieve.text.spelling import _unusual_types, _usual_characters, fold
from topicsieve.text.tokens import Tokens


@pytest.fixture
def random():
    return np.random.default_rng(0)


def strings(random, pieces, n, longest):
    return ["".join(random.choice(pieces, random.integers(longest))) for _ in range(n)]


def documents(tokens):
    return [[tokens.words[n] for n in tokens.ids[a:b]] for a, b in pairwise(tokens.offsets)]


def random_tokens(random, n_words):
    offsets = np.sort(np.append([0, 3000], random.integers(3000, size=60)))
    ids, weights = random.integers(n_words, size=3000), random.integers(1, 9, 3000) / 4
    return Tokens.from_ids(list(map(str, range(n_words))), ids, offsets, weights)


def test_scan_finds_the_words_and_gaps_that_a_pattern_finds(random):
    texts = strings(random, [*"abz09éж한𐐨😀 (!", "Ab", "  "], 300, 40)
    tokens = scan_texts(texts, 1)
    matches = [list(re.finditer(r"(\W*)(\w+)", text)) for text in texts]
    assert documents(tokens) == [[found[2].lower() for found in row] for row in matches]
    assert tokens.gaps.tolist() == [
        scan.NEW_SENTENCE if n == 0 or "!" in found[1] else bool(found[1].strip())
        for row in matches
        for n, found in enumerate(row)
    ]
    assert [token_spans(text) for text in texts] == [[m.span(2) for m in row] for row in matches]


@pytest.mark.parametrize(("letters", "size"), [("中文𠀀", 2), ("ทัก", 3), ("カード", 99)])
def test_scan_cuts_unspaced_scripts_into_windows(random, letters, size):
    texts = strings(random, [*letters, " "], 200, 30)
    assert documents(scan_texts(texts, 1)) == [
        [run[n : n + size] for run in text.split() for n in range(max(1, len(run) - size + 1))]
        for text in texts
    ]


def test_scan_never_reads_into_the_next_document(random):
    pieces = [*"aA1<>&#;@.:/'’+-_= é中ทカ\u0301\n\x1b[!\"", "www", "style", "&amp"]
    texts = strings(random, pieces, 3000, 12)
    assert documents(scan_texts(texts, 1)) == [documents(scan_texts([t], 1))[0] for t in texts]


def test_numbering_agrees_with_a_dictionary(random):
    words = [b"x" + word.encode() for word in strings(random, ["a", "\0", "b" * 7], 5000, 8)]
    ends = np.cumsum([len(word) for word in words])
    text = np.frombuffer(bytearray(b"".join(words) + PADDING), np.uint8)
    types = number_ranges(text, np.append(0, ends[:-1]), ends)
    numbers = {word: n for n, word in enumerate(dict.fromkeys(words))}
    assert types.ids.tolist() == [numbers[word] for word in words]
    assert types.words() == [word.decode() for word in numbers]


@pytest.mark.parametrize("n_columns", [1, 64, 4096, 10_000])
def test_counting_and_tallying_agree_with_scipy(random, n_columns):
    tokens = random_tokens(random, 500)
    by_word = sparse.csr_matrix((tokens.weights, tokens.ids, tokens.offsets)).toarray()
    columns = random.integers(-1, n_columns, 500, dtype=np.int32)
    columns[0] = n_columns - 1
    counts = tokens.count(columns, n_columns, 1)
    np.testing.assert_array_equal(
        counts.toarray(), by_word @ (columns[:, None] == np.arange(n_columns)).astype("f4")
    )
    assert counts.has_canonical_format
    np.testing.assert_array_equal(tokens.tally(), [(by_word > 0).sum(axis=0), by_word.sum(axis=0)])


def test_rewriting_agrees_with_lists(random):
    tokens = random_tokens(random, 20)
    parts = [random.integers(20, size=random.integers(4)) for _ in range(20)]
    lengths = np.array([len(part) for part in parts])
    rewritten = tokens.rewrite(tokens.words, np.concatenate(parts, dtype=np.int32), lengths)
    assert documents(rewritten) == [
        [str(new) for word in row for new in parts[int(word)]] for row in documents(tokens)
    ]
    assert set(np.flatnonzero(rewritten.gaps)) == set(rewritten.offsets) - {len(rewritten.ids)}


def test_pairs_agree_with_a_pattern(random):
    tokens = random_tokens(random, 4)
    roles = np.array([OPENS | CLOSES, OPENS | NEGATES, SKIPPED, 0], np.uint8)
    expected = [
        (start + found.start(), start + found.end(1) - 1)
        for start, row in zip(tokens.offsets, documents(tokens), strict=False)
        for found in re.finditer("(?=(00|12*0))", "".join(row))
    ]
    assert list(zip(*_pairs(tokens, roles), strict=True)) == expected


@pytest.mark.parametrize("n_keys", [0, 1, 2, 37])
def test_known_pairs_agree_with_a_search(random, n_keys):
    tokens, numbers = random_tokens(random, 9), random.permutation(9)
    firsts, seconds = random.integers(3000, size=(2, 500))
    keys = numbers[tokens.ids[firsts]] << 32 | numbers[tokens.ids[seconds]]
    known = np.unique(keys[:n_keys])
    found = np.isin(keys, known)
    expected = firsts[found], seconds[found], known.searchsorted(keys[found])
    np.testing.assert_array_equal(_known(tokens, numbers, known, firsts, seconds), expected)


def test_unusual_words_agree_with_a_pattern(random):
    words = strings(random, [*"az09éж中한", "x" * 30, *"AÉ'的ﬁ\u0301𠀀"], 3000, 6)
    usual = re.compile("[a-z0-9éж中한]{0,64}")
    assert _unusual_types(words) == [n for n, word in enumerate(words) if not usual.fullmatch(word)]


def test_no_rule_respells_a_word_of_usual_characters(random):
    usual = list(map(chr, np.flatnonzero(_usual_characters())))
    for word in ("".join(usual), "".join(random.permutation(usual))):
        assert word.isalnum()
        assert fold(word) == word
