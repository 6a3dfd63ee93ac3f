"""Finding documents by a query or by a code's definition, as tables."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from topicsieve.arrays import Floats
from topicsieve.assignment.assignment import Assignment
from topicsieve.assignment.document_table import found_documents
from topicsieve.curation.codes import Code, documents_of, learn_code, word_vectors
from topicsieve.search.evidence import Evidence, Words
from topicsieve.search.learning import learn_selector
from topicsieve.search.query import Query
from topicsieve.search.selector import Selector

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
