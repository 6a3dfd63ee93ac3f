import shutil
from functools import cache

import pytest

import topicsieve as ts
from ticket_analysis import TICKETS
from topicsieve.analysis.folder import CACHE, MODEL
from topicsieve.assignment.assignment import Assignment


@cache
def fitted(seed=0, passage_length=None):
    model = ts.TopicModel(5, random_state=seed)
    return ts.Analysis(model, TICKETS[:400], group_columns="channel", passage_length=passage_length)


@pytest.fixture(autouse=True)
def small_collections_too(monkeypatch):
    monkeypatch.setattr("topicsieve.analysis.cache.MIN_ENTRIES", 0)


def tables(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.csv")}


@pytest.mark.parametrize("passage_length", [None, 10])
def test_edits_give_the_same_with_and_without_the_cache(tmp_path, monkeypatch, passage_length):
    quick, slow = tmp_path / "quick", tmp_path / "slow"
    fitted(0, passage_length).save(quick)
    shutil.copytree(quick, slow)
    edits = [
        lambda analysis: analysis.add_code(ts.Code("Money", rule="refund*")),
        lambda analysis: analysis.correct({analysis.codebook()["document"].drop_nulls()[-1]: 0}),
        lambda analysis: analysis.merge([1, 2]).drop(3),
        lambda analysis: analysis.rename(0, "Parcels"),
    ]
    for edit in edits[2:] if passage_length else edits:
        (slow / CACHE).unlink()
        edit(ts.Analysis.open(slow)).save(slow)
        with monkeypatch.context() as patch:
            patch.setattr(Assignment, "infer", None)
            patch.delattr("topicsieve.assignment.assignment.cut_clauses")
            edit(ts.Analysis.open(quick)).save(quick)
        assert tables(quick) == tables(slow)


def test_damaged_cache_is_replaced_without_a_word(tmp_path):
    fitted().save(tmp_path)
    before = set(tmp_path.iterdir())
    (tmp_path / CACHE).write_bytes((tmp_path / CACHE).read_bytes()[:-100])
    opened = ts.Analysis.open(tmp_path)
    assert opened.documents().equals(fitted().documents())
    opened.save(tmp_path)
    assert set(tmp_path.iterdir()) == before


def test_cache_of_another_model_is_not_used(tmp_path):
    fitted().save(tmp_path)
    other = fitted().resize(3)
    other.model.save(tmp_path / MODEL)
    assert ts.Analysis.open(tmp_path).documents().equals(other.documents())


def test_small_collection_gets_no_cache(tmp_path, monkeypatch):
    monkeypatch.undo()
    fitted().save(tmp_path)
    assert not (tmp_path / CACHE).exists()
