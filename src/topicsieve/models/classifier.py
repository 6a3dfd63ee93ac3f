"""The default classifier."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, Literal, Self

import numpy as np

from topicsieve.arguments import non_negative, whole_number
from topicsieve.arrays import Bools, Counts, Floats, Ints
from topicsieve.classification.blend import Blend, log_probabilities
from topicsieve.classification.calibration import Calibration
from topicsieve.classification.committee import TERM_PARTS, Committee, Evidence
from topicsieve.classification.folds import assign_folds
from topicsieve.classification.held_out import HeldOut
from topicsieve.classification.reader import Reader, read
from topicsieve.classification.selection import Choice, Trials, choose, held_out_logits
from topicsieve.classification.terms import Reading
from topicsieve.classification.topic_trials import TopicTrials
from topicsieve.corpus import Corpus, TextPipeline, TokenStream
from topicsieve.corpus.languages import stop_list
from topicsieve.correlations.unknown import METHODS, StandIns, UnknownWords, check_method
from topicsieve.correlations.word_correlations import WordCorrelations
from topicsieve.errors import InputError
from topicsieve.kernels.blas import one_blas_thread
from topicsieve.kernels.rows import add
from topicsieve.kernels.threads import thread_map
from topicsieve.models.base import fit_method
from topicsieve.models.class_labels import ClassWeight
from topicsieve.models.counting import as_blocks
from topicsieve.models.labelled import ClassTopicModel
from topicsieve.models.settings import make_rng
from topicsieve.progress import progress_bar
from topicsieve.regularizers import QuadraticPrior
from topicsieve.storage.checks import require

# The strengths that v="auto" tries. The prior helps on short texts and can hurt on long ones.
_STRENGTHS = (0.0, 0.1, 0.5)
# With more labelled words than this for the average class, the topics, their prior and stand-ins
# for unknown words add nothing to the other parts, and are not tried unless they are asked for.
_SCARCE_WORDS = 5000
# The training text's own word vectors help if this share of it has no label, or from so many
# documents in all and for the average class.
_UNLABELLED_SHARE = 0.1
_MANY_DOCUMENTS, _MANY_IN_CLASS = 1200, 100


class TopicClassifier(ClassTopicModel):
    """Label documents by their words, their topics and the company that their words keep.

    It blends a linear SVM and naive Bayes on words, stems and pairs of words. Where labelled text
    is scarce, the topics of `DiscLDA` vote too. So does an SVM on word vectors, which come from
    ``correlations``, and from the training text if it is large or partly without labels. The blend
    and the "auto" settings are chosen by cross-validation within the training data, which also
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

    _schema = ClassTopicModel._schema.extend(
        "topic_classifier",
        arguments=(
            "correlations", "class_weight", "v", "unknown_words", "n_class_topics",
            "n_shared_topics", "cv", "pipeline", "random_state", "n_jobs", "verbose",
        ),
        state=(
            "reader", "committee", "topic_part", "v", "unknown_words", "cv_results", "part_weights",
            "held_out",
        ),
    )  # fmt: skip

    def __init__(
        self,
        *,
        correlations: WordCorrelations | None = None,
        class_weight: ClassWeight = None,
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

    def default_pipeline(self) -> TextPipeline:
        # "When" and "where" tell short requests apart, and pairs of words are counted anyway.
        return TextPipeline(stop_words=None, min_df=0, phrases=False)

    @fit_method
    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from documents in memory and their labels, some of which may be missing."""
        data = self._count_training(X, keep_tokens=True)
        corpus, counts = data.corpus, data.counts
        if corpus is None or counts is None:
            raise InputError(f"{type(self).__name__} needs its documents in memory; pass a Corpus.")
        reading, data.tokens = read(self.pipeline_, corpus, data.tokens), None
        codes = self._read_labels(y, np.diff(counts.indptr))
        rows, codes = np.flatnonzero(codes >= 0), codes[codes >= 0]
        rng, labelled = make_rng(self.random_state), counts[rows]
        folds = assign_folds(codes, whole_number("cv", self.cv, least=2), rng)
        parts = [np.flatnonzero(folds == fold) for fold in range(max(folds.max(), 0) + 1)]
        seed = int(rng.integers(2**63))
        scarce = float(labelled.data.sum()) < _SCARCE_WORDS * len(self.classes_)
        methods = self._methods(corpus, scarce)
        topic_trials = self._topic_trials(self._topical(labelled, corpus), codes, seed, scarce)

        def stand_ins(committee: Committee, method: UnknownWords, held: Ints) -> Counts:
            return self._stand_ins_of(committee).counts(reading.stream.take(rows[held]), method)

        # BLAS's threads would compete with ours, and change the last bits.
        with one_blas_thread(), self._side_by_side(2 * len(parts) + 3) as run:
            (self.reader_, evidence), whole, *refits = run(
                partial(self._learn_reader, counts, reading),
                partial(topic_trials.fit_whole, topic_trials.plainest),
                *(partial(topic_trials.fit_fold, *part) for part in enumerate(parts)),
            )
            documents = self.reader_.terms, evidence.take(rows), codes
            trials = Trials(*documents, methods, stand_ins, seed)
            scorers = [partial(trials.score_fold, parts[k], r.votes) for k, r in enumerate(refits)]
            *scores, committee = run(*scorers, trials.fit_committee)
            voters, held = committee.with_words(whole.vote), np.concatenate(parts)
            spreads = trials.spreads(voters)
            choice = choose(scores, codes[held], spreads)
            self.v_, self.unknown_words_ = choice.setting
            if self.v_ != topic_trials.plainest:
                whole = topic_trials.fit_whole(self.v_)
                voters = committee.with_words(whole.vote)
            self._adopt(whole.topics, topic_trials.fitters[self.v_].recipe, whole.history)
            self.topic_blend_ = topic_trials.blend(self.v_, whole.topics, refits)
            self._set_blend(voters, choice, spreads)
            logits = held_out_logits(choice, codes[held], folds[held], spreads, self.n_jobs)
        self._set_held_out(rows[held], codes[held], logits)
        self._describe_topics(data)
        return self

    @contextmanager
    def _side_by_side(self, n_tasks: int) -> Iterator[Callable[..., list[Any]]]:
        """Yield a function that runs tasks in threads, and counts them on the progress bar."""
        with progress_bar("Training", n_tasks, show=self.verbose) as advance:

            def counted(task: Callable[[], Any]) -> Any:
                result = task()
                advance("")
                return result

            yield lambda *tasks: thread_map(counted, tasks, self.n_jobs)

    def _learn_reader(self, counts: Counts, reading: Reading) -> tuple[Reader, Evidence]:
        n_documents = counts.shape[0]
        many = n_documents > max(_MANY_DOCUMENTS, _MANY_IN_CLASS * len(self.classes_))
        unlabelled = n_documents - int(self.class_documents_.sum())
        own = many or unlabelled >= _UNLABELLED_SHARE * n_documents
        return Reader.learn(self.pipeline_, counts, reading, self.correlations, own_vectors=own)

    def _set_blend(self, voters: Committee, choice: Choice, spreads: Floats) -> None:
        weights, self.cv_results_ = choice.blend.weights, choice.table
        self.committee_ = voters.blended(weights)
        self.topic_part_ = Blend(np.zeros(1), choice.blend.bias)
        names = [*(*TERM_PARTS, "topics")[: len(voters.on_terms)], *self.reader_.names]
        shares = weights * spreads / max((weights * spreads).sum(), 1e-30)
        self.part_weights_ = dict(zip(names, shares.tolist(), strict=True))

    def _set_held_out(self, rows: Ints, codes: Ints, logits: Floats) -> None:
        order = np.argsort(rows)
        log_p = log_probabilities(logits[order] + self.class_offsets_)
        best, confidence = log_p.argmax(axis=1), np.exp(log_p.max(axis=1))
        self.held_out_ = HeldOut(self.classes_, rows[order], codes[order], best, confidence)

    def _topical(self, counts: Counts, corpus: Corpus) -> Counts:
        """Drop the stop words. The topics read better so, though the other parts use them."""
        counts = self.main_counts(counts)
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

    def _topic_trials(self, counts: Counts, codes: Ints, seed: int, scarce: bool) -> TopicTrials:
        tried = _STRENGTHS if scarce and self.correlations is not None else _STRENGTHS[:1]
        strengths = tried if self.v == "auto" else (non_negative("v", self.v),)
        if self.correlations is None and any(strengths):
            raise InputError("v is the strength of the correlations; give those too.")
        plain = self._recipe(seed)
        prior = QuadraticPrior(self.correlations, smoothing=plain.beta, name="correlations")
        if self.correlations is not None:
            prior.prepared(self.vocabulary_, counts.T @ np.ones(counts.shape[0]))
        fitters, blocks = {}, as_blocks(counts)
        for v in strengths:
            scaled = copy(prior)
            scaled.strength = 2 * v
            fitters[v] = Calibration(replace(plain, priors=[scaled]) if v else plain, blocks, codes)
        return TopicTrials(fitters, voting=scarce or any(strengths))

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
            counts = self.main_counts(counts if extra is None else add(counts, extra))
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
