import numpy as np
import polars as pl
import pytest

import topicsieve as ts
from ticket_analysis import TICKETS
from topicsieve.assignment.passages import cut_texts

# Each long text strings together ten tickets, so no rare theme is the main one of any.
LONG = (
    TICKETS.head(1500)
    .group_by(pl.int_range(pl.len()).alias("number") // 10, maintain_order=True)
    .agg(pl.first("ticket", "channel"), pl.col("text").str.join("\n\n"))
    .drop("number")
    .vstack(pl.DataFrame({"ticket": ["x", "y"], "channel": "chat", "text": [None, "zebra"]}))
)


@pytest.fixture(scope="module")
def analysis():
    model = ts.TopicModel(12, random_state=0)
    return ts.Analysis(model, LONG, group_columns="channel", passage_length=20)


def pieces(text, length):
    return cut_texts(ts.Corpus([text]), length)[0].texts.to_list()


@pytest.mark.parametrize(
    ("text", "ending"),
    [
        ("One two three four five. " * 40, "five. "),
        ("One two. Three four. Five six seven eight nine ten.\n\n" * 20, "ten.\n\n"),
        ("word " * 200, "word "),
        ("这是一个很长的句子啊。" * 33, "。"),
        ("字" * 400, "字"),
    ],
    ids=["sentences", "paragraphs", "words", "chinese", "no break"],
)
def test_a_text_is_cut_at_its_best_breaks_and_nothing_is_lost(text, ending):
    found = pieces(text, 20)
    assert "".join(found) == text
    assert len(found) == 10
    assert all(piece.endswith(ending) for piece in found)


def test_a_short_text_stays_whole():
    assert pieces("word " * 29, 20) == ["word " * 29]


def test_passages_add_up_to_one_row_for_each_input_row(analysis):
    documents, passages = analysis.documents(), analysis.passages()
    assert documents[:, :3].equals(LONG)
    assert documents["topic", "flag"].tail(2).rows() == [(-1, "no words"), (-1, "no known word")]
    assert documents["flag"].head(-2).null_count() == len(LONG) - 2
    own = passages.filter(document_id=LONG["ticket"][3])
    assert own["passage"][0] == LONG["ticket"][3] + "/1"
    content = analysis.model.content_counts(analysis.model.count(own["text"]))
    lengths = np.asarray(content.sum(axis=1)).ravel()
    expected = lengths @ analysis.model.transform(own["text"]) / lengths.sum()
    shares = documents.select(analysis.model.get_feature_names_out().tolist()).to_numpy()
    np.testing.assert_allclose(shares[3], expected, atol=1e-5)
    assert documents["topic"][3] == expected.argmax()


def test_sizes_groups_and_the_report_count_passages(analysis, tmp_path):
    passages = analysis.passages().filter(pl.col("topic") >= 0)
    assert analysis.topics()["documents"].sum() == len(passages) > 5 * len(LONG)
    by_chat = passages["document_id"].is_in(LONG.filter(channel="chat")["ticket"].to_list())
    assert analysis.by_group().filter(group="chat")["documents"].sum() == by_chat.sum()
    analysis.write_report(tmp_path / "report.html")
    assert "Typical passages" in (tmp_path / "report.html").read_text("utf-8")


def test_the_length_is_saved_with_the_model_and_outlasts_edits(analysis, tmp_path):
    edited = analysis.resize(8).merge([0, 1])
    edited.save(tmp_path)
    assert ts.Analysis.open(tmp_path).documents().equals(edited.documents())
    assert (
        ts.Analysis(ts.load(tmp_path / "model.topicsieve"), LONG)
        .passages()
        .equals(edited.passages())
    )


def test_passages_of_new_texts_are_flagged_no_more_than_ordinary_documents():
    rng = np.random.default_rng(0)

    def text(number):  # Half of its words are those of its topic, and half are its own.
        words = [f"t{number % 4}w{n}" for n in range(60)] + [
            f"d{number}w{n}" for n in range(10)
        ] * 6
        return " ".join(rng.choice(words, 200))

    model = ts.TopicModel(4, random_state=0)
    ts.Analysis(model, [text(number) for number in range(40)], passage_length=20)
    flags = ts.Analysis(model, [text(number) for number in range(40, 80)]).flags
    assert 0 < flags.eq_missing("fits no topic").mean() < 0.08


def test_one_long_text_is_enough():
    book = ts.Analysis(
        ts.TopicModel(4, random_state=0), [" ".join(LONG["text"][:20])], passage_length=30
    )
    assert (len(book.documents()), len(book.topics())) == (1, 4)


def test_a_new_fit_forgets_the_length():
    model = ts.LDA(2, max_iter=2, random_state=0)
    ts.Analysis(model, LONG.head(20), passage_length=20)
    with pytest.raises(ts.InputError, match="fitted already"):
        ts.Analysis(model, LONG, passage_length=50)
    assert len(ts.Analysis(model.fit(LONG["text"]), LONG).corpus) == len(LONG)


@pytest.mark.parametrize(
    ("documents", "length", "message"), [(LONG, 2, "at least 10"), (np.eye(4), 20, "Only texts")]
)
def test_what_cannot_be_cut_is_refused(documents, length, message):
    with pytest.raises(ts.InputError, match=message):
        ts.Analysis(ts.LDA(2), documents, passage_length=length)
