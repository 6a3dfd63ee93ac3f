"""Set up .venv beside this file, and run one of the project's tasks in it.

python run.py demo                 fit the topics of SciPy's docstrings
python run.py test [PYTEST ARGS]   run the tests
python run.py lint                 check the code with ruff and mypy
python run.py benchmark [NAMES]    time and score topicsieve beside its peers
python run.py reference            write docs/api.md from the docstrings
python run.py installs [CASES]     try clean installs, on the oldest and newest dependencies
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

# For each task: its extras, its dependency group, and the modules that it runs.
TASKS = {
    "demo": ([], None, [["topicsieve", "demo"]]),
    "test": (
        ["dask", "lemmas", "segmenter"],
        "test",
        [["pytest", "-n", "2", "--dist", "loadfile"]],
    ),
    "lint": ([], "lint", [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"]]),
    "benchmark": (["dask"], "peers", [["benchmarks"]]),
    "reference": ([], None, [["docs.make_api"]]),
    "installs": ([], "installs", [["tests.installs"]]),
}


def run_module(*arguments):
    if status := subprocess.call([PYTHON, "-m", *arguments], cwd=ROOT):
        sys.exit(status)


def install(task, extras, group):
    """Install what a task needs, unless that was done for this very pyproject.toml."""
    import tomllib

    project = (ROOT / "pyproject.toml").read_text(encoding="utf-8")
    stamp = VENV / f"{task}-{hashlib.sha256(project.encode()).hexdigest()[:12]}.installed"
    if stamp.exists():
        return
    print(f'Installing what "{task}" needs into {VENV} ...', flush=True)
    if not any(VENV.glob("*.installed")):
        venv.create(VENV, with_pip=True)
    needs = tomllib.loads(project)["dependency-groups"].get(group, [])
    package = f".[{','.join(extras)}]" if extras else "."
    run_module("pip", "install", "--quiet", "--editable", package, *needs)
    stamp.touch()


def main(task=None, *arguments):
    if sys.version_info < (3, 11):  # noqa: UP036 (this file runs before pip can check)
        sys.exit("topicsieve needs Python 3.11 or later.")
    if task not in TASKS:
        sys.exit(__doc__)
    extras, group, commands = TASKS[task]
    install(task, extras, group)
    for command in commands:
        run_module(*command, *arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
