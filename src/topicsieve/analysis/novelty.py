"""What a new file holds that the model has not seen: unknown words, misfits and new themes."""

from typing import NamedTuple

import numpy as np
import polars as pl

from topicsieve.analysis import documents
from topicsieve.analysis.assignment import Assignment
from topicsieve.analysis.subthemes import join_twins, search_themes, shared_columns
from topicsieve.arrays import Floats, Ints
from topicsieve.scores.topics import largest
from topicsieve.tables.cautions import TWIN
from topicsieve.tables.profiles import profile_topics
from topicsieve.tables.topics import distinct_name, telling_columns

_SEARCHED = 10_000  # Of a larger file, this many of the worst-fitting documents are searched.
_DOCUMENTS_PER_THEME, _MOST_THEMES = 25, 50
_SMALLEST_THEME = 5
# A theme is new if its documents' median fit, times the share of its telling words' probability
# that the model's topics can match, is below this. Higher values also report the week's stories
# within the old topics.
_NEW = 0.11
_N_WORDS, _UNKNOWN_WORDS = 10, 100
_SCHEMA = {"name": pl.String, "documents": pl.Int64, "words": pl.String, "example": pl.String}


class News(NamedTuple):
    """What `Analysis.news` finds.

    Attributes
    ----------
    documents : the table of `Analysis.documents`, with ``new_theme`` after the flag.
    topics : topic, name, documents, and its share of the documents ``now`` and ``in_fit``.
    themes : name, documents, words and example of each new theme, the largest first.
    unknown_share : the share of the words, stop words aside, that the model does not know.
    unknown_words : word and documents, for the 100 most widespread of them.
    """

    documents: pl.DataFrame
    topics: pl.DataFrame
    themes: pl.DataFrame
    unknown_share: float
    unknown_words: pl.DataFrame


def find_news(reading: Assignment) -> News:
    """Compare documents with the model that read them."""
    model, terms = reading.model, reading.terms
    support = documents.support(reading)
    themes, members = _new_themes(reading, support.fit)
    marks = pl.Series("new_theme", [*themes["name"], None], pl.String).gather(members)
    flags = documents.document_flags(reading, support)
    all_words, unknown = documents.word_totals(reading)
    holders = np.bincount(terms.counts.indices, minlength=len(terms.words)) * (terms.columns < 0)
    widespread = largest(holders.astype(float), _UNKNOWN_WORDS)
    return News(
        documents=documents.document_table(reading, flags, marks),
        topics=model.topics()["topic", "name"].with_columns(
            documents=reading.sizes,
            now=reading.sizes / max(reading.sizes.sum(), 1),
            in_fit=model.topic_documents_ / max(model.topic_documents_.sum(), 1),
        ),
        themes=themes,
        unknown_share=float(unknown.sum(dtype=float) / max(all_words.sum(dtype=float), 1)),
        unknown_words=pl.DataFrame(
            {
                "word": pl.Series(terms.words, dtype=pl.String)[widespread],
                "documents": holders[widespread],
            }
        ),
    )


def _new_themes(reading: Assignment, fit: Floats) -> tuple[pl.DataFrame, Ints]:
    """Return the new themes, and each document's place among them or -1.

    Single documents are too noisy to tell new from old, so the file's themes are found first, on
    its own vocabulary, and each is judged as a whole.
    """
    terms, members = reading.terms, np.full(len(fit), -1)
    # The documents of a topic that the analyst dropped are no news.
    dropped = (reading.main < 0) & (np.diff(reading.counts.indptr) > 0)
    rows = np.flatnonzero((np.diff(terms.counts.indptr) > 0) & ~dropped)
    rows = np.sort(rows[np.argsort(fit[rows], kind="stable")[:_SEARCHED]])
    columns = shared_columns(terms.counts[rows])
    if len(rows) < _SMALLEST_THEME or not len(columns):
        return pl.DataFrame(schema=_SCHEMA), members
    counts, words = terms.counts[rows][:, columns], [terms.words[column] for column in columns]
    wanted = int(np.clip(len(rows) // _DOCUMENTS_PER_THEME, 4, _MOST_THEMES))
    fresh, found = search_themes(counts, wanted, force=False, n_jobs=reading.model.n_jobs)

    profiles = profile_topics(counts, found, fresh.n_topics_)
    known = np.append(reading.model.components_.max(axis=0), 0)[terms.columns[columns]]
    telling = telling_columns(fresh.components_, words, fresh.topic_shares_, _N_WORDS)
    for topic, top in enumerate(telling):
        own, holders = found == topic, profiles.holders[topic, top].toarray()[0]
        matched = np.minimum(known[top] / fresh.components_[topic, top], 1)
        if (
            not holders.any()
            or np.average(matched, weights=holders) * np.median(fit[rows[own]]) >= _NEW
        ):
            found[own] = -1

    parts = join_twins(profiles.vectors, found, fresh.n_topics_, cosine=TWIN, least=0)
    themes: list[tuple[str, int, str, str]] = []
    for part in range(parts.max() + 1):
        own = np.flatnonzero((found >= 0) & (parts[found] == part))
        if len(own) >= _SMALLEST_THEME:
            listed = [words[column] for column in telling[np.bincount(found[own]).argmax()]]
            [example] = documents.beginnings(
                reading.corpus, [rows[own[profiles.centrality[own].argmax()]]]
            )
            members[rows[own]] = len(themes)
            name = distinct_name(listed, taken=[theme[0] for theme in themes])
            themes.append((name, len(own), ", ".join(listed), example))
    return pl.DataFrame(themes, _SCHEMA, orient="row"), members
