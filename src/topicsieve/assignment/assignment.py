"""Documents with their shares of a model's topics, from which every table is built."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self, cast

import numpy as np
import polars as pl

from topicsieve.arrays import Array, Bools, Counts, Floats, Ints, group_sizes, row_sums
from topicsieve.assignment.passages import cut_texts
from topicsieve.assignment.population import Population
from topicsieve.corpus import Corpus
from topicsieve.engine.inference import as_shares, main_topics
from topicsieve.errors import InputError
from topicsieve.findings.indicators import fingerprints
from topicsieve.mentions.finding import (
    Cuts,
    cut_clauses,
    empty_answers,
    find_mentions,
    mention_matrix,
)
from topicsieve.models.base import TopicEstimator
from topicsieve.models.baseline import Baseline
from topicsieve.models.counting import TermCounts
from topicsieve.models.topic_model import TopicModel
from topicsieve.tables.profiles import Profiles, centroid_cosines, profile_topics, sum_by_topic

# The flags.
EMPTY, UNKNOWN, DROPPED = "no words", "no known word", "topic dropped"
EMPTY_ANSWER, OUTLIER, ONE_WORD = "empty answer", "fits no topic", "rests on one word"
_SOLE_EVIDENCE = 0.85  # Share of a document's evidence from one word at which it is flagged.


class Correction(NamedTuple):
    """That the document in ``row`` has ``topic``, or with -1 none, and not ``former``.

    ``edit`` is the place in ``edits_`` of the edit that made it, after which the topics had these
    numbers. A document that was confirmed has the same topic twice.
    """

    edit: int
    row: int
    topic: int
    former: int


class Sample(NamedTuple):
    """The sorted ``rows`` of a population that are in memory, and how many each stands for."""

    population: Population
    rows: Ints
    weights: Floats


@dataclass(frozen=True)
class Assignment:
    """Documents with their shares of a model's topics. All else is worked out on first use.

    Attributes
    ----------
    model : TopicEstimator
    given : Corpus
        The documents as the user gave them.
    corpus : Corpus
        What the model reads: ``given`` or, if it has a ``passage_length_``, their passages.
    source_rows : ndarray of shape (n_documents,), or None
        For passages, the row of ``given`` from which each comes.
    terms : TermCounts
        The counts of all terms, those outside the vocabulary too.
    all_counts : sparse matrix of shape (n_documents, n_columns)
        What the model's ``count`` returns, for every modality.
    theta : ndarray of shape (n_documents, n_topics)
        A document without a topic has a row of zeros. The corrections are in it.
    corrections : tuple of Correction
    former_topics : ndarray of shape (n_corrected,), or None
        The topic from which each corrected document was taken, as the topics are numbered now.
    sample : Sample or None
        If these are a sample of more documents than fit in memory: see `curation.sampled`.
    """

    model: TopicEstimator
    given: Corpus
    corpus: Corpus
    source_rows: Ints | None
    terms: TermCounts
    all_counts: Counts
    theta: Floats
    corrections: tuple[Correction, ...] = ()
    former_topics: Ints | None = None
    sample: Sample | None = None

    @classmethod
    def infer(cls, model: TopicEstimator, given: Corpus) -> Self:
        """Infer the topics of documents with a fitted model."""
        length = model.passage_length_
        corpus, source_rows = (given, None) if length is None else cut_texts(given, length)
        counts, theta, terms, subtopics = model.count_and_infer(corpus, with_terms=True)
        assert terms is not None
        assignment = cls(model, given, corpus, source_rows, terms, counts, theta)
        return assignment.knowing(subtopics=subtopics)

    @classmethod
    def fit(
        cls, model: TopicEstimator, given: Corpus, length: int | None, **fit_params: Any
    ) -> Self:
        """Fit a model on documents or, with a ``length`` in words, on their passages."""
        corpus, source_rows, passages = given, None, None
        if length is not None:
            if fit_params.get("embeddings") is not None:
                raise InputError("Embeddings are of whole documents; leave out passage_length.")
            corpus, source_rows = cut_texts(given, length)
            passages = length, source_rows
        counts, theta, terms, subtopics = model.fit_and_infer(
            corpus, with_terms=True, passages=passages, **fit_params
        )
        assert terms is not None
        assignment = cls(model, given, corpus, source_rows, terms, counts, theta)
        return assignment.knowing(subtopics=subtopics)

    def whole_documents(self) -> Self:
        """Add up the passages of each given document, each weighted by its known words."""
        if self.source_rows is None:
            return self
        n_rows, weights = len(self.given), row_sums(self.counts)
        theta = sum_by_topic(self.theta * weights[:, None], self.source_rows, n_rows)
        theta /= np.maximum(theta.sum(axis=1, keepdims=True), 1e-30)
        counts = sum_by_topic(self.all_counts, self.source_rows, n_rows)
        terms = self.terms._replace(
            counts=sum_by_topic(self.terms.counts, self.source_rows, n_rows)
        )
        return type(self)(self.model, self.given, self.given, None, terms, counts, theta)

    def known(self, *names: str) -> dict[str, Any]:
        """Return those of the named properties that have been worked out, by name."""
        return {name: vars(self)[name] for name in names if name in vars(self)}

    def knowing(self, **values: Any) -> Self:
        """Take the values of some properties, which are then not worked out, and return self."""
        vars(self).update(values)
        return self

    @property
    def input_rows(self) -> Ints:
        """Each document's row among all documents, of which these may be a sample."""
        return np.arange(len(self.corpus)) if self.sample is None else self.sample.rows

    @property
    def input_corrections(self) -> list[Correction]:
        """The corrections by their `input_rows`, as a folder keeps them."""
        rows = self.input_rows
        return [one._replace(row=int(rows[one.row])) for one in self.corrections]

    @cached_property
    def corrected(self) -> Bools:
        """Whether the analyst gave each document its topic."""
        return np.isin(np.arange(len(self.theta)), [one.row for one in self.corrections])

    @property
    def n_topics(self) -> int:
        return int(self.theta.shape[1])

    @cached_property
    def counts(self) -> Counts:
        """Documents x words of the model's vocabulary, less boilerplate."""
        return self.model.content_counts(self.all_counts)

    @cached_property
    def fingerprints(self) -> Array:
        """A hash of each document's words, by which copies are known."""
        return fingerprints(self.counts)

    @cached_property
    def main(self) -> Ints:
        """Each document's main topic, or -1."""
        return main_topics(self.theta)

    @cached_property
    def sizes(self) -> Ints:
        """The number of documents that have each topic as their main one."""
        return group_sizes(self.main, self.n_topics)

    @cached_property
    def subtopics(self) -> Ints | None:
        """Each document's subtopic, or -1. None if the model has no subtopics."""
        return self.model.infer_subtopics(self.all_counts) if self.model.has_subtopics else None

    @cached_property
    def cuts(self) -> Cuts | None:
        """The texts as clauses, or None for tokens and counts."""
        return None if self.corpus.texts is None else cut_clauses(self.model, self.corpus.texts)

    @cached_property
    def clauses(self) -> pl.DataFrame:
        """The clauses that show what the documents mention: row, topic, subtopic, start, end.

        A corrected document does not mention the topic from which it was taken.
        """
        known = self.theta, ~self.outliers, self.subtopics, self.all_counts, self.cuts
        clauses = find_mentions(self.model, self.corpus.texts, *known)
        if not self.corrections:
            return clauses
        rows = np.flatnonzero(self.corrected)
        former = pl.DataFrame({"row": rows, "topic": self.former_topics})
        former = former.filter(self.former_topics != self.main[rows])
        clauses = clauses.filter(~pl.col("row").is_in(rows[self.main[rows] < 0].tolist()))
        return clauses.join(former, ["row", "topic"], "anti", maintain_order="left")

    @cached_property
    def mentions(self) -> Counts:
        """Documents x topics, with a 1 for each mention. It is built from `clauses`."""
        return mention_matrix(self.clauses, "topic", self.theta.shape)

    @cached_property
    def subtopic_mentions(self) -> Counts | None:
        """Documents x subtopics, likewise. None if the model has no subtopics."""
        if (table := self.subtopic_table) is None:
            return None
        return mention_matrix(self.clauses, "subtopic", (len(self.theta), len(table)))

    @cached_property
    def subtopic_table(self) -> pl.DataFrame | None:
        """The model's own table of subtopics, which takes a moment to name them all."""
        return cast(TopicModel, self.model).subtopics() if self.model.has_subtopics else None

    @property
    def shares(self) -> Floats:
        """What the model's ``transform`` gives."""
        return as_shares(self.theta)

    @cached_property
    def profiles(self) -> Profiles:
        """The tf-idf vectors of the documents, and the topics' centroids."""
        return profile_topics(self.counts, self.main, self.n_topics)

    @cached_property
    def similarity(self) -> Floats:
        """Topics x topics: the cosines between the centroids."""
        return centroid_cosines(self.profiles)

    @property
    def cohesion(self) -> Floats:
        """The mean cosine of each topic's documents to its others."""
        totals = np.bincount(self.main + 1, self.profiles.centrality, self.n_topics + 1)[1:]
        return totals / np.maximum(self.sizes, 1)

    @cached_property
    def baseline(self) -> Baseline:
        return self.model.novelty_baseline()

    @cached_property
    def fit_scores(self) -> Floats:
        """How well each document fits its nearest topic. An ordinary one has about 1."""
        return self.baseline.scores(self.counts, self.terms.unknown)

    @cached_property
    def in_added_topic(self) -> Bools:
        """Whether each document has a code that the analyst added."""
        return np.count_nonzero(self.model.coded(self.all_counts), axis=1) > 0

    @cached_property
    def misfits(self) -> Bools:
        """Whether each document, taken as a whole, fits no topic of the unedited model."""
        return self.model.unedited.novelty_baseline().outliers(self.counts, self.terms.unknown)

    @cached_property
    def outliers(self) -> Bools:
        """Whether it fits no topic after the edits either, and has no code and no correction."""
        outliers = self.misfits & ~self.corrected
        if outliers.any():
            unknown = self.terms.unknown[outliers]
            outliers[outliers] = self.model.outliers(self.all_counts[outliers], unknown)
        return outliers

    @cached_property
    def flags(self) -> pl.Series:
        """For each document, why its topic is missing or doubtful, or null."""
        unassigned = self.main < 0
        no_words = unassigned & (np.diff(self.terms.counts.indptr) == 0)
        cases = {
            EMPTY_ANSWER: empty_answers(self.corpus.texts, no_words, self.model.pipeline_),
            EMPTY: no_words,
            UNKNOWN: unassigned & (np.diff(self.counts.indptr) == 0),
            DROPPED: unassigned,
            OUTLIER: self.outliers & (self.mentions.getnnz(axis=1) == 0),
            ONE_WORD: self._rests_on_one_word(),
        }
        numbers = np.select(list(cases.values()), np.arange(len(cases)), len(cases))
        numbers[self.corrected] = len(cases)  # It has none, even if it was given no topic.
        return pl.Series("flag", [*cases, None]).gather(numbers)

    def single_words(self, terms: list[str]) -> Bools:
        """Return whether each term is a single word, not a phrase."""
        phrases = set(self.model.pipeline_.phrases_)
        return np.array([term not in phrases for term in terms], bool)

    def _rests_on_one_word(self) -> Bools:
        """Mark the documents in which one word gives nearly all the evidence for the main topic.

        A word's evidence is its log lift, ln p(w|t) / p(w), where that is positive. Phrases give
        none.
        """
        model, counts = self.model, self.counts
        is_word, n_terms = self.single_words(model.vocabulary_), np.diff(counts.indptr)
        overall = np.einsum("t,tw->w", model.topic_shares_.astype(np.float32), model.components_)
        in_topic = model.components_[np.repeat(self.main, n_terms), counts.indices]
        lifts = in_topic * (is_word / (overall + np.float32(1e-12)))[counts.indices]
        evidence = np.log(np.maximum(lifts, 1))
        strongest = np.zeros(len(n_terms), np.float32)
        strongest[n_terms > 0] = np.maximum.reduceat(evidence, counts.indptr[:-1][n_terms > 0])
        alone = row_sums(counts, is_word[counts.indices].astype(np.float32)) == 1
        return alone | (strongest > _SOLE_EVIDENCE * row_sums(counts, evidence))
