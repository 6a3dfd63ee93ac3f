"""The counts of documents' terms, with those that a model's vocabulary lacks."""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from topicsieve.arrays import Counts, Ints
from topicsieve.corpus import TextPipeline
from topicsieve.corpus.documents import BareCorpus


class TermCounts(NamedTuple):
    """Counts of every word and phrase but the stop words, whether the model knows it or not."""

    counts: Counts
    words: list[str]
    columns: Ints  # By word: its column in the model, or -1.

    @classmethod
    def of(cls, unpruned: BareCorpus, pipeline: TextPipeline) -> Self:
        """Take the main modality of what `TextPipeline.unpruned` gives."""
        bag = unpruned.tokens(pipeline.main_modality_)
        kept = np.flatnonzero([word not in pipeline.stop_words_ for word in bag.words])
        counts = sparse.csr_matrix((bag.weights, bag.ids, bag.offsets), (len(bag), len(bag.words)))
        words = [bag.words[number] for number in kept]
        return cls(counts[:, kept], words, pipeline._lookup.columns(pipeline.main_modality_, words))

    @property
    def unknown(self) -> Counts:
        """The columns of the words that the model does not know."""
        return self.counts[:, np.flatnonzero(self.columns < 0)]
