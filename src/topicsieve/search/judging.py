"""Judging which documents of a collection are about a subject.

The evidence first gives some *pointers*: sets of documents, such as those that have each word. A
document is then judged by a weighted sum of features, which ask whether it is pointed at, and how
far its group and its neighbours are. So a passing mention is left out, and a text that says the
same in other words is not.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from topicsieve.arrays import Floats, Ints, idf, membership, sparse_rows
from topicsieve.search.evidence import Documents, Evidence, Words
from topicsieve.search.feedback import feedback_scores, grow, usual_weights

# Each feature's weight: for words and for examples with word vectors, then for both without.
# `python -m benchmarks.code_weights` fits this table.
WEIGHTS = {
    "constant": (-10.46, -15.73, -10.7, -15.23),
    "log hits": (-0.78, 0.54, -0.54, 1.22),
    "concentration": (-0.7, 2.22, 2.77, 0.66),
    "hit": (2.78, 0.23, 2.11, 4.75),
    "hit x log hits": (0.01, -0.76, -0.74, 0.84),
    "hit x concentration": (-7.74, 3.25, -6.14, 8.34),
    "hit x group's closeness": (-2.44, -0.01, -1.84, 2.97),
    "other form": (1.1, 0.0, 3.18, 0.0),
    "vote": (11.31, 5.12, 13.85, 6.14),
    "closeness": (2.17, 3.23, 1.02, 1.37),
    "likeness": (-0.81, -2.28, -0.56, -0.07),
    "relative likeness": (-1.02, 5.85, 0.9, 4.0),
    "group's votes": (4.77, 6.45, 4.42, 9.33),
    "group's agreement": (4.48, 4.79, 5.01, 16.89),
    "group's cover": (3.18, 5.4, 0.49, -1.85),
    "neighbours' votes": (3.18, -2.04, 4.94, 1.8),
    "neighbours' agreement": (9.04, 18.57, 4.08, 6.94),
    "votes as a neighbour": (4.23, 1.23, 2.29, 1.05),
}

_NEIGHBOURS = 15  # Fewer are noisier; more reach past a theme of 25 documents.
_SAME_GROUP = 0.1  # What sharing a group adds to the similarity of two documents.
_GROUP_PRIOR = 3  # Documents that are not pointed at, added to each group to steady its rate.
# A larger group may hold all the pointed documents and still be about something else.
_SMALL_GROUP = 60
# The number of candidates, and its rise with each document pointed at. No other is taken.
_CANDIDATES, _CANDIDATES_PER_HIT = 1000, 3
# The most candidates that are judged. Their neighbours cost the square of this.
_MOST_JUDGED = 6000
# A word's other forms count as the word if their groups have it at this share of the rate in its
# own, or if they are at most this share of its number. Lower and higher let in more other senses.
_FORMS_ALIKE, _FEW_FORMS = 0.3, 0.2
# A description points at the documents that score this share of its best few. A lower share lets
# in those that have only its broader words.
_NEAR_BEST, _BEST_DESCRIBED = 0.65, 5
# Words are scattered if their documents' groups have them at under this multiple of the usual rate.
_SCATTERED = 1.5
_BLOCK = 1000  # Rows of similarities held at once.


class Candidates(NamedTuple):
    """The ``rows`` that are judged, their ``values`` of each feature, and the column of weights.

    ``others`` are the rows that are no candidates. If the words are ``scattered``, they lie in the
    groups as if by chance, so the groups can say nothing against a document that has one.
    """

    rows: Ints
    others: Ints
    values: dict[str, Floats]
    column: int
    scattered: bool

    @property
    def scores(self) -> Floats:
        """Above 0 for a document that is about the subject."""
        weights = [WEIGHTS[name][self.column] for name in self.values]
        return np.array(weights) @ np.array(list(self.values.values()))


def measure_features(documents: Documents, evidence: Evidence) -> Candidates | None:
    """Return the candidates with their features, or None if the evidence points at no document."""
    parts = [given.counts for given in (evidence.words, evidence.description) if given]
    cosines = documents.cosines(sparse.vstack([*parts, documents.counts[evidence.examples]], "csr"))
    has_words = evidence.has_words(len(documents))
    pointers, by_examples = _pointers(documents, evidence, cosines)
    pointers[evidence.counter_examples] = 0
    pointers = pointers[:, pointers.any(axis=0)]
    if not pointers.size:
        return None
    marks, is_hit = (pointers > 0).astype(np.float32), pointers.any(axis=1)
    # A rare word says more than a common one. The votes add up to their effective number.
    votes = (pointers / np.sqrt(pointers.sum(axis=0))).sum(axis=1)
    votes *= votes.sum() / (votes @ votes)
    closeness = _standardised(cosines)
    hits, vectors = np.flatnonzero(is_hit), documents.topical
    _, likeness = feedback_scores(vectors, hits, votes[hits], usual_weights(vectors))
    usual = likeness.mean()
    relative = (likeness - usual) / max(np.median(likeness[hits]) - usual, likeness.std(), 1e-9)

    groups = documents.groups + 1
    members = membership(groups)
    sizes = np.bincount(groups)[:, None] + _GROUP_PRIOR
    tallies = members @ marks
    rate = (members @ votes / sizes[:, 0])[groups]
    covered = tallies / (1 + marks.sum(axis=0)) * np.minimum(_SMALL_GROUP / sizes, 1)
    concentration = np.sqrt(votes @ rate / votes.sum())
    values = {
        "constant": np.ones(len(documents)),
        "log hits": np.full(len(documents), np.log(is_hit.sum())),
        "concentration": np.full(len(documents), concentration),
        "hit": is_hit,
        "hit x log hits": is_hit * np.log(is_hit.sum()),
        "hit x concentration": is_hit * concentration,
        "hit x group's closeness": is_hit * (members @ closeness / sizes[:, 0])[groups],
        "other form": has_words & ~is_hit,
        "vote": np.sqrt(votes),
        "closeness": closeness,
        "likeness": _standardised(likeness),
        "relative likeness": np.tanh(relative),
        "group's votes": np.sqrt(rate),
        "group's agreement": _agreement(tallies / sizes)[groups],
        "group's cover": np.sqrt(covered.mean(axis=1))[groups],
    }

    promise = 4 * np.sqrt(rate) + closeness + 10 * (is_hit | has_words)
    n_candidates = _CANDIDATES + _CANDIDATES_PER_HIT * int(is_hit.sum())
    candidates, others = np.split(np.argsort(-promise, kind="stable"), [n_candidates])
    given = np.append(evidence.examples, evidence.counter_examples)
    rows = np.union1d(candidates[:: 1 + len(candidates) // _MOST_JUDGED], given)
    values = {name: own[rows].astype(np.float32) for name, own in values.items()}
    step = _neighbour_means(documents, rows)
    near = step @ votes[rows]
    values["neighbours' votes"] = np.sqrt((near + step @ near) / 2)
    values["neighbours' agreement"] = _agreement(step @ (step @ marks[rows]))
    values["votes as a neighbour"] = np.sqrt(step.T @ votes[rows])
    fellows = (np.bincount(groups, is_hit) - 1) / np.maximum(np.bincount(groups) - 1, 1)
    scattered = not by_examples and fellows[groups[is_hit]].mean() < _SCATTERED * is_hit.mean()
    column = by_examples + 2 * (documents.word_vectors is None)
    return Candidates(rows, np.setdiff1d(others, given), values, column, scattered)


def _pointers(documents: Documents, evidence: Evidence, cosines: Floats) -> tuple[Floats, bool]:
    """Return documents x pointers, each entry a strength, and whether only examples give them."""
    words, description, examples, _ = evidence
    n_documents, pointers = len(documents), []
    if words is not None and words.any_form.any():
        pointers.append(_word_pointers(documents, words))
    elif description is not None and description.any_form.any():
        pointers.append(_description_pointer(documents, description, cosines))
    by_examples = not pointers
    if by_examples and len(examples):
        pointers.append(_marked(grow(documents.tf_idf, examples), n_documents))
    return np.column_stack([*pointers, _marked(examples, n_documents)]), by_examples


def _word_pointers(documents: Documents, words: Words) -> Floats:
    """Point at the documents with each word and, if those are used alike, with its other forms.

    "Crashing" lies in the same groups as "crash", but "shipping" in others than "ship".
    """
    members = membership(documents.groups + 1)
    sizes = np.bincount(documents.groups + 1)[:, None] + _GROUP_PRIOR
    typed, other = (
        members @ np.float32(own) for own in (words.typed, words.any_form & ~words.typed)
    )
    own, others = ((typed / sizes * part).sum(0) / (part.sum(0) + 1e-9) for part in (typed, other))
    alike = (others >= _FORMS_ALIKE * own) | (other.sum(0) <= _FEW_FORMS * typed.sum(0))
    # A word counts for more in a text that has little else, or has it often.
    weights = (documents.tf_idf @ words.counts.T).toarray()
    usual = 1 / np.sqrt(np.maximum(documents.counts.getnnz(axis=1), 1))[:, None]
    hits = np.where(alike, words.any_form, words.typed)
    return hits * np.sqrt(np.where(weights > 0, weights, usual))


def _description_pointer(documents: Documents, description: Words, cosines: Floats) -> Floats:
    """Point at the documents that come near the best ones, in its rarer words and its meaning."""
    rarity = idf(description.any_form.sum(axis=0), len(documents) + 1, floor=0)
    scores = np.zeros(len(documents))
    for part in (description.any_form @ rarity**2, np.maximum(cosines, 0)):
        scores += part / (np.sort(part)[-_BEST_DESCRIBED:].mean() + 1e-9)
    return scores * (scores >= _NEAR_BEST * np.sort(scores)[-_BEST_DESCRIBED:].mean())


def _standardised(values: Floats) -> Floats:
    """Return z-scores, with the large ones drawn in."""
    return np.arcsinh((values - values.mean()) / (values.std() + 1e-9))


def _marked(rows: Ints, n_rows: int) -> Floats:
    return np.bincount(rows, minlength=n_rows).astype(np.float32)


def _agreement(rates: Floats) -> Floats:
    """Return the root of the geometric mean of each row's two largest rates.

    It is high where two pointers meet, which is where neither has another sense.
    """
    if rates.shape[1] == 1:
        return np.sqrt(rates[:, 0] / 3)  # Two words would share these documents, a few having both.
    return np.sort(rates, axis=1)[:, -2:].prod(axis=1) ** 0.25


def _neighbour_means(documents: Documents, rows: Ints) -> sparse.csr_matrix:
    """Return the matrix that averages a value over each of these rows' nearest among them."""
    n_neighbours, groups, nearest = max(min(_NEIGHBOURS, len(rows) // 5), 1), documents.groups, []
    for block in np.array_split(np.arange(len(rows)), 1 + len(rows) // _BLOCK):
        similarities = documents.similarities(rows[block], rows)
        similarities += _SAME_GROUP * (groups[rows[block], None] == groups[rows])
        similarities[np.arange(len(block)), block] = -np.inf
        nearest.append(np.argpartition(-similarities, n_neighbours - 1, axis=1)[:, :n_neighbours])
    columns = np.concatenate(nearest).ravel()
    offsets = np.arange(0, len(columns) + 1, n_neighbours)
    shares = np.full(len(columns), 1 / n_neighbours)
    return sparse_rows(shares, columns, offsets, len(rows))
