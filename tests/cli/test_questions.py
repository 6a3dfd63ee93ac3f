"""Several open questions of one survey, together and each on its own."""

from pathlib import Path

import polars as pl
import pytest

from ticket_analysis import TICKETS

FIT = "fit survey.csv -o out --model lda --topics 3 --text-column Q1"


@pytest.fixture(autouse=True)
def survey(run):
    texts = TICKETS["text"]
    head = {
        "Q1": ["What went wrong?", '{"ImportId":"1"}'],
        "Q2": ["What else?", '{"ImportId":"2"}'],
    }
    answers = pl.DataFrame({"Q1": texts[:60], "Q2": texts[60:120]})
    pl.concat([pl.DataFrame(head), answers]).write_csv("survey.csv")


def test_questions_share_their_topics_and_are_compared(run):
    run(f"{FIT} --text-column Q2")
    documents = pl.read_csv("out/documents.csv")
    assert documents["answer"][:2].to_list() == [TICKETS["text"][0], TICKETS["text"][60]]
    assert len(documents) == 120
    assert set(pl.read_csv("out/groups.csv")["group"]) == {"Q1: What went wrong?", "Q2: What else?"}
    run("apply out survey.csv -o again.csv")
    assert pl.read_csv("again.csv")["topic"].equals(documents["topic"])


def test_each_question_gets_a_folder(run):
    run(f"{FIT} --text-column 'What else?' --each-question")
    assert sorted(path.name for path in Path("out").iterdir()) == ["1-Q1", "2-What-else"]
    for folder, words in (("1-Q1", "Q1: What went wrong?"), ("2-What-else", "Q2: What else?")):
        assert len(pl.read_csv(f"out/{folder}/documents.csv")) == 60
        assert words in Path(f"out/{folder}/report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("more", "cause"), [("", "several questions"), ("--text-column Q9", 'no column "Q9"')]
)
def test_faulty_questions_are_refused_before_any_fit(run, more, cause):
    assert cause in run(f"{FIT} {more} --each-question", fails=True).err
    assert not Path("out").exists()
