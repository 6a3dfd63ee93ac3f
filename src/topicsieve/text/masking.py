"""Finding e-mail addresses and phone, card and account numbers in a text, and masking them.

A long run of digits is private unless it has the shape of something else: a date, a price, a
decimal, a version, a range or a row of small numbers. Check digits are not consulted, since a
mistyped card number is still private, and so is one that is partly starred. Names and postal
addresses are not found.
"""

import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby, pairwise

Range = tuple[int, int]

EMAIL_PLACEHOLDER = "[e-mail]"
NUMBER_PLACEHOLDER = "[number]"

# The shortest private number, such as 555-0142. Fewer would take postcodes and error codes.
_MIN_DIGITS = 7
# With no hyphen and no word such as "phone" before it, a number needs this many digits.
_MIN_DIGITS_UNMARKED = 8
# A sort code or a short account number, which is private only after a word that says so.
MIN_DIGITS_NAMED = 6
# From this many digits, a number is whole without the numbers that stand beside it.
_COMPLETE_DIGITS = 10
# A quantity such as 25000000 has at most this many digits before its zeros.
_MAX_SIGNIFICANT_DIGITS = 3
# Numbers this close make a range, as pages do. A wider gap would pass more phone numbers.
_MAX_PAGE_RANGE = 60
_YEARS = range(1500, 2101)
# Characters before and after a number in which a currency or a word such as "phone" is sought.
_CONTEXT = 24

# Scripts that touch an address or a number with no space between: Thai, Lao, Burmese, Khmer,
# Chinese, Japanese and Korean.
_TOUCHING = "\u0e00-\u0eff\u1000-\u11ff\u1780-\u17ff\u2e80-\ud7ff\uf900-\ufaff\uff66-\uffdc"
_ALNUM = rf"[^\W_{_TOUCHING}]"
_LETTER = rf"[^\W\d_{_TOUCHING}]"
_IN_NAME = rf"(?:{_ALNUM}|[\u0300-\u036f\u0900-\u0dff_])"
_AT = r"(?:@|%40|&\#(?:0?64|x40);|\ ?[\[(]at[\])]\ ?)"
_DOT = r"(?:\.|\ ?[\[(]dot[\])]\ ?)"
_EMAIL = re.compile(
    rf"""(?: (?<!{_IN_NAME}) {_IN_NAME} (?:{_IN_NAME}|[+'=*-]|{_DOT}){{0,63}}+
           | [{_TOUCHING}]{{1,4}} )
    (?: {_AT} (?!\dx\.)  # icon@2x.png is a file.
        (?:(?:{_ALNUM}|[*-]){{1,63}}{_DOT}){{1,8}} {_LETTER}{{2,24}}
      # An address that was mistyped or wrapped shows only in a well-known domain.
      | (?: \ ?@\s{{1,2}} (?:[a-z\d-]{{1,63}}\.){{1,4}} (?:com|org|net|edu|gov|co) (?:\.[a-z]{{2}})?
          | (?:@|\ ?@\s{{1,2}}) (?:g|hot|proton)mail (?:\ ?[.,]\ ?com|\.[a-z]{{2,3}})? )
        (?!{_ALNUM}) )""",
    re.VERBOSE | re.IGNORECASE,
)
_AT_SIGN = re.compile(r"@|%40|64;|40;|[aA][tT][\])]")

