"""Blocks that stay on the workers of a Dask cluster, so that only Phi and sums travel.

Everything on a worker is the result of a task, never of ``scatter``. So the scheduler can make
again whatever a lost worker held.
"""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add, call
from typing import Any, Self

import numpy as np

from topicsieve.arrays import Counts, Floats
from topicsieve.corpus.batchwise import BLOCK_DOCUMENTS
from topicsieve.corpus.store import StoredCorpus
from topicsieve.engine.blocks import Blocks, Result, load_block, whole_block
from topicsieve.engine.passes import Block, Plan, Totals, run_blocks
from topicsieve.errors import InputError, import_extra
from topicsieve.kernels.simd import padded
from topicsieve.kernels.threads import own_cores, row_ranges

# A task that adds up results holds this many of them.
_FAN_IN = 8


class Cluster:
    """The few things that we ask of a ``distributed.Client``."""

    def __init__(self, client: Any) -> None:
        self.distributed = import_extra("distributed", extra="dask", purpose="A cluster")
        if not isinstance(client, self.distributed.Client):
            raise InputError(f"client must be a distributed.Client, not {client!r}.")
        self.client = client

    def workers(self) -> dict[str, int]:
        """Return the threads of each worker by its address. Wait for a worker if there is none."""
        while not (threads := self.client.nthreads()):
            self.client.wait_for_workers(1)
        return dict(sorted(threads.items()))

    def homes(self, count: int) -> list[str]:
        """Deal so many blocks out to the workers, in runs."""
        workers = list(self.workers())
        return [workers[number * len(workers) // count] for number in range(count)]

    def submit(self, work: Callable[..., Any], *arguments: Any, near: str | None = None) -> Any:
        """Start a task, on the worker ``near`` for as long as that lives."""
        place = {"workers": [near], "allow_other_workers": True} if near else {}
        with warnings.catch_warnings():
            # Dask advises scatter for large arguments, but cannot recover what was scattered.
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.client.submit(work, *arguments, pure=False, **place)

    def share(self, value: Any) -> Any:
        """Send a value once, for many tasks to use."""
        return self.submit(call, _Constant(value))

    def total(self, parts: Sequence[Any]) -> Any:
        """Add up the results of tasks on the workers, and fetch the sum."""
        while len(parts) > 1:
            runs = (parts[start : start + _FAN_IN] for start in range(0, len(parts), _FAN_IN))
            parts = [self.submit(_add_up, *run) for run in runs]
        return parts[0].result()


@dataclass(frozen=True)
class ClusterBlocks(Blocks):
    """Futures of blocks. Each worker goes through its own run of them on all its threads."""

    cluster: Cluster
    futures: Sequence[Any]

    @classmethod
    def of(cls, cluster: Cluster, counts: Counts) -> Self:
        """Send out a matrix from memory."""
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
        """Make each block on its own worker, from its own arguments."""
        homes = zip(arguments, cluster.homes(len(arguments)), strict=True)
        return cls(cluster, [cluster.submit(make, *own, near=home) for own, home in homes])

    def map(self, work: Callable[[Block], Result]) -> Iterator[Result]:
        for part in self._on_each_worker(lambda blocks: list(map(work, blocks))):
            yield from part.result()

    def total(self, work: Callable[[Block], Floats]) -> Floats:
        return self.cluster.total(self._on_each_worker(lambda own: reduce(add, map(work, own))))

    def apply(self, change: Callable[[Block], Block]) -> Self:
        shared = self.cluster.share(change)
        return self.made_by(self.cluster, on_one_core, [(shared, b) for b in self.futures])

    def run(self, phi: Floats, plan: Plan, n_jobs: int | None) -> tuple[Floats, Totals]:
        # Workers may have other CPUs, and so other padding.
        plain = np.ascontiguousarray(phi[:, : plan.n_topics])

        def e_step(blocks: Sequence[Block]) -> _Sums:
            n_wt, totals = run_blocks(blocks, padded(plain), plan, None)
            return _Sums(np.ascontiguousarray(n_wt[:, : plan.n_topics]), totals)

        sums = self.cluster.total(self._on_each_worker(e_step))
        return padded(sums.n_wt), sums.totals

    def _on_each_worker(self, work: Callable[[Sequence[Block]], Any]) -> list[Any]:
        runs: dict[str, list[Any]] = {}
        for home, block in zip(self.cluster.homes(len(self.futures)), self.futures, strict=True):
            runs.setdefault(home, []).append(block)
        shared = self.cluster.share(work)
        return [self.cluster.submit(_on_all_cores, shared, *runs[h], near=h) for h in runs]


@dataclass(frozen=True)
class _Sums:
    n_wt: Floats
    totals: Totals

    def __add__(self, other: Self) -> "_Sums":
        return _Sums(self.n_wt + other.n_wt, self.totals + other.totals)


class _Constant:
    """A value that Dask passes on whole, without looking into it for tasks."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __call__(self) -> Any:
        return self.value


def _add_up(*parts: Any) -> Any:
    return reduce(add, parts)


def on_one_core(work: Callable[..., Any], *arguments: Any) -> Any:
    with own_cores(1):
        return work(*arguments)


def _on_all_cores(work: Callable[[Sequence[Block]], Any], *blocks: Block) -> Any:
    from distributed import get_worker

    with own_cores(get_worker().state.nthreads):
        return work(blocks)
