"""What always holds (docs/architecture.md), on documents that Hypothesis makes up."""

import re
from contextlib import suppress
from functools import cache

import numpy as np
import polars as pl
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.base import clone

import topicsieve as ts
from examples import few, matrices, quick
from planted import plant
from topicsieve import regularizers
from topicsieve.regularizers import SmoothPhi, SparsePhi, SparseTheta

pytestmark = pytest.mark.filterwarnings("ignore::topicsieve.TopicSieveWarning")

DATA = plant(120)
TEXTS = DATA.texts
MODELS = {
    "topic model": ts.TopicModel(),
    "lda": ts.LDA(3),
    "sentences": ts.LDA(3, unknown_words="sentences", max_iter=5),
    "gibbs": ts.LDA(3, inference="gibbs", max_iter=20),
    "sparse": ts.ARTM(3, [SparsePhi(), SparseTheta(tau=0.5)]),
    "disclda": ts.DiscLDA(),
    "classifier": ts.TopicClassifier(cv=2),
}
every_model = pytest.mark.parametrize("name", MODELS)

words = st.sampled_from(sorted(set(" ".join(TEXTS).split())))
unknown_words = st.from_regex(r"\Aq[a-z]{4}\Z")
texts = st.lists(words | st.text(max_size=8), max_size=25).map(" ".join)
documents = st.lists(st.none() | texts, min_size=1, max_size=25)


@cache
def fitted(name):
    return clone(MODELS[name]).set_params(random_state=0).fit(TEXTS, DATA.labels)


@cache
def links():
    return ts.WordCorrelations().fit(TEXTS)


@every_model
@settings(quick, max_examples=15)
@given(documents)
def test_each_document_gets_its_own_row_whatever_the_batch(name, batch):
    model = fitted(name)
    theta, main = model.transform(batch), model.assign(batch)
    np.testing.assert_allclose(theta.sum(axis=1), np.ones(len(batch)))
    np.testing.assert_array_equal(np.vstack([model.transform([text]) for text in batch]), theta)
    np.testing.assert_array_equal(main[main >= 0], theta.argmax(axis=1)[main >= 0])
    assert (main[model.pipeline_.transform(batch).getnnz(axis=1) == 0] == -1).all()


@every_model
@settings(quick, max_examples=15)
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


@quick
@given(documents)
def test_a_document_without_a_topic_is_flagged_and_not_counted(batch):
    analysis = ts.Analysis(fitted("lda"), batch)
    table = analysis.documents()
    assert table["text"].to_list() == batch
    np.testing.assert_array_equal(table["topic"], fitted("lda").assign(batch))
    assert table.filter(topic=-1)["flag"].null_count() == 0
    assert analysis.topics()["documents"].sum() == (table["topic"] >= 0).sum()


topics = st.integers(0, 3)
edits = st.one_of(
    st.tuples(st.just("rename"), topics, unknown_words),
    st.tuples(st.just("merge"), st.lists(topics, min_size=2, max_size=2, unique=True)),
    st.tuples(st.just("drop"), topics),
    st.tuples(st.just("split"), topics, st.just(2)),
    st.tuples(st.just("add_similar"), st.lists(st.integers(0, 99), min_size=1, max_size=3)),
    st.tuples(st.just("undo")),
)


@settings(few, max_examples=10)
@given(st.lists(edits, max_size=3))
def test_a_topic_has_one_number_in_every_table_and_file(scratch, steps):
    corpus = ts.Corpus(TEXTS, columns={"group": DATA.labels})
    analysis = ts.Analysis(fitted("topic model"), corpus, group_columns="group")
    for verb, *arguments in steps:
        with suppress(ts.InputError):
            analysis = getattr(analysis, verb)(*arguments)
    analysis.save(folder := scratch("results"))
    model, page = ts.load(folder / "model.topicsieve"), (folder / "report.html").read_text("utf-8")
    table, rows, groups = (
        pl.read_csv(folder / f"{n}.csv") for n in ("topics", "documents", "groups")
    )
    main, names = model.assign(TEXTS), model.topic_names_
    sizes = np.bincount(main + 1, minlength=len(names) + 1)[1:].tolist()
    expected = list(zip(range(len(names)), names, sizes, strict=True))
    by_group = groups.group_by("topic", "name").agg(pl.sum("documents")).sort("topic")
    for other in (table, model.topics(), by_group):
        assert other["topic", "name", "documents"].rows() == expected
    assert rows["topic", "topic_name"].rows() == [(t, [*names, None][t]) for t in main]
    np.testing.assert_allclose(rows[:, -len(names) :], model.transform(TEXTS), atol=5.1e-6)
    for number, name in enumerate(names):
        heading = re.search(f'id="topic-{number}".*?</h\\d>', page, re.DOTALL)[0]
        assert name in heading


