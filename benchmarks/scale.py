"""Collections larger than memory, online EM, and Dask."""

import tempfile
import time
from contextlib import contextmanager, redirect_stdout
from functools import cache, partial
from io import StringIO
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

import topicsieve as ts
from benchmarks import corpora
from benchmarks.harness import THREADS, in_own_process, report_speed, texts, timed

N_TOPICS = 100
SHORT_CORPORA = ("clinc150", "hwu64", "huffpost", "crisis_tweets", "bills117", "cfpb_loan_issues")


def recombined_files(folder, n_documents):
    """Write documents that each join three passages of real texts, from different corpora."""
    passages = [
        pl.Series(texts(name)).str.extract_all(r"(\S+\s+){30}").explode().drop_nulls()
        for name in ("arxiv_cs", "20ng", "reuters")
    ]
    rng = np.random.default_rng(0)
    for number in range(n_documents // 100_000):
        first, second, third = (
            part.gather(rng.integers(len(part), size=100_000)) for part in passages
        )
        pl.DataFrame({"text": first + second + third}).write_ndjson(folder / f"{number:03}.jsonl")
    return folder / "*.jsonl"


def short_texts(path, n_documents):
    """Write a CSV of distinct short texts, each with an id, a group, a date and an outcome.

    A text is the start of one real text and the end of another with the same label, so it keeps a
    subject. One in five has a second subject, and one in ten a number of its own.
    """
    sources = pl.concat(
        pl.DataFrame(corpora.read(name)).select("text", "label", source=pl.lit(name))
        for name in SHORT_CORPORA
    )
    words = pl.col("text").str.extract_all(r"\S+").list.head(40)
    half = (words.list.len() + 1) // 2
    starts, ends = sources.select(
        start=words.list.head(half).list.join(" "), end=words.list.slice(half).list.join(" ")
    )
    kinds = sources.with_row_index().select(
        kind=pl.struct("source", "label").rank("dense") - 1, row="index"
    )
    order, kind = kinds.sort("kind", "row")["row"].to_numpy(), kinds["kind"].to_numpy()
    sizes, rng, n = np.bincount(kind), np.random.default_rng(0), n_documents * 3 // 2
    first = rng.integers(len(sources), size=n)
    second = order[(np.cumsum(sizes) - sizes)[kind[first]] + rng.integers(sizes[kind[first]])]
    table = pl.DataFrame(
        {
            "start": starts.gather(first),
            "end": ends.gather(second),
            "other": sources["text"].gather(rng.integers(len(sources), size=n)).str.head(100),
            "number": rng.integers(10**4, 10**8, size=n),
            "channel": pl.Series(["web", "mail", "chat", "phone", "app", "shop"]).gather(
                rng.integers(6, size=n) * (rng.random(n) < 0.9 + kind[first] % 5 / 50)
            ),
            "opened": np.datetime64("2024-01-01") + rng.integers(kind[first] % 3 * 20, 730),
            "stars": np.clip(rng.normal(3 + kind[first] % 4 / 5).round(), 1, 5).astype(int),
        }
    )
    text = pl.concat_str(
        "start",
        "end",
        pl.when(pl.col("number") % 5 == 0).then(". " + pl.col("other")),
        pl.when(pl.col("number") % 10 == 1).then(pl.format("ref A{}", "number")),
        separator=" ",
        ignore_nulls=True,
    )
    table = table.select(text.alias("text"), "channel", "opened", "stars")
    table = table.unique("text", keep="first", maintain_order=True).head(n_documents)
    assert len(table) == n_documents
    table.select(pl.format("T{}", pl.int_range(pl.len())).alias("id"), pl.all()).write_csv(path)
    return path


def _model(passes):
    return ts.ARTM(N_TOPICS, max_iter=passes, doc_iter=10, tol=0, random_state=0, n_jobs=THREADS)


@cache
def _scratch():
    """A folder that lasts until the benchmarks end."""
    return tempfile.TemporaryDirectory()


def _create(files, path):
    return timed(lambda: ts.StoredCorpus.create(files, path))


@cache
def _large_store():
    folder = Path(_scratch().name)
    files = recombined_files(folder, 2_000_000)
    (seconds, store), peak = in_own_process(_create, files, folder / "store")
    print(f"Stored {len(store):,} documents in {seconds:.0f} s, peak {peak:.2f} GB", flush=True)
    return store


def _seconds_per_token(documents):
    _model(1).fit(sparse.eye(200, format="csr"))
    seconds, model = timed(lambda: _model(3).fit(documents))
    return seconds, seconds / model.topic_tokens_.sum()


def out_of_core():
    store = _large_store()
    (seconds, on_disk), peak = in_own_process(_seconds_per_token, store)
    print(f"3 passes and the topics' sizes in {seconds:.1f} s, peak {peak:.2f} GB")
    quarter = sparse.vstack([store.counts(n) for n in range(store.n_blocks // 4)], "csr")
    print(f"Speed per token: {_seconds_per_token(quarter)[1] / on_disk:.0%} of that in memory")


def _seconds_for_themes(store):
    return timed(lambda: ts.TopicModel(N_TOPICS, random_state=0, n_jobs=THREADS).fit(store))[0]


def themes_out_of_core():
    seconds, peak = in_own_process(_seconds_for_themes, _large_store())
    print(f"TopicModel in {seconds:.0f} s, peak {peak:.2f} GB")


def _command(*arguments):
    """Return the wall and CPU seconds of a command that runs in this process."""
    from topicsieve.cli import main

    start = time.perf_counter()
    with redirect_stdout(StringIO()):
        try:
            main(list(map(str, arguments)))
        except SystemExit as stop:
            if stop.code:
                raise
    return time.perf_counter() - start, time.process_time()


def _report_command(what, *arguments):
    (seconds, cpu), peak = in_own_process(_command, *arguments)
    print(f"{what}: {seconds:.0f} s, {cpu:.0f} CPU s, peak {peak:.2f} GB", flush=True)
    return np.array([seconds, cpu])


def two_million():
    """Go from file to report with the encoder at two sizes, and then search and edit the larger."""
    columns = ["--group-column", "channel", "--date-column", "opened", "--outcome-column", "stars"]
    with tempfile.TemporaryDirectory() as scratch:
        large, small, out = (Path(scratch) / name for name in ("large.csv", "small.csv", "results"))
        pl.read_csv(short_texts(large, 2_000_000), n_rows=200_000).write_csv(small)
        fit = ["--out", out, *columns]
        whole = _report_command("200,000 in memory", "fit", small, *fit, "--in-memory")
        tenth = _report_command("200,000 in batches", "fit", small, *fit, "--out-of-core")
        full = _report_command("2,000,000", "fit", large, *fit)
        print(f"Wall and CPU time against those two: {full / whole}, {full / tenth}")
        for command, *arguments in (
            ["search", "lost luggage"],
            ["similar", "--words", "volcano, eruption"],
            ["codebook"],
            ["rename", 0, "First"],
            ["merge", 1, 2],
        ):
            _report_command(command, command, out, *arguments)


def online_pass():
    from gensim.matutils import Sparse2Corpus
    from gensim.models import LdaMulticore
    from sklearn.decomposition import LatentDirichletAllocation

    from benchmarks.samplers import held_out, split

    training = split("arxiv_cs")[0]
    model = ts.LDA(N_TOPICS, max_iter=1, batch_size=1000, random_state=0, n_jobs=THREADS)
    model.fit(training[:200])
    ours, _ = timed(lambda: model.fit(training))
    print(f"Our held-out perplexity: {held_out('arxiv_cs', model.components_):.0f}")
    bags = list(Sparse2Corpus(training, documents_columns=False))
    words = {column: str(column) for column in range(training.shape[1])}
    theirs = LatentDirichletAllocation(
        N_TOPICS,
        learning_method="online",
        max_iter=1,
        batch_size=1000,
        random_state=0,
        n_jobs=THREADS,
    )
    peers = {
        "gensim": lambda: LdaMulticore(
            bags, N_TOPICS, words, THREADS, eval_every=None, random_state=0
        ).get_topics(),
        "scikit-learn": lambda: theirs.fit(training).components_,
    }
    for peer, fit in peers.items():
        seconds, topic_word = timed(fit)
        report_speed(
            "One online pass", ours, f"{peer} ({held_out('arxiv_cs', topic_word):.0f})", seconds
        )


@contextmanager
def _cluster(n_workers):
    from distributed import Client

    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with Client(n_workers=n_workers, **settings) as client:
        yield client


def _one_and_two_workers(fit_on):
    """Time whole fits. ``fit_on(client)`` prepares, and returns the call to time."""
    seconds = {}
    for n_workers in (1, 2):
        with _cluster(n_workers) as client:
            _model(1).fit(sparse.eye(200, format="csr"), client=client)
            seconds[n_workers], _ = timed(fit_on(client))
    report_speed("3 passes on two one-thread workers", seconds[2], "on one", seconds[1])


def dask_store():
    store = _large_store()
    _one_and_two_workers(lambda client: partial(_model(3).fit, store, client=client))


COMPARISONS = [out_of_core, themes_out_of_core, two_million, dask_store, online_pass]
