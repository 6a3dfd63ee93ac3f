"""References, mail and chats give a row for each record. What is not read is refused by name."""

import gzip
import json
import warnings

import pytest

from exported_files import BIBTEX, CHATS, GRAPH, REFERENCES, RIS, SKYPE, WEB_OF_SCIENCE
from office_files import eml, mbox
from topicsieve import Corpus, InputError, TopicSieveWarning


@pytest.mark.parametrize("form", REFERENCES)
@pytest.mark.parametrize(
    ("codec", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r")]
)
def test_reference_is_a_document_of_its_title_and_abstract(read, form, codec, end):
    with warnings.catch_warnings(action="error"):
        corpus = read(REFERENCES[form].replace("\n", end).encode(codec), "savedrecs.txt")
    assert corpus.source.format == form
    assert corpus.texts.to_list() == [
        "Finding rare topics\n\nThey are 50% smaller than the others.",
        "No abstract",
    ]
    assert corpus.table["authors", "year", "keywords", "doi"].row(0) == (
        "Müller, A; Lee, B",
        "2021",
        "topics; text mining",
        "10.1000/x1",
    )


@pytest.mark.parametrize("form", REFERENCES)
def test_exports_in_several_parts_are_joined(read, write, form):
    with warnings.catch_warnings(action="ignore"):
        assert len(read(("\ufeff" + REFERENCES[form] + "\n") * 2, "a.txt")) == 4
        assert len(Corpus.read(write({"b.txt": REFERENCES[form]}))) == 6


@pytest.mark.parametrize(("usual", "other"), [("  -", " -"), ("AB  -", "AB\xa0\xa0\u2013")])
def test_ris_with_other_spaces_or_dashes_loses_no_field(read, usual, other):
    assert read(RIS.replace(usual, other), "a.txt").table.equals(read(RIS, "a.txt").table)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.bib", f"Scopus\nEXPORT DATE: 3 May 2024\n\n{BIBTEX.partition(chr(10))[2]}"),
        ("a.ris", WEB_OF_SCIENCE),
        ("a.enw", RIS),
        ("a.csv", RIS),
        ("a.ris", RIS.replace("ER  -", "ER").replace("TI  -", "BT  -")),
    ],
    ids=["below Scopus's date", "wos", "enw", "csv", "trimmed"],
)
def test_references_are_told_by_their_content(read, name, content):
    assert read(content, name).table["title"].to_list() == ["Finding rare topics", "No abstract"]


def test_export_details_above_a_table_are_no_mail(read):
    content = "From: a@example.org\nDate: 5 March\n\nn,text\n1,card lost\n2,too late\n3,fine\n"
    assert len(read(content)) == 3


@pytest.mark.parametrize("form", ["ris", "wos", "bibtex"])
def test_references_that_are_cut_short_are_refused(read, form):
    with pytest.raises(InputError, match=r"a\.txt.* cut short"):
        read(REFERENCES[form].partition("abstract\n" if form != "bibtex" else "note")[0], "a.txt")


def test_cited_works_are_not_the_text_of_a_table_of_references(read):
    cited = "Other A, 1999, The journal of many other things; " * 9
    content = f'PT\tTI\tAB\tCR\nJ\t"Rare" topics\tThey are small\t{cited}\t\n'
    assert read(content, "savedrecs.txt").texts.to_list() == ['"Rare" topics\n\nThey are small']


@pytest.mark.parametrize(
    "header",
    [
        "Title,Abstract,Source title",
        "Title,Abstract Note,Item Type",
        "Document Title,Abstract,Author Affiliations",
    ],
)
def test_table_of_references_gives_the_title_and_the_abstract(read, header):
    rows = "".join(f"{n},Rare topics,They are small,The journal of things\n" for n in range(3))
    assert read(f"No,{header}\n{rows}").texts.to_list() == ["Rare topics\n\nThey are small"] * 3


