import numpy as np
import pytest

from themed import themed
from topicsieve.themes.borders import join_unclear, redraw_borders
from topicsieve.themes.space import embed_documents

COUNTS, THEMES = themed([120, 120, 24])
# Ten groups for each large theme, and one for the rare theme.
GROUPS = np.where(THEMES == 2, 20, 10 * THEMES + np.arange(len(THEMES)) % 10)
TOPICS = np.array([0] * 10 + [1] * 11)


@pytest.fixture(scope="module")
def space():
    return embed_documents(COUNTS.astype(np.float32), np.random.default_rng(0))


@pytest.fixture
def redraw(space):
    def run(groups=GROUPS, topics=TOPICS, held=(), min_size=0):
        return redraw_borders(groups, topics, np.isin(np.arange(21), held), space, min_size, 1)

    return run


def misplaced(group, topic):
    return np.where(np.arange(21) == group, topic, TOPICS)


def test_misplaced_group_changes_topic_whole(redraw):
    groups, topics = redraw(topics=misplaced(3, 1))
    np.testing.assert_array_equal(topics[:20], TOPICS[:20])
    np.testing.assert_array_equal(groups, GROUPS)


def test_misplaced_document_joins_a_group_of_its_theme(redraw):
    stray, groups = np.flatnonzero(THEMES == 0)[0], GROUPS.copy()
    groups[stray] = 15
    assert redraw(groups)[0][stray] < 10


def test_held_group_stays_as_it_is(redraw):
    groups, topics = redraw(topics=misplaced(3, 1), held=[3])
    assert topics[3] == 1
    np.testing.assert_array_equal(groups == 3, GROUPS == 3)


@pytest.mark.parametrize("min_size", [0, 30])
def test_no_topic_is_left_empty_or_too_small(redraw, min_size):
    groups, topics = redraw(topics=np.where(np.arange(21) % 7 == 0, 2, TOPICS), min_size=min_size)
    assert np.bincount(topics[groups], minlength=3).min() >= max(min_size, 1)
    assert np.bincount(groups, minlength=21).all()


# The second theme in two halves, then the first theme and the rare one.
HALVED = np.where(THEMES == 1, np.arange(len(THEMES)) % 2, 2 + THEMES // 2)


@pytest.mark.parametrize(
    ("held", "at_least", "expected"),
    [([], 1, [0, 0, 1, 2]), ([], 4, [0, 1, 2, 3]), ([0, 1], 1, [0, 1, 2, 3])],
)
def test_halves_of_a_theme_join_and_a_rare_theme_stays(space, held, at_least, expected):
    joined = join_unclear(HALVED, space, np.isin(np.arange(4), held), at_least)
    assert joined.tolist() == expected
