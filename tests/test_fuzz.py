"""Damaged files give a result or a clear error, in bounded time and memory."""

import gzip
import io
import os
import random
import shutil
import struct
from contextlib import suppress
from functools import cache
from zipfile import ZipFile

import numpy as np
import pandas as pd
import polars as pl
import pytest

import topicsieve as ts
from fuzzing import damage, every_change, fuzz, written
from planted import plant
from topicsieve.readers import sandbox
from topicsieve.regularizers import LearnedAlpha, SparsePhi
from topicsieve.storage.values import Decoder
from workbooks import WORKBOOKS

pytestmark = pytest.mark.filterwarnings("ignore::topicsieve.TopicSieveWarning")

DATA = plant(60, n_words=40)
TEXTS = [*DATA.texts[:4], "", "w001x unheard. Unheard, not w002x"]
TAGGED = ts.Corpus(DATA.texts, modalities={"tags": [[label] for label in DATA.labels]})
TABLE = pl.DataFrame({"id": range(6), "text": ['a "red" car, très\nfast and new', "pie"] * 3})
TRIPLES = "1 1 2\n1 3 1\n2 2 1.5\n3 1 4\n"
CELLS = [[(cell, "00000", cell) for cell in row] for row in (TABLE.columns, *TABLE.rows())]

REPEATED_ROW = b'<table:table-row table:number-rows-repeated="5000">'
REPEATED_CELL = b'<table:table-cell table:number-columns-repeated="8000"'

FILES = {
    "a.csv": lambda: written(TABLE.write_csv),
    "a.csv.gz": lambda: gzip.compress(written(TABLE.write_csv), mtime=0),
    "a.tsv": lambda: TABLE.write_csv(separator="\t").encode("utf-16"),
    "excel.csv": lambda: ("Export\r\n\r\n" + TABLE.write_csv(separator=";")).encode("cp1252"),
    "nested.jsonl": lambda: b'{"id": 1, "text": ["a", "b"], "by": {"name": "x", "n": 1.5}}\n' * 3,
    "a.jsonl": lambda: written(TABLE.write_ndjson),
    "a.json": lambda: written(TABLE.write_json),
    "a.parquet": lambda: written(TABLE.write_parquet),
    "a.xlsx": lambda: written(pd.DataFrame(TABLE.to_dict(as_series=False)).to_excel),
    "a.xls": lambda: WORKBOOKS["xls"](CELLS),
    "a.xlsb": lambda: WORKBOOKS["xlsb"](CELLS),
    "a.ods": lambda: WORKBOOKS["ods"](CELLS),
    "a.txt": lambda: b"1\ten\ta red car\n2\ten\tapple pie\n",
    "a.vw": lambda: b"d1 red car:2 |tags a b\nd2 |tags b |@default_class pie:1.5\n",
    "docword.a.txt": lambda: f"3\n3\n4\n{TRIPLES}".encode(),
    "a.mm": lambda: f"%%MatrixMarket matrix coordinate real general\n3 3 4\n{TRIPLES}".encode(),
    "a.ldac": lambda: b"2 0:2 2:1\n1 1:1.5\n",
}


@cache
def links():
    return ts.WordCorrelations(n_neighbours=5).fit(plant(100, n_words=60).texts)


def curated():
    analysis = ts.Analysis(ts.LDA(5, max_iter=5, random_state=0), DATA.texts)
    edited = analysis.rename(0, "First").merge([1, 2]).drop(3).split(0, 2)
    return edited.add_similar([0, 1]).categorise([0, 1], "Some").model


MODELS = {
    "artm": lambda: (
        ts.ARTM(3, [SparsePhi(), LearnedAlpha()], batch_size=20, max_iter=2)
        .set_params(random_state=0)
        .fit(TAGGED)
    ),
    "reglda": lambda: ts.LDA(3, correlations=links(), max_iter=2, random_state=0).fit(DATA.texts),
    "topic model": lambda: ts.TopicModel(3, seeds={"one": DATA.texts[0][:5]}, random_state=0).fit(
        DATA.texts
    ),
    "disclda": lambda: ts.DiscLDA(max_iter=2, random_state=0).fit(DATA.texts, DATA.labels),
    "classifier": lambda: ts.TopicClassifier(correlations=links(), cv=2, random_state=0).fit(
        DATA.texts, DATA.labels
    ),
    "svm": lambda: ts.TopicSVM(ts.LDA(3, max_iter=2), random_state=0).fit(DATA.texts, DATA.labels),
    "curated": curated,
    "passages": lambda: ts.Analysis(ts.LDA(2, random_state=0), DATA.texts, passage_length=30).model,
    "correlations": links,
}


def assert_shares(table):
    assert table.min() >= 0
    np.testing.assert_allclose(table.sum(axis=1), np.ones(len(TEXTS)))


