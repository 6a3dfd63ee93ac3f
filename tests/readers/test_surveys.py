"""Survey exports: headers of several rows, several questions, and columns called "id"."""

import csv
import io
import warnings

import polars as pl
import pytest

import topicsieve as ts
from topicsieve import Corpus, InputError, TopicSieveWarning
from workbooks import WORKBOOKS

ANSWERS = ["The card is far too slow", "Why is my parcel late?", "All was fine", "Lower the fees"]
ROWS = [
    [f"2024-05-0{n + 1} 10:00:00", f"R_{n}x", ["North", "South"][n % 2], answer]
    for n, answer in enumerate(ANSWERS * 2)
]
CODES = ["StartDate", "ResponseId", "Q1", "Q2"]
QUESTIONS = ["Start Date", "Response ID", "Which office?", "What could we\ndo better?"]
IMPORT_IDS = [f'{{"ImportId":"{code}"}}' for code in CODES]
NAMES = ["Start Date", "Response ID", "Q1: Which office?", "Q2: What could we do better?"]


def saved(rows, form="csv"):
    if form in WORKBOOKS:
        return WORKBOOKS[form]([[(cell, "General", cell) for cell in row] for row in rows])
    csv.writer(stream := io.StringIO(), delimiter="," if form == "csv" else "\t").writerows(rows)
    return stream.getvalue().encode("utf-8" if form == "csv" else "utf-16")


@pytest.mark.filterwarnings("ignore:.*taken for the questions")
@pytest.mark.parametrize("form", ["csv", "tsv", "xlsx"])
@pytest.mark.parametrize("head", [[CODES, QUESTIONS, IMPORT_IDS], [CODES, QUESTIONS]])
def test_qualtrics_questions_name_the_columns(read, form, head):
    corpus = read(saved(head + ROWS, form), "export")
    assert corpus.table.columns == NAMES
    assert corpus.table.rows() == list(map(tuple, ROWS))
    assert corpus.source.text_column == NAMES[3]


@pytest.mark.parametrize("name", ["Q2", "q2", "what could we do better?", "What could we do bett"])
def test_question_is_found_by_its_code_or_its_words(read, name):
    content = saved([CODES, QUESTIONS, IMPORT_IDS, *ROWS])
    corpus = read(content, text_column=name, id_column="ResponseId", modalities=["Q1"])
    assert (corpus.texts[0], corpus.ids[0]) == (ANSWERS[0], "R_0x")
    assert corpus.tokens("Q1").words == ["North", "South"]


@pytest.mark.filterwarnings("ignore::topicsieve.TopicSieveWarning")
def test_code_names_a_group_column(read, tmp_path):
    corpus = read(saved([CODES, QUESTIONS, IMPORT_IDS, *ROWS]))
    ts.Analysis(ts.LDA(2, max_iter=2), corpus, group_columns=["Q1"]).save(tmp_path / "out")
    assert set(pl.read_csv(tmp_path / "out/groups.csv")["group"]) == {"North", "South"}


@pytest.mark.parametrize("row", [1, 2])
def test_import_ids_are_no_respondent_under_a_stated_header(read, row):
    assert len(read(saved([CODES, QUESTIONS, IMPORT_IDS, *ROWS]), header_row=row)) == 8


@pytest.mark.parametrize(
    "head",
    [
        [["V8", "V1", "Q1", "Q2"], ["StartDate", "ResponseID", "Your office", "Tell us more"]],
        [CODES, ["Start Date", "", "Which office?", "Why?"]],
        [["STARTED", "CASE", "SD01", "TE01_01"], ["Beginn", "Fall", "Büro", "Ihre Meinung"]],
    ],
)
def test_labels_below_other_codes_are_taken_with_a_warning(read, head):
    with pytest.warns(TopicSieveWarning, match="Row 2 .* taken for the questions"):
        corpus = read(saved(head + ROWS), text_column=head[0][3])
    assert corpus.texts.to_list() == ANSWERS * 2
    assert len(read(saved(head + ROWS), header_row=1)) == 9


@pytest.mark.parametrize("form", ["csv", "xlsx"])
@pytest.mark.parametrize("open_ended", ["Open-Ended Response", "Respuesta abierta"])
def test_surveymonkey_choices_join_their_question(read, form, open_ended):
    head = [
        ["Respondent ID", "Start Date", "What do you use?", "", "", "", "", "Age?", "Why?"],
        ["", "", "App", "Web", "Mail", "Phone", "Shop", "Response", open_ended],
    ]
    rows = [[f"11{n}", row[0], "App", "", "", "", "", "30", row[3]] for n, row in enumerate(ROWS)]
    corpus = read(saved(head + rows, form), "export")
    assert corpus.texts.to_list() == ANSWERS * 2
    assert corpus.table.columns[1:4] == [
        "Start Date",
        "What do you use? - App",
        "What do you use? - Web",
    ]
    assert corpus.table.columns[7] == "Age?"
    assert corpus.source.text_column.startswith("Why?")


