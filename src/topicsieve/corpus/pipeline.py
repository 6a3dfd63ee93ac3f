"""The ``TextPipeline``: from any documents to counts over one vocabulary."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, Literal, Self

import numpy as np
import polars as pl
from sklearn.base import TransformerMixin

from topicsieve.arguments import check_settings
from topicsieve.arrays import Array, Counts
from topicsieve.corpus.documents import BareCorpus
from topicsieve.corpus.fitted import FittedPipeline
from topicsieve.corpus.languages import detect_languages, language_codes, negations
from topicsieve.corpus.phrases import learn_phrases
from topicsieve.corpus.readers import as_documents
from topicsieve.corpus.terms import TermRules, Tokenizer, split_texts
from topicsieve.corpus.tokens import Tokens
from topicsieve.corpus.vocabulary import Frequencies, Pruning, choose_words
from topicsieve.corpus.wordlists import WordLists
from topicsieve.errors import InputError

_REMOVED_WORDS_SHOWN = 500


# The counts are sparse, so set_output and set_config must not try to make a data frame of them.
class TextPipeline(TransformerMixin, FittedPipeline, auto_wrap_output_keys=None):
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

    _schema = FittedPipeline._schema.extend(
        "text_pipeline",
        arguments=(
            "language", "stop_words", "drop_words", "keep_words", "phrases", "lemmas", "min_df",
            "max_df", "max_words", "tokenizer", "n_jobs",
        ),
    )  # fmt: skip

    def __init__(
        self,
        *,
        language: str | Sequence[str] = "auto",
        stop_words: str | Collection[str] | None = "auto",
        drop_words: str | Collection[str] | None = (),
        keep_words: str | Collection[str] | None = (),
        phrases: bool | Literal["auto"] = "auto",
        lemmas: bool = False,
        min_df: int | float | Literal["auto"] = "auto",
        max_df: int | float = 1.0,
        max_words: int | Literal["auto"] | None = "auto",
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
        return self._fit_counts(self._fit_rules(as_documents(X)))

    def fit_rules(self, X: Any) -> Self:
        """Learn all but the vocabulary, from a sample. The first step of fitting in batches."""
        self._fit_rules(as_documents(X))
        return self

    def unpruned(self, X: Any) -> BareCorpus:
        """Return a batch as counts of all its terms, for ``frequencies`` and ``transform``."""
        corpus = as_documents(X)
        return self._bags(corpus, self._terms(corpus))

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
        check_settings(self)
        chosen, old = self._choose(frequencies)[0], self._lookup.words
        words = {name: list(dict.fromkeys([*old[name], *chosen.get(name, ())])) for name in old}
        self._set_vocabulary(words)
        starts = (self.modalities_[name][0] + np.arange(len(old[name])) for name in old)
        return np.concatenate(list(starts))

    def _spelled(self, corpus: BareCorpus) -> pl.Series:
        """Return each text's words, each with a space: stop words too, but not the user's own."""
        tokens = self._words(corpus)
        named = self._lists(self._rules).stop([], None)
        spelled = np.array([f"{word} " * (word not in named) for word in tokens.words], object)
        parts = spelled[tokens.ids].tolist()
        return pl.Series(["".join(parts[a:b]) for a, b in pairwise(tokens.offsets.tolist())])

    def _fit_counts(self, terms: dict[str, Tokens]) -> Counts:
        return self.fit_vocabulary(Frequencies.of(terms))._counts(terms)

    def _bags(self, corpus: BareCorpus, terms: dict[str, Tokens]) -> BareCorpus:
        return corpus.with_counts({name: part.as_bag(self.n_jobs) for name, part in terms.items()})

    def _fit_rules(self, corpus: BareCorpus) -> dict[str, Tokens]:
        if not len(corpus):
            raise InputError("There are no documents; give at least one.")
        check_settings(self)
        for name in (*self._schema.attributes.values(), *self._caches):
            self.__dict__.pop(name, None)
        self.kind_, self.has_words_ = corpus.kind, corpus.has_words
        self.main_modality_ = corpus.modalities[0]
        main, texts = corpus.content[self.main_modality_], corpus.kind == "texts"
        tokens = (
            main if isinstance(main, Tokens) else split_texts(main, self.tokenizer, self.n_jobs)
        )
        self.n_input_words_ = len(tokens.words)
        named = not (isinstance(self.language, str) and self.language == "auto")
        self.languages_ = language_codes(self.language) if named else []
        if not self.languages_ and (texts or self.phrases is True):
            self.languages_ = detect_languages(tokens)

        rules = TermRules(self.languages_, self.tokenizer, self.lemmas)
        lists = self._lists(rules)
        cleaned = self.languages_ if texts or named else []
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

    def _lists(self, rules: TermRules) -> WordLists:
        spelling = rules if self.kind_ == "texts" else None
        return WordLists(self.stop_words, self.drop_words, self.keep_words, spelling)

    def _choose(self, frequencies: Frequencies) -> tuple[dict[str, list[str]], pl.DataFrame]:
        pruning = Pruning(self.min_df, self.max_df, self.max_words)
        keep = self._lists(self._rules).keep()
        return choose_words(frequencies, pruning, self.kind_, self.stop_words_, keep)

    def _set_vocabulary(self, words: dict[str, list[str]]) -> None:
        self.__dict__.pop("_lookup", None)
        self.vocabulary_, self.modalities_ = [], {}
        for name, own in words.items():
            self.modalities_[name] = (len(self.vocabulary_), len(self.vocabulary_) + len(own))
            self.vocabulary_ += own

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def _nothing_left(removed: pl.DataFrame) -> str:
    if removed.is_empty():
        return "The documents hold no words. Check that the right column or file was given."
    if (removed["reason"] == "stop word").all():
        return "The documents hold only stop words. Check the text column, or set stop_words=None."
    return (
        "No word is left after pruning. Lower min_df or raise max_df, and check that the "
        "documents are texts that share some words."
    )
