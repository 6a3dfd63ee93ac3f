"""The formats that hold counts: UCI, Matrix Market, LDA-C and Vowpal Wabbit."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from scipy import sparse

from topicsieve.arrays import Array, Bools, Floats, Ints
from topicsieve.errors import InputError, warn
from topicsieve.readers.files import InputFile, check_names
from topicsieve.readers.vocabularies import DEFAULT_CLASS, Vocabulary, find_vocabulary

MAIN_MODALITY = "words"

# The limits in docs/input.md. PubMed, the largest UCI corpus, has 8 million and 141,000.
_MOST_DOCUMENTS = 200_000_000
_MOST_WORDS = 20_000_000
_MOST_UNUSED = 5_000_000
# A vocabulary may list this many times the words of its matrix.
_MOST_LISTED = 1.1
# Characters of a matrix that are parsed at a time. More are no faster, and take more memory.
_BLOCK_SIZE = 2**20
_LARGEST_COUNT = float(np.finfo(np.float32).max)


class Bag(NamedTuple):
    """One modality of some documents, as the arrays of a CSR matrix.

    Document ``d`` has the ``words`` at ``indices[indptr[d]:indptr[d + 1]]``. ``weights`` is None if
    each counts once.
    """

    words: list[str]
    indices: Ints
    indptr: Ints
    weights: Floats | None

    @classmethod
    def empty(cls, n_documents: int) -> Self:
        """Return documents without words."""
        return cls([], np.empty(0, np.int32), np.zeros(n_documents + 1, np.int64), None)


@dataclass(frozen=True)
class Bags:
    """A block of documents from a file of counts.

    ``in_order`` is true where a document lists its tokens, and false where it is a row of a matrix.
    A matrix without a ``vocabulary_file`` has the words of `column_names`.
    """

    modalities: dict[str, Bag]
    ids: pl.Series | None
    in_order: bool = False
    vocabulary_file: str | None = None

    @property
    def has_words(self) -> bool:
        """Whether the words are real ones."""
        return self.in_order or self.vocabulary_file is not None

    def __len__(self) -> int:
        return len(next(iter(self.modalities.values())).indptr) - 1


class _Shape(NamedTuple):
    documents: int
    words: int
    entries: int
    last_line: int
    has_counts: bool


class _Cells(NamedTuple):
    documents: Array
    words: Array
    counts: Array


class _Fields:
    """What stands between the blanks in a block of lines, with checks that name a faulty line.

    Attributes
    ----------
    values : polars.Series of str
        All the fields in order.
    offsets : int array of shape (n_lines + 1,)
        Where each line that is not blank starts in ``values``, and where the last one ends.
    """

    def __init__(self, source: str, first_line: int, lines: str) -> None:
        split = pl.Series([lines.replace("\t", " ")]).str.split("\n")[0].str.split(" ")
        table = split.to_frame("field").with_row_index("line").explode("field")
        table = table.filter(pl.col("field") != "")
        self._source, self._first_line, self._lines = source, first_line, table["line"].to_numpy()
        self.values = table["field"]
        self.offsets = np.flatnonzero(np.diff(self._lines, prepend=-1, append=-1))

    def refuse(self, wrong: Bools, fields: Ints, problem: str) -> None:
        """Raise an error that names the first of ``fields`` that is wrong, if any is."""
        if wrong.any():
            field = int(fields[wrong.argmax()])
            line = self._first_line + int(self._lines[field])
            raise InputError(
                f'Line {line} of {self._source}, at "{self.values[field][:50]}": {problem}.'
            )

    def check_counts(self, counts: Floats, fields: Ints) -> None:
        """Refuse counts that are negative or no numbers."""
        sound = (counts >= 0) & (counts <= _LARGEST_COUNT)
        self.refuse(~sound, fields, "a count must be a number, and not below zero")

    def check_positions(self, numbers: Floats, fields: Ints, what: str, limits: range) -> None:
        """Refuse numbers of documents or words that are not whole or lie outside the limits."""
        sound = (numbers >= limits.start) & (numbers < limits.stop) & (numbers == np.floor(numbers))
        self.refuse(
            ~sound, fields, f"a {what}'s number must be from {limits.start} to {limits.stop - 1}"
        )


@lru_cache(maxsize=4)
def column_names(n_columns: int) -> list[str]:
    """Return the names that stand in for the words of a matrix without a vocabulary."""
    return [f"word{column}" for column in range(n_columns)]


def read_triples(file: InputFile, form: str) -> Iterator[Bags]:
    """Read UCI or Matrix Market: the shape, then lines of document, word and count, from 1."""
    shape = _read_shape(file, form)
    vocabulary = find_vocabulary(file, form)
    words = Vocabulary("", column_names(shape.words), {}) if vocabulary is None else vocabulary
    n_words = len(words.words)
    # A few spare words are common: gensim counts only to the last word used, and UCI's own KOS
    # lists one too many.
    if n_words != shape.words and not (
        shape.words < n_words <= _MOST_LISTED * shape.words and n_words != shape.documents
    ):
        raise InputError(
            f"{file.name} has {shape.words:,} words, but {words.name} lists {n_words:,}. Name the "
            "right file with vocabulary (--vocabulary); each row must be a document."
        )
    words = words.first(shape.words)
    size = file.options.size or shape.documents + 1
    start, held = 0, [_Cells(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0, np.float32))]

    def release(stop: int) -> Iterator[Bags]:
        """Yield the documents before ``stop``, and keep the entries of the later ones."""
        nonlocal start, held
        cells = _Cells(*map(np.concatenate, zip(*held, strict=True)))
        for first in range(start, stop, size):
            last = min(first + size, stop)
            own = (cells.documents >= first) & (cells.documents < last)
            places = (cells.documents[own] - first, cells.words[own])
            counts = sparse.csr_matrix((cells.counts[own], places), (last - first, shape.words))
            yield _as_bags(counts, words, pl.Series(np.arange(first, last) + 1))
        start, held = stop, [_Cells(*(column[cells.documents >= stop] for column in cells))]

    for cells in _cells(file, shape):
        if cells.documents.min() < start:
            raise InputError(f"{file.name} must be sorted by document to be read in batches.")
        held.append(cells)
        if (complete := int(cells.documents[-1]) // size * size) > start:
            yield from release(complete)
    yield from release(shape.documents)


def read_ldac(file: InputFile) -> Iterator[Bags]:
    """Read LDA-C: on each line the number of entries, then ``word:count``, with words from 0."""
    vocabulary = find_vocabulary(file, "ldac")
    if vocabulary is None:  # Only a first pass over the file can tell how many words there are.
        blocks = (_ldac_block(fields, _MOST_WORDS) for fields in _field_blocks(file))
        width = max((block.indices.max(initial=0) + 1 for block in blocks), default=0)
        vocabulary = Vocabulary("", column_names(width), {})
    for fields in _field_blocks(file):
        yield _as_bags(_ldac_block(fields, len(vocabulary.words)), vocabulary, None)


def read_vowpal(file: InputFile) -> Iterator[Bags]:
    """Read Vowpal Wabbit as BigARTM does: ``title token token:weight |modality token ...``."""
    names: dict[str, None] = {}
    for fields in _field_blocks(file):
        titles, bags = fields.values.gather(fields.offsets[:-1]), _vowpal_block(fields, file.name)
        names |= dict.fromkeys(bags)
        check_names(names, file.name, "modalities")
        modalities = {
            name: bags.get(name) or Bag.empty(len(titles)) for name in names or [DEFAULT_CLASS]
        }
        yield Bags(modalities, titles, in_order=True)


def _field_blocks(file: InputFile) -> Iterator[_Fields]:
    """Yield the fields of a file that has a document on each line."""
    for first, lines in file.line_blocks(file.options.block_rows):
        if len((fields := _Fields(file.name, first, "".join(lines))).values):
            yield fields


def _vowpal_block(fields: _Fields, source: str) -> dict[str, Bag]:
    values, titles = fields.values, fields.offsets[:-1]
    is_bar = values.str.starts_with("|").to_numpy()
    bars = np.flatnonzero(is_bar)
    fields.refuse(
        values.gather(bars).str.starts_with("||").to_numpy(),
        bars,
        'transactions ("||") are not supported; list their tokens under plain modalities',
    )
    fields.refuse(is_bar[titles], titles, "a line must start with its document's title")

    # Each title opens the default modality, and each bar the one that it names.
    opened = [DEFAULT_CLASS, *(name[1:] or DEFAULT_CLASS for name in values.gather(bars))]
    names, numbers = _numbered(pl.Series(opened))
    check_names([name for name in names if name != DEFAULT_CLASS], source, "modalities")
    opens = np.full(len(values), -1, np.int32)
    opens[titles], opens[bars] = 0, numbers[1:]
    switches = np.flatnonzero(opens >= 0)
    modality = opens[switches].repeat(np.diff(switches, append=len(values)))
    modality[switches] = -1

    bags = {}
    for number, name in enumerate(names):
        own = np.flatnonzero(modality == number)
        if not len(own):
            continue
        tokens, written = _split_at_colon(values.gather(own))
        fields.refuse((tokens == "").to_numpy(), own, "a token cannot start with a colon")
        weights = None
        if written.count():
            weights = _as_numbers(written.fill_null("1"))
            fields.check_counts(weights, own)
            kept = weights.astype(np.float32) > 0
            own, tokens, weights = own[kept], tokens.filter(kept), weights[kept]
        bags[name] = Bag(*_numbered(tokens), own.searchsorted(fields.offsets), weights)
    return bags


def _numbered(tokens: pl.Series) -> tuple[list[str], Ints]:
    """Return the distinct tokens in order of appearance, and each token's position among them."""
    distinct = tokens.unique(maintain_order=True)
    return distinct.to_list(), tokens.cast(pl.Enum(distinct)).to_physical().to_numpy()


