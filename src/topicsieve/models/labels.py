"""Forwards to the module that now holds this name."""

from topicsieve.classification.labels import encode_labels

__all__ = ["encode_labels"]