OWN = "It came today.\n- the box was wet\n- the lid was off"
QUOTED = "Has the parcel come?"
REPLIES = [
    OWN,
    f"{OWN}\n-- \nA Müller, head of things",
    f"{OWN}\n\nOn Mon, 4 Mar 2024 at 10:00, Help <help@example.org>\nwrote:\n\n> {QUOTED}",
    f"{OWN}\n\nAm 04.03.24 um 10:00 schrieb Help:\n> {QUOTED}",
    f"{OWN}\n\n4 Mar 2024 tarihinde Help şunu yazdı:\n\n> {QUOTED}\n>\n>> Before",
    f"{OWN}\n\n-----Original Message-----\nFrom: Help\nSent: Monday\nSubject: x\n\n{QUOTED}",
    f"{OWN}\n\n{'_' * 32}\nVon: Help\nGesendet: Montag\nAn: A\nBetreff: x\n\n{QUOTED}",
    f"{OWN}\n\nDe: Help\nEnviada em: segunda\nPara: A\nAssunto: x\n\n{QUOTED}",
    f"{OWN}\n\nОт: Help\nОтправлено: 4 марта\nКому: A\nТема: x\n\n{QUOTED}",
    f"{OWN}\n\n-----Message d'origine-----\nDe : <h@a.org>\nEnvoyé : lundi\nÀ : A\n\n{QUOTED}",
    f"{OWN}\n\nBegin forwarded message:\n\nFrom: Help\nSubject: x\nDate: Monday\n\n{QUOTED}",
    f"{OWN}\n\nEm 4 de mar. de 2024 às 10:00, Help <help@example.org>\nescreveu:\n\n> {QUOTED}",
    f"{OWN}\n\nOn Monday, March 4, 2024, 10:00:00 AM EST, Help wrote:\n\n{QUOTED}",
    f"{OWN}\n\n04.03.2024, 10:00, Help <help@example.org>:\n{QUOTED}",
    f"{OWN}[cid:image001.png@01D]\n\nGet Outlook for iOS<https://example.org/a>",
    f"{OWN}\n\nSent from my iPhone\n\n> On 4 Mar 2024, at 10:00, Help wrote:\n> {QUOTED}",
    f"On Monday, Help wrote:\n> {QUOTED}\n\n{OWN}",
    OWN.replace("\n", f"\n\nOn Monday, Help wrote:\n> {QUOTED}\n", 1),
]


def test_mailbox_gives_each_message_without_what_it_quotes(read):
    corpus = read(mbox(eml(body, "RE: AW: Päckchen") for body in REPLIES), "Inbox")
    assert corpus.table["text"].to_list() == [OWN] * len(REPLIES)
    assert corpus.texts[0] == f"Päckchen\n\n{OWN}"
    assert corpus.table.row(0)[:3] == ("2024-03-05 23:30:00", "Müller, A", "help@example.org")


@pytest.mark.parametrize(
    "message",
    [
        eml("Très cher", charset="cp1252", cte="base64"),
        eml("Très cher", attachment="an attached log"),
        eml(
            f'<style>p {{}}</style><p>Tr&egrave;s cher<blockquote type="cite"><b>{QUOTED}</b><br>x',
            subtype="html",
        ),
        b'From: <"@>\nTo: a:;;<\nDate: never\nSubject: \xff\n'
        b"Content-Type: text/plain; charset=x\n\n" + "Très cher".encode(),
        *(
            b"From: a@example.org\nContent-Type: %b\n\n%b" % (kind, body.encode())
            for kind, body in [
                (b"text/plain; charset=us-ascii", "Très cher"),
                (b"text/plain; format=flowed; delsp=yes", "Très ch \ner"),
                (b"text/html", "<title>Untitled</title>Très cher"),
                (
                    b"multipart/alternative; boundary=b",
                    "--b\n\n \n--b\nContent-Type: text/html\n\nTrès cher\n--b--",
                ),
            ]
        ),
        "Subject: x\n\nTrès cher".encode("cp1252"),
        b"\xef\xbb\xbf" + eml("Très cher"),
    ],
    ids=lambda _: "",
)
def test_message_is_decoded(read, message):
    assert read(message, "a.eml").table["text"].to_list() == ["Très cher"]


