"""Counting words, and fitting each model and each regularizer."""

import time
import warnings
from functools import cache, partial

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import NMF
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.utils.extmath import randomized_svd

import topicsieve as ts
from benchmarks.harness import THREADS, timed
from benchmarks.samplers import token_lists, tomotopy_model
from benchmarks.sweep.inputs import COUNT_FILES, OURS, matrix, race, table, texts
from topicsieve import regularizers as terms
from topicsieve.engine.gibbs import GibbsChain

PASSES = 6


@cache
def links():
    return ts.WordCorrelations(n_jobs=THREADS).fit(texts("wiki_en_computing"))


def svm(*, calibrated):
    model = LinearSVC(class_weight="balanced")
    model = CalibratedClassifierCV(model, cv=5, ensemble=False) if calibrated else model
    return make_pipeline(TfidfVectorizer(sublinear_tf=True), model)


def _per_pass(model, documents, first=2, passes=PASSES):
    """The mean time of a pass or sweep after the first few, by a score that reads the clock."""
    clock = {"clock": lambda _: time.perf_counter()}
    with warnings.catch_warnings(action="ignore"):
        model.set_params(max_iter=first + passes, tol=0, scores=clock, **OURS).fit(documents)
    return float(np.median(np.diff(model.history_["clock"][first - 1 :])))


def _bigartm_pass(counts, n_topics, regularizers=()):
    from benchmarks import bigartm

    names = ["@default_class"] * counts.shape[1]
    peer, batches = bigartm.model_for(counts, names, n_topics, regularizers)
    return timed(lambda: peer.fit_offline(batches, 1), 2 if n_topics < 1000 else 1)[0]


