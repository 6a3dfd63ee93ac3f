"""What a folder keeps of an analysis beside its model, and how two such states are compared."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from topicsieve.analysis.breakdown import ReportSettings
from topicsieve.arrays import Ints
from topicsieve.assignment.assignment import Correction
from topicsieve.corpus import Corpus
from topicsieve.corpus.parquet import NewerFormatError, read_corpus, read_record, write_corpus
from topicsieve.errors import InputError
from topicsieve.models.base import TopicEstimator
from topicsieve.storage.archive import DAMAGE
from topicsieve.storage.checks import require, require_array, require_texts


class State(NamedTuple):
    """What analysis.parquet holds beside the documents.

    Attributes
    ----------
    settings : ReportSettings
    stability : dict of str to float
        The score of each topic for which it was measured, by the topic's key.
    corrections : list of Correction
        By their rows in the input.
    rows : ndarray of shape (n_documents,), or None
        The documents' rows in the input, if they are a sample.
    date_range : str or None
        Their first and last date in words, by which a later file's report names them.
    """

    settings: ReportSettings
    stability: dict[str, float]
    corrections: list[Correction]
    rows: Ints | None
    date_range: str | None


def write_state(path: Path, corpus: Corpus, state: State) -> None:
    """Write the documents with their state."""
    # The folder may be opened from anywhere.
    if (source := corpus.source) and source.path not in ("-", ""):
        corpus = copy(corpus)
        corpus.source = replace(source, path=str(Path(source.path).expanduser().absolute()))
    rows = None if state.rows is None else state.rows.tolist()
    write_corpus(
        path, corpus, state._asdict() | {"settings": state.settings._asdict(), "rows": rows}
    )


def read_state(path: Path) -> State:
    """Return the state that `write_state` was given, without reading the documents."""
    with _refusing_damage(path):
        record = read_record(path)["settings"]
        settings, stability = ReportSettings(**record["settings"]), record["stability"]
        require_texts(settings.group_columns, "groups")
        named = [settings.date_column, settings.date_format, settings.period]
        named += [settings.outcome_column, settings.outcome_better, settings.quotes]
        named += [settings.title, settings.fit_title, date_range := record.get("date_range")]
        require_texts([value for value in named if value is not None], "settings")
        require(all(isinstance(value, float) for value in stability.values()), "no scores")
        corrections = [Correction(*map(int, one)) for one in record.get("corrections", ())]
        rows = None
        if record.get("rows") is not None:
            require_array(rows := np.array(record["rows"]), "rows", np.int64, (None,), 0)
            require((np.diff(rows) > 0).all(), "its rows are out of order")
        return State(settings, stability, corrections, rows, date_range)


def read_documents(path: Path, state: State) -> Corpus:
    """Return the documents that `write_state` was given with this state."""
    with _refusing_damage(path):
        corpus = read_corpus(path)
        require(state.rows is None or len(state.rows) == len(corpus), "it lacks rows")
        return corpus


def read_condition(path: Path) -> str | None:
    """Return the ``where`` by which the documents were chosen, if any, without reading them."""
    with _refusing_damage(path):
        where = (read_record(path)["source"] or {}).get("where")
        return where and str(where)


@contextmanager
def _refusing_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except NewerFormatError:
        raise
    except DAMAGE as error:
        raise InputError(f"{path} is damaged; copy it again, or fit again.") from error


class Revision(NamedTuple):
    """What sets one state of an analysis apart: its fitted topics, edits and stability scores."""

    topics: list[str]
    edits: list[str]
    stability: str  # As JSON, in which a score of NaN equals itself.
    corrections: list[Correction]  # The model alone does not have them.

    @classmethod
    def of(
        cls,
        model: TopicEstimator,
        stability: Mapping[str, float],
        corrections: Iterable[Correction] = (),
    ) -> Self:
        keys, edits = model.unedited.topic_keys(), [edit.identity for edit in model.edits_]
        return cls(keys, edits, json.dumps(stability), list(corrections))

    def has_edits_of(self, other: "Revision") -> bool:
        """Tell whether this has the other's fit, and its edits begin with all of the other's."""
        has_edits = self.edits[: len(other.edits)] == other.edits
        has_corrections = self.corrections[: len(other.corrections)] == other.corrections
        return self.topics == other.topics and has_edits and has_corrections


class Lineage(NamedTuple):
    """The revisions through which an analysis has passed, and the folder it was opened from."""

    revisions: tuple[Revision, ...] = ()
    origin: Path | None = None

    def then(self, revision: Revision) -> Self:
        """Return the lineage with one more revision."""
        return self._replace(revisions=(*self.revisions, revision))

    def after_saving(self, folder: Path) -> Self:
        """Forget what the origin no longer holds, so that someone's later undo is noticed."""
        return self._replace(revisions=self.revisions[-1:]) if self.comes_from(folder) else self

    def comes_from(self, folder: Path) -> bool:
        """Tell whether the analysis was opened from this folder."""
        return self.origin == folder.resolve()

    def continues(self, saved: Revision, folder: Path) -> bool:
        """Tell whether the analysis has seen all that ``folder`` holds, and so may replace it."""
        if self.comes_from(folder):
            return saved in self.revisions
        return any(revision.has_edits_of(saved) for revision in self.revisions)
