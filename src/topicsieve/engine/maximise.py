"""The M-step: ``phi = norm(n_wt + regularizers' terms)`` within each modality."""

from collections.abc import Iterable

import numpy as np

from topicsieve.arrays import Floats
from topicsieve.engine.documents import Documents
from topicsieve.engine.protocols import PhiTerm
from topicsieve.kernels.em import TINY, clipped_sums, rescale
from topicsieve.kernels.threads import thread_map

# Cells in one thread's task.
_TASK_CELLS = 400_000


def column_sums(table: Floats, n_jobs: int | None, offset: Floats | None = None) -> Floats:
    """``np.maximum(table + offset, 0).sum(axis=0)`` in float64, for a padded table."""
    shift = np.zeros(table.shape[1], np.float32) if offset is None else offset

    def work(part: Floats) -> Floats:
        out = np.zeros(table.shape[1])
        clipped_sums(part, shift, out)
        return out

    return np.sum(thread_map(work, _parts(table), n_jobs), axis=0)


def maximise(n_wt: Floats, terms: Iterable[PhiTerm], documents: Documents, n_topics: int) -> None:
    """Turn a padded n_wt into Phi, in place. A topic with nothing above 0 becomes zeros."""
    # A term that is the same for every word rides along with the kernels.
    offsets = {name: np.zeros(n_wt.shape[1], np.float32) for name in documents.modalities}
    for modality, values, _ in terms:
        if len(values) == 1:
            offsets[modality][:n_topics] += values[0]
        else:
            n_wt[documents.columns[modality], :n_topics] += values
    for modality, rows in documents.columns.items():
        _normalise(n_wt[rows], offsets[modality], documents.n_jobs)


def _normalise(table: Floats, offset: Floats, n_jobs: int | None) -> None:
    totals = column_sums(table, n_jobs, offset)
    factor = np.divide(1, totals, out=np.zeros_like(offset), where=totals > TINY)
    thread_map(lambda part: rescale(part, offset, factor), _parts(table), n_jobs)


def _parts(table: Floats) -> list[Floats]:
    rows = max(1, _TASK_CELLS // table.shape[1])
    return [table[start : start + rows] for start in range(0, max(1, len(table)), rows)]
