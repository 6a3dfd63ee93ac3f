import importlib.util
import tempfile
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of real corpora beside the checkout. Tests that need it skip without it."""
    if not (SHARED / "yardstick.py").exists():
        pytest.skip("the folder of real corpora is absent")
    return SHARED


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    """A function that gives a path in a new folder, for each of Hypothesis's examples."""
    root = tmp_path_factory.mktemp("examples")
    return lambda name: Path(tempfile.mkdtemp(dir=root)) / name


@pytest.fixture(scope="session")
def yardstick(shared):
    spec = importlib.util.spec_from_file_location("yardstick", shared / "yardstick.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
