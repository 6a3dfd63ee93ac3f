"""Finding the themes of a new file that the model's own documents did not have.

Single documents are too noisy to tell new from old. So those that fit worse than usual are searched
for themes, on their own vocabulary, and each theme is judged as a whole.
"""

import numpy as np
import polars as pl
from scipy.special import betainc

from topicsieve.arrays import Bools, Counts, Floats, Ints
from topicsieve.assignment.assignment import Assignment
from topicsieve.corpus import Corpus
from topicsieve.naming.word_lists import distinct_name
from topicsieve.studies.subsets import fit_subset, join_twins, shared_columns
from topicsieve.tables.input_rows import masked_beginnings
from topicsieve.tables.profiles import document_frequencies_by_topic, profile_topics
from topicsieve.tables.topics import N_WORDS, top_word_indices, top_words
from topicsieve.text.masking import mask

_SEARCHED = 10_000  # The most documents that are searched: those that fit worst.
# The search is asked for one theme for this many documents, within these bounds.
_DOCUMENTS_PER_THEME, _FEWEST_THEMES, _MOST_THEMES = 15, 4, 50
_ALWAYS_DIVIDED = 30  # From this many documents, they are divided even if they show no structure.
_SMALLEST_THEME = 5  # In documents, which must also have one word in common.
# A theme is new if the fitted model explains less than this share of its words' frequency. Higher
# values also report the week's stories within the old topics.
_EXPLAINED = 0.5
_UNEXPLAINED_WORD = 0.2  # One word that is explained less than this makes a theme by itself.
# Bounds on the p-value of a word's rise: the first for a theme whose documents fit nearly as
# poorly as outliers, the second for any other.
_P_VALUE_POOR_FIT, _P_VALUE = 0.025, 1e-6
_NEARLY_POOR = 0.25  # "Nearly as poorly": this part of the way from an outlier's fit to the usual.
_SCHEMA = {"name": pl.String, "documents": pl.Int64, "words": pl.String, "example": pl.String}


def new_themes(assignment: Assignment) -> tuple[pl.DataFrame, Ints]:
    """Return the new themes, and each document's place among them or -1."""
    terms, fits = assignment.terms, assignment.fit_scores
    members, has_words = np.full(len(assignment.corpus), -1), np.diff(terms.counts.indptr) > 0
    rows = np.flatnonzero(has_words & (fits < 1) & ~assignment.in_added_topic)
    rows = np.sort(rows[np.argsort(fits[rows], kind="stable")[:_SEARCHED]])
    columns = shared_columns(terms.counts[rows])
    counts, words = terms.counts[rows][:, columns], [terms.words[column] for column in columns]
    n_usable = int(np.count_nonzero(np.diff(counts.indptr)))
    if n_usable < _SMALLEST_THEME:
        return pl.DataFrame(schema=_SCHEMA), members
    wanted = int(np.clip(n_usable // _DOCUMENTS_PER_THEME, _FEWEST_THEMES, _MOST_THEMES))
    fewest = wanted if n_usable >= _ALWAYS_DIVIDED else 1
    subset_model, found = fit_subset(assignment.model, counts, words, fewest=fewest, most=wanted)

    top_columns = top_word_indices(
        subset_model.components_, words, subset_model.topic_shares_, N_WORDS
    )
    for topic, top in enumerate(top_columns):
        own = np.flatnonzero(found == topic)
        has_word = counts[own][:, top].toarray() > 0
        found[own[~_new_among(assignment, columns[top], has_word, fits[rows[own]])]] = -1
    if found.max() < 0:
        return pl.DataFrame(schema=_SCHEMA), members

    profiles = profile_topics(counts, found, subset_model.n_topics_)
    parts = join_twins(profiles.vectors, found, subset_model.n_topics_, overlap=0, least=0)
    members[rows[found >= 0]] = np.unique(parts[found[found >= 0]], return_inverse=True)[1]
    table = _described(assignment.corpus[rows], counts, words, members[rows], profiles.centrality)
    return table, members


def _described(
    corpus: Corpus, counts: Counts, words: list[str], members: Ints, centrality: Floats
) -> pl.DataFrame:
    """Return the table of themes, given the searched documents and each one's theme or -1."""
    # Row 0 holds the other documents, against which the themes' words are ranked.
    frequencies = document_frequencies_by_topic(counts, members + 1, members.max() + 2).toarray()
    totals = frequencies.sum(axis=1)
    listed = top_words(frequencies / np.maximum(totals, 1)[:, None], words, totals / totals.sum())
    themes: list[tuple[str, int, str, str]] = []
    for theme, top_of_theme in enumerate(listed[1:]):
        own, own_words = np.flatnonzero(members == theme), list(map(mask, top_of_theme))
        [example] = masked_beginnings(corpus, [own[centrality[own].argmax()]])
        name = distinct_name(own_words, taken=[earlier[0] for earlier in themes])
        themes.append((name, len(own), ", ".join(own_words), example))
    return pl.DataFrame(themes, _SCHEMA, orient="row")


def _new_among(assignment: Assignment, words: Ints, has_word: Bools, fits: Floats) -> Bools:
    """Mark a theme's documents that hold a new word: any if the theme is new, or else a stark one.

    ``has_word`` is its documents x its top words. A word is explained if a fitted topic uses it
    as much as the theme does, or if it is no commoner in this file than it was in the fit.
    """
    frequencies = has_word.sum(axis=0)
    if frequencies.max(initial=0) < _SMALLEST_THEME:
        return np.zeros(len(fits), bool)
    baseline, columns = assignment.baseline, assignment.terms.columns[words]
    by_topic = baseline.word_documents[:, columns].toarray() * (columns >= 0)
    # An unknown word may have been in one document of the fit, and pruned.
    then = np.maximum(baseline.document_frequencies[columns] * (columns >= 0), 0.5)
    now = assignment.terms.counts[:, words].getnnz(axis=0)
    n_then, n_now = baseline.n_documents, len(assignment.corpus)
    # The 3 keeps a topic of a document or two from explaining all their words.
    highest = (by_topic / (baseline.sizes[:, None] + 3)).max(axis=0)
    in_a_topic = highest * len(fits) / np.maximum(frequencies, 1e-9)
    explained = np.clip(then * n_now / (now * n_then), np.minimum(in_a_topic, 1), 1)
    # A binomial test: the chance that at least `now` of a word's documents fall in this file.
    p_values = betainc(now, np.ceil(then) + 1, n_now / (n_now + n_then))

    fits_poorly = fits.mean() <= baseline.poor_fit + _NEARLY_POOR * (1 - baseline.poor_fit)
    rose = p_values[in_a_topic < _EXPLAINED] < (_P_VALUE_POOR_FIT if fits_poorly else _P_VALUE)
    if rose.any() and explained @ frequencies < _EXPLAINED * frequencies.sum():
        return _hold_new_words(has_word[:, explained < _EXPLAINED])
    # A new month's name is new too, but is spread over all themes.
    concentrated = frequencies >= np.maximum(now / 2, _SMALLEST_THEME)
    return has_word @ (concentrated & (explained < _UNEXPLAINED_WORD) & (p_values < _P_VALUE))


def _hold_new_words(has_word: Bools) -> Bools:
    """Mark the documents with a frequent one of these words, or one that is used beside those.

    A few strays may share a word of their own, which is new by chance.
    """
    frequencies = has_word.sum(axis=0)
    core = has_word @ (frequencies >= min(frequencies.max(), _SMALLEST_THEME))
    return has_word @ has_word[core].any(axis=0)
