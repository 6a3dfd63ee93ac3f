"""Files of format version 1, which every later release must open. Never write them again."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import topicsieve as ts
from topicsieve.engine.checkpoints import Checkpoint
from topicsieve.regularizers import LearnedAlpha, QuadraticPrior

FOLDER = Path(__file__).with_name("format1")
EXPECTED, MORE = (
    json.loads((FOLDER / name).read_text(encoding="utf-8"))
    for name in ("expected.json", "expected_more.json")
)
MODELS = {
    f"{name}{ending}": (results["texts"], expected)
    for results, group, ending in [
        (EXPECTED, "models", ".topicsieve"),
        (MORE, "models", ".topicsieve"),
        (MORE, "folders", "/model.topicsieve"),
    ]
    for name, expected in results[group].items()
}


def assert_as_saved(model, texts, expected):
    if "shares" in expected:
        assert model.topics()["name"].to_list() == expected["names"]
        np.testing.assert_allclose(model.transform(texts), expected["shares"], atol=1e-4)
    if "labels" in expected:
        assert model.predict(texts).tolist() == expected["labels"]
    if "probabilities" in expected:
        np.testing.assert_allclose(model.predict_proba(texts), expected["probabilities"], atol=1e-4)


@pytest.mark.parametrize("name", MODELS)
def test_model_gives_what_it_gave_when_it_was_saved(name, tmp_path):
    assert_as_saved(model := ts.load(FOLDER / name), *MODELS[name])
    model.save(tmp_path / "again")
    assert_as_saved(ts.load(tmp_path / "again"), *MODELS[name])


def test_correlations_keep_their_neighbours():
    links = ts.load(FOLDER / "correlations.topicsieve")
    assert links.neighbours("refund")["word"].to_list() == MORE["neighbours"] != []


def test_online_fit_goes_on_where_it_was():
    model = ts.load(FOLDER / "online.topicsieve").partial_fit(EXPECTED["texts"])
    np.testing.assert_allclose(model.transform(MORE["texts"]), MORE["online_goes_on"], atol=1e-4)


PASSES = []


def stop(state):
    """The score of the fit that wrote the checkpoint, which knows it by this name."""
    PASSES.append(state.step)
    return 0


@pytest.mark.parametrize("name", ["of_texts", "german_and_turkish", "korean"])
def test_checkpoint_of_texts_resumes_with_the_words_that_it_had(name, tmp_path):
    PASSES.clear()
    expected = json.loads((FOLDER / f"checkpoint_{name}.json").read_text(encoding="utf-8"))
    path = shutil.copy(FOLDER / f"checkpoint_{name}.topicsieve", tmp_path)
    model = ts.LDA(3, max_iter=8, tol=0, scores={"stop": stop}, random_state=0)
    model.set_params(pipeline=ts.TextPipeline(min_df=1)).fit(expected["texts"], checkpoint=path)
    assert PASSES[0] == 4
    np.testing.assert_allclose(
        model.transform(expected["texts"][:4]), expected["shares"], atol=1e-4
    )
    model.save(tmp_path / "model")
    assert (
        ts.load(tmp_path / "model").count(expected["texts"]) != model.count(expected["texts"])
    ).nnz == 0


def test_checkpoint_resumes_again_after_a_second_kill(tmp_path, monkeypatch):
    expected = json.loads((FOLDER / "checkpoint_korean.json").read_text(encoding="utf-8"))
    path = shutil.copy(FOLDER / "checkpoint_korean.topicsieve", tmp_path)
    model = ts.LDA(3, max_iter=8, tol=0, scores={"stop": stop}, random_state=0)
    write = Checkpoint.write
    with monkeypatch.context() as patch:
        patch.setattr(Checkpoint, "write", lambda *given: (write(*given), sys.exit()))
        with pytest.raises(SystemExit):
            model.fit(expected["texts"], checkpoint=path)
    PASSES.clear()
    shares = model.fit(expected["texts"], checkpoint=path).transform(expected["texts"][:4])
    assert PASSES[0] == 5
    np.testing.assert_allclose(shares, expected["shares"], atol=1e-4)


def test_checkpoint_resumes(tmp_path):
    PASSES.clear()
    path = shutil.copy(FOLDER / "checkpoint.topicsieve", tmp_path)
    regularizers = [LearnedAlpha(), QuadraticPrior(ts.load(FOLDER / "correlations.topicsieve"))]
    model = ts.ARTM(3, regularizers, max_iter=8, tol=0, scores={"stop": stop}, random_state=0)
    model.fit(ts.StoredCorpus(FOLDER / "corpus"), checkpoint=path)
    assert PASSES[0] == 4
    np.testing.assert_allclose(model.transform(MORE["texts"]), MORE["resumed"], atol=1e-4)


def test_stored_corpus_keeps_its_texts_and_counts():
    store = ts.StoredCorpus(FOLDER / "corpus")
    (batch,) = store.batches()
    assert batch.texts.head(3).to_list() == EXPECTED["texts"]
    assert (store.counts(0) != store.pipeline.transform(batch)).nnz == 0
    assert ts.LDA(2).fit(store).topic_documents_.sum() == len(store) == 60


@pytest.mark.parametrize("name", ["edited", "passages"])
def test_results_folder_gives_the_tables_that_it_holds(name, tmp_path):
    analysis = ts.Analysis.open(shutil.copytree(FOLDER / name, tmp_path / name))
    topics = ["topic", "name", "documents", "share"]
    topics += ["category", "stability"] * (name == "edited")
    for file, table, columns in [
        ("topics.csv", analysis.topics(), topics),
        ("documents.csv", analysis.documents(), ["text", "topic", "topic_name", "flag", "topic_0"]),
    ]:
        table = table.select(columns)
        written = pl.read_csv(FOLDER / name / file, schema_overrides=table.schema).select(columns)
        assert_frame_equal(table, written, abs_tol=1e-4)


def test_edits_of_every_kind_can_be_taken_back(tmp_path):
    expected = MORE["folders"]["edited"]
    analysis = ts.Analysis.open(shutil.copytree(FOLDER / "edited", tmp_path / "results"))
    assert [edit.note for edit in analysis.model.edits_] == expected["edits"]
    analysis.undo().undo().save(tmp_path / "results")
    assert ts.Analysis.open(tmp_path / "results").model.topic_names_ == expected["undone"]
