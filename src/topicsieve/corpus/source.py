"""A name that is defined in `readers.source`."""

from topicsieve.readers.source import Source

__all__ = ["Source"]
