"""Stop lists, and finding the languages of a collection."""

import random

import pytest

from benchmarks import corpora
from topicsieve import InputError, TextPipeline
from topicsieve.text import analyser
from topicsieve.text.languages import all_languages, function_words, negations

# Each language's words for price, money, house, work, day, good and the like.
SUBJECTS = {
    "af": "prys geld huis werk dag goed", "ar": "سعر مال بيت عمل يوم جيد شركة دولار",
    "bg": "цена пари къща работа ден добър време", "bn": "দাম টাকা বাড়ি কাজ দিন ভালো",
    "ca": "preu diners casa treball dia estat", "cs": "cena peníze dům práce den dobrý",
    "da": "pris penge hus arbejde dag god", "de": "preis geld haus arbeit tag gut weg",
    "el": "τιμή χρήματα σπίτι δουλειά μέρα καλό", "en": "price money house work day good up",
    "es": "precio dinero casa trabajo día bueno estado", "et": "hind raha maja töö päev hea",
    "eu": "prezio diru etxe lan egun", "fa": "قیمت پول خانه کار روز خوب",
    "fi": "hinta raha talo työ päivä hyvä", "fr": "prix argent maison travail jour bon état",
    "ga": "praghas airgead teach obair lá maith", "gl": "prezo diñeiro casa traballo día",
    "gu": "કિંમત પૈસા ઘર કામ દિવસ", "he": "מחיר כסף בית עבודה יום טוב",
    "hi": "कीमत पैसा घर काम दिन अच्छा", "hr": "cijena novac kuća posao dan dobar",
    "hu": "ár pénz ház munka nap jó", "hy": "գին փող տուն աշխատանք օր լավ",
    "id": "harga uang rumah kerja hari baik makanan bank masalah", "it": "prezzo casa lavoro stato",
    "ja": "値段 仕事", "ko": "가격 돈 집 일 시간", "lt": "kaina pinigai namas darbas diena",
    "lv": "cena nauda māja darbs diena", "mr": "किंमत पैसे घर काम दिवस",
    "ms": "harga wang rumah kerja hari baik makanan bank", "nb": "pris penger hus arbeid dag god",
    "nl": "prijs geld huis werk dag goed", "pl": "cena pieniądze dom praca dzień dobry rok",
    "pt": "preço dinheiro casa trabalho dia bom", "ro": "preț bani casă muncă zi bun",
    "ru": "цена деньги дом работа день время", "sk": "cena peniaze dom práca deň dobrý",
    "sl": "cena denar hiša delo dan dober", "sv": "pris pengar hus arbete dag bra",
    "sw": "bei pesa nyumba kazi siku", "th": "ราคา เงิน บ้าน งาน วัน",
    "tl": "presyo pera bahay trabaho araw", "tr": "fiyat para ev iş gün iyi",
    "uk": "ціна гроші дім робота день", "ur": "قیمت پیسہ گھر کام دن",
    "vi": "giá tiền nhà răng cây bài việc ngày tốt", "zh": "价格 工作 时间 问题",
}  # fmt: skip


@pytest.mark.parametrize("language", all_languages())
def test_every_stop_list_is_short_and_spares_subjects_and_negations(terms, language):
    subjects = SUBJECTS[language]
    assert terms(subjects, language) == terms(subjects, language, stop_words=None)
    assert 50 < len(function_words(language)) < 300
    assert negations([language])
    stop = TextPipeline(language=language).fit_rules(["text"]).stop_words_
    assert stop.isdisjoint(negations([language]))


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("vi", "Nhà của tôi bị dột và rất ẩm khi trời mưa"),
        ("id", "Barang ini sudah sampai dengan cepat karena kurir yang bisa diandalkan"),
        ("ms", "Saya suka kedai ini kerana harga yang murah dan boleh dipercayai"),
        ("hr", "Ja sam platio račun koji je stigao prije roka i također sve ostalo"),
        ("fa", "این برنامه برای من بسیار خوب است و از آن راضی هستم"),
        ("ar", "الخدمة في هذا الفرع أفضل من التي كانت على الطريق"),
        ("hi", "मेरा कार्ड बैंक में है और वह काम नहीं कर रहा है"),
        ("uk", "Я хочу повернути гроші, але це дуже довго і вже пізно"),
        ("it", "Il pacco che ho ordinato è arrivato con la scatola rotta"),
        ("nl", "Ik heb het pakket van de winkel nog niet ontvangen"),
        ("th", "บัตรเครดิตใช้งานไม่ได้"),
    ],
)
def test_languages_are_found(language, text):
    assert TextPipeline(segment=False).fit([text]).languages_ == [language]


