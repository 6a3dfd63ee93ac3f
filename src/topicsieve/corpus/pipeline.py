"""The ``TextPipeline``: from any documents to counts over one vocabulary."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import repeat
from typing import Any, Self

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from topicsieve.arrays import Array, Counts, Ints
from topicsieve.corpus.collection import Corpus, as_corpus
from topicsieve.corpus.documents import Texts
from topicsieve.corpus.languages import detect_languages, function_words, language_codes
from topicsieve.corpus.scanning import scan_texts
from topicsieve.corpus.spelling import fold, respell, spell_types
from topicsieve.corpus.tokens import Tokens, TokenStream
from topicsieve.corpus.vocabulary import Pruning, word_frequencies
from topicsieve.errors import InputError
from topicsieve.kernels.scan import NEW_SENTENCE
from topicsieve.storage.records import Storable, require


class TextPipeline(Storable, TransformerMixin, BaseEstimator):
    """Turn texts, token lists or count matrices into counts over one vocabulary."""

    _stored = ("vocabulary_", "modalities_", "languages_", "stop_words_", "removed_words_",
               "kind_", "has_words_", "input_width_")  # fmt: skip

    def __init__(
        self,
        *,
        language: str | Sequence[str] = "auto",
        stop_words: str | Collection[str] | None = "auto",
        drop_words: Collection[str] = (),
        keep_words: Collection[str] = (),
        min_df: int | float | str = "auto",
        max_df: int | float = 1.0,
        max_words: int | str | None = "auto",
        tokenizer: Callable[[str], Iterable[str]] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.language = language
        self.stop_words = stop_words
        self.drop_words = drop_words
        self.keep_words = keep_words
        self.min_df = min_df
        self.max_df = max_df
        self.max_words = max_words
        self.tokenizer = tokenizer
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the language and the vocabulary."""
        self._fit(as_corpus(X))
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Counts:
        """Fit, and return the documents x words counts."""
        return self._count(self._fit(as_corpus(X)))

    def transform(self, X: Any) -> Counts:
        """Return the documents x words counts. Unknown words are left out."""
        return self._count(self._tokens(as_corpus(X)))

    def stream(self, X: Any) -> TokenStream:
        """Return the main modality's words in order, with those that the vocabulary lacks."""
        corpus = as_corpus(X)
        main = next(iter(self.modalities_))
        tokens = self._tokens(corpus).get(main) or Tokens.from_lists([[]] * len(corpus))
        columns = self._columns(main, tokens.words)
        unknown = sorted(
            (word, number)
            for number in np.flatnonzero(columns < 0).tolist()
            if not self._is_stop(word := tokens.words[number])
        )
        columns[[number for _, number in unknown]] = len(self.vocabulary_) + np.arange(len(unknown))
        words = self.vocabulary_ + [word for word, _ in unknown]
        kept = tokens.rewrite(words, columns[columns >= 0], (columns >= 0).astype(np.int64))
        sentences = np.append(np.flatnonzero(kept.gaps == NEW_SENTENCE), len(kept.ids))
        if not len(kept.weights):
            return TokenStream(kept.ids, kept.offsets, sentences, words)
        repeats = np.maximum(1, np.rint(kept.weights)).astype(np.int64)
        moved = np.append(0, repeats.cumsum())
        return TokenStream(kept.ids.repeat(repeats), moved[kept.offsets], moved[sentences], words)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the vocabulary."""
        check_is_fitted(self)
        return np.array(self.vocabulary_, dtype=object)

    def _fit(self, corpus: Corpus) -> dict[str, Tokens]:
        if not len(corpus):
            raise InputError("There are no documents; give at least one.")
        self.__dict__.pop("_numbers", None)
        texts = corpus.kind == "texts"
        self.kind_, self.has_words_ = corpus.kind, corpus.has_words
        main = corpus.modalities[0]
        parts = {
            name: content if isinstance(content, Tokens) else self._split(content)
            for name, content in corpus.content.items()
        }
        self.input_width_ = len(parts[main].words)
        self.languages_ = [] if self.language == "auto" else language_codes(self.language)
        if texts and not self.languages_:
            totals = parts[main].tally()[1]
            floor = np.sort(totals)[-1000:].min(initial=np.inf)
            frequent = {
                fold(parts[main].words[i]): totals[i] for i in np.flatnonzero(totals >= floor)
            }
            self.languages_ = detect_languages(frequent, totals.sum())
        if texts:
            parts[main] = self._spell(parts[main])
        stop = set(self.drop_words)
        if self.stop_words == "auto":
            stop.update(*map(function_words, self.languages_))
            if texts:
                stop.update(w for w in parts[main].words if len(w) == 1 and w < "\u0900")
        elif self.stop_words:
            stop.update(self.stop_words)
        self.stop_words_ = frozenset(stop.difference(self.keep_words))
        self.vocabulary_: list[str] = []
        self.modalities_: dict[str, tuple[int, int]] = {}
        for name, tokens in parts.items():
            pruning = Pruning.from_settings(
                self.min_df, self.max_df if name == main else 1.0, self.max_words,
                n_documents=len(corpus), texts=texts and name == main,
            )  # fmt: skip
            judged = pruning.judge(
                word_frequencies(tokens), self.stop_words_ if name == main else (), self.keep_words
            )
            kept = judged.filter(pl.col("reason").is_null())
            if corpus.kind != "counts" or name != main:
                kept = kept.filter(pl.col("documents") > 0).sort("word")
            if name == main:
                self.removed_words_ = (
                    judged.drop_nulls("reason")
                    .sort("count", "word", descending=[True, False])
                    .head(200)
                )
            self.modalities_[name] = (len(self.vocabulary_), len(self.vocabulary_) + len(kept))
            self.vocabulary_ += kept["word"].to_list()
        if not self.vocabulary_:
            raise InputError(
                "No word is left after removing stop words and pruning. Check the text column, "
                "or lower min_df."
            )
        return parts

    def _split(self, texts: Texts) -> Tokens:
        if self.tokenizer is None:
            return scan_texts(texts, self.n_jobs)
        return Tokens.from_lists([list(self.tokenizer(text)) if text else [] for text in texts])

    def _spell(self, tokens: Tokens) -> Tokens:
        if self.tokenizer is not None:
            return tokens
        return respell(tokens, spell_types(tokens.words, self.languages_))

    def _is_stop(self, word: str) -> bool:
        return word in self.stop_words_

    def _tokens(self, corpus: Corpus) -> dict[str, Tokens]:
        if not hasattr(self, "vocabulary_"):
            check_is_fitted(self)
        if corpus.has_words and not self.has_words_:
            raise InputError("This was fitted on a matrix without a vocabulary, so it needs one.")
        names = corpus.modalities
        if names[0] not in self.modalities_:
            names[0] = next(iter(self.modalities_))
        parts = {
            name: content if isinstance(content, Tokens) else self._spell(self._split(content))
            for name, content in zip(names, corpus.content.values(), strict=True)
            if name in self.modalities_
        }
        if not corpus.has_words:
            width = len(parts[names[0]].words)
            expected = len(self.vocabulary_) if self.has_words_ else self.input_width_
            if width != expected:
                raise InputError(
                    f"X has {width} features, but topicsieve is expecting {expected} features as "
                    "input. Give the same columns as in fit, or a Corpus with a vocabulary."
                )
            if self.has_words_:
                parts[names[0]] = replace(parts[names[0]], words=self.vocabulary_)
        return parts

    @cached_property
    def _numbers(self) -> dict[str, dict[str, int]]:
        return {
            name: dict(zip(self.vocabulary_[start:stop], range(start, stop), strict=True))
            for name, (start, stop) in self.modalities_.items()
        }

    def _columns(self, modality: str, words: list[str]) -> Ints:
        if words is self.vocabulary_:
            return np.arange(len(words), dtype=np.int32)
        return np.fromiter(
            map(self._numbers[modality].get, words, repeat(-1)), np.int32, len(words)
        )

    def _count(self, parts: dict[str, Tokens]) -> Counts:
        matrices = [
            tokens.count(self._columns(name, tokens.words), len(self.vocabulary_), self.n_jobs)
            for name, tokens in parts.items()
        ]
        return (
            matrices[0] if len(matrices) == 1 else sparse.csr_matrix(sum(matrices[1:], matrices[0]))
        )

    def _check_stored(self) -> None:
        require(all(isinstance(word, str) for word in self.vocabulary_), "a word is not text")
