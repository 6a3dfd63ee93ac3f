import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.model_selection import train_test_split

from topicsieve import Corpus, InputError, TextPipeline
from topicsieve.corpus import as_corpus

TEXTS = ["card lost", None, "parcel late"]
COUNTS = [[1, 0, 2], [0, 0, 0], [0, 3, 1]]


@pytest.mark.parametrize(
    "documents",
    [
        TEXTS,
        tuple(TEXTS),
        iter(TEXTS),
        ["card lost", float("nan"), "parcel late"],
        np.array(TEXTS, dtype=object),
        np.array(TEXTS, dtype=object)[:, None],
        pd.Series(TEXTS, index=[7, 3, 5]),
        pd.Series(TEXTS, dtype="string"),
        pd.Series(TEXTS, dtype="category"),
        pl.Series(TEXTS),
        pl.Series(TEXTS, dtype=pl.Categorical),
        pd.DataFrame({"n": [1, 2, 3], "answer": TEXTS}),
        pl.DataFrame({"channel": ["chat"] * 3, "answer": TEXTS}),
    ],
)
def test_every_container_of_texts_gives_the_same_corpus(documents):
    corpus = as_corpus(documents)
    assert (corpus.kind, corpus.texts.to_list()) == ("texts", TEXTS)


@pytest.mark.parametrize(
    "matrix",
    [
        COUNTS,
        np.array(COUNTS),
        np.array(COUNTS, dtype=object),
        np.asfortranarray(COUNTS),
        sparse.csr_array(COUNTS),
        sparse.dok_matrix(np.array(COUNTS)),
        sparse.csc_matrix(COUNTS).todense(),
        sparse.coo_matrix(([1, 1, 1, 3, 1, 0], ([0, 0, 0, 2, 2, 1], [0, 2, 2, 1, 2, 1]))),
        pd.DataFrame(COUNTS),
        [[(0, 1), (2, 2)], [], [(1, 3), (2, 1)]],
    ],
)
def test_every_form_of_matrix_gives_the_same_counts(matrix):
    counts = TextPipeline().fit_transform(matrix)
    assert counts.toarray().tolist() == COUNTS
    assert (counts.dtype, counts.indices.dtype, counts.indptr.dtype) == ("f4", "i4", "i4")
    assert counts.nnz == 4


@pytest.mark.parametrize(
    "documents",
    [
        [["a", "b"], None],
        [("a", "b"), []],
        pl.Series([["a", "b"], None]),
        pd.Series([np.array(["a", "b"]), np.nan]),
    ],
)
def test_token_lists_are_recognised(documents):
    assert as_corpus(documents).kind == "tokens"
    assert TextPipeline().fit_transform(documents).toarray().tolist() == [[1, 1], [0, 0]]


@pytest.mark.parametrize(
    ("documents", "cause"),
    [
        ("one text", "one string"),
        ({"a": "text"}, "dict"),
        (5, "int"),
        ([b"bytes"], "Decode"),
        (["text", ["token"]], "Document 1 is a list"),
        ([["token", 3]], "must hold strings"),
        ([[1, -1]], "Negative values"),
        ([[1, np.nan]], "NaN"),
        (sparse.csr_matrix([[np.inf]]), "infinity"),
        ([1, 2, 3], "Reshape your data"),
        ([[1, 2], [3]], "documents x words"),
        (pl.DataFrame({"q": ["why is that"], "a": ["no idea why"]}), "any of q, a"),
    ],
)
def test_unusable_documents_are_explained(documents, cause):
    with pytest.raises(InputError, match=cause):
        as_corpus(documents)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"ids": [1]}, "ids has 1 rows"),
        ({"columns": {"a": [1]}}, "columns has 1 rows"),
        ({"modalities": {"tags": [[]]}}, '"tags" has 1 rows'),
        ({"vocabulary": ["a", "b"]}, "2 words, but the matrix has 3"),
        ({"vocabulary": ["a", "b", "a"]}, '"a" twice'),
    ],
)
def test_parts_of_another_length_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        Corpus(COUNTS, **options)


@pytest.mark.parametrize(
    "vocabulary", [["x", "y", "z"], {"z": 2, "x": 0, "y": 1}, {2: "z", 0: "x", 1: "y"}]
)
def test_vocabulary_may_be_a_list_or_either_mapping(vocabulary):
    assert Corpus(COUNTS, vocabulary=vocabulary).vocabulary == ["x", "y", "z"]


def test_numeric_frame_names_its_words():
    assert Corpus(pd.DataFrame(COUNTS, columns=list("xyz"))).vocabulary == list("xyz")


def test_number_among_texts_is_a_text():
    assert Corpus(["late", 404]).texts.to_list() == ["late", "404"]


def test_callers_matrix_is_left_alone():
    matrix = sparse.csr_matrix((np.float32([1, 0, 2]), [1, 2, 0], [0, 3]))
    TextPipeline().fit_transform(matrix)
    assert matrix.indices.tolist() == [1, 2, 0]


def test_pandas_columns_keep_their_types_and_gaps():
    frame = pd.DataFrame(
        {"text": TEXTS, "n": [1.5, None, 2], "day": pd.to_datetime(["2024-01-02", None, None])}
    )
    table = Corpus(frame).table
    assert table.dtypes == [pl.String, pl.Float64, pl.Datetime("us")]
    assert table.null_count().row(0) == (1, 1, 2)


@pytest.mark.parametrize("rows", [[2, 0], slice(None, None, -2), np.array([-1, 0])])
def test_taking_rows_keeps_ids_columns_and_modalities_together(rows):
    corpus = Corpus(TEXTS, columns={"n": [10, 11, 12]}, modalities={"tags": ["a", None, "b"]})
    pipeline = TextPipeline().fit(corpus)
    part = corpus[rows]
    assert part.ids.to_list() == [2, 0]
    assert part.table["n"].to_list() == [12, 10]
    assert part.texts.to_list() == ["parcel late", "card lost"]
    assert (pipeline.transform(part) != pipeline.transform(corpus)[[2, 0]]).nnz == 0


def test_masks_and_empty_selections_work():
    corpus = Corpus(COUNTS, ids=["a", "b", "c"])
    assert corpus[np.array([True, False, True])].ids.to_list() == ["a", "c"]
    assert len(corpus[[]]) == 0


def test_scikit_learn_can_split_and_pickle_a_corpus():
    train, test = train_test_split(Corpus(TEXTS, ids=list("abc")), test_size=1, shuffle=False)
    assert (train.ids.to_list(), test.ids.to_list()) == (["a", "b"], ["c"])
    assert pickle.loads(pickle.dumps(test)).texts.to_list() == ["parcel late"]
