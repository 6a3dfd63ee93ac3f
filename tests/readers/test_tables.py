"""Tables as people save them give the result of the clean file, or a message with the cause."""

import bz2
import csv
import datetime
import gzip
import html
import io
import json
import lzma
import sys
import warnings
import zipfile

import openpyxl
import polars as pl
import pytest

from topicsieve import Corpus, InputError, TextPipeline, TopicSieveWarning
from topicsieve.readers import files
from workbooks import WORKBOOKS

pytestmark = pytest.mark.filterwarnings("ignore:.*which is a guess")

HEADER = ["id", "channel", "score", "message"]
ROWS = [
    ["00123", "chat", "1", "My card doesn’t work at the café, please help"],
    ["00124", "phone", "2", 'They said "très cher"; I want\na refund of £5'],
    ["00125", "chat", "3", "The app crashes, freezes, and logs me out"],
    ["00126", "mail", "4", "Where is my parcel | order"],
]


def as_csv(rows=(HEADER, *ROWS), **dialect):
    stream = io.StringIO()
    csv.writer(stream, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return stream.getvalue()


def as_json_lines(rows=ROWS):
    return "".join(json.dumps(dict(zip(HEADER, row, strict=True))) + "\n" for row in rows)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    stream = io.BytesIO()
    book.save(stream)
    return stream.getvalue()


def assert_clean(corpus):
    assert corpus.table.columns == HEADER
    assert [list(row) for row in corpus.table.rows()] == ROWS
    assert corpus.ids.to_list() == [row[0] for row in ROWS]
    assert corpus.texts.to_list() == [row[3] for row in ROWS]


LAYOUTS = {
    "clean": [HEADER, *ROWS],
    "title": [["Support tickets"], [], HEADER, *ROWS],
    "padded title": [["Tickets, 2024", "", "", ""], ["", "", "", ""], HEADER, *ROWS],
    "export details": [["Exported", "2024-01-01"], ["By:", "Sam"], HEADER, *ROWS],
    "group names": [["Details", "", "Values", "Text"], HEADER, *ROWS],
    "blank rows": [HEADER, ROWS[0], [], ["", "", "", ""], *ROWS[1:], [], []],
    "empty last column": [[*row, ""] for row in (HEADER, *ROWS)],
    "offset": [[], *(["", *row] for row in (HEADER, *ROWS))],
    "spaces": [[name + " " for name in HEADER], *([r[0], f" {r[1]} ", *r[2:]] for r in ROWS)],
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("separator", [",", ";", "\t", "|", None])
def test_layouts_give_the_clean_table(read, layout, separator):
    rows = LAYOUTS[layout]
    assert_clean(read(as_csv(rows, delimiter=separator) if separator else workbook(data=rows)))


@pytest.mark.parametrize(
    "content",
    [
        as_csv(lineterminator="\r\n"),
        as_csv(quoting=csv.QUOTE_ALL),
        as_csv(doublequote=False, escapechar="\\"),
        as_csv().rstrip(),
        "sep=;\n" + as_csv(delimiter=";"),
        *(as_csv().encode(codec) for codec in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")),
        as_csv(delimiter="\t").encode("utf-16"),
        as_json_lines(),
        as_json_lines().encode("utf-16"),
        json.dumps([json.loads(line) for line in as_json_lines().splitlines()], indent=1),
        json.dumps({"data": [json.loads(line) for line in as_json_lines().splitlines()]}),
        *(pack(as_csv().encode()) for pack in (gzip.compress, bz2.compress, lzma.compress)),
    ],
    ids=lambda _: "",
)
def test_dialects_encodings_and_formats_are_found_without_a_suffix(read, content):
    assert_clean(read(content, "export"))


@pytest.mark.parametrize(
    ("codec", "text"),
    [
        ("cp1252", "Le service était très lent, déçu"),
        ("cp1252", "Die Größe der Tür ist für mich zu klein"),
        ("cp1251", "Моя карта не работает уже неделю"),
        ("cp1250", "Przesyłka nie dotarła, proszę o zwrot pieniędzy"),
        ("gb18030", "我的信用卡不能使用，请帮助我处理这个问题"),
        ("cp932", "クレジットカードの支払いができません"),
        ("utf-8", "é"),
        ("cp1252", "My card doesn’t work please"),
        ("cp1252", "I ordered from Nestlé® last week"),
        ("cp1252", "Perché la qualità del servizio è così bassa? Non ordinerò più"),
        ("cp1250", "A kártyám nem működik, kérem segítsenek előre is köszönöm"),
        ("cp1250", "Pošiljka nije stigla, molim povrat novca, već čekam tjedan"),
        ("cp1250", "Cardul meu nu funcţionează şi aş dori să primesc banii"),
        ("cp1254", "Siparişim hâlâ gelmedi, lütfen paramı iade edin"),
        ("cp1257", "Mana karte nedarbojas, lūdzu palīdziet man šodien"),
        ("mac-roman", "Le service était très lent, déçu"),
    ],
)
def test_encoding_is_found_from_a_few_sentences(read, codec, text):
    corpus = read(("text\n" + f'"{text}"\n' * 5).encode(codec))
    assert (corpus.texts[-1], corpus.source.encoding) == (text, codec)


@pytest.mark.parametrize("text", ["très déçu", "zu groß für mich", "it doesn’t work", "a £5 fee"])
def test_western_encoding_is_found_when_the_first_accent_comes_late(read, text):
    content = "text\n" + f"{'plain words ' * 100}\n" * 1200 + f"{text}\n"
    assert read(content.encode("cp1252")).texts[-1] == text


def test_guessed_encoding_fits_bytes_that_come_late(read):
    # Windows-1252, which the start suggests, has no character for the first byte of "Ťuk".
    content = "text\n" + "The café was good\n" * 20_000 + "Ťuk\n"
    assert len(read(content.encode("cp1250"))) == 20_001


@pytest.mark.parametrize(
    ("codec", "word"),
    [("cp1250", "Łódź"), ("cp1251", "Москва"), ("cp1254", "teşekkür"), ("cp1252", "doesn’t")],
)
@pytest.mark.parametrize("name", ["t.csv", "t.txt"])
def test_words_that_a_guessed_encoding_decides_are_shown_as_read(read, codec, word, name):
    content = ("text\n" + "my card is late\n" * 40 + f"sent to {word} today\n" * 2).encode(codec)
    with pytest.warns(TopicSieveWarning, match="is a guess.*--encoding") as caught:
        as_read = read(content, name).texts[-1].split()[2]
    (message,) = (str(warning.message) for warning in caught)
    assert f'gives "{as_read}" (line 42).' in message
    with warnings.catch_warnings(action="error"):
        for unicode in ("utf-8", "utf-16"):
            assert word in read(content.decode(codec).encode(unicode), name).texts[-1]
        assert word in read(content, name, encoding=codec).texts[-1]


def test_guesses_in_a_folder_are_reported_once_for_each_encoding(tmp_path):
    texts = {"cp1252": "Le café était très bon", "cp1251": "Моя карта не работает уже неделю"}
    for number, codec in enumerate(["cp1252", "cp1251", "cp1252", "cp1252"]):
        (tmp_path / f"{number}.txt").write_bytes(texts[codec].encode(codec))
    with pytest.warns(TopicSieveWarning) as caught:
        Corpus.read(tmp_path)
    western, russian = (str(warning.message) for warning in caught)
    assert '2 more files. That gives "café" (line 1), "était"' in western
    assert russian.startswith("1.txt is not Unicode, so it was read as cp1251")


def test_stray_byte_in_utf8_is_reported_and_garbles_nothing(read):
    with pytest.raises(InputError, match=r"Line 7 of t\.csv is not utf-8"):
        read(as_csv().encode() + b"9,chat,5,caf\xe9\n")


def test_stated_encoding_is_used_and_checked(read):
    assert read("text\nþú".encode("cp861"), encoding="cp861").texts[0] == "þú"
    with pytest.raises(InputError, match='no encoding "nonsense"'):
        read("text\na", encoding="nonsense")


def test_zip_of_one_file_is_read(read):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("export/t.csv", as_csv())
    assert_clean(read(stream.getvalue(), "t.zip"))
    with zipfile.ZipFile(stream, "a") as archive:
        archive.writestr("other.csv", as_csv())
    with pytest.raises(InputError, match="must hold one file"):
        read(stream.getvalue(), "t.zip")


def test_single_json_record_is_one_document(read):
    assert read('{"id": 1, "body": "card lost"}', "export").texts.to_list() == ["card lost"]


def test_standard_input_is_read(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(as_csv().encode("cp1252"))))
    assert_clean(Corpus.read("-"))


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        (
            "answer\nslow, rude\nfine\n\nlate, again\n\n",
            ["slow, rude", "fine", None, "late, again"],
        ),
        ('answer\n"slow, ""rude"""\n"two\nlines"\n', ['slow, "rude"', "two\nlines"]),
        (
            "answer\nslow, rude\nlate, again\nold, cold\n",
            ["slow, rude", "late, again", "old, cold"],
        ),
        ("My card was stolen today\nIt is late\n", ["My card was stolen today", "It is late"]),
        ("Customer Comments\nBe on time\n", ["Be on time"]),
        ("Q7\nBe on time\n", ["Be on time"]),
        ("Why is it so late?\nWhere is it?\n", ["Why is it so late?", "Where is it?"]),
        ("T-17,card was lost\nT-18,far too late\n", ["card was lost", "far too late"]),
        ('id, text\n1, "late, again"\n2, fine\n', ["late, again", "fine"]),
        ("id,text\r1,card lost\r2,too late\r", ["card lost", "too late"]),
        ('id\ttext\n1\t"Great" he said\n2\t5" screen\n', ['"Great" he said', '5" screen']),
        ("Title\nn\ttext\n1\ta, b,c, d\n2\te, f,g, h\n", ["a, b,c, d", "e, f,g, h"]),
        ("answer\nphone\nText\nmail\n", ["phone", "Text", "mail"]),
        ("Survey\n\ntext\nlate\n", ["late"]),
        (
            "By:,Comment:\nAl,far too late for me\nBo,all fine by me\n",
            ["far too late for me", "all fine by me"],
        ),
        ('id,text\n1,a 5" screen\n2,the 7" one\n', ['a 5" screen', 'the 7" one']),
        ('id,text\n1,"C:\\dir\\"\n2,a\\b\n', ["C:\\dir\\", "a\\b"]),
        (
            "id;text\n1;slow, rude\n2;late, again\n3;old, cold\n",
            ["slow, rude", "late, again", "old, cold"],
        ),
        (",text\n0,card lost\n1,too late\n", ["card lost", "too late"]),
        ("1,card was lost\n2,far too late\n", ["card was lost", "far too late"]),
        (
            "spam,win it now\nham,see you soon\nspam,buy it all\n",
            ["win it now", "see you soon", "buy it all"],
        ),
        ("text,note,n\ncard lost,a\ntoo late,b,2\n", ["card lost", "too late"]),
        ("id,text\n1,NA\n2,null\n3,\n", ["NA", "null", None]),
    ],
)
def test_awkward_files_lose_no_text(read, content, texts):
    assert read(content).texts.to_list() == texts


