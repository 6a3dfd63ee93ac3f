"""Forwards to the module that now holds these names."""

from topicsieve.kernels.threads import one_blas_thread

__all__ = ["one_blas_thread"]
