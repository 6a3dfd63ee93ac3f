"""The `TextPipeline`: from any documents to counts over one vocabulary."""

from collections.abc import Collection, Iterable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, pairwise
from typing import Any, Literal, Self, get_args

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import NotFittedError

from topicsieve.arguments import check_arguments, check_settings
from topicsieve.arrays import Array, Counts, Ints
from topicsieve.corpus.documents import Corpus, Kind, as_corpus
from topicsieve.errors import InputError, warn
from topicsieve.readers.counts import column_names
from topicsieve.storage.checks import (
    require,
    require_array,
    require_number,
    require_table,
    require_texts,
)
from topicsieve.storage.schema import Schema, Storable
from topicsieve.text import format1
from topicsieve.text.analyser import BLANK, Analyser, Span, Tokenizer
from topicsieve.text.empty_answers import spell_empty_answers, without_empty_answers
from topicsieve.text.hashed_lists import (
    as_hashes,
    hash_entries,
    hash_stop_words,
    revealed,
    with_revealed_words,
)
from topicsieve.text.hashing import Hashes, RareWord, hash_rare, is_hash, salt_for
from topicsieve.text.languages import (
    Detected,
    detect_languages,
    language_codes,
    looks_turkish,
    named_languages,
    negations,
)
from topicsieve.text.lemmas import dictionaries_for, learn_nouns
from topicsieve.text.phrases import learn_phrases
from topicsieve.text.rare_words import FEW_TEXTS, whole_texts, without_copies, words_of_one_text
from topicsieve.text.rules import WordRules
from topicsieve.text.scanning import Texts
from topicsieve.text.spelling import learn_dotted_words, learn_spellings, respell, variant_keys
from topicsieve.text.tokens import Tokens, TokenStream, among
from topicsieve.text.unspaced import has_segmenters
from topicsieve.text.vocabulary import (
    IN_ONE_TEXT,
    VOCABULARY_TABLE,
    Frequencies,
    Pruning,
    choose_words,
    default_min_df,
    rare_words_last,
)
from topicsieve.text.word_counts import WordCounts
from topicsieve.text.word_index import WordIndex
from topicsieve.text.word_lists import WordLists, as_list

_REMOVED_WORDS_SHOWN = 500


