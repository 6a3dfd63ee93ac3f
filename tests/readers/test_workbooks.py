"""A faulty sheet is refused alone, and nothing stands in the way of a sound one."""

import io
import logging
import struct
import sys
import zipfile

import openpyxl
import pytest
import xlrd
import xlwt
from openpyxl.chart import BarChart, Reference

from topicsieve import Corpus, InputError
from workbooks import xls_with_formats, xlsb_with_formats

TEXTS = ["My card is not working", "Where is my parcel"]


@pytest.fixture
def book():
    book = openpyxl.Workbook()
    book.active.title = "Tickets"
    for text in ["text", *TEXTS]:
        book.active.append([text])
    return book


@pytest.fixture
def path(tmp_path):
    return tmp_path / "export.xlsx"


def texts(path, **options):
    return Corpus.read(path, **options).texts.to_list()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits memory")
def test_stray_value_refuses_its_own_sheet_alone(book, path):
    notes = book.create_sheet("Notes", 0)
    notes["A1"], notes["XFD1048576"] = "text", "stray"
    book.save(path)
    for sheet in (None, "Notes", "notes", 1):
        with pytest.raises(InputError, match=r'sheet "Notes" of export.*stray value.*--sheet'):
            texts(path, sheet=sheet)
    for sheet in ("Tickets", "tickets", 2):
        assert texts(path, sheet=sheet) == TEXTS


def test_damage_refuses_its_own_sheet_alone(book, path):
    book.create_sheet("Notes")["A1"] = "a note"
    book.save(stream := io.BytesIO())
    with zipfile.ZipFile(stream) as sound, zipfile.ZipFile(path, "w") as damaged:
        for name in sound.namelist():
            part = sound.read(name)
            damaged.writestr(name, part[: part.index(b"</c>")] if "sheet2" in name else part)
    with pytest.raises(InputError, match=r'sheet "Notes" of export\.xlsx is damaged\. .*--sheet'):
        texts(path)
    assert texts(path, sheet="Tickets") == TEXTS


def test_chart_sheet_and_far_formatting_are_passed_over(book, path, monkeypatch, capsys):
    monkeypatch.setattr(logging.root, "handlers", [])  # As it is outside pytest.
    book.active["XFD1048576"].number_format = "0.00"
    (chart := BarChart()).add_data(Reference(book.active, 1, 1, 1, 3))
    book.create_chartsheet("Chart", 0).add_chart(chart)
    book.save(path)
    assert texts(path) == TEXTS
    assert not capsys.readouterr().err


def test_chart_sheet_of_an_xls_file_with_padded_numbers_is_passed_over(path):
    book = xlwt.Workbook()
    tickets, chart = book.add_sheet("Tickets"), book.add_sheet("Chart")
    for row, text in enumerate(["text", *TEXTS]):
        tickets.write(row, 0, text)
    chart.write(0, 0, 7, xlwt.easyxf(num_format_str="000"))
    book.save(stream := io.BytesIO())
    # The byte before a sheet's name, its length and its flags is its kind, and 2 is a chart.
    entry = b"\0\5\0Chart"
    assert stream.getvalue().count(entry) == 1
    path.write_bytes(stream.getvalue().replace(entry, b"\2" + entry[1:]))
    assert texts(path) == TEXTS


def test_chart_sheet_of_an_xlsb_file_is_passed_over(path):
    path.write_bytes(xlsb_with_formats([[(t, "000", t)] for t in ["text", *TEXTS]], chart=True))
    assert texts(path) == TEXTS


def test_xls_whose_sectors_have_two_owners_is_read_as_phpexcel_writes_it(path):
    rows = [[(cell, "000", cell) for cell in row] for row in [("id", "text"), *enumerate(TEXTS)]]
    content = bytearray(xls_with_formats(rows))
    # The root entry's stream of short sectors is made to start where the workbook's stream does.
    root = content.index("Root Entry".encode("utf-16-le"))
    struct.pack_into("<iI", content, root + 116, 0, 4096)
    with pytest.raises(xlrd.compdoc.CompDocError, match="corruption"):
        xlrd.open_workbook(file_contents=bytes(content), logfile=io.StringIO())
    path.write_bytes(content)
    assert Corpus.read(path).table.rows() == [("000", TEXTS[0]), ("001", TEXTS[1])]


@pytest.mark.parametrize("trouble", ["no such program", "no program", "frozen", "no import"])
def test_sound_workbook_opens_where_no_sandbox_can_start(book, path, monkeypatch, trouble):
    book.save(path)
    if trouble == "no import":
        (path.parent / "pickle.py").write_text("raise ImportError")
        monkeypatch.syspath_prepend(path.parent)
    elif trouble == "frozen":
        monkeypatch.setattr(sys, "frozen", True, raising=False)
        monkeypatch.delattr("subprocess.Popen")
    else:
        absent = str(path.parent / "python") if trouble == "no such program" else None
        monkeypatch.setattr(sys, "executable", absent)
    assert texts(path) == TEXTS
