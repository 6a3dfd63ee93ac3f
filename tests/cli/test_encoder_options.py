"""The encoder's options and the subtopics on the command line. Nothing here is downloaded."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import topicsieve as ts
from ticket_analysis import TICKETS
from topicsieve.encoders.base import ObjectEncoder

FIT = "fit tickets.csv --out results --topics 2"
# The vectors tell e-mails from the rest, which words hardly do.
IS_EMAIL = (TICKETS["channel"].head(400) == "email").to_numpy()
VECTORS = np.eye(2, dtype=np.float32)[IS_EMAIL.astype(int)]


class Letters:
    """A stand-in encoder, which counts letters and keeps what it has read."""

    def __init__(self):
        self.read = []

    def encode(self, texts):
        self.read += texts
        return np.array([[text.count(letter) for letter in "etaoinsrlcd"] for text in texts]) + 0.1


@pytest.fixture
def encoder(run, monkeypatch):
    letters = Letters()
    stand_in = ObjectEncoder(letters, "letters")
    monkeypatch.setattr("topicsieve.encoders.loading._default", lambda n_jobs: stand_in)
    return letters


def recorded():
    return ts.Analysis.open("results").methods()["Model"]["Encoder"]


def test_the_default_encoder_teaches_the_fit_and_is_not_needed_afterwards(run, encoder):
    assert "Encoder: letters." in run(FIT).out
    assert recorded() == "letters"
    n_read = len(encoder.read)
    run("split results 0 --into 2")
    run("apply results tickets.csv --out again.csv")
    assert len(encoder.read) == n_read > 0
    again, first = pl.read_csv("again.csv"), pl.read_csv("results/documents.csv")
    assert again["subtopic", "subtopic_name"].equals(first["subtopic", "subtopic_name"])


def test_the_budget_bounds_what_is_read(run, encoder):
    run(FIT)
    unbounded = len(" ".join(encoder.read))
    encoder.read.clear()
    run(f"{FIT} --encoder-budget 2000")
    assert 0 < len(" ".join(encoder.read)) < unbounded / 2


def test_none_and_the_demo_read_nothing(run, encoder, monkeypatch):
    assert "Encoder: none." in run(f"{FIT} --encoder none").out
    few = ts.datasets.scipy_docstrings()
    monkeypatch.setattr(ts.datasets, "scipy_docstrings", lambda: [part[:200] for part in few])
    run("demo")
    assert not encoder.read


def test_an_encoder_that_could_not_be_had_is_not_claimed_nor_used_by_refits(run, request):
    assert "Encoder: none; the default one could not be had." in run(FIT).out
    assert recorded().startswith("none")
    encoder = request.getfixturevalue("encoder")
    run("stability results --refits 1")
    assert not encoder.read


@pytest.mark.parametrize("named", ["auto", "someone/else", "/a/folder/that/has/gone"])
def test_a_refit_downloads_no_encoder_that_a_file_names(run, encoder, monkeypatch, named):
    run(FIT)
    ts.load("results/model.topicsieve").set_params(encoder=named).save("results/model.topicsieve")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(Path("empty").absolute()))
    monkeypatch.setattr("topicsieve.encoders.loading._from_hub", None)
    for command in ("sweep results 2", "stability results"):
        assert "letters, which is not on this machine" in run(command, fails=True).err


def test_other_languages_are_said_to_have_no_default_encoder(run, encoder):
    said = run(f"{FIT} --language de").out
    assert "the default one reads only English" in said
    assert "paraphrase-multilingual" in said
    assert "paraphrase-multilingual" not in run(f"{FIT} --language de --encoder none").out
    assert not encoder.read


@pytest.mark.parametrize(
    ("name", "write", "options"),
    [
        ("v.npy", lambda: np.save("v.npy", VECTORS), ""),
        ("v.npy", lambda: np.save("v.npy", VECTORS), "--out-of-core"),
        ("v.parquet", lambda: pl.DataFrame({"v": VECTORS.tolist()}).write_parquet("v.parquet"), ""),
        (
            "v.parquet",
            lambda: pl.DataFrame(VECTORS).with_row_index().write_parquet("v.parquet"),
            "",
        ),
    ],
    ids=["numpy", "in batches", "lists", "columns"],
)
def test_embeddings_come_from_a_file(run, encoder, name, write, options):
    write()
    assert "given as embeddings" in run(f"{FIT} --embeddings {name} {options}").out
    expected = ts.TopicModel(2, random_state=0).fit(Path("tickets.csv"), embeddings=VECTORS)
    assert pl.read_csv("results/topics.csv")["words"].equals(expected.topics()["words"])
    assert not encoder.read


def test_refits_say_that_they_lack_the_embeddings(run):
    np.save("v.npy", VECTORS)
    run(f"{FIT} --embeddings v.npy")
    assert "fitted with embeddings" in run("stability results --refits 1").err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--embeddings short.npy", "a row for each of the 400 documents"),
        ("--embeddings tickets.csv", "holds no table of vectors"),
        ("--embeddings pickled.npy", "holds no table of vectors"),
        ("--embeddings absent.npy", "Could not use absent.npy"),
        ("--embeddings short.npy --model lda", "need --model themes"),
        ("--encoder mine --model lda", "need --model themes"),
        ("--encoder none --encoder-budget 5000", "has no use"),
        ("--encoder .", "holds no encoder"),
    ],
)
def test_a_bad_option_is_explained_and_writes_nothing(run, options, message):
    np.save("short.npy", VECTORS[:10])
    np.save("pickled.npy", np.array([{}], object))
    assert message in run(f"{FIT} {options}", fails=True).err
    assert not Path("results").exists()


def test_the_terminal_lists_subtopics_and_split_takes_one_out(run):
    fitted = run(FIT).out
    table = pl.read_csv("results/subtopics.csv")
    first = table.row(by_predicate=pl.col("easy_to_miss") == 1, named=True)
    for out in (fitted, run("topics results").out, run("apply results tickets.csv -o a.csv").out):
        assert first["name"].lower() in out.lower().partition("easy to miss")[2]
    listed = run("topics results --subtopics").out
    assert all(name in listed for name in table["name"])
    run(f"split results {first['topic']} --subtopic {first['subtopic']}")
    assert pl.read_csv("results/topics.csv")["documents"][2] == first["documents"]


def test_topics_and_the_notes_of_edits_are_masked(run):
    run(f"{FIT} --model lda")
    printed = run("rename results 0 ann@example.com").out + run("topics results").out
    assert "[e-mail]" in printed
    assert "example.com" not in printed
