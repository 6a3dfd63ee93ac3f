"""Discriminative LDA."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property, partial
from operator import call
from os import PathLike
from typing import Any, Literal, Self

import numpy as np

from topicsieve.arguments import non_negative
from topicsieve.arrays import Bools, Counts, Floats, column_sums, count_tokens
from topicsieve.classification.calibration import LabelledCounts, calibrate
from topicsieve.classification.class_topics import BUDGET, ClassTopicTrainer
from topicsieve.classification.labels import ClassWeight, encode_labels
from topicsieve.classification.map_learning import learn_maps
from topicsieve.corpus import Corpus, TextPipeline, TokenStream, as_corpus
from topicsieve.correlations.unknown_words import StandIns, UnknownWords
from topicsieve.correlations.word_correlations import WordCorrelations
from topicsieve.engine.blocks import TrainingDocuments
from topicsieve.engine.inference import as_shares
from topicsieve.errors import InputError
from topicsieve.kernels.threads import one_blas_thread, thread_map
from topicsieve.models.base import Result, fit_method
from topicsieve.models.class_topic_model import ClassTopicModel
from topicsieve.models.counting import open_out_of_core
from topicsieve.models.settings import CorrelationSettings, checkpoint_of, em_budget, make_rng

# Learning the transform needs a fold to stop by, and at least two to learn from.
_TRANSFORM_FOLDS = 3


class DiscLDA(ClassTopicModel):
    """A classifier in which a document uses its own class's topics and some shared ones.

    A new document gets the class under whose topics it is most likely. The probabilities are
    calibrated on held-out folds, which keep duplicates and near-duplicates together.

    Parameters
    ----------
    n_class_topics, n_shared_topics : int, default 3
        The topics of each class, and those that all share.
    learn_transform : bool, default False
        Let each class mix all the topics, in the way that makes held-out labels most likely. By
        default the transform is the fixed block one.
    alpha, beta : float, default 0.1
        Pseudo-counts for a document's topics and for a topic's words. Both must be above zero.
    damp : bool, default True
        Count a repeated word as ``1 + log(count)``, and weigh a training document by the square
        root of its length.
    class_weight : "balanced" or dict, optional
        A factor on each class's odds, by label.
    correlations : WordCorrelations, optional
        With them this is RegDiscLDA.
    v : float, default 0.1
        The strength of their prior. Labels already steer the topics, so it is below `LDA`'s.
    absolute_v : bool, default False
        Take ``v`` in tokens, as in `LDA`.
    fixed_point_steps : int, default 1
        The steps of the prior's fixed-point update in each pass, as in `LDA`.
    unknown_words : {"auto", "ignore", "sentences", "neighbours"}, default "auto"
        What to do with words that training never met, as in `LDA`.
    max_iter, doc_iter : int, optional
        The passes of EM, and the updates of a document in each. The defaults are 10 and 5.
    tol : float, optional
        The relative gain in perplexity below which EM stops. By default it makes every pass.
    pipeline : TextPipeline, optional
        How texts become counts. The default keeps even the words of a single document.
    random_state : int, numpy Generator or RandomState, optional
        The same int gives the same result, to the bit, with any number of threads.
    n_jobs : int, optional
        The number of threads. The default is one for each core.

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

    @fit_method
    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        client: Any = None,
        checkpoint: str | PathLike[str] | None = None,
    ) -> Self:
        """Learn from documents and their labels.

        Parameters
        ----------
        X : texts, token lists, matrix, Corpus, StoredCorpus, ClusterCorpus or Path
        y : array-like of shape (n_documents,)
            Text or whole numbers, of at most 1,000 classes. None, NaN, blank text and placeholders
            such as "N/A" mean no label, and those documents are left out.
        client : distributed.Client, optional
            The cluster on whose workers the passes run.
        checkpoint : path, optional
            A file from which the same call resumes if it is killed.

        Returns
        -------
        self
        """
        # Count the words, and read the labels.
        data = self._count_training(X, client, checkpoint)
        blocks = data.main_blocks()
        n_words = np.concatenate(list(blocks.map(lambda block: np.diff(block.counts.indptr))))
        codes = self._learn_classes(y, n_words)
        documents = TrainingDocuments.of(blocks, vocabulary=self.vocabulary_)
        self._seed = int(make_rng(self.random_state).integers(2**63))
        trainer = self._trainer(documents.word_counts)
        n_shares = 0 if data.counts is None else len(codes) * len(trainer.topic_classes)
        n_parallel = self._parallel_fits(trainer.n_cells, n_shares)
        if data.counts is None:  # Documents on disk or on a cluster are there to save memory.
            n_parallel = 1
        trainer = trainer.sharing_threads(n_parallel)
        sample = LabelledCounts.sample(blocks, codes, n_words)

        with checkpoint_of(self, documents, checkpoint, codes) as file:
            # Fit the topics to all the documents, and side by side without each held-out fold.
            min_folds = _TRANSFORM_FOLDS if self.learn_transform else 1
            tasks: list[Callable[[], Any]] = [
                partial(trainer.fit, blocks, codes, file),
                partial(sample.fit_folds, trainer, min_folds, n_parallel),
            ]
            (topics, history), folds = thread_map(call, tasks, n_parallel)

            # Calibrate the probabilities on the folds, and learn the transform there if asked.
            with one_blas_thread():  # Its threads would spin beside ours.
                self.topic_blend_ = calibrate(topics, sample, folds, self.n_jobs)
                if self.learn_transform:
                    if len(folds) < 2:
                        raise InputError(
                            "learn_transform needs a class with two documents or more that are not "
                            "duplicates of each other."
                        )
                    topics = replace(topics, maps=learn_maps(folds, self.topic_blend_, self.n_jobs))
                    self.topic_blend_ = calibrate(topics, sample, folds, self.n_jobs)
        self._set_topics(topics, trainer, history)
        del topics, folds, sample  # With many classes, the next step needs the room.
        self._describe_topics(data)
        return self

    def cross_fit_transform(self, X: Any, y: Any) -> Floats:
        """Fit, and return out-of-fold topic shares on which to train another classifier.

        The topics have absorbed the words of each training document into its own class, so
        ``fit_transform`` all but gives its label away. Here a document is transformed by topics
        that were refitted without it and its near-duplicates, as a new one would be.

        Parameters
        ----------
        X, y
            As in `fit`, for documents in memory.

        Returns
        -------
        ndarray of shape (n_documents, n_topics), float64
        """
        corpus = as_corpus(X)
        inferred = self.fit_and_infer(corpus, y)
        shares, counts = as_shares(inferred.theta), self.main_counts(inferred.counts)
        # The topics are trained without the stand-ins for unknown words that `counts` may have.
        plain = self.main_counts(self.pipeline_.transform(corpus))
        trainer = self._trainer(column_sums(plain))
        codes = encode_labels(np.ravel(np.asarray(y, object)), len(corpus), self.classes_)[1]
        rows = np.flatnonzero(codes >= 0)
        labelled = LabelledCounts(plain[rows], codes[rows])
        for held in labelled.held_out_rows(self.vocabulary_, self._seed):
            topics = replace(labelled.fit_fold(trainer, held).topics, maps=self.class_maps_)
            shares[rows[held]] = as_shares(self._topic_shares(topics, counts[rows[held]]))
        return shares

    def default_pipeline(self) -> TextPipeline:
        """Return a new `TextPipeline` that keeps rare words, and joins no phrases."""
        # "No" and "not sure" may be a class.
        return TextPipeline(min_df=0, phrases=False, drop_empty_answers=False)

    def _trainer(self, word_counts: Floats) -> ClassTopicTrainer:
        if not (non_negative("alpha", self.alpha) and non_negative("beta", self.beta)):
            raise InputError("DiscLDA needs an alpha and a beta above zero.")
        priors = self.correlation_settings.priors(self.beta)
        return self._new_trainer(
            self._seed,
            alpha=float(self.alpha),
            beta=float(self.beta),
            damp=bool(self.damp),
            budget=em_budget(self.max_iter, self.doc_iter, self.tol, BUDGET),
            priors=[prior.prepared(self.vocabulary_, word_counts) for prior in priors],
        )

    # Predicting.

    def _map_logits(self, X: Any, finish: Callable[[Floats, Bools], Result]) -> Iterable[Result]:
        if open_out_of_core(X) is None:
            return super()._map_logits(X, finish)
        return self._map_batches(X, lambda counts: finish(*self._count_logits(counts)), self.count)

    def _logits(self, corpus: Corpus) -> tuple[Floats, Bools]:
        return self._count_logits(self.count(corpus))

    def _stream_logits(self, stream: TokenStream) -> tuple[Floats, Bools]:
        all_words = count_tokens(stream.tokens, stream.document_offsets, len(stream.words))
        counts = all_words[:, : len(stream.vocabulary)]
        if (method := self.correlation_settings.method) != "ignore":
            counts = counts + self._stand_ins.counts(stream, method)
        return self._count_logits(counts)

    def _count_logits(self, counts: Counts) -> tuple[Floats, Bools]:
        inferred = self._class_topics.infer(self.main_counts(counts), self.n_jobs)
        return self.topic_blend_.logits(inferred.scores[None]), inferred.lengths > 0

    @property
    def correlation_settings(self) -> CorrelationSettings:
        return CorrelationSettings.of(self)

    @cached_property
    def _stand_ins(self) -> StandIns:
        columns = self.pipeline_.vocabulary_
        seen = np.pad(self.seen_words_, (0, len(columns) - len(self.vocabulary_)))
        return StandIns(columns, seen, self.correlations)
