"""The methods record: what was read, how it was cleaned, and how the model was made.

The record is part of the report, so it has no folder, address, private number or rare word.
"""

import os
import platform
import re
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from importlib.metadata import version
from pathlib import PureWindowsPath
from typing import Any

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator

from topicsieve import __version__
from topicsieve.assignment.assignment import Assignment
from topicsieve.assignment.totals import Totals
from topicsieve.corpus import TextPipeline
from topicsieve.curation.edits import Edit, single_steps
from topicsieve.models.base import TopicEstimator
from topicsieve.models.topic_model import TopicModel
from topicsieve.readers.source import Source, file_name
from topicsieve.tables.quoting import counted, mask_list
from topicsieve.tables.topics import N_WORDS
from topicsieve.text.masking import mask
from topicsieve.themes.tuning import MAX_AUTO_TOPICS

Facts = dict[str, str]

_LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn", "polars")
_LONGEST_SETTING = 200  # In characters.
_PASSAGES, _PASSAGE_WORDS = 3, 10  # Repeated passages that are listed, and the words of each.
_REMOVED_WORDS = 15  # Listed for each reason.
# A removed word is listed only if this many documents hold it. Those of fewer, even after a reply
# has quoted a message, are often names and passwords.
_LEAST_DOCUMENTS_LISTED = 5
# A path is absolute, starts with a dot or has two separators. One alone may be a model's name.
_PATH = re.compile(r"[/\\~]|\.\.?[/\\]|[A-Za-z]:[/\\]|.*[/\\].*[/\\]")
_DEFINITIONS = {
    "Size": "The documents whose main topic it is. In topics.csv this is documents; share is "
    "the topic's mean share of a document, and counts mixed documents in part.",
    "Mentions": "The documents in which a clause is about the topic. One may mention several.",
    "Subtopics": "Where the model has them: the parts of a topic. Each document is in one "
    "subtopic of its main topic.",
    "Findings": "A difference or a change is marked only if it is large, and chance rarely gives "
    "it: the false discovery rate of the whole report is at most 5%. Trends allow for the groups.",
    "Intervals": "95% Wilson intervals, widened for copies and for passages or answers of one "
    "source. They cover the chance in which documents arrived, for these topics as they stand: "
    "another fit draws a topic's borders elsewhere.",
    "Telling words": "Ranked by relevance: 0.6 on probability in the topic, 0.4 on lift.",
    "Coherence": f"NPMI of the {N_WORDS} telling words, counted over whole documents of "
    "this collection. From -1 (they never meet) through 0 (by chance) to 1 (always).",
    "Stability": "Where it was measured: how well the topic's shares correlate with those of the "
    "closest topic of a refit on 80% of the documents, on average. Edited topics have none.",
    "Typical documents": "Nearest to the mean tf-idf vector of the topic's documents, with "
    "near-copies left out.",
    "Rising, falling": "Within the same groups, its odds since some period differ from before by "
    "a factor of 1.5 (2 for a subtopic), and the change has lasted. A burst is a share three times "
    "the usual one, for a short time.",
    "Private text": "This file holds only what the page shows or can unfold. E-mail addresses "
    "and phone, card and account numbers are masked. Names are not.",
}


def topic_record(assignment: Assignment, totals: Totals, dates: Facts) -> dict[str, Facts]:
    """Return the whole record of a topic model: for each heading, its facts by name."""
    base, edits = assignment.model.unedited, assignment.model.edits_
    read = input_facts(assignment.corpus.source, totals.n_rows)
    if base.passage_length_ is not None:
        read["Passages"] = (
            f"{len(totals.main):,} of about {base.passage_length_:,} words. They count as the "
            "documents in every size. Intervals and findings take those of one text together."
        )
    read |= {f"Flagged “{flag}”": f"{count:,}" for flag, count in sorted(totals.flags.items())}
    if len(assignment.corpus) < len(totals.main):
        read["Sample"] = (
            f"Examples, coherence and similarity come from {len(assignment.corpus):,} documents, "
            "drawn evenly from the topics. All counts are of all documents."
        )
    why = "chosen from the data" if base.get_params().get("n_topics") == "auto" else "as asked"
    record = {
        "Input": read | dates,
        "Text": text_facts(base.pipeline_),
        "Model": {
            "Kind": type(base).__name__,
            "Topics": f"{len(base.components_)}, {why}",
            **theme_facts(base),
            "Settings": settings(base),
        },
        "Edits": {f"Edit {number}": _described(edit) for number, edit in enumerate(edits, 1)},
        "Definitions": _DEFINITIONS,
        "Software": software_facts(),
    }
    return {heading: facts for heading, facts in record.items() if facts}


def _described(edit: Edit) -> str:
    """Return an edit's note, followed by those of its steps if it has several."""
    notes = dict.fromkeys(part.note for part in (edit, *single_steps([edit])))
    return " ".join(map(mask_list, notes))


def title_of(source: Source | None) -> str:
    """Name a corpus by its file, without the folders, which a report should not pass on."""
    if source is None or not source.path:
        return "The corpus"
    return "Standard input" if source.path == "-" else mask(file_name(source.path))


