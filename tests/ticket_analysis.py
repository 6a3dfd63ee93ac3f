"""Synthetic tickets, and an analysis of them whose topics are known in advance."""

from functools import cache

import numpy as np
import polars as pl

import topicsieve as ts

TICKETS = ts.datasets.support_tickets(2500)
# The rare themes have no topic: they are left for curation to uncover.
THEMES = ["late delivery", "refund", "login", "damaged item", "payment declined",
          "cancel subscription", "wrong size", "discount code", "app crash", "invoice"]  # fmt: skip
HOSTS = {
    "parcel locker": "late delivery",
    "account takeover": "login",
    "battery overheats": "damaged item",
}


@cache
def known_model():
    """A model with a topic for each of THEMES, in that order."""
    labels = [THEMES.index(HOSTS.get(theme, theme)) for theme in TICKETS["theme"]]
    model = ts.ARTM(len(THEMES), init="labels", max_iter=1, random_state=0)
    start = model.fit(TICKETS["text"], labels).components_
    return model.set_params(init=start).fit(TICKETS["text"])


@cache
def known_analysis():
    return ts.Analysis(known_model(), TICKETS, group_columns="channel", date_column="opened")


def main_topics(analysis):
    return analysis.documents()["topic"].to_numpy()


def best_f1(found, theme, table=TICKETS):
    """The F1 of the topic, or of the mask, that matches a planted theme best."""
    truth = (table["theme"] == theme).to_numpy()
    masks = [found] if found.dtype == bool else [found == topic for topic in np.unique(found)]
    return max(2 * (mask & truth).sum() / (mask.sum() + truth.sum()) for mask in masks)


def with_rows(*texts):
    """The tickets, followed by rows with these texts."""
    extra = pl.DataFrame({"ticket": [f"x{n}" for n in range(len(texts))], "text": texts})
    return pl.concat([TICKETS, extra], how="diagonal")
