"""Numba functions on plain arrays, and the threads that run them.

Kernels know nothing of models or corpora. Each says what it computes in NumPy's terms, and the
tests compare it with that NumPy code.
"""
