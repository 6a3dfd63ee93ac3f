"""Example corpora, none of which needs a download."""

from topicsieve.datasets.docstrings import Docstrings, scipy_docstrings
from topicsieve.datasets.tickets import support_tickets

__all__ = ["Docstrings", "scipy_docstrings", "support_tickets"]