@few
@given(words, unknown_words)
def test_an_unknown_seed_word_is_named(known, unknown):
    assume(known in fitted("lda").vocabulary_)
    for model in (
        ts.TopicModel(3, seeds={"seed": [known, unknown]}),
        ts.LDA(3, init={"seed": [known, unknown]}, max_iter=1),
        ts.ARTM(3, [SmoothPhi({known: 1, unknown: 1})], max_iter=1),
    ):
        with pytest.warns(ts.TopicSieveWarning, match=unknown) as caught:
            model.fit(TEXTS)
        assert {warning.filename for warning in caught} == {__file__}


@few
@given(topics, st.sampled_from([{"strength": 0}, {"schedule": [0, 0, 0, 1]}, {"topics": []}]))
def test_an_idle_regularizer_and_a_dead_topic_are_named(topic, idle):
    killer = SparsePhi(tau=1e6, topics=[topic])
    with pytest.warns(ts.TopicSieveWarning) as caught:
        ts.ARTM(4, [killer, SmoothPhi(name="idler", **idle)], max_iter=3).fit(DATA.counts)
    messages = " ".join(str(warning.message) for warning in caught)
    assert "idler had no effect" in messages
    assert f"stay empty: {topic}." in messages


@pytest.mark.parametrize("kind", [ts.TopicModel, ts.LDA, ts.DiscLDA, ts.TopicClassifier])
def test_correlations_that_cover_little_name_what_they_lack(kind):
    batch = [f"{text} {'foreign ' * 300}" for text in TEXTS[:30]]
    with pytest.warns(ts.TopicSieveWarning, match="they lack foreign"):
        kind(correlations=links(), random_state=0).fit(batch, np.arange(30) % 2)


def built_in(name):
    special = {
        "QuadraticPrior": lambda: {"correlations": links()},
        "TopicPrior": lambda: {"beta": [1, 2, 3]},
        "TopicSizes": lambda: {"sizes": [1, 1, 1]},
        "LabelRegularization": lambda: {"modalities": "words"},
    }
    return getattr(regularizers, name)(**special.get(name, dict)())


BUILT_IN = sorted(set(regularizers.__all__) - {"Regularizer"})


@pytest.mark.parametrize("name", sorted(set(BUILT_IN) - {"TopicSizes"}))
@settings(few, max_examples=3)
@given(st.integers(2, 12))
def test_a_strength_means_the_same_on_more_documents(name, copies):
    counts, vocabulary = fitted("lda").pipeline_.transform(TEXTS), fitted("lda").vocabulary_
    regularizer = built_in(name)
    if name == "QuadraticPrior":
        regularizer.smoothing = 0  # It stands for a tau, which is absolute.
    start = fitted("lda").components_ + 1e-3
    small, large = (
        ts.ARTM(3, [regularizer], init=start, max_iter=3).fit(
            ts.Corpus(sparse.vstack([counts] * n), vocabulary=vocabulary)
        )
        for n in (1, copies)
    )
    np.testing.assert_allclose(large.components_, small.components_, atol=1e-5)
    assert small.history_[f"effect:{name}"].max() > 1e-4


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_model_with_any_regularizer_is_saved_whole(name, tmp_path):
    model = ts.ARTM(3, [built_in(name)], max_iter=3, random_state=0).fit(TEXTS)
    model.save(tmp_path / "model")
    loaded = ts.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.transform(TEXTS), model.transform(TEXTS))
    np.testing.assert_array_equal(loaded.fit(TEXTS).components_, model.components_)


@quick
@given(st.floats(0, 1, exclude_max=True), st.integers(0, 8))
def test_a_cut_or_a_flipped_bit_never_gives_another_model(scratch, place, bit):
    fitted("lda").save(path := scratch("model"))
    data = bytearray(path.read_bytes())
    byte = int(place * len(data))
    data[byte:] = b"" if bit == 8 else bytes([data[byte] ^ 1 << bit]) + data[byte + 1 :]
    path.write_bytes(data)
    with suppress(ts.InputError):
        loaded = ts.load(path)
        assert loaded.topics().equals(fitted("lda").topics())
        np.testing.assert_array_equal(loaded.components_, fitted("lda").components_)
