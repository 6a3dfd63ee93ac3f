"""Real collections in other languages give topics that follow their sections."""

import numpy as np
import pytest

import topicsieve as ts
from benchmarks import cases, corpora


@pytest.mark.parametrize(
    ("name", "n_documents", "purity"),
    [("gnad_de", 1000, 0.55), ("thucnews_titles_zh", 3000, 0.4), ("lenta", 1100, 0.95)],
)
def test_topics_follow_the_sections_and_are_named_by_words(shared, name, n_documents, purity):
    texts, labels = (part[:n_documents] for part in cases.draw(corpora.read(name), None))
    analysis = ts.Analysis(ts.TopicModel(20, random_state=0), texts)
    sections = analysis.documents().select("topic", label=np.array(labels))
    commonest = sections.group_by("topic", "label").len().group_by("topic").max()["len"]
    assert commonest.sum() > purity * len(texts)
    words = analysis.topics()["name"].str.extract_all(r"\w+").explode()
    assert words.str.len_chars().median() <= (3 if name.endswith("zh") else 12)
