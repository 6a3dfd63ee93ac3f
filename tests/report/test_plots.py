import io

import pytest

import topicsieve as ts
from ticket_analysis import TICKETS, known_analysis, known_model


def test_sizes_are_drawn_under_our_numbers_and_names_stay_text():
    analysis = known_analysis().rename(0, r"$\broken$ prices")
    figure = analysis.plot.sizes()
    figure.savefig(io.BytesIO(), format="svg")
    [axes] = figure.axes
    drawn = zip(axes.get_yticklabels(), axes.collections[0].get_offsets()[:, 0], strict=True)
    expected = {
        f"{t}  {name[:40]}": n
        for t, name, n in analysis.topics()["topic", "name", "documents"].rows()
    }
    assert {label.get_text(): size for label, size in drawn} == expected


def test_panels_draw_the_tables():
    analysis = known_analysis()
    [timeline], [groups], [words] = (
        draw([2]).axes
        for draw in (analysis.plot.timeline, analysis.plot.groups, analysis.plot.words)
    )
    assert (
        list(timeline.lines[0].get_ydata())
        == analysis.by_period().filter(topic=2)["share"].to_list()
    )
    assert (
        list(groups.lines[0].get_xdata())[::-1]
        == analysis.by_group().filter(topic=2)["share"].to_list()
    )
    assert (
        ", ".join(label.get_text() for label in words.get_yticklabels()[::-1])
        == analysis.topics()["words"][2]
    )
    assert len(analysis.plot.tree().axes[0].lines) == len(analysis.topics()) - 1


def test_a_plot_says_what_it_lacks():
    with pytest.raises(ts.InputError, match="date_column"):
        ts.Analysis(known_model(), TICKETS.head(30)).plot.timeline()
    with pytest.raises(ts.InputError, match="from 0 to 9"):
        known_analysis().plot.words([10])


def test_a_notebook_shows_a_fitted_models_topics_as_text():
    analysis = known_analysis().rename(0, "<b>late</b>")
    for html in (analysis._repr_html_(), analysis.model._repr_mimebundle_()["text/html"]):
        assert "&lt;b&gt;late&lt;/b&gt;" in html
        assert known_model().topic_names_[1] in html
    assert "LDA" in ts.LDA()._repr_mimebundle_()["text/html"]
