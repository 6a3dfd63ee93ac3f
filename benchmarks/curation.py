"""How well flags, new themes, splitting and "more like these" follow true labels."""

from collections import Counter
from contextlib import suppress

import numpy as np
import polars as pl

import topicsieve as ts
from benchmarks import cases, corpora
from benchmarks.harness import THREADS

# Corpus: the documents fitted, the labels that the fit never sees, and a corpus of another field.
LATER = {
    "gnad_de": (483, ["Wissenschaft"], "bbc"),
    "thucnews_titles_zh": (4000, ["sports"], "gnad_de"),
    "lenta": (500, ["music"], "gnad_de"),
    "bbcsport": (300, ["athletics"], "reuters"),
    "arxiv_small": (1500, ["cs.IT"], "bbc"),
    "clinc150": (6000, ["lost_luggage", "tire_pressure", "vaccines", "jump_start"], "arxiv_titles"),
    "20ng": (3000, ["rec.sport.baseball", "talk.politics.mideast"], "reuters"),
}
N_ORDINARY, N_NEW = 800, 30
# Corpus: the documents, the labels, and a number of topics that is far too low.
CURATED = {"clinc150": (4000, 40, 8), "thucnews_titles_zh": (4000, 10, 4), "gnad_de": (1028, 9, 4)}


def labelled(corpus):
    texts, labels = cases.draw(corpora.read(corpus), None, seed=2)
    return pl.DataFrame({"text": texts, "label": labels})


def model(n_topics="auto"):
    return ts.TopicModel(n_topics, random_state=0, n_jobs=THREADS)


def next_month():
    print(
        "Flagged: ordinary as fits no topic; an unseen theme and another field as that or unknown."
    )
    totals = Counter()
    for corpus, (n_fitted, unseen, other) in LATER.items():
        rows, is_new = labelled(corpus), pl.col("label").is_in(unseen)
        old, new = rows.filter(~is_new), rows.filter(is_new).group_by("label").head(N_NEW)
        fitted, ordinary = model().fit(old["text"][:n_fitted]), old[n_fitted:][:N_ORDINARY]
        usual = ts.Analysis(fitted, ordinary).news()
        later = pl.concat([ordinary, new.sort("label", maintain_order=True)], how="diagonal")
        table = ts.Analysis(fitted, later).news().documents
        foreign = ts.Analysis(fitted, labelled(other)["text"][:200]).flags
        caught = [
            flags.is_in(["fits no topic", "no known word"]).sum() / len(flags)
            for flags in (table.filter(is_new)["flag"], foreign)
        ]
        themes = table.drop_nulls("new_theme").group_by("new_theme")
        themes = themes.agg(pl.col("label").mode().first(), true=is_new.mean() >= 0.5)
        counts = {
            "true": themes["true"].sum(),
            "false": (~themes["true"]).sum() + len(usual.themes),
            "found": themes.filter("true")["label"].n_unique(),
            "planted": len(unseen),
        }
        totals.update(counts)
        alarms = usual.documents["flag"].eq_missing("fits no topic").mean()
        print(f"{corpus}: {alarms:.1%}, {caught[0]:.0%}, {caught[1]:.0%}; new themes {counts}")
    print(f"New themes in all: {dict(totals)}")


def curated():
    for corpus, (n_documents, n_labels, n_topics) in CURATED.items():
        rows = labelled(corpus)
        kept = rows["label"].unique(maintain_order=True)[:n_labels].to_list()
        rows = rows.filter(pl.col("label").is_in(kept)).head(n_documents).with_row_index("id")
        yield corpus, rows, ts.Analysis(model(n_topics), rows)


def theme_f1(analysis):
    """The mean F1 of the labels, where each topic stands for its commonest one."""
    table = analysis.documents().with_columns(
        guess=pl.col("label").mode().sort().first().over("topic")
    )
    label, guess = table["label"], table["guess"]
    return np.mean([f1(label == name, guess == name) for name in label.unique()])


def f1(truth, found):
    return 2 * (truth & found).sum() / (truth.sum() + found.sum())


def editing():
    for corpus, rows, whole in curated():
        divided = whole
        for topic in range(len(whole.topics())):
            with suppress(ts.InputError):
                divided = divided.split(topic)
        scores = []
        for label in rows["label"].unique(maintain_order=True):
            own = whole.documents().filter(pl.col("topic") >= 0, label=label)["id"]
            found = whole.similar(own[:3].to_list())["id"].to_list()
            scores.append(f1(rows["label"] == label, rows["id"].is_in(found)))
        print(
            f"{corpus}: F1 {theme_f1(whole):.2f}; {theme_f1(divided):.2f} with each split, in "
            f"{len(divided.topics())} parts; {np.mean(scores):.2f} from three examples"
        )


COMPARISONS = [next_month, editing]
