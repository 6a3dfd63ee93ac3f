"""Before there are topics: whether a collection's texts hold unrelated subjects, and where.

Two words of a text on one subject tend to meet in other texts too, however far apart they stand.
If texts list unrelated subjects, only words that stand near each other do. Reviews and news keep
about a third of that association at a distance, and their topics are best found from whole texts.
"""

from collections.abc import Collection

import numpy as np
import polars as pl
from scipy.special import logit

from topicsieve.arrays import Floats, Ints, count_tokens, presence
from topicsieve.mentions.cutting import PLAIN_COST, Pieces, clause_texts, trimmed
from topicsieve.text.tokens import TokenStream, offsets_of

# The distances, in words, of pairs that are near. Adjacent words are often one expression.
_NEAR = range(2, 4)
# Far pairs are at least a usual text's length apart, and this much, at this many distances.
_LEAST_FAR, _N_FAR = 5, 8
# With fewer far pairs than this, or than this many for each text, few texts have two subjects.
_LEAST_PAIRS, _LEAST_PAIRS_PER_TEXT = 300, 1
# The association that near pairs need. With less, clauses are too slight to show their topics.
_LEAST_ASSOCIATION = 0.05
_N_SHUFFLES = 2  # More measure chance more exactly, and take longer.
# Punctuation and conjunctions part the subjects if a text has this many of them on average.
_LEAST_MARKS = 0.6
# Otherwise a text is taken to have this many subjects, and is cut where the log odds of a cut are
# this far above the usual. Lower cuts more subjects in two, and higher leaves more together.
_SUBJECTS_PER_TEXT, _LEAST_LOG_ODDS = 2, 1.5
_MARK_LOG_ODDS = 2  # What those few marks add.


def hold_unrelated_subjects(stream: TokenStream) -> bool:
    """Tell whether these texts, which are all different, often turn to an unrelated subject."""
    is_known = stream.tokens < len(stream.vocabulary)
    words, offsets = stream.tokens[is_known], offsets_of(is_known)[stream.document_offsets]
    least_far = max(_LEAST_FAR, int(np.median(np.diff(offsets))))
    pairs = [_pairs(offsets, _NEAR), _pairs(offsets, range(least_far, least_far + _N_FAR))]
    if pairs[1].shape[1] < max(_LEAST_PAIRS, _LEAST_PAIRS_PER_TEXT * (len(offsets) - 1)):
        return False
    rng = np.random.default_rng(0)
    shuffled = [_associations(rng.permutation(words), offsets, pairs) for _ in range(_N_SHUFFLES)]
    near, far = _associations(words, offsets, pairs) - np.mean(shuffled, axis=0)
    return bool(near >= _LEAST_ASSOCIATION and far < 0)


def likely_clauses(texts: pl.Series, conjunctions: Collection[str]) -> tuple[pl.Series, Ints]:
    """Cut texts, none of them empty, where a subject is likely to end. Return clauses and rows."""
    pieces = Pieces.of(texts, conjunctions)
    opens = pieces.costs < PLAIN_COST
    opens[pieces.offsets[:-1]] = False
    if opens.sum() < _LEAST_MARKS * len(texts):
        opens = _log_odds_of_cuts(pieces) + _MARK_LOG_ODDS * opens > _LEAST_LOG_ODDS
    opens[pieces.offsets[:-1]] = True
    spans = trimmed(texts, pieces.spans(opens), conjunctions)
    return clause_texts(texts, spans), spans["row"].to_numpy()


def _log_odds_of_cuts(pieces: Pieces) -> Floats:
    """Score a cut before each piece: a subject opens and closes with the words that texts do."""
    letters = pieces.distinct.str.to_lowercase().str.replace_all(r"\W+", "")
    words = letters.rank("dense").to_numpy().astype(np.int64)[pieces.kinds]
    uses, firsts = np.bincount(words), pieces.offsets[:-1]
    usual = min(_SUBJECTS_PER_TEXT * len(firsts) / len(words), 0.4)

    def log_odds(edges: Ints) -> Floats:
        at_edge = _SUBJECTS_PER_TEXT * np.bincount(words[edges], minlength=len(uses))
        # Two uses at the usual rate are added, so that a rare word says little.
        return logit(np.clip((at_edge + 2 * usual) / (uses + 2), 0.01, 0.9))[words] - logit(usual)

    return log_odds(firsts) + np.roll(log_odds(pieces.offsets[1:] - 1), 1)


def _pairs(offsets: Ints, distances: range) -> Ints:
    """Return 2 x pairs: the positions of words at these distances within one text."""
    texts = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
    return np.hstack(
        [np.add.outer([0, d], np.flatnonzero(texts[:-d] == texts[d:])) for d in distances]
    )


def _associations(words: Ints, offsets: Ints, pair_sets: list[Ints]) -> Floats:
    """Return, for each set of pairs, the mean log of the texts with both words over chance."""
    held = presence(count_tokens(words, offsets, words.max() + 1))
    together = (held.T @ held).tocsr()
    partners = held.T @ (np.diff(held.indptr) - 1.0)
    means = []
    for first, second in (words[pairs] for pairs in pair_sets):
        chance = partners[first] * partners[second] / max(partners.sum(), 1)
        ratios = np.asarray(together[first, second]).ravel() / (1 + chance)
        means.append(np.mean(np.log(ratios) * (first != second)))
    return np.array(means)
