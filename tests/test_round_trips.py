"""What is written in any format comes back, on tables and counts that Hypothesis makes up."""

import bz2
import csv
import gzip
import json
import lzma
import zipfile
from collections import Counter

import numpy as np
import polars as pl
import pytest
import xlwt
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st
from scipy import io, sparse

import topicsieve as ts
from examples import few, matrices, quick
from topicsieve.tables.export import FORMATS, write_batches, write_table

pytestmark = pytest.mark.filterwarnings("ignore::topicsieve.TopicSieveWarning")


def write_delimited(path, rows, encoding="utf-8", **dialect):
    with path.open("w", newline="", encoding=encoding) as file:
        csv.writer(file, **dialect).writerows([("id", "text"), *rows])


def json_lines(rows):
    return "".join(json.dumps({"id": key, "text": text}) + "\n" for key, text in rows).encode()


def frame(rows):
    return pl.DataFrame(rows, ["id", "text"], orient="row")


def write_zip(path, rows):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("a.csv", frame(rows).write_csv())


def write_xls(path, rows):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for place, cell in np.ndenumerate(np.array([("id", "text"), *rows], object)):
        sheet.write(*place, cell)
    book.save(path)


TABLE_WRITERS = {
    "a.csv": write_delimited,
    "excel.csv": lambda path, rows: write_delimited(path, rows, "utf-8-sig", delimiter=";"),
    "a.tsv": lambda path, rows: write_delimited(path, rows, "utf-16", delimiter="\t"),
    "a.json": lambda path, rows: frame(rows).write_json(path),
    "a.jsonl.gz": lambda path, rows: path.write_bytes(gzip.compress(json_lines(rows))),
    "a.jsonl.bz2": lambda path, rows: path.write_bytes(bz2.compress(json_lines(rows))),
    "a.jsonl.xz": lambda path, rows: path.write_bytes(lzma.compress(json_lines(rows), preset=0)),
    "a.zip": write_zip,
    "a.xls": write_xls,
    **{f"ours{end}": lambda path, rows: write_table(frame(rows), path) for end in FORMATS},
    **{
        f"batches{end}": lambda path, rows: write_batches(frame(rows).iter_slices(3), path)
        for end in FORMATS
        if end != ".xlsx"
    },
}
cells = st.text(st.sampled_from("ab é,;\"'\t\n\\=я中"), max_size=12).map("x{}x".format)
tables = st.lists(st.tuples(st.from_regex(r"\A0?[0-9]{1,4}\Z"), cells), min_size=1, max_size=8)
token_lists = st.lists(st.text("abя1_-", min_size=1, max_size=3), max_size=6)


@pytest.mark.parametrize("name", TABLE_WRITERS)
@settings(quick, max_examples=15)
@given(tables)
def test_table_comes_back_as_it_was_written(name, scratch, rows):
    TABLE_WRITERS[name](path := scratch(name), rows)
    assert ts.Corpus.read(path, "text", "id").table.rows() == rows


@quick
@given(st.lists(cells.filter(lambda cell: "\n" not in cell), min_size=1, max_size=5))
def test_lines_and_folders_give_their_texts(scratch, texts):
    (folder := scratch("texts")).mkdir()
    for number, text in enumerate(texts):
        (folder / f"{number}.txt").write_text(text, "utf-8")
    (lines := folder.with_name("a.txt")).write_text("\n".join(texts), "utf-8")
    rows = (f"{number}\tlabel\t{text}\n" for number, text in enumerate(texts))
    (mallet := folder.with_name("a.mallet")).write_text("".join(rows), "utf-8")
    for corpus in map(ts.Corpus.read, (folder, mallet)):
        assert corpus.texts.to_list() == texts
    assert ts.Corpus.read(lines, format="lines").texts.to_list() == texts


def bags(corpus):
    pipeline = ts.TextPipeline()
    counts = pipeline.fit_transform(corpus).toarray()
    return [{w: n for w, n in zip(pipeline.vocabulary_, row, strict=True) if n} for row in counts]


@pytest.mark.parametrize("name", ["a.vw", "docword.a.txt"])
@quick
@given(st.lists(token_lists, min_size=1, max_size=8))
@example(tokens=[[], ["a"], []])
def test_tokens_come_back_from_the_fields_formats(name, scratch, tokens):
    assume(any(tokens))
    ts.Corpus(tokens).write(path := scratch(name))
    assert bags(ts.Corpus.read(path)) == list(map(Counter, tokens))


def write_ldac(path, counts):
    lines = ([f"{column}:{row[column]}" for column in row.nonzero()[0]] for row in counts)
    path.write_text("".join(" ".join([str(len(line)), *line]) + "\n" for line in lines))


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.ldac", write_ldac),
        (
            "a.mtx",
            lambda path, counts: io.mmwrite(path, sparse.coo_matrix(counts), symmetry="general"),
        ),
    ],
)
@quick
@given(matrices)
def test_counts_come_back_from_the_fields_formats(name, write, scratch, counts):
    assume(counts[:, -1].any())
    write(path := scratch(name), counts)
    np.testing.assert_array_equal(
        ts.TextPipeline().fit_transform(ts.Corpus.read(path)).toarray(), counts
    )


@quick
@given(st.lists(st.tuples(token_lists, token_lists), min_size=1, max_size=6))
def test_modalities_and_ids_come_back_from_vowpal_wabbit(scratch, rows):
    words, tags = zip(*rows, strict=True)
    assume(any(words) and any(tags))
    corpus = ts.Corpus(words, ids=[f"0{n}" for n in range(len(rows))], modalities={"tags": tags})
    corpus.write(path := scratch("a.vw.gz"))
    read = ts.Corpus.read(path, modalities=["@default_class", "tags"])
    assert read.ids.to_list() == corpus.ids.to_list()
    assert (
        ts.TextPipeline().fit_transform(read) != ts.TextPipeline().fit_transform(corpus)
    ).nnz == 0


@few
@given(tables, st.integers(1, 4))
def test_stored_corpus_keeps_texts_ids_and_counts(scratch, rows, size):
    frame(rows).write_parquet(path := scratch("a.parquet"))
    pipeline = ts.TextPipeline(stop_words=None)
    ts.StoredCorpus.create(path, path.with_name("store"), pipeline=pipeline, size=size)
    store = ts.StoredCorpus(path.with_name("store"))
    assert [row for b in store.batches() for row in zip(b.ids, b.texts, strict=True)] == rows
    assert (store.counts(0) != pipeline.fit_transform(ts.Corpus.read(path))).nnz == 0


@settings(few, max_examples=15)
@given(matrices | st.lists(token_lists, min_size=1, max_size=6) | st.lists(cells, min_size=1))
@example(documents=[["a", "b"], ["b", "c"]])
def test_saved_analysis_opens_with_the_same_tables(scratch, documents):
    try:
        analysis = ts.Analysis(ts.LDA(1), documents)
    except ts.InputError:
        assume(False)
    analysis.save(path := scratch("results"))
    opened = ts.Analysis.open(path)
    assert opened.documents().equals(analysis.documents())
    assert opened.topics().equals(analysis.topics())


@few
@given(st.lists(token_lists, max_size=8))
def test_correlations_come_back(scratch, tokens):
    links = ts.WordCorrelations(min_count=1).fit([*tokens, ["x", "y"], ["z"]])
    links.save(path := scratch("links"))
    loaded = ts.load(path)
    assert loaded.neighbours("x").equals(links.neighbours("x"))
    assert (loaded.matrix_ != links.matrix_).nnz == 0
    np.testing.assert_array_equal(loaded.vectors_, links.vectors_)
