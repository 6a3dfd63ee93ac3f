"""Reading and counting files on the workers of a Dask cluster."""

from operator import getitem
from pathlib import Path
from typing import Any

import polars as pl
from scipy import sparse
from sklearn.base import clone

from topicsieve.corpus import Corpus, TextPipeline
from topicsieve.corpus.batchwise import (
    BATCH_DOCUMENTS,
    BLOCK_ENTRIES,
    group_batches,
    learn_rules,
    size_of,
)
from topicsieve.corpus.collection import Paths
from topicsieve.corpus.readers import expand_paths
from topicsieve.corpus.source import Source
from topicsieve.engine.blocks import whole_block
from topicsieve.engine.cluster import Cluster, ClusterBlocks, on_one_core
from topicsieve.engine.passes import Block

# With several blocks to each worker, their shares of the work come out nearly even.
_BLOCKS_PER_WORKER = 8


class ClusterCorpus:
    """Files that the workers of a cluster have read and counted, for any number of fits.

    One worker reads one file, which must fit in its memory; all of them share the counting.

    Parameters
    ----------
    client : a ``distributed.Client``.
    files, **reading : as for `Corpus.read`. The workers must find them under the same paths.
    pipeline : a `TextPipeline` with other than the default text settings.

    Attributes
    ----------
    pipeline : the fitted `TextPipeline`, which every model that is fitted on it takes over.
    source : how the first file was read.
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
        bags = [
            cluster.submit(on_one_core, TextPipeline.unpruned, shared, batch)
            for batch in _read_files(cluster, paths, reading)
        ]
        frequencies = [
            cluster.submit(on_one_core, TextPipeline.frequencies, shared, bag) for bag in bags
        ]
        sizes = client.gather([cluster.submit(size_of, bag) for bag in bags])
        self.pipeline: TextPipeline = rules.fit_vocabulary(cluster.total(frequencies))

        even = sum(entries for _, entries in sizes) / len(cluster.workers()) / _BLOCKS_PER_WORKER
        fitted, arguments = cluster.share(self.pipeline), []
        self._length = 0
        for group in group_batches(sizes, min(BLOCK_ENTRIES, even)):
            arguments.append((_make_block, fitted, self._length, *(bags[n] for n in group)))
            self._length += sum(sizes[n][0] for n in group)
        self.blocks = ClusterBlocks.made_by(cluster, on_one_core, arguments)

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


def _make_block(pipeline: TextPipeline, first: int, *bags: Corpus) -> Block:
    return whole_block(sparse.vstack([pipeline.transform(bag) for bag in bags], "csr"), first)
