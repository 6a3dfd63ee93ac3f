"""Set up .venv beside this file, or the folder in TOPICSIEVE_VENV, and run a task in it.

python run.py demo                 fit the topics of SciPy's docstrings
python run.py test [PYTEST ARGS]   run the tests
python run.py lint                 check the code with ruff and mypy, and the pages' scripts
                                   with Biome and TypeScript, which need Node.js
python run.py benchmark [NAMES]    time and score topicsieve beside its peers
python run.py reference            write docs/api.md from the docstrings
python run.py installs [CASES]     try clean installs, on the oldest and newest dependencies
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PYTHON = "Scripts/python.exe" if os.name == "nt" else "bin/python"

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


def run_module(folder, *arguments):
    if status := subprocess.call([folder / PYTHON, "-m", *arguments], cwd=ROOT):
        sys.exit(status)


def install(folder, task, extras, group):
    """Install what a task needs, unless that was done for this very pyproject.toml."""
    import tomllib

    project = (ROOT / "pyproject.toml").read_text(encoding="utf-8")
    stamp = folder / f"{task}-{hashlib.sha256(project.encode()).hexdigest()[:12]}.installed"
    if stamp.exists():
        return
    print(f'Installing what "{task}" needs into {folder} ...', flush=True)
    if not any(folder.glob("*.installed")):
        venv.create(folder, with_pip=True)
    needs = tomllib.loads(project)["dependency-groups"].get(group, [])
    package = f".[{','.join(extras)}]" if extras else "."
    run_module(folder, "pip", "install", "--quiet", "--editable", package)
    if needs:
        run_module(folder, "pip", "install", "--quiet", "--no-warn-conflicts", *needs)
    stamp.touch()


def lint_scripts():
    """Check the pages' scripts, with the tools that package-lock.json names."""
    npm = shutil.which("npm") or sys.exit("Checking the pages' scripts needs Node.js and npm.")
    for arguments in (["ci", "--silent", "--no-audit", "--no-fund"], ["run", "--silent", "lint"]):
        if status := subprocess.call([npm, *arguments], cwd=ROOT):
            sys.exit(status)


def main(task=None, *arguments):
    if sys.version_info < (3, 11):  # noqa: UP036 (this file runs before pip can check)
        sys.exit("topicsieve needs Python 3.11 or later.")
    if task not in TASKS:
        sys.exit(__doc__)
    extras, group, commands = TASKS[task]
    # BigARTM needs an older protobuf than ONNX Runtime declares, though our use of it needs none.
    usual = ".venv-peers" if group == "peers" else ".venv"
    folder = ROOT / os.environ.get("TOPICSIEVE_VENV", usual)
    install(folder, task, extras, group)
    for command in commands:
        run_module(folder, *command, *arguments)
    if task == "lint":
        lint_scripts()


if __name__ == "__main__":
    main(*sys.argv[1:])
