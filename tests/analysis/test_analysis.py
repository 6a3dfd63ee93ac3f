import sys
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import topicsieve as ts
from ticket_analysis import THEMES, TICKETS, known_analysis, known_model, main_topics, with_rows
from topicsieve.analysis.methods import theme_facts
from topicsieve.errors import silenced


def test_documents_keep_their_rows_and_columns_and_agree_with_the_model():
    table, model = known_analysis().documents(), known_model()
    assert table.columns[: TICKETS.width + 2] == [*TICKETS.columns, "topic", "topic_name"]
    assert table[:, : TICKETS.width].equals(TICKETS)
    assert table["topic"].to_list() == model.assign(TICKETS["text"]).tolist()
    shares = table.select(model.get_feature_names_out().tolist()).to_numpy()
    # The table has five decimals.
    np.testing.assert_allclose(shares, model.transform(TICKETS["text"]), atol=5.1e-6)


def test_a_topic_has_one_number_and_one_size_in_every_table():
    analysis = known_analysis()
    topics = analysis.topics()
    assert_frame_equal(topics[:, :6], known_model().topics())
    sizes = np.bincount(main_topics(analysis)).tolist()
    for table in (topics, analysis.by_group(), analysis.by_period()):
        summed = table.group_by("topic", "name").agg(pl.sum("documents")).sort("topic")
        assert summed["documents"].to_list() == sizes
        assert summed["name"].to_list() == known_model().topic_names_
    examples = analysis.examples().join(analysis.documents(), left_on="document", right_on="ticket")
    assert examples["topic"].n_unique() == len(topics)
    assert (examples["topic"] == examples["topic_right"]).all()


def test_texts_are_read_once_for_the_fit_and_its_tables_and_once_to_apply():
    # With the numbers, no clause of one text is the whole of another.
    read, texts = Counter(), [f"{n} {text} {n}" for n, text in enumerate(TICKETS["text"][:1500])]
    pipeline = ts.TextPipeline(tokenizer=lambda text: read.update([text]) or text.split())
    model = ts.ARTM(3, max_iter=1, pipeline=pipeline, n_jobs=1)
    ts.Analysis(model, texts).documents()
    assert min(read[text] for text in texts) == 1  # A sample is read again, for the baseline.
    read.clear()
    ts.Analysis(model, texts).documents()
    assert {read[text] for text in texts} == {1}


def test_groups_show_a_planted_difference():
    login = known_analysis().by_group().filter(topic=THEMES.index("login"))
    chat, email = (login.filter(group=name).row(0, named=True) for name in ("chat", "email"))
    assert chat["low"] > 2 * email["high"]


def test_doubtful_documents_are_flagged_and_those_without_a_topic_count_nowhere():
    rows = with_rows(
        None,
        "it is",
        "zebra quartz",
        "my refund",
        "zebra quartz violin meadow sonnet glacier walrus parcel refund",
    )
    analysis = ts.Analysis(known_model(), rows)
    tail = analysis.documents().tail(5)
    assert tail["flag"].to_list() == [
        "no words",
        "no words",
        "no known word",
        "rests on one word",
        "fits no topic",
    ]
    assert (tail["topic"] == -1).to_list() == [True, True, True, False, False]
    assert analysis.topics()["documents"].sum() == len(rows) - 3
    assert analysis.flags.head(len(TICKETS)).null_count() > 0.96 * len(TICKETS)


def test_columns_named_like_ours_are_not_lost():
    table = TICKETS.head(50).with_columns(topic=pl.lit("mine"), input_topic=pl.lit("also mine"))
    with pytest.warns(ts.TopicSieveWarning, match='"topic" is kept as "input_input_topic"'):
        documents = ts.Analysis(known_model(), table).documents()
    assert documents["input_input_topic", "input_topic"].row(0) == ("mine", "also mine")
    assert documents["topic"].dtype.is_integer()


def test_search_finds_a_word_that_the_model_does_not_know():
    analysis = ts.Analysis(known_model(), with_rows("A WASP was in my parcel", "wasp"))
    assert "wasp" not in analysis.model.vocabulary_
    assert analysis.search("Wasp")["document"].to_list() == ["x0", "x1"]
    assert analysis.search("the parcel wasp")["document"].to_list() == ["x0"]
    assert analysis.search("hornet").is_empty()


