"""Finding documents by a query or by a code's definition, as tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from scipy import sparse

from topicsieve.arguments import whole_number
from topicsieve.arrays import Counts, Floats, Ints, largest, row_sums
from topicsieve.assignment.assignment import Assignment
from topicsieve.assignment.document_table import found_documents
from topicsieve.corpus import TextPipeline
from topicsieve.curation.codes import Code, documents_of, learn_code, word_vectors
from topicsieve.errors import InputError
from topicsieve.search.evidence import Evidence, Words
from topicsieve.search.learning import learn_selector
from topicsieve.search.query import Query
from topicsieve.search.selector import Selector
from topicsieve.tables.input_rows import document_ids, find_rows

# The values of ``found_by``, in the order in which the documents are listed.
WORDS, OTHER_FORM, MEANING = FOUND_BY = ("words", "other form", "meaning")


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
        if exact or not query.is_plain or word_vectors(model) is None:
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


def similar_documents(assignment: Assignment, code: Code, n_documents: int | None) -> pl.DataFrame:
    """Return the documents that a code would take, the surest first, with a ``similarity``."""
    learned = learn_code(assignment, code, n_documents)
    rows = learned.rows[np.argsort(-learned.margins[learned.rows], kind="stable")]
    similarity = pl.Series("similarity", _squashed(learned.margins[rows]))
    return found_documents(assignment, rows, similarity)


def _squashed(margins: Floats) -> Floats:
    """Bring margins over the threshold to scores from 0 to 1, with 0.5 at the threshold."""
    return (1 + np.tanh(margins.astype(np.float64) / 4)) / 2


_ACCENT = r"[\x{300}-\x{36f}]"
# Documents added in the first round, and the most rounds. Each later one at most doubles the set.
_FIRST_ADDED, _ROUNDS = 7, 12
# Under 1, the set's second and third words count for more, which finds other wordings in short
# texts. At 0.5 it drifts into the neighbouring subjects.
_FREQUENCY_POWER = 0.75
# A document belongs if it scores this share of the median member's score. Lower values drift into
# neighbouring subjects; higher ones stop at the examples' own wording.
_MEMBERSHIP = 0.5
_ANCHOR = 0.25  # The examples' extra weight, as a share of the whole set's: it holds off drift.


class LinearRule(NamedTuple):
    """A document is like the examples if its score, tf-idf times weights, reaches the threshold."""

    weights: Floats
    threshold: float
    scores: Floats

    @property
    def rows(self) -> Ints:
        """The documents that reach the threshold, in the input's order."""
        return np.flatnonzero(self.scores >= self.threshold)


def searched_words(query: str, pipeline: TextPipeline) -> list[str]:
    """Return the words that a query looks for in texts. Its stop words are not among them."""
    phrases = set(pipeline.phrases_)
    return [term for term in dict.fromkeys(pipeline.terms(query)) if term not in phrases]


def rows_with_words(assignment: Assignment, query: str) -> Ints:
    """Return the rows that hold every word of the query, which is read as the documents are."""
    terms, pipeline = assignment.terms, assignment.model.pipeline_
    spelled = bare = pl.Series(terms.words, dtype=pl.String)
    if assignment.corpus.kind == "texts":
        words = searched_words(query, pipeline)
        bare = spelled.str.normalize("NFD").str.replace_all(_ACCENT, "").str.normalize("NFC")
    else:
        words = [query] if query in terms.words else query.split()
    if not words:
        raise InputError(f'"{query}" holds only stop words, which cannot be searched for.')
    columns = [((spelled == word) | (bare == word)).arg_true().to_numpy() for word in words]
    return np.flatnonzero(np.all([terms.counts[:, own].getnnz(axis=1) for own in columns], axis=0))


def learn_similarity(
    assignment: Assignment, ids: Sequence[Any], n_documents: int | None
) -> LinearRule:
    """Learn a linear score for what the documents with these ids share."""
    if isinstance(ids, str) or not len(ids):
        raise InputError("Give a list with the ids of one or more documents; three work well.")
    if n_documents is not None:
        whole_number("The number of documents", n_documents)
    rows = find_rows(assignment.corpus, ids)
    if len(blank := rows[np.diff(assignment.counts.indptr)[rows] == 0]):
        name = document_ids(assignment.corpus)[int(blank[0])]
        raise InputError(f'The document "{name}" has no word that the model knows; choose another.')
    rule = _grow_rule(assignment.profiles.vectors, rows, n_documents)
    if not len(rule.rows):
        raise InputError("No word sets these documents apart from the others; choose others.")
    return rule


def _grow_rule(vectors: Counts, examples: Ints, n_documents: int | None) -> LinearRule:
    """Grow a set from the examples, relearning which words set it apart after each round.

    With ``n_documents``, the threshold admits that many, and any that tie with the last.
    """
    usual = np.asarray(vectors.mean(axis=0)).ravel() + np.float32(1e-9)
    members = examples
    for number in range(_ROUNDS):
        votes = np.ones(len(members), np.float32)
        votes[np.isin(members, examples)] += _ANCHOR * len(members) / len(examples)
        weights, scores = _score(vectors, members, votes, usual)
        chance = usual @ weights
        threshold = chance + _MEMBERSHIP * max(np.median(scores[members]) - chance, 0)
        passing = int((scores >= threshold).sum())
        size = min(passing, 2 * len(members)) if number else len(examples) + _FIRST_ADDED
        grown = np.union1d(largest(scores, min(size, n_documents or size)), examples)
        if np.array_equal(grown, members):
            break
        members = grown
    scores = vectors @ weights
    if n_documents is not None:
        threshold = scores[largest(scores, n_documents)].min(initial=np.inf)
    else:
        threshold = min(threshold, scores[examples].min())
    return LinearRule(weights, float(max(np.float32(threshold), np.float32(1e-9))), scores)


def _score(vectors: Counts, members: Ints, votes: Floats, usual: Floats) -> tuple[Floats, Floats]:
    """Return the words' weights and the documents' scores."""
    own = vectors[members]
    totals = own.T @ votes
    weights = _word_weights(totals / votes.sum(), usual)
    scores = vectors @ weights
    if len(members) > 1:
        # A member is scored by the others alone, or its own rare words would keep it in the set.
        vote = np.repeat(votes, np.diff(own.indptr))
        others = (totals[own.indices] - vote * own.data) / (votes.sum() - vote)
        scores[members] = row_sums(own, own.data * _word_weights(others, usual[own.indices]))
    return weights, scores


def _word_weights(mean: Floats, usual: Floats) -> Floats:
    """Weigh a word by its mean in the set, times the logarithm of its lift."""
    return np.maximum(mean, 0) ** _FREQUENCY_POWER * np.log(np.maximum(mean / usual, 1))