def tokenising():
    """Each side's defaults, with English stop words and min_df=2 for the peer as for us."""
    for name in ("clinc150", "gnad_de", "wiki_en_computing", "long"):
        documents, ours = texts(name), ts.TextPipeline(n_jobs=THREADS)
        peer = CountVectorizer(stop_words="english", min_df=2)
        theirs = {"CountVectorizer": timed(partial(peer.fit_transform, documents))[0]}
        race(f"{name}, fit", partial(ours.fit_transform, documents), theirs)
        phrases = ts.TextPipeline(phrases=True, n_jobs=THREADS)
        race(f"{name}, fit with phrases", partial(phrases.fit_transform, documents), theirs)
        some = documents[:: 1 + len(documents) // 1000][: 20 if name == "long" else 200]
        ours, peer = (partial(_one_by_one, model.transform, some) for model in (ours, peer))
        race(f"{name}, {len(some)} texts one by one", ours, {"CountVectorizer": peer})


def _one_by_one(work, documents):
    return [work([document]) for document in documents]


def em():
    """A pass with ten updates of each document."""
    cases = {"kos": (5, 100, 1000), "clinc150": (5, 100, 1000), "long": (5, 100)}
    for name, sizes in cases.items():
        for n_topics in sizes:
            counts = matrix(name)
            peers = {"BigARTM": _bigartm_pass(counts, n_topics)}
            for model in (ts.ARTM, ts.LDA) if n_topics == 100 else (ts.ARTM,):
                ours = _per_pass(model(n_topics, doc_iter=10), counts)
                race(f"{name}, {model.__name__}, {n_topics} topics", ours, peers)


def gibbs():
    """Ten sweeps after ten from a random start, with the same fixed priors for all."""
    import topica

    cases = {"kos": (5, 100, 200, 1000), "clinc150": (100,), "long": (100,), "small kos": (20,)}
    for name, sizes in cases.items():
        # So few tokens make one block, which one thread samples exactly.
        counts = matrix("kos")[::8] if name == "small kos" else matrix(name)
        corpus = topica.Corpus.from_documents(token_lists(counts))
        for n_topics in sizes:
            chain = GibbsChain(counts, n_topics, np.random.default_rng(0), n_jobs=THREADS)
            sweep = partial(chain.sweep, np.full(n_topics, 5 / n_topics), 0.01)
            tomotopy = tomotopy_model(counts, k=n_topics, alpha=5 / n_topics)
            tomotopy.optim_interval = 0

            def sparse_lda(sweeps, n_topics=n_topics, corpus=corpus):
                model = topica.LDA(n_topics, alpha_sum=5, num_threads=THREADS, optimize_interval=0)
                once = {"num_samples": 1, "sample_interval": 1, "keep_theta_draws": False}
                return timed(lambda: model.fit(corpus, iters=sweeps, progress=False, **once))[0]

            with warnings.catch_warnings(action="ignore"):
                theirs = [timed(partial(tomotopy.train, 10, workers=THREADS))[0] for _ in range(2)]
                peers = {"tomotopy": theirs[1], "topica": sparse_lda(20) - sparse_lda(10)}
            ours = [timed(lambda s=sweep: [s() for _ in range(10)])[0] for _ in range(2)]
            race(f"{name}, {n_topics} topics", ours[1], peers)


def regularizers():
    """A pass over ap with 100 topics. BigARTM has no match for some, and then runs without."""
    from benchmarks.bigartm import artm, coherence_regularizer

    counts, words = matrix("ap"), ts.Corpus.read(COUNT_FILES["ap"]).vocabulary
    labels = [[str(row % 10)] for row in range(counts.shape[0])]
    corpus = ts.Corpus(counts, vocabulary=words)
    plain = {"BigARTM, plain": _bigartm_pass(counts, 100)}
    cases = [
        (terms.SmoothPhi(), artm.SmoothSparsePhiRegularizer(tau=0.01)),
        (terms.SparsePhi(), artm.SmoothSparsePhiRegularizer(tau=-0.001)),
        (terms.SmoothTheta(), artm.SmoothSparseThetaRegularizer(tau=0.1)),
        (terms.SparseTheta(), artm.SmoothSparseThetaRegularizer(tau=-0.01)),
        (terms.Decorrelate(), artm.DecorrelatorPhiRegularizer(tau=1e3)),
        (terms.SelectTopics(), None),
        (terms.TopicPrior(), None),
        (terms.TopicPriorSampled(), None),
        (terms.TopicSizes(np.ones(100)), None),
        (terms.CapacityAlpha(), None),
        (terms.LearnedAlpha(), None),
        (terms.RescaleTopics(strength=0.1), None),
        (terms.QuadraticPrior(links()), coherence_regularizer(counts, links().align(words))),
        (terms.LabelRegularization(), None),
    ]
    start = ts.ARTM(100, max_iter=3, **OURS).fit(corpus).components_
    race("None", _per_pass(ts.ARTM(100, init=start), corpus), plain)
    for ours, theirs in cases:
        model, documents = ts.ARTM(100, [ours], init=start), corpus
        if isinstance(ours, terms.LabelRegularization):
            model = ts.ARTM(100, [ours])
            documents = ts.Corpus(counts, vocabulary=words, modalities={"labels": labels})
        peers = plain if theirs is None else {"BigARTM": _bigartm_pass(counts, 100, [theirs])}
        race(type(ours).__name__, _per_pass(model, documents), peers)


def themes():
    """Whole fits from raw text. NMF is the quickest of the usual ways, though it finds less."""
    ts.TopicModel(5, **OURS).fit(texts("clinc150")[:2000])
    cases = [("gnad_de", 5), ("gnad_de", 20), ("wiki_en_computing", 20), ("long", 5)]
    with warnings.catch_warnings(action="ignore"):
        for name, n_topics in [*cases, ("clinc150", 20)]:
            ours = timed(partial(ts.TopicModel(n_topics, **OURS).fit, texts(name)))[0]
            weights = TfidfVectorizer(sublinear_tf=True, min_df=2)
            peer = make_pipeline(weights, NMF(n_topics, init="nndsvda"))
            race(f"{name}, {n_topics} topics", ours, {"NMF": partial(peer.fit, texts(name))})
        # NMF would take minutes.
        many = timed(partial(ts.TopicModel(1000, **OURS).fit, texts("clinc150")))[0]
        race("clinc150, 1000 topics", many, {"our 20 topics": ours})


def classifiers():
    """Whole fits from raw text. For calibrated probabilities, the SVM too must cross-validate."""
    ts.TopicClassifier().fit(["apple pie pie", "pear pie", "fast car", "old car"], [0, 0, 1, 1])
    for name, step in (("gnad_de", 1), ("wiki_schools", 2), ("bbc", 1), ("clinc150", 3)):
        labelled = (
            table(name).drop_nulls("label").filter(pl.len().over("label") >= 30).gather_every(step)
        )
        data = labelled["text"].to_list(), labelled["label"].to_list()
        with warnings.catch_warnings(action="ignore"):
            peers = {"calibrated SVM": timed(partial(svm(calibrated=True).fit, *data))[0]}
        for model in (ts.DiscLDA(**OURS), ts.TopicClassifier(**OURS)):
            what = f"{name}, {len(labelled):,} texts, {type(model).__name__}"
            race(what, timed(partial(model.fit, *data))[0], peers)


def correlations():
    """The peer is the usual recipe: scikit-learn's counts, SciPy's product, PMI and an SVD."""

    def recipe(documents):
        words = CountVectorizer(stop_words="english", min_df=2, max_features=20_000, binary=True)
        present = words.fit_transform(documents).astype(np.float32)
        pairs, alone = sparse.coo_matrix(present.T @ present), present.sum(axis=0).A1
        pmi = np.log(pairs.data * len(documents) / (alone[pairs.row] * alone[pairs.col]))
        pairs.data = np.where((pairs.data > 1) & (pmi > 0), pmi, 0)
        pairs.eliminate_zeros()
        return randomized_svd(pairs.tocsr(), 100, n_iter=2)

    for name, step in (("clinc150", 1), ("gnad_de", 2)):
        documents = texts(name)[::step]
        ours = partial(ts.WordCorrelations(n_jobs=THREADS).fit, documents)
        race(name, ours, {"SciPy": timed(partial(recipe, documents))[0]})
