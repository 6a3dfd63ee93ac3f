"""Choosing each topic's name among a model's phrases.

A phrase is worth the relevance of its words to the topic, each as far as the topic uses that word
in this phrase. So "customer service" beats "customer" where the two go together, and "court" beats
"court ruling" where most uses are others. A name is one phrase, or two that say different things.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

from topicsieve.arrays import Counts, Floats, Ints, largest, membership, row_sums, scale_rows
from topicsieve.corpus import TextPipeline
from topicsieve.naming.phrases import Phrases
from topicsieve.naming.word_lists import default_names, names_against
from topicsieve.naming.words import main_grammar
from topicsieve.text.spelling import fold
from topicsieve.text.stemming import stem
from topicsieve.text.unspaced import UNSPACED
from topicsieve.themes.cuts import parents
from topicsieve.themes.inner_topics import InnerTopics, damp_frequent_words
from topicsieve.themes.weights import unit_rows

# The power of a word's probability in its relevance. Lower values favour rare, distinctive words.
_FREQUENCY_POWER = 0.7
# The power of the share of a word's uses that a phrase has. Lower values favour narrow phrases.
_USE_POWER = 0.55
# The power of the share of a phrase's documents that the topic has. Higher favours rare phrases.
_PRECISION_POWER = 0.2
# A phrase that this many of a topic's documents hold has half its worth, since it may be chance.
_CHANCE_DOCUMENTS = 1.7
# The weight of a phrase's cosine to the topic, where an encoder taught the words' meanings.
_MEANING = 2.0
# A name shares a word with the phrase that the first share of its topic's documents hold, unless
# the second share of all documents hold it, or its fitness is under the third number.
_NEARLY_ALL, _USUAL, _UNFIT = 0.9, 0.6, 0.2
# A second phrase is added if it has this share of the first one's worth: the first number after a
# lone word, and the second after several. Lower values give fuller names, and more odd pairs.
_SECOND = (0.4, 0.62)
_NOUN = 0.67  # A phrase of less fitness makes a pair worth less in proportion.
# What is left of the worth of a phrase with which a larger topic's name begins.
_REPEATED = 0.6
# The phrases that are tried for a name, and those that may come first in it. More cost time.
_CANDIDATES, _LEADERS = 16, 4
_MOST_WORDS = 5  # In the two phrases of a name.
# A word in a list has at least this share of the count of its topic's first word.
_LISTED_SHARE = 0.03
# An edited topic takes phrases from the inner topics of which it has at least this share.
_LEAST_PART = 0.2


class _Candidate(NamedTuple):
    written: str
    worth: float
    fitness: float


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
        worth = self._worth(self.phrases, members, topic_word, against)
        return self._choose(self.phrases, worth, members, {}, taken)

    def _groups(
        self, groups: Ints, shares: Floats, given: Mapping[int, str], taken: Sequence[str]
    ) -> list[str]:
        if self.phrases is not None:
            members = membership(groups)
            return self._choose(
                self.phrases, self._worth(self.phrases, members), members, given, taken
            )
        counts = self.inner.topic_counts(groups)
        components = damp_frequent_words(counts, self.inner.word_weights)
        # A topic of one word, "pay", is named by that word alone.
        first = np.take_along_axis(counts, components.argmax(axis=1, keepdims=True), axis=1)
        usual = components * (counts >= _LISTED_SHARE * first)
        undamped = counts / counts.sum(axis=1, keepdims=True)
        names = default_names(usual, self._vocabulary, shares, undamped=undamped)
        return [given.get(group, name) for group, name in enumerate(names)]

    def _worth(
        self,
        phrases: Phrases,
        members: Counts,
        topic_word: Floats | None = None,
        against: Floats | None = None,
    ) -> Counts:
        """Return topics x phrases. ``members`` is the share of each inner topic in each topic.

        The topics' words are those of their inner topics, set against the whole collection's,
        unless ``topic_word`` and ``against`` give others.
        """
        inner, columns = self.inner, np.unique(phrases.words.indices)
        words, components = phrases.words[:, columns], inner.components[:, columns]
        mix = members.multiply(inner.tokens).tocsr()
        mix = scale_rows(mix, 1 / np.maximum(row_sums(mix), 1e-30))
        within = mix @ components if topic_word is None else topic_word[:, columns]
        usual = np.average(components, 0, inner.tokens) if against is None else against[columns]

        # An entry is a phrase in a topic, and a cell is one word of an entry.
        documents = members @ phrases.documents
        (topic, phrase), held = documents.tocoo().coords, documents.data
        entry, word = words[phrase].tocoo().coords
        cells = topic[entry], word
        # The mean of square roots favours a word of all the inner topics over one of a few.
        spread = np.sqrt(within[cells]) * (mix @ np.sqrt(components))[cells]
        lift = np.maximum(within[cells] / np.maximum(usual[word], 1e-30), 1.02)
        uses = np.zeros(within.shape, held.dtype)
        np.maximum.at(uses, cells, held[entry])
        in_phrase = held[entry] / uses[cells]
        relevance = spread**_FREQUENCY_POWER * np.log(lift) * in_phrase**_USE_POWER
        worth = np.bincount(entry, relevance, len(held)) * phrases.fitness[phrase]
        worth *= (held / (row_sums(phrases.documents.T) + 1)[phrase]) ** _PRECISION_POWER
        worth *= held**2 / (held**2 + _CHANCE_DOCUMENTS**2)
        if inner.word_vectors is not None and inner.centroids is not None:
            vectors = unit_rows(words @ inner.word_vectors[columns])
            cosines = unit_rows(mix @ inner.centroids) @ vectors.T
            worth *= np.exp(_MEANING * cosines[topic, phrase])
        return sparse.csr_matrix((worth, documents.indices, documents.indptr), documents.shape)

    def _choose(
        self,
        phrases: Phrases,
        worth: Counts,
        members: Counts,
        given: Mapping[int, str],
        taken: Sequence[str],
    ) -> list[str]:
        """Give each topic, from the largest down, its best name that is unlike all earlier ones."""
        names, others = dict(given), [*taken, *given.values()]
        used, subjects = set(map(self._key, others)), _subjects(phrases, members)
        leads = {_stems(name.partition(self._ampersand)[0]) for name in others}
        for topic in np.argsort(-(members @ self.inner.tokens), kind="stable").tolist():
            if topic in given:
                continue
            own = slice(*worth.indptr[topic : topic + 2])
            best = own.start + largest(worth.data[own], _CANDIDATES)
            candidates = [
                _Candidate(phrases.written[phrase], value, phrases.fitness.item(phrase))
                for phrase, value in zip(
                    worth.indices[best], worth.data[best].tolist(), strict=True
                )
            ]
            options = map(self._written, _options(candidates, leads, subjects[topic]))
            name = next((name for name in options if self._key(name) not in used), None)
            names[topic] = name or self._listed(members[topic], [*others, *names.values()])
            used.add(self._key(names[topic]))
            leads.add(_stems(names[topic].partition(self._ampersand)[0]))
        return [names[topic] for topic in range(len(names))]

    def _listed(self, members: Counts, taken: Sequence[str]) -> str:
        """Name by its top words one topic whose documents have no phrase to spare."""
        tokens, components = self.inner.tokens, self.inner.components
        own = members.multiply(tokens).tocsr() @ components
        usual = np.average(components, 0, tokens)
        taken = [name.casefold() for name in taken]
        return names_against(own / max(own.sum(), 1e-30), usual, self._vocabulary, taken)[0]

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

    @property
    def _vocabulary(self) -> list[str]:
        return self.pipeline.vocabulary_[: self.pipeline.n_main_words_]


def _subjects(phrases: Phrases, members: Counts) -> list[str]:
    """Return for each topic a phrase that nearly all its documents hold, or else ""."""
    is_usual = row_sums(phrases.documents.T) > _USUAL * phrases.sizes.sum()
    held = (members @ phrases.documents).multiply(~is_usual & (phrases.fitness > _UNFIT)).tocsr()
    most, best = held.max(axis=1).toarray().ravel(), np.ravel(held.argmax(axis=1))
    is_subject = most > _NEARLY_ALL * (members @ phrases.sizes)
    return [phrases.written[n] if yes else "" for n, yes in zip(best, is_subject, strict=True)]


def _options(
    candidates: Sequence[_Candidate], leads: set[frozenset[str]], subject: str
) -> Iterator[tuple[str, ...]]:
    """Yield the phrases of possible names, the best name first. ``candidates`` are best first."""
    novelty = [_REPEATED if _stems(one.written) in leads else 1 for one in candidates]
    options: list[tuple[float, tuple[str, ...]]] = []
    for place, first in enumerate(candidates[:_LEADERS]):
        alone = first.worth * (1 + _SECOND[" " in first.written])
        options.append((novelty[place] * alone, (first.written,)))
        for second, new in zip(candidates[place + 1 :], novelty[place + 1 :], strict=True):
            # Only nouns read well in a pair.
            gain = new * second.worth * min(1, min(first.fitness, second.fitness) / _NOUN)
            options.append((novelty[place] * (first.worth + gain), (first.written, second.written)))
    ranked, wanted = [parts for _, parts in sorted(options, reverse=True)], _stems(subject)
    if wanted:
        ranked.sort(key=lambda parts: all(map(wanted.isdisjoint, map(_stems, parts))))
    return (parts for parts in ranked if _go_together(*parts))


def _go_together(first: str, second: str = "") -> bool:
    """Tell whether two phrases are short enough for a name, and neither repeats the other."""
    words = [fold(phrase).replace("-", " ").split() for phrase in (first, second)]
    initials = {"".join(word[0] for word in own) for own in words if len(own) > 1}
    lone = [own[0] for own in words if len(own) == 1]
    abbreviated = any(word.removesuffix("s") in initials or word[:3] in initials for word in lone)
    is_short = f"{first} {second}".count(" ") < _MOST_WORDS
    return is_short and not abbreviated and _stems(first, 3).isdisjoint(_stems(second, 3))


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
