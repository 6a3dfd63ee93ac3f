"""DiscLDA (Lacoste-Julien, Sha and Jordan, 2008): topics that belong to classes.

There are L topics. A document of class c has a theta of only K entries, called *slots* here. The
class's L x K *map*, which the paper calls its transform T, says which topics each slot stands for.
In the fixed block map a slot is one of the class's own topics or one of the shared ones.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from scipy import sparse

from topicsieve.arrays import Bools, Counts, Floats, Ints, damped, row_sums, with_values
from topicsieve.classification.class_blocks import training_blocks
from topicsieve.engine.blocks import Blocks, LocalBlocks, TrainingDocuments, whole_block
from topicsieve.engine.checkpoints import Checkpoint
from topicsieve.engine.em import Budget, random_start, run_em
from topicsieve.kernels.classes import infer_classes
from topicsieve.kernels.em import TINY
from topicsieve.kernels.simd import LANES
from topicsieve.kernels.threads import row_ranges, thread_count, thread_map
from topicsieve.regularizers import Regularizer, SmoothPhi, SmoothTheta

# Topics that are held to classes settle at once, and further passes classify worse.
BUDGET = Budget(max_iter=10, doc_iter=5, tol=0)
# Updates of a document's slots under each class. More change no decision.
_DOCUMENT_ITER = 10
# With more classes than this, scores alone get fewer updates in proportion, and at least one.
# Theta is then still rough, but ranks the classes as accurately.
_FEW_CLASSES = 16
# Counts in one thread's task.
_TASK_ENTRIES = 30_000


class ClassInference(NamedTuple):
    """The result of inferring some documents' theta under every class."""

    likelihoods: Floats  # Documents x classes: log p(words, theta | class), up to a constant.
    theta: Floats  # Documents x slots x classes.
    counts: Counts  # What was fitted: the damped counts of the words that the topics know.
    lengths: Floats

    @property
    def scores(self) -> Floats:
        """Documents x classes. Words are not independent, so these grow as the length's root."""
        relative = self.likelihoods - self.likelihoods.mean(axis=1, keepdims=True)
        return relative / np.sqrt(np.maximum(self.lengths, 1))[:, None]


