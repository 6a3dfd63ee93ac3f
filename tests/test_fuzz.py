"""Damaged files give a result or a clear error.

Set TOPICSIEVE_FUZZ_ROUNDS to try more than a few changes to each file.
"""

import gzip
import io
import json
import os
import random
import zipfile
from contextlib import suppress

import numpy as np
import pandas as pd
import polars as pl
import pytest

import topicsieve as ts
from planted import plant
from topicsieve.regularizers import SparsePhi

ROUNDS = int(os.environ.get("TOPICSIEVE_FUZZ_ROUNDS", "40"))
pytestmark = pytest.mark.filterwarnings("ignore::topicsieve.TopicSieveWarning")

DATA = plant(60, n_words=40)
TABLE = pl.DataFrame({"id": range(6), "text": ['a "red" car, très\nfast and new', "pie"] * 3})
TRIPLES = "1 1 2\n1 3 1\n2 2 1.5\n3 1 4\n"
SNIPPETS = [
    *b'" , ; : | || \\ { } [ ] - 0 -1 1e99 nan null 99999999999'.split(),
    b"\0",
    b"\n",
    b"\xff",
]
VALUES = [None, True, -1, 0, 10**12, 0.5, "", "x", [], [[]], [0], {"array": 0}, {"tuple": []}]


def written(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


FILES = {
    "a.csv": lambda: written(TABLE.write_csv),
    "a.csv.gz": lambda: gzip.compress(written(TABLE.write_csv), mtime=0),
    "a.jsonl": lambda: written(TABLE.write_ndjson),
    "a.json": lambda: written(TABLE.write_json),
    "a.parquet": lambda: written(TABLE.write_parquet),
    "a.xlsx": lambda: written(pd.DataFrame(TABLE.to_dict(as_series=False)).to_excel),
    "a.txt": lambda: b"1\ten\ta red car\n2\ten\tapple pie\n",
    "a.vw": lambda: b"d1 red car:2 |tags a b\nd2 |tags b |@default_class pie:1.5\n",
    "docword.a.txt": lambda: f"3\n3\n4\n{TRIPLES}".encode(),
    "a.mm": lambda: f"%%MatrixMarket matrix coordinate real general\n3 3 4\n{TRIPLES}".encode(),
    "a.ldac": lambda: b"2 0:2 2:1\n1 1:1.5\n",
}
MODELS = [
    ts.ARTM(3, [SparsePhi()], batch_size=20),
    ts.TopicModel(3),
    ts.DiscLDA(),
    ts.TopicClassifier(),
]


def damage_bytes(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(data) + 1)
        stop = start + rng.choice([0, 1, 1, 1, 3, 20])
        data[start:stop] = rng.choice([b"", rng.randbytes(1), rng.choice(SNIPPETS)])
    return bytes(data)


def damage_json(data, rng):
    root = json.loads(data)
    places, pending = [], [root]
    while pending:
        node = pending.pop()
        for key in list(node) if isinstance(node, dict) else range(min(len(node), 3)):
            places.append((node, key))
            if isinstance(node[key], dict | list):
                pending.append(node[key])
    node, key = rng.choice(places)
    if rng.random() < 0.2:
        del node[key]
    else:
        node[key] = rng.choice(VALUES)
    return json.dumps(root).encode()


def damage_array(data, rng):
    array = np.load(io.BytesIO(data))
    changes = [np.ravel, np.transpose, lambda a: a[:-1], lambda a: a[..., :-1], lambda a: a[:0]]
    changes += [lambda a: a.astype(float) * np.nan, lambda a: a.astype(int), lambda a: a > 0]
    changes += [lambda a, by=by: (a.astype(int) + by).astype(a.dtype) for by in (-9, 10**6)]
    return written(lambda file: np.save(file, rng.choice(changes)(np.atleast_1d(array))))


@pytest.mark.parametrize("name", FILES)
def test_damaged_input_is_read_or_refused(name, tmp_path):
    (tmp_path / name).write_bytes(whole := FILES[name]())
    assert len(ts.Corpus.read(tmp_path / name)) > 1
    for seed in range(ROUNDS):
        (tmp_path / name).write_bytes(damage_bytes(whole, random.Random(seed)))
        with suppress(ts.InputError):
            corpus = ts.Corpus.read(tmp_path / name)
            assert ts.TextPipeline().fit_transform(corpus).shape[0] == len(corpus)


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_damaged_model_works_or_is_refused(model, tmp_path):
    model.set_params(random_state=0).fit(DATA.texts, DATA.labels).save(path := tmp_path / "model")
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    failures = []
    for seed in range(ROUNDS):
        rng = random.Random(seed)
        name = rng.choice(["contents.json", rng.choice(list(members))])
        damaged = (damage_json if name == "contents.json" else damage_array)(members[name], rng)
        with zipfile.ZipFile(path, "w") as archive:
            for member, data in (members | {name: damaged}).items():
                archive.writestr(member, data)
        try:
            loaded = ts.load(path)
            np.testing.assert_allclose(loaded.transform(DATA.texts[:5]).sum(axis=1), 1)
            assert len(loaded.topics()) == len(loaded.components_)
            if hasattr(loaded, "predict_proba"):
                np.testing.assert_allclose(loaded.predict_proba(DATA.texts[:5]).sum(axis=1), 1)
        except ts.InputError:
            pass
        except Exception as error:
            failures.append(f"seed {seed}, {name}: {error!r:.120}")
    assert not failures, "\n".join(failures)
