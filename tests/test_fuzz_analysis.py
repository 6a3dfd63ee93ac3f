"""Damaged results, codebooks and queries give a result or a clear error."""

import csv
import io
import re
from contextlib import suppress
from datetime import date
from functools import cache

import pandas as pd
import polars as pl
import pytest

import topicsieve as ts
from fuzzing import damage, fuzz, fuzz_folder
from topicsieve.curation import sampled
from topicsieve.curation.sheet.rows import SheetError
from topicsieve.readers.paths import MANIFEST
from topicsieve.storage.values import fingerprint

pytestmark = pytest.mark.filterwarnings("ignore::topicsieve.TopicSieveWarning")

TICKETS = ts.datasets.support_tickets(200).rename({"ticket": "id"})
COLUMNS = {"group_columns": "channel", "date_column": "opened"}

CELL_WORDS = r"""
    merge move drop keep promote help topic code 0 1 2 -1 1.0 1e99 99999999999999999999 ٣ ²
    00001 00002;00003 #REF! =1+1 ' ?? * ( " card* parcel the ß İ ^a$ {0} %s \ - , nan
"""
ODD_CELLS = [*CELL_WORDS.split(), "", " ", "\0", "\n", "\u200b", "card AND NOT", "NOT card"]
ODD_CELLS += ["New one", "x" * 40_000, "9" * 5000]
ODD_VALUES = [1, -1, 2.0, 0.5, float("nan"), float("inf"), True, date(2025, 1, 2), "\ud800", b"x"]
QUERY_WORDS = r"""
    card parcel the not refund* "credit AND OR NOT or and - -late ( ) " ' * | & , / \ “ ” C# 5%
    1,000 e-7 a@example.org 退款 카드 İ ß ı ﬁ ½ 😀 . ^ $ [ ] { } ? + \b \p{L} (?i)
"""
QUERY_PIECES = [*QUERY_WORDS.split(), "\0", "\n", "\u0301", "\u200b", "\ud800", "x" * 300]
QUERY_PIECES += ["a* " * 200, "(" * 40, '"' + "a b " * 300 + '"']


@cache
def edited():
    """An analysis with an edit, a code and a correction."""
    vectors = TICKETS["theme"].to_dummies().cast(pl.Float32).to_numpy()
    analysis = ts.Analysis(ts.TopicModel(4, random_state=0), TICKETS, embeddings=vectors, **COLUMNS)
    return analysis.rename(0, "First").add_code(ts.Code("Cards", "card*")).correct({"00001": 1})


def use(folder):
    """Call what a user would. A refusal of one call must not keep the others from being tried."""
    analysis = ts.Analysis.open(folder)
    for call in (
        analysis.documents,
        lambda: analysis.search("parcel"),
        lambda: analysis.undo().topics(),
        lambda: analysis.merge([1, 2]).save(folder),
    ):
        with suppress(ts.InputError):
            call()


@pytest.mark.parametrize(
    "name", ["analysis.parquet", "analysis.cache", "model.topicsieve", MANIFEST]
)
def test_damaged_results_open_or_are_refused(name, tmp_path, monkeypatch):
    monkeypatch.setattr("topicsieve.analysis.cache.MIN_ENTRIES", 0)
    edited().save(tmp_path / "results")
    fuzz_folder(tmp_path / "results", name, use, every=8)


def test_damaged_results_with_tags_open_or_are_refused(tmp_path):
    corpus = ts.Corpus(TICKETS[:6], modalities={"tags": list("xy") * 3})
    ts.Analysis(ts.LDA(2, random_state=0), corpus, group_columns="channel").save(tmp_path / "a")
    fuzz_folder(tmp_path / "a", "*.parquet", lambda folder: ts.Analysis.open(folder).documents())


@pytest.mark.parametrize("name", ["analysis.zip", "analysis.parquet"])
def test_damaged_results_in_batches_open_or_are_refused(name, tmp_path, monkeypatch):
    monkeypatch.setattr(sampled, "_SAMPLED_DOCUMENTS", 60)
    monkeypatch.setattr(sampled, "_LEAST_PER_SUBTOPIC", 2)
    parts = [ts.Corpus(part) for part in TICKETS.iter_slices(120)]
    ts.LargeAnalysis(lambda: parts, **COLUMNS).save(edited().model.unedited, tmp_path / "results")
    fuzz_folder(tmp_path / "results", name, use, every=8)


@cache
def sheet():
    """The rows of a codebook that asks for a rename, a merge, a promotion and a correction."""
    rows = edited().codebook(3).cast(pl.String).fill_null("").to_dicts()
    topics, subtopics = (
        [r for r in rows if r["level"] == level] for level in ("topic", "subtopic")
    )
    topics[1]["name"], topics[2]["into"], subtopics[1]["action"] = "Second", "First", "promote"
    rows[-1]["into"] = "Second"
    return rows