_IBAN = re.compile(
    r"""(?<![A-Za-z0-9]) [A-Za-z]{2}\ ?\d\d
    (?: [A-Za-z0-9]{11,30}
      | (?: (?: [ .-][A-Z]{4} | [ .-][a-z]{4}(?=\ \d{4}) )?
            [ .-](?=[A-Za-z]{0,3}\d)[A-Za-z0-9]{4} ){2,7}
        (?: [ .-](?=[A-Z]{0,2}\d)[A-Z0-9]{1,3} )? )
    (?![A-Za-z0-9])""",
    re.VERBOSE,
)
# The end of a line with any marks of quoting, a tab, or a space as pages and URLs write it.
_BREAK = r"(?:[ -]?\r?\n(?:>\ ?)?|&nbsp;|%20|[\t_+·])"
_GAP = rf"(?:{_BREAK}|[ .-])"
# Numbers that their groups give away, even with a break among them.
_BROKEN = re.compile(
    rf"""(?=[\d(+]) (?<![\d.,+-]) (?<!\d\ )
    (?: \d{{4}} (?:(?:{_BREAK}|[\s*,.-]{{1,3}})\d{{4}}){{3}}  # Most cards.
      | 3\d{{3}} {_GAP} \d{{6}} {_GAP} \d{{4,5}}  # American Express and Diners Club.
      | \d\d-\d\d-\d\d [\s,/]{{1,3}} \d{{8}}  # A British sort code and account.
      | [6-9]\d{{4}} {_BREAK} \d{{5}}  # An Indian mobile phone.
      | (?=[\d(+][\d ().-]{{0,16}}{_BREAK}\d)
        (?: (?:\+?1{_GAP})? (?:\([2-9]\d\d\){_GAP}?|[2-9]\d\d{_GAP}) \d{{3}} {_GAP} \d{{4}}
          | (?=\+?(?:{_GAP}?\d){{10}}) (?!\+?(?:[ -]?\d){{10}})  # The break leaves it too short.
            (?:\+[1-9]\d{{0,2}}|0[1-9]\d{{0,3}})
            (?:[ -]\d{{1,5}}){{0,3}} {_BREAK} \d{{2,8}} (?:(?:[ -]|&nbsp;|%20)\d{{2,6}}){{0,3}} ) )
    (?![ .,-]?\d|[:/]\d)""",
    re.VERBOSE,
)
_HIDDEN_DIGIT = "[*xX•●]"
# A number with stars for some digits. Markdown's **2024** is none.
_PARTLY_HIDDEN = re.compile(
    rf"""(?<![A-Za-z\d*]) (?P<head> (?:(?:\(\d{{3}}\)|\+?\d{{2,6}})[ -]?){{0,2}} )
    (?P<hidden> (?:{_HIDDEN_DIGIT}{{2,16}}+[ -]?){{1,4}} ) (?P<tail> \d{{3,5}} )
    (?![A-Za-z\d*]|[.,:/-]\d)""",
    re.VERBOSE,
)
_HIDDEN_END = re.compile(rf"{_HIDDEN_DIGIT}{_HIDDEN_DIGIT}[ -]?\d\d\d")
# Fewer signs before four digits are more often emphasis, or a Roman numeral.
_MIN_HIDDEN = 4
_EXTENSION = re.compile(
    r"(?:[,;]? ?(?:ext(?:ension|n)?|poste|ramal|доб)[.:=]? ?| ?x\.?)\d{1,6}(?![.,]?\d|[a-z])",
    re.IGNORECASE,
)
_GROUP = r"(?:\d++|[(\[]\+?\d{1,5}[)\]])"
_NUMBER = re.compile(rf"(?:\+ ?)?{_GROUP}(?:(?: ?[/-] ?|\.| {{1,2}})?{_GROUP})*+")
_PLAINLY_PHONE = re.compile(r"(?:\+?1[ .-]?)?\(?\d{3}(?:\)[ -]?|[ ./-])\d{3}[ .-]\d{4}")
_SOME_DIGITS = re.compile(r"\d\d")
_DIGITS = re.compile(r"\d+")
_BETWEEN_SPACES = re.compile(r"[^ ]+")
_ENDS_PART, _MINUTES = re.compile(r"\d[:,]"), re.compile(r":\d")
_ROUND_AMOUNT = re.compile(r"[1-9](?:0|\d{0,2}[05]0+)")

