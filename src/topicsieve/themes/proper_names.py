"""Proper names that cut across subjects, and would otherwise make topics of their own.

Reviews that name the same shop have a rare word in common, whether they are about its prices or its
couriers. Reports that name the same town are about the same flood. Capital letters show which words
are names, and the other words of their documents show which kind each one is.
"""

import numpy as np
import polars as pl

from topicsieve.arrays import Bools, Counts, Floats, document_frequencies, unit_rows
from topicsieve.themes import tuning
from topicsieve.themes.repeats import Distinct
from topicsieve.themes.texts import TextSource
from topicsieve.themes.weights import topicality

# Capitalised words after two that are not. That leaves out the start of a sentence, headlines,
# and the common words in "Department of Energy".
_LEAD_IN = r"\b\p{Ll}+,? \p{Ll}+,? "
_CAPITALISED = r"(?:\p{Lu}\w+ ?)+"
# And those in "the Food Safety Act".
_AFTER_ARTICLE = r" (?:the|an?) \p{Lu}"


def find_names(texts: TextSource, documents: Distinct) -> Bools:
    """Return for each word whether it is written as a proper name."""
    step = 1 + documents.counts.nnz // tuning.NAME_ENTRIES
    frequencies = document_frequencies(documents.counts[::step])
    runs = texts.openings(documents.rows[::step], documents.had_boilerplate[::step])
    runs = runs.str.extract_all(_LEAD_IN + _CAPITALISED)
    run = pl.element().filter(~pl.element().str.contains(_AFTER_ARTICLE))
    written = runs.list.eval(run.str.replace(_LEAD_IN, "")).list.join(", ")
    is_name = document_frequencies(texts.count(written)) > tuning.CAPITALISED * (frequencies + 2)
    # German capitalises every noun.
    return is_name & (frequencies[is_name].sum() <= tuning.MAX_NAMES * frequencies.sum())


def name_volumes(rows: Counts, word_vectors: Floats, is_name: Bools) -> Floats:
    """Return how far each column of the tf-idf ``rows`` is heeded.

    That is 1, but for a frequent name whose documents have little in common beside names.
    """
    least = max(tuning.NAME_DOCUMENTS, tuning.NAME_DOCUMENT_SHARE * rows.shape[0])
    frequent = np.flatnonzero(is_name & (document_frequencies(rows) >= least))
    volumes = np.ones(rows.shape[1], np.float32)
    if len(frequent):
        nameless = unit_rows(rows @ (word_vectors * ~is_name[:, None]))
        alike = topicality(rows[:, frequent], nameless)
        volumes[frequent] = np.interp(alike, tuning.NAME_TOPICALITIES, (tuning.MUTED_NAME, 1))
    return volumes
