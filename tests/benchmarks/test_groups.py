from importlib import import_module

import pytest

from benchmarks.__main__ import GROUPS

PEERS = {"artm", "gensim", "tomotopy", "topica"}


@pytest.mark.parametrize("name", [*GROUPS, "code_weights"])
def test_a_benchmark_finds_the_names_that_it_imports(name):
    try:
        module = import_module(f"benchmarks.{name}")
    except ModuleNotFoundError as error:
        if error.name not in PEERS:
            raise
        pytest.skip(f"it needs {error.name}")
    assert all(map(callable, module.COMPARISONS if name in GROUPS else [module.main]))
