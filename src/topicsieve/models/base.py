"""The base class of every topic model.

A model writes `fit` and `infer`. Its ``fit`` has the decorator `fit_method` and three steps::

    data = self._count_training(X, client)  # Fits the text pipeline, and counts the words.
    ...                                     # Sets components_, document_prior_ and history_.
    self._describe_topics(data)             # Sets the topics' sizes and names, and baseline_.

Three hooks are optional: `correlation_settings`, `_derived_warnings` and `_set_names`.
A model lists what a file holds of it in ``_schema``, and checks that in ``_check_stored``.

Fitted attributes end in "_". What is derived from them is a ``cached_property``, which the next
fit forgets and a pickle leaves out.
"""

import inspect
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from functools import cached_property, wraps
from hashlib import sha256
from os import PathLike
from typing import Any, ClassVar, Literal, NamedTuple, Self, TypeVar, cast

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from topicsieve.arguments import check_settings, whole_number
from topicsieve.arrays import Array, Bools, Counts, Floats, Ints
from topicsieve.corpus import Corpus, TextPipeline, as_corpus
from topicsieve.corpus.pipeline import format1_pipeline
from topicsieve.corpus.store import StoredCorpus, as_store
from topicsieve.correlations.unknown_words import StandIns
from topicsieve.engine.checkpoints import began_in_format1
from topicsieve.engine.cluster import ClusterCorpus
from topicsieve.engine.em import NO_EFFECT
from topicsieve.engine.inference import (
    DocumentPrior,
    as_shares,
    main_topics,
    size_attributes,
    topic_sizes,
)
from topicsieve.errors import InputError, recorded_warnings
from topicsieve.mentions.finding import clause_table, find_mentions, mention_matrix
from topicsieve.models.baseline import (
    Baseline,
    baseline_of_blocks,
    baseline_of_counts,
    baseline_of_passages,
)
from topicsieve.models.counting import (
    ModelInput,
    TermCounts,
    count_alike,
    count_in_memory,
    open_out_of_core,
)
from topicsieve.models.listing import listing_of
from topicsieve.models.settings import CorrelationSettings
from topicsieve.naming.word_lists import default_names, names_against
from topicsieve.scores.completion import perplexity, split_tokens
from topicsieve.storage import archive
from topicsieve.storage.checks import (
    check_distributions,
    require,
    require_array,
    require_table,
    require_texts,
)
from topicsieve.storage.schema import Schema, Storable
from topicsieve.tables.topics import topic_table

Result = TypeVar("Result")
FitMethod = TypeVar("FitMethod", bound=Callable[..., Any])
# The labels of warnings about a topic's size, which a merge with another topic puts right.
TOO_SMALL, DEAD = "too small", "dead"
_WARNING_COLUMNS = pl.Schema({"topic": pl.Int64(), "warning": pl.String(), "message": pl.String()})


class FitWarning(NamedTuple):
    """A row of ``warnings_``. ``topic`` is None for a warning about the whole model.

    A warning that follows from the fitted attributes, such as a dead topic, is worked out on
    demand by ``_derived_warnings``, so it stays true after ``resize``. Any other is raised during
    the fit by ``errors.warn(message, label)``, and stored with the model.
    """

    topic: int | None
    label: str
    message: str


def warning_table(warnings: Iterable[FitWarning]) -> pl.DataFrame:
    """Return each warning once: those about the whole model, then the others by topic."""
    table = pl.DataFrame(
        [tuple(row) for row in dict.fromkeys(warnings)], _WARNING_COLUMNS, orient="row"
    )
    return table.sort("topic", maintain_order=True)


def _ineffective_regularizers(history: pl.DataFrame) -> Iterator[FitWarning]:
    """Yield a warning for each regularizer that had no effect in any pass of a fit."""
    for effects in history.select(pl.selectors.starts_with("effect:") & pl.selectors.numeric()):
        if (effects < NO_EFFECT).all():
            name = effects.name.removeprefix("effect:")
            message = f"{name} had no effect, so the topics are as they would be without it."
            yield FitWarning(None, "no effect", message)


class Inferred(NamedTuple):
    """Documents as a model sees them.

    Attributes
    ----------
    counts : sparse matrix of shape (n_documents, n_columns)
        What the model's ``count`` returns.
    theta : ndarray of shape (n_documents, n_topics)
        What its ``infer`` returns.
    terms : TermCounts or None
        The counts of all terms, pruned ones too, if they were asked for.
    subtopics : ndarray of shape (n_documents,) or None
        What its ``infer_subtopics`` returns, if it has any.
    """

    counts: Counts
    theta: Floats
    terms: TermCounts | None
    subtopics: Ints | None


