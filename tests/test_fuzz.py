"""Damaged files give a result or a clear error, in bounded time and memory."""

import gzip
import io
import json
import os
import random
import re
import shutil
import struct
from contextlib import closing, nullcontext, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import numpy as np
import pandas as pd
import polars as pl
import pytest

import topicsieve as ts
from exported_files import CHATS, GRAPH, REFERENCES, SKYPE
from fuzzing import damage, every_change, fuzz, fuzz_folder, unzipped, written
from office_files import docx, eml, mbox, odt, pdf
from planted import plant
from topicsieve import regularizers
from topicsieve.cli.model_options import ModelOptions
from topicsieve.models.teachers import read_embeddings
from topicsieve.readers import sandbox
from topicsieve.readers.formats import FORMATS
from topicsieve.regularizers import LearnedAlpha, SparsePhi
from topicsieve.storage.schema import CLASSES
from topicsieve.storage.values import Decoder
from workbooks import WORKBOOKS

pytestmark = pytest.mark.filterwarnings("ignore::topicsieve.TopicSieveWarning")

DATA = plant(60, n_words=40)
TEXTS = [
    *DATA.texts[:4],
    "",
    "w001x unheard. Unheard, not w002x",
    "My card failed and the shoes are too small",
]
TAGGED = ts.Corpus(DATA.texts, modalities={"tags": [[label] for label in DATA.labels]})
TABLE = pl.DataFrame({"id": range(6), "text": ['a "red" car, très\nfast and new', "pie"] * 3})
TRIPLES = "1 1 2\n1 3 1\n2 2 1.5\n3 1 4\n"
CELLS = [[(cell, "00000", cell) for cell in row] for row in (TABLE.columns, *TABLE.rows())]

REPEATED_ROW = b'<table:table-row table:number-rows-repeated="5000">'
REPEATED_CELL = b'<table:table-cell table:number-columns-repeated="8000"'

REPLY = "Très cher\n\nOn 4 March 2024 at 10:00, Ann <a@example.org> wrote:\n> Why?\n-- \nA"
MAIL = [
    eml(REPLY, "RE: Päckchen", attachment="a log"),
    eml('<p>Late<blockquote type="cite">Why?</blockquote>', subtype="html", cte="base64"),
    eml("Late\n\nFrom: Help\nSent: Monday\nSubject: x\n\nWhy?", charset="cp1252"),
]
SLACK = [{"type": "message", "user": "U1", "ts": "1709632800.01", "text": "<@U2> see <a|b> :+1:"}]
JSON_CHATS = {
    **dict(zip(["telegram", "account", "discord", "messenger"], CHATS, strict=True)),
    **{"slack": SLACK, "teams": GRAPH, "skype": {"conversations": [{"MessageList": SKYPE}]}},
}
ANSWERS = "".join(f"2024-05-0{n},R_{n},App,The card is far too slow\n" for n in range(1, 5))
QUESTIONS = "StartDate,ResponseId,Q1,Q2\nStart Date,Response ID,Which?,What could be better?\n"
HTML_ROW = '<tr><td rowspan="1">7</td><td colspan="2">a <b>red</b> car &amp;<br>more</td></tr>'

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
    "lines.txt": lambda: b"My card was lost.\n\nWhere is it, please?\nIt came.\n",
    "a.mallet": lambda: b"1 en a red car\n2 en apple pie\n",
    "qualtrics.csv": lambda: (QUESTIONS + '"{""ImportId"":""a""}",' * 3 + "\n" + ANSWERS).encode(),
    "questions.csv": lambda: (QUESTIONS + ANSWERS).encode(),
    "choices.csv": lambda: f"Date,ID,Which?,Why?\n,,App,Open-Ended Response\n{ANSWERS}".encode(),
    **{f"{form}.txt": text.encode for form, text in REFERENCES.items()},
    **{f"{name}.json": json.dumps(export).encode for name, export in JSON_CHATS.items()},
    "whatsapp.txt": lambda: b"31/12/23, 21:05 - A: It is\nlate <This message was edited>\n" * 3,
    "zoom.txt": lambda: b"10:01:02 From A to Everyone:\n\tIs the card lost?\n" * 3,
    "a.mbox": lambda: mbox(MAIL),
    "a.eml": lambda: MAIL[0],
    "a.docx": lambda: docx("A red car", "<w:p><w:del><w:t>old</w:t></w:del><w:tab/></w:p>"),
    "a.odt": lambda: odt("A red<t:s/>car"),
    "a.pdf": lambda: pdf("A red car,", "fast and new"),
    "page.html": lambda: b"<html><title>Car</title><script>a</script><pre>A red\ncar</pre><p>New",
    "table.html": lambda: f"<table><tr><th>n<th>text</tr>{HTML_ROW * 3}</table>".encode(),
}
VECTORS = np.arange(12, dtype=np.float32).reshape(4, 3)
EMBEDDINGS = {
    "a.npy": lambda: written(lambda file: np.save(file, VECTORS)),
    "lists.parquet": lambda: written(pl.DataFrame({"vector": VECTORS.tolist()}).write_parquet),
    "columns.parquet": lambda: written(pl.DataFrame(VECTORS).write_parquet),
}