# The counts are sparse, so set_output and set_config must not try to make a data frame of them.
class TextPipeline(TransformerMixin, Storable, BaseEstimator, auto_wrap_output_keys=None):
    """Turn texts, token lists or count matrices into counts over one vocabulary.

    Wherever a method takes documents ``X``, they may be texts, token lists, a matrix of shape
    (n_documents, n_words), a data frame or a `Corpus`. The "auto" settings clean texts, and take
    token lists and matrices as they stand.

    Parameters
    ----------
    language : str or list of str, default "auto"
        Codes or names such as "de" or "German", the main one first. By default they are found
        from the texts.
    stop_words : "auto", a language, a list of str or None, default "auto"
        "auto" is the languages' function words. Negations are not among them.
    drop_words, keep_words : list of str, default ()
        Words or phrases to remove as well, and those to keep in spite of stop words and pruning.
    phrases : bool or "auto", default "auto"
        Count pairs beside their words: "auto" negated words such as "not working", and True
        also fixed pairs such as "credit card". Those read well but can blur small themes.
    drop_empty_answers : bool or "auto", default "auto"
        Count no word of a text that says nothing, such as "no comment". "auto" does so unless
        ``stop_words`` is a list or None.
    lemmas : bool, default False
        Bring the words of texts to their dictionary form. Needs the "lemmas" extra.
    segment : bool or "auto", default "auto"
        Cut Chinese, Japanese, Thai, Lao, Khmer and Burmese into whole words, in place of character
        n-grams. Needs the "segmenter" extra; "auto" does so if that is installed.
    mask_private : bool, default True
        Make no words of the e-mail addresses and phone, card and account numbers in texts.
    hash_words : bool, default True
        A saved model holds hashes in place of ``drop_words``, your own ``stop_words`` and, from 100
        documents up, the words that only one document had. Topics do not list those rare words.
        False keeps every word readable.
    min_df, max_df : int or float, default "auto" and 1.0
        The least and most documents (an int), or share of them (a float), that a word may be in.
        "auto" is 2, or 1 for fewer than 100 texts.
    max_words : int, None or "auto", default "auto"
        Keep the words that are in the most documents. "auto" is 100,000.
    tokenizer : callable, optional
        Your own function from a text to a list of its words. It is not saved with a model.
    n_jobs : int, optional
        Threads; all cores by default. The result does not depend on it.

    Attributes
    ----------
    vocabulary_ : list of str
        The word in each column. In a loaded model, a word that only one document had is a hash.
    modalities_ : dict
        Each modality's (start, stop) columns, the main one first.
    languages_ : list of str
        The languages' codes, the main one first.
    phrases_ : list of str
        The pairs that are counted, each spelled with a space.
    stop_words_ : frozenset of str
        Every term that is removed by name, ``drop_words`` included (hashed in a loaded model).
    removed_words_ : polars.DataFrame
        The 500 most frequent removed words that at least two documents had: word, documents,
        count, reason.
    rules_ : WordRules
        How words are read. It is saved, so later versions count a model's texts in the same way.

    Examples
    --------
    >>> pipeline = TextPipeline().fit(["My card isn't working.", "Where is my card?"])
    >>> pipeline.vocabulary_
    ['card', 'not', 'working']
    >>> pipeline.transform(["Card, card, card!"]).toarray()
    array([[3., 0., 0.]], dtype=float32)
    """

    _takes_settings = True
    _schema = Schema(
        "text_pipeline",
        arguments=(
            "language", "stop_words", "drop_words", "keep_words", "phrases", "lemmas", "segment",
            "mask_private", "hash_words", "min_df", "max_df", "max_words", "tokenizer", "n_jobs",
            "drop_empty_answers",
        ),
        state=(
            "kind", "has_words", "n_input_words", "main_modality", "languages", "rules",
            "stop_words", "phrases", "vocabulary", "modalities", "removed_words", "rare_columns",
            "n_documents", "homographs",
        ),
    )  # fmt: skip
    _counts_as_format1 = False  # See `format1_pipeline`.
    _caches = ("_analyser", "_stop_hashes", "_lookup")

    kind_: Kind
    has_words_: bool
    n_input_words_: int
    main_modality_: str
    languages_: list[str]
    rules_: WordRules
    stop_words_: frozenset[str]
    phrases_: list[str]
    vocabulary_: list[str]
    modalities_: dict[str, tuple[int, int]]
    removed_words_: pl.DataFrame
    rare_columns_: Ints  # The words that only one document had.
    n_documents_: int
    homographs_: frozenset[str]  # A second language's stop words that the main one uses as words.

    def __init__(
        self,
        *,
        language: str | Sequence[str] = "auto",
        stop_words: str | Collection[str] | None = "auto",
        drop_words: str | Collection[str] | None = (),
        keep_words: str | Collection[str] | None = (),
        phrases: bool | Literal["auto"] = "auto",
        drop_empty_answers: bool | Literal["auto"] = "auto",
        lemmas: bool = False,
        segment: bool | Literal["auto"] = "auto",
        mask_private: bool = True,
        hash_words: bool = True,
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
        self.drop_empty_answers = drop_empty_answers
        self.lemmas = lemmas
        self.segment = segment
        self.mask_private = mask_private
        self.hash_words = hash_words
        self.min_df = min_df
        self.max_df = max_df
        self.max_words = max_words
        self.tokenizer = tokenizer
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the languages, the rules, the phrases and the vocabulary.

        Parameters
        ----------
        X : documents
        y : ignored

        Returns
        -------
        self
        """
        return self.fit_vocabulary(Frequencies.of(self._fit_rules(as_corpus(X))))

    def fit_transform(self, X: Any, y: Any = None) -> Counts:
        """Fit, and count the same documents, which are read only once.

        Parameters
        ----------
        X : documents
        y : ignored

        Returns
        -------
        scipy.sparse.csr_matrix of shape (n_documents, n_words), float32
        """
        return self._named(self.fit_count(X).counts)

    def fit_count(self, X: Any, *, owners: Ints | None = None) -> "CountedDocuments":
        """Fit, and return the documents' counts together with what the vocabulary left out.

        Parameters
        ----------
        X : documents
        owners : ndarray of shape (n_documents,), optional
            If ``X`` holds consecutive passages of longer texts, the number of each one's text.

        Returns
        -------
        CountedDocuments
        """
        corpus = as_corpus(X)
        terms = self._fit_rules(corpus, owners)
        counts = self.fit_vocabulary(Frequencies.of(terms, owners))._counts(terms)
        return CountedDocuments(counts, terms, corpus, self._lookup, self.n_jobs)

    def transform(self, X: Any) -> Counts:
        """Count the known words of each document.

        Parameters
        ----------
        X : documents

        Returns
        -------
        scipy.sparse.csr_matrix of shape (n_documents, n_words), float32
            A model that is given this matrix, a copy or some of its rows also knows the words.
        """
        return self._named(self._counts(self._terms(as_corpus(X))))

    def stream(self, X: Any) -> TokenStream:
        """Return the main modality's terms in order, with those that the vocabulary lacks.

        Parameters
        ----------
        X : documents

        Returns
        -------
        TokenStream
        """
        return self._lookup.stream(self._terms(as_corpus(X))[self.main_modality_])

    def transform_and_stream(self, X: Any) -> tuple[Counts, TokenStream]:
        """Return both `transform` and `stream`, with the texts read once.

        Parameters
        ----------
        X : documents

        Returns
        -------
        counts : scipy.sparse.csr_matrix of shape (n_documents, n_words)
        stream : TokenStream
        """
        terms = self._terms(as_corpus(X))
        return self._named(self._counts(terms)), self._lookup.stream(terms[self.main_modality_])

    def unknown_share(self, X: Any) -> float:
        """Measure how much of some documents the vocabulary lacks.

        Parameters
        ----------
        X : documents

        Returns
        -------
        float
            The share of the main modality's tokens, stop words aside, that are unknown.
        """
        return self._lookup.unknown_share(self._terms(as_corpus(X))[self.main_modality_])

    def terms(self, text: str) -> list[str]:
        """List the words and phrases of one text, known or not, less stop words.

        Parameters
        ----------
        text : str

        Returns
        -------
        list of str
        """
        analyser = self._analyser_of(text)
        return [term for _, _, term in analyser.spans(text) if term not in analyser.stop]

    def spans(self, text: str | None) -> list[Span]:
        """Find the characters behind each known term of one text.

        Parameters
        ----------
        text : str or None

        Returns
        -------
        list of (start, stop, term)
            ``text[start:stop]`` gives the term. They are in order of ``start``, and a phrase
            overlaps its words.
        """
        self._require("vocabulary_")
        spans = self._analyser_of(text or "").spans(text or "")
        columns = self.columns(term for _, _, term in spans).tolist()
        return [
            (start, stop, term)
            for (start, stop, term), column in zip(spans, columns, strict=True)
            if column >= 0 and stop > start
        ]

    def normalise(self, X: Any) -> pl.Series:
        """Rewrite each document as its words, for a model of character n-grams.

        Parameters
        ----------
        X : documents

        Returns
        -------
        polars.Series of str, of length n_documents
            Each word is followed by a space. Function words stay, but not the words that you
            listed in ``stop_words`` or ``drop_words``.
        """
        tokens = self._words(as_corpus(X))
        listed = self._lists(self._analyser).stop(Detected([]), None)
        listed = with_revealed_words(
            replace(self._analyser, stop=listed), Hashes(listed), tokens
        ).stop
        listed |= self.stop_words_ & {BLANK, *filter(is_hash, tokens.words)}
        spelled = np.array([f"{word} " * (word not in listed) for word in tokens.words], object)
        parts = spelled[tokens.ids].tolist()
        return pl.Series(["".join(parts[a:b]) for a, b in pairwise(tokens.offsets.tolist())])

    def columns(self, words: Iterable[str]) -> Ints:
        """Look up terms of the main modality.

        Parameters
        ----------
        words : iterable of str
            Spelled as in ``vocabulary_``.

        Returns
        -------
        ndarray of int32, of shape (n_given,)
            Each term's column, or -1 if the vocabulary lacks it.
        """
        return self._lookup.columns(self.main_modality_, list(words))

    def function_words(self) -> frozenset[str]:
        """List the built-in stop words of ``languages_``, whether or not they are removed.

        Returns
        -------
        frozenset of str
            Spelled as in ``vocabulary_``.
        """
        languages = Detected(self.languages_, homographs=self.homographs_)
        own_tokens = self.kind_ == "texts" and self.tokenizer is None
        as_written = None if own_tokens else [*self.vocabulary_, *self.stop_words_]
        return frozenset(self._lists(self._analyser).built_in(languages, as_written))

    def hashed(self, like: "TextPipeline | None" = None) -> Self:
        """Return the copy that a saved model holds: it counts alike, but has hashes for words.

        Parameters
        ----------
        like : TextPipeline, optional
            A fitted pipeline that spells the entries of the lists, if this one is not fitted.

        Returns
        -------
        TextPipeline
        """
        check_arguments(type(self), vars(self))
        if not self.hash_words:
            return self
        hashed, is_fitted = copy(self), hasattr(self, "vocabulary_")
        own_stop_words = None if isinstance(self.stop_words, str) else self.stop_words
        lists = {"drop_words": as_list(self.drop_words), "stop_words": as_list(own_stop_words)}
        fitted = self if is_fitted else like
        if fitted is None:
            analyser = Analyser(WordRules(join_codes=True, merge_variants=True))
            salt = salt_for(sorted(chain(*lists.values())))
        else:
            analyser, salt = fitted._analyser, salt_for(fitted.vocabulary_)
        for name, entries in lists.items():
            if entries:
                setattr(hashed, name, hash_entries(entries, analyser, salt))
        if is_fitted:
            hashed._hash_fitted_words(salt)
        return hashed

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the vocabulary, as an array of shape (n_words,)."""
        return np.array(self._lookup.vocabulary, dtype=object)

    @property
    def n_main_words_(self) -> int:
        """The number of the main modality's words, which are the first columns."""
        return self.modalities_[self.main_modality_][1]

    def fit_rules(self, X: Any) -> Self:
        """Learn all but the vocabulary. This is the first step of fitting in batches.

        Parameters
        ----------
        X : documents
            A sample of the collection.

        Returns
        -------
        self
        """
        self._fit_rules(as_corpus(X))
        return self

    def unpruned(self, X: Any) -> Corpus:
        """Count all the terms of a batch, so that its texts need be read only once.

        Parameters
        ----------
        X : documents

        Returns
        -------
        Corpus
            `frequencies` and `transform` take it in place of the batch.
        """
        corpus = as_corpus(X)
        return _as_bags(corpus, self._terms(corpus), self.n_jobs)

    def frequencies(self, X: Any) -> Frequencies:
        """Tally the terms of a batch.

        Parameters
        ----------
        X : documents

        Returns
        -------
        Frequencies
            Those of several batches add up with ``+``.
        """
        return Frequencies.of(self._terms(as_corpus(X)))

    def fit_vocabulary(self, frequencies: Frequencies) -> Self:
        """Choose the vocabulary. This is the last step of fitting in batches.

        Parameters
        ----------
        frequencies : Frequencies
            The sum of all batches' `frequencies`.

        Returns
        -------
        self
        """
        words, removed = self._choose(frequencies)
        if words[self.main_modality_].is_empty():
            raise InputError(_nothing_left(removed))
        self._lists(self._analyser).report_absent(frequencies.tables[self.main_modality_]["word"])
        self.n_documents_ = frequencies.n_documents
        # A word that only one document had may be a name or a password.
        private = IN_ONE_TEXT if self.n_documents_ >= FEW_TEXTS else pl.col("documents") < 2
        hashed = pl.col("word").is_in(list(filter(is_hash, self.stop_words_)))
        self.removed_words_ = (
            removed.filter(~private & ~hashed)
            .select("word", "documents", "count", "reason")
            .top_k(_REMOVED_WORDS_SHOWN, by=["count", "word"], reverse=[False, True])
            .sort("count", "word", descending=[True, False])
        )
        if self.kind_ != "counts":  # A matrix keeps the order of its columns.
            words = {name: self._ordered(table) for name, table in words.items()}
        self._set_vocabulary(words)
        return self

    def grow(self, frequencies: Frequencies) -> Array:
        """Add the new words that pass the pruning.

        They follow the old words of their modality, so with one modality no column moves.

        Parameters
        ----------
        frequencies : Frequencies
            Those of the new documents.

        Returns
        -------
        ndarray of int, of shape (n_old_words,)
            The new column of each old one.
        """
        check_settings(self)
        chosen, old = self._choose(frequencies)[0], self._lookup.words
        self.n_documents_ += frequencies.n_documents
        self._set_vocabulary({name: self._grown(name, chosen.get(name)) for name in old})
        starts = (self.modalities_[name][0] + np.arange(len(old[name])) for name in old)
        return np.concatenate(list(starts))

    def set_params(self, **params: Any) -> Self:
        """Change settings. But for ``tokenizer`` and ``n_jobs``, they act from the next fit."""
        self.__dict__.pop("_analyser", None)
        return super().set_params(**params)

    def _fit_rules(self, corpus: Corpus, owners: Ints | None = None) -> dict[str, Tokens]:
        """Learn all but the vocabulary, and return the corpus's terms by modality."""
        if not len(corpus):
            raise InputError("There are no documents; give at least one.")
        check_settings(self)
        for name in (*self._schema.attributes.values(), *self._caches):
            self.__dict__.pop(name, None)
        self.kind_, self.has_words_ = corpus.kind, corpus.has_words
        self.main_modality_ = corpus.modalities[0]
        main = corpus.content[self.main_modality_]
        if self._counts_as_format1:
            words = self._fit_as_format1(main)
        elif isinstance(main, Tokens):
            words = self._fit_tokens(main)
        else:
            words = self._fit_texts(main, owners)
        self.phrases_ = self._find_phrases(words, owners)
        terms = self._analyser.with_phrases(words)
        return {self.main_modality_: terms} | corpus.further_modalities

    def _fit_tokens(self, tokens: Tokens) -> Tokens:
        """Set the rules for token lists or counts, which lose stop words only if asked to."""
        self.n_input_words_, self.homographs_ = len(tokens.words), frozenset()
        named = self._named_languages()
        detect = named is None and self.phrases is True
        self.languages_ = (detect_languages(tokens) if detect else named or Detected([])).languages
        self.rules_ = WordRules(
            lemma_dictionaries=dictionaries_for(self.languages_) if self.lemmas else None,
            negations=negations(self.languages_),
        )
        stop = self._lists(None).stop(named or Detected([]), tokens.words)
        self.stop_words_ = stop | revealed(stop, Hashes(stop).find(tokens.words))
        return tokens

    def _fit_texts(self, texts: Texts, owners: Ints | None) -> Tokens:
        """Learn the rules and the stop words from texts, and return their words."""
        raw, detected, rules = self._scan_in_language(texts)
        self.n_input_words_, min_df = len(raw.words), default_min_df(len(raw))
        self.languages_, self.homographs_ = detected.languages, detected.homographs
        respells = self.tokenizer is None

        def analyser_for(rules: WordRules) -> Analyser:
            analyser = Analyser(rules, self.languages_, self.tokenizer)
            stop = self._lists(analyser).stop(detected, raw.words if self.tokenizer else None)
            return with_revealed_words(replace(analyser, stop=stop), Hashes(stop), raw)

        # The rules are saved, so they name no word that only one text had.
        if rules.turkish_case:
            dotted = learn_dotted_words(_distinct_texts(raw, owners), min_df)
            rules = replace(rules, dotted_words=dotted)
        words = analyser_for(rules).spell(raw)
        if respells:
            varies = variant_keys(words.words)
            spellings = learn_spellings(_distinct_texts(words, owners), min_df) if varies else {}
            rules = replace(rules, merge_variants=True, spellings=spellings)
        if rules.strip_particles:
            rules = replace(rules, korean_nouns=learn_nouns(_distinct_texts(words, owners), min_df))
        analyser = analyser_for(rules)
        by_default = respells and isinstance(self.stop_words, str)
        if by_default if self.drop_empty_answers == "auto" else self.drop_empty_answers:
            empty = spell_empty_answers(analyser, self._lists(analyser).keep())
            rules = replace(rules, empty_answers=empty)
        self.rules_, self.stop_words_ = rules, analyser.stop
        words = analyser.standardise(words)
        return without_empty_answers(words, rules.empty_answers, analyser.stop)

    def _scan_in_language(self, texts: Texts) -> tuple[Tokens, Detected, WordRules]:
        """Return the texts' raw tokens, their languages, and the rules that follow from those."""
        own_scanner = self.tokenizer is None
        rules = WordRules(mask_private=self.mask_private, join_codes=own_scanner)
        if named := self._named_languages():
            rules = self._rules_for(named, rules, len(texts))
            return Analyser(rules, (), self.tokenizer).tokenise(texts, self.n_jobs), named, rules
        # Languages are found among tokens, and may then ask for others. A good guess saves a scan.
        guess = replace(rules, turkish_case=own_scanner and looks_turkish(texts))
        raw = Analyser(guess, (), self.tokenizer).tokenise(texts, self.n_jobs)
        detected = detect_languages(raw)
        rules = self._rules_for(detected, rules, len(texts))
        if rules.scan_options != guess.scan_options:
            raw = Analyser(rules).tokenise(texts, self.n_jobs)
        return raw, detected, rules

    def _fit_as_format1(self, main: Texts | Tokens) -> Tokens:
        """Set the rules and the stop words that release 0.1.0 set, and return the words."""
        plain, are_texts = Analyser(WordRules(), (), self.tokenizer), self.kind_ == "texts"
        raw = main if isinstance(main, Tokens) else plain.tokenise(main, self.n_jobs)
        named = self._named_languages()
        detect = named is None and (are_texts or self.phrases is True)
        languages = format1.detect_languages(raw) if detect else (named or Detected([])).languages
        analyser = replace(plain, rules=format1.rules(languages, self.lemmas), languages=languages)
        as_written = None if are_texts and self.tokenizer is None else raw.words
        stop = format1.stop(
            self._lists(analyser), languages if are_texts or named else [], as_written
        )
        self.n_input_words_, self.languages_ = len(raw.words), languages
        self.rules_, self.stop_words_, self.homographs_ = analyser.rules, stop, frozenset()
        analyser = replace(analyser, stop=stop)
        return analyser.standardise(analyser.spell(raw)) if are_texts else raw

    def _named_languages(self) -> Detected | None:
        automatic = isinstance(self.language, str) and self.language == "auto"
        return None if automatic or not len(self.language) else named_languages(self.language)

    def _rules_for(self, detected: Detected, rules: WordRules, n_texts: int) -> WordRules:
        """Add the rules that follow from the languages."""
        languages = detected.languages
        rules = replace(
            rules,
            lemma_dictionaries=dictionaries_for(languages) if self.lemmas else None,
            negations=negations(languages),
        )
        if self.tokenizer is not None:
            return rules
        segment = self.segment is True
        if self.segment == "auto" and detected.unspaced:
            segment = has_segmenters()
            if not segment and default_min_df(n_texts) > 1:
                warn(
                    "These texts have no spaces between words, so top words will be runs of two "
                    'or three characters. For whole words, install the "segmenter" extra.'
                )
        return replace(
            rules,
            segment=segment,
            turkish_case=languages[:1] == ["tr"],
            german_nouns=self.lemmas and languages[:1] == ["de"],
            strip_particles="ko" in languages,
        )

    def _find_phrases(self, words: Tokens, owners: Ints | None) -> list[str]:
        analyser = Analyser(self.rules_, self.languages_, self.tokenizer, self.stop_words_)
        phrases, only_negated = self._lists(analyser).kept_phrases(), self.phrases == "auto"
        wanted = self.kind_ == "texts" if only_negated else self.phrases
        if wanted and not len(words.weights):
            negating = self.rules_.negations
            learned = learn_phrases(words, self.stop_words_, negating, only_negated=only_negated)
            if learned and self.hash_words and len(words) >= FEW_TEXTS:
                rare = words_of_one_text(words, owners, {*" ".join(learned).split(" ")})
                learned = [phrase for phrase in learned if rare.isdisjoint(phrase.split(" "))]
            phrases.update(learned)
        return sorted(phrases - self.stop_words_)

    def _lists(self, analyser: Analyser | None) -> WordLists:
        analyser = analyser if self.kind_ == "texts" else None
        return WordLists(self.stop_words, self.drop_words, self.keep_words, analyser)

    def _choose(self, frequencies: Frequencies) -> tuple[dict[str, pl.DataFrame], pl.DataFrame]:
        pruning = Pruning(self.min_df, self.max_df, self.max_words)
        keep = self._lists(self._analyser).keep()
        words, removed = choose_words(frequencies, pruning, self.kind_, self.stop_words_, keep)
        # The words that are kept by name, and the phrases, are in a saved model in any case.
        named = pl.col("word").is_in([*keep, *self.phrases_])
        rare = pl.col("rare") & ~named & bool(self.hash_words and self.has_words_)
        return {name: table.with_columns(rare=rare) for name, table in words.items()}, removed

    def _ordered(self, words: pl.DataFrame) -> pl.DataFrame:
        return words if self.n_documents_ < FEW_TEXTS else rare_words_last(words)

    def _grown(self, modality: str, chosen: pl.DataFrame | None) -> pl.DataFrame:
        """Return a modality's old words, and after them the chosen ones that are new."""
        start, stop = self.modalities_[modality]
        words = self.vocabulary_[start:stop]
        rare = np.isin(np.arange(start, stop), self.rare_columns_)
        chosen = pl.DataFrame(schema=VOCABULARY_TABLE) if chosen is None else chosen
        met = chosen["word"].to_list()
        columns = self._lookup.columns(modality, met)
        # A batch may come again, so a word stays rare until two texts of one batch have it.
        for number in np.flatnonzero((columns >= 0) & ~chosen["rare"].to_numpy()).tolist():
            words[columns[number] - start], rare[columns[number] - start] = met[number], False
        old = pl.DataFrame({"word": words, "rare": rare}, VOCABULARY_TABLE)
        return pl.concat([old, self._ordered(chosen.filter(columns < 0))])

    def _set_vocabulary(self, words: dict[str, pl.DataFrame]) -> None:
        self.__dict__.pop("_lookup", None)
        self.vocabulary_, self.modalities_ = [], {}
        for name, own in words.items():
            self.modalities_[name] = (len(self.vocabulary_), len(self.vocabulary_) + len(own))
            self.vocabulary_ += own["word"].to_list()
        self.rare_columns_ = np.flatnonzero(pl.concat(words.values())["rare"].to_numpy())
        self._mark_rare_words()

    def _mark_rare_words(self) -> None:
        if self.n_documents_ >= FEW_TEXTS:
            for column in self.rare_columns_.tolist():
                self.vocabulary_[column] = RareWord(self.vocabulary_[column])

    def _hash_fitted_words(self, salt: str) -> None:
        """Put hashes in place of the rare words, and of the stop words that are the user's own."""
        # A phrase that is kept by name may hold a dropped word, and must still be found.
        public = self.function_words().union(*(phrase.split(" ") for phrase in self.phrases_))
        self.vocabulary_ = hash_rare(self.vocabulary_, salt)
        analyser = hash_stop_words(
            self._analyser, public, set(self.vocabulary_), salt, for_texts=self.kind_ == "texts"
        )
        secret = pl.col("word").is_in(list(self.stop_words_ - analyser.stop))
        self.removed_words_ = self.removed_words_.filter(~secret)
        self.rules_, self.stop_words_ = analyser.rules, analyser.stop
        for name in self._caches:
            self.__dict__.pop(name, None)

    def _for_file(self) -> Self:
        return self.hashed()

    def _counts(self, terms: dict[str, Tokens]) -> Counts:
        return self._lookup.count(terms, self.n_jobs)

    def _named(self, counts: Counts) -> Counts:
        one_list = self.has_words_ and len(self.modalities_) == 1
        return WordCounts.of(counts, self.vocabulary_) if one_list else counts

    def _words(self, corpus: Corpus) -> Tokens:
        """Return the words of the corpus's main modality, stop words included."""
        content, analyser = next(iter(corpus.content.values())), self._analyser
        if isinstance(content, Tokens):
            return as_hashes(content, self.stop_words_, self._stop_hashes)
        raw = analyser.tokenise(content, self.n_jobs)
        analyser = with_revealed_words(analyser, self._stop_hashes, raw)
        words = analyser.standardise(analyser.spell(raw))
        words = without_empty_answers(words, self.rules_.empty_answers, analyser.stop)
        if analyser is self._analyser:
            return words
        dropped = among(analyser.stop - self.stop_words_, words.words)
        return respell(words, {position: [BLANK] for position in dropped})

    def _terms(self, corpus: Corpus) -> dict[str, Tokens]:
        """Return the corpus's terms under the fitted modalities' names, the main one first."""
        analyser, main = self._analyser, self.main_modality_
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
        return {main: analyser.with_phrases(content)} | parts

    def _by_position(self, matrix: Tokens, corpus: Corpus) -> Tokens:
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
    def _analyser(self) -> Analyser:
        self._require("phrases_")
        return Analyser(
            self.rules_, self.languages_, self.tokenizer, self.stop_words_, self.phrases_
        )

    def _analyser_of(self, text: str) -> Analyser:
        analyser = self._analyser
        if not self._stop_hashes:
            return analyser
        return with_revealed_words(analyser, self._stop_hashes, analyser.tokenise([text], 1))

    @cached_property
    def _stop_hashes(self) -> Hashes:
        return Hashes(self.stop_words_)

    @cached_property
    def _lookup(self) -> WordIndex:
        self._require("vocabulary_")
        return WordIndex(self.vocabulary_, self.modalities_, self.stop_words_)

    def _require(self, attribute: str) -> None:
        if not hasattr(self, attribute):
            raise NotFittedError("This TextPipeline is not fitted yet; call fit first.")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in super().__getstate__().items()
            if name not in self._caches
        }

    def _check_stored(self) -> None:
        require(self.kind_ in get_args(Kind), "its pipeline is of no known kind")
        require_number(self.n_input_words_, "number of columns", int, most=2**31)
        require(isinstance(self.rules_, WordRules), "its pipeline has no rules")
        require(self.has_words_ in (True, False), "its pipeline is damaged")
        for words in (self.vocabulary_, self.phrases_, self.stop_words_, list(self.modalities_)):
            require_texts(words, "words")
        for stop_words in (self.stop_words_, self.homographs_):
            require(isinstance(stop_words, frozenset), "its stop words are damaged")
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
        last = len(self.vocabulary_) - 1
        require_array(self.rare_columns_, "rare words", np.integer, (None,), 0, last)
        require_number(self.n_documents_, "number of documents", int)
        self._mark_rare_words()


