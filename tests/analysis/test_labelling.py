import re

import polars as pl
import pytest

import topicsieve as ts
from ticket_analysis import TICKETS
from topicsieve.analysis.labelling import write_predictions
from topicsieve.datasets.tickets import THEMES

ROWS = TICKETS.head(300)


def label(table, column="team"):
    return ts.Labelling(ts.TopicClassifier(random_state=0), table, column)


def test_blank_rows_are_labelled_and_a_wrong_label_is_flagged_but_kept():
    extra = pl.DataFrame({"text": ["I forgot my password.", "zebra"], "team": [" billing ", ""]})
    labelling = label(pl.concat([ROWS, extra], how="diagonal"))
    table = labelling.documents()
    assert table.tail(2)["predicted_label", "final_label", "flag"].rows() == [
        ("accounts", "billing", "prediction differs"),
        (None, None, "no known word"),
    ]
    blank = table.head(300).filter(pl.col("team").is_null())
    truth = [THEMES[theme].team for theme in blank["theme"]]
    assert (blank["final_label"] == pl.Series(truth)).mean() > 0.95
    assert labelling.scores()["newly_labelled"].sum() == len(blank)


def test_the_report_has_each_labels_scores_and_the_confusion_matrix(tmp_path):
    labelling = label(ROWS.with_columns(team=ROWS["team"].clone().scatter(range(12), "billing")))
    labelling.write_report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    matrix = re.search(r'<table class="confusion.*?</table>', page, re.S)[0]
    cells = [int(cell or 0) for cell in re.findall(r"<td[^>]*>(\d*)</td>", matrix)]
    given = labelling.documents().drop_nulls("team")
    assert sorted(filter(None, cells)) == sorted(
        given.group_by("team", "predicted_label").len()["len"]
    )
    assert all(f"{f1:.2f}" in page for f1 in labelling.scores()["f1"])


def test_labels_that_are_numbers_stay_numbers(tmp_path):
    labelling = label(
        ROWS.with_columns(code=pl.col("team").str.len_chars().cast(pl.Float64)), "code"
    )
    labelling.save(tmp_path)
    assert set(labelling.documents()["final_label"]) == {7, 8}


def test_labels_that_differ_in_case_are_one_label():
    shouted = pl.when(pl.int_range(pl.len()) < 4).then(pl.col("team").str.to_uppercase())
    with pytest.warns(ts.TopicSieveWarning, match="in several ways"):
        labelling = label(ROWS.head(100).with_columns(shouted.otherwise("team")))
    assert labelling.scores()["label"].to_list() == ["accounts", "billing", "shipping"]


def test_the_text_column_is_no_label_column():
    with pytest.raises(ts.InputError, match="holds the texts"):
        label(ROWS, "Text")


def test_a_label_is_described_only_by_words_of_its_own_documents():
    extra = pl.DataFrame({"text": ["zebra stripes"] * 6, "team": ["zoo"] * 6})
    with pytest.warns(ts.TopicSieveWarning, match="no held-out score"):
        model = label(pl.concat([ROWS, extra], how="diagonal")).model
    topics = model.topics().filter(label="zoo")
    assert set(", ".join(topics["words"]).split(", ")) == {"zebra", "stripes"}


def test_placeholders_in_the_column_are_filled_in_and_the_report_says_so(tmp_path):
    spellings = pl.Series(["N/A", "-", "null", "NA"] * 75)
    with pytest.warns(ts.TopicSieveWarning, match="count as not labelled"):
        labelling = label(ROWS.with_columns(pl.col("team").fill_null(spellings)))
    plain = label(ROWS)
    assert labelling.scores().equals(plain.scores())
    assert labelling.documents().drop("team").equals(plain.documents().drop("team"))
    assert labelling.documents()["team"].null_count() == 0
    labelling.write_report(tmp_path / "report.html")
    assert "count as not labelled" in (tmp_path / "report.html").read_text("utf-8")


