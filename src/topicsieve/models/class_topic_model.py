"""The base class of `DiscLDA` and `TopicClassifier`, whose topics belong to classes."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import polars as pl
from scipy.special import log_expit, log_softmax, logit
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags

from topicsieve.arguments import whole_number
from topicsieve.arrays import Array, Bools, Counts, Floats, Ints
from topicsieve.classification.blend import Blend
from topicsieve.classification.class_topics import ClassTopics, ClassTopicTrainer
from topicsieve.classification.explanation import Explanation, word_effects
from topicsieve.classification.labels import (
    ClassWeight,
    accuracy,
    class_log_weights,
    read_classes,
    require_classes,
)
from topicsieve.classification.multilabel import LabelRule, label_lists, subset_accuracy
from topicsieve.corpus import Corpus, TokenStream, as_corpus
from topicsieve.corpus.store import as_store
from topicsieve.engine.cluster import ClusterCorpus
from topicsieve.engine.inference import DocumentPrior
from topicsieve.errors import InputError
from topicsieve.kernels.threads import thread_count, thread_map
from topicsieve.models.base import Result, TopicEstimator
from topicsieve.storage.checks import require, require_array, require_number
from topicsieve.storage.schema import Schema

# Topics with a smaller share of a document are left out of its explanation.
_SHOWN_SHARE = 0.05
# Documents that a thread labels at a time. Larger batches normalise each distinct word less often,
# and take more memory.
_BATCH_DOCUMENTS = 4000
# A fit that is estimated to need more memory than this is refused before it starts.
_MAX_BYTES = 12 * 2**30
# Folds are fitted side by side only as long as they need less memory than this together.
_PARALLEL_BYTES = 2 * 2**30
_SIZE_ADVICE = (
    "merge the rare labels or leave them blank, or keep fewer words with the pipeline's max_words "
    "(--max-words)."
)


class ClassTopicModel(ClassifierMixin, TopicEstimator):
    """The common part of `DiscLDA` and `TopicClassifier`.

    ``transform`` gives a document's shares of all the topics, without using its label.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted, or as an indicator matrix had them. They order the columns of
        `predict_proba`.
    class_documents_ : ndarray of shape (n_classes,)
        The number of training documents in each class.
    topic_classes_ : ndarray of shape (n_topics,)
        Each topic's class as an index into ``classes_``, or -1 for a shared topic.
    class_maps_ : ndarray of shape (n_classes, n_topics, n_class_topics + n_shared_topics)
        The papers' transform T. Each column is the mixture of topics that one entry of a
        document's theta stands for in that class.
    n_iter_ : int
        The passes of EM that were made.
    """

    _schema: ClassVar[Schema] = TopicEstimator._schema.extend(
        "",
        state=(
            "classes", "class_documents", "class_log_weights", "topic_classes", "class_maps",
            "seen_words", "damped", "topic_blend", "n_iter",
        ),
    )  # fmt: skip

    n_class_topics: int
    n_shared_topics: int
    class_weight: ClassWeight
    topic_blend_: Blend  # Turns the topics' own scores into probabilities.
    label_rule_: LabelRule | None = None  # Only a model of several labels a document has one.

    def predict(self, X: Any) -> Array:
        """Return each document's most probable label.

        Returns
        -------
        ndarray of shape (n_documents,)
            A document with no known word gets the commonest label. After a fit to several labels a
            document, the shape is (n_documents, n_classes), with 1 for each label that applies.
        """
        self._require_fitted()
        if self.label_rule_ is not None:
            return self.label_rule_.decide(self.predict_proba(X))[0].astype(np.int64)
        best = self._map_logits(X, lambda *batch: self._weighted(*batch).argmax(axis=1))
        return self.classes_[np.concatenate(list(best))]

    def predict_proba(self, X: Any) -> Floats:
        """Return each document's probability of each class.

        Returns
        -------
        ndarray of shape (n_documents, n_classes)
            A document with no known word gets the classes' shares of the training data. With
            several labels a document, each column is a probability of its own.
        """
        return np.exp(self.predict_log_proba(X))

    def predict_log_proba(self, X: Any) -> Floats:
        """Return the logarithm of `predict_proba`, of shape (n_documents, n_classes)."""
        return self._predict_known(X)[0]

    def classify(self, X: Any) -> pl.DataFrame:
        """Return each document's most probable label, and its probability.

        Returns
        -------
        polars.DataFrame
            ``label`` and ``confidence``. Both are null for a document with no known word. With
            several labels a document, ``label`` is a list, and ``confidence`` the probability that
            exactly those apply.
        """
        log_p, known = self._predict_known(X)
        if self.label_rule_ is None:
            labels = pl.Series(self.classes_.tolist()).gather(log_p.argmax(axis=1))
            confidence = np.exp(log_p.max(axis=1))
        else:
            chosen, confidence = self.label_rule_.decide(np.exp(log_p))
            labels = label_lists(self.classes_, chosen)
        table = pl.DataFrame({"label": labels, "confidence": confidence})
        return table.select(pl.when(pl.Series(known)).then(pl.all()))

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return the accuracy on the documents that have a label.

        With several labels a document, all of them must be right, as in scikit-learn.

        Parameters
        ----------
        X : documents, as in `fit`
        y : labels, as in `fit`
        sample_weight : array-like of shape (n_documents,), optional

        Returns
        -------
        float
        """
        measure = accuracy if self.label_rule_ is None else subset_accuracy
        return measure(self.predict(X), y, self.classes_, sample_weight)

    def explain(self, text: Any, n_words: int = 10, *, label: Any = None) -> Explanation:
        """Return the words and topics behind one document's label.

        Parameters
        ----------
        text : str, list of tokens, or Corpus of one document
        n_words : int, default 10
            The most words to list.
        label : str or int, optional
            The label to explain. The default is the most probable.

        Returns
        -------
        Explanation
        """
        self._require_fitted()
        listed = isinstance(text, list | tuple) and self.pipeline_.kind_ == "texts"
        if listed and any(" " in str(token) for token in text):
            raise InputError("explain takes one text, not a list of them.")
        corpus = text if isinstance(text, Corpus) else Corpus([text])
        if len(corpus) != 1:
            raise InputError(f"explain takes one document, not {len(corpus):,}.")
        (log_p,), (known,) = self._predict_known(corpus)
        labels, order = self.classes_.tolist(), np.argsort(-log_p, stable=True)
        if label is not None and label not in labels:
            raise InputError(f"The model has no label {label!r}; choose one of its classes_.")
        first = order[0] if label is None else labels.index(label)
        second, rule = order[order != first][0], self.label_rule_
        chosen = order[:1] if rule is None else order[rule.decide(np.exp([log_p]))[0][0, order]]

        def margins(stream: TokenStream) -> Floats:
            copies = self._weighted(*self._stream_logits(stream))
            return copies[:, first] - (copies[:, second] if rule is None else 0)

        words = word_effects(self.pipeline_.stream(corpus), margins)
        words = words.head(whole_number("n_words", n_words))
        shares = pl.Series("share", self.infer(self.count(corpus))[0], pl.Float64)
        topics = pl.DataFrame({"topic": range(len(shares)), "name": self.topic_names_})
        topics = topics.with_columns(self._topic_labels(), shares).filter(shares >= _SHOWN_SHARE)
        return Explanation(
            labels[first] if known else None,
            float(np.exp(log_p[first])),
            labels[second] if known and rule is None else None,
            words,
            topics.sort("share", descending=True, maintain_order=True),
            self.classes_[chosen].tolist() if known else [],
        )

    def topics(self, n_words: int = 10) -> pl.DataFrame:
        """Return the table of topics, as any topic model does, with the class of each.

        Parameters
        ----------
        n_words : int, default 10
            The number of words to list for each topic.

        Returns
        -------
        polars.DataFrame
            The usual columns, and ``label``, which is null for a shared topic.
        """
        return super().topics(n_words).with_columns(self._topic_labels())

    def infer(self, counts: Counts) -> Floats:
        """Return documents x topics: theta under each class, averaged by its probability."""
        return self._topic_shares(self._class_topics, self.main_counts(counts))

    # Hooks.

    def _logits(self, corpus: Corpus) -> tuple[Floats, Bools]:
        """Return documents x classes, and which documents have a known word."""
        raise NotImplementedError

    def _stream_logits(self, stream: TokenStream) -> tuple[Floats, Bools]:
        """Do the same for documents that the pipeline has already tokenised."""
        raise NotImplementedError

    # The steps of a fit.

    @contextmanager
    def _new_fit(self) -> Iterator[None]:
        try:
            with super()._new_fit():
                yield
        except MemoryError as error:
            raise InputError(
                f"There is too little memory for these labels; {_SIZE_ADVICE}"
            ) from error

    def _learn_classes(self, y: Any, n_words: Ints) -> Ints:
        """Set the classes, their sizes and weights; return each document's class number, or -1.

        ``n_words`` has each document's number of distinct words.
        """
        self.classes_, codes = read_classes(y, len(n_words))
        rows = np.flatnonzero(codes >= 0)
        self.class_documents_ = sizes = np.bincount(codes[rows])
        self.class_log_weights_ = class_log_weights(self.class_weight, self.classes_, sizes)
        words = np.bincount(codes[rows], n_words[rows])
        if not words.all():
            raise InputError(
                f"No document of the class {self.classes_.tolist()[words.argmin()]!r} has a word; "
                "check its texts, or remove its labels."
            )
        return codes

    def _new_trainer(self, seed: int, **settings: Any) -> ClassTopicTrainer:
        """Return what fits this model's topics. ``settings`` are the trainer's further fields."""
        own = whole_number("n_class_topics", self.n_class_topics)
        shared = whole_number("n_shared_topics", self.n_shared_topics, least=0)
        return ClassTopicTrainer(
            len(self.classes_), own, shared, self.vocabulary_, seed, n_jobs=self.n_jobs, **settings
        )

    def _parallel_fits(self, fit_cells: int, other_cells: int) -> int:
        """Return how many fits may run side by side, or refuse a model that is too large.

        The arguments count the float32 numbers that each fit holds, and that are held besides.
        """
        if (n_bytes := 4 * (fit_cells + other_cells)) > _MAX_BYTES:
            raise InputError(
                f"{len(self.classes_):,} labels with {len(self.vocabulary_):,} words would need "
                f"about {n_bytes / 2**30:,.0f} GB, and the limit is {_MAX_BYTES // 2**30} GB; "
                f"{_SIZE_ADVICE}"
            )
        return min(thread_count(self.n_jobs), max(1, _PARALLEL_BYTES // (4 * fit_cells)))

    def _set_topics(
        self, topics: ClassTopics, trainer: ClassTopicTrainer, history: pl.DataFrame
    ) -> None:
        self.components_, self.class_maps_ = np.ascontiguousarray(topics.topic_word), topics.maps
        self.seen_words_, self.damped_ = topics.seen, topics.damp
        self.document_prior_ = DocumentPrior(offset=topics.alpha)
        self.topic_classes_ = trainer.topic_classes
        self.history_, self.n_iter_ = history, len(history)

    # Predicting.

    def _map_logits(self, X: Any, finish: Callable[[Floats, Bools], Result]) -> Iterable[Result]:
        """Return ``finish`` of what `_logits` gives, for each batch of the documents."""
        if isinstance(X, ClusterCorpus):
            raise InputError(
                "A ClusterCorpus keeps only counts; pass the texts, or a StoredCorpus."
            )
        if store := as_store(X):
            return (finish(*self._logits(batch)) for batch in store.batches())
        corpus = as_corpus(X)
        if len(corpus) <= _BATCH_DOCUMENTS:
            return [finish(*self._logits(corpus))]
        self._logits(corpus[:1])  # What is built on first use is then built once.
        starts = range(0, len(corpus), _BATCH_DOCUMENTS)
        n_jobs = self.n_jobs if self._threads_by_batch else 1
        return thread_map(
            lambda at: finish(*self._logits(corpus[at : at + _BATCH_DOCUMENTS])), starts, n_jobs
        )

    @property
    def _threads_by_batch(self) -> bool:
        return self.pipeline_.tokenizer is None  # A user's own need not be safe in threads.

    def _predict_known(self, X: Any) -> tuple[Floats, Bools]:
        """Return the log-probabilities, and which documents have a known word."""
        self._require_fitted()
        batches = self._map_logits(
            X, lambda logits, known: (self._log_probabilities(logits, known), known)
        )
        log_p, known = map(np.concatenate, zip(*batches, strict=True))
        return log_p, known

    def _log_probabilities(self, logits: Floats, known: Bools) -> Floats:
        weighted = self._weighted(logits, known)
        return log_softmax(weighted, axis=1) if self.label_rule_ is None else log_expit(weighted)

    def _weighted(self, logits: Floats, known: Bools) -> Floats:
        """Apply the class weights. A document with no known word gets the classes' sizes."""
        weighted = logits + self.class_log_weights_
        if not known.all():
            weighted[~known] = self._prior_logits() + self.class_log_weights_
        return weighted

    def _prior_logits(self) -> Floats:
        rule = self.label_rule_
        return np.log(self.class_documents_) if rule is None else logit(rule.shares)

    @cached_property
    def _class_topics(self) -> ClassTopics:
        alpha = float(np.max(self.document_prior_.offset))
        return ClassTopics(
            self.components_, self.class_maps_, self.seen_words_, alpha, self.damped_
        )

    def _topic_shares(self, topics: ClassTopics, counts: Counts) -> Floats:
        """Do what `infer` does, with these topics. Batches bound the theta of every class."""
        shares = np.empty((counts.shape[0], len(topics.topic_word)), np.float32)
        for start in range(0, len(shares), _BATCH_DOCUMENTS):
            rows = slice(start, start + _BATCH_DOCUMENTS)
            batch = counts if len(shares) <= _BATCH_DOCUMENTS else counts[rows]
            inferred = topics.infer(batch, self.n_jobs, keep_theta=True)
            log_p = log_softmax(self.topic_blend_.logits(inferred.scores[None]), axis=1)
            shares[rows] = topics.topic_shares(inferred, np.exp(log_p))
        return shares

    def _topic_labels(self) -> pl.Series:
        labels = [*self.classes_.tolist(), None]
        return pl.Series("label", [labels[code] for code in self.topic_classes_])

    # What scikit-learn and the model file call.

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # Its test's blobs differ in length, not in words.
        return tags

    def _check_stored(self) -> None:
        super()._check_stored()
        (n_topics, n_words), n = self.components_.shape, len(self.classes_)
        require_classes(self.classes_)
        require_number(self.document_prior_.offset, "alpha", least=1e-30, most=1e30)
        least = int(self.label_rule_ is None)  # A column of an indicator matrix may be empty.
        require_array(self.class_documents_, "classes' sizes", np.integer, (n,), least=least)
        # The logarithm of any weight lies within these.
        require_array(self.class_log_weights_, "class weights", np.float64, (n,), -750, 750)
        require_array(self.topic_classes_, "topics' classes", np.integer, (n_topics,), -1, n - 1)
        require_array(self.class_maps_, "maps", np.float32, (n, n_topics, None), 0, 1)
        require(np.allclose(self.class_maps_.sum(axis=1), 1, atol=1e-3), "its maps are damaged")
        require_array(self.seen_words_, "known words", np.bool_, (n_words,))
        require(self.topic_blend_.bias.shape == (n,), "its classes do not agree")

    def _try_out(self) -> None:
        super()._try_out()
        words, offsets = self.pipeline_.vocabulary_, np.array([0, 2])
        stream = TokenStream(np.array([0, len(words)], np.int32), offsets, offsets, words, ["?"])
        log_p = self._log_probabilities(*self._stream_logits(stream))
        require_array(log_p, "predictions", np.floating, (1, len(self.classes_)))
