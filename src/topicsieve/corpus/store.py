"""A corpus on disk, for collections that are larger than memory.

It is a folder. ``contents.topicsieve`` holds the format version, the fitted text pipeline and
the blocks' sizes. Block N is the CSR arrays ``N.indptr.npy``, ``N.indices.npy`` and
``N.data.npy``. ``batch-N.parquet`` keeps the texts, ids and other columns as they were read
(see `corpus.parquet`).
"""

import pickle
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import reduce
from operator import add
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.base import clone

from topicsieve.arrays import Counts
from topicsieve.corpus.batchwise import BATCH_DOCUMENTS, group_batches, learn_rules, size_of
from topicsieve.corpus.documents import Corpus
from topicsieve.corpus.parquet import read_batch, write_corpus
from topicsieve.corpus.pipeline import TextPipeline
from topicsieve.errors import InputError
from topicsieve.progress import progress_bar
from topicsieve.readers.paths import STORE_CONTENTS, is_stored_corpus
from topicsieve.readers.source import Paths, Source
from topicsieve.storage import archive
from topicsieve.storage.atomic import atomic_folder
from topicsieve.storage.checks import checked_matrix, require, require_array
from topicsieve.storage.schema import Schema, Storable
from topicsieve.text.analyser import Tokenizer
from topicsieve.text.tokens import Tokens
from topicsieve.text.vocabulary import Frequencies

_ARRAYS = {"data": np.float32, "indices": np.int32, "indptr": np.int32}


@dataclass(frozen=True)
class StoreContents(Storable):
    """A stored corpus's index. ``blocks`` lists the sizes of each block's batches."""

    pipeline: TextPipeline
    blocks: list[list[int]]
    source: dict[str, Any]

    _schema = Schema("stored_corpus", arguments=("pipeline", "blocks", "source"))

    def _check_stored(self) -> None:
        require(self.pipeline.vocabulary_, "it has no vocabulary")
        require(isinstance(self.blocks, list) and self.blocks, "it has no blocks")
        for sizes in self.blocks:
            require(isinstance(sizes, list) and sizes, "a block is empty")
            require_array(np.array(sizes), "blocks", np.int64, (None,), 1, 2**31)
        Source(**self.source)


class StoredCorpus:
    """Documents that were counted once, and that models read from disk a block at a time.

    `create` makes one, and the constructor opens one. Pass it to ``fit``, ``assign`` or
    ``transform_batches`` in place of the documents.

    Parameters
    ----------
    path : str or path
        The folder that `create` wrote.
    tokenizer : callable, default None
        Your own tokenizer again, if the pipeline had one. A file holds no code.

    Attributes
    ----------
    pipeline : TextPipeline
        The fitted pipeline, which every model that is fitted on this corpus takes over.
    source : Source
        How the first of its files was read.
    """

    def __init__(self, path: str | PathLike[str], *, tokenizer: Tokenizer | None = None) -> None:
        self.path = Path(path).resolve()
        if not is_stored_corpus(path):
            raise InputError(f"{path} is no stored corpus; make one with StoredCorpus.create.")
        contents = archive.read(
            self.path / STORE_CONTENTS, {"tokenizer": tokenizer} if tokenizer else {}
        )
        if not isinstance(contents, StoreContents):
            raise InputError(f"{path} is not a whole stored corpus; create it again.")
        self.pipeline, self.source = contents.pipeline, Source(**contents.source)
        self._blocks = contents.blocks
        self._starts = np.cumsum([0, *map(sum, contents.blocks)]).tolist()

    @classmethod
    def create(
        cls,
        files: Paths | Iterator[Corpus],
        path: str | PathLike[str],
        *,
        pipeline: TextPipeline | None = None,
        verbose: bool = False,
        **reading: Any,
    ) -> Self:
        """Read files once, in bounded memory, into the new folder ``path``.

        Parameters
        ----------
        files : str, path, list of these, or iterator of Corpus
            What to read, as for `Corpus.read`, or the batches that `Corpus.batches` reads.
        path : str or path
            The folder to make. It appears only when it is whole.
        pipeline : TextPipeline, default None
            The settings by which texts become counts. None means ``TextPipeline()``.
        verbose : bool, default False
            Whether to show a progress bar.
        **reading
            The options of `Corpus.read`.

        Returns
        -------
        StoredCorpus
            The new corpus, opened.
        """
        pipeline = TextPipeline() if pipeline is None else clone(pipeline)
        reading = {"size": BATCH_DOCUMENTS, **reading}
        batches = files if isinstance(files, Iterator) else Corpus.batches(files, **reading)
        with atomic_folder(path) as folder:
            sizes, source = _read_batches(learn_rules(pipeline, batches), pipeline, folder, verbose)
            groups = group_batches(sizes)
            for number, group in enumerate(groups):
                _write_block(folder, number, group, pipeline)
            blocks = [[sizes[batch][0] for batch in group] for group in groups]
            archive.save(StoreContents(pipeline, blocks, asdict(source)), folder / STORE_CONTENTS)
        return cls(path, tokenizer=pipeline.tokenizer)

    @property
    def n_blocks(self) -> int:
        """The number of blocks, each of which is in memory on its own."""
        return len(self._blocks)

    def __len__(self) -> int:
        return self._starts[-1]

    def __repr__(self) -> str:
        words = len(self.pipeline.vocabulary_)
        return f"StoredCorpus({str(self.path)!r}, {len(self):,} documents, {words:,} words)"

    def rows(self, block: int) -> range:
        """Return the row numbers of a block's documents.

        Parameters
        ----------
        block : int
            From 0 to ``n_blocks - 1``.

        Returns
        -------
        range
        """
        return range(self._starts[block], self._starts[block + 1])

    def counts(self, block: int) -> Counts:
        """Return a block's counts, mapped from disk.

        Parameters
        ----------
        block : int
            From 0 to ``n_blocks - 1``.

        Returns
        -------
        scipy.sparse.csr_matrix of float32, of shape (n_documents_in_block, n_words)
            The columns are the words of ``pipeline.vocabulary_``.
        """
        shape = len(self.rows(block)), len(self.pipeline.vocabulary_)
        try:
            # Copy-on-write makes them writable, as the compiled kernels expect.
            parts = [np.load(self.path / f"{block}.{name}.npy", "c") for name in _ARRAYS]
            require([part.dtype for part in parts] == list(_ARRAYS.values()), "wrong types")
            matrix = checked_matrix([np.asarray(part) for part in parts], shape)
            require(0 < matrix.data.min(initial=1) <= matrix.data.max(initial=1) < np.inf, "NaN")
        except archive.DAMAGE as error:
            raise self._damaged(error) from error
        return matrix

    def batches(self) -> Iterator[Corpus]:
        """Read the documents back in order, a few thousand at a time.

        Yields
        ------
        Corpus
            A batch of documents, with their ids and columns.
        """
        number = 0
        for block, sizes in enumerate(self._blocks):
            counts, start = self.counts(block), 0
            for size in sizes:
                own = slice(start, start + size)
                yield self._batch(number, self.rows(block)[own], counts[own])
                number, start = number + 1, start + size

    def _batch(self, number: int, rows: range, counts: Counts) -> Corpus:
        content = {}
        for name, (start, stop) in self.pipeline.modalities_.items():
            own, words = counts[:, start:stop], self.pipeline.vocabulary_[start:stop]
            content[name] = Tokens.from_ids(words, own.indices, own.indptr, own.data)
        text_column = str(self.source.text_column) if self.pipeline.kind_ == "texts" else None
        try:
            batch = read_batch(self.path / f"batch-{number}.parquet", content, rows, text_column)
        except archive.DAMAGE as error:
            raise self._damaged(error) from error
        batch.has_words, batch.source = self.pipeline.has_words_, self.source
        batch.first_row = rows.start
        return batch

    def _damaged(self, error: BaseException) -> InputError:
        return InputError(f"{self.path} is not a whole stored corpus ({error}); create it again.")


