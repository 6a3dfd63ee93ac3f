"""A fitted model together with the edits that an analyst has made to its topics."""

from functools import cached_property, reduce
from typing import Any, ClassVar, NoReturn, Self

import numpy as np
from scipy import sparse

from topicsieve.arrays import Counts, Floats
from topicsieve.corpus import Corpus, TextPipeline
from topicsieve.errors import InputError
from topicsieve.models.base import TopicEstimator
from topicsieve.models.edits import Edit, Topics
from topicsieve.models.shares import topic_sizes
from topicsieve.models.topic_model import TopicModel
from topicsieve.storage.records import require
from topicsieve.themes.inner import PASSAGE_TRACE


class CuratedModel(TopicEstimator):
    """A model whose topics were renamed, merged, split, dropped or added to.

    `Analysis` makes one at its first edit. It assigns, transforms and saves like any other model,
    but cannot be fitted again, since its edits refer to the topics of one fit.

    Attributes
    ----------
    base_ : the model as it was fitted.
    edits_ : the edits in order, each with a ``note`` that describes it.
    """

    _stored: ClassVar[tuple[str, ...]] = (
        "base_", "edits_", "topic_shares_", "topic_documents_", "topic_tokens_",
    )  # fmt: skip

    base_: TopicEstimator
    edits_: list[Edit]

    @classmethod
    def of(cls, base: TopicEstimator, edits: list[Edit], counts: Counts, theta: Floats) -> Self:
        """Return the edited model. Its sizes are those of ``theta``, the shares after the edits."""
        model = cls()
        model.base_, model.edits_ = base, edits
        documents, shares, model.topic_tokens_ = topic_sizes(counts, theta)
        model.topic_documents_ = documents.astype(np.int64)
        model.topic_shares_ = shares / max(shares.sum(), 1e-30)
        model._apply_edits()
        return model

    @cached_property
    def vocabulary_(self) -> list[str]:
        return self.base_.vocabulary_

    def __sklearn_clone__(self) -> Self:
        return self

    def fit(self, X: Any, y: Any = None, **options: Any) -> NoReturn:
        raise InputError(
            "A curated model cannot be fitted again, since its edits refer to the topics that it "
            "has; call transform, or fit sklearn.clone(model.base_)."
        )

    fit_transform = fit

    def _count(self, corpus: Corpus) -> Counts:
        return self.base_._count(corpus)

    def _takes_counts_of(self, pipeline: TextPipeline) -> bool:
        return self.base_._takes_counts_of(pipeline)

    def _infer(self, counts: Counts) -> Floats:
        return self._edited(self.base_._infer(counts), own_words(self, counts))

    def _edited(self, theta: Floats, counts: Counts) -> Floats:
        return reduce(lambda shares, edit: edit.shares(shares, counts), self.edits_, theta)

    def _apply_edits(self) -> None:
        """Set the attributes that follow from the base and the edits, and so are not saved."""
        base = self.base_
        self.pipeline_, self.history_, self.n_jobs = base.pipeline_, base.history_, base.n_jobs
        self.pipeline, self.n_features_in_ = base.pipeline, base.n_features_in_
        self.components_, self.topic_names_ = reduce(
            lambda topics, edit: edit.topics(topics),
            self.edits_,
            Topics(base.components_, base.topic_names_),
        )

    def _check_stored(self) -> None:
        require(isinstance(self.base_, TopicEstimator), "it has no model")
        require(all(isinstance(edit, Edit) for edit in self.edits_), "an edit is damaged")
        self._apply_edits()
        super()._check_stored()
        # One document that has every word and every topic passes through each edit's arrays.
        theta = np.ones((1, len(self.base_.components_)), np.float32)
        counts = sparse.csr_matrix(np.ones((1, len(self.vocabulary_)), np.float32))
        n_topics = self._edited(theta, counts).shape[1]
        require(n_topics == len(self.components_), "its edits do not fit its topics")


def own_words(model: TopicEstimator, counts: Counts) -> Counts:
    """Return the main modality's counts, with the repeated passages that a model knows discounted.

    A footer would otherwise make its documents typical, alike, and twins across topics.
    """
    base = model.base_ if isinstance(model, CuratedModel) else model
    counts = base._main_counts(counts)
    if isinstance(base, TopicModel):
        return base.inner_.passages.removed_from(counts, trace=PASSAGE_TRACE)
    return counts
