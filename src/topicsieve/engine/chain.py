"""Forwards to the module that now holds these names."""

from topicsieve.engine.gibbs import GibbsChain as Chain

__all__ = ["Chain"]
