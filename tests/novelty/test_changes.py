import numpy as np
import polars as pl
import pytest

import topicsieve as ts
from ticket_analysis import THEMES, TICKETS, known_model

LATER = ts.datasets.support_tickets(1000, random_state=1)
SURGE = pl.concat(
    [LATER, ts.datasets.support_tickets(3000, random_state=2).filter(theme="invoice")]
)


def test_a_topic_that_grew_is_found_and_no_other():
    news = ts.Analysis(known_model(), SURGE).news()
    changed = news.topics.drop_nulls("change")
    assert changed["topic", "change"].rows() == [(THEMES.index("invoice"), "more")]
    assert news.changes["value", "reference"].rows() == changed["now", "in_fit"].rows()


def test_more_of_the_same_is_no_change():
    assert ts.Analysis(known_model(), LATER, compare_with_fit=True).findings().is_empty()


def test_a_size_that_the_words_do_not_bear_out_is_no_change(monkeypatch):
    sizes = known_model().topic_documents_
    monkeypatch.setattr(
        known_model(), "topic_documents_", sizes * np.where(sizes == sizes.min(), 4, 1)
    )
    assert ts.Analysis(known_model(), LATER).news().changes.is_empty()


def test_a_rise_far_beyond_the_fits_bias_needs_no_words(monkeypatch):
    sizes = known_model().topic_documents_
    largest = sizes.argmax()
    monkeypatch.setattr(
        known_model(), "topic_documents_", sizes // np.where(sizes == sizes.max(), 3, 1)
    )
    changes = ts.Analysis(known_model(), LATER).news().changes
    assert changes.filter(level="topic")["topic", "kind"].rows() == [(largest, "more")]


def test_copies_of_one_text_are_no_change():
    copies = [TICKETS.filter(theme="invoice")["text"][0]] * 200
    assert ts.Analysis(known_model(), [*LATER["text"], *copies]).news().changes.is_empty()


def test_there_must_be_a_fit_to_compare_with():
    with pytest.raises(ts.InputError, match="fitted on other documents"):
        ts.Analysis(ts.TopicModel(), LATER, compare_with_fit=True)
