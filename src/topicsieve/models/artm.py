"""Additive regularization of topic models."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from topicsieve.arguments import Unsaved, check_settings
from topicsieve.corpus import TextPipeline
from topicsieve.engine.documents import Documents
from topicsieve.engine.protocols import Score
from topicsieve.models.initial import Init
from topicsieve.models.regularized import RegularizedModel
from topicsieve.regularizers import Regularizer


class ARTM(RegularizedModel):
    """A topic model that maximises the log-likelihood plus regularizers. With none it is pLSA.

    Ctrl-C stops the fit and leaves the model as it was after its last whole pass.

    Parameters
    ----------
    n_topics : the number of topics. They keep their numbers; they are not sorted by size.
    regularizers : any from `topicsieve.regularizers`, and your own.
    modality_weights : a dict of factors on the counts of each modality. Those not named get 1.
    init : ``"random"``; a topics x words array; a dict of themes, each with a few of its words;
        or ``"labels"``, to start from ``y`` in ``fit(X, y)``, where some labels may be missing.
        Themes and classes take the first topics and name them. The others start at random.
    max_iter : the most passes over the corpus, 200 by default.
    doc_iter : the updates of a document's topics in each pass, 10 by default.
    tol : stop when passes change the perplexity by less than this share, 0.001 by default.
        With 0 it makes exactly ``max_iter`` passes.
    batch_size : update the topics after every so many documents (online EM), not once a pass.
    scores : a dict of functions of the fit's `State`, each of which fills a column of ``history_``.
    verbose : show a progress bar.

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
        scores: Mapping[str, Score] | None = None,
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

    def _regularizers(self, documents: Documents) -> Sequence[Regularizer]:
        given = [] if self.regularizers is None else self.regularizers
        regularizers = list(given) if isinstance(given, Iterable) else [given]
        for regularizer in regularizers:
            if isinstance(regularizer, Unsaved):
                regularizer.refuse()
            check_settings(regularizer)
        return regularizers
