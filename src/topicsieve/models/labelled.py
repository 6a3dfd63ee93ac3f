"""What the models whose topics belong to classes share: labels in, probabilities out."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags

from topicsieve.arguments import whole_number
from topicsieve.arrays import Array, Bools, Counts, Floats, Ints
from topicsieve.classification.blend import Blend, log_probabilities
from topicsieve.classification.class_topics import ClassTopics, Recipe
from topicsieve.classification.explanation import Explanation, word_effects
from topicsieve.corpus import Corpus, TokenStream, as_corpus
from topicsieve.corpus.store import as_store
from topicsieve.engine.cluster_corpus import ClusterCorpus
from topicsieve.engine.inference import DocumentPrior
from topicsieve.errors import InputError
from topicsieve.kernels.threads import thread_map
from topicsieve.models.base import Result, TopicEstimator
from topicsieve.models.class_labels import (
    Classifier,
    ClassWeight,
    class_offsets,
    read_classes,
    require_classes,
)
from topicsieve.models.settings import MAX_CELLS
from topicsieve.storage.checks import require, require_array, require_number

# Topics with a smaller share of a document are left out of its explanation.
_SHOWN_SHARE = 0.05
# Documents that a thread labels at a time. More spell each word less often, and take more memory.
_PART_DOCUMENTS = 4000


class ClassTopicModel(ClassifierMixin, TopicEstimator):
    """The common part of `DiscLDA` and `TopicClassifier`.

    ``transform`` gives a document's shares of all the topics, without using its label.

    Attributes
    ----------
    classes_ : the labels, sorted. They order the columns of `predict_proba`.
    class_documents_ : the training documents of each class.
    topic_classes_ : for each topic, its class's place in ``classes_``, or -1 if it is shared.
    class_maps_ : classes x topics x slots, the papers' transform T.
    """

    _schema = TopicEstimator._schema.extend(
        "",
        state=(
            "classes", "class_documents", "class_offsets", "topic_classes", "class_maps",
            "seen_words", "damped", "topic_blend", "n_iter",
        ),
    )  # fmt: skip

    n_class_topics: int
    n_shared_topics: int
    class_weight: ClassWeight
    topic_blend_: Blend

    score = Classifier.score

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # Its test's blobs differ in length, not in words.
        return tags

    def predict(self, X: Any) -> Array:
        """Return each document's most probable label."""
        self._require_fitted()
        best = self._map_logits(X, lambda *part: self._weighted(*part).argmax(axis=1))
        return self.classes_[np.concatenate(list(best))]

    def predict_proba(self, X: Any) -> Floats:
        """Return documents x classes. A document with no known word gets the classes' shares."""
        return np.exp(self.predict_log_proba(X))

    def predict_log_proba(self, X: Any) -> Floats:
        """Return the logarithm of `predict_proba`."""
        return self._decide(X)[0]

    def classify(self, X: Any) -> pl.DataFrame:
        """Return ``label`` and ``confidence``. Both are null for a document with no known word."""
        log_p, known = self._decide(X)
        labels = pl.Series(self.classes_.tolist()).gather(log_p.argmax(axis=1))
        table = pl.DataFrame({"label": labels, "confidence": np.exp(log_p.max(axis=1))})
        return table.select(pl.when(pl.Series(known)).then(pl.all()))

    def explain(self, text: Any, n_words: int = 10) -> Explanation:
        """Return the words and topics behind the label of one text, token list or `Corpus` row."""
        self._require_fitted()
        listed = isinstance(text, list | tuple) and self.pipeline_.kind_ == "texts"
        if listed and any(" " in str(token) for token in text):
            raise InputError("explain takes one text, not a list of them.")
        corpus = text if isinstance(text, Corpus) else Corpus([text])
        if len(corpus) != 1:
            raise InputError(f"explain takes one document, not {len(corpus):,}.")
        (log_p,), (known,) = self._decide(corpus)
        first, second = np.argsort(-log_p, stable=True)[:2]

        def margins(stream: TokenStream) -> Floats:
            copies = self._calibrated(*self._stream_logits(stream))
            return copies[:, first] - copies[:, second]

        words = word_effects(self.pipeline_.stream(corpus), margins)
        words = words.head(whole_number("n_words", n_words))
        shares = pl.Series("share", self.infer(self.count(corpus))[0], pl.Float64)
        topics = pl.DataFrame({"topic": range(len(shares)), "name": self.topic_names_})
        topics = topics.with_columns(self._topic_labels(), shares).filter(shares >= _SHOWN_SHARE)
        labels = self.classes_.tolist()
        return Explanation(
            labels[first] if known else None,
            float(np.exp(log_p[first])),
            labels[second] if known else None,
            words,
            topics.sort("share", descending=True, maintain_order=True),
        )

    def topics(self, n_words: int = 10) -> pl.DataFrame:
        """Return the table of topics, with the ``label`` of each: null for a shared one."""
        return super().topics(n_words).with_columns(self._topic_labels())

    def _logits(self, corpus: Corpus) -> tuple[Floats, Bools]:
        """Return documents x classes, and which documents have a known word."""
        raise NotImplementedError

    def _stream_logits(self, stream: TokenStream) -> tuple[Floats, Bools]:
        """Do the same for documents that the pipeline has already read."""
        raise NotImplementedError

    def _map_logits(self, X: Any, finish: Callable[[Floats, Bools], Result]) -> Iterable[Result]:
        """Return a result for each part of the documents, from what `_logits` gives for it."""
        if isinstance(X, ClusterCorpus):
            raise InputError(
                "A ClusterCorpus keeps only counts; pass the texts, or a StoredCorpus."
            )
        if store := as_store(X):
            return (finish(*self._logits(batch)) for batch in store.batches())
        corpus = as_corpus(X)
        if len(corpus) <= _PART_DOCUMENTS:
            return [finish(*self._logits(corpus))]
        self._logits(corpus[:1])  # What is built on first use is then built once.
        starts = range(0, len(corpus), _PART_DOCUMENTS)
        # A tokenizer of the user's own need not be safe in threads.
        n_jobs = self.n_jobs if self.pipeline_.tokenizer is None else 1
        return thread_map(
            lambda at: finish(*self._logits(corpus[at : at + _PART_DOCUMENTS])), starts, n_jobs
        )

    def _decide(self, X: Any) -> tuple[Floats, Bools]:
        self._require_fitted()
        parts = self._map_logits(X, lambda logits, known: (self._calibrated(logits, known), known))
        log_p, known = map(np.concatenate, zip(*parts, strict=True))
        return log_p, known

    def _calibrated(self, logits: Floats, known: Bools) -> Floats:
        return log_probabilities(self._weighted(logits, known))

    def _weighted(self, logits: Floats, known: Bools) -> Floats:
        weighted = logits + self.class_offsets_
        if not known.all():
            weighted[~known] = np.log(self.class_documents_) + self.class_offsets_
        return weighted

    def _read_labels(self, y: Any, n_words: Ints) -> Ints:
        """Learn the classes of documents with so many words; return each one's class, or -1."""
        self.classes_, codes = read_classes(y, len(n_words))
        rows = np.flatnonzero(codes >= 0)
        self.class_documents_ = np.bincount(codes[rows])
        self.class_offsets_ = class_offsets(self.class_weight, self.classes_, self.class_documents_)
        words = np.bincount(codes[rows], n_words[rows])
        if not words.all():
            raise InputError(
                f"No document of the class {self.classes_.tolist()[words.argmin()]!r} has a word; "
                "check its texts, or remove its labels."
            )
        return codes

    def _recipe(self, seed: int, **settings: Any) -> Recipe:
        own = whole_number("n_class_topics", self.n_class_topics)
        shared = whole_number("n_shared_topics", self.n_shared_topics, least=0)
        n_classes, n_words = len(self.classes_), len(self.vocabulary_)
        if n_classes * (own + shared) * (n_words + n_classes * own) > MAX_CELLS:
            raise InputError(
                f"{n_classes:,} classes x {n_words:,} words is too large a model. Check that the "
                "labels are categories, or use fewer topics or words."
            )
        return Recipe(
            n_classes, own, shared, self.vocabulary_, seed, n_jobs=self.n_jobs, **settings
        )

    def _adopt(self, topics: ClassTopics, recipe: Recipe, history: pl.DataFrame) -> None:
        self.components_, self.class_maps_ = np.ascontiguousarray(topics.topic_word), topics.maps
        self.seen_words_, self.damped_ = topics.seen, topics.damp
        self.document_prior_ = DocumentPrior(offset=topics.alpha)
        self.topic_classes_, self.history_, self.n_iter_ = recipe.owners, history, len(history)
        self._class_topics = topics

    @cached_property
    def _class_topics(self) -> ClassTopics:
        alpha = float(np.max(self.document_prior_.offset))
        return ClassTopics(
            self.components_, self.class_maps_, self.seen_words_, alpha, self.damped_
        )

    def infer(self, counts: Counts) -> Floats:
        return self._represent(self._class_topics, self.main_counts(counts))

    def _represent(self, topics: ClassTopics, counts: Counts) -> Floats:
        fit = topics.fit_documents(counts, self.n_jobs, keep_theta=True)
        log_p = log_probabilities(self.topic_blend_.logits(fit.scores[None]))
        return topics.represent(fit, np.exp(log_p))

    def _topic_labels(self) -> pl.Series:
        labels = [*self.classes_.tolist(), None]
        return pl.Series("label", [labels[owner] for owner in self.topic_classes_])

    def _check_stored(self) -> None:
        super()._check_stored()
        (n_topics, n_words), n = self.components_.shape, len(self.classes_)
        require_classes(self.classes_)
        require_number(self.document_prior_.offset, "alpha", least=1e-30, most=1e30)
        require_array(self.class_documents_, "classes' sizes", np.integer, (n,), least=1)
        # The logarithm of any weight lies within these.
        require_array(self.class_offsets_, "class weights", np.float64, (n,), -750, 750)
        require_array(self.topic_classes_, "topics' classes", np.integer, (n_topics,), -1, n - 1)
        require_array(self.class_maps_, "maps", np.float32, (n, n_topics, None), 0, 1)
        require(np.allclose(self.class_maps_.sum(axis=1), 1, atol=1e-3), "its maps are damaged")
        require_array(self.seen_words_, "known words", np.bool_, (n_words,))
        require(self.topic_blend_.bias.shape == (n,), "its classes do not agree")

    def _try_out(self) -> None:
        super()._try_out()
        words, offsets = self.pipeline_.vocabulary_, np.array([0, 2])
        stream = TokenStream(np.array([0, len(words)], np.int32), offsets, offsets, words, ["?"])
        log_p = self._calibrated(*self._stream_logits(stream))
        require_array(log_p, "predictions", np.floating, (1, len(self.classes_)))