@pytest.mark.parametrize(
    "rows",
    [
        [["Q1", "Q2"], ["North", "Why is it so late?"], *(row[2:] for row in ROWS)],
        [["Q1", "Q2"], ["Rather not say", "It is late"], *(["30", row[3]] for row in ROWS)],
        [["by", "in", "text"], *[["chat", "UK", answer] for answer in ANSWERS]],
        [CODES, ["", "", "North", "No id and no date"], *ROWS],
    ],
)
def test_first_respondent_is_not_taken_for_a_header(read, rows):
    assert read(saved(rows)).texts.to_list() == [row[-1] for row in rows[1:]]


TWO_QUESTIONS = "id,Why + how?,Why not?,office\n7,fast app,high fee,N\n8,,late mail,S\n"


@pytest.mark.parametrize("named", [["Why + how?", "why not?"], "Why + how?|Why not?"])
def test_each_answer_to_several_questions_is_a_document(read, tmp_path, named):
    corpus = read(TWO_QUESTIONS, text_column=named)
    assert corpus.table.to_dict(as_series=False) == {
        "id": ["7", "7", "8", "8"],
        "office": ["N", "N", "S", "S"],
        "respondent": [1, 1, 2, 2],
        "question": ["Why + how?", "Why not?"] * 2,
        "answer": ["fast app", "high fee", None, "late mail"],
    }
    assert corpus.texts.to_list() == corpus.table["answer"].to_list()
    assert corpus.ids.to_list() == ["7/1", "7/2", "8/1", "8/2"]
    batches = Corpus.batches(tmp_path / "t.csv", 1, text_column=corpus.source.text_column)
    assert pl.concat(batch.table for batch in batches).equals(corpus.table)


def test_two_open_questions_are_not_chosen_between(read):
    with pytest.raises(InputError, match="or several to analyse them together"):
        read(TWO_QUESTIONS)
    with pytest.raises(InputError, match='no column "Q9"'):
        read(TWO_QUESTIONS, text_column=["Why not?", "Q9"])


@pytest.mark.parametrize(
    ("ids", "fault"),
    [(["A", "", "B"], "1 blank,"), (["A", "A", "A"], "2 repeats"), (["A", "", "A"], "1 blank and")],
)
def test_column_with_blanks_or_repeats_is_not_taken_for_the_ids(read, tmp_path, ids, fault):
    content = saved([["ID", "text"], *zip(ids, ANSWERS, strict=False)])
    with pytest.warns(TopicSieveWarning, match=f'"ID" of t.csv has {fault}'):
        corpus = read(content)
    assert (corpus.ids.to_list(), corpus.source.id_column) == ([0, 1, 2], None)
    with pytest.warns(TopicSieveWarning, match=fault):
        assert Corpus(corpus.table).ids.to_list() == [0, 1, 2]
    with pytest.warns(TopicSieveWarning, match="may not name one row"):
        assert read(content, id_column="id").ids.to_list() == [one or None for one in ids]


def test_first_batch_settles_the_ids(write):
    path = write({"t.csv": "id,text\na,one two\na,three four\nb,five six\n"}) / "t.csv"
    with warnings.catch_warnings(action="ignore"):
        assert [batch.ids.to_list() for batch in Corpus.batches(path, 2)] == [[0, 1], [2]]


def test_codes_and_labels_are_found_where_no_column_holds_numbers(read):
    rows = [["ResponseId", "Q1"], ["Response ID", "Describe it."]]
    rows += [[f"R_{n}x", answer] for n, answer in enumerate(ANSWERS)]
    with pytest.warns(TopicSieveWarning, match="taken for the questions"):
        assert read(saved(rows)).texts.to_list() == ANSWERS


def test_second_header_row_in_another_language_is_no_respondent(read):
    rows = [["Befragten-ID", "Collector-ID", "Start", "Warum?"], ["", "", "", "Offene Antwort"]]
    rows += [[str(n), "43", "01.02.2024", answer] for n, answer in enumerate(ANSWERS)]
    assert read(saved(rows)).texts.to_list() == ANSWERS


def test_limesurvey_column_is_found_by_its_code(read):
    rows = [["id. Response ID", "G01Q01. Why?"], *([str(n), a] for n, a in enumerate(ANSWERS, 7))]
    corpus = read(saved(rows), text_column="G01Q01")
    assert (corpus.texts.to_list(), corpus.ids[0]) == (ANSWERS, "7")


def test_header_rows_of_joined_exports_are_no_respondents(read):
    rows = [["Q1", "Q2"], ["Who?", "Why?"], ['{"ImportId":"QID1"}', '{"ImportId":"QID2"}']]
    part = b"\xef\xbb\xbf" + saved(rows + [["me", answer] for answer in ANSWERS])
    with pytest.warns(TopicSieveWarning, match=f"comes again in line {len(rows + ANSWERS) + 1}"):
        assert read(part * 2, text_column="Q2").texts.to_list() == ANSWERS * 2
