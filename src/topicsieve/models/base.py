"""What every topic model's fit does: check, count, learn the topics, and measure them."""

from collections.abc import Callable, Mapping
from copy import copy
from os import PathLike
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import clone

from topicsieve.arguments import check_settings
from topicsieve.arrays import Counts, Floats
from topicsieve.corpus import Corpus, TextPipeline, as_corpus
from topicsieve.corpus.store import StoredCorpus
from topicsieve.corpus.tokens import Tokens
from topicsieve.engine.blocks import Blocks
from topicsieve.engine.cluster_corpus import ClusterCorpus
from topicsieve.errors import InputError
from topicsieve.models.baselines import baseline_of_blocks, baseline_of_counts
from topicsieve.models.fitted import FittedTopics
from topicsieve.models.large import Counted, find_large, place
from topicsieve.models.shares import as_shares, topic_sizes
from topicsieve.models.terms import TermCounts
from topicsieve.tables.topics import default_names

# The kernels flush tiny products to zero, and with them all counts that are far below this.
_LEAST_COUNT = 1e-9


class TopicEstimator(FittedTopics):
    """What every topic model has, the classifiers among them.

    ``X`` is texts, token lists, a documents x words matrix, a `Corpus` or a ``pathlib.Path``.

    Parameters
    ----------
    pipeline : a `TextPipeline` with other than the model's default text settings.
    random_state : a seed. It gives the same bits with any number of threads.
    n_jobs : the number of threads. All cores by default.
    """

    _fit_options: ClassVar[tuple[str, ...]] = ("client", "checkpoint")

    # A subclass takes this and n_jobs as arguments, and writes `_fit_blocks` or `_fit`.
    pipeline: TextPipeline | None

    def fit(self, X: Any, y: Any = None, **options: Any) -> Self:
        """Learn topics from texts, token lists, a `Corpus`, or a documents x words matrix.

        Models that run on EM also take a `StoredCorpus` or a `ClusterCorpus`, and two options:
        ``client``, a ``distributed.Client`` on whose workers the passes run, and ``checkpoint``,
        a file from which the same call resumes if it is killed.
        """
        check_settings(self)  # The pipeline may be about to count a large input.
        if large := find_large(X, options.get("client"), self.pipeline):
            options.pop("client", None)
            self._fit_large(large, y, **options)
        else:
            self._fit_and_infer(X, y, **options)
        return self

    def fit_transform(self, X: Any, y: Any = None, **options: Any) -> Floats:
        """The same as ``fit(X, y).transform(X)``, with the texts read once."""
        if isinstance(X, StoredCorpus | ClusterCorpus | PathLike):
            return self.fit(X, y, **options).transform(X)
        return as_shares(self._fit_and_infer(X, y, **options)[1])

    def set_params(self, **params: Any) -> Self:
        """Change settings. ``n_jobs`` acts at once, and the others from the next fit."""
        super().set_params(**params)
        if hasattr(self, "pipeline_") and params.keys() & {"n_jobs", "pipeline__n_jobs"}:
            self.pipeline_ = self._with_threads(self.pipeline_)
        return self

    def _fit(self, counts: Counts, corpus: Corpus, y: Any, **options: Any) -> None:
        """Fit documents in memory. A model that needs more than their blocks replaces this."""
        blocks = place(counts, options.pop("client", None))
        self._fit_blocks(Counted(self.pipeline_, blocks, counts.shape[0]), y, **options)

    def _fit_blocks(self, counted: Counted, y: Any, **options: Any) -> None:
        """Set ``components_``, ``document_prior_`` and ``history_`` from all modalities' counts."""
        raise InputError(f"{type(self).__name__} needs its documents in memory; pass a Corpus.")

    def _from_tokens(self, tokens: Tokens, corpus: Corpus) -> dict[str, Any]:
        """Return further options for `_fit`, from the main modality's terms in their order."""
        return {}

    def _default_pipeline(self) -> TextPipeline:
        return TextPipeline()

    def _fit_large(self, counted: Counted, y: Any, **options: Any) -> None:
        self._check_fit(options)
        with self._refitting():
            self.pipeline_ = self._with_threads(counted.pipeline)
            self.n_features_in_ = len(self.pipeline_.vocabulary_)
            self._fit_blocks(counted, y, **options)
            self._describe_blocks(counted.blocks)

    def _fit_and_infer(
        self,
        X: Any,
        y: Any,
        on_terms: Callable[[TermCounts], None] | None = None,
        /,
        **options: Any,
    ) -> tuple[Counts, Floats]:
        """Fit documents in memory. Return what `_count` and `_infer` then give for them.

        ``on_terms`` is handed all their terms, which spares a caller from reading them again.
        """
        corpus = as_corpus(X)
        self._check_fit(options, corpus)
        with self._refitting():
            self.pipeline_ = pipeline = self._new_pipeline()
            terms, pruned = pipeline._fit_rules(corpus), None
            counts, main = pipeline._fit_counts(terms), terms[pipeline.main_modality_]
            if on_terms is not None:
                on_terms(TermCounts.of(pipeline._bags(corpus, terms), pipeline))
            if corpus.kind != "counts":
                pruned = pipeline._lookup.count_unknown(main, pipeline.n_jobs)
            options |= self._from_tokens(main, corpus)
            del terms, main  # They are as large as the counts, and the fit needs the room.
            if counts.data.max(initial=0) < _LEAST_COUNT:
                raise InputError(
                    "Every document is empty, or its counts all but 0; check the input."
                )
            self.n_features_in_ = counts.shape[1]
            self._fit(counts, corpus, y, **options)
            read = self._with_stand_ins(counts, corpus)
            theta = self._infer(read)
            self.baseline_ = baseline_of_counts(self._own_counts(counts), theta, pruned)
            self._set_sizes(topic_sizes(counts, theta))
        return read, theta

    def _check_fit(self, options: Mapping[str, Any], corpus: Corpus | None = None) -> None:
        """Refuse what is sure to fail, before any work is done."""
        for name, value in options.items():
            if value is not None and name not in self._fit_options:
                raise InputError(f"{type(self).__name__}.fit takes no {name}; leave it out.")
        check_settings(self)

    def _new_pipeline(self) -> TextPipeline:
        return self._with_threads(clone(self.pipeline or self._default_pipeline()))

    def _with_threads(self, pipeline: TextPipeline) -> TextPipeline:
        """Return a copy on the model's threads, unless the model's pipeline names its own."""
        own = getattr(self.pipeline, "n_jobs", None)
        return copy(pipeline).set_params(n_jobs=self.n_jobs if own is None else own)

    def _is_whole(self) -> bool:
        return hasattr(self, "topic_names_")

    def _describe_blocks(self, blocks: Blocks) -> None:
        sizes, self.baseline_ = baseline_of_blocks(blocks, self._infer, self._own_counts)
        self._set_sizes(sizes)

    def _set_totals(self, sizes: Floats) -> None:
        documents, shares, self.topic_tokens_ = sizes
        self.topic_documents_ = documents.astype(np.int64)
        self.topic_shares_ = shares / max(shares.sum(), 1e-30)

    def _set_sizes(self, sizes: Floats) -> None:
        """Set the topics' sizes from the rows of `topic_sizes`, and the names that follow."""
        self._set_totals(sizes)
        names = default_names(
            self.components_,
            self.vocabulary_,
            self.topic_shares_,
            undamped=self._undamped_components(),
        )
        given = self._given_names()
        self.topic_names_ = [given.get(topic, name) for topic, name in enumerate(names)]

    def _given_names(self) -> dict[int, str]:
        """Return the names that the user gave to some topics, by number."""
        return {}
