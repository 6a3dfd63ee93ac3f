"""Stop lists, mixed collections, and each script's own rules."""

import json
import pickle
import random
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from sklearn.base import clone

import topicsieve as ts
from topicsieve import InputError, TextPipeline, TopicSieveWarning
from topicsieve.storage.archive import save
from topicsieve.text.languages import all_languages, function_words, negations
from topicsieve.text.stemming import same_stem, stem


def terms(text, language="en", **settings):
    return TextPipeline(language=language, **settings).fit_rules([text]).terms(text)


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
def test_every_stop_list_is_short_and_spares_subjects_and_negations(language):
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
def test_a_rare_language_is_found_in_real_texts(yardstick, main, rare, languages):
    def openings(name, n_texts):
        rows = random.Random(0).sample(yardstick.read_corpus(name), n_texts)
        return [" ".join(row["text"].split()[:40]) for row in rows]

    assert TextPipeline().fit(openings(main, 950) + openings(rare, 50)).languages_ == languages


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


def test_turkish_keeps_its_two_letters_apart():
    assert terms("SINIR sınır sinir SİNİR", "tr") == ["sınır", "sınır", "sinir", "sinir"]


def test_stop_words_and_listed_words_match_any_spelling():
    assert terms("الى إِلَى البنك الأسعار", "ar", drop_words=["الاسعار"]) == ["البنك"]
    assert terms("ΕΙΝΑΙ είναι κάρτα", "el") == ["κάρτα"]


def test_rules_hold_no_word_of_a_single_document():
    rules = (
        TextPipeline(language=["el", "ko"]).fit(["κάρτα"] * 100 + ["Νίκος 민수가 민수를"]).rules_
    )
    assert (rules.spellings, rules.korean_nouns) == ({"καρτα": "κάρτα"}, frozenset())


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("de", "Die Arbeit, der Markt, das Haus, die Waren", "arbeit markt haus ware"),
        ("de", "Sie waren da und arbeiteten in den Häusern", "arbeiten haus"),
        ("de", "die arbeit am markt, ARBEIT", "arbeit markt arbeit"),
        ("hr", "u gradovima i kućama", "grad kuća"),
    ],
)
def test_lemmas_heed_german_capitals_and_cover_croatian(language, text, expected):
    assert terms(text, language, lemmas=True) == expected.split()


def test_lemmas_of_a_language_without_them_are_refused():
    with pytest.raises(InputError, match="no lemmas"):
        terms("nhà cây", "vi", lemmas=True)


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
def test_codes_are_words(text, expected):
    assert terms(text) == expected.split()


def test_a_code_and_its_series_have_their_own_spans_and_are_dropped_apart():
    assert TextPipeline().fit(["GPT-4"]).spans("a GPT-4") == [(2, 5, "gpt"), (2, 7, "gpt-4")]
    assert terms("GPT-4 E-7 E-4", drop_words=["gpt-4", "E-7"]) == ["gpt", "e-4"]


def test_korean_words_lose_their_particles_but_nouns_stay_whole():
    texts = [
        "배송이 배송을 배송은 배송",
        "서비스가 서비스에서 KT의",
        "고양이가 고양이 고양 사과 출시했다",
    ]
    assert TextPipeline().fit(texts).vocabulary_ == sorted(
        ["배송", "서비스", "kt", "고양이", "고양", "사과", "출시"]
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("我的信用卡和奥巴马访问阿富汗", "信用卡 奥巴马 访问 阿富汗"),
        ("名古屋の結婚式は支払いができません", "名古屋 結婚式 結婚 支払い ない"),
        ("プレイリストの曲を聞きたい", "プレイリスト プレイ リスト 曲 聞く"),
        ("ｶﾞｽの料金", "ガス 料金"),
        ("บัตรเครดิตและธนาคาร", "บัตร เครดิต ธนาคาร"),
    ],
)
def test_the_segmenter_gives_whole_words(text, expected):
    pytest.importorskip("sudachipy")
    pipeline = TextPipeline().fit([text])
    assert pipeline.terms(text) == expected.split()
    written = [text[start:stop] for start, stop, term in pipeline.spans(text) if term != "ない"]
    assert (
        written
        == expected.replace("ガス", "ｶﾞｽ").replace("ない", "").replace("聞く", "聞き").split()
    )


def test_without_the_segmenter_new_fits_use_ngrams_and_fitted_ones_ask_for_it(monkeypatch):
    fitted = TextPipeline(segment=False).fit(["信用卡"])
    fitted.rules_ = replace(fitted.rules_, segment=True)
    for module in ("rjieba", "icu4py"):
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.warns(TopicSieveWarning, match="segmenter"):
        assert TextPipeline().fit(["信用卡"] * 100).vocabulary_ == ["信用", "用卡"]
    with pytest.raises(InputError, match="segmenter"):
        pickle.loads(pickle.dumps(fitted)).transform(["信用卡"])


@pytest.mark.parametrize(
    "texts", [["κάρτα E-7", "ΚΑΡΤΑ"], ["배송이 배송을"], ["bu ve bir PIN pin IŞIK"]]
)
def test_rules_are_saved(texts, tmp_path):
    pipeline = TextPipeline().fit(texts)
    save(pipeline, tmp_path / "pipeline")
    loaded = ts.load(tmp_path / "pipeline")
    assert loaded.rules_ == pipeline.rules_
    assert list(map(loaded.terms, texts)) == list(map(pipeline.terms, texts))


def test_stems_join_forms_and_not_short_lookalikes():
    assert stem("refunds") == stem("refunded") != stem("refuse")
    assert stem("cards", 5, strip_plural=False) == "cards"
    assert same_stem("fee", "fees")
    assert not same_stem("fee", "feel")


def test_a_format_1_pipeline_counts_as_it_did():
    folder = Path(__file__).parents[1] / "storage" / "format1"
    expected = json.loads((folder / "many_scripts.json").read_text("utf-8"))
    pipeline = ts.load(folder / "many_scripts.topicsieve")
    for text, row in zip(expected, pipeline.transform(list(expected)), strict=True):
        words = [pipeline.vocabulary_[column] for column in row.indices]
        assert dict(zip(words, row.data, strict=True)) == expected[text]
    assert "4111" in pipeline.vocabulary_
    assert "4111" not in clone(pipeline).set_params(lemmas=False).fit(list(expected)).vocabulary_
