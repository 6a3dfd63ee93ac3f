"""What a user of the command line waits for, each command in a process of its own."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl

from benchmarks import corpora
from benchmarks.harness import THREADS, texts, timed

QUIET_BROWSER = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]


def run(*arguments, **environment):
    """Run a command; return its wall time in seconds and its peak memory in GB."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "topicsieve", *map(str, arguments)],
        stdout=subprocess.DEVNULL,
        env=os.environ | environment,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"topicsieve {arguments[0]} failed.")
    unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - start, usage.ru_maxrss * unit / 1e9


def fit(corpus, out, *options, encoder="none", **environment):
    path = corpora.path(corpus)
    options = ("--threads", THREADS, "--encoder", encoder, *options)
    return run("fit", path, "--out", out, *options, **environment)


def start():
    print(f"topicsieve --help: {timed(lambda: run('--help'), repeats=5)[0]:.2f} s")


def reuters():
    with tempfile.TemporaryDirectory() as scratch:
        first, later = (
            fit("reuters", f"{scratch}/{out}", "--topics", 20, NUMBA_CACHE_DIR=scratch)[0]
            for out in ("first", "later")
        )
        print(f"fit reuters, 20 topics: {later:.1f} s; the first time, compiling: ", end="")
        print(f"{first:.1f} s, {first / later:.1f} times as long")
        imports = [sys.executable, "-c", "import sklearn, numba, polars"]
        importing = timed(lambda: subprocess.run(imports, check=True), repeats=2)[0]
        listing = timed(lambda: run("topics", f"{scratch}/later"), repeats=2)[0]
        print(f"topics: {listing:.2f} s, {listing / importing:.2f} of importing ", end="")
        print("scikit-learn, Numba and Polars")


def edits():
    with tempfile.TemporaryDirectory() as scratch:
        out, one, month = (Path(scratch) / name for name in ("out", "one.csv", "month.csv"))
        for file, n_texts in ((one, 1), (month, 3000)):
            pl.DataFrame({"text": texts("arxiv_cs")[:n_texts]}).write_csv(file)
        run("demo", "--out", Path(scratch) / "demo")  # Compiles the kernels.
        fitting = fit("arxiv_cs", out)[0]
        print(f"fit of 74,728 abstracts: {fitting:.1f} s")
        for command, *arguments in (
            ("rename", 0, "Renamed"),
            ("merge", 1, 2),
            ("search", "fairness"),
            ("codebook",),
            ("apply", one, "--out", Path(scratch) / "topic.csv"),
            ("apply", month, "--out", Path(scratch) / "month"),
        ):
            seconds = run(command, out, *arguments)[0]
            what = f"apply to {arguments[0].name}" if command == "apply" else command
            print(f"{what}: {seconds:.1f} s, {seconds / fitting:.2f} of the fit", flush=True)


def abstracts():
    with tempfile.TemporaryDirectory() as out:
        run("demo")  # Compiles the kernels.
        seconds, memory = fit("arxiv_cs", out, "--group-column", "label")
        report = Path(out) / "report.html"
        print(f"74,728 abstracts from file to report: {seconds:.1f} s, {memory:.2f} GB")
        print(f"report: {report.stat().st_size / 1e6:.1f} MB")
        if shutil.which("chromium"):
            print(f"opens in {opening_time(report):.2f} s")
        seconds, memory = fit("arxiv_cs", out, "--group-column", "label", encoder="auto")
        print(f"with the encoder: {seconds:.1f} s, {memory:.2f} GB")


def out_of_core():
    abstracts = texts("arxiv_cs")
    with tempfile.TemporaryDirectory() as scratch:
        # Each document joins half of an abstract to half of another, so that none is a copy.
        halves = pl.DataFrame({"text": abstracts}).select(
            first=pl.col("text").str.head(pl.col("text").str.len_chars() // 2),
            second=pl.col("text").str.tail(pl.col("text").str.len_chars() // 2),
        )
        for part in range(6):
            joined = pl.col("first") + " " + pl.col("second").shift(part)
            halves.select(text=joined).write_csv(f"{scratch}/{part}.csv")
        size = sum(path.stat().st_size for path in Path(scratch).iterdir()) / 1e6
        seconds, memory = run(
            "fit", f"{scratch}/*.csv", "--out", f"{scratch}/out", "--threads", THREADS
        )
    print(f"{6 * len(abstracts):,} documents ({size:.0f} MB) from files to report: ", end="")
    print(f"{seconds:.0f} s, {memory:.2f} GB")


def opening_time(report):
    """Return the seconds from asking a running Chromium for the page to its painted findings."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=QUIET_BROWSER
        )
        page = browser.new_page()
        start = time.perf_counter()
        page.goto(report.as_uri())
        page.wait_for_selector("#findings")
        page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
        return time.perf_counter() - start


COMPARISONS = [start, reuters, edits, abstracts, out_of_core]
