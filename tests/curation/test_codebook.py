"""The codebook as a table: what each kind of edit does, and what stale or bad sheets do."""

from functools import cache

import numpy as np
import polars as pl
import pytest

import topicsieve as ts
from ticket_analysis import TICKETS, best_f1, known_analysis, main_topics

ROWS = TICKETS.tail(1200)


@cache
def fitted():
    return ts.Analysis(ts.TopicModel(6, random_state=0), ROWS)


@cache
def sheet():
    return fitted().codebook(5)


def edit(table, level, number, **cells):
    """Return the table with some cells of one row changed."""
    row = (pl.col("level") == level) & (pl.col(level).cast(pl.String) == str(number))
    assert table.select(row.sum()).item() == 1
    return table.with_columns(
        pl.when(row).then(pl.lit(cell)).otherwise(column).alias(column)
        for column, cell in cells.items()
    )


def add(table, **cells):
    return pl.concat([table, pl.DataFrame([cells])], how="diagonal_relaxed")


def parts(topic):
    return fitted().subtopics().filter(topic=topic)["subtopic"].to_list()


def names(analysis):
    return analysis.documents()["topic_name"]


def unchanged(analysis, table, **options):
    with pytest.warns(ts.TopicSieveWarning) as said:
        after = analysis.apply_codebook(table, **options)
    return after.model is analysis.model and "nothing was changed" in str(said[-1].message)


@cache
def everything():
    table = edit(sheet(), "topic", 0, name="Delivery", category="Goods", description="Late ones.")
    table = edit(table, "topic", 1, name="Money", category="goods")
    table = edit(table, "topic", 3, into="money")
    table = edit(table, "topic", 4, action="Drop")
    table = edit(table, "subtopic", parts(0)[1], action="promote", name="Part")
    table = edit(table, "subtopic", parts(0)[2], into="2")
    table = edit(table, "subtopic", parts(1)[0], name="First", description="The first.")
    table = edit(table, "subtopic", parts(2)[1], action="drop")
    table = add(table, name="Fire", rule="battery AND fire", category="Safety")
    return add(table, document=ROWS["ticket"][7], into="Part")


@cache
def applied():
    return fitted().apply_codebook(everything())


def test_the_sheet_shows_every_topic_and_subtopic_with_its_size_words_and_example():
    for level, table in (("topic", fitted().topics()), ("subtopic", fitted().subtopics())):
        columns = [level, "name", "documents", "words", "example"]
        assert sheet().filter(level=level)[columns].equals(table[columns])
    assert sheet().filter(level="document")["document"].n_unique() == 5
    assert sheet()["key"].is_unique().all()


def test_one_sheet_makes_every_kind_of_edit_and_one_undo_takes_it_back():
    before, after = fitted().documents(), applied().documents()
    topics = {row["name"]: row for row in applied().topics().iter_rows(named=True)}
    old = fitted().model.topic_names_
    assert topics.keys() == {"Delivery", "Money", "Part", "Fire", old[2], old[5]}
    assert topics["Delivery"]["description"] == "Late ones."
    categories = [topics[name]["category"] for name in ("Delivery", "Money", "Fire", old[2])]
    assert categories == ["Goods", "Goods", "Safety", None]
    assert applied().model.subtopics().filter(name="First")["description"].item() == "The first."

    fire = (after["topic_name"] == "Fire").fill_null(False)
    assert fire.sum() == len(fitted().search("battery fire")) > 0
    expected = {parts(0)[0]: "Delivery", parts(0)[1]: "Part", parts(0)[2]: old[2]}
    expected |= dict.fromkeys(parts(1) + parts(3), "Money")
    for subtopic, name in expected.items():
        own = after.filter((before["subtopic"] == subtopic) & ~fire)["topic_name"]
        assert own.eq_missing(name).mean() > 0.85
    dropped = before["subtopic"].is_in([*parts(4), parts(2)[1]]) & ~fire
    assert after.filter(dropped)["topic"].eq(-1).mean() > 0.7
    assert after["topic_name"][7] == "Part"

    assert len(applied().model.edits_) == 1
    assert applied().undo().documents().equals(before)


