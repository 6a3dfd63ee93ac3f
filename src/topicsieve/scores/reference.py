"""Forwards to the module that now holds these names."""

__all__ = []
