"""Additive regularization of topic models."""

from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from typing import Any

from topicsieve.arguments import Unsaved, check_settings
from topicsieve.corpus import TextPipeline
from topicsieve.engine.blocks import TrainingDocuments
from topicsieve.engine.protocols import ScoreFunction
from topicsieve.models.regularized import Init, RegularizedModel
from topicsieve.regularizers import Regularizer


class ARTM(RegularizedModel):
    """A topic model that maximises the log-likelihood plus regularizers. With none it is pLSA.

    Parameters
    ----------
    n_topics : int, default 10
        The number of topics. They keep their numbers; they are not sorted by size.
    regularizers : Regularizer or list of Regularizer, optional
        Any from `topicsieve.regularizers`, and your own. A fit works on copies.
    modality_weights : dict of str to float, optional
        A factor on the counts of each modality. One that is not named gets 1.
    init : "random", "labels", dict or array of shape (n_topics, n_words), default "random"
        Where the topics start. A dict gives names with a few words each, as `TopicModel`'s
        ``seeds`` does. "labels" starts from the classes of ``y`` in ``fit(X, y)``, where some
        labels may be missing. Seeds and classes take the first topics and name them, and the
        other topics start at random.
    max_iter : int, optional
        The most passes over the documents. The default is 200.
    doc_iter : int, optional
        The updates of a document's topics in each pass. The default is 10.
    tol : float, optional
        Stop when two passes running change the perplexity by less than this share. The default
        is 0.001. With 0 a fit makes exactly ``max_iter`` passes.
    batch_size : int, optional
        Update the topics after this many documents (online EM), not once a pass.
    scores : dict of str to callable, optional
        Functions from the fit's `State` to a number. Each fills a column of ``history_``.
    pipeline, random_state, n_jobs
        As in every model; see `TopicEstimator`.
    verbose : bool, default False
        Show a progress bar.

    Examples
    --------
    >>> from topicsieve.regularizers import SmoothTheta
    >>> texts = ["red apple pie", "green apple pie", "fast red car", "fast green car"]
    >>> model = ARTM(2, [SmoothTheta(strength=0.05)], init={"food": ["pie"], "cars": ["car"]})
    >>> model.fit(texts).assign(["an apple", "my car", "unheard of"]).tolist()
    [0, 1, -1]
    """

    _schema = RegularizedModel._schema.extend(
        "artm",
        arguments=(
            "n_topics", "regularizers", "modality_weights", "init", "max_iter", "doc_iter", "tol",
            "batch_size", "scores", "pipeline", "random_state", "n_jobs", "verbose",
        ),
    )  # fmt: skip

    def __init__(
        self,
        n_topics: int = 10,
        regularizers: Regularizer | Sequence[Regularizer] | None = None,
        *,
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
        self.regularizers = regularizers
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

    def _regularizers(self, documents: TrainingDocuments) -> list[Regularizer]:
        given = [] if self.regularizers is None else self.regularizers
        regularizers = list(given) if isinstance(given, Iterable) else [given]
        for regularizer in regularizers:
            if isinstance(regularizer, Unsaved):
                regularizer.refuse()
            check_settings(regularizer)
        return [deepcopy(regularizer) for regularizer in regularizers]
