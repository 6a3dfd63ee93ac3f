"""What is made to be sent holds no private number or address, and no word that it does not show."""

import random
import re
from pathlib import Path

import polars as pl
import pytest

import topicsieve as ts
from ticket_analysis import TICKETS, known_model
from topicsieve.analysis.methods import settings
from topicsieve.cli.search import show_documents
from topicsieve.tables.input_rows import masked_beginnings
from topicsieve.tables.quoting import masked_start

pytestmark = pytest.mark.filterwarnings("ignore::topicsieve.TopicSieveWarning")

CARD, PHONE, ADDRESS = "4111 8734 9265 7713", "(212) 555-8734", "quilla.voss@zorbex.example"
# Even a part of one of them is a leak.
TRACES = re.compile(r"4111 ?8|8734 ?9|9265 ?7|555-8|quilla|zorbex")
SIGNATURE = f" My card is {CARD}. Call {PHONE} or write to {ADDRESS} about E404."
SIGNED = TICKETS.head(600).with_columns(
    ticket=pl.format("quilla{}@zorbex.example", pl.int_range(600)),
    text=pl.col("text") + pl.Series([SIGNATURE, "", ""] * 200),
    agent=pl.format("quilla{}@zorbex.example", pl.int_range(600) % 3),
)


def cells(table):
    return " ".join(map(str, table.select(pl.col(pl.String)).rows()))


@pytest.mark.parametrize("tokenizer", [None, str.split], ids=["our words", "whole tokens"])
@pytest.mark.parametrize("passage_length", [None, 12])
def test_only_the_users_own_rows_hold_private_text(tmp_path, tokenizer, passage_length):
    SIGNED.write_csv(tmp_path / f"{ADDRESS}.csv")
    model = ts.TopicModel(
        5, seeds={"Cards": ["card", ADDRESS]}, pipeline=ts.TextPipeline(tokenizer=tokenizer),
        random_state=0,
    )  # fmt: skip
    corpus = ts.Corpus.read(tmp_path / f"{ADDRESS}.csv")
    analysis = ts.Analysis(model, corpus, group_columns="agent", passage_length=passage_length)
    analysis = analysis.add_similar(analysis.search("refund")["document"][:3].to_list())
    analysis = analysis.rename(0, f"Ask {ADDRESS}").categorise(0, PHONE)
    analysis.save(tmp_path / "results")

    for name in ("report.html", "topics.csv", "groups.csv", "categories.csv"):
        # The digits of a share may by chance be those of a card.
        written = re.sub(r",0\.\d+", ",", (tmp_path / "results" / name).read_text("utf-8"))
        assert not TRACES.findall(written), name
    assert not TRACES.findall(cells(analysis.examples()) + analysis._repr_html_())
    assert not TRACES.findall(analysis.model._repr_html_())
    assert analysis.documents()[:, : SIGNED.width].equals(corpus.table)
    if passage_length is None:
        assert "Call [number] or write to [e-mail] about E404" in cells(analysis.examples())


def test_private_groups_stay_apart_and_can_be_looked_up(tmp_path):
    analysis = ts.Analysis(known_model(), SIGNED, group_columns="agent")
    analysis.save(tmp_path / "results")
    written = pl.read_csv(tmp_path / "results" / "groups.csv")
    assert set(written["group"]) == {f"[e-mail] of row {row}" for row in (1, 2, 3)}
    own = analysis.by_group().filter(group=SIGNED["agent"][1])
    assert written.filter(group="[e-mail] of row 2")["documents"].equals(own["documents"])


def test_an_address_as_an_id_is_shown_by_an_alias_that_works_as_an_id(capsys):
    analysis = ts.Analysis(known_model(), SIGNED)
    show_documents(analysis, analysis.search("refund"))
    assert not TRACES.findall(capsys.readouterr().out)
    aliases = analysis.examples()["document"][:3].to_list()
    ids = [SIGNED["ticket"][int(alias.split()[-1]) - 1] for alias in aliases]
    assert analysis.similar(aliases).equals(analysis.similar(ids))


