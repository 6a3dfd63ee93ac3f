"""Codes: topics that the analyst defines by words, a description, examples or a rule."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from topicsieve.arguments import whole_number
from topicsieve.arrays import Bools, Counts, Floats, Ints, row_sums
from topicsieve.assignment.assignment import Assignment
from topicsieve.corpus import Corpus, TextPipeline
from topicsieve.curation.edits import Edit, EditInput, TopicLabel, Topics, queries_of, single_steps
from topicsieve.errors import InputError
from topicsieve.models.base import TopicEstimator
from topicsieve.models.topic_model import TopicModel
from topicsieve.search.grammar import parse, trimmed
from topicsieve.search.learning import Evidence, learn_selector
from topicsieve.search.query import Query
from topicsieve.search.selector import Selector
from topicsieve.storage.checks import require
from topicsieve.storage.schema import Schema, Storable
from topicsieve.tables.input_rows import document_ids, find_rows
from topicsieve.tables.quoting import id_alias

_LISTED = 10  # The most words or examples that the note of a code lists.


@dataclass
class Code(Storable):
    """The definition of a code. Words, a description and examples may be given together.

    Parameters
    ----------
    name : str
    words : str or list of str, default ()
        Words, phrases or prefixes* that point to the subject. A str is split at its commas.
    description : str, optional
        A sentence that says what the subject is. Beside a rule alone, it is only a note.
    examples, counter_examples : list, default ()
        The ids of documents that are about the subject, and of some that are not.
    rule : str, optional
        A query, as `Analysis.search` takes it. The code takes no document that it does not match
        and, without words, examples or counter-examples, every one that it does.

    Examples
    --------
    >>> Code("Scams", words="scam, fraud*, rip off").words
    ['scam', 'fraud*', 'rip off']
    """

    name: str
    words: str | Sequence[str] = ()
    description: str | None = None
    examples: Sequence[Any] = ()
    counter_examples: Sequence[Any] = ()
    rule: str | None = None

    _schema = Schema(
        "code",
        arguments=("name", "words", "description", "examples", "counter_examples", "rule"),
    )

    def __post_init__(self) -> None:
        if not all(isinstance(text, str | None) for text in (self.description, self.rule)):
            raise InputError("A code's description and its rule must each be one text.")
        words = re.split("[,;，、\n]", self.words) if isinstance(self.words, str) else self.words
        self.words = [word.strip() for word in _texts(words, "words") if trimmed(word)]
        self.examples = _texts(self.examples, "examples")
        self.counter_examples = _texts(self.counter_examples, "counter-examples")
        self.description = " ".join((self.description or "").split()) or None
        self.rule = (self.rule or "").strip() or None
        for query in self.queries:
            parse(query)

    @property
    def word_query(self) -> str | None:
        """The query for any of the words."""
        bare = (re.sub('["“”]', "", word).strip() for word in self.words)
        plain = r"(?!(?:AND|OR|NOT)$)\w[\w'*-]*"
        return " OR ".join(w if re.fullmatch(plain, w) else f'"{w}"' for w in bare) or None

    @property
    def queries(self) -> list[str]:
        """The queries that must be run on a text to apply the code."""
        return [query for query in (self.word_query, self.rule) if query]

    def __str__(self) -> str:
        parts = [
            self.words and f"the words {_some(self.words)}",
            self.description and f'the description "{self.description}"',
            self.examples and f"the examples {_some(self.examples)}",
            self.counter_examples and f"the counter-examples {_some(self.counter_examples)}",
            self.rule and f"the rule {self.rule}",
        ]
        return "; ".join(str(part) for part in parts if part)


@dataclass(eq=False)
class AddCode(Edit):
    """Add a topic for a code. Each of its documents hands over the share of its main topic.

    Attributes
    ----------
    code : Code
        The definition. That of an edit from format 1 has only a name.
    selector : Selector or None
        What was learned from the definition. None if the rule says all.
    words : ndarray of shape (n_words,)
        The new topic's distribution over the words.
    given : bool, default True
        Whether the name is the user's own.
    """

    code: Code
    selector: Selector | None
    words: Floats
    given: bool = True

    _schema = Edit._schema.extend("code_edit", arguments=("code", "selector", "words", "given"))

    @property
    def queries(self) -> list[str]:
        return self.code.queries

    def takes(self, documents: EditInput) -> Bools:
        """Mark the documents that have this code, whatever their topics."""
        taken = np.ones(documents.counts.shape[0], bool)
        if self.code.rule:
            taken &= documents.matches[self.code.rule]
        if self.selector is not None:
            query = self.code.word_query
            has_words = documents.matches[query] if query else np.zeros_like(taken)
            vectors = word_vectors(documents.base)
            scores = self.selector.scores(documents.content, vectors, has_words)
            taken &= scores >= self.selector.threshold
        return taken

    def idle(self) -> Self:
        """Return an edit that adds the same topic, and gives it no document."""
        nothing = np.zeros_like(self.words)
        return replace(self, selector=Selector(nothing, nothing, 1.0))

    def topics(self, before: Topics) -> Topics:
        label = TopicLabel(
            self.code.name, self.given, description=self.code.description, codes=(self,)
        )
        return Topics(np.vstack([before.topic_word, self.words]), [*before.labels, label])

    def shares(self, theta: Floats, documents: EditInput) -> Floats:
        rows = np.flatnonzero(self.takes(documents))
        shares, former = np.pad(theta, ((0, 0), (0, 1))), theta[rows].argmax(axis=1)
        share = theta[rows, former]
        shares[rows, former] = 0
        if self.code.rule:  # It must win a tie with the document's second topic too.
            share = np.where(share > shares[rows].max(axis=1), share, share * np.float32(1 + 1e-6))
        shares[rows, -1] = np.where(share > 0, share, 1)  # It may have had no topic.
        return shares

    def _check_stored(self) -> None:
        require(isinstance(self.code, Code), "a code has no definition")
        require(isinstance(self.selector, Selector) or bool(self.code.rule), "a code is damaged")


@dataclass(frozen=True)
class LearnedCode:
    """What `learn_code` gives: the ``edit``, the ``rows`` that it takes, and all ``scores``."""

    edit: AddCode
    rows: Ints
    scores: Floats


def learn_code(assignment: Assignment, code: Code, n_documents: int | None = None) -> LearnedCode:
    """Make the edit that adds a code to the model of some documents. The name is not checked.

    With ``n_documents`` it takes that many of them, and any that tie with the last. The result
    does not depend on the model's earlier edits.
    """
    if n_documents is not None:
        whole_number("The number of documents", n_documents)
    corpus, counts, model = assignment.corpus, assignment.counts, assignment.model
    if not (code.queries or code.description or code.examples):
        raise InputError(f'The code "{code.name}" needs words, a description, examples or a rule.')
    found = {query: Query(query, model.pipeline_).matches(corpus) for query in code.queries}
    allowed = found[code.rule] if code.rule else np.ones(len(corpus), bool)
    examples, against = _example_rows(assignment, code, allowed)
    selector, scores, taken = None, allowed.astype(np.float32), allowed
    if not code.rule or code.words or len(examples) or len(against):
        has_words = found[code.word_query] if code.word_query else np.zeros_like(allowed)
        described = None
        if code.description and corpus.kind == "texts":
            described = model.main_counts(model.unedited.count([code.description]))
        evidence = Evidence(has_words, examples, against, described)
        selector = learn_selector(counts, word_vectors(model), evidence, n_documents)
        scores = selector.scores(counts, word_vectors(model), has_words)
        taken = allowed & (scores >= selector.threshold)
    rows, ids = np.flatnonzero(taken), document_ids(corpus)
    # An id may be an e-mail address, and the definition is saved with the model.
    code = replace(
        code,
        examples=[id_alias(ids[row], row) for row in examples.tolist()],
        counter_examples=[id_alias(ids[row], row) for row in against.tolist()],
    )
    note = f'Added "{code.name}": {len(rows):,} documents, by {code}.'
    return LearnedCode(AddCode(note, code, selector, _words_of(assignment, rows)), rows, scores)


def with_matches(
    counts: Counts, corpus: Corpus, edits: Sequence[Edit], pipeline: TextPipeline
) -> Counts:
    """Append to the counts of some documents a 0/1 column for each query of the edits."""
    if not (queries := queries_of(edits)):
        return counts
    if corpus.kind == "counts" and pipeline.kind_ == "texts":
        for step in single_steps(edits):
            if isinstance(step, AddCode) and step.code.rule:
                raise InputError(
                    f'The rule of "{step.code.name}" reads texts, and these are counts of words; '
                    "pass the texts."
                )
    found = np.column_stack([Query(query, pipeline).matches(corpus) for query in queries])
    return sparse.hstack([counts, sparse.csr_matrix(found, dtype=np.float32)], "csr")


def word_vectors(model: TopicEstimator) -> Floats | None:
    """Return the vectors that a teacher gave to a model's words, if it had one."""
    base = model.unedited
    return base.inner_.word_vectors if isinstance(base, TopicModel) else None


