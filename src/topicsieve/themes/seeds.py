"""Seed topics: themes that the user names by a few words."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from topicsieve.arrays import Counts, Floats, Ints, with_values
from topicsieve.themes import tuning
from topicsieve.themes.groups import renumber
from topicsieve.themes.space import DocumentSpace
from topicsieve.themes.weights import column_idf


def seed_evidence(counts: Counts, seeds: Sequence[Ints]) -> Floats:
    """Return documents x seeds: above zero where a document has one of a seed's columns."""
    if not seeds:
        return np.empty((counts.shape[0], 0))
    offsets = np.cumsum([0, *map(len, seeds)])
    columns = np.concatenate(seeds)
    # A word that two seeds share says less about either.
    values = column_idf(counts)[columns] / np.bincount(columns)[columns]
    table = sparse.csr_matrix((values, columns, offsets), (len(seeds), counts.shape[1]))
    return (with_values(counts, np.log1p(counts.data)) @ table.T).toarray()


def seed_groups(
    groups: Ints, space: DocumentSpace, evidence: Floats, at_least: int
) -> tuple[Ints, Ints]:
    """Split the seeds' documents off their groups. Return the groups, and each one's seed or -1."""
    if not (n_seeds := evidence.shape[1]):
        return groups, np.full(groups.max() + 1, -1)
    voters = np.where(evidence.any(axis=1), evidence.argmax(axis=1), -1)
    owners, best = np.full(len(groups), -1), np.zeros(len(groups))
    for seed in range(n_seeds):
        support = (voters[space.close] == seed).mean(axis=1)
        needed = (tuning.SEED_SUPPORT_WITH_WORD, tuning.SEED_SUPPORT_WITHOUT_WORD)
        claim = support - np.where(voters == seed, *needed)
        owners[claim > best], best = seed, np.maximum(best, claim)
    for seed in range(n_seeds):
        # Scattered documents, or too few to be each other's neighbours, are still what was asked.
        if (owners == seed).sum() < tuning.MIN_SEED_GROUP:
            owners[voters == seed] = seed
    parts = renumber(groups * (n_seeds + 1) + owners + 1)
    scraps = (owners >= 0) & (np.bincount(parts)[parts] < tuning.MIN_SEED_GROUP)
    pooled = renumber(np.where(scraps, -1 - owners, parts))
    parts = pooled if pooled.max() + 1 >= at_least else parts
    seed_of_group = np.empty(parts.max() + 1, np.int64)
    seed_of_group[parts] = owners
    return parts, seed_of_group
