"""Synthetic support tickets of an imaginary web shop, with rare problems planted in them.

In the templates, ``{a|b}`` stands for a random one of its choices, and ``ITEM`` for a product.
"""

import random
import re
from datetime import date
from typing import NamedTuple

import polars as pl

_CHOICE = re.compile(r"\{([^{}]*)\}")
_CHANNELS = ("email", "chat", "web form")


class Theme(NamedTuple):
    """A reason for a ticket: its relative frequency, its team, and its templates, one to a line.

    It occurs in ``months``, where 1 to 12 are the months of 2025 and 13 is January 2026.
    """

    weight: float
    team: str
    sentences: str
    months: range = range(1, 14)


ITEMS = ("kettle", "lamp", "jacket", "blender", "backpack", "toaster", "rug", "speaker", "chair")
OPENINGS = "{|||||Hello, |Hi, |Hi there. |Good morning. |Dear team, }"
CLOSINGS = "{||||||| Thanks.| Thank you.| Please help.| Can you look into it?| Kind regards.}"

THEMES = {
    "late delivery": Theme(27, "shipping", """
        My {parcel|order|package|ITEM} {has not arrived|is still not here|is late|is delayed}.
        {Tracking|The tracking page} has {shown|said} {in transit|at the depot} for {days|a week}.
        {Delivery|The parcel} was {due|promised|expected} {on Monday|on Friday|last week}.
        {When|How soon} will the {courier|driver} {deliver|bring} my {parcel|order|package}?
        I {waited|stayed in} all {day|morning} and the {courier|driver|delivery} never came.
        The {estimated|promised} delivery date {keeps moving|has passed|slipped again}."""),
    "refund": Theme(19, "billing", """
        I {returned|sent back} {the ITEM|my order} {two weeks|ten days} ago and have no refund.
        {When|How soon} will {my refund|the money} {be paid|reach my bank|be processed}?
        Your warehouse {received|signed for} the return, but the refund is {pending|missing}.
        I {was promised|am owed|expect} a {full refund|refund} for the {returned ITEM|return}.
        I want {my money back|a refund}, not {store credit|a credit note}."""),
    "login": Theme(14, "accounts", """
        I {cannot|can't|am unable to} {log in|sign in} to my account.
        The password reset {link|email} {never comes|has expired|does not work}.
        {It says|The site says} my password is {wrong|incorrect|invalid} {every time|again}.
        My account {is|got} locked after {three|several} {login|password} attempts.
        I {forgot|need to reset} my {password|username and password}."""),
    "damaged item": Theme(11, "shipping", """
        The ITEM {arrived|came} {broken|cracked|damaged|scratched|dented}.
        The {box|packaging} was {crushed|torn|soaked} and the contents are {damaged|broken}.
        I {attach|have taken} {photos|pictures} of the {damage|crack|dent|broken part}.
        Please send a replacement for the {damaged|broken|cracked} {one|ITEM|item}.
        There was {no|hardly any} {padding|bubble wrap} in the {box|packaging}."""),
    "payment declined": Theme(8, "billing", """
        My {card|credit card|debit card|payment} {was|keeps being|is} declined at checkout.
        Checkout {fails|stops} with a payment error when I {enter|use} my card.
        My bank says the card is {fine|valid}, yet the payment is {rejected|declined}.
        I tried {Visa and Mastercard|two cards|another card} and {cannot pay|payment failed}."""),
    "cancel subscription": Theme(6.5, "accounts", """
        {How do I|I want to|Please} cancel my {subscription|membership|premium plan}.
        The {subscription|membership} {renewed|was renewed} {automatically|without warning}.
        I {only wanted|signed up for} the free trial, not a {monthly|yearly} subscription.
        There is no {button|option} to {cancel|end|stop} the {membership|renewal}."""),
    "wrong size": Theme(5, "shipping", """
        The {shoes|boots|trousers|jeans} are {too small|too tight|too large|the wrong size}.
        Can I {exchange|swap} them for a {larger|smaller|different} size?
        Your size {chart|guide} is {misleading|wrong} and they do not fit.
        I {ordered|chose} size {medium|large|small} but the {fit|size} is {off|wrong}."""),
    "discount code": Theme(3.5, "billing", """
        The {discount|promo|voucher} code {is not working|was not applied|is not accepted}.
        My basket {shows|still has} the full price after I {add|type} the {code|coupon}.
        The newsletter {offered|advertised} a {discount|voucher} of {ten|twenty} per cent.
        Can you {apply|honour} the {discount|coupon|promo code} {now|afterwards}?"""),
    "app crash": Theme(2.5, "accounts", """
        The app {crashes|freezes|closes} {on launch|when I open it|since the update}.
        I {reinstalled|updated} the app on my {iPhone|Android phone|tablet} and it still crashes.
        The {latest|new} {version|update} of the app shows a {blank|white|frozen} screen."""),
    "invoice": Theme(1.5, "billing", """
        I need a VAT invoice for {my company|our accountant|my tax return}.
        The invoice {lacks|is missing} our {VAT number|company name|tax number}.
        Where can I download {the invoice|a VAT receipt} as a PDF?"""),
    "parcel locker": Theme(0.9, "shipping", """
        My parcel is in the locker but the {door|compartment} {will not open|is jammed}.
        The {pickup|collection} PIN for the parcel locker is {refused|not recognised}.
        The courier left my {parcel|package} in a locker {that is out of order|with no PIN}."""),
    "account takeover": Theme(0.5, "accounts", """
        {Someone|A stranger} {hacked|broke into} my account and changed the {password|email}.
        There are {unauthorised|fraudulent} purchases on my account that I never made.
        I {suspect|think it is} fraud, as my account was {hacked|stolen} {overnight|yesterday}."""),
    "battery overheats": Theme(1.6, "shipping", """
        The {battery|power bank} {gets very hot|overheats|has swollen} while charging.
        There was {smoke|a burning smell} from the {charger|power bank|battery}.
        {Is this|This is} a fire {hazard|risk}, the {battery|charger} {melted|sparked}.""",
        months=range(9, 14)),
    "customs fee": Theme(4, "billing", """
        I was asked for {customs duty|an import fee|a customs charge} at the border.
        {Nobody mentioned|I was never told of} {import duty|customs|a tariff} or clearance costs.
        Customs {is holding|will not release} it until the {duty|tariff|import fee} is settled.""",
        months=range(13, 14)),
}  # fmt: skip


