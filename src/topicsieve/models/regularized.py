"""The base class of `ARTM` and `LDA`, which are the EM loop with a list of regularizers.

It adds what those two alone have: weighted modalities, the setting ``init``, and ``partial_fit``.
"""

import sys
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from os import PathLike
from typing import Any, Literal, Self, TypeAlias

import numpy as np
import polars as pl

from topicsieve.arguments import whole_number
from topicsieve.arrays import Counts, Floats, Ints
from topicsieve.classification.labels import encode_labels
from topicsieve.corpus import Corpus, as_corpus
from topicsieve.engine.blocks import Blocks, TrainingDocuments
from topicsieve.engine.em import (
    Budget,
    FitResult,
    Interrupted,
    random_start,
    run_em,
    start_from_documents,
)
from topicsieve.engine.inference import DocumentPrior, Inference, as_shares
from topicsieve.engine.protocols import ScoreFunction
from topicsieve.errors import InputError, warn
from topicsieve.models.base import DEAD, FitWarning, TopicEstimator, fit_method
from topicsieve.models.counting import as_blocks
from topicsieve.models.modalities import ModalityWeights
from topicsieve.models.online_totals import OnlineTotals, spread_rows
from topicsieve.models.seed_topics import read_seeds, seed_weights
from topicsieve.models.settings import check_size, checkpoint_of, em_budget, make_rng
from topicsieve.regularizers import Regularizer
from topicsieve.storage.checks import (
    check_distributions,
    require,
    require_number,
    require_texts,
)

# Documents for each update of `partial_fit`, without batch_size. Fewer learn faster, with noise.
_PARTIAL_BATCH = 1000
# With a larger share of a batch's words unknown, the vocabulary no longer suits the documents.
_MAX_UNKNOWN = 0.25
_HISTORY_COLUMNS = ("pass", "perplexity", "zero_probability", "alpha", "beta")

Init: TypeAlias = Literal["random", "labels"] | Mapping[Any, str | Sequence[str]] | Floats