def test_search_needs_no_accents_but_heeds_those_that_are_typed():
    analysis = ts.Analysis(known_model(), with_rows("A parcel for the café", "cafe", "한국 parcel"))
    assert analysis.search("cafe")["document"].to_list() == ["x0", "x1"]
    assert analysis.search("Café")["document"].to_list() == ["x0"]
    assert analysis.search("cafe parcel")["document"].to_list() == ["x0"]
    assert analysis.search("한국")["document"].to_list() == ["x2"]


def test_twins_and_empty_topics_are_warned_of():
    halves = [0 if theme != "refund" else 1 + row % 2 for row, theme in enumerate(TICKETS["theme"])]
    model = ts.ARTM(3, init="labels", max_iter=1, random_state=0).fit(TICKETS["text"], halves)
    assert ts.Analysis(model, TICKETS).topics()["warnings"].to_list()[1:] == ["twin", "twin"]
    assert known_analysis().topics()["warnings"].null_count() == len(THEMES)
    refunds = ts.Analysis(known_model(), TICKETS.filter(theme="refund")).topics()
    assert refunds["warnings"][0] == "empty"


def test_a_footer_makes_no_twins_no_misfits_and_no_likeness():
    footer = (
        " This message and its attachments are confidential, meant solely for the addressee. "
        "Notify the sender, delete every copy, respect our privacy policy, consider the "
        "environment before printing. Disclosure or distribution may be unlawful and prohibited."
    )
    signed = pl.col("text") + pl.when(pl.col("channel") == "email").then(pl.lit(footer))
    rows = TICKETS.head(1200).with_columns(signed.fill_null(pl.col("text")))
    analysis = ts.Analysis(ts.TopicModel(6, random_state=0), rows)
    assert "twin" not in analysis.topics()["warnings"]
    assert analysis.flags.null_count() > 0.96 * len(rows)
    found = analysis.similar(rows.filter(theme="invoice", channel="email")["ticket"][:3].to_list())
    assert set(found["theme"]) == {"invoice"}
    assert len(set(found["channel"])) == 3


def test_a_mixture_of_themes_is_called_a_catch_all():
    mixed = known_analysis().merge([0, 1, 2, 3, 4]).topics()
    assert mixed.filter(warnings="catch-all")["topic"].to_list() == [0]


def test_one_theme_in_many_wordings_is_no_catch_all():
    rng = np.random.default_rng(0)
    names, verbs = ["joke", "gag", "pun"], ["hear", "tell", "know"]
    jokes = [
        f"{rng.choice(verbs)} {rng.choice(names)} {rng.choice(['cats', 'dogs', 'dads', 'cows'])}"
        for _ in range(150)
    ]
    others = [f"{theme}{n % 3} {theme}{3 + n % 4}" for theme in "xyz" for n in range(30)]
    labels = [0] * 150 + [1] * 30 + [2] * 30 + [3] * 30
    model = ts.ARTM(4, init="labels", max_iter=2, random_state=0).fit(jokes + others, labels)
    first = ts.Analysis(model, jokes + others).topics().row(0, named=True)
    assert (first["documents"], first["warnings"]) == (150, None)
    assert first["coherence"] < 0


def test_the_methods_say_when_the_number_of_topics_is_at_its_limit(monkeypatch):
    model = ts.TopicModel(random_state=0).fit(TICKETS["text"].head(300))
    assert "At the limit" not in theme_facts(model)
    monkeypatch.setattr("topicsieve.analysis.methods.MAX_AUTO_TOPICS", len(model.components_))
    assert "resize gives more" in theme_facts(model)["At the limit"]
    assert "At the limit" not in theme_facts(model.resize(len(model.components_)))


def test_topics_of_noise_are_called_unstable_and_planted_ones_are_not():
    noise = ts.Analysis(ts.LDA(8, random_state=0), np.random.default_rng(0).poisson(0.3, (150, 90)))
    assert noise.with_stability(2).topics()["warnings"].str.contains("unstable").sum() >= 4
    planted = ts.Analysis(ts.TopicModel(8, random_state=0), TICKETS.head(500)).with_stability(2)
    assert planted.topics()["warnings"].str.contains("unstable").sum() <= 1


def test_two_seeds_can_share_a_word_and_the_methods_say_that_both_held():
    seeds = {"Late": ["parcel", "tracking", "late"], "Broken": ["parcel", "damaged", "broken"]}
    analysis = ts.Analysis(ts.TopicModel(8, seeds=seeds, random_state=0), TICKETS.head(600))
    commonest = analysis.documents().group_by("topic_name").agg(pl.col("theme").mode().first())
    assert {("Late", "late delivery"), ("Broken", "damaged item")} <= set(commonest.rows())
    assert all(analysis.methods()["Model"][f"Seed {name}"].startswith("held") for name in seeds)


