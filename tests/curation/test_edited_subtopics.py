"""Subtopics follow every edit, and a split follows the model's tree."""

from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest

import topicsieve as ts
from ticket_analysis import TICKETS, best_f1, known_analysis, main_topics
from topicsieve.curation import requests
from topicsieve.storage import archive

ROWS = TICKETS.tail(1500)
LATER = ts.datasets.support_tickets(300, random_state=1)["text"]
BATTERIES = ROWS.filter(theme="battery overheats")["ticket"].head(3).to_list()
EDITS = {
    "rename": lambda a: a.rename(0, "First").categorise([1, 2], "Some"),
    "merge": lambda a: a.merge([0, 2]),
    "drop": lambda a: a.drop(1),
    "split": lambda a: a.split(0, 3),
    "take out": lambda a: a.split(0, subtopics=[1, 2]),
    "split beyond the subtopics": lambda a: a.split(4, len(a.subtopics().filter(topic=4)) + 1),
    "add": lambda a: a.add_similar(BATTERIES, "Batteries"),
    "all": lambda a: a.add_similar(BATTERIES).merge([1, 2]).split(1).drop(0).split(1, 2),
}


@cache
def fitted():
    return ts.Analysis(ts.TopicModel(5, random_state=0), ROWS)


def subtopic_names(analysis):
    return analysis.documents()["subtopic_name"]


@pytest.mark.parametrize("edit", EDITS)
def test_each_subtopic_lies_in_one_topic_and_the_sizes_add_up(edit, tmp_path):
    analysis = EDITS[edit](fitted())
    analysis.model.save(tmp_path / "model")
    model = ts.load(tmp_path / "model")
    table, found = model.subtopics(), model.assign(ROWS["text"], level="subtopic")
    assert table.equals(analysis.model.subtopics())
    assert table["subtopic"].to_list() == list(range(len(table)))
    assert found.tolist() == analysis.documents()["subtopic"].to_list()
    assert table["documents"].to_list() == analysis.subtopics()["documents"].to_list()
    sums = table.group_by("topic").agg(pl.sum("documents")).sort("topic")
    assert sums.equals(model.topics()["topic", "documents"])
    ranks = table["easy_to_miss"].drop_nulls().sort().to_list()
    assert ranks == list(range(1, len(ranks) + 1))

    later = model.assign([*LATER, ""], level="subtopic")
    assert np.append(table["topic"], -1)[later].tolist() == model.assign([*LATER, ""]).tolist()
    assert [model.assign([text], level="subtopic")[0] for text in LATER[:10]] == later[:10].tolist()


@pytest.mark.parametrize("edit", ["rename", "split", "take out"])
def test_no_document_changes_its_subtopic_unless_it_must(edit):
    columns = ["subtopic", "subtopic_name"]
    assert EDITS[edit](fitted()).documents()[columns].equals(fitted().documents()[columns])


def test_a_dropped_topic_takes_its_subtopics_along_and_the_others_keep_their_documents():
    before, after = fitted(), fitted().drop(1)
    kept = main_topics(before) != 1
    assert subtopic_names(after).filter(kept).equals(subtopic_names(before).filter(kept))
    assert set(after.subtopics()["name"]) == set(
        before.subtopics().filter(pl.col("topic") != 1)["name"]
    )


def test_an_edit_renumbers_only_the_last_subtopics_and_only_into_free_numbers():
    dropped = fitted().drop(1)
    added = dropped.add_similar(BATTERIES, "Batteries")
    before, after = (analysis.subtopics()["name"].to_list() for analysis in (dropped, added))
    assert after == [*before, "Batteries"]
    last = added.drop(0).subtopics()["name"].to_list()
    assert all(
        new == old or after.index(new) >= len(last) for new, old in zip(last, after, strict=False)
    )


def test_a_topic_added_by_example_is_its_own_subtopic():
    added = EDITS["add"](fitted())
    [own] = added.subtopics().filter(topic_name="Batteries").to_dicts()
    assert (own["name"], own["share_of_topic"]) == ("Batteries", 1)
    assert own["subtopic"] == len(fitted().subtopics())


def test_a_split_fits_nothing_and_cuts_where_resize_would(monkeypatch):
    model = fitted().model
    finer = model.resize(6).subtopics()
    pairs = (
        model.subtopics().join(finer, on="words").group_by("topic").agg(pl.n_unique("topic_right"))
    )
    topic = pairs.filter(topic_right=2)["topic"].item()
    monkeypatch.setattr(ts.TopicModel, "fit", None)
    parts = fitted().split(topic, 2).model.subtopics().join(finer, on="words")
    assert parts["topic", "topic_right"].n_unique() == 6


def test_a_split_frees_a_rare_theme_that_the_tree_joined_early():
    analysis = ts.Analysis(ts.TopicModel(10, random_state=0), TICKETS)
    before = main_topics(analysis)
    after = main_topics(analysis.split(int(np.median(before[TICKETS["theme"] == "parcel locker"]))))
    assert best_f1(before, "parcel locker") < 0.5 < 0.85 < best_f1(after, "parcel locker")


def test_a_rare_subtopic_can_be_taken_out_as_a_topic():
    documents = fitted().documents()
    found = documents.filter(theme="battery overheats").group_by("topic", "subtopic").len()
    topic, subtopic, _ = found.sort("len").row(-1)
    after = fitted().split(topic, subtopics=[subtopic])
    moved = main_topics(after) != main_topics(fitted())
    assert moved.tolist() == (documents["subtopic"] == subtopic).to_list()
    assert best_f1(main_topics(after) == 5, "battery overheats", ROWS) > 0.7
    assert after.model.topic_names_[topic] == fitted().model.topic_names_[topic]


def test_a_file_whose_split_names_other_subtopics_is_refused(tmp_path):
    model = fitted().split(0, 2).model
    model.edits_ = [replace(model.edits_[0], subtopics=[[0], [9999]])]
    archive.save(model, tmp_path / "model")
    with pytest.raises(ts.InputError, match="not a whole topicsieve file"):
        ts.load(tmp_path / "model")


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        (lambda: fitted().split(1, subtopics=[0]), "Topic 1 has no subtopic 0; it has"),
        (lambda: fitted().split(0, 2, subtopics=[0]), "either"),
        (lambda: fitted().split(0, subtopics=[]), "at least one"),
        (lambda: fitted().rename(0, "x").model.assign(["a"], level="theme"), "level must be"),
        (lambda: known_analysis().subtopics(), "ARTM has none"),
        (lambda: known_analysis().split(0, subtopics=[0]), "ARTM has none"),
        (lambda: known_analysis().drop(0).model.assign(["a"], level="subtopic"), "ARTM has none"),
    ],
)
def test_a_bad_request_is_explained(request_, message):
    with pytest.raises(ts.InputError, match=message):
        request_()


def test_many_names_and_descriptions_are_one_edit(tmp_path):
    first, second = fitted().model.topic_names_[:2]
    topics = {0: (second, "The largest."), 1: (first, None)}
    edit = requests.rename_all(fitted().model, topics, "Named.", {3: ("Part", "A part.")})
    named = fitted()._edited(edit)
    named.merge([0, 4], second).model.save(tmp_path / "model")
    model = ts.load(tmp_path / "model")
    assert model.topics()["name", "description"][:2].rows() == list(topics.values())
    assert model.subtopics().drop_nulls("description")["subtopic", "name"].rows() == [(3, "Part")]
    assert named.undo().model is fitted().model