@pytest.mark.parametrize("first", ["Card lost", "No comment", "ok", "404", "信用卡丢了"])
@pytest.mark.parametrize("form", ["csv", "trailing comma", "xlsx"])
def test_short_first_text_of_a_lone_column_is_kept_and_named(read, first, form):
    texts = [first, "The parcel is late", "Too slow"]
    rows = [[text, ""] if form == "trailing comma" else [text] for text in texts]
    content = workbook(data=rows) if form == "xlsx" else as_csv(rows)
    with pytest.warns(TopicSieveWarning, match=f'"{first}", was taken for a document'):
        assert read(content).texts.to_list() == texts
    assert read(content, header_row=0).texts.to_list() == texts
    assert read(content, header_row=1).texts.to_list() == texts[1:]


@pytest.mark.parametrize(
    "content",
    ["What could we do better?\nBe on time\n", "Al,My card was stolen today\nBo,Be on time\n"],
)
def test_header_that_may_be_a_document_is_reported(read, content):
    with pytest.warns(TopicSieveWarning, match="taken for the header"):
        assert read(content).texts.to_list() == ["Be on time"]
    assert len(read(content, header_row=0)) == 2


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("name", ["t.csv", "export"])
@pytest.mark.parametrize("repeats", [50, 30_000])
def test_cells_of_many_lines_do_not_hide_the_dialect(read, separator, name, repeats):
    text = 'Dear "all", hello;\n\tbye\n' * repeats + "end"
    rows = [["Ticket", "Letter"], ["1", text], ["2", text[5:] + "\0"]]
    corpus = read(as_csv(rows, delimiter=separator), name)
    assert corpus.table.rows() == [tuple(row) for row in rows[1:]]
    flipped = read(as_csv([row[::-1] for row in rows], delimiter=separator), name)
    assert flipped.texts.equals(corpus.texts)


