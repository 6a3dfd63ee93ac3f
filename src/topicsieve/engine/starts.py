"""Forwards to the module that now holds these names."""

from topicsieve.engine.initialisation import (
    damped,
    damped_block,
    random_start,
    start_from_documents,
)

__all__ = ["damped", "damped_block", "random_start", "start_from_documents"]
