"""Searching among clauses in place of whole texts, where texts list unrelated subjects.

An answer on pay and on parking lies between the two themes, and its neighbours are other mixed
answers. Its clauses each lie in their own theme.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from topicsieve.arrays import row_sums
from topicsieve.corpus import Corpus
from topicsieve.mentions.subjects import hold_unrelated_subjects, likely_clauses
from topicsieve.models.counting import as_blocks
from topicsieve.models.teachers import SearchInputs
from topicsieve.text.languages import conjunctions
from topicsieve.themes.repeats import Distinct, content_hashes
from topicsieve.themes.sampling import Collection, describe_rows
from topicsieve.themes.texts import TextSource

# Texts are tested only if the median one has at most this many words, stop words aside. Longer
# ones dwell on their subject.
_MOST_WORDS = 30
# One short subject fills this many words. The mean text must have this many beyond them.
_ONE_SUBJECT, _LEAST_BEYOND = 5, 0.5
# The words of the sample that is tested. More decide a close case better, and take longer.
_TESTED_WORDS = 20_000
# An answer that many give word for word is repeated at most this often.
_MOST_COPIES = 1000


def among_clauses(
    collection: Collection, sources: SearchInputs, collect: Callable[..., Collection]
) -> tuple[Collection, SearchInputs]:
    """Put clauses in place of the documents to search, if those hold unrelated subjects.

    ``collect`` is `sample_collection` with its ``pilot`` and ``at_least``. The user's own
    embeddings are of whole documents, so with them nothing is cut.
    """
    whole, texts = collection.sample, sources.texts
    if texts is None or sources.embeddings is not None or not _are_mixed(whole.distinct, texts):
        return collection, sources
    copies = np.clip(whole.weights, 1, _MOST_COPIES).astype(np.int64)
    written = texts.openings(whole.distinct.rows, whole.distinct.had_boilerplate)
    places = np.repeat(np.arange(len(copies)), copies * (written != "").to_numpy())
    clauses, rows = likely_clauses(written.gather(places), conjunctions(texts.pipeline.languages_))

    blocks = as_blocks(texts.count(clauses))
    hashes, lengths = describe_rows(blocks)
    texts = TextSource(lambda: iter([Corpus(clauses)]), hashes, texts.pipeline)
    sample, training, _ = collect(blocks, hashes, lengths, texts=texts)
    # The model is applied to whole texts, so it keeps their boilerplate and their copies.
    distinct = sample.distinct._replace(boilerplate=whole.distinct.boilerplate)
    share, whole_rows = sample.share * whole.share, whole.distinct.rows[places[rows]]
    sample = sample._replace(distinct=distinct, share=share, whole_rows=whole_rows)
    return Collection(sample, training, collection.originals), replace(sources, texts=texts)


def _are_mixed(documents: Distinct, texts: TextSource) -> bool:
    lengths = row_sums(documents.counts)
    beyond = np.maximum(lengths - _ONE_SUBJECT, 0).mean()
    if np.median(lengths) > _MOST_WORDS or beyond < _LEAST_BEYOND:
        return False
    shuffled = np.argsort(content_hashes(documents.counts), kind="stable")
    tested = shuffled[: 1 + np.searchsorted(lengths[shuffled].cumsum(), _TESTED_WORDS)]
    written = texts.openings(documents.rows[tested], documents.had_boilerplate[tested])
    return hold_unrelated_subjects(texts.pipeline.stream(written))
