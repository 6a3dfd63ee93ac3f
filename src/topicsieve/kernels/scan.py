"""Finding the words in UTF-8 bytes.

Each document ends with the byte 0xFF, which UTF-8 never uses. No look-ahead passes that byte,
so none needs a bounds check. Eight bytes of padding follow the last, for reading eight at a time.
"""

# Numba compiles `a == b or a == c` faster than `a in (b, c)`.
# ruff: noqa: SIM109

from numba.cpython.unsafe.numbers import trailing_zeros

from topicsieve.arrays import Array
from topicsieve.kernels.jit import helper, kernel
from topicsieve.kernels.tokens import load_eight

END = 0xFF

# Kinds of character. A mark continues a word but starts none.
OTHER, SPACE, FULL_STOP, HAN, SOUTHEAST_ASIAN, HIRAGANA, KATAKANA, MARK, DIGIT, LETTER = range(10)

# What stands between a token and the one before it.
ADJACENT, PUNCTUATED, NEW_SENTENCE = range(3)

_NEWLINE, _BLANK, _BANG, _QUOTE, _HASH, _AMPERSAND, _APOSTROPHE = b"\n !\"#&'"
_PLUS, _COMMA, _HYPHEN, _DOT, _SLASH, _COLON, _SEMICOLON = b"+,-./:;"
_LESS, _EQUALS, _GREATER, _AT, _UNDERSCORE, _L, _W = b"<=>@_lw"
_ESCAPE, _BRACKET = b"\x1b["
_STYLE = int.from_bytes(b"style")
_SCRIPT = int.from_bytes(b"script")
_NAME_MASK = (1 << 48) - 1
_CURLY_APOSTROPHE, _ACUTE, _MIDDLE_DOT = 0x2019, 0xB4, 0xB7
_LONGEST_ENTITY = 10
_LONGEST_ACRONYM = 3
_LONGEST_DOMAIN_LABEL = 64
# Bytes before the hyphen of a code such as E-7 or COVID-19. More would join "chapter-7".
_LONGEST_CODE_PREFIX = 5
_FIRST_DASH, _LAST_DASH = 0x2010, 0x2013
_ALEF, _TAV, _GERESH, _GERSHAYIM = 0x5D0, 0x5EA, 0x5F3, 0x5F4

_PERCENT, _PARENTHESIS, _STAR, _X, _TAB, _RETURN = b"%(*x\t\r"
_MAIL, _NBSP, _PERCENT_20 = (
    int.from_bytes(word, "little") for word in (b"mail", b"&nbsp;", b"%20")
)
# One in each of eight bytes, so that a product has a byte eight times over.
_EACH = 0x0101010101010101
_HIGH_BITS = 0x80 * _EACH - (1 << 64)
# The fewest digits of a number that has a line break or the like in it.
_MIN_DIGITS_BROKEN = 10
_LONG_VOWEL, _HALF_WIDTH_LONG_VOWEL, _FULL_WIDTH_AT = 0x30FC, 0xFF70, 0xFF20
# The most characters between two groups of one number, as in ") - (".
_LONGEST_SEPARATOR = 5


@helper
def _decode(text: Array, at: int) -> tuple[int, int]:
    """Return the code point at a position, and the position after it."""
    first = int(text[at])
    if first < 0x80:
        return first, at + 1
    if first == END:
        return 0, at + 1
    width = 2 + (first >= 0xE0) + (first >= 0xF0)
    code = first & (0x7F >> width)
    for following in range(at + 1, at + width):
        code = code << 6 | text[following] & 0x3F
    return code, at + width


@helper
def _is_alphanumeric(byte: int) -> bool:
    return 97 <= byte | 32 <= 122 or 48 <= byte <= 57


@helper
def _lower_case_end(text: Array, at: int) -> int:
    """Pass over the letters a to z, eight bytes at a time."""
    while True:
        eight = load_eight(text, at)
        # A sum sets a byte's high bit from "a" upwards, and the other from the byte after "z".
        others = (eight | ~(eight + (128 - 97) * _EACH) | eight + (127 - 122) * _EACH) & _HIGH_BITS
        if others:
            return at + (trailing_zeros(others) >> 3)
        at += 8


