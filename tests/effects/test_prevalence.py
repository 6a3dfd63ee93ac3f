from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from scipy import sparse

from topicsieve.arrays import one_hot
from topicsieve.effects.formula import Design
from topicsieve.effects.prevalence import Effects, Prevalence
from topicsieve.effects.regression import Regression
from topicsieve.effects.words import group_words
from topicsieve.errors import InputError, TopicSieveWarning

N = 600
RNG = np.random.default_rng(0)
COLUMNS = pl.DataFrame(
    {
        "treated": RNG.integers(0, 2, N),
        "Age in years": RNG.uniform(20, 80, N),
        "agrees": RNG.choice(["Agree", "Disagree", "Strongly agree"], N),
        "day": [date(2024, 1, 1) + timedelta(int(n)) for n in RNG.integers(0, 700, N)],
        "town": RNG.choice(list("abcdefgh"), N),
        "weight": RNG.uniform(0.5, 3, N),
    }
)
AGE, TREATED = COLUMNS["Age in years"].to_numpy(), COLUMNS["treated"].to_numpy()
SHARES = np.column_stack(
    [
        0.2 + 0.1 * TREATED,
        0.1 + 0.2 * TREATED * (COLUMNS["agrees"] == "Agree").to_numpy(),
        0.1 + ((AGE - 50) / 60) ** 2,
    ]
) + RNG.normal(0, 0.01, (N, 3))


def effects(formula, columns=COLUMNS, matrix=SHARES, **options):
    items = pl.DataFrame({"topic": range(3), "name": ["first", "$second$", "third"]})
    prevalence = Prevalence(matrix, items, np.ones(N, bool), np.arange(N), "share")
    return Effects(prevalence, columns, formula, **options)


def test_effects_and_interactions_are_recovered_and_named():
    table = effects("~ treated * agrees").table
    found = table.drop_nulls("differs").filter(pl.col("topic") < 2)
    assert found["topic", "term", "differs"].rows() == [
        (0, "treated", "above"),
        (1, "treated:agrees[Agree vs Disagree]", "above"),
    ]
    assert found["estimate"].to_list() == pytest.approx([0.1, 0.2], abs=0.006)
    other = effects('factor(agrees, "Agree")').table["term"]
    assert other[1:3].to_list() == ["agrees[Disagree vs Agree]", "agrees[Strongly agree vs Agree]"]


@pytest.mark.parametrize("term", ["s(`Age in years`)", "s(age_in_years, 4)", "poly(age_in_years)"])
def test_a_curve_is_predicted_along_its_covariate(term):
    curve = effects(f"treated + {term}").predict("age in years").filter(topic=2)
    expected = 0.1 + ((curve["value"].to_numpy() - 50) / 60) ** 2
    assert len(curve) == 30
    np.testing.assert_allclose(curve["estimate"], expected, atol=0.01)


def test_predictions_average_over_the_other_covariates_with_the_weights():
    fitted = effects("treated * agrees", weight_column="weight")
    agreeing = np.average(COLUMNS["agrees"] == "Agree", weights=COLUMNS["weight"])
    overall = fitted.predict("treated").filter(topic=1)["estimate"].to_list()
    assert overall == pytest.approx([0.1, 0.1 + 0.2 * agreeing], abs=0.002)
    cells = fitted.predict("agrees", by="treated").filter(topic=1, by=1)
    assert cells["value"].to_list() == ["Disagree", "Agree", "Strongly agree"]
    assert cells["estimate"].to_list() == pytest.approx([0.1, 0.3, 0.1], abs=0.004)


def test_columns_saved_as_text_give_the_same_effects():
    formula = "treated + log(age_in_years) + day + numeric(agrees)"
    as_text = COLUMNS.cast(pl.String).with_columns(
        pl.col("Age in years", "weight").str.replace(".", ",", literal=True),
        day=COLUMNS["day"].dt.strftime("%d.%m.%Y"),
    )
    clean, saved = (effects(formula, one, weight_column="weight") for one in (COLUMNS, as_text))
    np.testing.assert_allclose(saved.table["estimate"], clean.table["estimate"])
    assert saved.predict("day")["value"][0] == COLUMNS["day"].min()