@dataclass(frozen=True)
class ClassTopics:
    """Fitted topics, and each class's map onto them.

    Attributes
    ----------
    topic_word : ndarray of shape (n_topics, n_words)
    maps : ndarray of shape (n_classes, n_topics, n_slots)
    seen : ndarray of shape (n_words,)
        Whether a training document had the word. Others are ignored.
    alpha : float
        The Dirichlet prior on theta.
    damp : bool
        Whether a count is read as ``1 + log(count)``.
    """

    topic_word: Floats
    maps: Floats
    seen: Bools
    alpha: float
    damp: bool

    def infer(
        self, counts: Counts, n_jobs: int | None, *, keep_theta: bool = False
    ) -> ClassInference:
        """Infer each document as if it were of each class. Theta is large: empty unless kept."""
        n_documents, (n_classes, _, n_slots) = counts.shape[0], self.maps.shape
        values = (damped(counts.data) if self.damp else counts.data) * self.seen[counts.indices]
        counts = with_values(counts, values)
        psi, n_iter = self.slot_words, _DOCUMENT_ITER
        if n_classes > _FEW_CLASSES and not keep_theta:
            n_iter = max(1, n_iter * _FEW_CLASSES // n_classes)
        theta = np.empty((n_documents * keep_theta, *psi.shape[1:]), np.float32)
        likelihoods = np.zeros((n_documents, psi.shape[2]))

        def work(span: tuple[int, int]) -> None:
            rows, ratios = slice(*span), np.empty(n_slots * LANES, np.float32)
            cells = counts.indptr[span[0] : span[1] + 1], counts.indices, counts.data
            own = theta[rows] if keep_theta else np.empty((1, *psi.shape[1:]), np.float32)
            infer_classes(*cells, psi, float(self.alpha), n_iter, own, likelihoods[rows], ratios)

        thread_map(work, row_ranges(counts.indptr, _TASK_ENTRIES), n_jobs)
        lengths = row_sums(counts)
        return ClassInference(likelihoods[:, :n_classes], theta[:, :, :n_classes], counts, lengths)

    def topic_shares(self, fit: ClassInference, probabilities: Floats) -> Floats:
        """Return ``sum_c p(c|d) map_c theta_dc``, documents x topics; zeros for an empty one."""
        weights = (probabilities * (fit.lengths > 0)[:, None]).astype(np.float32)
        flat = (fit.theta * weights[:, None, :]).reshape(len(weights), self._gather.shape[1])
        return np.ascontiguousarray((self._gather @ flat.T).T)

    def word_scores(self) -> Floats:
        """Return words x classes: log p(word | class) with even slots, less the word's mean."""
        logs = np.log(np.maximum(sparse.csr_matrix(self.maps.mean(axis=2)) @ self.topic_word, TINY))
        return ((logs - logs.mean(axis=0)) * self.seen).T

    @cached_property
    def slot_words(self) -> Floats:
        """Words x slots x classes, with the first classes repeated to fill whole vectors."""
        n_classes, n_topics, n_slots = self.maps.shape
        filled = np.resize(np.arange(n_classes), -(-n_classes // LANES) * LANES)
        maps = self.maps[filled].transpose(2, 0, 1).reshape(-1, n_topics)
        # The order of a sum follows the layout, which differs between a fit and a loaded model.
        phi = np.ascontiguousarray(self.topic_word.T)
        if np.count_nonzero(maps) == len(maps):
            table = phi.take(maps.argmax(axis=1), axis=1)
        else:
            table = np.einsum("wl,sl->ws", phi, maps, order="C")
        return np.maximum(table, TINY, out=table).reshape(len(table), n_slots, len(filled))

    @cached_property
    def _gather(self) -> sparse.csr_matrix:
        return sparse.csr_matrix(self.maps.transpose(1, 2, 0).reshape(self.maps.shape[1], -1))


@dataclass(frozen=True)
class ClassTopicTrainer:
    """The settings with which `ClassTopics` are fitted, under the fixed block map.

    Every fit starts from the same noise, so that on overlapping documents a topic keeps its
    number. A start from an earlier fit would do that too, but would remember its labels.
    """

    n_classes: int
    n_class_topics: int
    n_shared_topics: int
    vocabulary: Sequence[str]
    seed: int
    alpha: float = 0.1
    beta: float = 0.1
    damp: bool = True
    budget: Budget = BUDGET
    priors: Sequence[Regularizer] = ()
    n_jobs: int | None = None

    @cached_property
    def topic_classes(self) -> Ints:
        """The class of each topic, or -1 for a shared one."""
        own = np.repeat(np.arange(self.n_classes), self.n_class_topics)
        return np.append(own, np.full(self.n_shared_topics, -1))

    @cached_property
    def slots(self) -> Ints:
        """Classes x slots: the topics that each class may use, its own first."""
        is_own = self.topic_classes == np.arange(self.n_classes)[:, None]
        usable = is_own | (self.topic_classes < 0)
        return usable.nonzero()[1].reshape(self.n_classes, -1).copy()

    @property
    def n_cells(self) -> int:
        """About how many float32 numbers a fit and its inference hold at their peak."""
        n_topics, n_words = len(self.topic_classes), len(self.vocabulary)
        n_slots = self.n_classes * (self.n_class_topics + self.n_shared_topics)
        # EM holds three tables of topics x words. Inference has slots x words, and the maps.
        return 3 * n_topics * n_words + n_slots * (n_words + 3 * n_topics)

    def sharing_threads(self, n_fits: int) -> Self:
        """Return a trainer with its share of the threads, for several fits side by side."""
        return replace(self, n_jobs=-(-thread_count(self.n_jobs) // n_fits))

    def fit(
        self, counts: Counts | Blocks, codes: Ints, checkpoint: Checkpoint | None = None
    ) -> tuple[ClassTopics, pl.DataFrame]:
        """Run EM with each document held to its class's topics; return them and the history.

        A document whose code is -1 is left out.
        """
        blocks = counts if isinstance(counts, Blocks) else LocalBlocks.of(whole_block(counts))
        training = training_blocks(blocks, codes, self.slots, self.damp)
        documents = TrainingDocuments.of(training, vocabulary=self.vocabulary, n_jobs=self.n_jobs)
        n_topics, seen = len(self.topic_classes), documents.word_counts > 0
        maps = (np.arange(n_topics)[:, None] == self.slots[:, None]).astype(np.float32)
        if not seen.any():  # A fold of very few documents may have no word.
            even = np.full((n_topics, len(seen)), 1 / len(seen), np.float32)
            return ClassTopics(even, maps, seen, self.alpha, self.damp), pl.DataFrame()
        phi = random_start(documents, n_topics, np.random.default_rng(self.seed))
        smoothing = SmoothPhi(tau=self.beta, name="beta"), SmoothTheta(tau=self.alpha, name="alpha")
        regularizers = [*smoothing, *map(copy, self.priors)]
        fit = run_em(documents, phi, regularizers, self.budget, checkpoint=checkpoint)
        return ClassTopics(fit.phi.T, maps, seen, self.alpha, self.damp), fit.history
