"""The default model, which keeps small themes."""

import math
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
import polars as pl
from sklearn.utils.validation import check_is_fitted

from topicsieve.arguments import whole_number
from topicsieve.arrays import Counts, Floats, Ints
from topicsieve.corpus import Corpus, TextPipeline
from topicsieve.correlations.word_correlations import WordCorrelations
from topicsieve.engine.blocks import Blocks
from topicsieve.engine.documents import Documents
from topicsieve.engine.inference import DocumentPrior
from topicsieve.errors import InputError, warn
from topicsieve.models.base import TopicEstimator
from topicsieve.models.inner_fit import fit_inner_topics
from topicsieve.models.large import Counted, main_blocks
from topicsieve.models.outside import outside_vectors, read_embeddings
from topicsieve.models.seed_topics import SEED_COLUMNS, Seed, read_seeds, seed_table
from topicsieve.models.settings import check_size, make_rng
from topicsieve.progress import progress_bar
from topicsieve.storage.checks import check_distributions, require, require_number, require_table
from topicsieve.tables.topics import top_words
from topicsieve.themes.forms import word_forms
from topicsieve.themes.inner import PASSAGE_TRACE, InnerTopics, telling
from topicsieve.themes.ladder import Ladder, measure_ladder
from topicsieve.themes.repeats import copy_table, passage_table
from topicsieve.themes.sampling import survey
from topicsieve.themes.search import Themes, Wishes, find_themes
from topicsieve.themes.wording import Wording, read_wording


