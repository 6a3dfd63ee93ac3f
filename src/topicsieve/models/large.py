"""Finding a corpus's blocks, in memory, on disk or on a cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from topicsieve.arrays import Counts
from topicsieve.corpus import TextPipeline
from topicsieve.corpus.store import StoredCorpus, as_store
from topicsieve.engine.blocks import Blocks, LocalBlocks, whole_block
from topicsieve.engine.cluster import Cluster, ClusterBlocks
from topicsieve.engine.cluster_corpus import ClusterCorpus
from topicsieve.engine.documents import Documents
from topicsieve.engine.resuming import Checkpoint
from topicsieve.errors import InputError
from topicsieve.storage.values import fingerprint


class Counted(NamedTuple):
    """Blocks of documents, the pipeline that counted them, and their corpus if it is on disk."""

    pipeline: TextPipeline
    blocks: Blocks
    n_rows: int
    store: StoredCorpus | None = None


def find_large(X: Any, client: Any = None, pipeline: TextPipeline | None = None) -> Counted | None:
    """Return the blocks of a stored corpus, a cluster's corpus, or files for a cluster to read."""
    if store := as_store(X):
        X = store
    elif isinstance(X, PathLike) and client is not None:
        X = ClusterCorpus(client, X, pipeline=pipeline)
    if not isinstance(X, StoredCorpus | ClusterCorpus):
        return None
    if pipeline is not None and _settings(pipeline) != _settings(X.pipeline):
        raise InputError(
            "This corpus was counted with other text settings than the model's; leave out the "
            "model's pipeline, or give it to the corpus when you make it."
        )
    if isinstance(X, ClusterCorpus):
        return Counted(X.pipeline, X.blocks, len(X))
    blocks = LocalBlocks.stored(X) if client is None else ClusterBlocks.stored(Cluster(client), X)
    return Counted(X.pipeline, blocks, len(X), X)


def place(counts: Counts, client: Any = None) -> Blocks:
    """Cut a matrix into blocks, on a cluster's workers if there is a client."""
    if client is None:
        return LocalBlocks.of(whole_block(counts))
    return ClusterBlocks.of(Cluster(client), counts)


@contextmanager
def checkpoint_of(
    model: Any, documents: Documents, path: Any, *labels: Any
) -> Iterator[Checkpoint | None]:
    """Yield the checkpoint of a model's fit, if a path is given. A whole fit removes the file."""
    if path is None:
        yield None
        return
    settings = model.get_params(deep=False) | dict.fromkeys(("n_jobs", "verbose", "pipeline"))
    data = [list(documents.vocabulary), documents.word_counts, documents.n_documents, *labels]
    yield Checkpoint(Path(path), [type(model).__name__, settings, data])
    Path(path).unlink(missing_ok=True)


def main_blocks(counted: Counted) -> Blocks:
    """Return the blocks with the main modality's columns alone."""
    main, *others = counted.pipeline.modalities_.values()
    if not others:
        return counted.blocks
    return counted.blocks.apply(lambda block: replace(block, counts=block.counts[:, slice(*main)]))


def count_alike(first: TextPipeline, second: TextPipeline) -> bool:
    """Tell whether two fitted pipelines give the same counts."""
    learned = ("vocabulary_", "modalities_", "languages_", "stop_words_", "lemmas")
    return all(getattr(first, name) == getattr(second, name) for name in learned)


def _settings(pipeline: TextPipeline) -> str:
    return fingerprint(pipeline.get_params() | {"n_jobs": None})
