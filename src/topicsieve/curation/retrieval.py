"""Finding documents by a query or by a code's definition, as tables.

Where the documents at hand are a sample, a selector is learned on that and then scores them all.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np
import polars as pl
from scipy import sparse

from topicsieve.arguments import whole_number
from topicsieve.arrays import Bools, Floats, Ints
from topicsieve.assignment.assignment import Assignment
from topicsieve.assignment.document_table import found_documents
from topicsieve.assignment.population import BATCH_SIZE, Population
from topicsieve.curation.codes import Code, LearnedCode, documents_of, learn_code, word_vectors
from topicsieve.curation.sampled import assign_batch, rows_named, sample_including
from topicsieve.errors import silenced, warn
from topicsieve.search.evidence import Evidence, Words
from topicsieve.search.learning import learn_selector
from topicsieve.search.query import Query
from topicsieve.search.selector import Selector
from topicsieve.tables.input_rows import Spans, document_ids, input_columns, masked_beginnings
from topicsieve.tables.quoting import id_alias

# The values of ``found_by``, in the order in which the documents are listed.
WORDS, OTHER_FORM, MEANING = FOUND_BY = ("words", "other form", "meaning")
# A subject with fewer documents in a sample is too thin there to be learned from.
_ENOUGH = 50
# The documents that are most like such a subject, and that are then added to the sample. They must
# outnumber it, so that it has its true share among its neighbours. More take more time.
_NEIGHBOURHOOD = 10_000

Learned = TypeVar("Learned")


@dataclass(frozen=True)
class Search:
    """A query and, if it also finds by meaning, the ``selector`` that was learned for it.

    Learn it once, from all documents or a sample. It then runs on one batch at a time.
    """

    query: Query
    selector: Selector | None = None

    @classmethod
    def learn(cls, assignment: Assignment, text: str, *, exact: bool = False) -> Self:
        """Parse a query. Plain words find by meaning too, if the model has word vectors."""
        model, corpus = assignment.model, assignment.corpus
        query = Query(text, model.pipeline_)
        if not _finds_by_meaning(assignment, query, exact):
            return cls(query)
        # If no document has all the words, they serve as a description.
        each = query.words(corpus)
        typed, any_form = (query.matches(corpus, other_forms=one)[:, None] for one in (False, True))
        evidence = Evidence(Words(typed, any_form, sparse.csr_matrix(each.counts.sum(0))), each)
        return cls(query, learn_selector(documents_of(assignment), evidence, generous=True))

    def find(self, assignment: Assignment) -> pl.DataFrame:
        """Return `found_documents`, with how each was found and the words that ``matched``.

        With a selector they have a ``score``, by which each kind of ``found_by`` is ranked.
        """
        corpus, query = assignment.corpus, self.query
        matches = found = query.matches(corpus)
        as_typed = np.zeros_like(matches)
        as_typed[matches] = query.matches(corpus[np.flatnonzero(matches)], other_forms=False)
        kinds, margins = 2 - matches - as_typed, np.zeros(len(corpus), np.float32)
        if self.selector is not None:
            vectors = word_vectors(assignment.model)
            margins = self.selector.scores(assignment.counts, vectors, matches)
            margins -= self.selector.threshold
            found = matches | (margins >= 0)
        rows = np.flatnonzero(found)
        rows = rows[np.lexsort((-margins[rows], kinds[rows]))]
        texts = [None] * len(rows) if corpus.texts is None else corpus.texts[rows].to_list()
        columns = [
            pl.Series("found_by", FOUND_BY).gather(kinds[rows]),
            pl.Series("matched", list(map(self._matched, texts)), pl.String),
        ]
        if self.selector is not None:
            columns.append(pl.Series("score", _squashed(margins[rows])))
        return found_documents(assignment, rows, *columns)

    def _matched(self, text: str | None) -> str | None:
        words = ((text or "")[start:stop].lower() for start, stop in self.query.spans(text))
        return ", ".join(dict.fromkeys(words)) or None


def search_documents(assignment: Assignment, text: str, *, exact: bool) -> pl.DataFrame:
    """Return what `Search.find` gives for all the documents."""
    if (sample := assignment.sample) is None:
        return Search.learn(assignment, text, exact=exact).find(assignment)
    population, query = sample.population, Query(text, assignment.model.pipeline_)
    search, found = Search(query), _matches(population, query)
    if _finds_by_meaning(assignment, query, exact):

        def learn(near: Assignment) -> Search:
            return Search.learn(near, text)

        search, scores = _learned(assignment, population, learn, lambda one: one.selector, found)
        assert search.selector is not None
        found = found | (scores >= search.selector.threshold)
    table = _in_parts(
        assignment, population, np.flatnonzero(found), lambda one, _: search.find(one)
    )
    ranks = [] if search.selector is None else [-pl.col("score")]
    return table.sort(pl.col("found_by").cast(pl.Enum(FOUND_BY)), *ranks, maintain_order=True)


def find_code(assignment: Assignment, code: Code, n_documents: int | None = None) -> LearnedCode:
    """Do as `learn_code`, with ``rows`` and ``margins`` for all the documents."""
    if (sample := assignment.sample) is None:
        return learn_code(assignment, code, n_documents)
    population, pipeline = sample.population, assignment.model.pipeline_
    names = [*code.examples, *code.counter_examples]
    n_near = None
    if n_documents is not None:
        n_near = min(whole_number("The number of documents", n_documents), _NEIGHBOURHOOD // 2)
    matches = {text: _matches(population, Query(text, pipeline)) for text in code.queries}
    has_words = matches.get(code.word_query or "", np.zeros(len(population), bool))
    allowed = matches.get(code.rule or "", np.ones(len(population), bool))

    def learn(near: Assignment) -> LearnedCode:
        with silenced():  # That nothing is found shows only among all documents.
            return learn_code(sample_including(near, names), code, n_near)

    pointers = allowed & has_words if code.words else allowed if code.rule else has_words
    (edit, *_), scores = _learned(
        assignment, population, learn, lambda one: one.edit.selector, has_words, pointers, allowed
    )
    margins, selector = scores, edit.selector
    if selector is not None:
        if n_documents is not None and allowed.any():
            least = np.sort(scores[allowed])[-n_documents:][0]
            selector = replace(selector, threshold=float(least))
        margins = scores - selector.threshold
    rows = np.flatnonzero(allowed & (margins >= 0))
    if not len(rows):
        warn(f"No document here is found by {code}.")
    examples, against = (
        [id_alias(population.ids[row], row) for row in rows_named(population, ids).tolist()]
        for ids in (code.examples, code.counter_examples)
    )
    code = replace(code, examples=examples, counter_examples=against)
    edit = replace(edit, note=code.note(len(rows)), code=code, selector=selector)
    return LearnedCode(edit, rows, margins)


def similar_documents(assignment: Assignment, code: Code, n_documents: int | None) -> pl.DataFrame:
    """Return the documents that a code would take, the surest first, with a ``similarity``."""
    _, rows, margins = find_code(assignment, code, n_documents)

    def describe(documents: Assignment, places: Ints, own: Ints) -> pl.DataFrame:
        return found_documents(documents, places, pl.Series("similarity", _squashed(margins[own])))

    if (sample := assignment.sample) is None:
        table = describe(assignment, rows, rows)
    else:
        table = _in_parts(
            assignment,
            sample.population,
            rows,
            lambda part, own: describe(part, np.arange(len(own)), own),
        )
    return table[np.argsort(-margins[rows], kind="stable")]


def beginnings(
    assignment: Assignment, ids: Sequence[str], spans: Spans | None
) -> list[tuple[str, str]]:
    """Return the `id_alias` and the `masked_beginnings` of the first document with each id."""
    corpus, rows = assignment.corpus, assignment.input_rows
    if (sample := assignment.sample) is not None:
        rows = np.union1d(rows_named(sample.population, ids), [0])
        corpus = sample.population.take(rows)
    known = document_ids(corpus).fill_null("")
    is_wanted = known.is_in(list(ids)) | known.str.contains("@")
    places: dict[str, int] = {}
    for place in reversed(is_wanted.arg_true().to_list()):
        places[known[place]] = places[id_alias(known[place], int(rows[place]))] = place
    found = [places.get(name, 0) for name in ids]
    names = [id_alias(name, int(rows[place])) for name, place in zip(ids, found, strict=True)]
    return list(zip(names, masked_beginnings(corpus, found, spans), strict=True))


def _finds_by_meaning(assignment: Assignment, query: Query, exact: bool) -> bool:
    return not exact and query.is_plain and word_vectors(assignment.model) is not None


def _matches(population: Population, query: Query) -> Bools:
    return np.concatenate(list(map(query.matches, population.corpora())))


def _learned(
    sample: Assignment,
    population: Population,
    learn: Callable[[Assignment], Learned],
    selector_of: Callable[[Learned], Selector | None],
    has_words: Bools,
    pointers: Bools | None = None,
    allowed: Bools | bool = True,
) -> tuple[Learned, Floats]:
    """Learn a subject on a sample, and return the result and the scores of all documents.

    ``pointers`` marks those that are known to bear on the subject, by default ``has_words``. A
    rare subject is learned twice: the first time serves to find its neighbourhood.
    """
    base, rows = sample.model.unedited, sample.input_rows
    pointers = has_words if pointers is None else pointers

    def scored(added: Ints) -> tuple[Learned, Floats]:
        learned = learn(sample_including(sample, rows=added))
        if (selector := selector_of(learned)) is None:
            return learned, np.full(len(population), np.inf)
        scores, start = [], 0
        for counts in population.counts(base.n_features_in_):
            own = has_words[start : (start := start + counts.shape[0])]
            scores.append(selector.scores(base.content_counts(counts), word_vectors(base), own))
        return learned, np.concatenate(scores)

    is_thin = pointers[rows].sum() < _ENOUGH
    added = np.flatnonzero(pointers & is_thin)
    learned, scores = scored(added := added[:: 1 + len(added) // (_NEIGHBOURHOOD // 2)])
    if (selector := selector_of(learned)) is None or len(rows) == len(population):
        return learned, scores
    if not pointers.any():
        is_thin = np.sum(scores[rows] >= selector.threshold) < _ENOUGH
    if not is_thin:
        return learned, scores
    nearest = np.argsort(np.where(allowed, -scores, np.inf), kind="stable")[:_NEIGHBOURHOOD]
    return scored(np.append(added, nearest))


def _in_parts(
    sample: Assignment,
    population: Population,
    rows: Ints,
    describe: Callable[[Assignment, Ints], pl.DataFrame],
) -> pl.DataFrame:
    """Join the `found_documents` that ``describe`` gives for each part of some rows."""
    tables = []
    # Without rows, any document gives the table its columns.
    for part in np.split(rows, range(BATCH_SIZE, len(rows), BATCH_SIZE)) if len(rows) else [[0]]:
        corpus = population.take(own := np.asarray(part))
        n_added = input_columns(corpus).width - corpus.table.width  # The ids that `take` gave.
        tables.append(describe(assign_batch(sample, corpus, own), own)[:, n_added:])
    return pl.concat(tables, how="diagonal_relaxed").head(len(rows))


def _squashed(margins: Floats) -> Floats:
    """Bring margins over the threshold to scores from 0 to 1, with 0.5 at the threshold."""
    return (1 + np.tanh(margins.astype(np.float64) / 4)) / 2