def input_facts(source: Source | None, n_documents: int) -> Facts:
    """Say where the documents came from."""
    facts = {"Documents": f"{n_documents:,}"}
    if source is not None:
        found = {
            "File": source.path and title_of(source),
            "Format": source.format,
            "Sheet": source.sheet,
            "Encoding": source.encoding,
            "Text column": source.text_column,
            "Id column": source.id_column,
            "Rows": source.where,
            "Left out": source.left_out,
        }
        facts |= {name: mask(value) for name, value in found.items() if value}
    return facts


def input_warnings(source: Source | None) -> list[tuple[str, str]]:
    """Return a label and a message if the readers left something out, and else nothing."""
    if source is None or source.left_out is None:
        return []
    return [("left out", f"No figure here counts this part of the input: {source.left_out}.")]


def text_facts(pipeline: TextPipeline) -> Facts:
    """Say which words were kept and which removed."""
    n_phrases = len(set(pipeline.phrases_).intersection(pipeline.vocabulary_))
    facts = {
        "Language": ", ".join(pipeline.languages_),
        "Vocabulary": f"{len(pipeline.vocabulary_) - n_phrases:,} words"
        + (f" and {counted(n_phrases, 'phrase')}" if n_phrases else ""),
    }
    removed = removed_words(pipeline, _REMOVED_WORDS)
    drops_words = pipeline.drop_words is not None and len(pipeline.drop_words) > 0
    if drops_words or not isinstance(pipeline.stop_words, str | None):
        removed.pop("stop word", None)  # The user's own are among them.
    facts |= {f"Removed ({why})": words for why, words in removed.items()}
    facts["Settings"] = settings(pipeline)
    return {name: value for name, value in facts.items() if value}


def removed_words(pipeline: TextPipeline, n_words: int) -> Facts:
    """Return, for each reason, the most frequent removed words that several documents hold."""
    common = pipeline.removed_words_.filter(pl.col("documents") >= _LEAST_DOCUMENTS_LISTED)
    listed = pl.col("word").head(n_words).str.join(", ")
    by_reason = common.group_by("reason", maintain_order=True).agg(listed)
    return {reason: mask_list(words) for reason, words in by_reason.rows()}


def theme_facts(model: TopicEstimator) -> Facts:
    """Say what taught a search for themes, what it discounted, and how seeds fared."""
    if not isinstance(model, TopicModel):
        return {}
    facts = {"Encoder": _encoder_used(model)}
    if model.n_topics == "auto" and len(model.components_) == MAX_AUTO_TOPICS:
        facts["At the limit"] = (
            f"no more than {MAX_AUTO_TOPICS} topics are chosen from the data, so some may hold "
            "several themes; resize gives more"
        )
    if len(model.copies_):
        facts["Copies"] = (
            f"{counted(len(model.copies_), 'document')} with nearly the same known words as "
            "another. Copies counted once when the topics were found, and all count in the sizes"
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
    return {mask(name): mask_list(fact) for name, fact in facts.items()}


def settings(estimator: BaseEstimator) -> str:
    """List an estimator's arguments, but for those that cannot change a result."""
    arguments = estimator.get_params(deep=False)
    return ", ".join(
        f"{name}={_shortened(_describe(value, name))}"
        for name, value in arguments.items()
        if name not in ("pipeline", "n_jobs", "verbose")
    )


def software_facts() -> Facts:
    """Give the versions on which the results depend."""
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    return {"topicsieve": __version__, "Python": platform.python_version(), "Libraries": libraries}


def _encoder_used(model: TopicModel) -> str:
    if model.encoder_name_ is not None:
        return model.encoder_name_
    if model.inner_.word_vectors is not None and model.correlations is None:
        return "none; the documents' vectors were given as embeddings"
    if model.encoder != "auto" or not model.pipeline_.has_words_:
        return "none"
    if model.pipeline_.languages_[:1] == ["en"]:
        return "none; the default one could not be had"
    return "none; the default one reads only English"


def _describe(value: Any, name: str = "") -> str:
    """Write a setting as ``repr`` does, but with its texts masked and its paths cut to a name.

    Of an object that is neither an estimator nor a data class, only the class is given.
    """
    if value is None or isinstance(value, bool | int | float | np.number | range):
        return str(value)
    if isinstance(value, os.PathLike) or (isinstance(value, str) and _PATH.match(value)):
        return repr(mask(PureWindowsPath(os.fspath(value)).name))  # It knows both separators.
    if isinstance(value, np.ndarray | pl.Series):
        return f"<array of shape {value.shape}>"
    is_list = isinstance(value, list | tuple | set | frozenset)
    if name == "drop_words" or (name == "stop_words" and is_list):  # Often people's names.
        return f"<{len(value) if is_list else 1} not shown>" if len(value) else "()"
    if isinstance(value, str):
        return repr(mask(value))
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_describe(k)}: {_describe(v)}" for k, v in value.items()) + "}"
    if is_list:
        items = sorted(value, key=str) if isinstance(value, set | frozenset) else value
        listed = ", ".join(map(_describe, items[:_LONGEST_SETTING]))
        return f"({listed})" if isinstance(value, tuple) else f"[{listed}]"
    if isinstance(value, BaseEstimator):
        return f"{type(value).__name__}({settings(value)})"
    if is_dataclass(value):
        given = ((field.name, getattr(value, field.name)) for field in fields(value) if field.repr)
        return f"{type(value).__name__}({', '.join(f'{k}={_describe(v, k)}' for k, v in given)})"
    return str(getattr(value, "__qualname__", type(value).__name__))


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_SETTING else text[:_LONGEST_SETTING] + "…"
