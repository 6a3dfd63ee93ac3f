"""Fitting on a Dask cluster. The blocks stay on the workers, and only Phi and sums are sent.

Everything on a worker is the result of a task, never of ``scatter``. So the scheduler can
recompute whatever a lost worker held.
"""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add, call, getitem
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.base import clone

from topicsieve.arrays import Counts, Floats
from topicsieve.corpus import Corpus, TextPipeline
from topicsieve.corpus.batchwise import (
    BATCH_DOCUMENTS,
    BLOCK_DOCUMENTS,
    BLOCK_ENTRIES,
    group_batches,
    learn_rules,
    size_of,
)
from topicsieve.corpus.store import StoredCorpus
from topicsieve.engine.blocks import Blocks, Result, load_block, whole_block
from topicsieve.engine.e_step import Block, EStepPlan, EStepTotals, run_blocks
from topicsieve.errors import InputError, import_extra
from topicsieve.kernels.simd import padded
from topicsieve.kernels.threads import own_cores, row_ranges
from topicsieve.readers.paths import expand_paths
from topicsieve.readers.source import Paths, Source

# Results added by one task of the tree reduction. More mean fewer tasks, but more memory in each.
_FAN_IN = 8
# Blocks for each worker. More balance the load better, and add scheduling overhead.
_BLOCKS_PER_WORKER = 8


