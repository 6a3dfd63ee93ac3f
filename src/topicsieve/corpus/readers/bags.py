"""The formats of numbered words: UCI, Matrix Market and LDA-C, with the vocabulary beside them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from topicsieve.arrays import Array, Ints
from topicsieve.corpus.documents import MAIN_MODALITY, BareCorpus, column_names
from topicsieve.corpus.readers.fields import Fields
from topicsieve.corpus.readers.files import InputFile
from topicsieve.corpus.readers.request import Request
from topicsieve.corpus.readers.vocabularies import Vocabulary, find_vocabulary
from topicsieve.corpus.source import Source
from topicsieve.corpus.tokens import Tokens
from topicsieve.errors import InputError, warn

# The limits in docs/input.md. PubMed, the largest UCI corpus, has 8 million and 141,000.
_MOST_DOCUMENTS = 200_000_000
_MOST_WORDS = 20_000_000
_MOST_UNUSED = 5_000_000
_MOST_LISTED = 1.1
# Characters parsed at a time: their fields stay in the processor's cache.
_BLOCK_SIZE = 250_000


class _Shape(NamedTuple):
    documents: int
    words: int
    entries: int
    last_line: int


class _Cells(NamedTuple):
    documents: Array
    words: Array
    counts: Array


def read_triples(file: InputFile, request: Request, form: str) -> Iterator[BareCorpus]:
    """Read UCI or Matrix Market: the shape, then lines of document, word and count, from 1."""
    shape = _read_shape(file, form)
    vocabulary = find_vocabulary(file, request, form)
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
    size = request.size or shape.documents + 1
    start, held = 0, [_Cells(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0, np.float32))]

    def release(stop: int) -> Iterator[BareCorpus]:
        nonlocal start, held
        cells = _Cells(*map(np.concatenate, zip(*held, strict=True)))
        for first in range(start, stop, size):
            last = min(first + size, stop)
            own = (cells.documents >= first) & (cells.documents < last) if request.size else ...
            places = (cells.documents[own] - first, cells.words[own])
            counts = sparse.csr_matrix((cells.counts[own], places), (last - first, shape.words))
            yield _as_documents(counts, words, np.arange(first, last) + 1)
        start, held = stop, [_Cells(*(column[cells.documents >= stop] for column in cells))]

    for cells in _cells(file, shape):
        if cells.documents.min() < start:
            raise InputError(f"{file.name} must be sorted by document to be read in batches.")
        held.append(cells)
        if (complete := int(cells.documents[-1]) // size * size) > start:
            yield from release(complete)
    yield from release(shape.documents)


def read_ldac(file: InputFile, request: Request) -> Iterator[BareCorpus]:
    """Read LDA-C: on each line the number of entries, then ``word:count``, with words from 0."""
    vocabulary = find_vocabulary(file, request, "ldac")
    limits = range(_MOST_WORDS if vocabulary is None else len(vocabulary.words))
    blocks = (
        _ldac_block(Fields.split(file.name, first, "".join(lines)), limits)
        for first, lines in file.line_blocks(request.rows)
    )
    if vocabulary is None:  # Only a first pass over the file can tell how many words there are.
        width = max((block.indices.max(initial=0) + 1 for block in blocks), default=0)
        vocabulary = Vocabulary("", column_names(width), {})
    for first, lines in file.line_blocks(request.rows):
        counts = _ldac_block(
            Fields.split(file.name, first, "".join(lines)), range(len(vocabulary.words))
        )
        if counts.shape[0]:
            yield _as_documents(counts, vocabulary, None)


def _ldac_block(fields: Fields, limits: range) -> sparse.csr_matrix:
    offsets = fields.line_offsets
    heads = offsets[:-1]
    stated = fields.numbers(fields.starts[heads], fields.ends[heads])
    fields.refuse(
        stated != np.diff(offsets) - 1, heads, "a line must start with its number of entries"
    )
    entries = np.delete(np.arange(len(fields.starts)), heads)
    starts, colons, ends = fields.starts[entries], fields.colons[entries], fields.ends[entries]
    fields.refuse(colons == ends, entries, "an entry must have the form word:count")
    words, counts = fields.numbers(starts, colons), fields.numbers(colons + 1, ends)
    fields.check_positions(words, entries, "word", limits)
    fields.check_counts(counts, entries)
    rows = (counts, words.astype(np.int32), offsets - np.arange(len(offsets)))
    return sparse.csr_matrix(rows, (len(heads), len(limits)))


def _read_shape(file: InputFile, form: str) -> _Shape:
    numbers: list[str] = []
    number = 0
    with file.text() as lines:
        for number, line in enumerate(lines, 1):
            if line.lower().startswith("%%matrixmarket") and not re.search(
                r"coordinate\s+(real|integer)\s+general", line.lower()
            ):
                raise InputError(
                    f'Line {number} of {file.name}: only "coordinate" matrices of "real" or '
                    '"integer" counts in "general" form are read. Save it as a sparse matrix.'
                )
            numbers += [] if line.startswith("%") else line.split()
            if len(numbers) >= 3:
                break
    if len(numbers) != 3 or not all(map(re.compile("[0-9]{1,18}").fullmatch, numbers)):
        raise InputError(
            f"By line {number}, {file.name} must give its numbers of documents, words and entries "
            f"to be read as {form}."
        )
    shape = _Shape(int(numbers[0]), int(numbers[1]), int(numbers[2]), number)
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


def _cells(file: InputFile, shape: _Shape) -> Iterator[_Cells]:
    """Yield the checked entries in blocks, with documents and words from 0."""
    n_entries = last_document = last_word = 0
    for first, lines in file.text_blocks(_BLOCK_SIZE):
        skipped = max(0, shape.last_line + 1 - first)
        body = "".join(lines.split("\n", skipped)[skipped:])
        fields = Fields.split(file.name, first + skipped, body)
        heads = fields.line_offsets
        if len(heads) == 1:
            continue
        fields.refuse(np.diff(heads) != 3, heads, "a line must hold a document, a word and a count")
        documents, words, counts = fields.numbers(fields.starts, fields.ends).reshape(-1, 3).T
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


def _as_documents(
    matrix: sparse.csr_matrix, vocabulary: Vocabulary, ids: Ints | None
) -> BareCorpus:
    matrix = matrix.astype(np.float32, copy=False)
    matrix.eliminate_zeros()
    content = {}
    for name, columns in (vocabulary.modalities or {MAIN_MODALITY: []}).items():
        part = matrix[:, columns] if columns else matrix
        words = [vocabulary.words[column] for column in columns] or vocabulary.words
        content[name] = Tokens.from_ids(words, part.indices, part.indptr, part.data)
    corpus = BareCorpus.of_tokens(content, "counts", ids=ids)
    corpus.has_words = bool(vocabulary.name)
    corpus.source = Source("", "", vocabulary=vocabulary.name or None)
    return corpus
