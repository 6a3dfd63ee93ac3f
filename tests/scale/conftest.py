import polars as pl
import pytest

import topicsieve as ts
from planted import plant
from topicsieve.corpus import batchwise


@pytest.fixture(scope="session")
def data():
    return plant(900, n_words=200, alpha=0.2)


@pytest.fixture(scope="session")
def files(data, tmp_path_factory):
    """A pattern for three CSV files. One of their rows has no text."""
    folder = tmp_path_factory.mktemp("files")
    table = pl.DataFrame({"id": [f"{n:05}" for n in range(900)], "text": data.texts})
    table = table.with_columns(kind=data.labels, text=table["text"].scatter(5, None))
    for number, part in enumerate(table.iter_slices(300)):
        part.write_csv(folder / f"part{number}.csv")
    return folder / "part*.csv"


@pytest.fixture(scope="session")
def corpus(files):
    return ts.Corpus.read(files, id_column="id")


@pytest.fixture(scope="session")
def store(files, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(batchwise, "BLOCK_DOCUMENTS", 250)
        path = tmp_path_factory.mktemp("store") / "corpus"
        return ts.StoredCorpus.create(files, path, size=100, id_column="id")
