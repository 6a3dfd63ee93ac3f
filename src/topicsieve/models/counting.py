"""A model's input as word counts, whether it lies in memory, on disk or on a cluster."""

from dataclasses import dataclass, replace
from os import PathLike
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
from sklearn.base import clone

from topicsieve.arrays import Counts, Ints
from topicsieve.corpus import Corpus, TextPipeline
from topicsieve.corpus.store import StoredCorpus, as_store
from topicsieve.engine.blocks import Blocks, LocalBlocks, whole_block
from topicsieve.engine.cluster import Cluster, ClusterBlocks, ClusterCorpus
from topicsieve.errors import InputError
from topicsieve.storage.values import fingerprint
from topicsieve.text.tokens import TokenStream

# The kernels round tiny products to zero, and with them all counts far below this.
_MIN_COUNT = 1e-9


class TermCounts(NamedTuple):
    """Counts of every word and phrase but the stop words, whether the model knows it or not.

    Attributes
    ----------
    counts : sparse matrix of shape (n_documents, n_terms)
    words : list of str
        The term in each column.
    columns : ndarray of shape (n_terms,)
        Each term's column in the model's vocabulary, or -1.
    """

    counts: Counts
    words: list[str]
    columns: Ints

    @classmethod
    def of(cls, unpruned: Corpus, pipeline: TextPipeline) -> Self:
        """Take the main modality of what `TextPipeline.unpruned` returns."""
        bag = unpruned.tokens(pipeline.main_modality_)
        kept = np.flatnonzero([word not in pipeline.stop_words_ for word in bag.words])
        counts = sparse.csr_matrix((bag.weights, bag.ids, bag.offsets), (len(bag), len(bag.words)))
        words = [bag.words[number] for number in kept]
        return cls(counts[:, kept], words, pipeline.columns(words))

    @property
    def unknown(self) -> Counts:
        """The counts of the terms that are not in the model's vocabulary."""
        return self.counts[:, np.flatnonzero(self.columns < 0)]


@dataclass
class ModelInput:
    """A model's documents, as counts over a fitted pipeline's vocabulary.

    Attributes
    ----------
    pipeline : TextPipeline
        The fitted pipeline that counted them.
    blocks : Blocks
        The counts of all modalities, in blocks of rows.
    n_rows : int
        The number of documents, empty ones included.
    store : StoredCorpus or None
        The documents, if they are on disk.
    corpus, counts : Corpus and sparse matrix of shape (n_rows, n_columns), or None
        The documents and their counts, if they are in memory.
    pruned : sparse matrix of shape (n_rows, n_pruned_words), or None
        The counts of the words that the pipeline pruned, for texts and token lists in memory.
    terms, stream : TermCounts and TokenStream, or None
        What `count_in_memory` was asked to keep.
    owners : ndarray of shape (n_rows,) or None
        If the documents are passages, the text from which each comes.
    """

    pipeline: TextPipeline
    blocks: Blocks
    n_rows: int
    store: StoredCorpus | None = None
    corpus: Corpus | None = None
    counts: Counts | None = None
    pruned: Counts | None = None
    terms: TermCounts | None = None
    stream: TokenStream | None = None
    owners: Ints | None = None

    def main_blocks(self) -> Blocks:
        """Return the blocks with the main modality's columns alone."""
        main, *others = self.pipeline.modalities_.values()
        if not others:
            return self.blocks
        return self.blocks.apply(lambda b: replace(b, counts=b.counts[:, slice(*main)]))


def count_in_memory(
    corpus: Corpus,
    pipeline: TextPipeline,
    client: Any = None,
    *,
    owners: Ints | None = None,
    keep_terms: bool = False,
    keep_stream: bool = False,
) -> ModelInput:
    """Fit ``pipeline`` on the documents and count them, tokenising each text once.

    ``keep_terms`` keeps the unpruned counts, and ``keep_stream`` the main modality's tokens in
    their order. Each takes about as much memory as the counts. For passages, ``owners`` numbers
    the text from which each comes.
    """
    counted = pipeline.fit_count(corpus, owners=owners)
    counts = counted.counts
    if counts.data.max(initial=0) < _MIN_COUNT:
        raise InputError("Every document is empty, or its counts all but 0; check the input.")
    data = ModelInput(
        pipeline, as_blocks(counts, client), counts.shape[0], None, corpus, counts, owners=owners
    )
    if corpus.kind != "counts":
        data.pruned = counted.pruned_counts()
    if keep_terms:
        data.terms = TermCounts.of(counted.unpruned(), pipeline)
    if keep_stream and corpus.kind != "counts":
        data.stream = counted.stream()
    return data


def open_out_of_core(
    X: Any, client: Any = None, pipeline: TextPipeline | None = None
) -> ModelInput | None:
    """Open a `StoredCorpus`, a `ClusterCorpus`, or files for the cluster of ``client`` to read.

    Any other input is for memory, and gives None. ``pipeline`` is the model's own, if it has one.
    """
    if store := as_store(X):
        X = store
    elif isinstance(X, PathLike) and client is not None:
        X = ClusterCorpus(client, X, pipeline=pipeline)
    if not isinstance(X, StoredCorpus | ClusterCorpus):
        return None
    if pipeline is not None and not _same_settings(pipeline, X.pipeline):
        raise InputError(
            "This corpus was counted with other text settings than the model's; leave out the "
            "model's pipeline, or give it to the corpus when you make it."
        )
    if isinstance(X, ClusterCorpus):
        return ModelInput(X.pipeline, X.blocks, len(X))
    blocks = LocalBlocks.stored(X) if client is None else ClusterBlocks.stored(Cluster(client), X)
    return ModelInput(X.pipeline, blocks, len(X), store=X)


def as_blocks(counts: Counts, client: Any = None) -> Blocks:
    """Cut a matrix into blocks of rows, on a cluster's workers if there is a client."""
    if client is None:
        return LocalBlocks.of(whole_block(counts))
    return ClusterBlocks.of(Cluster(client), counts)


def count_alike(first: TextPipeline, second: TextPipeline) -> bool:
    """Tell whether two fitted pipelines give the same counts. One may be a loaded model's."""
    learned = ("vocabulary_", "modalities_", "languages_", "rules_", "stop_words_", "lemmas")

    def equal(one: TextPipeline, other: TextPipeline) -> bool:
        return all(getattr(one, name) == getattr(other, name) for name in learned)

    return equal(first, second) or equal(first.hashed(), second.hashed())


def _same_settings(pipeline: TextPipeline, fitted: TextPipeline) -> bool:
    """Compare the settings as a file holds them, since a loaded model's lists are hashed."""
    hashed = (clone(one).hashed(like=fitted) for one in (pipeline, fitted))
    return len({fingerprint(one.get_params() | {"n_jobs": None}) for one in hashed}) == 1
