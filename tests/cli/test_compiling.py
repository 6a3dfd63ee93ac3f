import subprocess
import sys
import warnings
from importlib import import_module

import numba
import pytest

from topicsieve.cli import compiling
from topicsieve.kernels.jit import awaits_caching, kernel


def test_kernel_awaits_caching_until_its_first_call(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))

    (tmp_path / "doubling.py").write_text("def double(number):\n    return 2 * number\n")
    monkeypatch.syspath_prepend(tmp_path)
    double = import_module("doubling").double
    compiled = kernel(double)
    assert awaits_caching(compiled)
    assert compiled(2) == 4
    assert not awaits_caching(compiled)
    assert not awaits_caching(numba.njit(double))


@pytest.mark.parametrize(("is_first", "n_jobs"), [(True, 2), (True, 1), (False, 2)])
def test_second_process_runs_only_if_it_helps_and_ends_with_the_block(
    monkeypatch, is_first, n_jobs
):
    started = []

    def sleeper():
        started.append(subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"]))
        return started[-1]

    monkeypatch.setattr("topicsieve.kernels.jit.awaits_caching", lambda _: is_first)
    monkeypatch.setattr(compiling, "_second_process", sleeper)
    with compiling.compiling_ahead(n_jobs):
        assert [one.poll() for one in started] == [None] * (is_first and n_jobs > 1)
    assert all(one.poll() is not None for one in started)


def test_tiny_fit_calls_the_slowest_kernels(monkeypatch):
    from topicsieve.engine import inference
    from topicsieve.themes import contrastive, tree

    called = []
    slowest = {inference: "update_documents", contrastive: "find_slopes", tree: "merge_cheapest"}
    for module, name in slowest.items():

        def spy(*arguments, name=name, real=getattr(module, name)):  # noqa: B008
            called.append(name)
            return real(*arguments)

        monkeypatch.setattr(module, name, spy)
    with warnings.catch_warnings(action="ignore"):
        compiling.fit_tiny()
    assert list(dict.fromkeys(called)) == list(slowest.values())
