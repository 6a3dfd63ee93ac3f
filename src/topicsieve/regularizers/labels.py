"""Giving every class its share of the topics."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from topicsieve.arrays import Floats
from topicsieve.engine.protocols import State
from topicsieve.errors import InputError
from topicsieve.regularizers.base import Regularizer


@dataclass(eq=False)
class LabelRegularization(Regularizer):
    """Pull the model's class frequencies towards stated ones. Point it at the labels' modality.

    ``R = sum_c b_c ln sum_t phi_ct p(t)``, with the term ``b_c n_ct / sum_s n_cs``.

    Parameters
    ----------
    shares : a dict from each class to its b_c. By default all are 1, which lifts rare classes.
    """

    shares: Mapping[str, float] | None = None

    _schema = Regularizer._schema.extend("label_regularization", arguments=("shares",))

    def modality_names(self, state: State) -> list[str]:
        if self.modalities is not None:
            return super().modality_names(state)
        others = list(state.documents.modalities)[1:]
        if len(others) != 1:
            raise InputError(f"{self.name} needs the labels as a modality; name it in modalities=.")
        return others

    def phi_term(self, state: State, words: slice) -> Floats:
        n_ct = state.n_wt[words] * self.topic_mask(state.n_topics)
        term = n_ct / np.maximum(n_ct.sum(axis=1, keepdims=True), 1e-30)
        if self.shares is None:
            return term
        classes = state.documents.vocabulary[words]
        if unknown := [name for name in self.shares if name not in classes]:
            raise InputError(f'{self.name} names the class "{unknown[0]}", which no document has.')
        return term * np.array([[self.shares.get(name, 0.0)] for name in classes])