def test_lone_column_is_told_from_plain_lines_by_its_quotes(read):
    assert read('Remark\n"two\nlines"\nfine\n', "export").texts.to_list() == ["two\nlines", "fine"]
    with pytest.raises(InputError, match="not closed"):
        read('Remark\n"two\nlines"\n"cut\noff')


def test_plain_lines_are_documents_commas_and_all(read):
    lines = ["Hello, my card is lost", "", "Hi, where is it", '"Late", again | still']
    corpus = read("\n".join(lines) + "\n\n", "t.txt")
    assert (corpus.source.format, corpus.texts.to_list()) == ("lines", lines)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16"])
def test_plain_lines_are_the_same_in_blocks_and_batches(tmp_path, end, codec):
    lines = ["x^ starts as zlib does", "", "", "très\u2028lent\x1f", "", "the last one"]
    (path := tmp_path / "t.txt").write_bytes(end.join([*lines, "", " ", ""]).encode(codec))
    assert Corpus.read(path).texts.to_list() == lines
    assert [batch.texts.to_list() for batch in Corpus.batches(path, 4)] == [lines[:4], lines[4:]]


def test_late_stray_byte_in_plain_lines_is_named(read):
    with pytest.raises(InputError, match=r"Line 9001 of t\.txt is not utf-8"):
        read("très lent et déçu\n".encode() * 9000 + b"caf\xe9\n", "t.txt")


