"""The codebook as a table: topics with their codes and subtopics, and then documents to check."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from topicsieve.arguments import whole_number
from topicsieve.assignment.assignment import Assignment
from topicsieve.curation.codes import Code
from topicsieve.curation.edits import subtopic_labels
from topicsieve.curation.keys import Keys, digest, document_hash
from topicsieve.curation.sheet import rows
from topicsieve.curation.sheet.rows import COLUMNS, keyed
from topicsieve.curation.teaching import worth_checking
from topicsieve.tables.input_rows import document_ids
from topicsieve.tables.quoting import id_alias, masked_start

N_TO_CHECK = 50  # About ten minutes of an analyst's time.
_SHOWN_LENGTH = 600  # Characters of a document that is to be checked.
_SHOWN_COLUMNS = ("topic", "name", "category", "description", "documents", "words", "example")
_NUMBERS = ("topic", "subtopic", "documents")

Cells = dict[str, Any]


def codebook_table(
    assignment: Assignment, topics: pl.DataFrame, subtopics: pl.DataFrame | None, n_to_check: int
) -> pl.DataFrame:
    """Return the sheet's rows, given the masked tables of topics.csv and subtopics.csv."""
    n_to_check = whole_number("n_to_check", n_to_check, least=0)
    keys, found = Keys.of(assignment.model), list[Cells]()
    parts = [] if subtopics is None else list(_subtopic_rows(assignment, keys, subtopics))
    for topic, label in zip(topics.iter_rows(named=True), keys.labels, strict=True):
        number = topic["topic"]
        letter = rows.ADDED if label.codes and not label.subtopics else rows.TOPIC
        shown = {column: topic.get(column) for column in _SHOWN_COLUMNS}
        found.append(keyed(letter, keys.topics[number], **shown, remark=topic["warnings"]))
        found += [_code_row(number, edit.code) for edit in label.codes]
        found += [part for part in parts if part["topic"] == number]
    found += _document_rows(assignment, topics["name"].to_list(), n_to_check)
    schema = {column: pl.Int64 if column in _NUMBERS else pl.String for column in COLUMNS}
    return pl.DataFrame(found, schema)


def _subtopic_rows(assignment: Assignment, keys: Keys, table: pl.DataFrame) -> Iterator[Cells]:
    names, _ = subtopic_labels(assignment.model.edits_)
    for subtopic, fitted in zip(table.iter_rows(named=True), keys.fitted, strict=True):
        if fitted is None:  # It is just its topic.
            continue
        shown = {column: subtopic.get(column) for column in ("subtopic", *_SHOWN_COLUMNS)}
        yield keyed(
            rows.NAMED_SUBTOPIC if fitted in names else rows.SUBTOPIC,
            keys.subtopics[fitted],
            **shown,
            remark="easy to miss" if subtopic["easy_to_miss"] else None,
        )


def _code_row(topic: int, code: Code) -> Cells:
    def listed(ids: Sequence[str]) -> str | None:
        # With the last semicolon, a spreadsheet does not take 00123 for a number.
        return " ".join(f"{one};" for one in ids) or None

    return keyed(
        rows.CODE,
        digest(code),
        topic=topic,
        name=code.name,
        description=code.description,
        words=", ".join(code.words) or None,
        rule=code.rule,
        like=listed(code.examples),
        unlike=listed(code.counter_examples),
    )


def _document_rows(assignment: Assignment, names: list[str], n_to_check: int) -> Iterator[Cells]:
    """Yield the documents that are proposed, and then those that have been corrected."""
    corpus, ids = assignment.corpus, document_ids(assignment.corpus)
    positions = assignment.input_rows
    corrected = sorted({one.row for one in assignment.corrections})
    proposed = worth_checking(assignment, n_to_check).tolist()
    for letter, chosen in ((rows.DOCUMENT, proposed), (rows.CORRECTED, corrected)):
        for row in chosen:
            topic, shares = int(assignment.main[row]), assignment.theta[row]
            others = [t for t in np.argsort(-shares, kind="stable")[1:2] if shares[t] > 0]
            remark = "".join(f"second choice: {names[t]}" for t in others) or None
            text = None if corpus.texts is None else corpus.texts[row]
            yield keyed(
                letter,
                f"{document_hash(assignment, row)}r{positions[row]}",
                document=id_alias(ids[row] or "", row),
                topic=topic if topic >= 0 else None,
                name=names[topic] if topic >= 0 else None,
                example=text and masked_start(text, _SHOWN_LENGTH),
                remark="checked already" if letter == rows.CORRECTED else remark,
            )
