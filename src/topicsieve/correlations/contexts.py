"""Forwards to the module that now holds these names."""

from topicsieve.correlations.pmi import ContextFinder, frequent_columns, main_columns

__all__ = ["ContextFinder", "frequent_columns", "main_columns"]
