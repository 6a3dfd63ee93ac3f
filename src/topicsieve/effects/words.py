"""The words by which groups differ where they speak of the same topic."""

import numpy as np
import polars as pl
from scipy import sparse, stats

from topicsieve.arrays import Counts, Ints, document_frequencies, membership, presence
from topicsieve.findings.decision import FALSE_DISCOVERY_RATE, adjusted_p_values

# A word is tested in a topic if this many of its documents hold it. Fewer could hardly give a
# finding, and each test raises the bar for the others.
_FEWEST_DOCUMENTS = 5
_LEAST_RATIO = 1.5  # Of the shares. Among many documents less is sure, but tells nothing.
_SCHEMA = pl.Schema(
    dict.fromkeys(("item", "group", "word", "documents", "total"), pl.Int64)
    | dict.fromkeys(("share", "rest", "p_value"), pl.Float64)
)


def group_words(counts: Counts, members: Counts, groups: Ints, clusters: Ints) -> pl.DataFrame:
    """Find the words that one group uses more than the others do, within each topic.

    A word must be in more of the group's documents than chance gives (Fisher's exact test), and in
    more than their length explains (a binomial test against the group's share of all words).

    Parameters
    ----------
    counts : sparse matrix of shape (n_documents, n_words)
    members : sparse matrix of shape (n_documents, n_items)
        1 where a document has the topic.
    groups : ndarray of shape (n_documents,)
        Numbers from 0, or -1 for a document that is left out.
    clusters : ndarray of shape (n_documents,)
        Numbers from 0. A group's documents with the same one, such as the passages of a text, count
        as one document in a topic.

    Returns
    -------
    polars.DataFrame
        The numbers of the ``item``, ``group`` and ``word``; the ``documents`` that hold the word,
        of the ``total`` that the group has in the topic; their ``share``; that of the ``rest`` of
        the topic; and ``p_adjusted``, the false discovery rate over all topics, groups and words.
        Only findings have a row, the surest first within a topic and group.
    """
    by_item, n_groups = members.tocsc(), groups.max() + 1
    tables, n_tests = [pl.DataFrame(schema=_SCHEMA)], 0
    for item, own in enumerate(np.split(by_item.indices, by_item.indptr[1:-1])):
        rows = own[groups[own] >= 0]
        if len(np.unique(groups[rows])) > 1:
            keys, unit = np.unique(clusters[rows] * n_groups + groups[rows], return_inverse=True)
            holds = presence(membership(unit) @ counts[rows])
            table, n_made = _within_topic(holds, keys % n_groups)
            tables.append(table.with_columns(item=item).select(_SCHEMA.names()).cast(_SCHEMA))
            n_tests += n_made
    table = pl.concat(tables)
    table = table.with_columns(p_adjusted=adjusted_p_values(table["p_value"].to_numpy(), n_tests))
    found = table.filter(pl.col("p_adjusted") <= FALSE_DISCOVERY_RATE)
    return found.sort("item", "group", "p_value", "word").drop("p_value")


def _within_topic(holds: Counts, groups: Ints) -> tuple[pl.DataFrame, int]:
    """Return the words that a group uses enough more, with one-sided p-values, and of how many."""
    in_all, sizes = document_frequencies(holds), np.bincount(groups)
    lengths = np.bincount(groups, np.diff(holds.indptr))
    cells = sparse.coo_matrix(membership(groups) @ holds)
    group, word, hits = cells.row, cells.col, cells.data.astype(np.int64)
    share, rest = hits / sizes[group], (in_all[word] - hits) / (len(groups) - sizes[group])
    kept = (in_all[word] >= _FEWEST_DOCUMENTS) & (share >= _LEAST_RATIO * rest) & (hits > 1)
    table = pl.DataFrame(
        {"group": group, "word": word, "documents": hits, "share": share, "rest": rest}
    ).filter(kept)
    group, word, hits = group[kept], word[kept], hits[kept]
    by_documents = stats.hypergeom.sf(hits - 1, len(groups), in_all[word], sizes[group])
    by_length = stats.binom.sf(hits - 1, in_all[word], lengths[group] / lengths.sum())
    table = table.with_columns(total=sizes[group], p_value=np.maximum(by_documents, by_length))
    return table, int(np.count_nonzero(in_all >= _FEWEST_DOCUMENTS) * np.count_nonzero(sizes))
