"""Which terms a text gives."""

import unicodedata

import pytest

from topicsieve import InputError, TextPipeline, TopicSieveWarning


def terms(text, language="en", **settings):
    return TextPipeline(language=language, **settings).fit_rules([text]).terms(text)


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
def test_text_gives_its_words(text, expected):
    assert terms(text) == expected.split()


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("de", "Die Karte funktioniert nicht in der Straße", "karte funktioniert nicht straße"),
        ("fr", "L’écran n'est pas d'origine", "écran pas origine"),
        ("ru", "Я не могу вернуть деньги за работу", "не могу вернуть деньги работу"),
        ("es", "El trabajo no está en la cuenta", "trabajo no cuenta"),
        ("zh", "信用卡丢了，iPhone手机", "信用 用卡 卡丢 丢 iphone 手机"),
        ("zh", "详见http://a.example/x，联系a@b.example目的", "详见 联系 目的"),
        ("ja", "クレジットカードの支払いができません", "クレジットカード 支払 ない"),
        ("ja", "ｶｰﾄﾞと\u30ab\u3099ス", "カード ガス"),
        ("en", "บัตรหาย", "บัต ัตร ตรห รหา หาย"),
    ],
)
def test_other_languages_keep_their_subjects_and_negations(language, text, expected):
    assert terms(text, language, segment=False) == expected.split()


ENGLISH = "The war began when a man said that his hat would die, and they were not in it with us."
GERMAN = "Ich habe die Karte und das Geld mit einer App von der Bank auf dem Konto für sie."


@pytest.mark.parametrize(
    ("texts", "languages"),
    [
        ([ENGLISH], ["en"]),
        ([GERMAN], ["de"]),
        ([ENGLISH] * 3 + [GERMAN], ["en", "de"]),
        (["Je ne peux pas payer avec ma carte dans le magasin et sur la page"], ["fr"]),
        (["Não consigo pagar com o meu cartão em uma loja do centro"], ["pt"]),
        (["Nie mogę się zalogować do aplikacji, ale jest to dla mnie ważne"], ["pl"]),
        (["信用卡丢了"], ["zh"]),
        (["カードの支払いができません"], ["ja"]),
        (["alpha beta die war"], ["en"]),
        (["כרטיס אשראי נחסם", "חבילה אבדה בדואר"], ["he"]),
        (["כרטיס אשראי נחסם the app is on fire", "חבילה אבדה בדואר ישראל"], ["he", "en"]),
        (["Η κάρτα μπλοκαρίστηκε"], ["el"]),
        (["Моя карта уже заблокирована в банке и у меня the app is on fire"], ["ru", "en"]),
        (["α β decay rates of heavy neutral mesons measured using beams"], ["en"]),
    ],
)
def test_languages_are_found(texts, languages):
    assert TextPipeline().fit(texts).languages_ == languages


def test_english_keeps_words_that_are_german_stop_words():
    assert {"war", "man", "hat", "die"} <= set(TextPipeline().fit([ENGLISH]).vocabulary_)


@pytest.mark.parametrize(
    ("name", "language"), [("gnad_de", "de"), ("thucnews_titles_zh", "zh"), ("lenta", "ru")]
)
def test_real_corpora_get_their_language_and_shared_words(yardstick, name, language):
    texts = [row["text"] for row in yardstick.read_corpus(name)[:2000]]
    pipeline = TextPipeline()
    counts = pipeline.fit_transform(texts)
    assert pipeline.languages_ == [language]
    assert (counts.getnnz(axis=1) >= 2).mean() > 0.95


def test_unknown_language_lists_the_known():
    with pytest.raises(InputError, match=r"Klingon.*de, el, en"):
        TextPipeline(language="Klingon").fit(["text"])


def test_stop_words_can_be_replaced_or_switched_off():
    text = "The cat is a cat"
    assert terms(text, stop_words=None) == ["the", "cat", "is", "a", "cat"]
    assert terms(text, stop_words=["Cat"]) == ["the", "is", "a"]
    assert terms(text, "de", stop_words="english") == ["cat", "cat"]


def test_dropped_passage_leaves_its_words_elsewhere():
    text = "Phone lost. Sent from my phone"
    assert terms(text, drop_words=["sent from my Phone", "LOST"]) == ["phone"]


