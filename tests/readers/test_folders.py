"""A folder gives its documents or its table, never our own results, and says what it left out."""

import gzip
import io
import os
import shutil
import sys
import warnings

import polars as pl
import pytest

import topicsieve as ts
from fuzzing import written
from office_files import docx, eml, odt, pdf
from topicsieve import Corpus, InputError, StoredCorpus, TopicSieveWarning
from topicsieve.analysis import folder as results_folder

NOTES = {f"{n}.txt": f"{text} {text}" for n, text in enumerate(["card lost", "parcel late"] * 4)}


def parquet(**columns):
    pl.DataFrame(columns).write_parquet(stream := io.BytesIO())
    return stream.getvalue()


def read_and_warning(path, **options):
    with pytest.warns(TopicSieveWarning) as caught:
        corpus = Corpus.read(path, **options)
    (warning,) = caught
    return corpus, str(warning.message)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    with warnings.catch_warnings(action="ignore"):
        model = ts.LDA(2, max_iter=2, random_state=0)
        ts.Analysis(model, list(NOTES.values())).save(folder, excel=True)
    return folder


@pytest.mark.parametrize("place", ["results", "a/b", "."])
@pytest.mark.parametrize("manifest", [True, False])
def test_results_in_the_input_folder_are_no_documents(write, results, place, manifest):
    folder = write(NOTES)
    shutil.copytree(results, folder / place, dirs_exist_ok=True)
    shutil.copy(results / "report.html", folder / place / "report.kept-1.html")
    if not manifest:
        (folder / place / ".topicsieve-run.json").unlink()
    corpus, warning = read_and_warning(folder)
    assert corpus.ids.to_list() == list(NOTES)
    assert "written by topicsieve" in warning
    assert "format" not in warning
    assert corpus.source.left_out is None


def test_subfolder_of_documents_that_was_given_results_is_still_read(write, results):
    folder = write({f"{part}/{name}": text for part in "ab" for name, text in NOTES.items()})
    shutil.copytree(results, folder / "a", dirs_exist_ok=True)
    shutil.copytree(results, folder / "results")
    (folder / "results/my notes.txt").write_text("Topic 1 is about cards")
    assert read_and_warning(folder)[0].table["folder"].to_list() == ["a"] * 8 + ["b"] * 8


@pytest.mark.parametrize("pattern", ["*", "**/*", "**/*.csv", "*.csv", "as a shell does"])
def test_patterns_pass_over_results(write, results, pattern):
    folder = write({"documents-2024.csv": "text\ncard lost\n", "~$new.csv": b"\0\5lock"})
    shutil.copytree(results, folder, dirs_exist_ok=True)
    shutil.copytree(results, folder / "old")
    shutil.copy(results / "documents.csv", folder / "documents.kept-2.csv")
    paths = sorted(folder.glob("[!.]*")) if pattern == "as a shell does" else str(folder / pattern)
    assert read_and_warning(paths)[0].texts.to_list() == ["card lost"]


@pytest.mark.parametrize("name", results_folder._ALL)
def test_every_file_that_a_fit_can_write_is_known(write, results, name):
    folder = write({"a.csv": "text\ncard lost\n", ".topicsieve-run.json": "{}", name: "x"})
    if name.endswith(".html"):
        shutil.copy(results / name, folder)
    assert f"{name} was written by topicsieve" in read_and_warning(folder)[1]


def test_our_table_of_documents_is_read_when_it_is_named(write, results):
    new = write({"new.csv": "text\ncard lost\n"}) / "new.csv"
    assert len(Corpus.read(results / "documents.csv")) == 8
    with warnings.catch_warnings(action="ignore"):
        assert len(Corpus.read([results / "documents.csv", new])) == 9
    for path in (results, str(results / "*.csv")):
        with pytest.raises(InputError, match="written by topicsieve"):
            Corpus.read(path)