class RegularizedModel(TopicEstimator):
    """The common part of `ARTM` and `LDA`.

    Attributes
    ----------
    modality_components_ : dict of str to ndarray of shape (n_topics, n_tokens)
        For each modality but the main one, the topics' distributions over its tokens.
    modality_weights_ : dict of str to float
        The weight of every modality.
    dead_topics_ : list of int
        The topics that lost all their words or documents. They get no share of any document.
    regularizers_ : list of Regularizer
        The copies of the regularizers that made the fit.
    n_iter_ : int
        The number of passes that were made.
    """

    _schema = TopicEstimator._schema.extend(
        "",
        state=(
            "modality_components", "modality_weights", "dead_topics", "regularizers", "start_names",
            "n_iter", "seen",
        ),
        names={"seen": "online_totals_"},
    )  # fmt: skip

    n_topics: int
    modality_weights: Mapping[str, float] | None
    init: Init
    max_iter: int | None
    doc_iter: int | None
    tol: float | None
    batch_size: int | None
    scores: Mapping[str, ScoreFunction] | None
    random_state: Any
    verbose: bool
    modality_components_: dict[str, Floats]
    modality_weights_: dict[str, float]
    dead_topics_: list[int]
    regularizers_: list[Regularizer]
    start_names_: list[str]
    online_totals_: OnlineTotals

    @fit_method
    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        client: Any = None,
        checkpoint: str | PathLike[str] | None = None,
    ) -> Self:
        """Learn the topics. Ctrl-C leaves the model as it was after its last whole pass.

        Parameters
        ----------
        X : texts, token lists, matrix, Corpus, StoredCorpus, ClusterCorpus or Path
        y : array-like of shape (n_documents,), optional
            Labels, for ``init="labels"``.
        client : distributed.Client, optional
            Run the passes on its workers.
        checkpoint : str or Path, optional
            A file from which the same call resumes if it is killed.

        Returns
        -------
        self
        """
        _check_score_names(self.scores)
        data = self._count_training(X, client, checkpoint)
        documents = self._weighted_documents(data.blocks, data.counts)
        check_size(self.n_topics, documents.n_documents, self.n_features_in_)
        self.regularizers_ = self._regularizers(documents)
        try:
            result = self._optimise(documents, y, checkpoint)
        except Interrupted as stop:
            if stop.result.records:
                self._set_topics(stop.result)
                self._describe_topics(data)
            raise
        self._set_topics(result)
        self._describe_topics(data)
        return self

    def partial_fit(self, X: Any, y: Any = None, *, grow_vocabulary: bool = False) -> Self:
        """Update the topics from one more batch of documents, by online EM.

        The topics' sizes add up over the batches, each as it was assigned on arrival.

        Parameters
        ----------
        X : texts, token lists, matrix of shape (n_documents, n_words) or Corpus
        y : array-like of shape (n_documents,), optional
            Labels of the first batch, for ``init="labels"``.
        grow_vocabulary : bool, default False
            Add this batch's new words. Otherwise the first batch fixes the vocabulary.

        Returns
        -------
        self
        """
        corpus = as_corpus(X)
        past = copy(self) if self.__sklearn_is_fitted__() else None
        with self._new_fit():
            _check_score_names(self.scores)
            self.correlation_settings.check_corpus(corpus)
            if past and whole_number("n_topics", self.n_topics) != len(past.components_):
                raise InputError(
                    f"This model has {len(past.components_)} topics, and partial_fit cannot make "
                    f"{self.n_topics!r} of them; call fit."
                )
            old_columns = self._update_pipeline(corpus, past, grow=grow_vocabulary)
            counts = self.pipeline_.transform(corpus)
            if not counts.nnz:
                raise InputError("No document of this batch has a known word; check the input.")
            self.n_features_in_ = counts.shape[1]
            self._set_topics(self._online_pass(counts, y, past, old_columns))
            sizes = self._sizes_in(corpus, counts)
            if past:
                documents = past.topic_documents_
                sizes += [documents, past.topic_shares_ * documents.sum(), past.topic_tokens_]
                # The latest warning of each kind replaces the earlier ones.
                labels = {label for label, _ in self.recorded_warnings_}
                earlier = [pair for pair in past.recorded_warnings_ if pair[0] not in labels]
                self.recorded_warnings_ = [*earlier, *self.recorded_warnings_]
            self._set_sizes(sizes)
            self._set_names()
        return self

    def predict_modality(self, X: Any, modality: str) -> Floats:
        """Predict one modality of each document from all its others.

        Parameters
        ----------
        X : texts, token lists, matrix or Corpus
        modality : str

        Returns
        -------
        ndarray of shape (n_documents, n_tokens)
            p(token | document), for the tokens of ``modality_vocabulary(modality)``.
        """
        self._require_fitted()
        counts = self._modalities.without(modality).apply(self.count(X))
        theta = self._inference(counts, n_jobs=self.n_jobs)
        table = self.modality_components_.get(modality, self.components_)
        if not table.any():
            raise InputError(f'The model has learned nothing of "{modality}"; raise its weight.')
        return as_shares(as_shares(theta) @ table)

    def modality_vocabulary(self, modality: str) -> list[str]:
        """Return the list of a modality's tokens, in column order."""
        self._require_fitted()
        return self.pipeline_.vocabulary_[self._modalities.columns(modality)]

    def topics(self, n_words: int = 10) -> pl.DataFrame:
        """Return the table of topics, as every model does. A dead topic has no words."""
        table = super().topics(n_words)
        dead = pl.col("topic").is_in(self.dead_topics_)
        return table.with_columns(
            pl.when(dead).then(pl.lit("")).otherwise(column).alias(column)
            for column in ("words", "frequent_words")
        )

    def infer(self, counts: Counts) -> Floats:
        return self._inference(self._modalities.apply(counts), n_jobs=self.n_jobs)

    def given_names(self) -> dict[int, str]:
        return dict(enumerate(self.start_names_)) | {t: f"empty {t}" for t in self.dead_topics_}

    # Hooks.

    def _regularizers(self, documents: TrainingDocuments) -> list[Regularizer]:
        """Return new regularizers for one fit, which may change them."""
        raise NotImplementedError

    def _em_budget(self) -> Budget:
        """Return the limits of EM."""
        return em_budget(self.max_iter, self.doc_iter, self.tol, Budget(), self.batch_size)

    def _optimise(
        self, documents: TrainingDocuments, y: Any, checkpoint: str | PathLike[str] | None
    ) -> FitResult:
        """Run EM from the start that ``init`` asks for."""
        start = self._initial_phi(documents, y, self.regularizers_, make_rng(self.random_state))
        budget = self._em_budget()
        labels = y if is_init(self.init, "labels") else None
        with checkpoint_of(self, documents, checkpoint, labels) as file:
            result = run_em(
                documents, start, self.regularizers_, budget,
                scores=self.scores, checkpoint=file, verbose=self.verbose,
            )  # fmt: skip
        for regularizer in self.regularizers_:
            _report_cut_schedule(regularizer, budget.max_iter)
        return result

    # The steps of a fit.

    def _weighted_documents(self, blocks: Blocks, counts: Counts | None) -> TrainingDocuments:
        """Set ``modality_weights_``, and return the weighted documents for the engine."""
        spans, vocabulary = self.pipeline_.modalities_, self.pipeline_.vocabulary_
        weights = ModalityWeights.of(spans, self.modality_weights)
        self.modality_weights_ = weights.weights
        weighted = None if counts is None else weights.apply(counts)
        blocks = weights.apply_to_blocks(blocks)
        return TrainingDocuments.of(blocks, spans, vocabulary, weighted, self.n_jobs)

    def _initial_phi(
        self,
        documents: TrainingDocuments,
        y: Any,
        regularizers: Sequence[Regularizer],
        rng: np.random.Generator,
    ) -> Floats:
        """Return the Phi that ``init`` asks for, and set ``start_names_`` to any names it gives."""
        init, n_topics = self.init, self.n_topics
        phi, self.start_names_ = random_start(documents, n_topics, rng), []
        if is_init(init, "random"):
            proposals = (r.propose_start(documents, n_topics, rng) for r in regularizers)
            return next((start for start in proposals if start is not None), phi)
        if not isinstance(init, str | Mapping):
            table = _checked_table(init, documents, n_topics)
            phi[: len(table)] = table
            return phi
        if (counts := documents.counts) is None:
            raise InputError("A start from labels or words needs the documents in memory.")
        if isinstance(init, Mapping):
            names, seeds = list(init), read_seeds(init, self.pipeline_)
            members = np.array([seed_weights(seed, counts) for seed in seeds]).T
        elif y is not None:
            classes, codes = encode_labels(y, counts.shape[0])
            names, members = classes.tolist(), codes[:, None] == np.arange(len(classes))
        else:
            raise InputError('init="labels" needs the labels; call fit(X, y).')
        if not 0 < len(names) <= n_topics:
            advice = f"ask for at least {len(names)} topics" if len(names) else "give at least one"
            raise InputError(
                f"init names {len(names)} topics, but n_topics is {n_topics}; {advice}."
            )
        phi[:, : len(names)] = start_from_documents(counts, members, documents)
        self.start_names_ = list(map(str, names))
        return phi

    def _update_pipeline(self, corpus: Corpus, past: Self | None, *, grow: bool) -> Ints | None:
        """Set ``pipeline_`` for a batch. If it grew, return the new column of each old word."""
        if past is None:
            self.pipeline_ = self._new_pipeline().fit(corpus)
            return None
        self.pipeline_ = copy(past.pipeline_)
        if grow:
            return self.pipeline_.grow(self.pipeline_.frequencies(corpus))
        if (share := self.pipeline_.unknown_share(corpus)) > _MAX_UNKNOWN:
            warn(
                f"{share:.0%} of this batch's words are unknown; pass grow_vocabulary=True.",
                "many unknown words",
            )
        return None

    def _online_pass(
        self, counts: Counts, y: Any, past: Self | None, old_columns: Ints | None
    ) -> FitResult:
        """Make one pass of online EM over a batch, going on from the ``past`` model if any."""
        documents, resume = self._weighted_documents(as_blocks(counts), counts), None
        if past is None:
            check_size(self.n_topics, sys.maxsize, counts.shape[1])
            self.regularizers_ = self._regularizers(documents)
            start = self._initial_phi(documents, y, self.regularizers_, make_rng(self.random_state))
        else:
            start, totals = past._inference.topic_word.T.copy(), past.online_totals_
            if old_columns is not None:
                start = spread_rows(start, old_columns, counts.shape[1])
                totals = totals.grown(old_columns, counts.shape[1])
            documents, resume = totals.with_batch(documents), totals.resume_state
            _admit_new_words(start, documents)
            self.regularizers_ = self._regularizers(documents)
            self.start_names_ = past.start_names_
        budget = replace(
            self._em_budget(),
            max_iter=1 + (len(resume.records) if resume else 0),
            tol=0,
            damped_passes=0,
            batch_size=self.batch_size or _PARTIAL_BATCH,
        )
        return run_em(
            documents, start, self.regularizers_, budget, scores=self.scores, resume=resume
        )

    def _set_topics(self, result: FitResult) -> None:
        """Set the fitted attributes from the engine's result."""
        state, prior = result.state, result.prior
        tables = {
            name: np.ascontiguousarray(result.phi[rows].T)
            for name, rows in state.documents.columns.items()
        }
        words = tables.pop(next(iter(tables)))
        alive = words.any(axis=1) & (state.n_t > 0) & (prior.scale > 0)
        if not alive.any():
            raise InputError(
                "No topic has a word left; weaken the sparsing, or raise the weight of the words."
            )
        self.dead_topics_ = np.flatnonzero(~alive).tolist()
        if self.dead_topics_:
            dead = ", ".join(map(str, self.dead_topics_))
            warn(f"These topics lost all their words or documents, and stay empty: {dead}.")
            words[~alive] = 1 / words.shape[1]
            prior = DocumentPrior(prior.scale * alive, prior.offset * alive, prior.rate * alive)
        self.components_, self.modality_components_ = words, tables
        self.document_prior_, self.history_, self.n_iter_ = prior, result.history, state.step
        self.online_totals_ = OnlineTotals(
            state.documents.word_counts, state.documents.n_documents, result.resume_state
        )

    def _derived_warnings(self) -> list[FitWarning]:
        message = "It lost all its words or documents during the fit, and stays empty."
        return [FitWarning(topic, DEAD, message) for topic in self.dead_topics_]

    @cached_property
    def _modalities(self) -> ModalityWeights:
        return ModalityWeights(self.pipeline_.modalities_, self.modality_weights_)

    @cached_property
    def _inference(self) -> Inference:
        table = self.components_
        if self.modality_components_ or self.dead_topics_:
            table = np.hstack([table, *self.modality_components_.values()])
            table[self.dead_topics_] = 0
        return Inference(table, self.document_prior_)

    def _check_stored(self) -> None:
        super()._check_stored()
        names, n_topics = list(self.pipeline_.modalities_), len(self.components_)
        require(list(self.modality_weights_) == names, "its modalities do not agree")
        require(list(self.modality_components_) == names[1:], "its modalities do not agree")
        for weight in self.modality_weights_.values():
            require_number(weight, "modality's weight")
        for name, table in self.modality_components_.items():
            shape = n_topics, len(self.modality_vocabulary(name))
            check_distributions(table, shape, may_be_empty=True)
        require(isinstance(self.dead_topics_, list), "its dead topics are damaged")
        for topic in self.dead_topics_:
            require_number(topic, "dead topic", int, 0, n_topics - 1)
        require_texts(self.start_names_, "names")
        self.online_totals_.check(len(self.pipeline_.vocabulary_), n_topics, self.regularizers_)


