"""The user's lists of words to drop and to keep."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import polars as pl

from topicsieve.errors import warn
from topicsieve.text.analyser import BLANK, Analyser
from topicsieve.text.hashed_lists import hashed_terms
from topicsieve.text.hashing import Hashes, is_hash
from topicsieve.text.languages import Detected, for_tokens, named_languages, negations, stop_list


@dataclass(frozen=True)
class WordLists:
    """The pipeline's settings of the same names, and for texts the analyser that spells them."""

    stop_words: str | Collection[str] | None
    drop_words: str | Collection[str] | None
    keep_words: str | Collection[str] | None
    analyser: Analyser | None

    def stop(self, detected: Detected, as_written: Iterable[str] | None) -> frozenset[str]:
        """Return every term to remove. "auto" stands for the detected languages' stop words.

        ``as_written`` is as in `languages.for_tokens`.
        """
        drop = self._terms(self.drop_words)
        if isinstance(self.stop_words, str):
            drop |= self.built_in(detected, as_written)
        else:
            drop |= self._terms(self.stop_words)
        keep = self.keep()
        drop -= keep | Hashes(drop).find(keep).keys()
        # The blank takes the place of an expression's words, and of a hashed word in a text.
        blanks = any(" " in entry or (self.analyser and is_hash(entry)) for entry in drop)
        return frozenset(drop | ({BLANK} if blanks else set()))

    def built_in(self, detected: Detected, as_written: Iterable[str] | None) -> set[str]:
        """Return the function words of the language in ``stop_words``, or else of the detected."""
        if isinstance(self.stop_words, str) and self.stop_words != "auto":
            detected = named_languages(self.stop_words)
        words = for_tokens(stop_list(detected.languages), as_written) - detected.homographs
        if self.analyser is None:
            return words
        spell = self.analyser.standard_spellings
        return set(spell(words) - spell(negations(detected.languages)))

    def keep(self) -> set[str]:
        """Return the terms to keep. An entry too long for a phrase keeps each of its words."""
        terms = self._terms(self.keep_words)
        return terms.union(*(term.split(" ") for term in terms if term.count(" ") > 1))

    def kept_phrases(self) -> set[str]:
        """Return the entries to keep that are two words of a text."""
        return {term for term in self.keep() if self.analyser and term.count(" ") == 1}

    def report_absent(self, present: pl.Series) -> None:
        """Warn of the entries that have a word which is not present."""
        for name, entries in (("keep_words", self.keep_words), ("drop_words", self.drop_words)):
            terms = {term for term in self._terms(entries) if not is_hash(term)}
            known = set(present.to_list()) if terms else set()
            absent = {term for term in terms - known if not set(term.split(" ")) <= known}
            if absent:
                warn(f"No document holds these {name}: {', '.join(sorted(absent)[:20])}.")

    def _terms(self, entries: Iterable[str] | None) -> set[str]:
        listed = as_list(entries)
        words = [entry for entry in listed if not is_hash(entry)]
        terms = self.analyser.terms_for(words) - {BLANK} if words and self.analyser else set(words)
        for entry in filter(is_hash, listed):
            terms |= hashed_terms(entry, for_texts=self.analyser is not None)
        return terms


def as_list(entries: Iterable[str] | None) -> list[str]:
    """Return the entries of a setting that is a list, one string or None."""
    return [] if entries is None else [entries] if isinstance(entries, str) else list(entries)
