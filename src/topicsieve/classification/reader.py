"""From documents to the `Evidence` that `TopicClassifier` weighs."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from topicsieve.arrays import Counts, Floats, Ints, with_values
from topicsieve.classification.committee import Evidence
from topicsieve.classification.meaning import Meaning
from topicsieve.classification.terms import STEM_LETTERS, Reading, Terms
from topicsieve.corpus import Corpus, TextPipeline, TokenStream
from topicsieve.corpus.tokens import Tokens, translate
from topicsieve.correlations.word_correlations import WordCorrelations
from topicsieve.engine.starts import damped
from topicsieve.kernels.rows import add, product
from topicsieve.kernels.terms import tally
from topicsieve.storage.checks import require, require_array
from topicsieve.storage.schema import Schema, Storable

_NO_BONUS = np.zeros(1, np.float32)


def read(pipeline: TextPipeline, corpus: Corpus, tokens: Tokens | None = None) -> Reading:
    """Keep the order of a text's words. Counts and further modalities have none.

    ``tokens`` are the corpus's main terms, if the pipeline has just found them.
    """
    if corpus.kind == "counts":
        offsets = np.zeros(len(corpus) + 1, np.int64)
        nothing = TokenStream(np.empty(0, np.int32), offsets, offsets[:1], pipeline.vocabulary_, [])
        return Reading(nothing, pipeline.transform(corpus))
    if len(pipeline.modalities_) == 1:
        return Reading(
            pipeline.stream(corpus) if tokens is None else pipeline._lookup.stream(tokens)
        )
    others, stream = pipeline.transform_and_stream(corpus)
    others.data[others.indices < pipeline.n_main_words_] = 0
    others.eliminate_zeros()
    return Reading(stream, others)


@dataclass(frozen=True)
class Reader(Storable):
    """The terms, and word vectors: perhaps from the training text, then from any correlations.

    ``positions`` gives each word of the vocabulary its place in the correlations, or -1.
    """

    terms: Terms
    meanings: list[Meaning]
    correlations: WordCorrelations | None
    positions: Ints

    _schema = Schema(
        "feature_extractor",
        arguments=("terms", "meanings", "correlations", "positions"),
    )

    @classmethod
    def learn(
        cls,
        pipeline: TextPipeline,
        counts: Counts,
        reading: Reading,
        correlations: WordCorrelations | None,
        *,
        own_vectors: bool,
    ) -> tuple[Self, Evidence]:
        """Learn from documents, labelled or not; return the reader and what it reads in them."""
        words = pipeline.vocabulary_
        n_spelled = pipeline.n_main_words_ if pipeline.has_words_ else 0
        # Tags and bare columns have no spelling to share, so each is a stem of its own.
        stems = [word[:STEM_LETTERS] for word in words[:n_spelled]]
        stems += [f"column {column}" for column in range(n_spelled, len(words))]
        terms = Terms.learn(stems, counts, reading.stream)
        table, positions = terms.table(reading), np.full(len(words), -1, np.int32)
        reader = cls(terms, [], correlations, positions)
        tables = [table] * own_vectors
        if own_vectors:
            reader.meanings.append(Meaning.from_text(terms, table))
        if correlations is not None:
            positions[:n_spelled] = correlations.positions(words[:n_spelled])
            tables.append(reader._external(reading, correlations))
            reader.meanings.append(Meaning.from_correlations(correlations, tables[-1]))
        return reader, Evidence(table, reader._places(tables))

    @property
    def names(self) -> list[str]:
        """What each of the meanings is called."""
        return ["own vectors"] * self._n_own + ["external vectors"] * (
            self.correlations is not None
        )

    def evidence(self, reading: Reading) -> Evidence:
        """Read new documents."""
        table = self.terms.table(reading)
        tables = [table] * self._n_own
        if self.correlations is not None:
            tables.append(self._external(reading, self.correlations))
        return Evidence(table, self._places(tables))

    @property
    def _n_own(self) -> int:
        return len(self.meanings) - (self.correlations is not None)

    def _places(self, tables: list[Counts]) -> list[Floats]:
        return [meaning(table) for meaning, table in zip(self.meanings, tables, strict=True)]

    def _external(self, reading: Reading, correlations: WordCorrelations) -> Counts:
        """Return damped counts of the external words, with those that training never met."""
        stream, bag = reading
        unknown = correlations.positions(stream.unknown)
        tokens = translate(stream.tokens, self.positions, unknown)
        table = tally(tokens, stream.document_offsets, len(correlations.vocabulary_), _NO_BONUS)
        if bag is None:
            return table
        further = product(bag, correlations.selector_of(self.positions))
        return add(table, with_values(further, damped(further.data)))

    def _check_stored(self) -> None:
        require(self._n_own in (0, 1), "its word vectors do not agree")
        n_external = 0 if self.correlations is None else len(self.correlations.vocabulary_)
        shape = self.terms.word_stems.shape
        require_array(self.positions, "external words", np.int32, shape, -1, n_external - 1)
