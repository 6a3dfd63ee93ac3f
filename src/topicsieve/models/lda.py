"""Latent Dirichlet allocation."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, Literal

import numpy as np

from topicsieve.arguments import non_negative, whole_number
from topicsieve.arrays import Floats
from topicsieve.corpus import TextPipeline
from topicsieve.correlations.unknown_words import UnknownWords
from topicsieve.correlations.word_correlations import WordCorrelations
from topicsieve.engine.blocks import LocalBlocks, TrainingDocuments
from topicsieve.engine.em import Budget, FitResult, run_em
from topicsieve.engine.gibbs import GibbsChain, GibbsPriors, run_gibbs
from topicsieve.engine.protocols import ScoreFunction
from topicsieve.errors import InputError
from topicsieve.models.regularized import Init, RegularizedModel, is_init
from topicsieve.models.settings import CorrelationSettings, em_budget, make_rng
from topicsieve.regularizers import Regularizer, SmoothPhi, SmoothTheta

# The default alpha adds this share of the average document's length to every document.
ALPHA_STRENGTH = 0.05
DEFAULT_BETA = 0.01
# With fewer updates a document keeps traces of all topics, and held-out perplexity suffers.
_EM_BUDGET = Budget(doc_iter=12)
# From a random start, these passes on damped counts lower the held-out perplexity by about 1%.
_DAMPED_PASSES = 5
# The sampler's own limits. Its tolerance applies to ten sweeps.
_GIBBS_BUDGET = Budget(max_iter=500, doc_iter=6, tol=3e-3)
# With smaller priors the sampler's float32 products could all be zero.
_MIN_PRIOR = 1e-8


class LDA(RegularizedModel):
    """pLSA with Dirichlet priors: ``phi_wt ~ n_wt + beta_w`` and ``theta_td ~ n_td + alpha_t``.

    Parameters
    ----------
    n_topics : int, default 10
    alpha : float or array of shape (n_topics,), optional
        Pseudo-counts for a document's topics. By default they total 5% of the average
        document's length.
    beta : float or array of shape (n_words,), optional
        Pseudo-counts for a topic's words. The default is 0.01.
    inference : "em" or "gibbs", default "em"
        "gibbs" is the collapsed Gibbs sampler. Its ``max_iter`` counts sweeps, 500 by default,
        and it learns beta and each topic's alpha unless they are given. It needs whole counts in
        memory, one modality, and one number for ``beta``.
    em_passes : int, default 15
        The passes of EM, on damped counts, that give the sampler its start. With 0 it starts at
        random.
    correlations : WordCorrelations, optional
        Fitted correlations. They add `QuadraticPrior`, which makes the model RegLDA.
    v : float, default 0.5
        That prior's strength: it adds ``2 v`` times an average topic's tokens to each topic.
    absolute_v : bool, default False
        Add just ``2 v`` tokens to each topic.
    fixed_point_steps : int, default 1
        That prior's ``steps``. The sampler takes them after as many sweeps.
    unknown_words : "auto", "ignore", "sentences" or "neighbours", default "auto"
        What a new document's unknown words do. With "sentences", a repeated one raises the counts
        of the known words in its sentences. With "neighbours", one that the correlations hold
        counts as its known neighbours. "auto" is "neighbours" with correlations, else "ignore".

    The other parameters are those of `ARTM`, but ``doc_iter`` is 12 by default. From a random
    start, the first five passes of EM count a repeated word as ``1 + log(count)``.

    Attributes
    ----------
    alpha_ : ndarray of shape (n_topics,)
        The pseudo-counts of each topic, as given, chosen or learned.

    Examples
    --------
    >>> texts = ["red apple pie", "green apple pie", "fast red car", "fast green car"]
    >>> LDA(2, random_state=0).fit(texts).components_.shape
    (2, 6)
    """

    _schema = RegularizedModel._schema.extend(
        "lda",
        arguments=(
            "n_topics", "alpha", "beta", "inference", "em_passes", "correlations", "v",
            "absolute_v", "fixed_point_steps", "unknown_words", "modality_weights", "init",
            "max_iter", "doc_iter", "tol", "batch_size", "scores", "pipeline", "random_state",
            "n_jobs", "verbose",
        ),
    )  # fmt: skip

    def __init__(
        self,
        n_topics: int = 10,
        *,
        alpha: float | Sequence[float] | Floats | None = None,
        beta: float | Sequence[float] | Floats | None = None,
        inference: Literal["em", "gibbs"] = "em",
        em_passes: int = 15,
        correlations: WordCorrelations | None = None,
        v: float = 0.5,
        absolute_v: bool = False,
        fixed_point_steps: int = 1,
        unknown_words: UnknownWords | Literal["auto"] = "auto",
        modality_weights: Mapping[str, float] | None = None,
        init: Init = "random",
        max_iter: int | None = None,
        doc_iter: int | None = None,
        tol: float | None = None,
        batch_size: int | None = None,
        scores: Mapping[str, ScoreFunction] | None = None,
        pipeline: TextPipeline | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_topics = n_topics
        self.alpha = alpha
        self.beta = beta
        self.inference = inference
        self.em_passes = em_passes
        self.correlations = correlations
        self.v = v
        self.absolute_v = absolute_v
        self.fixed_point_steps = fixed_point_steps
        self.unknown_words = unknown_words
        self.modality_weights = modality_weights
        self.init = init
        self.max_iter = max_iter
        self.doc_iter = doc_iter
        self.tol = tol
        self.batch_size = batch_size
        self.scores = scores
        self.pipeline = pipeline
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @property
    def alpha_(self) -> Floats:
        return np.full(len(self.components_), self.document_prior_.offset, float)

    @property
    def _beta(self) -> Floats:
        return _pseudo_counts("beta", DEFAULT_BETA if self.beta is None else self.beta)

    @property
    def correlation_settings(self) -> CorrelationSettings:
        return CorrelationSettings.of(self)

    def _regularizers(self, documents: TrainingDocuments) -> list[Regularizer]:
        beta, n_words = self._beta, len(self.vocabulary_)
        if beta.ndim == 1 and len(beta) not in (1, n_words):
            raise InputError(f"beta has {len(beta)} values for {n_words:,} words; give one each.")
        words = SmoothPhi(beta, tau=1, name="beta")
        if self.alpha is None:
            topics = SmoothTheta(strength=ALPHA_STRENGTH, name="alpha")
        else:
            topics = SmoothTheta(_pseudo_counts("alpha", self.alpha), tau=1, name="alpha")
        return [words, topics, *self.correlation_settings.priors(beta)]

    def _optimise(
        self, documents: TrainingDocuments, y: Any, checkpoint: str | PathLike[str] | None
    ) -> FitResult:
        in_memory = documents.counts is not None and isinstance(documents.blocks, LocalBlocks)
        in_one_go = self.batch_size is None and checkpoint is None
        if self.inference == "gibbs" and in_memory and in_one_go:
            return self._sample(documents, y)
        return super()._optimise(documents, y, checkpoint)

    def _em_budget(self) -> Budget:
        if self.inference == "gibbs":
            raise InputError(
                "Gibbs sampling runs in memory, in one go and on one machine; "
                'use inference="em" for batches, stored corpora, checkpoints and clusters.'
            )
        budget = em_budget(self.max_iter, self.doc_iter, self.tol, _EM_BUDGET, self.batch_size)
        if is_init(self.init, "random") and self.batch_size is None:
            return replace(budget, damped_passes=min(_DAMPED_PASSES, budget.max_iter // 2))
        return budget

    def _sample(self, documents: TrainingDocuments, y: Any) -> FitResult:
        """Run the Gibbs sampler, from the topics of a few passes of EM."""
        n_topics, rng = int(self.n_topics), make_rng(self.random_state)
        budget = em_budget(self.max_iter, self.doc_iter, self.tol, _GIBBS_BUDGET)
        _, smooth_theta, *quadratic = self.regularizers_
        priors = GibbsPriors(
            self._first_alpha(smooth_theta, documents, n_topics),
            float(self._beta.max()),
            learn_alpha=self.alpha is None,
            learn_beta=self.beta is None,
            regularizers=quadratic,
            interval=self.fixed_point_steps,
        )
        if len(documents.modalities) > 1 or self._beta.ndim:
            raise InputError('Gibbs sampling takes one modality and one beta; use inference="em".')
        if min(priors.beta, priors.alpha.min()) < _MIN_PRIOR:
            raise InputError(f"Gibbs sampling needs alpha and beta of at least {_MIN_PRIOR}.")
        assert documents.counts is not None
        chain = GibbsChain(documents.counts, n_topics, rng, n_jobs=self.n_jobs)
        phi = self._initial_phi(documents, y, quadratic, rng)
        start = None if is_init(self.init, "random") else phi / phi.sum(0)
        if whole_number("em_passes", self.em_passes, least=0):
            warm_up = Budget(self.em_passes, budget.doc_iter, tol=0, damped_passes=self.em_passes)
            start = run_em(documents, phi, self.regularizers_, warm_up, verbose=self.verbose).phi
        return run_gibbs(
            documents, chain, start, priors, budget, scores=self.scores, verbose=self.verbose
        )

    def _first_alpha(
        self, prior: Regularizer, documents: TrainingDocuments, n_topics: int
    ) -> Floats:
        if self.alpha is not None:
            return prior.by_topic(self.alpha, n_topics)
        return np.full(n_topics, ALPHA_STRENGTH * documents.mean_length / n_topics)


def _pseudo_counts(name: str, values: Any) -> Floats:
    given = np.asarray(values, object)
    for value in given.flat:
        non_negative(name, value)
    return given.astype(float)
