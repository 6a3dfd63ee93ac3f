"""The user's lists of words to drop and to keep."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import polars as pl

from topicsieve.errors import warn
from topicsieve.text.analyser import BLANK, Analyser
from topicsieve.text.languages import Detected, named_languages, negations, stop_list


@dataclass(frozen=True)
class WordLists:
    """The pipeline's settings of the same names, and for texts the analyser that spells them."""

    stop_words: str | Collection[str] | None
    drop_words: str | Collection[str] | None
    keep_words: str | Collection[str] | None
    analyser: Analyser | None

    def stop(self, detected: Detected, as_written: Iterable[str] | None) -> frozenset[str]:
        """Return every term to remove. "auto" stands for the detected languages' stop words.

        ``as_written`` is as in `languages.stop_list`.
        """
        drop = self._terms(self.drop_words)
        if isinstance(self.stop_words, str):
            if self.stop_words != "auto":
                detected = named_languages(self.stop_words)
            built_in = stop_list(detected.languages, as_written) - detected.homographs
            if self.analyser is not None:
                spell = self.analyser.standard_spellings
                built_in = set(spell(built_in) - spell(negations(detected.languages)))
            drop |= built_in
        else:
            drop |= self._terms(self.stop_words)
        has_expressions = any(" " in entry for entry in drop)
        return frozenset(drop - self.keep() | ({BLANK} if has_expressions else set()))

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
            terms = self._terms(entries)
            known = set(present.to_list()) if terms else set()
            absent = {term for term in terms - known if not set(term.split(" ")) <= known}
            if absent:
                warn(f"No document holds these {name}: {', '.join(sorted(absent)[:20])}.")

    def _terms(self, entries: Iterable[str] | None) -> set[str]:
        words = [] if entries is None else [entries] if isinstance(entries, str) else list(entries)
        return self.analyser.terms_for(words) - {BLANK} if words and self.analyser else set(words)
