"""The steps by which files too large for memory become blocks of counts.

A batch is what is read at a time, and a block is the batches that one step of EM takes. The
language and the phrases come from the first documents, and the vocabulary from all of them.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import polars as pl

from topicsieve.corpus.documents import Corpus
from topicsieve.corpus.pipeline import TextPipeline

# Documents read at a time: more save a little time, and take more memory when they are long.
BATCH_DOCUMENTS = 5_000
# A block's theta should stay in the CPU's cache while its words are counted, and its counts
# should take little memory. Smaller blocks walk through Phi more often.
BLOCK_DOCUMENTS, BLOCK_ENTRIES = 32_768, 3_000_000
# Bytes of text from which the language and the phrases are learned. More take more memory.
RULE_BYTES = 40_000_000


def learn_rules(pipeline: TextPipeline, batches: Iterator[Corpus]) -> Iterator[Corpus]:
    """Fit all of a pipeline but its vocabulary, and return all the batches, the used ones too."""
    first = next(batches)
    if first.texts is None:
        pipeline.fit_rules(first)
        return chain([first], batches)
    taken, texts = [first], [first.texts]
    size = first.texts.estimated_size()
    while size < RULE_BYTES and (batch := next(batches, None)) is not None:
        taken.append(batch)
        if batch.texts is not None:
            texts.append(batch.texts)
            size += batch.texts.estimated_size()
    pipeline.fit_rules(pl.concat(texts))
    return chain(taken, batches)


def size_of(bag: Corpus) -> tuple[int, int]:
    """Return the numbers of documents and of non-zero counts in a counted batch."""
    return len(bag), sum(len(bag.tokens(name).ids) for name in bag.modalities)


def group_batches(
    sizes: Iterable[tuple[int, int]], most_entries: float = BLOCK_ENTRIES
) -> Sequence[list[int]]:
    """Return the consecutive batches that make up each block, given each one's `size_of`."""
    groups: list[list[int]] = []
    documents = entries = 0
    for number, (own_documents, own_entries) in enumerate(sizes):
        documents, entries = documents + own_documents, entries + own_entries
        if not groups or documents > BLOCK_DOCUMENTS or entries > most_entries:
            groups.append([])
            documents, entries = own_documents, own_entries
        groups[-1].append(number)
    return groups
