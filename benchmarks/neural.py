"""The default command, from a file to the report, beside BERTopic from texts to topics.

BERTopic needs an environment of its own. Name that environment's Python in BERTOPIC_PYTHON.
"""

import json
import os
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import polars as pl

import topicsieve as ts
from benchmarks import cases, scoring
from benchmarks.commands import run
from benchmarks.harness import THREADS, report_speed, texts, timed

PYTHON = os.environ.get("BERTOPIC_PYTHON")
N_ENCODED = 500  # Abstracts from which the time to encode them all is extrapolated.

# Its imports and the loading of its encoder are not timed. Outliers are assigned by embedding.
_PEER = """
import json, sys, time
from sentence_transformers import SentenceTransformer

texts, n_topics, only_encode = json.load(sys.stdin)
if not only_encode:
    from bertopic import BERTopic
encoder = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
encoder.encode(texts[:8])
start, topics = time.perf_counter(), []
vectors = encoder.encode(texts)
if not only_encode:
    model = BERTopic(embedding_model=encoder, nr_topics=n_topics and n_topics + 1)
    topics, _ = model.fit_transform(texts, vectors)
    topics = model.reduce_outliers(texts, topics, strategy="embeddings", embeddings=vectors)
print(json.dumps([time.perf_counter() - start, [int(topic) for topic in topics]]))
"""


def bertopic(documents, n_topics=None, *, only_encode=False):
    """Return BERTopic's seconds, and each document's topic."""
    threads = dict.fromkeys(["OMP_NUM_THREADS", "NUMBA_NUM_THREADS"], str(THREADS))
    output = subprocess.check_output(
        [PYTHON, "-c", _PEER],
        input=json.dumps([documents, n_topics, only_encode]),
        env=os.environ | threads,
        text=True,
    )
    return json.loads(output.splitlines()[-1])


def command(documents):
    """Return the seconds of ``topicsieve fit`` with its defaults."""
    with tempfile.TemporaryDirectory() as scratch:
        file, out = Path(scratch) / "texts.csv", Path(scratch) / "out"
        pl.DataFrame({"text": documents}).write_csv(file)
        seconds = run("fit", file, "--out", out, "--threads", THREADS)
        if ts.load(out / "model.topicsieve").encoder_name_ is None:
            raise SystemExit("The default encoder could not be had.")
        return seconds


@cache
def warm_up():
    """Compile the kernels and download the encoder."""
    command(texts("hwu64")[::40])


def hwu():
    warm_up()
    theirs, ours = bertopic(texts("hwu64"))[0], command(texts("hwu64"))
    report_speed("hwu64, the default command", ours, "BERTopic", theirs)


def reuters():
    warm_up()
    documents, themes = cases.load_case("reuters10")
    (theirs, topics), ours = bertopic(documents, 20), command(documents)
    report_speed("reuters10, the default command", ours, "BERTopic", theirs)
    model = ts.TopicModel(20, random_state=0, n_jobs=THREADS).fit(documents[:500])
    ours, shares = timed(lambda: model.fit_transform(documents), repeats=3)
    report_speed("reuters10, TopicModel with words alone, 20 topics", ours, "BERTopic", theirs)
    for name, found in (("ours", shares.argmax(axis=1)), ("BERTopic", topics)):
        print(f"Theme F1, {name}: {scoring.theme_f1(themes, found).mean():.2f}")


def abstracts():
    warm_up()
    documents = texts("arxiv_cs")
    sample = documents[:: len(documents) // N_ENCODED]
    theirs = bertopic(sample, only_encode=True)[0] * len(documents) / len(sample)
    peer = f"BERTopic's encoding alone, extrapolated from {len(sample)}"
    report_speed("arxiv_cs, the default command", command(documents), peer, theirs)


def skipped():
    print("Set BERTOPIC_PYTHON to a Python that has bertopic.")


COMPARISONS = [hwu, reuters, abstracts] if PYTHON else [skipped]
