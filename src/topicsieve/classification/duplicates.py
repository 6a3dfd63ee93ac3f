"""Finding the duplicates and near-duplicates that cross-validation must keep in one fold.

Documents are compared as bags of words, each word weighted by its inverse document frequency, so
the same search serves texts, token lists and count matrices. Two documents are linked if one is a
small edit of the other or quotes it, and a group is a connected component of those links.

Links also chain unrelated texts that share a footer or a template. So a large group is searched
again, without the words that most of its members have and by stricter rules.
"""

from collections.abc import Sequence

import numpy as np

from topicsieve.arrays import (
    Bools,
    Counts,
    Floats,
    Ints,
    document_frequencies,
    idf,
    row_sums,
    sparse_rows,
    without_zeros,
)
from topicsieve.kernels.duplicates import LinkRules, link_documents
from topicsieve.themes.repeats import content_hashes

# What mail programs put before a subject, in several languages. These words are not compared.
_REPLY_MARKERS = frozenset(
    {"re", "fw", "fwd", "aw", "wg", "sv", "vs", "tr", "rv", "res", "enc", "antw", "odp", "rt"}
)
# A word that more than this share of the documents have tells nothing of who copied whom.
_UNIVERSAL_SHARE = 0.9
# A group of more distinct texts than this is searched again. A higher limit keeps longer threads
# whole, and leaves more texts together that only share a signature.
_MAX_GROUP = 15
# In a small collection the limit is this share of it, so that a class is not one group by chance,
# but never below this number.
_MAX_GROUP_SHARE, _SMALL_GROUP = 0.04, 3
# For each round of the search: the share of their weight that two edits of one text have in
# common, and the share of a text's weight that a partial quotation has. Lower values catch looser
# copies, and also paraphrases, which a classifier may fairly learn from.
_ROUNDS = ((0.6, 0.5), (0.6, 0.6), (0.75, 0.75), (0.9, 0.95))
# The share of their tokens that two edits have in common: three words of four are enough.
_EDITED_TOKENS = 0.66
# The share of a text's weight that a whole quotation has.
_WHOLE_SHARE = 0.9
# The weight that a whole and a partial quotation need, in units of a word that one document has.
# With less, a short text is found inside unrelated ones by chance.
_WHOLE_EVIDENCE, _PART_EVIDENCE = 1.5, 6.0
# A member of a large group is an edit of the group's common text if at most this share differs.
_EDITED_SHARE = 0.3
# Such an edit may also add this many words that no other document has, such as a ticket's number,
# provided that more than this share of the group then are edits.
_MAX_UNIQUE_WORDS, _NUMBERED_SHARE = 3, 0.75


def duplicate_groups(counts: Counts, vocabulary: Sequence[str]) -> Ints:
    """Return, for each document, the first row of its group of duplicates and near-duplicates.

    Parameters
    ----------
    counts : sparse matrix of shape (n_documents, n_words)
    vocabulary : sequence of str
        The word of each column.
    """
    is_marker = np.fromiter(map(_REPLY_MARKERS.__contains__, vocabulary), bool, len(vocabulary))
    counts = without_zeros(counts, counts.data * ~is_marker[counts.indices])
    _, distinct, copy_of = np.unique(content_hashes(counts), return_index=True, return_inverse=True)
    groups = _near_duplicate_groups(counts[distinct])[copy_of]
    # Documents without a word have nothing by which to be recognised.
    empty = np.flatnonzero(np.diff(counts.indptr) == 0)
    groups[empty] = -1 - empty
    _, first_rows, numbers = np.unique(groups, return_index=True, return_inverse=True)
    return first_rows[numbers]