def is_init(init: Init, name: str) -> bool:
    """Tell whether ``init`` is this string. An array would answer ``==`` cell by cell."""
    return isinstance(init, str) and init == name


def _checked_table(init: Any, documents: TrainingDocuments, n_topics: int) -> Floats:
    """Return the user's table as words x topics, for the main modality or for all."""
    table = np.asarray(init, np.float32)
    shapes = [(n_topics, documents.main.stop), (n_topics, len(documents.word_counts))]
    if table.shape not in shapes:
        raise InputError(f"init has the shape {table.shape}, but topics x words is {shapes[0]}.")
    if not (np.isfinite(table).all() and table.min() >= 0 and table.any(axis=1).all()):
        raise InputError("Each row of init must hold finite weights, none negative, not all 0.")
    return table.T


def _check_score_names(scores: Mapping[str, Any] | None) -> None:
    """Refuse a score whose name is that of one of the history's own columns."""
    # A fit stops by its own perplexity, which a score of that name would replace.
    for name in scores or ():
        if name in _HISTORY_COLUMNS or name.startswith("effect:"):
            raise InputError(f'history_ has its own column "{name}"; give the score another name.')


def _admit_new_words(phi: Floats, documents: TrainingDocuments) -> None:
    """Start each new word at its frequency in every topic, since EM never revives a zero."""
    new = ~phi.any(axis=1)
    phi[new] = (documents.word_counts[new] / documents.n_tokens)[:, None]


def _report_cut_schedule(regularizer: Regularizer, max_iter: int) -> None:
    """Warn if a schedule goes on changing after the last pass that a fit may make."""
    given = regularizer.schedule
    schedule = [] if given is None or callable(given) else list(given)
    if len(set(schedule[max_iter - 1 :])) > 1:
        warn(
            f"The schedule of {regularizer.name} has {len(schedule)} passes, and max_iter cuts it "
            f"after {max_iter}; raise max_iter, or shorten the schedule.",
            "schedule cut short",
        )
