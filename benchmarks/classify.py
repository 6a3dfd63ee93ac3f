"""The classifiers beside a tf-idf SVM and topica's DiscLDA, and the cost of correlations."""

import warnings
from collections import Counter
from functools import partial

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

import topicsieve as ts
from benchmarks import arxiv, cases, corpora
from benchmarks.harness import THREADS, in_own_process, report_speed, texts, timed
from topicsieve.classification.features import tokenise
from topicsieve.classification.linear import balanced_weights, fit_svm

FIELDS = ("cs.CV", "cs.CL", "cs.IT", "cs.GT", "cs.GR", "cs.CE")
OURS = {"random_state": 0, "n_jobs": THREADS}


def _svm():
    return make_pipeline(TfidfVectorizer(sublinear_tf=True), LinearSVC(class_weight="balanced"))


def _with_and_without_encoder():
    return {
        "TopicClassifier": ts.TopicClassifier(**OURS),
        "with the encoder": ts.TopicClassifier(encoder="auto", **OURS),
    }


def _split(corpus):
    """Texts and labels for training and for the test, of the classes with 20 documents or more."""
    rows = corpora.read(corpus)
    sizes = Counter(row["label"] for row in rows)
    return [
        [row[field] for row in rows if row["split"] == part and sizes[row["label"]] >= 20]
        for part in ("train", "test")
        for field in ("text", "label")
    ]


def _first_ten(case):
    """Texts and labels of the first ten documents of each class, and of all the others."""
    seen, first, rest = Counter(), [], []
    for text, label in zip(*cases.load_whole(case), strict=True):
        seen[label] += 1
        (first if seen[label] <= 10 else rest).append((text, label))
    return [list(column) for part in (first, rest) for column in zip(*part, strict=True)]


def _compile():
    ts.TopicClassifier().fit(["apple pie", "pear pie", "fast car", "old car"], [0, 0, 1, 1])


def _calibration_error(confidence, right):
    """The mean gap between confidence and accuracy, over ten equal groups by confidence."""
    groups = np.array_split(np.argsort(confidence), 10)
    return np.mean([abs(confidence[rows].mean() - right[rows].mean()) for rows in groups])


def accuracy():
    """Each corpus's own split. Times are whole fits from raw text."""
    _compile()
    for corpus in ("20ng", "reuters", "arxiv_small", "clinc150"):
        training, labels, test, truth = _split(corpus)
        models = {"SVM": _svm(), "DiscLDA": ts.DiscLDA(**OURS)}
        for name, model in (models | _with_and_without_encoder()).items():
            seconds, _ = timed(partial(model.fit, training, labels))
            probabilities = None if name == "SVM" else model.predict_proba(test)
            predicted = (
                model.predict(test)
                if name == "SVM"
                else model.classes_[probabilities.argmax(axis=1)]
            )
            right, macro = predicted == np.array(truth), f1_score(truth, predicted, average="macro")
            line = f"{corpus}, {name}: accuracy {right.mean():.3f}, macro F1 {macro:.3f}"
            if name != "SVM":
                error = _calibration_error(probabilities.max(axis=1), right)
                line += f", calibration error {error:.3f}"
            print(f"{line}, {seconds:.1f} s", flush=True)


def ten_examples():
    """Macro F1 from the first ten texts of each class, on all the others."""
    for case in ("hwu", "clinc", "bills"):
        training, labels, test, truth = _first_ten(case)
        for name, model in ({"SVM": _svm()} | _with_and_without_encoder()).items():
            seconds, predicted = timed(partial(model.fit(training, labels).predict, test))
            macro, rate = f1_score(truth, predicted, average="macro"), len(predicted) / seconds
            print(f"{case}, {name}: macro F1 {macro:.3f}, {rate:,.0f} texts a second", flush=True)


def several_labels():
    """The test split of nlupp_hotels, and every fifth answer of jupyter_survey."""
    for corpus in ("nlupp_hotels", "jupyter_survey"):
        rows = corpora.read(corpus)
        is_test = np.array(
            [r.get("split", "train" if i % 5 else "test") == "test" for i, r in enumerate(rows)]
        )
        documents = np.array([row["text"] for row in rows], object)
        labels = MultiLabelBinarizer().fit_transform([row["labels"] for row in rows])
        for name, model in (
            {"SVM": OneVsRestClassifier(_svm())} | _with_and_without_encoder()
        ).items():
            model.fit(documents[~is_test].tolist(), labels[~is_test])
            predicted = model.predict(documents[is_test].tolist())
            micro, macro = (
                f1_score(labels[is_test], predicted, average=mean, zero_division=0)
                for mean in ("micro", "macro")
            )
            print(f"{corpus}, {name}: micro F1 {micro:.3f}, macro F1 {macro:.3f}", flush=True)