def _ldac_block(fields: _Fields, n_words: int) -> sparse.csr_matrix:
    offsets, heads = fields.offsets, fields.offsets[:-1]
    stated = _as_numbers(fields.values.gather(heads))
    fields.refuse(
        stated != np.diff(offsets) - 1, heads, "a line must start with its number of entries"
    )
    entries = np.delete(np.arange(len(fields.values)), heads)
    before, after = _split_at_colon(fields.values.gather(entries))
    fields.refuse(after.is_null().to_numpy(), entries, "an entry must have the form word:count")
    words, counts = _as_numbers(before), _as_numbers(after)
    fields.check_positions(words, entries, "word", range(n_words))
    fields.check_counts(counts, entries)
    rows = (counts.copy(), words.astype(np.int32), offsets - np.arange(len(offsets)))
    return sparse.csr_matrix(rows, (len(heads), n_words))


def _read_shape(file: InputFile, form: str) -> _Shape:
    numbers: list[str] = []
    number, has_counts = 0, True
    with file.text() as lines:
        for number, line in enumerate(lines, 1):  # noqa: B007
            if line.lower().startswith("%%matrixmarket"):
                has_counts = _check_banner(line.lower().split(), file.name)
            numbers += [] if line.startswith("%") else line.split()
            if len(numbers) >= 3:
                break
    if len(numbers) != 3 or not all(map(re.compile("[0-9]{1,18}").fullmatch, numbers)):
        raise InputError(
            f"By line {number}, {file.name} must give its numbers of documents, words and entries "
            f"to be read as {form}."
        )
    shape = _Shape(int(numbers[0]), int(numbers[1]), int(numbers[2]), number, has_counts)
    if shape.documents > _MOST_DOCUMENTS or shape.words > _MOST_WORDS:
        raise InputError(
            f"{file.name} claims {shape.documents:,} documents and {shape.words:,} words; the "
            f"limits are {_MOST_DOCUMENTS:,} and {_MOST_WORDS:,}."
        )
    if max(shape.documents, shape.words) > shape.entries + _MOST_UNUSED:
        raise InputError(
            f"{file.name} claims {shape.documents:,} documents and {shape.words:,} words, but only "
            f"{shape.entries:,} entries. Correct its first lines, or renumber them without gaps."
        )
    return shape


