"""Names that are defined in `documents` and `readers.source`."""

from topicsieve.corpus.documents import Corpus, as_corpus
from topicsieve.readers.source import Paths

__all__ = ["Corpus", "Paths", "as_corpus"]
