"""How well a phrase would read as a name, judged by the words that stand around its uses.

A good name is a whole noun phrase. No tagger is at hand for most languages, so nouns and verbs are
told apart by their neighbours: "the refund" and "of refund" against "to refund" and "refund my".
"""

from typing import NamedTuple

import numpy as np

from topicsieve.arrays import Array, Bools, Floats, Ints
from topicsieve.naming.words import Grammar, Roles
from topicsieve.text.tokens import offsets_of

# A phrase is whole if these shares of its uses follow, and precede, a function word or a mark.
# Higher values also cost nouns that mostly have an adjective.
_OPENED, _CLOSED = 0.3, 0.4
# A phrase is a fragment if more than this share of its uses have one content word beside them.
_FRAGMENT = 0.6
# A phrase that is a clause of its own in this share of its uses reads well, noun or not: "easy to
# use". It then has the second fitness, or the third if it is one word or ends like a verb.
_ALONE, _CLAUSE, _EXCLAMATION = 0.2, 0.8, 0.3
# Factors for a phrase with a link such as "of", a verb's ending, or a vague word; and for a generic
# noun alone.
_LINKED, _VERB_ENDING, _VAGUE, _GENERIC = 0.8, 0.2, 0.03, 0.3
_NOUN_ENDING = 0.8  # A word with a noun's ending is at least this much of a noun.
# Even a verb can name a topic that has nothing better.
_LEAST = 0.02
# The factors for a proper name of one word and of several. A place, an agency or a person is seldom
# the whole topic.
_PROPER = (0.8, 0.66)
# Factors for one, two and three content words. One is less clear, and three are mostly too narrow.
_LENGTHS = (0.85, 1.0, 0.8)


class Runs(NamedTuple):
    """Runs of tokens: the ``first`` and ``last`` of each, its ``phrase`` and its ``writers``."""

    first: Ints
    last: Ints
    phrase: Ints
    writers: Floats

    def n_marked(self, marked: Bools) -> Ints:
        """Return how many of each run's tokens are marked."""
        totals = offsets_of(marked)
        return totals[self.last + 1] - totals[self.first]

    def share(self, values: Array, prior: float = 0, weight: float = 1) -> Floats:
        """Return each phrase's mean of its runs' values, with ``weight`` runs of ``prior``."""
        totals = np.bincount(self.phrase, values * self.writers) + prior * weight
        return totals / (np.bincount(self.phrase, self.writers) + weight)


def judge_phrases(
    runs: Runs, examples: Runs, types: Ints, roles: Roles, grammar: Grammar
) -> Floats:
    """Return how well each phrase would read as a name, from 0 to 1.

    Parameters
    ----------
    runs : Runs
        Every use of the phrases.
    examples : Runs
        One use of each phrase, in the order of their numbers.
    types : ndarray of shape (n_tokens,)
    roles : Roles
    grammar : dict
        That of the main language.

    Returns
    -------
    ndarray of shape (n_phrases,)
    """
    before, after = types[runs.first - 1], types[runs.last + 1]
    is_word = examples.first == examples.last
    fitness = _as_noun_phrase(examples, types, roles, grammar.get("head_first", False))
    fitness *= 1 - runs.share(roles.articles[after])
    if roles.articles.any():
        opened = np.minimum(1, runs.share(roles.boundary[before], 0.5) / _OPENED)
        closed = np.minimum(1, runs.share(roles.boundary[after], 0.5) / _CLOSED)
        # A noun is whole even if it mostly stands before another: "immigration".
        fitness *= (opened * closed) ** np.where(is_word, 0.5, 1)
    fitness *= _wholeness(runs, types, roles)
    opens = roles.mark[before] | roles.before_verbs[before] & roles.mark[types[runs.first - 2]]
    alone = np.minimum(1, runs.share(opens & roles.mark[after], 0, 10) / _ALONE)
    is_verb = roles.verb_endings[types[examples.last]]
    fitness = np.maximum(fitness, alone * np.where(is_word | is_verb, _EXCLAMATION, _CLAUSE))
    # What mostly opens a sentence before a comma is an aside: "Good morning", "unfortunately".
    fitness *= runs.share(roles.sentence_end[before] & roles.comma[after], 0, 3) < _FRAGMENT
    return (_LEAST + (1 - _LEAST) * fitness) * _clarity(examples, types, roles, grammar)


