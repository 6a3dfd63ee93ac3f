"""Oversized and damaged exports are refused, and never end or stall our own process."""

import os
import sys
import time
from contextlib import closing

import pytest

from office_files import docx, eml, mbox, packed, pdf
from topicsieve import Corpus, InputError, TopicSieveWarning
from topicsieve.readers import exports, files, sandbox
from topicsieve.readers.sandbox import OverLimits, ParserFailed, Sandbox

linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits memory")

ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))


@linux
@pytest.mark.parametrize(
    ("parser", "argument", "failure"),
    [
        (bytearray, 2**31, OverLimits),
        (sum, range(10**12), OverLimits),
        (time.sleep, 600, OverLimits),
        (os._exit, 3, OverLimits),
        (int, "x", ParserFailed),
    ],
)
def test_sandbox_stops_a_parser_and_goes_on(monkeypatch, parser, argument, failure):
    with closing(Sandbox()) as box:
        with monkeypatch.context() as patch, pytest.raises(ParserFailed) as caught:  # noqa: PT012
            patch.setattr(sandbox, "_SECONDS", 1)
            patch.setattr(sandbox, "_CLOCK_PER_CPU_SECOND", 1 if parser is time.sleep else 60)
            box.run(parser, argument, size=0)
        assert caught.type is failure
        assert box.run(os.getpid, size=0) != os.getpid()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.docx", docx("card")[:-40]),
        ("a.docx", packed({"other.xml": "<a/>"})),
        ("a.docx", docx("card", "<w:p>")),
        ("a.docx", docx("card", "<w:p>" * 9999 + "</w:p>" * 9999)),
        ("a.docx", docx("&e10;", prolog=f'<!DOCTYPE a [<!ENTITY e0 "card">{ENTITIES}]>')),
        ("a.pdf", pdf("card")[:90]),
        ("a.json", '{"messages": [{"from_id": "user1", "date": "2024-03-05T1'),
        ("a.json", '{"messages": [{"from_id": "user1", "date": "2024-03-05T10:00", "text": 3}]}'),
    ],
    ids=lambda _: "",
)
def test_damaged_file_is_named(read, name, content):
    with pytest.raises(InputError, match=f"{name} is damaged"):
        read(content, name)


@linux
def test_page_of_absurd_spans_is_stopped(read, monkeypatch):
    monkeypatch.setattr(sandbox, "_SECONDS", 1)
    with pytest.raises(InputError, match="far more memory or time"):
        read("<table><tr>" + '<td colspan="1000">x' * 40_000, "a.xls")


def test_word_file_that_unpacks_beyond_the_limit_is_left_out(write, monkeypatch):
    monkeypatch.setattr(files, "_ALWAYS_UNPACKED", 2**20)
    with pytest.warns(TopicSieveWarning, match=r"a\.docx unpacks to over"):
        assert len(Corpus.read(write({"a.docx": docx("a" * 2**22), "b.docx": docx("card")}))) == 1


@pytest.mark.parametrize("name", ["a.pdf", "a.docx", "a.eml", "a.ris", "a.bib", "a.html"])
def test_oversized_file_is_refused_before_it_is_loaded(write, name, monkeypatch):
    monkeypatch.setattr(files, "EXAMINED", 1000)
    os.truncate(path := write({name: "card\n" * 20_000}) / name, 501 * 2**20)
    with pytest.raises(InputError, match="larger than the limit of 500 MB"):
        Corpus.read(path)


def test_oversized_message_is_refused(read, monkeypatch):
    monkeypatch.setattr(exports, "_LARGEST_MESSAGE", 2**20)
    with pytest.raises(InputError, match="limit of 1 MB"):
        read(mbox([eml("card"), b"Subject: x\n\n" + b"a" * 2**20]), "a.mbox")


def test_a_row_of_more_cells_than_a_spreadsheet_has_is_refused(read):
    with pytest.raises(InputError, match=r"Line 2 of a\.tsv has 100,003 cells"):
        read("1\ten\ta red car\n2\ten\tapple pie" + "\t" * 100_000, "a.tsv")
