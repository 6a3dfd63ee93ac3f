"""What the report says, and how much text it holds. None of this needs a browser."""

import html
import re
from functools import cache
from pathlib import Path

import polars as pl
import pytest

import topicsieve as ts
from ticket_analysis import THEMES, TICKETS, known_analysis, known_model
from topicsieve.analysis.report import without_cells
from topicsieve.cli.program import main
from topicsieve.report.opening import opening

pytestmark = pytest.mark.filterwarnings("ignore::topicsieve.TopicSieveWarning")

FEW = TICKETS.head(500)
KAYAKS = [
    f"Kayak paddle {verb} near the harbour {n}" for verb in ("sank", "bent") for n in range(15)
]


@pytest.fixture
def page_of(tmp_path):
    def write(analysis):
        analysis.write_report(tmp_path / "page.html")
        return (tmp_path / "page.html").read_text("utf-8")

    return write


def text_of(page, start="<body>", end="<script>"):
    part = re.sub(r"</?(a|b|bdi|mark)\b[^>]*>", "", page[page.index(start) :].split(end)[0])
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", part)).split())


def findings_of(page):
    return text_of(page, '<section id="findings">', "</section>")


def runs(text, length=5):
    words = re.findall(r"\w+", text.lower())
    return {tuple(words[n : n + length]) for n in range(len(words) - length + 1)}


@cache
def with_subtopics():
    return ts.TopicModel(6, random_state=0).fit(FEW["text"])


def test_it_opens_with_the_findings_in_plain_words(page_of):
    slow = TICKETS.with_columns(minutes=pl.int_range(2500) % 7 + 20 * (pl.col("theme") == "login"))
    columns = {"group_columns": "channel", "date_column": "opened", "outcome_column": "minutes"}
    analysis = ts.Analysis(known_model(), slow, **columns, outcome_better="lower")
    page = page_of(analysis.rename(0, "Late").rename(THEMES.index("login"), "Login"))
    said, share = findings_of(page), analysis.topics()["main_share"][0]
    assert f"Late is the main topic of {share:.1%} of the documents" in said
    assert re.search(r"Worse on “minutes” The topic Login averages 2\d", said)
    assert "Login is more common where channel is “chat”" in said
    assert re.search(r"Growing .*? more common since \w+ 20\d\d", said)
    assert not re.search("(?i)coherence|npmi|cosine|strand", text_of(page, end='id="methods"'))


def test_the_opening_names_no_topic_or_group_twice():
    cells = [(0, "a", "mention"), (1, "b", "main"), (1, "c", "main"), (2, "b", "main")]
    found = [
        dict(zip(("topic", "group", "basis"), cell, strict=True), kind="above") for cell in cells
    ]
    [block] = opening(found, {"groups"}, None)
    assert (block.shown, block.n_others) == ([found[1], found[0]], 2)


def test_it_says_when_nothing_differs_and_keeps_a_warning_with_its_finding(page_of):
    days = FEW["opened"].cast(pl.String).shuffle(0).scatter([3, 4], "1900-01-01")
    table = FEW.with_columns(days, FEW["channel"].shuffle(0), size=pl.int_range(500) % 7)
    columns = {"group_columns": "channel", "date_column": "opened", "outcome_column": "size"}
    said = findings_of(page_of(ts.Analysis(known_model(), table, **columns)))
    assert re.search("No topic is growing beyond chance. .*placeholder.* No group differs", said)
    assert "No topic differs from the rest beyond chance. Nothing says whether" in said
    assert "--" not in said


def test_next_months_report_says_what_is_new_and_what_changed(page_of):
    more = ts.datasets.support_tickets(8000, random_state=2)
    texts = [*more["text"][:600], *more.filter(theme="invoice")["text"], *KAYAKS]
    analysis = ts.Analysis(known_model(), texts, compare_with_fit=True)
    said = findings_of(page_of(analysis))
    assert re.search("New The theme .* 30 documents, such as “Kayak paddle", said)
    assert re.search("Changed The topic invoice.* is more common than in", said)
    unquoted = page_of(analysis.with_quotes("none"))
    assert "30 documents." in findings_of(unquoted)
    assert "near the harbour" not in unquoted


def test_the_opening_says_of_which_documents_a_share_is_taken(page_of):
    whole, gappy = (ts.Analysis(known_model(), [*FEW["text"], *[""] * n]) for n in (0, 100))
    assert re.search(r"topic of \S+% of the documents, followed", findings_of(page_of(whole)))
    assert re.search(
        r"topic of \S+% of the 500 documents that have one, ", findings_of(page_of(gappy))
    )