class TopicModel(TopicEstimator):
    """Topics of their natural sizes, from a theme that fills the collection to one of 20 texts.

    Documents are gathered into many small groups by their neighbours. Each group becomes an inner
    topic, and a tree joins the inner topics into topics. Topics are numbered by size.

    Parameters
    ----------
    n_topics : the number of topics, or ``"auto"`` for as many as are clearly unlike, up to 50.
    min_topic_size : the fewest documents that still make a theme. Smaller groups join their
        nearest topic, and the search looks closer if it must to see this size.
    seeds : names for topics that must exist, each with a few of its words.
    correlations : a fitted `WordCorrelations`, which tells what words mean beyond this collection.
    pipeline : how texts become counts.
    random_state : a seed. The same one gives the same topics, in whatever order the rows come.
    n_jobs : the number of threads. By default, one for each core.
    verbose : show progress.

    Attributes
    ----------
    n_topics_ : the number of topics.
    inner_ : the `InnerTopics`: their ``components``, and the ``topic`` of each.
    seeds_ : a row for each seed, with its topic and whether it held.
    copies_ : a ``row`` for each document that counted as a copy, and the row it is a ``copy_of``.
    passages_ : the ``words`` of each repeated passage that was discounted, and its ``documents``.
        These are boilerplate, not the pieces into which ``passage_length`` cuts long texts.
    smallest_visible_ : a theme of fewer distinct documents has probably gone unseen.

    Examples
    --------
    >>> from topicsieve.datasets import scipy_docstrings
    >>> model = TopicModel(n_topics=12, random_state=0).fit(scipy_docstrings().texts)
    >>> len(model.topics()), len(model.resize(5).topics())
    (12, 5)
    """

    _schema = TopicEstimator._schema.extend(
        "topic_model",
        arguments=(
            "n_topics", "min_topic_size", "seeds", "correlations", "pipeline", "random_state",
            "n_jobs", "verbose",
        ),
        state=("inner", "ladder", "seeds", "copies", "passages", "smallest_visible"),
    )  # fmt: skip
    _fit_options: ClassVar[tuple[str, ...]] = (*TopicEstimator._fit_options, "embeddings")

    inner_: InnerTopics
    ladder_: Ladder

    def __init__(
        self,
        n_topics: int | Literal["auto"] = "auto",
        *,
        min_topic_size: int | None = None,
        seeds: Mapping[str, str | Sequence[str]] | None = None,
        correlations: WordCorrelations | None = None,
        pipeline: TextPipeline | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_topics = n_topics
        self.min_topic_size = min_topic_size
        self.seeds = seeds
        self.correlations = correlations
        self.pipeline = pipeline
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None, *, embeddings: Any = None, **options: Any) -> Self:
        """Learn topics from texts, token lists, a `Corpus`, a matrix, or a `StoredCorpus`.

        ``embeddings``, a vector for each document from any encoder, help to find its neighbours.
        The topics remain distributions over words, and `transform` needs no vectors. With
        ``client``, a ``distributed.Client``, the passes over the collection run on its workers.
        """
        return super().fit(X, y, embeddings=embeddings, **options)

    @property
    def n_topics_(self) -> int:
        return len(self.components_)

    def resize(self, n_topics: int) -> Self:
        """Return a model with fewer or more topics, by cutting the tree elsewhere.

        Nothing is fitted again, and this model stays as it is.
        """
        check_is_fitted(self)
        n_topics = whole_number("The number of topics", n_topics)
        if n_topics > len(self.inner_.topic):
            raise InputError(
                f"This model has {len(self.inner_.topic)} inner topics, so it cannot give "
                f"{n_topics:,} topics; fit it again with n_topics={n_topics}."
            )
        _check_room(n_topics, self.seeds_["topic"].count())
        resized = copy(self).set_params(n_topics=n_topics)
        resized._cut(n_topics, self.seeds_.select("seed", "missing_words").rows())
        resized._set_sizes(self.ladder_.sizes(resized.inner_.topic))
        return resized

    def tree(self, n_words: int = 5) -> pl.DataFrame:
        """Return a row for each branch of the tree, from the root down to the inner topics.

        A branch is a topic of every model from ``resize(first_at)`` to ``resize(last_at)``.
        ``topic`` is the present topic in which it lies, or null for a branch that joins several.
        """
        check_is_fitted(self)
        table, inside = self.ladder_.branches()
        counts = (inside * self.inner_.tokens) @ self.inner_.components
        topic_word = telling(counts, self.inner_.word_weights)
        # Words are ranked against the whole collection, which is the root.
        words = top_words(topic_word, self.vocabulary_, np.eye(1, len(table))[0], n_words)
        topics = [set(self.inner_.topic[leaves].tolist()) for leaves in inside]
        return table.with_columns(
            topic=pl.Series(
                [min(own) if len(own) == 1 else None for own in topics], dtype=pl.Int64
            ),
            words=pl.Series([", ".join(row) for row in words]),
        )

    def _fit(self, counts: Counts, corpus: Corpus, y: Any, **options: Any) -> None:
        words, wording = self._main_counts(counts), None
        if corpus.kind == "texts" and words.nnz:
            wording = read_wording(words, lambda: self.pipeline_._spelled(corpus))
        super()._fit(counts, corpus, y, wording=wording, **options)

    def _fit_blocks(  # type: ignore[override]
        self,
        counted: Counted,
        y: Any,
        embeddings: Any = None,
        checkpoint: Any = None,
        wording: Wording | None = None,
    ) -> None:
        if checkpoint is not None:
            raise InputError("TopicModel makes too few passes to resume; leave out the checkpoint.")
        blocks, rng = main_blocks(counted), make_rng(self.random_state)
        vectors = None if embeddings is None else read_embeddings(embeddings, counted.n_rows)
        seeds = read_seeds(self.seeds, self.pipeline_, self.vocabulary_)
        wishes = self._wishes(blocks, seeds)

        def search(counts: Counts, rows: Ints, share: float) -> Themes:
            own = None if vectors is None else vectors[rows]
            outside = outside_vectors(counts, self.vocabulary_, own, self.correlations)
            size = wishes.min_size and math.ceil(wishes.min_size * share)
            runs = None if wording is None else wording.runs(counts, rows)
            themes = find_themes(
                counts, replace(wishes, outside=outside, min_size=size, runs=runs), rng, self.n_jobs
            )
            return themes._replace(smallest_visible=round(themes.smallest_visible / share))

        with progress_bar("Looking for themes", None, show=self.verbose):
            found = survey(blocks, search, max(wishes.n_topics or 1, len(seeds)))
        documents = Documents.of(found.training, n_jobs=self.n_jobs)
        fit, themes = fit_inner_topics(documents, found.themes, wishes, rng, verbose=self.verbose)
        self.history_, self.document_prior_ = fit.history, DocumentPrior()
        self.inner_ = InnerTopics(
            fit.state.topic_word,
            np.maximum(fit.state.n_t, 1e-9).astype(np.float32),
            np.arange(fit.state.n_topics),
            themes.word_weights,
            found.passages,
        )
        self.ladder_ = measure_ladder(themes, self.inner_, blocks, wishes.seeds, self.n_jobs)
        self._cut(
            self._final_number(themes, wishes),
            [(seed.name, ", ".join(seed.missing)) for seed in seeds],
        )
        self.copies_ = copy_table(found.originals)
        self.passages_ = passage_table(found.passages, blocks, self.vocabulary_)
        self.smallest_visible_ = themes.smallest_visible
        self._warn_of_limits(themes)

    def _wishes(self, blocks: Blocks, seeds: Sequence[Seed]) -> Wishes:
        n_documents = sum(blocks.map(lambda b: int(np.count_nonzero(np.diff(b.counts.indptr)))))
        if not n_documents:
            raise InputError("No document has a word in its main modality; check the input.")
        n_topics = size = None
        if not isinstance(self.n_topics, str):
            n_topics = check_size(self.n_topics, n_documents, len(self.vocabulary_))
            _check_room(n_topics, sum(len(seed.columns) > 0 for seed in seeds))
        if self.min_topic_size is not None:
            size = whole_number("min_topic_size", self.min_topic_size)
        forms = word_forms(self.vocabulary_) if self.pipeline_.kind_ == "texts" else None
        return Wishes(n_topics, size, [seed.columns for seed in seeds], forms=forms)

    def _final_number(self, themes: Themes, wishes: Wishes) -> int:
        """Inference moves a few documents, so a number of our choosing is checked against it."""
        n_topics, n_seeds = themes.n_topics, len(set(themes.seeds[themes.seeds >= 0]))
        while wishes.n_topics is None and n_topics > max(1, n_seeds):
            if not self.ladder_.too_small(n_topics, wishes.min_size or 1):
                break
            n_topics -= 1
        return n_topics

    def _cut(self, n_topics: int, seeds: Iterable[tuple[str, str]]) -> None:
        self.inner_ = replace(self.inner_, topic=self.ladder_.topics(n_topics))
        self.components_ = self.inner_.topic_components()
        self.seeds_ = seed_table(seeds, self.ladder_, self.inner_.topic)

    def _warn_of_limits(self, themes: Themes) -> None:
        least = self.min_topic_size
        if not themes.above_chance:
            advice = "there is one topic" if self.n_topics_ == 1 else "the topics may be arbitrary"
            warn(f"The words of these documents go together no more than by chance, so {advice}.")
        elif least and least < themes.smallest_visible:
            warn(
                f"Themes of under {themes.smallest_visible} documents cannot be told from chance "
                f"here, although min_topic_size is {least}."
            )
        if small := self.ladder_.too_small(self.n_topics_, least or 1):
            what = f"under min_topic_size={least} documents" if least else "no document"
            warn(f"These topics have {what}; ask for fewer: {', '.join(map(str, small))}.")

    def _infer(self, counts: Counts) -> Floats:
        return self.inner_.shares(self._main_counts(counts), self.n_jobs)

    def _own_counts(self, counts: Counts) -> Counts:
        # A footer would otherwise make its documents typical, alike, and twins across topics.
        return self.inner_.passages.removed_from(self._main_counts(counts), trace=PASSAGE_TRACE)

    def _undamped_components(self) -> Floats:
        counts = self.inner_.topic_counts()
        return counts / counts.sum(axis=1, keepdims=True)

    def _given_names(self) -> dict[int, str]:
        return dict(self.seeds_.drop_nulls("topic").select("topic", "seed").rows())

    def _check_stored(self) -> None:
        super()._check_stored()
        require(isinstance(self.inner_, InnerTopics), "it has no inner topics")
        n_inner = len(self.inner_.topic)
        check_distributions(self.inner_.components, (n_inner, len(self.vocabulary_)))
        require(self.inner_.topic.max() + 1 == self.n_topics_, "its inner topics do not agree")
        shape = (n_inner, 1 + len(self.seeds_), n_inner)
        require(self.ladder_.tallies.shape == shape, "its tree does not fit its topics")
        require_table(self.seeds_, "seeds", SEED_COLUMNS)
        require(not any(self.seeds_.drop("topic").null_count().row(0)), "its seeds are damaged")
        require_table(self.copies_, "copies", {})
        require_table(self.passages_, "passages", {"documents": pl.Int64, "words": pl.String})
        require_number(self.smallest_visible_, "smallest size", int)


def _check_room(n_topics: int, n_seeds: int) -> None:
    if n_topics < n_seeds:
        raise InputError(f"{n_seeds} seeds need at least {n_seeds} topics, not {n_topics}.")
