"""Forwards to the module that now holds these names."""

from topicsieve.engine.blocks import sample_rows, sampling_keys, take_rows

__all__ = ["sample_rows", "sampling_keys", "take_rows"]