def few_examples(n_draws=5):
    """Mean accuracy on six arXiv fields, with 45,000 other abstracts as external text."""
    links = arxiv.correlations()
    lda = partial(ts.LDA, 50, **OURS)
    models = {
        "SVM": _svm(),
        "TopicClassifier": ts.TopicClassifier(**OURS),
        "  with correlations": ts.TopicClassifier(correlations=links, **OURS),
        "DiscLDA": ts.DiscLDA(**OURS),
        "RegDiscLDA": ts.DiscLDA(correlations=links, **OURS),
        "LDA features": ts.TopicSVM(lda(), random_state=0),
        "RegLDA features": ts.TopicSVM(lda(correlations=links), random_state=0),
        "  unknown words ignored": ts.TopicSVM(
            lda(correlations=links, unknown_words="ignore"), random_state=0
        ),
    }
    print(f"{'':24}  titles: 20   100  abstracts: 20   100   mean")
    for name, model in models.items():
        scores = np.zeros((2, 2))
        for row, column, seed in np.ndindex(2, 2, n_draws):
            cut = (arxiv.title, str)[row]
            training, labels, test, truth = arxiv.draw(
                dict.fromkeys(FIELDS, (20, 100)[column]), seed
            )
            model.fit(list(map(cut, training)), labels)
            scores[row, column] += model.score(list(map(cut, test)), truth) / n_draws
        print(f"{name:24}", "{:11.3f} {:.3f} {:14.3f} {:.3f}".format(*scores.flat), end="")
        print(f"  {scores.mean():.3f}", flush=True)


def disclda():
    """20 Newsgroups, as the same token lists for both, with 3 topics a class and 3 shared."""
    import topica

    _compile()
    training, labels, test, truth = _split("20ng")
    pipeline = ts.TextPipeline(min_df=1, phrases=False).fit(training)

    def token_lists(documents):
        stream, known = pipeline.stream(documents), len(pipeline.vocabulary_)
        parts = np.split(stream.tokens, stream.document_offsets[1:-1])
        return [[pipeline.vocabulary_[i] for i in part[part < known]] for part in parts]

    pairs = zip(token_lists(training), labels, strict=True)
    training, labels = map(list, zip(*(pair for pair in pairs if pair[0]), strict=True))
    ours, theirs = ts.DiscLDA(3, 3, **OURS), topica.DiscLDA(3, 3)
    our_time, _ = timed(lambda: ours.fit(training, labels), repeats=2)
    their_time, _ = timed(lambda: theirs.fit(training, labels, progress=False))
    report_speed("A fit with the defaults", our_time, "topica", their_time)
    # topica takes long over each prediction, so both are scored on every fifth test document.
    test, truth = token_lists(test[::5]), np.array(truth[::5])
    our_time, our_labels = timed(lambda: ours.predict(test))
    their_time, their_labels = timed(lambda: theirs.predict(test))
    report_speed(f"{len(test):,} predictions", our_time, "topica", their_time)
    ours, theirs = (np.mean(labels == truth) for labels in (our_labels, their_labels))
    print(f"Accuracy: {ours:.3f}; topica: {theirs:.3f}")


def svm():
    """Our one-against-the-rest SVM beside liblinear's: four epochs on the classifier's terms.

    A fit of `TopicClassifier` trains six of them.
    """
    _compile()
    for corpus in ("20ng", "clinc150"):
        training, labels, test, truth = _split(corpus)
        model = ts.TopicClassifier(**OURS).fit(training, labels)
        codes, true_codes = model.classes_.searchsorted(labels), model.classes_.searchsorted(truth)
        terms, scales = model.extractor_.terms, model.ensemble_.scales
        features, test_features = (
            terms.scale(terms.transform(tokenise(model.pipeline_, ts.Corpus(part))), scales)
            for part in (training, test)
        )
        rng, weights = np.random.default_rng(0), balanced_weights(codes)
        our_time, ours = timed(partial(fit_svm, features, codes, weights, rng, C=1.2, max_iter=4))
        theirs = LinearSVC(C=1.2, max_iter=4, tol=0.1, class_weight="balanced", dual=True)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            their_time, _ = timed(partial(theirs.fit, features, codes))
        report_speed(f"One SVM on {corpus}", our_time, "LinearSVC", their_time)
        ours, theirs = (
            np.mean(one.decision_function(test_features).argmax(axis=1) == true_codes)
            for one in (ours, theirs)
        )
        print(f"Accuracy: {ours:.3f}; LinearSVC: {theirs:.3f}")


def _build_correlations(window):
    ts.WordCorrelations(window=window).fit(texts("arxiv_cs")[:100])
    links = ts.WordCorrelations(window=window, n_jobs=THREADS)
    seconds, _ = timed(lambda: links.fit(texts("arxiv_cs")))
    return seconds, len(links.vocabulary_), links.matrix_.nnz // 2


def correlations():
    """All of arxiv_cs, from raw text. The memory is the whole process's peak."""
    for window in (None, 10):
        (seconds, n_words, n_pairs), peak = in_own_process(_build_correlations, window)
        print(
            f"window={window}: {n_words:,} words, {n_pairs:,} pairs, {seconds:.1f} s, {peak:.2f} GB"
        )


COMPARISONS = [
    accuracy,
    ten_examples,
    several_labels,
    few_examples,
    disclda,
    svm,
    correlations,
]
