"""Reading files, and turning texts into counts."""

import contextlib
import gzip
import tempfile
from functools import partial
from pathlib import Path

import polars as pl
from sklearn.feature_extraction.text import CountVectorizer

from benchmarks import corpora
from benchmarks.harness import THREADS, timed
from benchmarks.sweep.inputs import COUNT_FILES, race, table, texts
from topicsieve import Corpus, TextPipeline


def reading():
    """The peers are told the dialect and the encoding, which we have to find."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name in ("clinc150", "gnad_de", "wiki_schools"):
            _tables(name)
        _count_formats()


def _tables(name):
    import pandas as pd

    frame = table(name)
    frame.write_csv("t.csv")
    frame.write_ndjson("t.jsonl")
    frame.write_json("t.json")
    frame.write_parquet("t.parquet")
    lines = frame["text"].str.replace_all(r"\s+", " ")
    Path("t.txt").write_text("\n".join(lines), encoding="utf-8")
    readers = {
        "t.csv": {"pandas": pd.read_csv, "Polars": partial(pl.read_csv, infer_schema=False)},
        "t.jsonl": {"pandas": partial(pd.read_json, lines=True), "Polars": pl.read_ndjson},
        "t.json": {"pandas": pd.read_json},
        "t.parquet": {"Polars": pl.read_parquet},
        "t.txt": {"Python": lambda path: Path(path).read_text(encoding="utf-8").split("\n")},
    }
    if name != "wiki_schools":  # Its texts are too long for a worksheet's cells.
        frame.write_excel("t.xlsx")
        Path("t.csv.gz").write_bytes(gzip.compress(Path("t.csv").read_bytes(), 1))
        readers |= {"t.xlsx": {"pandas": pd.read_excel}, "t.csv.gz": {"pandas": pd.read_csv}}
    for path, peers in readers.items():
        for peer, read in peers.items():
            race(f"{name}, {path[2:]}", partial(Corpus.read, path), {peer: partial(read, path)})


def _count_formats():
    """From the file to a sparse matrix, and for BigARTM to its batches."""
    from gensim.corpora import BleiCorpus, UciCorpus
    from gensim.matutils import corpus2csc
    from scipy.io import mmread, mmwrite

    from benchmarks.bigartm import artm

    def ours(path):
        return lambda: TextPipeline(n_jobs=THREADS).fit_transform(Corpus.read(path))

    def gensim(reader, *paths):
        return lambda: corpus2csc(reader(*map(str, paths)))

    def bigartm(path, **options):
        batches = partial(artm.BatchVectorizer, data_path=str(path), **options)
        return lambda: batches(target_folder=tempfile.mkdtemp(dir="."))

    kos, ap, lenta = *COUNT_FILES.values(), corpora.FOLDER / "formats/topicnet/lenta_ru.vw.txt"
    peers = {
        "gensim": gensim(UciCorpus, kos, kos.with_name("vocab.kos.txt")),
        "BigARTM": bigartm(kos.parent, data_format="bow_uci", collection_name="kos"),
    }
    race("kos, UCI", ours(kos), peers)
    mmwrite("kos.mtx", ours(kos)())
    race("kos, Matrix Market", ours("kos.mtx"), {"SciPy": lambda: mmread("kos.mtx").tocsr()})
    race("ap, LDA-C", ours(ap), {"gensim": gensim(BleiCorpus, ap)})
    peers = {"BigARTM": bigartm(lenta, data_format="vowpal_wabbit")}
    race("Lenta, Vowpal Wabbit", ours(lenta), peers)


def tokenising():
    """Each side's defaults, with English stop words and min_df=2 for the peer as for us."""
    for name in ("clinc150", "gnad_de", "wiki_en_computing", "long"):
        documents, ours = texts(name), TextPipeline(n_jobs=THREADS)
        peer = CountVectorizer(stop_words="english", min_df=2)
        theirs = {"CountVectorizer": timed(partial(peer.fit_transform, documents))[0]}
        race(f"{name}, fit", partial(ours.fit_transform, documents), theirs)
        phrases = TextPipeline(phrases=True, n_jobs=THREADS)
        race(f"{name}, fit with phrases", partial(phrases.fit_transform, documents), theirs)
        some = documents[:: 1 + len(documents) // 1000][: 20 if name == "long" else 200]
        ours, peer = (partial(_one_by_one, model.transform, some) for model in (ours, peer))
        race(f"{name}, {len(some)} texts one by one", ours, {"CountVectorizer": peer})


def _one_by_one(work, documents):
    return [work([document]) for document in documents]
