"""The methods record: what was read, how it was cleaned, and how the model was made."""

import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

import polars as pl
from sklearn.base import BaseEstimator

from topicsieve import __version__
from topicsieve.corpus import TextPipeline
from topicsieve.corpus.source import Source
from topicsieve.models.base import TopicEstimator
from topicsieve.models.topic_model import TopicModel
from topicsieve.themes.search import MAX_AUTO_TOPICS

Facts = dict[str, str]

_LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn", "polars")
_LONGEST_SETTING = 200
_PASSAGES, _PASSAGE_WORDS = 3, 10


def title_of(source: Source | None) -> str:
    """Name a corpus by its file, without the folders, which a report should not pass on."""
    if source is None:
        return "The corpus"
    return "Standard input" if source.path == "-" else Path(source.path).name


def input_facts(source: Source | None, n_documents: int) -> Facts:
    """Say where the documents came from."""
    facts = {"Documents": f"{n_documents:,}"}
    if source is not None:
        found = {
            "File": title_of(source),
            "Format": source.format,
            "Sheet": source.sheet,
            "Encoding": source.encoding,
            "Text column": source.text_column,
            "Id column": source.id_column,
        }
        facts |= {name: value for name, value in found.items() if value}
    return facts


def text_facts(pipeline: TextPipeline) -> Facts:
    """Say which words were kept and which removed."""
    n_phrases = len(set(pipeline.phrases_).intersection(pipeline.vocabulary_))
    facts = {
        "Language": ", ".join(pipeline.languages_),
        "Vocabulary": f"{len(pipeline.vocabulary_) - n_phrases:,} words"
        + (f" and {n_phrases:,} phrase{'s' * (n_phrases > 1)}" if n_phrases else ""),
    }
    facts |= {f"Removed ({why})": words for why, words in removed_words(pipeline, 15).items()}
    facts["Settings"] = settings(pipeline)
    return {name: value for name, value in facts.items() if value}


def removed_words(pipeline: TextPipeline, n_words: int) -> Facts:
    """Return the most frequent removed words for each reason."""
    listed = pl.col("word").head(n_words).str.join(", ")
    return dict(pipeline.removed_words_.group_by("reason", maintain_order=True).agg(listed).rows())


def theme_facts(model: TopicEstimator) -> Facts:
    """Say what a search for themes discounted, what it cannot see, and how its seeds fared."""
    if not isinstance(model, TopicModel):
        return {}
    facts = {}
    if model.smallest_visible_ > 1:
        facts["May be missed"] = f"themes of under {model.smallest_visible_} documents"
    if model.n_topics == "auto" and len(model.components_) == MAX_AUTO_TOPICS:
        facts["At the limit"] = (
            f"no more than {MAX_AUTO_TOPICS} topics are chosen from the data, so some may hold "
            "several themes; resize gives more"
        )
    if len(model.copies_):
        facts["Copies"] = (
            f"{len(model.copies_):,} documents with nearly the same known words as another, "
            "which count in the sizes but did not shape the topics"
        )
    for number, passage in enumerate(model.passages_.head(_PASSAGES).to_dicts(), 1):
        words = ", ".join(passage["words"].split(", ")[:_PASSAGE_WORDS])
        facts[f"Repeated passage {number}"] = (
            f"discounted in {passage['documents']:,} documents: {words}"
        )
    for seed in model.seeds_.to_dicts():
        missing = f"; unknown words: {seed['missing_words']}" if seed["missing_words"] else ""
        facts[f"Seed {seed['seed']}"] = (
            f"{'held' if seed['held'] else 'did not hold'}, with {seed['captured']:,} of the "
            f"{seed['with_seed_words']:,} documents that have its words, in a topic of "
            f"{seed['documents']:,}{missing}"
        )
    return facts


def settings(estimator: BaseEstimator) -> str:
    """List an estimator's arguments, but for those that cannot change a result."""
    arguments = estimator.get_params(deep=False)
    return ", ".join(
        f"{name}={_short(value)}"
        for name, value in arguments.items()
        if name not in ("pipeline", "n_jobs", "verbose")
    )


def software_facts() -> Facts:
    """Give the versions on which the results depend."""
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    return {"topicsieve": __version__, "Python": platform.python_version(), "Libraries": libraries}


def _short(value: Any) -> str:
    if callable(value) and hasattr(value, "__qualname__"):
        return str(value.__qualname__)
    text = " ".join(repr(sorted(value) if isinstance(value, set | frozenset) else value).split())
    return text if len(text) <= _LONGEST_SETTING else text[:_LONGEST_SETTING] + "…"