def test_what_an_edit_works_out_without_inference_is_what_the_saved_model_infers(tmp_path):
    analysis = applied().merge(["Part", "Money"]).drop("Fire").undo().rename(0, "Other")
    analysis.save(tmp_path)
    assert ts.Analysis.open(tmp_path).documents().equals(analysis.documents())
    model, others = ts.load(tmp_path / "model.topicsieve"), np.arange(len(ROWS)) != 7
    for level in ("topic", "subtopic"):
        found = model.assign(ROWS["text"], level=level)
        assert (found == analysis.documents()[level].to_numpy())[others].all()


def test_an_edit_infers_no_more_than_it_must(monkeypatch):
    analysis, inner, inferred = fitted(), type(fitted().model.inner_), []
    analysis.documents()
    infer = inner.inner_shares
    monkeypatch.setattr(
        inner, "inner_shares", lambda s, c, *a: inferred.append(c.shape[0]) or infer(s, c, *a)
    )
    analysis.rename(0, "Mine").categorise(1, "Some").undo().documents()
    assert not inferred
    analysis.merge([4, 5])
    assert sum(inferred) < len(ROWS) / 2
    inferred.clear()
    analysis.split(0, subtopics=parts(0)[1:2])
    assert len(ROWS) <= sum(inferred) < 1.05 * len(ROWS)


def test_the_order_of_rows_and_columns_does_not_matter_nor_do_those_without_edits():
    table = everything().sample(fraction=1, shuffle=True, seed=0).with_columns(mine=pl.lit("x"))
    table = table.select(reversed(table.columns)).drop("level", "documents", "example", "like")
    assert names(fitted().apply_codebook(table)).equals(names(applied()))


def test_an_unedited_sheet_changes_nothing_however_old_it_is():
    assert unchanged(fitted(), sheet())
    assert unchanged(applied(), applied().codebook(5))
    assert unchanged(applied().undo(), applied().codebook(5))
    assert unchanged(applied(), sheet())
    with pytest.warns(ts.TopicSieveWarning) as said:
        fitted().rename(0, "Mine").apply_codebook(sheet())
    assert 'Row 2: its name has since become "Mine", which stays.' in str(said[0].message)


def test_a_sheet_can_be_applied_twice_and_edited_further():
    assert unchanged(applied(), everything())
    further = edit(everything(), "topic", 1, name="Refunds")
    further = edit(edit(further, "topic", 3, into="1"), "subtopic", parts(0)[1], category="New")
    after = applied().apply_codebook(further)
    assert [step.note for step in after.model.edits_[-1].steps] == [
        'Renamed "Money" to "Refunds".',
        'Put "Part" in the category "New".',
    ]


def test_a_stale_sheet_edits_the_topic_that_it_showed():
    later = fitted().drop(0).merge([1, 2])  # The topics 4 and 5 have new numbers.
    after = later.apply_codebook(edit(edit(sheet(), "topic", 5, name="Last"), "topic", 4, into="5"))
    before = main_topics(fitted())
    assert set(names(after).filter(before >= 4)) == {"Last"}
    assert "Last" not in set(names(after).filter(before == 3))


@pytest.mark.parametrize(
    ("since", "cells", "message"),
    [
        (lambda a: a.merge([1, 2], "Both"), {"action": "drop"}, 'merged into "Both"'),
        (lambda a: a.merge([1, 2], "Both"), {"name": "Mine"}, 'merged into "Both"'),
        (lambda a: a.drop(1), {"name": "Mine"}, "since been dropped"),
        (lambda a: a.drop(2), {"into": "2"}, "that it joins is gone"),
        (lambda a: a.resize(1), {"name": "Mine"}, "resized|another fit"),
    ],
)
def test_a_stale_row_is_refused_if_its_topic_is_no_longer_the_same(since, cells, message):
    with pytest.raises(ts.InputError, match=message):
        since(fitted()).apply_codebook(edit(sheet(), "topic", 1, **cells))


