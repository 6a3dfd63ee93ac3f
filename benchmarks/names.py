"""Default names: the names themselves to be read, how well they cover their topics, their cost."""

import re

import numpy as np

import topicsieve as ts
from benchmarks.harness import THREADS, texts, timed
from topicsieve.models import topic_model

JUDGED = ["app_reviews", "cfpb_loan_issues", "bills117"]
# Corpus: the documents fitted.
OTHERS = {"clinc150": 5000, "bbcsport": 737, "wiki_schools": 1500, "massive_es": 5000,
          "gnad_de": 1028, "ttc3600_tr": 3600, "massive_ja": 5000, "ynat_ko": 5000,
          "thucnews_titles_zh": 5000}  # fmt: skip


def drawn(corpus, n_documents):
    rows = np.random.default_rng(0).permutation(len(texts(corpus)))[:n_documents]
    return [texts(corpus)[row] for row in rows]


def show(corpus, documents, encoder, seed=0):
    """Print each name, and the share of its topic's documents that hold a word of it."""
    model = ts.TopicModel(encoder=encoder, random_state=seed, n_jobs=THREADS).fit(documents)
    topics, lowered = model.assign(documents), np.array([d.lower() for d in documents], object)
    print(f"\n{corpus}, encoder={encoder}, seed {seed}")
    for topic, name, size, words in model.topics(8)["topic", "name", "documents", "words"].rows():
        stems = [w.removesuffix("s")[:6] for w in re.findall(r"\w+", name.lower())]
        stems = [stem for stem in stems if stem not in model.pipeline_.stop_words_]
        held = np.mean([any(stem in text for stem in stems) for text in lowered[topics == topic]])
        print(f"{size:5} {held:4.0%}  {name:45} {words}")


def judged():
    for corpus in JUDGED:
        for seed in (0, 1):
            show(corpus, texts(corpus), "auto", seed)


def words_alone():
    for corpus in JUDGED:
        show(corpus, texts(corpus), None)
    for corpus, n_documents in OTHERS.items():
        show(corpus, drawn(corpus, n_documents), None)


def cost():
    gather, spent = topic_model.gather_phrases, []

    def timed_gather(*arguments):
        seconds, phrases = timed(lambda: gather(*arguments))
        spent.append(seconds)
        return phrases

    topic_model.gather_phrases = timed_gather
    try:
        for corpus in ["app_reviews", "bbc", "hwu64", "bills117", "reuters", "massive_ja"]:
            model = ts.TopicModel(random_state=0, n_jobs=THREADS)
            fit, _ = timed(lambda: model.fit(texts(corpus)), 2)  # noqa: B023
            inner = model.subtopic_of_inner_
            naming, names = timed(lambda: model._namer.subtopics(inner, None, model.topic_names_))  # noqa: B023
            print(
                f"{corpus}: gathering is {min(spent[-2:]) / fit:.0%} of a fit of {fit:.1f} s; "
                f"{len(names)} subtopics are named in {naming:.2f} s"
            )
    finally:
        topic_model.gather_phrases = gather


COMPARISONS = [judged, words_alone, cost]
