"""A fitted model together with the edits that an analyst has made to its topics."""

from copy import copy
from functools import cached_property, reduce
from hashlib import sha256
from typing import Any, NoReturn, Self

import numpy as np
import polars as pl
from scipy import sparse

from topicsieve.arrays import Counts, Floats
from topicsieve.corpus import Corpus, TextPipeline
from topicsieve.errors import InputError
from topicsieve.models.base import TopicEstimator
from topicsieve.models.edits import Edit, Label, Topics
from topicsieve.models.shares import topic_sizes
from topicsieve.storage.checks import require, require_texts
from topicsieve.storage.schema import Schema


class CuratedModel(TopicEstimator):
    """A model whose topics were renamed, merged, split, dropped, added to or put in categories.

    `Analysis` makes one at its first edit. It assigns, transforms and saves like any other model,
    but cannot be fitted again, since its edits refer to the topics of one fit.

    Attributes
    ----------
    base_ : the model as it was fitted.
    edits_ : the edits in order, each with a ``note`` that describes it.
    topic_categories_ : each topic's category, or None.
    """

    _schema = Schema(
        "curated_model",
        state=("base", "edits", "topic_shares", "topic_documents", "topic_tokens"),
    )

    base_: TopicEstimator
    edits_: list[Edit]

    @classmethod
    def of(cls, base: TopicEstimator, edits: list[Edit], counts: Counts, theta: Floats) -> Self:
        """Return the edited model. Its sizes are those of ``theta``, the shares after the edits."""
        model = cls()
        model.base_, model.edits_ = base, edits
        model._apply_edits()
        model._set_totals(topic_sizes(counts, theta))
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

    def set_params(self, **params: Any) -> Self:
        """Change ``n_jobs``, which is the one setting that needs no new fit."""
        if others := sorted(params.keys() - {"n_jobs"}):
            raise InputError(f"A curated model is not fitted again, so {others[0]} cannot be set.")
        self.base_ = copy(self.base_).set_params(**params)
        self._apply_edits()
        return self

    def topics(self, n_words: int = 10) -> pl.DataFrame:
        """Return the table of topics, with a ``category`` after the name if any has one."""
        table, given = super().topics(n_words), self.topic_categories_
        return table.insert_column(2, pl.Series("category", given)) if any(given) else table

    def _own_counts(self, counts: Counts) -> Counts:
        return self.base_._own_counts(counts)

    def _undamped_components(self) -> Floats:
        return self._edited_topics(self.base_._undamped_components()).topic_word

    def _count(self, corpus: Corpus) -> Counts:
        return self.base_._count(corpus)

    def _takes_counts_of(self, pipeline: TextPipeline) -> bool:
        return self.base_._takes_counts_of(pipeline)

    def _infer(self, counts: Counts) -> Floats:
        return self._edited(self.base_._infer(counts), self._own_counts(counts))

    def _edited(self, theta: Floats, counts: Counts) -> Floats:
        return reduce(lambda shares, edit: edit.shares(shares, counts), self.edits_, theta)

    def _apply_edits(self) -> None:
        """Set the attributes that follow from the base and the edits, and so are not saved."""
        base = self.base_
        self.pipeline_, self.history_, self.n_jobs = base.pipeline_, base.history_, base.n_jobs
        self.pipeline, self.n_features_in_ = base.pipeline, base.n_features_in_
        topics = self._edited_topics(base.components_)
        self.components_ = topics.topic_word
        self.topic_names_ = [label.name for label in topics.labels]
        self.topic_categories_ = [label.category for label in topics.labels]
        self._given = {t: label.name for t, label in enumerate(topics.labels) if label.given}

    def _edited_topics(self, topic_word: Floats) -> Topics:
        given, names = self.base_._given_names(), self.base_.topic_names_
        fitted = Topics(topic_word, [Label(name, t in given) for t, name in enumerate(names)])
        return reduce(lambda topics, edit: edit.topics(topics), self.edits_, fitted)

    def _given_names(self) -> dict[int, str]:
        return self._given

    def _check_stored(self) -> None:
        require(isinstance(self.base_, TopicEstimator), "it has no model")
        require(all(isinstance(edit, Edit) for edit in self.edits_), "an edit is damaged")
        require_texts([edit.note for edit in self.edits_], "edits")
        self._apply_edits()
        require_texts([name or "" for name in self.topic_categories_], "categories")
        super()._check_stored()
        # One document that has every word and every topic passes through each edit's arrays.
        theta = np.ones((1, len(self.base_.components_)), np.float32)
        counts = sparse.csr_matrix(np.ones((1, len(self.vocabulary_)), np.float32))
        n_topics = self._edited(theta, counts).shape[1]
        require(n_topics == len(self.components_), "its edits do not fit its topics")


def history(model: TopicEstimator) -> tuple[TopicEstimator, list[Edit]]:
    """Return the model as it was fitted, and the edits since."""
    return (model.base_, model.edits_) if isinstance(model, CuratedModel) else (model, [])


def fingerprints(model: TopicEstimator) -> list[str]:
    """Return a key for each topic that stays the same while it is only renamed or renumbered."""
    return [sha256(words.tobytes()).hexdigest()[:16] for words in model.components_]


def categories(model: TopicEstimator) -> list[str | None]:
    """Return each topic's category, or None."""
    curated = isinstance(model, CuratedModel)
    return model.topic_categories_ if curated else [None] * len(model.components_)
