"""Regularizers for `ARTM`. Each adds a term ``tau * R(Phi, Theta)`` to the log-likelihood."""

from topicsieve.regularizers.base import Regularizer
from topicsieve.regularizers.decorrelation import Decorrelate
from topicsieve.regularizers.labels import LabelRegularization
from topicsieve.regularizers.selection import SelectTopics
from topicsieve.regularizers.smoothing import SmoothPhi, SmoothTheta, SparsePhi, SparseTheta

__all__ = [
    "Decorrelate",
    "LabelRegularization",
    "Regularizer",
    "SelectTopics",
    "SmoothPhi",
    "SmoothTheta",
    "SparsePhi",
    "SparseTheta",
]
