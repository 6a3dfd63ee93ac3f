"""Forwards to the module that now holds these names."""

from topicsieve.engine.cluster import ClusterCorpus

__all__ = ["ClusterCorpus"]
