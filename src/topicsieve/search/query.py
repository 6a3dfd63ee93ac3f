"""A `Query`: which documents it matches, and where. Searches and rules both go through it."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np
import polars as pl

from topicsieve.arrays import Bools, Counts, indicator_rows
from topicsieve.corpus import Corpus, TextPipeline
from topicsieve.errors import InputError
from topicsieve.search.evidence import Words
from topicsieve.search.grammar import Node, Term, parse, wanted_terms, written
from topicsieve.search.patterns import Pattern, term_pattern, word_forms
from topicsieve.text.analyser import as_written
from topicsieve.text.spelling import fold
from topicsieve.text.tokens import Tokens

# Documents matched at once. It bounds the memory for their folded texts.
_BATCH = 50_000


class Query:
    """A parsed query. Whether it matches a document depends on that document alone.

    Parameters
    ----------
    text : str
        Words, "phrases" and prefixes*, joined by AND, OR, NOT and brackets.
    pipeline : TextPipeline
        A fitted pipeline, whose languages give the stop words and the words' other forms.

    Attributes
    ----------
    tree : Term or Group
    is_plain : bool
        Whether it is mere words, with no operator in capitals, bracket, phrase or prefix.

    Examples
    --------
    >>> corpus = Corpus(["My cards were stolen.", "I lost my keys.", "Where is my card?"])
    >>> query = Query("card lost or stolen", TextPipeline(language="en").fit(corpus))
    >>> query.matches(corpus).tolist(), query.spans("My cards were stolen.")
    ([True, False, False], [(3, 8), (14, 20)])
    """

    def __init__(self, text: str, pipeline: TextPipeline) -> None:
        self._pipeline, self._reads_texts = pipeline, pipeline.kind_ == "texts"
        self.tree = parse(text, self._is_stop_word)
        self.is_plain = not re.search(r"\b(?:AND|OR)\b|[(|&]", text) and not re.search(
            r'\bNOT |["*]', str(self)
        )

    def __str__(self) -> str:
        return written(self.tree)

    @property
    def terms(self) -> list[Term]:
        """The words and phrases that count for a document: those under no NOT."""
        return list(dict.fromkeys(wanted_terms(self.tree)))

    def matches(self, corpus: Corpus, *, other_forms: bool = True) -> Bools:
        """Return whether each document matches, as an array of shape (n_documents,).

        Without ``other_forms``, a word that counts for a document must stand there as typed.
        """
        found = [self._holds(self.tree, batch, other_forms) for batch in _batches(corpus)]
        return np.concatenate([np.empty(0, bool), *found])

    def words(self, corpus: Corpus) -> Words:
        """Return the `terms` as evidence of a subject: where each is, and what it stands for."""
        forms = [term._replace(quoted=True) for term in self.terms] + self.terms
        found = np.hstack([[self._has(term, part) for term in forms] for part in _batches(corpus)])
        typed, any_form = np.split(found.T, 2, axis=1)
        return Words(typed, any_form, self._counts())

    def spans(self, text: str | None) -> list[tuple[int, int]]:
        """Return the (start, stop) of each place where a text has one of `terms`, in order."""
        text, found = text or "", []
        for pattern in (self._pattern(term) for term in self.terms):
            read = text if pattern.cased else fold(text)
            ranges = [match.span(1) for match in _compiled(pattern).finditer(read)]
            found += ranges if pattern.cased else as_written(ranges, text, (0, len(text)))
        merged: list[tuple[int, int]] = []
        for start, stop in sorted(found):
            if merged and start < merged[-1][1]:
                merged[-1] = (merged[-1][0], max(stop, merged[-1][1]))
            else:
                merged.append((start, stop))
        return merged

    def _counts(self) -> Counts:
        """Return terms x words: the words of the vocabulary that each of `terms` stands for."""
        pipeline = self._pipeline
        vocabulary = pipeline.vocabulary_[: pipeline.n_main_words_]
        rows = []
        for text, _ in self.terms:
            columns = pipeline.columns(pipeline.terms(text) if self._reads_texts else text.split())
            if text.endswith("*"):
                start = fold(text[:-1].rpartition(" ")[2])
                has_start = [word.startswith(start) for word in vocabulary]
                columns = np.append(columns, np.flatnonzero(has_start))
            elif (columns < 0).all():  # The vocabulary may have another form of it.
                columns = pipeline.columns(sorted(word_forms(fold(text), pipeline.languages_)))
            rows.append(columns[columns >= 0])
        return indicator_rows(rows, len(vocabulary))

    def _holds(self, node: Node, batch: "_Batch", other_forms: bool) -> Bools:
        if isinstance(node, Term):
            return self._has(node if other_forms else node._replace(quoted=True), batch)
        if node.operator == "NOT":
            return ~self._holds(node.parts[0], batch, True)
        parts = [self._holds(part, batch, other_forms) for part in node.parts]
        return np.all(parts, axis=0) if node.operator == "AND" else np.any(parts, axis=0)

    def _has(self, term: Term, batch: "_Batch") -> Bools:
        pattern, pipeline = self._pattern(term), self._pipeline
        texts = batch.texts if pattern.cased else batch.folded
        expression = f"{pattern.before}(?:{pattern.term}){pattern.after}"
        try:
            found = texts.str.contains(expression).to_numpy()
        except pl.exceptions.ComputeError as error:  # Polars limits the size of an expression.
            raise InputError(
                f'The phrase "{term.text:.40}..." is too long to look for; give a part of it.'
            ) from error
        if term.quoted or not self._reads_texts or not (pipeline.lemmas or pipeline.tokenizer):
            return found
        # A dictionary of lemmas, or the user's own tokenizer, knows forms that no ending shows.
        if batch.words is None:
            batch.words = " " + pipeline.normalise(batch.corpus)
        own = pipeline.normalise([term.text])[0]
        return found | (bool(own) & batch.words.str.contains(f" {own}", literal=True).to_numpy())

    def _pattern(self, term: Term) -> Pattern:
        return _cached_pattern(term, tuple(self._pipeline.languages_) * self._reads_texts)

    def _is_stop_word(self, word: str) -> bool:
        spelled = word if self._pattern(Term(word)).cased else fold(word)
        return self._reads_texts and spelled in self._stop_words

    @cached_property
    def _stop_words(self) -> frozenset[str]:
        # The user's own are left aside, since a saved model has only their hashes.
        return self._pipeline.function_words() & self._pipeline.stop_words_


class _Batch:
    """Some documents as texts. Each form of them is made once, for all the terms of a query."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self.words: pl.Series | None = None

    @cached_property
    def texts(self) -> pl.Series:
        if (texts := self.corpus.texts) is not None:
            return texts.fill_null("")
        tokens = next(iter(self.corpus.content.values()))
        assert isinstance(tokens, Tokens)
        # Counts have no order, so no phrase may run from one of their words to the next.
        gap = ". " if self.corpus.kind == "counts" else " "
        words = np.array(tokens.words, object)[tokens.ids].tolist()
        return pl.Series([gap.join(words[a:b]) for a, b in pairwise(tokens.offsets.tolist())])

    @cached_property
    def folded(self) -> pl.Series:
        return pl.Series([fold(text) for text in self.texts.to_list()], dtype=pl.String)


def _batches(corpus: Corpus) -> Iterator[_Batch]:
    return (_Batch(corpus[start : start + _BATCH]) for start in range(0, len(corpus), _BATCH))


_cached_pattern = lru_cache(1024)(term_pattern)


def _compiled(pattern: Pattern) -> re.Pattern[str]:
    return re.compile(f"{pattern.before}({pattern.term})(?={pattern.after})")
