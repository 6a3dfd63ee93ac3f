"""Forwards to the module that now holds this name."""

from topicsieve.models.class_topic_model import ClassTopicModel

__all__ = ["ClassTopicModel"]
