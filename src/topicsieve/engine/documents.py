"""Forwards to the module that now holds these names."""

from topicsieve.engine.blocks import TrainingDocuments as Documents

__all__ = ["Documents"]
