"""Gathering, at the fit, the phrases from which topics will be named."""

from itertools import product
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from topicsieve.arrays import Counts, Floats, Ints, largest, membership, presence, row_sums
from topicsieve.corpus import TextPipeline
from topicsieve.naming.fitness import Runs, judge_phrases
from topicsieve.naming.phrases import Phrases
from topicsieve.naming.words import (
    Grammar,
    Roles,
    find_roles,
    joined,
    main_grammar,
    shown_terms,
    split_words,
)
from topicsieve.themes.inner_topics import InnerTopics
from topicsieve.themes.repeats import content_hashes
from topicsieve.themes.sampling import Sample
from topicsieve.themes.search import SearchResult
from topicsieve.themes.texts import TextSource

# A phrase of several words is kept only if this many different texts hold it. Fewer would put more
# of one writer's words into a saved model.
MIN_DOCUMENTS = 3
# A phrase's most tokens, and its most content words. Longer ones are seldom names.
_MAX_TOKENS, _MAX_CONTENT = 4, 3
_MAX_PHRASES = 20_000  # More name the smallest subtopics better, and make a larger file.
# A use in some inner topic is worth this many in the whole collection, when the table is cut.
_LOCAL_USE = 40
# The vote of a use with capitals, where one without has 1: near other capitals, far from any, and a
# factor for opening a sentence. Titles give a capital to any word, and haste leaves out a name's.
_IN_TITLE, _AMONG_LOWER_CASE, _OPENING_CAPITAL = 0.1, 2.0, 0.01
# A person writes "Refunds" for a topic, but "Water". At these shares of a singular's uses that are
# such as "a refund", its plural is taken if it has these shares of the singular's uses.
_WITH_ARTICLE, _PLURAL_SHARES = (0.012, 0.06), (0.18, 0)
_NOUN_FITNESS = 0.25  # Above this, a word with a final "s" is taken for a plural and not a verb.


class _Reading(NamedTuple):
    """How much text is read. More gives better names, above all to small subtopics, and costs time.

    It is ``per_topic`` documents for each inner topic, or ``documents`` if that is more. They share
    ``characters``, unless that leaves one less than its ``opening``.
    """

    per_topic: int
    documents: int
    characters: int
    opening: int


# A fit with a teacher is slow anyway, and can afford more.
_BY_WORDS, _TAUGHT = _Reading(14, 2500, 600_000, 160), _Reading(40, 5000, 3_000_000, 200)


class PhraseUses(NamedTuple):
    """The phrases of some texts, before it is known which inner topics use them.

    Attributes
    ----------
    written : list of str, of length n_phrases
    words : sparse matrix of shape (n_phrases, n_words)
    fitness : ndarray of shape (n_phrases,)
    holders : sparse matrix of shape (n_texts, n_phrases)
    counts : sparse matrix of shape (n_texts, n_words)
    writers : ndarray of shape (n_texts,)
        The number of documents for which each text stands.
    """

    written: list[str]
    words: Counts
    fitness: Floats
    holders: Counts
    counts: Counts
    writers: Floats

    def by_topic(self, inner: InnerTopics, n_jobs: int | None = None) -> Phrases | None:
        """Count the uses in each inner topic, and keep the phrases that names may need, if any."""
        by_group = membership(inner.best(self.counts, n_jobs), len(inner.topic))
        documents = by_group.multiply(self.writers).tocsr() @ self.holders
        # Those come first that some inner topic uses much, which its name may need.
        need = documents.max(axis=0).toarray()[0] + row_sums(documents.T) / _LOCAL_USE
        if not len(kept := np.sort(largest(need, _MAX_PHRASES))):
            return None
        return Phrases(
            [self.written[phrase] for phrase in kept],
            self.words[kept].sorted_indices(),
            self.fitness[kept].astype(np.float32),
            documents[:, kept].sorted_indices(),
            by_group @ self.writers,
        )


