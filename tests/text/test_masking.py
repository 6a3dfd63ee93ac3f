import random
import zipfile

import pytest

import topicsieve as ts
from topicsieve.text.masking import mask, private_spans

ADDRESSES = [
    "jo@example.org", "Jo.Smith+bills@mail.example.co.uk", "o'brien_77@example.ie",
    "jürgen.müller@bücher.example", "иван@почта.рф",
    "ｊｏ＠ｅｘａｍｐｌｅ．ｊｐ", "jo%40example.org",
    "jo [at] example [dot] org", "jo(at)example.org", "12345678@qq.example", "JO@EXAMPLE.ORG",
    "jo***@example.org", "j***d@e****.com", "jo.z@\nexample.org", "jo.z @ example.co.uk",
    "jo.z@gmail", "jo.z@ hotmail,com", "jo.z&#x40;example.org",
]  # fmt: skip
NUMBERS = [
    "4111111111111111", "4111 1111 1111 1111", "4111-1111-1111-1111", "4111.1111.1111.1111",
    "4111 1111 1111\n1111", "4111\u00a01111\u00a01111\u00a01111", "4111 - 1111 - 1111 - 1111",
    "4111–1111–1111–1111", "3782 822463 10005", "4000 0000 0000 0002", "6011 0009 9013 9424 123",
    "(212) 555-0142", "(212)555-0142", "212-555-0142", "212.555.0142", "212 555 0142", "555-0142",
    "2125550142", "+1 212 555 0142", "+1 (212) 555-0142", "1-800-555-0199", "1.800.555.0199",
    "+44 (0)20 7946 0958", "020 7946 0958", "07700 900123", "+447700900123", "(+49) 30 901820",
    "030/12345678", "030 / 123 45 67", "06 12 34 56 78", "06.12.34.56.78", "+33 6 12 34 56 78",
    "612 345 678", "8 (912) 345-67-89", "+91 98765 43210", "98765 43210", "(11) 91234-5678",
    "090-1234-5678", "０９０－１２３４－５６７８", "090ー1234ー5678", "138 0013 8001",
    "32 12 34 56",
    "٠٥٠١٢٣٤٥٦٧", "۰۹۱۲ ۳۴۵ ۶۷۸۹", "९८७६५४३२१०", "๐๘๑-๒๓๔-๕๖๗๘", "123-45-6789", "31926819",
    "60-16-13 31926819", "[212] 555-0142", "123.456.789-09", "+1.212.555.0142",
    "DE89 3704 0044 0532 0130 00", "DE89370400440532013000", "GB29 NWBK 6016 1331 9268 19",
    "gb29 nwbk 6016 1331 9268 19", "FR14 2004 1010 0505 0001 3M02 606", "NL91ABNA0417164300",
    "MT84 MALT 0110 0001 2345 MTLC AST0 01S", "NO93 8601 1117 947", "DE89-3704-0044-0532-0130-00",
    "212-555-0142 x204", "(212) 555-0142, extension 88", "+44 20 7946 0958 ext. 4471",
    "4111 **** **** 1234", "4111-XXXX-XXXX-1234", "411111******1234", "**** **** **** 2019",
    "xxxx1234", "•••• 1234", "3782 ****** 10005", "XXX-XX-6789", "(212) ***-0142", "07700 ***123",
    "20-10-05 31926819", "20-10-05, 31926819", "3782 822463\n10005", "98765\n43210",
    "020 7946\n0958", "212-555-\n0142", "(212)\n> 555-0142", "+44 7700\r\n900123",
    "06 12 34\n56 78", "212\t555\t0142", "212_555_0142", "4111+1111+1111+1111",
    "212%20555%200142", "020&nbsp;7946&nbsp;0958", "4111&nbsp;1111&nbsp;1111&nbsp;1111",
]  # fmt: skip
HARMLESS = [
    "E404", "error 0x80070005", "KB5034441", "CVE-2021-44228", "2024", "2019 2020 2021 2022",
    "1939-1945", "1939–1945", "2019/2020", "2019-20", "2024-03-01", "01.03.2024", "3/1/24",
    "20240301", "2024-03-01 10:30:15", "01/03/2024 09:15", "01.03.2024-15.03.2024",
    "2024-03-01T10:30:15.123456", "01.03.2024 - 15.03.2024", "$1,234,567.89", "1.234.567,89 €",
    "12 345 678", "123 456 789 €", "$12345678", "12345678.90", "25000000", "Rp 125.500.250",
    "3.14159265", "0.00012345", "10.0.19045.3803", "v120.0.6099.109", "1.22.333", "5.15.0-1034",
    "192.168.100.254", "1000-2000", "500-1000", "10000-25000", "pages 1123-1145", "1024-65535",
    "1 2 3 4 5 6 7 8 9 10", "10 20 30 40", "12.5 13.75 14.25 15.5", "9:00-17:30", "1920x1080",
    "lodash@4.17.21", "icon@2x.png", "@support", "5 @ 3.50", "arXiv:2101.12345", "12345",
    "8086/8088", "390 391 392 393", "P600 (500-1000 ms)", "09.44 (11.44 hr)",
    "0.25-0.7512", "1000 2000 3000 4000", "+1,250,000", "call in 2019-2020", "2024年3月1日",
    "**2024**", "***1234***", "XX/XX/2019", "XXXX XXXX 2019", "XXXX 1500.00", "483920", "20-10-05",
    "card 250000", "2019\n2020\n2021\n2022", "01.03.2024\n15.03.2024", "03-01-2024\n10:30",
    "0.339\t0.200\t0.250\t0.304", "lunch @ St.James", "thanks @example.org",
]  # fmt: skip
SURROUNDINGS = [
    ("Reach me: ", ", thanks"),
    ("", ""),
    ("(", ")."),
    ("请联系", "谢谢"),
    ("번호 ", "으로"),
]


