"""Models that are nothing but the EM loop and a list of regularizers."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy, deepcopy
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl

from topicsieve.arguments import whole_number
from topicsieve.arrays import Counts, Floats, Ints
from topicsieve.corpus import Corpus, as_corpus
from topicsieve.engine.blocks import Blocks
from topicsieve.engine.documents import Documents
from topicsieve.engine.em import Budget, Fit, Interrupted, run_em
from topicsieve.engine.inference import DocumentPrior, Inference
from topicsieve.engine.protocols import Score
from topicsieve.errors import InputError, warn
from topicsieve.models.base import TopicEstimator
from topicsieve.models.incremental import Seen, admit_new_words, spread_rows
from topicsieve.models.initial import Init, is_start, starting_phi
from topicsieve.models.large import Counted, checkpoint_of, place
from topicsieve.models.modalities import WeighsModalities
from topicsieve.models.settings import check_scores, check_size, em_budget, make_rng
from topicsieve.models.shares import topic_sizes
from topicsieve.regularizers import Regularizer
from topicsieve.regularizers.base import report_cut_schedule
from topicsieve.storage.checks import require, require_number, require_texts

# partial_fit cuts a large batch into steps of about this many documents, unless told otherwise.
_PARTIAL_BATCH = 1000
# With a larger share of a batch's words unknown, the vocabulary no longer suits the documents.
_MANY_UNKNOWN = 0.25


class RegularizedModel(WeighsModalities):
    """The common part of `ARTM` and `LDA`.

    Attributes
    ----------
    modality_components_ : for each modality beside the main one, topics x its tokens.
    dead_topics_ : the topics that lost all their words or documents. They get no share of any
        document.
    regularizers_ : the copies of the regularizers that made the fit.
    n_iter_ : the passes that were made.
    """

    _schema = TopicEstimator._schema.extend(
        "",
        state=(
            "modality_components", "modality_weights", "dead_topics", "regularizers", "start_names",
            "n_iter", "seen",
        ),
    )  # fmt: skip
    _budget: ClassVar[Budget] = Budget()

    n_topics: int
    init: Init
    max_iter: int | None
    doc_iter: int | None
    tol: float | None
    batch_size: int | None
    scores: Mapping[str, Score] | None
    random_state: Any
    verbose: bool
    start_names_: list[str]

    def partial_fit(self, X: Any, y: Any = None, *, grow_vocabulary: bool = False) -> Self:
        """Update the topics from one more batch of documents, by online EM.

        The first batch fixes the vocabulary, unless ``grow_vocabulary`` lets this batch add its
        words. The topics' sizes add up over the batches, each as it was placed on arrival.
        """
        corpus, past = as_corpus(X), copy(self)
        first = not past.__sklearn_is_fitted__()
        self._check_fit({}, corpus)
        if not first and whole_number("n_topics", self.n_topics) != len(self.components_):
            raise InputError(
                f"This model has {len(self.components_)} topics, and partial_fit cannot make "
                f"{self.n_topics!r} of them; call fit."
            )
        with self._refitting():
            self.pipeline_ = self._new_pipeline().fit(corpus) if first else copy(past.pipeline_)
            columns = None
            if grow_vocabulary and not first:
                columns = self.pipeline_.grow(self.pipeline_.frequencies(corpus))
            elif not first and (share := self.pipeline_.unknown_share(corpus)) > _MANY_UNKNOWN:
                warn(f"{share:.0%} of this batch's words are unknown; pass grow_vocabulary=True.")
            counts = self.pipeline_.transform(corpus)
            if not counts.nnz:
                raise InputError("No document of this batch has a known word; check the input.")
            self.n_features_in_ = counts.shape[1]
            self._adopt(self._learn_batch(counts, y, None if first else past, columns))
            sizes = topic_sizes(counts, self._infer(self._with_stand_ins(counts, corpus)))
            if not first:
                documents = past.topic_documents_
                sizes += [documents, past.topic_shares_ * documents.sum(), past.topic_tokens_]
            self._set_sizes(sizes)
        return self

    def topics(self, n_words: int = 10) -> pl.DataFrame:
        """Return a table with a row for each topic. A dead topic has no words."""
        table = super().topics(n_words)
        dead = pl.col("topic").is_in(self.dead_topics_)
        return table.with_columns(
            pl.when(dead).then(pl.lit("")).otherwise(column).alias(column)
            for column in ("words", "frequent_words")
        )

    def _regularizers(self, documents: Documents) -> Sequence[Regularizer]:
        """Return what makes this model. Each subclass writes it."""
        raise NotImplementedError

    def _check_fit(self, options: Mapping[str, Any], corpus: Corpus | None = None) -> None:
        super()._check_fit(options, corpus)
        check_scores(self.scores)

    def _fit(self, counts: Counts, corpus: Corpus, y: Any, **options: Any) -> None:
        documents = self._documents(counts, options.get("client"))
        self._run(documents, place(counts), y, options.get("checkpoint"))

    def _fit_blocks(self, counted: Counted, y: Any, **options: Any) -> None:
        self._run(self._documents(counted.blocks), counted.blocks, y, options.get("checkpoint"))

    def _run(self, documents: Documents, unweighted: Blocks, y: Any, checkpoint: Any) -> None:
        check_size(self.n_topics, documents.n_documents, len(documents.word_counts))
        start, budget = self._start(documents, y), self._own_budget()
        labels = y if is_start(self.init, "labels") else None
        with (
            self._keeping_last_pass(unweighted),
            checkpoint_of(self, documents, checkpoint, labels) as file,
        ):
            fit = run_em(
                documents, start, self.regularizers_, budget,
                scores=self.scores, checkpoint=file, verbose=self.verbose,
            )  # fmt: skip
        for regularizer in self.regularizers_:
            report_cut_schedule(regularizer, budget.max_iter)
        self._adopt(fit)

    @contextmanager
    def _keeping_last_pass(self, blocks: Blocks) -> Iterator[None]:
        """On Ctrl-C, finish the model from the last whole pass, and then stop."""
        try:
            yield
        except Interrupted as stop:
            if stop.fit.records:
                self._adopt(stop.fit)
                self._describe_blocks(blocks)
            raise

    def _learn_batch(self, counts: Counts, y: Any, past: Self | None, columns: Ints | None) -> Fit:
        """Make one online pass. ``columns`` says where the past model's words now are."""
        documents, resume = self._documents(counts), None
        if past is None:
            check_size(self.n_topics, sys.maxsize, counts.shape[1])
            start = self._start(documents, y)
        else:
            start, seen = past._inference.topic_word.T.copy(), past.seen_
            if columns is not None:
                start = spread_rows(start, columns, counts.shape[1])
                seen = seen.grown(columns, counts.shape[1])
            documents, resume = seen.with_batch(documents), seen.progress
            admit_new_words(start, documents)
            self.regularizers_ = [deepcopy(r) for r in self._regularizers(documents)]
            self.start_names_ = past.start_names_
        budget = replace(
            self._own_budget(),
            max_iter=1 + (len(resume.records) if resume else 0),
            tol=0,
            damped_passes=0,
            batch_size=self.batch_size or _PARTIAL_BATCH,
        )
        return run_em(
            documents, start, self.regularizers_, budget, scores=self.scores, resume=resume
        )

    def _own_budget(self) -> Budget:
        return em_budget(self.max_iter, self.doc_iter, self.tol, self._budget, self.batch_size)

    def _start(self, documents: Documents, y: Any) -> Floats:
        self.regularizers_ = [deepcopy(r) for r in self._regularizers(documents)]
        start, self.start_names_ = starting_phi(
            self.init, y, documents, self.n_topics, self.regularizers_, make_rng(self.random_state)
        )
        return start

    def _adopt(self, fit: Fit) -> None:
        """Take the fitted attributes from the engine's result."""
        state, prior = fit.state, fit.prior
        tables = {
            name: np.ascontiguousarray(fit.phi[rows].T)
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
        self.document_prior_, self.history_, self.n_iter_ = prior, fit.history, state.step
        self.seen_ = Seen(state.documents.word_counts, state.documents.n_documents, fit.progress)

    def _given_names(self) -> dict[int, str]:
        return dict(enumerate(self.start_names_)) | {t: f"empty {t}" for t in self.dead_topics_}

    @cached_property
    def _inference(self) -> Inference:
        table = self.components_
        if self.modality_components_ or self.dead_topics_:
            table = np.hstack([table, *self.modality_components_.values()])
            table[self.dead_topics_] = 0
        return Inference(table, self.document_prior_)

    def _check_stored(self) -> None:
        super()._check_stored()
        n_topics = len(self.components_)
        require(isinstance(self.dead_topics_, list), "its dead topics are damaged")
        for topic in self.dead_topics_:
            require_number(topic, "dead topic", int, 0, n_topics - 1)
        require_texts(self.start_names_, "names")
        self.seen_.check(len(self.pipeline_.vocabulary_), n_topics, self.regularizers_)