@pytest.mark.parametrize(
    "line",
    [b"From ", b"From - Tue Mar 05 23:30:00 2024", b"From 17@xxx Tue Mar 05 23:30:00 +0000 2024"],
)
def test_mailboxes_of_several_programs_are_split(read, line):
    assert len(read(b"%b\r\n%b\r\n" % (line, eml("card")) * 3, "Inbox")) == 3
    with pytest.raises(InputError, match="no mailbox"):
        read("a line\nanother", "a.mbox")


@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("start", [b"", b"\n", b"\xef\xbb\xbf"])
def test_mailbox_is_split_only_where_a_message_starts(read, start, end):
    message = b"From - Tue Mar 05 23:30:00 2024\nSubject: x\n\nLate\nFrom a@example.org\nagain\n\n"
    corpus = read((start + message * 2).replace(b"\n", end), "Inbox")
    assert corpus.table["text"].to_list() == ["Late\nFrom a@example.org\nagain"] * 2


@pytest.mark.parametrize(
    "body",
    [
        "My trip\nFrom: London\nTo: Paris\nDate: 3 May\nwas cancelled.",
        "It broke.\nData: 3 rows\nDo: nothing\nPlease help.",
        "Hello,\nOn Monday I wrote:\nplease refund me.",
        "Hello,\nOn 4 March 2024 at 10:00 I wrote:\nplease refund me.",
        "Hello,\nOn 4 March 2024 at 10:00 it failed.\nThe log says:\ndisk full",
    ],
)
def test_own_words_that_resemble_a_quoted_header_are_kept(read, body):
    assert read(eml(body), "a.eml").table["text"].to_list() == [body]


@pytest.mark.parametrize(
    ("text", "codec"), [("Заказ не пришёл", "cp1251"), ("我的快递还没有到，请退款", "gb18030")]
)
def test_message_without_a_label_is_decoded_by_its_letters(read, text, codec):
    table = read(f"Subject: {text}\n\n{text}".encode(codec), "a.eml").table
    assert table["subject", "text"].rows() == [(text, text)]


def test_text_on_both_sides_of_a_picture_is_kept(read):
    parts = "--b\n\nBefore\n--b\nContent-Type: image/png\n\nxx\n--b\n\nAfter\n--b--"
    table = read(
        f"Subject: Grüße\nContent-Type: multipart/mixed; boundary=b\n\n{parts}", "a.eml"
    ).table
    assert table["subject", "text"].rows() == [("Grüße", "Before\nAfter")]


def test_long_paragraph_that_starts_like_a_reply_is_kept(read):
    body = "On the whole " + "it was fine and " * 20_000 + "done"
    assert read(eml(body), "a.eml").table["text"].to_list() == [body]


def test_forwarded_message_without_a_comment_keeps_its_text(read):
    body = f"From: Help\nSent: Monday\nSubject: x\n\n{QUOTED}"
    assert read(eml(body), "a.eml").table["text"].to_list() == [QUOTED]


def test_packed_mailbox_is_read_in_batches(write):
    content = mbox([eml("One\n\nFrom here on\n>From there")] * 5)
    batches = list(Corpus.batches(write({"a.gz": gzip.compress(content)}) / "a.gz", 2))
    assert list(map(len, batches)) == [2, 2, 1]
    assert batches[0].table["text"][0] == "One\n\nFrom here on\nFrom there"


