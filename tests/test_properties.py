"""The promises and the round trips, on documents that Hypothesis makes up."""

import csv
import gzip
import json
import tempfile
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import io, sparse
from sklearn.base import clone

import topicsieve as ts
from planted import plant
from topicsieve.regularizers import SparsePhi, SparseTheta

pytestmark = pytest.mark.filterwarnings("ignore::topicsieve.TopicSieveWarning")
quick = settings(max_examples=30, derandomize=True, deadline=None, database=None)

DATA = plant(120)
MODELS = {
    "lda": ts.LDA(3),
    "gibbs": ts.LDA(3, inference="gibbs", max_iter=20),
    "sparse": ts.ARTM(3, [SparsePhi(), SparseTheta(tau=0.5)]),
    "disclda": ts.DiscLDA(),
}
every_model = pytest.mark.parametrize("name", MODELS)

words = st.sampled_from(sorted(set(" ".join(DATA.texts).split())))
texts = st.lists(words | st.text(max_size=8), max_size=25).map(" ".join)
documents = st.lists(st.none() | texts, min_size=1, max_size=25)
matrices = arrays(
    np.float32,
    st.tuples(st.integers(1, 12), st.integers(1, 12)),
    elements=st.sampled_from([0, 0, 1, 2, 0.5, 1000]),
)


@cache
def fitted(name):
    return clone(MODELS[name]).set_params(random_state=0).fit(DATA.texts, DATA.labels)


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    """A function that gives a path in a new folder."""
    root = tmp_path_factory.mktemp("examples")
    return lambda name: Path(tempfile.mkdtemp(dir=root)) / name


@every_model
@quick
@given(documents)
def test_each_document_gets_its_own_row_whatever_the_batch(name, batch):
    model = fitted(name)
    theta, main = model.transform(batch), model.assign(batch)
    np.testing.assert_allclose(theta.sum(axis=1), np.ones(len(batch)))
    np.testing.assert_array_equal(np.vstack([model.transform([text]) for text in batch]), theta)
    np.testing.assert_array_equal(main[main >= 0], theta.argmax(axis=1)[main >= 0])
    assert (main[model.pipeline_.transform(batch).getnnz(axis=1) == 0] == -1).all()


@every_model
@quick
@given(batch=documents | matrices)
def test_any_documents_give_a_whole_model_or_a_clear_error(name, scratch, batch):
    model, labels = clone(MODELS[name]).set_params(random_state=0), np.arange(len(batch)) % 2
    try:
        theta = model.fit_transform(batch, labels)
    except ts.InputError:
        assume(False)
    np.testing.assert_allclose(model.components_.sum(axis=1), 1, rtol=1e-4)
    np.testing.assert_allclose(theta.sum(axis=1), 1)
    assert model.topics()["documents"].sum() == (model.assign(batch) >= 0).sum()
    model.save(path := scratch("model"))
    np.testing.assert_array_equal(ts.load(path).transform(batch), theta)
    again = clone(model).set_params(n_jobs=1).fit(batch, labels)
    np.testing.assert_array_equal(again.components_, model.components_)


def write_delimited(path, rows, encoding="utf-8", **dialect):
    with path.open("w", newline="", encoding=encoding) as file:
        csv.writer(file, **dialect).writerows([("id", "text"), *rows])


def json_lines(rows):
    return "".join(json.dumps({"id": key, "text": text}) + "\n" for key, text in rows).encode()


TABLE_WRITERS = {
    "a.csv": write_delimited,
    "excel.csv": lambda path, rows: write_delimited(path, rows, "utf-8-sig", delimiter=";"),
    "a.tsv": lambda path, rows: write_delimited(path, rows, "utf-16", delimiter="\t"),
    "a.jsonl": lambda path, rows: path.write_bytes(json_lines(rows)),
    "a.jsonl.gz": lambda path, rows: path.write_bytes(gzip.compress(json_lines(rows))),
    "a.parquet": lambda path, rows: pl.DataFrame(rows, ["id", "text"], orient="row").write_parquet(
        path
    ),
}
cells = st.text(st.sampled_from("ab é,;\"'\t\n\\=я中"), max_size=12).map("x{}x".format)


@pytest.mark.parametrize("name", TABLE_WRITERS)
@quick
@given(st.lists(st.tuples(st.from_regex(r"\A0?[0-9]{1,4}\Z"), cells), min_size=1, max_size=8))
def test_table_comes_back_as_it_was_written(name, scratch, rows):
    TABLE_WRITERS[name](path := scratch(name), rows)
    assert ts.Corpus.read(path, "text", "id").table.rows() == rows


def bags(corpus):
    pipeline = ts.TextPipeline()
    counts = pipeline.fit_transform(corpus).toarray()
    return [{w: n for w, n in zip(pipeline.vocabulary_, row, strict=True) if n} for row in counts]


@pytest.mark.parametrize("name", ["a.vw", "docword.a.txt"])
@quick
@given(
    st.lists(
        st.lists(st.text("abя1_-", min_size=1, max_size=3), max_size=6), min_size=1, max_size=8
    )
)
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
