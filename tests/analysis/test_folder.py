import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path
from threading import Event

import pytest
from filelock import FileLock

import topicsieve as ts
from topicsieve.analysis.folder import (
    locked_for_editing,
    locked_for_reading,
    read_manifest,
    replacing,
)
from topicsieve.errors import silenced

CORPUS = ts.Corpus(["a text"])
MANIFEST = ".topicsieve-run.json"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def visible(folder):
    return {name: text for name, text in contents(folder).items() if name[0] != "."}


def write(folder, names, text, then=lambda: None):
    with replacing(folder, CORPUS) as draft:
        for name in names:
            (draft / name).write_text(text)
        then()


def test_a_run_removes_the_last_ones_files_and_no_others(tmp_path):
    write(tmp_path, ["topics.csv", "groups.csv"], "old")
    (tmp_path / "scores.csv").write_text("the user's")
    (tmp_path / "topics.csv").chmod(0o600)
    write(tmp_path, ["topics.csv"], "new")
    assert visible(tmp_path) == {"topics.csv": b"new", "scores.csv": b"the user's"}
    assert (tmp_path / "topics.csv").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", ["topics.csv", "groups.csv"])
def test_a_file_of_the_users_with_one_of_our_names_is_not_replaced(tmp_path, name):
    write(tmp_path, ["report.html"], "old")
    (tmp_path / name).write_text("the user's")
    before = contents(tmp_path)
    with pytest.raises(ts.InputError, match=f"{name} exists, and is no earlier result"):
        write(tmp_path, ["report.html", name], "new")
    assert contents(tmp_path) == before


@pytest.mark.parametrize("manifest", [None, "", "[]", '{"files": 3}'])
def test_results_without_a_sound_manifest_are_kept_and_replaced(tmp_path, manifest):
    for name in ("model.topicsieve", "analysis.parquet", "topics.csv"):
        (tmp_path / name).write_text("old")
    if manifest is not None:
        (tmp_path / MANIFEST).write_text(manifest)
    with pytest.warns(ts.TopicSieveWarning, match="topics.csv as topics.kept-1.csv"):
        write(tmp_path, ["model.topicsieve", "topics.csv"], "new")
    assert visible(tmp_path) == {
        **dict.fromkeys(["model.topicsieve", "topics.csv"], b"new"),
        **dict.fromkeys(["model.kept-1.topicsieve", "analysis.kept-1.parquet"], b"old"),
        "topics.kept-1.csv": b"old",
    }


@pytest.mark.parametrize("name", ["report.html", "documents.csv", "topics.csv"])
def test_a_model_alone_does_not_make_the_files_beside_it_ours(tmp_path, name):
    (tmp_path / "model.topicsieve").write_text("saved from Python")
    (tmp_path / name).write_text("the user's")
    before = contents(tmp_path)
    with pytest.raises(ts.InputError, match="is no earlier result"):
        write(tmp_path, ["model.topicsieve", name], "new")
    assert contents(tmp_path) == before


def test_each_changed_file_is_kept_under_a_free_name_even_if_it_is_not_written_again(tmp_path):
    for number in (1, 2):
        write(tmp_path, ["topics.csv", "groups.csv", "report.html"], "old")
        for name in ("topics.csv", "groups.csv"):
            (tmp_path / name).write_text(f"note {number}")
        with pytest.warns(ts.TopicSieveWarning, match=f"groups.kept-{number}.csv"), silenced():
            write(tmp_path, ["topics.csv", "report.html"], "new")
    notes = {f"{n}.kept-{k}.csv": b"note %d" % k for n in ("topics", "groups") for k in (1, 2)}
    assert visible(tmp_path) == {"topics.csv": b"new", "report.html": b"new", **notes}


def test_a_file_that_is_changed_while_the_results_are_made_is_kept(tmp_path):
    write(tmp_path, ["topics.csv"], "old")
    with pytest.warns(ts.TopicSieveWarning):
        write(tmp_path, ["topics.csv"], "new", lambda: (tmp_path / "topics.csv").write_text("note"))
    assert visible(tmp_path) == {"topics.csv": b"new", "topics.kept-1.csv": b"note"}


