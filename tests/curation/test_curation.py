from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import topicsieve as ts
from benchmarks import cases
from ticket_analysis import (
    HOSTS,
    THEMES,
    TICKETS,
    best_f1,
    known_analysis,
    known_model,
    main_topics,
)

BEFORE = main_topics(known_analysis())
LATER = ts.datasets.support_tickets(1500, random_state=1)


def examples_of(theme):
    return TICKETS.filter(theme=theme)["ticket"].head(3).to_list()


@pytest.fixture(scope="module")
def curated():
    analysis = known_analysis().rename(2, "Logins").split("Logins").merge([1, 4], "Money")
    return analysis.add_similar(examples_of("battery overheats"), "Batteries").drop(8)


def test_renaming_changes_only_the_name_and_only_in_the_new_analysis():
    renamed = known_analysis().rename(1, "  Refunds ")
    assert (
        renamed.topics()["name"][1]
        == renamed.documents().filter(topic=1)["topic_name"][0]
        == "Refunds"
    )
    assert (main_topics(renamed) == BEFORE).all()
    assert known_model().topic_names_[1] != "Refunds"


def test_merging_adds_shares_and_renumbers_only_the_last_topic():
    merged = known_analysis().rename(4, "Payments").merge(["payments", 1])
    old, new = (model.transform(LATER["text"]) for model in (known_model(), merged.model))
    expected = old[:, [0, 1, 2, 3, 9, 5, 6, 7, 8]]
    expected[:, 1] += old[:, 4]
    np.testing.assert_allclose(new, expected, atol=1e-6)
    assert merged.model.topic_names_[1] == "Payments"
    assert merged.model.topic_names_[4] == known_model().topic_names_[9]
    assert {"refund", "declined"} <= set(merged.model.topics(30)["words"][1].split(", "))


def test_the_documents_of_a_dropped_topic_do_not_swell_the_others():
    dropped = known_analysis().drop(9)
    after, theirs = dropped.documents(), BEFORE == 9
    assert (after["topic"].to_numpy()[~theirs] == BEFORE[~theirs]).all()
    assert after.filter(theirs)["flag"].eq_missing("topic dropped").mean() > 0.9
    mixed = "VAT invoice, company invoice PDF. Card declined at checkout."
    assert known_model().assign([mixed]).tolist() == [9]
    assert dropped.model.assign([mixed]).tolist() == [4]


@pytest.mark.parametrize("theme", HOSTS)
def test_splitting_uncovers_a_rare_theme_and_moves_nothing_else(theme):
    host = THEMES.index(HOSTS[theme])
    divided = known_analysis().split(host)
    after = main_topics(divided)
    assert best_f1(BEFORE, theme) < 0.2 < 0.85 < best_f1(after, theme)
    assert best_f1(divided.model.assign(LATER["text"]), theme, LATER) > 0.8
    assert (after[host != BEFORE] == BEFORE[host != BEFORE]).all()
    assert set(after[host == BEFORE]) == {host, *range(len(THEMES), len(divided.topics()))}


def test_a_part_that_is_most_of_its_topic_keeps_its_name():
    mixed = known_analysis().merge([1, 9])
    divided = mixed.split(1, 2).topics()
    assert divided["documents"][1] > 0.9 * mixed.topics()["documents"][1]
    assert divided["name"][1] == mixed.topics()["name"][1]
    assert "invoice" in divided["words"][-1]


def test_a_part_that_was_split_off_fits_its_topic_and_is_no_news_when_it_surges():
    divided = known_analysis().split(0)
    lockers = ts.datasets.support_tickets(6000, random_state=2).filter(theme="parcel locker")
    surge = pl.concat([lockers, LATER.head(200)])
    before, after = (ts.Analysis(m, surge).news() for m in (known_model(), divided.model))
    flagged = [
        (n.documents["flag"][: len(lockers)] == "fits no topic").sum() for n in (before, after)
    ]
    assert flagged[0] > len(lockers) / 2 > 5 * flagged[1]
    assert after.themes.is_empty()