def test_topics_can_swap_names_and_be_found_by_a_name_that_was_typed_over():
    first, second, third = fitted().model.topic_names_[:3]
    table = edit(edit(sheet(), "topic", 0, name=second), "topic", 1, name=first)
    table = edit(edit(table, "topic", 2, name="Third"), "topic", 5, into=third)
    after = fitted().apply_codebook(table)
    assert after.model.topic_names_[:3] == [second, first, "Third"]
    assert set(names(after).filter(main_topics(fitted()) == 5)) == {"Third"}


def test_a_name_that_is_replaced_everywhere_confirms_no_document_and_another_corrects_it():
    document = sheet().row(-1, named=True)
    table = sheet().with_columns(pl.col("name").replace(document["name"], "New"))
    assert "corrected" not in fitted().apply_codebook(table).documents()
    other = fitted().model.topic_names_[(document["topic"] + 1) % 6]
    after = fitted().apply_codebook(edit(sheet(), "document", document["document"], name=other))
    assert after.documents().filter("corrected")["ticket", "topic_name"].rows() == [
        (document["document"], other)
    ]


def test_a_category_keeps_its_spelling_unless_every_cell_is_retyped():
    before = fitted().categorise(0, "goods")
    for topic, expected in ((1, ["goods", "goods"]), (0, ["Goods", None])):
        table = edit(before.codebook(0), "topic", topic, category="Goods")
        assert before.apply_codebook(table).model.topic_categories_[:2] == expected


def test_a_topic_keeps_its_own_labels_when_another_joins_it():
    labelled = edit(sheet(), "topic", 1, category="Money", description="Its own.")
    before = fitted().apply_codebook(labelled)
    for analysis, table in ((fitted(), labelled), (before, before.codebook(0))):
        model = analysis.apply_codebook(edit(table, "topic", 1, into="0")).model
        assert model.topic_names_[0] == fitted().model.topic_names_[0]
        assert set(model.topic_categories_) == set(model.topic_descriptions_) == {None}


def test_a_new_row_gathers_subtopics_even_all_of_a_topics():
    table = add(sheet(), name="Gathered")
    for subtopic in [*parts(5), parts(0)[1]]:
        table = edit(table, "subtopic", subtopic, into="Gathered")
    after = fitted().apply_codebook(table)
    assert len(after.topics()) == 6
    assert len(after.subtopics().filter(topic_name="Gathered")) == len(parts(5)) + 1
    assert unchanged(after, table)


def test_documents_that_are_moved_to_a_new_row_are_its_examples():
    table = add(known_analysis().codebook(0), name="Batteries")
    for ticket in TICKETS.filter(theme="battery overheats")["ticket"][:3]:
        table = add(table, document=ticket, into="Batteries")
    after = known_analysis().apply_codebook(table)
    assert best_f1(main_topics(after) == 10, "battery overheats") > 0.7
    assert unchanged(after, table)


