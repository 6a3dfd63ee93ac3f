"""Scripts that are written without spaces, which the scanner cuts into runs or n-grams."""

import re

from topicsieve.kernels import scan

# The first and last code point of each block.
BLOCKS = {
    scan.HAN: [(0x3005, 0x3007), (0x3400, 0x4DBF), (0x4E00, 0x9FFF), (0xF900, 0xFAFF),
               (0x20000, 0x3FFFF)],
    scan.HIRAGANA: [(0x3041, 0x3096), (0x309D, 0x309F)],
    scan.KATAKANA: [(0x30A1, 0x30FA), (0x30FC, 0x30FF), (0xFF66, 0xFF9F)],
    # Thai and Lao, Burmese, Khmer; without their digits and punctuation.
    scan.SOUTHEAST_ASIAN: [(0x0E01, 0x0E3A), (0x0E40, 0x0E4E), (0x0E81, 0x0ECE), (0x1000, 0x103F),
                           (0x1780, 0x17D3)],
}  # fmt: skip

UNSPACED = re.compile(
    "[" + "".join(f"{chr(a)}-{chr(b)}" for blocks in BLOCKS.values() for a, b in blocks) + "]"
)

# Chinese particles would pair with every neighbour, and hiragana writes endings and particles.
PARTICLES = "的了吗嗎呢吧啊"
GRAMMAR = re.compile(f"[{PARTICLES}\u3041-\u3096]")
_WORDS_WITH_PARTICLES = {
    "目的",
    "标的",
    "標的",
    "的士",
    "了解",
    "酒吧",
    "网吧",
    "網吧",
    "終了",
    "完了",
}
_JAPANESE_NEGATION = re.compile("ない|なかっ|なくて|ません")


def without_grammar(token: str) -> str:
    """Return what is left of a token that ``GRAMMAR`` finds something in, which may be nothing."""
    if "\u3041" <= token[0] <= "\u309f":
        return "ない" if _JAPANESE_NEGATION.search(token) else ""
    return token if token in _WORDS_WITH_PARTICLES else token.strip(PARTICLES)
