"""A fitted model together with the edits that an analyst has made to its topics."""

from copy import copy
from functools import cached_property
from typing import Any, NoReturn, Self

import numpy as np
import polars as pl
from scipy import sparse

from topicsieve.arrays import Bools, Counts, Floats, Ints
from topicsieve.corpus import TextPipeline, as_corpus
from topicsieve.curation.codes import AddCode, Code, with_matches
from topicsieve.curation.edits import (
    Edit,
    EditInput,
    edited_topics,
    number_subtopics,
    queries_of,
    require_subtopics,
    single_steps,
    subtopic_labels,
)
from topicsieve.engine.inference import main_topics, size_attributes, topic_sizes
from topicsieve.errors import InputError
from topicsieve.models.base import DEAD, TOO_SMALL, FitWarning, TopicEstimator, warning_table
from topicsieve.models.baseline import Baseline
from topicsieve.models.settings import CorrelationSettings
from topicsieve.storage.checks import require, require_array, require_texts
from topicsieve.storage.schema import Schema


class CuratedModel(TopicEstimator):
    """A model whose topics were renamed, merged, split, dropped, added to or put in categories.

    `Analysis` makes one at its first edit. It assigns, transforms and saves like any other model,
    but cannot be fitted again, since its edits refer to the topics of one fit.

    Attributes
    ----------
    base_ : TopicEstimator
        The model as it was fitted.
    edits_ : list of Edit
        The edits in order, each with a ``note`` that describes it.
    topic_categories_ : list of str or None
        Each topic's category.
    topic_descriptions_ : list of str or None
        Each topic's description.
    topic_codes_ : list of list of Code
        The definitions by which each topic was added: none, one or, after a merge, several.
    subtopic_documents_ : ndarray of shape (n_subtopics,) or None
        The size of each subtopic after the edits. None if the model has no subtopics, or no
        `Analysis` has counted them.
    """

    _schema = Schema(
        "curated_model",
        state=(
            "base",
            "edits",
            "topic_shares",
            "topic_documents",
            "topic_tokens",
            "subtopic_documents",
        ),
    )

    base_: TopicEstimator
    edits_: list[Edit]
    subtopic_documents_: Ints | None

    @classmethod
    def of(cls, base: TopicEstimator, edits: list[Edit], counts: Counts, theta: Floats) -> Self:
        """Apply edits to a fitted model, and measure the topics' sizes on some documents.

        Parameters
        ----------
        base : TopicEstimator
        edits : list of Edit
        counts : sparse matrix of shape (n_documents, n_columns)
            What the edited model's `count` returns for the documents.
        theta : ndarray of shape (n_documents, n_topics)
            Their shares of the topics after the edits.

        Returns
        -------
        CuratedModel
        """
        model = cls()
        model.base_, model.edits_ = base, edits
        model._apply_edits()
        sizes = size_attributes(topic_sizes(counts[:, : base.n_features_in_], theta))
        model.topic_documents_, model.topic_shares_, model.topic_tokens_ = sizes
        model.subtopic_documents_ = None
        return model

    @cached_property
    def vocabulary_(self) -> list[str]:
        return self.base_.vocabulary_

    @property
    def topic_categories_(self) -> list[str | None]:
        return [label.category for label in self._labels]

    @property
    def topic_descriptions_(self) -> list[str | None]:
        return [label.description for label in self._labels]

    @property
    def topic_codes_(self) -> list[list[Code]]:
        return [[edit.code for edit in label.codes] for label in self._labels]

    @property
    def warnings_(self) -> pl.DataFrame:
        fitted = [FitWarning(*row) for row in self.base_.warnings_.iter_rows()]
        rows = [warning for warning in fitted if warning.topic is None]
        unchanged = set(self.base_.topic_keys())
        for topic, (label, key) in enumerate(zip(self._labels, self.topic_keys(), strict=True)):
            put_right = (TOO_SMALL, DEAD) if len(label.origins) > 1 else ()
            since = "" if key in unchanged else " The topic has been merged or split since."
            rows += [
                FitWarning(topic, warning.label, warning.message + since)
                for warning in fitted
                if warning.topic in label.origins and warning.label not in put_right
            ]
        return warning_table(rows)

    @property
    def unedited(self) -> TopicEstimator:
        return self.base_

    @property
    def uncoded(self) -> Self:
        if not any(label.codes for label in self._labels):
            return self
        idle, steps = copy(self), single_steps(self.edits_)
        idle.edits_ = [step.idle() if isinstance(step, AddCode) else step for step in steps]
        idle._apply_edits()
        return idle

    def __sklearn_clone__(self) -> Self:
        return self

    def fit(self, X: Any, y: Any = None, **fit_params: Any) -> NoReturn:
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
        """Return the table of topics, with ``category`` and ``description`` if any has one."""
        table = _after_name(super().topics(n_words), "description", self.topic_descriptions_)
        return _after_name(table, "category", self.topic_categories_)

    def subtopics(self, n_words: int = 10) -> pl.DataFrame:
        """Return the table of subtopics of an edited `TopicModel`.

        Subtopics follow their topic through a merge, a split or a drop. A topic that an edit made
        without any, as ``add_similar`` does, is its own subtopic.

        Parameters
        ----------
        n_words : int, default 10
            The number of words to list for each subtopic.

        Returns
        -------
        polars.DataFrame
            The columns of `TopicModel.subtopics`, and ``description`` if any has one. A topic's
            ``share`` is divided among its subtopics in proportion to their ``documents``.
        """
        fitted, topics = require_subtopics(self.base_).subtopics(n_words), self.topics(n_words)
        topic, origin = zip(*self._subtopics, strict=True)
        own, whole = fitted[pl.Series(origin, dtype=pl.Int64)], topics[list(topic)]
        sizes = self.subtopic_documents_
        documents = pl.Series([None] * len(topic) if sizes is None else sizes, dtype=pl.Int64)
        names, descriptions = subtopic_labels(self.edits_)
        given = pl.Series([names.get(one) for one in origin], dtype=pl.String)
        table = own.with_columns(
            subtopic=pl.int_range(len(topic)),
            topic=whole["topic"],
            name=given.fill_null(own["name"]).fill_null(whole["name"]),
            documents=documents,
            easy_to_miss=own["easy_to_miss"].rank("ordinal").cast(pl.Int64),
            share=whole["share"] * documents / whole["documents"].clip(1),
            words=own["words"].fill_null(whole["words"]),
        )
        return _after_name(table, "description", [descriptions.get(one) for one in origin])

    def count(self, X: Any) -> Counts:
        """Count as the unedited model does, and append a 0/1 column for each query of a code."""
        corpus = as_corpus(X)
        return with_matches(self.base_.count(corpus), corpus, self.edits_, self.pipeline_)

    def coded(self, counts: Counts) -> Bools:
        """Return documents x topics: whether the document mentions a code or a seed's word."""
        documents = EditInput.of(self.base_, self.edits_, counts)
        coded = np.zeros((counts.shape[0], len(self._labels)), bool)
        seeded = self.base_.coded(documents.counts)
        for topic, label in enumerate(self._labels):
            coded[:, topic] = seeded[:, list(label.origins)].any(axis=1)
            for edit in label.codes:
                coded[:, topic] |= edit.mentioned_by(documents)
        return coded

    def infer(self, counts: Counts) -> Floats:
        parts = EditInput.in_chunks(self.base_, self.edits_, counts)
        return np.concatenate([part.edited_shares(self.edits_) for part in parts])

    def infer_with_subtopics(self, counts: Counts) -> tuple[Floats, Ints]:
        require_subtopics(self.base_)
        theta, subtopics = [], []
        for part in EditInput.in_chunks(self.base_, self.edits_, counts):
            theta.append(part.edited_shares(self.edits_))
            subtopics.append(part.subtopics(main_topics(theta[-1]), self._subtopics))
        return np.concatenate(theta), np.concatenate(subtopics)

    def main_counts(self, counts: Counts) -> Counts:
        n_words = self.pipeline_.n_main_words_
        return counts if counts.shape[1] == n_words else counts[:, :n_words]

    def content_counts(self, counts: Counts) -> Counts:
        return self.base_.content_counts(self.main_counts(counts))

    def word_probabilities(self) -> Floats:
        return edited_topics(self.base_, self.edits_, self.base_.word_probabilities()).topic_word

    def given_names(self) -> dict[int, str]:
        return {topic: label.name for topic, label in enumerate(self._labels) if label.given}

    def novelty_baseline(self) -> Baseline:
        new = np.isin(self.topic_keys(), self.base_.topic_keys(), invert=True)
        added = Baseline.estimated(
            self.components_[new], self.topic_tokens_[new], self.topic_documents_[new]
        )
        return self.base_.novelty_baseline().with_topics(added)

    def lost_documents(self, counts: Counts) -> Ints:
        """Count the documents that each topic has lost to topics added by example.

        Parameters
        ----------
        counts : sparse matrix of shape (n_documents, n_columns)
            What `count` returns.

        Returns
        -------
        ndarray of shape (n_topics,)
        """
        documents = EditInput.of(self.base_, self.edits_, counts)
        now, former = (
            main_topics(documents.edited_shares(model.edits_)) for model in (self, self.uncoded)
        )
        return np.bincount(former[(former >= 0) & (former != now)], minlength=len(self._labels))

    @property
    def correlation_settings(self) -> CorrelationSettings:
        return self.base_.correlation_settings

    def _accepts_counts_of(self, pipeline: TextPipeline) -> bool:
        return not queries_of(self.edits_) and super()._accepts_counts_of(pipeline)

    @cached_property
    def _subtopics(self) -> list[tuple[int, int | None]]:
        return number_subtopics(self.base_, self.edits_)

    def _apply_edits(self) -> None:
        """Set the attributes that follow from the base and the edits, and so are not saved."""
        base = self.base_
        self.pipeline_, self.history_, self.n_jobs = base.pipeline_, base.history_, base.n_jobs
        self.pipeline, self.n_features_in_ = base.pipeline, base.n_features_in_
        self.passage_length_ = base.passage_length_
        self.components_, self._labels = edited_topics(base, self.edits_, base.components_)
        self.topic_names_ = [label.name for label in self._labels]

    def _try_out(self) -> None:
        self.base_._try_out()  # `_check_stored` has tried the edits.

    def _check_stored(self) -> None:
        require(isinstance(self.base_, TopicEstimator), "it has no model")
        require(all(isinstance(edit, Edit) for edit in self.edits_), "an edit is damaged")
        require_texts([edit.note for edit in self.edits_], "edits")
        self._apply_edits()
        require_texts([name or "" for name in self.topic_categories_], "categories")
        super()._check_stored()
        # One document that has every word and every topic passes through each edit's arrays.
        theta = np.ones((1, len(self.base_.components_)), np.float32)
        n_columns = self.n_features_in_ + len(queries_of(self.edits_))
        counts = sparse.csr_matrix(np.ones((1, n_columns), np.float32))
        documents = EditInput.of(self.base_, self.edits_, counts)
        for edit in self.edits_:
            theta = edit.shares(theta, documents)
        require(theta.shape[1] == len(self.components_), "its edits do not fit its topics")
        if self.subtopic_documents_ is not None:
            require_array(self.subtopic_documents_, "sizes", np.int64, (len(self._subtopics),), 0)


def _after_name(table: pl.DataFrame, column: str, cells: list[str | None]) -> pl.DataFrame:
    """Insert a column after ``name``, unless it would be empty."""
    place = table.get_column_index("name") + 1
    return table.insert_column(place, pl.Series(column, cells, pl.String)) if any(cells) else table
