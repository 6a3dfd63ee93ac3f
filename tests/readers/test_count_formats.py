import numpy as np
import pytest
from scipy import sparse
from scipy.io import mmread

from topicsieve import Corpus, InputError, TextPipeline, TopicSieveWarning
from topicsieve.readers import counts as count_formats

COUNTS = [[2, 0, 0.5], [0, 0, 0], [0, 10, 0], [0, 0, 0]]
TRIPLES = "1 1 2\n1 3 .5\n\n3\t2  1e1\n"
MARKET = "%%MatrixMarket matrix coordinate real general\n% note\n"
WORDS = "zoo\nant\nbée\n"


def write(folder, files):
    for name, content in files.items():
        (folder / name).write_text(content, encoding="utf-8")
    return folder / next(iter(files))


def bags_of(corpus):
    """Return each document as a dict from (modality, word) to its count."""
    pipeline = TextPipeline()
    counts = pipeline.fit_transform(corpus)
    names = [
        (name, word)
        for name, columns in pipeline.modalities_.items()
        for word in pipeline.vocabulary_[slice(*columns)]
    ]
    return [dict(zip([names[n] for n in row.indices], row.data, strict=True)) for row in counts]


@pytest.mark.parametrize(
    "files",
    [
        {"docword.a.txt": "4\n3\n3\n" + TRIPLES, "vocab.a.txt": WORDS},
        {"a.txt": "4\r\n3\r\n3\r\n" + TRIPLES, "a.txt.vocab": WORDS + "\n"},
        {"a.mm": MARKET + "4 3 3\n" + TRIPLES, "a.txt": "4\n1\tant\t1\n2\tbée\t1\n0\tzoo\t1"},
        {"a.dat": "2 0:2 2:0.5\n0\n2 1:4 1:6\n1 0:0", "vocab.txt": WORDS},
    ],
)
def test_numbered_formats_open_with_the_vocabulary_beside_them(tmp_path, files, monkeypatch):
    monkeypatch.setattr(count_formats, "_BLOCK_SIZE", 2)
    path = write(tmp_path, files)
    corpus, pipeline = Corpus.read(path), TextPipeline()
    assert pipeline.fit_transform(corpus).toarray().tolist() == COUNTS
    assert pipeline.vocabulary_ == WORDS.split()
    assert corpus.source.vocabulary == list(files)[1]
    for size in (1, 3):
        parts = [pipeline.transform(batch) for batch in Corpus.batches(path, size)]
        assert sparse.vstack(parts).toarray().tolist() == COUNTS
        assert parts[0].shape[0] == size


def test_without_a_vocabulary_words_are_numbers(tmp_path):
    path = write(tmp_path, {"a.blei": "1 0:1\n1 2:1\n", "a.txt": "some text\n"})
    assert Corpus.read(path).vocabulary is None
    pipeline = TextPipeline().fit(path)
    assert [pipeline.transform(batch).shape for batch in Corpus.batches(path, 1)] == [(1, 3)] * 2
    other = write(tmp_path, {"words": WORDS})
    assert Corpus.read(path, vocabulary=other).vocabulary == WORDS.split()


def test_entries_in_any_order_are_read_whole_but_not_in_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(count_formats, "_BLOCK_SIZE", 1)
    path = write(tmp_path, {"a.mtx": MARKET + "2 2 2\n2 1 5\n1 2 7\n"})
    assert TextPipeline().fit_transform(path).toarray().tolist() == [[0, 7], [5, 0]]
    with pytest.raises(InputError, match="sorted by document"):
        list(Corpus.batches(path, 1))


def test_matrix_market_pattern_counts_each_entry_once(tmp_path):
    path = write(tmp_path, {"a.mtx": MARKET.replace("real", "pattern") + "2 3 2\n1 3\n2 1\n"})
    assert TextPipeline().fit_transform(path).toarray().tolist() == [[0, 0, 1], [1, 0, 0]]


def test_uci_vocabulary_can_name_modalities(tmp_path):
    files = {"docword.a.txt": "1\n3\n2\n1 1 2\n1 2 3\n", "vocab.a.txt": "x tag\nx\ny tag"}
    assert bags_of(Corpus.read(write(tmp_path, files))) == [
        {("@default_class", "x"): 3, ("tag", "x"): 2}
    ]


