"""Tickets with secrets planted in them, and the search for those in a saved model."""

import io
import json
import re
import zipfile

import numpy as np

import topicsieve as ts

THEMES = {
    "billing": "invoice refund charge payment price receipt amount billed credit overdue",
    "login": "password account locked reset login username access expired security code",
    "delivery": "parcel courier tracking delivery shipped late address package box driver",
}
ONCE = ["zorblaxian", "hunter2secret", "passwqx77", "quißelmann"]
IN_COPIES = ["marglewitz", "weißhaupt"]
REPEATED = "vandersnoot"
DROPPED = ["Oyelaran", "Kowalczyk Brandtner", "Großkopf"]
MASKED = ["4111111111111111", "212-555-0142", "jo.fenwick@example.org"]
SECRETS = [
    *ONCE, *IN_COPIES, REPEATED, *MASKED, "fenwick", "0142", "weisshaupt", "quisselmann",
    "oyelaran", "kowalczyk", "brandtner", "großkopf", "grosskopf",
]  # fmt: skip
HASH = re.compile("#[0-9a-f]{16}")


def tickets():
    rng = np.random.default_rng(0)
    labels = list(THEMES) * 60
    texts = [" the ".join(rng.choice(THEMES[label].split(), 9)) + "." for label in labels]
    for row, secret in enumerate([*ONCE, *MASKED]):
        texts[row] += f" It is {secret}."
    texts[10] += f" {REPEATED}" * 60
    texts[11] = texts[14] = f"{texts[11]} Not {IN_COPIES[0]}, but {IN_COPIES[1]}."
    for row in range(20, 50):
        texts[row] += f" Ask {DROPPED[row % 3]}."
    return texts, labels


TEXTS, LABELS = tickets()
TOKENS = [re.findall(r"\w+", text.lower()) for text in TEXTS]
NEW = [*TEXTS[:50], "Zorblaxians, passwqx77 and OYELARAN", "Grosskopf marglewitz", "kowalczyk", ""]


def pipeline(**settings):
    return ts.TextPipeline(drop_words=DROPPED, **settings)


def links():
    return ts.WordCorrelations(pipeline=pipeline(min_df=1), window=5, min_count=1).fit(TEXTS)


def leaked(path, secrets=SECRETS):
    """Search the bytes, the decoded JSON and every array, also for a secret's first letters."""
    found = [path.read_bytes().decode(errors="ignore")]
    with zipfile.ZipFile(path) as archive:
        found.append(json.dumps(json.loads(archive.read("contents.json")), ensure_ascii=False))
        for name in archive.namelist()[1:]:
            assert np.load(io.BytesIO(archive.read(name))).dtype.kind in "biuf"
    text = re.sub(r"#[0-9a-f]{16}-[0-9a-f]{8}", "", "".join(found).lower())
    words = set(re.findall(r"[^\W_]+", found[1].lower()))
    starts = {secret[:5] for secret in secrets if secret.isalpha()}
    return [s for s in secrets if s in words or (len(s) > 6 and s in text)] + sorted(starts & words)


def reloaded(model, path):
    model.save(path)
    return ts.load(path)


def outputs(model, documents):
    names = ("transform", "predict_proba", "decision_function")
    return [getattr(model, name)(documents) for name in names if hasattr(model, name)]


def assert_same_outputs(first, second, documents):
    for one, other in zip(outputs(first, documents), outputs(second, documents), strict=True):
        np.testing.assert_array_equal(one, other)
