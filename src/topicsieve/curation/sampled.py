"""A sample that stands for more documents than fit in memory.

An edit is learned on the sample, by the code that serves documents in memory. Then
`measure_on_population` counts its result a batch at a time, and draws the sample again. That and
`sample_including` also take an assignment that is whole, and return it as it is.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from topicsieve.arrays import Floats, Ints, group_sizes
from topicsieve.assignment.assignment import Assignment, Correction, Sample
from topicsieve.assignment.population import Population
from topicsieve.corpus import Corpus
from topicsieve.curation.codes import with_matches
from topicsieve.curation.corrections import follow
from topicsieve.curation.curated_model import CuratedModel
from topicsieve.curation.editing import with_corrections
from topicsieve.curation.edits import EditInput, number_subtopics
from topicsieve.engine.inference import main_topics, size_attributes, topic_sizes
from topicsieve.errors import InputError
from topicsieve.models.base import TopicEstimator
from topicsieve.tables.input_rows import find_rows
from topicsieve.tables.quoting import id_alias

# The size of a sample, in documents and in words, that is shared out among the topics. Half as much
# is shared out among the subtopics. A larger one shows rarer themes, and takes more memory.
_SAMPLED_DOCUMENTS, _SAMPLED_WORDS = 30_000, 3_000_000
_LEAST_PER_TOPIC, _LEAST_PER_SUBTOPIC = 20, 10  # Enough for examples, however many there are.
_MOST_NAMESAKES = 1000  # Documents that are fetched for one id. Two show that it is ambiguous.


def draw_sample(
    model: TopicEstimator, main: Ints | None, subtopics: Ints | None, n_rows: int
) -> Ints:
    """Return the sorted rows of a sample in which small topics and subtopics are whole.

    Each document has a random key, and those with the lowest keys of a topic or of a subtopic are
    taken. Without ``main`` the sample is uniform.
    """
    length = model.topic_tokens_.sum() / max(model.topic_documents_.sum(), 1)
    size = min(_SAMPLED_DOCUMENTS, _SAMPLED_WORDS / max(length, 1))
    order = np.random.default_rng(0).permutation(n_rows)
    if main is None:
        return np.sort(order[: max(_LEAST_PER_TOPIC, int(size))])
    taken = _ranks(main[order]) < max(_LEAST_PER_TOPIC, int(size / len(model.components_)))
    if subtopics is not None:
        quota = int(size / 2 / max(subtopics.max() + 1, 1))
        taken |= _ranks(subtopics[order]) < max(_LEAST_PER_SUBTOPIC, quota)
    return np.sort(order[taken])


def as_sample(
    assignment: Assignment, population: Population, rows: Ints, corrections: Sequence[Correction]
) -> Assignment:
    """Mark documents as the ``rows`` of a population, to whose rows the corrections refer."""
    own = _corrected(assignment, corrections, rows)
    weights = own.model.topic_documents_ / np.maximum(own.sizes, 1)
    sample = Sample(population, rows, np.append(weights, 1)[own.main])
    return replace(own, sample=sample).knowing(**own.known("subtopics"))


def fetch_documents(population: Population, rows: Ints, named: Iterable[str] = ()) -> Corpus:
    """Return documents for a sample. A private id is its `id_alias`, unless it is ``named``."""
    corpus = population.take(rows)
    ids = corpus.ids
    if len(private := (ids.str.contains("@") & ~ids.is_in(list(named))).arg_true()):
        aliases = [id_alias(ids[place], int(rows[place])) for place in private]
        corpus.given_ids = ids.clone().scatter(private, aliases)
    return corpus


def corrections_among(corrections: Sequence[Correction], rows: Ints) -> list[Correction]:
    """Return the corrections of some sorted rows, by their places among those."""
    wanted = np.array([one.row for one in corrections], np.int64)
    places = zip(corrections, np.searchsorted(rows, wanted), np.isin(wanted, rows), strict=True)
    return [one._replace(row=int(place)) for one, place, is_there in places if is_there]


def rows_named(population: Population, ids: Iterable[str]) -> Ints:
    """Return the rows that have these ids, or these aliases of ids. Some may have none."""
    names, known = list(ids), population.ids
    found = known.to_frame("id").with_row_index().filter(pl.col("id").is_in(names))
    rows = found.group_by("id").head(_MOST_NAMESAKES)["index"].to_list()
    for alias in (name for name in set(names) - set(found["id"]) if " of row " in name):
        with suppress(InputError):
            rows += find_rows(Corpus(known, ids=known), [alias]).tolist()
    return np.unique(np.array(rows, np.int64))


def sample_including(assignment: Assignment, ids: Iterable[Any] = (), rows: Any = ()) -> Assignment:
    """Return a sample that also has the documents with these ids, and those in these input rows."""
    if (sample := assignment.sample) is None:
        return assignment
    names, population = list(map(str, ids)), sample.population
    added = np.union1d(rows_named(population, names), np.array(rows, np.int64))
    if np.isin(added, sample.rows).all() and not any("@" in name for name in names):
        return assignment
    return _sample(assignment, sample, np.union1d(sample.rows, added), names)


def assign_batch(assignment: Assignment, corpus: Corpus, rows: Ints) -> Assignment:
    """Return other documents of a sample's population, under its model and its corrections."""
    inferred = Assignment.infer(assignment.model, corpus)
    return _corrected(inferred, assignment.input_corrections, rows)


