"""Collections larger than memory, online EM, and Dask."""

import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

import topicsieve as ts
from benchmarks.harness import THREADS, report_speed, texts, timed
from benchmarks.samplers import held_out, split

N_TOPICS = 100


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


def _model(passes):
    return ts.LDA(N_TOPICS, max_iter=passes, doc_iter=10, tol=0, random_state=0, n_jobs=THREADS)


def _in_own_process(work, *arguments):
    """Return the result, and the peak memory in GB of a process that did nothing else."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_with_peak, work, *arguments).result()


def _with_peak(work, *arguments):
    result = work(*arguments)
    # ru_maxrss would include the memory of the parent at the time of the spawn.
    status = Path("/proc/self/status").read_text().partition("VmHWM:")[2]
    return result, int(status.split()[0]) / 1e6


def _store_and_fit(files, path):
    reading, store = timed(lambda: ts.StoredCorpus.create(files, path))
    fitting, model = timed(lambda: _model(5).fit(store))
    return reading, fitting, model.topic_tokens_.sum()


def out_of_core(n_documents=2_000_000):
    with tempfile.TemporaryDirectory() as scratch:
        files, path = recombined_files(Path(scratch), n_documents), Path(scratch) / "store"
        (reading, fitting, tokens), peak = _in_own_process(_store_and_fit, files, path)
        store = ts.StoredCorpus(path)
        print(
            f"{store}: stored in {reading:.0f} s, 5 passes in {fitting:.1f} s, peak {peak:.2f} GB"
        )
        part = sparse.vstack([store.counts(n) for n in range(store.n_blocks // 4)], "csr")
        _model(1).fit(part[:200])
        in_memory, _ = timed(lambda: _model(5).fit(part))
        print(
            f"Speed per token: {in_memory / part.data.sum() / (fitting / tokens):.0%} of in-memory"
        )


def online_pass():
    from gensim.matutils import Sparse2Corpus
    from gensim.models import LdaMulticore
    from sklearn.decomposition import LatentDirichletAllocation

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


def dask_workers(n_documents=500_000):
    seconds = {}
    with tempfile.TemporaryDirectory() as scratch:
        files = recombined_files(Path(scratch), n_documents)
        for n_workers in (1, 2):
            with _cluster(n_workers) as client:
                reading, corpus = timed(lambda: ts.ClusterCorpus(client, files))
                _model(1).fit(corpus)
                seconds[n_workers], _ = timed(lambda corpus=corpus: _model(5).fit(corpus))
                print(f"{n_workers} workers read {corpus} in {reading:.0f} s")
    report_speed("5 passes on two one-thread workers", seconds[2], "on one", seconds[1])


COMPARISONS = [out_of_core, online_pass, dask_workers]