def without_placeholders(text):
    return text.replace("[e-mail]", "|").replace("[number]", "|")


@pytest.mark.parametrize(("before", "after"), SURROUNDINGS)
def test_addresses_and_numbers_are_replaced_whole(before, after):
    masked = {private: mask(before + private + after) for private in ADDRESSES + NUMBERS}
    expected = dict.fromkeys(ADDRESSES, f"{before}[e-mail]{after}")
    assert masked == expected | dict.fromkeys(NUMBERS, f"{before}[number]{after}")


@pytest.mark.parametrize(("before", "after"), SURROUNDINGS)
def test_codes_dates_prices_versions_and_ranges_stay(before, after):
    texts = [before + harmless + after for harmless in HARMLESS]
    assert list(map(mask, texts)) == texts


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("on 2024-03-01 212-555-0142 rang", "on 2024-03-01 [number] rang"),
        ("since 2019 4111111111111111 fails", "since 2019 [number] fails"),
        ("4111 1111 1111 1111 12/25", "[number] 12/25"),
        ("at 10:30 212 555 0142", "at 10:30 [number]"),
        ("BE68 5390 0754 7034 from my bank", "[number] from my bank"),
        ("card4111111111111111", "card[number]"),
        ("212-555-0142/212-555-0143", "[number]"),
        ("phone: 5550142", "phone: [number]"),
        ("account no. 20240301", "account no. [number]"),
        ("acct#1234567", "acct#[number]"),
        ("A/C No: 004512", "A/C No: [number]"),
        ("sort code 60-16-13, account 483920", "sort code [number], account [number]"),
        ("tel:+44-20-7946-0958;ext=12", "tel:[number]"),
        ("ACC-0012345678", "ACC-[number]"),
        ("5550142 people", "5550142 people"),
        ("a@example.org,b@example.org", "[e-mail],[e-mail]"),
        ("<a href='mailto:jo@example.org'>", "<a href='mailto:[e-mail]'>"),
    ],
)
def test_neighbours_decide_and_survive(text, expected):
    assert mask(text) == expected
    pipeline = ts.TextPipeline(language="en").fit(["card"])
    assert pipeline.terms(text) == pipeline.terms(without_placeholders(expected))


