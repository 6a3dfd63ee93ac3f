"""The settings that several models share: checking them, and turning them into the engine's."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np

from topicsieve.arguments import non_negative, whole_number
from topicsieve.arrays import Counts, Floats
from topicsieve.corpus import Corpus, TokenStream
from topicsieve.correlations.unknown_words import StandIns, UnknownWords, check_method
from topicsieve.correlations.word_correlations import WordCorrelations, require_correlations
from topicsieve.engine.blocks import TrainingDocuments
from topicsieve.engine.checkpoints import Checkpoint
from topicsieve.engine.em import Budget
from topicsieve.errors import InputError
from topicsieve.regularizers import QuadraticPrior

# A fit holds about three float32 tables of topics x words: 12 GiB at this limit.
MAX_CELLS = 2**30


@dataclass(frozen=True)
class CorrelationSettings:
    """How `LDA` and `DiscLDA` use word correlations. The fields are their parameters.

    The correlations give a prior on the topics, and stand-ins for unknown words: counts of known
    words that are added to a document in their place.
    """

    correlations: WordCorrelations | None = None
    v: float = 0.0
    absolute_v: bool = False
    fixed_point_steps: int = 1
    unknown_words: UnknownWords | Literal["auto"] = "ignore"

    @classmethod
    def of(cls, model: Any) -> Self:
        """Take the parameters of the same names from a model."""
        return cls(*(getattr(model, field.name) for field in fields(cls)))

    @property
    def method(self) -> UnknownWords:
        """What to do with unknown words, with "auto" resolved."""
        if self.unknown_words == "auto":
            return "ignore" if self.correlations is None else "neighbours"
        check_method(self.unknown_words, self.correlations)
        return self.unknown_words

    def check(self) -> None:
        """Refuse correlations that are not fitted, and a method that needs missing ones."""
        if self.correlations is not None:
            require_correlations(self.correlations)
        check_method(self.method, self.correlations)

    def check_corpus(self, corpus: Corpus) -> None:
        """Refuse documents on which the method for unknown words cannot work."""
        if self.unknown_words == "sentences" and corpus.kind == "counts":
            raise InputError('Counts have no sentences; give texts, or set unknown_words="ignore".')

    def priors(self, beta: Floats | float) -> list[QuadraticPrior]:
        """Return a list of the quadratic prior, or an empty one if the settings ask for none."""
        v = non_negative("v", self.v)
        if v == 0 or self.correlations is None:
            return []
        steps = whole_number("fixed_point_steps", self.fixed_point_steps)
        tau, strength = (v, None) if self.absolute_v else (None, 2 * v)
        arguments = self.correlations, steps, float(np.mean(beta))
        return [QuadraticPrior(*arguments, tau=tau, strength=strength, name="correlations")]

    def replaces_unknown_words(self, corpus: Corpus) -> bool:
        """Tell whether these documents get stand-ins for their unknown words."""
        self.check_corpus(corpus)
        return self.method != "ignore" and corpus.has_words

    def add_stand_ins(self, counts: Counts, stream: TokenStream, stand_ins: StandIns) -> Counts:
        """Return the counts of documents plus the stand-ins for the unknown words of ``stream``."""
        return (counts + stand_ins.counts(stream, self.method)).sorted_indices()


def check_size(n_topics: Any, n_documents: int, n_words: int) -> int:
    """Return the number of topics, if there are enough documents and the model fits in memory."""
    wanted = whole_number("The number of topics", n_topics)
    if n_documents == 1 and wanted > 1:
        raise InputError("Topics cannot be told apart in one sample of text; give more documents.")
    if wanted > n_documents:
        raise InputError(
            f"{wanted:,} topics cannot be learned from {n_documents:,} documents that have words; "
            "ask for fewer topics."
        )
    if wanted * n_words > MAX_CELLS:
        raise InputError(
            f"{wanted:,} topics x {n_words:,} words is over the limit of {MAX_CELLS:,} cells; "
            "ask for fewer topics, or prune the vocabulary with min_df or max_words."
        )
    return wanted


def em_budget(
    max_iter: Any, doc_iter: Any, tol: Any, default: Budget, batch_size: Any = None
) -> Budget:
    """Return the limits of EM, with the model's ``default`` for each setting that is None."""
    return Budget(
        default.max_iter if max_iter is None else whole_number("max_iter", max_iter),
        default.doc_iter if doc_iter is None else whole_number("doc_iter", doc_iter),
        default.tol if tol is None else non_negative("tol", tol),
        None if batch_size is None else whole_number("batch_size", batch_size),
    )


def make_rng(random_state: Any) -> np.random.Generator:
    """Return a generator for None, an int, or either of NumPy's kinds of generator."""
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return np.random.default_rng(random_state)
    return np.random.default_rng(whole_number("The seed", random_state, least=0))


@contextmanager
def checkpoint_of(
    model: Any, documents: TrainingDocuments, path: str | PathLike[str] | None, *labels: Any
) -> Iterator[Checkpoint | None]:
    """Yield the checkpoint of a model's fit, or None without a path. A finished fit removes it."""
    if path is None:
        yield None
        return
    settings = model.get_params(deep=False) | dict.fromkeys(("n_jobs", "verbose", "pipeline"))
    data = [list(documents.vocabulary), documents.word_counts, documents.n_documents, *labels]
    yield Checkpoint(Path(path), [type(model).__name__, settings, data])
    Path(path).unlink(missing_ok=True)
