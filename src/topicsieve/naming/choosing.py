"""Choosing each topic's name: one phrase, or two that say different things."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations, permutations

import numpy as np
from scipy import sparse

from topicsieve.arrays import Counts, Floats, Ints, membership
from topicsieve.corpus import TextPipeline
from topicsieve.naming.phrases import Phrases
from topicsieve.naming.ranking import Candidate, rank_phrases
from topicsieve.naming.word_lists import default_names, names_against
from topicsieve.naming.words import main_grammar
from topicsieve.text.spelling import fold
from topicsieve.text.stemming import stem
from topicsieve.text.unspaced import UNSPACED
from topicsieve.themes.cuts import parents
from topicsieve.themes.inner_topics import InnerTopics, damp_frequent_words

# A second phrase is added if it has this share of the first one's worth: the first number after a
# lone word, and the second after several. Lower values give fuller names, and more odd pairs.
_SECOND = (0.45, 0.65)
# The power of how much less of a second phrase than of the first is the topic's own. Higher values
# give fewer pairs such as "Identity theft & name", and fewer good ones.
_COMMON_SECOND = 0.3
# What is left of a second phrase if either of the two has a capital: "Profits & Acme".
_WITH_NAME = 0.6
_NOUN = 0.38  # The fitness from which a phrase is a noun. No other reads well in a pair.
# What is left of the worth of a phrase with which a larger topic's name begins.
_REPEATED = 0.6
_WHOLES = 6  # The best phrases that can show two others to be one subject.
_LEADERS = 4  # The best phrases that may come first in a pair. More cost time.
_MOST_WORDS = 5  # In the two phrases of a name.
# A word in a list has at least this share of the count of its topic's first word.
_LISTED_SHARE = 0.03
# An edited topic takes phrases from the inner topics of which it has at least this share.
_LEAST_PART = 0.2


@dataclass(frozen=True)
class Namer:
    """Names for a `TopicModel`'s topics and subtopics, and for those that edits make.

    Without ``phrases``, as after a fit on counts, a name is a list of top words.
    """

    inner: InnerTopics
    phrases: Phrases | None
    pipeline: TextPipeline

    def topics(self, shares: Floats, given: Mapping[int, str]) -> list[str]:
        """Name the topics, which have these shares of the documents. Some have a ``given`` name."""
        return self._groups(self.inner.topic, shares, given, ())

    def subtopics(self, subtopic: Ints, shares: Floats, topic_names: Sequence[str]) -> list[str]:
        """Name each inner topic's ``subtopic``. One that is a whole topic has the topic's name."""
        if self.phrases is None:
            return self._groups(subtopic, shares, {}, ())
        topics = parents(subtopic, self.inner.topic)
        whole = np.flatnonzero(np.bincount(topics)[topics] == 1).tolist()
        return self._groups(
            subtopic, shares, {n: topic_names[topics[n]] for n in whole}, topic_names
        )

    def distributions(self, topic_word: Floats, against: Floats, taken: Sequence[str]) -> list[str]:
        """Name word distributions by the phrases of the inner topics that make them up."""
        if self.phrases is None:
            return names_against(topic_word, against, self._vocabulary, taken)
        # Each is read as one long document.
        long = sparse.csr_matrix(topic_word * self.inner.tokens.sum(), dtype=np.float32)
        shares = self.inner.inner_shares(long, 1)
        parts = shares / self.inner.tokens
        parts /= np.maximum(np.take_along_axis(parts, shares.argmax(1)[:, None], 1), 1e-30)
        members = sparse.csr_matrix(np.minimum(parts, 1) * (parts >= _LEAST_PART))
        ranked = rank_phrases(self.phrases, self.inner, members, topic_word, against)
        return self._choose(ranked, members, {}, taken)

    def _groups(
        self, groups: Ints, shares: Floats, given: Mapping[int, str], taken: Sequence[str]
    ) -> list[str]:
        if self.phrases is not None:
            members = membership(groups)
            return self._choose(
                rank_phrases(self.phrases, self.inner, members), members, given, taken
            )
        counts = self.inner.topic_counts(groups)
        components = damp_frequent_words(counts, self.inner.word_weights)
        # A topic of one word, "pay", is named by that word alone.
        first = np.take_along_axis(counts, components.argmax(axis=1, keepdims=True), axis=1)
        usual = components * (counts >= _LISTED_SHARE * first)
        undamped = counts / counts.sum(axis=1, keepdims=True)
        names = default_names(usual, self._vocabulary, shares, undamped=undamped)
        return [given.get(group, name) for group, name in enumerate(names)]

    def _choose(
        self,
        ranked: list[list[Candidate]],
        members: Counts,
        given: Mapping[int, str],
        taken: Sequence[str],
    ) -> list[str]:
        """Give each topic, from the largest down, its best name that is unlike all earlier ones."""
        names, others = dict(given), [*taken, *given.values()]
        used = set(map(self._key, others))
        leads = {_stems(name.partition(self._ampersand)[0]) for name in others}
        for topic in np.argsort(-(members @ self.inner.tokens), kind="stable").tolist():
            if topic in given:
                continue
            options = map(self._written, _options(ranked[topic], leads))
            name = next((name for name in options if self._key(name) not in used), None)
            names[topic] = name or self._listed(members[topic], [*others, *names.values()])
            used.add(self._key(names[topic]))
            leads.add(_stems(names[topic].partition(self._ampersand)[0]))
        return [names[topic] for topic in range(len(names))]

    def _listed(self, members: Counts, taken: Sequence[str]) -> str:
        """Name by its top words one topic whose documents have no phrase to spare."""
        tokens, components = self.inner.tokens, self.inner.components
        own = members.multiply(tokens).tocsr() @ components
        taken = [*taken, *map(str.casefold, taken)]
        return names_against(own / max(own.sum(), 1e-30), self._usual, self._vocabulary, taken)[0]

    def _written(self, parts: Sequence[str]) -> str:
        """Join phrases, and give the first a capital unless it has its own case, as "iPhone"."""
        name, language = self._ampersand.join(parts), self.pipeline.languages_[:1]
        if not name.partition(" ")[0].partition("-")[0].islower():
            return name
        return ("İ" if language == ["tr"] and name[0] == "i" else name[0].title()) + name[1:]

    def _key(self, name: str) -> frozenset[str]:
        """Return what is the same for names that differ only in order, case or endings."""
        return _stems(name.replace(self._ampersand, " "))

    @cached_property
    def _ampersand(self) -> str:
        # A sign suits any language, and leaves no word in a name that its documents lack.
        return str(main_grammar(self.pipeline.languages_).get("ampersand", " & "))

    @cached_property
    def _usual(self) -> Floats:
        """Each word's probability in the whole collection."""
        return np.asarray(np.average(self.inner.components, 0, self.inner.tokens))

    @cached_property
    def _vocabulary(self) -> list[str]:
        return self.pipeline.vocabulary_[: self.pipeline.n_main_words_]


