"""Resuming a fit: the state that it needs, and the checkpoint file that holds it."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from topicsieve.arrays import Floats, Ints
from topicsieve.engine.blocks import TrainingDocuments
from topicsieve.errors import InputError
from topicsieve.storage import archive
from topicsieve.storage.migration import FORMAT1_MARK, format1_fingerprint
from topicsieve.storage.schema import Schema, Storable
from topicsieve.storage.values import fingerprint, is_storable

# Checkpoints are spaced so that writing them takes at most this share of the time.
_WRITING_SHARE = 0.05


@dataclass(frozen=True)
class ResumeState(Storable):
    """Everything besides Phi that is needed to continue a fit.

    Attributes
    ----------
    records : list of dict
        The rows of the history, one for each pass.
    n_t, topic_documents, document_sums
        As in `State`.
    regularizer_states : dict
        By regularizer's name: its `learned_attributes`.
    tokens, shares
        As in online EM's `RunningAverage`.
    """

    records: Sequence[Mapping[str, float]]
    n_t: Floats
    topic_documents: Ints
    document_sums: Mapping[str, Floats] = field(default_factory=dict)
    regularizer_states: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    tokens: float = 0.0
    shares: Floats | None = None

    _schema = Schema(
        "fit_progress",
        arguments=(
            "records", "n_t", "topic_documents", "document_sums", "memories", "tokens", "shares",
        ),
        names={"memories": "regularizer_states"},
    )  # fmt: skip

    @classmethod
    def at_start(cls, documents: TrainingDocuments, n_topics: int) -> Self:
        """Return the state before the first pass, in which all topics have equal sizes."""
        n_t = np.full(n_topics, documents.n_tokens / n_topics)
        return cls([], n_t, np.full(n_topics, documents.n_documents // n_topics))


def learned_attributes(regularizer: object) -> dict[str, Any]:
    """Return a regularizer's public, storable attributes, other than its dataclass fields."""
    settings = {f.name for f in fields(regularizer)} if is_dataclass(regularizer) else set()
    return {
        name: value
        for name, value in vars(regularizer).items()
        if name not in settings and not name.startswith("_") and is_storable(value)
    }


@dataclass(frozen=True)
class CheckpointContents(Storable):
    """What a checkpoint file holds. ``fingerprint`` hashes the fit and the other fields."""

    fingerprint: str
    phi: Floats
    resume_state: ResumeState

    _schema = Schema(
        "checkpoint",
        arguments=("fingerprint", "phi", "progress"),
        names={"progress": "resume_state"},
    )

    @property
    def mark(self) -> str:
        """`FORMAT1_MARK` if the fit began in format 1, and else nothing."""
        return FORMAT1_MARK if str(self.fingerprint).startswith(FORMAT1_MARK) else ""


def began_in_format1(path: str | PathLike[str]) -> bool:
    """Tell whether there is a checkpoint here whose fit began in format 1."""
    saved = archive.read(path) if Path(path).exists() else None
    return isinstance(saved, CheckpointContents) and bool(saved.mark)


class Checkpoint:
    """A file from which a killed fit resumes. ``identity`` is its data and settings."""

    def __init__(self, path: Path, identity: Any) -> None:
        self.path, self._identity, self._fingerprint = path, identity, fingerprint(identity)
        self._next_write, self._mark = 0.0, ""

    def read(self) -> tuple[Floats, ResumeState] | None:
        """Return Phi and the rest of the state, or None if the file does not exist yet."""
        if not self.path.exists():
            return None
        saved = archive.read(self.path)
        if not isinstance(saved, CheckpointContents) or not self._matches(saved):
            raise InputError(
                f"{self.path} is no checkpoint of these documents and settings; name another "
                "file, or delete it to start afresh."
            )
        self._mark = saved.mark
        return saved.phi, saved.resume_state

    def write(self, phi: Floats, resume_state: ResumeState) -> None:
        """Replace the file, unless the last write was too recent for `_WRITING_SHARE`."""
        if (start := time.monotonic()) >= self._next_write:
            marked = self._mark + self._checksum(phi, resume_state)
            archive.save(CheckpointContents(marked, phi, resume_state), self.path)
            self._next_write = start + (time.monotonic() - start) / _WRITING_SHARE

    def _checksum(self, phi: Floats, resume_state: ResumeState) -> str:
        return fingerprint([self._fingerprint, phi, resume_state])

    def _matches(self, saved: CheckpointContents) -> bool:
        stored = str(saved.fingerprint).removeprefix(saved.mark)
        state = saved.phi, saved.resume_state
        if stored == self._checksum(*state):
            return True
        return stored == format1_fingerprint([format1_fingerprint(self._identity), *state])