_DAY, _MONTH, _YEAR = r"(?:[012]?\d|3[01])", r"(?:0?[1-9]|1[012])", r"(?:1[5-9]|20)\d\d"
_ONE_DATE = rf"""(?: {_YEAR}[./-]{_MONTH}[./-]{_DAY} | {_YEAR}[./-]{_MONTH} | {_MONTH}[./-]{_YEAR}
    | (?:{_DAY}[./-]{_MONTH}|{_MONTH}[./-]{_DAY})[./-](?:{_YEAR}|\d\d)
    | {_DAY}[./]{_MONTH} | {_MONTH}/{_DAY} | {_YEAR}(?:/\d\d)?
    | (?:19|20)\d\d(?:0[1-9]|1[012])(?:[012]\d|3[01]) )"""
_DECIMALS = re.compile(r"(?:0|[1-9]\d*)\.\d+(?:[/-]\d+(?:\.\d+)?)*|\d+[/-]\d+\.\d+|\d+-\d\d?/\d\d?")
# 10.0.19045.3803 is a version and 192.168.0.1 a host, but 1.800.555.0199 is a phone number.
_VERSION = (
    r"(?!\d\.\d{3}\.\d{3}\.\d{4}$|\d\d(?:\.\d\d){3,}$)(?:0|[1-9]\d{0,3})\.\d\d?(?:[.-]\d+)+"
    r"|[1-9]\d?(?:\.\d{1,3}){2,}|(?:[12]?\d?\d\.){3}[12]?\d?\d"
)
_DATE_OR_DECIMAL = re.compile(
    rf"{_DECIMALS.pattern} | {_VERSION} | {_ONE_DATE}(?:[/-]{_ONE_DATE})?", re.VERBOSE
)
_ALSO_A_PHONE = re.compile(r"\d{8}|\d{3,}\.\d{4,}")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:[ .]\d{3})+(?:\.\d\d?)?")
_DIALLING_PREFIX = re.compile(r"\(?\+|[(\[]\d{2,5}[)\]]|0\d")

_CURRENCY = r"[$¢£¥\u20a0-\u20bf]|(?<![a-z])(?:usd|eur|gbp|chf|jpy|cny|inr|rub|rp|rs|kr|zł|руб)"
_PRICE_BEFORE = re.compile(rf"(?:{_CURRENCY})\.? ?$", re.IGNORECASE)
_PRICE_AFTER = re.compile(
    rf"(?:,\d\d)? ?(?:(?:{_CURRENCY}|euros?|dollars?)(?![a-z]| ?\d)|[%円元원])", re.IGNORECASE
)
_CODE_BEFORE = re.compile(
    r"\b(?:0x[0-9a-f]*|cve-|v|(?:version|build) ?)$", re.IGNORECASE | re.ASCII
)
_CUE_BEFORE = re.compile(
    r"(?:\b(?:t[eé]l[eé]?(?:[fp]\w+)?|phone|mobile?|m[oó]vil|cell|fax|call|dial|whatsapp|acct?"
    r"|a/c|account|konto\w*|compte|cuenta|card|тел\w*|сч[её]т\w*)\b|电话|電話|手机|账号|口座|전화|계좌)"
    r"(?:\W{0,3}(?:number|no|nr|is|me|us|at|on)\b){0,3}\W{0,3}$",
    re.IGNORECASE,
)
_BANK_CODE_BEFORE = re.compile(r"\b(?:sort[ -]?code|bsb)(?: is)?\W{0,3}$", re.IGNORECASE)


def mask(text: str) -> str:
    """Replace e-mail addresses and phone, card and account numbers with placeholders.

    Short codes, years, dates, prices, versions and ranges stay. So do names.

    Parameters
    ----------
    text : str

    Returns
    -------
    str
        The text with "[e-mail]" for each address and "[number]" for each number.

    Examples
    --------
    >>> mask("E404 since 2024-03-01: write to jo@example.org or call (212) 555-0142.")
    'E404 since 2024-03-01: write to [e-mail] or call [number].'
    """
    pieces, position = [], 0
    for start, stop, placeholder in private_spans(text):
        pieces += [text[position:start], placeholder]
        position = stop
    return "".join([*pieces, text[position:]])