def test_a_card_number_as_an_id_is_not_in_the_report(tmp_path):
    table = TICKETS.head(300).with_columns(ticket=4111873492650000 + pl.int_range(300))
    ts.Analysis(known_model(), table).write_report(tmp_path / "report.html")
    assert not TRACES.findall((tmp_path / "report.html").read_text("utf-8"))


@pytest.mark.parametrize("in_batches", [False, True])
def test_a_word_of_an_unquoted_document_is_nowhere_in_the_report(tmp_path, in_batches):
    rng = random.Random(0)
    secrets = ["".join(rng.choices("bcdfghjklmnpqrstvwxz", k=9)) for _ in range(600)]
    table = TICKETS.head(600).with_columns(pl.col("text") + " " + pl.Series(secrets))
    model = ts.TopicModel(6, random_state=0).fit(table["text"])
    if in_batches:
        ts.LargeAnalysis(lambda: [ts.Corpus(table["text"])]).save(model, tmp_path / "results")
    else:
        ts.Analysis(model, table).save(tmp_path / "results")
    page = (tmp_path / "results" / "report.html").read_text("utf-8")
    quotes = " ".join(re.findall(r'<p dir="auto">.*?</p>', page, re.DOTALL))
    quoted = {secret for secret in secrets if secret in quotes}
    assert 0 < len(quoted) <= 8 * 6 + len(model.subtopics())
    assert {secret for secret in secrets if secret in page} == quoted


@pytest.mark.parametrize("private", [CARD, CARD.replace(" ", "\n\n"), PHONE, ADDRESS])
def test_no_cut_leaves_a_part_of_a_number(private):
    texts = [f"{'a ' * n}{private} {'and so on ' * 60}" for n in range(0, 340, 2)]
    assert not TRACES.findall(" ".join(masked_beginnings(ts.Corpus(texts), range(len(texts)))))
    for length in (10, 200):
        starts = [masked_start(text, length) for text in texts]
        assert not re.findall(r"\d|qui", " ".join(starts))
    sparse = [f"hello{' ' * n}{private} {' ' * 500}." for n in range(380, 460)]
    assert not re.findall(r"\d|qui", " ".join(masked_start(text, 40) for text in sparse))


def test_news_quotes_nothing_private():
    model = ts.LDA(4, pipeline=ts.TextPipeline(tokenizer=str.split), random_state=0)
    texts = [f"{ADDRESS} {CARD} wasp nest hornet sting {n % 4}" for n in range(40)]
    news = ts.Analysis(model.fit(TICKETS["text"][:500]), [*TICKETS["text"][500:900], *texts]).news()
    assert "[e-mail] [number] wasp" in cells(news.themes)
    assert not TRACES.findall(cells(news.themes) + cells(news.unknown_words))


def test_the_methods_record_lists_no_dropped_word_and_no_folder(tmp_path):
    texts = TICKETS["text"].head(300) + " Regards, Quilla"
    model = ts.LDA(3, pipeline=ts.TextPipeline(drop_words=["quilla", "voss"]), random_state=0)
    analysis = ts.Analysis(model, texts)
    analysis.write_report(tmp_path / "report.html")
    record = analysis.methods()
    assert "drop_words=<2 not shown>" in record["Text"]["Settings"]
    assert not TRACES.findall(str(record) + cells(analysis.topics().drop("example")))
    assert "voss" not in (tmp_path / "report.html").read_text("utf-8")
    for path in (Path("/home/quilla/lists/a.txt"), "~/quilla/a.txt", r"C:\Users\quilla\a.txt"):
        assert "stop_words='a.txt'" in settings(ts.TextPipeline(stop_words=path))
    assert "random_state=4111873492" in settings(ts.LDA(random_state=4111873492))


def test_a_classifiers_report_quotes_nothing_private(tmp_path):
    labels = SIGNED.with_columns(team=pl.col("agent").shuffle(0))
    ts.Labelling(ts.TopicClassifier(random_state=0), labels, "team").write_report(tmp_path / "r")
    page = (tmp_path / "r").read_text("utf-8")
    assert "Labels to check" in page
    assert not TRACES.findall(page)
