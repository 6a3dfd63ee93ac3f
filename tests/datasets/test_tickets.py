from topicsieve.datasets import support_tickets


def test_tickets_repeat_and_hold_the_planted_themes():
    tickets = support_tickets()
    assert tickets.equals(support_tickets())
    assert tickets["ticket"][0] == "00001"
    assert not tickets["text"].str.contains(r"[{}|]|ITEM").any()
    batteries = tickets.filter(theme="battery overheats")
    assert 10 < len(batteries) < 60
    assert batteries["opened"].min().month == 9
    assert set(support_tickets(500, next_month=True)["theme"]) - set(tickets["theme"]) == {
        "customs fee"
    }