@pytest.mark.parametrize("name", ["t.csv", "t.jsonl", "t.xlsx"])
def test_names_that_polars_takes_for_patterns_lose_no_column(read, name):
    rows = [["^a.*$", "*", "ab", "note"], *[[" x", "é ", "z", f"card {n} is late"] for n in "123"]]
    records = "\n".join(json.dumps(dict(zip(rows[0], row, strict=True))) for row in rows[1:])
    table = read(
        {"t.csv": as_csv(rows), "t.jsonl": records}.get(name) or workbook(a=rows), name
    ).table
    assert (table.columns, table.row(0)) == (
        ["^a.*$_", *rows[0][1:]],
        ("x", "é", "z", "card 1 is late"),
    )


@pytest.mark.parametrize("unit", ["(points)", "$"])
def test_rows_of_units_and_totals_are_left_out_with_a_warning(read, unit):
    rows = [HEADER, ["", "", unit, ""], *ROWS, ["Total", "", "10", ""]]
    with pytest.warns(TopicSieveWarning) as caught:
        assert_clean(read(as_csv(rows)))
    assert len(caught) == 2


def test_header_row_can_be_stated(read):
    content = "a,b\nn,words\n1,card lost\n"
    assert read(content, header_row=2).texts.to_list() == ["card lost"]
    assert len(read(content, text_column="column_2", header_row=0)) == 3


