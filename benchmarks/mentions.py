"""How well the mentions of answers on several subjects are found, and how many real texts get."""

import re

import numpy as np

import topicsieve as ts
from benchmarks import cases, corpora, scoring
from benchmarks.harness import THREADS, texts, timed

JOINTS = [" and ", " plus ", " but ", ", ", "\n", "\n- ", " "]
ENCODERS = [None, "auto"]
# Stands at both ends of each request, to show where `mixed_answers` put its joining words.
EDGE = "\0"


def requests():
    clinc = corpora.read("clinc150")
    yield "hwu", *cases.load_whole("hwu")
    yield "clinc150", [row["text"] for row in clinc], [row["label"] for row in clinc]


def answers(parts, themes, joint=None):
    """Return the mixed answers and their table, optionally with another joint."""
    if joint is None:
        return cases.mixed_answers(parts, themes)
    marked = [EDGE + part.rstrip(".?! ") + EDGE for part in parts]
    joined, truth = cases.mixed_answers(marked, themes)
    return [joint.join(answer.split(EDGE)[1::2]) for answer in joined], truth


def fit(documents, n_topics, encoder=None):
    return ts.TopicModel(n_topics, encoder=encoder, random_state=0, n_jobs=THREADS).fit(documents)


def mixed_answers():
    print("Mention F1 at 20 topics, on hwu and clinc150, and their mean.")
    collections = list(requests())
    for encoder in ENCODERS:
        for joint in [None, *JOINTS]:
            scores = []
            for _, parts, themes in collections:
                documents, truth = answers(parts, themes, joint)
                found = fit(documents, 20, encoder).mentions(documents)
                scores.append(scoring.mention_f1(truth, found).mean())
            figures = " ".join(f"{score:.3f}" for score in [*scores, np.mean(scores)])
            print(f"encoder {encoder}, joined by {joint!r}: {figures}", flush=True)


def version_control():
    documents = texts("jupyter_survey")
    says = np.array([bool(re.search("version.control", text, re.IGNORECASE)) for text in documents])
    print(f'{says.sum()} answers hold "version control".')
    for encoder in ENCODERS:
        model = fit(documents, "auto", encoder)
        found = model.mentions(documents)
        topic = found[says].sum(axis=0).argmax()
        print(
            f'encoder {encoder}: "{model.topic_names_[topic]}", of {model.n_topics_}, is the '
            f"main topic of {model.topic_documents_[topic]}; {found[:, topic].sum()} mention it, "
            f"{found[says, topic].sum()} of them with those words"
        )


def real_texts():
    print("At 20 topics: the documents with 0, 1, 2, ... mentions, and the time beside the fit's.")
    for corpus in ["jupyter_survey", "app_reviews", "cfpb_loan_issues", "bbc", "wiki_schools"]:
        documents = texts(corpus)
        fitting, model = timed(lambda documents=documents: fit(documents, 20))
        finding, found = timed(lambda m=model, documents=documents: m.mentions(documents), 2)
        each = found.sum(axis=1)
        print(f"{corpus}: {np.bincount(each)}, mean {each.mean():.2f}; {finding / fitting:.0%}")


COMPARISONS = [mixed_answers, version_control, real_texts]
