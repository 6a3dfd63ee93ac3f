"""From documents to the features of `TopicClassifier`: one sparse block, and some dense ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from topicsieve.arrays import Counts, Floats, Ints, damped, with_values, without_zeros
from topicsieve.classification.terms import (
    TermFeatures,
    TokenisedDocuments,
    count_terms,
    feature_stem,
)
from topicsieve.classification.word_vectors import WordVectorFeatures
from topicsieve.corpus import Corpus, TextPipeline, TokenStream
from topicsieve.correlations.word_correlations import WordCorrelations
from topicsieve.storage.checks import require, require_array
from topicsieve.storage.schema import Schema, Storable
from topicsieve.text.tokens import translate


class Features(NamedTuple):
    """The features of some documents.

    The ensemble has an SVM for each block of ``vectors``, and several parts for the sentence
    encoder's vectors, ``encoded``.
    """

    terms: Counts
    vectors: Sequence[Floats]
    encoded: Floats | None = None

    def take(self, rows: Ints) -> "Features":
        """Return these documents."""
        encoded = None if self.encoded is None else self.encoded[rows]
        return Features(self.terms[rows], [block[rows] for block in self.vectors], encoded)


def tokenise(
    pipeline: TextPipeline, corpus: Corpus, stream: TokenStream | None = None
) -> TokenisedDocuments:
    """Return the words of texts in order. Counts and further modalities have no order.

    ``stream`` is the corpus's main modality, if the pipeline has just read it.
    """
    if corpus.kind == "counts":
        offsets = np.zeros(len(corpus) + 1, np.int64)
        nothing = TokenStream(np.empty(0, np.int32), offsets, offsets[:1], pipeline.vocabulary_, [])
        return TokenisedDocuments(nothing, pipeline.transform(corpus))
    if len(pipeline.modalities_) == 1:
        return TokenisedDocuments(pipeline.stream(corpus) if stream is None else stream)
    counts, stream = pipeline.transform_and_stream(corpus)
    others = without_zeros(counts, counts.data * (counts.indices >= pipeline.n_main_words_))
    return TokenisedDocuments(stream, others)


@dataclass(frozen=True)
class FeatureExtractor(Storable):
    """What is learned from the training documents without their labels.

    Attributes
    ----------
    terms : TermFeatures
    own_vectors, external_vectors : WordVectorFeatures or None
        Word vectors from the training text, and from the correlations.
    correlations : WordCorrelations or None
    external_columns : ndarray of shape (n_words,)
        Each word's index in the correlations' vocabulary, or -1.
    """

    _schema = Schema(
        "feature_extractor",
        arguments=("terms", "own_vectors", "external_vectors", "correlations", "external_columns"),
    )

    terms: TermFeatures
    own_vectors: WordVectorFeatures | None
    external_vectors: WordVectorFeatures | None
    correlations: WordCorrelations | None
    external_columns: Ints

    @classmethod
    def fit_transform(
        cls,
        pipeline: TextPipeline,
        counts: Counts,
        documents: TokenisedDocuments,
        correlations: WordCorrelations | None,
        *,
        learn_vectors: bool,
    ) -> tuple[Self, Features]:
        """Learn from documents, labelled or not; return the extractor and their features."""
        words = pipeline.vocabulary_
        n_spelled = pipeline.n_main_words_ if pipeline.has_words_ else 0
        # Tags and bare columns have no spelling to share, so each is a stem of its own.
        stems = [feature_stem(word) for word in words[:n_spelled]]
        stems += [f"column {column}" for column in range(n_spelled, len(words))]
        terms = TermFeatures.fit(stems, counts, documents.stream)
        table = terms.transform(documents)

        own, external, vectors = None, None, []
        columns = np.full(len(words), -1, np.int32)
        if learn_vectors:
            own = WordVectorFeatures.from_text(terms, table)
            vectors.append(own.transform(table))
        if correlations is not None:
            columns[:n_spelled] = correlations.positions(words[:n_spelled])
            external_table = _external_counts(documents, correlations, columns)
            external = WordVectorFeatures.from_correlations(correlations, external_table)
            vectors.append(external.transform(external_table))
        return cls(terms, own, external, correlations, columns), Features(table, vectors)

    @property
    def vector_widths(self) -> dict[str, int]:
        """The name and the dimensions of each dense block, in the order of `Features`."""
        blocks = {"own vectors": self.own_vectors, "external vectors": self.external_vectors}
        return {name: len(block.centre) for name, block in blocks.items() if block is not None}

    def transform(self, documents: TokenisedDocuments) -> Features:
        """Return the features of new documents."""
        table, vectors = self.terms.transform(documents), []
        if self.own_vectors is not None:
            vectors.append(self.own_vectors.transform(table))
        if self.external_vectors is not None and self.correlations is not None:
            external_table = _external_counts(documents, self.correlations, self.external_columns)
            vectors.append(self.external_vectors.transform(external_table))
        return Features(table, vectors)

    def add_words(self, features: Features, counts: Counts) -> Features:
        """Return the features with further counts of words added to the terms."""
        return features._replace(terms=self.terms.add_words(features.terms, counts))

    def _check_stored(self) -> None:
        agree = (self.external_vectors is None) == (self.correlations is None)
        require(agree, "its word vectors do not agree")
        n_external = 0 if self.correlations is None else len(self.correlations.vocabulary_)
        shape = self.terms.word_stems.shape
        require_array(self.external_columns, "external words", np.int32, shape, -1, n_external - 1)


def _external_counts(
    documents: TokenisedDocuments, correlations: WordCorrelations, columns: Ints
) -> Counts:
    """Return damped counts of the correlations' words, with those that training never met."""
    stream, unordered = documents
    tokens = translate(stream.tokens, columns, correlations.positions(stream.unknown))
    table = count_terms(tokens, stream.document_offsets, len(correlations.vocabulary_))
    if unordered is None:
        return table
    further = (unordered @ correlations.selector_of(columns)).sorted_indices()
    return table + with_values(further, damped(further.data))