def test_columns_are_named_in_any_case_and_can_be_joined(read):
    corpus = read(
        "Ticket No,Subject,Body\n7,Card,It is lost\n",
        text_column="subject+BODY",
        id_column="ticket_no",
    )
    assert (corpus.texts[0], corpus.ids[0]) == ("Card\n\nIt is lost", "7")
    assert (corpus.source.text_column, corpus.source.id_column) == ("Subject+Body", "Ticket No")


def test_repeated_column_names_lose_no_column(read):
    assert read("text,a,a,\ncard,x,y,z\n").table.columns == ["text", "a", "a_2", "column_4"]


def test_columns_become_modalities(read):
    content = 'text,tags,by\ncard,"fee; late fee,","Lee, A"\nfee,,Bo\n'
    corpus = read(content, modalities={"tags": ",;", "by": None})
    assert TextPipeline().fit(corpus).vocabulary_ == [
        "card",
        "fee",
        "fee",
        "late fee",
        "Bo",
        "Lee, A",
    ]
    assert read(content, modalities=["TAGS"]).modalities == ["words", "TAGS"]


@pytest.mark.parametrize(
    ("content", "name", "options", "cause"),
    [
        ("", "t.csv", {}, "is empty"),
        ("id,text\n", "t.csv", {}, "no rows"),
        (as_csv(), "t.csv", {"text_column": "txt"}, 'no column "txt"; it has id, channel, score'),
        ("by,note\nmail,a\ntext,b\nchat,c\n", "t.csv", {"text_column": "text"}, "no column"),
        (as_csv(), "t.csv", {"id_column": "key"}, "--id-column"),
        ("q,a\nwhy is it,no idea why\n", "t.csv", {}, "any of q, a could be the text"),
        (as_csv([row[:3] for row in (HEADER, *ROWS)]), "t.csv", {}, "looks like text"),
        (as_csv() + "9,chat,5,late, again\n", "t.csv", {}, "Line 7 of t.csv has 5 cells"),
        (as_csv() + "9,chat,5,late\nagain\n", "t.csv", {}, "Line 8 of t.csv has 1 of 4"),
        (
            "id,text,n\n1,a b,2\n2,late\nagain,3\n4,c d,5\n",
            "t.csv",
            {},
            "Line 4 of t.csv has 2 of 3",
        ),
        (as_csv() + '9,chat,5,"cut off', "t.csv", {}, "starts in line 7"),
        (as_json_lines() + '{"id": 5, "mess', "t.jsonl", {}, "Line 5 of t.jsonl is not valid"),
        (gzip.compress(as_csv().encode())[:-20], "t.csv.gz", {}, "cut short"),
        (workbook(data=[HEADER, *ROWS])[:-50], "t.xlsx", {}, "as a workbook"),
        (b"PAR1 broken", "t.parquet", {}, "Parquet"),
        (b"%PDF-1.7", "t.pdf", {}, "t.pdf is damaged"),
        (bytes(range(256)) * 20, "t.bin", {}, "not a text file"),
        (as_csv(), "t.csv", {"format": "yaml"}, "no format"),
    ],
    ids=lambda _: "",
)
def test_bad_files_are_explained(read, content, name, options, cause):
    with pytest.raises(InputError, match=cause):
        read(content, name, **options)


def test_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"no file .*gone\.csv"):
        Corpus.read(tmp_path / "gone.csv")


@pytest.mark.parametrize("row", ['7,"a "b" c"', '7,"a" b', "7,a,b", "late"])
def test_late_fault_is_named(read, row):
    with pytest.raises(InputError, match=r"ine 1002 of t\.csv"):
        read("id,text\n" + '1,"two\nlines"\n' * 500 + row + "\n8,fine\n")


def test_huge_cell_is_read(read):
    text = "many, many words\n" * 100_000
    assert read(as_csv([["id", "text"], ["1", text], ["2", "few"]])).texts[0] == text


@pytest.mark.parametrize("name", ["t.csv", "t.jsonl", "t.txt"])
def test_cell_over_the_limit_is_refused(read, name):
    text = "x" * (files.LONGEST_CELL + 1)
    content = f"id,text\n1,{text}\n" if name == "t.csv" else f'"a"\n"{text}"\n'
    with pytest.raises(InputError, match=r"ine 2 .* limit of 50,000,000"):
        read(content, name)