def gather_phrases(
    sample: Sample, texts: TextSource | None, themes: SearchResult, owners: Ints | None = None
) -> PhraseUses | None:
    """Read how a fit's distinct documents begin, less their boilerplate, and keep their phrases.

    Parameters
    ----------
    sample : Sample
        The documents of the search.
    texts : TextSource or None
    themes : SearchResult
    owners : ndarray of shape (n_documents,), optional
        If the documents are passages, the text from which each comes.

    Returns
    -------
    PhraseUses or None
        None if the documents are no prose.
    """
    if texts is None or texts.are_word_lists():
        return None
    distinct = sample.distinct
    reading = _BY_WORDS if themes.word_vectors is None else _TAUGHT
    room = max(reading.documents, reading.per_topic * len(themes.seeds))
    drawn = np.argsort(content_hashes(distinct.counts), kind="stable")
    drawn = np.union1d(drawn[:room], sample.answers)
    rows, counts = distinct.rows[drawn], distinct.counts[drawn]
    openings = _shortened(texts.openings(rows, distinct.had_boilerplate[drawn]), reading)
    # An answer that many people gave word for word is one document here, and counts for them all.
    writers = np.maximum(sample.weights[drawn], 1).astype(np.float32)
    documents = sample.document_rows(rows)
    sources = documents if owners is None else owners[documents]
    return find_phrases(openings, counts, texts.pipeline, writers, sources)


def find_phrases(
    texts: pl.Series, counts: Counts, pipeline: TextPipeline, writers: Floats, sources: Ints
) -> PhraseUses | None:
    """Find the phrases that several texts hold, and judge how well each would read as a name.

    Parameters
    ----------
    texts : polars.Series of shape (n_texts,)
    counts : sparse matrix of shape (n_texts, n_words)
        Their counts, less any boilerplate. A text holds no phrase with a word that these lack.
    pipeline : TextPipeline
        A phrase holds only words that it knows, and none that it hides.
    writers : ndarray of shape (n_texts,)
        The number of documents for which each text stands.
    sources : ndarray of shape (n_texts,)
        The same for texts that are parts of one.

    Returns
    -------
    PhraseUses or None
        None if there is none.
    """
    words = split_words(texts, pipeline)
    types, roles = words.types, find_roles(words.written, pipeline)
    runs = _repeated_runs(types, roles, writers[words.rows])
    if not len(runs.phrase):
        return None
    examples = _usual_spellings(runs, types, roles)
    tokens = np.array(words.written, object)[types].tolist()
    written = [joined(tokens[a : b + 1]) for a, b in zip(*examples[:2], strict=True)]
    grammar = main_grammar(pipeline.languages_)
    fitness = judge_phrases(runs, examples, types, roles, grammar)

    terms, n_terms = shown_terms(pl.Series(written), pipeline)
    held = _holders(words.rows[runs.first], runs.phrase, terms, counts)
    n_sources = (membership(np.unique(sources, return_inverse=True)[1]) @ held).getnnz(axis=0)
    is_shared = (n_terms == 1) | (n_sources + (writers - 1) @ held >= MIN_DOCUMENTS)
    # The pipeline may drop as an expression, such as a person's name, words that it knows apart.
    is_shown = is_shared & (n_terms >= examples.n_marked(roles.content[types]))

    with_article = roles.indefinite[types[runs.first - 1]] & roles.boundary[types[runs.last + 1]]
    needed = np.interp(runs.share(with_article, 0, 3), _WITH_ARTICLE, _PLURAL_SHARES)
    forms = _plurals(written, writers @ held, needed, fitness * is_shown, grammar)
    forms = membership(np.where(is_shown, forms, -1), len(written))
    words_held, holders = presence(forms @ terms), presence(held @ forms.T)
    return PhraseUses(written, words_held, fitness, holders, counts, writers)


def _shortened(texts: pl.Series, reading: _Reading) -> pl.Series:
    """Cut the longest texts to one length, at which all together fit the budget of characters."""
    lengths = np.sort(texts.str.len_chars().to_numpy().astype(np.int64))
    # With the shortest texts whole, the others share what is left.
    left = (reading.characters - lengths.cumsum() + lengths) // np.arange(len(lengths), 0, -1)
    limit = max(reading.opening, left.max())
    # A digit spoils the word that is cut, and keeps the phrase before it from looking complete.
    return (texts.str.head(limit) + "0").zip_with(texts.str.len_chars() > limit, texts)


