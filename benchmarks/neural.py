"""Raw text to topics beside BERTopic.

BERTopic needs an environment of its own. Name that environment's Python in BERTOPIC_PYTHON.
"""

import json
import os
import subprocess

import topicsieve as ts
from benchmarks.harness import THREADS, report_speed, timed, yardstick

# Its imports and the loading of its encoder are not timed. Outliers are assigned by embedding.
_PEER = """
import json, sys, time
from bertopic import BERTopic
from sentence_transformers import SentenceTransformer

texts, n_topics = json.load(sys.stdin)
encoder = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
start = time.perf_counter()
vectors = encoder.encode(texts)
model = BERTopic(embedding_model=encoder, nr_topics=n_topics + 1)
topics, _ = model.fit_transform(texts, vectors)
topics = model.reduce_outliers(texts, topics, strategy="embeddings", embeddings=vectors)
print(json.dumps([time.perf_counter() - start, [int(topic) for topic in topics]]))
"""


def bertopic():
    if not (python := os.environ.get("BERTOPIC_PYTHON")):
        print("Skipped: set BERTOPIC_PYTHON to a Python that has bertopic.")
        return
    texts, themes = yardstick().load_case("reuters10")
    model = ts.TopicModel(20, random_state=0, n_jobs=THREADS).fit(texts[:500])
    ours, shares = timed(lambda: model.fit_transform(texts))
    output = subprocess.check_output(
        [python, "-c", _PEER], input=json.dumps([texts, 20]), text=True
    )
    theirs, topics = json.loads(output.splitlines()[-1])
    report_speed("reuters10, raw text to 20 topics", ours, "BERTopic", theirs)
    for name, found in (("ours", shares.argmax(axis=1)), ("BERTopic", topics)):
        print(f"Theme F1, {name}: {yardstick().theme_f1(themes, found).mean():.2f}")


COMPARISONS = [bertopic]
