"""Forwards to the module that now holds these names."""

from topicsieve.kernels.em import digamma_gains

__all__ = ["digamma_gains"]
