"""The default classifier."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from operator import call
from os import PathLike, fspath
from typing import Any, Literal, Self

import numpy as np
import polars as pl
from scipy.special import expit, log_softmax
from sklearn.utils import Tags

from topicsieve.arguments import non_negative, whole_number
from topicsieve.arrays import Array, Bools, Counts, Floats, Ints, column_sums, without_zeros
from topicsieve.classification.blend import Blend
from topicsieve.classification.calibration import LabelledCounts, calibrate
from topicsieve.classification.class_topics import ClassTopicTrainer
from topicsieve.classification.cross_validation import (
    CrossValidation,
    choose_setting,
    out_of_fold_logits,
    stand_ins_for,
    without_encoder,
)
from topicsieve.classification.duplicates import duplicate_groups
from topicsieve.classification.encoder_features import (
    ENCODER_BUDGET,
    EncodedTexts,
    affordable_tokens,
    teach_words,
)
from topicsieve.classification.ensemble import TERM_PARTS, Ensemble
from topicsieve.classification.features import FeatureExtractor, Features, tokenise
from topicsieve.classification.folds import assign_folds, fold_rows, strata
from topicsieve.classification.held_out import HeldOut, MultilabelHeldOut
from topicsieve.classification.labels import ClassWeight, class_log_weights
from topicsieve.classification.multilabel import LabelRule, is_multilabel, read_label_sets
from topicsieve.classification.terms import MAX_BIGRAMS, TokenisedDocuments
from topicsieve.classification.word_vectors import WordVectorFeatures
from topicsieve.corpus import Corpus, TextPipeline, TokenStream
from topicsieve.correlations.unknown_words import METHODS, StandIns, UnknownWords, check_method
from topicsieve.correlations.word_correlations import WordCorrelations
from topicsieve.encoders import Encoder, SupportsEncode, load_encoder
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
    ``correlations``, and from the training text if it is large or partly without labels. A sentence
    ``encoder`` adds further parts. A document may have one label or several.

    Cross-validation within the training data chooses the blend and the "auto" settings, and
    calibrates the probabilities. It keeps duplicates and near-duplicates in one fold.

    Parameters
    ----------
    encoder : None, "auto", str, path or object, default None
        A sentence encoder, as in `TopicModel`. With few or short examples it helps most. If it can
        read all the documents of the fit within its budget, predictions use it too, one text at a
        time. Otherwise it teaches word vectors, and the fitted model does not need it.
    encoder_budget : int, default 500_000
        About the most tokens that the encoder reads of the documents that `fit` is given.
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
    threshold_ : float or None
        With several labels a document, the probability from which one is given. Otherwise None.
    encoder_name_ : str or None
        The encoder that the model learned from, unless cross-validation found no use for it.
    needs_encoder_ : bool
        Whether predictions use the encoder itself.

    Examples
    --------
    >>> texts = ["apple pie", "pear pie", "fast car", "slow car"]
    >>> model = TopicClassifier(random_state=0).fit(texts, ["food", "food", "cars", "cars"])
    >>> model.predict(["apples"]).tolist()
    ['food']
    >>> model.fit([*texts, "car pie"], [["food"], ["food"], ["cars"], ["cars"], ["cars", "food"]])
    TopicClassifier(random_state=0)
    >>> model.classify(["pie car"])["label"].to_list()
    [['cars', 'food']]
    """

    _schema = ClassTopicModel._schema.extend(
        "topic_classifier",
        arguments=(
            "correlations", "class_weight", "v", "unknown_words", "n_class_topics",
            "n_shared_topics", "cv", "pipeline", "random_state", "n_jobs", "verbose", "encoder",
            "encoder_budget",
        ),
        state=(
            "extractor", "ensemble", "v", "unknown_words", "cv_results", "part_weights", "held_out",
            "label_rule", "encoder_name", "encoder_features",
        ),
    )  # fmt: skip

    held_out_: HeldOut
    encoder_name_: str | None
    encoder_features_: EncodedTexts | WordVectorFeatures | None

    def __init__(
        self,
        *,
        encoder: str | PathLike[str] | SupportsEncode | None = None,
        encoder_budget: int = ENCODER_BUDGET,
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
        self.encoder = encoder
        self.encoder_budget = encoder_budget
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
        y : array-like of shape (n_documents,) or (n_documents, n_classes)
            Text or whole numbers, of at most 1,000 classes. None, NaN, blank text and placeholders
            such as "N/A" mean no label. Word vectors are learned from those documents too.
            For several labels a document, give a list for each, or a matrix of 0 and 1: dense,
            sparse, or a data frame whose columns name the labels. An empty list or a row of zeros
            says that no label applies; None or a row of NaN, that the document is not labelled.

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
        rows, truth = self._learn_labels(y, np.diff(counts.indptr))
        labelled, several = counts[rows], truth.ndim == 2
        # The topics see a document once for each of its labels.
        owners, codes = truth.nonzero() if several else (np.arange(len(rows)), truth)

        # List the settings to try.
        rng, n_folds = make_rng(self.random_state), whole_number("cv", self.cv, least=2)
        seed = int(rng.integers(2**63))
        scarce = float(labelled.data.sum()) < _SCARCE_WORDS * len(self.classes_)
        for_topics = LabelledCounts(self._topic_counts(labelled, corpus)[owners], codes)
        topics_help = scarce and not several  # Their scores set classes against each other.
        trainers = self._topic_trainers(for_topics.counts, seed, topics_help)
        methods = self._unknown_word_methods(corpus, scarce)
        n_parallel = self._check_memory(trainers, len(methods), counts, len(rows))
        encoder = self._load_encoder(corpus)

        # BLAS's threads would compete with ours, and change the last bits.
        bar = progress_bar("Training", n_folds + 1, show=self.verbose)
        with one_blas_thread(), bar as advance:
            # Side by side: extract the features, find the duplicates, and fit the simplest topics.
            simplest = trainers[min(trainers)]
            tasks: list[Callable[[], Any]] = [
                partial(self._fit_extractor, counts, documents, len(rows)),
                partial(duplicate_groups, labelled, self.pipeline_.vocabulary_),
                partial(simplest.fit, for_topics.counts, codes),
            ]
            extracted, groups, (topics, history) = thread_map(call, tasks, n_parallel)
            self.extractor_, features = extracted
            features, names = self._fit_encoder(encoder, corpus.texts, features, rows)

            # Draw the folds, and cross-validate every setting.
            folds = assign_folds(strata(truth) if several else truth, groups, n_folds, rng)
            held_by_fold = fold_rows(folds) or [np.empty(0, int)]
            held = np.concatenate(held_by_fold)
            cv = CrossValidation(
                extractor=self.extractor_,
                features=features,
                stream=documents.stream.take(rows),
                truth=truth,
                names=names,
                labelled=for_topics,
                owners=owners,
                trainers={v: one.sharing_threads(n_parallel) for v, one in trainers.items()},
                methods=methods,
                use_topics=topics_help or (any(trainers) and not several),
                seed=seed,
            )
            results, ensemble = cv.run(held_by_fold, n_parallel, partial(advance, ""))

            # Choose a setting, and blend the parts that were fitted to all the documents.
            scales = cv.score_scales(cv.add_topics(ensemble, topics))
            best = choose_setting([fold.scores for fold in results], truth[held], scales)
            n_parts = len(scales) - len(ensemble.encoder_models)
            if plain := without_encoder(best, truth[held], scales, n_parts):
                best, scales = plain, scales[:n_parts]
                ensemble = self._drop_encoder(ensemble)
            (self.v_, self.unknown_words_), self.cv_results_ = best.setting, best.table
            if trainers[self.v_] is not simplest:
                topics, history = trainers[self.v_].fit(for_topics.counts, codes)
            self._set_ensemble(cv.add_topics(ensemble, topics), best.blend, scales)

            # Calibrate the topics alone for transform, and record the held-out predictions.
            topic_folds = [fold.topics[self.v_] for fold in results if fold.topics]
            self.topic_blend_ = calibrate(topics, for_topics, topic_folds, self.n_jobs)
            self._set_topics(topics, trainers[self.v_], history)
            logits = out_of_fold_logits(best, truth[held], folds[held], scales, n_parallel)
            if several:
                self.label_rule_ = LabelRule.fit(truth, truth[held], expit(logits))
            self._set_held_out(rows[held], truth[held], rows[groups[held]], logits)
        del cv, results, best, ensemble, topics  # With many classes, the next step needs the room.
        self._describe_topics(data)
        return self

    def open_encoder(self, encoder: str | PathLike[str] | SupportsEncode) -> Self:
        """Give a loaded model the encoder that it predicts with, and download that if need be.

        A model finds ONNX weights that are on this machine by itself. It never downloads any.

        Parameters
        ----------
        encoder : "auto", str, path or object
            The same encoder as in the fit, which is checked.

        Returns
        -------
        self
        """
        self._require_fitted()
        if isinstance(self.encoder_features_, EncodedTexts):
            self._opened["encoder"] = self.encoder_features_.open(encoder, self.n_jobs)
        else:
            warn("This classifier predicts without an encoder, so the one given is not used.")
        return self

    @property
    def needs_encoder_(self) -> bool:
        return isinstance(self.encoder_features_, EncodedTexts)

    @property
    def threshold_(self) -> float | None:
        self._require_fitted()
        return None if self.label_rule_ is None else self.label_rule_.threshold

    def default_pipeline(self) -> TextPipeline:
        """Return a new `TextPipeline` that keeps every word, and joins no phrases."""
        # "When" and "where" tell short requests apart, and bigrams are counted anyway.
        return TextPipeline(stop_words=None, min_df=0, phrases=False, drop_empty_answers=False)

    # The steps of a fit.

    def _learn_labels(self, y: Any, n_words: Ints) -> tuple[Ints, Array]:
        """Set the classes; return the labelled rows, and their class numbers or indicators."""
        self.label_rule_ = None
        if not is_multilabel(y):
            codes = self._learn_classes(y, n_words)
            return np.flatnonzero(codes >= 0), codes[codes >= 0]
        self.classes_, indicators, is_labelled = read_label_sets(y, len(n_words))
        if not indicators.any():
            raise InputError("No document has any of the labels; mark some with 1.")
        if not n_words[indicators.any(axis=1)].any():
            raise InputError("No document that has a label has a word; check the texts.")
        self.class_documents_ = sizes = indicators.sum(axis=0)
        self.class_log_weights_ = class_log_weights(self.class_weight, self.classes_, sizes)
        if unused := self.classes_[sizes == 0].tolist():
            warn(f"No document has {_listed(unused)}, which cannot be learned.", "unused labels")
        return np.flatnonzero(is_labelled), indicators[is_labelled]

    def _load_encoder(self, corpus: Corpus) -> Encoder | None:
        whole_number("encoder_budget", self.encoder_budget)
        if corpus.texts is not None and self.pipeline_.has_words_:
            return load_encoder(self.encoder, self.pipeline_.languages_, self.n_jobs)
        if self.encoder not in (None, "auto"):
            raise InputError("An encoder needs texts; pass those, or leave out the encoder.")
        return None

    def _fit_encoder(
        self, encoder: Encoder | None, texts: pl.Series | None, features: Features, rows: Ints
    ) -> tuple[Features, Floats | None]:
        """Return the labelled ``rows``' features with the encoder's, and its vectors of the labels.

        Documents without a label count towards the budget, since they are the next to be read.
        """
        self.encoder_name_ = self.encoder_features_ = None
        labelled, budget = features.take(rows), self.encoder_budget
        if encoder is None or texts is None:
            return labelled, None
        self.encoder_name_ = encoder.name
        if (max_tokens := affordable_tokens(encoder, texts, budget)) is None:
            self.encoder_features_ = taught = teach_words(
                encoder, texts, self.extractor_.terms, features.terms, budget, verbose=self.verbose
            )
            return labelled._replace(encoded=taught.transform(labelled.terms)), None
        fitted, encoded = EncodedTexts.fit_transform(
            encoder, self.encoder, texts.gather(rows), max_tokens, verbose=self.verbose
        )
        self.encoder_features_, self._opened["encoder"] = fitted, encoder
        names = fitted.label_vectors(encoder, self.classes_)
        return labelled._replace(encoded=encoded), names

    def _drop_encoder(self, ensemble: Ensemble) -> Ensemble:
        if self.encoder != "auto":
            warn(
                f"The encoder {self.encoder_name_} added nothing in cross-validation, so the "
                "model does without it."
            )
        self.encoder_name_ = self.encoder_features_ = None
        return replace(ensemble, encoder_models=[])

    def _topic_counts(self, counts: Counts, corpus: Corpus) -> Counts:
        """Drop the stop words. The topics read better so, though the other parts use them."""
        counts = self.main_counts(counts)
        if corpus.kind != "texts" or self.pipeline_.stop_words is not None:
            return counts
        stop_words = self.pipeline_.function_words()
        is_content = np.array([word not in stop_words for word in self.vocabulary_])
        kept = without_zeros(counts, counts.data * is_content[counts.indices])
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
        prior.prepared(self.vocabulary_, column_sums(counts))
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
        self,
        trainers: dict[float, ClassTopicTrainer],
        n_methods: int,
        counts: Counts,
        n_labelled: int,
    ) -> int:
        """Refuse too large a model, and return how many folds may be fitted side by side."""
        trainer, (n_documents, n_words) = trainers[min(trainers)], counts.shape
        n_terms = 2 * n_words + min(MAX_BIGRAMS, counts.nnz // 4)
        n_scores = (
            len(trainers) * n_methods * (len(TERM_PARTS) + (2 if self.encoder is None else 5))
        )
        # A fit has weights for each part. Each setting has held-out scores for each part.
        weights = trainer.n_classes * n_terms * (len(TERM_PARTS) + 1)
        scores = trainer.n_classes * n_labelled * n_scores
        shares = n_documents * len(trainer.topic_classes)
        return self._parallel_fits(trainer.n_cells + weights, weights + scores + shares)

    def _fit_extractor(
        self, counts: Counts, documents: TokenisedDocuments, n_labelled: int
    ) -> tuple[FeatureExtractor, Features]:
        n_documents = counts.shape[0]
        many = n_documents > max(_MANY_DOCUMENTS, _MANY_IN_CLASS * len(self.classes_))
        learn_vectors = many or n_documents - n_labelled >= _UNLABELLED_SHARE * n_documents
        return FeatureExtractor.fit_transform(
            self.pipeline_, counts, documents, self.correlations, learn_vectors=learn_vectors
        )

    def _set_ensemble(self, ensemble: Ensemble, blend: Blend, scales: Floats) -> None:
        self.ensemble_ = ensemble.blended(blend)
        names = ensemble.part_names(list(self.extractor_.vector_widths))
        shares = blend.weights * scales / max((blend.weights * scales).sum(), 1e-30)
        self.part_weights_ = dict(zip(names, shares.tolist(), strict=True))

    def _set_held_out(self, rows: Ints, truth: Array, groups: Ints, logits: Floats) -> None:
        order = np.argsort(rows)
        rows, truth, groups = rows[order], truth[order], groups[order]
        logits = logits[order] + self.class_log_weights_
        if self.label_rule_ is None:
            log_p = log_softmax(logits, axis=1)
            best, confidence = log_p.argmax(axis=1), np.exp(log_p.max(axis=1))
            self.held_out_ = HeldOut(self.classes_, rows, truth, best, confidence, groups)
        else:
            chosen, confidence = self.label_rule_.decide(p := expit(logits))
            doubt = (np.abs(truth - p) * (truth != chosen)).max(axis=1)
            self.held_out_ = MultilabelHeldOut(
                self.classes_, rows, truth, chosen, confidence, groups, doubt=doubt
            )
        n_held = self.held_out_.totals()[0]
        if unscored := self.classes_[(n_held == 0) & (self.class_documents_ > 1)].tolist():
            warn(
                f"There is no held-out score for {_listed(unscored)}: the examples are duplicates "
                "or near-duplicates of one text. Label some texts that differ.",
                "no held-out score",
            )

    # Predicting.

    def _logits(self, corpus: Corpus) -> tuple[Floats, Bools]:
        if self.needs_encoder_ and corpus.texts is None:
            raise InputError("This classifier predicts with an encoder, so it needs the texts.")
        texts = corpus.texts.to_list() if self.needs_encoder_ and corpus.texts is not None else []
        return self._tokenised_logits(tokenise(self.pipeline_, corpus), texts)

    def _stream_logits(self, stream: TokenStream) -> tuple[Floats, Bools]:
        texts: list[str | None] = []
        if isinstance(fitted := self.encoder_features_, EncodedTexts):
            # The encoder reads the words alone. A word is at least one of its tokens.
            for tokens in np.split(stream.tokens, stream.document_offsets[1:-1]):
                texts.append(" ".join(stream.words[t] for t in tokens[: fitted.max_tokens]))
        return self._tokenised_logits(TokenisedDocuments(stream), texts)

    def _tokenised_logits(
        self, documents: TokenisedDocuments, texts: list[str | None]
    ) -> tuple[Floats, Bools]:
        extractor, method = self.extractor_, self.unknown_words_
        features, encoded = extractor.transform(documents), None
        if isinstance(fitted := self.encoder_features_, EncodedTexts):
            encoded = fitted.transform(self._encoder(fitted), texts)
        elif fitted is not None:
            encoded = fitted.transform(features.terms)
        if method != "ignore":
            stand_ins = self._stand_ins.counts(documents.stream, method)
            features = extractor.add_words(features, stand_ins)
        scores, known = self.ensemble_.scores(extractor.terms, features._replace(encoded=encoded))
        logits = scores.sum(axis=0)
        if encoded is not None:
            logits[~known & ~encoded.any(axis=1)] = self._prior_logits()
        return logits, known

    def _weighted(self, logits: Floats, known: Bools) -> Floats:
        # An encoder's guess at unknown words is better than the commonest label.
        return super()._weighted(logits, known | (self.encoder_features_ is not None))

    @property
    def _threads_by_batch(self) -> bool:
        return super()._threads_by_batch and not self.needs_encoder_  # That has its own threads.

    @cached_property
    def _opened(self) -> dict[str, Encoder]:
        """Holds the encoder once it is open. A property that opened it would run at ``dir``."""
        return {}

    def _encoder(self, fitted: EncodedTexts) -> Encoder:
        if not self._opened:
            # A name in ``encoder`` may come from a file, and an object cannot.
            is_own = isinstance(self.encoder, SupportsEncode) and not isinstance(self.encoder, str)
            self._opened["encoder"] = fitted.open(self.encoder if is_own else None, self.n_jobs)
        return self._opened["encoder"]

    @cached_property
    def _stand_ins(self) -> StandIns:
        return stand_ins_for(self.ensemble_, self.extractor_, self.pipeline_.vocabulary_)

    # What scikit-learn and the model file call.

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _for_file(self) -> Self:
        stored = super()._for_file()
        if isinstance(self.encoder, PathLike):
            stored.encoder = fspath(self.encoder)
        return stored

    def _try_out(self) -> None:
        words_only = copy(self)  # Loading must not need the encoder.
        if self.needs_encoder_:
            words_only.encoder_features_ = None
        ClassTopicModel._try_out(words_only)

    def _check_stored(self) -> None:
        super()._check_stored()
        ensemble, extractor = self.ensemble_, self.extractor_
        check_method(self.unknown_words_, self.correlations)
        widths = extractor.terms.first_stem, extractor.terms.n_terms
        expected = len(self.pipeline_.vocabulary_), len(ensemble.scales)
        require(widths == expected, "its terms do not agree")
        dimensions = [len(model.weights) for model in ensemble.vector_models]
        require(dimensions == list(extractor.vector_widths.values()), "its vectors do not agree")
        shapes = {model.bias.shape for model in ensemble.models}
        require(shapes == {self.classes_.shape}, "its classes differ")
        require(np.array_equal(self.held_out_.classes, self.classes_), "its classes differ")
        if isinstance(self.held_out_, MultilabelHeldOut) or self.label_rule_ is not None:
            rule, is_held = self.label_rule_, isinstance(self.held_out_, MultilabelHeldOut)
            agree = isinstance(rule, LabelRule) and rule.shares.shape == self.classes_.shape
            require(agree and is_held, "its classes differ")
        require(isinstance(self.encoder_name_, str | None), "its encoder's name is damaged")
        encoded = [] if self.encoder_features_ is None else [len(self.encoder_features_.centre)]
        require(
            [len(m.weights) for m in ensemble.encoder_models] == encoded, "its vectors do not agree"
        )


def _listed(labels: list[Any]) -> str:
    return ", ".join(map(repr, labels[:5])) + " and others" * (len(labels) > 5)