def test_a_code_shows_its_definition_unless_no_text_is_quoted(page_of):
    analysis = ts.Analysis(known_model(), [*FEW["text"], *KAYAKS])
    analysis = analysis.add_code(ts.Code("Boats", rule="kayak OR zorbex"))
    assert re.search("Defined by .*kayak OR zorbex", text_of(page_of(analysis)))
    assert "zorbex" not in page_of(analysis.with_quotes("none"))


def test_the_header_counts_as_the_methods_do(page_of):
    odd = ["no comment"] * 3 + [""] * 2 + ["zzyzx"] + [f"{text}, my order" for text in KAYAKS]
    analysis = ts.Analysis(known_model(), [*FEW["text"], *odd])
    header, facts = text_of(page_of(analysis), end="</header>"), analysis.methods()["Input"]
    assert int(facts["Flagged “fits no topic”"]) > 0
    assert (
        "documents 536 topics 10 empty answers 3 with no words 2 with no known word 1 "
        f"fit no topic {facts['Flagged “fits no topic”']} "
    ) in header


@pytest.mark.parametrize("in_batches", [False, True])
def test_a_quote_has_its_date_id_and_row_and_the_top_counts_them(tmp_path, in_batches):
    FEW.write_csv(path := tmp_path / "in.csv")
    if in_batches:
        large = ts.LargeAnalysis(
            lambda: ts.Corpus.batches(path, size=120, id_column="ticket"), date_column="opened"
        )
        large.save(with_subtopics(), tmp_path / "out")
    else:
        ts.Analysis(with_subtopics(), ts.Corpus.read(path), date_column="opened").save(
            tmp_path / "out"
        )
    page = text_of((tmp_path / "out/report.html").read_text("utf-8"))
    quoted = set(re.findall(r"(\d+ \w+ \d{4}) · id (\S+) · row (\d+)", page))
    assert len(quoted) > 40
    assert f"This report quotes {len(quoted)} of the 500 documents" in page
    for day, ticket, row in quoted:
        facts = FEW.row(int(row) - 2, named=True)
        assert (day, ticket) == (f"{facts['opened']:%d %b %Y}".lstrip("0"), str(facts["ticket"]))


def test_a_warning_names_the_topic_that_it_speaks_of(page_of):
    refunds = TICKETS.filter(theme="refund")["text"][:200]
    model = ts.ARTM(2, init="labels", max_iter=1).fit(refunds, ["First", "Second"] * 100)
    page = page_of(ts.Analysis(model, refunds))
    assert "First overlaps another topic" in findings_of(page)
    assert "much the same words as “Second”" in text_of(page, 'id="topic-0"', "</article>")
    meant = known_analysis().split(THEMES.index("refund"), 4)
    assert "much the same words" not in page_of(meant)


def test_many_documents_that_fit_no_topic_get_a_warning(page_of):
    texts = [*FEW["text"][:200], *(f"{text}, my order" for text in KAYAKS)]
    assert "fit no topic, where" in findings_of(page_of(ts.Analysis(known_model(), texts)))
    assert "fit no topic" not in findings_of(page_of(ts.Analysis(known_model(), FEW)))


def test_the_top_says_if_only_some_rows_of_a_file_were_read(page_of, tmp_path):
    FEW.write_csv(tmp_path / "in.csv")
    rows = ts.Corpus.read(tmp_path / "in.csv")
    page = page_of(ts.Analysis(known_model(), rows, where="channel=chat"))
    assert "Only the rows where channel=chat" in text_of(page, end="</header>")


def test_the_top_says_so_of_a_data_frame_too_and_after_reopening(page_of, tmp_path):
    ts.Analysis(known_model(), FEW, where="channel=chat").save(tmp_path / "results")
    page = page_of(ts.Analysis.open(tmp_path / "results"))
    assert "Only the rows where channel=chat" in text_of(page, end="</header>")


def test_a_category_adds_up_its_topics(page_of):
    analysis = known_analysis().categorise([1, 4], "Money")
    [(documents, share)] = analysis.categories()["documents", "share"].rows()
    assert f"Category: Money {documents} {share:.1%}" in text_of(page_of(analysis))


def test_all_holds_every_text_whole_and_masked(page_of):
    texts = [*FEW["text"][:200], "no comment", "My refund is late. " * 200 + "Ask a@b.example now"]
    page = text_of(page_of(ts.Analysis(known_model(), texts, quotes="all")))
    assert "This report holds the text of all 202 documents" in page
    assert all(text in page for text in texts[:-1] if not re.search(r"\d", text))
    assert texts[-1].replace("a@b.example", "[e-mail]") in page


