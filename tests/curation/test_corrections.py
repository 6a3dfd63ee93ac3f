"""Corrections hold exactly in their folder, and teach the model."""

from functools import cache

import numpy as np
import polars as pl
import pytest

import topicsieve as ts
from ticket_analysis import THEMES, TICKETS, known_model, main_topics

ROWS = TICKETS.head(800)
IDS = ROWS["ticket"].to_list()
LATER = ts.datasets.support_tickets(1000, random_state=1)


@cache
def start():
    return ts.Analysis(known_model(), ROWS)


def first_of(topic):
    return int(np.flatnonzero(main_topics(start()) == topic)[0])


def mentions(analysis, row):
    cells = analysis.documents().select(pl.selectors.starts_with("mentions_")).row(row)
    return np.flatnonzero(cells).tolist()


def test_a_correction_holds_in_the_tables_the_mentions_and_the_folder_but_not_in_the_model(
    tmp_path,
):
    moved, unassigned = first_of(0), first_of(1)
    start().correct({IDS[moved]: 9, IDS[unassigned]: None}).save(tmp_path)
    analysis = ts.Analysis.open(tmp_path)
    expected = main_topics(start()).copy()
    expected[[moved, unassigned]] = 9, -1
    assert main_topics(analysis).tolist() == expected.tolist()
    assert analysis.topics()["documents"].equals(analysis.model.topics()["documents"])
    assert (mentions(analysis, moved), mentions(analysis, unassigned)) == ([9], [])
    assert analysis.flags[moved] is None
    assert analysis.model.assign([ROWS["text"][unassigned]]).tolist() == [1]
    assert analysis.undo().documents().equals(start().documents())
    with pytest.raises(ts.InputError, match="would lose the edits"):
        ts.Analysis(analysis.model, ROWS).save(tmp_path)
    analysis.rename(0, "Mine").save(tmp_path)


def test_a_correction_follows_later_edits_and_their_undoing():
    row, words = first_of(0), start().topics()["words"][0].split(", ")
    corrected = start().correct({IDS[row]: 9})
    assert main_topics(corrected.drop(3))[row] == 3
    assert main_topics(corrected.merge([2, 9]))[row] == 2
    assert main_topics(corrected.merge([2, 9]).split(2, 2))[row] in (2, 9)
    assert main_topics(corrected.drop(9))[row] == -1
    assert main_topics(corrected.drop(9).undo())[row] == 9
    again = corrected.correct({IDS[row]: 4})
    assert (main_topics(again)[row], main_topics(again.undo())[row]) == (4, 9)
    code = {"key": None, "name": "Code", "rule": " OR ".join(f'"{word}"' for word in words)}
    assert main_topics(start().apply_codebook(pl.DataFrame([code])))[row] == 10
    coded = corrected.apply_codebook(pl.DataFrame([code]))
    assert main_topics(coded)[row] == 9
    into_code = coded.correct({IDS[first_of(2)]: "Code"})
    assert mentions(into_code, first_of(2)) == [10]


def test_a_document_without_known_words_can_be_corrected():
    analysis = ts.Analysis(known_model(), [*ROWS["text"][:50], "zzz"]).correct({50: 2})
    assert (main_topics(analysis)[50], analysis.flags[50], mentions(analysis, 50)) == (2, None, [2])


def test_corrections_teach_the_model_for_later_documents_and_leave_the_rest(tmp_path):
    takeovers = TICKETS.filter(theme="account takeover")["ticket"][:12]
    payments = THEMES.index("payment declined")
    analysis = ts.Analysis(known_model(), TICKETS)
    proposed = analysis.codebook(60).filter(level="document").head(60)
    right = dict(proposed["document", "topic"].rows()) | dict.fromkeys(takeovers, payments)
    analysis.correct(right).model.save(tmp_path / "model")
    model = ts.load(tmp_path / "model")
    before, after = (one.assign(LATER["text"]) for one in (known_model(), model))
    theirs = (LATER["theme"] == "account takeover").to_numpy()
    assert np.mean(before[theirs] == payments) < 0.1 < 0.5 < np.mean(after[theirs] == payments)
    assert np.mean(before[~theirs] != after[~theirs]) < 0.01
    shares = model.transform(LATER["text"][:20])
    assert all((model.transform([LATER["text"][row]]) == shares[row]).all() for row in range(20))


def test_a_few_stray_corrections_move_hardly_any_other_document():
    analysis = ts.Analysis(ts.TopicModel(6, random_state=0), ROWS)
    topics = main_topics(analysis)
    taught = analysis.correct({IDS[row]: (topics[row] + 1) % 6 for row in range(5)})
    before, after = (one.model.assign(LATER["text"]) for one in (analysis, taught))
    assert np.mean(before != after) < 0.005


def test_corrections_in_two_rounds_teach_what_they_do_in_one():
    first, second = {IDS[first_of(0)]: 1}, {IDS[first_of(2)]: 1}
    shares = [
        analysis.model.transform(LATER["text"][:100])
        for analysis in (start().correct(first).correct(second), start().correct(first | second))
    ]
    np.testing.assert_array_equal(*shares)
    assert not np.allclose(shares[0], known_model().transform(LATER["text"][:100]), atol=1e-3)


def test_proposed_documents_cover_the_topics_and_are_not_asked_twice():
    proposed = start().codebook(20).filter(level="document")
    assert proposed["topic"].n_unique() >= 8
    checked = start().apply_codebook(proposed.with_columns(action=pl.lit("keep")))
    assert checked.model.edits_[0].steps[0].note == "Confirmed 20 documents."
    listed = checked.codebook(20).filter(level="document")
    assert listed["document"].n_unique() == 40
    assert set(listed.filter(remark="checked already")["document"]) == set(proposed["document"])


@pytest.mark.parametrize(
    ("topics", "message"), [({}, "Give a dict"), ({"x": 0}, 'id "x"'), ({IDS[0]: 99}, "no topic")]
)
def test_a_bad_correction_is_explained(topics, message):
    with pytest.raises(ts.InputError, match=message):
        start().correct(topics)


@pytest.mark.parametrize("kind", ["passages", "counts"])
def test_passages_and_counts_are_checked_through_a_pandas_frame(kind):
    pandas = pytest.importorskip("pandas")
    texts = ROWS["text"][:150]
    if kind == "passages":
        analysis = ts.Analysis(ts.ARTM(3, random_state=0), texts, passage_length=10)
    else:
        analysis = ts.Analysis(ts.ARTM(3, random_state=0), known_model().count(texts))
    table = pandas.DataFrame(analysis.codebook(1).to_dict(as_series=False))
    document, topic = table.iloc[-1][["document", "topic"]]
    table.loc[len(table) - 1, "into"] = str(right := (topic + 1) % 3)
    after = analysis.apply_codebook(table)
    rows = after.passages() if kind == "passages" else after.documents()
    assert rows.filter("corrected").select(pl.first().cast(pl.String), "topic").rows() == [
        (document, right)
    ]
