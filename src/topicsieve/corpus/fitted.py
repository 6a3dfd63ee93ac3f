"""What a `TextPipeline` does once it is fitted: reading new documents."""

from dataclasses import replace
from functools import cached_property
from typing import Any, Self, get_args

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from topicsieve.arrays import Array, Counts
from topicsieve.corpus.documents import COLUMN_WORDS, BareCorpus, Kind, column_names
from topicsieve.corpus.languages import language_codes
from topicsieve.corpus.lookup import Lookup
from topicsieve.corpus.readers import as_documents
from topicsieve.corpus.terms import Span, TermRules, Tokenizer, split_texts
from topicsieve.corpus.tokens import Tokens, TokenStream
from topicsieve.errors import InputError
from topicsieve.storage.checks import require, require_number, require_table, require_texts
from topicsieve.storage.schema import Schema, Storable


class FittedPipeline(Storable, BaseEstimator):
    """The half of `TextPipeline` that uses its rules and its vocabulary."""

    _takes_settings = True
    _schema = Schema(
        "",
        state=(
            "kind", "has_words", "n_input_words", "main_modality", "languages", "stop_words",
            "phrases", "vocabulary", "modalities", "removed_words",
        ),
    )  # fmt: skip
    _caches = ("_rules", "_lookup")

    phrases: bool | str
    lemmas: bool
    min_df: int | float | str
    max_df: int | float
    max_words: int | str | None
    tokenizer: Tokenizer | None
    n_jobs: int | None
    kind_: Kind
    has_words_: bool
    n_input_words_: int
    main_modality_: str
    languages_: list[str]
    stop_words_: frozenset[str]
    phrases_: list[str]
    vocabulary_: list[str]
    modalities_: dict[str, tuple[int, int]]
    removed_words_: pl.DataFrame

    @property
    def n_main_words_(self) -> int:
        """The number of the main modality's words, which are the first columns."""
        return self.modalities_[self.main_modality_][1]

    def transform(self, X: Any) -> Counts:
        """Return the documents x words counts. Unknown words are left out."""
        return self._counts(self._terms(as_documents(X)))

    def stream(self, X: Any) -> TokenStream:
        """Return the main modality's terms in order, with those that the vocabulary lacks."""
        return self._lookup.stream(self._terms(as_documents(X))[self.main_modality_])

    def transform_and_stream(self, X: Any) -> tuple[Counts, TokenStream]:
        """Return both `transform` and `stream`, with the texts read once."""
        terms = self._terms(as_documents(X))
        return self._counts(terms), self._lookup.stream(terms[self.main_modality_])

    def unknown_share(self, X: Any) -> float:
        """Return the share of the main modality's words, stop words aside, that are unknown."""
        return self._lookup.unknown_share(self._terms(as_documents(X))[self.main_modality_])

    def terms(self, text: str) -> list[str]:
        """Return the words and phrases of a text, known or not, less stop words."""
        return [term for _, _, term in self._rules.spans(text) if term not in self._rules.stop]

    def spans(self, text: str | None) -> list[Span]:
        """Return (start, stop, term) for each ``text[start:stop]`` that gives a known term.

        They are in order of ``start``. A phrase overlaps its words.
        """
        lookup, spans = self._lookup, self._rules.spans(text or "")
        columns = lookup.columns(self.main_modality_, [term for _, _, term in spans]).tolist()
        return [
            (start, stop, self.vocabulary_[column])
            for (start, stop, _), column in zip(spans, columns, strict=True)
            if column >= 0 and stop > start
        ]

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the vocabulary."""
        return np.array(self._lookup.vocabulary, dtype=object)

    def _counts(self, terms: dict[str, Tokens]) -> Counts:
        counts = self._lookup.count(terms, self.n_jobs)
        if self.has_words_ and len(self.modalities_) == 1:
            # A scikit-learn Pipeline hands on the matrix alone, so it carries its own words.
            setattr(counts, COLUMN_WORDS, self.vocabulary_)
        return counts

    def _words(self, corpus: BareCorpus) -> Tokens:
        """Return the words of the corpus's main modality, stop words included."""
        content = next(iter(corpus.content.values()))
        if isinstance(content, Tokens):
            return content
        return self._rules.words(split_texts(content, self.tokenizer, self.n_jobs))

    def _terms(self, corpus: BareCorpus) -> dict[str, Tokens]:
        """Return the corpus's terms under the fitted modalities' names, the main one first."""
        rules, main = self._rules, self.main_modality_
        name, content = next(iter(corpus.content)), self._words(corpus)
        if not (corpus.has_words and self.has_words_):
            content = self._by_position(content, corpus)
        parts = corpus.further_modalities
        # The corpus's main modality is ours under any name, unless the names say otherwise.
        parts[name if main in parts or name in getattr(self, "modalities_", ()) else main] = content
        content = parts.pop(main) if main in parts else Tokens.empty(len(corpus))
        # Text is folded to lower case, which token lists and vocabularies need not be.
        crossed = (self.kind_ == "texts") != (corpus.kind == "texts") and not corpus.holds_terms
        if crossed and corpus.has_words and hasattr(self, "vocabulary_"):
            content = self._lookup.reconcile(content)
        return {main: rules.with_phrases(content)} | parts

    def _by_position(self, matrix: Tokens, corpus: BareCorpus) -> Tokens:
        """Match columns where the fitted or the new documents came without words."""
        if corpus.kind != "counts":
            raise InputError(
                f"This was fitted on a matrix without a vocabulary, so it cannot read "
                f"{corpus.kind}. Fit it on Corpus(matrix, vocabulary=words)."
            )
        unpruned = self.n_input_words_ == len(getattr(self, "vocabulary_", ()))
        whole = self.has_words_ or (unpruned and len(self.modalities_) == 1)
        width = len(self._lookup.vocabulary) if whole else self.n_input_words_
        if len(matrix.words) != width:
            raise InputError(
                f"X has {len(matrix.words)} features, but topicsieve is expecting {width} "
                "features as input. Give the same columns as in fit, or a Corpus with a vocabulary."
            )
        return replace(matrix, words=self._lookup.vocabulary if whole else column_names(width))

    @cached_property
    def _rules(self) -> TermRules:
        self._require("phrases_")
        return TermRules(
            self.languages_, self.tokenizer, self.lemmas, self.stop_words_, self.phrases_
        )

    @cached_property
    def _lookup(self) -> Lookup:
        self._require("vocabulary_")
        return Lookup(self.vocabulary_, self.modalities_, self.stop_words_)

    def _require(self, attribute: str) -> None:
        if not hasattr(self, attribute):
            raise NotFittedError("This TextPipeline is not fitted yet; call fit first.")

    def set_params(self, **params: Any) -> Self:
        """Change settings. But for ``tokenizer`` and ``n_jobs``, they act from the next fit."""
        self.__dict__.pop("_rules", None)
        return super().set_params(**params)

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in super().__getstate__().items()
            if name not in self._caches
        }

    def _check_stored(self) -> None:
        require(self.kind_ in get_args(Kind), "its pipeline is of no known kind")
        require_number(self.n_input_words_, "number of columns", int, most=2**31)
        require(self.has_words_ in (True, False), "its pipeline is damaged")
        for words in (self.vocabulary_, self.phrases_, self.stop_words_, list(self.modalities_)):
            require_texts(words, "words")
        require(isinstance(self.stop_words_, frozenset), "its stop words are damaged")
        require_table(
            self.removed_words_, "removed words", dict.fromkeys(["word", "reason"], pl.String)
        )
        require(all(" " in phrase for phrase in self.phrases_), "a phrase has one word")
        require(language_codes(self.languages_) == self.languages_, "a language is unknown")
        edges = [0, *(edge for span in self.modalities_.values() for edge in span)]
        edges.append(len(self.vocabulary_))
        require(
            edges[::2] == edges[1::2] and edges == sorted(edges) and set(map(type, edges)) == {int},
            "the modalities do not cover the vocabulary",
        )
        require(next(iter(self.modalities_), None) == self.main_modality_, "no main modality")