def test_dropped_passage_does_not_span_documents():
    pipeline = TextPipeline(drop_words=["best regards"]).fit(["the best", "regards"])
    assert pipeline.vocabulary_ == ["best", "regards"]


def test_kept_words_survive_the_stop_list_and_pruning():
    texts = ["cannot log in", "vitamin C", "Fraud", "card", "card"]
    pipeline = TextPipeline(keep_words=["Log in", "c", "fraud"], min_df=2).fit(texts)
    assert pipeline.vocabulary_ == ["c", "card", "fraud", "log in"]


def test_listed_words_that_never_occur_are_reported():
    with pytest.warns(TopicSieveWarning, match="drop_words: crad"):
        TextPipeline(drop_words=["crad", "lost"]).fit(["card lost"])


def test_lemmas_join_inflections():
    assert terms("The mice were running, cards", lemmas=True) == ["mouse", "run", "card"]
    assert terms("Die Häuser", "de", lemmas=True) == ["haus"]


def test_own_tokenizer_replaces_the_splitting_but_not_the_stop_words():
    text = "The|New York|C"
    assert terms(text, tokenizer=lambda text: text.split("|")) == ["New York", "C"]
    with pytest.raises(InputError, match="returned a str"):
        terms(text, tokenizer=str.lower)


@pytest.fixture(scope="module")
def tickets():
    filler = [f"topic{n % 40} item{n % 37} and thing{n % 31}" for n in range(200)]
    return [
        *filler,
        *["my credit card was stolen"] * 6,
        *["the card is not working"] * 3,
        *["card working again", "I have not been paid", "still not paid"],
        *["red, apple"] * 6,
        *["green of pear"] * 6,
        "big deal " * 10,
    ]


def test_phrases_are_pairs_that_many_documents_write_together(tickets):
    assert TextPipeline().fit(tickets).phrases_ == ["not paid", "not working"]
    assert TextPipeline(phrases=True).fit(tickets).phrases_ == [
        "credit card",
        "not paid",
        "not working",
    ]
    assert TextPipeline(phrases=False).fit(tickets).phrases_ == []


def test_phrase_is_counted_beside_its_words(tickets):
    pipeline = TextPipeline(phrases=True).fit(tickets)
    row = pipeline.transform(["stolen", "Credit card isn't working", "credit"])[1]
    found = [pipeline.vocabulary_[column] for column in row.indices]
    assert found == ["card", "credit", "credit card", "not", "not working", "working"]


def test_phrase_does_not_cross_punctuation_or_documents(tickets):
    pipeline = TextPipeline(phrases=True).fit(tickets)
    counts = pipeline.transform(["credit. Card", "credit", "card", "not, working"])
    assert counts.sum() == 6


def test_spans_point_at_the_characters_of_each_term(tickets):
    text = "😀 é <b>Credit  Card</b> isn’t working, zebra"
    spans = TextPipeline(phrases=True).fit(tickets).spans(text)
    assert [(text[start:stop], term) for start, stop, term in spans] == [
        ("Credit", "credit"),
        ("Credit  Card", "credit card"),
        ("Card", "card"),
        ("isn’t", "not"),
        ("isn’t working", "not working"),
        ("working", "working"),
    ]


@pytest.mark.parametrize(
    ("text", "settings", "expected"),
    [
        ("丢失，信用卡", {"segment": False}, [(0, 2, "丢失"), (3, 5, "信用"), (4, 6, "用卡")]),
        ("ﬁx… Ab", {"tokenizer": str.split}, [(0, 3, "ﬁx…"), (4, 6, "Ab")]),
        ("The Mice", {"lemmas": True}, [(4, 8, "mouse")]),
        ("Ab cd Ab", {"tokenizer": str.split}, [(0, 2, "Ab"), (3, 5, "cd"), (6, 8, "Ab")]),
    ],
)
def test_spans_follow_segments_lemmas_and_own_tokenizers(text, settings, expected):
    assert TextPipeline(**settings).fit([text]).spans(text) == expected


@pytest.mark.parametrize("piece", ["'s", "\u0301\u0323", "é", "1,"])
def test_a_word_of_a_million_characters_is_dropped(piece):
    assert TextPipeline().fit(["card a" + piece * 500_000 + "1 lost"]).vocabulary_ == [
        "card",
        "lost",
    ]


def test_words_joined_by_many_entities_are_kept():
    assert TextPipeline().fit_transform(["card&nbsp;" * 2000]).sum() == 2000