@dataclass(frozen=True)
class CountedDocuments:
    """What `TextPipeline.fit_count` found in the documents. It is as large again as the counts.

    Attributes
    ----------
    counts : scipy.sparse.csr_matrix of shape (n_documents, n_words)
    terms : dict of Tokens
        Each modality's terms in order, the main one first, with stop words and pruned words.
    """

    counts: Counts
    terms: dict[str, Tokens]
    _corpus: Corpus
    _lookup: WordIndex
    _n_jobs: int | None

    @property
    def tokens(self) -> Tokens:
        """The main modality's terms."""
        return next(iter(self.terms.values()))

    def pruned_counts(self) -> Counts:
        """Return the counts of the main modality's pruned words, in columns of their own."""
        return self._lookup.count_unknown(self.tokens, self._n_jobs)

    def stream(self) -> TokenStream:
        """Return what `TextPipeline.stream` gives for the documents."""
        return self._lookup.stream(self.tokens)

    def unpruned(self) -> Corpus:
        """Return what `TextPipeline.unpruned` gives for the documents."""
        return _as_bags(self._corpus, self.terms, self._n_jobs)


def _distinct_texts(tokens: Tokens, owners: Ints | None) -> Tokens:
    return without_copies(whole_texts(tokens, owners))


def format1_pipeline(pipeline: TextPipeline) -> TextPipeline:
    """Return an unfitted copy that counts as format 1 did, so that its checkpoint can resume."""
    earlier = copy(pipeline).set_params(hash_words=False)
    earlier._counts_as_format1 = True
    return earlier


def _as_bags(corpus: Corpus, terms: dict[str, Tokens], n_jobs: int | None) -> Corpus:
    return corpus.with_counts({name: part.as_bag(n_jobs) for name, part in terms.items()})


def _nothing_left(removed: pl.DataFrame) -> str:
    if removed.is_empty():
        return "The documents hold no words. Check that the right column or file was given."
    if (removed["reason"] == "stop word").all():
        return "The documents hold only stop words. Check the text column, or set stop_words=None."
    return (
        "No word is left after pruning. Lower min_df or raise max_df, and check that the "
        "documents are texts that share some words."
    )
