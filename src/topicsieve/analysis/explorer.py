"""What explore.html holds. `report/scripts/explorer/data.js` describes each field."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import polars as pl

from topicsieve.analysis.breakdown import Breakdown
from topicsieve.arrays import Floats, Ints
from topicsieve.assignment.assignment import Assignment
from topicsieve.assignment.totals import Totals
from topicsieve.corpus import Corpus
from topicsieve.curation.keys import digest, document_hash
from topicsieve.curation.sheet.rows import DOCUMENT, SUBTOPIC, TOPIC, clean
from topicsieve.report.explorer import map_positions, search_tables
from topicsieve.report.tables import ReportTables
from topicsieve.tables.input_rows import document_ids
from topicsieve.tables.periods import last_day, period_label
from topicsieve.tables.quoting import id_alias
from topicsieve.text.masking import MIN_DIGITS_NAMED, mask, private_spans

# The most text, and the most documents, that a page holds. More would slow its opening and each
# search, and every edit of a folder, which writes the page again.
MOST_CHARACTERS, MOST_HELD = 25_000_000, 100_000
# Of the other documents, so many are counted by topic, group, date and outcome. Beyond that, each
# stands for several, and counts under a filter are estimates.
MOST_COUNTED = 200_000
# Most texts have none of this, and so nothing to mask: an at sign in any spelling; digits with no
# letter between them; ten digits near each other, as in an IBAN; or digits after stars.
_MAY_BE_PRIVATE = (
    r"(?i)[@＠]|[%％]\d\d|\d\d[;；]|[aａ][tｔ][\])］）]"
    rf"|\d(?:[^a-z\d]{{0,6}}\d){{{MIN_DIGITS_NAMED - 1}}}|\d(?:\D{{0,12}}\d){{9}}"
    r"|[*x•●＊ｘ]{2}.?\d{3}"
)

Data = dict[str, Any]


def explorer_data(
    assignment: Assignment,
    totals: Totals,
    breakdown: Breakdown,
    tables: ReportTables,
    *,
    masked: bool = True,
) -> Data:
    """Gather what the explorer shows.

    Parameters
    ----------
    assignment : Assignment
        All documents, or a sample of them.
    totals, breakdown, tables : Totals, Breakdown, ReportTables
        Those of all documents.
    masked : bool, default True
        Whether to mask the texts, ids and groups.

    Returns
    -------
    dict
        Plain values, which `explorer_page` takes.
    """
    texts, rows = _texts(assignment.corpus), assignment.input_rows
    strata = totals.subtopics if len(totals.subtopics) else totals.main
    held = even_sample(strata[rows], MOST_HELD, texts.str.len_chars().to_numpy())
    others = np.setdiff1d(np.arange(len(strata)), rows[held], assume_unique=True)
    counted = others[even_sample(strata[others], MOST_COUNTED)]
    listed = np.concatenate([rows[held], counted])

    shown, clauses = texts.gather(held).to_list(), _renumbered(assignment.clauses, held)
    if masked:
        shown, clauses = _masked(shown, clauses)
    elsewhere = _renumbered(_all_mentions(totals), counted).with_columns(pl.col("row") + len(held))
    weights = np.append(np.ones(len(held)), _weights(strata[others], strata[counted]))
    owners = assignment.source_rows
    documents = {
        "topic": totals.main[listed].tolist(),
        "subtopic": strata[listed].tolist() if len(totals.subtopics) else [-1] * len(listed),
        "weight": weights.tolist() if len(counted) < len(others) else None,
        "owner": None if owners is None else owners[listed].tolist(),
        "text": shown,
        "flag": assignment.flags.gather(held).to_list(),
        "typical": assignment.profiles.centrality[held].astype(float).round(3).tolist(),
        **_identities(assignment, held, rows[held], masked=masked),
    }
    topics, subtopics = _topics(tables), _subtopics(tables)
    return {
        "title": tables.title,
        "unit": tables.unit,
        "total": len(strata),
        "masked": masked,
        "fit": digest((assignment.model.unedited.topic_keys(), len(strata), documents["id"][:9])),
        "revision": digest((topics, subtopics, documents["id"], documents["topic"])),
        "topics": topics,
        "subtopics": subtopics,
        "warnings": tables.warnings["topic", "message"].to_dicts(),
        "documents": documents,
        "mentions": pl.concat([clauses, elsewhere], how="diagonal").to_dict(as_series=False),
        **_columns(breakdown.masked() if masked else breakdown, listed),
        "search": search_tables(assignment.model.pipeline_),
    }


def even_sample(strata: Ints, most: int, lengths: Ints | None = None) -> Ints:
    """Return sorted positions, drawn from each stratum in turn, so that small strata are whole.

    Drawing stops at ``most``, or when their ``lengths`` add up to `MOST_CHARACTERS`.
    """
    shuffled = np.random.default_rng(0).permutation(len(strata))
    turn = pl.DataFrame({"stratum": strata[shuffled]}).select(
        pl.int_range(pl.len()).over("stratum")
    )
    drawn = shuffled[np.argsort(turn.to_series().to_numpy(), kind="stable")[:most]]
    if lengths is not None:
        drawn = drawn[: max(1, int(np.sum(lengths[drawn].cumsum() <= MOST_CHARACTERS)))]
    return np.sort(drawn)


def _weights(strata: Ints, sampled: Ints) -> Floats:
    """Return the number of documents of its stratum for which each sampled one stands."""
    return np.bincount(strata + 1)[sampled + 1] / np.bincount(sampled + 1)[sampled + 1]


def _texts(corpus: Corpus) -> pl.Series:
    """Return the texts or, for tokens and counts, each document's words."""
    if corpus.texts is not None:
        return corpus.texts.fill_null("")
    tokens = corpus.tokens(corpus.modalities[0])
    words, gap = (
        np.array(tokens.words, object)[tokens.ids],
        "; " if corpus.kind == "counts" else " ",
    )
    return pl.Series([gap.join(words[a:b]) for a, b in pairwise(tokens.offsets)], dtype=pl.String)