def test_a_manifest_cannot_claim_other_files(tmp_path):
    write(tmp_path, ["topics.csv"], "old")
    (tmp_path / "topics.csv").rename(tmp_path / "thesis.txt")
    manifest = (tmp_path / MANIFEST).read_text()
    (tmp_path / MANIFEST).write_text(manifest.replace("topics.csv", "thesis.txt"))
    write(tmp_path, ["report.html"], "new")
    assert visible(tmp_path)["thesis.txt"] == b"old"


def test_drafts_have_the_permissions_of_any_new_folder(tmp_path):
    """On Windows, files that are moved out of an owner-only folder stay owner-only."""
    (plain := tmp_path / "plain").mkdir()
    with replacing(tmp_path / "results", CORPUS) as draft:
        assert draft.stat().st_mode == draft.parent.stat().st_mode == plain.stat().st_mode


def test_a_folder_that_cannot_be_written_is_named_and_can_still_be_read(tmp_path, monkeypatch):
    write(tmp_path, ["topics.csv"], "old")

    def deny(lock, *_, **__):
        raise PermissionError(13, "Permission denied", lock.lock_file)

    monkeypatch.setattr(FileLock, "acquire", deny)
    with pytest.raises(PermissionError) as raised:
        write(tmp_path, ["topics.csv"], "new", then=lambda: pytest.fail("the work was started"))
    assert raised.value.filename == str(tmp_path)
    assert read_manifest(tmp_path).files == ["topics.csv"]


def test_a_failed_run_leaves_no_trace(tmp_path):
    write(tmp_path, ["topics.csv"], "old")
    before = contents(tmp_path)
    for folder in (tmp_path, tmp_path / "new" / "deep"):
        with pytest.raises(ZeroDivisionError):
            write(folder, ["topics.csv", "report.html"], "new", lambda: 1 / 0)
        assert contents(tmp_path) == before


def before_each_change(patch, action):
    """Call ``action`` before each call that makes, moves or removes a file or a folder."""
    is_busy = False

    def wrap(real):
        def call(*arguments, **options):
            nonlocal is_busy
            if not is_busy:
                is_busy = True
                try:
                    action(real.__name__)
                finally:
                    is_busy = False
            return real(*arguments, **options)

        return call

    for name in ("rename", "replace", "link", "unlink", "mkdir", "rmdir"):
        patch.setattr(os, name, wrap(getattr(os, name)))


def not_permitted(*_, **__):
    raise PermissionError(1, "Operation not permitted")


@pytest.fixture(params=["with hard links", "without"])
def noted(tmp_path, monkeypatch, request):
    """A folder of results, to one of whose tables the user has added a note."""
    if request.param == "without":
        monkeypatch.setattr(os, "link", not_permitted)
    write(folder := tmp_path / "results", ["topics.csv", "groups.csv", "documents.csv"], "old")
    (folder / "documents.csv").write_text("note")
    return folder


NEXT = ["topics.csv", "report.html", "documents.csv"]
OLD = {"topics.csv": b"old", "groups.csv": b"old", "documents.csv": b"note"}
NEW = dict.fromkeys(NEXT, b"new") | {"documents.kept-1.csv": b"note"}


def fail_at_move(number, error):
    moves = count()

    def action(name):
        if name == "replace" and next(moves) == number:
            raise error

    return action


@pytest.mark.parametrize("failing_move", range(6))
@pytest.mark.parametrize("error", [PermissionError, KeyboardInterrupt])
def test_a_failure_among_the_moves_restores_every_file(noted, monkeypatch, failing_move, error):
    before = contents(noted)
    before_each_change(monkeypatch, fail_at_move(failing_move, error))
    with pytest.raises(error):
        write(noted, NEXT, "new")
    assert contents(noted) == before


