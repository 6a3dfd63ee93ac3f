"""The sparse table of pointwise mutual information between words."""

import numpy as np
from scipy import sparse

from topicsieve.arrays import Floats
from topicsieve.kernels.cooccurrence import Contexts, pair_counts
from topicsieve.kernels.threads import thread_map

# Cells of the words x words table that one task may fill. Each costs about 40 bytes a thread.
_TASK_CELLS = 2_000_000


def positive_pmi(
    contexts: Contexts, *, min_count: int, n_neighbours: int | None, n_jobs: int | None
) -> sparse.csr_matrix:
    """Return ``log(P(u, w) / (P(u) P(w)))`` where it is above zero, with an empty diagonal.

    A pair stays if it is among the ``n_neighbours`` best attested of either word, so the table
    is symmetric.
    """
    n_words = len(contexts.frequencies)
    frequencies = contexts.frequencies.astype(np.float64)
    n_rows = max(1, _TASK_CELLS // n_words)

    def score_rows(start: int) -> sparse.csr_matrix:
        pairs = pair_counts(contexts, start, min(start + n_rows, n_words), min_count)
        pairs.sort_indices()
        words = np.repeat(np.arange(start, start + pairs.shape[0]), np.diff(pairs.indptr))
        expected = frequencies[words] * frequencies[pairs.indices] / contexts.n_contexts
        pmi = np.maximum(np.log(pairs.data / expected), 0).astype(np.float32)
        pmi[words == pairs.indices] = 0
        if n_neighbours is not None:
            evidence = attestation(pmi, pairs.data)
            for row in np.flatnonzero(np.diff(pairs.indptr) > n_neighbours):
                cells = slice(pairs.indptr[row], pairs.indptr[row + 1])
                pmi[cells][np.argpartition(evidence[cells], -n_neighbours)[:-n_neighbours]] = 0
        rows = sparse.csr_matrix((pmi, pairs.indices, pairs.indptr), pairs.shape)
        rows.eliminate_zeros()
        return rows

    table = sparse.vstack(thread_map(score_rows, range(0, n_words, n_rows), n_jobs), format="csr")
    return table.maximum(table.T)


def attestation(pmi: Floats, counts: Floats) -> Floats:
    """Rank pairs by PMI over its standard error. PMI alone favours rare words met by chance."""
    return pmi * np.sqrt(counts, dtype=np.float32)
