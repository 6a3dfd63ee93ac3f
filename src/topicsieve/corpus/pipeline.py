"""The ``TextPipeline``: from any documents to counts over one vocabulary."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self, get_args

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import NotFittedError

from topicsieve.arrays import Array, Counts
from topicsieve.corpus.documents import COLUMN_WORDS, Documents, Kind, column_names
from topicsieve.corpus.languages import detect_languages, language_codes, negations
from topicsieve.corpus.lookup import Lookup
from topicsieve.corpus.phrases import learn_phrases
from topicsieve.corpus.readers import as_documents
from topicsieve.corpus.terms import Span, TermRules, Tokenizer, split_texts
from topicsieve.corpus.tokens import Tokens, TokenStream
from topicsieve.corpus.vocabulary import Frequencies, Pruning, choose_words
from topicsieve.corpus.wordlists import WordLists
from topicsieve.errors import InputError
from topicsieve.storage.checks import require_number, require_scalars, require_table, require_texts
from topicsieve.storage.records import Storable, require

_REMOVED_WORDS_SHOWN = 500
_CACHES = ("_rules", "_lookup")


# The counts are sparse, so set_output and set_config must not try to make a data frame of them.
class TextPipeline(Storable, TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):
    """Turn texts, token lists or count matrices into counts over one vocabulary.

    "auto" cleans texts, and takes token lists and matrices as they stand.

    Parameters
    ----------
    language : str or list of str, default "auto"
        Codes or names such as "de" or "German". By default they are found from the texts.
    stop_words : "auto", a language, a list of words or None, default "auto"
        "auto" is the languages' function words. Negations are not among them.
    drop_words, keep_words : list of str
        Words or phrases to remove as well, and those to keep whatever else is set.
    phrases : bool or "auto", default "auto"
        Count pairs beside their words: "auto" negated words such as "not working", and True
        also fixed pairs such as "credit card". Those read well but can blur small themes.
    lemmas : bool, default False
        Bring the words of texts to their dictionary form. Needs the "lemmas" extra.
    min_df, max_df : int or float, default "auto" and 1.0
        The least and most documents (an int), or share of them (a float), that a word may be in.
        "auto" is 2, or 1 for fewer than 100 texts.
    max_words : int, None or "auto", default "auto"
        Keep the words that are in the most documents. "auto" is 100,000.
    tokenizer : callable, optional
        Your own function from a text to its words. It is not saved with a model.
    n_jobs : int, optional
        Threads; all cores by default. The result does not depend on it.

    Attributes
    ----------
    vocabulary_ : list of str
        The word in each column.
    modalities_ : dict
        Each modality's (start, stop) columns, the main one first.
    languages_, phrases_ : list of str
    stop_words_ : frozenset of str
    removed_words_ : polars.DataFrame
        The 500 most frequent removed words: word, documents, count, reason.

    Examples
    --------
    >>> pipeline = TextPipeline().fit(["My card isn't working.", "Where is my card?"])
    >>> pipeline.vocabulary_
    ['card', 'not', 'working']
    >>> pipeline.transform(["Card, card, card!"]).toarray()
    array([[3., 0., 0.]], dtype=float32)
    """

    _stored = ("kind_", "has_words_", "n_input_words_", "main_modality_", "languages_",
               "stop_words_", "phrases_", "vocabulary_", "modalities_",
               "removed_words_")  # fmt: skip

    def __init__(
        self,
        *,
        language: str | Sequence[str] = "auto",
        stop_words: str | Collection[str] | None = "auto",
        drop_words: Collection[str] = (),
        keep_words: Collection[str] = (),
        phrases: bool | str = "auto",
        lemmas: bool = False,
        min_df: int | float | str = "auto",
        max_df: int | float = 1.0,
        max_words: int | str | None = "auto",
        tokenizer: Tokenizer | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.language = language
        self.stop_words = stop_words
        self.drop_words = drop_words
        self.keep_words = keep_words
        self.phrases = phrases
        self.lemmas = lemmas
        self.min_df = min_df
        self.max_df = max_df
        self.max_words = max_words
        self.tokenizer = tokenizer
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the language, the phrases and the vocabulary."""
        return self.fit_vocabulary(Frequencies.of(self._fit_rules(as_documents(X))))

    def fit_transform(self, X: Any, y: Any = None) -> Counts:
        """Fit, and return the documents x words counts."""
        terms = self._fit_rules(as_documents(X))
        return self.fit_vocabulary(Frequencies.of(terms))._counts(terms)

    def transform(self, X: Any) -> Counts:
        """Return the documents x words counts. Unknown words are left out."""
        return self._counts(self._terms(as_documents(X)))

    def stream(self, X: Any) -> TokenStream:
        """Return the main modality's terms in order, with those that the vocabulary lacks."""
        return self._lookup.stream(self._terms(as_documents(X))[self.main_modality_])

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

    def fit_rules(self, X: Any) -> Self:
        """Learn all but the vocabulary, from a sample. The first step of fitting in batches."""
        self._fit_rules(as_documents(X))
        return self

    def unpruned(self, X: Any) -> Documents:
        """Return a batch as counts of all its terms, for ``frequencies`` and ``transform``."""
        corpus = as_documents(X)
        terms = self._terms(corpus)
        return corpus.with_counts({name: part.as_bag(self.n_jobs) for name, part in terms.items()})

    def frequencies(self, X: Any) -> Frequencies:
        """Return the frequencies of a batch's terms. Those of several batches add up with ``+``."""
        return Frequencies.of(self._terms(as_documents(X)))

    def fit_vocabulary(self, frequencies: Frequencies) -> Self:
        """Choose the vocabulary from the frequencies of all batches."""
        words, removed = self._choose(frequencies)
        if not words[self.main_modality_]:
            raise InputError(_nothing_left(removed))
        self._lists(self._rules).report_absent(frequencies.tables[self.main_modality_]["word"])
        self.removed_words_ = removed.top_k(
            _REMOVED_WORDS_SHOWN, by=["count", "word"], reverse=[False, True]
        ).sort("count", "word", descending=[True, False])
        self._set_vocabulary(words)
        return self

    def grow(self, frequencies: Frequencies) -> Array:
        """Add the new words that pass the pruning; return the new column of each old one.

        They follow the old words of their modality, so with one modality no column moves.
        """
        chosen, old = self._choose(frequencies)[0], self._lookup.words
        words = {name: list(dict.fromkeys([*old[name], *chosen.get(name, ())])) for name in old}
        self._set_vocabulary(words)
        starts = (self.modalities_[name][0] + np.arange(len(old[name])) for name in old)
        return np.concatenate(list(starts))

    def _fit_rules(self, corpus: Documents) -> dict[str, Tokens]:
        if not len(corpus):
            raise InputError("There are no documents; give at least one.")
        if self.phrases not in (True, False, "auto"):
            raise InputError(f'phrases must be True, False or "auto", not {self.phrases!r}.')
        for name in (*self._stored, *_CACHES):
            self.__dict__.pop(name, None)
        self.kind_, self.has_words_ = corpus.kind, corpus.has_words
        self.main_modality_ = corpus.modalities[0]
        main, texts = corpus.content[self.main_modality_], corpus.kind == "texts"
        tokens = (
            main if isinstance(main, Tokens) else split_texts(main, self.tokenizer, self.n_jobs)
        )
        self.n_input_words_ = len(tokens.words)
        self.languages_ = [] if self.language == "auto" else language_codes(self.language)
        if not self.languages_ and (texts or self.phrases is True):
            self.languages_ = detect_languages(tokens)

        rules = TermRules(self.languages_, self.tokenizer, self.lemmas)
        lists = self._lists(rules)
        cleaned = self.languages_ if texts or self.language != "auto" else []
        self.stop_words_ = lists.stop(
            cleaned, tokens.words if self.tokenizer or not texts else None
        )
        rules = replace(rules, stop=self.stop_words_)
        tokens = rules.words(tokens) if texts else tokens

        phrases = lists.kept_phrases()
        if (texts if self.phrases == "auto" else self.phrases) and not len(tokens.weights):
            negating, only_negated = negations(self.languages_), self.phrases == "auto"
            phrases.update(learn_phrases(tokens, rules.stop, negating, only_negated=only_negated))
        self.phrases_ = sorted(phrases - rules.stop)
        return {self.main_modality_: self._rules.with_phrases(tokens)} | corpus.further_modalities

    def _counts(self, terms: dict[str, Tokens]) -> Counts:
        counts = self._lookup.count(terms, self.n_jobs)
        if self.has_words_ and len(self.modalities_) == 1:
            # A scikit-learn Pipeline hands on the matrix alone, so it carries its own words.
            setattr(counts, COLUMN_WORDS, self.vocabulary_)
        return counts

    def _lists(self, rules: TermRules) -> WordLists:
        spelling = rules if self.kind_ == "texts" else None
        return WordLists(self.stop_words, self.drop_words, self.keep_words, spelling)

    def _choose(self, frequencies: Frequencies) -> tuple[dict[str, list[str]], pl.DataFrame]:
        pruning = Pruning(self.min_df, self.max_df, self.max_words)
        keep = self._lists(self._rules).keep()
        return choose_words(frequencies, pruning, self.kind_, self.stop_words_, keep)

    def _set_vocabulary(self, words: dict[str, list[str]]) -> None:
        self.__dict__.pop("_lookup", None)
        self.vocabulary_: list[str] = []
        self.modalities_: dict[str, tuple[int, int]] = {}
        for name, own in words.items():
            self.modalities_[name] = (len(self.vocabulary_), len(self.vocabulary_) + len(own))
            self.vocabulary_ += own

    def _terms(self, corpus: Documents) -> dict[str, Tokens]:
        """Return the corpus's terms under the fitted modalities' names, the main one first."""
        rules, main = self._rules, self.main_modality_
        name, content = next(iter(corpus.content.items()))
        if not isinstance(content, Tokens):
            content = rules.words(split_texts(content, self.tokenizer, self.n_jobs))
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

    def _by_position(self, matrix: Tokens, corpus: Documents) -> Tokens:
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
            name: value for name, value in super().__getstate__().items() if name not in _CACHES
        }

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def _check_stored(self) -> None:
        require_scalars(self.phrases, self.min_df, self.max_df, self.max_words)
        require(self.kind_ in get_args(Kind), "its pipeline is of no known kind")
        require_number(self.n_input_words_, "number of columns", int, most=2**31)
        require(self.tokenizer is None or callable(self.tokenizer), "its tokenizer is damaged")
        require(self.lemmas in (True, False) and self.has_words_ in (True, False), "a bad setting")
        require(isinstance(self.n_jobs, int | None), "n_jobs is not a number")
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


def _nothing_left(removed: pl.DataFrame) -> str:
    if removed.is_empty():
        return "The documents hold no words. Check that the right column or file was given."
    if (removed["reason"] == "stop word").all():
        return "The documents hold only stop words. Check the text column, or set stop_words=None."
    return (
        "No word is left after pruning. Lower min_df or raise max_df, and check that the "
        "documents are texts that share some words."
    )
