"""What a new file holds that the model has not seen: unknown words, misfits and new themes."""

from typing import NamedTuple

import numpy as np
import polars as pl

from topicsieve.analysis import documents
from topicsieve.analysis.assignment import Assignment
from topicsieve.analysis.curation import history
from topicsieve.analysis.subthemes import join_twins, search_themes, shared_columns
from topicsieve.arrays import Floats, Ints
from topicsieve.models.base import TopicEstimator
from topicsieve.models.topic_model import TopicModel
from topicsieve.scores.topics import largest
from topicsieve.tables.profiles import count_holders, profile_topics
from topicsieve.tables.topics import distinct_name, telling_columns

_SEARCHED = 10_000  # Of a larger file, this many of the worst-fitting documents are searched.
_DOCUMENTS_PER_THEME, _MOST_THEMES = 25, 50
_SMALLEST_THEME = 5
# A theme is new if the model accounts for less than this share of its telling words' use. Higher
# values also report the week's stories within the old topics.
_NEW = 0.55
_ALWAYS_DIVIDED = 200  # A file this large is searched even if it shows no structure as a whole.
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
        topics=compare_sizes(model, reading.sizes),
        themes=themes,
        unknown_share=float(unknown.sum(dtype=float) / max(all_words.sum(dtype=float), 1)),
        unknown_words=pl.DataFrame(
            {
                "word": pl.Series(terms.words, dtype=pl.String)[widespread],
                "documents": holders[widespread],
            }
        ),
    )


def compare_sizes(model: TopicEstimator, sizes: Ints) -> pl.DataFrame:
    """Return the topics' shares of some documents beside their shares in the fit."""
    return model.topics()["topic", "name"].with_columns(
        documents=sizes,
        now=sizes / max(sizes.sum(), 1),
        in_fit=model.topic_documents_ / max(model.topic_documents_.sum(), 1),
    )


def _new_themes(reading: Assignment, fit: Floats) -> tuple[pl.DataFrame, Ints]:
    """Return the new themes, and each document's place among them or -1.

    Single documents are too noisy to tell new from old, so the file's themes are found first, on
    its own vocabulary, and each is judged as a whole.
    """
    terms, members = reading.terms, np.full(len(fit), -1)
    rows = np.flatnonzero(np.diff(terms.counts.indptr))
    rows = np.sort(rows[np.argsort(fit[rows], kind="stable")[:_SEARCHED]])
    columns = shared_columns(terms.counts[rows])
    counts, words = terms.counts[rows][:, columns], [terms.words[column] for column in columns]
    n_usable = int(np.count_nonzero(np.diff(counts.indptr)))
    if n_usable < _SMALLEST_THEME:
        return pl.DataFrame(schema=_SCHEMA), members
    wanted = int(np.clip(n_usable // _DOCUMENTS_PER_THEME, 4, _MOST_THEMES))
    force = n_usable >= _ALWAYS_DIVIDED
    fresh, found = search_themes(counts, wanted, force=force, n_jobs=reading.model.n_jobs)

    telling = telling_columns(fresh.components_, words, fresh.topic_shares_, _N_WORDS)
    holders = count_holders(counts, found, fresh.n_topics_)
    in_a_topic, overall = (values[columns] for values in _accounted_for(reading))
    for topic, top in enumerate(telling):
        old = np.minimum(
            np.maximum(in_a_topic[top] / fresh.components_[topic, top], overall[top]), 1
        )
        weights = holders[topic, top].toarray()[0]
        if old @ weights >= _NEW * weights.sum():
            found[found == topic] = -1

    profiles = profile_topics(counts, found, fresh.n_topics_)
    parts = join_twins(profiles.vectors, found, fresh.n_topics_, overlap=0, least=0)
    themes: list[tuple[str, int, str, str]] = []
    for part in range(parts.max() + 1):
        own = np.flatnonzero((found >= 0) & (parts[found] == part))
        if len(own) >= _SMALLEST_THEME:
            listed = [words[column] for column in telling[np.bincount(found[own]).argmax()]]
            typical = rows[own[profiles.centrality[own].argmax()]]
            [example] = documents.beginnings(reading.corpus, [typical])
            members[rows[own]] = len(themes)
            name = distinct_name(listed, taken=[theme[0] for theme in themes])
            themes.append((name, len(own), ", ".join(listed), example))
    return pl.DataFrame(themes, _SCHEMA, orient="row"), members


def _accounted_for(reading: Assignment) -> tuple[Floats, Floats]:
    """Return each term's highest probability in a topic, and its rate in the fit over that here.

    A theme's word is old if a topic uses it as much, or if it is no commoner than it was. Inner
    topics count too, and so do those that the analyst dropped, or they would come back as news.
    """
    base, terms = history(reading.model)[0], reading.terms
    then = np.append(base.topic_tokens_ @ base.components_, 0)
    now = np.asarray(terms.counts.sum(axis=0, dtype=np.float64)).ravel()
    fitted = base.inner_.components if isinstance(base, TopicModel) else base.components_
    highest = np.maximum(fitted.max(axis=0), reading.model.components_.max(axis=0))
    rates = then[terms.columns] / then.sum() * now.sum() / np.maximum(now, 1e-9)
    return np.append(highest, 0)[terms.columns], rates