def as_csv(rows, columns):
    writer = csv.DictWriter(text := io.StringIO(), columns, extrasaction="ignore")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode("utf-8-sig")


def apply(source, **options):
    """Apply a codebook, and check that the original is as it was and that the result is whole."""
    before = fingerprint(edited().model), edited().documents()
    try:
        after = edited().apply_codebook(source, **options)
    except SheetError as error:
        named = [re.match(r"Row \d+", problem) for problem in error.problems]
        assert named and all(named), error  # noqa: PT017, PT018
        raise
    finally:
        assert fingerprint(edited().model) == before[0]
        assert edited().documents().equals(before[1])
    try:
        assert after.topics()["documents"].sum() == (after.documents()["topic"] >= 0).sum()
        after.codebook(0)
    except ts.InputError as error:
        raise AssertionError(f"The edited analysis cannot be used: {error}") from error
    return after


@pytest.mark.parametrize("name", ["codebook.xlsx", "codebook.csv", "from the explorer.csv"])
def test_damaged_codebook_is_applied_or_refused(name, tmp_path):
    path = tmp_path / name
    if name.endswith(".xlsx"):
        edited().write_codebook(path, 3)
    elif name == "codebook.csv":
        path.write_bytes(as_csv(sheet(), sheet()[0]))
    else:  # Its keys have no hashes of the cells, and it has only the names that were changed.
        rows = [row | {"key": row["key"].partition("-")[0], "name": ""} for row in sheet()]
        rows = [row | {"into": row["into"] and rows[0]["key"]} for row in rows]
        rows = [row for row in rows if row["level"] != "code"]
        path.write_bytes(as_csv(rows, ["key", "document", "name", "action", "into", "remark"]))
    whole = path.read_bytes()
    apply(path)

    def attempt(rng):
        path.write_bytes(damage(name, whole, rng))
        apply(path)

    fuzz(attempt, every=3)


def test_codebook_with_odd_cells_is_applied_or_names_its_bad_rows():
    columns = [name for name in sheet()[0] if name not in ("documents", "example", "remark")]

    def attempt(rng):
        rows = [row.copy() for row in sheet()]
        rows += [dict.fromkeys(rows[0], "") | {"name": "New one"}] * (rng.random() < 0.3)
        rows += [rng.choice(rows).copy()] * (rng.random() < 0.1)
        for _ in range(rng.randint(1, 4)):
            row = rng.choice([rows[-1], *rng.choices(rows, k=2)])
            column, other = rng.choice([*columns, "action", "into"]), rng.choice(rows)
            copied = other[rng.choice([column, "name", "key"])]
            row[column] = rng.choice([*rng.choices(ODD_CELLS, k=3), rng.choice(ODD_VALUES), copied])
        apply(
            pd.DataFrame(rng.sample(rows, len(rows) - rng.randrange(3)), dtype=object),
            match=rng.random() < 0.2,
        )

    fuzz(attempt)


def odd_query(rng):
    pieces = rng.choices(QUERY_PIECES, k=rng.randint(1, 6))
    return "".join(piece + rng.choice([" ", " ", ""]) for piece in pieces)


def test_odd_query_is_answered_or_refused():
    def attempt(rng):
        found = edited().search(odd_query(rng), exact=rng.random() < 0.5)
        assert len(found) <= len(TICKETS)

    fuzz(attempt)


def test_odd_query_defines_a_code_or_is_refused():
    def attempt(rng):
        code = ts.Code("Odd", **{rng.choice(["words", "rule", "description"]): odd_query(rng)})
        assert edited().add_code(code).model.topic_names_[-1] == "Odd"

    fuzz(attempt, every=3)


@pytest.mark.parametrize(
    ("column", "cell", "problem"),
    [("name", " ", "A name cannot be empty"), ("into", "9" * 5000, "The sheet has no topic")],
    ids=["no name", "a long number"],
)
def test_bad_cell_of_a_topic_is_named(column, cell, problem):
    with pytest.raises(SheetError, match=f"Row 2: {problem}"):
        apply(pd.DataFrame([sheet()[0] | {column: cell}, *sheet()[1:3]]))


def test_name_may_hold_half_a_surrogate_pair():
    table = pd.DataFrame([sheet()[0] | {"name": "Late \ud800"}], dtype=object)
    assert apply(table).model.topic_names_[0] == "Late ?"


def test_phrase_of_hundreds_of_words_is_refused():
    with pytest.raises(ts.InputError, match="too long to look for"):
        edited().search('"' + "a b " * 300 + '"')
