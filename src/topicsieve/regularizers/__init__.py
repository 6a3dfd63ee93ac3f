"""Regularizers for `ARTM`. Each adds a term ``tau * R(Phi, Theta)`` to the log-likelihood.

Your own is a subclass of `Regularizer`. docs/architecture.md has the steps for a built-in one.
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
