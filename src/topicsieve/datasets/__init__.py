"""Collections to try things on, none of which needs a download."""

from topicsieve.datasets.docstrings import Docstrings, scipy_docstrings

__all__ = ["Docstrings", "scipy_docstrings"]