def test_vowpal_wabbit_has_weights_and_modalities(tmp_path):
    lines = "d1 b a:2 b z:0 |author Ann:.5 | c\n\nd2\t|author Bo |@default_class a|b\nd3\nd4 |x y"
    path = write(tmp_path, {"a.txt": lines})
    corpus = Corpus.read(path)
    main = "@default_class"
    assert corpus.ids.to_list() == ["d1", "d2", "d3", "d4"]
    assert bags_of(corpus) == [
        {(main, "a"): 2, (main, "b"): 2, (main, "c"): 1, ("author", "Ann"): 0.5},
        {(main, "a|b"): 1, ("author", "Bo"): 1},
        {},
        {("x", "y"): 1},
    ]
    pipeline = TextPipeline()
    counts = pipeline.fit_transform(corpus)
    in_batches = sparse.vstack([pipeline.transform(part) for part in Corpus.batches(path, 1)])
    assert (in_batches != counts).nnz == 0
    authors = Corpus.read(path, modalities=["author"])
    assert pipeline.transform(authors).sum() == 1.5
    with pytest.raises(InputError, match='no modality "tags"'):
        Corpus.read(path, modalities=["tags"])


def test_vowpal_wabbit_files_join_under_one_vocabulary(tmp_path):
    write(tmp_path, {"1.vw": "d1 |t b a", "2.vw": "d2 |t c:2 a |u a"})
    assert bags_of(Corpus.read(str(tmp_path / "*.vw"))) == [
        {("t", "a"): 1, ("t", "b"): 1},
        {("t", "a"): 1, ("t", "c"): 2, ("u", "a"): 1},
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.mallet", "7 sport won it\n8 news lost\n"), ("a.tsv", "7\tsport\twon it\n8\tnews\tlost\n")],
)
def test_mallet_lines_have_an_id_a_label_and_a_text(tmp_path, name, content):
    table = Corpus.read(write(tmp_path, {name: content})).table
    assert table.to_dict(as_series=False) == {
        "id": ["7", "8"],
        "label": ["sport", "news"],
        "text": ["won it", "lost"],
    }


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.vw": "d1 a\n\nd2 b:x\n"}, r'Line 3 of a\.vw, at "b:x": a count'),
        ({"a.vw": "d1 a:\n"}, "Line 1 .* a count"),
        ({"a.vw": "d1 a:-1\n"}, "Line 1 .* not below zero"),
        ({"a.vw": "d1 a\nd2 :3\n"}, "Line 2 .* colon"),
        ({"a.vw": "|text a\n"}, "Line 1 .* title"),
        ({"a.txt": "d1 a ||sale |user b ||\n"}, "Line 1 .* transactions"),
        ({"a.vw": "d1 a\n", "b": ""}, None),
        ({"a.uci": "2\n2\n2\n1 1 1\n2 2\n"}, "Line 5 .* a document, a word and a count"),
        ({"a.uci": "2\n2\n2\n1 1 1\n2 3 1\n"}, "Line 5 .* word's number must be from 1 to 2"),
        ({"a.uci": "2\n2\n2\n0 1 1\n"}, "Line 4 .* document's number"),
        ({"a.uci": "2\n2\n2\n1 1 nan\n"}, "Line 4 .* a count"),
        ({"a.uci": "2\n2\n2\n1 1 1\n"}, "cut short"),
        ({"a.uci": "2\nwords\n2\n"}, "By line 3"),
        ({"a.uci": "99999999\n2\n1\n1 1 1\n"}, "only 1 entries"),
        ({"a.uci": "9999999999\n2\n2\n"}, "limits"),
        ({"a.uci": "1\n2\n1\n1 2 1\n", "a.vocab": WORDS}, "2 words, but a.vocab lists 3"),
        ({"a.uci": "1\n2\n1\n1 2 1\n", "a.vocab": "x\nx\n"}, 'Line 2 of a.vocab repeats "x"'),
        ({"a.mm": MARKET.replace("general", "symmetric") + "1 1 0\n"}, "general"),
        ({"a.mm": MARKET.replace("coordinate", "array") + "1 1\n1\n"}, "sparse matrix"),
        ({"a.mm": MARKET.replace("real", "complex") + "1 1 0\n"}, '"pattern" entries'),
        ({"a.mm": MARKET + "1 1 1\n1 1 1,5\n"}, 'Line 4 .* "1,5": a count'),
        ({"a.dat": "1 0:1\n1 0:1\n3 0:1 1:1\n"}, "Line 3 .* number of entries"),
        ({"a.dat": "1 0:1\n1 0:1\n1 7\n"}, "Line 3 .* word:count"),
        ({"a.dat": "1 3:1\n", "vocab.txt": WORDS}, "Line 1 .* from 0 to 2"),
    ],
)
def test_malformed_line_is_named(tmp_path, files, cause):
    options = {} if cause else {"text_column": "text"}
    with pytest.raises(InputError, match=cause or "has no columns"):
        Corpus.read(write(tmp_path, files), **options)


