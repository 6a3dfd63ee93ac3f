import shutil
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from scipy import sparse

import topicsieve as ts
from topicsieve.regularizers import Decorrelate, LearnedAlpha, SparsePhi


def test_store_holds_the_counts_and_rows_of_the_files(store, corpus):
    pipeline = ts.TextPipeline()
    counts = pipeline.fit_transform(corpus)
    opened = ts.StoredCorpus(store.path)
    assert (len(opened), opened.pipeline.vocabulary_) == (900, pipeline.vocabulary_)
    assert opened.n_blocks > 3
    assert (sparse.vstack([opened.counts(n) for n in range(opened.n_blocks)]) != counts).nnz == 0
    batches = list(opened.batches())
    assert pl.concat([batch.table for batch in batches]).equals(corpus.table)
    assert pl.concat([batch.ids for batch in batches]).equals(corpus.ids)
    assert pl.concat([batch.texts for batch in batches]).equals(corpus.texts)


@pytest.mark.parametrize(
    "model", [ts.LDA(4), ts.ARTM(4, [SparsePhi(strength=0.01), Decorrelate(), LearnedAlpha()])]
)
def test_fit_from_disk_is_the_fit_in_memory(model, store, corpus):
    theta = model.set_params(random_state=0, max_iter=12, tol=0).fit_transform(corpus)
    topics, table = model.components_, model.topics()
    np.testing.assert_allclose(model.fit_transform(store.path), theta, atol=1e-3)
    np.testing.assert_allclose(model.components_, topics, atol=1e-5)
    assert model.topics()["documents"].equals(table["documents"])
    assert model.assign(store)[5] == -1


def test_model_with_another_vocabulary_reads_the_stored_texts(store, corpus):
    model = ts.LDA(3, pipeline=ts.TextPipeline(max_words=30)).fit(corpus[:100])
    batches = list(model.transform_batches(store))
    assert max(map(len, batches)) <= 250
    np.testing.assert_array_equal(np.concatenate(batches), model.transform(corpus))


def test_counts_with_modalities_are_stored_and_weighted(data, tmp_path):
    tokens = [text.split() for text in data.texts]
    ts.Corpus(tokens, modalities={"tags": [[t[-1]] for t in data.labels]}).write(tmp_path / "a.vw")
    store = ts.StoredCorpus.create(tmp_path / "a.vw", tmp_path / "store", size=200)
    model = ts.ARTM(4, modality_weights={"tags": 5}, random_state=0, max_iter=8)
    expected = model.fit(ts.Corpus.read(tmp_path / "a.vw")).modality_components_["tags"]
    np.testing.assert_allclose(model.fit(store).modality_components_["tags"], expected, atol=1e-4)
    np.testing.assert_array_equal(
        model.transform(next(store.batches())), model.transform(store)[:200]
    )


def test_other_text_settings_are_refused(store):
    with pytest.raises(ts.InputError, match="other text settings"):
        ts.LDA(pipeline=ts.TextPipeline(min_df=9)).fit(store)


def test_existing_folder_is_never_replaced(files):
    with pytest.raises(ts.InputError, match="exists already"):
        ts.StoredCorpus.create(files, files.parent)


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(path.read_bytes()[:-8]),
        lambda path: np.save(path, np.load(path) + 10_000),
        lambda path: np.save(path, np.load(path).astype(float)),
    ],
)
@pytest.mark.parametrize("name", ["1.indices.npy", "2.indptr.npy"])
def test_damaged_block_is_refused(store, tmp_path, name, damage):
    damage(shutil.copytree(store.path, tmp_path / "copy") / name)
    with pytest.raises(ts.InputError, match="not a whole stored corpus"):
        ts.LDA(2).fit(ts.StoredCorpus(tmp_path / "copy"))


def test_full_disk_leaves_nothing(files, tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(np, "save", fail)
    with pytest.raises(OSError, match="No space"):
        ts.StoredCorpus.create(files, tmp_path / "store")
    assert not list(tmp_path.iterdir())


CREATE_AND_DIE = """
import os, sys, topicsieve as ts
from topicsieve.storage import archive
archive.save = lambda *_: os._exit(9)
ts.StoredCorpus.create(*sys.argv[1:])
"""


def test_kill_leaves_nothing_that_opens(files, tmp_path):
    assert subprocess.call([sys.executable, "-c", CREATE_AND_DIE, files, tmp_path / "s"]) == 9
    for path in (tmp_path / "s", *tmp_path.iterdir()):
        with pytest.raises(ts.InputError, match="no stored corpus"):
            ts.StoredCorpus(path)


def test_score_of_a_store_is_that_of_its_documents(store, corpus):
    for model in (ts.LDA(4, random_state=0).fit(store), ts.LDA(4, random_state=0).fit(corpus[:50])):
        assert model.score(corpus) == pytest.approx(-np.log(ts.scores.perplexity(model, corpus)))
        # The batches hide other tokens.
        assert model.score(store) == pytest.approx(model.score(corpus), rel=0.01)
        assert model.score(store.path) == model.score(store)


def test_a_fit_from_disk_reads_new_texts_on_its_own_threads(store):
    assert ts.LDA(2, max_iter=1, n_jobs=1).fit(store).pipeline_.n_jobs == 1
    assert store.pipeline.n_jobs is None