def _near_duplicate_groups(counts: Counts) -> Ints:
    """Return a group number for each of some documents, no two of which are equal."""
    n_documents, frequencies = counts.shape[0], document_frequencies(counts)
    # A word of a single document, often a slip or a number, weighs no more than a word of two.
    weights = idf(np.maximum(frequencies, 2), max(n_documents, 2), floor=0)
    weights[frequencies > _UNIVERSAL_SHARE * n_documents] = 0
    unit, mean_words = np.log(1 + n_documents), max(counts.nnz / n_documents, 1)
    discounts = np.log(np.maximum(np.diff(counts.indptr) / mean_words, 1))
    max_group = np.clip(_MAX_GROUP_SHARE * n_documents, _SMALL_GROUP, _MAX_GROUP)
    groups = np.arange(n_documents)
    pending = [(groups.copy(), counts, 0)]
    while pending:
        rows, texts, round_number = pending.pop()
        edited, quoted = _ROUNDS[round_number]
        rules = LinkRules(
            edited_weight=edited,
            edited_tokens=_EDITED_TOKENS,
            whole_share=max(_WHOLE_SHARE, quoted),
            whole_evidence=_WHOLE_EVIDENCE * unit,
            part_share=quoted,
            part_evidence=_PART_EVIDENCE * unit,
            max_quoters=_MAX_GROUP,
        )
        components = _components(texts, weights, discounts[rows], rules)
        groups[rows] = rows[components]
        if round_number + 1 == len(_ROUNDS):
            continue
        for large in np.flatnonzero(np.bincount(components) > max_group):
            members = np.flatnonzero(components == large)
            remainders, is_edit = _remove_common_text(texts[members], frequencies == 1)
            edits, others = rows[members[is_edit]], rows[members[~is_edit]]
            # Beside many edits of one text, a few other members are quotations of it.
            if len(others) > min(max_group, len(edits)):
                groups[edits] = edits[:1]
                pending.append((others, remainders[~is_edit], round_number + 1))
    return groups


def _components(counts: Counts, weights: Floats, discounts: Floats, rules: LinkRules) -> Ints:
    """Link the documents by the rules, and return a member of each one's connected component."""
    frequencies = document_frequencies(counts)
    used = np.flatnonzero(frequencies)
    rarest_first = used[np.argsort(frequencies[used], stable=True)]
    columns = np.zeros(counts.shape[1], np.int32)
    columns[rarest_first] = np.arange(len(used))
    ranked = sparse_rows(counts.data, columns[counts.indices], counts.indptr, len(used))
    ranked = ranked.tocsc().tocsr()  # This sorts each row's columns.
    # In the order of their rarest shared words, near-duplicates lie within the kernel's window.
    shared = ranked[:, np.count_nonzero(frequencies == 1) :]
    words, starts = np.append(shared.indices, -1), shared.indptr
    keys = [words[np.where(starts[:-1] + k < starts[1:], starts[:-1] + k, -1)] for k in range(4)]
    order = np.lexsort(keys[::-1])
    ranked, weights = ranked[order], weights[rarest_first]
    holders = ranked.tocsc()
    firsts = link_documents(
        (ranked.indptr, ranked.indices, ranked.data),
        (holders.indptr, holders.indices),
        weights,
        (ranked @ weights, row_sums(ranked), discounts[order]),
        rules,
    )
    return order[firsts][np.argsort(order)]


def _remove_common_text(counts: Counts, is_unique: Bools) -> tuple[Counts, Bools]:
    """Subtract each word's median count. Also mark the documents that are edits of that text.

    An edit replaces words of the common text, whereas the texts above a footer or inside a
    template keep all of it and add their own.
    """
    n_documents, n_words = counts.shape
    majority = np.flatnonzero(document_frequencies(counts) > n_documents / 2)
    common = np.zeros(n_words, np.float32)
    sample = counts[:: 1 + n_documents // 200]
    common[majority] = np.quantile(sample[:, majority].toarray(), 0.5, axis=0, method="lower")
    remainders = without_zeros(counts, np.maximum(counts.data - common[counts.indices], 0))
    added = row_sums(remainders)
    dropped = common.sum() - (row_sums(counts) - added)
    is_small = np.maximum(added, dropped) <= _EDITED_SHARE * common.sum()
    is_edit = is_small & (added <= dropped + 1)
    references = np.minimum(remainders @ is_unique, _MAX_UNIQUE_WORDS)
    is_numbered = is_small & (added <= dropped + 1 + references)
    # Above a footer, too, a few texts consist of words that no other has.
    return remainders, is_numbered if is_numbered.mean() > _NUMBERED_SHARE else is_edit
