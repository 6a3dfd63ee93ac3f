import pytest

from topicsieve import Corpus


@pytest.fixture
def write(tmp_path):
    """Return a function that writes files, given by their paths below one folder."""

    def write_files(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path

    return write_files


@pytest.fixture
def read(write):
    """Return a function that writes one file and reads it."""

    def write_and_read(content, name="t.csv", **options):
        return Corpus.read(write({name: content}) / name, **options)

    return write_and_read
