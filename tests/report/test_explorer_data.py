"""What explore.html holds, read back from the file."""

import base64
import gzip
import json
import re
from functools import cache

import numpy as np
import polars as pl
import pytest

import topicsieve as ts
from ticket_analysis import TICKETS, known_model
from topicsieve.analysis import explorer
from topicsieve.report.explorer import map_positions
from topicsieve.text.masking import mask

PRIVATE = [
    "jo@example.org", "jo%40example.org", "jo&#x40;example.org", "jo (AT) example.org",
    "ｊｏ＠ｅｘａｍｐｌｅ．ｊｐ", "4111 - 1111 - 1111 - 1111", "**** **** **** 4242", "٠٥٠١٢٣٤٥٦٧",
    "sort code 60-16-13", "GB29 NWBK 6016 1331 9268 19", "212&nbsp;555&nbsp;0142",
]  # fmt: skip


def held(path):
    packed = re.search(r'octet-stream">([^<]*)', path.read_text("utf-8"))[1]
    return json.loads(gzip.decompress(base64.b64decode(packed)))


@pytest.fixture
def written(tmp_path):
    def write(analysis, **options):
        analysis.write_explorer(tmp_path / "page.html", **options)
        return held(tmp_path / "page.html")

    return write


@cache
def with_subtopics():
    return ts.TopicModel(6, random_state=0).fit(TICKETS["text"][:600])


def clauses(data):
    texts, found = data["documents"]["text"], data["mentions"]
    return [
        texts[row][a:b] for row, a, b in zip(*map(found.get, ("row", "start", "end")), strict=True)
    ]


def test_texts_ids_and_groups_are_masked_and_clauses_stay_in_place(written):
    first, second = (TICKETS.filter(theme=theme)["text"] for theme in ("login", "late delivery"))
    texts = [f"It is {x} now. {a} {b}" for x, a, b in zip(PRIVATE, first, second, strict=False)]
    ids = [f"user{n}@example.org" for n in range(len(texts))]
    table = pl.DataFrame({"id": ids, "text": texts, "agent": "al@example.org"})
    analysis = ts.Analysis(known_model(), table, group_columns="agent")
    masked, whole = written(analysis), written(analysis, mask=False)
    assert whole["documents"]["text"] == texts
    assert masked["documents"]["text"] == [mask(text) for text in texts]
    assert not set(masked["documents"]["text"]) & set(texts)
    assert "example" not in json.dumps([masked["documents"], masked["columns"]])
    assert len(clauses(whole)) > len(texts)
    assert clauses(masked) == [mask(clause) for clause in clauses(whole)]


def test_a_sample_holds_small_subtopics_whole_and_counts_the_rest(written, monkeypatch):
    table = TICKETS.head(600)
    monkeypatch.setattr(explorer, "MOST_CHARACTERS", table["text"].str.len_chars().sum() // 2)
    analysis = ts.Analysis(with_subtopics(), table)
    documents = written(analysis)["documents"]
    sizes, n_held = analysis.subtopics()["documents"].to_numpy(), len(documents["text"])
    assert sum(map(len, documents["text"])) <= explorer.MOST_CHARACTERS
    assert np.bincount(documents["subtopic"]).tolist() == sizes.tolist()
    sampled = np.bincount(documents["subtopic"][:n_held])
    assert sizes.min() < sampled.max() < sizes.max()
    assert (sampled >= np.minimum(sizes, sampled.max() - 1)).all()

    monkeypatch.setattr(explorer, "MOST_COUNTED", 60)
    documents = written(analysis)["documents"]
    assert len(documents["topic"]) == n_held + 60
    assert np.bincount(documents["subtopic"], documents["weight"]) == pytest.approx(sizes)


def test_a_fit_in_batches_holds_its_sample_with_true_totals(tmp_path, monkeypatch):
    monkeypatch.setattr("topicsieve.curation.sampled._SAMPLED_DOCUMENTS", 300)
    source = tmp_path / "tickets.csv"
    TICKETS.head(600).rename({"ticket": "id"}).write_csv(source)
    batches = ts.LargeAnalysis(
        lambda: ts.Corpus.batches(source, text_column="text", size=250),
        group_columns="channel",
    )
    topics = batches.save(with_subtopics(), tmp_path / "results")
    data = held(tmp_path / "results" / "explore.html")
    documents, (channels,) = data["documents"], data["columns"]
    assert len(documents["text"]) < data["total"] == 600
    assert np.bincount(documents["topic"]).tolist() == topics["documents"].to_list()
    mentions = set(zip(data["mentions"]["row"], data["mentions"]["topic"], strict=True))
    assert np.bincount([t for _, t in mentions]).tolist() == topics["mentions"].to_list()
    rows = TICKETS[[row - 2 for row in documents["row"]]]
    assert rows["ticket"].to_list() == documents["id"]
    assert list(map(mask, rows["text"])) == documents["text"]
    assert rows["channel"].to_list() == [channels["groups"][n] for n in channels["of"][: len(rows)]]


def test_documents_that_share_an_id_get_keys_that_a_codebook_takes(written):
    corpus = ts.Corpus(TICKETS["text"][:30], ids=["twin", "twin", *map(str, range(28))])
    analysis = ts.Analysis(known_model(), corpus)
    keys = written(analysis)["documents"]["key"]
    assert list(keys) == ["0", "1"]
    dropped = analysis.apply_codebook(pl.DataFrame({"key": [keys["1"]], "action": "drop"}))
    assert dropped.documents()["topic"].eq(-1).arg_true().to_list() == [1]


def test_tokens_are_shown_as_words(written):
    tokens = [["parcel", "late"], ["refund", "money"], []] * 5
    data = written(ts.Analysis(ts.LDA(2, random_state=0), tokens))
    assert data["documents"]["text"][:3] == ["parcel late", "refund money", ""]


def test_the_page_is_never_read_as_a_document(tmp_path):
    (tmp_path / "note.txt").write_text("My parcel is late.")
    analysis = ts.Analysis(known_model(), TICKETS.head(30), title="<" * 20_000)
    analysis.write_explorer(tmp_path / "sent to Ana.html")
    with pytest.warns(UserWarning, match="written by topicsieve"):
        assert len(ts.Corpus.read(tmp_path)) == 1


def test_like_topics_lie_together_on_the_map():
    family = np.arange(12) % 3
    noise = np.random.default_rng(0).random((12, 12)) / 50
    places = map_positions(np.eye(12) + 0.1 * (family[:, None] == family) + noise + noise.T)
    distances = np.linalg.norm(places[:, None] - places, axis=2)
    same = family[:, None] == family
    assert 2 * distances[same].mean() < distances[~same].mean()


def test_no_text_that_needs_masking_is_passed_over():
    rng = np.random.default_rng(0)
    pieces = [
        *"0123456789" * 3,
        *"  --./()+*x,\n_ー－",
        " - ",
        "&nbsp;",
        "GB",
        "NWBK",
        "call ",
        "@a.org",
    ]
    texts = ["".join(rng.choice(pieces, rng.integers(6, 30))) for _ in range(5000)]
    private = pl.Series([text for text in texts if mask(text) != text])
    assert len(private) > 500
    assert private.str.contains(explorer._MAY_BE_PRIVATE).all()