ENGLISH = [
    "The war is over and the man has gone to his house",
    "It was a fee that they took from my account",
    "We have been waiting for the parcel since Monday",
    "This is the app with which you can pay at a shop",
]
GERMAN = [
    "Ich habe die Karte mit der App gesperrt",
    "Das Paket war auch nach einer Woche noch unterwegs",
    "Wir sind von dem Konto aus zur Filiale gegangen",
    "Man kann sich bei uns für den Kurs anmelden",
]


def test_a_language_of_one_text_in_twenty_loses_its_function_words():
    pipeline = TextPipeline().fit(GERMAN * 38 + ENGLISH * 2)
    assert pipeline.languages_ == ["de", "en"]
    assert pipeline.terms(ENGLISH[2]) == ["waiting", "parcel", "monday"]


def test_the_main_language_keeps_words_that_the_rare_one_would_stop():
    pipeline = TextPipeline().fit(ENGLISH * 38 + GERMAN * 2)
    assert pipeline.languages_ == ["en", "de"]
    assert pipeline.terms("the war, the man, die Karte mit der App") == [
        "war",
        "man",
        "karte",
        "app",
    ]


def test_a_language_may_be_named_with_its_region():
    pipeline = TextPipeline(language=["pt-BR", "en_GB", "no-NO"]).fit(["casa"])
    assert pipeline.languages_ == ["pt", "en", "nb"]


def test_names_are_no_second_language():
    names = ["Los Angeles", "van der Meer", "La Paz", "de la Cruz", "El Salvador", "Al Gore"]
    choose = random.Random(0).choice
    texts = [f"{choose(ENGLISH)} near {choose(names)}" for _ in range(300)]
    assert TextPipeline().fit(texts).languages_ == ["en"]


@pytest.mark.parametrize(
    ("main", "rare", "languages"),
    [
        ("gnad_de", "bbc", ["de", "en"]),
        ("hwu64", "massive_es", ["en", "es"]),
        ("app_reviews", "prdect_id", ["en", "id"]),
    ],
)
def test_a_rare_language_is_found_in_real_texts(shared, main, rare, languages):
    def openings(name, n_texts):
        rows = random.Random(0).sample(corpora.read(name), n_texts)
        return [" ".join(row["text"].split()[:40]) for row in rows]

    assert TextPipeline().fit(openings(main, 950) + openings(rare, 50)).languages_ == languages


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
def test_other_languages_keep_their_subjects_and_negations(terms, language, text, expected):
    assert terms(text, language, segment=False) == expected.split()


ENGLISH_TEXT = (
    "The war began when a man said that his hat would die, and they were not in it with us."
)
GERMAN_TEXT = "Ich habe die Karte und das Geld mit einer App von der Bank auf dem Konto für sie."


@pytest.mark.parametrize(
    ("texts", "languages"),
    [
        ([ENGLISH_TEXT], ["en"]),
        ([GERMAN_TEXT], ["de"]),
        ([ENGLISH_TEXT] * 3 + [GERMAN_TEXT], ["en", "de"]),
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
def test_languages_are_found_in_their_order(texts, languages):
    assert TextPipeline().fit(texts).languages_ == languages


def test_english_keeps_words_that_are_german_stop_words():
    assert {"war", "man", "hat", "die"} <= set(TextPipeline().fit([ENGLISH_TEXT]).vocabulary_)


@pytest.mark.parametrize(
    ("name", "language"), [("gnad_de", "de"), ("thucnews_titles_zh", "zh"), ("lenta", "ru")]
)
def test_real_corpora_get_their_language_and_shared_words(shared, name, language):
    texts = [row["text"] for row in corpora.read(name)[:2000]]
    pipeline = TextPipeline()
    counts = pipeline.fit_transform(texts)
    assert pipeline.languages_ == [language]
    assert (counts.getnnz(axis=1) >= 2).mean() > 0.95


def test_unknown_language_lists_the_known():
    with pytest.raises(InputError, match=r"Klingon.*de, el, en"):
        TextPipeline(language="Klingon").fit(["text"])


def test_kept_words_survive_the_stop_list_and_pruning():
    texts = ["cannot log in", "vitamin C", "Fraud", "card", "card"]
    pipeline = TextPipeline(keep_words=["Log in", "c", "fraud"], min_df=2).fit(texts)
    assert pipeline.vocabulary_ == ["c", "card", "fraud", "log in"]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("IŞIK çok zayıf ve bu lamba da bir işe yaramıyor", "auto"),
        ("IŞIK 银行卡", "tr"),
        ("银行卡", "zh"),
    ],
)
def test_texts_whose_language_is_named_or_plainly_turkish_are_scanned_once(
    text, language, monkeypatch
):
    scanned, scan = [], analyser.scan_texts
    monkeypatch.setattr(
        analyser, "scan_texts", lambda *given: scanned.append(given[0]) or scan(*given)
    )
    pipeline = TextPipeline(language=language).fit([text] * 3)
    assert scanned.count([text] * 3) == 1
    assert ("ışık" in pipeline.vocabulary_) == ("IŞIK" in text)
