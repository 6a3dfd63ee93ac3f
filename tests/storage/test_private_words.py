"""A saved model lists no word that only one document had, and none that the user dropped."""

import shutil

import polars as pl
import pytest
from scipy import sparse
from sklearn.base import clone

import topicsieve as ts
from private_tickets import (
    DROPPED,
    HASH,
    LABELS,
    NEW,
    SECRETS,
    TEXTS,
    TOKENS,
    assert_same_outputs,
    leaked,
    links,
    pipeline,
    reloaded,
)
from topicsieve.engine.checkpoints import Checkpoint
from topicsieve.models.counting import count_alike

MODELS = {
    "topics": lambda: ts.TopicModel(3, pipeline=pipeline()),
    "topics of all words": lambda: ts.TopicModel(3, pipeline=pipeline(min_df=1, phrases=True)),
    "artm": lambda: ts.ARTM(6, pipeline=pipeline(min_df=0)),
    "lda": lambda: ts.LDA(6, pipeline=ts.TextPipeline(stop_words=DROPPED, min_df=1)),
    "gibbs": lambda: ts.LDA(6, inference="gibbs", max_iter=20, pipeline=pipeline(min_df=1)),
    "online": lambda: ts.LDA(6, batch_size=50, pipeline=pipeline(min_df=1)),
    "classifier": lambda: ts.TopicClassifier(pipeline=pipeline(min_df=0, stop_words=None)),
    "stand-ins": lambda: ts.TopicClassifier(
        pipeline=pipeline(min_df=0), correlations=links(), unknown_words="neighbours"
    ),
    "disclda": lambda: ts.DiscLDA(pipeline=pipeline(min_df=0)),
    "svm": lambda: ts.TopicSVM(ts.LDA(3, pipeline=pipeline(min_df=1))),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.topicsieve"


@pytest.mark.parametrize("name", MODELS)
def test_model_lists_no_secret_and_works_as_before(name, path):
    model = MODELS[name]().set_params(random_state=0)
    y = LABELS if hasattr(model, "predict") else None
    loaded = reloaded(model.fit(TEXTS, y), path)
    assert leaked(path) == []
    assert_same_outputs(model, loaded, NEW)
    assert_same_outputs(model, reloaded(loaded, path), NEW)
    # Fitted again, it drops the same words, and so is the same model.
    again = clone(loaded).fit(TEXTS, y)
    assert_same_outputs(model, again, NEW)
    again.save(path)
    assert leaked(path) == []


def test_small_collection_keeps_its_rare_words_but_not_the_dropped(path):
    model = ts.LDA(3, pipeline=pipeline()).fit(TEXTS[:60])
    assert reloaded(model, path).vocabulary_ == model.vocabulary_
    assert leaked(path, ["zorblaxian", "oyelaran", "brandtner"]) == ["zorblaxian"]


def test_token_lists_and_further_modalities(path):
    authors = [["ottoline"], *[[f"team{row % 3}"] for row in range(1, len(TEXTS))]]
    corpus = ts.Corpus(TOKENS, modalities={"author": authors})
    drop = ["oyelaran", "kowalczyk", "brandtner", "großkopf", "Invoice"]
    model = ts.ARTM(3, pipeline=ts.TextPipeline(drop_words=drop), random_state=0)
    with pytest.warns(UserWarning, match="Invoice"):
        loaded = reloaded(model.fit(corpus), path)
    assert leaked(path, [*SECRETS, "ottoline"]) == []
    assert_same_outputs(model, loaded, corpus)
    assert loaded.pipeline_.unknown_share(corpus) == 0
    assert clone(loaded).fit(corpus).vocabulary_ == model.vocabulary_


@pytest.mark.parametrize("kind", [ts.LDA, ts.TopicClassifier])
def test_matrix_keeps_its_columns(kind, path):
    counter = pipeline(min_df=1, hash_words=False)
    matrix = sparse.csr_matrix(counter.fit_transform(TEXTS))
    corpus = ts.Corpus(matrix, vocabulary=counter.vocabulary_)
    model = kind(random_state=0).fit(corpus, LABELS if kind is ts.TopicClassifier else None)
    loaded = reloaded(model, path)
    assert model.vocabulary_ == counter.vocabulary_
    assert leaked(path) == []
    for documents in (matrix, corpus, TEXTS):
        assert_same_outputs(model, loaded, documents)


def test_loaded_model_grows_as_the_original_does(path):
    model = ts.LDA(3, pipeline=pipeline(min_df=1), random_state=0)
    loaded = reloaded(model.partial_fit(TEXTS), path)
    batch = [*TEXTS, "zorblaxian parcel", "zorblaxian refund fizzlewick"]
    for one in (model, loaded):
        one.partial_fit(batch, grow_vocabulary=True)
    assert_same_outputs(model, loaded, NEW)
    loaded.save(path)
    assert leaked(path, [*SECRETS, "fizzlewick"]) == ["zorblaxian"]


def test_stored_corpus_and_checkpoint(tmp_path, path, monkeypatch):
    write = Checkpoint.write

    def write_and_keep(self, *arguments):
        write(self, *arguments)
        shutil.copy(self.path, tmp_path / "kept")

    monkeypatch.setattr(Checkpoint, "write", write_and_keep)
    pl.DataFrame({"text": TEXTS}).write_csv(tmp_path / "tickets.csv")
    store = ts.StoredCorpus.create(
        tmp_path / "tickets.csv", tmp_path / "store", pipeline=pipeline(min_df=1), size=13
    )
    store = ts.StoredCorpus(store.path)
    model = ts.LDA(3, pipeline=pipeline(min_df=1), random_state=0)
    loaded = reloaded(model.fit(store, checkpoint=tmp_path / "checkpoint"), path)
    assert leaked(path) == leaked(tmp_path / "kept") == []
    assert count_alike(loaded.pipeline_, store.pipeline)
    assert_same_outputs(model, clone(loaded).fit(store), store)


def test_passages_of_one_text_are_one_document(tmp_path):
    texts = [f"{text} " * 8 for text in TEXTS]
    analysis = ts.Analysis(ts.TopicModel(3, pipeline=pipeline()), texts, passage_length=30)
    assert "zorblaxian" in analysis.model.vocabulary_
    analysis.save(tmp_path / "results")
    assert leaked(tmp_path / "results" / "model.topicsieve") == []


def test_folder_is_edited_and_searched_after_reopening(tmp_path):
    model = ts.TopicModel(3, pipeline=pipeline(min_df=1), random_state=0)
    ts.Analysis(model, TEXTS).save(folder := tmp_path / "results")
    analysis = ts.Analysis.open(folder)
    assert len(analysis.search("Zorblaxian")) == 1
    analysis.split(0, 2)
    analysis.add_similar([2, 5, 8], "Parcels")
    analysis.save(folder)
    assert leaked(folder / "model.topicsieve") == []
    assert [f for f in ("report.html", "topics.csv") if HASH.search((folder / f).read_text())] == []


def test_report_of_token_lists_shows_no_hash(tmp_path):
    tokens = [[*words, f"rare{row}"] for row, words in enumerate(TOKENS)]
    ts.Analysis(ts.LDA(3, random_state=0), tokens).save(tmp_path / "results")
    ts.Analysis.open(tmp_path / "results").write_report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "invoice" in page
    assert not HASH.search(page)
