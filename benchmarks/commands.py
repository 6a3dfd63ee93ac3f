"""What a user of the command line waits for, each command in a process of its own."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import chdir

import polars as pl

from benchmarks import corpora
from benchmarks.harness import THREADS, texts, timed


def run(*arguments, **environment):
    """Run a command, and return its wall time in seconds."""
    command = [sys.executable, "-m", "topicsieve", *map(str, arguments)]
    start = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, env=os.environ | environment, check=True)
    return time.perf_counter() - start


def fit(path, out, *options, **environment):
    options = ("--threads", THREADS, "--encoder", "none", *options)
    return run("fit", path, "--out", out, *options, **environment)


def start():
    print(f"topicsieve --help: {timed(lambda: run('--help'), repeats=5)[0]:.2f} s")


def reuters():
    with tempfile.TemporaryDirectory() as scratch:
        first, later = (
            fit(
                corpora.path("reuters"), f"{scratch}/{out}", "--topics", 20, NUMBA_CACHE_DIR=scratch
            )
            for out in ("first", "later")
        )
        print(f"fit reuters, 20 topics: {later:.1f} s; the first time, compiling: ", end="")
        print(f"{first:.1f} s, {first / later:.1f} times as long")
        imports = [sys.executable, "-c", "import sklearn, numba, polars"]
        importing = timed(lambda: subprocess.run(imports, check=True), repeats=2)[0]
        listing = timed(lambda: run("topics", f"{scratch}/later"), repeats=2)[0]
        print(f"topics: {listing:.2f} s, {listing / importing:.2f} of importing ", end="")
        print("scikit-learn, Numba and Polars")


def edited_sheet(results, path):
    """Export the codebook, and rename, merge, promote, add a code and confirm 50 documents."""
    run("codebook", results, "--out", path)
    sheet = pl.read_csv(path, infer_schema=False).with_row_index()
    topics, parts = (sheet.filter(level=level)["index"] for level in ("topic", "subtopic"))
    row, is_document = pl.col("index"), pl.col("level") == "document"
    sheet = sheet.with_columns(
        name=pl.when(row == topics[0]).then(pl.lit("First")).otherwise("name"),
        into=pl.when(row == topics[3]).then(pl.lit("4")),
        action=pl.when(is_document)
        .then(pl.lit("keep"))
        .when(row == parts[1])
        .then(pl.lit("promote")),
    )
    code = pl.DataFrame({"name": ["Fair"], "words": ["fairness, unfair"]})
    pl.concat([sheet.drop("index"), code], how="diagonal").write_csv(path)


def edits():
    month = pl.DataFrame({"text": texts("arxiv_cs")[:3000]})
    abstracts = corpora.path("arxiv_cs").absolute()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        month.write_csv("month.csv")
        run("demo", "--out", "demo")  # Compiles the kernels.
        fitting = fit(abstracts, "out")
        print(f"fit of 74,728 abstracts: {fitting:.1f} s")
        edited_sheet("out", "sheet.csv")
        for line in (
            "codebook --apply sheet.csv",
            "undo",
            "rename 0 Renamed",
            "merge 1 2",
            "split 3",
            "drop 4",
            "search fairness",
            "codebook",
            "apply month.csv --out month",
        ):
            command, *arguments = line.split()
            seconds = run(command, "out", *arguments)
            print(f"{line}: {seconds:.1f} s, {seconds / fitting:.2f} of the fit", flush=True)


COMPARISONS = [start, reuters, edits]
