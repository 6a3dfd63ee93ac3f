"""The report on topics, with as much of the documents' text as its sender chooses."""

import re
from dataclasses import replace

import polars as pl

from topicsieve.analysis.breakdown import Breakdown, checked_quotes
from topicsieve.analysis.examples import all_documents
from topicsieve.assignment.assignment import Assignment
from topicsieve.report.tables import ReportTables
from topicsieve.report.topic_page import topic_page

# Without quotes, a word, name or group is shown only if this many documents have it. What fewer
# have is often a person's name, or a part of one text.
_FEWEST_SHOWN = 5
_COPIED_WORDS = 5  # A description that has so many words in a row from a document quotes it.
# From the first cell that a warning cites to the last. A column's name is no cell.
_CITED_CELLS = re.compile(r'(?<=[\s(])(?<!column )".*"', re.DOTALL)
_NEW_THEME_QUOTE = re.compile(r", such as “.*", re.DOTALL)  # It ends the finding's sentence.
# The facts in the methods that list words of the documents, or repeat what an edit was given.
_WORDY_FACTS = ("Removed (", "Repeated passage ", "Edit ")


def report_page(
    tables: ReportTables, assignment: Assignment, breakdown: Breakdown, quotes: str
) -> str:
    """Return the report as HTML. Unless ``quotes`` is "all", ``assignment`` may be a sample."""
    if checked_quotes(quotes) == "none":
        return topic_page(_without_text(tables, assignment), quotes)
    if quotes == "some":
        return topic_page(tables, quotes)
    outcomes = None if breakdown.outcome is None else breakdown.outcome.values
    return topic_page(tables, quotes, all_documents(assignment, outcomes, breakdown.days))


def without_wordy_facts(methods: dict[str, dict[str, str]]) -> dict[str, dict[str, str]]:
    """Return a methods record less the facts that show words of the documents."""
    return {
        heading: {
            name: "not shown" if name.startswith(_WORDY_FACTS) else fact
            for name, fact in facts.items()
        }
        for heading, facts in methods.items()
    }


def without_cells(warning: str) -> str:
    """Return a warning less the cells that it cites, which may be texts in a wrong column."""
    return _CITED_CELLS.sub("(not shown)", warning)


def _without_text(tables: ReportTables, assignment: Assignment) -> ReportTables:
    """Take out the quotes, and all else that would give a part of a document away."""
    model, is_shared = assignment.model, pl.col("documents") >= _FEWEST_SHOWN
    # Names are made at the fit, so the sizes then say which ones rest on few documents.
    few_topics = model.topics().filter(~is_shared)["topic"]
    few_topics = few_topics.filter(~few_topics.is_in(list(model.given_names())))
    fitted, subtopics = assignment.subtopic_table, tables.subtopics
    few_subtopics = [] if fitted is None else fitted.filter(~is_shared)["subtopic"].to_list()

    def numbered(table: pl.DataFrame) -> pl.DataFrame:
        """Put a number in place of each name that rests on few documents."""
        subtopic = pl.col("subtopic") if "subtopic" in table else pl.lit(None, pl.Int64)
        return table.with_columns(
            name=pl.when(subtopic.is_in(few_subtopics))
            .then(pl.format("Subtopic {}", subtopic))
            .when(subtopic.is_null() & pl.col("topic").is_in(few_topics.to_list()))
            .then(pl.format("Topic {}", "topic"))
            .otherwise("name")
        )

    if subtopics is not None:
        subtopics = _without_copies(numbered(subtopics), assignment).with_columns(
            words=pl.lit(""),
            easy_to_miss=pl.when(~pl.col("subtopic").is_in(few_subtopics)).then("easy_to_miss"),
        )
    found = numbered(tables.findings)
    sentences = [
        _NEW_THEME_QUOTE.sub(".", sentence.replace(f"“{old}”", f"“{new}”", 1))
        for sentence, old, new in zip(
            found["sentence"], tables.findings["name"], found["name"], strict=True
        )
    ]
    groups, outcomes = tables.groups, tables.outcomes
    warnings = [(label, without_cells(text)) for label, text in tables.input_warnings]
    if groups is not None:
        warnings += _small_group_warnings(groups)
        groups = groups.filter(pl.col("total") >= _FEWEST_SHOWN)
    return replace(
        tables,
        topics=_without_copies(numbered(tables.topics), assignment),
        definitions={},
        findings=found.with_columns(sentence=pl.Series(sentences, dtype=pl.String)),
        words=tables.words.filter(is_shared),
        examples=[],
        input_warnings=warnings,
        subtopics=subtopics,
        subtopic_examples=[],
        groups=groups,
        outcomes=None if outcomes is None else numbered(outcomes),
        methods=without_wordy_facts(tables.methods),
    )


def _small_group_warnings(groups: pl.DataFrame) -> list[tuple[str, str]]:
    """Say how many groups of each column are too small to be shown."""
    sizes = groups.unique(["column", "group"], maintain_order=True)
    is_small = pl.col("total") < _FEWEST_SHOWN
    counts = sizes.group_by("column", maintain_order=True).agg(is_small.sum(), pl.len())
    return [
        (
            "groups",
            f'Groups of under {_FEWEST_SHOWN} are not shown: {small:,} of the {n:,} in "{column}".',
        )
        for column, small, n in counts.rows()
        if small
    ]


def _without_copies(table: pl.DataFrame, assignment: Assignment) -> pl.DataFrame:
    """Blank the descriptions that repeat a document's words, as a language model's may."""
    texts = assignment.corpus.texts
    if "description" not in table or texts is None:
        return table

    def plain(cells: pl.Series) -> pl.Series:
        return cells.fill_null("").str.to_lowercase().str.replace_all(r"\W+", " ")

    runs = [
        {" ".join(words[n : n + _COPIED_WORDS]) for n in range(len(words) - _COPIED_WORDS + 1)}
        for words in map(str.split, plain(table["description"]))
    ]
    sought = pl.Series([sorted(set().union(*runs))], dtype=pl.List(pl.String))
    found = plain(texts).str.extract_many(sought, overlapping=True)
    copied = set(found.explode(empty_as_null=False).unique())
    is_own = pl.Series([copied.isdisjoint(own) for own in runs], dtype=pl.Boolean)
    return table.with_columns(description=pl.when(is_own).then("description"))