@cache
def links():
    return ts.WordCorrelations(n_neighbours=5).fit(plant(100, n_words=60).texts)


def curated():
    analysis = ts.Analysis(ts.LDA(5, max_iter=5, random_state=0), DATA.texts)
    edited = analysis.rename(0, "First").merge([1, 2]).drop(3).split(0, 2)
    return edited.add_similar([0, 1]).categorise([0, 1], "Some").model


class Encoder:
    """Its vectors are the true topics of the planted words."""

    def encode(self, texts):
        columns = ([int(n) % 40 for n in re.findall(r"w(\d+)x", text)] for text in texts)
        return np.array([DATA.topic_word[:, own].sum(axis=1) + 0.01 for own in columns])


@cache
def taught():
    """An analysis whose model has word vectors, a seed, phrases for names and boilerplate."""
    tickets = ts.datasets.support_tickets(300)
    footer = " This message is confidential, meant solely for its named addressee; notify sender."
    texts = [text + footer * (row % 3 == 0) for row, text in enumerate(tickets["text"])]
    vectors = tickets["theme"].to_dummies().to_numpy().astype(np.float32)
    model = ts.TopicModel(4, seeds={"size": ["shoes", "too small"]}, random_state=0)
    return ts.Analysis(model, texts, embeddings=vectors)


def coded():
    """A model with a code, corrections, and the edits that only a codebook makes."""
    analysis = taught().add_code(ts.Code("Cards", "card*", examples=[5, 6], rule="NOT parcel"))
    sheet, parts = analysis.codebook(0), analysis.subtopics().filter(topic=0)["subtopic"]
    sheet = sheet.with_columns(
        description=pl.when(pl.col("level") != "code")
        .then(pl.lit("Some"))
        .otherwise("description"),
        action=pl.when(subtopic=parts[-1], level="subtopic").then(pl.lit("promote")),
    )
    return analysis.apply_codebook(sheet).correct({1: 2, 2: 1, 3: None}).model


def regularized():
    needs = {
        "QuadraticPrior": [links()],
        "TopicPrior": [[1, 2, 3]],
        "TopicSizes": [[1, 1, 1]],
    }
    kinds = {kind.__name__: kind for kind in CLASSES.values()}
    names = sorted((kinds.keys() & regularizers.__all__) - {"Regularizer", "LabelRegularization"})
    terms = [kinds[name](*needs.get(name, ())) for name in names]
    model = ts.ARTM(3, max_iter=2, random_state=0).fit(DATA.texts)
    return model.set_params(regularizers=[*terms, regularizers.LabelRegularization()])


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
    "taught": lambda: taught().model,
    "coded": coded,
    "multilabel": lambda: ts.TopicClassifier(cv=2, random_state=0).fit(
        DATA.texts, (DATA.theta > 0.2).astype(int)
    ),
    "encoder": lambda: ts.TopicClassifier(encoder=Encoder(), cv=2, random_state=0).fit(
        DATA.texts, DATA.labels
    ),
    "regularizers": regularized,
}