def use(model, rng, path):
    """Call what a user would. A refusal of one call must not keep the others from being tried."""
    calls = {
        "transform": lambda: assert_shares(model.transform(TEXTS)),
        "topics": lambda: (model.topics(), model._repr_html_(), model.history_.height),
        "predict": lambda: model.predict(TEXTS),
        "predict_proba": lambda: assert_shares(model.predict_proba(TEXTS)),
        "explain": lambda: (model.classify(TEXTS), repr(model.explain(TEXTS[-1]))),
        "held_out_": lambda: (repr(model.held_out_), model.held_out_.mistakes()),
        "tree": lambda: (model.tree(), assert_shares(model.resize(2).transform(TEXTS))),
        "predict_modality": lambda: model.predict_modality(TEXTS, "tags"),
        "neighbours": lambda: (model.neighbours(DATA.texts[0][:5]), model.coverage(TEXTS)),
        "assign": lambda: rng.random() < 0.8 or ts.Analysis(model, TEXTS).methods(),
        "save": lambda: model.save(path),
        "partial_fit": lambda: assert_shares(
            model.partial_fit(TEXTS, grow_vocabulary=rng.random() < 0.5).transform(TEXTS)
        ),
    }
    for name, call in calls.items():
        with suppress(ts.InputError):
            if hasattr(model, name):
                call()


@pytest.mark.parametrize("name", FILES)
def test_damaged_input_is_read_or_refused(name, tmp_path):
    (path := tmp_path / name).write_bytes(whole := FILES[name]())
    assert len(ts.Corpus.read(path)) > 1

    def attempt(rng):
        path.write_bytes(damage(name, whole, rng))
        for corpus in ts.Corpus.batches(path, 2) if rng.random() < 0.3 else [ts.Corpus.read(path)]:
            assert ts.TextPipeline().fit_transform(corpus).shape[0] == len(corpus)

    fuzz(attempt)


