"""Readers, the text pipeline, vocabulary and counts."""

from topicsieve.corpus.collection import Corpus, as_corpus
from topicsieve.corpus.pipeline import TextPipeline
from topicsieve.corpus.tokens import TokenStream

__all__ = ["Corpus", "TextPipeline", "TokenStream", "as_corpus"]
