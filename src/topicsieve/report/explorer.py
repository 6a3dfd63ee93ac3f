"""explore.html: the page around its data, and what its map and its search need from Python."""

import base64
import gzip
import json
from importlib.resources import files
from typing import Any

import numpy as np
from markupsafe import Markup
from scipy.stats import rankdata

from topicsieve.arrays import Floats
from topicsieve.corpus import TextPipeline
from topicsieve.report.rendering import render
from topicsieve.text.unspaced import UNSPACED

# Level 6 would make the page a sixth smaller, and take four times as long in every save.
_COMPRESSION = 1


def explorer_page(data: dict[str, Any]) -> str:
    """Return the explorer as HTML. The data travel as gzipped JSON in base64, so none is markup."""
    text = json.dumps(data, separators=(",", ":"), allow_nan=False)
    packed = base64.b64encode(gzip.compress(text.encode(), _COMPRESSION, mtime=0)).decode()
    return render(
        "explore.html",
        script="explorer/main.js",
        style="explore.css",
        title=data["title"],
        unit=data["unit"],
        n_held=len(data["documents"]["text"]),
        data=Markup(packed),
    )


def search_tables(pipeline: TextPipeline) -> dict[str, Any]:
    """Return the languages, stop words and word forms by which a `Query` is read."""
    reads_texts = pipeline.kind_ == "texts"
    # The user's own stop words are left aside, as they are in a `Query`.
    stop_words = pipeline.function_words() & pipeline.stop_words_ if reads_texts else ()
    return {
        "languages": list(pipeline.languages_) if reads_texts else [],
        "stopWords": sorted(stop_words),
        "unspaced": UNSPACED.pattern,
        **json.loads((files("topicsieve.search") / "forms.json").read_text("utf-8")),
    }


def map_positions(similarity: Floats) -> Floats:
    """Place topics in the unit square, like ones together, as an array of shape (n_topics, 2).

    This is classical scaling of the ranks of the similarities, since the cosines themselves are
    nearly all small. Each axis is then ranked too, which spreads the topics evenly.
    """
    n_topics = len(similarity)
    if n_topics < 3:
        return np.column_stack([(np.arange(n_topics) + 0.5) / n_topics, np.full(n_topics, 0.5)])
    ranks = rankdata(-similarity, axis=1) - 1
    squares = (ranks + ranks.T) * (1 - np.eye(n_topics))  # The root of a rank is the distance.
    centring = np.eye(n_topics) - 1 / n_topics
    axes = np.linalg.eigh(-centring @ squares @ centring)[1][:, :-3:-1]
    axes *= np.where(axes[0] > 0, -1, 1)  # An eigenvector's sign is arbitrary.
    return (rankdata(axes.round(9), axis=0) - 0.5) / n_topics
