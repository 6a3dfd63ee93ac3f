"""Latent Dirichlet allocation."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from topicsieve.arrays import Floats
from topicsieve.corpus import TextPipeline
from topicsieve.engine.documents import Documents
from topicsieve.engine.em import Budget
from topicsieve.engine.protocols import Score
from topicsieve.errors import InputError
from topicsieve.models.initial import Init
from topicsieve.models.regularized import RegularizedModel
from topicsieve.regularizers import Regularizer, SmoothPhi, SmoothTheta

# The default alpha adds this share of the average document's length to every document.
ALPHA_STRENGTH = 0.05


class LDA(RegularizedModel):
    """pLSA with Dirichlet priors: ``phi_wt ~ n_wt + beta_w`` and ``theta_td ~ n_td + alpha_t``.

    Parameters
    ----------
    n_topics : the number of topics.
    alpha : pseudo-counts for a document's topics, one number or one for each topic. By default
        they total 5% of the average document's length.
    beta : pseudo-counts for a topic's words, one number or one for each word.

    The other parameters are those of `ARTM`, but ``doc_iter`` is 6 by default.

    Examples
    --------
    >>> texts = ["red apple pie", "green apple pie", "fast red car", "fast green car"]
    >>> LDA(2, random_state=0).fit(texts).components_.shape
    (2, 6)
    """

    _budget: ClassVar[Budget] = Budget(doc_iter=6)

    def __init__(
        self,
        n_topics: int = 10,
        *,
        alpha: float | Sequence[float] | Floats | None = None,
        beta: float | Sequence[float] | Floats = 0.01,
        modality_weights: Mapping[str, float] | None = None,
        init: Init = "random",
        max_iter: int | None = None,
        doc_iter: int | None = None,
        tol: float | None = None,
        scores: Mapping[str, Score] | None = None,
        pipeline: TextPipeline | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_topics = n_topics
        self.alpha = alpha
        self.beta = beta
        self.modality_weights = modality_weights
        self.init = init
        self.max_iter = max_iter
        self.doc_iter = doc_iter
        self.tol = tol
        self.scores = scores
        self.pipeline = pipeline
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _regularizers(self, documents: Documents) -> Sequence[Regularizer]:
        words = SmoothPhi(_pseudo_counts("beta", self.beta), tau=1, name="beta")
        if self.alpha is None:
            return [words, SmoothTheta(strength=ALPHA_STRENGTH, name="alpha")]
        return [words, SmoothTheta(_pseudo_counts("alpha", self.alpha), tau=1, name="alpha")]


def _pseudo_counts(name: str, values: Any) -> Floats:
    counts = np.asarray(values)
    if counts.dtype.kind not in "iuf" or not (np.isfinite(counts) & (counts >= 0)).all():
        raise InputError(f"{name} must be a number of at least 0, or a list of them.")
    return counts