def test_our_report_is_told_from_the_users_by_its_content(write, results):
    folder = write({**NOTES, "report.html": "<html><p>Yearly <b>re</b>port<script>x</script>"})
    shutil.copy(results / "report.html", folder / "sent to the board.html")
    corpus, warning = read_and_warning(folder)
    assert corpus.table.row(-1) == ("report.html", ".", "Yearly report")
    assert len(corpus) == 9
    assert "sent to the board.html was written by topicsieve" in warning


def test_stored_corpus_in_the_folder_is_passed_over(write):
    folder = write(NOTES)
    ts.StoredCorpus.create(folder / "0.txt", folder / "store")
    assert len(read_and_warning(folder)[0]) == 8
    assert len(read_and_warning(str(folder / "**/*.*"), format="lines")[0]) == 8


def test_hidden_and_lock_files_are_passed_over_without_a_word(write):
    hidden = [".DS_Store", ".git/HEAD", "~$a.docx", ".~lock.a.odt#", "Thumbs.db", "__MACOSX/a.txt"]
    folder = write({**NOTES, **dict.fromkeys(hidden, "x")})
    with warnings.catch_warnings(action="error"):
        assert len(Corpus.read(folder)) == 8


def test_word_pdf_and_mail_are_documents(write):
    table = "<w:tbl><w:tr><w:tc><w:p><w:r><w:t>in a</w:t><w:tab/><w:t>cell</w:t></w:r></w:p>"
    edits = "<w:p><w:del><w:r><w:delText>old</w:delText></w:r></w:del><w:ins><w:r><w:t>ne</w:t>"
    body = f"{table}</w:tc></w:tr></w:tbl>{edits}</w:r></w:ins><w:r><w:t>w</w:t></w:r></w:p>"
    folder = write(
        {
            "a.DOCX": docx("Très cher", body),
            "b.odt": odt("one<t:s/>two"),
            "c.pdf": pdf("The café is ex-", "pensive"),
            "d.txt": "From: a@b.c\nSubject: a note",
            "inbox/1.": eml("It is late"),
        }
    )
    corpus = Corpus.read(folder)
    assert corpus.texts.to_list() == [
        "Très cher\nin a cell\nnew",
        "one two",
        "The café is expensive",
        "From: a@b.c\nSubject: a note",
        "Parcel\n\nIt is late",
    ]
    assert corpus.table["author"].to_list() == [None] * 4 + ["Müller, A"]
    assert pl.concat(batch.texts for batch in Corpus.batches(folder, 2)).equals(corpus.texts)
    assert Corpus.read(folder / "c.pdf").table.rows() == [("c.pdf", "The café is expensive")]


def test_each_file_that_is_left_out_is_named_with_its_reason(write):
    others = {
        "a.doc": "an old Word file",
        "b.png": "a picture",
        "cut.docx": "damaged or cut short",
        "scan.pdf": "has pictures but no text",
        "index.csv": "is in csv format",
        "run.py": "ends in .py",
        "program": "is not a text file",
    }
    contents = {"cut.docx": docx("x")[:-30], "scan.pdf": pdf(), "program": bytes(range(256))}
    corpus, warning = read_and_warning(write(NOTES | dict.fromkeys(others, "a,b") | contents))
    assert len(corpus) == 8
    assert corpus.source.left_out == "7 files"
    assert "7 files or folders were left out" in warning
    for name, reason in others.items():
        assert reason in warning.partition(name)[2][:40]


def test_folder_with_nothing_to_read_says_why(write):
    with pytest.raises(InputError, match=r"no file that can be read\. a\.doc is an old Word"):
        Corpus.read(write({"a.doc": "x", "b.doc": "x"}))


