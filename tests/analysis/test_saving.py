"""Saving from Python loses no edit, and replaces no file of the user's."""

import shutil
from functools import cache
from pathlib import Path

import pytest

import topicsieve as ts
from ticket_analysis import TICKETS

FEW = TICKETS.head(80)
RELEASED = Path(__file__).parents[1] / "storage" / "format1"


@cache
def fresh(seed=0):
    return ts.Analysis(ts.LDA(3, random_state=seed), FEW)


def names(folder):
    return ts.load(folder / "model.topicsieve").topic_names_


def kept(folder):
    return {path.name for path in folder.glob("*.kept-*")}


SAVES = {
    "the same fit": lambda path, **force: fresh().save(path, **force),
    "other edits": lambda path, **force: fresh().rename(1, "Other").save(path, **force),
    "another fit": lambda path, **force: fresh(1).rename(0, "Other").save(path, **force),
    "in batches": lambda path, **force: ts.LargeAnalysis(lambda: [fresh().corpus]).save(
        fresh().model, path, **force
    ),
}


@pytest.mark.filterwarnings("ignore:Kept")
@pytest.mark.parametrize("has_manifest", [True, False])
@pytest.mark.parametrize("kind", SAVES)
def test_edits_are_replaced_only_by_force(tmp_path, kind, has_manifest):
    fresh().rename(0, "Mine").save(tmp_path)
    if not has_manifest:
        (tmp_path / ".topicsieve-run.json").unlink()
    with pytest.raises(ts.InputError, match="force=True"):
        SAVES[kind](tmp_path)
    assert "Mine" in names(tmp_path)
    SAVES[kind](tmp_path, force=True)
    assert "Mine" not in names(tmp_path)


def test_a_classifier_does_not_replace_edits(tmp_path):
    fresh().rename(0, "Mine").save(tmp_path)
    with pytest.raises(ts.InputError, match="were edited"):
        ts.Labelling(ts.TopicClassifier(), FEW, "team").save(tmp_path)


def test_an_edited_model_without_its_folder_is_not_replaced(tmp_path):
    fresh().rename(0, "Mine").model.save(tmp_path / "model.topicsieve")
    with pytest.raises(ts.InputError, match="were edited"):
        fresh().save(tmp_path)


def test_edits_are_seen_in_a_model_with_a_tokenizer_of_ones_own(tmp_path):
    model = ts.LDA(3, pipeline=ts.TextPipeline(tokenizer=lambda text: text.split()))
    edited = ts.Analysis(model, FEW).rename(0, "Mine")
    edited.save(tmp_path)
    edited.rename(1, "More").save(tmp_path)
    (tmp_path / ".topicsieve-run.json").unlink()
    with pytest.raises(ts.InputError, match="were edited"):
        fresh().save(tmp_path)


@pytest.mark.parametrize(
    "change",
    [
        lambda analysis: analysis.rename(1, "Theirs"),
        lambda analysis: analysis.undo(),
        lambda analysis: analysis.with_stability(1),
    ],
    ids=["rename", "undo", "stability"],
)
def test_a_change_made_since_opening_is_not_lost(tmp_path, change):
    fresh().save(tmp_path)
    mine = ts.Analysis.open(tmp_path).rename(0, "First")
    mine.save(tmp_path)
    (theirs := change(ts.Analysis.open(tmp_path))).save(tmp_path)
    with pytest.raises(ts.InputError, match="has changed since this analysis was opened"):
        mine.rename(2, "Mine").save(tmp_path)
    assert ts.Analysis.open(tmp_path).topics().equals(theirs.topics())


def test_ones_own_work_needs_no_force_and_leaves_no_copies(tmp_path):
    fresh(1).save(tmp_path)
    for _ in range(2):  # A script that is run twice.
        ts.Analysis(ts.LDA(3, random_state=0), FEW).rename(0, "A").save(tmp_path)
    opened = ts.Analysis.open(tmp_path)
    opened.rename(1, "B").save(tmp_path)
    opened.rename(1, "B").undo().undo().rename(2, "C").save(tmp_path)
    assert names(tmp_path) == [*fresh().model.topic_names_[:2], "C"]
    ts.Analysis(ts.load(tmp_path / "model.topicsieve"), TICKETS.tail(50)).save(tmp_path)
    assert not kept(tmp_path)


@pytest.mark.parametrize("has_manifest", [True, False])
@pytest.mark.parametrize("name", ["edited", "passages"])
def test_a_format_1_folder_can_be_edited_and_its_notes_are_kept(tmp_path, name, has_manifest):
    folder = shutil.copytree(RELEASED / name, tmp_path / name)
    if not has_manifest:
        (folder / ".topicsieve-run.json").unlink()
    (folder / "topics.csv").write_text("my notes")
    with pytest.warns(ts.TopicSieveWarning, match="topics.kept-1.csv"):
        ts.Analysis.open(folder).rename(0, "First").save(folder)
    copies = kept(folder)
    ts.Analysis.open(folder).rename(1, "Second").save(folder)
    assert names(folder)[:2] == ["First", "Second"]
    assert (folder / "topics.kept-1.csv").read_text() == "my notes"
    assert kept(folder) == copies
    assert not copies & {"model.kept-1.topicsieve", "analysis.kept-1.parquet"}


def test_a_report_replaces_only_a_report_and_keeps_an_edited_one(tmp_path):
    (page := tmp_path / "page.html").write_text("<title>My own page</title>")
    with pytest.raises(ts.InputError, match="is no earlier result"):
        fresh().write_report(page)
    page.unlink()
    fresh().write_report(page)
    fresh(1).write_report(page)
    assert not kept(tmp_path)
    page.write_bytes(noted := page.read_bytes() + b"<p>My note</p>")
    with pytest.warns(ts.TopicSieveWarning, match="page.kept-1.html"):
        fresh().write_report(page)
    assert (tmp_path / "page.kept-1.html").read_bytes() == noted


def test_applying_in_batches_replaces_no_table_of_the_users(tmp_path):
    (tmp_path / "budget.csv").write_text("item,cost\n")
    with pytest.raises(ts.InputError, match="is no earlier result"):
        ts.LargeAnalysis(lambda: [fresh().corpus]).apply(fresh().model, tmp_path / "budget.csv")