def test_rows_without_a_value_are_left_out_and_counted():
    columns = COLUMNS.with_columns(
        COLUMNS["treated"].cast(pl.String).scatter([0, 1], ["NA", ""]),
        COLUMNS["town"].clone().scatter([2, 4], [None, "NA"]),
        COLUMNS["weight"].clone().scatter(3, 0),
    )
    with pytest.warns(TopicSieveWarning, match="5 documents lack"):
        fitted = effects("treated", columns, cluster_column="town", weight_column="weight")
    assert (fitted.n_documents, fitted.n_clusters) == (N - 5, 8)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("open('made', 'w')", "cannot be read"),
        ("{open('made', 'w')}", "cannot be read"),
        ("I(open('made', 'w'))", "cannot be read"),
        ("s(weight, open('made', 'w'))", "cannot be read"),
        ("s(weight, \"open('made', 'w')\")", "needs an N"),
        ("factor(town, \"'), open('made', 'w'), ('\")", '"town" has no'),
        ("`open('made', 'w')`", "has no column"),
        ("weight.__class__", "has no column"),
        ("s(weight, degree=2)", "cannot be read|needs an N"),
        ("weight^2", r"poly\(x, 2\)"),
        ("weight**2", r"poly\(x, 2\)"),
        ("1:3 ~ treated", "before the ~"),
        ("treated +", "cannot be read"),
        ("treated town", "cannot be read"),
        ("treated (town)", "cannot be read"),
        ("(treated)(town)", "cannot be read"),
        ("1", "names no column"),
        ("*".join(["town"] * 20), "too long"),
        ("log(treated)", "no log"),
        ("s(town)", "no number"),
        ("treated + factor(treated)", "both for groups and for numbers"),
        ("weight + scale(weight)", "follow from the others"),
        ("factor(weight)", "600 values"),
    ],
)
def test_a_bad_formula_is_refused_and_runs_no_code(formula, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        effects(formula)
    assert not list(tmp_path.iterdir())


def test_a_column_of_texts_or_ids_is_no_covariate():
    texts = pl.DataFrame({"text": [f"answer {'x' * n}" for n in range(60)] + ["answer"] * 40})
    with pytest.raises(InputError, match="values in 100 documents"):
        Design("text", texts, np.ones(100, bool))


def test_a_term_that_rests_on_one_cluster_has_no_interval():
    with pytest.warns(TopicSieveWarning, match=r"one cluster.*town\[b vs a\]"):
        table = effects("treated + town", cluster_column="town").table
    assert set(table.drop_nulls("low")["term"]) == {"treated"}


def test_sparse_and_dense_agree_and_an_empty_topic_has_no_interval():
    members = one_hot(np.arange(N) % 2, 3)
    first, second = (effects("treated", matrix=one).table for one in (members, members.toarray()))
    assert first.equals(second)
    assert first["low"].is_null().to_list() == [False] * 4 + [True] * 2


def test_errors_agree_with_statsmodels_and_with_the_definition_of_cr2():
    from statsmodels.regression.linear_model import OLS, WLS

    x, y, weights = np.column_stack([np.ones(N), TREATED, AGE]), SHARES[:, 2:], COLUMNS["weight"]
    ours = Regression(x, y, np.ones(N), np.arange(N)).estimates(np.eye(3))
    np.testing.assert_allclose(ours.std_error[0], OLS(y, x).fit(cov_type="HC2").bse)
    weighted = Regression(x, y, weights.to_numpy(), np.arange(N)).estimates(np.eye(3))
    np.testing.assert_allclose(weighted.estimate[0], WLS(y, x, weights.to_numpy()).fit().params)

    clusters = np.repeat(range(5), [300, 150, 100, 49, 1])
    parts, rest = np.linalg.pinv(x)[1], np.eye(N) - x @ np.linalg.pinv(x)
    scores = []
    for rows in (clusters == n for n in range(5)):
        values, vectors = np.linalg.eigh(rest[np.ix_(rows, rows)])
        scores.append(parts[rows] @ (vectors / np.sqrt(values)) @ vectors.T @ rest[rows])
    y = y + 0.03 * clusters[:, None] ** 2
    residuals, together = (rest @ y).ravel(), (clusters[:, None] == clusters) - np.eye(N)
    rho = residuals @ together @ residuals / together.sum() / residuals.var()
    assert 0.1 < rho < 1
    gram = scores @ (np.eye(N) + rho * together) @ np.transpose(scores)
    ours = Regression(x, y, np.ones(N), clusters).estimates(np.eye(3))
    assert ours.std_error[0, 1] == pytest.approx(np.linalg.norm(scores @ y))
    assert ours.df[0, 1] == pytest.approx(np.trace(gram) ** 2 / np.sum(gram**2))


def test_intervals_cover_the_truth_with_few_unequal_clusters_and_weights():
    rng = np.random.default_rng(0)
    clusters = np.repeat(range(10), [200, 120, 80, 60, 40, 30, 30, 20, 10, 10])
    x = np.column_stack([np.ones(N), clusters % 2])
    y = rng.random((N, 1500)) < 0.1 * x[:, 1:] + rng.uniform(0.1, 0.3, (10, 1500))[clusters]
    found = Regression(x, y, COLUMNS["weight"].to_numpy(), clusters).estimates(np.eye(2)[1:])
    assert 0.92 <= np.mean((found.low <= 0.1) & (found.high >= 0.1)) <= 0.98


def test_weights_give_the_populations_effect_where_one_half_is_oversampled():
    responsive = np.arange(N) < 480  # Half of the population, and four fifths of the sample.
    chances = 0.2 + 0.4 * TREATED * responsive
    x = np.column_stack([np.ones(N), TREATED])
    y = np.random.default_rng(0).random((N, 800)) < chances[:, None]

    def coverage(weights):
        found = Regression(x, y, weights, np.arange(N)).estimates(np.eye(2)[1:])
        return np.mean((found.low <= 0.2) & (found.high >= 0.2))

    assert 0.92 <= coverage(np.where(responsive, 1000.0, 4000.0)) <= 0.98
    assert coverage(np.ones(N)) < 0.5


def test_a_rare_topics_absence_from_a_small_group_is_no_finding():
    x = np.column_stack([np.ones(N), np.arange(N) < 20])
    found = Regression(x, (np.arange(N) >= N - 25)[:, None], np.ones(N), np.arange(N))
    found = found.estimates(np.eye(2)[1:])
    assert abs(found.estimate) > 4 * found.std_error
    assert found.p_value > 0.2
    assert found.high > 0


def test_plots_show_the_tables():
    fitted = effects("treated * agrees + s(day, 3)")
    forest = fitted.plot(topics=[0, 1]).axes[0]
    drawn = np.sort(forest.collections[-1].get_offsets()[:, 0])
    assert forest.get_title("left") == "treated"
    assert drawn.tolist() == fitted.table.filter(term="treated")["estimate"][:2].sort().to_list()
    curve = fitted.plot("day", by="agrees", topics=[1]).axes[0].lines[1].get_ydata()
    expected = fitted.predict("day", "agrees").filter(topic=1, by="Agree")["estimate"]
    assert curve.tolist() == expected.to_list()
    with pytest.raises(InputError, match="from 0 to 2"):
        fitted.plot("agrees", topics=[7])


def words_found(rates, clusters=None):
    groups, topics = np.arange(400) % 2, np.arange(400) // 200
    counts = np.random.default_rng(0).random((400, 300)) < rates(groups, topics)
    rows = np.arange(400) if clusters is None else clusters
    found = group_words(
        sparse.csr_matrix(counts[rows], dtype=np.float32),
        one_hot(topics[rows], 2),
        groups[rows],
        rows,
    )
    return found["item", "group", "word"].rows()


def test_a_groups_own_word_is_found_in_its_topic_only():
    def rates(groups, topics):
        return 0.1 + 0.5 * np.outer((groups == 1) & (topics == 0), np.arange(300) == 7)

    assert words_found(rates) == [(0, 1, 7)]


def test_neither_longer_texts_nor_copies_make_a_word_differ():
    assert words_found(lambda groups, _: (0.1 + 0.3 * groups)[:, None]) == []
    assert words_found(lambda *_: 0.1, np.repeat(np.arange(400), 10)) == []
