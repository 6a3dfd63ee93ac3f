"""The default classifier."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, ClassVar, Literal

import numpy as np
import polars as pl

from topicsieve.arguments import non_negative, whole_number
from topicsieve.arrays import Bools, Counts, Floats, Ints
from topicsieve.classification.blend import Blend, log_probabilities
from topicsieve.classification.class_topics import ClassTopics, Recipe
from topicsieve.classification.committee import TERM_PARTS, Committee
from topicsieve.classification.folds import assign_folds
from topicsieve.classification.held_out import HeldOut
from topicsieve.classification.reader import Reader, read
from topicsieve.classification.selection import FoldResult, Trials, choose, held_out_logits
from topicsieve.classification.terms import Reading
from topicsieve.corpus import Corpus, TextPipeline, TokenStream
from topicsieve.corpus.languages import stop_list
from topicsieve.corpus.tokens import Tokens
from topicsieve.correlations.unknown import METHODS, StandIns, UnknownWords, check_method
from topicsieve.correlations.word_correlations import WordCorrelations
from topicsieve.errors import InputError
from topicsieve.kernels.blas import one_blas_thread
from topicsieve.kernels.rows import add
from topicsieve.kernels.threads import thread_map
from topicsieve.models.labelled import ClassTopicModel
from topicsieve.models.settings import make_rng
from topicsieve.progress import progress_bar
from topicsieve.regularizers import QuadraticPrior
from topicsieve.storage.records import require

# The strengths that v="auto" tries. The prior helps on short texts and can hurt on long ones.
_STRENGTHS = (0.0, 0.1, 0.5)
# With more labelled words than this for the average class, the topics, their prior and stand-ins
# for unknown words add nothing to the other parts, and are not tried unless they are asked for.
_SCARCE_WORDS = 5000
# Word vectors from the training text help once it is so many times the labelled documents.
_OWN_VECTORS_RATIO = 2


class TopicClassifier(ClassTopicModel):
    """Label documents by their words, their topics and the company that their words keep.

    It blends a linear SVM and naive Bayes on words, stems and pairs of words. Where labelled text
    is scarce, the topics of `DiscLDA` vote too. So does an SVM on word vectors, which come from
    ``correlations``, and from the training text if half of it or more has no label. The blend and
    the "auto" settings are chosen by cross-validation within the training data, which also
    calibrates the probabilities.

    Parameters
    ----------
    correlations : a fitted `WordCorrelations`. With few or short texts they help a great deal.
    class_weight : ``"balanced"`` or a dict from label to weight. It multiplies each class's odds.
        Without it the probabilities follow the classes' shares of the training data.
    v : the strength of the correlations' prior on the topics, as in `LDA`.
    unknown_words : "auto", or a method as in `LDA`.
    n_class_topics, n_shared_topics : as in `DiscLDA`.
    cv : the number of folds.
    pipeline : how to read text. The default keeps every word, even stop words.
    verbose : show a progress bar.

    Attributes
    ----------
    held_out_ : a `HeldOut`, with scores by class, the confusion matrix and the mistakes.
    v_, unknown_words_ : the chosen settings.
    cv_results_ : a table of the settings that were tried.
    part_weights_ : a dict of each part's share of the blend.

    Examples
    --------
    >>> texts = ["apple pie", "pear pie", "fast car", "slow car"]
    >>> model = TopicClassifier(random_state=0).fit(texts, ["food", "food", "cars", "cars"])
    >>> model.predict(["apples"]).tolist()
    ['food']
    """

    _stored: ClassVar[tuple[str, ...]] = (
        *ClassTopicModel._stored,
        "reader_", "committee_", "topic_part_", "v_", "unknown_words_", "cv_results_",
        "part_weights_", "held_out_",
    )  # fmt: skip
    _fit_options: ClassVar[tuple[str, ...]] = ()

    def __init__(
        self,
        *,
        correlations: WordCorrelations | None = None,
        class_weight: Mapping[Any, float] | str | None = None,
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

    def _default_pipeline(self) -> TextPipeline:
        # "When" and "where" tell short requests apart, and pairs of words are counted anyway.
        return TextPipeline(stop_words=None, min_df=0, phrases=False)

    def _from_tokens(self, tokens: Tokens, corpus: Corpus) -> dict[str, Any]:
        return {"reading": read(self.pipeline_, corpus, tokens)}

    def _fit(self, counts: Counts, corpus: Corpus, y: Any, **options: Any) -> None:
        codes = self._read_labels(y, np.diff(counts.indptr))
        rng = make_rng(self.random_state)
        folds = assign_folds(codes[codes >= 0], whole_number("cv", self.cv, least=2), rng)
        # BLAS's threads would compete with ours, and change the last bits.
        with one_blas_thread():
            trials = self._trials(
                counts, corpus, options["reading"], codes, int(rng.integers(2**63))
            )
            self._train(trials, np.flatnonzero(codes >= 0), folds)

    def _trials(
        self, counts: Counts, corpus: Corpus, reading: Reading, codes: Ints, seed: int
    ) -> Trials:
        rows = np.flatnonzero(codes >= 0)
        labelled = counts[rows]
        scarce = float(labelled.data.sum()) < _SCARCE_WORDS * len(self.classes_)
        topical, methods = self._topical(labelled, corpus), self._methods(corpus, scarce)
        recipes = self._recipes(topical, seed, scarce)
        own_vectors = len(corpus) >= _OWN_VECTORS_RATIO * len(rows)
        self.reader_, evidence = Reader.learn(
            self.pipeline_, counts, reading, self.correlations, own_vectors=own_vectors
        )

        def stand_ins(committee: Committee, method: UnknownWords, held: Ints) -> Counts:
            return self._stand_ins_of(committee).counts(reading.stream.take(rows[held]), method)

        documents = self.reader_.terms, evidence.take(rows), topical, codes[rows]
        return Trials(
            *documents, recipes, methods, stand_ins, seed, topics_vote=scarce or any(recipes)
        )

    def _topical(self, counts: Counts, corpus: Corpus) -> Counts:
        """Drop the stop words. The topics read better so, though the other parts use them."""
        counts = self._main_counts(counts)
        if corpus.kind != "texts" or self.pipeline_.stop_words is not None:
            return counts
        stop = list(stop_list(self.pipeline_.languages_, None))
        columns = self.pipeline_._lookup.columns(self.pipeline_.main_modality_, stop)
        kept = counts.copy()
        kept.data *= np.isin(kept.indices, columns, invert=True, kind="table")
        kept.eliminate_zeros()
        return kept if kept.nnz else counts

    def _methods(self, corpus: Corpus, scarce: bool) -> list[UnknownWords]:
        if self.unknown_words != "auto":
            check_method(self.unknown_words, self.correlations)
            return [self.unknown_words]
        possible = {
            "sentences": corpus.kind == "texts",
            "neighbours": self.correlations is not None,
        }
        worthwhile = scarce and corpus.kind != "counts"
        return [m for m in METHODS if m == "ignore" or (possible[m] and worthwhile)]

    def _recipes(self, counts: Counts, seed: int, scarce: bool) -> dict[float, Recipe]:
        tried = _STRENGTHS if scarce else _STRENGTHS[:1]
        strengths = tried if self.v == "auto" else (non_negative("v", self.v),)
        plain = self._recipe(seed)
        if self.correlations is None:
            if strengths[0]:
                raise InputError("v is the strength of the correlations; give those too.")
            return {0.0: plain}
        prior = QuadraticPrior(self.correlations, smoothing=plain.beta, name="correlations")
        prior.prepared(self.vocabulary_, counts.T @ np.ones(counts.shape[0]))
        recipes = {}
        for v in strengths:
            scaled = copy(prior)
            scaled.strength = 2 * v
            recipes[v] = replace(plain, priors=[scaled]) if v else plain
        return recipes

    def _train(self, trials: Trials, rows: Ints, folds: Ints) -> None:
        """Cross-validate, and fit the parts to all labelled documents under the chosen setting."""
        parts = [np.flatnonzero(folds == fold) for fold in range(max(folds.max(), 0) + 1)]
        held, codes = np.concatenate(parts), trials.codes
        results, committee, topics, history = self._run_trials(trials, parts)
        voters = trials.voters(committee, topics)
        spreads = trials.spreads(voters)
        choice = choose([result.scores for result in results], codes[held], spreads)
        self.v_, self.unknown_words_ = choice.setting
        if self.v_ != min(trials.recipes):
            topics, history = trials.fit_topics(self.v_)
            voters = trials.voters(committee, topics)
        self._adopt(topics, trials.recipes[self.v_], history)
        fitted = [result.topics[self.v_] for result in results if result.topics]
        self.topic_blend_ = trials.calibration(self.v_).blend(topics, fitted)
        weights, self.cv_results_ = choice.blend.weights, choice.table
        self.committee_ = voters.blended(weights)
        self.topic_part_ = Blend(np.zeros(1), choice.blend.bias)

        names = [*TERM_PARTS, *["topics"] * trials.topics_vote, *self.reader_.names]
        shares = weights * spreads / max((weights * spreads).sum(), 1e-30)
        self.part_weights_ = dict(zip(names, shares.tolist(), strict=True))
        logits = held_out_logits(choice, codes[held], folds[held], spreads, self.n_jobs)
        logits += self.class_offsets_
        log_p, held = log_probabilities(logits)[np.argsort(held)], np.sort(held)
        best, confidence = log_p.argmax(axis=1), np.exp(log_p.max(axis=1))
        self.held_out_ = HeldOut(self.classes_, rows[held], codes[held], best, confidence)

    def _run_trials(
        self, trials: Trials, parts: Sequence[Ints]
    ) -> tuple[list[FoldResult], Committee, ClassTopics, pl.DataFrame]:
        """Fit the whole and score the folds, side by side."""
        tasks: list[Callable[[], Any]] = [partial(trials.fit_topics, min(trials.recipes))]
        # Topics that do not vote serve only ``transform``, and one fold calibrates that.
        tasks += [partial(trials.score_fold, held, with_topics=held is parts[0]) for held in parts]
        tasks.append(trials.fit_committee)
        with progress_bar("Training", len(tasks), show=self.verbose) as advance:

            def run(task: Callable[[], Any]) -> Any:
                result = task()
                advance("")
                return result

            (topics, history), *results, committee = thread_map(run, tasks, self.n_jobs)
        return results, committee, topics, history

    def _logits(self, corpus: Corpus) -> tuple[Floats, Bools]:
        return self._reading_logits(read(self.pipeline_, corpus))

    def _stream_logits(self, stream: TokenStream) -> tuple[Floats, Bools]:
        return self._reading_logits(Reading(stream))

    def _reading_logits(self, reading: Reading) -> tuple[Floats, Bools]:
        terms, evidence, extra = self.reader_.terms, self.reader_.evidence(reading), None
        if self.unknown_words_ != "ignore":
            extra = self._stand_ins.counts(reading.stream, self.unknown_words_)
            evidence = evidence.plus(extra, terms)
        (logits, *others), known = self.committee_.scores(terms, evidence)
        for scores in (*others, self.topic_part_.bias.astype(np.float32)):
            logits += scores
        # A fit folds the topics' vote into the committee, but the format lets it stand apart.
        if weight := self.topic_part_.weights.item():
            counts = reading.counts(terms.edges[0])
            counts = self._main_counts(counts if extra is None else add(counts, extra))
            logits += weight * self._class_topics.fit_documents(counts, self.n_jobs).scores
        return logits, known

    @cached_property
    def _stand_ins(self) -> StandIns:
        return self._stand_ins_of(self.committee_)

    def _stand_ins_of(self, committee: Committee) -> StandIns:
        words = self.pipeline_.vocabulary_
        return StandIns(words, committee.scales[: len(words)] > 0, self.correlations)

    def _check_stored(self) -> None:
        super()._check_stored()
        committee, reader, n_classes = self.committee_, self.reader_, len(self.classes_)
        check_method(self.unknown_words_, self.correlations)
        require(reader.terms.edges[0] == len(self.pipeline_.vocabulary_), "its terms do not agree")
        require(reader.terms.edges[2] == len(committee.scales), "its terms do not agree")
        widths = [len(meaning.centre) for meaning in reader.meanings]
        require([len(p.weights) for p in committee.on_places] == widths, "its vectors do not agree")
        shapes = {part.bias.shape for part in (*committee.on_terms, *committee.on_places)}
        require(shapes == {self.topic_part_.bias.shape} == {(n_classes,)}, "its classes differ")
        require(np.array_equal(self.held_out_.classes, self.classes_), "its classes differ")
