"""What ``partial_fit`` keeps from one batch to the next."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from topicsieve.arrays import Floats, Ints
from topicsieve.engine.blocks import TrainingDocuments
from topicsieve.engine.checkpoints import ResumeState
from topicsieve.regularizers import Regularizer
from topicsieve.storage.checks import (
    require,
    require_array,
    require_number,
    require_texts,
)
from topicsieve.storage.schema import Schema, Storable


@dataclass(frozen=True)
class OnlineTotals(Storable):
    """What ``partial_fit`` goes on from: the totals of all documents so far, and EM's state."""

    word_counts: Floats
    n_documents: int
    resume_state: ResumeState

    _schema = Schema(
        "online_totals",
        arguments=("word_counts", "n_documents", "progress"),
        names={"progress": "resume_state"},
    )

    def grown(self, columns: Ints, n_columns: int) -> Self:
        """Return the totals for a larger vocabulary, in which the old words have ``columns``."""
        shares = self.resume_state.shares
        if shares is not None:
            shares = spread_rows(shares, columns, n_columns)
        word_counts = spread_rows(self.word_counts, columns, n_columns)
        state = replace(self.resume_state, shares=shares)
        return replace(self, word_counts=word_counts, resume_state=state)

    def with_batch(self, batch: TrainingDocuments) -> TrainingDocuments:
        """Return the batch with the totals of all documents so far, its own included."""
        return replace(
            batch,
            word_counts=self.word_counts + batch.word_counts,
            n_documents=self.n_documents + batch.n_documents,
        )

    def check(self, n_words: int, n_topics: int, regularizers: Sequence[object]) -> None:
        """Refuse loaded totals from which a model of this size could not go on."""
        state, row = self.resume_state, (n_topics,)
        require_array(self.word_counts, "word counts", np.float64, (n_words,), 0, np.inf)
        require_number(self.n_documents, "number of documents", int, least=1)
        require_number(state.tokens, "number of tokens", most=np.inf)
        require_array(state.n_t, "sizes", np.floating, row, 0, np.inf)
        require(0 < state.n_t.sum() + self.word_counts.sum() < np.inf, "its sizes are damaged")
        require_array(state.topic_documents, "sizes", np.integer, row, least=0)
        if state.shares is not None:
            require_array(state.shares, "running counts", np.float32, (n_words, n_topics), 0)
        require(isinstance(state.records, list), "its history is damaged")
        for record in state.records:
            require_texts(list(record.keys()), "scores")
            require(set(map(type, record.values())) <= {int, float}, "its history is damaged")
        for learned in state.regularizer_states.values():
            require_texts(list(learned.keys()), "regularizers")
        sums = dict(state.document_sums.items())
        # Our own regularizers keep numbers by topic. A user's may keep anything.
        own = {r.name: r for r in regularizers if isinstance(r, Regularizer) and r.name}
        for name, regularizer in own.items():
            stored = regularizer._schema.attributes.values()
            for attribute, table in state.regularizer_states.get(name, {}).items():
                if table is None and attribute not in stored:
                    continue
                by_word = np.ndim(table) == 2 and attribute not in stored
                shape = (n_words, n_topics) if by_word else row
                require_array(table, "regularizers", np.floating, shape)
            if name in sums:
                require_array(sums[name], "regularizers", np.floating, (n_topics + 1,))


def spread_rows(table: Floats, rows: Ints, n_rows: int) -> Floats:
    """Return a table of ``n_rows`` that has this one's rows at ``rows``, and zeros elsewhere."""
    larger = np.zeros((n_rows, *table.shape[1:]), table.dtype)
    larger[rows] = table
    return larger
