"""Codes: topics that the analyst defines by words, a description, examples or a rule."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from topicsieve.arguments import whole_number
from topicsieve.arrays import Bools, Counts, Floats, Ints, row_sums
from topicsieve.assignment.assignment import Assignment
from topicsieve.corpus import Corpus, TextPipeline
from topicsieve.curation.edits import Edit, EditInput, TopicLabel, Topics, queries_of, single_steps
from topicsieve.engine.inference import main_topics
from topicsieve.errors import InputError, warn
from topicsieve.models.base import TopicEstimator
from topicsieve.models.topic_model import TopicModel
from topicsieve.search.evidence import Documents, Evidence, Words
from topicsieve.search.grammar import parse, trimmed
from topicsieve.search.learning import learn_selector
from topicsieve.search.query import Query
from topicsieve.search.selector import Selector
from topicsieve.storage.checks import require
from topicsieve.storage.schema import Schema, Storable
from topicsieve.tables.input_rows import document_ids, find_rows
from topicsieve.tables.quoting import counted, id_alias
from topicsieve.themes.inner_topics import damp_frequent_words

_DESCRIPTION_WORDS = 60  # The most that are sought, each by a pass over the texts.
_LISTED = 10  # The most words or examples that the note of a code lists.


@dataclass
class Code(Storable):
    """The definition of a code. Words, a description and examples may be given together.

    Parameters
    ----------
    name : str
    words : str or list of str, default ()
        Words, phrases or prefixes* that point to the subject. A str is split at its commas. Unless
        there are counter-examples, every document that has one mentions the code.
    description : str, optional
        A sentence that says what the subject is. Beside a rule alone, it is only a note.
    examples, counter_examples : list, default ()
        The ids of documents that are about the subject, and of some that are not. Three examples
        work well.
    rule : str, optional
        A query, as `Analysis.search` takes it. The code takes no document that it does not match
        and, without words or examples, every one that it does.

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
        return _any_of(self.words)

    @property
    def queries(self) -> list[str]:
        """The queries that must be run on a text to apply the code."""
        return [query for query in (self.word_query, self.rule) if query]

    def note(self, n_documents: int) -> str:
        """Return the sentence by which the methods record says that the code was added."""
        return f'Added "{self.name}": {counted(n_documents, "document")}, by {self}.'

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
        """Mark the documents that are about this code, whatever their topics."""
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

    def mentioned_by(self, documents: EditInput) -> Bools:
        """Mark the documents that it takes, and those that have its words and obey its rule.

        A counter-example says that the words can mislead, so with one they are not enough.
        """
        code, taken = self.code, self.takes(documents)
        if not code.word_query or code.counter_examples or self.selector is None:
            return taken
        if self.selector.threshold == np.inf:  # It is idle.
            return taken
        return taken | np.all([documents.matches[query] for query in code.queries], axis=0)

    def idle(self) -> Self:
        """Return an edit that adds the same topic, and gives it no document."""
        nothing = np.zeros_like(self.words)
        return replace(self, selector=Selector(nothing, nothing, np.inf))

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


class LearnedCode(NamedTuple):
    """The ``edit`` that adds a code, the ``rows`` that it takes, and all documents' ``margins``."""

    edit: AddCode
    rows: Ints
    margins: Floats


def learn_code(assignment: Assignment, code: Code, n_documents: int | None = None) -> LearnedCode:
    """Make the edit that adds a code to the model of some documents. The name is not checked.

    With ``n_documents`` it takes that many of them, and any that tie with the last. The result
    does not depend on the model's earlier edits.
    """
    corpus, model = assignment.corpus, assignment.model
    is_learned = bool(code.words or code.examples or (code.description and not code.rule))
    if n_documents is not None:
        whole_number("The number of documents", n_documents)
    if not is_learned and (not code.rule or code.counter_examples or n_documents):
        raise InputError(
            "A rule takes all that it matches; narrow it with NOT, or add words or examples."
            if code.rule
            else "A code needs words, a description, a rule or the ids of examples."
        )
    taken = np.ones(len(corpus), bool)
    if code.rule:
        taken = Query(code.rule, model.pipeline_).matches(corpus)
    examples, against = _example_rows(assignment, code, taken)
    selector, margins = None, np.full(len(corpus), np.inf)
    if is_learned:
        queries = code.word_query, _description_query(code.description, model.pipeline_)
        words, description = (_words_in(assignment, query) for query in queries)
        evidence = Evidence(words, description, examples, against)
        selector = learn_selector(documents_of(assignment), evidence, n_documents, taken)
        has_words = evidence.has_words(len(corpus))
        scores = selector.scores(assignment.counts, word_vectors(model), has_words)
        taken, margins = taken & (scores >= selector.threshold), scores - selector.threshold
    rows, ids = np.flatnonzero(taken), document_ids(corpus)
    if not len(rows):
        warn(f"No document here is found by {code}.")
    # An id may be an e-mail address, and the definition is saved with the model.
    code = replace(
        code,
        examples=[id_alias(ids[row], row) for row in examples.tolist()],
        counter_examples=[id_alias(ids[row], row) for row in against.tolist()],
    )
    edit = AddCode(code.note(len(rows)), code, selector, _words_of(assignment, rows))
    return LearnedCode(edit, rows, margins)


def documents_of(assignment: Assignment) -> Documents:
    """Return the documents with what the unedited model knows of them."""
    base, counts = assignment.model.unedited, assignment.all_counts
    if not isinstance(base, TopicModel):
        groups = main_topics(base.infer(counts[:, : base.n_features_in_]))
        return Documents(assignment.counts, groups)
    inner = base.inner_
    groups = inner.best(assignment.model.main_counts(counts), base.n_jobs)
    return Documents(assignment.counts, groups, inner.word_weights, inner.word_vectors)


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


def _words_in(assignment: Assignment, query: str | None) -> Words | None:
    return Query(query, assignment.model.pipeline_).words(assignment.corpus) if query else None


def _description_query(description: str | None, pipeline: TextPipeline) -> str | None:
    """Return the query for any of a description's first words."""
    text = description or ""
    terms = pipeline.terms(text) if pipeline.kind_ == "texts" else text.split()
    words = [term for term in dict.fromkeys(terms) if " " not in term and "*" not in term]
    return _any_of([word for word in words if trimmed(word)][:_DESCRIPTION_WORDS])


def _any_of(words: Sequence[str]) -> str | None:
    bare = (re.sub('["“”]', "", word).strip() for word in words)
    plain = r"(?!(?:AND|OR|NOT)$)\w[\w'*-]*"
    return " OR ".join(word if re.fullmatch(plain, word) else f'"{word}"' for word in bare) or None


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

    Each document counts alike, so that a long one does not speak for the topic. Words such as
    "not" are damped as they are in the fitted topics.
    """
    counts = assignment.counts[rows]
    words = counts.T @ (1 / np.maximum(row_sums(counts), 1e-9))
    words = words if words.any() else np.ones_like(words)
    if isinstance(base := assignment.model.unedited, TopicModel):
        return damp_frequent_words(words[None], base.inner_.word_weights)[0]
    return (words / words.sum()).astype(np.float32)


def _texts(items: Any, what: str) -> list[str]:
    if isinstance(items, str) or not hasattr(items, "__iter__"):
        raise InputError(f"A code's {what} must be a list, such as [{items!r}].")
    return list(dict.fromkeys(map(str, items)))


def _some(items: Sequence[str]) -> str:
    return ", ".join(items[:_LISTED]) + (" and others" if len(items) > _LISTED else "")
