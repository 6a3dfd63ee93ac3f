import polars as pl
import pytest

import topicsieve as ts
from benchmarks import cases, corpora
from ticket_analysis import TICKETS, best_f1, known_analysis

NEXT = ts.datasets.support_tickets(600, next_month=True)


@pytest.fixture(scope="module")
def model():
    return ts.TopicModel(20, random_state=0).fit(TICKETS["text"])


def test_a_new_theme_is_found_with_its_documents_and_words(model):
    news = ts.Analysis(model, NEXT).news()
    [theme] = news.themes.to_dicts()
    assert "customs" in theme["words"]
    members = (news.documents["new_theme"] == theme["name"]).fill_null(False).to_numpy()
    assert best_f1(members, "customs fee", NEXT) > 0.9
    assert news.documents.filter(theme="customs fee")["flag"].is_not_null().mean() > 0.9
    assert news.unknown_words["word"][0] == "customs"
    assert news.unknown_share == pytest.approx(model.pipeline_.unknown_share(NEXT["text"]), rel=0.1)


@pytest.mark.parametrize("seed", range(3))
def test_a_new_theme_takes_no_unrelated_document(shared, seed):
    reviews = [row["text"] for row in corpora.read("app_reviews")]
    planted = [f"That customs tariff broker demanded import duty, {n} times" for n in range(14)]
    model = ts.TopicModel(random_state=seed, n_jobs=1).fit(reviews[::3])
    themes = ts.Analysis(model, [*reviews[1::9], *planted]).news().themes
    assert themes.filter(pl.col("words").str.contains("tariff"))["documents"].to_list() == [14]


def test_more_of_the_same_is_no_news(model):
    news = ts.Analysis(model, NEXT.filter(pl.col("theme") != "customs fee")).news()
    assert news.themes.is_empty()
    assert news.unknown_share < 0.001
    assert (news.topics["now"] - news.topics["in_fit"]).abs().max() < 0.06


def test_an_old_topic_that_surges_is_no_news(model):
    later = ts.datasets.support_tickets(3000, random_state=5)
    surge = pl.concat([later.filter(theme="wrong size"), later.head(100)])
    assert ts.Analysis(model, surge).news().themes.is_empty()


def test_a_new_word_in_every_theme_is_no_theme(model):
    ordinary = NEXT.filter(pl.col("theme") != "customs fee")["text"]
    dated = [text + " Sent in Frimaire." * (row % 3 == 0) for row, text in enumerate(ordinary)]
    news = ts.Analysis(model, dated).news()
    assert "frimaire" in news.unknown_words["word"]
    assert news.themes.is_empty()


@pytest.mark.parametrize("cut", [slice(None), slice(90)], ids=["articles", "openings"])
def test_a_small_model_flags_few_ordinary_texts_and_most_of_another_field(cut, tmp_path):
    texts = [text[cut] for text in ts.datasets.scipy_docstrings().texts]
    ts.TopicModel(8, random_state=0).fit(texts[::4]).save(tmp_path / "model")
    model = ts.load(tmp_path / "model")
    news = ts.Analysis(model, texts[1::4] + texts[2::4]).news()
    assert news.documents["flag"].eq_missing("fits no topic").mean() < 0.07
    foreign = ts.Analysis(model, TICKETS["text"].head(200)).flags
    assert foreign.is_in(["fits no topic", "no known word"]).sum() > 100


@pytest.mark.parametrize(("name", "n_fitted"), [("gnad_de", 483), ("clinc150", 3000)])
def test_few_ordinary_german_articles_or_short_requests_are_flagged(shared, name, n_fitted):
    texts = cases.draw(corpora.read(name), None)[0]
    model = ts.TopicModel(random_state=0).fit(texts[:n_fitted])
    assert ts.Analysis(model, texts[-500:]).flags.eq_missing("fits no topic").mean() < 0.07


def test_a_model_without_a_baseline_says_so_and_still_finds_a_new_theme():
    model = ts.LDA(15, random_state=0).partial_fit(TICKETS["text"])
    with pytest.warns(ts.TopicSieveWarning, match="partial_fit"):
        news = ts.Analysis(model, NEXT).news()
    assert "fits no topic" not in news.documents["flag"]
    assert "customs" in news.themes["words"][0]


def test_a_new_theme_that_is_kept_as_a_topic_is_no_longer_new(model):
    examples = NEXT.filter(theme="customs fee")["ticket"].head(3).to_list()
    news = ts.Analysis(model, NEXT).add_similar(examples, "Customs").news()
    kept = news.documents.filter(topic_name="Customs")
    assert kept["new_theme"].null_count() == len(kept) >= 3
    assert "fits no topic" not in kept["flag"]


def test_a_dropped_topic_does_not_come_back_as_news():
    news = ts.Analysis(known_analysis().drop(1).model, TICKETS.head(500)).news()
    assert not news.themes["words"].str.contains("refund").any()


@pytest.mark.parametrize(
    "texts", [["zebra"], [None] * 9, ["the same words"] * 9, list("abcdefghi")]
)
def test_a_file_with_next_to_nothing_keeps_its_rows(model, texts):
    assert ts.Analysis(model, texts).news().documents["topic"].to_list() == [-1] * len(texts)
