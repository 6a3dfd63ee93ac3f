import tempfile
from pathlib import Path

import pytest

from benchmarks import corpora


@pytest.fixture(scope="session")
def shared():
    """The folder of real corpora. Tests that need it skip without it."""
    if not (corpora.FOLDER / "corpora").exists():
        pytest.skip("the folder of real corpora is absent")
    return corpora.FOLDER


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    """A function that gives a path in a new folder, for each of Hypothesis's examples."""
    root = tmp_path_factory.mktemp("examples")
    return lambda name: Path(tempfile.mkdtemp(dir=root)) / name