def test_miscounted_but_complete_file_is_read_with_a_warning(tmp_path):
    with pytest.warns(TopicSieveWarning, match="announces 2 entries but holds 1"):
        assert len(Corpus.read(write(tmp_path, {"a.uci": "2\n2\n2\n2 2 1\n"}))) == 2


@pytest.mark.parametrize("name", ["out.vw", "out.vw.gz", "docword.out.txt", "out.uci"])
def test_written_corpus_reads_back(tmp_path, name):
    corpus = Corpus(
        [[1, 0.25, 0], [0, 0, 0], [3, 0, 1]],
        vocabulary=["new york", "new_york", "é"],
        ids=["first one", "b", "c"],
        modalities={"tags": [["x"], [], ["x", "y"]]},
    )
    corpus.write(tmp_path / name)
    again, main = Corpus.read(tmp_path / name), "@default_class"
    assert bags_of(again) == [
        {(main, "new_york_"): 1, (main, "new_york"): 0.25, ("tags", "x"): 1},
        {},
        {(main, "new_york_"): 3, (main, "é"): 1, ("tags", "x"): 1, ("tags", "y"): 1},
    ]
    assert again.ids.to_list() == (["first_one", "b", "c"] if "vw" in name else [1, 2, 3])


def test_texts_are_written_through_a_pipeline_with_safe_tokens(tmp_path):
    pipeline = TextPipeline(tokenizer=str.split)
    Corpus(["the 10:30 |bar |bar", None]).write(tmp_path / "out.txt", pipeline=pipeline)
    assert (tmp_path / "out.txt").read_text().splitlines() == [
        "0 |@default_class 10_30 _bar:2",
        "1 |@default_class",
    ]
    assert not hasattr(pipeline, "vocabulary_")


@pytest.mark.filterwarnings("ignore:.*announces")
@pytest.mark.parametrize(
    ("name", "n_documents", "first_word"),
    [
        ("bigartm/deerwestere.mm", 9, "computer"),
        ("bigartm/docword.parser_test.txt", 2, "token1"),
        ("bigartm/vw_data.txt", 2, "hello"),
        ("gensim/test_mmcorpus_no_index.mm.gz", 9, "word0"),
        ("gensim/testcorpus.blei", 9, "human"),
        ("gensim/testcorpus.mallet", 9, "computer"),
        ("gensim/testcorpus.mm", 9, "word0"),
        ("gensim/testcorpus.txt", 9, "computer"),
        ("gensim/testcorpus.uci", 9, "human"),
        ("ldac_ap/ap.dat", 2246, "i"),
        ("mallet/stackexchange.training.tsv", 200, "10"),
        ("topicnet/lenta_ru.vw.txt", 1100, "!"),
        ("topicnet/test_vw.txt", 10, "a"),
        ("uci_kos/docword.kos.txt", 3430, "aarp"),
    ],
)
def test_the_fields_own_files_open_by_path_alone(shared, name, n_documents, first_word):
    corpus = Corpus.read(shared / "formats" / name)
    assert (len(corpus), TextPipeline().fit(corpus).vocabulary_[0]) == (n_documents, first_word)


def test_matrix_market_agrees_with_scipy(shared):
    path = shared / "formats/gensim/testcorpus.mm"
    np.testing.assert_array_equal(
        TextPipeline().fit_transform(path).toarray(), mmread(path).toarray()
    )
