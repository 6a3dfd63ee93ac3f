"""Forwards to the module that now holds these names."""

from topicsieve.scores.distinctness import (
    diversity,
    kernel_contrast,
    kernel_purity,
    kernel_size,
    sparsity,
)

__all__ = ["diversity", "kernel_contrast", "kernel_purity", "kernel_size", "sparsity"]
