"""Topic models that find the small topics, use outside word knowledge, and classify."""

from threading import RLock

from lazy_loader import attach_stub

__version__ = "0.1.0"

# The public names are listed in __init__.pyi and imported on first use, so that the command
# line starts without NumPy, Numba or scikit-learn.
_import_name, __dir__, __all__ = attach_stub(__name__, __file__)
_importing = RLock()


def __getattr__(name: str) -> object:
    with _importing:  # Threads that import SciPy's modules side by side can deadlock.
        return _import_name(name)
