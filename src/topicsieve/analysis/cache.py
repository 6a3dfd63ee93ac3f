"""What is slow to work out about a folder's documents, kept so that the next command need not.

The cache is used only if the manifest shows that one run wrote it, the model and the documents.
Otherwise all is worked out again, with the same results, so the file may be deleted at any time.
"""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from topicsieve import __version__
from topicsieve.analysis.folder import CACHE, MODEL, STATE, read_manifest
from topicsieve.arrays import Array, Counts
from topicsieve.assignment.assignment import Assignment, Correction
from topicsieve.assignment.passages import cut_texts
from topicsieve.corpus import Corpus
from topicsieve.mentions.finding import Cuts
from topicsieve.models.base import TopicEstimator
from topicsieve.models.counting import TermCounts
from topicsieve.models.topic_model import TopicModel
from topicsieve.storage.archive import DAMAGE
from topicsieve.storage.atomic import checksum
from topicsieve.storage.checks import checked_matrix

# Texts with fewer counts than this are read again in about a second, and get no cache.
MIN_ENTRIES = 100_000
_MATRIX = ("data", "indices", "indptr")


def write_cache(draft: Path, assignment: Assignment) -> None:
    """Write the cache of a large collection of texts into the folder that `replacing` yields."""
    if assignment.cuts is None or assignment.all_counts.nnz < MIN_ENTRIES:
        return
    if assignment.model.pipeline_.tokenizer is not None:  # Another may be given next time.
        return
    arrays: dict[str, Any] = {
        "version": np.array(__version__),
        "words": np.frombuffer("\n".join([*assignment.terms.words, ""]).encode(), np.uint8),
        "columns": assignment.terms.columns,
        "theta": assignment.theta,
        "fingerprints": assignment.fingerprints,
        "misfits": assignment.misfits,
        **_from_matrix("terms", assignment.terms.counts),
        **_from_matrix("counts", assignment.all_counts),
        **_from_matrix("clause_counts", assignment.cuts.counts),
        **_from_table("spans", assignment.cuts.spans),
        **_from_table("clauses", assignment.clauses),
    }
    if isinstance(base := assignment.model.unedited, TopicModel):
        arrays["subtopics"] = assignment.subtopics
        arrays["subtopic_table"] = np.array(json.dumps(base.subtopics().to_dict(as_series=False)))
    with (draft / CACHE).open("wb") as file:
        np.savez(file, **arrays)


def read_cache(
    folder: Path, model: TopicEstimator, given: Corpus, corrections: Sequence[Correction]
) -> Assignment | None:
    """Return a folder's documents with their topics, or None if it has no cache of just these.

    The caller holds the lock for reading, under which it read the other arguments.
    """
    written = read_manifest(folder).checksums
    try:
        if any(written[name] != checksum(folder / name) for name in (CACHE, MODEL, STATE)):
            return None
        with np.load(folder / CACHE, allow_pickle=False) as arrays:
            if arrays["version"] != __version__:
                return None
            return _assignment(arrays, model, given, tuple(corrections))
    except DAMAGE:
        return None


def _assignment(
    arrays: Mapping[str, Any],
    model: TopicEstimator,
    given: Corpus,
    corrections: tuple[Correction, ...],
) -> Assignment:
    length = model.passage_length_
    corpus, source_rows = (given, None) if length is None else cut_texts(given, length)
    words = arrays["words"].tobytes().decode().split("\n")[:-1]
    assignment = Assignment(
        model,
        given,
        corpus,
        source_rows,
        TermCounts(_matrix(arrays, "terms", len(words)), words, arrays["columns"]),
        _matrix(arrays, "counts", model.count([""]).shape[1]),
        arrays["theta"],
        corrections,
    )
    clause_counts = _matrix(arrays, "clause_counts", model.n_features_in_)
    assignment.knowing(
        subtopics=arrays.get("subtopics"),
        cuts=Cuts(_table(arrays, "spans"), clause_counts),
        clauses=_table(arrays, "clauses"),
        fingerprints=arrays["fingerprints"],
        misfits=arrays["misfits"],
    )
    if isinstance(base := model.unedited, TopicModel):
        columns = json.loads(arrays["subtopic_table"].item())
        base.subtopic_table = pl.DataFrame(columns, schema_overrides={"easy_to_miss": pl.Int64})
    return assignment


def _from_matrix(name: str, matrix: Counts) -> dict[str, Array]:
    return {f"{name}/{part}": _narrowed(getattr(matrix, part)) for part in _MATRIX}


def _matrix(arrays: Mapping[str, Any], name: str, width: int) -> Counts:
    data, indices, offsets = (arrays[f"{name}/{part}"] for part in _MATRIX)
    parts = data.astype(np.float32), indices.astype(np.int32), offsets.astype(np.int64)
    return checked_matrix(parts, (len(offsets) - 1, width))


def _from_table(name: str, table: pl.DataFrame) -> dict[str, Array]:
    return {f"{name}/{column.name}": column.to_numpy() for column in table}


def _table(arrays: Mapping[str, Any], name: str) -> pl.DataFrame:
    keys = [key for key in arrays if key.startswith(f"{name}/")]
    return pl.DataFrame({key.partition("/")[2]: arrays[key] for key in keys})


def _narrowed(values: Array) -> Array:
    """Return whole numbers in the smallest type that holds them, which halves the file."""
    narrow = values.astype(np.min_scalar_type(int(values.max(initial=0))))
    return narrow if np.array_equal(narrow, values) else values
