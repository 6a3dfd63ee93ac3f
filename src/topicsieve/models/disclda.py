"""Discriminative LDA."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from os import PathLike
from typing import Any, Literal, Self

import numpy as np

from topicsieve.arguments import non_negative
from topicsieve.arrays import Bools, Counts, Floats
from topicsieve.classification.calibration import N_FOLDS, Calibration
from topicsieve.classification.class_topics import BUDGET, ClassTopics, Recipe
from topicsieve.classification.map_learning import Fold, learn_maps
from topicsieve.classification.terms import Reading
from topicsieve.corpus import Corpus, TextPipeline, TokenStream, as_corpus
from topicsieve.correlations.unknown import StandIns, UnknownWords
from topicsieve.correlations.word_correlations import WordCorrelations
from topicsieve.engine.blocks import Blocks
from topicsieve.engine.documents import Documents
from topicsieve.errors import InputError
from topicsieve.kernels.blas import one_blas_thread
from topicsieve.models.base import Result, fit_method
from topicsieve.models.class_labels import ClassWeight, read_classes
from topicsieve.models.counting import as_blocks, open_out_of_core
from topicsieve.models.labelled import ClassTopicModel
from topicsieve.models.settings import CorrelationSettings, checkpoint_of, em_budget, make_rng
from topicsieve.models.shares import as_shares

# Held-out documents that settle the probabilities' scale. Further folds would only take time.
_ENOUGH_HELD_OUT = 2000


class DiscLDA(ClassTopicModel):
    """A classifier in which a document uses its own class's topics and some shared ones.

    A new document gets the class under whose topics it is most likely. Documents with an empty
    label are left out of the fit.

    Parameters
    ----------
    n_class_topics, n_shared_topics : the topics of each class, and those that all share.
    learn_transform : let each class mix all the topics, in the way that makes held-out labels
        most likely. By default the transform is the fixed block one.
    alpha, beta : pseudo-counts for a document's topics and for a topic's words.
    damp : count a repeated word as ``1 + log(count)``, and weigh a training document by the
        square root of its length.
    class_weight : ``"balanced"`` or a dict from label to weight. It multiplies each class's odds.
    correlations, v, absolute_v, fixed_point_steps, unknown_words : as in `LDA`. With correlations
        this is RegDiscLDA. Labels already steer its topics, so its default v is smaller.
    max_iter, doc_iter, tol : the work of EM; 10 passes of 5 updates by default.
    pipeline : how to read text. The default keeps even the words of a single document.

    Examples
    --------
    >>> texts = ["apple pie", "pear pie", "fast car", "slow car"]
    >>> DiscLDA(random_state=0).fit(texts, ["food", "food", "cars", "cars"]).predict(["a pie"])
    array(['food'], dtype='<U4')
    """

    _seed: int

    _schema = ClassTopicModel._schema.extend(
        "disclda",
        arguments=(
            "n_class_topics", "n_shared_topics", "learn_transform", "alpha", "beta", "damp",
            "class_weight", "correlations", "v", "absolute_v", "fixed_point_steps", "unknown_words",
            "max_iter", "doc_iter", "tol", "pipeline", "random_state", "n_jobs",
        ),
    )  # fmt: skip

    def __init__(
        self,
        n_class_topics: int = 3,
        n_shared_topics: int = 3,
        *,
        learn_transform: bool = False,
        alpha: float = 0.1,
        beta: float = 0.1,
        damp: bool = True,
        class_weight: ClassWeight = None,
        correlations: WordCorrelations | None = None,
        v: float = 0.1,
        absolute_v: bool = False,
        fixed_point_steps: int = 1,
        unknown_words: UnknownWords | Literal["auto"] = "auto",
        max_iter: int | None = None,
        doc_iter: int | None = None,
        tol: float | None = None,
        pipeline: TextPipeline | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_class_topics = n_class_topics
        self.n_shared_topics = n_shared_topics
        self.learn_transform = learn_transform
        self.alpha = alpha
        self.beta = beta
        self.damp = damp
        self.class_weight = class_weight
        self.correlations = correlations
        self.v = v
        self.absolute_v = absolute_v
        self.fixed_point_steps = fixed_point_steps
        self.unknown_words = unknown_words
        self.max_iter = max_iter
        self.doc_iter = doc_iter
        self.tol = tol
        self.pipeline = pipeline
        self.random_state = random_state
        self.n_jobs = n_jobs

    def cross_fit_transform(self, X: Any, y: Any) -> Floats:
        """Fit, and return features on which to train another classifier.

        The topics have absorbed the words of each training document into its own class, so
        ``fit_transform`` all but gives its label away. Here a document is transformed by topics
        that were refitted without it, as a new one would be.
        """
        corpus = as_corpus(X)
        read, theta, _ = self.fit_and_infer(corpus, y)
        features, counts = as_shares(theta), self.main_counts(read)
        codes = read_classes(y, len(corpus))[1]
        blocks = as_blocks(self.main_counts(self.pipeline_.transform(corpus)))
        calibration = Calibration(self._own_recipe(blocks), blocks, codes)
        for held in calibration.held_rows(len(codes)):
            topics = replace(calibration.refit(held), maps=self.class_maps_)
            features[held] = as_shares(self._represent(topics, counts[held]))
        return features

    def default_pipeline(self) -> TextPipeline:
        return TextPipeline(min_df=0, phrases=False)

    @fit_method
    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        client: Any = None,
        checkpoint: str | PathLike[str] | None = None,
    ) -> Self:
        """Learn from documents and their labels. ``client`` and ``checkpoint`` are as in `LDA`."""
        data = self._count_training(X, client)
        blocks = data.main_blocks()
        n_words = np.concatenate(list(blocks.map(lambda block: np.diff(block.counts.indptr))))
        codes = self._read_labels(y, n_words)
        self._seed = int(make_rng(self.random_state).integers(2**63))
        recipe = self._own_recipe(blocks)
        documents = Documents.of(blocks, vocabulary=self.vocabulary_)
        calibration = Calibration(recipe, blocks, codes)
        n_folds = -(-_ENOUGH_HELD_OUT * N_FOLDS // self.class_documents_.sum())
        n_folds = max(n_folds, 3) if self.learn_transform else n_folds
        with checkpoint_of(self, documents, checkpoint, codes) as file:
            topics, history, folds = calibration.fit(n_folds, file)
            with one_blas_thread():  # Its threads would spin beside ours.
                self._adopt(self._tuned(topics, calibration, folds), recipe, history)
        self._describe_topics(data)
        return self

    def _tuned(
        self, topics: ClassTopics, calibration: Calibration, folds: list[Fold]
    ) -> ClassTopics:
        """Calibrate the probabilities on held-out folds, and learn the maps there if asked."""
        self.topic_blend_ = calibration.blend(topics, folds)
        if self.learn_transform:
            if len(folds) < 2:
                raise InputError("learn_transform needs a class with two documents or more.")
            topics = replace(topics, maps=learn_maps(folds, self.topic_blend_, self.n_jobs))
            self.topic_blend_ = calibration.blend(topics, folds)
        return topics

    def _own_recipe(self, blocks: Blocks) -> Recipe:
        if not (non_negative("alpha", self.alpha) and non_negative("beta", self.beta)):
            raise InputError("DiscLDA needs an alpha and a beta above zero.")
        priors = self._correlation_settings.priors(self.beta)
        for prior in priors:
            prior.prepared(self.vocabulary_, Documents.of(blocks).word_counts)
        return self._recipe(
            self._seed,
            alpha=float(self.alpha),
            beta=float(self.beta),
            damp=bool(self.damp),
            budget=em_budget(self.max_iter, self.doc_iter, self.tol, BUDGET),
            priors=priors,
        )

    def _logits(self, corpus: Corpus) -> tuple[Floats, Bools]:
        return self._count_logits(self.count(corpus))

    def _map_logits(self, X: Any, finish: Callable[[Floats, Bools], Result]) -> Iterable[Result]:
        if open_out_of_core(X) is None:
            return super()._map_logits(X, finish)
        return self._map_batches(X, lambda counts: finish(*self._count_logits(counts)), self.count)

    def _stream_logits(self, stream: TokenStream) -> tuple[Floats, Bools]:
        counts = Reading(stream).counts(len(self.pipeline_.vocabulary_))
        if (method := self._correlation_settings.method) != "ignore":
            counts = counts + self._stand_ins.counts(stream, method)
        return self._count_logits(counts)

    def _count_logits(self, counts: Counts) -> tuple[Floats, Bools]:
        fit = self._class_topics.fit_documents(self.main_counts(counts), self.n_jobs)
        return self.topic_blend_.logits(fit.scores[None]), fit.lengths > 0

    @property
    def _correlation_settings(self) -> CorrelationSettings:
        return CorrelationSettings.of(self)

    @cached_property
    def _stand_ins(self) -> StandIns:
        columns = self.pipeline_.vocabulary_
        seen = np.pad(self.seen_words_, (0, len(columns) - len(self.vocabulary_)))
        return StandIns(columns, seen, self.correlations)
