"""From groups to topics: the tree is cut too finely, and the parts of that cut are joined.

Documents choose their part before the last merges, and their topic after them. A cut at the final
number would mix small subjects, and leave two wordings of a large one apart.
"""

import math
from dataclasses import dataclass

import numpy as np

from topicsieve.arrays import Bools, Ints
from topicsieve.themes import tuning
from topicsieve.themes.borders import join_unclear, redraw_borders
from topicsieve.themes.space import DocumentSpace
from topicsieve.themes.tree import Affinities, Tree, cut, grow_tree, large_enough, merge_costs


@dataclass(frozen=True)
class Merger:
    """Merges groups into topics, under the rules that `grow_tree` describes.

    Throughout, ``groups`` holds each document's group and ``topics`` each group's topic. Documents
    change group as borders are redrawn, so both are returned.
    """

    space: DocumentSpace
    seeds: Ints
    apart_until: Ints
    min_size: int
    n_jobs: int | None

    def grow(self, groups: Ints, topics: Ints | None = None) -> Tree:
        """Return the tree over the groups, of which ``topics`` is a cut if it is given."""
        return grow_tree(
            Affinities.of(self.space, groups),
            *merge_costs(self.space.shortness),
            min_size=self.min_size,
            seeds=self.seeds,
            apart_until=self.apart_until,
            topics=topics,
        )

    def asked_topics(self, tree: Tree, groups: Ints, n_topics: int) -> tuple[Ints, Ints]:
        """Make this number of topics."""
        n_parts = min(int(tuning.PARTS_PER_TOPIC * n_topics), len(self.seeds))
        groups, parts = self._redraw(groups, cut(tree.merges, n_parts))
        return self._redraw(groups, cut(self.grow(groups, parts).merges, n_topics))

    def clear_topics(self, tree: Tree, groups: Ints, *, is_noise: bool) -> tuple[Ints, Ints]:
        """Make as many topics as have clear borders, and are few enough to read.

        Of noise it makes one, beside those of the seeds and the frequent answers.
        """
        held, n_answers = self._held, int(np.count_nonzero(self.apart_until))
        n_held = len(set(self.seeds) - {-1}) + n_answers
        fewest = min(max(n_held + (not held.all()), 2 * n_answers), len(held))
        most = min(
            1 + n_held if is_noise else tuning.MAX_AUTO_TOPICS,
            math.ceil(tuning.TOPICS_PER_ROOT * len(groups) ** 0.5),
            _n_unlike(tree),
            large_enough(tree.merges, np.where(held, np.inf, np.bincount(groups)), self.min_size),
        )
        groups, parts = self._redraw(groups, cut(tree.merges, max(most, fewest)))
        joined = join_unclear(parts[groups], self.space, np.bincount(parts, held) > 0, fewest)
        return self._redraw(groups, joined[parts])

    @property
    def _held(self) -> Bools:
        """The groups of seeds and of frequent answers, which stay as they are."""
        return (self.seeds >= 0) | (self.apart_until > 0)

    def _redraw(self, groups: Ints, topics: Ints) -> tuple[Ints, Ints]:
        return redraw_borders(groups, topics, self._held, self.space, self.min_size, self.n_jobs)


def has_borders(tree: Tree, groups: Ints, space: DocumentSpace) -> bool:
    """Tell whether the documents fall into separate themes, with next to none in between."""
    themes = cut(tree.merges, _n_unlike(tree))[groups]
    inside = (themes[space.close] == themes[:, None]).mean(axis=1)
    usual = np.median(np.bincount(themes, inside) / np.bincount(themes))
    return bool(themes.any() and usual > 1 - tuning.BORDER_LINKS)


def _n_unlike(tree: Tree) -> int:
    """Count the branches that are left once all that are one theme have merged."""
    return 1 + int((tree.cosines[-tuning.JUDGED_MERGES :] < tuning.SAME_THEME).sum())
