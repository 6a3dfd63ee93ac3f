"""Documents, the text pipeline, counts, and the corpus on disk."""

from topicsieve.corpus.documents import Corpus, as_corpus
from topicsieve.corpus.pipeline import TextPipeline
from topicsieve.text.tokens import TokenStream

__all__ = ["Corpus", "TextPipeline", "TokenStream", "as_corpus"]
