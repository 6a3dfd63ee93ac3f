"""Coherence against gensim's CoherenceModel: speed, and agreement where the two must agree."""

from functools import cache

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

import topicsieve as ts
from benchmarks import harness

GENSIM_NAMES = {"npmi": "c_npmi", "umass": "u_mass", "c_v": "c_v"}
WINDOWS = {"npmi": 10, "umass": None, "c_v": 110}


@cache
def _case(corpus, n_topics):
    """Return token lists, gensim's dictionary of them, and the ten top words of each topic."""
    from gensim.corpora import Dictionary

    split = CountVectorizer(
        stop_words="english", token_pattern=r"\b[a-zA-Z]{3,}\b"
    ).build_analyzer()
    tokens = [split(text) for text in harness.texts(corpus)]
    model = ts.LDA(n_topics, pipeline=ts.TextPipeline(min_df=5), max_iter=20, random_state=0)
    words = np.array(model.fit(tokens).vocabulary_)
    tops = [words[np.argsort(-row)[:10]].tolist() for row in model.components_]
    return tokens, Dictionary(tokens), tops


def _ours(measure, tops, tokens):
    settings = {"epsilon": 1e-12} if measure == "npmi" else {}
    score = getattr(ts.scores, measure)
    return score(tops, tokens, window=WINDOWS[measure], n_jobs=harness.THREADS, **settings)


def _gensim(measure, tops, tokens, dictionary):
    from gensim.models import CoherenceModel

    return CoherenceModel(
        topics=tops,
        texts=tokens,
        dictionary=dictionary,
        coherence=GENSIM_NAMES[measure],
        topn=10,
        processes=harness.THREADS,
    ).get_coherence_per_topic()


def _compare(measure, corpus, n_topics):
    tokens, dictionary, tops = _case(corpus, n_topics)
    ours, score = harness.timed(lambda: _ours(measure, tops, tokens), repeats=3)
    theirs, values = harness.timed(lambda: _gensim(measure, tops, tokens, dictionary))
    harness.report_speed(f"{measure}, {corpus}, {n_topics} topics", ours, "gensim", theirs)
    print(f"  values: {score:.4f} and {np.mean(values):.4f}")


def npmi():
    """Both start from token lists. gensim's dictionary is built outside the time."""
    _compare("npmi", "bbc", 20)
    _compare("npmi", "20ng", 100)


def other_measures():
    _compare("umass", "20ng", 100)
    _compare("c_v", "bbc", 20)


def agreement():
    """gensim forgets a word when one of its copies leaves the window, so repeats are removed."""
    tokens, dictionary, tops = _case("bbcsport", 10)
    tokens = [list(dict.fromkeys(document)) for document in tokens]
    for measure in GENSIM_NAMES:
        ours, theirs = _ours(measure, tops, tokens), _gensim(measure, tops, tokens, dictionary)
        print(f"{measure}: topics differ by at most {np.abs(ours.per_topic - theirs).max():.1e}")
        np.testing.assert_allclose(ours.per_topic, theirs, atol=1e-6)


COMPARISONS = [npmi, other_measures, agreement]
