"""A folder of a fit in batches is searched and edited with the results of one in memory."""

import shutil
from functools import cache

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import topicsieve as ts
from ticket_analysis import TICKETS
from topicsieve.curation import retrieval, sampled
from topicsieve.tables.export import write_table

ROWS = TICKETS.head(1500).with_columns(
    pl.when(pl.int_range(pl.len()).is_in([77, 811, 1402]))
    .then(pl.col("text") + " quokka")
    .otherwise("text")
    .alias("text")
)
COLUMNS = {"group_columns": "channel", "date_column": "opened"}


@pytest.fixture(autouse=True)
def small_sample(monkeypatch):
    monkeypatch.setattr(sampled, "_SAMPLED_DOCUMENTS", 200)
    monkeypatch.setattr(sampled, "_LEAST_PER_SUBTOPIC", 3)
    monkeypatch.setattr(retrieval, "_NEIGHBOURHOOD", 200)
    monkeypatch.setattr(retrieval, "_ENOUGH", 15)


@cache
def whole():
    # Any vectors serve to make the model search by meaning.
    vectors = ROWS["theme"].to_dummies().to_numpy().astype(np.float32)
    return ts.Analysis(ts.TopicModel(6, random_state=0), ROWS, embeddings=vectors, **COLUMNS)


def write(path, rows=ROWS, **options):
    parts = [ts.Corpus(part, **options) for part in rows.iter_slices(600)]
    ts.LargeAnalysis(lambda: parts, **COLUMNS).save(whole().model, path)
    return path


@pytest.fixture
def folder(tmp_path, tmp_path_factory):
    if not (shared := tmp_path_factory.getbasetemp() / "in-batches").exists():
        write(shared)
    return shutil.copytree(shared, tmp_path / "results")


def unsampled(analysis):
    return ROWS["ticket"].filter(~ROWS["ticket"].is_in(analysis.corpus.ids.to_list())).to_list()


def assert_same_counts(folder, expected):
    tables = {
        "documents.csv": expected.documents(),
        "periods.csv": expected.by_period(),
        "findings.csv": expected.findings(),
    }
    for name, table in tables.items():
        write_table(table, folder.parent / name)
        found, wanted = (pl.read_csv(one / name) for one in (folder, folder.parent))
        assert_frame_equal(*(one.drop("^warning.*$") for one in (found, wanted)))
    model = ts.load(folder / "model.topicsieve")
    assert_frame_equal(model.topics(), expected.model.topics())
    assert_frame_equal(model.subtopics(), expected.model.subtopics())


def test_edits_count_all_documents(folder):
    before = ts.Analysis.open(folder)
    assert len(before.corpus) < 400 < before.n_documents == len(ROWS)
    part = whole().subtopics().filter(topic=0)["subtopic"][1]

    def edit(analysis):
        analysis = analysis.rename(1, "One").merge([1, 2]).split(0, subtopics=[part])
        return analysis.merge([1, 3]).drop(2).categorise([0, 1], "Large")

    edit(before).save(folder)
    assert_same_counts(folder, edit(whole()))
    ts.Analysis.open(folder).undo().undo().save(folder)
    assert_same_counts(folder, edit(whole()).undo().undo())


def test_labels_need_no_inference_and_a_damaged_cache_changes_nothing(folder, monkeypatch):
    def label(analysis):
        return analysis.rename(0, "=First").categorise([1], "Kind")

    def edit(analysis):
        return analysis.merge([1, 2]).correct({ROWS["ticket"][900]: None})

    edit(ts.Analysis.open(folder)).save(folder)
    labelled, expected = label(ts.Analysis.open(folder)), label(edit(whole()))
    with monkeypatch.context() as patch:
        patch.delattr(sampled, "assign_batch")
        labelled.save(folder)
    assert_same_counts(folder, expected)
    (folder / "analysis.cache").write_bytes(b"PK")
    ts.Analysis.open(folder).save(folder)
    assert_same_counts(folder, expected)


def test_the_first_save_writes_a_cache_that_serves_the_tables(folder, monkeypatch):
    monkeypatch.delattr(sampled, "assign_batch")
    topics = ts.Analysis.open(folder).rename(0, "First").topics()
    assert topics["mentions"].equals(whole().topics()["mentions"])


def test_resizing_keeps_the_documents_for_later_edits(folder):
    ts.Analysis.open(folder).resize(4).merge([0, 1]).save(folder)
    assert_same_counts(folder, whole().resize(4).merge([0, 1]))


@pytest.mark.parametrize("query", ["quokka", "refund OR invoice", "nothingness"])
def test_a_search_finds_every_match(folder, query):
    found = ts.Analysis.open(folder).search(query, exact=True)
    assert_frame_equal(found, whole().search(query, exact=True))


