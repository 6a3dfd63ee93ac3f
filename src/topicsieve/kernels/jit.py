"""The decorators that compile and cache every kernel."""

import hashlib
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    # These flags let LLVM reorder sums and so vectorise loops. NaN and infinity still work.
    "fastmath": {"reassoc", "contract", "nsz"},
    # No function is passed as a value. The wrapper for that would be more to compile.
    "no_cfunc_wrapper": True,
}
_SIBLING_IMPORT = re.compile(r"^from topicsieve\.kernels\.(\w+) import", re.MULTILINE)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls: without the GIL, and cached on disk."""
    # Numba invalidates its cache only when the kernel's own file changes. It names the cache file
    # after the function, so a hash in the name makes it notice changes in imported kernel files.
    function.__qualname__ += "_" + _fingerprint(Path(function.__code__.co_filename))
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # Neither the package's folder nor the user's cache can be written.
        return cast(Function, numba.njit(**_OPTIONS)(function))


def helper(function: Function) -> Function:
    """Compile a function that only kernels call. It is inlined and cached as part of them."""
    return cast(
        Function, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)
    )


def awaits_caching(compiled: Any) -> bool:
    """Tell whether a kernel has a cache on disk, and is not yet in it."""
    folder = compiled.stats.cache_path if hasattr(compiled, "stats") else None
    return folder is not None and not any(Path(folder).glob(f"*.{compiled.__qualname__}-*.nbi"))


@cache
def _fingerprint(path: Path) -> str:
    """Hash a kernel file together with the kernel files that it imports."""
    source = path.read_text(encoding="utf-8")
    imported = [_fingerprint(path.with_stem(name)) for name in _SIBLING_IMPORT.findall(source)]
    return hashlib.sha256("".join([source, *imported]).encode()).hexdigest()[:8]
