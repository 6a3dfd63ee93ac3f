from pathlib import Path

import pytest

import topicsieve as ts
from topicsieve.analysis.folder import replacing

CORPUS = ts.Corpus(["a text"])


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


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
    visible = {name: text for name, text in contents(tmp_path).items() if name[0] != "."}
    assert visible == {"topics.csv": b"new", "scores.csv": b"the user's"}
    assert (tmp_path / "topics.csv").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", ["topics.csv", "groups.csv"])
def test_a_file_of_the_users_with_one_of_our_names_is_not_replaced(tmp_path, name):
    write(tmp_path, ["report.html"], "old")
    (tmp_path / name).write_text("the user's")
    before = contents(tmp_path)
    with pytest.raises(ts.InputError, match=f"{name} exists, and is no earlier result"):
        write(tmp_path, ["report.html", name], "new")
    assert contents(tmp_path) == before


def test_results_that_were_copied_without_hidden_files_can_be_replaced(tmp_path):
    for name in ("model.topicsieve", "topics.csv"):
        (tmp_path / name).write_text("old")
    write(tmp_path, ["model.topicsieve", "topics.csv"], "new")
    assert (tmp_path / "topics.csv").read_text() == "new"


def test_a_failed_run_leaves_no_trace(tmp_path):
    write(tmp_path, ["topics.csv"], "old")
    before = contents(tmp_path)
    for folder in (tmp_path, tmp_path / "new"):
        with pytest.raises(ZeroDivisionError):
            write(folder, ["topics.csv", "report.html"], "new", lambda: 1 / 0)
        assert contents(tmp_path) == before


@pytest.mark.parametrize("failing_move", range(6))
@pytest.mark.parametrize("error", [PermissionError, KeyboardInterrupt])
def test_a_failure_among_the_moves_restores_every_file(tmp_path, monkeypatch, failing_move, error):
    write(tmp_path, ["topics.csv", "groups.csv"], "old")
    before, moves, replace = contents(tmp_path), iter(range(100)), Path.replace

    def move(source, target):
        if next(moves) == failing_move:
            raise error
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", move)
    with pytest.raises(error):
        write(tmp_path, ["topics.csv", "report.html"], "new")
    assert contents(tmp_path) == before
