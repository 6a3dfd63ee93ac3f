import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

import topicsieve as ts
from planted import plant

SIZES = ts.scores.Capacities(tokens=np.array([100.0, 400.0]), documents=np.array([30, 10]))


@pytest.mark.parametrize(
    ("measure", "heights", "title"),
    [
        ("documents", [30, 10], "imbalance 3.0"),
        ("tokens", [100, 400], "imbalance 4.0"),
        ("shares", [0.2, 0.8], "imbalance 4.0"),
    ],
)
def test_bars_keep_the_topics_order(measure, heights, title):
    ax = ts.plot_capacities(SIZES, measure, ax=Figure().subplots())
    assert [bar.get_height() for bar in ax.patches] == heights
    assert ax.get_title() == title


def test_expected_sizes_are_scaled_to_the_bars():
    ax = ts.plot_capacities(SIZES, expected=[0.9, 0.1], ax=Figure().subplots())
    assert [line[0, 1] for line in ax.collections[0].get_segments()] == pytest.approx([36, 4])


def test_a_model_is_drawn_on_a_new_figure():
    model = ts.ARTM(3, max_iter=3).fit(plant().counts)
    ax = ts.plot_capacities(model)
    pyplot.close(ax.figure)
    assert [bar.get_height() for bar in ax.patches] == model.topics()["documents"].to_list()


def test_an_unknown_measure_is_refused():
    with pytest.raises(ts.InputError, match='"tokens"'):
        ts.plot_capacities(SIZES, "words")