class Cluster:
    """A thin wrapper around a ``distributed.Client``."""

    def __init__(self, client: Any) -> None:
        self.distributed = import_extra("distributed", extra="dask", purpose="A cluster")
        if not isinstance(client, self.distributed.Client):
            raise InputError(f"client must be a distributed.Client, not {client!r}.")
        self.client = client

    def workers(self) -> dict[str, int]:
        """Return each worker's number of threads, by address. Wait for one if there is none."""
        while not (threads := self.client.nthreads()):
            self.client.wait_for_workers(1)
        return dict(sorted(threads.items()))

    def placements(self, count: int) -> list[str]:
        """Return a worker's address for each of ``count`` blocks. Neighbours share a worker."""
        workers = list(self.workers())
        return [workers[number * len(workers) // count] for number in range(count)]

    def submit(self, work: Callable[..., Any], *arguments: Any, near: str | None = None) -> Any:
        """Start a task and return its future. It runs on the worker ``near`` if that is alive."""
        place = {"workers": [near], "allow_other_workers": True} if near else {}
        with warnings.catch_warnings():
            # Dask advises scatter for large arguments, but cannot recover what was scattered.
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.client.submit(work, *arguments, pure=False, **place)

    def share(self, value: Any) -> Any:
        """Send a value to the cluster once, and return a future for many tasks to use."""
        return self.submit(call, _Constant(value))

    def total(self, parts: Sequence[Any]) -> Any:
        """Sum futures on the workers, by a tree reduction, and fetch the result."""
        while len(parts) > 1:
            groups = (parts[start : start + _FAN_IN] for start in range(0, len(parts), _FAN_IN))
            parts = [self.submit(_add_up, *group) for group in groups]
        return parts[0].result()


@dataclass(frozen=True)
class ClusterBlocks(Blocks):
    """Blocks as Dask futures. Each worker processes its own blocks, on all its threads."""

    cluster: Cluster
    futures: Sequence[Any]

    @classmethod
    def of(cls, cluster: Cluster, counts: Counts) -> Self:
        """Cut a matrix that is in memory into blocks, and send them to the workers."""
        per_worker = -(-counts.shape[0] // (BLOCK_DOCUMENTS * len(cluster.workers())))
        entries = -(-counts.nnz // (per_worker * len(cluster.workers())))
        spans = row_ranges(counts.indptr, entries)
        return cls.made_by(cluster, whole_block, [(counts[a:b], a) for a, b in spans])

    @classmethod
    def stored(cls, cluster: Cluster, corpus: StoredCorpus) -> Self:
        """Have the workers read a stored corpus, which they must find under the same path."""
        shared = cluster.share(corpus)
        return cls.made_by(cluster, load_block, [(shared, n) for n in range(corpus.n_blocks)])

    @classmethod
    def made_by(
        cls, cluster: Cluster, make: Callable[..., Block], arguments: Sequence[Sequence[Any]]
    ) -> Self:
        """Build each block on its worker, by calling ``make`` with one item of ``arguments``."""
        placements = zip(arguments, cluster.placements(len(arguments)), strict=True)
        return cls(cluster, [cluster.submit(make, *own, near=worker) for own, worker in placements])

    def map(self, work: Callable[[Block], Result]) -> Iterator[Result]:
        for part in self._on_each_worker(lambda blocks: list(map(work, blocks))):
            yield from part.result()

    def total(self, work: Callable[[Block], Floats]) -> Floats:
        return self.cluster.total(self._on_each_worker(lambda own: reduce(add, map(work, own))))

    def apply(self, change: Callable[[Block], Block]) -> Self:
        shared = self.cluster.share(change)
        return self.made_by(self.cluster, _on_one_core, [(shared, b) for b in self.futures])

    def run(self, phi: Floats, plan: EStepPlan, n_jobs: int | None) -> tuple[Floats, EStepTotals]:
        # The padding depends on the CPU, which may differ on the workers.
        plain = np.ascontiguousarray(phi[:, : plan.n_topics])

        def e_step(blocks: Sequence[Block]) -> _Sums:
            n_wt, totals = run_blocks(blocks, padded(plain), plan, None)
            return _Sums(np.ascontiguousarray(n_wt[:, : plan.n_topics]), totals)

        sums = self.cluster.total(self._on_each_worker(e_step))
        return padded(sums.n_wt), sums.totals

    def _on_each_worker(self, work: Callable[[Sequence[Block]], Any]) -> list[Any]:
        groups: dict[str, list[Any]] = {}
        workers = self.cluster.placements(len(self.futures))
        for worker, block in zip(workers, self.futures, strict=True):
            groups.setdefault(worker, []).append(block)
        shared = self.cluster.share(work)
        return [
            self.cluster.submit(_on_all_cores, shared, *blocks, near=worker)
            for worker, blocks in groups.items()
        ]


@dataclass(frozen=True)
class _Sums:
    n_wt: Floats
    totals: EStepTotals

    def __add__(self, other: Self) -> "_Sums":
        return _Sums(self.n_wt + other.n_wt, self.totals + other.totals)


class _Constant:
    """Hides a value from Dask, which would otherwise search containers in it for tasks."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __call__(self) -> Any:
        return self.value


def _add_up(*parts: Any) -> Any:
    return reduce(add, parts)


def _on_one_core(work: Callable[..., Any], *arguments: Any) -> Any:
    with own_cores(1):
        return work(*arguments)


def _on_all_cores(work: Callable[[Sequence[Block]], Any], *blocks: Block) -> Any:
    from distributed import get_worker

    with own_cores(get_worker().state.nthreads):
        return work(blocks)


class ClusterCorpus:
    """Files that the workers of a Dask cluster have read and counted, for any number of fits.

    Each file is read by one worker, and must fit in its memory. All workers share the counting.
    ``len(corpus)`` is the number of documents.

    Parameters
    ----------
    client : distributed.Client
    files : path, glob pattern or list of them
        The workers must find the files under the same paths.
    pipeline : TextPipeline, optional
        How texts become words. The default is ``TextPipeline()``. A copy of it is fitted.
    **reading : keyword arguments
        The options of `Corpus.read`, such as ``text_column``.

    Attributes
    ----------
    pipeline : TextPipeline
        The fitted pipeline. A model that is fitted on this corpus adopts it.
    source : Source
        How the first file was read.
    """

    def __init__(
        self, client: Any, files: Paths, *, pipeline: TextPipeline | None = None, **reading: Any
    ) -> None:
        cluster = Cluster(client)
        paths = [path.resolve() for path in expand_paths(files)]
        reading = {"size": BATCH_DOCUMENTS, **reading}
        unfitted = TextPipeline() if pipeline is None else pipeline
        rules, self.source = cluster.submit(_learn_rules, unfitted, paths, reading).result()
        reading["text_column"] = self.source.text_column

        shared = cluster.share(rules)
        unpruned = [
            cluster.submit(_on_one_core, TextPipeline.unpruned, shared, batch)
            for batch in _read_files(cluster, paths, reading)
        ]
        frequencies = [
            cluster.submit(_on_one_core, TextPipeline.frequencies, shared, counts)
            for counts in unpruned
        ]
        sizes = client.gather([cluster.submit(size_of, counts) for counts in unpruned])
        self.pipeline: TextPipeline = rules.fit_vocabulary(cluster.total(frequencies))

        even_entries = (
            sum(entries for _, entries in sizes) / len(cluster.workers()) / _BLOCKS_PER_WORKER
        )
        fitted, arguments = cluster.share(self.pipeline), []
        self._length = 0
        for group in group_batches(sizes, min(BLOCK_ENTRIES, even_entries)):
            arguments.append((_make_block, fitted, self._length, *(unpruned[n] for n in group)))
            self._length += sum(sizes[n][0] for n in group)
        self.blocks = ClusterBlocks.made_by(cluster, _on_one_core, arguments)

    def __len__(self) -> int:
        return self._length

    def __repr__(self) -> str:
        return f"ClusterCorpus({len(self):,} documents, {len(self.pipeline.vocabulary_):,} words)"


def _learn_rules(
    pipeline: TextPipeline, paths: list[Path], reading: dict[str, Any]
) -> tuple[TextPipeline, Source]:
    pipeline = clone(pipeline)
    first = next(learn_rules(pipeline, Corpus.batches(paths, **reading)))
    assert first.source is not None
    return pipeline, first.source


def _read_files(cluster: Cluster, paths: list[Path], reading: dict[str, Any]) -> list[Any]:
    """Return the futures of all batches, in order."""
    files = [cluster.submit(_read_file, path, reading) for path in paths]
    lengths = cluster.client.gather([cluster.submit(len, file) for file in files])
    return [
        cluster.submit(getitem, file, number)
        for file, length in zip(files, lengths, strict=True)
        for number in range(length)
    ]


def _read_file(path: Path, reading: dict[str, Any]) -> list[Corpus]:
    batches = list(Corpus.batches(path, **reading))
    for batch in batches:
        batch.table = pl.DataFrame()
    return batches


def _make_block(pipeline: TextPipeline, first: int, *unpruned: Corpus) -> Block:
    return whole_block(
        sparse.vstack([pipeline.transform(counts) for counts in unpruned], "csr"), first
    )
