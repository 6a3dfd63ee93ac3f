import io
import json
import os
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import sparse

import topicsieve as ts
from planted import plant
from topicsieve.regularizers import SmoothPhi
from topicsieve.storage.atomic import atomic_write
from topicsieve.storage.checks import checked_matrix
from topicsieve.storage.values import Decoder, encode

DATA = plant(40)

TOPICS = "arrays/1.npy"  # The first array is the pipeline's.


@pytest.fixture
def saved(tmp_path):
    ts.LDA(3, random_state=0).fit(DATA.texts).save(path := tmp_path / "model.topicsieve")
    return path


def rewrite(path, name, change):
    with zipfile.ZipFile(path) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    members[name] = change(members[name])
    with zipfile.ZipFile(path, "w") as archive:
        for member, data in members.items():
            archive.writestr(member, data)


def as_npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def round_trip(value):
    arrays = []
    text = json.dumps(encode(value, arrays), allow_nan=False)
    return Decoder(arrays.__getitem__)(json.loads(text))


def test_values_come_back_with_their_types():
    plain = {1: (None, True, 2.5), "dict": [float("inf"), "ü\ud800"], (1, 2): frozenset("ab")}
    assert round_trip(plain) == plain
    table = pl.DataFrame({"a": [1, None], "b": [["x"], []], "c": [0.5, float("inf")]})
    assert round_trip(table).equals(table)
    assert round_trip(np.array(["a", "bc"])).dtype == "U2"
    assert (round_trip(sparse.eye(3, 4, format="csc")) != sparse.eye(3, 4)).nnz == 0


def test_shared_array_is_stored_once():
    encode([table := np.ones(3), table, np.ones(3)], arrays := [])
    assert len(arrays) == 2


def test_saving_again_gives_the_same_bytes(saved, tmp_path):
    ts.load(saved).save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == saved.read_bytes()


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.999])
def test_cut_file_is_refused(saved, share):
    saved.write_bytes(saved.read_bytes()[: int(share * saved.stat().st_size)])
    with pytest.raises(ts.InputError, match="not a whole topicsieve file"):
        ts.load(saved)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("contents.json", lambda _: b"[]"),
        ("contents.json", lambda _: b"[" * 100_000),
        ("contents.json", lambda text: text.replace(b'"lda"', b'"Popen"')),
        ("contents.json", lambda text: text.replace(b'"n_iter"', b'"transform"')),
        ("contents.json", lambda text: text.replace(b'"topic_names": [', b'"topic_names": [1,')),
        (TOPICS, lambda _: as_npy(np.ones((3, 5), "f4"))),
        (TOPICS, lambda _: as_npy(np.array([print], object))),
        (TOPICS, lambda data: as_npy(np.load(io.BytesIO(data)) * np.nan)),
        (TOPICS, lambda data: data.replace(b"(3, ", b"(9999999999, ")),
    ],
)
def test_altered_file_is_refused(saved, name, change):
    rewrite(saved, name, change)
    with pytest.raises(ts.InputError, match="not a whole topicsieve file"):
        ts.load(saved)


def test_newer_format_asks_for_an_upgrade(saved):
    rewrite(saved, "contents.json", lambda t: t.replace(b'_version": 2', b'_version": 9'))
    with pytest.raises(ts.InputError, match=r"format version 9.*upgrade"):
        ts.load(saved)


def test_missing_file_is_named(tmp_path):
    with pytest.raises(ts.InputError, match=r"no file .*absent"):
        ts.load(tmp_path / "absent")


def on_spaces(text):
    return text.upper().split()


def test_own_tokenizer_is_asked_for_by_name(tmp_path):
    model = ts.LDA(3, pipeline=ts.TextPipeline(tokenizer=on_spaces)).fit(DATA.texts)
    model.save(tmp_path / "model")
    with pytest.raises(ts.InputError, match="tokenizer=on_spaces"):
        ts.load(tmp_path / "model")
    loaded = ts.load(tmp_path / "model", tokenizer=on_spaces)
    np.testing.assert_array_equal(loaded.transform(DATA.texts), model.transform(DATA.texts))


def test_failed_write_leaves_the_old_file_and_nothing_else(saved):
    def fill_the_disk():
        with atomic_write(saved) as draft:
            draft.write_bytes(b"half")
            raise OSError(28, "No space left on device")

    before = saved.read_bytes()
    with pytest.raises(OSError, match="No space"):
        fill_the_disk()
    assert (saved.read_bytes(), list(saved.parent.iterdir())) == (before, [saved])


def test_a_folder_or_a_pipe_is_not_replaced(saved, tmp_path):
    model = ts.load(saved)
    os.mkfifo(pipe := tmp_path / "pipe")
    for path in (tmp_path, pipe):
        with pytest.raises(ts.InputError, match="name a file"):
            model.save(path)
    assert pipe.is_fifo()


def test_only_models_are_loaded(tmp_path):
    corpus = Path(__file__).with_name("format1") / "corpus"
    with pytest.raises(ts.InputError, match="is a folder"):
        ts.load(corpus)
    with pytest.raises(ts.InputError, match="part of a stored corpus"):
        ts.load(corpus / "contents.topicsieve")


def test_running_counts_of_another_shape_reach_no_kernel(tmp_path):
    model = ts.LDA(3).partial_fit(DATA.texts)
    state = model.online_totals_.resume_state
    model.online_totals_ = replace(
        model.online_totals_, resume_state=replace(state, shares=state.shares[:1])
    )
    model.save(tmp_path / "model")
    with pytest.raises(ts.InputError, match="running counts"):
        ts.load(tmp_path / "model")


def test_offsets_that_end_in_zero_are_checked_too():
    parts = np.ones(0, "f4"), np.zeros(0, "i4"), np.array([0, 10**6, 0], "i4")
    with pytest.raises(ValueError, match="out of order"):
        checked_matrix(parts, (2, 3))


def test_whatever_an_own_regularizer_remembers_the_model_loads(tmp_path):
    class Watchful(SmoothPhi):
        def start(self, state):
            super().start(state)
            self.last, self.mixed = np.full(3, np.nan), {1, "a"}

    model = ts.ARTM(3, [Watchful()]).fit(DATA.texts)
    model.save(tmp_path / "model")
    assert ts.load(tmp_path / "model").topics().equals(model.topics())


def test_a_workbook_is_not_called_a_damaged_model(tmp_path):
    with zipfile.ZipFile(tmp_path / "tickets.xlsx", "w", zipfile.ZIP_DEFLATED) as workbook:
        workbook.writestr("xl/workbook.xml", "<workbook/>")
    with pytest.raises(ts.InputError, match="name a saved model"):
        ts.load(tmp_path / "tickets.xlsx")


def test_load_alone_knows_every_class_that_a_file_can_name():
    program = """
import pkgutil, importlib, topicsieve as ts
from topicsieve.storage.schema import CLASSES
ts.load
known = set(CLASSES)
for module in pkgutil.walk_packages(ts.__path__, "topicsieve."):
    importlib.import_module(module.name)
assert set(CLASSES) == known, set(CLASSES) - known
"""
    subprocess.run([sys.executable, "-c", program], check=True)