def states_after_kills(folder, work, also=lambda name: None):
    """Do some work, and return copies of a folder as a kill at each step would have left it."""
    copies = []

    def copy(name):
        copies.append(shutil.copytree(folder, f"{folder}-{len(copies)}"))
        also(name)

    with pytest.MonkeyPatch.context() as patch, suppress(KeyboardInterrupt):
        before_each_change(patch, copy)
        work()
    return list(map(Path, copies))


def recovered(folder):
    files = read_manifest(folder).files
    left = {path.name for path in folder.glob(".*") if path.is_dir() or path.stat().st_size}
    assert left == {MANIFEST}
    assert set(files) == {name for name in visible(folder) if "kept" not in name}
    return visible(folder)


@pytest.mark.filterwarnings("ignore:Kept")
@pytest.mark.parametrize("interrupted_at", [None, 5])
def test_a_kill_at_any_step_leaves_the_old_files_or_the_new(noted, interrupted_at):
    interrupt = fail_at_move(interrupted_at, KeyboardInterrupt)
    states = states_after_kills(noted, lambda: write(noted, NEXT, "new"), interrupt)
    outcomes = [recovered(state) for state in states]
    assert all(outcome in (OLD, NEW) for outcome in outcomes)
    assert OLD in outcomes
    assert NEW in outcomes


def killed_in_the_swap(folder):
    states = states_after_kills(folder, lambda: write(folder, NEXT, "new"))
    return next(state for state in states if (state / ".topicsieve-swap").exists())


@pytest.mark.filterwarnings("ignore:Kept")
def test_a_kill_at_any_step_of_the_recovery_is_recovered_too(noted):
    killed = killed_in_the_swap(noted)
    states = states_after_kills(killed, lambda: read_manifest(killed))
    assert len(states) > 10
    assert [recovered(state) for state in states] == [NEW] * len(states)


@pytest.mark.filterwarnings("ignore:Kept")
def test_a_note_made_between_a_kill_and_the_recovery_is_kept(noted):
    killed = killed_in_the_swap(noted)
    (killed / "topics.csv").write_text("later note")
    assert recovered(killed) == NEW | {"topics.kept-1.csv": b"later note"}


def test_half_a_swap_that_cannot_be_finished_is_not_read(noted, monkeypatch):
    with pytest.warns(ts.TopicSieveWarning):
        killed = killed_in_the_swap(noted)
    monkeypatch.setattr(FileLock, "acquire", not_permitted)
    with pytest.raises(ts.InputError, match="halfway through a save"):
        read_manifest(killed)


def test_a_reader_does_not_wait_for_a_writer_and_leaves_its_draft(tmp_path):
    write(tmp_path, ["topics.csv"], "old")
    with ThreadPoolExecutor(1) as pool:
        write(
            tmp_path, ["topics.csv"], "new", lambda: pool.submit(read_manifest, tmp_path).result(60)
        )
    assert visible(tmp_path) == {"topics.csv": b"new"}


def test_files_are_not_swapped_under_a_reader(tmp_path):
    write(tmp_path, ["topics.csv"], "old")
    drafted, go_on = Event(), Event()
    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(
            write, tmp_path, ["topics.csv"], "new", lambda: (drafted.set(), go_on.wait(60))
        )
        assert drafted.wait(60)
        with locked_for_reading(tmp_path):
            go_on.set()
            with pytest.raises(TimeoutError):
                writer.result(0.5)
            assert (tmp_path / "topics.csv").read_text() == "old"
    assert visible(tmp_path) == {"topics.csv": b"new"}


def test_a_second_writer_is_told_to_wait_and_goes_on_if_the_first_fails(tmp_path):
    folder, waits = tmp_path / "new", Event()

    def second():
        with locked_for_editing(folder, on_wait=waits.set):
            write(folder, ["topics.csv"], "second")

    with ThreadPoolExecutor(1) as pool:
        with locked_for_editing(folder):
            writer = pool.submit(second)
            assert waits.wait(60)
            assert not writer.done()
        writer.result(60)
    assert visible(folder) == {"topics.csv": b"second"}
