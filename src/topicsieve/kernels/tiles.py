"""Forwards to the module that now holds these names."""

from topicsieve.kernels.simd import add_products, load_tile

__all__ = ["add_products", "load_tile"]
