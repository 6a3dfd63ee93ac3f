"""What a fit needs to go on later, and the file that keeps it while a long fit runs."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from topicsieve.arrays import Floats, Ints
from topicsieve.engine.documents import Documents
from topicsieve.errors import InputError
from topicsieve.storage import archive
from topicsieve.storage.migration import format1_fingerprint
from topicsieve.storage.schema import Schema, Storable
from topicsieve.storage.values import fingerprint, is_storable

# Checkpoints are spaced so that writing them takes at most this share of the time.
_WRITING_SHARE = 0.05


@dataclass(frozen=True)
class Progress(Storable):
    """All of a fit but Phi.

    Attributes
    ----------
    records : the rows of the history, one for each pass.
    n_t, topic_documents, document_sums : as in `State`.
    memories : by name, what each regularizer has learned.
    tokens, shares : online EM's `RunningAverage`.
    """

    records: Sequence[Mapping[str, float]]
    n_t: Floats
    topic_documents: Ints
    document_sums: Mapping[str, Floats] = field(default_factory=dict)
    memories: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    tokens: float = 0.0
    shares: Floats | None = None

    _schema = Schema(
        "fit_progress",
        arguments=(
            "records", "n_t", "topic_documents", "document_sums", "memories", "tokens", "shares",
        ),
    )  # fmt: skip

    @classmethod
    def at_start(cls, documents: Documents, n_topics: int) -> Self:
        """Before the first pass, all topics count as equal."""
        n_t = np.full(n_topics, documents.n_tokens / n_topics)
        return cls([], n_t, np.full(n_topics, documents.n_documents // n_topics))


def memory_of(regularizer: object) -> dict[str, Any]:
    """Return the public attributes that a regularizer has set beside its settings."""
    settings = {f.name for f in fields(regularizer)} if is_dataclass(regularizer) else set()
    return {
        name: value
        for name, value in vars(regularizer).items()
        if name not in settings and not name.startswith("_") and is_storable(value)
    }


@dataclass(frozen=True)
class SavedPass(Storable):
    """The contents of a checkpoint. ``fingerprint`` is of the fit and of the other two fields."""

    fingerprint: str
    phi: Floats
    progress: Progress

    _schema = Schema("checkpoint", arguments=("fingerprint", "phi", "progress"))


class Checkpoint:
    """A file from which a killed fit resumes. ``fit`` describes its data and settings."""

    def __init__(self, path: Path, fit: Any) -> None:
        self.path, self._fit, self._fingerprint = path, fit, fingerprint(fit)
        self._due = 0.0

    def read(self) -> tuple[Floats, Progress] | None:
        """Return Phi and the progress, or None if nothing has been written yet."""
        if not self.path.exists():
            return None
        saved = archive.read(self.path)
        if not isinstance(saved, SavedPass) or not self._is_ours(saved):
            raise InputError(
                f"{self.path} is no checkpoint of these documents and settings; name another "
                "file, or delete it to start afresh."
            )
        return saved.phi, saved.progress

    def write(self, phi: Floats, progress: Progress) -> None:
        """Replace the file, unless that was done a moment ago."""
        if (start := time.monotonic()) >= self._due:
            archive.save(SavedPass(self._seal(phi, progress), phi, progress), self.path)
            self._due = start + (time.monotonic() - start) / _WRITING_SHARE

    def _seal(self, phi: Floats, progress: Progress) -> str:
        return fingerprint([self._fingerprint, phi, progress])

    def _is_ours(self, saved: SavedPass) -> bool:
        return any(
            str(saved.fingerprint) == hashed([hashed(self._fit), saved.phi, saved.progress])
            for hashed in (fingerprint, format1_fingerprint)
        )
