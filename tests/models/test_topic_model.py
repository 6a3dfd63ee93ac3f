"""What `TopicModel` promises beyond the contract of all models."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from scipy import sparse

import topicsieve as ts
from benchmarks import cases, scoring
from planted import matched_distances, plant
from themed import BLOCK, as_texts, themed, worst_f1
from topicsieve.models.seed_topics import seed_table
from topicsieve.storage import archive
from topicsieve.themes import tuning

pytestmark = pytest.mark.filterwarnings("error::topicsieve.TopicSieveWarning")

COUNTS, THEMES = themed([500, 120, 40, 15])
TEXTS = as_texts(COUNTS)
FOOTER = " ".join(f"legal{number}" for number in range(60))


def fit(documents, n_topics=4, **settings):
    return ts.TopicModel(n_topics, random_state=0, **settings).fit(documents)


def words_of(theme, n=3):
    return [f"w{theme * BLOCK + offset}x" for offset in range(n)]


@pytest.fixture(scope="module")
def model():
    return fit(TEXTS)


def test_small_themes_keep_their_topics_where_plsa_loses_them(model):
    assert worst_f1(THEMES, model.assign(TEXTS)) > 0.95
    assert worst_f1(THEMES, ts.ARTM(4, random_state=0).fit(TEXTS).assign(TEXTS)) < 0.5


def test_new_documents_find_the_small_themes(model):
    counts, themes = themed([100, 100, 100, 100], seed=1)
    assert (model.assign(as_texts(counts)) == themes).mean() > 0.97


def test_topics_are_numbered_by_size(model):
    assert model.topics()["documents"].to_list() == [500, 120, 40, 15]


def test_large_theme_has_more_inner_topics_than_a_small_one(model):
    n_inner = np.bincount(model.inner_.topic)
    assert n_inner[0] > 4 > n_inner[3]


def test_row_order_changes_nothing(model):
    order = np.random.default_rng(0).permutation(len(TEXTS))
    np.testing.assert_array_equal(fit([TEXTS[row] for row in order]).components_, model.components_)


def test_threads_change_nothing():
    one, three = (fit(COUNTS, n_jobs=n) for n in (1, 3))
    np.testing.assert_array_equal(one.transform(COUNTS), three.transform(COUNTS))


@pytest.mark.parametrize("n_topics", [1, 2, 7])
def test_resized_model_has_the_sizes_that_its_transform_gives(model, n_topics):
    resized = model.resize(n_topics)
    table = resized.topics()
    assert table["documents"].to_list() == np.bincount(resized.assign(TEXTS)).tolist()
    assert table["documents"].is_sorted(descending=True)
    np.testing.assert_allclose(table["share"], resized.transform(TEXTS).mean(axis=0), atol=1e-5)
    assert (resized.n_topics, model.n_topics, model.n_topics_) == (n_topics, 4, 4)


def test_resizing_back_gives_the_same_topics_even_after_saving(model, tmp_path):
    model.resize(2).save(tmp_path / "two.topicsieve")
    np.testing.assert_array_equal(
        ts.load(tmp_path / "two.topicsieve").resize(4).components_, model.components_
    )


def test_resizing_beyond_the_inner_topics_says_what_to_do(model):
    with pytest.raises(ts.InputError, match="fit it again with n_topics=300"):
        model.resize(300)


def test_tree_lists_every_cut(model):
    tree = model.tree()
    assert tree.row(0)[:3] == (0, None, 1)
    assert len(tree) == 2 * len(model.inner_.topic) - 1
    for n in (2, 4, 6):
        branches = tree.filter((tree["first_at"] <= n) & (tree["last_at"] >= n))
        np.testing.assert_allclose(
            sorted(branches["share"]), sorted(model.resize(n).topic_shares_), atol=1e-6
        )
        assert set(branches["topic"]) - {None} <= {0, 1, 2, 3}
    children = tree.filter(tree["parent"] == 0)
    assert children["documents"].sum() == tree["documents"][0] == len(TEXTS)


def test_inner_topics_are_bounded_without_losing_a_theme(monkeypatch):
    monkeypatch.setattr(tuning, "SPARE_INNER", 6)
    monkeypatch.setattr(tuning, "MAX_INNER", 1)
    model = fit(COUNTS)
    assert len(model.inner_.topic) == 10
    assert worst_f1(THEMES, model.assign(COUNTS)) > 0.95


def test_copies_are_reported_and_get_no_topic():
    stock = " ".join(f"stock{number}" for number in range(40))
    model = fit([*TEXTS, *[f"{stock} {word}" for word in words_of(0, 20) * 3], TEXTS[5]])
    assert worst_f1(THEMES, model.assign(TEXTS)) > 0.95
    assert len(model.copies_) == 60
    assert any({5, len(TEXTS) + 60} == set(row) for row in model.copies_.rows())


def test_footer_is_reported_and_changes_no_topic():
    texts = [f"{text} {FOOTER}" if row % 2 else text for row, text in enumerate(TEXTS)]
    model = fit(texts)
    assert worst_f1(THEMES, model.assign(texts)) > 0.95
    assert model.passages_["documents"].to_list() == [len(TEXTS) // 2]
    assert set(model.passages_["words"][0].split(", ")) == set(FOOTER.split())
    assert "legal" not in " ".join(model.topics()["frequent_words"])
    np.testing.assert_allclose(model.transform(texts), model.transform(TEXTS), atol=0.02)
    assert model.assign([FOOTER])[0] >= 0


def test_huge_document_does_not_take_over_a_topics_words():
    huge = np.zeros((1, COUNTS.shape[1] + 5))
    huge[0, 2 * BLOCK : 3 * BLOCK], huge[0, -5:] = 3000, 200_000
    counts = sparse.vstack([sparse.hstack([COUNTS, np.zeros((len(THEMES), 5))]), huge], "csr")
    model = fit(counts)
    assert worst_f1(THEMES, model.assign(counts)[:-1]) > 0.9
    assert model.components_[:, -5:].sum(axis=1).max() < 0.35


@pytest.mark.parametrize("alpha", [0.1, 1])
def test_documents_that_mix_topics_give_them_up(alpha):
    data = plant(800, 6, 400, length=80, alpha=alpha)
    ours, lda = (
        m.fit(data.counts) for m in (ts.TopicModel(6, random_state=0), ts.LDA(6, random_state=0))
    )
    distance = matched_distances(ours.components_, data.topic_word).mean()
    assert distance < matched_distances(lda.components_, data.topic_word).mean() + 0.02


def test_auto_counts_planted_topics():
    assert fit(plant(500, 5, 300).counts, "auto").n_topics_ == 5


def test_auto_keeps_small_themes():
    model = fit(COUNTS, "auto")
    small = THEMES > 0
    assert worst_f1(THEMES[small] - 1, model.assign(COUNTS)[small]) > 0.95
    assert not set(model.assign(COUNTS)[small]) & set(model.assign(COUNTS)[~small])
    assert model.n_topics_ <= 12


@pytest.mark.parametrize(("n_topics", "expected"), [("auto", 1), (3, 3)])
def test_noise_is_called_noise(n_topics, expected):
    noise = np.random.default_rng(0).multinomial(40, np.full(300, 1 / 300), 400)
    with pytest.warns(ts.TopicSieveWarning, match="no more than by chance"):
        assert fit(noise, n_topics).n_topics_ == expected


def test_min_topic_size_joins_smaller_themes():
    model = fit(COUNTS, "auto", min_topic_size=30)
    assert model.topic_documents_.min() >= 30
    assert (
        worst_f1(
            (THEMES == 2).astype(int),
            (model.assign(COUNTS) == model.assign(COUNTS[THEMES == 2])[0]).astype(int),
        )
        > 0.8
    )


def test_min_topic_size_makes_the_search_look_closer(model):
    counts, themes = themed([500, 120, 6])
    closer = fit(counts, 3, min_topic_size=6)
    assert worst_f1(themes, closer.assign(counts)) > 0.9
    assert closer.smallest_visible_ <= 6 < model.smallest_visible_


def test_sizes_that_cannot_be_met_are_reported():
    with pytest.warns(ts.TopicSieveWarning, match="cannot be told from chance"):
        fit(COUNTS, min_topic_size=1)
    with pytest.warns(ts.TopicSieveWarning, match="under min_topic_size=300 documents"):
        fit(COUNTS, min_topic_size=300)


@pytest.mark.parametrize("sizes", [[2, 2], [3, 3, 2], [7, 5], [16, 9, 5]])
def test_tiny_corpora_get_their_themes(sizes):
    counts, themes = themed(sizes, length=80)
    assert worst_f1(themes, fit(counts, len(sizes)).assign(counts)) == 1


@pytest.mark.parametrize(
    "texts", [["apple pie"], ["apple pie"] * 5, ["apple", "pear", "plum"], ["pie", "", "pie tart"]]
)
def test_degenerate_corpora_give_as_many_topics_as_asked(texts):
    for n_topics in ("auto", *range(1, sum(map(bool, texts)) + 1)):
        with pytest.warns(ts.TopicSieveWarning):
            model = fit(texts, n_topics)
        assert model.n_topics_ == (1 if n_topics == "auto" else n_topics)
        np.testing.assert_allclose(model.components_.sum(axis=1), 1, rtol=1e-5)


def test_seed_keeps_a_part_that_would_have_been_absorbed(model):
    part = COUNTS[:, 7 * BLOCK : 8 * BLOCK].sum(axis=1).A1 > 0
    assert set(model.assign(TEXTS)[part]) == {0}
    seeded = fit(TEXTS, 5, seeds={"part": words_of(7, 5)})
    report = seeded.seeds_.row(0, named=True)
    assert report["held"]
    assert seeded.topic_names_[report["topic"]] == "part"
    assert worst_f1(part.astype(int), (seeded.assign(TEXTS) == report["topic"]).astype(int)) > 0.9
    assert report["documents"] == seeded.topic_documents_[report["topic"]]
    assert "part" in seeded.resize(2).topic_names_


def test_seeds_can_name_every_topic():
    seeds = {name: words_of(theme) for theme, name in enumerate("abcd")}
    model = fit(TEXTS, seeds=seeds)
    assert model.topic_names_ == list("abcd")
    assert (model.assign(TEXTS) == THEMES).mean() > 0.98
    with pytest.raises(ts.InputError, match="4 seeds need at least 4 topics"):
        model.resize(3)


def test_unknown_seed_words_are_named():
    with pytest.warns(ts.TopicSieveWarning) as caught:
        model = fit(TEXTS, seeds={"rare": ["W90X", "zebra"], "none": ["quagga"]})
    assert ["zebra" in str(caught[0].message), "quagga" in str(caught[1].message)] == [True, True]
    assert model.seeds_.select("topic", "held", "missing_words").rows() == [
        (3, True, "zebra"),
        (None, False, "quagga"),
    ]


def test_seed_whose_word_is_scattered_takes_no_document_without_it():
    texts = [f"{text} please" if row % 12 == 0 else text for row, text in enumerate(TEXTS)]
    model = fit(texts, 5, seeds={"polite": ["please"]})
    rows = np.flatnonzero(model.assign(texts) == model.seeds_["topic"][0])
    assert len(rows) > 0.8 * len(texts) / 12
    assert (rows % 12 == 0).all()


@pytest.mark.parametrize(("both", "advice"), [(18, "more topics"), (2, "more telling words")])
def test_advice_for_a_seed_depends_on_where_its_documents_went(both, advice):
    tree = SimpleNamespace(seed_counts=lambda topic, seed: (0, 300, 20, both))
    with pytest.warns(ts.TopicSieveWarning, match=advice):
        seed_table([("fraud", "")], tree, np.zeros(1, int))


def synonym_texts(n_documents, seed, *, mixed):
    """Three themes, each told in two dialects that share no word unless they are ``mixed``."""
    rng = np.random.default_rng(seed)
    themes = rng.integers(3, size=n_documents)
    dialects = rng.integers(2, size=(n_documents, 6 if mixed else 1))
    words = 40 * themes[:, None] + 20 * dialects + rng.integers(20, size=(n_documents, 6))
    return [" ".join(f"w{word}x" for word in row) for row in words], themes


def test_embeddings_join_what_words_cannot_and_transform_needs_none():
    texts, themes = synonym_texts(300, 0, mixed=False)
    vectors = np.eye(8)[themes] + np.random.default_rng(0).normal(2, 0.2, (300, 8))
    model = ts.TopicModel(3, random_state=0).fit(["", *texts], embeddings=[np.zeros(8), *vectors])
    new_texts, new_themes = synonym_texts(100, 1, mixed=False)
    assert worst_f1(new_themes, model.assign(new_texts)) > 0.95


def test_correlations_join_what_the_collection_cannot():
    texts, themes = synonym_texts(300, 0, mixed=False)
    links = ts.WordCorrelations().fit(synonym_texts(3000, 1, mixed=True)[0])
    assert worst_f1(themes, fit(texts, 3, correlations=links).assign(texts)) > 0.95
    assert worst_f1(themes, fit(texts, 3).assign(texts)) < 0.8


@pytest.mark.parametrize("stored", [False, True])
def test_small_theme_survives_sampling(stored, monkeypatch, tmp_path):
    monkeypatch.setattr(tuning, "MAX_DOCUMENTS", 450)
    counts, themes = themed([5000, 1500, 16], length=50)
    texts = [*as_texts(counts), *as_texts(counts[:1])]
    pl.DataFrame({"text": texts}).write_csv(tmp_path / "texts.csv")
    source = (
        ts.StoredCorpus.create(tmp_path / "texts.csv", tmp_path / "corpus") if stored else texts
    )
    model = fit(source, 3)
    assert worst_f1(themes, model.assign(texts)[:-1]) > 0.9
    assert model.topic_documents_.sum() == len(texts)
    assert (len(texts) - 1, 0) in model.copies_.rows()


@pytest.mark.parametrize(
    ("settings", "options", "message"),
    [
        ({"n_topics": "many"}, {}, 'a whole number or "auto"'),
        ({"n_topics": 0}, {}, "at least 1"),
        ({"n_topics": 1000}, {}, "cannot be learned from 675 documents"),
        ({"min_topic_size": 0.5}, {}, "must be a whole number"),
        ({"seeds": ["w1x"]}, {}, "None or a dict"),
        ({"seeds": {"a": []}}, {}, "needs at least one word"),
        ({"n_topics": 1, "seeds": {"a": "w1x", "b": "w40x"}}, {}, "2 seeds need at least"),
        ({"correlations": "links.topicsieve"}, {}, "must be a WordCorrelations"),
        ({"encoder": 3}, {}, "encoder of TopicModel must be"),
        ({"encoder_budget": 5}, {}, "encoder_budget must be a whole number of at least 128"),
        ({}, {"embeddings": np.ones((3, 8))}, "a row for each of the 675 documents"),
        ({}, {"embeddings": np.full((675, 8), np.nan)}, "Row 0 of the embeddings"),
        ({}, {"embeddings": TEXTS}, "array of numbers"),
        ({}, {"checkpoint": "file"}, "leave out the checkpoint"),
    ],
)
def test_bad_settings_get_one_sentence(settings, options, message):
    with pytest.raises(ts.InputError, match=message):
        ts.TopicModel(**settings).fit(TEXTS, **options)


@pytest.mark.parametrize(
    "damage",
    [
        lambda m: setattr(m, "inner_", replace(m.inner_, topic=m.inner_.topic + 1)),
        lambda m: setattr(m, "inner_", replace(m.inner_, word_weights=m.inner_.word_weights[1:])),
        lambda m: setattr(m, "tree_", replace(m.tree_, merges=m.tree_.merges + 1)),
        lambda m: setattr(m, "tree_", replace(m.tree_, isolation=m.tree_.isolation[1:])),
        lambda m: setattr(m, "inner_", replace(m.inner_, n_iter=10**9)),
        lambda m: setattr(m, "inner_", replace(m.inner_, centroids=m.inner_.components)),
    ],
)
def test_damaged_file_is_refused(model, damage, tmp_path):
    damaged = model.resize(4)
    damage(damaged)
    archive.save(damaged, tmp_path / "damaged.topicsieve")
    with pytest.raises(ts.InputError):
        ts.load(tmp_path / "damaged.topicsieve")


def test_rare_newsgroups_get_topics(shared):
    texts, themes = cases.load_case("news8")
    assert scoring.theme_f1(themes, fit(texts, 16).assign(texts)).mean() > 0.8


@pytest.mark.parametrize("n_topics", [5, "auto"])
def test_rare_themes_without_parts_are_kept_too(n_topics):
    rng, themes = np.random.default_rng(0), np.repeat(np.arange(5), [900, 300, 80, 25, 12])
    words = rng.dirichlet(np.full(1000, 0.05), 6)
    counts = rng.multinomial(60, 0.6 * words[themes] + 0.4 * words[-1])
    assert worst_f1(themes, fit(counts, n_topics).assign(counts)) > 0.95


def test_documents_on_a_cluster_give_the_same_topics(model):
    distributed = pytest.importorskip("distributed")
    settings = {"processes": False, "protocol": "inproc://", "dashboard_address": None}
    with distributed.Client(n_workers=2, threads_per_worker=1, **settings) as client:
        there = ts.TopicModel(4, random_state=0).fit(TEXTS, client=client)
    np.testing.assert_array_equal(there.components_, model.components_)
    assert there.topic_documents_.tolist() == model.topic_documents_.tolist()


def test_seed_for_a_rare_part_does_not_swell_with_its_neighbours():
    part = COUNTS[:, 9 * BLOCK : 10 * BLOCK].sum(axis=1).A1 > 0
    model = fit(TEXTS, 5, seeds={"part": words_of(9, 5)})
    assert 0 < model.seeds_["documents"][0] <= 1.2 * part.sum() < 50