@pytest.mark.parametrize(
    ("stamp", "date"),
    [
        ("31/12/2023, 21:05 - ", "31/12/2023"),
        ("12/31/23, 9:05\u202fPM - ", "12/31/23"),
        ("31/12/23 9:05 p.\xa0m. - ", "31/12/23"),
        ("31.12.23, 21:05\xa0\u2013 ", "31.12.23"),
        ("31.12.2023 klo 21.05 - ", "31.12.2023"),
        ("2023/12/31 下午9:05 - ", "2023/12/31"),
        ("[31.12.23, 21:05:59] ", "31.12.23"),
        ("\x1b[0;32m31/12/23, 21:05 - ", "31/12/23"),
        ("\u200b\u202a31/12/23, 21:05 - ", "31/12/23"),
        ("\u200f٣١\u200f/١٢\u200f/٢٠٢٣، ٩:٤١ م - ", "31/12/2023"),
        ("31.12.23 \u0433., 21:05 ч. - ", "31.12.23"),
        ("2023-12-31, 21 h 05 - ", "2023-12-31"),
        ("31 Dec 2023, 21:05 - ", "31 Dec 2023"),
        ("21:05, 31/12/2023 - ", "31/12/2023"),
        ("[21:05, 31/12/2023] ", "31/12/2023"),
        ("\u200e[2023-12-31, 9:05:59 PM] ", "2023-12-31"),
    ],
)
def test_whatsapp_messages_have_dates_and_authors(read, stamp, date):
    lines = ["A created group", "A: Note: it is\nlate, again", "B: <Media omitted>"]
    lines += ["B: \u200eimage omitted", "+44 7: ok <This message was edited>"]
    with pytest.warns(TopicSieveWarning, match="3 of the 5 messages"):
        corpus = read("".join(f"{stamp}{line}\n" for line in lines), "_chat.txt")
    assert corpus.table["date", "author", "text"].rows() == [
        (date, "A", "Note: it is\nlate, again"),
        (date, "+44 7", "ok"),
    ]


def test_whatsapp_chat_is_found_below_a_title_and_many_notices(read):
    lines = [f"+44 {n} joined" for n in range(60)] + ['A changed the subject to "Plan: B"']
    lines += ["A: Diese Nachricht wurde gelöscht", "A: IMG-1.jpg (Datei angehängt)\nkaputt"]
    lines += ["A: kaputt <Diese Nachricht wurde bearbeitet.>", "A: kaputt \u200eimage omitted"] * 5
    with pytest.warns(TopicSieveWarning, match="62 of the 73 messages"):
        corpus = read("Team\n\n" + "".join(f"1.2.24, 15:04 - {one}\n" for one in lines), "a.txt")
    assert corpus.texts.to_list() == ["kaputt"] * 11


@pytest.mark.parametrize(
    "line", ["10:01:02 From A to Everyone:\n\t", "10:01:02\t From  A : ", "10:01:02\tA:\t"]
)
def test_zoom_messages_have_authors(read, line):
    table = read(f"{line}Is it on?\n" * 2, "chat.txt").table
    assert table["time", "author", "text"].rows() == [("10:01:02", "A", "Is it on?")] * 2


@pytest.mark.parametrize("export", CHATS, ids=["telegram", "account", "discord", "messenger"])
@pytest.mark.parametrize("indent", [None, 1])
def test_chat_in_json_gives_its_written_messages(read, export, indent):
    with pytest.warns(TopicSieveWarning, match="1 of the 2 messages"):
        corpus = read(json.dumps(export, indent=indent), "result.json")
    assert corpus.table.rows() == [("2024-03-05 10:00:00", "A", "help", "Très cher")]


@pytest.mark.parametrize(
    "export", [GRAPH, {"value": GRAPH}, {"conversations": [{"MessageList": SKYPE}]}]
)
def test_teams_messages_come_without_their_markup(read, export):
    with pytest.warns(TopicSieveWarning, match="1 of the 2 messages"):
        table = read(json.dumps(export), "messages.json").table
    assert table["date", "author", "text"].rows() == [("2024-03-05 10:00:00", "A", "Très cher")]


def test_other_json_with_messages_keeps_its_own_columns(read):
    corpus = read('{"messages": [{"from_id": 7, "date": 1709632800, "text": "card"}]}', "a.json")
    assert corpus.table.columns == ["from_id", "date", "text"]