def private_spans(text: str) -> list[tuple[int, int, str]]:
    """Return (start, stop, placeholder) for each ``text[start:stop]`` that `mask` replaces.

    The spans are in order and do not overlap.
    """
    addresses = address_spans(text)
    numbers = number_spans(_overwritten(text, addresses, "|"), 0, len(text))
    spans = [(*span, EMAIL_PLACEHOLDER) for span in addresses]
    return sorted(spans + [(*span, NUMBER_PLACEHOLDER) for span in numbers])


def address_spans(text: str) -> list[Range]:
    """Return the (start, stop) of each e-mail address."""
    text = _in_ascii_forms(text)
    return [found.span() for found in _EMAIL.finditer(text)] if _AT_SIGN.search(text) else []


def number_spans(text: str, first: int, last: int) -> list[Range]:
    """Return, in order, the (start, stop) of each private number around ``text[first:last]``."""
    text = _in_ascii_forms(text)
    spans: list[Range] = []
    if _PLAINLY_PHONE.fullmatch(text, first, last):
        spans.append((first, last))
    elif _SOME_DIGITS.search(text, first):
        for sign, find, lead, tail in _NUMBER_FINDERS:
            start = first - lead if first > lead else 0
            if sign.search(text, start, last + tail):
                rest = _overwritten(text, spans, "|") if spans else text
                spans += find(rest, start, last + tail)
                spans.sort()
    return _with_extensions(text, spans) if spans else spans


def _with_extensions(text: str, spans: list[Range]) -> list[Range]:
    """Lengthen each number by any "ext. 204" between it and the next."""
    limit = len(text)
    for position in reversed(range(len(spans))):
        start, stop = spans[position]
        if extension := _EXTENSION.match(text, stop, limit):
            spans[position] = start, extension.end()
        limit = start
    return spans


def blank_private(text: str) -> str:
    """Return the text with spaces for what `mask` replaces, so that no character moves."""
    return _overwritten(text, [span[:2] for span in private_spans(text)], " ")


def _in_ascii_forms(text: str) -> str:
    """Write every script's digits, spaces, dashes and full-width signs as one ASCII character."""
    return text if text.isascii() else text.translate(_ASCII_FORMS)


class _AsciiForms(dict[int, str]):
    """A table for `str.translate`, which is filled as characters are met."""

    def __missing__(self, code: int) -> str:
        form = chr(code - 0xFEE0 if 0xFF01 <= code < 0xFF5F else code)
        category = unicodedata.category(form)
        if category == "Nd":
            form = str(unicodedata.digit(form))
        elif category in ("Zs", "Cf", "Pd"):
            form = "-" if category == "Pd" else " "
        self[code] = form
        return form


# The minus sign, and the long-vowel marks that Japanese keyboards give for a hyphen.
_ASCII_FORMS = _AsciiForms(dict.fromkeys([0x2212, 0x30FC, 0xFF70], "-") | {0x2019: "'"})


def _overwritten(text: str, spans: list[Range], filler: str) -> str:
    pieces, position = [], 0
    for start, stop in spans:
        pieces += [text[position:start], filler * (stop - start)]
        position = stop
    return "".join([*pieces, text[position:]])


def _ibans(text: str, start: int, stop: int) -> Iterator[Range]:
    for found in _IBAN.finditer(text, start, stop):
        groups = _DIGITS.findall(found[0])
        long_group = max(map(len, groups)) >= (_MIN_DIGITS if found[0].isalnum() else 4)
        # "at 10 1234 5678 9012" opens with a word, not with a country.
        country = found[0][:2].isupper() or found[0][2] != " "
        enough = _n_digits(found[0]) >= _COMPLETE_DIGITS
        quantities = not found[0].isalnum() and _are_quantities(groups[1:])
        if country and long_group and enough and not quantities:
            yield found.span()