def support_tickets(
    n_tickets: int = 6000, *, next_month: bool = False, random_state: int = 0
) -> pl.DataFrame:
    """Return synthetic support tickets of an imaginary web shop.

    They are assembled from templates, so they are far tidier than real tickets: use them to learn
    the tools, not to judge a model. One rare theme begins in September 2025, and another only in
    January 2026.

    Parameters
    ----------
    n_tickets : int, default 6000
    next_month : bool, default False
        Return tickets from January 2026, instead of from the whole of 2025.
    random_state : int, default 0

    Returns
    -------
    polars.DataFrame of shape (n_tickets, 6)
        Sorted by date, with the columns ``ticket`` (an id), ``opened`` (a date), ``channel``,
        ``text``, ``team`` (null in a third of the rows) and ``theme``, the planted answer.

    Examples
    --------
    >>> support_tickets(100).height
    100
    """
    rng = random.Random(2 * random_state + next_month)
    days = sorted(
        date(2026, 1, rng.randint(1, 31))
        if next_month
        else date.fromordinal(date(2025, 1, 1).toordinal() + rng.randrange(365))
        for _ in range(n_tickets)
    )
    rows = []
    for number, day in enumerate(days, start=50_001 if next_month else 1):
        month = 13 if next_month else day.month
        weights = [theme.weight * (month in theme.months) for theme in THEMES.values()]
        [name] = rng.choices(list(THEMES), weights)
        [channel] = rng.choices(
            _CHANNELS, (2, 6, 2) if name in ("login", "app crash") else (5, 2, 3)
        )
        team = THEMES[name].team if rng.random() < 2 / 3 else None
        rows.append((f"{number:05}", day, channel, _write(name, rng), team, name))
    columns = ["ticket", "opened", "channel", "text", "team", "theme"]
    return pl.DataFrame(rows, schema=columns, orient="row", infer_schema_length=None)


def _write(theme: str, rng: random.Random) -> str:
    sentences = [line.strip() for line in THEMES[theme].sentences.strip().splitlines()]
    body = " ".join(rng.sample(sentences, rng.choice((2, 2, 3))))
    text = _CHOICE.sub(lambda match: rng.choice(match[1].split("|")), OPENINGS + body + CLOSINGS)
    return text.replace("ITEM", rng.choice(ITEMS))