@dataclass
class _Handover:
    """Where `fit` leaves its counts and shares for `fit_and_infer`, which need not compute them.

    They are valid only if ``fit`` counted this very ``X``, and the model still has ``components``.
    A subclass's ``fit`` may change either.
    """

    X: Any
    with_terms: bool
    owners: Ints | None  # For passages, the text from which each comes.
    corpus: Corpus | None = None
    inferred: Inferred | None = None
    components: Floats | None = None


def fit_method(fit: FitMethod) -> FitMethod:
    """Make a model's ``fit`` check its arguments first, and change nothing if it fails."""
    accepted = inspect.signature(fit).parameters

    @wraps(fit)
    def checked_fit(self: "TopicEstimator", /, *arguments: Any, **keywords: Any) -> Any:
        for name in [name for name in keywords if name not in accepted]:
            if keywords.pop(name) is not None:
                raise InputError(
                    f"{type(self).__name__}.fit takes no {name}; leave out the {name}."
                )
        with self._new_fit():
            return fit(self, *arguments, **keywords)

    return cast(FitMethod, checked_fit)


class TopicEstimator(TransformerMixin, Storable, BaseEstimator):
    """What every topic model has, the classifiers among them.

    Wherever a method takes ``X``, that is texts, token lists, a documents x words matrix, a
    `Corpus`, a `StoredCorpus` or a ``pathlib.Path``. A fit that fails leaves the model as it was.

    Parameters
    ----------
    pipeline : TextPipeline, optional
        How texts become counts. The default is the model's `default_pipeline`.
    random_state : int, numpy Generator or RandomState, optional
        The same int gives the same result, to the bit, with any number of threads.
    n_jobs : int, optional
        The number of threads. The default is one for each core.

    Attributes
    ----------
    components_ : ndarray of shape (n_topics, n_words), float32
        Each topic's distribution over the words.
    vocabulary_ : list of str
        The word in each column of ``components_``.
    pipeline_ : TextPipeline
        The fitted pipeline.
    topic_names_ : list of str
    topic_shares_ : ndarray of shape (n_topics,)
        Each topic's mean share of a training document.
    topic_documents_ : ndarray of shape (n_topics,), int64
        The number of training documents that have each topic as their main one.
    topic_tokens_ : ndarray of shape (n_topics,)
        The number of training tokens that each topic explains: its capacity n_t.
    topic_categories_ : list of str or None
        Each topic's category. Only a `CuratedModel` has any.
    history_ : polars.DataFrame
        A row for each pass.
    warnings_ : polars.DataFrame
        The fit's warnings that bear on its findings: ``topic`` (null for the whole model),
        ``warning`` (a short label) and ``message``. They follow ``resize`` and edits.
    baseline_ : Baseline or None
        Statistics of the training documents, used to flag outliers.
    passage_length_ : int or None
        The length in words of the passages on which an `Analysis` fitted the model, if it did.
    edits_ : sequence
        An analyst's edits in order. Only a `CuratedModel` has any.
    """

    _schema: ClassVar[Schema] = Schema(
        "",
        state=(
            "pipeline", "components", "document_prior", "history", "n_features_in", "topic_names",
            "topic_shares", "topic_documents", "topic_tokens", "baseline", "passage_length",
            "recorded_warnings",
        ),
    )  # fmt: skip
    _takes_settings = True

    pipeline: TextPipeline | None
    n_jobs: int | None
    pipeline_: TextPipeline
    components_: Floats
    document_prior_: DocumentPrior
    history_: pl.DataFrame
    topic_names_: list[str]
    topic_shares_: Floats
    topic_documents_: Ints
    topic_tokens_: Floats
    baseline_: Baseline | None = None
    passage_length_: int | None = None
    recorded_warnings_: Sequence[tuple[str, str]] = ()  # Each is a label and a message.
    edits_: Sequence[Any] = ()
    _handover: _Handover | None = None

    # What users call.

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the topics. Each model adds keyword arguments of its own.

        Parameters
        ----------
        X : texts, token lists, matrix of shape (n_documents, n_words), Corpus or Path
        y : array-like of shape (n_documents,), optional
            Labels, for the models that use them.

        Returns
        -------
        self
        """
        raise NotImplementedError

    def fit_transform(self, X: Any, y: Any = None, **fit_params: Any) -> Floats:
        """Return ``fit(X, y, **fit_params).transform(X)``, with the texts read once."""
        if isinstance(X, StoredCorpus | ClusterCorpus | PathLike):
            return self.fit(X, y, **fit_params).transform(X)
        return as_shares(self.fit_and_infer(X, y, **fit_params).theta)

    def transform(self, X: Any) -> Floats:
        """Return each document's shares of the topics.

        Returns
        -------
        ndarray of shape (n_documents, n_topics), float64
            Each row sums to 1, and depends on its own document alone. A document with no known
            word gets equal shares, and -1 from `assign`.
        """
        first, *others = self.transform_batches(X)
        return np.concatenate([first, *others]) if others else first

    def transform_batches(self, X: Any) -> Iterator[Floats]:
        """Yield the rows of `transform` in order, in bounded memory for a `StoredCorpus`.

        Yields
        ------
        ndarray of shape (n_batch_documents, n_topics), float64
        """
        return self._map_batches(X, lambda counts: as_shares(self.infer(counts)), self.count)

    def assign(self, X: Any, level: Literal["topic", "subtopic"] = "topic") -> Ints:
        """Return each document's main topic, or its subtopic.

        Parameters
        ----------
        X : texts, token lists, matrix, Corpus, StoredCorpus, ClusterCorpus or Path
        level : "topic" or "subtopic", default "topic"
            Only a `TopicModel`, edited or not, has subtopics. A document's lies in its main topic.

        Returns
        -------
        ndarray of shape (n_documents,), int64
            The topic with the largest share or the subtopic, or -1 for a document without one.
        """
        work = {"topic": lambda c: main_topics(self.infer(c)), "subtopic": self.infer_subtopics}
        if level not in work:
            raise InputError(f'level must be "topic" or "subtopic", not {level!r}.')
        return np.concatenate(list(self._map_batches(X, work[level], self.count)))

    def mentions(self, X: Any) -> Ints:
        """Return the topics that each document mentions, which may be several or none.

        A text is cut into clauses where its subject changes, and mentions their topics. Its main
        topic is among them, unless it fits no topic. Token lists and counts have no clauses, and
        mention the topics that have a fifth of their shares.

        Parameters
        ----------
        X : texts, token lists, matrix, Corpus, StoredCorpus or Path

        Returns
        -------
        ndarray of shape (n_documents, n_topics), int32
            1 for a mention, and otherwise 0. Each row depends on its own document alone.
        """
        parts = [
            mention_matrix(clauses, "topic", (len(corpus), len(self.components_)))
            for corpus, clauses in self._clauses_by_batch(X)
        ]
        return sparse.vstack(parts, dtype=np.int32).toarray()

    def clauses(self, X: Any) -> pl.DataFrame:
        """Return the clauses that show the `mentions`.

        Parameters
        ----------
        X : texts, Corpus, StoredCorpus or Path

        Returns
        -------
        polars.DataFrame
            A row for each clause: its document's ``row`` from 0, its ``topic``, its ``subtopic``
            (-1 in a model without any), and the ``clause``, which is ``text[start:end]``.
        """
        return clause_table(self._clauses_by_batch(X))

    def score(self, X: Any, y: Any = None) -> float:
        """Return the mean log-likelihood of a held-out token: minus the log of the perplexity.

        Higher is better; see `scores.perplexity`. ``GridSearchCV`` goes by it, unless it is given
        another ``scoring``. Compare only models with the same text settings. ``y`` is ignored.

        Returns
        -------
        float
        """

        def score_batch(counts: Counts) -> tuple[float, float]:
            seen, hidden = split_tokens(self.main_counts(counts))
            if not (n_tokens := float(hidden.data.sum(dtype=np.float64))):
                return 0, 0
            return -math.log(perplexity(self, seen, hidden, n_jobs=self.n_jobs)), n_tokens

        self._require_fitted()
        batches = self._map_batches(X, score_batch, self.pipeline_.transform)
        means, n_tokens = zip(*batches, strict=True)
        if not any(n_tokens):
            raise InputError("These documents have too few of the model's words to be scored.")
        return float(np.average(means, weights=n_tokens))

    def topics(self, n_words: int = 10) -> pl.DataFrame:
        """Return the table of topics.

        Parameters
        ----------
        n_words : int, default 10
            The number of words to list for each topic.

        Returns
        -------
        polars.DataFrame
            A row for each topic: ``topic``, ``name``, ``share``, ``documents``, ``words`` (those
            that set it apart) and ``frequent_words``.
        """
        self._require_fitted()
        return topic_table(
            self.components_,
            self.vocabulary_,
            shares=self.topic_shares_,
            documents=self.topic_documents_,
            names=self.topic_names_,
            n_words=whole_number("n_words", n_words),
        )

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return an array of the names of `transform`'s columns: "topic_0", "topic_1" and so on."""
        self._require_fitted()
        return np.array([f"topic_{t}" for t in range(len(self.components_))], dtype=object)

    def set_params(self, **params: Any) -> Self:
        """Change settings, and return self. ``n_jobs`` acts at once, the rest from the next fit."""
        super().set_params(**params)
        if hasattr(self, "pipeline_") and params.keys() & {"n_jobs", "pipeline__n_jobs"}:
            self.pipeline_ = self._with_threads(self.pipeline_)
        return self

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model and its text pipeline to one file, which `topicsieve.load` opens.

        The file holds hashes in place of rare and dropped words: see ``hash_words`` of
        `TextPipeline`.
        """
        self._require_fitted()
        archive.save(self, path, hash_words=True, listing=listing_of(self))

    @cached_property
    def vocabulary_(self) -> list[str]:
        return self.pipeline_.vocabulary_[: self.pipeline_.n_main_words_]

    @property
    def topic_categories_(self) -> list[str | None]:
        return [None] * len(self.components_)

    @property
    def warnings_(self) -> pl.DataFrame:
        self._require_fitted()
        recorded = [FitWarning(None, *pair) for pair in self.recorded_warnings_]
        no_effect = _ineffective_regularizers(self.history_)
        return warning_table([*self._derived_warnings(), *recorded, *no_effect])

    # What the rest of the package calls: `Analysis`, curation, scores and studies.

    def default_pipeline(self) -> TextPipeline:
        """Return a new `TextPipeline` with the settings that apply when ``pipeline`` is None."""
        return TextPipeline()

    def count(self, X: Any) -> Counts:
        """Count the words of documents in memory: the first half of `transform`.

        Returns
        -------
        sparse matrix of shape (n_documents, n_columns), float32
            The columns are ``pipeline_.vocabulary_``, of all modalities. The counts include
            whatever ``unknown_words`` adds.
        """
        corpus, settings = as_corpus(X), self.correlation_settings
        if not settings.replaces_unknown_words(corpus):
            return self.pipeline_.transform(corpus)
        counts, stream = self.pipeline_.transform_and_stream(corpus)
        return settings.add_stand_ins(counts, stream, self._stand_ins)

    def infer(self, counts: Counts) -> Floats:
        """Infer the topics of what `count` returns: the second half of `transform`.

        Returns
        -------
        ndarray of shape (n_documents, n_topics), float32
            Theta. A document with no known word has a row of zeros.
        """
        raise NotImplementedError

    def infer_subtopics(self, counts: Counts) -> Ints:
        """Return the subtopic of each row of what `count` returns, or -1, if the model has any."""
        return self.infer_with_subtopics(counts)[1]

    def infer_with_subtopics(self, counts: Counts) -> tuple[Floats, Ints]:
        """Return both `infer` and `infer_subtopics`, from one inference."""
        raise InputError(f"Only a TopicModel has subtopics; {type(self).__name__} has none.")

    def count_and_infer(self, X: Any, *, with_terms: bool = False) -> Inferred:
        """Return the counts and theta of documents in memory, as an `Inferred`.

        With ``with_terms`` it also has the counts of the terms that the vocabulary lacks.
        """
        corpus, terms = as_corpus(X), None
        if with_terms:
            unpruned = self.pipeline_.unpruned(corpus)
            terms = TermCounts.of(unpruned, self.pipeline_)
            if self._accepts_counts_of(self.pipeline_):
                corpus = as_corpus(unpruned)
        counts = self.count(corpus)
        theta, subtopics = self._infer_both(counts)
        return Inferred(counts, theta, terms, subtopics)

    def fit_and_infer(
        self,
        X: Any,
        y: Any = None,
        *,
        with_terms: bool = False,
        passages: tuple[int, Ints] | None = None,
        **fit_params: Any,
    ) -> Inferred:
        """Call `fit`, and return what `count_and_infer` then would, with the texts read once.

        Parameters
        ----------
        X, y, **fit_params
            As in `fit`, for documents in memory.
        with_terms : bool, default False
            As in `count_and_infer`.
        passages : (int, ndarray of shape (n_documents,)), optional
            If ``X`` holds passages of longer texts: their length in words, and the number of
            the text from which each comes.

        Returns
        -------
        Inferred
        """
        owners = None if passages is None else passages[1]
        self._handover = handover = _Handover(X, with_terms or passages is not None, owners)
        try:
            self.fit(X, y, **fit_params)
        finally:
            del self._handover
        inferred = handover.inferred
        if inferred is None or handover.components is not self.components_:
            inferred = self.count_and_infer(X, with_terms=handover.with_terms)
        if passages is not None:
            assert inferred.terms is not None
            self.passage_length_ = int(passages[0])
            self.baseline_ = baseline_of_passages(
                self.content_counts(inferred.counts),
                inferred.theta,
                inferred.terms.unknown,
                passages[1],
                self.baseline_,
            )
        return inferred

    def main_counts(self, counts: Counts) -> Counts:
        """Return the columns of ``vocabulary_``, the main modality's, of what `count` returns."""
        pipeline = self.pipeline_
        return counts if len(pipeline.modalities_) == 1 else counts[:, : pipeline.n_main_words_]

    def content_counts(self, counts: Counts) -> Counts:
        """Return `main_counts`, less any boilerplate that the model found, such as a footer."""
        return self.main_counts(counts)

    def coded(self, counts: Counts) -> Bools:
        """Return documents x topics: whether the document mentions a code or a seed's word."""
        return np.zeros((counts.shape[0], len(self.components_)), bool)

    def word_probabilities(self) -> Floats:
        """Return p(word | topic), of shape (n_topics, n_words), for predicting text.

        It differs from ``components_`` in a `TopicModel`, which damps frequent words there.
        """
        return self.components_

    def name_topics(self, topic_word: Floats, against: Floats, taken: Sequence[str]) -> list[str]:
        """Make up names for new topics, unlike each other and unlike those ``taken``.

        ``topic_word`` has shape (n_new, n_words). A name says what sets its topic apart from the
        word probabilities ``against``, such as the collection's.
        """
        return names_against(topic_word, against, self.vocabulary_, taken)

    def given_names(self) -> dict[int, str]:
        """Return, by topic, the names that are not made from the topic's words, such as seeds'."""
        return {}

    def topic_keys(self) -> list[str]:
        """Return a hash for each topic, which renaming and renumbering do not change."""
        return [sha256(words.tobytes()).hexdigest()[:16] for words in self.components_]

    def novelty_baseline(self) -> Baseline:
        """Return ``baseline_`` or, if the fit measured none, an estimate that flags no document."""
        return self.baseline_ or Baseline.estimated(
            self.components_, self.topic_tokens_, self.topic_documents_
        )

    def outliers(self, counts: Counts, unknown: Counts) -> Bools:
        """Mark the documents that fit no topic, by what `count` returns and the unknown terms."""
        fit_none = self.novelty_baseline().outliers(self.content_counts(counts), unknown)
        return fit_none & ~self.coded(counts).any(axis=1)

    @property
    def uncoded(self) -> "TopicEstimator":
        """The model with the same topics, whose codes take no document. Itself, if it has none."""
        return self

    @property
    def has_subtopics(self) -> bool:
        """Whether `infer_subtopics` gives any, as in a `TopicModel`, edited or not."""
        return hasattr(self.unedited, "subtopics")

    @property
    def unedited(self) -> "TopicEstimator":
        """The model as it was fitted: ``base_`` of a `CuratedModel`, and otherwise itself."""
        return self

    # Hooks.

    @property
    def correlation_settings(self) -> CorrelationSettings:
        """The settings of a model that has the quadratic prior and ``unknown_words``."""
        return CorrelationSettings()

    def _derived_warnings(self) -> list[FitWarning]:
        """Return the warnings that follow from the model's own fitted attributes."""
        return []

    # The steps of a fit.

    @contextmanager
    def _new_fit(self) -> Iterator[None]:
        """Check the settings and clear the last fit, which comes back if the new one fails."""
        check_settings(self)
        self.correlation_settings.check()
        before = dict(vars(self))
        for name in before:
            if self._is_cached(name) or name.endswith("_"):
                delattr(self, name)
        try:
            with recorded_warnings() as self.recorded_warnings_:
                yield
        except BaseException as error:
            # After Ctrl-C a model may have finished itself from its last whole pass.
            if not (isinstance(error, KeyboardInterrupt) and hasattr(self, "topic_names_")):
                self.__dict__ = before
            raise

    def _count_training(
        self, X: Any, client: Any = None, checkpoint: Any = None, *, keep_stream: bool = False
    ) -> ModelInput:
        """Count the training documents, and set ``pipeline_`` and ``n_features_in_``."""
        if data := open_out_of_core(X, client, self.pipeline):
            self.pipeline_ = self._with_threads(data.pipeline)
        else:
            corpus, keep_terms, owners = as_corpus(X), False, None
            self.correlation_settings.check_corpus(corpus)
            if self._handover is not None and self._handover.X is X:
                self._handover.corpus, keep_terms = corpus, self._handover.with_terms
                owners = self._handover.owners
            self.pipeline_ = self._new_pipeline()
            if checkpoint is not None and began_in_format1(checkpoint):
                self.pipeline_ = format1_pipeline(self.pipeline_)
            data = count_in_memory(
                corpus,
                self.pipeline_,
                client,
                owners=owners,
                keep_terms=keep_terms,
                keep_stream=keep_stream,
            )
        self.n_features_in_ = len(self.pipeline_.vocabulary_)
        return data

    def _describe_topics(self, data: ModelInput) -> None:
        """Infer the training documents' topics, and set the sizes, the names and ``baseline_``."""
        if data.corpus is None or data.counts is None:
            sizes, self.baseline_ = baseline_of_blocks(
                data.blocks, self._infer_both, self.content_counts
            )
            if data.store and not self._accepts_counts_of(data.pipeline):
                sizes = np.sum(list(map(self._sizes_in, data.store.batches())), axis=0)
        else:
            counts = self._with_stand_ins(data.counts, data.corpus)
            theta, subtopics = self._infer_both(counts)
            self.baseline_ = baseline_of_counts(
                self.content_counts(data.counts), theta, data.pruned, subtopics
            )
            sizes = topic_sizes(data.counts, theta)
            if self._handover is not None and self._handover.corpus is data.corpus:
                self._handover.inferred = Inferred(counts, theta, data.terms, subtopics)
                self._handover.components = self.components_
        self._set_sizes(sizes)
        self._set_names()

    def _infer_both(self, counts: Counts) -> tuple[Floats, Ints | None]:
        """Return `infer_with_subtopics`, with None for the subtopics of a model that has none."""
        if self.has_subtopics:
            return self.infer_with_subtopics(counts)
        return self.infer(counts), None

    def _sizes_in(self, corpus: Corpus, counts: Counts | None = None) -> Floats:
        """Return `topic_sizes` for some documents. ``counts`` are the pipeline's, if at hand."""
        counts = self.pipeline_.transform(corpus) if counts is None else counts
        return topic_sizes(counts, self.infer(self._with_stand_ins(counts, corpus)))

    def _set_sizes(self, sizes: Floats) -> None:
        """Set the three measures of the topics' sizes from the rows of `topic_sizes`."""
        self.topic_documents_, self.topic_shares_, self.topic_tokens_ = size_attributes(sizes)

    def _set_names(self) -> None:
        """Set ``topic_names_``: `given_names`, and for the other topics their top words."""
        names = default_names(
            self.components_,
            self.vocabulary_,
            self.topic_shares_,
            undamped=self.word_probabilities(),
        )
        given = self.given_names()
        self.topic_names_ = [given.get(topic, name) for topic, name in enumerate(names)]

    def _new_pipeline(self) -> TextPipeline:
        return self._with_threads(clone(self.pipeline or self.default_pipeline()))

    def _with_threads(self, pipeline: TextPipeline) -> TextPipeline:
        """Return a copy with the model's ``n_jobs``, unless its ``pipeline`` has one of its own."""
        own = getattr(self.pipeline, "n_jobs", None)
        return copy(pipeline).set_params(n_jobs=self.n_jobs if own is None else own)

    # Counting new documents.

    def _map_batches(
        self, X: Any, work: Callable[[Counts], Result], count: Callable[[Corpus], Counts]
    ) -> Iterator[Result]:
        """Yield ``work`` of each batch's counts, computed where the batch lies.

        ``count`` is called on a batch that does not already have counts that suit this model.
        """
        self._require_fitted()
        if (data := open_out_of_core(X)) is None:
            return iter([work(count(as_corpus(X)))])
        if self._accepts_counts_of(data.pipeline):
            return data.blocks.map(lambda block: work(block.counts))
        if data.store is None:
            raise InputError(
                "A ClusterCorpus keeps only counts, and this model needs the texts, or was fitted "
                "with another vocabulary; pass the texts, or a StoredCorpus."
            )
        return (work(count(batch)) for batch in data.store.batches())

    def _clauses_by_batch(self, X: Any) -> Iterator[tuple[Corpus, pl.DataFrame]]:
        self._require_fitted()
        for corpus in store.batches() if (store := as_store(X)) else [as_corpus(X)]:
            counts, theta, terms, subtopics = self.count_and_infer(corpus, with_terms=True)
            assert terms is not None
            fits = ~self.outliers(counts, terms.unknown)
            yield corpus, find_mentions(self, corpus.texts, theta, fits, subtopics, counts)

    def _accepts_counts_of(self, pipeline: TextPipeline) -> bool:
        """Tell whether this pipeline's counts are the same as those of `count`."""
        ignores_unknown = self.correlation_settings.method == "ignore"
        return ignores_unknown and count_alike(self.pipeline_, pipeline)

    def _with_stand_ins(self, counts: Counts, corpus: Corpus) -> Counts:
        """Turn the pipeline's counts of a corpus into those of `count`."""
        settings = self.correlation_settings
        if not settings.replaces_unknown_words(corpus):
            return counts
        return settings.add_stand_ins(counts, self.pipeline_.stream(corpus), self._stand_ins)

    @cached_property
    def _stand_ins(self) -> StandIns:
        columns = self.pipeline_.vocabulary_
        is_word = np.arange(len(columns)) < len(self.vocabulary_)
        return StandIns(columns, is_word, self.correlation_settings.correlations)

    # What scikit-learn, pickle, notebooks and the model file call.

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "components_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        kept = (name for name in state if not self._is_cached(name) and name != "_handover")
        return {name: state[name] for name in kept}

    def _is_cached(self, name: str) -> bool:
        return isinstance(getattr(type(self), name, None), cached_property)

    def _require_fitted(self) -> None:
        # scikit-learn's check builds all the tags, which is slow beside one document's work.
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)

    def _repr_html_(self) -> str | None:
        return self._repr_mimebundle_().get("text/html")

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        """In a notebook, show a fitted model's topics in place of its settings."""
        if not self.__sklearn_is_fitted__():
            return super()._repr_mimebundle_(**options)
        from topicsieve.report.topic_page import notebook_table

        html = notebook_table(type(self).__name__, self.topics())
        return {"text/plain": repr(self), "text/html": html}

    def _for_file(self) -> Self:
        stored = copy(self)
        if isinstance(self.pipeline, TextPipeline):
            stored.pipeline = self.pipeline.hashed(like=getattr(self, "pipeline_", None))
        return stored

    def _check_stored(self) -> None:
        require(isinstance(self.pipeline_, TextPipeline), "it has no text pipeline")
        n_topics = len(self.components_)
        check_distributions(self.components_, (n_topics, len(self.vocabulary_)))
        require_array(self.topic_shares_, "sizes", np.floating, (n_topics,), 0, 1.001)
        require_array(self.topic_documents_, "sizes", np.int64, (n_topics,), least=0)
        require_array(self.topic_tokens_, "sizes", np.floating, (n_topics,), 0, np.inf)
        require_texts(self.topic_names_, "names", n_topics)
        require_table(self.history_, "passes", {})
        require(isinstance(self.recorded_warnings_, list | tuple), "its warnings are damaged")
        for label_and_message in self.recorded_warnings_:
            require_texts(list(label_and_message), "warnings", 2)
        if self.baseline_ is not None:
            n_words = self.baseline_.word_documents.shape[1]
            require(n_words == len(self.vocabulary_), "its baseline does not fit its words")
        if self.passage_length_ is not None:
            whole_number("its passage length", self.passage_length_)

    def _try_out(self) -> None:
        counts = sparse.eye(1, len(self.pipeline_.vocabulary_), dtype=np.float32, format="csr")
        theta = self.infer(counts)
        require(theta.shape == (1, len(self.components_)), "its parts do not agree")
        require(np.isfinite(theta).all(), "its inference is damaged")
