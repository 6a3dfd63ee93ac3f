"""The default classifier."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from operator import call
from typing import Any, Literal, Self

import numpy as np

from topicsieve.arguments import non_negative, whole_number
from topicsieve.arrays import Bools, Counts, Floats, Ints
from topicsieve.classification.blend import Blend, log_probabilities
from topicsieve.classification.calibration import LabelledCounts, calibrate
from topicsieve.classification.class_topics import ClassTopicTrainer
from topicsieve.classification.cross_validation import (
    CrossValidation,
    choose_setting,
    out_of_fold_logits,
    stand_ins_for,
)
from topicsieve.classification.duplicates import duplicate_groups
from topicsieve.classification.ensemble import TERM_PARTS, Ensemble
from topicsieve.classification.features import FeatureExtractor, Features, tokenise
from topicsieve.classification.folds import assign_folds, fold_rows
from topicsieve.classification.held_out import HeldOut
from topicsieve.classification.labels import ClassWeight
from topicsieve.classification.terms import MAX_BIGRAMS, TokenisedDocuments
from topicsieve.corpus import Corpus, TextPipeline, TokenStream
from topicsieve.correlations.unknown_words import METHODS, StandIns, UnknownWords, check_method
from topicsieve.correlations.word_correlations import WordCorrelations
from topicsieve.errors import InputError, warn
from topicsieve.kernels.threads import one_blas_thread, thread_map
from topicsieve.models.base import fit_method
from topicsieve.models.class_topic_model import ClassTopicModel
from topicsieve.models.settings import make_rng
from topicsieve.progress import progress_bar
from topicsieve.regularizers import QuadraticPrior
from topicsieve.storage.checks import require

# The strengths that v="auto" tries. The prior helps on short texts and can hurt on long ones.
_STRENGTHS = (0.0, 0.1, 0.5)
# With more labelled words than this for the average class, the topics, their prior and stand-ins
# for unknown words add nothing to the other parts, and are not tried unless they are asked for.
_SCARCE_WORDS = 5000
# Word vectors from the training text help if this share of it has no label, or if it has more
# documents than these two, in all and for the average class.
_UNLABELLED_SHARE = 0.1
_MANY_DOCUMENTS, _MANY_IN_CLASS = 1200, 100


class TopicClassifier(ClassTopicModel):
    """The default classifier: a calibrated blend of linear models on words, topics and vectors.

    It blends a linear SVM and naive Bayes on words, stems and bigrams. Where labelled text is
    scarce, the topics of `DiscLDA` are one more part. So is an SVM on word vectors, which come from
    ``correlations``, and from the training text if it is large or partly without labels.

    Cross-validation within the training data chooses the blend and the "auto" settings, and
    calibrates the probabilities. It keeps duplicates and near-duplicates in one fold.

    Parameters
    ----------
    correlations : WordCorrelations, optional
        Fitted on outside text. With few or short examples they help a great deal.
    class_weight : "balanced" or dict, optional
        A factor on each class's odds, by label. Without it the probabilities follow the classes'
        shares of the training data.
    v : float or "auto", default "auto"
        The strength of the correlations' prior on the topics, as in `LDA`.
    unknown_words : {"auto", "ignore", "sentences", "neighbours"}, default "auto"
        What to do with words that training never met, as in `LDA`.
    n_class_topics, n_shared_topics : int, default 3
        The topics of each class, and those that all share, as in `DiscLDA`.
    cv : int, default 5
        The number of folds.
    pipeline : TextPipeline, optional
        How texts become counts. The default keeps every word, even stop words.
    random_state : int, numpy Generator or RandomState, optional
        The same int gives the same result, to the bit, with any number of threads.
    n_jobs : int, optional
        The number of threads. The default is one for each core.
    verbose : bool, default False
        Show a progress bar.

    Attributes
    ----------
    held_out_ : HeldOut
        Cross-validated predictions, with scores by class, the confusion matrix and the mistakes.
    v_ : float
        The chosen strength of the prior.
    unknown_words_ : str
        The chosen method for unknown words.
    cv_results_ : polars.DataFrame
        A row for each setting that was tried: ``v``, ``unknown_words``, ``log_loss``, ``accuracy``
        and ``chosen``.
    part_weights_ : dict
        Each part's share of the blend, by name.

    Examples
    --------
    >>> texts = ["apple pie", "pear pie", "fast car", "slow car"]
    >>> model = TopicClassifier(random_state=0).fit(texts, ["food", "food", "cars", "cars"])
    >>> model.predict(["apples"]).tolist()
    ['food']
    """

    _schema = ClassTopicModel._schema.extend(
        "topic_classifier",
        arguments=(
            "correlations", "class_weight", "v", "unknown_words", "n_class_topics",
            "n_shared_topics", "cv", "pipeline", "random_state", "n_jobs", "verbose",
        ),
        state=(
            "extractor", "ensemble", "v", "unknown_words", "cv_results", "part_weights", "held_out",
        ),
    )  # fmt: skip

    def __init__(
        self,
        *,
        correlations: WordCorrelations | None = None,
        class_weight: ClassWeight = None,
        v: float | Literal["auto"] = "auto",
        unknown_words: UnknownWords | Literal["auto"] = "auto",
        n_class_topics: int = 3,
        n_shared_topics: int = 3,
        cv: int = 5,
        pipeline: TextPipeline | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.correlations = correlations
        self.class_weight = class_weight
        self.v = v
        self.unknown_words = unknown_words
        self.n_class_topics = n_class_topics
        self.n_shared_topics = n_shared_topics
        self.cv = cv
        self.pipeline = pipeline
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @fit_method
    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from documents in memory and their labels.

        Parameters
        ----------
        X : texts, token lists, matrix of shape (n_documents, n_words), Corpus or Path
        y : array-like of shape (n_documents,)
            Text or whole numbers, of at most 1,000 classes. None, NaN, blank text and placeholders
            such as "N/A" mean no label. Word vectors are learned from those documents too.

        Returns
        -------
        self
        """
        # Tokenise the documents, and pick out those with a label.
        data = self._count_training(X, keep_stream=True)
        corpus, counts = data.corpus, data.counts
        if corpus is None or counts is None:
            raise InputError(f"{type(self).__name__} needs its documents in memory; pass a Corpus.")
        documents, data.stream = tokenise(self.pipeline_, corpus, data.stream), None
        codes = self._learn_classes(y, np.diff(counts.indptr))
        rows = np.flatnonzero(codes >= 0)
        codes, labelled = codes[rows], counts[rows]

        # List the settings to try.
        rng, n_folds = make_rng(self.random_state), whole_number("cv", self.cv, least=2)
        seed = int(rng.integers(2**63))
        scarce = float(labelled.data.sum()) < _SCARCE_WORDS * len(self.classes_)
        for_topics = LabelledCounts(self._topic_counts(labelled, corpus), codes)
        trainers = self._topic_trainers(for_topics.counts, seed, scarce)
        methods = self._unknown_word_methods(corpus, scarce)
        n_parallel = self._check_memory(trainers, len(methods), counts)

        # BLAS's threads would compete with ours, and change the last bits.
        bar = progress_bar("Training", n_folds + 1, show=self.verbose)
        with one_blas_thread(), bar as advance:
            # Side by side: extract the features, find the duplicates, and fit the simplest topics.
            simplest = trainers[min(trainers)]
            tasks: list[Callable[[], Any]] = [
                partial(self._fit_extractor, counts, documents),
                partial(duplicate_groups, labelled, self.pipeline_.vocabulary_),
                partial(simplest.fit, for_topics.counts, codes),
            ]
            extracted, groups, (topics, history) = thread_map(call, tasks, n_parallel)
            self.extractor_, features = extracted

            # Draw the folds, and cross-validate every setting.
            folds = assign_folds(codes, groups, n_folds, rng)
            held_by_fold = fold_rows(folds) or [np.empty(0, int)]
            held = np.concatenate(held_by_fold)
            cv = CrossValidation(
                extractor=self.extractor_,
                features=features.take(rows),
                stream=documents.stream.take(rows),
                labelled=for_topics,
                trainers={v: one.sharing_threads(n_parallel) for v, one in trainers.items()},
                methods=methods,
                use_topics=scarce or any(trainers),
                seed=seed,
            )
            results, ensemble = cv.run(held_by_fold, n_parallel, partial(advance, ""))

            # Choose a setting, and blend the parts that were fitted to all the documents.
            scales = cv.score_scales(cv.add_topics(ensemble, topics))
            best = choose_setting([fold.scores for fold in results], codes[held], scales)
            (self.v_, self.unknown_words_), self.cv_results_ = best.setting, best.table
            if trainers[self.v_] is not simplest:
                topics, history = trainers[self.v_].fit(for_topics.counts, codes)
            self._set_ensemble(cv.add_topics(ensemble, topics), best.blend, scales)

            # Calibrate the topics alone for transform, and record the held-out predictions.
            topic_folds = [fold.topics[self.v_] for fold in results if fold.topics]
            self.topic_blend_ = calibrate(topics, for_topics, topic_folds, self.n_jobs)
            self._set_topics(topics, trainers[self.v_], history)
            logits = out_of_fold_logits(best, codes[held], folds[held], scales, n_parallel)
            self._set_held_out(rows[held], codes[held], rows[groups[held]], logits)
        del cv, results, best, ensemble, topics  # With many classes, the next step needs the room.
        self._describe_topics(data)
        return self

    def default_pipeline(self) -> TextPipeline:
        """Return a new `TextPipeline` that keeps every word, and joins no phrases."""
        # "When" and "where" tell short requests apart, and bigrams are counted anyway.
        return TextPipeline(stop_words=None, min_df=0, phrases=False)

    # The steps of a fit.

    def _topic_counts(self, counts: Counts, corpus: Corpus) -> Counts:
        """Drop the stop words. The topics read better so, though the other parts use them."""
        counts = self.main_counts(counts)
        if corpus.kind != "texts" or self.pipeline_.stop_words is not None:
            return counts
        stop_words = self.pipeline_.function_words()
        is_content = np.array([word not in stop_words for word in self.vocabulary_])
        kept = counts.copy()
        kept.data *= is_content[kept.indices]
        kept.eliminate_zeros()
        return kept if kept.nnz else counts

    def _topic_trainers(
        self, counts: Counts, seed: int, scarce: bool
    ) -> dict[float, ClassTopicTrainer]:
        """Return what fits the topics for each strength of the prior to try, the weakest first."""
        tried = _STRENGTHS if scarce and self.correlations is not None else _STRENGTHS[:1]
        strengths = tried if self.v == "auto" else (non_negative("v", self.v),)
        plain = self._new_trainer(seed)
        if self.correlations is None:
            if any(strengths):
                raise InputError("v is the strength of the correlations; give those too.")
            return {0.0: plain}
        prior = QuadraticPrior(self.correlations, smoothing=plain.beta, name="correlations")
        prior.prepared(self.vocabulary_, counts.T @ np.ones(counts.shape[0]))
        trainers = {}
        for v in strengths:
            scaled = copy(prior)
            scaled.strength = 2 * v
            trainers[v] = replace(plain, priors=[scaled]) if v else plain
        return trainers

    def _unknown_word_methods(self, corpus: Corpus, scarce: bool) -> list[UnknownWords]:
        """Return the methods to try, the simplest first."""
        if self.unknown_words != "auto":
            check_method(self.unknown_words, self.correlations)
            return [self.unknown_words]
        possible = {
            "sentences": corpus.kind == "texts",
            "neighbours": self.correlations is not None,
        }
        worthwhile = scarce and corpus.kind != "counts"
        return [m for m in METHODS if m == "ignore" or (possible[m] and worthwhile)]

    def _check_memory(
        self, trainers: dict[float, ClassTopicTrainer], n_methods: int, counts: Counts
    ) -> int:
        """Refuse too large a model, and return how many folds may be fitted side by side."""
        trainer, (n_documents, n_words) = trainers[min(trainers)], counts.shape
        n_terms = 2 * n_words + min(MAX_BIGRAMS, counts.nnz // 4)
        n_scores = len(trainers) * n_methods * (len(TERM_PARTS) + 2)
        # A fit has weights for each part. Each setting has held-out scores for each part.
        weights = trainer.n_classes * n_terms * (len(TERM_PARTS) + 1)
        scores = trainer.n_classes * int(self.class_documents_.sum()) * n_scores
        shares = n_documents * len(trainer.topic_classes)
        return self._parallel_fits(trainer.n_cells + weights, weights + scores + shares)

    def _fit_extractor(
        self, counts: Counts, documents: TokenisedDocuments
    ) -> tuple[FeatureExtractor, Features]:
        n_documents = counts.shape[0]
        many = n_documents > max(_MANY_DOCUMENTS, _MANY_IN_CLASS * len(self.classes_))
        n_unlabelled = n_documents - int(self.class_documents_.sum())
        learn_vectors = many or n_unlabelled >= _UNLABELLED_SHARE * n_documents
        return FeatureExtractor.fit_transform(
            self.pipeline_, counts, documents, self.correlations, learn_vectors=learn_vectors
        )

    def _set_ensemble(self, ensemble: Ensemble, blend: Blend, scales: Floats) -> None:
        self.ensemble_ = ensemble.blended(blend)
        names = [*TERM_PARTS[: len(ensemble.term_models)], *self.extractor_.vector_widths]
        shares = blend.weights * scales / max((blend.weights * scales).sum(), 1e-30)
        self.part_weights_ = dict(zip(names, shares.tolist(), strict=True))

    def _set_held_out(self, rows: Ints, codes: Ints, groups: Ints, logits: Floats) -> None:
        order = np.argsort(rows)
        log_p = log_probabilities(logits[order] + self.class_log_weights_)
        best, confidence = log_p.argmax(axis=1), np.exp(log_p.max(axis=1))
        self.held_out_ = HeldOut(
            self.classes_, rows[order], codes[order], best, confidence, groups[order]
        )
        n_held = np.bincount(codes, minlength=len(self.classes_))
        if unscored := self.classes_[(n_held == 0) & (self.class_documents_ > 1)].tolist():
            listed = ", ".join(map(repr, unscored[:5])) + " and others" * (len(unscored) > 5)
            warn(
                f"There is no held-out score for {listed}: the examples are duplicates or "
                "near-duplicates of one text. Label some texts that differ.",
                "no held-out score",
            )

    # Predicting.

    def _logits(self, corpus: Corpus) -> tuple[Floats, Bools]:
        return self._tokenised_logits(tokenise(self.pipeline_, corpus))

    def _stream_logits(self, stream: TokenStream) -> tuple[Floats, Bools]:
        return self._tokenised_logits(TokenisedDocuments(stream))

    def _tokenised_logits(self, documents: TokenisedDocuments) -> tuple[Floats, Bools]:
        extractor, method = self.extractor_, self.unknown_words_
        features = extractor.transform(documents)
        if method != "ignore":
            stand_ins = self._stand_ins.counts(documents.stream, method)
            features = extractor.add_words(features, stand_ins)
        scores, known = self.ensemble_.scores(extractor.terms, features)
        return scores.sum(axis=0), known

    @cached_property
    def _stand_ins(self) -> StandIns:
        return stand_ins_for(self.ensemble_, self.extractor_, self.pipeline_.vocabulary_)

    def _check_stored(self) -> None:
        super()._check_stored()
        ensemble, extractor = self.ensemble_, self.extractor_
        check_method(self.unknown_words_, self.correlations)
        widths = extractor.terms.first_stem, extractor.terms.n_terms
        expected = len(self.pipeline_.vocabulary_), len(ensemble.scales)
        require(widths == expected, "its terms do not agree")
        dimensions = [len(model.weights) for model in ensemble.vector_models]
        require(dimensions == list(extractor.vector_widths.values()), "its vectors do not agree")
        shapes = {model.bias.shape for model in (*ensemble.term_models, *ensemble.vector_models)}
        require(shapes == {self.classes_.shape}, "its classes differ")
        require(np.array_equal(self.held_out_.classes, self.classes_), "its classes differ")