def test_every_bad_row_is_named():
    bad = [
        (edit, ("topic", 0), {"action": "dorp"}, "cannot"),
        (edit, ("topic", 1), {"into": "nothing"}, 'no topic "nothing"'),
        (edit, ("topic", 2), {"into": "3"}, "circle"),
        (edit, ("topic", 3), {"into": "2"}, "circle"),
        (edit, ("topic", 4), {"name": fitted().model.topic_names_[5].upper()}, "Another topic"),
        (edit, ("subtopic", 0), {"name": "#NAME?"}, "formula"),
        (edit, ("subtopic", 1), {"name": "????"}, "lost letters"),
        (edit, ("subtopic", 2), {"topic": 5}, "number was changed"),
        (edit, ("subtopic", 3), {"category": "Some"}, "Only a topic"),
        (edit, ("subtopic", 4), {"action": "move"}, "needs a topic"),
        (edit, ("subtopic", 5), {"action": "drop", "into": "5"}, "clear one"),
        (edit, ("subtopic", 6), {"name": None}, "cannot be empty"),
        (edit, ("subtopic", 7), {"key": "s12"}, "damaged"),
        (edit, ("subtopic", 8), {"key": None}, "no key"),
        (add, (), sheet().row(0, named=True) | {"key": sheet()["key"][-1]}, "key of|changed"),
        (add, (), {"name": "Empty"}, "needs words"),
        (add, (), {"name": "Open", "rule": "(a OR"}, ""),
        (add, (), {"document": "nobody", "into": "5"}, 'id "nobody"'),
        (add, (), {"document": ROWS["ticket"][0]}, "needs an action"),
    ]
    table, expected = sheet(), {}
    for change, where, cells, message in bad:
        before, table = table, change(table, *where, **cells)
        same = [a == b for a, b in zip(before.rows(), table.rows(), strict=False)]
        expected[[*same, False].index(False) + 2] = message
    with pytest.raises(ts.InputError, match=f"{len(bad)} bad rows") as error:
        fitted().apply_codebook(table)
    for problem, number in zip(error.value.problems, sorted(expected), strict=True):
        assert pl.Series([problem]).str.contains(f"^Row {number}: .*({expected[number]})").item()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.drop("key"), 'lacks the column "key"'),
        (lambda t: ROWS, "no codebook"),
        (lambda t: t.with_columns(Name="name"), 'two columns "name"'),
        (lambda t: t.with_columns(action=pl.lit("drop")), "leave at least one"),
        (lambda t: edit(t, "topic", 0, into="0"), "into itself"),
        (lambda t: edit(edit(t, "topic", 0, into="1"), "topic", 1, action="drop"), "is dropped"),
        (lambda t: known_analysis().codebook(0), "another fit"),
    ],
)
def test_a_bad_sheet_is_explained(change, message):
    with pytest.raises(ts.InputError, match=message):
        fitted().apply_codebook(change(sheet()))


def test_topics_of_one_name_are_paired_however_unlike_their_words():
    signed = pl.DataFrame(
        {"key": ["t0123456789"], "name": fitted().model.topic_names_[2], "words": "kayak, paddle"}
    ).with_columns(category=pl.lit("Boats"))
    with pytest.warns(ts.TopicSieveWarning, match="The codebook has nothing like"):
        assert fitted().apply_codebook(signed, match=True).model.topic_categories_[2] == "Boats"


def test_a_codebook_carries_over_to_a_new_fit():
    later = ts.datasets.support_tickets(1200, random_state=1)
    old = ts.Analysis(ts.TopicModel(10, random_state=0), ROWS)
    themes = old.documents().group_by("topic").agg(pl.col("theme").mode().sort().first())
    table = old.codebook(0)
    for theme, name in (("refund", "Refunds"), ("login", "Logins"), ("wrong size", "Sizes")):
        table = edit(table, "topic", themes.filter(theme=theme)["topic"].min(), name=name)
    table = edit(
        table, "topic", themes.filter(theme="payment declined")["topic"].min(), into="Refunds"
    )
    signed = old.apply_codebook(add(table, name="Fire", rule="battery AND fire")).codebook(0)

    kept = later.filter(pl.col("theme") != "wrong size")
    new = ts.Analysis(ts.TopicModel(10, random_state=1), kept)
    with pytest.warns(ts.TopicSieveWarning) as said:
        after = new.apply_codebook(signed, match=True)
    assert any('is like "Sizes"' in str(one.message) for one in said)
    documents = after.documents()
    for theme, name in (
        ("refund", "Refunds"),
        ("payment declined", "Refunds"),
        ("login", "Logins"),
    ):
        assert documents.filter(theme=theme)["topic_name"].eq_missing(name).mean() > 0.8
    assert documents["topic_name"].eq("Fire").sum() == len(new.search("battery fire")) > 0
    assert "Sizes" not in after.model.topic_names_
    assert unchanged(after, signed, match=True)