def test_none_holds_no_part_of_a_text_nor_what_few_documents_have(page_of):
    footer = " Kind regards from Quilla Voss, sent from my tablet in the garden shed."
    texts = [text + footer * (n % 4 == 0) for n, text in enumerate(FEW["text"])]
    table = FEW.with_columns(
        text=pl.Series(texts),
        channel=FEW["channel"].clone().scatter(0, texts[0]),
        opened=FEW["opened"].cast(pl.String).scatter(1, 'Ring "Zorbex" back'),
    )
    columns = {"group_columns": "channel", "date_column": "opened"}
    analysis = ts.Analysis(ts.TopicModel(6, random_state=0), table, **columns)
    analysis = analysis.write_names(
        lambda brief: (
            brief["name"],
            brief["examples"][0] if "refund" in brief["words"] else "Ours.",
        )
    )
    assert "Zorbex" in page_of(analysis)
    page = page_of(analysis.with_quotes("none"))
    assert "This report quotes no text" in page
    assert "Ours." in page
    assert "Groups of under 5 are not shown: 1 of the " in page
    assert not runs(text_of(page)) & set().union(*map(runs, texts))
    assert not re.search("(?i)zorbex|quilla|<blockquote", page)


def test_none_numbers_a_topic_that_rests_on_few_documents(page_of):
    texts = [
        *FEW["text"][:100],
        *(f"Quilla Voss {verb} Zorbex" for verb in ("owns", "ran", "sold")),
    ]
    model = ts.ARTM(2, init="labels", max_iter=1, pipeline=ts.TextPipeline(min_df=1))
    model.fit(texts, [0] * 100 + [1] * 3)
    model.set_params(init=model.components_).fit(texts)  # Now it is named by its words.
    analysis = ts.Analysis(model, texts, quotes="none")
    assert re.search("quilla|voss|zorbex", analysis.topics()["name"][1])
    assert not re.search("(?i)quilla|voss|zorbex", page_of(analysis))
    assert "Addresses" in page_of(analysis.rename(1, "Addresses"))


@pytest.mark.parametrize("quotes", ["none", "some", "all"])
def test_odd_inputs_give_a_report(page_of, quotes):
    columns = {"group_columns": "channel", "date_column": "opened", "outcome_column": "stars"}
    table = FEW.head(60).with_columns(stars=pl.int_range(60) % 5)
    blank = ts.Analysis(known_model(), table.with_columns(text=pl.lit("")), **columns)
    assert "No document has a topic" in findings_of(page_of(blank.with_quotes(quotes)))
    one_topic = ts.Analysis(ts.LDA(1), table, **columns, passage_length=10, quotes=quotes)
    assert "100.0% of the passages." in findings_of(page_of(one_topic))
    tokens = ts.Analysis(ts.LDA(2), [text.split() for text in table["text"]], quotes=quotes)
    assert ("<blockquote>" in page_of(tokens)) == (quotes != "none")


def test_a_warning_keeps_its_column_and_loses_its_cells():
    warning = 'In the column "day", 2 cells are no dates, such as "say "hi"" and "x". They go.'
    expected = 'In the column "day", 2 cells are no dates, such as (not shown). They go.'
    assert without_cells(warning) == expected


def test_the_choice_is_kept_through_edits_and_for_next_month(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    FEW.head(200).write_csv("in.csv")

    def quotes_after(command, folder="out"):
        with pytest.raises(SystemExit, match="0"):
            main(command.split())
        return Path(folder, "report.html").read_text("utf-8").count("<blockquote>")

    assert quotes_after("fit in.csv -o out --model lda --topics 3 --quotes none") == 0
    assert quotes_after("rename out 0 Parcels") == 0
    assert quotes_after("apply out in.csv -o next", "next") == 0
    assert quotes_after("apply out in.csv -o next --out-of-core", "next") == 0
    assert quotes_after("report out --quotes all") >= 200
    assert quotes_after("undo out") >= 200
    assert quotes_after("apply out in.csv -o last --quotes none", "last") == 0
    assert 0 < quotes_after("report out --quotes some") < 50


def test_a_classifiers_report_can_do_without_text(page_of):
    table = FEW.head(120).with_columns(pl.col("team").shuffle(0))
    page = page_of(ts.Labelling(ts.TopicClassifier(random_state=0), table, "team", quotes="none"))
    assert "Labels to check" in page
    assert not runs(text_of(page)) & set().union(*map(runs, table["text"]))


def test_a_choice_that_cannot_be_met_is_refused_before_the_fit():
    with pytest.raises(ts.InputError, match='"none", "some" or "all"'):
        ts.Analysis(ts.TopicModel(), FEW, quotes="few")
    with pytest.raises(ts.InputError, match="cannot hold all text"):
        ts.LargeAnalysis(lambda: [ts.Corpus(FEW["text"])], quotes="all")
