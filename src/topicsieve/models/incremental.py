"""The bookkeeping of ``partial_fit``: what has been seen, and room for new words."""

from dataclasses import dataclass, replace

import numpy as np

from topicsieve.arrays import Floats, Ints
from topicsieve.engine.documents import Documents
from topicsieve.engine.resuming import Progress
from topicsieve.storage.records import Storable


@dataclass(frozen=True)
class Seen(Storable):
    """The totals of all documents that a model was fitted on, and where its fit stands."""

    word_counts: Floats
    n_documents: int
    progress: Progress

    def grown(self, columns: Ints, n_columns: int) -> "Seen":
        """Return the same for a larger vocabulary, in which the old words have these columns."""
        shares = self.progress.shares
        if shares is not None:
            shares = spread_rows(shares, columns, n_columns)
        word_counts = spread_rows(self.word_counts, columns, n_columns)
        return Seen(word_counts, self.n_documents, replace(self.progress, shares=shares))

    def with_batch(self, batch: Documents) -> Documents:
        """Return documents with the totals of everything, of which a pass visits the batch."""
        return replace(
            batch,
            word_counts=self.word_counts + batch.word_counts,
            n_documents=self.n_documents + batch.n_documents,
        )


def spread_rows(table: Floats, rows: Ints, n_rows: int) -> Floats:
    """Put a table's rows at these places among rows of zeros."""
    larger = np.zeros((n_rows, *table.shape[1:]), table.dtype)
    larger[rows] = table
    return larger


def admit_new_words(phi: Floats, documents: Documents) -> None:
    """Give words that no topic has yet their frequency in every topic. EM then sorts them."""
    new = ~phi.any(axis=1)
    phi[new] = (documents.word_counts[new] / documents.n_tokens)[:, None]