def test_file_that_unpacks_beyond_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(files, "_ALWAYS_UNPACKED", 2**20)
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/sharedStrings.xml", b"a" * 2**22)
    for content in (gzip.compress(b"a\n" * 2**24), archive.getvalue()):
        with pytest.raises(InputError, match="unpacks to over"):
            read(content)


def test_workbook_cells_come_as_they_are_shown(read):
    rows = [
        ["id", "day", "ok", "text"],
        [12, datetime.date(2024, 1, 2), 1.5, "card"],
        ["007", None, 2, 404],
    ]
    assert read(workbook(data=rows)).table.rows() == [
        ("12", "2024-01-02", "1.5", "card"),
        ("007", None, "2", "404"),
    ]


@pytest.mark.parametrize("save", WORKBOOKS.values())
def test_each_kind_of_workbook_gives_the_clean_table(read, save):
    rows = [[(cell, "General", cell) for cell in row] for row in LAYOUTS["title"]]
    assert_clean(read(content := save(rows), "export"))
    with pytest.raises(InputError, match="as a workbook"):
        read(content[: len(content) // 3], "export")


@pytest.mark.parametrize("save", WORKBOOKS.values())
def test_number_shown_with_leading_zeros_keeps_them(read, save):
    ids = [
        (123, "00000", "00123"),
        (1234567, "00000", "1234567"),
        (7, '"R"0000', "R0007"),
        (12345678, r"000\-00\-0000", "012-34-5678"),
    ]
    others = [(5, "0.00", "5.00"), (1200, "#,##0", "1,200"), (2.5, "00", "03"), (8, "0", "8")]
    rows = [[(name, "General", name) for name in ("id", "amount", "text")]]
    rows += [[*cells, ("card", "00000", "card")] for cells in zip(ids, others, strict=True)]
    corpus = read(save(rows), "export")
    assert corpus.ids.to_list() == [shown for *_, shown in ids]
    assert corpus.table["amount"].to_list() == ["5", "1200", "2.5", "8"]


def test_times_and_durations_are_no_dates(read):
    row = ["card", datetime.time(9, 30), datetime.timedelta(hours=26), True]
    row += [datetime.datetime(2024, 1, 2, 9, 30), 0.1 + 0.2]
    table = read(workbook(data=[["text", *"abcde"], row])).table
    assert table.row(0)[1:] == ("09:30:00", "26:00:00", "true", "2024-01-02 09:30:00", "0.3")


@pytest.mark.parametrize("name", ["t.xls", "t.html", "t.csv"])
@pytest.mark.parametrize("start", ["", "\ufeff<html><style>td {}</style><body><h1>May</h1>"])
def test_html_table_is_read_whatever_its_name(read, name, start):
    cells = [[html.escape(cell).replace("\n", "<br>") for cell in row] for row in (HEADER, *ROWS)]
    rows = "".join("<tr>\n<td>" + "</td>\n<td>".join(row) for row in cells)
    assert_clean(read(f'{start}<TABLE><tr><td colspan="4">Tickets{rows}</table>', name))


def test_merged_html_cells_keep_the_columns_in_place(read):
    page = "<table><tr><th>by<th>text<tr><td rowspan=2>chat<td>card<tr><td>fee</table>"
    assert read(page, "t.xls").table.rows() == [("chat", "card"), (None, "fee")]


def test_html_page_of_prose_is_one_document(read):
    page = "<!DOCTYPE html><p>The card\nis late</p><p>again</p>"
    assert read(page, "t.html").texts.to_list() == ["The card is late\nagain"]
    with pytest.raises(InputError, match="HTML page without a table"):
        read(page, "t.xls")


def test_sheet_is_found_when_obvious_and_asked_for_when_not(read):
    table = [HEADER, *ROWS]
    corpus = read(workbook(notes=[["Exported today"]], empty=[], tickets=table))
    assert_clean(corpus)
    assert corpus.source.sheet == "tickets"
    with pytest.raises(InputError, match="sheets May, June"):
        read(workbook(May=table, June=table))
    for sheet in ("june", 2):
        assert len(read(workbook(May=table, June=table[:3]), sheet=sheet)) == 2


def test_json_values_of_any_shape_are_kept(read):
    records = [
        {"id": 2**70, "text": "cut \ud83d", "user": {"name": "a"}, "tags": ["x"], "odd": 1},
        {"id": 2, "text": 404, "tags": None, "odd": [{"a": 1}], "late": 1.5},
    ]
    corpus = read("\n".join(map(json.dumps, records)), "t.jsonl")
    assert corpus.table.columns == ["id", "text", "user.name", "tags", "odd", "late"]
    assert corpus.ids.cast(pl.String).to_list() == [str(2**70), "2"]
    assert corpus.table.row(1)[1:] == ("404", None, None, '[{"a": 1}]', 1.5)
    assert read('["a", "b"]\n["c"]\n', "t.jsonl").kind == "tokens"
    assert read('{"text": "a", "n": {"k": 1}, "n.k": 2}', "t.jsonl").table.row(0) == ("a", 1, 2)


def test_parquet_keeps_its_types(tmp_path):
    table = pl.DataFrame({"n": [1, 2, 3], "text": ["a", None, "c"]})
    table.write_parquet(tmp_path / "t [1].parquet")
    assert Corpus.read(tmp_path / "t [1].parquet").table.equals(table)
    assert [len(batch) for batch in Corpus.batches(tmp_path / "t [1].parquet", 2)] == [2, 1]


def test_folder_gives_a_document_for_each_text_file(tmp_path):
    (tmp_path / "mail").mkdir()
    (tmp_path / "mail/b.txt").write_bytes("Le café était très bon".encode("cp1252"))
    for name in ("a.md", "empty.txt", ".hidden", "photo.png"):
        (tmp_path / name).write_text("card" * (name == "a.md"))
    assert Corpus.read(tmp_path).table.rows() == [
        ("a.md", ".", "card"),
        ("empty.txt", ".", ""),
        ("mail/b.txt", "mail", "Le café était très bon"),
    ]


def test_pattern_joins_files_by_column_name(tmp_path):
    (tmp_path / "1.csv").write_text("n,text\n1,card\n")
    (tmp_path / "2.csv").write_text("Text;extra\nfee;x\n")
    pattern = str(tmp_path / "*.csv")
    assert Corpus.read(pattern).table.rows() == [("1", "card", None), (None, "fee", "x")]
    assert [batch.ids.to_list() for batch in Corpus.batches(pattern)] == [[0], [1]]
    (tmp_path / "3.csv").write_text("n,body\n1,late again\n")
    with pytest.raises(InputError, match=r'3\.csv has no column "text"'):
        Corpus.read(pattern)


@pytest.mark.parametrize(
    "content",
    [as_csv(), as_json_lines(), workbook(a=[HEADER, *ROWS])],
    ids=["csv", "jsonl", "xlsx"],
)
def test_batches_are_the_whole_file_in_parts(tmp_path, content):
    (tmp_path / "t").write_bytes(content.encode() if isinstance(content, str) else content)
    batches = list(Corpus.batches(tmp_path / "t", 3))
    assert [len(batch) for batch in batches] == [3, 1]
    assert pl.concat(batch.table for batch in batches).equals(Corpus.read(tmp_path / "t").table)


def test_misspelt_option_of_batches_is_named():
    with pytest.raises(InputError, match=r'no option "text_colum"; there are text_column'):
        Corpus.batches("t.csv", text_colum="a")


def test_batches_come_before_the_file_is_read_through(tmp_path):
    (tmp_path / "t.jsonl").write_text('{"text": "card"}\n{"n": 1}\n' * 20 + "broken\n")
    batches = Corpus.batches(tmp_path / "t.jsonl", 1)
    assert [next(batches).texts[0] for _ in range(2)] == ["card", None]
    with pytest.raises(InputError, match="Line 41"):
        list(batches)