def _options(
    candidates: Sequence[Candidate], leads: set[frozenset[str]]
) -> Iterator[tuple[str, ...]]:
    """Yield the phrases of possible names, the best name first. ``candidates`` are best first."""
    novelty = [_REPEATED if _stems(one.written) in leads else 1 for one in candidates]
    options: list[tuple[float, tuple[str, ...]]] = []
    for place, first in enumerate(candidates):
        is_several = " " in first.written
        # A lone verb or adjective is a name only if the topic has nothing better.
        if first.fitness >= _NOUN or place < (_LEADERS if is_several else 1):
            alone = first.worth * (1 + _SECOND[is_several])
            options.append((novelty[place] * alone, (first.written,)))
    for one, other in combinations(range(len(candidates)), 2):
        first, second = candidates[one], candidates[other]
        if one < _LEADERS and min(first.fitness, second.fitness) >= _NOUN:
            # A word that other topics have says little more.
            gain = novelty[other] * second.worth
            gain *= min(1, second.precision / first.precision) ** _COMMON_SECOND
            gain *= _WITH_NAME if any(map(str.isupper, first.written + second.written)) else 1
            options.append((novelty[one] * (first.worth + gain), (first.written, second.written)))
    ranked = [parts for _, parts in sorted(options, reverse=True)]
    # What nearly all its documents say is in a topic's name, even if a larger topic says it too.
    if wanted := _stems(" ".join(one.written for one in candidates if one.is_subject)):
        ranked.sort(key=lambda parts: all(map(wanted.isdisjoint, map(_stems, parts))))
    # Two words of one phrase are one subject: not "Title & car", where "car title" is at hand.
    wholes = [_stems(one.written) for one in candidates[:_WHOLES]]
    return (parts for parts in ranked if _go_together(parts, wholes))


def _go_together(parts: Sequence[str], wholes: Sequence[frozenset[str]]) -> bool:
    """Tell whether two phrases are short enough for a name, and neither repeats the other."""
    if len(parts) == 1:
        return True
    first, second = parts
    if any(whole & _stems(first) and whole & _stems(second) for whole in wholes):
        return False
    words = [fold(phrase).replace("-", " ").split() for phrase in parts]
    initials = ["".join(word[0] for word in own) for own in words if len(own) > 1]
    lone = [own[0] for own in words if len(own) == 1]
    abbreviated = any(word.removesuffix("s")[:3] in own for word in lone for own in initials)
    # Stems show only how words begin, and would pass "Fire & wildfires".
    inside = any(word in other for word, other in permutations(lone, 2) if len(word) > 3)
    is_short = f"{first} {second}".count(" ") < _MOST_WORDS
    return (
        is_short and not (abbreviated or inside) and _stems(first, 3).isdisjoint(_stems(second, 3))
    )


@lru_cache(maxsize=10_000)
def _stems(phrase: str, n_letters: int = 6) -> frozenset[str]:
    """Return the first letters of each word or, in an unspaced script, the pairs of characters."""
    stems = set()
    for word in fold(phrase).replace("-", " ").split():
        if UNSPACED.search(word) or "가" <= word[-1] <= "힣":  # Korean joins its nouns too.
            stems |= {word[at : at + 2] for at in range(max(1, len(word) - 1))}
        else:
            stems.add(stem(word, n_letters))
    return frozenset(stems)
