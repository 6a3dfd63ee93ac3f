"""Names that are defined in `documents` and in the package `readers`."""

from topicsieve.corpus.documents import as_corpus as as_documents
from topicsieve.readers.paths import expand_paths
from topicsieve.readers.source import Paths

__all__ = ["Paths", "as_documents", "expand_paths"]
