import os
import shutil
import subprocess
import sys

import pytest

from topicsieve import TopicSieveWarning
from topicsieve.storage.atomic import atomic_folder, atomic_write, guarded_write

KILLED = """
import os, sys
from topicsieve.storage import atomic
with getattr(atomic, sys.argv[1])(sys.argv[2]) as draft:
    (draft / "part" if draft.is_dir() else draft).write_text("private")
    os._exit(9)
"""


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def export(path, text):
    with guarded_write(path) as draft:
        draft.write_text(text)


@pytest.mark.parametrize("writer", [atomic_write, guarded_write, atomic_folder])
def test_the_next_write_removes_the_draft_of_a_killed_one(tmp_path, writer):
    subprocess.run([sys.executable, "-c", KILLED, writer.__name__, tmp_path / "first"], check=False)
    assert [path.read_text() for path in tmp_path.glob(".*/**/*") if path.is_file()] == ["private"]
    export(tmp_path / "second", "new")
    assert contents(tmp_path) == {"second": "new"}


def test_a_write_leaves_the_draft_of_one_that_is_still_running(tmp_path):
    with atomic_write(tmp_path / "slow") as draft:
        draft.write_text("slow")
        export(tmp_path / "quick", "quick")
    assert contents(tmp_path) == {"slow": "slow", "quick": "quick"}


def test_a_missing_folder_is_reported_under_the_files_name(tmp_path):
    with pytest.raises(FileNotFoundError) as raised:
        export(path := tmp_path / "missing" / "out.csv", "new")
    assert (raised.value.filename, contents(tmp_path)) == (str(path), {})


def test_an_untouched_file_is_replaced_even_after_a_move(tmp_path):
    export(tmp_path / "old.csv", "old")
    export((tmp_path / "old.csv").rename(tmp_path / "out.csv"), "new")
    assert contents(tmp_path) == {"out.csv": "new"}


@pytest.mark.parametrize("keeps_its_time", [False, True])
def test_an_edited_file_is_kept(tmp_path, keeps_its_time):
    export(path := tmp_path / "out.csv", "old")
    written = path.stat().st_mtime_ns
    path.write_text("odd")
    if keeps_its_time:
        os.utime(path, ns=(written, written))
    with pytest.warns(TopicSieveWarning, match="out.csv as out.kept-1.csv"):
        export(path, "new")
    assert contents(tmp_path) == {"out.csv": "new", "out.kept-1.csv": "odd"}


def test_a_copy_that_cannot_be_verified_is_kept_unless_it_equals_the_new_file(tmp_path):
    export(tmp_path / "a", "old")
    export(shutil.copyfile(tmp_path / "a", tmp_path / "b"), "old")
    with pytest.warns(TopicSieveWarning):
        export(shutil.copyfile(tmp_path / "a", tmp_path / "c"), "new")
    assert contents(tmp_path) == {"a": "old", "b": "old", "c": "new", "c.kept-1": "old"}
