"""Raw text to counts, and reading files, beside scikit-learn, gensim, BigARTM and pandas."""

import contextlib
import tempfile
from pathlib import Path

from sklearn.feature_extraction.text import CountVectorizer

from benchmarks.harness import SHARED, THREADS, report_speed, texts, timed
from topicsieve import Corpus, TextPipeline

FORMATS = SHARED / "formats"
REPEATS = 3


def counting():
    """Each side's defaults, with English stop words and min_df=2 for the peer as for us."""
    for name in ("20ng", "reuters", "clinc150"):
        documents = texts(name)
        peer = CountVectorizer(stop_words="english", min_df=2)
        theirs = timed(lambda peer=peer, d=documents: peer.fit_transform(d), 2)[0]
        for label, phrases in (("defaults", "auto"), ("phrases=True", True)):
            pipeline = TextPipeline(phrases=phrases, n_jobs=THREADS)
            ours = timed(lambda p=pipeline, d=documents: p.fit_transform(d), REPEATS)[0]
            report_speed(f"{name} to counts, {label}", ours, "CountVectorizer", theirs)


def one_document():
    """A thousand calls with one text each, so seconds read as milliseconds a call."""
    for name in ("reuters", "clinc150"):
        documents = texts(name)
        ours, theirs = (
            timed(lambda m=model, d=documents: [m.transform([text]) for text in d[:1000]], 3)[0]
            for model in (TextPipeline().fit(documents), CountVectorizer().fit(documents))
        )
        report_speed(f"1,000 single texts of {name}", ours, "CountVectorizer", theirs)


def count_formats():
    """From the file to a sparse matrix for gensim, and to its batches for BigARTM."""
    import artm
    from gensim.corpora import BleiCorpus, MmCorpus, UciCorpus
    from gensim.matutils import corpus2csc
    from scipy.io import mmwrite

    def ours(path):
        return timed(lambda: TextPipeline().fit_transform(Corpus.read(path)), REPEATS)[0]

    def gensim(reader, *paths):
        return timed(lambda: corpus2csc(reader(*map(str, paths))), REPEATS)[0]

    def bigartm(path, **options):
        def parse():
            artm.BatchVectorizer(
                data_path=str(path), target_folder=tempfile.mkdtemp(dir="."), **options
            )

        return timed(parse, REPEATS)[0]

    kos, ap = FORMATS / "uci_kos/docword.kos.txt", FORMATS / "ldac_ap/ap.dat"
    lenta = FORMATS / "topicnet/lenta_ru.vw.txt"
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        matrix = Path(folder) / "kos.mtx"
        mmwrite(matrix, TextPipeline().fit_transform(Corpus.read(kos)))
        vocabulary = kos.with_name("vocab.kos.txt")
        report_speed("UCI, KOS", ours(kos), "gensim", gensim(UciCorpus, kos, vocabulary))
        theirs = bigartm(kos.parent, data_format="bow_uci", collection_name="kos")
        report_speed("UCI, KOS", ours(kos), "BigARTM", theirs)
        report_speed("Matrix Market, KOS", ours(matrix), "gensim", gensim(MmCorpus, matrix))
        report_speed("LDA-C, AP", ours(ap), "gensim", gensim(BleiCorpus, ap))
        theirs = bigartm(lenta, data_format="vowpal_wabbit")
        report_speed("Vowpal Wabbit, Lenta", ours(lenta), "BigARTM", theirs)


def tables():
    """pandas is told the dialect and the encoding, which we have to find."""
    import pandas as pd

    with tempfile.TemporaryDirectory() as folder:
        for name in ("reuters", "clinc150"):
            table = Corpus.read(SHARED / f"corpora/{name}.jsonl.gz").table
            path = Path(folder) / name
            table.write_csv(path.with_suffix(".csv"))
            table.write_ndjson(path.with_suffix(".jsonl"))
            frame = pd.DataFrame(table.to_dict(as_series=False))
            frame = frame.replace(r"[\x00-\x08\x0b-\x1f]", " ", regex=True)  # XML forbids them.
            frame.to_excel(path.with_suffix(".xlsx"), index=False)
            for suffix, peer in (
                (".csv", pd.read_csv),
                (".jsonl", lambda file: pd.read_json(file, lines=True)),
                (".xlsx", pd.read_excel),
            ):
                file = path.with_suffix(suffix)
                ours = timed(lambda file=file: Corpus.read(file), REPEATS)[0]
                theirs = timed(lambda peer=peer, file=file: peer(file), 2)[0]
                report_speed(file.name, ours, "pandas", theirs)


COMPARISONS = [counting, one_document, count_formats, tables]
