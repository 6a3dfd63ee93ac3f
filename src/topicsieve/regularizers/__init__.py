"""Regularizers for `ARTM`. Each adds a term ``tau * R(Phi, Theta)`` to the log-likelihood.

To add one, subclass `Regularizer`, give it a ``_schema`` so that it can be saved, and list it here.
"""

from topicsieve.regularizers.balancing import (
    CapacityAlpha,
    LearnedAlpha,
    RescaleTopics,
    TopicPrior,
    TopicPriorSampled,
)
from topicsieve.regularizers.base import Regularizer
from topicsieve.regularizers.quadratic import QuadraticPrior
from topicsieve.regularizers.standard import (
    Decorrelate,
    LabelRegularization,
    SelectTopics,
    SmoothPhi,
    SmoothTheta,
    SparsePhi,
    SparseTheta,
)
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