def test_a_report_on_a_thousand_topics_can_still_go_by_mail(tmp_path):
    model = ts.ARTM(1000, max_iter=2, random_state=0)
    with silenced():
        ts.Analysis(model, TICKETS, date_column="opened").write_report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_bytes()
    assert page.count(b"<article") == 1000
    assert len(page) < 7_000_000


def test_stability_stays_with_a_topic_until_it_is_changed(tmp_path):
    analysis = ts.Analysis(ts.LDA(6, random_state=0), TICKETS.head(400)).with_stability(2)
    before = analysis.topics()["stability"].to_list()
    assert (
        before
        == ts.stability(analysis.model, analysis.corpus, n_resamples=2)["stability"].to_list()
    )
    analysis.rename(2, "Mine").merge([0, 1]).save(tmp_path)
    after = ts.Analysis.open(tmp_path).topics()["stability"].to_list()
    assert after == [None, before[5], *before[2:5]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group_columns": "region"}, 'no column "region"; it has ticket, opened'),
        ({"date_column": "channel"}, "no dates"),
        ({"date_column": "opened", "period": "decade"}, 'no period "decade"'),
        ({"period": "week"}, "needs a date column"),
    ],
)
def test_bad_columns_are_refused_before_the_fit(options, message):
    model = ts.LDA(3)
    with pytest.raises(ts.InputError, match=message):
        ts.Analysis(model, TICKETS, **options)
    assert not hasattr(model, "components_")


def test_pyldavis_gets_our_numbering_and_no_empty_document():
    arguments = ts.Analysis(known_model(), with_rows(None)).pyldavis_arguments()
    assert (arguments["sort_topics"], arguments["start_index"]) == (False, 0)
    np.testing.assert_allclose(arguments["topic_term_dists"], known_model().components_, atol=1e-6)
    assert len(arguments["doc_topic_dists"]) == len(arguments["doc_lengths"]) == len(TICKETS)
    assert arguments["term_frequency"].sum() == arguments["doc_lengths"].sum()


def test_pyldavis_finds_a_words_topics_although_its_script_counts_from_one(monkeypatch):
    def prepare(start_index, **_):  # The two tables of pyLDAvis 3.4 that hold topic numbers.
        topics = pd.Series([0, 1]) + start_index
        return SimpleNamespace(
            token_table=pd.DataFrame({"Topic": topics}),
            topic_coordinates=pd.DataFrame({"topics": topics}),
        )

    monkeypatch.setitem(sys.modules, "pyLDAvis", SimpleNamespace(prepare=prepare))
    picture = known_analysis().pyldavis()
    assert picture.topic_coordinates["topics"].tolist() == [0, 1]
    assert picture.token_table["Topic"].tolist() == [1, 2]


def test_a_report_is_not_written_over_the_input(tmp_path):
    TICKETS.head(50).write_csv(tmp_path / "in.csv")
    analysis = ts.Analysis(known_model(), ts.Corpus.read(tmp_path / "in.csv"))
    (tmp_path / "link.html").symlink_to(tmp_path / "in.csv")
    with pytest.raises(ts.InputError, match="would be overwritten"):
        analysis.write_report(tmp_path / "link.html")


def token_lists():
    return [text.lower().split() for text in TICKETS["text"].head(200)] + [[]]


@pytest.mark.parametrize(
    "make",
    [
        lambda: TICKETS["text"].head(200).to_list(),
        lambda: ts.Corpus(TICKETS.head(200), modalities={"tags": TICKETS["team"].head(200)}),
        token_lists,
        lambda: np.random.default_rng(0).poisson(0.4, (60, 30)),
    ],
    ids=["texts", "modalities", "tokens", "counts"],
)
def test_a_saved_analysis_opens_as_it_was(tmp_path, make):
    analysis = ts.Analysis(ts.LDA(4, random_state=0), make()).merge([0, 1])
    analysis.save(tmp_path / "first")
    ts.Analysis.open(tmp_path / "first").save(tmp_path / "second")
    for name in ("documents.csv", "topics.csv", "report.html", "model.topicsieve"):
        assert (tmp_path / "first" / name).read_bytes() == (tmp_path / "second" / name).read_bytes()
