"""Runs overlapping commands on one folder, kills some of them, and checks the folder each time.

    python tests/overlapping.py EMPTY_FOLDER N_RUNS [SEED]

Each command is a process of its own, forked from this one so that it starts at once. Polars does
not survive a fork, so this process imports it and never uses it.
"""

import csv
import json
import os
import pickle
import random
import signal
import sys
import time
import traceback
from collections import Counter
from hashlib import sha256
from importlib import import_module
from itertools import count
from pathlib import Path

from numba.core.dispatcher import Dispatcher

import topicsieve as ts
from topicsieve.cli import main

FIT = "fit tickets.csv --out results --model lda --topics 3 --threads 1"
RESULTS = Path("results")
CHANGES = {"os.rename", "os.link", "os.remove", "os.mkdir", "os.rmdir"}
RUNS_PER_FIT = 20
REFUSED = 3


def start(work, *arguments):
    if pid := os.fork():
        return pid
    status = 0
    try:
        signal.alarm(600)  # A deadlock fails the run.
        signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
        work(*arguments)
    except SystemExit as stop:
        status = stop.code
    except BaseException:
        traceback.print_exc()
        status = 99
    sys.stderr.flush()
    os._exit(status or 0)


def wait(pid):
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def run(line, kill_at=None, how=signal.SIGKILL):
    """Run a command, which is killed just before its ``kill_at``-th change to the disk.

    A negative number counts from the start of the swap.
    """
    steps, is_counting = count(1), kill_at is not None and kill_at > 0

    def kill(event, arguments):
        nonlocal is_counting
        if event in CHANGES:
            is_counting |= event == "os.rename" and ".topicsieve-swap" in str(arguments[1])
            if is_counting and next(steps) == abs(kill_at):
                os.kill(os.getpid(), how)

    if kill_at is not None:
        sys.addaudithook(kill)
    sys.stdout = Path(os.devnull).open("w")  # noqa: SIM115
    if not line.startswith("python"):
        main(line.split())
    try:
        ts.Analysis.open(RESULTS).rename(0, line.split()[-1]).save(RESULTS)
    except ts.InputError as error:
        sys.exit(REFUSED if "has changed since" in str(error) else 1)


def warm_up():
    """Use each command once, and record the modules and kernels that they load."""
    ts.datasets.support_tickets(40).write_csv("tickets.csv")
    for line in (FIT, "stability results --refits 1", "apply results tickets.csv -o out.csv"):
        try:
            run(line)
        except SystemExit as stop:
            if stop.code:
                raise
    ours = {name: m for name, m in sys.modules.items() if name.startswith("topicsieve.")}
    kernels = [
        (module, name, value.signatures)
        for module in ours
        for name, value in vars(ours[module]).items()
        if isinstance(value, Dispatcher)
    ]
    Path("loaded").write_bytes(pickle.dumps((list(ours), kernels)))


def check(finished, refused, notes):
    """The folder opens, its files agree, it has lost no edit, and it hides no copy."""
    analysis = ts.Analysis.open(RESULTS)
    edits = " ".join(edit.note for edit in getattr(analysis.model, "edits_", []))
    assert [name for name in finished if f'"{name}"' not in edits] == []
    assert [name for name in refused if f'"{name}"' in edits] == []
    names = analysis.model.topic_names_
    with (RESULTS / "topics.csv").open(encoding="utf-8-sig") as file:
        assert [row["name"] for row in csv.DictReader(file)] == names
    with (RESULTS / "documents.csv").open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["topic"] not in (None, "-1")]
    assert {row["topic_name"] == names[int(row["topic"])] for row in rows} == {True}
    assert all(name in (RESULTS / "report.html").read_text("utf-8") for name in names)
    checksums = json.loads((RESULTS / ".topicsieve-run.json").read_text())["checksums"]
    assert ("categories.csv" in checksums) == ("category" in edits)
    written = b"".join(path.read_bytes() for path in RESULTS.glob("documents*.csv"))
    assert [note for note in notes if note.encode() not in written] == []
    for path in RESULTS.iterdir():
        if path.name in checksums and path.name != "documents.csv":
            assert sha256(path.read_bytes()).hexdigest() == checksums[path.name], path
        elif path.name != ".topicsieve-run.json" and not path.name.startswith("documents."):
            assert path.suffix == ".lock", path
    assert all((RESULTS / name).exists() for name in checksums)
    assert len(list(RESULTS.glob("documents.kept-*"))) <= len(notes)


def random_line(rng, name):
    weights = {
        f"rename results {rng.randrange(3)} {name}": 8,
        f"categorise results {name} {rng.randrange(3)}": 3,
        f"python {name}": 3,
        "stability results --refits 1": 1,
        "search results refund": 2,
        "apply results tickets.csv -o out.csv": 1,
        FIT: 1,
    }
    return rng.choices(list(weights), list(weights.values()))[0]


def overlap(rng, number, tally):
    """Run two or three commands at once, and return the edits that finished or were refused."""
    running = []
    for index in range(rng.choice([2, 2, 3])):
        line = random_line(rng, name := f"edit{number}x{index}")
        is_doomed = rng.random() < (0.9 if index == 0 else 0.2)
        kill_at = rng.choice([rng.randint(1, 70), -rng.randint(1, 22)]) if is_doomed else None
        how = rng.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
        running.append((start(run, line, kill_at, how), line, name, is_doomed))
        time.sleep(rng.uniform(0, 0.1))
    finished, refused = [], []
    for pid, line, name, is_doomed in running:
        status = wait(pid)
        if status == 0:
            finished += [name] * (name in line)
            tally["finished"] += 1
        elif (line, status) in ((FIT, 1), (f"python {name}", REFUSED)):
            refused.append(name)
            tally["refused"] += 1
        else:
            was_interrupted = status == 130 or (status == 99 and line.startswith("python"))
            assert is_doomed, (line, status)
            assert status in (-signal.SIGKILL, -signal.SIGTERM) or was_interrupted, (line, status)
            tally["killed"] += 1
    tally["left half swapped"] += (RESULTS / ".topicsieve-swap").exists()
    return finished, refused


def stress(n_runs, seed):
    assert wait(start(warm_up)) == 0
    modules, kernels = pickle.loads(Path("loaded").read_bytes())
    for module in modules:
        import_module(module)
    for module, name, signatures in kernels:
        for signature in signatures:
            getattr(sys.modules[module], name).compile(signature)
    rng, tally, finished, notes = random.Random(seed), Counter(), [], []
    for number in range(n_runs):
        if number % RUNS_PER_FIT == 0:
            assert wait(start(run, f"{FIT} --force")) == 0
            finished = []
        if rng.random() < 0.2:
            notes.append(f"note {number}.")
            with (RESULTS / "documents.csv").open("a") as file:
                print(notes[-1], file=file)
        edits, refused = overlap(rng, number, tally)
        finished += edits
        tally["edits"] += len(edits)
        assert wait(start(check, finished, refused, notes)) == 0, f"run {number}"
        tally["runs"] += 1
    return tally


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    print(json.dumps(stress(int(sys.argv[2]), int(sys.argv[3]) if sys.argv[3:] else 0)))
