import numpy as np
import polars as pl
import pytest
from scipy.stats import false_discovery_control

from topicsieve.findings import decision
from topicsieve.findings.decision import FALSE_DISCOVERY_RATE, decide
from topicsieve.findings.indicators import Indicators, find_clusters

TOPICS = Indicators.of(np.arange(20), list("abcdefghijklmnopqrst"))


def family(question, p_values):
    table = pl.DataFrame({"item": range(len(p_values)), "log_p": np.log(p_values)})
    return decision.Tests(question, 1, table)


def test_one_family_is_decided_by_benjamini_and_hochberg():
    p_values = np.geomspace(1e-5, 0.9, 20)
    expected = false_discovery_control(p_values)
    found = decide(TOPICS, [family("group", p_values)])
    assert found["p_adjusted"].to_numpy() == pytest.approx(
        expected[expected <= FALSE_DISCOVERY_RATE]
    )


def test_tests_that_are_no_candidates_still_count():
    assert decide(TOPICS, [family("group", [0.001])])["p_adjusted"].to_list() == pytest.approx(
        [0.02]
    )
    assert decide(TOPICS, [family("group", [0.01])]).is_empty()


def test_families_share_one_budget():
    found = decide(TOPICS, [family(name, [1e-6]) for name in ("group", "group", "trend", "burst")])
    assert (20e-6 / found["p_adjusted"]).sum() == pytest.approx(1)


def test_true_findings_of_one_kind_do_not_lower_the_bar_for_another():
    found = decide(TOPICS, [family("group", [1e-30] * 20), family("trend", [0.01])])
    assert found["question"].to_list() == ["group"] * 20


def test_copies_and_the_rows_of_one_owner_form_clusters():
    owners = np.array([0, 0, 1, 1, 2, 2, 3, 4])
    fingerprints = np.array([7, 8, 7, 8, 7, 9, 0, 0], np.uint64)
    assert find_clusters(owners, fingerprints).tolist() == [0, 0, 0, 0, 1, 1, 2, 3]