def test_slack_export_is_one_table(write):
    message = {"type": "message", "user": "U1", "ts": "1709632800.000100"}
    day = [
        message | {"subtype": "channel_join", "text": "<@U1> has joined the channel"},
        message
        | {
            "user_profile": None,
            "text": "<@U2> see <https://example.org|the page> &amp; more :+1::smile:",
        },
    ]
    files = {f"{channel}/2024-03-05.json": json.dumps(day) for channel in ("help", "sales")}
    files["help/2024-03-06.json"] = json.dumps(day[:1])
    files["users.json"] = json.dumps([{"id": "U1", "name": "a", "real_name": "A B"}])
    with pytest.warns(TopicSieveWarning, match=r"users\.json"):
        table = Corpus.read(write(files)).table
    assert table.drop("thread").rows() == [
        ("2024-03-05 10:00:00", "A B", channel, "see the page & more")
        for channel in ("help", "sales")
    ]
    assert len(Corpus.read(str(write({}) / "*/*.json"))) == 2


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("a.txt", r"{\rtf1\ansi card}", "an RTF file"),
        ("a.doc", b"\xd0\xcf\x11\xe0", "an old Word file"),
        ("a.msg", b"\xd0\xcf\x11\xe0", "an Outlook file"),
        ("a.pptx", b"PK\3\4", "a presentation"),
        ("a", b"$FL2@(#) SPSS DATA FILE", "an SPSS file"),
        ("a.txt", "WEBVTT\n\n00:01.000 --> 00:02.000\nhello", "a file of subtitles"),
        ("a.txt", "1\r\n00:00:01,000 --> 00:00:02,000\r\nhello", "a file of subtitles"),
        ("a.txt", "%0 Journal Article\n%T Rare topics", "an EndNote or RefWorks export"),
        ("a.txt", "RT Journal Article\nSR Print\nA1 Lee", "an EndNote or RefWorks export"),
        ("a.txt", "\ufeffScopus\nEXPORT DATE: 1 May 2024\n\nLee B.\n", "Scopus's plain text"),
        ("a.txt", "1. J Things. 2020 Mar;5(3):1-9. doi: 10.1/x.\n\nTitle", "PubMed's abstract"),
        ("a.xls", '<?xml version="1.0"?>\n<Workbook><Table><Row/></Table></Workbook>', "an XML"),
        ("a.txt", "<PubmedArticleSet>\n<PubmedArticle>\n<PMID>1</PMID>\n", "an XML"),
        ("a.txt", "\n1. J Things. 2020 Mar;5:1.\n\nTitle\n\nPMID: 12\n", "PubMed's abstract"),
        ("a.txt", "1: Lee B. Title. J Things. 2020 Mar;5:1.\nPMID: 12.\n", "PubMed's abstract"),
        ("a.txt", "%0 Journal Article\n%T Rare".encode("utf-16"), "an EndNote or RefWorks export"),
        ("a.txt", "Database: Embase\r\n\r\n<1>\r\nTitle\r\n  Rare topics", "Ovid's plain text"),
        ("a.txt", "From:\tA\nSent:\tMonday\nSubject:\tx\n\nLate", "mail saved as text"),
        ("a.txt", "[1/2/2024 10:00 AM] A B\nIt is late\n\n" * 3, "a Teams or Discord chat"),
        ("a.html", '<!DOCTYPE html><div class="page_wrap"><div class="message default">', "a Tel"),
        ("a.yaml", "- text: card\n", "a YAML"),
    ],
)
def test_what_is_not_read_is_refused_by_name(read, name, content, kind):
    with pytest.raises(InputError, match=f"{name} is {kind}.*not read"):
        read(content, name)


@pytest.mark.parametrize(
    "lines",
    [
        ["RT @a: the river is rising", "RT @b: so is the sea"],
        ["RT if you agree", "RT this one too"],
        ["From the start it was late at 10:30", "Note: it came"],
        ["<b>Late</b> again", "It came"],
        ["<html>Late again</html>", "<html>It came</html>"],
        ["12/03/2024 10:00 - the card was lost", "13/03/2024 11:00 - it was found"],
        ["1. The card was lost. 2024 was bad", "2. It was found"],
    ],
)
def test_lines_that_resemble_an_export_stay_lines(read, lines):
    assert read("\n".join(lines), "a.txt").texts.to_list() == lines


def test_stated_format_overrides_a_refusal(read):
    assert len(read("WEBVTT\nhello", "a.vtt", format="lines")) == 2