def test_a_search_by_meaning_lists_all_matches_first(folder):
    found, matches = ts.Analysis.open(folder).search("locker"), whole().search("locker", exact=True)
    assert set(found["document"][: len(matches)]) == set(matches["document"])
    assert set(found["found_by"][len(matches) :]) <= {"meaning"}
    assert found.filter(found_by="words")["score"].is_sorted(descending=True)


def test_a_rule_takes_documents_that_the_sample_lacks(folder):
    code = ts.Code("Quokkas", rule="quokka")
    after = ts.Analysis.open(folder).add_code(code)
    assert after.model.edits_[-1].note.startswith('Added "Quokkas": 3 documents')
    after.save(folder)
    assert_same_counts(folder, whole().add_code(code))
    assert after.topics()["example"][-1] is not None


def test_examples_outside_the_sample_find_a_rare_theme(folder):
    analysis, theme = ts.Analysis.open(folder), ROWS.filter(theme="parcel locker")["ticket"]
    ids = [one for one in unsampled(analysis) if one in theme][:3]
    found = analysis.similar(ids)
    assert set(ids) <= set(found["document"])
    assert 2 * found["document"].is_in(theme.to_list()).sum() / (len(found) + len(theme)) > 0.8
    assert found["similarity"].is_sorted(descending=True)
    assert analysis.add_similar(ids, "Lockers").model.topic_documents_[-1] == len(found)
    assert len(analysis.similar(ids, 700)) in range(700, 720)
    with pytest.raises(ts.InputError, match="No documents have the id"):
        analysis.similar(["nobody"])


def test_an_old_sheet_corrects_any_document_and_the_folder_keeps_that(folder):
    first = ts.Analysis.open(folder)
    sheet, other = first.codebook(2), unsampled(first)[-1]
    proposed = sheet.filter(level="document")["document"].to_list()
    first.rename(5, "Last").drop(4).save(folder)
    is_proposed = pl.col("level") == "document"
    sheet = sheet.with_columns(into=pl.when(is_proposed).then(pl.lit("5")))
    sheet = pl.concat(
        [sheet, pl.DataFrame({"document": [other], "action": "drop"})], how="diagonal"
    )
    with pytest.warns(ts.TopicSieveWarning, match='has since become "Last"'):
        ts.Analysis.open(folder).apply_codebook(sheet).save(folder)
    ts.Analysis.open(folder).merge([0, 1]).save(folder)
    documents = pl.read_csv(folder / "documents.csv", schema_overrides={"ticket": pl.String})
    assert not documents["corrected"].has_nulls()
    corrected = dict(documents.filter("corrected")["ticket", "topic_name"].rows())
    assert corrected == dict.fromkeys(proposed, "Last") | {other: None}
    assert documents.filter("corrected")["flag"].is_null().all()
    sizes = np.bincount(documents["topic"].to_numpy() + 1)[1:]
    assert ts.load(folder / "model.topicsieve").topic_documents_.tolist() == sizes.tolist()


def test_a_private_id_has_the_alias_of_its_row_in_the_input(tmp_path):
    rows = ROWS.with_columns(ticket=pl.format("user{}@example.org", pl.int_range(pl.len())))
    analysis = ts.Analysis.open(write(tmp_path, rows))
    alias, _ = analysis.beginnings(["user1400@example.org"])[0]
    assert alias.endswith(" of row 1401")
    by_id, by_alias = (
        analysis.add_similar([one], "New") for one in ("user1400@example.org", alias)
    )
    assert by_id.model.topic_codes_ == by_alias.model.topic_codes_
    assert by_id.model.topic_codes_[-1][0].examples == [alias]


def test_what_needs_all_documents_is_refused_rather_than_taken_from_the_sample(folder):
    analysis = ts.Analysis.open(folder)
    for work in (analysis.documents, analysis.news, lambda: analysis.effects("channel")):
        with pytest.raises(ts.InputError, match="fitted in batches"):
            work()
    with pytest.raises(ts.InputError, match="cannot hold all text"):
        analysis.with_quotes("all")


def test_other_damaged_or_missing_documents_are_named(folder):
    analysis = ts.Analysis.open(folder)
    write(folder, ROWS.head(700))
    with pytest.raises(ts.InputError, match="holds a new fit"):
        analysis.search("refund")
    (folder / "analysis.zip").write_bytes(b"PK")
    with pytest.raises(ts.InputError, match=r"analysis\.zip is missing or damaged"):
        ts.Analysis.open(folder)
    for name in ("analysis.zip", "analysis.parquet"):  # As version 0.1 left it.
        (folder / name).unlink()
    with pytest.raises(ts.InputError, match="apply it to its input with --out a new folder"):
        ts.Analysis.open(folder)