def test_report_masks_private_labels_ids_and_quotes(tmp_path):
    teams = ROWS["team"].clone().scatter(range(12), "billing")
    table = ROWS.with_columns(
        id=pl.format("user{}@example.com", pl.int_range(pl.len())),
        text="Card 4111 1111 1111 1111. " + pl.col("text"),
        team=teams + "@example.com",
    )
    label(table).write_report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "Labels to check" in page
    assert "example.com" not in page
    assert "4111" not in page
    assert len(set(re.findall(r'<b dir="auto">(\[e-mail\] of row \d+)', page))) == 3


def test_the_report_lists_every_doubtful_label_and_the_best_class_first(tmp_path):
    labelling = label(ROWS.with_columns(team=ROWS["team"].clone().scatter(range(60), "billing")))
    labelling.write_report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    n_doubtful = (labelling.flags == "prediction differs").sum()
    listed = re.search(r'<section id="disputed">.*?</section>', page, re.S)[0]
    assert listed.count('<th scope="row"') == n_doubtful > 20
    assert f"in {n_doubtful} of" in listed
    best_first = labelling.scores().sort("f1", descending=True)["label"].to_list()
    assert re.findall(r'<b dir="auto">(\w+)', page) == best_first


def two_subjects():
    """Every other ticket has a second one appended. The last 20 rows have no labels."""
    rows = [(text, THEMES[theme].team) for text, theme in ROWS["text", "theme"].rows()]
    texts, teams = [], []
    for number, pair in enumerate(zip(rows[:150], rows[150:], strict=True)):
        texts.append(" ".join(text for text, _ in pair[: 1 + number % 2]))
        teams.append(list(dict.fromkeys(team for _, team in pair[: 1 + number % 2])))
    return pl.DataFrame({"text": texts, "team": teams[:130] + [None] * 20}), teams


def test_a_column_of_several_labels_is_learned_and_filled_in(tmp_path):
    table, teams = two_subjects()
    typed = table["team"].list.join(", ").scatter(149, "N/A").scatter(0, teams[0][0].upper())
    with pytest.warns(ts.TopicSieveWarning) as caught:
        labelling = label(table.with_columns(typed))
    assert 'several to a row, separated by ","' in str(caught[0].message)
    assert labelling.summary()[0] == 'Labels: several to a row, separated by ",".'
    found = labelling.documents()
    assert found.drop("team").equals(label(table).documents().drop("team"))
    expected = pl.Series([", ".join(sorted(own)) for own in teams])
    assert found["final_label"][:130].equals(expected[:130])
    assert (found["final_label"][130:] == expected[130:]).mean() > 0.8
    assert found["label_billing"].equals(found["final_label"].str.contains("billing").cast(pl.Int8))
    assert labelling.scores()["newly_labelled"].to_list() == list(found[130:, -3:].sum().row(0))
    differs = (found["predicted_label"] != found["final_label"]).to_list()
    assert [flag == "prediction differs" for flag in labelling.flags] == differs

    labelling.save(tmp_path / "results")
    assert "held-out micro F1" in (tmp_path / "results/report.html").read_text("utf-8")
    model, new = ts.load(tmp_path / "results/model.topicsieve"), ts.Corpus(table[130:])
    counts, total, _ = write_predictions(model, [new], tmp_path / "new.csv")
    assert (total, counts["billing"]) == (20, found["label_billing"][130:].sum())
    assert pl.read_csv(tmp_path / "new.csv")["predicted_label"].equals(found["final_label"][130:])


def test_private_labels_and_markup_among_several_stay_out_of_the_page(tmp_path):
    table = two_subjects()[0].with_columns(
        pl.col("text").shuffle(0), pl.col("team").list.eval("<i>" + pl.element() + "@example.com")
    )
    label(table).write_report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "Labels to check" in page
    assert "example.com" not in page
    assert "<i>" not in page


def test_a_label_with_a_comma_stays_one_label():
    labelling = label(ROWS.with_columns(pl.col("team").replace("billing", "Fees, charges")))
    assert labelling.scores()["label"].to_list() == ["Fees, charges", "accounts", "shipping"]
    assert '"Fees, charges" are kept whole' in labelling.summary()[0]