def _example_rows(assignment: Assignment, code: Code, allowed: Bools) -> tuple[Ints, Ints]:
    """Return the rows of the examples and of the counter-examples, or say why one cannot serve."""
    corpus = assignment.corpus
    examples, against = (find_rows(corpus, ids) for ids in (code.examples, code.counter_examples))
    problems = {
        "is both an example and a counter-example": np.intersect1d(examples, against),
        "is an example, but the rule does not match it": examples[~allowed[examples]],
        "has no word that the model knows": examples[assignment.counts[examples].getnnz(1) == 0],
    }
    for problem, rows in problems.items():
        if len(rows):
            name = document_ids(corpus)[int(rows[0])]
            raise InputError(f'The document "{name}" {problem}; choose another.')
    return examples, against


def _words_of(assignment: Assignment, rows: Ints) -> Floats:
    """Return the distribution over the words of some documents or, if they have none, a flat one.

    Each document counts alike, so that a long one does not speak for the topic.
    """
    counts = assignment.counts[rows]
    words = counts.T @ (1 / np.maximum(row_sums(counts), 1e-9))
    words = words if words.any() else np.ones_like(words)
    return (words / words.sum()).astype(np.float32)


def _texts(items: Any, what: str) -> list[str]:
    if isinstance(items, str) or not hasattr(items, "__iter__"):
        raise InputError(f"A code's {what} must be a list, such as [{items!r}].")
    return list(dict.fromkeys(map(str, items)))


def _some(items: Sequence[str]) -> str:
    return ", ".join(items[:_LISTED]) + (" and others" if len(items) > _LISTED else "")
