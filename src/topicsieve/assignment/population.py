"""All the documents of a fit in batches, which its folder keeps and of which a sample is drawn.

The file is an uncompressed zip. Batch N is ``N.parquet`` (see `corpus.parquet`) and ``N.npz``, the
unedited model's counts. ``ids.parquet`` has each document's ``id`` and the number of its ``batch``.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from functools import cached_property
from io import BytesIO
from pathlib import Path
from shutil import copyfile
from zipfile import ZipFile

import numpy as np
import polars as pl

from topicsieve.arrays import Counts, Ints
from topicsieve.corpus import Corpus
from topicsieve.corpus.parquet import read_corpus, write_corpus
from topicsieve.errors import InputError
from topicsieve.storage.archive import DAMAGE
from topicsieve.storage.checks import checked_matrix, require
from topicsieve.tables.input_rows import document_ids, input_columns
from topicsieve.text.tokens import Tokens

# The most documents in a batch. It bounds the memory for their shares of the inner topics.
BATCH_SIZE = 10_000
_IDS, _ARRAYS = "ids.parquet", ("data", "indices", "indptr")


class Population:
    """The documents that `writing_population` wrote. No method holds more than a batch of them.

    The file is opened for each pass, so that it can be replaced in between by a copy of itself.
    """

    def __init__(self, path: Path) -> None:
        self.path, self._checksums = path.resolve(), list[int]()
        with self._opened() as file:
            self._checksums = [member.CRC for member in file.infolist()]

    def __len__(self) -> int:
        return len(self._index)

    @property
    def ids(self) -> pl.Series:
        """Each document's id as text, as `document_ids` gives it for a corpus in memory."""
        return self._index["id"]

    def corpora(self) -> Iterator[Corpus]:
        """Yield the batches in order. Each knows its ``first_row``."""
        return map(self._corpus, range(len(self._starts) - 1))

    def counts(self, n_columns: int) -> Iterator[Counts]:
        """Yield what the unedited model's ``count`` returns for each batch."""
        for number, size in enumerate(np.diff(self._starts)):
            with self._opened() as file, np.load(BytesIO(file.read(f"{number}.npz"))) as arrays:
                counts = checked_matrix([arrays[name] for name in _ARRAYS], (size, n_columns))
                require(counts.dtype == np.float32 and np.isfinite(counts.data).all(), "no counts")
            yield counts

    def take(self, rows: Ints) -> Corpus:
        """Return the documents in one or more sorted rows, with their `ids` and `input_columns`."""
        parts, bounds = [], np.searchsorted(rows, self._starts)
        for number in np.flatnonzero(np.diff(bounds)).tolist():
            batch = self._corpus(number)
            batch.table = input_columns(batch)
            parts.append(batch[rows[bounds[number] : bounds[number + 1]] - batch.first_row])
        taken = _joined(parts)
        taken.given_ids, taken.first_row = self.ids.gather(rows), 0
        return taken

    def copy_to(self, path: Path) -> None:
        """Write the same file elsewhere."""
        copyfile(self.path, path)
        with self._opened():
            pass  # It was still the file of this population.

    def _corpus(self, number: int) -> Corpus:
        with self._opened() as file:
            batch = read_corpus(file.read(f"{number}.parquet"))
            batch.first_row, stop = self._starts[number : number + 2].tolist()
            require(batch.first_row + len(batch) == stop, "a batch lacks rows")
        return batch

    @cached_property
    def _index(self) -> pl.DataFrame:
        with self._opened() as file:
            index = pl.read_parquet(file.read(_IDS)).select(pl.col("id").cast(pl.String), "batch")
            n_batches = sum(name.endswith(".npz") for name in file.namelist())
            require(index["batch"].n_unique() == n_batches > 0, "its ids are damaged")
        return index

    @cached_property
    def _starts(self) -> Ints:
        return np.append(0, self._index["batch"].unique_counts().cum_sum()).astype(np.int64)

    @contextmanager
    def _opened(self) -> Iterator[ZipFile]:
        try:
            with ZipFile(self.path) as file:
                if self._checksums not in ([], [member.CRC for member in file.infolist()]):
                    raise InputError(f"{self.path.parent} holds a new fit; open it again.")
                yield file
        except InputError:
            raise
        except DAMAGE as error:
            raise InputError(
                f"{self.path} is missing or damaged; copy it again, or fit again."
            ) from error


@contextmanager
def writing_population(path: Path) -> Iterator[Callable[[Corpus, Counts], None]]:
    """Yield a function that adds a batch and its counts to a new file for a `Population`."""
    parts: list[pl.DataFrame] = []

    def add(batch: Corpus, counts: Counts) -> None:
        number = len(parts)
        write_corpus(table := BytesIO(), batch)
        np.savez(arrays := BytesIO(), **{name: getattr(counts, name) for name in _ARRAYS})
        file.writestr(f"{number}.parquet", table.getvalue())
        file.writestr(f"{number}.npz", arrays.getvalue())
        parts.append(_possible_ids(batch).with_columns(batch=number))

    with ZipFile(path, "w") as file:
        yield add
        ids = pl.concat(parts)
        has_codes = not ids["code"].has_nulls() and ids["code"].n_unique() == len(ids)
        ids.select("batch", id="code" if has_codes else "id").write_parquet(index := BytesIO())
        file.writestr(_IDS, index.getvalue())


def _possible_ids(batch: Corpus) -> pl.DataFrame:
    """Return each ``id``, and the ``code`` in a first column that would name it if all differ."""
    ids, code = batch.ids.cast(pl.String), pl.Series([None] * len(batch), dtype=pl.String)
    if batch.ids.equals(batch.first_row + pl.int_range(len(batch), eager=True)):
        alone = copy(batch)
        alone.given_ids, alone.first_row = None, 0
        if batch.table.width and (found := document_ids(alone)).name == batch.table.columns[0]:
            code = found
    return pl.DataFrame({"id": ids, "code": code})


def _joined(parts: list[Corpus]) -> Corpus:
    """Return the texts, tokens and columns of several corpora as one."""
    joined = copy(parts[0])
    vars(joined).pop("texts", None)
    joined.table = pl.concat([part.table for part in parts], how="diagonal_relaxed", rechunk=True)
    rows, texts = [part.file_rows for part in parts], [part.texts for part in parts]
    joined.file_rows = None if any(one is None for one in rows) else pl.concat(rows)  # type: ignore[type-var]
    joined.content = {
        name: Tokens.concatenate([part.tokens(name) for part in parts])
        for name in dict.fromkeys(name for part in parts for name in part.modalities)
    }
    if joined.kind == "texts":
        own = [one for one in texts if one is not None]
        joined.content[joined.modalities[0]] = pl.concat(own, rechunk=True)
    return joined
