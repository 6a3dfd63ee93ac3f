"""From documents to the `Evidence` that `TopicClassifier` weighs."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from topicsieve.arrays import Counts, Ints
from topicsieve.classification.committee import Evidence
from topicsieve.classification.meaning import Meaning
from topicsieve.classification.terms import STEM_LETTERS, Reading, Terms, count_words
from topicsieve.corpus import Corpus, TextPipeline, TokenStream
from topicsieve.corpus.tokens import translate
from topicsieve.correlations.word_correlations import WordCorrelations
from topicsieve.engine.starts import damped
from topicsieve.kernels.rows import add, product
from topicsieve.kernels.terms import tally
from topicsieve.storage.checks import require_array
from topicsieve.storage.records import Storable, require


def read(pipeline: TextPipeline, corpus: Corpus) -> Reading:
    """Keep the order of a text's words. Counts and further modalities have none."""
    if corpus.kind == "counts":
        offsets = np.zeros(len(corpus) + 1, np.int64)
        nothing = TokenStream(np.empty(0, np.int32), offsets, offsets[:1], pipeline.vocabulary_, [])
        return Reading(nothing, pipeline.transform(corpus))
    if len(pipeline.modalities_) == 1:
        return Reading(pipeline.stream(corpus))
    others, stream = pipeline.transform_and_stream(corpus)
    others.data[others.indices < pipeline.n_main_words_] = 0
    others.eliminate_zeros()
    return Reading(stream, others)


@dataclass(frozen=True)
class Reader(Storable):
    """The terms, and the word vectors from the training text and from the correlations, if any.

    ``positions`` gives each word of the vocabulary its place in the correlations, or -1.
    """

    terms: Terms
    meanings: list[Meaning]
    correlations: WordCorrelations | None
    positions: Ints

    @classmethod
    def learn(
        cls,
        pipeline: TextPipeline,
        counts: Counts,
        reading: Reading,
        correlations: WordCorrelations | None,
    ) -> tuple[Self, Evidence]:
        """Learn from documents, labelled or not; return the reader and what it reads in them."""
        words = pipeline.vocabulary_
        n_spelled = pipeline.n_main_words_ if pipeline.has_words_ else 0
        # Tags and bare columns have no spelling to share, so each is a stem of its own.
        stems = [word[:STEM_LETTERS] for word in words[:n_spelled]]
        stems += [f"column {column}" for column in range(n_spelled, len(words))]
        terms = Terms.learn(stems, counts, reading.stream)
        tables = [terms.table(reading)]
        positions = np.full(len(words), -1, np.int32)
        reader = cls(terms, [Meaning.from_text(terms, tables[0])], correlations, positions)
        if correlations is not None:
            positions[:n_spelled] = correlations.positions(words[:n_spelled])
            tables.append(reader._external(reading, correlations))
            reader.meanings.append(Meaning.from_correlations(correlations, tables[1]))
        return reader, reader._evidence(counts, tables)

    @property
    def names(self) -> list[str]:
        """What each of the meanings is called."""
        return ["own vectors", "external vectors"][: len(self.meanings)]

    def evidence(self, reading: Reading) -> Evidence:
        """Read new documents."""
        counts = count_words(reading.stream, len(self.positions))
        if reading.bag is not None:
            counts = add(counts, reading.bag)
        tables = [self.terms.table(reading)]
        if self.correlations is not None:
            tables.append(self._external(reading, self.correlations))
        return self._evidence(counts, tables)

    def _evidence(self, counts: Counts, tables: list[Counts]) -> Evidence:
        pairs = zip(self.meanings, tables, strict=True)
        return Evidence(counts, tables[0], [meaning(table) for meaning, table in pairs])

    def _external(self, reading: Reading, correlations: WordCorrelations) -> Counts:
        """Return damped counts of the external words, with those that training never met."""
        stream, bag = reading
        unknown = correlations.positions(stream.unknown)
        tokens = translate(stream.tokens, self.positions, unknown)
        table = tally(tokens, stream.document_offsets, len(correlations.vocabulary_))
        if bag is not None:
            table = add(table, product(bag, correlations.selector_of(self.positions)))
        table.data = damped(table.data)
        return table

    def _check_stored(self) -> None:
        require(len(self.meanings) == 1 + (self.correlations is not None), "it lacks word vectors")
        n_external = 0 if self.correlations is None else len(self.correlations.vocabulary_)
        shape = self.terms.word_stems.shape
        require_array(self.positions, "external words", np.int32, shape, -1, n_external - 1)
