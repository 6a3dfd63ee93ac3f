"""What a notebook shows for a fitted model."""

import polars as pl

from topicsieve.report.rendering import render_fragment
from topicsieve.tables.quoting import mask_columns
from topicsieve.text.masking import mask

_MOST_ROWS = 200


def topics_html(title: str, topics: pl.DataFrame) -> str:
    """Return a table of topics, the largest first."""
    topics = mask_columns(topics, "name", "words")
    ordered = topics.sort("documents", descending=True, maintain_order=True)
    return render_fragment(
        "notebook.html",
        title=mask(title),
        topics=ordered.head(_MOST_ROWS).to_dicts(),
        n_topics=len(topics),
        largest=max(ordered["documents"][0], 1),
    )
