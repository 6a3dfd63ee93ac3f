"""Giving clauses their topics, and so finding the topics that each document mentions."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Protocol

import numpy as np
import polars as pl
from scipy import sparse

from topicsieve.arrays import (
    Bools,
    Counts,
    Floats,
    Ints,
    presence,
    row_sums,
    scale_rows,
    sparse_rows,
)
from topicsieve.corpus import Corpus, TextPipeline
from topicsieve.engine.inference import main_topics
from topicsieve.errors import InputError
from topicsieve.mentions.cutting import LONG_TEXT, Pieces, clause_texts, trimmed, word_evidence
from topicsieve.text.languages import conjunctions

# A topic's clauses must hold this share of a text's words, or a long one would mention everything.
LEAST_SHARE = 0.05
# A clause needs this much evidence for some topic, times the log of its text's words over a few. A
# long text has more clauses that look like a topic by chance. Higher gives fewer, surer mentions.
EVIDENCE_BY_LENGTH, FEW_WORDS = 2.2, 5
# A text that fits no topic as a whole has mentions if clauses that fit make up this share of it.
FITTING_SHARE = 0.9
# Tokens and counts have no clauses, so there a mention is a share of the topics this large.
LEAST_THETA = 0.2
# Texts cut at once. It bounds the memory for their pieces.
_CHUNK = 5000
_COLUMNS = pl.Schema(dict.fromkeys(["row", "topic", "subtopic", "start", "end"], pl.Int64()))


class Model(Protocol):
    """What is needed of a fitted topic model. `TopicEstimator` documents each member."""

    pipeline_: TextPipeline
    topic_tokens_: Floats

    @property
    def uncoded(self) -> "Model": ...
    @property
    def unedited(self) -> "Model": ...
    def coded(self, counts: Counts) -> Bools: ...
    def count(self, X: Any) -> Counts: ...
    def count_and_infer(self, X: Any, *, with_terms: bool) -> Any: ...
    def outliers(self, counts: Counts, unknown: Counts) -> Bools: ...
    def infer(self, counts: Counts) -> Floats: ...
    def infer_subtopics(self, counts: Counts) -> Ints: ...
    def infer_with_subtopics(self, counts: Counts) -> tuple[Floats, Ints]: ...
    def main_counts(self, counts: Counts) -> Counts: ...
    def content_counts(self, counts: Counts) -> Counts: ...
    def word_probabilities(self) -> Floats: ...


class Cuts(NamedTuple):
    """Texts as clauses. No edit moves a cut, so a merged topic is mentioned where its parts were.

    Attributes
    ----------
    spans : polars.DataFrame
        Each clause's ``row``, ``start`` and ``end``, in order. Where a text has several, also their
        ``words`` and their most ``evidence`` for one topic.
    counts : sparse matrix of shape (n_clauses, n_columns)
        Their counts by the unedited model. A text that stays whole has none.
    """

    spans: pl.DataFrame
    counts: Counts


def cut_clauses(model: Model, texts: pl.Series) -> Cuts:
    """Cut texts where their subject changes. This is the slow part of finding mentions."""
    base = model.unedited
    evidence = word_evidence(base.word_probabilities() * base.topic_tokens_[:, None])
    starts = range(0, max(len(texts), 1), _CHUNK)
    spans, counts = zip(*(_cut(base, texts, start, evidence) for start in starts), strict=True)
    return Cuts(pl.concat(spans), sparse.vstack(counts, "csr"))


def find_mentions(
    model: Model,
    texts: pl.Series | None,
    theta: Floats,
    fits: Bools,
    subtopics: Ints | None,
    counts: Counts,
    cuts: Cuts | None = None,
) -> pl.DataFrame:
    """Find the topics that documents mention. If a document has any, its main topic is one.

    A code or a seed is also mentioned by the documents that have its words. A code takes no
    mention from another topic.

    Parameters
    ----------
    model : Model
    texts : polars.Series of length n_documents, or None
        None for tokens and counts.
    theta : ndarray of shape (n_documents, n_topics)
    fits : ndarray of shape (n_documents,), bool
        False for a document that fits no topic. It mentions none, unless its clauses each fit one.
    subtopics : ndarray of shape (n_documents,), or None
        Each document's own subtopic. With them the clauses get subtopics too.
    counts : sparse matrix of shape (n_documents, n_columns)
        What the model's ``count`` returns.
    cuts : Cuts, optional
        What `cut_clauses` gives for the texts, if that is known.

    Returns
    -------
    polars.DataFrame
        A row for each clause that shows a mention, in the order of the texts: the document's
        ``row``, the clause's ``topic`` and ``subtopic`` (or -1), and its characters, which are
        ``text[start:end]``. Those two are null for tokens and counts.
    """
    uncoded, coded, main = model.uncoded, model.coded(counts), main_topics(theta)
    if uncoded is model and not coded.any():
        return _fitted_mentions(model, texts, theta, fits, subtopics, cuts)
    taken = np.flatnonzero(coded[np.arange(len(main)), main])
    former, own = theta.copy(), None if subtopics is None else subtopics.copy()
    if len(taken):
        former[taken] = uncoded.infer(counts[taken])
        if own is not None:
            own[taken] = uncoded.infer_subtopics(counts[taken])
    found = _fitted_mentions(uncoded, texts, former, fits, own, cuts)
    rows, topics = np.nonzero(coded)
    codes = _table(rows, topics, _subtopics_of_codes(model, rows, topics, main, subtopics))
    # A code may have been merged with a fitted topic, which the document mentions already.
    codes = codes.join(found, ["row", "topic", "subtopic"], "anti", maintain_order="left")
    if texts is not None and len(codes):
        codes = _with_coded_sentences(model, texts, codes)
    return pl.concat([found, codes]).sort("row", "start", "topic")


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
    written = list(filter(pipeline.terms, texts.filter(no_words).drop_nulls().unique()))
    return no_words & texts.is_in(written).fill_null(False).to_numpy()


def _table(rows: Ints, topics: Ints, subtopics: Ints | int) -> pl.DataFrame:
    """Return mentions that have no clauses yet."""
    columns = [rows, topics, np.broadcast_to(subtopics, rows.shape), *[[None] * len(rows)] * 2]
    return pl.DataFrame(dict(zip(_COLUMNS, columns, strict=True)), _COLUMNS)


def _fitted_mentions(
    model: Model,
    texts: pl.Series | None,
    theta: Floats,
    fits: Bools,
    subtopics: Ints | None,
    cuts: Cuts | None,
) -> pl.DataFrame:
    """Do the work of `find_mentions` for a model without codes."""
    main = main_topics(theta)
    rows = np.flatnonzero((main >= 0) & (fits | (texts is not None)))
    own = _table(rows, main[rows], -1 if subtopics is None else subtopics[rows])
    if texts is None or not len(own):
        places, topics = np.nonzero(theta[rows] >= LEAST_THETA)
        found = pl.concat([own, _table(rows[places], topics, -1)])
        return found.unique(["row", "topic"], keep="first").sort("row", "topic")
    spans, counts = cuts or cut_clauses(model, texts)
    # The columns of the codes' queries stay empty, since no code takes a clause here.
    width = model.count([""]).shape[1]
    counts = sparse_rows(counts.data, counts.indices, counts.indptr, width)
    spans = spans.with_row_index("place").join(own["row", "topic", "subtopic"], "row")
    spans, is_cut = spans.sort("place"), pl.col("row").is_duplicated()
    parts = [spans.filter(~is_cut)[_COLUMNS.names()]]
    for _, part in spans.filter(is_cut).group_by(pl.col("row") // _CHUNK):
        parts.append(_with_topics(model, part, counts[part["place"].to_numpy()]))
    clauses = pl.concat(parts).sort("row", "start")
    doubtful = ~fits[clauses["row"].to_numpy()]
    fitting = _fitting_in_parts(model, texts, clauses.filter(doubtful))
    clauses = clauses.filter(pl.Series(~doubtful) | pl.col("row").is_in(fitting))
    return trimmed(texts, clauses, conjunctions(model.pipeline_.languages_))


def _cut(base: Model, texts: pl.Series, first_row: int, evidence: Floats) -> Cuts:
    """Cut the chunk of the texts that starts at ``first_row``."""
    texts = texts.slice(first_row, _CHUNK).fill_null("")
    pieces = Pieces.of(texts, conjunctions(base.pipeline_.languages_))
    piece_counts = base.count(pieces.distinct)
    opens = pieces.best_cuts(base.main_counts(piece_counts), evidence)
    spans = pieces.spans(opens)
    is_cut = spans["row"].is_duplicated().to_numpy()
    # Sentences add up to their clause. Single words lack its phrases, so it is counted again.
    is_long = (texts.str.len_chars() > LONG_TEXT).gather(spans["row"]).to_numpy()
    counts = scale_rows(pieces.summed(piece_counts, opens), (is_cut & is_long).astype(np.float32))
    counts += base.count(clause_texts(texts, spans).scatter(np.flatnonzero(is_long | ~is_cut), ""))
    content = base.content_counts(counts := counts.sorted_indices())
    measured = {"words": row_sums(content), "evidence": (content @ evidence).max(axis=1)}
    return Cuts(spans.with_columns(pl.col("row") + first_row, **measured), counts)


def _fitting_in_parts(model: Model, texts: pl.Series, clauses: pl.DataFrame) -> list[int]:
    """Return the rows of the texts that are far from every topic only because they have several."""
    clauses = clauses.filter(pl.n_unique("topic").over("row") > 1)
    if clauses.is_empty():
        return []
    written = clause_texts(texts, trimmed(texts, clauses, conjunctions(model.pipeline_.languages_)))
    counts, _, terms, _ = model.count_and_infer(written, with_terms=True)
    shares = (clauses["end"] - clauses["start"]) / texts.gather(clauses["row"]).str.len_chars()
    fitting = clauses.with_columns(share=shares).filter(~model.outliers(counts, terms.unknown))
    return fitting.filter(pl.sum("share").over("row") >= FITTING_SHARE)["row"].to_list()


def _placed(mentions: pl.DataFrame, spans: pl.DataFrame) -> pl.DataFrame:
    """Repeat each row of ``mentions`` for each of its ``spans``, whose ``row`` is its position."""
    return mentions[spans["row"]].with_columns(spans["start", "end"])


def _with_topics(model: Model, clauses: pl.DataFrame, counts: Counts) -> pl.DataFrame:
    """Give clauses their own topics and subtopics, in place of their documents'."""
    subtopics, words = clauses["subtopic"].to_numpy(), clauses["words"].to_numpy()
    if (subtopics >= 0).any():
        theta, subtopics = model.infer_with_subtopics(counts)
    else:
        theta = model.infer(counts)
    clauses = clauses.with_columns(
        main="topic",
        topic=main_topics(theta),
        main_subtopic="subtopic",
        subtopic=subtopics,
        main_words=theta[np.arange(len(clauses)), clauses["topic"].to_numpy()] * words,
    )
    # The clause that has most of the main topic stands for it, and for the document's subtopic.
    topic, is_main = pl.col("topic"), pl.col("topic") == pl.col("main")
    stands = pl.struct(is_main, "main_words").rank("ordinal", descending=True).over("row") == 1
    clauses = clauses.with_columns(
        topic=pl.when(stands).then("main").otherwise(topic),
        subtopic=pl.when(stands).then("main_subtopic").otherwise("subtopic"),
    )
    share = pl.sum("words").over("row", "topic") / pl.sum("words").over("row")
    needed = EVIDENCE_BY_LENGTH * (pl.sum("words").over("row") / FEW_WORDS).log()
    is_clear = (topic >= 0) & (share >= LEAST_SHARE) & (pl.col("evidence") >= needed)
    # Neighbours that turn out to have one topic are joined again.
    runs = clauses.with_columns(run=pl.struct("row", "topic").rle_id(), stands=stands)
    return (
        runs.filter(is_main | is_clear)
        .group_by("run", maintain_order=True)
        .agg(
            pl.first("row", "topic", "start"),
            pl.last("end"),
            pl.col("subtopic").sort_by("stands", "words", "start").last(),
        )[_COLUMNS.names()]
    )