def _check_banner(words: list[str], name: str) -> bool:
    """Refuse a Matrix Market file that holds no counts. Tell whether it has values at all."""
    if "coordinate" not in words:
        problem = 'is not in "coordinate" form. Save it as a sparse matrix'
    elif "general" not in words:
        problem = 'holds half of a symmetric matrix. Save documents x words, in "general" form'
    elif {"real", "double", "integer", "pattern"}.isdisjoint(words):
        problem = 'must hold "real", "integer" or "pattern" entries'
    else:
        return "pattern" not in words
    raise InputError(f"The matrix in {name} {problem}.")


def _cells(file: InputFile, shape: _Shape) -> Iterator[_Cells]:
    """Yield the checked entries in blocks, with documents and words from 0."""
    n_entries = last_document = last_word = 0
    width = 3 if shape.has_counts else 2
    parts = "a document, a word and a count" if shape.has_counts else "a document and a word"
    for first, lines in file.text_blocks(_BLOCK_SIZE, shape.last_line):
        if not len((fields := _Fields(file.name, first, lines)).values):
            continue
        heads = fields.offsets
        fields.refuse(np.diff(heads) != width, heads, f"a line must hold {parts}")
        documents, words, *values = _as_numbers(fields.values).reshape(-1, width).T
        counts = values[0] if values else np.ones(len(words))
        fields.check_positions(documents, heads, "document", range(1, shape.documents + 1))
        fields.check_positions(words, heads + 1, "word", range(1, shape.words + 1))
        fields.check_counts(counts, heads + 2)
        n_entries += len(counts)
        last_document, last_word = max(last_document, documents.max()), max(last_word, words.max())
        yield _Cells(
            documents.astype(np.int32) - 1, words.astype(np.int32) - 1, counts.astype(np.float32)
        )
    mismatch = f"{file.name} announces {shape.entries:,} entries but holds {n_entries:,}"
    if n_entries < shape.entries and (last_document, last_word) != shape[:2]:
        raise InputError(f"{mismatch}: it was cut short. Copy or export it again.")
    if n_entries != shape.entries:  # BigARTM's and gensim's own samples miscount.
        warn(f"{mismatch}.")


def _as_bags(matrix: sparse.csr_matrix, vocabulary: Vocabulary, ids: pl.Series | None) -> Bags:
    matrix = matrix.astype(np.float32, copy=False)
    matrix.eliminate_zeros()
    modalities = {}
    for name, columns in (vocabulary.modalities or {MAIN_MODALITY: []}).items():
        part = matrix[:, columns] if columns else matrix
        words = [vocabulary.words[column] for column in columns] or vocabulary.words
        modalities[name] = Bag(words, part.indices, part.indptr, part.data)
    return Bags(modalities, ids, vocabulary_file=vocabulary.name or None)


def _as_numbers(fields: pl.Series) -> Floats:
    """Return the fields as float64, with NaN for any that is no number."""
    return fields.cast(pl.Float64, strict=False).to_numpy()


def _split_at_colon(fields: pl.Series) -> list[pl.Series]:
    """Return what stands before each field's first colon, and after it (null without a colon)."""
    return fields.str.splitn(":", 2).struct.unnest().get_columns()
