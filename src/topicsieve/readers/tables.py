"""From a table to documents: choosing the columns of texts, ids and tags."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from topicsieve.errors import InputError, warn
from topicsieve.readers.columns import (
    find_column,
    find_id_column,
    find_text_column,
    id_fault,
    match_column,
    split_tags,
    unique_names,
    with_unique_names,
)
from topicsieve.readers.grid import FILE_ROW
from topicsieve.readers.source import ReadOptions, Source, file_name

_ADVICE = "Name one with text_column (--text-column)."
_SURVEY_ADVICE = "Name one with text_column (--text-column), or several to analyse them together."
_TAG_SEPARATORS = ",;|\n"
# The title, the abstract and a telling column in the tables of Web of Science, Scopus, Zotero and
# IEEE Xplore. Their cited works or affiliations may have the most words, and are not the text.
_REFERENCE_COLUMNS = [
    ("TI", "AB", "CR"),
    ("Article Title", "Abstract", "Cited References"),
    ("Title", "Abstract", "References"),
    ("Title", "Abstract", "Source title"),
    ("Title", "Abstract Note", "Item Type"),
    ("Document Title", "Abstract", "Author Affiliations"),
]


class TableDocuments(NamedTuple):
    """Documents from a table. Each member has a row for each document.

    ``texts`` holds strings or token lists, ``ids`` is None for row numbers, and ``tags`` has the
    token lists of each further modality. ``file_rows`` is as in `Corpus`.
    """

    texts: pl.Series
    ids: pl.Series | None
    table: pl.DataFrame
    tags: dict[str, pl.Series]
    source: Source
    file_rows: pl.Series | None


def join_tables(tables: list[pl.DataFrame], name: str) -> pl.DataFrame:
    """Stack blocks or files, matching their columns by name."""
    names: dict[str, None] = {}
    aligned = []
    for table in tables:
        table = with_unique_names(table.get_columns())
        # Another file may write a name in another case. A column without values has no type yet.
        own = dict.fromkeys(table.columns)
        renamed: dict[str, str] = {}
        absent = [known for known in names if known not in own]
        for new in (new for new in own if new not in names):
            renamed[new] = match_column(absent, new) or new
            absent = [known for known in absent if known != renamed[new]]
        empty = [column.name for column in table if column.null_count() == len(column)]
        aligned.append(table.with_columns(pl.lit(None).alias(n) for n in empty).rename(renamed))
        names |= dict.fromkeys(renamed.values())
    try:
        joined = pl.concat(aligned, how="diagonal_relaxed")
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f"A column of {name} holds lists in some rows and single values in others. Make it "
            "one or the other."
        ) from error
    unused = [
        column.name
        for position, column in enumerate(joined, 1)
        if column.dtype == pl.Null and column.name == f"column_{position}"
    ]
    return joined.drop(unused).cast({pl.Null: pl.String})


def choose_columns(table: pl.DataFrame, source: Source, options: ReadOptions) -> Source:
    """Return the source with its text and id columns: those that were named, or the obvious ones.

    A format that has a usual text column comes with it in ``source``.
    """
    table = table.drop(FILE_ROW, strict=False)
    names, name = table.columns, file_name(source.path)
    if options.id_column is None:
        ids = find_id_column(table, name, "id_column (--id-column)")
    else:
        ids = find_column(names, options.id_column, name, " Name one with id_column (--id-column).")
        if fault := id_fault(table[ids]):
            warn(f'The id column "{ids}" of {name} has {fault}, so an id may not name one row.')
    cited = ("+".join(own[:2]) for own in _REFERENCE_COLUMNS if set(own) <= set(names))
    wanted = options.text or source.text_column
    wanted = wanted or (None if match_column(names, "text") else next(cited, None))
    if wanted is None:
        taken = [ids, *(find_column(names, tag, name) for tag in _tag_separators(options))]
        wanted = find_text_column(table, name, taken, _SURVEY_ADVICE)
    questions = text_columns(names, wanted, name)
    return replace(source, text_column="|".join(map("+".join, questions)), id_column=ids)


def table_documents(
    table: pl.DataFrame, source: Source, options: ReadOptions, first_row: int = 0
) -> TableDocuments:
    """Return a table's documents, by the columns in ``source``."""
    name, file_rows = file_name(source.path), table.get_column(FILE_ROW, default=None)
    table = table.drop(FILE_ROW, strict=False)
    questions = text_columns(table.columns, str(source.text_column), name)
    id_column = source.id_column and match_column(table.columns, source.id_column)
    if source.format not in ("parquet", "folder", "mallet"):
        untouched = [id_column, *(column for parts in questions for column in parts)]
        table = table.with_columns(
            # Blanks around a value, or another encoding of an accent, would make a new group.
            column.str.strip_chars().str.normalize("NFC")
            for column in table
            if column.dtype == pl.String and column.name not in untouched
        )
    answers = [_join_texts([table[column] for column in parts], name) for parts in questions]
    texts, ids = answers[0], table[id_column] if id_column else None
    if len(questions) > 1:
        table = _one_row_per_answer(table, questions, answers, first_row)
        texts = table[:, -1]
        if file_rows is not None:
            file_rows = file_rows.gather(pl.int_range(len(table), eager=True) // len(questions))
        if id_column:
            number = pl.int_range(pl.len()) % len(questions) + 1
            ids = table.select(pl.format("{}/{}", pl.lit(table[id_column]), number)).to_series()
    tags = {
        modality: split_tags(table[find_column(table.columns, modality, name)], separators)
        for modality, separators in _tag_separators(options).items()
    }
    return TableDocuments(texts, ids, table, tags, source, file_rows)


def text_columns(names: list[str], wanted: str, source: str) -> list[list[str]]:
    """Return the columns of each question in ``wanted``, such as "Q1+Q1_other|Q2".

    >>> text_columns(["a", "b", "C++"], "a+b|c++", "t.csv")
    [['a', 'b'], ['C++']]
    """
    names = [name for name in names if name != FILE_ROW]
    if found := match_column(names, wanted):
        return [[found]]
    # A name may itself hold a sign, so the longest name that ends before one is taken.
    for end in reversed([n for n, character in enumerate(wanted) if character in "+|"]):
        if end + 1 < len(wanted) and (found := match_column(names, wanted[:end])):
            following, *others = text_columns(names, wanted[end + 1 :], source)
            if wanted[end] == "+":
                return [[found, *following], *others]
            return [[found], following, *others]
    return [[find_column(names, wanted.split("|")[0].split("+")[0], source, f" {_ADVICE}")]]


def _tag_separators(options: ReadOptions) -> Mapping[str, str | None]:
    wanted = options.modalities
    if isinstance(wanted, Mapping):
        return wanted
    return dict.fromkeys([wanted] if isinstance(wanted, str) else wanted, _TAG_SEPARATORS)


def _one_row_per_answer(
    table: pl.DataFrame, questions: list[list[str]], answers: list[pl.Series], first_row: int
) -> pl.DataFrame:
    """Repeat each row for each question, and add the columns respondent, question and answer."""
    rows = pl.int_range(len(table) * len(questions), eager=True)
    respondent, question = rows // len(questions), rows % len(questions)
    others = table.drop([column for parts in questions for column in parts]).get_columns()
    columns = [
        *(column.gather(respondent) for column in others),
        respondent + first_row + 1,
        pl.Series(list(map("+".join, questions))).gather(question),
        pl.concat(answers).gather(question * len(table) + respondent),
    ]
    # Ours keep their names, since options refer to them.
    names = unique_names(["respondent", "question", "answer", *(c.name for c in others)])
    return pl.DataFrame(list(map(pl.Series.alias, columns, names[3:] + names[:3])))


def _join_texts(columns: list[pl.Series], name: str) -> pl.Series:
    if len(columns) == 1 and columns[0].dtype == pl.List(pl.String):
        return columns[0]
    for column in columns:
        if column.dtype.is_nested() or column.dtype == pl.Binary:
            raise InputError(
                f'The column "{column.name}" of {name} holds {column.dtype}, not text.'
            )
    texts = [column.cast(pl.String) for column in columns]
    if len(texts) == 1:
        return texts[0]
    return pl.select(pl.concat_str(texts, separator="\n\n", ignore_nulls=True)).to_series()
