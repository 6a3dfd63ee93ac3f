"""A random sample of bounded size from a stream of documents."""

from copy import copy

import numpy as np
import polars as pl

from topicsieve.arrays import Floats, Ints
from topicsieve.corpus import Corpus
from topicsieve.text.tokens import Tokens


class Sample:
    """Keeps up to ``quota`` documents of each stratum, so a small stratum is kept whole.

    Each document draws a random key, and those with a stratum's lowest keys stay.
    """

    corpus: Corpus

    def __init__(self, quota: int) -> None:
        self._quota = quota
        self._rng = np.random.default_rng(0)
        self._keys: Floats = np.empty(0)
        self._strata: Ints = np.empty(0, np.int64)

    def add(self, batch: Corpus, strata: Ints) -> None:
        n_old = len(self._keys)
        keys, strata = (
            np.append(self._keys, self._rng.random(len(batch))),
            np.append(self._strata, strata),
        )
        ranks = pl.DataFrame({"key": keys, "stratum": strata}).select(
            pl.col("key").rank("ordinal").over("stratum")
        )
        kept = ranks.to_series().to_numpy() <= self._quota
        newcomers = batch[kept[n_old:]]
        self.corpus = _joined(self.corpus[kept[:n_old]], newcomers) if n_old else newcomers
        self._keys, self._strata = keys[kept], strata[kept]


def _joined(first: Corpus, second: Corpus) -> Corpus:
    """Return the documents and ids of both. A sample needs none of their other columns."""
    joined = copy(first)
    vars(joined).pop("texts", None)
    joined.table = pl.DataFrame()
    joined.given_ids = pl.concat([first.ids.cast(pl.String), second.ids.cast(pl.String)])
    texts = {}
    if first.texts is not None and second.texts is not None:
        texts[first.modalities[0]] = pl.concat([first.texts, second.texts], rechunk=True)
    joined.content = {
        name: texts[name]
        if name in texts
        else Tokens.concatenate([first.tokens(name), second.tokens(name)])
        for name in dict.fromkeys(first.modalities + second.modalities)
    }
    return joined