def _subtopics_of_codes(
    model: Any, rows: Ints, topics: Ints, main: Ints, subtopics: Ints | None
) -> Ints | int:
    """Return the document's own subtopic if the code is its main topic, or else the code's last."""
    if subtopics is None:
        return -1
    last = np.zeros(len(model.topic_tokens_), np.int64)
    parents = model.subtopics()["topic"].to_numpy()
    np.maximum.at(last, parents, np.arange(len(parents)))
    return np.where(main[rows] == topics, subtopics[rows], last[topics])


def _with_coded_sentences(model: Model, texts: pl.Series, codes: pl.DataFrame) -> pl.DataFrame:
    """Show each code by the sentences that it would take alone or, if none, by the whole text."""
    joints = conjunctions(model.pipeline_.languages_)
    pieces = Pieces.of(texts.gather(codes["row"]).fill_null(""), joints)
    sentences = _placed(codes, pieces.spans(pieces.sentence_starts()))
    coded = model.coded(model.count(clause_texts(texts, sentences)))
    shown = sentences.filter(coded[np.arange(len(sentences)), sentences["topic"].to_numpy()])
    whole = codes.join(shown, ["row", "topic"], "anti", maintain_order="left")
    lengths = texts.gather(whole["row"]).str.len_chars().fill_null(0)
    whole = whole.with_columns(start=0, end=lengths).cast(_COLUMNS)
    return trimmed(texts, pl.concat([shown, whole]), joints)
