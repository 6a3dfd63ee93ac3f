"""Seeds and codes against a search for their words."""

import re
import warnings
from functools import lru_cache

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

import topicsieve as ts
from benchmarks import cases, corpora
from topicsieve.assignment.assignment import Assignment
from topicsieve.curation.codes import learn_code

# The F1 that a case may lose against a search before that is counted as a loss.
TOLERANCE = 0.02


def f1(truth, found):
    return 2 * (truth & found).sum() / (truth.sum() + found.sum())


@lru_cache(1)
def _counted(texts):
    vectorizer = CountVectorizer(
        stop_words="english", token_pattern=r"(?u)\b[a-zA-Z]{3,}\b", min_df=2, binary=True
    )
    return vectorizer.fit_transform(texts).tocsc(), vectorizer.get_feature_names_out()


def telling_words(texts, truths, n_words=2):
    """Yield, for each theme, its words of highest chi-square and who has one of them."""
    held, vocabulary = _counted(tuple(texts))
    frequencies, n_texts = held.getnnz(axis=0), len(texts)
    for truth in truths:
        excess = held.T @ truth.astype(float) - frequencies * truth.mean()
        best = np.argsort(-excess * abs(excess) / (frequencies * (n_texts - frequencies + 1)))
        columns = best[:n_words]
        yield vocabulary[columns].tolist(), held[:, columns].getnnz(1) > 0


def planted(case, seed):
    texts, themes, rare = cases.plant_rare(*cases.load_whole(case), seed)
    return texts, np.array(themes), rare


def fitted(texts, encoder, seeds=None):
    with warnings.catch_warnings(action="ignore"):
        model = ts.TopicModel(seeds=seeds, encoder=encoder, random_state=0, n_jobs=1)
        return Assignment.fit(model, ts.Corpus(texts), None)


def report_gains(what, searched, ours):
    gains = np.subtract(ours, searched)
    print(
        f"{what}: F1 {np.mean(ours):.3f} against {np.mean(searched):.3f} for a search; "
        f"{(gains < -TOLERANCE).sum()} of {len(gains)} lose more than {TOLERANCE}, "
        f"the worst {gains.min():+.3f}",
        flush=True,
    )


def rare_themes(encoders=("auto", None), names=None, plantings=(0, 1)):
    """Planted themes, given by their two words of highest chi-square, as codes and as seeds."""
    for encoder in encoders:
        searched, coded, seeded = [], [], []
        for case in names or cases.RARE:
            for planting in plantings:
                texts, themes, rare = planted(case, planting)
                truths = [themes == theme for theme in rare]
                words, found = zip(*telling_words(texts, truths), strict=True)
                searched += map(f1, truths, found)
                plain = fitted(texts, encoder)
                for truth, own in zip(truths, words, strict=True):
                    rows = learn_code(plain, ts.Code("Rare", own)).rows
                    coded.append(f1(truth, np.isin(np.arange(len(texts)), rows)))
                held = fitted(texts, encoder, dict(zip(rare, words, strict=True)))
                topics = held.model.seeds_["topic"]
                seeded += [f1(a, held.main == b) for a, b in zip(truths, topics, strict=True)]
            n_own = len(rare) * len(plantings)
            for what, ours in (("codes", coded), ("seeds", seeded)):
                report_gains(f"  {case}, {what}", searched[-n_own:], ours[-n_own:])
        report_gains(f"Codes, encoder {encoder}", searched, coded)
        report_gains(f"Seeds, encoder {encoder}", searched, seeded)


def scams():
    """A seed and a code for what 3% of the reviews speak of."""
    texts = [row["text"] for row in corpora.read("app_reviews")]
    spoken = np.array([bool(re.search("scam|fraud", text.lower())) for text in texts])
    for encoder in ("auto", None):
        held = fitted(texts, encoder, {"scams": ["scam", "fraud"]})
        seeded = np.flatnonzero(held.main == held.model.seeds_["topic"][0])
        coded = learn_code(fitted(texts, encoder), ts.Code("Scams", "scam, fraud")).rows
        for what, rows in (("seed", seeded), ("code", coded)):
            print(
                f"Encoder {encoder}: the {what} takes {len(rows)} reviews, {spoken[rows].sum()} of "
                f"the {spoken.sum()} that speak of a scam"
            )


COMPARISONS = [rare_themes, scams]
