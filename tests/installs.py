"""Install topicsieve as users do, in clean environments outside the checkout, and try it there.

The wheel is built from the working tree, and the git URL gives the last commit. Each Python is
taken from the PATH, or else fetched by uv. Run by root, the read-only case acts as "nobody", who
must be able to read that Python. The offline case needs Linux's ``unshare``.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from importlib.metadata import distributions
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
PROJECT = ROOT / "pyproject.toml"


class Case(NamedTuple):
    python: str
    resolution: str
    source: str
    read_only: bool = False
    offline: bool = False
    tested: bool = False


CASES = {
    "lowest-3.11": Case("3.11", "lowest-direct", "wheel", tested=True),
    "lowest-3.14": Case("3.14", "lowest-direct", "git"),
    "newest-3.11": Case("3.11", "highest", "git", read_only=True),
    "newest-3.14": Case("3.14", "highest", "wheel", tested=True),
    "offline": Case("3.14", "highest", "wheel", offline=True),
}
# Tests that between them call every dependency, and the extras.
TESTS = [
    "tests/corpus",
    "tests/correlations",
    "tests/effects",
    "tests/encoders",
    "tests/readers",
    "tests/storage",
    "tests/text",
    "tests/tables",
    "tests/analysis/test_analysis.py",
    "tests/cli/test_commands.py",
    "tests/models/test_classifier.py",
    "tests/models/test_gibbs_lda.py",
    "tests/report/test_capacity_plot.py",
    "tests/report/test_plots.py",
    "tests/scale/test_store.py",
    "tests/scale/test_cluster.py::test_cluster_gives_the_single_machines_model",
]
# The extra "encoders" is left out: it brings PyTorch, which is several gigabytes.
EXTRAS = [f"--extra={name}" for name in ("dask", "lemmas", "segmenter")]
# What would let an environment see the checkout, another environment, or compiled kernels.
HIDDEN = ("PYTHONPATH", "VIRTUAL_ENV", "NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "MPLCONFIGDIR")
# Seconds that looking for the hub may add to a fit.
LONGEST_WAIT = 10
WRITE_TEXTS = """
import polars, topicsieve
texts = topicsieve.datasets.scipy_docstrings().texts
polars.DataFrame({"text": texts[:300]}).write_csv("texts.csv")
"""
PRINT_ENCODER = "import sys, topicsieve; print(topicsieve.load(sys.argv[1]).encoder_name_)"


def run(*command, cwd, variables=None, offline=False, **options):
    environment = {name: value for name, value in os.environ.items() if name not in HIDDEN}
    environment |= variables or {}
    if offline:
        command = "unshare", "--map-root-user", "--net", *command
    return subprocess.run(command, cwd=cwd, env=environment, check=True, **options)


def uv(*arguments, cwd):
    run(sys.executable, "-m", "uv", "--quiet", *arguments, cwd=cwd)


@contextmanager
def read_only(folder):
    """Yield the options with which a process can write neither there nor to its home."""
    folders = [folder, *(path for path in folder.rglob("*") if path.is_dir())]
    try:
        for path in folders:
            path.chmod(0o555)
        yield {"variables": {"HOME": folder}, "user": "nobody" if os.geteuid() == 0 else None}
    finally:
        for path in folders:
            path.chmod(0o755)


def run_demo(venv, work, **options):
    run(
        venv / "bin/topicsieve",
        "demo",
        "--out",
        "demo",
        cwd=work,
        stdout=subprocess.PIPE,
        **options,
    )
    if "<html" not in (work / "demo/report.html").read_text(encoding="utf-8"):
        sys.exit("The demo wrote no report.")


def fit_offline(venv, work):
    """A default fit must do without the encoder at once, and use it if it was downloaded before."""

    def python(*arguments, **options):
        hub = {"HF_HUB_CACHE": work / "hub"}
        return run(venv / "bin/python", *arguments, cwd=work, variables=hub, text=True, **options)

    def fit(out, *arguments, offline=True):
        """Return the seconds, whether it says that it lacks the encoder, and whether it had one."""
        start = time.perf_counter()
        command = "-m", "topicsieve", "fit", "texts.csv", "--out", out, *arguments
        said = python(*command, offline=offline, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        seconds = time.perf_counter() - start
        encoder = python("-c", PRINT_ENCODER, f"{out}/model.topicsieve", stdout=subprocess.PIPE)
        print(f"  {out}: {seconds:.1f} s, encoder {encoder.stdout.strip()}", flush=True)
        warns = "could not be had" in " ".join(said.stdout.split())
        return seconds, warns, encoder.stdout.strip() != "None"

    python("-c", WRITE_TEXTS)
    usual, *_ = fit("words-alone", "--encoder", "none")
    seconds, warns, encoded = fit("offline-without-encoder")
    if encoded or not warns or seconds > usual + LONGEST_WAIT:
        sys.exit("Without a network, fit did not say so and go on at once with words alone.")
    fit("online", offline=False)
    _, warns, encoded = fit("offline-with-encoder")
    if warns or not encoded:
        sys.exit("Without a network, fit did not use the encoder that it had downloaded.")


def check_licences(venv):
    """Refuse the GPL and its kin, by each package's own statement."""
    for package in distributions(path=list(map(str, venv.glob("lib/*/site-packages")))):
        about = package.metadata
        # A whole licence text may name the GPL only to say that it is compatible.
        short = about.get("License", "").partition("\n")[0]
        stated = [about.get("License-Expression", ""), short, *about.get_all("Classifier", [])]
        if any("GPL" in statement for statement in stated):
            sys.exit(f"{package.name} is under the GPL or its kin.")