@pytest.mark.parametrize(
    "shape",
    ["4### #### #### ####", "4###############", "(2##) ###-####", "2##-###-####", "2##.###.####",
     "+44 7### ######", "07### ######", "0# ## ## ## ##", "+49 1## #######", "010-####-####",
     "DE## #### #### #### #### ##", "GB## BARC #### #### #### ##", "+1-2##-###-####"],
)  # fmt: skip
def test_no_random_number_of_a_usual_shape_gets_through(shape):
    random_digit = random.Random(0).randrange
    for _ in range(500):
        number = "".join(str(random_digit(10)) if sign == "#" else sign for sign in shape)
        assert mask(f"It is {number}.") == "It is [number].", number


def test_spans_point_into_the_text_as_written():
    text = "电话１３８００１３８００１，jo@example.org"
    found = [(text[start:stop], placeholder) for start, stop, placeholder in private_spans(text)]
    assert found == [("１３８００１３８００１", "[number]"), ("jo@example.org", "[e-mail]")]


@pytest.mark.parametrize(
    "unit", ["1", "1 ", "1-", "a.", "a@", "(1", "AB12 ", "12-34 ", "*", "12\n"]
)
def test_long_repetitive_text_is_read_and_masking_twice_changes_nothing(unit):
    masked = mask(unit * 20_000 + " jo@example.org")
    assert masked.endswith("[e-mail]")
    assert mask(masked) == masked


@pytest.mark.parametrize("settings", [{}, {"stop_words": None}, {"tokenizer": str.split}])
@pytest.mark.parametrize(("before", "after"), SURROUNDINGS)
def test_neither_they_nor_their_pieces_become_words(settings, before, after):
    texts = [f"card {before}{private}{after} lost" for private in ADDRESSES + NUMBERS]
    expected = ts.TextPipeline(language="en", **settings).fit([f"card {before} {after} lost"])
    pipeline = ts.TextPipeline(language="en", **settings).fit(texts)
    assert pipeline.vocabulary_ == expected.vocabulary_
    assert pipeline.stream(texts).unknown == []


def test_the_pipeline_drops_exactly_what_is_masked():
    choose = random.Random(0).choice
    parts = ADDRESSES + NUMBERS + HARMLESS + ["phone", "é" * 30, "5550142", "信用"] * 9
    texts = [
        "".join(choose(parts) + choose([" and ", "; ", "\n\n", " or "]) for _ in range(8))
        for _ in range(300)
    ]
    blanked = [without_placeholders(mask(text)) for text in texts]
    masking = ts.TextPipeline(language="en").fit(texts)
    plain = ts.TextPipeline(language="en", mask_private=False).fit(blanked)
    assert list(map(masking.terms, texts)) == list(map(plain.terms, blanked))


def test_spans_after_a_masked_number_are_right():
    text = "café ４１１１ １１１１ １１１１ １１１１ refund jörg@example.org E404"
    spans = ts.TextPipeline().fit([text]).spans(text)
    assert [text[start:stop] for start, stop, _ in spans] == ["café", "refund", "E404"]


def test_long_numbers_can_be_kept_as_words():
    pipeline = ts.TextPipeline(mask_private=False).fit(["part 31926819"])
    assert pipeline.vocabulary_ == ["31926819", "part"]


@pytest.mark.parametrize("model", [ts.LDA(2), ts.TopicClassifier()])
def test_a_saved_model_holds_no_number_and_no_address(model, tmp_path):
    tickets = ts.datasets.support_tickets(150)
    texts = [
        f"{text} Card 4111 5309 8675 {7000 + row % 20}, zbigniew_k@example.org"
        for row, text in enumerate(tickets["text"])
    ]
    model.fit(texts, tickets["team"]).save(tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as archive:
        stored = archive.read(next(name for name in archive.namelist() if name.endswith(".json")))
    assert b'"card"' in stored
    assert not [piece for piece in (b'"4111', b'"5309', b'"7001', b"zbign") if piece in stored]