def measure_on_population(before: Assignment, after: Assignment) -> Assignment:
    """Finish a change that was made to a sample: give its model the sizes of all the documents."""
    if (sample := before.sample) is None:
        return after
    if (model := after.model) is before.model:
        return before
    changed = max(before.model.edits_, model.edits_, key=len)[-1:]
    is_uncounted = model.has_subtopics and getattr(before.model, "subtopic_documents_", 0) is None
    if changed and changed[0].only_labels and not is_uncounted:
        return after
    sizes, main, subtopics = _measured(after, sample.population)
    if isinstance(model, CuratedModel):  # An unedited one keeps the sizes of its fit.
        model.topic_documents_, model.topic_shares_, model.topic_tokens_ = size_attributes(sizes)
        if subtopics is not None:
            n_subtopics = len(number_subtopics(model.unedited, model.edits_))
            model.subtopic_documents_ = group_sizes(subtopics, n_subtopics)
    corrected = np.array([one.row for one in after.input_corrections], np.int64)
    return _sample(
        after, sample, np.union1d(draw_sample(model, main, subtopics, len(main)), corrected)
    )


def _sample(like: Assignment, former: Sample, rows: Ints, named: Iterable[str] = ()) -> Assignment:
    corpus = fetch_documents(former.population, rows, named)
    corpus.source = like.corpus.source
    inferred = Assignment.infer(like.model, corpus)
    return as_sample(inferred, former.population, rows, like.input_corrections)


def _corrected(assignment: Assignment, corrections: Sequence[Correction], rows: Ints) -> Assignment:
    """Apply the corrections of the input's ``rows``, and leave the model's sizes as they are."""
    after = with_corrections(assignment, corrections_among(corrections, rows))
    return replace(after, model=assignment.model).knowing(**after.known("subtopics"))


def _measured(sample: Assignment, population: Population) -> tuple[Floats, Ints, Ints | None]:
    """Return the `topic_sizes` of all documents, and each one's topic and any subtopic."""
    base, edits, corrections = sample.model.unedited, sample.model.edits_, sample.input_corrections
    pairs = number_subtopics(base, edits) if base.has_subtopics else None
    sizes, main, subtopics = np.zeros((3, sample.n_topics)), [], []
    kept = zip(population.corpora(), population.counts(base.n_features_in_), strict=True)
    for corpus, own_counts in kept:
        counts = with_matches(own_counts, corpus, edits, base.pipeline_)
        documents = EditInput.of(base, edits, counts)
        theta = documents.edited_shares(edits)
        if own := corrections_among(corrections, corpus.first_row + np.arange(len(corpus))):
            held = follow(own, base, edits, counts)
            theta[held.rows] = held.theta
        sizes += topic_sizes(own_counts, theta)
        main.append(main_topics(theta))
        if pairs is not None:
            subtopics.append(documents.subtopics(main[-1], pairs))
    return sizes, np.concatenate(main), np.concatenate(subtopics) if subtopics else None


def _ranks(strata: Ints) -> Ints:
    """Return the number of earlier documents in each one's stratum."""
    ranks = pl.DataFrame({"stratum": strata}).select(pl.int_range(pl.len()).over("stratum"))
    return ranks.to_series().to_numpy()
