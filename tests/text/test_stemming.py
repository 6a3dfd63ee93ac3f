"""The stemmer."""

from topicsieve.text.stemming import same_stem, stem


def test_stems_join_forms_and_not_short_lookalikes():
    assert stem("refunds") == stem("refunded") != stem("refuse")
    assert stem("cards", 5, strip_plural=False) == "cards"
    assert same_stem("fee", "fees")
    assert not same_stem("fee", "feel")