@pytest.fixture
def one_sandbox(monkeypatch):
    """Let all reads share a child process, which takes longer to start than to parse a file."""
    with closing(sandbox.Sandbox()) as shared:
        monkeypatch.setattr("topicsieve.readers.reading.closing", lambda _: nullcontext(shared))
        yield


def assert_shares(table):
    assert table.min() >= 0
    np.testing.assert_allclose(table.sum(axis=1), np.ones(len(TEXTS)))


def assert_probabilities(table, classifier):
    if getattr(classifier, "threshold_", None) is None:
        assert_shares(table)
    assert 0 <= table.min() <= table.max() <= 1


def use(model, rng, path):
    """Call what a user would. A refusal of one call must not keep the others from being tried."""
    calls = {
        "transform": lambda: assert_shares(model.transform(TEXTS)),
        "topics": lambda: (model.topics(), model._repr_html_(), model.history_.height),
        "open_encoder": lambda: model.open_encoder(Encoder()),
        "subtopics": lambda: (model.subtopics(), model.assign(TEXTS, level="subtopic")),
        "mentions": lambda: (model.mentions(TEXTS), model.clauses(TEXTS)),
        "predict": lambda: model.predict(TEXTS),
        "predict_proba": lambda: assert_probabilities(model.predict_proba(TEXTS), model),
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
def test_damaged_input_is_read_or_refused(name, tmp_path, one_sandbox):
    (path := tmp_path / name).write_bytes(whole := FILES[name]())
    assert len(ts.Corpus.read(path))

    def attempt(rng):
        size = 2 + path.write_bytes(damage(name, whole, rng)) // 10_000 * 1000
        in_batches = rng.random() < 0.3
        for corpus in ts.Corpus.batches(path, size) if in_batches else [ts.Corpus.read(path)]:
            assert ts.TextPipeline().fit_transform(corpus).shape[0] == len(corpus)

    fuzz(attempt)


def test_every_format_is_fuzzed(tmp_path, one_sandbox):
    found = set()
    for name, content in FILES.items():
        (tmp_path / name).write_bytes(content())
        found.add(ts.Corpus.read(tmp_path / name).source.format)
        (tmp_path / name).unlink()
    assert set(FORMATS) - found == {"document"}  # It is never detected, and has no structure.


def test_a_folder_with_a_damaged_file_is_read_or_refused(tmp_path, one_sandbox):
    files = {f"notes/{name}": FILES[name]() for name in ("a.docx", "a.pdf", "a.eml", "page.html")}
    files["slack/help/day.json"] = FILES["slack.json"]()
    files["slack/users.json"] = b'[{"id": "U1", "name": "a", "profile": {"real_name": "A"}}]'
    for name, content in files.items():
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    for folder in ("notes", "slack"):
        fuzz_folder(tmp_path / folder, "**/*", ts.Corpus.read)


@pytest.mark.parametrize("words", ["red\ncar\nnew tags\n", "3\n0\tred\t1\n1\tcar\t1\n2\tnew\t2\n"])
def test_damaged_vocabulary_is_read_or_refused(words, tmp_path):
    (folder := tmp_path / "counts").mkdir()
    (folder / "docword.a.txt").write_bytes(FILES["docword.a.txt"]())
    (folder / "vocab.a.txt").write_text(words)
    fuzz_folder(folder, "vocab.*", lambda copy: ts.TextPipeline().fit(copy / "docword.a.txt"))


@pytest.mark.parametrize("name", EMBEDDINGS)
def test_damaged_embeddings_are_read_or_refused(name, tmp_path):
    def read(content):
        (tmp_path / name).write_bytes(content)
        return read_embeddings(
            ModelOptions(embeddings=tmp_path / name).fit_options()["embeddings"], 4
        )

    np.testing.assert_array_equal(read(whole := EMBEDDINGS[name]()), VECTORS)
    fuzz(lambda rng: read(damage(name, whole, rng)))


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


@cache
def saved(name):
    with TemporaryDirectory() as folder:
        MODELS[name]().save(path := Path(folder) / "model.topicsieve")
        return path.read_bytes()


def test_every_kind_of_stored_object_is_fuzzed():
    contents = b"".join(unzipped(saved(name))["contents.json"] for name in MODELS).decode()
    missing = set(CLASSES) - set(re.findall(r'"kind": "(\w+)"', contents))
    # The first two have tests of their own, and no file holds the base class.
    assert missing == {"checkpoint", "stored_corpus", "regularizer"}


@pytest.mark.parametrize("name", MODELS)
def test_damaged_model_works_or_is_refused(name, tmp_path):
    (path := tmp_path / "model.topicsieve").write_bytes(whole := saved(name))
    use(ts.load(path), random.Random(0), tmp_path / "again")

    def attempt(rng):
        path.write_bytes(damage(path.name, whole, rng))
        use(ts.load(path), rng, tmp_path / "again")

    fuzz(attempt)


@pytest.mark.skipif("TOPICSIEVE_FUZZ_ALL" not in os.environ, reason="It takes ten minutes.")
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", MODELS)
def test_every_single_change_to_a_model_works_or_is_refused(name, tmp_path):
    path, rng = tmp_path / "model.topicsieve", random.Random(0)

    def attempt(data):
        path.write_bytes(data)
        use(ts.load(path), rng, tmp_path / "again")

    fuzz(attempt, every_change(saved(name)))


def test_a_model_that_lacks_what_a_regularizer_learned_is_refused(tmp_path):
    model = MODELS["artm"]()
    model.online_totals_.resume_state.regularizer_states["LearnedAlpha"]["alpha_"] = None
    model.save(tmp_path / "model")
    with pytest.raises(ts.InputError, match="damaged"):
        ts.load(tmp_path / "model")


def test_a_stored_column_of_other_objects_is_refused():
    cells = [{"unsaved": "f"}]
    with pytest.raises(ValueError, match="table is damaged"):
        Decoder([].__getitem__, {})({"table": [["pass", "Int64", cells]]})


@pytest.mark.parametrize("source", ["a.csv", "a.vw"])
def test_damaged_store_works_or_is_refused(source, tmp_path):
    (tmp_path / source).write_bytes(FILES[source]())
    ts.StoredCorpus.create(tmp_path / source, tmp_path / "store")
    other = ts.LDA(2, max_iter=2).fit([*TEXTS, "red car"])

    def use(folder):
        store = ts.StoredCorpus(folder)
        assert len(ts.LDA(2, max_iter=2).fit(store).assign(store)) == len(store)
        assert len(other.assign(store)) == len(store)
        assert all(
            len(b.ids) == len(b) == len(b[:].table) or not b.table.width for b in store.batches()
        )

    fuzz_folder(tmp_path / "store", "*", use)


def test_damaged_checkpoint_resumes_or_is_refused(tmp_path):
    path, kept = tmp_path / "fit.topicsieve", tmp_path / "kept"

    def keep_a_copy(state):
        if state.step == 2 and not kept.exists():
            kept.mkdir()
            shutil.copy(path, kept)
        return 0

    model = ts.ARTM(3, [LearnedAlpha()], batch_size=30, max_iter=3, scores={"copy": keep_a_copy})
    model.set_params(random_state=0).fit(DATA.texts, checkpoint=path)

    def use(folder):
        assert_shares(model.fit(DATA.texts, checkpoint=folder / path.name).transform(TEXTS))

    fuzz_folder(kept, "*", use)
