"""The `Analysis`: a model with its documents, and all that an analyst does with the two."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import polars as pl

from topicsieve.analysis import curation
from topicsieve.analysis.curation import Topic
from topicsieve.analysis.lookup import alike, holding, listed
from topicsieve.analysis.results import Results
from topicsieve.analysis.splitting import split
from topicsieve.models.curated import fingerprints, history
from topicsieve.models.edits import Edit
from topicsieve.studies.resampling import stability


class Analysis(Results):
    """A topic model together with documents: their tables, the report, and curation.

    An edit returns a new analysis and leaves this one as it is. Wherever a topic is asked for,
    its number or its name will do.

    Parameters
    ----------
    model : any topic model
        One that is not fitted yet is fitted to the documents, once the columns are checked.
    corpus : `Corpus`, data frame, or anything else that ``fit`` takes
    group_columns : str or list of str
        Columns by whose values the topics' shares are compared.
    date_column, date_format : str, optional
        A column of dates and, where they are ambiguous, their format, such as "%d/%m/%Y".
    period : "auto", "day", "week", "month", "quarter" or "year"
    title : str, optional
        The report's heading. The default is the input file's name.
    passage_length : int, optional
        Cut long texts into passages of about so many words, and find the topics of those. The
        sizes then count passages, and `documents` adds them up. The model keeps the setting.
    **fit_options : passed to the model's ``fit``, such as ``embeddings``.

    Examples
    --------
    >>> import topicsieve as ts
    >>> tickets = ts.datasets.support_tickets(500)
    >>> analysis = ts.Analysis(ts.TopicModel(8, random_state=0), tickets, date_column="opened")
    >>> analysis.rename(0, "Deliveries").merge([1, 2]).topics().height
    7
    """

    def search(self, words: str) -> pl.DataFrame:
        """Return the documents that hold all of these words, even ones too rare for the model.

        A word typed without accents also finds its spellings with them.
        """
        return listed(self._reading, holding(self._reading, words))

    def similar(self, ids: Sequence[Any], n_documents: int | None = None) -> pl.DataFrame:
        """Return the documents that are like those with these ids, the most alike first.

        Their number is found from the data, unless ``n_documents`` gives it.
        """
        likeness = alike(self._reading, ids, n_documents)
        rows = np.flatnonzero(likeness.scores >= likeness.threshold)
        rows = rows[np.argsort(-likeness.scores[rows], kind="stable")]
        scores = likeness.scores[rows].astype(np.float64) / likeness.scores.max()
        return listed(self._reading, rows, pl.Series("similarity", scores))

    def add_similar(
        self, ids: Sequence[Any], name: str | None = None, n_documents: int | None = None
    ) -> Self:
        """Make the documents that `similar` finds a new topic, in later files too."""
        likeness = alike(self._reading, ids, n_documents)
        examples = ", ".join(map(str, list(ids)[:10])) + (" and others" if len(ids) > 10 else "")
        return self._edited(curation.gather(self._reading, likeness, examples, name))

    def rename(self, topic: Topic, name: str) -> Self:
        """Give a topic a name of your own."""
        return self._edited(curation.rename(self._reading, topic, name))

    def merge(self, topics: Sequence[Topic], name: str | None = None) -> Self:
        """Make one topic of several. The last topics take the numbers that fall free."""
        return self._edited(curation.merge(self._reading, _several(topics), name))

    def drop(self, topics: Topic | Sequence[Topic]) -> Self:
        """Remove topics. The last topics take the numbers that fall free.

        A document of theirs moves to its next topic if that has a third of it, or else has none.
        """
        return self._edited(curation.drop(self._reading, _several(topics)))

    def split(self, topic: Topic, n_parts: int | None = None) -> Self:
        """Search one topic's documents for themes, and make each a topic. No other document moves.

        The largest part keeps the topic's number, and the others come last.
        """
        return self._edited(split(self._reading, topic, n_parts))

    def categorise(self, topics: Topic | Sequence[Topic], category: str | None) -> Self:
        """Put topics in a named category, new or old, or with None take them out of theirs.

        Unlike a merge, this keeps the topics. The parts of a later split stay in the category.
        """
        return self._edited(curation.categorise(self._reading, _several(topics), category))

    def resize(self, n_topics: int) -> Self:
        """Take fewer or more topics from a `TopicModel`'s tree, before any edit."""
        return self._with(curation.resized(self._reading, n_topics))

    def undo(self) -> Self:
        """Take back the model's last edit."""
        return self._with(curation.undone(self._reading))

    def with_stability(self, n_resamples: int = 5, *, random_state: int = 0) -> Self:
        """Add each topic's `stability` to its table and the report. This refits the model."""
        base = history(self.model)[0]
        table = stability(base, self.corpus, n_resamples=n_resamples, random_state=random_state)
        other = self._with(self._reading)
        other._stability = dict(zip(fingerprints(base), table["stability"], strict=True))
        return other

    def _edited(self, edit: Edit) -> Self:
        return self._with(curation.edited(self._reading, edit))


def _several(topics: Topic | Sequence[Topic]) -> Sequence[Topic]:
    return [topics] if isinstance(topics, int | str | np.integer) else topics