@pytest.mark.parametrize("name", ["a.xls", "a.xlsx", "a.xlsb", "a.ods", "a.parquet", "a.csv.gz"])
def test_packed_input_that_is_cut_short_is_refused(name, tmp_path):
    whole = FILES[name]()
    for tenth in range(1, 9):
        (tmp_path / name).write_bytes(whole[: len(whole) * tenth // 10])
        with pytest.raises(ts.InputError, match=name):
            ts.Corpus.read(tmp_path / name)


def test_a_workbook_whose_sectors_run_in_a_circle_is_refused(tmp_path):
    numbers = np.frombuffer(FILES["a.xls"](), "<i4").copy()
    directory, table = numbers[12], 128 * (1 + numbers[19])
    numbers[table + directory] = directory
    numbers.tofile(tmp_path / "a.xls")
    with pytest.raises(ts.InputError, match="damaged"):
        ts.Corpus.read(tmp_path / "a.xls")


@pytest.mark.parametrize("rows", [(60, 7), (0, 2**31)])
def test_an_xls_that_states_an_impossible_extent_is_read_by_its_cells(rows, tmp_path):
    before, record, after = FILES["a.xls"]().partition(b"\x00\x02\x0e\x00")
    (tmp_path / "a.xls").write_bytes(before + record + struct.pack("<II", *rows) + after[8:])
    assert ts.Corpus.read(tmp_path / "a.xls").texts.equals(TABLE["text"])


def test_an_xls_with_a_cell_at_an_impossible_place_is_refused(tmp_path):
    before, record, after = FILES["a.xls"]().partition(b"\xfd\x00\x0a\x00")
    (tmp_path / "a.xls").write_bytes(before + record + b"\xff" * 4 + after[4:])
    with pytest.raises(ts.InputError, match="damaged"):
        ts.Corpus.read(tmp_path / "a.xls")


def test_an_ods_cell_of_billions_of_spaces_is_blank(tmp_path):
    spaces = b'<text:s text:c="2000000000"/>' * 9
    with ZipFile(io.BytesIO(FILES["a.ods"]())) as book, ZipFile(tmp_path / "a.ods", "w") as copy:
        for member in book.namelist():
            copy.writestr(member, book.read(member).replace(b"pie", spaces))
    assert ts.Corpus.read(tmp_path / "a.ods").texts.null_count() == 3


@pytest.mark.parametrize(
    ("name", "sound", "absurd"),
    [
        ("a.xlsx", b'<c r="C7"', b'<c r="XFD1048576"'),
        ("a.xlsx", b'<c r="C7"', b'<c s="0" r="XFD1048576"'),
        ("a.xlsb", b"\x06\x12\x01\0\0\0", b"\x06\x12\x01\0\0\x7f"),  # A text's column.
        ("a.ods", b"<table:table-row><table:table-cell", REPEATED_ROW + REPEATED_CELL),
        ("a.ods", b"</table:table>", b""),
    ],
)
def test_a_workbook_without_bounds_is_refused(name, sound, absurd, tmp_path, monkeypatch):
    monkeypatch.setattr(sandbox, "_SECONDS", 1)
    with ZipFile(io.BytesIO(FILES[name]())) as book, ZipFile(tmp_path / name, "w") as copy:
        for member in book.namelist():
            copy.writestr(member, book.read(member).replace(sound, absurd))
    with pytest.raises(ts.InputError, match="damaged"):
        ts.Corpus.read(tmp_path / name)


def test_a_key_may_hold_half_a_surrogate_pair(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "red car", "by\\ud800": 1}\n' * 2)
    assert ts.Corpus.read(tmp_path / "a.jsonl").table.columns == ["text", "by?"]


@pytest.mark.parametrize("name", MODELS)
def test_damaged_model_works_or_is_refused(name, tmp_path):
    MODELS[name]().save(path := tmp_path / "model.topicsieve")
    whole = path.read_bytes()
    ts.load(path)

    def attempt(rng):
        path.write_bytes(damage(path.name, whole, rng))
        use(ts.load(path), rng, tmp_path / "again")

    fuzz(attempt)


@pytest.mark.skipif("TOPICSIEVE_FUZZ_ALL" not in os.environ, reason="It takes ten minutes.")
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", MODELS)
def test_every_single_change_to_a_model_works_or_is_refused(name, tmp_path):
    MODELS[name]().save(path := tmp_path / "model.topicsieve")
    rng = random.Random(0)

    def attempt(data):
        path.write_bytes(data)
        use(ts.load(path), rng, tmp_path / "again")

    fuzz(attempt, every_change(path.read_bytes()))


def test_a_model_that_lacks_what_a_regularizer_learned_is_refused(tmp_path):
    model = MODELS["artm"]()
    model.online_totals_.progress.regularizer_states["LearnedAlpha"]["alpha_"] = None
    model.save(tmp_path / "model")
    with pytest.raises(ts.InputError, match="damaged"):
        ts.load(tmp_path / "model")


def test_a_stored_column_of_other_objects_is_refused():
    cells = [{"unsaved": "f"}]
    with pytest.raises(ValueError, match="table is damaged"):
        Decoder([].__getitem__, {})({"table": [["pass", "Int64", cells]]})


def fuzz_folder(folder, pattern, use):
    whole = {path: path.read_bytes() for path in sorted(folder.glob(pattern))}
    use()

    def attempt(rng):
        path = rng.choice(list(whole))
        try:
            path.write_bytes(damage(path.name, whole[path], rng))
            use()
        finally:
            path.write_bytes(whole[path])

    fuzz(attempt)


@pytest.mark.parametrize("source", ["a.csv", "a.vw"])
def test_damaged_store_works_or_is_refused(source, tmp_path):
    (tmp_path / source).write_bytes(FILES[source]())
    ts.StoredCorpus.create(tmp_path / source, tmp_path / "store")
    other = ts.LDA(2, max_iter=2).fit([*TEXTS, "red car"])

    def use():
        store = ts.StoredCorpus(tmp_path / "store")
        assert len(ts.LDA(2, max_iter=2).fit(store).assign(store)) == len(store)
        assert len(other.assign(store)) == len(store)
        assert all(
            len(b.ids) == len(b) == len(b[:].table) or not b.table.width for b in store.batches()
        )

    fuzz_folder(tmp_path / "store", "*", use)


def test_damaged_checkpoint_resumes_or_is_refused(tmp_path):
    def keep_a_copy(state):
        if state.step == 2 and not (tmp_path / "kept.topicsieve").exists():
            shutil.copy(tmp_path / "checkpoint", tmp_path / "kept.topicsieve")
        return 0

    model = ts.ARTM(3, [LearnedAlpha()], batch_size=30, max_iter=3, scores={"copy": keep_a_copy})
    model.set_params(random_state=0).fit(DATA.texts, checkpoint=tmp_path / "checkpoint")

    def use():
        shutil.copy(tmp_path / "kept.topicsieve", tmp_path / "checkpoint")
        assert_shares(model.fit(DATA.texts, checkpoint=tmp_path / "checkpoint").transform(TEXTS))

    fuzz_folder(tmp_path, "kept.*", use)


def test_damaged_results_open_or_are_refused(tmp_path):
    corpus = ts.Corpus(
        TEXTS, columns={"group": list("aabbcc")}, modalities={"tags": list("xy") * 3}
    )
    ts.Analysis(ts.LDA(2, random_state=0), corpus, group_columns="group").save(tmp_path)
    fuzz_folder(tmp_path, "*.parquet", lambda: ts.Analysis.open(tmp_path).documents())