def _wholeness(runs: Runs, types: Ints, roles: Roles) -> Floats:
    """Return a factor that is under 1 for a phrase that is mostly a fragment of a longer one."""
    bound = []
    for ends, step in ((runs.first, -1), (runs.last, 1)):
        # "Drug Administration" is a fragment too, of "Food and Drug Administration".
        beside = types[ends + step * (1 + roles.conjunction[types[ends + step]])]
        bound.append(_commonest_neighbour(runs.phrase, roles.keys[beside], roles.content[beside]))
    # A noun such as "lack" needs what follows its "of", though that varies.
    bound.append(runs.share((roles.links & roles.prepositions)[types[runs.last + 1]], 0, 3))
    return np.prod(np.minimum(1, (1 - np.array(bound)) / (1 - _FRAGMENT)), axis=0)


def _clarity(examples: Runs, types: Ints, roles: Roles, grammar: Grammar) -> Floats:
    """Return a factor for how much each phrase says, by its length and the kinds of its words."""
    keys, is_word = roles.keys[types], examples.first == examples.last
    n_content = examples.n_marked(roles.content[types])
    is_proper = examples.n_marked(roles.capitalised[types]) >= n_content
    is_proper &= not grammar.get("capital_nouns")
    # A unit, such as "pct", mostly follows a number.
    is_unit = np.bincount(keys, np.roll(roles.number[types], 1)) > _FRAGMENT * np.bincount(keys)
    kinds = [
        (is_proper & ~is_word, _PROPER[1]),  # It may hold any word: "Memorial Day".
        (examples.n_marked(roles.vague[types] | is_unit[keys]) > 0, _VAGUE),
        (is_word & roles.generic[types[examples.first]], _GENERIC),
        (is_proper, _PROPER[0]),
    ]
    cases, factors = zip(*kinds, strict=True)
    return np.select(cases, factors, 1) * np.take(_LENGTHS, n_content - 1)


def _as_noun_phrase(examples: Runs, types: Ints, roles: Roles, head_first: bool) -> Floats:
    """Return how much each phrase's head is a noun, and its other end no verb."""
    noun, verb = _parts_of_speech(types, roles, head_first)
    first, last, is_link = examples.first, examples.last, roles.links[types]
    head, other = (first, last) if head_first else (last, first)
    fitness = noun[head] * np.where(first == last, 1, 1 - verb[other] ** 2)
    for step in (1, 2):  # A link stands between two nouns.
        place = np.minimum(first + step, last)
        nouns = _LINKED * noun[place - 1] * noun[last]
        fitness *= np.where(is_link[place] & ~is_link[place - 1], nouns, 1)
    return fitness


def _parts_of_speech(types: Ints, roles: Roles, head_first: bool) -> tuple[Floats, Floats]:
    """Return for each token how much its word is used as a noun, and as a verb, from 0 to 1."""
    keys, before, after = roles.keys[types], np.roll(types, 1), np.roll(types, -1)
    n_uses = np.bincount(keys)
    is_verb = (roles.before_verbs[before] | roles.articles[after]) & ~roles.articles[before]
    as_verb, noun = np.bincount(keys, is_verb), np.ones(len(n_uses))
    if roles.articles.any():
        opens = roles.articles | roles.prepositions
        after_adjective = opens[np.roll(types, 2)] & roles.content[before]
        is_closed = (roles.boundary[after] | head_first & opens[before]) & ~roles.articles[after]
        as_noun = np.bincount(keys, is_closed * (opens[before] + after_adjective / 2))
        # A word with neither kind of use, such as an adjective, is no noun either. The constants
        # give a word of no uses about 0.5, and a plain noun 1.
        noun = 1.8 * (as_noun + 0.4) / (as_noun + 1.5 * as_verb + n_uses**0.75 / 4 + 1.5)
    endings = np.where(roles.verb_endings[types], _VERB_ENDING, 1)
    verb = np.minimum(1.5 * as_verb / (n_uses + 1), 0.95)
    return np.clip(noun[keys], _NOUN_ENDING * roles.noun_endings[types], 1) * endings, verb[keys]


def _commonest_neighbour(phrases: Ints, neighbours: Ints, counted: Bools) -> Floats:
    """Return the largest share of each phrase's uses that have one neighbour, of those counted."""
    n_keys, n_uses = neighbours.max() + 1, np.bincount(phrases)
    pairs, counts = np.unique((phrases * n_keys + neighbours)[counted], return_counts=True)
    most = np.zeros_like(n_uses)
    np.maximum.at(most, pairs // n_keys, counts)
    return most / (n_uses + 0.5)
