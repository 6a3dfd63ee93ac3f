"""Forwards to the module that now holds these names."""

from topicsieve.datasets.tickets import CLOSINGS, ITEMS, OPENINGS, THEMES, Theme

__all__ = ["CLOSINGS", "ITEMS", "OPENINGS", "THEMES", "Theme"]
