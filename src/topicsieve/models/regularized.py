"""Models that are nothing but the EM loop and a list of regularizers."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from topicsieve.arrays import Counts, Floats
from topicsieve.corpus import Corpus, as_corpus
from topicsieve.engine.documents import Documents
from topicsieve.engine.em import Budget, Fit, Interrupted, run_em
from topicsieve.engine.inference import DocumentPrior, Inference
from topicsieve.engine.protocols import Score
from topicsieve.errors import InputError, warn
from topicsieve.models.base import TopicEstimator, as_shares, check_distributions
from topicsieve.models.initial import Init, starting_phi
from topicsieve.models.settings import check_size, em_budget, make_rng, non_negative
from topicsieve.regularizers import Regularizer
from topicsieve.storage.records import require


class RegularizedModel(TopicEstimator):
    """The common part of `ARTM` and `LDA`. A subclass writes `_regularizers`.

    Attributes
    ----------
    modality_components_ : for each modality beside the main one, topics x its tokens.
    dead_topics_ : the topics that lost all their words or documents. They get no share of any
        document.
    regularizers_ : the copies of the regularizers that made the fit.
    n_iter_ : the passes that were made.
    """

    _stored: ClassVar[tuple[str, ...]] = (
        *TopicEstimator._stored,
        "modality_components_", "modality_weights_", "dead_topics_", "regularizers_",
        "start_names_", "n_iter_",
    )  # fmt: skip
    _budget: ClassVar[Budget] = Budget()

    n_topics: int
    modality_weights: Mapping[str, float] | None
    init: Init
    max_iter: int | None
    doc_iter: int | None
    tol: float | None
    scores: Mapping[str, Score] | None
    random_state: Any
    verbose: bool

    def predict_modality(self, X: Any, modality: str) -> Floats:
        """Return p(token | document) for one modality, inferred from all the others.

        The columns are the tokens of ``modality_vocabulary(modality)``.
        """
        columns = self._columns(modality)
        weights = self._column_weights.copy()
        weights[columns] = 0
        counts = _weigh(self._count(as_corpus(X)), weights)
        theta = self._inference(counts, n_jobs=self.n_jobs)
        table = self.modality_components_.get(modality, self.components_)
        if not table.any():
            raise InputError(f'The model has learned nothing of "{modality}"; raise its weight.')
        return as_shares(as_shares(theta) @ table)

    def modality_vocabulary(self, modality: str) -> list[str]:
        """Return a modality's tokens, in column order."""
        return self.pipeline_.vocabulary_[self._columns(modality)]

    def _regularizers(self, documents: Documents) -> Sequence[Regularizer]:
        raise NotImplementedError

    def _fit(self, counts: Counts, corpus: Corpus, y: Any) -> None:  # type: ignore[override]
        documents = self._documents(counts)
        n_topics = check_size(self.n_topics, documents.n_documents, counts.shape[1])
        budget = em_budget(self.max_iter, self.doc_iter, self.tol, self._budget)
        self.regularizers_ = [deepcopy(r) for r in self._regularizers(documents)]
        start, self.start_names_ = starting_phi(
            self.init, y, documents, n_topics, self.regularizers_, make_rng(self.random_state)
        )
        try:
            fit = run_em(
                documents,
                start,
                self.regularizers_,
                budget,
                scores=self.scores,
                verbose=self.verbose,
            )
        except Interrupted as stop:
            if stop.fit.records:
                self._adopt(stop.fit)
                self._describe(counts, self._infer(counts))
            raise
        self._adopt(fit)

    def _documents(self, counts: Counts) -> Documents:
        """Settle the modalities' weights, and return the weighted documents."""
        self.modality_weights_ = dict.fromkeys(self.pipeline_.modalities_, 1.0)
        for name, weight in (self.modality_weights or {}).items():
            self._columns(name)
            self.modality_weights_[name] = non_negative(f'The weight of "{name}"', weight)
        return Documents.in_memory(
            self._weighted(counts),
            modalities=self.pipeline_.modalities_,
            vocabulary=self.pipeline_.vocabulary_,
            n_jobs=self.n_jobs,
        )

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

    def _given_names(self) -> dict[int, str]:
        return dict(enumerate(self.start_names_)) | {t: f"empty {t}" for t in self.dead_topics_}

    def _infer(self, counts: Counts) -> Floats:
        return self._inference(self._weighted(counts), n_jobs=self.n_jobs)

    @cached_property
    def _inference(self) -> Inference:
        table = self.components_
        if self.modality_components_ or self.dead_topics_:
            table = np.hstack([table, *self.modality_components_.values()])
            table[self.dead_topics_] = 0
        return Inference(table, self.document_prior_)

    @cached_property
    def _column_weights(self) -> Floats:
        widths = [stop - start for start, stop in self.pipeline_.modalities_.values()]
        return np.repeat(np.array(list(self.modality_weights_.values()), np.float32), widths)

    def _weighted(self, counts: Counts) -> Counts:
        plain = all(weight == 1 for weight in self.modality_weights_.values())
        return counts if plain else _weigh(counts, self._column_weights)

    def _columns(self, modality: str) -> slice:
        if modality not in self.pipeline_.modalities_:
            raise InputError(
                f'There is no modality "{modality}"; the documents have '
                f"{', '.join(self.pipeline_.modalities_)}."
            )
        return slice(*self.pipeline_.modalities_[modality])

    def _check_stored(self) -> None:
        super()._check_stored()
        names, n_topics = list(self.pipeline_.modalities_), len(self.components_)
        require(list(self.modality_weights_) == names, "its modalities do not agree")
        require(list(self.modality_components_) == names[1:], "its modalities do not agree")
        require(np.all(self._column_weights >= 0), "a modality's weight is negative")
        require(set(self.dead_topics_) < set(range(n_topics)), "its dead topics do not exist")
        for name, table in self.modality_components_.items():
            check_distributions(table, (n_topics, len(self.modality_vocabulary(name))))
        self.document_prior_.table(n_topics)


def _weigh(counts: Counts, weights: Floats) -> Counts:
    parts = (counts.data * weights[counts.indices], counts.indices, counts.indptr)
    weighted = sparse.csr_matrix(parts, counts.shape, copy=True)
    weighted.eliminate_zeros()
    return weighted
