"""Learning a `Selector` for a subject, from its words, its description and examples.

`judging` decides which of the documents at hand are about it, by their groups and neighbours. A
logistic regression then learns those verdicts, so that a later document is judged by itself.
"""

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from topicsieve.arrays import Bools, Floats, Ints
from topicsieve.kernels.threads import one_blas_thread
from topicsieve.search.evidence import Documents, Evidence
from topicsieve.search.judging import measure_features
from topicsieve.search.selector import Selector

# Each verdict's weight against the penalty. More keeps more of them, by words that new files lack.
_FIT = 30.0
# A search for the words stands unless a score is this far on the other side of 0. Higher values
# keep nearer to the search, so they lose to it less often and gain less.
_STRONG = 1.0
# A gap in the scores this wide, which begins within the second number of 0, is the subject's own
# border. Narrower ones arise by chance, and deeper ones lie behind a neighbouring subject.
_CLEAR_GAP, _DOUBTFUL = 4.0, 5.0
_EXAMPLE_WEIGHT = 1000.0  # A further factor for an example or a counter-example.
_MOST_OTHERS = 5000  # Documents that are no candidates, from which the regression learns too.
_MOST_COMPARED = 200  # The examples, and the counter-examples, with which a document is compared.
# The threshold's place from the best document left out (0) to the last one taken (1). New
# documents score lower than those that were learned from.
_THRESHOLD_PLACE = 0.25
_JUST_TAKEN = 1e-3  # The score of a document that a rule takes: above 0, and last in order.


@one_blas_thread()
def learn_selector(
    documents: Documents,
    evidence: Evidence,
    n_documents: int | None = None,
    allowed: Bools | None = None,
    *,
    generous: bool = False,
) -> Selector:
    """Learn to select the documents that are about a subject. It may select none.

    With ``n_documents`` it selects that many of them, and any that tie with the last. Those that
    are not ``allowed`` count as being about something else. A search is ``generous``: it also takes
    whatever is as close in meaning as the typical document that has its words.
    """
    allowed = np.ones(len(documents), bool) if allowed is None else allowed
    has_words = evidence.has_words(len(documents))
    words, description = (given and given.within(allowed) for given in evidence[:2])
    features = measure_features(documents, evidence._replace(words=words, description=description))
    if features is None:  # A later document may still have a word, unless that was ruled out here.
        bonus = float(not has_words[evidence.counter_examples].any())
        return Selector(documents.idf, np.zeros_like(documents.idf), 0.5, bonus=bonus)
    rows, scores = features.rows, features.scores
    is_hit, closeness = features.values["hit"] > 0, features.values["closeness"]
    if words is not None and words.any_form.any():
        scores += np.where(words.typed[rows].any(axis=1), _STRONG, -_STRONG)
        scores -= _natural_border(scores)
    if features.scattered:
        scores[is_hit] = np.maximum(scores[is_hit], _JUST_TAKEN)
    if generous:
        near = closeness >= np.median(closeness[is_hit])
        scores[near] = np.maximum(scores[near], _JUST_TAKEN)
    if len(evidence.counter_examples):
        scores[_vetoed(documents, evidence, rows, scores)] = -np.inf
    scores[np.isin(rows, evidence.examples)] = np.inf
    scores[np.isin(rows, evidence.counter_examples) | ~allowed[rows]] = -np.inf
    taken = scores > 0
    if n_documents is not None:
        taken = scores >= np.sort(scores)[-n_documents:][0]
    elif not taken.any():  # Scattered documents are still what was asked for.
        taken = has_words[rows] & (scores > -np.inf)

    others = features.others[:: 1 + len(features.others) // _MOST_OTHERS]
    rows, taken = np.append(rows, others), np.pad(taken, (0, len(others)))
    given = np.isin(rows, np.append(evidence.examples, evidence.counter_examples))
    importance = np.where(given, _EXAMPLE_WEIGHT, 1)
    weights, direction, bonus = _regress(documents, has_words, rows, taken, importance)
    scores = Selector(documents.idf, weights, 0.0, direction, bonus).scores(
        documents.counts, documents.word_vectors, has_words
    )
    if n_documents is None:
        threshold = _threshold(scores[rows], taken, importance)
    else:
        threshold = np.sort(scores[allowed])[-n_documents:][0]
    return Selector(documents.idf, weights, float(np.float32(threshold)), direction, bonus)


def _natural_border(scores: Floats) -> float:
    """Return the middle of the first clear gap in the scores under 0 or, if none is near, 0."""
    levels = np.append(0, np.sort(scores[scores <= 0])[::-1])
    gaps = np.flatnonzero((-np.diff(levels) >= _CLEAR_GAP) & (levels[:-1] > -_DOUBTFUL))
    return float(levels[gaps[0] : gaps[0] + 2].mean()) if len(gaps) else 0.0


def _vetoed(documents: Documents, evidence: Evidence, rows: Ints, scores: Floats) -> Bools:
    """Mark the rows that are more like the counter-examples than like the surest documents."""
    surest = rows[np.argsort(-scores, kind="stable")[: max(1, (scores > 0).sum())]]
    pro, contra = (
        documents.similarities(rows, side[:_MOST_COMPARED]).mean(axis=1)
        for side in (np.append(evidence.examples, surest), evidence.counter_examples)
    )
    return contra > pro


def _regress(
    documents: Documents, has_words: Bools, rows: Ints, taken: Bools, importance: Floats
) -> tuple[Floats, Floats | None, float]:
    """Return the ``weights``, ``direction`` and ``bonus`` that tell the taken rows from others."""
    if taken.all() or not taken.any():
        return np.zeros_like(documents.idf), None, 0.0
    parts = [documents.tf_idf[rows], has_words[rows, None].astype(np.float32)]
    parts += [] if documents.meanings is None else [documents.meanings[rows]]
    inputs = sparse.hstack([sparse.csr_matrix(part) for part in parts], "csr", np.float64)
    regression = LogisticRegression(solver="newton-cg", tol=1e-5)
    coefficients = regression.fit(inputs, taken, _FIT * importance).coef_[0].astype(np.float32)
    weights, bonus, direction = np.split(coefficients, len(documents.idf) + np.arange(2))
    return weights, direction if len(direction) else None, float(bonus[0])


def _threshold(scores: Floats, taken: Bools, importance: Floats) -> float:
    """Return the threshold that overturns the fewest verdicts."""
    levels, level_of = np.unique(scores, return_inverse=True)
    # Entry n is the cost of leaving out the n lowest levels.
    costs = np.append(0, np.bincount(level_of, np.where(taken, importance, -importance)).cumsum())
    edges, best = np.r_[levels[0] - 1, levels, levels[-1] + 1], costs.argmin()
    below, above = edges[best : best + 2]
    return float(max(below + _THRESHOLD_PLACE * (above - below), np.nextafter(below, above)))
