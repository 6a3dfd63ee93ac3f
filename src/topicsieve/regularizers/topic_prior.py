"""Forwards to the module that now holds these names."""

from topicsieve.regularizers.balancing import TopicPrior, TopicPriorSampled

__all__ = ["TopicPrior", "TopicPriorSampled"]
