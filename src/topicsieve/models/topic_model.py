"""The default model, which keeps small themes."""

import math
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
import polars as pl

from topicsieve.arguments import whole_number
from topicsieve.arrays import Counts, Floats, Ints
from topicsieve.corpus import TextPipeline
from topicsieve.correlations.word_correlations import WordCorrelations
from topicsieve.engine.blocks import Blocks, TrainingDocuments
from topicsieve.engine.inference import DocumentPrior
from topicsieve.errors import InputError, warn
from topicsieve.models.base import TopicEstimator, fit_method
from topicsieve.models.counting import ModelInput
from topicsieve.models.fit_warnings import TOO_SMALL, FitWarning
from topicsieve.models.inner_fit import fit_inner_topics
from topicsieve.models.outside import outside_vectors, read_embeddings
from topicsieve.models.seed_topics import (
    SEED_COLUMNS,
    Seed,
    read_seeds,
    seed_table,
    seed_warnings,
    warn_of_missing_words,
)
from topicsieve.models.settings import check_size, make_rng
from topicsieve.progress import progress_bar
from topicsieve.storage.checks import check_distributions, require, require_number, require_table
from topicsieve.tables.topics import top_words
from topicsieve.themes.forms import word_forms
from topicsieve.themes.inner import PASSAGE_TRACE, InnerTopics, telling
from topicsieve.themes.ladder import Ladder, measure_ladder
from topicsieve.themes.repeats import copy_table, passage_table
from topicsieve.themes.sampling import Survey, survey
from topicsieve.themes.search import Themes, Wishes, find_themes
from topicsieve.themes.wording import Wording, read_wording