def _partly_hidden(text: str, start: int, stop: int) -> Iterator[Range]:
    for found in _PARTLY_HIDDEN.finditer(text, start, stop):
        head, hidden, tail = found.groups()
        n_hidden = len(hidden.replace(" ", "").replace("-", ""))
        if head and not _is_year(head.strip()):
            private = n_hidden >= _MIN_HIDDEN - 1
        else:  # "XXXX 2019" is a date whose month was taken out.
            private = len(tail) > 3 and n_hidden >= _MIN_HIDDEN * (3 if _is_year(tail) else 1)
        if private:
            yield found.span()


def _broken_numbers(text: str, start: int, stop: int) -> Iterator[Range]:
    for found in _BROKEN.finditer(text, start, stop):
        if not _are_quantities(_DIGITS.findall(found[0])):
            yield found.span()


def _other_numbers(text: str, first: int, last: int) -> Iterator[Range]:
    for run in _NUMBER.finditer(text, first, last):
        if len(run[0]) < MIN_DIGITS_NAMED:
            continue
        if _PLAINLY_PHONE.fullmatch(run[0]):
            yield run.span()
            continue
        for start, stop in _split_run(text, *run.span()) if " " in run[0] else [run.span()]:
            if stop - start >= MIN_DIGITS_NAMED and _is_private(text, start, stop):
                yield start, stop


# In order: a pattern that is quick to seek and that all of a finder's numbers have, the finder, and
# the most characters that its numbers have before and after their digits.
_NUMBER_FINDERS = (
    (re.compile(r"[A-Za-z][A-Za-z] ?\d\d(?:[ .-]?[A-Za-z\d]{4}){2}"), _ibans, 16, 36),
    (_HIDDEN_END, _partly_hidden, 32, 2),
    (re.compile(r"\d(?:\D{0,6}+\d){9}"), _broken_numbers, 1, 3),
    (_SOME_DIGITS, _other_numbers, 3, 1),
)


def _split_run(text: str, start: int, stop: int) -> Iterator[Range]:
    """Cut a run of digits and separators, at its spaces, into what may each be one number."""
    parts = list(_BETWEEN_SPACES.finditer(text, start, stop))
    # The "10" of "10:30" and the "500" of "1,500" belong to their neighbours.
    if len(parts) > 1 and _ENDS_PART.match(text, max(0, start - 2), start):
        parts = parts[_n_digits(parts[0][0]) <= 3 :]
    if len(parts) > 1 and _MINUTES.match(text, stop):
        parts.pop()
    first = parts[0][0]
    if _DIALLING_PREFIX.match(first) and not _stands_alone(first):
        yield parts[0].start(), parts[-1].end()
        return
    for alone, neighbours in groupby(parts, lambda part: _stands_alone(part[0])):
        spans = [part.span() for part in neighbours if alone or part[0] not in "/-"]
        if alone:
            yield from spans
        elif spans:
            yield spans[0][0], spans[-1][1]


def _stands_alone(part: str) -> bool:
    """Tell whether digits between two spaces are a whole number, not one group of a longer one."""
    if part.isdigit():
        return len(part) >= _COMPLETE_DIGITS
    return bool(_DATE_OR_DECIMAL.fullmatch(part)) or _n_digits(part) >= _COMPLETE_DIGITS


