"""The command line: arguments, progress and messages."""

from topicsieve.cli.program import main

__all__ = ["main"]
