"""Themes of many words, of which a few labelled texts show only some and external text all."""

from functools import cache

import numpy as np

import topicsieve as ts

THEMES = ["cars", "food", "sport"]
_LETTERS = np.array(list("bcdfghklmnprstvz"))


@cache
def words():
    """Sixty words for each theme. Their spelling says nothing of the theme."""
    spelled = ["".join(row) for row in np.random.default_rng(0).choice(_LETTERS, (180, 7))]
    return dict(zip(THEMES, np.reshape(spelled, (3, 60)).tolist(), strict=True))


def draw(per_theme, length, seed):
    """Return texts and their themes. One word in five comes from any theme."""
    rng, pool = np.random.default_rng(seed), np.array(list(words().values()))
    own = np.tile(np.arange(3), per_theme)
    strays = rng.random((len(own), length)) < 0.2
    themes = np.where(strays, rng.integers(3, size=strays.shape), own[:, None])
    texts = [" ".join(row) for row in pool[themes, rng.integers(60, size=strays.shape)]]
    return texts, np.array(THEMES)[own]


@cache
def correlations():
    return ts.WordCorrelations(n_neighbours=30).fit(draw(300, 20, seed=99)[0])
