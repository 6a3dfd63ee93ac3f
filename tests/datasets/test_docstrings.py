from collections import Counter

from topicsieve import datasets


def test_scipy_docstrings_are_unbalanced_prose():
    texts, names, labels = datasets.scipy_docstrings()
    assert len(texts) == len(set(names)) == len(labels) > 1200
    sizes = Counter(labels)
    assert sizes["special"] > 20 * sizes["cluster.vq"] > 0
    assert texts[names.index("signal.butter")].startswith("Butterworth digital and analog filter")
    for markup in (">>>", ":math:", "``", "----", "https://", ".. versionadded"):
        assert sum(markup in text for text in texts) < 5, markup
    assert sum("array API standard" in text for text in texts) < 10