def _repeated_runs(types: Ints, roles: Roles, weights: Floats) -> Runs:
    """Return the runs that recur, and that start and end with a content word."""
    keys, content, links = roles.keys[types], roles.content[types], roles.links[types]
    ends = content & ~roles.negation[types]
    first, found = np.flatnonzero(content), []
    numbers, n_content = np.zeros((2, len(first)), np.int64)
    for step in range(_MAX_TOKENS):
        # A line break ends each text and extends no run, so `last` stays inside the tokens.
        last = first + step
        n_content = n_content + content[last]
        numbers = np.unique(numbers * (keys.max() + 1) + keys[last], return_inverse=True)[1]
        recurs = np.bincount(numbers, weights[first])[numbers] >= (MIN_DOCUMENTS if step else 2)
        goes_on = recurs & (n_content <= _MAX_CONTENT) & (ends[last] | links[last] | (step == 0))
        first, numbers, n_content = first[goes_on], numbers[goes_on], n_content[goes_on]
        whole = ends[first + step]
        found.append((first[whole], first[whole] + step, numbers[whole] * _MAX_TOKENS + step))
    first, last, numbers = map(np.concatenate, zip(*found, strict=True))
    return Runs(first, last, (np.bincount(numbers) > 0).cumsum()[numbers] - 1, weights[first])


def _usual_spellings(runs: Runs, types: Ints, roles: Roles) -> Runs:
    """Return for each phrase in turn one run, which shows it in its usual case."""
    capitalised, opens = roles.capitalised[types], np.roll(roles.sentence_end[types], 1)
    around = np.array([runs.first - 2, runs.first - 1, runs.last + 1, runs.last + 2])
    near = (capitalised & ~opens).take(around, mode="wrap").any(axis=0)
    votes = np.where(near, _IN_TITLE, _AMONG_LOWER_CASE)
    votes[runs.n_marked(capitalised) == 0] = 1
    votes[(capitalised & opens)[runs.first]] *= _OPENING_CAPITAL
    hashes = runs.phrase
    for step in range(_MAX_TOKENS):
        hashes = hashes * 1_000_003 + types[np.minimum(runs.first + step, runs.last)]
    spellings = np.unique(hashes, return_inverse=True)[1]
    votes, most = np.bincount(spellings, votes)[spellings], np.zeros(runs.phrase.max() + 1)
    np.maximum.at(most, runs.phrase, votes)
    chosen, winners = np.zeros(len(most), np.int64), np.flatnonzero(votes == most[runs.phrase])
    np.maximum.at(chosen, runs.phrase[winners], winners)
    return Runs._make(part[chosen] for part in runs)


def _holders(rows: Ints, phrases: Ints, terms: Counts, counts: Counts) -> Counts:
    """Return texts x phrases from the row and phrase of each use, but for uses in boilerplate."""
    use, word = terms[phrases].tocoo().coords
    is_own = np.ones(len(rows), bool)
    is_own[use[sparse.csr_array(counts)[rows[use], word] == 0]] = False
    ones, shape = np.ones(is_own.sum(), np.float32), (counts.shape[0], terms.shape[0])
    return presence(sparse.csr_matrix((ones, (rows[is_own], phrases[is_own])), shape))


def _plurals(
    written: list[str], uses: Floats, needed: Floats, fitness: Floats, grammar: Grammar
) -> Ints:
    """Return for each phrase the one that stands for it: itself, or a plural in enough use."""
    forms = np.arange(len(written))
    nouns = {written[n].lower(): n for n in np.flatnonzero(fitness > _NOUN_FITNESS).tolist()}
    for (phrase, one), (ending, plural) in product(
        nouns.items(), grammar.get("plurals", {}).items()
    ):
        head, space, rest = phrase.partition(" " if grammar.get("head_first") else "\n")
        many = nouns.get(head.removesuffix(ending) + plural + space + rest)
        # A rare plural of a mass noun stays apart: "securities" are not "security".
        if many is not None and head.endswith(ending) and uses[many] >= needed[one] * uses[one]:
            forms[one] = many
    return forms