def _all_mentions(totals: Totals) -> pl.DataFrame:
    firsts = accumulate(map(len, totals.main_by_batch), initial=0)
    batches = zip(totals.clauses_by_batch, firsts, strict=False)
    return pl.concat(batch.with_columns(pl.col("row") + first) for batch, first in batches)


def _renumbered(mentions: pl.DataFrame, rows: Ints) -> pl.DataFrame:
    """Keep the mentions of some sorted rows, and number each by its place among those."""
    kept = mentions.filter(np.isin(mentions["row"].to_numpy(), rows))
    placed = kept.with_columns(row=np.searchsorted(rows, kept["row"].to_numpy())).cast(pl.Int64)
    return placed.sort("row", "topic", "subtopic", maintain_order=True)


def _masked(texts: list[str], clauses: pl.DataFrame) -> tuple[list[str], pl.DataFrame]:
    """Mask the texts, and move the ends of their clauses with the characters."""
    texts, rows = texts.copy(), clauses["row"].to_list()
    ends = {name: clauses[name].to_list() for name in ("start", "end")}
    for row in pl.Series(texts, dtype=pl.String).str.contains(_MAY_BE_PRIVATE).arg_true():
        if not (spans := private_spans(texts[row])):
            continue
        texts[row] = mask(texts[row])
        for place in range(bisect_left(rows, row), bisect_left(rows, row + 1)):
            for positions in ends.values():
                positions[place] = positions[place] and _moved(positions[place], spans)
    return texts, clauses.with_columns(pl.Series(n, own, pl.Int64) for n, own in ends.items())


def _moved(position: int, spans: Sequence[tuple[int, int, str]]) -> int:
    """Return a position in the masked text. One inside a span goes to its placeholder's end."""
    before = [span for span in spans if span[0] < position]
    return position + sum(len(text) - (min(stop, position) - start) for start, stop, text in before)


def _identities(assignment: Assignment, held: Ints, rows: Ints, *, masked: bool) -> Data:
    """Return the held documents' ids and rows, and a codebook's key where an id cannot serve."""
    ids = document_ids(assignment.corpus).fill_null("")
    shown = ids.gather(held).to_list()
    if masked:
        for place in ids.gather(held).str.contains(_MAY_BE_PRIVATE).arg_true():
            shown[place] = id_alias(shown[place], int(rows[place]))
    keys = {
        place: f"{DOCUMENT}{document_hash(assignment, int(held[place]))}r{rows[place]}"
        for place, (name, shared) in enumerate(zip(shown, ids.is_duplicated()[held], strict=True))
        if shared or not name or clean(name) != name
    }
    sources = held if assignment.source_rows is None else assignment.source_rows[held]
    file_rows = assignment.given.file_rows
    return {
        "id": shown,
        "key": keys,
        "row": None if file_rows is None else file_rows.gather(sources).to_list(),
    }


def _topics(tables: ReportTables) -> list[Data]:
    places = map_positions(tables.similarity).round(3).tolist()
    families = tables.tree.families.tolist()
    return [
        _labels(row)
        | {
            "key": TOPIC + key,
            "address": tables.address(row["topic"]),
            "place": place,
            "family": family,
        }
        for row, key, place, family in zip(
            tables.topics.to_dicts(), tables.topic_keys, places, families, strict=True
        )
    ]


def _subtopics(tables: ReportTables) -> list[Data]:
    """Describe the subtopics. One that is just its topic has no key, and cannot be edited."""
    table = [] if tables.subtopics is None else tables.subtopics.to_dicts()
    return [
        _labels(row)
        | {
            "key": key and SUBTOPIC + key,
            "address": tables.address(row["topic"], row["subtopic"]),
            "topic": row["topic"],
            "rare": row["easy_to_miss"],
        }
        for row, key in zip(table, tables.subtopic_keys, strict=True)
    ]


def _labels(row: Data) -> Data:
    return {name: row.get(name) or "" for name in ("name", "words", "description")}


def _columns(breakdown: Breakdown, rows: Ints) -> Data:
    """Return the groups, dates and outcome of some rows."""
    groups = []
    for name, cells in breakdown.groups.items():
        names, numbers = cells.unique().sort().cast(pl.String), cells.rank("dense") - 1
        groups.append(
            {"name": mask(name), "groups": names.to_list(), "of": numbers[rows].to_list()}
        )
    dates = outcome = None
    if breakdown.days is not None and breakdown.periods is not None:
        starts, length = breakdown.periods.drop_nulls().unique().sort(), breakdown.period
        periods = [
            {"label": period_label(start, length), "from": str(start), "to": str(end)}
            for start, end in zip(starts, last_day(starts, length), strict=True)
        ]
        dates = {
            "period": length,
            "periods": periods,
            "of": (breakdown.periods.rank("dense").cast(pl.Int64) - 1)[rows]
            .fill_null(-1)
            .to_list(),
            "day": breakdown.days[rows].to_physical().to_list(),
        }
    if (read := breakdown.outcome) is not None:
        values = pl.Series(read.values[rows], nan_to_null=True).to_list()
        outcome = {"name": mask(read.name), "reading": mask(read.reading), "of": values}
    return {"columns": groups, "dates": dates, "outcome": outcome}