@helper
def _entity_end(text: Array, at: int) -> int:
    """Return the position after the "&name;" or "&#39;" that starts here, or 0."""
    end = at + 1 + (text[at + 1] == _HASH)
    while end - at < _LONGEST_ENTITY and _is_alphanumeric(text[end]):
        end += 1
    return end + 1 if text[end] == _SEMICOLON and end > at + 2 else 0


@helper
def _tag_end(text: Array, at: int) -> int:
    """Return the position after the HTML tag that starts here, or 0.

    Words in angle brackets are no tag unless they hold an attribute: "<no answer>" is text.
    The content of a style or script element counts as part of its tag.
    """
    first = text[at + 1]
    if not (97 <= first | 32 <= 122 or first == _SLASH or first == _BANG):
        return 0
    end, name = at + 1, 0
    while _is_alphanumeric(text[end]):
        name = (name << 8 | text[end] | 32) & _NAME_MASK
        end += 1
    spaced, certain = False, first == _BANG
    while text[end] != _GREATER:
        if text[end] == END or text[end] == _LESS:
            return 0
        spaced |= text[end] <= _BLANK
        certain |= text[end] == _EQUALS and text[end - 1] > _BLANK and text[end + 1] > _BLANK
        end += 1
    if spaced and not certain and text[end - 1] != _SLASH:
        return 0
    if name == _STYLE or name == _SCRIPT:
        close = end
        while text[close] != END and text[close] != _LESS:
            close += 1
        if text[close] == _LESS and text[close + 1] == _SLASH:
            return close
    return end + 1


@helper
def _address_end(text: Array, start: int, end: int) -> int:
    """Return the end of the URL or e-mail address that the word text[start:end] opens, or 0."""
    byte = text[end]
    if byte == _COLON:
        found = text[end + 1] == _SLASH and text[end + 2] == _SLASH
    elif byte == _DOT:
        found = end - start == 3 and (
            text[start] | 32 == text[start + 1] | 32 == text[start + 2] | 32 == _W
        )
    elif byte == _AT:
        dot = end + 1
        while dot - end < _LONGEST_DOMAIN_LABEL and (
            _is_alphanumeric(text[dot]) or text[dot] == _HYPHEN
        ):
            dot += 1
        found = text[dot] == _DOT and _is_alphanumeric(text[dot + 1])
    else:
        found = False
    if not found:
        return 0
    while _BLANK < text[end] < 0x7F and text[end] != _QUOTE and text[end] != _LESS:
        end += 1
    return end - 1 if text[end - 1] == _DOT else end


@helper
def _joined_end(text: Array, kinds: Array, start: int, at: int) -> int:
    """Return the position after the sign at ``at`` if it belongs to the word before it, or 0."""
    code, after = _decode(text, at)
    following, later = _decode(text, after)
    kind = kinds[following]
    letter = text[at - 1] >= 97 or 65 <= text[at - 1] <= 90
    lone_letter = letter and (at - start == 1 or text[at - 2] == _DOT)
    if code == _AMPERSAND:
        entity = _entity_end(text, at)
        joins = kind >= LETTER and at - start <= 2  # AT&T
        return entity if entity else after * joins
    if code == _PLUS or code == _HASH:
        joins = (lone_letter or text[at - 1] == _PLUS) and kind < DIGIT  # C++, C#
    elif code == _DOT or code == _COMMA:
        joins = kind == DIGIT and 48 <= text[at - 1] <= 57  # 1,000.50
        if code == _DOT and lone_letter and kind >= LETTER:  # U.S.
            joins = kinds[_decode(text, later)[0]] < MARK
    elif code == _HYPHEN:
        joins = lone_letter and kind >= LETTER  # e-mail
    elif code == _UNDERSCORE:
        joins = kind >= DIGIT
    else:
        joins = kind >= LETTER and (
            code == _APOSTROPHE or code == _CURLY_APOSTROPHE or code == _ACUTE
        )
    return after * joins


@helper
def _code_end(text: Array, kinds: Array, start: int, at: int) -> int:
    """Return the position after the sign at ``at`` if it is inside a code or the like, or 0."""
    code, after = _decode(text, at)
    following = _decode(text, after)[0]
    if code == _HYPHEN or _FIRST_DASH <= code <= _LAST_DASH:  # E-7
        letters = text[start] > 57 and text[at - 1] > 57 and at - start <= _LONGEST_CODE_PREFIX
        return after * (letters and kinds[following] == DIGIT)
    if code == _MIDDLE_DOT:  # Catalan's col·legi.
        return after * (text[at - 1] | 32 == _L and following | 32 == _L)
    if code == _QUOTE or code == _GERESH or code == _GERSHAYIM:  # Hebrew's acronyms.
        return after * (_ALEF <= following <= _TAV and at - start >= 2 and text[at - 2] == 0xD7)
    return 0