class TopicModel(TopicEstimator):
    """Topics of their natural sizes, from a theme that fills the collection to one of 20 texts.

    Documents are gathered into many small groups by their neighbours. Each group becomes an inner
    topic, and a tree joins the inner topics into topics. Topics are numbered by size.

    Parameters
    ----------
    n_topics : int or "auto", default "auto"
        The number of topics. "auto" gives as many as are clearly unlike, up to 50.
    min_topic_size : int, optional
        The fewest documents that make a topic. Smaller groups join their nearest topic, and the
        search looks closer if it must to see this size.
    seeds : dict of str to str or list of str, optional
        Names for topics that must exist, each with a few of its words.
    correlations : WordCorrelations, optional
        Fitted correlations, which tell what words mean beyond this collection.
    pipeline : TextPipeline, optional
        How texts become counts.
    random_state : int, numpy Generator or RandomState, optional
        The same int gives the same topics, in whatever order the rows come.
    n_jobs : int, optional
        The number of threads. The default is one for each core.
    verbose : bool, default False
        Show progress.

    Attributes
    ----------
    n_topics_ : int
    inner_ : InnerTopics
        The inner topics' ``components``, and the ``topic`` of each.
    seeds_ : polars.DataFrame
        A row for each ``seed``: its ``topic``, whether it ``held``, the topic's ``documents``,
        the documents ``with_seed_words``, how many of those it ``captured``, and ``missing_words``.
    copies_ : polars.DataFrame
        The ``row`` of each document that counted as a copy, and the row it is a ``copy_of``.
    passages_ : polars.DataFrame
        The ``words`` of each piece of boilerplate that was discounted, and its ``documents``.
        These are not the passages into which ``passage_length`` cuts long texts.
    smallest_visible_ : int
        A theme of fewer distinct documents has probably gone unseen.
    above_chance_ : bool
        Whether the words go together more than by chance. If not, the topics may be arbitrary.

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
        state=(
            "inner", "ladder", "seeds", "copies", "passages", "smallest_visible", "above_chance",
        ),
    )  # fmt: skip

    inner_: InnerTopics
    ladder_: Ladder
    above_chance_: bool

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

    @fit_method
    def fit(self, X: Any, y: Any = None, *, embeddings: Any = None, client: Any = None) -> Self:
        """Learn the topics.

        Parameters
        ----------
        X : texts, token lists, matrix, Corpus, StoredCorpus, ClusterCorpus or Path
        y : ignored
        embeddings : array of shape (n_documents, n_dimensions), optional
            Vectors from any encoder, which help to find each document's neighbours. The topics
            remain distributions over words, and `transform` needs no vectors.
        client : distributed.Client, optional
            Run the passes over the collection on its workers.

        Returns
        -------
        self
        """
        # Count the words, and check what was asked against them.
        data = self._count_training(X, client)
        blocks, rng = data.main_blocks(), make_rng(self.random_state)
        vectors = None if embeddings is None else read_embeddings(embeddings, data.n_rows)
        seeds = read_seeds(self.seeds, self.pipeline_)
        warn_of_missing_words(seeds)
        wishes = self._search_settings(blocks, seeds)

        # Gather the documents into many small groups, and join those into a tree.
        found = self._search(blocks, wishes, self._character_ngrams(data), vectors, rng)

        # Turn each group into an inner topic by a few passes of EM.
        documents = TrainingDocuments.of(found.training, n_jobs=self.n_jobs)
        result, themes = fit_inner_topics(
            documents, found.themes, wishes, rng, verbose=self.verbose
        )
        self.history_, self.document_prior_ = result.history, DocumentPrior()
        self.inner_ = InnerTopics(
            result.state.topic_word,
            np.maximum(result.state.n_t, 1e-9).astype(np.float32),
            np.arange(result.state.n_topics),
            themes.word_weights,
            found.passages,
        )

        # Measure the sizes of every cut of the tree, and take one cut as the topics.
        self.ladder_ = measure_ladder(themes, self.inner_, blocks, wishes.seeds, self.n_jobs)
        self._cut(
            self._choose_n_topics(themes, wishes),
            [(seed.name, ", ".join(seed.missing)) for seed in seeds],
        )

        # Record what the search saw, and describe the topics.
        self.copies_ = copy_table(found.originals)
        self.passages_ = passage_table(found.passages, blocks, self.vocabulary_)
        self.smallest_visible_ = themes.smallest_visible
        self.above_chance_ = bool(themes.above_chance)
        self._warn_of_limits()
        del found, documents, result, themes, blocks  # The last inference needs the memory.
        self._describe_topics(data)
        return self

    @property
    def n_topics_(self) -> int:
        return len(self.components_)

    def resize(self, n_topics: int) -> Self:
        """Return a model with fewer or more topics, by cutting the tree elsewhere.

        Nothing is fitted again, and this model stays as it is.

        Parameters
        ----------
        n_topics : int
            From 1, or the number of seeds, to the number of inner topics.

        Returns
        -------
        TopicModel
        """
        self._require_fitted()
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
        resized._set_names()
        return resized

    def tree(self, n_words: int = 5) -> pl.DataFrame:
        """Return the tree that joins the inner topics into topics.

        Parameters
        ----------
        n_words : int, default 5
            The number of words to list for each branch.

        Returns
        -------
        polars.DataFrame
            A row for each ``branch`` from the root down, with its ``parent``, ``share``,
            ``documents`` and ``words``. It is a topic of every model from ``resize(first_at)`` to
            ``resize(last_at)``. ``topic`` is the present topic in which it lies, or null for a
            branch that joins several.
        """
        self._require_fitted()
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

    def stripped(self) -> Self:
        """Return a copy that infers the same but saves smaller: no correlations, no baseline."""
        stripped = copy(self)
        stripped.correlations = stripped.baseline_ = None
        return stripped

    def infer(self, counts: Counts) -> Floats:
        return self.inner_.shares(self.main_counts(counts), self.n_jobs)

    def content_counts(self, counts: Counts) -> Counts:
        # A shared footer would otherwise make documents of different topics look alike.
        return self.inner_.passages.removed_from(self.main_counts(counts), trace=PASSAGE_TRACE)

    def word_probabilities(self) -> Floats:
        counts = self.inner_.topic_counts()
        return counts / counts.sum(axis=1, keepdims=True)

    def given_names(self) -> dict[int, str]:
        return dict(self.seeds_.drop_nulls("topic").select("topic", "seed").rows())

    # The steps of a fit, in their order.

    def _search_settings(self, blocks: Blocks, seeds: Sequence[Seed]) -> Wishes:
        """Check the settings against the documents, and return them as the search takes them."""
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

    def _character_ngrams(self, data: ModelInput) -> Wording | None:
        """Return the character n-grams of texts in memory, if they are short enough to need any."""
        corpus = data.corpus
        if corpus is None or data.counts is None or corpus.kind != "texts":
            return None
        words = self.main_counts(data.counts)
        return read_wording(words, lambda: self.pipeline_.normalise(corpus)) if words.nnz else None

    def _search(
        self,
        blocks: Blocks,
        wishes: Wishes,
        ngrams: Wording | None,
        embeddings: Floats | None,
        rng: np.random.Generator,
    ) -> Survey:
        """Search the distinct documents for themes, or a sample of them if they are many."""

        def search_sample(counts: Counts, rows: Ints, share: float) -> Themes:
            sampled = None if embeddings is None else embeddings[rows]
            settings = replace(
                wishes,
                outside=outside_vectors(counts, self.vocabulary_, sampled, self.correlations),
                min_size=wishes.min_size and math.ceil(wishes.min_size * share),
                runs=None if ngrams is None else ngrams.runs(counts, rows),
            )
            themes = find_themes(counts, settings, rng, self.n_jobs)
            return themes._replace(smallest_visible=round(themes.smallest_visible / share))

        with progress_bar("Looking for themes", None, show=self.verbose):
            return survey(blocks, search_sample, max(wishes.n_topics or 1, len(wishes.seeds)))

    def _choose_n_topics(self, themes: Themes, wishes: Wishes) -> int:
        """Return the search's number of topics, lowered under "auto" until none is too small.

        Inference moves a few documents, so a topic may end smaller than its group was.
        """
        n_topics, n_seeds = themes.n_topics, len(set(themes.seeds[themes.seeds >= 0]))
        while wishes.n_topics is None and n_topics > max(1, n_seeds):
            if not self.ladder_.too_small(n_topics, wishes.min_size or 1):
                break
            n_topics -= 1
        return n_topics

    def _cut(self, n_topics: int, seeds: Iterable[tuple[str, str]]) -> None:
        """Set the topics from a cut of the tree. ``seeds`` is as `seed_table` takes it."""
        self.inner_ = replace(self.inner_, topic=self.ladder_.topics(n_topics))
        self.components_ = self.inner_.topic_components()
        self.seeds_ = seed_table(seeds, self.ladder_, self.inner_.topic)

    def _warn_of_limits(self) -> None:
        if limit := self._search_limit():
            warn(limit.message)
        small, size = self._small_topics()
        if small:
            warn(f"These topics have {size}; ask for fewer: {', '.join(map(str, small))}.")

    def _derived_warnings(self) -> list[FitWarning]:
        small, size = self._small_topics()
        return [
            *filter(None, [self._search_limit()]),
            *seed_warnings(self.seeds_),
            *(FitWarning(t, TOO_SMALL, f"It has {size}; ask for fewer topics.") for t in small),
        ]

    def _search_limit(self) -> FitWarning | None:
        """Return a warning if the documents could not show what was asked of them."""
        if not self.above_chance_:
            result = "there is one topic" if self.n_topics_ == 1 else "the topics may be arbitrary"
            cause = "The words of these documents go together no more than by chance"
            return FitWarning(None, "may be arbitrary", f"{cause}, so {result}.")
        if self.min_topic_size and self.min_topic_size < self.smallest_visible_:
            return FitWarning(
                None,
                "small themes unseen",
                f"Themes of under {self.smallest_visible_} documents cannot be told from chance "
                f"here, although min_topic_size is {self.min_topic_size}.",
            )
        return None

    def _small_topics(self) -> tuple[list[int], str]:
        """Return the topics that are too small, and a phrase for their size."""
        least = self.min_topic_size
        size = f"under min_topic_size={least} documents" if least else "no document"
        return self.ladder_.too_small(self.n_topics_, least or 1), size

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
        require(isinstance(self.above_chance_, bool), "its warnings are damaged")


def _check_room(n_topics: int, n_seeds: int) -> None:
    if n_topics < n_seeds:
        raise InputError(f"{n_seeds} seeds need at least {n_seeds} topics, not {n_topics}.")
