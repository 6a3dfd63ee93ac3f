"""Numba functions on plain arrays. They know nothing of the rest of the package."""