@kernel
def scan_words(
    text: Array,
    kinds: Array,
    join_codes: bool,
    keep_case: bool,
    starts: Array,
    ends: Array,
    gaps: Array,
    offsets: Array,
) -> int:
    """Write each word's byte range and gap, and each document's first token; return the count.

    Kana gives its runs, and other unspaced scripts overlapping n-grams.
    Tags, URLs and e-mail addresses are passed over. Without ``keep_case``, ASCII letters are
    lowered in place, except in a short acronym among lower-case words: "IT" is not "it".
    """
    offsets[0] = 0
    at = offsets[0]  # From a literal 0, Numba would compile every helper twice.
    n_tokens, n_documents, gap = 0, 0, NEW_SENTENCE
    address = 0  # The first token that an "@" would claim for an e-mail address.
    newlines, after_lower = 0, False
    while n_documents < len(offsets) - 1:
        byte = text[at]
        if byte == _BLANK:
            at += 1
            address = n_tokens
            continue
        code, after = _decode(text, at)
        kind = kinds[code]
        if HAN <= kind <= KATAKANA:
            # Two Chinese characters are about a word, and three Thai ones about a syllable.
            window = 2 if kind == HAN else 3 if kind == SOUTHEAST_ASIAN else len(text)
            start, length, goes_on = at, 0, True
            while goes_on:
                at, length = after, length + 1
                code, after = _decode(text, at)
                goes_on = kinds[code] == kind or kinds[code] == MARK
                if length >= window or not goes_on:
                    starts[n_tokens], ends[n_tokens], gaps[n_tokens] = start, at, gap
                    start, n_tokens, gap = _decode(text, start)[1], n_tokens + 1, ADJACENT
            address, newlines, after_lower = n_tokens, 0, True
            continue
        if kind < DIGIT and not (byte == _AMPERSAND and _entity_end(text, at)):
            if byte == END:
                n_documents += 1
                offsets[n_documents] = n_tokens
                gap, after_lower = NEW_SENTENCE, False
            elif kind == SPACE:
                newlines += byte == _NEWLINE
                gap = NEW_SENTENCE if newlines > 1 else gap
            elif kind == FULL_STOP and not (byte == _DOT and _is_alphanumeric(text[after])):
                gap = NEW_SENTENCE
            elif byte != _HYPHEN or text[after] == _HYPHEN or text[after] <= _BLANK:
                gap = max(gap, PUNCTUATED)
                if byte == _LESS:
                    after = max(after, _tag_end(text, at))
                elif byte == _ESCAPE and text[after] == _BRACKET:  # A terminal's colour code.
                    after += 1
                    while 48 <= text[after] <= _SEMICOLON:
                        after += 1
                    after += _is_alphanumeric(text[after])
            if byte != _DOT and byte != _HYPHEN and byte != _PLUS:
                address = n_tokens
            at = after
            continue

        start, capitals = at, 0
        while True:
            at = _lower_case_end(text, at)
            if text[at] == _BLANK:
                break
            code, after = _decode(text, at)
            if 65 <= code <= 90:
                text[at] += 0 if keep_case else 32
                capitals += not keep_case
            elif kinds[code] < MARK:
                after = 0 if code <= _BLANK else _joined_end(text, kinds, start, at)
                if not after and join_codes and code > _BLANK:
                    after = _code_end(text, kinds, start, at)
                if not after:
                    break
            at = after

        after = 0 if text[at] <= _BLANK else _address_end(text, start, at)
        if after:
            if text[at] == _AT and address < n_tokens:
                n_tokens = address
                gap = gaps[address]
            at, gap = after, max(gap, PUNCTUATED)
            continue
        if 1 < capitals == at - start <= _LONGEST_ACRONYM and (
            after_lower
            or (text[at] == _BLANK and 97 <= text[at + 1] <= 122)
            or (text[at] == END and n_tokens == offsets[n_documents])
        ):
            for position in range(start, at):
                text[position] -= 32
        starts[n_tokens], ends[n_tokens], gaps[n_tokens] = start, at, gap
        n_tokens += 1
        gap, newlines, after_lower = ADJACENT, 0, capitals < at - start
    return n_tokens


