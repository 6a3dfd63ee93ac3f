"""Topic models that find the small topics, use outside word knowledge, and classify."""

from lazy_loader import attach_stub

__version__ = "0.1.0"

# The public names are listed in __init__.pyi and imported on first use, so that the command
# line starts without NumPy, Numba or scikit-learn.
__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