def test_a_large_topic_splits_into_themes_that_share_most_of_their_words():
    rng = np.random.default_rng(0)
    jargon, themes = np.full(1500, 1 / 1500), np.repeat([0, 1, 2, 3], [500, 500, 500, 900])
    words = np.zeros((4, 3090))
    words[:3, :1500], words[3, 1500:3000] = 0.92 * jargon, jargon
    words[:3, 3000:] = np.kron(np.eye(3), np.full(30, 0.08 / 30))
    counts = rng.multinomial(60, words[themes])
    model = ts.ARTM(2, init="labels", max_iter=1).fit(counts, themes == 3)
    parts = main_topics(ts.Analysis(model, counts).split(0))
    right = sum(np.bincount(themes[parts == part]).max() for part in np.unique(parts))
    assert right > 0.9 * len(themes)


def test_a_topic_of_short_requests_splits_into_its_intents(shared):
    texts, intents = cases.load_case("intents30")
    analysis = ts.Analysis(ts.TopicModel(6, random_state=0), texts)
    for topic in range(6):
        with suppress(ts.InputError):  # A topic may be a single intent already.
            analysis = analysis.split(topic)
    parts = pl.DataFrame({"part": main_topics(analysis), "intent": intents})
    commonest = parts.group_by("part", "intent").len().group_by("part").agg(pl.max("len"))
    assert commonest["len"].sum() > 0.75 * len(texts)


def test_a_split_draws_on_the_models_correlations_and_does_not_save_them_twice(monkeypatch):
    links = ts.WordCorrelations().fit(LATER["text"])
    model = ts.TopicModel(3, correlations=links, random_state=0)
    analysis, used, fit = ts.Analysis(model, TICKETS.head(400)), [], ts.TopicModel.fit
    monkeypatch.setattr(ts.TopicModel, "fit", lambda m, X: used.append(m.correlations) or fit(m, X))
    n_parts = len(model.subtopics().filter(topic=2)) + 1  # More than the tree can give.
    divided = analysis.split(2, n_parts).model
    assert (set(used), divided.edits_[0].part_model.correlations) == ({links}, None)
    assert set(divided.assign(LATER["text"])) >= {0, 1, 2, 3}


def test_splitting_takes_a_number_of_parts_and_undoes_a_merge():
    divided = known_analysis().merge([1, 4, 6], "Mixed").split("Mixed", 3)
    assert len(divided.topics()) == len(THEMES)
    assert divided.model.topic_names_[1] == "Mixed"
    assert min(best_f1(main_topics(divided), THEMES[topic]) for topic in (1, 4, 6)) > 0.9


@pytest.mark.parametrize("theme", HOSTS)
def test_three_examples_find_a_rare_theme_now_and_later(theme):
    found = known_analysis().similar(examples_of(theme))
    assert best_f1(TICKETS["ticket"].is_in(found["ticket"].to_list()).to_numpy(), theme) > 0.85
    assert found["similarity"].is_sorted(descending=True)
    kept = known_analysis().add_similar(examples_of(theme), "Rare")
    assert set(kept.documents().filter(topic_name="Rare")["ticket"]) == set(found["ticket"])
    assert best_f1(kept.model.assign(LATER["text"]) == len(THEMES), theme, LATER) > 0.8


def test_what_a_kept_topic_leaves_of_another_is_marked_as_a_remnant():
    hosts = known_analysis().documents().filter(topic=1)["ticket"]
    kept = known_analysis().add_similar(set(hosts[:20]), "Most", int(0.8 * len(hosts)))
    for analysis, remnants in ((kept, [1]), (kept.merge([1, "Most"]), []), (kept.undo(), [])):
        marked = analysis.topics().filter(pl.col("warnings").str.contains("remnant"))
        assert marked["topic"].to_list() == remnants


def test_the_number_of_similar_documents_can_be_given():
    assert len(known_analysis().similar(examples_of("refund"), 40)) == 40


def test_edits_are_saved_with_the_model_and_keep_its_promises(curated, tmp_path):
    curated.model.save(tmp_path / "model")
    model, texts = ts.load(tmp_path / "model"), TICKETS["text"]
    assert model.topics().equals(curated.model.topics())
    assert (model.assign(texts) == main_topics(curated)).all()
    shares = model.transform(texts)
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    np.testing.assert_allclose(model.components_.sum(axis=1), 1, rtol=1e-5)
    assert all((model.transform(texts[row : row + 1]) == shares[row]).all() for row in range(30))
    assert model.assign([""]).tolist() == [-1]
    assert len(curated.methods()["Edits"]) == 5


