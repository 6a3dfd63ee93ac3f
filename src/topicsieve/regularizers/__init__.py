"""Regularizers for `ARTM`. Each adds a term ``tau * R(Phi, Theta)`` to the log-likelihood."""

from topicsieve.regularizers.balancing import CapacityAlpha, LearnedAlpha, RescaleTopics
from topicsieve.regularizers.base import Regularizer
from topicsieve.regularizers.decorrelation import Decorrelate
from topicsieve.regularizers.labels import LabelRegularization
from topicsieve.regularizers.quadratic import QuadraticPrior
from topicsieve.regularizers.selection import SelectTopics
from topicsieve.regularizers.smoothing import SmoothPhi, SmoothTheta, SparsePhi, SparseTheta
from topicsieve.regularizers.topic_prior import TopicPrior, TopicPriorSampled
from topicsieve.regularizers.topic_sizes import TopicSizes

__all__ = [
    "CapacityAlpha",
    "Decorrelate",
    "LabelRegularization",
    "LearnedAlpha",
    "QuadraticPrior",
    "Regularizer",
    "RescaleTopics",
    "SelectTopics",
    "SmoothPhi",
    "SmoothTheta",
    "SparsePhi",
    "SparseTheta",
    "TopicPrior",
    "TopicPriorSampled",
    "TopicSizes",
]
