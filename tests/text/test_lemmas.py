"""Dictionary forms, and Korean words without their particles."""

import pytest

from topicsieve import InputError, TextPipeline


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("de", "Die Arbeit, der Markt, das Haus, die Waren", "arbeit markt haus ware"),
        ("de", "Sie waren da und arbeiteten in den Häusern", "arbeiten haus"),
        ("de", "die arbeit am markt, ARBEIT", "arbeit markt arbeit"),
        ("hr", "u gradovima i kućama", "grad kuća"),
    ],
)
def test_lemmas_heed_german_capitals_and_cover_croatian(terms, language, text, expected):
    assert terms(text, language, lemmas=True) == expected.split()


def test_lemmas_of_a_language_without_them_are_refused(terms):
    with pytest.raises(InputError, match="no lemmas"):
        terms("nhà cây", "vi", lemmas=True)


def test_korean_words_lose_their_particles_but_nouns_stay_whole():
    texts = [
        "배송이 배송을 배송은 배송",
        "서비스가 서비스에서 KT의",
        "고양이가 고양이 고양 사과 출시했다",
    ]
    assert TextPipeline().fit(texts).vocabulary_ == sorted(
        ["배송", "서비스", "kt", "고양이", "고양", "사과", "출시"]
    )


def test_lemmas_join_inflections(terms):
    assert terms("The mice were running, cards", lemmas=True) == ["mouse", "run", "card"]
    assert terms("Die Häuser", "de", lemmas=True) == ["haus"]
