import pickle
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import train_test_split

import topicsieve as ts
from topicsieve import Corpus, InputError, TextPipeline
from topicsieve.storage.archive import save
from topicsieve.text import scanning, tokens, vocabulary


@pytest.fixture(scope="module")
def texts():
    return ts.datasets.scipy_docstrings().texts[:300]


def same(first, second):
    return first.shape == second.shape and (first != second).nnz == 0


def words_of(pipeline, counts):
    return [
        {pipeline.vocabulary_[column]: n for column, n in zip(row.indices, row.data, strict=True)}
        for row in counts
    ]


def test_fit_transform_is_fit_then_transform_in_any_batch(texts):
    pipeline = TextPipeline(phrases=True)
    counts = pipeline.fit_transform(texts)
    assert pipeline.phrases_
    assert counts.has_canonical_format
    assert same(counts, pipeline.transform(texts))
    assert all(same(counts[row], pipeline.transform([texts[row]])) for row in range(0, 300, 7))


def test_result_depends_on_neither_row_order_nor_threads_nor_blocks(texts, monkeypatch):
    plain = TextPipeline(max_words=500, phrases=True, n_jobs=1)
    counts = plain.fit_transform(texts)
    monkeypatch.setattr(scanning, "_BLOCK_SIZE", 5000)
    monkeypatch.setattr(scanning, "_FIRST_TABLE", 8)
    monkeypatch.setattr(tokens, "_TASK_TOKENS", 1000)
    order = np.random.default_rng(0).permutation(len(texts))
    other = TextPipeline(max_words=500, phrases=True, n_jobs=3)
    assert same(other.fit_transform([texts[row] for row in order]), counts[order])
    assert other.vocabulary_ == plain.vocabulary_
    assert len(plain.vocabulary_) == 500


def test_empty_documents_keep_their_rows():
    pipeline = TextPipeline()
    counts = pipeline.fit_transform([None, "card", "", "the", "!!", None])
    assert counts.toarray().ravel().tolist() == [0, 1, 0, 0, 0, 0]
    assert pipeline.transform([]).shape == (0, 1)
    assert pipeline.transform([None]).shape == (1, 1)


def test_default_pruning_loses_no_subject():
    texts = ["card declined"] * 200 + ["card fraud", "fraud", "hacked"]
    pipeline = TextPipeline(phrases=False).fit(texts)
    assert pipeline.vocabulary_ == ["card", "declined", "fraud"]
    assert "hacked" in pipeline.stream(texts).words
    assert "hacked" in TextPipeline().fit(texts[-12:]).vocabulary_


def test_default_vocabulary_is_capped(monkeypatch):
    monkeypatch.setattr(vocabulary, "_MOST_WORDS", 2)
    assert TextPipeline().fit(["zz yy xx", "zz ww"]).vocabulary_ == ["ww", "zz"]


def test_removed_words_are_listed_by_count_with_the_reason():
    texts = ["the card the fee", "the card fee odd", "card odd fee", "card hunter2 hunter2"]
    pipeline = TextPipeline(min_df=0.6, max_df=3).fit(texts)
    assert pipeline.vocabulary_ == ["fee"]
    assert pipeline.removed_words_.rows() == [
        ("card", 4, 4, "common"),
        ("the", 2, 3, "stop word"),
        ("odd", 2, 2, "rare"),
    ]


@pytest.mark.parametrize(
    ("texts", "settings", "cause"),
    [
        ([], {}, "no documents"),
        ([None, "!"], {}, "hold no words"),
        (["the", "of"], {}, "only stop words"),
        (["card"], {"min_df": 2}, "after pruning"),
        (["card"], {"min_df": 1.5}, "min_df must be"),
        (["card"], {"max_words": 0}, "max_words must be"),
        (["card"], {"phrases": "yes"}, 'must be True, False or "auto"'),
        (["card"], {"drop_words": [1]}, "list of strings"),
    ],
)
def test_hopeless_fits_are_explained(texts, settings, cause):
    with pytest.raises(InputError, match=cause):
        TextPipeline(**settings).fit(texts)


def test_unfitted_pipeline_says_so():
    with pytest.raises(NotFittedError):
        TextPipeline().transform(["card"])


def test_refit_forgets_the_first_fit():
    pipeline = TextPipeline()
    pipeline.fit_transform(["card"])
    assert words_of(pipeline, pipeline.fit_transform([["the"]])) == [{"the": 1}]


