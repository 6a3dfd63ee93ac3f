"""The `Analysis`: a topic model with its documents, and all that an analyst does with the two."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
import polars as pl

from topicsieve.analysis import folder
from topicsieve.analysis.batchwise import (
    TOO_MANY_TO_QUOTE,
)
from topicsieve.analysis.breakdown import Breakdown, ReportSettings, checked_quotes
from topicsieve.analysis.covariates import prevalence, word_table
from topicsieve.analysis.examples import example_table, subtopic_examples
from topicsieve.analysis.methods import title_of
from topicsieve.analysis.outputs import Location, input_paths, write_page
from topicsieve.analysis.results import Results
from topicsieve.analysis.state import Lineage
from topicsieve.analysis.written_names import written_names
from topicsieve.arguments import check_arguments
from topicsieve.arrays import row_sums
from topicsieve.assignment.assignment import Assignment
from topicsieve.assignment.document_table import passage_table
from topicsieve.cells.row_filter import select_rows
from topicsieve.corpus import Corpus, as_corpus
from topicsieve.curation import editing, requests
from topicsieve.curation.codes import Code
from topicsieve.curation.edits import Edit, require_subtopics
from topicsieve.curation.requests import Topic
from topicsieve.curation.retrieval import beginnings, search_documents, similar_documents
from topicsieve.curation.sheet.applying import apply_sheet
from topicsieve.curation.sheet.file import CODEBOOK_COLUMNS, write_sheet
from topicsieve.curation.sheet.table import N_TO_CHECK, codebook_table
from topicsieve.curation.splitting import split
from topicsieve.effects.prevalence import Effects
from topicsieve.errors import InputError
from topicsieve.models.base import TopicEstimator
from topicsieve.naming.writing import Writer
from topicsieve.novelty.news import News, find_news
from topicsieve.report.topic_page import notebook_table
from topicsieve.studies.refitting import stability
from topicsieve.tables.input_rows import Spans

if TYPE_CHECKING:
    from topicsieve.report.plots import Plots


class Analysis:
    """A topic model together with documents: their tables, the report, and curation.

    An edit returns a new analysis and leaves this one as it is. Wherever a topic is asked for,
    its number or its name will do.

    Parameters
    ----------
    model : any topic model
        One that is not fitted yet is fitted to the documents, once the columns are checked.
    corpus : `Corpus`, data frame, or anything else that ``fit`` takes
        The documents, with any other columns.
    group_columns : str or list of str, default ()
        Columns by whose values the topics' shares are compared.
    date_column : str, optional
        A column of dates, by which the topics' shares are followed over time.
    date_format : str, optional
        The dates' format where they are ambiguous, such as "%d/%m/%Y".
    period : {"auto", "day", "week", "month", "quarter", "year"}, default "auto"
        The step in time. "auto" chooses it from the range of the dates.
    outcome_column : str, optional
        A column such as stars or minutes to resolve, by which topics are compared: see `outcomes`.
    outcome_better : {"higher", "lower"}, optional
        Which end of the outcome is good. Unless its cells or its name tell, no topic is called
        worse or better without this.
    title : str, optional
        The report's heading. The default is the input file's name.
    where : str or list of str, default ()
        Keep only the rows that meet these conditions, such as "channel=chat|mail", "stars<=2" or
        "opened>=2025-06-01".
    compare_with_fit : bool, default False
        The documents are new to the fitted model: also find which topics changed, and new themes.
    fit_title : str, optional
        What the report then calls the documents of the fit, such as "tickets.csv, Jan to Jun 2025".
    quotes : {"none", "some", "all"}, default "some"
        How much of the documents' text the report holds, masked: none, a few quotes of each topic
        and subtopic, or every document. It is saved with the results; see `with_quotes`.
    passage_length : int, optional
        Cut long texts into passages of about this number of words, and find the topics of those.
        The sizes then count passages, and `documents` adds them up. The model keeps the setting.
    **fit_options
        Passed to the model's ``fit``, such as ``embeddings``.

    Examples
    --------
    >>> import topicsieve as ts
    >>> tickets = ts.datasets.support_tickets(500)
    >>> analysis = ts.Analysis(ts.TopicModel(8, random_state=0), tickets, date_column="opened")
    >>> analysis.rename(0, "Deliveries").merge([1, 2]).topics().height
    7
    """

    def __init__(
        self,
        model: TopicEstimator,
        corpus: Any,
        *,
        group_columns: str | Sequence[str] = (),
        date_column: str | None = None,
        date_format: str | None = None,
        period: str = "auto",
        outcome_column: str | None = None,
        outcome_better: Literal["higher", "lower"] | None = None,
        title: str | None = None,
        where: str | Sequence[str] = (),
        compare_with_fit: bool = False,
        fit_title: str | None = None,
        quotes: str = "some",
        passage_length: int | None = None,
        **fit_options: Any,
    ) -> None:
        if not isinstance(model, TopicEstimator):
            raise InputError(f"An Analysis takes a topic model first, not {type(model).__name__}.")
        check_arguments(type(self), locals())
        if compare_with_fit and not model.__sklearn_is_fitted__():
            raise InputError("compare_with_fit needs a model that was fitted on other documents.")
        settings = ReportSettings.of(locals())
        corpus = select_rows(as_corpus(corpus), where)
        breakdown = Breakdown.of(corpus.table, title_of(corpus.source), settings)
        if not model.__sklearn_is_fitted__():
            assignment = Assignment.fit(model, corpus, passage_length, **fit_options)
        elif fit_options or passage_length not in (None, model.passage_length_):
            unused = next(iter(fit_options), "passage_length")
            raise InputError(f"The model is fitted already, so {unused} has no use.")
        else:
            assignment = Assignment.infer(model, corpus)
        self.results = Results(assignment, settings, {})
        self.results.breakdown = breakdown.take(assignment.source_rows)
        self._lineage = Lineage((self.results.revision,))

    @classmethod
    def open(
        cls, path: Location, *, tokenizer: Callable[[str], Iterable[str]] | None = None
    ) -> Self:
        """Open the folder that `save` or ``topicsieve fit`` wrote.

        The documents of a fit in batches stay on disk. Searches, edits and the report's tables
        count them all, and `corpus` is a sample. What needs them in memory, such as `documents`
        and `effects`, is refused.

        Parameters
        ----------
        path : str or path
            The folder.
        tokenizer : callable, optional
            Your own tokenizer, if the model was fitted with one. A file holds no code.

        Returns
        -------
        Analysis
            The model with its edits, and the folder's documents and settings.
        """
        analysis = cls.__new__(cls)
        analysis.results = results = Results.read(Path(path), tokenizer)
        check_arguments(cls, results.settings._asdict())
        analysis._lineage = Lineage((results.revision,), origin=Path(path).resolve())
        return analysis

    @property
    def model(self) -> TopicEstimator:
        """The model, with every edit so far."""
        return self._assignment.model

    @property
    def corpus(self) -> Corpus:
        """What the model reads: the documents, their passages or, of a fit in batches, a sample."""
        return self._assignment.corpus

    @property
    def n_documents(self) -> int:
        """The number of documents or passages that the sizes count, in `corpus` or on disk."""
        sample = self._assignment.sample
        return len(self.corpus if sample is None else sample.population)

    @property
    def flags(self) -> pl.Series:
        """For each row of `corpus`, why its topic is missing or doubtful, or null."""
        return self.results.whole.flags

    # Tables

    def topics(self) -> pl.DataFrame:
        """Describe the topics, as topics.csv does.

        Returns
        -------
        polars.DataFrame
            A row for each topic: the model's own table, with coherence, warnings and a typical
            document.
        """
        return self.results.summaries[folder.TOPICS]

    def subtopics(self) -> pl.DataFrame:
        """Describe the subtopics, as subtopics.csv does. This needs a `TopicModel`.

        Returns
        -------
        polars.DataFrame
            A row for each subtopic: its name, topic, documents, share_of_topic, words, any trend,
            and a typical document. ``easy_to_miss`` is its rank in the short list, or null.
        """
        require_subtopics(self.model.unedited)
        return self.results.summaries[folder.SUBTOPICS]

    def examples(self, level: Literal["topic", "subtopic"] = "topic") -> pl.DataFrame:
        """List typical and random documents: for topics, those that the report quotes.

        Parameters
        ----------
        level : "topic" or "subtopic", default "topic"

        Returns
        -------
        polars.DataFrame
            A row for each example: topic or subtopic, kind, document and passage.
        """
        if level == "topic":
            return example_table(self.results.tables.examples)
        if level != "subtopic":
            raise InputError(f'level must be "topic" or "subtopic", not {level!r}.')
        outcome, rows = self.results.breakdown.outcome, self._assignment.input_rows
        values = None if outcome is None else outcome.values[rows]
        quoted = subtopic_examples(self._assignment, self.subtopics(), outcomes=values)
        return example_table(quoted, level)

    def documents(self) -> pl.DataFrame:
        """Give each document its topic, as documents.csv does.

        A text that was cut into passages has the mean of their shares, weighted by length.

        Returns
        -------
        polars.DataFrame
            A row for each input row: its own columns, then topic, topic_name, any subtopic and
            subtopic_name, flag and the shares.
        """
        return self.results.documents()

    def passages(self) -> pl.DataFrame:
        """Give each passage its topic. This needs ``passage_length``.

        Returns
        -------
        polars.DataFrame
            A row for each passage: its id, document_id and text, then the results as in
            `documents`.
        """
        if self._assignment.source_rows is None:
            raise InputError("This model was fitted without passage_length; fit it with one.")
        return passage_table(self._assignment)

    def categories(self) -> pl.DataFrame:
        """Add up the topics of each category. This needs `categorise`.

        Returns
        -------
        polars.DataFrame
            A row for each category: its topics, documents and share.
        """
        if self.results.tables.categories is None:
            raise InputError("No topic is in a category yet; call categorise first.")
        return self.results.tables.categories

    def by_group(self) -> pl.DataFrame:
        """Compare the topics' shares between the groups of ``group_columns``.

        Returns
        -------
        polars.DataFrame
            A row for each column, group and topic, with its documents, its share and the 95%
            interval from low to high. ``differs`` is "above" or "below" where that is a finding.
        """
        return self.results.breakdown.with_real_names(
            _required(self.results.tables.groups, "group_columns")
        )

    def by_period(self) -> pl.DataFrame:
        """Follow the topics' shares through the periods of ``date_column``.

        Returns
        -------
        polars.DataFrame
            A row for each period and topic, with its documents, its share and the 95% interval
            from low to high. A period is named by its first day.
        """
        return _required(self.results.tables.periods, "date_column")

    def findings(self) -> pl.DataFrame:
        """List the differences and changes that are large, and that chance rarely gives.

        Returns
        -------
        polars.DataFrame
            A row for each finding, as in findings.csv, the most important first: its kind, topic,
            group or time, effect, adjusted p-value and a sentence.
        """
        return self.results.tables.findings

    def outcomes(self) -> pl.DataFrame:
        """Compare each topic's ``outcome_column`` with that of the rest, as outcomes.csv does.

        Returns
        -------
        polars.DataFrame
            A row for each topic and subtopic, by main topic and by mention: its ``mean`` and its
            ``difference`` from the ``rest``, each with a 95% interval; its ``excess`` in all; and
            ``differs``, which is "worse" or "better" for a finding, or "higher" or "lower".
        """
        return _required(self.results.tables.outcomes, "outcome_column")

    def effects(
        self,
        formula: str,
        *,
        cluster_column: str | None = None,
        weight_column: str | None = None,
        date_format: str | None = None,
        level: str = "topic",
        basis: str | None = None,
    ) -> Effects:
        """Regress each topic's prevalence on columns of the input.

        Parameters
        ----------
        formula : str
            Such as "treatment * party + s(age)". It runs no code.
        cluster_column : str, optional
            Documents that share its value, such as a school's, are not independent. By default,
            only copies and the answers of one respondent are taken together.
        weight_column : str, optional
            Survey weights, of any scale.
        date_format : str, optional
            That of ambiguous dates in the formula's columns. The default is the analysis's own.
        level : {"topic", "subtopic"}, default "topic"
        basis : {"share", "main", "mention"}, optional
            What is explained: a topic's share of each document, whether it is the main topic, or
            whether it is mentioned. The default is "share" for topics and "main" for subtopics.

        Returns
        -------
        Effects
            With the tidy ``table``, ``predict`` and ``plot``.
        """
        measured = prevalence(self.results.whole, self.results.breakdown.owners, level, basis)
        columns, dates = (
            self._assignment.given.table,
            date_format or self.results.settings.date_format,
        )
        return Effects(measured, columns, formula, cluster_column, weight_column, dates)

    def group_words(
        self, column: str, *, level: str = "topic", basis: str = "main"
    ) -> pl.DataFrame:
        """Find the words by which groups differ within a topic, beyond chance.

        Parameters
        ----------
        column : str
            Any column of the input.
        level : {"topic", "subtopic"}, default "topic"
        basis : {"main", "mention"}, default "main"
            Which documents a topic has.

        Returns
        -------
        polars.DataFrame
            A row for each topic, ``group`` and ``word`` that is a finding: the ``documents`` that
            hold it of the group's ``total``, their ``share``, that of the topic's ``rest``, and
            ``p_adjusted``.
        """
        return word_table(self.results.whole, self.results.breakdown.owners, column, level, basis)

    def methods(self) -> dict[str, dict[str, str]]:
        """Describe how the results were made, as the end of the report does.

        Returns
        -------
        dict of dict of str
            For each heading, its facts by name.
        """
        return self.results.tables.methods

    def news(self) -> News:
        """Find what is new to the model in these documents.

        Returns
        -------
        News
            The topics that changed, the unknown words, the documents that fit no topic, and the new
            themes among them.
        """
        return find_news(self.results.whole, self.results.totals, self.results.breakdown.owners)

    # Finding documents

    def search(self, words: str, *, exact: bool = False) -> pl.DataFrame:
        """Find the documents that match a query, even by words too rare for the model.

        Parameters
        ----------
        words : str
            Words, "phrases" and prefixes*, with AND, OR, NOT and brackets. A word also finds its
            other forms, and its spellings with accents or hyphens. See docs/search.md.
        exact : bool, default False
            Find nothing by meaning alone. Otherwise plain words do so, if an encoder taught the
            model.

        Returns
        -------
        polars.DataFrame
            A row for each document found: its own columns, its id as ``document``, its topic,
            ``found_by`` ("words", "other form" or "meaning", in that order) and the words that
            ``matched``. A search by meaning ranks each kind by a ``score`` from 0 to 1.
        """
        return search_documents(self._assignment, words, exact=exact)

    def similar(self, ids: Sequence[Any] | Code, n_documents: int | None = None) -> pl.DataFrame:
        """Find the documents that are like a few examples, or that a code would take.

        Parameters
        ----------
        ids : list or Code
            The examples' ids. Three work well.
        n_documents : int, optional
            How many to take. By default the number is found from the data.

        Returns
        -------
        polars.DataFrame
            Each document's own columns, its id as ``document``, its topic, and a ``similarity`` of
            at most 1. The most alike come first.
        """
        code = ids if isinstance(ids, Code) else Code("", examples=ids)
        return similar_documents(self._assignment, code, n_documents)

    def beginnings(self, ids: Sequence[Any], spans: Spans | None = None) -> list[tuple[str, str]]:
        """Quote some documents in a line or two, with private text masked.

        Parameters
        ----------
        ids : list
            The documents' ids, as `search` and `similar` give them.
        spans : callable, optional
            From a text to the (start, stop) of places in it, which are quoted instead.

        Returns
        -------
        list of (str, str)
            Each document's id, or an alias if that is private, and its first words.
        """
        return beginnings(self._assignment, list(map(str, ids)), spans)

    # Curation

    def codebook(self, n_to_check: int = N_TO_CHECK) -> pl.DataFrame:
        """List the topics, their codes and subtopics, and documents to check, as one table to edit.

        Parameters
        ----------
        n_to_check : int, default 50
            How many documents to propose: those whose right topics would teach the model most.

        Returns
        -------
        polars.DataFrame
            The rows of the sheet that `write_codebook` writes, and `apply_codebook` takes.
        """
        tables = self.results.summaries
        topics, subtopics = tables[folder.TOPICS], tables.get(folder.SUBTOPICS)
        return codebook_table(self._assignment, topics, subtopics, n_to_check)

    def write_codebook(self, path: Location, n_to_check: int = N_TO_CHECK) -> None:
        """Write `codebook` for a spreadsheet, with help on how to edit it.

        Parameters
        ----------
        path : str or path
            A new file or an earlier codebook, ending in .xlsx or .csv. One that has been edited is
            kept under another name.
        n_to_check : int, default 50
            How many documents to propose for checking.
        """
        folder.prepare_export(path, CODEBOOK_COLUMNS, input_paths(self.corpus))
        write_sheet(self.codebook(n_to_check), path)

    def apply_codebook(self, sheet: Any, *, match: bool = False) -> Self:
        """Make all the changes of an edited codebook, as one edit.

        Parameters
        ----------
        sheet : str, path or data frame
            What `write_codebook` or `codebook` gave, after your changes. It is only read.
        match : bool, default False
            Accept another fit's codebook, and apply it to the topics that are like its own. A
            warning names those that found no match.

        Returns
        -------
        Analysis
            A copy with the edit or, if the sheet asks for nothing new, without one.

        Raises
        ------
        InputError
            If any row is bad. The message names them all.
        """
        return self._revised(apply_sheet(self._assignment, sheet, match=match))

    def correct(self, topics: Mapping[Any, Topic | None]) -> Self:
        """Give single documents their right topics, and let the model learn from them.

        They hold exactly in this analysis and its folder. The model itself recognises no document.

        Parameters
        ----------
        topics : dict of id to int, str or None
            Each document's topic, or None for none. Giving the present one confirms it.

        Returns
        -------
        Analysis
            A copy with the edit.
        """
        return self._revised(requests.corrected(self._assignment, topics))

    def add_code(self, code: Code, n_documents: int | None = None) -> Self:
        """Add a topic that you define by words, a description, examples or a rule.

        The saved model applies it to later files too. `similar` shows what it would take.

        Parameters
        ----------
        code : Code
        n_documents : int, optional
            How many to take. By default the number is found from the data.

        Returns
        -------
        Analysis
            A copy in which the new topic comes last.
        """
        return self._edited(requests.add_code(self._assignment, code, n_documents))

    def add_similar(
        self, ids: Sequence[Any], name: str | None = None, n_documents: int | None = None
    ) -> Self:
        """Make the documents that `similar` finds a new topic, in later files too.

        Parameters
        ----------
        ids : list
            The examples' ids.
        name : str, optional
            The topic's name. The default is made from its words.
        n_documents : int, optional
            How many to take. By default the number is found from the data.

        Returns
        -------
        Analysis
            A copy in which the new topic comes last.
        """
        return self._edited(requests.add_similar(self._assignment, ids, name, n_documents))

    def rename(self, topic: Topic, name: str) -> Self:
        """Give a topic a name of your own.

        Parameters
        ----------
        topic : int or str
            The topic's number or name.
        name : str
            The new name, which is not a number and which no other topic has.

        Returns
        -------
        Analysis
            A copy with the edit.
        """
        return self._edited(requests.rename(self.model, topic, name))

    def write_names(self, writer: Writer | str, *, model: str | None = None) -> Self:
        """Have your own function, or a language model, name and describe the topics.

        It is shown masked words and excerpts of each topic that nobody has named, and of the
        subtopics that are easy to miss. Where it fails, a warning says why and the name stays.

        Parameters
        ----------
        writer : callable or str
            A function from a dict with a topic's ``name``, ``words``, ``parts``, ``examples`` and
            the ``other_names``, to a name, a (name, description) or None. Or the address of an
            OpenAI-compatible endpoint, to which that dict is sent, with any key that is in the
            environment variable ``TOPICSIEVE_API_KEY``.
        model : str, optional
            The endpoint's model, which an address needs.

        Returns
        -------
        Analysis
            A copy with all the names as one edit, or this one if none was written.
        """
        edit = written_names(self.model, self.results.tables, self.examples, writer, model)
        return self if edit is None else self._edited(edit)

    def merge(self, topics: Sequence[Topic], name: str | None = None) -> Self:
        """Make one topic of several, under the lowest of their numbers.

        Parameters
        ----------
        topics : list of int or str
            Two topics or more.
        name : str, optional
            The default is a name that you gave one of them, or else is made from their words.

        Returns
        -------
        Analysis
            A copy in which the last topics take the numbers that fall free.
        """
        return self._edited(requests.merge(self.model, topics, name))

    def drop(self, topics: Topic | Sequence[Topic]) -> Self:
        """Remove topics.

        A document of theirs moves to its next topic if that has a third of it, or else has none.

        Parameters
        ----------
        topics : int, str, or a list of those
            The topics to remove. At least one must remain.

        Returns
        -------
        Analysis
            A copy in which the last topics take the numbers that fall free.
        """
        return self._edited(requests.drop(self.model, topics))

    def split(
        self, topic: Topic, n_parts: int | None = None, *, subtopics: Sequence[int] | None = None
    ) -> Self:
        """Divide a topic into several. No document of another topic moves.

        A `TopicModel`'s topic is divided as its tree divides it, with each subtopic kept whole. If
        that gives too few parts, or with another model, its documents are searched afresh.

        Parameters
        ----------
        topic : int or str
            The topic's number or name.
        n_parts : int, optional
            The number of parts. The default is as many as are clearly unlike.
        subtopics : list of int, optional
            Instead, make one new topic of just these subtopics.

        Returns
        -------
        Analysis
            A copy in which the largest part, or what is left, keeps the topic's number, and the
            others come last.
        """
        return self._edited(split(self._assignment, topic, n_parts, subtopics))

    def categorise(self, topics: Topic | Sequence[Topic], category: str | None) -> Self:
        """Put topics in a named category.

        Unlike a merge, this keeps the topics. The parts of a later split stay in the category.

        Parameters
        ----------
        topics : int, str, or a list of those
            The topics. Each is in one category at most.
        category : str or None
            A new or old category, or None to take the topics out of theirs.

        Returns
        -------
        Analysis
            A copy with the edit.
        """
        return self._edited(requests.categorise(self.model, topics, category))

    def resize(self, n_topics: int) -> Self:
        """Take fewer or more topics from a `TopicModel`'s tree, before any edit.

        Parameters
        ----------
        n_topics : int
            The new number of topics.

        Returns
        -------
        Analysis
            A copy with the resized model. Nothing is fitted again.
        """
        return self._revised(editing.resized(self._assignment, n_topics))

    def undo(self) -> Self:
        """Take back the model's last edit.

        Returns
        -------
        Analysis
            A copy without that edit.
        """
        return self._revised(editing.undone(self._assignment))

    def with_stability(self, n_resamples: int = 5, *, random_state: int = 0) -> Self:
        """Add each topic's `stability` to its table and the report.

        Parameters
        ----------
        n_resamples : int, default 5
            The number of refits, each of which takes about as long as the fit.
        random_state : int, default 0
            The seed of the samples and the refits.

        Returns
        -------
        Analysis
            A copy with the scores. A topic keeps its score until an edit changes its words.
        """
        base = self.model.unedited
        table = stability(
            base, self.results.whole.corpus, n_resamples=n_resamples, random_state=random_state
        )
        scores = dict(zip(base.topic_keys(), table["stability"], strict=True))
        return self._with(replace(self.results, stability=scores))

    # Showing and saving

    def with_quotes(self, quotes: str) -> Self:
        """Choose how much of the documents' text the report holds.

        Parameters
        ----------
        quotes : {"none", "some", "all"}
            None, a few quotes of each topic and subtopic, or every document.

        Returns
        -------
        Analysis
            A copy, which keeps the choice through edits and saving.
        """
        if checked_quotes(quotes) == "all" and self._assignment.sample:
            raise InputError(TOO_MANY_TO_QUOTE)
        results = copy(self.results)  # Its tables stay as they are.
        results.settings = results.settings._replace(quotes=quotes)
        return self._with(results)

    @property
    def plot(self) -> "Plots":
        """Figures: ``sizes()``, ``words()``, ``tree()``, ``groups()`` and ``timeline()``."""
        from topicsieve.report.plots import Plots

        return Plots(self.results.tables)

    def pyldavis_arguments(self) -> dict[str, Any]:
        """Describe the model for pyLDAvis, with our numbering of topics.

        Returns
        -------
        dict
            The keyword arguments of ``pyLDAvis.prepare``.
        """
        counts, kept = self.results.whole.counts.astype(np.float64), self._assignment.main >= 0
        topic_word = self.model.components_.astype(np.float64)
        return {
            "topic_term_dists": topic_word / topic_word.sum(axis=1, keepdims=True),
            "doc_topic_dists": self._assignment.shares[kept],
            "doc_lengths": row_sums(counts)[kept],
            "vocab": self.model.vocabulary_,
            "term_frequency": np.asarray(counts.sum(axis=0)).ravel(),
            "sort_topics": False,
            "start_index": 0,
        }

    def pyldavis(self, **options: Any) -> Any:
        """Make pyLDAvis's picture of the topics. This needs pyLDAvis.

        Parameters
        ----------
        **options
            Passed to ``pyLDAvis.prepare``.

        Returns
        -------
        pyLDAvis.PreparedData
            What ``pyLDAvis.display`` takes.
        """
        import pyLDAvis  # The caller's own: it requires gensim, which is under the LGPL.

        picture = pyLDAvis.prepare(**self.pyldavis_arguments() | options)
        # Its script finds the circles of a word's topics by counting from 1, whatever their labels.
        picture.token_table["Topic"] += 1 - picture.topic_coordinates["topics"].min()
        return picture

    def write_report(self, path: Location) -> None:
        """Write the report: one HTML file that opens offline.

        Parameters
        ----------
        path : str or path
            A new file, or an earlier report. One that has been edited is kept under another name.
        """
        write_page(self.results.report(), path, self.corpus)

    def write_explorer(self, path: Location, *, mask: bool = True) -> None:
        """Write the explorer: one HTML file in which to read, search and edit. It holds the texts.

        Parameters
        ----------
        path : str or path
            A new file, or an earlier page. One that has been edited is kept under another name.
        mask : bool, default True
            Mask e-mail addresses and phone, card and account numbers, as `save` does.
        """
        write_page(self.results.explorer(masked=mask), path, self.corpus)

    def save(self, path: Location, *, excel: bool = False, force: bool = False) -> None:
        """Write the model, the tables and both pages to a folder, all together or not at all.

        An earlier result that has been edited by hand is kept under another name, with a warning.

        Parameters
        ----------
        path : str or path
            The folder, which is made if it is missing.
        excel : bool, default False
            Also write the tables as the sheets of one workbook.
        force : bool, default False
            Replace the folder's topics even if that loses edits.

        Raises
        ------
        InputError
            Without ``force``, if the folder holds edits that this analysis has not seen, or has
            changed since this analysis was opened from it.
        """
        with folder.replacing(path, self.corpus, self._lineage, force=force) as draft:
            self.results.write(draft, excel=excel)
        self._lineage = self._lineage.after_saving(Path(path))

    def __repr__(self) -> str:
        assignment = self._assignment
        n_documents = self.n_documents if assignment.sample else len(assignment.given)
        return f"Analysis({n_documents:,} documents, {assignment.n_topics:,} topics)"

    def _repr_html_(self) -> str:
        sizes = (self.results.totals if self._assignment.sample else self._assignment).sizes
        return notebook_table(self.results.title, self.model.topics().with_columns(documents=sizes))

    @property
    def _assignment(self) -> Assignment:
        return self.results.assignment

    def _edited(self, edit: Edit) -> Self:
        return self._revised(editing.edited(self._assignment, edit))

    def _revised(self, assignment: Assignment) -> Self:
        return self._with(self.results.revised(assignment))

    def _with(self, results: Results) -> Self:
        other = copy(self)
        other.results, other._lineage = results, self._lineage.then(results.revision)
        return other


def _required(table: pl.DataFrame | None, argument: str) -> pl.DataFrame:
    if table is None:
        raise InputError(f"This Analysis was made without {argument}; give it one.")
    return table