def test_an_edit_that_moves_nothing_leaves_the_score():
    model = ts.TopicModel(6, random_state=0)
    renamed = ts.Analysis(model, TICKETS.head(400)).rename(0, "Mine").categorise(1, "Some").model
    assert renamed.score(LATER["text"][:200]) == pytest.approx(model.score(LATER["text"][:200]))


def test_a_made_up_name_is_made_anew_and_a_given_one_stays():
    twice = known_analysis().merge([8, 9]).merge([0, 8])
    assert "invoice" not in twice.model.topic_names_[0]
    assert known_analysis().merge([8, 9], "Odd").merge([0, 8]).model.topic_names_[0] == "Odd"


def test_a_category_keeps_its_members_and_adds_up_their_sizes(tmp_path):
    known_analysis().categorise([1, 4], "Money").categorise(9, " money").save(tmp_path)
    analysis = ts.Analysis.open(tmp_path)
    assert (main_topics(analysis) == BEFORE).all()
    inside = np.isin(BEFORE, [1, 4, 9])
    [money] = analysis.categories().to_dicts()
    assert (money["category"], money["topics"]) == ("Money", [1, 4, 9])
    assert money["share"] == inside.mean()
    assert (analysis.documents()["topic_category"].is_not_null().to_numpy() == inside).all()
    assert pl.read_csv(tmp_path / "categories.csv").row(0)[:3] == ("Money", "1, 4, 9", inside.sum())
    assert "category" not in analysis.categorise([1, 4, 9], None).topics()


def test_a_category_follows_its_topics_through_other_edits():
    analysis = known_analysis().categorise([2, 9], "Accounts").drop(3)
    assert analysis.categories()["topics"].to_list() == [[2, 3]]
    divided = analysis.split(2, 2)
    assert sorted(divided.categories()["topics"][0]) == [2, 3, 9]
    assert divided.categories()["documents"].equals(analysis.categories()["documents"])
    assert analysis.merge([0, 3]).topics()["category"][0] == "Accounts"


def test_undo_takes_back_one_edit_at_a_time(curated):
    assert curated.drop(0).undo().documents().equals(curated.documents())
    assert known_analysis().rename(0, "Late").undo().model is known_model()


def test_a_file_whose_edits_do_not_fit_is_refused(tmp_path):
    model = known_analysis().merge([0, 1]).model
    model.edits_ = [replace(model.edits_[0], members=[0, 99])]
    model.save(tmp_path / "model")
    with pytest.raises(ts.InputError, match="not a whole topicsieve file"):
        ts.load(tmp_path / "model")


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        (lambda a: a.rename(10, "x"), "from 0 to 9"),
        (lambda a: a.rename(-1, "x"), "no topic"),
        (lambda a: a.rename(0, " "), "cannot be empty"),
        (lambda a: a.rename(0, "Same").rename(1, "same"), "already called"),
        (lambda a: a.rename(0, None), "cannot be empty"),
        (lambda a: a.merge([3, "3"]), "two different topics"),
        (lambda a: a.drop(range(10)), "leave at least one"),
        (lambda a: a.split(9, 500), "documents"),
        (lambda a: a.similar(["123"]), 'No documents have the id "123"; .* "00001"'),
        (lambda a: a.categorise([], "x"), "at least one topic"),
        (lambda a: a.categories(), "categorise first"),
        (lambda a: a.undo(), "nothing to undo"),
        (lambda a: a.rename(0, "x").model.fit(["a b"]), "cannot be fitted again"),
    ],
)
def test_a_bad_request_is_explained(request_, message):
    with pytest.raises(ts.InputError, match=message):
        request_(known_analysis())


def test_a_topic_of_identical_documents_is_not_split():
    same = pl.DataFrame({"text": ["I need a VAT invoice for my company."] * 40})
    with pytest.raises(ts.InputError, match="no smaller themes"):
        ts.Analysis(known_model(), same).split(9)


def test_a_merge_says_so_if_it_takes_a_topic_into_a_category():
    merged = known_analysis().categorise(3, "Money").merge([0, 3], "Both").model
    assert merged.topic_categories_[0] == "Money"
    assert merged.edits_[-1].note.endswith('as "Both", in the category "Money".')