@helper
def _digits_end(text: Array, at: int) -> int:
    while 48 <= text[at] <= 57:
        at += 1
    return at


@helper
def _is_year(text: Array, start: int, end: int) -> bool:
    return end - start == 4 and 19 <= 10 * (text[start] - 48) + text[start + 1] - 48 <= 20


@helper
def _harmless_end(text: Array, start: int) -> int:
    """Return the position after the date, range of years or short decimal here, or 0."""
    first = _digits_end(text, start)
    if not _HYPHEN <= text[first] <= _SLASH:
        return 0
    second = _digits_end(text, first + 1)
    ends_here = text[second] <= _BLANK and not (start > 0 and text[start - 1] == _PLUS)
    if text[first] == _DOT and ends_here and (text[start] != 48 or first == start + 1):
        return second if first + 1 < second <= start + 7 else 0
    if _is_year(text, start, first) and _is_year(text, first + 1, second):
        after = second + (text[second] != END)
        return 0 if 48 <= text[after] <= 57 else second
    if text[second] != text[first] or second - first > 3:
        return 0
    end = _digits_end(text, second + 1)
    year_first = _is_year(text, start, first) and end - second <= 3
    year_last = _is_year(text, second + 1, end) and first - start <= 2
    goes_on = _HYPHEN <= text[end] <= _SLASH and 48 <= text[end + 1] <= 57
    return end if (year_first or year_last) and not goes_on else 0


@helper
def _starts_domain(text: Array, at: int) -> bool:
    """Tell whether a name follows with a dot and a letter, "mail" or "[dot]"."""
    for position in range(at, at + 2 * _LONGEST_DOMAIN_LABEL):
        byte = text[position]
        if byte == END:
            return False
        if byte >= 0x80 or (load_eight(text, position) | 0x20 * _EACH) & 0xFFFFFFFF == _MAIL:
            return True
        if byte == _DOT:
            first = text[position + 1]
            if first != END and (first >= 0x80 or 97 <= first | 32 <= 122):
                return True
        elif not (_is_alphanumeric(byte) or byte == _HYPHEN or byte == _STAR):
            sign = position + (byte == _BLANK)
            opens = text[sign] == _PARENTHESIS or text[sign] == _BRACKET
            return opens and text[sign + 1] | 32 == 100 and text[sign + 2] | 32 == 111
    return False


@helper
def _parts_groups(byte: int) -> bool:
    """Tell whether a character that starts with this byte can stand inside a phone number."""
    bracket = byte == _PARENTHESIS or byte == _PARENTHESIS + 1 or byte == _BRACKET or byte == 93
    return bracket or byte == _BLANK or _HYPHEN <= byte <= _SLASH or byte >= 0x80


@helper
def _is_at_sign(text: Array, at: int, code: int) -> bool:
    """Tell whether an address's "@" starts here, perhaps as "%40", "&#64;" or "[at]"."""
    if code == _AT or code == _FULL_WIDTH_AT:
        after = domain = _decode(text, at)[1]
        while domain < after + 2 and text[domain] <= _BLANK:
            domain += 1
        after_name = at > 0 and text[at - 1] > _BLANK and text[at - 1] != END
        return (after_name or domain > after) and _starts_domain(text, domain)
    if code == _PERCENT:
        return text[at + 1] == 52 and text[at + 2] == 48
    if code == _AMPERSAND:
        end = _entity_end(text, at)
        return end > 0 and (text[end - 2] == 52 or text[end - 3] == 52)
    opens = code == _PARENTHESIS or code == _BRACKET
    spelled = opens and text[at + 1] | 32 == 97 and text[at + 2] | 32 == 116
    return spelled and text[at + 3] > _BLANK and not _is_alphanumeric(text[at + 3])


@helper
def _bytes_equal(eight: int, byte: int) -> int:
    """Set the high bit of the first of eight bytes that equals this one, and of none before it."""
    differences = eight ^ byte * _EACH
    return (differences - _EACH) & ~differences


