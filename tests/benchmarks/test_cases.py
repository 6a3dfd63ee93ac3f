import gzip
import json
from collections import Counter

import pytest

from benchmarks import cases, corpora

ROWS = [{"text": f"theme{n % 20} text{n}", "label": f"theme{n % 20}"} for n in range(800)]
TEXTS, THEMES = ([row[field] for row in ROWS] for field in ("text", "label"))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(corpora, "FOLDER", tmp_path)
    return tmp_path


def test_a_missing_corpus_is_named_with_the_way_out(folder):
    with pytest.raises(SystemExit, match=r"bbc\.jsonl\.gz.*docs/corpora\.md.*TOPICSIEVE_SHARED"):
        cases.load_case("bbc2")


def test_a_whole_collection_has_no_repeats_blanks_or_tiny_themes(folder):
    rows = [*ROWS, *ROWS, {"text": " ", "label": "theme0"}, {"text": "alone", "label": "tiny"}]
    (folder / "corpora").mkdir()
    lines = "\n".join(map(json.dumps, rows))
    (folder / "corpora/reuters.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    found = zip(*cases.load_whole("reuters"), strict=True)
    assert sorted(found) == sorted(zip(TEXTS, THEMES, strict=True))


def test_a_draw_has_the_stated_sizes_and_is_always_the_same():
    texts, themes = cases.draw(ROWS + ROWS, {"theme1": 2, "theme2": 1})
    assert texts == ["theme1 text781", "theme2 text222", "theme1 text521"]
    assert themes == [text.split()[0] for text in texts]


def test_five_themes_are_cut_to_25_documents():
    texts, themes, rare = cases.plant_rare(TEXTS, THEMES)
    assert len(set(rare)) == 5
    assert Counter(themes) == dict.fromkeys(THEMES, 40) | dict.fromkeys(rare, 25)
    assert themes == [text.split()[0] for text in texts]


def test_mixed_answers_use_a_text_once_and_tell_their_themes():
    answers, truth = cases.mixed_answers(TEXTS, THEMES)
    words = [
        answer.replace(",", "").replace(".", "").replace(";", "").split() for answer in answers
    ]
    assert max(Counter(w for own in words for w in own if w.startswith("text")).values()) == 1
    has_theme = {tuple(theme in own for own in words) for theme in set(THEMES)}
    assert set(map(tuple, truth.T)) < has_theme
    assert set(truth.sum(axis=1)) == {1, 2, 3}


def test_copies_and_footers_leave_each_text_in_its_row():
    copied, signed = cases.with_copies(TEXTS), cases.with_footer(TEXTS)
    assert (copied[:800], len(copied)) == (TEXTS, 800 + 16 * 15)
    assert [text.removesuffix(cases.FOOTER) for text in signed] == TEXTS
    assert sum(cases.FOOTER in text for text in signed) == pytest.approx(360, rel=0.1)
