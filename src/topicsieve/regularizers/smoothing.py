"""Forwards to the module that now holds these names."""

from topicsieve.regularizers.standard import SmoothPhi, SmoothTheta, SparsePhi, SparseTheta

__all__ = ["SmoothPhi", "SmoothTheta", "SparsePhi", "SparseTheta"]