def _is_private(text: str, start: int, stop: int) -> bool:
    """Judge one number by its shape and, where that leaves doubt, by the characters around it."""
    number, before = text[start:stop], text[max(0, start - _CONTEXT) : start]
    groups = _DIGITS.findall(number)
    digits = "".join(groups)
    if len(digits) < MIN_DIGITS_NAMED:
        return False
    if len(digits) < _MIN_DIGITS:
        named = digits == number and not _is_round(digits) and _CUE_BEFORE.search(before)
        return bool(named or _BANK_CODE_BEFORE.search(before))
    if _DATE_OR_DECIMAL.fullmatch(number):
        private = bool(_ALSO_A_PHONE.fullmatch(number) and _CUE_BEFORE.search(before))
    else:
        private = _has_private_shape(number, groups) or bool(
            _CUE_BEFORE.search(before) and not all(map(_is_year, groups))
        )
    if not private or _CODE_BEFORE.search(before):
        return False
    after_comma = before[-1:] == "," and before[-2:-1].isdigit()
    if after_comma and len(groups) == 1 and len(digits) < _COMPLETE_DIGITS:
        return False  # The decimals of 3,1415926.
    could_be_amount = (digits == number and len(digits) < 13) or _THOUSANDS.fullmatch(number)
    return not (
        could_be_amount and (_PRICE_BEFORE.search(before[-6:]) or _PRICE_AFTER.match(text, stop))
    )


def _has_private_shape(number: str, groups: list[str]) -> bool:
    if number.lstrip("(").startswith("+"):
        return not _is_round("".join(groups)) and not _DECIMALS.fullmatch(number[1:])
    if _count_upwards(groups):
        return False
    if _THOUSANDS.fullmatch(number):
        # 612 345 678 is how Spain and Poland write a phone number.
        return len(groups[0]) == len(groups[-1]) == 3 and groups[-1] != "000"
    if len(groups) == 1:
        return len(number) >= _MIN_DIGITS_UNMARKED and not _is_round(number)
    return _is_grouped_privately(number, groups)


def _is_grouped_privately(number: str, groups: list[str]) -> bool:
    """Tell groups of one phone or account number from a range or a row of numbers."""
    lengths = list(map(len, groups))
    if lengths[-3:] == [3, 3, 4]:  # As in North America.
        return True
    if _are_quantities(groups):
        return False
    if len(groups) == 2 and _is_range(*groups) and " " not in number.replace(" - ", "-"):
        return False
    if sum(lengths) < _MIN_DIGITS_UNMARKED:
        return bool(re.fullmatch(r"\d{3}-\d{4}|\d{3}-\d\d-\d\d", number))
    if _DIALLING_PREFIX.match(number):
        return lengths.count(1) <= 1
    if max(lengths) <= 2:
        return set(lengths) == {2} and len(groups) in (4, 5)  # As in Denmark and France.
    if number.replace(" ", "").isdigit():
        return 1 not in lengths[1:-1] and sum(lengths) >= 2.2 * len(groups)
    return lengths.count(1) <= 2


def _are_quantities(groups: list[str]) -> bool:
    """Tell whether all are years or all are round, as in "2019 2020 2021" and "100 200 500"."""
    return all(map(_is_year, groups)) or all(map(_ROUND_AMOUNT.fullmatch, groups))


def _count_upwards(groups: list[str]) -> bool:
    """Tell whether these are three or more consecutive numbers, as on a chart's axis."""
    if len(groups) < 3 or max(map(len, groups)) > 4:
        return False
    return all(int(second) - int(first) == 1 for first, second in pairwise(groups))


def _is_range(low: str, high: str) -> bool:
    if "0" in (low[0], high[0]) or max(len(low), len(high)) >= _COMPLETE_DIGITS:
        return False
    first, last = int(low), int(high)
    powers_of_two = first.bit_count() == 1 and 1 in (last.bit_count(), (last + 1).bit_count())
    round_ends = (first < 10 or first % 50 <= 1) and last % 50 in (0, 49)
    historical = first >= 500 and last < _YEARS.stop and last - first <= 500
    near = last - first <= _MAX_PAGE_RANGE
    return first < last and (powers_of_two or round_ends or historical or near)


def _is_year(digits: str) -> bool:
    return len(digits) == 4 and int(digits) in _YEARS


def _is_round(digits: str) -> bool:
    return digits[0] != "0" and len(digits.rstrip("0")) <= _MAX_SIGNIFICANT_DIGITS


def _n_digits(text: str) -> int:
    return sum(map(str.isdigit, text))
