"""Ranking a model's phrases by how well each describes a topic.

A phrase is worth the relevance of its words to the topic, each as far as the topic uses that word
in this phrase. So "customer service" beats "customer" where the two go together, and "court" beats
"court ruling" where most uses are others.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from topicsieve.arrays import Counts, Floats, column_sums, largest, row_sums, scale_rows, unit_rows
from topicsieve.kernels.threads import one_blas_thread
from topicsieve.naming.phrases import Phrases
from topicsieve.themes.inner_topics import InnerTopics

# The power of a word's probability in its relevance. Lower values favour rare, distinctive words.
_FREQUENCY_POWER = 0.7
# The power of the share of a word's uses that a phrase has. Lower values favour narrow phrases.
_USE_POWER = 0.55
# The power of the share of a phrase's documents that the topic has, for one word and for several.
# Higher values favour rare phrases. A lone word that other topics share, such as "money", is vague.
_PRECISION_POWER = (0.4, 0.2)
_LEAST_CONTRAST = 0.05  # What is left of a phrase that other documents use as much as the topic's.
# A phrase that this many of a topic's documents hold has half its worth, since it may be chance.
_CHANCE_DOCUMENTS = 1.7
# A phrase misleads if one of its words is in few of the topic's documents. Under this share of
# them, its worth falls in proportion. Higher values give duller names.
_FAIR_SHARE = 0.25
# A phrase needs this many of a topic's documents, or half of them. More leave more small subtopics
# with a list of words.
_FEWEST_DOCUMENTS = 3
# The weight of a phrase's cosine to the topic, where an encoder taught the words' meanings.
_MEANING = 2.0
# A phrase is a topic's subject if the first share of its documents hold it, unless the second share
# of all documents do, or its fitness is under the third number.
_NEARLY_ALL, _USUAL, _UNFIT = 0.9, 0.6, 0.2
_CANDIDATES = 16  # For each topic. More cost time, and help only where many topics are alike.


class Candidate(NamedTuple):
    """A phrase for one topic's name.

    Attributes
    ----------
    written : str
    worth, fitness : float
    precision : float
        The share of the phrase's documents that the topic has.
    is_subject : bool
        Nearly all the topic's documents hold it.
    """

    written: str
    worth: float
    fitness: float
    precision: float
    is_subject: bool


@one_blas_thread()
def rank_phrases(
    phrases: Phrases,
    inner: InnerTopics,
    members: Counts,
    topic_word: Floats | None = None,
    against: Floats | None = None,
) -> list[list[Candidate]]:
    """Return each topic's best phrases, the best first.

    Parameters
    ----------
    phrases : Phrases
    inner : InnerTopics
    members : sparse matrix of shape (n_topics, n_inner)
        The share of each inner topic that lies in each topic.
    topic_word : ndarray of shape (n_topics, n_words), optional
        The topics' word probabilities. By default they are those of their inner topics.
    against : ndarray of shape (n_words,), optional
        The probabilities from which they are to be set apart. By default, the collection's.

    Returns
    -------
    list of list of Candidate
    """
    columns = np.unique(phrases.words.indices)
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
    fitness = phrases.fitness[phrase]
    worth = np.bincount(entry, relevance, len(held)) * fitness
    in_all = column_sums(phrases.documents)[phrase]
    precision = held / (in_all + 1)
    power = np.take(_PRECISION_POWER, [" " in text for text in phrases.written])[phrase]
    worth *= precision**power * held**2 / (held**2 + _CHANCE_DOCUMENTS**2)
    sizes, least_used = (members @ phrases.sizes)[topic], np.full(len(held), np.inf)
    np.minimum.at(least_used, entry, uses[cells])
    worth *= np.minimum(1, least_used / (_FAIR_SHARE * sizes))
    # A word that the other documents use nearly as much, as reviews do "app", tells nothing.
    elsewhere = (in_all - held) / np.maximum(phrases.sizes.sum() - sizes, 1)
    worth *= np.maximum(1 - elsewhere * sizes / held, _LEAST_CONTRAST)
    worth *= held >= np.minimum(_FEWEST_DOCUMENTS, sizes / 2)
    if inner.word_vectors is not None and inner.centroids is not None:
        vectors = unit_rows(words @ inner.word_vectors[columns])
        cosines = unit_rows(mix @ inner.centroids) @ vectors.T
        worth *= np.exp(_MEANING * cosines[topic, phrase])

    is_subject = (held > _NEARLY_ALL * sizes) & (fitness > _UNFIT)
    is_subject &= held < precision * _USUAL * phrases.sizes.sum()
    written = np.array(phrases.written, object)[phrase]
    ranked = []
    for start, stop in pairwise(documents.indptr):
        best = start + largest(worth[start:stop], _CANDIDATES)
        fields = (part[best].tolist() for part in (written, worth, fitness, precision, is_subject))
        ranked.append(list(map(Candidate, *fields)))
    return ranked