def test_token_lists_stand_as_they_are_unless_asked():
    documents = [["The", "a", "New York", "a"], ["a", "x"]]
    assert TextPipeline().fit(documents).vocabulary_ == ["New York", "The", "a", "x"]
    assert TextPipeline(stop_words="en").fit(documents).vocabulary_ == ["New York", "x"]
    assert TextPipeline(min_df=2).fit(documents).vocabulary_ == ["a"]


def test_matrix_keeps_its_columns_used_or_not():
    corpus = Corpus([[0, 1, 0], [2, 0.5, 0]], vocabulary=["zoo", "the", "ant"])
    pipeline = TextPipeline()
    assert pipeline.fit_transform(corpus).toarray().tolist() == [[0, 1, 0], [2, 0.5, 0]]
    assert pipeline.vocabulary_ == ["zoo", "the", "ant"]


def test_pruned_matrix_takes_its_original_width_again():
    pipeline = TextPipeline(min_df=2).fit([[1, 1, 0], [0, 2, 1]])
    assert pipeline.transform([[5, 6, 7]]).toarray().tolist() == [[6]]
    with pytest.raises(InputError, match=r"X has 1 features, but \w+ is expecting 3"):
        pipeline.transform([[5]])


@pytest.mark.parametrize(
    "fitted_on",
    [["nasa moon"], [["Moon", "NASA"]], Corpus([[1, 1]], vocabulary=["Moon", "NASA"])],
)
@pytest.mark.parametrize(
    "given",
    [
        ["Moon? NASA, nasa, mars"],
        [["Moon", "NASA", "NASA", "mars"]],
        Corpus([[9, 2, 1]], vocabulary=["mars", "NASA", "Moon"]),
        [[1, 2]],
    ],
)
def test_any_kind_of_input_is_matched_to_any_fit(fitted_on, given):
    assert TextPipeline().fit(fitted_on).transform(given).toarray().tolist() == [[1, 2]]


def test_fit_without_words_cannot_read_texts():
    with pytest.raises(InputError, match="without a vocabulary"):
        TextPipeline().fit([[1, 2]]).transform(["card"])


def test_modalities_have_columns_of_their_own():
    corpus = Corpus(["the card", "fee"], modalities={"tags": [["card", "the"], "the"]})
    pipeline = TextPipeline(max_df=0.5)
    counts = pipeline.fit_transform(corpus)
    assert pipeline.vocabulary_ == ["card", "fee", "card", "the"]
    assert pipeline.modalities_ == {"words": (0, 2), "tags": (2, 4)}
    assert counts.toarray().tolist() == [[1, 0, 1, 1], [0, 1, 0, 1]]
    assert same(pipeline.transform(counts), counts)
    assert pipeline.transform(["card"]).toarray().tolist() == [[1, 0, 0, 0]]


def test_stream_has_order_sentences_and_unknown_words():
    pipeline = TextPipeline().fit(["card fee"])
    texts = ["The fee, a zebra. The card\nant!", None, "the", "card\n\nfee"]
    stream = pipeline.stream(texts)
    assert stream.words == ["card", "fee", "ant", "zebra"]
    assert stream.tokens.tolist() == [1, 3, 0, 2, 0, 1]
    assert stream.document_offsets.tolist() == [0, 4, 4, 4, 6]
    assert stream.sentence_offsets.tolist() == [0, 2, 4, 5, 6]
    assert pipeline.unknown_share(texts) == pytest.approx(2 / 6)
    assert pipeline.unknown_share([None]) == 0


def test_stream_and_spans_agree_with_the_counts(texts):
    pipeline = TextPipeline(phrases=True)
    expected = words_of(pipeline, pipeline.fit_transform(texts)[:40])
    stream = pipeline.stream(texts[:40])
    for row, (start, stop) in enumerate(pairwise(stream.document_offsets)):
        known = [n for n in stream.tokens[start:stop] if n < len(pipeline.vocabulary_)]
        assert Counter(stream.words[n] for n in known) == expected[row]
        assert Counter(term for *_, term in pipeline.spans(texts[row])) == expected[row]


def test_stream_of_counts_repeats_each_word():
    stream = TextPipeline().fit([[2, 1]]).stream([[2, 0], [0, 3]])
    assert stream.tokens.tolist() == [0, 0, 1, 1, 1]
    assert stream.document_offsets.tolist() == [0, 2, 5]


