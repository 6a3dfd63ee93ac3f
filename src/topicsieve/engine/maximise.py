"""Forwards to the module that now holds these names."""

from topicsieve.engine.em import column_sums
from topicsieve.engine.em import m_step as maximise

__all__ = ["column_sums", "maximise"]
