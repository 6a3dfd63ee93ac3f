"""Files of format version 1, which every later release must open. Never write them again."""

import json
from pathlib import Path

import numpy as np
import pytest

import topicsieve as ts

FOLDER = Path(__file__).with_name("format1")
EXPECTED = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", EXPECTED["models"])
def test_model_gives_what_it_gave_when_it_was_saved(name):
    model, expected = ts.load(FOLDER / f"{name}.topicsieve"), EXPECTED["models"][name]
    assert model.topics()["name"].to_list() == expected["names"]
    np.testing.assert_allclose(model.transform(EXPECTED["texts"]), expected["shares"], atol=1e-4)
    if "labels" in expected:
        assert model.predict(EXPECTED["texts"]).tolist() == expected["labels"]


def test_stored_corpus_keeps_its_texts_and_counts():
    store = ts.StoredCorpus(FOLDER / "corpus")
    (batch,) = store.batches()
    assert batch.texts.head(3).to_list() == EXPECTED["texts"]
    assert (store.counts(0) != store.pipeline.transform(batch)).nnz == 0
    assert ts.LDA(2).fit(store).topic_documents_.sum() == len(store) == 60
