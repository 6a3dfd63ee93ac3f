"""Giving clauses their topics, and so finding the topics that each document mentions."""

from collections.abc import Iterable
from typing import Any, Protocol

import numpy as np
import polars as pl
from scipy import sparse

from topicsieve.arrays import Bools, Counts, Floats, Ints, presence, row_sums
from topicsieve.corpus import Corpus, TextPipeline
from topicsieve.engine.inference import main_topics
from topicsieve.errors import InputError
from topicsieve.mentions.cutting import Pieces, clause_texts, trimmed, word_evidence
from topicsieve.text.languages import conjunctions

# A topic's clauses must hold this share of a text's words, or a long one would mention everything.
LEAST_SHARE = 0.1
# Tokens and counts have no clauses, so there a mention is a share of the topics this large.
LEAST_THETA = 0.2
# Texts cut at once. It bounds the memory for their pieces.
_CHUNK = 5000


class Model(Protocol):
    """What is needed of a fitted topic model."""

    pipeline_: TextPipeline
    topic_tokens_: Floats

    def count(self, X: Any) -> Counts: ...
    def infer(self, counts: Counts) -> Floats: ...
    def infer_subtopics(self, counts: Counts) -> Ints: ...
    def main_counts(self, counts: Counts) -> Counts: ...
    def content_counts(self, counts: Counts) -> Counts: ...
    def word_probabilities(self) -> Floats: ...


def find_mentions(
    model: Model, texts: pl.Series | None, theta: Floats, fits: Bools, subtopics: Ints | None = None
) -> pl.DataFrame:
    """Find the topics that documents mention. A document's main topic is always among them.

    Parameters
    ----------
    model : Model
    texts : polars.Series of length n_documents, or None
        None for tokens and counts.
    theta : ndarray of shape (n_documents, n_topics)
    fits : ndarray of shape (n_documents,), bool
        False for a document that fits no topic, and so mentions none.
    subtopics : ndarray of shape (n_documents,), optional
        Each document's own subtopic. With them the clauses get subtopics too.

    Returns
    -------
    polars.DataFrame
        A row for each clause that shows a mention, in the order of the texts: the document's
        ``row``, the clause's ``topic`` and ``subtopic`` (or -1), and its characters, which are
        ``text[start:end]``. Those two are null for tokens and counts.
    """
    main = np.where(fits, main_topics(theta), -1)
    own = (
        pl.DataFrame(
            {
                "row": np.arange(len(main)),
                "topic": main,
                "subtopic": np.full(len(main), -1) if subtopics is None else subtopics,
            }
        )
        .filter(main >= 0)
        .cast(pl.Int64)
    )
    if texts is None or not len(own):
        rows, topics = np.nonzero((theta >= LEAST_THETA) & (main >= 0)[:, None])
        further = pl.DataFrame({"row": rows, "topic": topics, "subtopic": -1}).cast(pl.Int64)
        nowhere = pl.lit(None, pl.Int64)
        found = pl.concat([own, further]).unique(["row", "topic"], keep="first")
        return found.sort("row", "topic").with_columns(start=nowhere, end=nowhere)
    evidence = word_evidence(model.word_probabilities() * model.topic_tokens_[:, None])
    parts = [
        _clauses(model, texts, part, evidence, with_subtopics=subtopics is not None)
        for part in own.iter_slices(_CHUNK)
    ]
    return trimmed(texts, pl.concat(parts), conjunctions(model.pipeline_.languages_))


def mention_matrix(clauses: pl.DataFrame, level: str, shape: tuple[int, ...]) -> Counts:
    """Return documents x topics or subtopics, as ``level`` says, with a 1 for each mention."""
    rows, columns = clauses.filter(pl.col(level) >= 0)["row", level]
    cells = np.ones(len(rows), np.float32), (rows.to_numpy(), columns.to_numpy())
    return presence(sparse.csr_matrix(cells, shape))


def clause_table(batches: Iterable[tuple[Corpus, pl.DataFrame]]) -> pl.DataFrame:
    """Join what `find_mentions` gives for consecutive batches, and add each ``clause`` as text."""
    tables, first_row = [], 0
    for corpus, clauses in batches:
        if corpus.texts is None:
            raise InputError("Only texts have clauses, and these are tokens or counts.")
        written = clause_texts(corpus.texts, clauses)
        tables.append(clauses.with_columns(pl.col("row") + first_row, clause=written))
        first_row += len(corpus)
    return pl.concat(tables)


def empty_answers(texts: pl.Series | None, no_words: Bools, pipeline: TextPipeline) -> Bools:
    """Mark the texts that count as having ``no_words`` because they say nothing: "no comment"."""
    if texts is None or not pipeline.rules_.empty_answers:
        return np.zeros_like(no_words)
    written = [
        text for text in texts.filter(no_words).drop_nulls().unique() if pipeline.terms(text)
    ]
    return no_words & texts.is_in(written).fill_null(False).to_numpy()


def _clauses(
    model: Model, texts: pl.Series, own: pl.DataFrame, evidence: Floats, *, with_subtopics: bool
) -> pl.DataFrame:
    """Return the clauses of the documents in ``own``, which has their topics and subtopics."""
    pieces = Pieces.of(texts.gather(own["row"]), conjunctions(model.pipeline_.languages_))
    cut = pieces.spans(pieces.best_cuts(model.main_counts(model.count(pieces.distinct)), evidence))
    clauses = own[cut["row"]].hstack(cut["start", "end"])
    is_whole = clauses["row"].is_unique()
    if is_whole.all():
        return clauses
    parts = clauses.filter(~is_whole)
    counts = model.count(clause_texts(texts, parts))
    theta, words = model.infer(counts), row_sums(model.content_counts(counts))
    main, topic = pl.col("main"), pl.col("topic")
    parts = parts.with_columns(
        main="topic",
        topic=main_topics(theta),
        words=words,
        main_words=theta[np.arange(len(parts)), parts["topic"].to_numpy()] * words,
        own_subtopic="subtopic",
        subtopic=model.infer_subtopics(counts) if with_subtopics else pl.lit(-1, pl.Int64),
    )
    # The clause that has most of the main topic stands for it, and for the document's subtopic.
    rank = pl.struct(topic == main, "main_words")
    shows_main = rank.rank("ordinal", descending=True).over("row") == 1
    parts = parts.with_columns(
        topic=pl.when(shows_main).then(main).otherwise(topic),
        subtopic=pl.when(shows_main).then("own_subtopic").otherwise("subtopic"),
    )
    share = pl.sum("words").over("row", "topic") / pl.sum("words").over("row")
    parts = parts.filter((topic == main) | (topic >= 0) & (share >= LEAST_SHARE))
    return pl.concat([clauses.filter(is_whole), parts[clauses.columns]]).sort("row", "start")
