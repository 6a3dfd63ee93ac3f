"""The default model, which keeps small themes."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from os import PathLike
from typing import Any, Literal, Self

import numpy as np
import polars as pl

from topicsieve.arguments import whole_number
from topicsieve.arrays import Array, Bools, Counts, Floats, Ints
from topicsieve.corpus import TextPipeline
from topicsieve.correlations.word_correlations import WordCorrelations
from topicsieve.encoders import Encoder, SupportsEncode, load_encoder
from topicsieve.engine.blocks import TrainingDocuments
from topicsieve.engine.inference import TRANSFORM_ITER, DocumentPrior
from topicsieve.errors import InputError, warn
from topicsieve.kernels.threads import in_background
from topicsieve.models.base import TOO_SMALL, FitWarning, TopicEstimator, fit_method
from topicsieve.models.clause_search import among_clauses
from topicsieve.models.counting import ModelInput
from topicsieve.models.inner_fit import fit_inner_topics
from topicsieve.models.seed_topics import (
    SEED_COLUMNS,
    Seed,
    read_seeds,
    seed_table,
    seed_warnings,
    warn_of_missing_words,
)
from topicsieve.models.settings import check_size, make_rng
from topicsieve.models.teachers import SearchInputs, read_embeddings
from topicsieve.naming.choosing import Namer
from topicsieve.naming.gathering import gather_phrases
from topicsieve.naming.phrases import Phrases
from topicsieve.progress import progress_bar
from topicsieve.storage.checks import check_distributions, require, require_number, require_table
from topicsieve.tables.topics import N_WORDS, top_words
from topicsieve.themes import tuning
from topicsieve.themes.cuts import TopicTree, parents
from topicsieve.themes.inner_topics import InnerTopics, damp_frequent_words
from topicsieve.themes.repeats import copy_table
from topicsieve.themes.sampling import Sample, describe_rows, sample_collection
from topicsieve.themes.scraps import settle_tree
from topicsieve.themes.search import SearchResult, SearchSettings, find_themes
from topicsieve.themes.texts import TextSource
from topicsieve.themes.weights import are_phrases

# A smaller budget could not pay for the opening of one text.
MIN_BUDGET = tuning.OPENING_TOKENS[-1]


class TopicModel(TopicEstimator):
    """Topics of their natural sizes, from a theme that fills the collection to one of 20 texts.

    Documents are gathered into many small groups by their neighbours. Each group becomes an inner
    topic, and a tree joins those. A fine cut of the tree gives the subtopics, which hold the rare
    themes, and a coarse cut gives the topics. Topics are numbered by size.

    Parameters
    ----------
    n_topics : int or "auto", default "auto"
        The number of topics. "auto" gives as many as are clearly unlike, up to 50.
    min_topic_size : int, optional
        The fewest documents that make a topic. Smaller groups join their nearest topic, and the
        search looks closer if it must to see this size.
    seeds : dict of str to str or list of str, optional
        Names for topics that must exist, each with a few of its words.
    encoder : None, "auto", str, path or object, default None
        A sentence encoder that teaches the fit what the texts mean. "auto" downloads the default
        one once, for English. Otherwise it is a name on the Hugging Face hub, a folder, or an
        object with ``encode(texts)``. The fitted model does not need it.
    encoder_budget : int, default 180_000
        The most tokens that the encoder reads, however large the collection is.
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
    tree_ : TopicTree
        The tree over the inner topics, which `tree` shows as a table.
    subtopic_of_inner_ : ndarray of shape (n_inner,)
        Each inner topic's subtopic. In a large collection most subtopics are one inner topic.
    name_phrases_ : Phrases or None
        The phrases from which topics are named. Without texts there are none, and a name is a list
        of top words.
    encoder_name_ : str or None
        The encoder that taught the fit, if one did.
    seeds_ : polars.DataFrame
        A row for each ``seed``: its ``topic``, whether it ``held``, the topic's ``documents``,
        the documents ``with_seed_words``, how many of those it ``captured``, and ``missing_words``.
    copies_ : polars.DataFrame
        The ``row`` of each document that counted as a copy, and the row it is a ``copy_of``.
    passages_ : polars.DataFrame
        The ``words`` of each piece of boilerplate that was discounted, and its ``documents``.
        These are not the passages into which ``passage_length`` cuts long texts.
    smallest_visible_ : int
        A theme of fewer distinct documents is unlikely to have a subtopic of its own. A larger one
        may be missed too, if its words are much like another's.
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
            "n_topics", "min_topic_size", "seeds", "encoder", "encoder_budget", "correlations",
            "pipeline", "random_state", "n_jobs", "verbose",
        ),
        state=(
            "inner", "tree", "encoder_name", "seeds", "copies", "passages", "smallest_visible",
            "above_chance", "name_phrases",
        ),
    )  # fmt: skip

    inner_: InnerTopics
    tree_: TopicTree
    name_phrases_: Phrases | None
    encoder_name_: str | None
    above_chance_: bool

    def __init__(
        self,
        n_topics: int | Literal["auto"] = "auto",
        *,
        min_topic_size: int | None = None,
        seeds: Mapping[str, str | Sequence[str]] | None = None,
        encoder: str | PathLike[str] | SupportsEncode | None = None,
        encoder_budget: int = tuning.ENCODER_BUDGET,
        correlations: WordCorrelations | None = None,
        pipeline: TextPipeline | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_topics = n_topics
        self.min_topic_size = min_topic_size
        self.seeds = seeds
        self.encoder = encoder
        self.encoder_budget = encoder_budget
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
            Vectors from any encoder, which teach the fit as ``encoder`` does. A row of zeros is a
            gap. The topics remain distributions over words, and `transform` needs no vectors.
        client : distributed.Client, optional
            Run the passes over the collection on its workers.

        Returns
        -------
        self
        """
        # Count the words, and check what was asked against them.
        data = self._count_training(X, client)
        blocks, rng = data.main_blocks(), make_rng(self.random_state)
        hashes, lengths = describe_rows(blocks)
        seeds = read_seeds(self.seeds, self.pipeline_)
        warn_of_missing_words(seeds)
        settings = self._search_settings(int(np.count_nonzero(lengths)), seeds)
        sources = self._sources(data, hashes, embeddings)

        # Gather the distinct documents, or a sample, into small groups, and join those in a tree.
        collect = partial(
            sample_collection,
            pilot=lambda sample: find_themes(sample, settings, rng, n_jobs=self.n_jobs).start,
            at_least=max(settings.n_topics or 1, len(seeds)),
        )
        collection = collect(blocks, hashes, lengths, texts=sources.texts)
        collection, sources = among_clauses(collection, sources, collect)
        themes = self._search(collection.sample, settings, sources, rng)
        # The phrases for the names are read meanwhile.
        gather = partial(gather_phrases, collection.sample, sources.texts, themes, data.owners)
        gathered = in_background(gather, self.n_jobs)

        # Turn each group into an inner topic by EM.
        documents = TrainingDocuments.of(collection.training, n_jobs=self.n_jobs)
        result, themes = fit_inner_topics(documents, themes, settings, rng, verbose=self.verbose)
        self.history_, self.document_prior_ = result.history, DocumentPrior()
        self.inner_ = InnerTopics(
            components=result.state.topic_word,
            tokens=np.maximum(result.state.n_t, 1e-9).astype(np.float32),
            topic=np.arange(result.state.n_topics),
            word_weights=themes.word_weights,
            passages=collection.sample.distinct.boilerplate,
            word_vectors=themes.word_vectors,
            centroids=themes.centroids,
            gate=themes.gate,
            n_iter=TRANSFORM_ITER if themes.mixed else tuning.INFERENCE_UPDATES,
        )

        # Measure the sizes of every cut of the tree, and take one cut as the topics.
        self.tree_, n_topics = settle_tree(themes, self.inner_, blocks, settings, self.n_jobs)
        self._cut(n_topics, [(seed.name, ", ".join(seed.missing)) for seed in seeds])

        # Record what the search saw, and describe the topics.
        self.encoder_name_ = None if sources.encoder is None else sources.encoder.name
        uses = gathered()
        self.name_phrases_ = None if uses is None else uses.by_topic(self.inner_, self.n_jobs)
        self.copies_ = copy_table(collection.originals)
        self.passages_ = self.inner_.passages.table(blocks, self.vocabulary_)
        self.smallest_visible_ = themes.smallest_visible
        self.above_chance_ = bool(themes.above_chance)
        self._warn_of_limits()
        # The last inference needs the memory.
        del collection, documents, result, themes, blocks, gather, gathered
        self._describe_topics(data)
        return self

    @property
    def n_topics_(self) -> int:
        return len(self.components_)

    @property
    def subtopic_of_inner_(self) -> Ints:
        return self.tree_.subtopics(self.inner_.topic)

    def subtopics(self, n_words: int = 10) -> pl.DataFrame:
        """Return the table of subtopics: the parts of the topics, in which rare themes show.

        There is at most one for every 20 documents, or one for each topic if that is more.

        Parameters
        ----------
        n_words : int, default 10
            The number of words to list for each subtopic.

        Returns
        -------
        polars.DataFrame
            A row for each ``subtopic``, by ``topic`` and then by size, with its ``name``,
            ``documents``, ``share`` and ``words``. ``easy_to_miss`` is its rank, from 1, in the
            short list of those that are rare and unlike the rest, or null.
        """
        self._require_fitted()
        if whole_number("n_words", n_words) == N_WORDS:
            return self.subtopic_table.clone()
        return self._describe_subtopics(n_words)

    @cached_property
    def subtopic_table(self) -> pl.DataFrame:
        """What `subtopics` gives by default. It takes a moment to name them all."""
        return self._describe_subtopics(N_WORDS)

    def _describe_subtopics(self, n_words: int) -> pl.DataFrame:
        subtopic = self.subtopic_of_inner_
        documents, shares, _ = self.tree_.sizes(self.inner_.topic, subtopic)
        shares /= max(shares.sum(), 1e-30)
        counts = self.inner_.topic_counts(subtopic)
        components = damp_frequent_words(counts, self.inner_.word_weights)
        words = top_words(components, self.vocabulary_, shares, n_words)
        rank = {int(s): n for n, s in enumerate(self.tree_.short_list(subtopic, documents), 1)}
        return pl.DataFrame(
            {
                "subtopic": np.arange(len(shares), dtype=np.int64),
                "topic": parents(subtopic, self.inner_.topic).astype(np.int64),
                "name": self._namer.subtopics(subtopic, shares, self.topic_names_),
                "documents": documents.astype(np.int64),
                "easy_to_miss": pl.Series(list(map(rank.get, range(len(shares)))), dtype=pl.Int64),
                "share": shares,
                "words": [", ".join(row) for row in words],
            }
        )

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
        resized._set_sizes(self.tree_.sizes(resized.inner_.topic))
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
        table, inside = self.tree_.branches()
        counts = (inside * self.inner_.tokens) @ self.inner_.components
        topic_word = damp_frequent_words(counts, self.inner_.word_weights)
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
        """Return a copy that infers the same but saves smaller: no teachers, no baseline."""
        stripped = copy(self)
        stripped.encoder = stripped.correlations = stripped.baseline_ = None
        return stripped

    def infer(self, counts: Counts) -> Floats:
        return self.inner_.shares(self.main_counts(counts), self.n_jobs)

    def infer_with_subtopics(self, counts: Counts) -> tuple[Floats, Ints]:
        theta, best = self.inner_.shares_and_best(self.main_counts(counts), self.n_jobs)
        return theta, np.where(best < 0, -1, self.subtopic_of_inner_[best]).astype(np.int64)

    def content_counts(self, counts: Counts) -> Counts:
        # A shared footer would otherwise make documents of different topics look alike.
        return self.inner_.content(self.main_counts(counts))

    def coded(self, counts: Counts) -> Bools:
        if (gate := self.inner_.gate) is None:
            return super().coded(counts)
        return gate.mentioned(self.content_counts(counts), self.inner_.topic)

    def word_probabilities(self) -> Floats:
        counts = self.inner_.topic_counts()
        return counts / counts.sum(axis=1, keepdims=True)

    def name_topics(self, topic_word: Floats, against: Floats, taken: Sequence[str]) -> list[str]:
        return self._namer.distributions(topic_word, against, taken)

    def given_names(self) -> dict[int, str]:
        return dict(self.seeds_.drop_nulls("topic").select("topic", "seed").rows())

    # The steps of a fit, in their order.

    def _search_settings(self, n_documents: int, seeds: Sequence[Seed]) -> SearchSettings:
        """Check the settings against the documents, and return them as the search takes them."""
        if not n_documents:
            raise InputError("No document has a word in its main modality; check the input.")
        n_topics = size = None
        if not isinstance(self.n_topics, str):
            n_topics = check_size(self.n_topics, n_documents, len(self.vocabulary_))
            _check_room(n_topics, sum(len(seed.columns) > 0 for seed in seeds))
        if self.min_topic_size is not None:
            size = whole_number("min_topic_size", self.min_topic_size)
        phrases = are_phrases(self.vocabulary_) if self.pipeline_.kind_ == "texts" else None
        columns, words = [seed.columns for seed in seeds], [seed.words for seed in seeds]
        return SearchSettings(n_topics, size, columns, phrases, words)

    def _sources(self, data: ModelInput, hashes: Array, embeddings: Any) -> SearchInputs:
        """Check and open what the search may read beside the counts."""
        texts = None
        if self.pipeline_.kind_ == "texts":
            if (corpus := data.corpus) is not None:
                texts = TextSource(lambda: iter([corpus]), hashes, self.pipeline_)
            elif data.store is not None:
                texts = TextSource(data.store.batches, hashes, self.pipeline_)
        budget = whole_number("encoder_budget", self.encoder_budget, least=MIN_BUDGET)
        vectors = None if embeddings is None else read_embeddings(embeddings, data.n_rows)
        encoder = self._encoder(texts=texts, has_embeddings=vectors is not None)
        return SearchInputs(self.vocabulary_, texts, encoder, budget, vectors, self.correlations)

    def _encoder(self, *, texts: TextSource | None, has_embeddings: bool) -> Encoder | None:
        """Load the encoder. "auto" gives way to the user's own vectors, and needs prose."""
        if self.encoder == "auto":
            if has_embeddings or not self.pipeline_.has_words_:
                return None
            if texts is not None and texts.are_word_lists():
                warn("The topics come from words alone: the texts are alphabetical lists of words.")
                return None
        elif self.encoder is not None and not self.pipeline_.has_words_:
            raise InputError(
                "An encoder needs words, and this matrix has no vocabulary; pass the texts, or "
                "leave out the encoder."
            )
        return load_encoder(self.encoder, self.pipeline_.languages_, self.n_jobs)

    def _search(
        self,
        sample: Sample,
        settings: SearchSettings,
        sources: SearchInputs,
        rng: np.random.Generator,
    ) -> SearchResult:
        teachers = sources.teachers(sample.distinct, verbose=self.verbose)
        with progress_bar("Looking for themes", None, show=self.verbose):
            return find_themes(
                sample, settings, rng, teachers=teachers, texts=sources.texts, n_jobs=self.n_jobs
            )

    def _cut(self, n_topics: int, seeds: Iterable[tuple[str, str]]) -> None:
        """Set the topics from a cut of the tree. ``seeds`` is as `seed_table` takes it."""
        self.inner_ = replace(self.inner_, topic=self.tree_.topics(n_topics))
        self.components_ = self.inner_.topic_components()
        self.seeds_ = seed_table(seeds, self.tree_, self.inner_.topic)

    def _set_names(self) -> None:
        self.__dict__.pop("subtopic_table", None)
        self.topic_names_ = self._namer.topics(self.topic_shares_, self.given_names())

    @property
    def _namer(self) -> Namer:
        return Namer(self.inner_, self.name_phrases_, self.pipeline_)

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
        return self.tree_.too_small(self.n_topics_, least or 1), size

    def _check_stored(self) -> None:
        super()._check_stored()
        require(isinstance(self.inner_, InnerTopics), "it has no inner topics")
        n_inner = len(self.inner_.topic)
        check_distributions(self.inner_.components, (n_inner, len(self.vocabulary_)))
        require(self.inner_.topic.max() + 1 == self.n_topics_, "its inner topics do not agree")
        shape = (n_inner, 1 + len(self.seeds_), n_inner)
        require(self.tree_.tallies.shape == shape, "its tree does not fit its topics")
        require_table(self.seeds_, "seeds", SEED_COLUMNS)
        require(not any(self.seeds_.drop("topic").null_count().row(0)), "its seeds are damaged")
        require(isinstance(self.encoder_name_, str | None), "its encoder's name is damaged")
        require(isinstance(self.name_phrases_, Phrases | None), "its phrases are damaged")
        if self.name_phrases_ is not None:
            self.name_phrases_.check_fits(n_inner, len(self.vocabulary_))
        require_table(self.copies_, "copies", {})
        require_table(self.passages_, "passages", {"documents": pl.Int64, "words": pl.String})
        require_number(self.smallest_visible_, "smallest size", int)
        require(isinstance(self.above_chance_, bool), "its warnings are damaged")


def _check_room(n_topics: int, n_seeds: int) -> None:
    if n_topics < n_seeds:
        raise InputError(f"{n_seeds} seeds need at least {n_seeds} topics, not {n_topics}.")
