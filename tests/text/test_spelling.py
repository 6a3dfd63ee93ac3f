"""Which words a token gives, and which spellings are one word."""

import unicodedata

import pytest

from topicsieve import TextPipeline


@pytest.mark.parametrize(
    ("language", "usual", "others"),
    [
        ("ar", "سريعة", "سَرِيعَة سريـــعة سريعه"),
        ("ar", "الأسعار", "الاسعار الأَسْعَار"),
        ("ar", "مستشفى", "مستشفي"),
        ("ar", "404", "٤٠٤ ۴۰۴"),
        ("fa", "کیفیت", "كيفيت"),
        ("fa", "کتاب\u200cها", "کتابها"),
        ("he", "שלום", "שָׁלוֹם"),
        ("he", 'צה"ל', "צה״ל"),
        ("el", "λογαριασμός", "ΛΟΓΑΡΙΑΣΜΟΣ λογαριασμος Λογαριασμός"),
        ("el", "προϊόν", "ΠΡΟΪΟΝ προιον"),
        ("ru", "счет", "счёт СЧЁТ сче\u0301т"),
        ("hi", "ज\u093cरूरत", "जरूरत \u095bरूरत"),
        ("hi", "हिंदी", "हिन्दी"),
        ("hi", "नंबर", "नम्बर"),
        ("ur", "شہر", "شهر"),
        ("hy", "երեւան", "Երևան ԵՐԵՎԱՆ"),
        ("ca", "col·legi", "COL·LEGI Col·legi"),
        ("ro", "școală", "şcoală ȘCOALĂ"),
        ("de", "straße", "STRASSE Strasse STRAẞE"),
        ("vi", "khỏe", "khoẻ"),
        ("tr", "ışık", "IŞIK Işık"),
        ("tr", "kırmızı", "KIRMIZI Kırmızı"),
        ("tr", "istanbul", "İSTANBUL İstanbul'da Istanbul i\u0307stanbul"),
        ("tr", "pin", "PIN"),
        ("tr", "instagram", "Instagram INSTAGRAM"),
    ],
)
def test_spellings_of_one_word_are_counted_under_the_commonest(language, usual, others):
    pipeline = TextPipeline(language=language).fit([usual, usual, others])
    assert pipeline.vocabulary_ == [usual]
    assert pipeline.transform([others]).sum() == len(others.split())
    spans = pipeline.spans(others)
    assert [others[start:stop] for start, stop, _ in spans] == others.split()


def test_turkish_keeps_its_two_letters_apart(terms):
    assert terms("SINIR sınır sinir SİNİR", "tr") == ["sınır", "sınır", "sinir", "sinir"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("E-7, e-21, F-21 and E404", "e-7 e-21 f-21 e404"),
        ("E\u20117 E\u20137 Ｅ-７", "e-7 e-7 e-7"),
        ("COVID-19 and GPT-4o", "covid covid-19 gpt gpt-4o"),
        ("Ту-154", "ту-154"),
        ("pages 10-12, chapter-11", "pages 10 12 chapter 11"),
    ],
)
def test_codes_are_words(terms, text, expected):
    assert terms(text) == expected.split()


def test_a_code_and_its_series_have_their_own_spans_and_are_dropped_apart(terms):
    assert TextPipeline().fit(["GPT-4"]).spans("a GPT-4") == [(2, 5, "gpt"), (2, 7, "gpt-4")]
    assert terms("GPT-4 E-7 E-4", drop_words=["gpt-4", "E-7"]) == ["gpt", "e-4"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Top up the amount, get money back", "top up amount get money back"),
        ("My ID for the UK and EU", "id uk eu"),
        ("error 404 on 2FA", "error 404 2fa"),
        ("didn't won’t cannot dont", "not not not not"),
        ("the bank's app, it's what we've got", "bank app got"),
        ("ask IT about it, in the US with us", "ask IT US"),
        ("IT IS BROKEN", "broken"),
        ("the U.S. e-mail in C++ or C#, e.g. AT&T", "u.s. e-mail c++ c# at&t"),
        ("paid 1,000.50 for v2.1, max_df", "paid 1,000.50 v2.1 max_df"),
        ("well-known O'Brien", "well known o'brien"),
        ("see https://a.example/x?y=1&z or www.example.org/help. Thanks", "see thanks"),
        ("write to first.last+tag@mail.example.org soon", "write soon"),
        ('<p class="big">Late<br/>parcel</p><!-- note -->', "late parcel"),
        ("<style>p {color: red}</style>late<script>var x</script>", "late"),
        ("<no answer> if cost < price and x<y", "no answer cost price"),
        ("caf&eacute;&nbsp;latte &amp; tea &lt;br&gt;", "café latte tea"),
        ("**bold** [label](http://x.example) `code`", "bold label code"),
        ("\x1b[31mfailed\x1b[0m twice\x00", "failed twice"),
        ("ＦＵＬＬ ﬁle soft\u00adware no\u00a0break", "full file software no break"),
        (unicodedata.normalize("NFD", "CAFÉ Über"), "café über"),
        ("love 👨\u200d🎨 ❤️ art \ud83d", "love art"),
        ("key " + "ab12" * 30, "key"),
        ("हिन्दी తెలుగు", "हिन्दी తెలుగు"),
        ("İstanbul ЁЛКА", "istanbul елка"),
    ],
)
def test_text_gives_its_words(terms, text, expected):
    assert terms(text) == expected.split()


@pytest.mark.parametrize("piece", ["'s", "\u0301\u0323", "é", "1,"])
def test_a_word_of_a_million_characters_is_dropped(piece):
    assert TextPipeline().fit(["card a" + piece * 500_000 + "1 lost"]).vocabulary_ == [
        "card",
        "lost",
    ]


def test_words_joined_by_many_entities_are_kept():
    assert TextPipeline().fit_transform(["card&nbsp;" * 2000]).sum() == 2000
