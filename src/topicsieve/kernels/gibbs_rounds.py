"""Forwards to the module that now holds these names."""

from topicsieve.kernels.gibbs import interleaved_order as dealt
from topicsieve.kernels.gibbs import resample, scratch_for

__all__ = ["dealt", "resample", "scratch_for"]