@helper
def _next_sign(text: Array, at: int) -> int:
    """Pass over the ASCII that can start neither a number nor an "@", eight bytes at a time."""
    while True:
        eight = load_eight(text, at)
        found = eight | _bytes_equal(eight & ~(0x0F * _EACH), 48) | _bytes_equal(eight, _AT)
        found |= _bytes_equal(eight, _PARENTHESIS) | _bytes_equal(eight, _BRACKET)
        found |= _bytes_equal(eight, _PERCENT) | _bytes_equal(eight, _AMPERSAND)
        if found & _HIGH_BITS:
            return at + (trailing_zeros(found & _HIGH_BITS) >> 3)
        at += 8


@helper
def _follows_stars(text: Array, start: int) -> bool:
    """Tell whether digits follow what may hide others: "**", "xx" or two bullets."""
    last = start - 1 - (start > 0 and (text[start - 1] == _BLANK or text[start - 1] == _HYPHEN))
    if last < 1:
        return False
    if text[last] == _STAR or text[last] | 32 == _X:
        return text[last - 1] == text[last]
    return last >= 5 and text[last - 2] == text[last - 5] == 0xE2 and text[last - 3] == text[last]


@helper
def _follows_word(text: Array, start: int) -> bool:
    """Tell whether a letter may stand among the four bytes before a position."""
    at = max(0, start - 4)
    while at < start and text[at] < 65:
        at += 1
    return at < start


@helper
def _run_end(text: Array, kinds: Array, start: int) -> tuple[int, int, int]:
    """Read groups of digits; return their end, their digits, and the most without a break."""
    at, end, digits, unbroken, most, group, separators = start, start, 0, 0, 0, 0, 0
    while text[at] != END and separators <= _LONGEST_SEPARATOR:
        code, after = _decode(text, at)
        if kinds[code] == DIGIT:
            in_column = separators > 0 and (not unbroken or text[at - 1] == text[at - 2] == _BLANK)
            if in_column and _harmless_end(text, at):
                break
            group = 1 if separators else group + 1
            end, digits, unbroken, separators = after, digits + 1, unbroken + 1, 0
            most = max(most, unbroken)
        elif kinds[code] >= HAN and code != _LONG_VOWEL and code != _HALF_WIDTH_LONG_VOWEL:
            break
        else:
            separators += 1
            wide = separators > 2 and text[at] == text[at - 1] == text[at - 2] == _BLANK
            if load_eight(text, at) & 0xFFFFFFFFFFFF == _NBSP:
                after, unbroken = at + 6, 0
            elif load_eight(text, at) & 0xFFFFFF == _PERCENT_20:
                after, unbroken = at + 3, 0
            elif code == _AT or code == _PERCENT or code == _AMPERSAND or code == _FULL_WIDTH_AT:
                break
            elif wide or not _parts_groups(text[at]):
                breaks = code == _NEWLINE or code == _RETURN or code == _TAB or code == _GREATER
                breaks |= code == _UNDERSCORE or code == _PLUS or (code == _COMMA and group == 2)
                if group != 4 and not breaks:  # Any sign can part a card's groups of four.
                    break
                unbroken = 0
        at = after
    return end, digits, most


@kernel
def find_suspects(
    text: Array, kinds: Array, size: int, min_digits: int, starts: Array, ends: Array
) -> int:
    """Write the byte ranges in ``text[:size]`` that may be private; return their number.

    They are runs of more than ``min_digits`` digits with only separators between them, or of just
    so many after a word; digits after stars; and an empty range at each "@". This is a filter:
    `text.masking` judges what it lets through.
    """
    starts[0] = 0
    at = starts[0]  # From a literal 0, Numba would compile every helper twice.
    n_found = 0
    while at < size:
        at = _next_sign(text, at)
        code, after = _decode(text, at)
        if kinds[code] == DIGIT:
            after = _harmless_end(text, at)
            if not after:
                after, digits, unbroken = _run_end(text, kinds, at)
                if (
                    unbroken > min_digits
                    or digits >= _MIN_DIGITS_BROKEN
                    or (unbroken >= min_digits and _follows_word(text, at))
                    or (digits >= 3 and _follows_stars(text, at))
                ):
                    starts[n_found], ends[n_found] = at, after
                    n_found += 1
        elif kinds[code] == OTHER and _is_at_sign(text, at, code):
            starts[n_found], ends[n_found] = at, at
            n_found += 1
        at = after
    return n_found