def test_parquet_parts_are_one_table(write):
    folder = write(
        {
            "year=2023/part-0.snappy.parquet": parquet(n=[1], text=["card"]),
            "year=2024/part-0.snappy.parquet": parquet(n=[2, 3], text=["fee", None]),
            "year=2024/part-1.snappy.parquet": parquet(n=[], text=[]),
            "year=2024/.part-0.snappy.parquet.crc": "x",
            "_SUCCESS": "",
            "_metadata": b"PAR1",
        }
    )
    with warnings.catch_warnings(action="error"):
        corpus = Corpus.read(folder)
    assert corpus.table.rows() == [(1, "card", "2023"), (2, "fee", "2024"), (3, None, "2024")]
    assert (corpus.source.path, corpus.source.format) == (str(folder), "parquet")
    assert [len(batch) for batch in Corpus.batches(folder)] == [1, 2]
    for damaged in (b"", b"PAR1 cut", bytes(range(256))):
        with pytest.raises(InputError, match=r"part-9\.parquet is not a whole"):
            Corpus.read(write({"part-9.parquet": damaged}))


def test_folder_of_tables_is_one_table(write):
    files = {"1.csv": "text\ncard\n", "licences 2.csv": "text\nfee\n", "README.txt": "Two months"}
    corpus, warning = read_and_warning(write(files))
    assert corpus.texts.to_list() == ["card", "fee"]
    assert "README.txt" in warning
    with pytest.raises(InputError, match=r"3\.csv is not utf-8"):
        Corpus.read(write({"3.csv": "text\ntrès déçu\n".encode() + b"caf\xe9 noir\n"}))


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"_delta_log/0.json": "{}", "a.parquet": ""}, "Delta Lake"),
        ({"docword.a.txt": "1\n1\n1\n1 1 1", "vocab.a.txt": "x"}, "Name the file of counts"),
    ],
)
def test_folder_that_would_be_misread_is_refused(write, files, cause):
    with pytest.raises(InputError, match=cause):
        Corpus.read(write(files))


def test_notes_among_the_exports_that_a_pattern_matches_are_left_out(write):
    folder = write({"a.txt": "1/2/24, 10:00 - A: card lost\n", "notes.txt": "My chats\nof 2024"})
    corpus, warning = read_and_warning(str(folder / "*.txt"))
    assert corpus.texts.to_list() == ["card lost"]
    assert "notes.txt is plain text" in warning


def test_text_file_that_a_pattern_matches_beside_word_files_is_one_document(write):
    folder = write({"a.docx": docx("card lost"), "b.txt": "parcel\nlate"})
    assert Corpus.read(str(folder / "*")).table.rows() == [
        ("a.docx", "card lost"),
        ("b.txt", "parcel\nlate"),
    ]


def test_pattern_of_text_files_says_how_to_get_a_document_for_each(write):
    pattern = str(write(dict.fromkeys(["a.txt", "b.txt"], "parcel\nlate")) / "*.txt")
    corpus, warning = read_and_warning(pattern)
    assert len(corpus) == 4
    assert '"document"' in warning
    assert Corpus.read(pattern, format="document").texts.to_list() == ["parcel\nlate"] * 2


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere a name must be Unicode.")
def test_names_that_are_not_unicode_are_read_and_stored(write):
    name = os.fsdecode("dépôt".encode("cp1252"))
    parts = {
        f"{name}/by={name}/{name}.parquet": written(pl.DataFrame({"text": ["a car"]}).write_parquet)
    }
    folder = write(parts | {f"notes/{name}.txt": "a card"})
    assert Corpus.read(folder / "notes").ids.to_list() == ["d\ufffdp\ufffdt.txt"]
    (batch,) = StoredCorpus.create(folder / name, folder / f"{name}.store").batches()
    assert batch.table.rows() == [("a car", "d\ufffdp\ufffdt")]


def test_packed_parquet_is_read_in_batches(write):
    content = gzip.compress(written(pl.DataFrame({"text": list("abc")}).write_parquet))
    batches = Corpus.batches(write({"a.parquet.gz": content}) / "a.parquet.gz", 2)
    assert [batch.texts.to_list() for batch in batches] == [["a", "b"], ["c"]]