def as_store(X: Any) -> StoredCorpus | None:
    """Return a stored corpus, given itself or its path; None for any other documents."""
    if isinstance(X, PathLike) and is_stored_corpus(X):
        return StoredCorpus(X)
    return X if isinstance(X, StoredCorpus) else None


def _read_batches(
    batches: Iterator[Corpus], pipeline: TextPipeline, folder: Path, verbose: bool
) -> tuple[list[tuple[int, int]], Source]:
    """Write each batch with all its terms counted, and then fit the vocabulary."""
    sizes: list[tuple[int, int]] = []
    frequencies: list[Frequencies] = []
    source = None
    with progress_bar("Reading", None, show=verbose) as advance:
        for number, batch in enumerate(batches):
            assert batch.source is not None
            source = replace(source or batch.source, left_out=batch.source.left_out)
            write_corpus(folder / f"batch-{number}.parquet", batch, with_tokens=False)
            bag = pipeline.unpruned(batch)
            bag.table = pl.DataFrame()
            # Scratch that this call alone reads back, and that is gone before the folder appears.
            (folder / f"{number}.bag").write_bytes(pickle.dumps(bag))
            frequencies.append(pipeline.frequencies(bag))
            # Merging parts of like size, as merge sort does, keeps the total time near linear.
            while (
                len(frequencies) > 1
                and frequencies[-2].n_documents < 2 * frequencies[-1].n_documents
            ):
                frequencies[-2:] = [frequencies[-2] + frequencies[-1]]
            sizes.append(size_of(bag))
            advance(f"{sum(part.n_documents for part in frequencies):,} documents")
    assert source is not None  # The readers refuse files without a document.
    pipeline.fit_vocabulary(reduce(add, frequencies))
    return sizes, source


def _write_block(folder: Path, number: int, batches: Sequence[int], pipeline: TextPipeline) -> None:
    paths = [folder / f"{batch}.bag" for batch in batches]
    parts = [pipeline.transform(pickle.loads(path.read_bytes())) for path in paths]
    counts = sparse.vstack(parts, format="csr")
    for name, kind in _ARRAYS.items():
        np.save(folder / f"{number}.{name}.npy", getattr(counts, name).astype(kind, copy=False))
    for path in paths:
        path.unlink()