def try_case(case, folder, wheel, *, with_tests):
    venv, work = folder / "venv", folder / "work"
    work.mkdir(parents=True)
    work.chmod(0o777)
    uv("venv", "--python", shutil.which(f"python{case.python}") or case.python, venv, cwd=work)

    def install(*arguments):
        uv("pip", "install", "--python", venv, *arguments, cwd=work)

    # The lowest are the lowest that have a wheel for this Python.
    needs = "-r", PROJECT, "--resolution", case.resolution, "--only-binary", ":all:"
    install(*needs)
    install(wheel if case.source == "wheel" else f"git+{ROOT.as_uri()}")
    if case.read_only:
        with read_only(venv) as options:
            run_demo(venv, work, **options)
    else:
        run_demo(venv, work, offline=case.offline)
    if case.offline:
        fit_offline(venv, work)
    install(*needs, *EXTRAS)
    check_licences(venv)
    if case.tested and with_tests:
        install(*needs, *EXTRAS, "--group", f"{PROJECT}:test")
        for name in ("tests", "benchmarks"):
            shutil.copytree(ROOT / name, work / name, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(PROJECT, work)
        run(venv / "bin/python", "-m", "pytest", "-q", "--tb=short", *TESTS, cwd=work)


def main():
    parser = argparse.ArgumentParser("run.py installs", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of {', '.join(CASES)}")
    parser.add_argument("--demo-only", action="store_true", help="leave out the tests")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the environments there")
    asked = parser.parse_args()
    if unknown := set(asked.cases) - set(CASES):
        parser.error(f"there is no case {unknown.pop()}")
    failed = []
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch).chmod(0o755)
        uv("build", "--wheel", "--out-dir", scratch, ROOT, cwd=scratch)
        (wheel,) = Path(scratch).glob("*.whl")
        for name in asked.cases or CASES:
            folder = (asked.keep or Path(scratch)).resolve() / name
            shutil.rmtree(folder, ignore_errors=True)
            print(f"{name}: {CASES[name]}", flush=True)
            try:
                try_case(CASES[name], folder, wheel, with_tests=not asked.demo_only)
            except subprocess.CalledProcessError:
                failed.append(name)
    if failed:
        sys.exit(f"These failed: {', '.join(failed)}")
    print("Every install works.")


if __name__ == "__main__":
    main()
