"""Applying and scoring fitted models."""

import tempfile
import warnings
from functools import cache, partial

import numpy as np
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline

import topicsieve as ts
from benchmarks.harness import THREADS, timed
from benchmarks.samplers import token_lists
from benchmarks.sweep.fitting import links, svm
from benchmarks.sweep.inputs import OURS, matrix, race, table


@cache
def _split(name):
    """Training texts and labels, and other texts. The articles are cut to 200 words or so."""
    rows = table(name).drop_nulls("label")
    documents = rows["text"].str.head(1400).to_list()
    step = 5 if name == "clinc150" else 2
    return documents[::step], rows["label"].to_list()[::step], documents[1::step]


@cache
def _models(name):
    """Every kind of model, as loaded from its file."""
    lda = partial(ts.LDA, 100, max_iter=5, **OURS)
    classifier = partial(ts.TopicClassifier, cv=2, **OURS)
    models = {
        "ARTM": ts.ARTM(100, max_iter=5, **OURS),
        "LDA by Gibbs": lda(inference="gibbs", em_passes=2),
        "RegLDA": lda(correlations=links()),
        "TopicModel": ts.TopicModel(20, **OURS),
        "DiscLDA": ts.DiscLDA(**OURS),
        "TopicClassifier": classifier(unknown_words="ignore"),
        "TopicClassifier, sentences": classifier(unknown_words="sentences"),
        "TopicClassifier, neighbours": classifier(
            correlations=links(), v=0, unknown_words="neighbours"
        ),
    }
    training, labels, _ = _split(name)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        for title, model in models.items():
            model.fit(training, labels if hasattr(model, "predict") else None).save(f"{folder}/m")
            models[title] = ts.load(f"{folder}/m")
    return models


@cache
def _peers(name):
    """scikit-learn's LDA and SVM, and tomotopy's LDA after CountVectorizer's tokeniser."""
    import tomotopy

    training, labels, _ = _split(name)
    vectorizer = CountVectorizer(stop_words="english")
    split, sampler = vectorizer.build_analyzer(), tomotopy.LDAModel(k=100)
    for words in filter(None, map(split, training)):
        sampler.add_doc(words)
    sampler.train(10, workers=1)

    def infer(documents):
        made = [sampler.make_doc(split(text) or ["-"]) for text in documents]
        return sampler.infer(made, iterations=20, workers=THREADS if len(made) > 1 else 1)

    lda = make_pipeline(vectorizer, LatentDirichletAllocation(100, max_iter=1)).fit(training)
    return lda, infer, svm(calibrated=False).fit(training, labels)


def _race_models(name, what, use, scale=1):
    """``use(apply)`` is the work to time. The peers' times are multiplied by ``scale``."""
    lda, infer, classifier = _peers(name)

    def theirs(apply):
        with warnings.catch_warnings(action="ignore"):
            return timed(lambda: use(apply, peer=True), 2)[0] * scale

    topics = {"scikit-learn": theirs(lda.transform), "tomotopy": theirs(infer)}
    labels = {"SVM": theirs(classifier.predict)}
    for title, model in _models(name).items():
        apply = getattr(model, "predict", model.transform)
        apply(_split(name)[2][:3])
        peers = labels if hasattr(model, "predict") else topics
        yield f"{name}, {what}, {title}", apply, peers


def one_document():
    """The mean of 200 raw texts, each through a loaded model on its own."""
    for name in ("clinc150", "wiki_schools"):
        new = _split(name)[2][:200]

        def use(apply, new=new, peer=False):
            return [apply([text]) for text in new]

        for what, apply, peers in _race_models(name, "one text", use, 1 / len(new)):
            race(what, timed(partial(use, apply), 2)[0] / len(new), peers)


def many_documents():
    """100,000 raw texts of ten words, and 10,000 of 200. The peers' times are for a tenth, x 10."""
    for name, size in (("clinc150", 100_000), ("wiki_schools", 10_000)):
        new = np.resize(np.array(_split(name)[2], object), size).tolist()

        def use(apply, new=new, peer=False):
            return apply(new[: len(new) // 10] if peer else new)

        for what, apply, peers in _race_models(name, f"{size:,} texts", use, 10):
            race(what, timed(partial(use, apply))[0], peers)


def scores():
    """Coherence from ap's token lists, and perplexity from its counts."""
    import tomotopy.coherence
    import topica

    counts = matrix("ap")
    tokens = token_lists(counts)
    for n_topics in (5, 1000):
        # After fewer passes the topics still share their top words, which flatters coherence.
        model = ts.LDA(n_topics, max_iter=20, **OURS).fit(counts)
        topics = model.components_
        tops = np.argsort(-topics, axis=1)[:, :10].astype(str).tolist()

        def by_tomotopy(measure, tops=tops):
            reference = tomotopy.LDAModel()
            for document in tokens:
                reference.add_doc(document)
            reference.train(0, workers=1)
            words = {word for top in tops for word in top}
            finder = tomotopy.coherence.Coherence(reference, coherence=measure, targets=words)
            return [finder.get_score(words=top) for top in tops]

        for score, measure, window in (
            (ts.scores.umass, "u_mass", None),
            (ts.scores.npmi, "c_npmi", 10),
            (ts.scores.c_v, "c_v", 110),
        ):
            peers = {"topica": partial(topica.coherence, tops, tokens, coherence_type=measure)}
            if n_topics == 5:  # It counts every pair of the words of all topics.
                peers["tomotopy"] = partial(by_tomotopy, measure)
            ours = partial(score, tops, tokens, window=window, n_jobs=THREADS)
            race(f"{score.__name__}, {n_topics} topics", ours, peers)

        peer = LatentDirichletAllocation(n_topics, max_iter=0).fit(counts[:5])
        peer.components_ = peer.exp_dirichlet_component_ = topics.astype(float) + 1e-9
        ours = partial(ts.scores.perplexity, model, counts[:300], n_jobs=THREADS)
        theirs = {"scikit-learn": partial(peer.score, counts[:300])}
        race(f"perplexity, {n_topics} topics", ours, theirs)
