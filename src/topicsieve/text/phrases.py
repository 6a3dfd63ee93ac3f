"""Phrases of two words, such as "credit card" and "not working".

A phrase is counted as well as its words, so that "credit card" still has to do with "card".
"""

from collections.abc import Collection, Iterable, Set
from itertools import repeat

import numpy as np

from topicsieve.arrays import Ints
from topicsieve.kernels.tokens import CLOSES, NEGATES, OPENS, SKIPPED, pair_tokens
from topicsieve.text.tokens import Tokens, among
from topicsieve.text.unspaced import UNSPACED

# Fewer documents than this make a coincidence, or one quoted sentence, look like a phrase.
_LEAST_DOCUMENTS = 5
_LEAST_DOCUMENTS_NEGATED = 2
# 0 is chance and 1 is never apart. Lower finds more phrases, such as "last week".
_LEAST_NPMI = 0.5
# A negated word is a term of its own when this share of its uses are negated.
_LEAST_NEGATED_SHARE = 0.2
# The most frequent phrases that are kept, as a share of the words that could form one.
_MOST_PHRASES_PER_WORD = 0.1
_MOST_PHRASES_AT_LEAST = 300


def learn_phrases(
    tokens: Tokens, stop: Set[str], negations: Set[str], *, only_negated: bool
) -> list[str]:
    """Return the negated words, and the pairs that stand together far more than by chance."""
    documents, totals = tokens.tally()
    frequent = documents >= _LEAST_DOCUMENTS_NEGATED
    roles = np.full(len(frequent), CLOSES if only_negated else OPENS | CLOSES, np.uint8)
    roles[among(negations, tokens.words)] = OPENS | NEGATES
    roles[~frequent] = 0
    roles[among(stop, tokens.words)] = SKIPPED
    firsts, seconds = _pairs(tokens, roles)

    keys = tokens.ids[firsts].astype(np.int64) << 32 | tokens.ids[seconds]
    pairs, counts = np.unique(keys, return_counts=True)
    pairs, counts = pairs[counts > 1], counts[counts > 1]
    first, second = pairs >> 32, pairs & 0xFFFFFFFF
    negated = roles[first] & NEGATES != 0
    share = counts / (len(tokens.ids) + 1)
    npmi = np.log(counts * len(tokens.ids) / (totals[first] * totals[second])) / -np.log(share)
    strong = np.where(negated, counts >= _LEAST_NEGATED_SHARE * totals[second], npmi >= _LEAST_NPMI)
    least = np.where(negated, _LEAST_DOCUMENTS_NEGATED, _LEAST_DOCUMENTS)
    strong &= (first != second) & (counts >= least)
    pairs, least = pairs[strong], least[strong]

    firsts, _, numbers = _known(tokens, np.arange(len(roles)), pairs, firsts, seconds)
    offsets = np.searchsorted(firsts, tokens.offsets)
    spread = Tokens.from_ids([""] * len(pairs), numbers, offsets).tally()[0]
    words, wide = tokens.words, spread >= least
    spelled = ((words[key >> 32], words[key & 0xFFFFFFFF]) for key in pairs[wide].tolist())
    ranked = sorted(
        (-n_documents, f"{opener} {closer}")
        for (opener, closer), n_documents in zip(spelled, spread[wide].tolist(), strict=True)
        if (opener in negations or _joins(opener)) and _joins(closer)
    )
    most = max(_MOST_PHRASES_AT_LEAST, int(_MOST_PHRASES_PER_WORD * frequent.sum()))
    return sorted(phrase for _, phrase in ranked[:most])


class PhraseFinder:
    """Finds known phrases among tokens."""

    def __init__(
        self, phrases: Iterable[str], stop: Collection[str], negations: Collection[str]
    ) -> None:
        pairs = sorted(tuple(phrase.split(" ", 1)) for phrase in phrases)
        words = sorted({*stop, *(word for pair in pairs for word in pair)})
        self.phrases = [" ".join(pair) for pair in pairs]
        self._numbers = {word: number for number, word in enumerate(words)}
        # The last role is that of every other word.
        self._roles = np.array([SKIPPED * (word in stop) for word in words] + [0], np.uint8)
        first, second = (
            np.array([self._numbers[pair[side]] for pair in pairs], np.int64) for side in (0, 1)
        )
        self._roles[first] |= OPENS
        self._roles[second] |= CLOSES
        self._roles[[self._numbers[word] for word in negations if word in self._numbers]] |= NEGATES
        self._openers = {pair[0] for pair in pairs}
        self._keys = first << 32 | second

    def find(self, tokens: Tokens) -> tuple[Ints, Ints, Ints]:
        """Return each phrase's first and second token, and its position in ``phrases``."""
        words = tokens.words
        numbers = np.fromiter(map(self._numbers.get, words, repeat(-1)), np.int64, len(words))
        return _known(tokens, numbers, self._keys, *_pairs(tokens, self._roles[numbers]))

    def add_to(self, tokens: Tokens) -> Tokens:
        """Put each phrase among the tokens, after its second word."""
        if len(tokens.weights) or self._openers.isdisjoint(tokens.words):
            return tokens
        _, seconds, phrases = self.find(tokens)
        if not len(phrases):
            return tokens
        met = np.array(sorted(set(phrases.tolist())))
        words = tokens.words + [self.phrases[number] for number in met.tolist()]
        inserted = seconds + np.arange(1, len(seconds) + 1)
        old = np.ones(len(tokens.ids) + len(seconds), bool)
        old[inserted] = False
        ids, gaps = np.empty(len(old), np.int32), np.zeros(len(old), np.uint8)
        ids[old], gaps[old] = tokens.ids, tokens.gaps
        ids[inserted] = met.searchsorted(phrases) + len(tokens.words)
        offsets = tokens.offsets + seconds.searchsorted(tokens.offsets)
        return Tokens(words, ids, offsets, gaps)


def _joins(word: str) -> bool:
    """Numbers make no phrases, and nor do the overlapping n-grams of unspaced scripts."""
    return word >= "A" and " " not in word and not UNSPACED.match(word)


def _pairs(tokens: Tokens, roles: Ints) -> tuple[Ints, Ints]:
    room = len(tokens.ids) + 1
    firsts, seconds = np.empty(room, np.int64), np.empty(room, np.int64)
    size = pair_tokens(tokens.ids, tokens.gaps, roles, firsts, seconds)
    return firsts[:size], seconds[:size]


def _known(
    tokens: Tokens, numbers: Ints, keys: Ints, firsts: Ints, seconds: Ints
) -> tuple[Ints, Ints, Ints]:
    """Return the pairs whose key is among the sorted ``keys``, and the place of each there.

    A pair's key is ``first << 32 | second``, of its words' ``numbers``.
    """
    found = numbers[tokens.ids[firsts]] << 32 | numbers[tokens.ids[seconds]]
    places = keys.searchsorted(found)
    known = np.append(keys, -1)[places] == found
    return firsts[known], seconds[known], places[known]