def test_fitting_in_batches_equals_fitting_at_once(texts):
    corpus = Corpus(texts, modalities={"size": [str(len(text) // 500) for text in texts]})
    whole = TextPipeline()
    counts = whole.fit_transform(corpus)
    pipeline = TextPipeline().fit_rules(corpus)
    bags = [pipeline.unpruned(corpus[start : start + 150]) for start in (0, 150)]
    pipeline.fit_vocabulary(pipeline.frequencies(bags[0]) + pipeline.frequencies(bags[1]))
    assert pipeline.vocabulary_ == whole.vocabulary_
    assert same(pipeline.transform(bags[1]), counts[150:])


def test_growing_appends_words_and_says_where_the_old_ones_went():
    pipeline = TextPipeline().fit(Corpus(["fee card"], modalities={"tags": ["old"]}))
    new = Corpus(["the ant card"], modalities={"tags": ["new"]})
    assert pipeline.grow(pipeline.frequencies(new)).tolist() == [0, 1, 3]
    assert pipeline.vocabulary_ == ["card", "fee", "ant", "old", "new"]
    assert pipeline.transform(new).toarray().tolist() == [[1, 0, 1, 0, 1]]


def test_saved_and_pickled_pipelines_give_the_same_counts(texts, tmp_path):
    pipeline = TextPipeline(drop_words=["see also"], lemmas=True)
    counts = pipeline.fit_transform(texts[:100])
    save(pipeline, tmp_path / "pipeline")
    for copy in (ts.load(tmp_path / "pipeline"), pickle.loads(pickle.dumps(pipeline))):
        assert same(copy.transform(texts[:100]), counts)


def test_own_tokenizer_is_asked_for_again_after_loading(tmp_path):
    save(TextPipeline(tokenizer=str.split).fit(["x-1 y"]), tmp_path / "pipeline")
    with pytest.raises(InputError, match="tokenizer"):
        ts.load(tmp_path / "pipeline").transform(["x-1"])
    assert ts.load(tmp_path / "pipeline", tokenizer=str.split).transform(["x-1"]).sum() == 1


def test_a_model_behind_it_in_a_scikit_learn_pipeline_knows_the_words():
    from sklearn.pipeline import make_pipeline

    from topicsieve import LDA

    texts = ["late parcel courier", "refund money bank"] * 10
    steps = make_pipeline(TextPipeline(), LDA(2, random_state=0)).fit(texts)
    assert steps[1].vocabulary_ == steps[0].vocabulary_
    counts = steps[0].transform(texts)
    assert (steps[1].transform(counts.toarray()) == steps.transform(texts)).all()


@pytest.mark.parametrize(
    "change",
    [
        lambda X: X.copy(),
        lambda X: X[:10],
        lambda X: X[np.arange(20) % 3 > 0, :],
        lambda X: X.astype(np.float64),
        lambda X: pickle.loads(pickle.dumps(X)),
        lambda X: train_test_split(X, random_state=0)[0],
    ],
)
def test_copies_and_rows_of_the_counts_keep_the_words(change):
    pipeline = TextPipeline()
    counts = pipeline.fit_transform(["late parcel courier", "refund money bank"] * 10)
    assert ts.LDA(2, random_state=0).fit(change(counts)).vocabulary_ == pipeline.vocabulary_


def test_reordered_columns_do_not_keep_the_words():
    counts = TextPipeline().fit_transform(["late parcel", "refund"])
    assert not Corpus(counts[:, [2, 1, 0]]).has_words
    assert not Corpus(counts[:, ::-1]).has_words


def test_one_reading_gives_the_counts_and_what_they_leave_out():
    texts = ["The card fee", "card zebra zebra"]
    pipeline = TextPipeline(min_df=2, drop_words=["fee"])
    counted = pipeline.fit_count(texts)
    assert counted.counts.toarray().tolist() == [[1], [1]]
    assert counted.pruned_counts().toarray().tolist() == [[0], [2]]
    assert counted.stream().words == ["card", "zebra"]
    assert same(pipeline.transform(counted.unpruned()), counted.counts)
    assert pipeline.columns(["zebra", "card"]).tolist() == [-1, 0]
    assert pipeline.normalise(texts).to_list() == ["the card ", "card zebra zebra "]


@pytest.mark.parametrize("odd", ["plain", "", "two\nlines", "é " * 40])
def test_any_string_is_a_token(odd):
    lists = [["b", odd, "b"], [], [odd]]
    tokens = Corpus(lists).tokens("words")
    assert (tokens.words, tokens.ids.tolist()) == (["b", odd], [0, 1, 0, 1])
    assert tokens.offsets.tolist() == [0, 3, 3, 4]


def test_half_of_a_surrogate_pair_in_a_token_is_refused():
    with pytest.raises(InputError, match="surrogate"):
        Corpus([["a", "\ud800"]])
