"""Words in scripts that are written without spaces."""

import re

_HAN = "\u3005\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_HIRAGANA = "\u3041-\u309f"
_KATAKANA = "\u30a1-\u30ff"
_SOUTHEAST_ASIAN = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese, Khmer
_ALL = _HAN + _HIRAGANA + _KATAKANA + _SOUTHEAST_ASIAN

UNSPACED = re.compile(f"[{_ALL}]")
_RUNS = re.compile(
    f"([{_HAN}]+)|([{_HIRAGANA}]+)|([{_SOUTHEAST_ASIAN}]+)|([{_KATAKANA}]+|[^{_ALL}]+)"
)
# Chinese particles, which end a word and would otherwise pair with every neighbour.
_PARTICLES = re.compile("(?<![目标標])的|[吗嗎呢吧啊]|(?<![为為除终終完])了(?![解承])")
_JAPANESE_NEGATION = re.compile("ない|なかっ|なくて|ません")

# About one syllable of Thai, vowel signs included.
_SYLLABLE = 3


def segment(token: str) -> list[str]:
    """Cut any unspaced script in a token into words or n-grams."""
    words = []
    for han, hiragana, southeast_asian, other in _RUNS.findall(token):
        if han:
            words += [gram for run in _PARTICLES.split(han) if run for gram in _ngrams(run, 2)]
        elif hiragana:  # Endings and particles: Japanese writes its subjects in the other scripts.
            words += ["ない"] if _JAPANESE_NEGATION.search(hiragana) else []
        elif southeast_asian:
            words += _ngrams(southeast_asian, _SYLLABLE)
        else:
            words.append(other)
    return words


def _ngrams(run: str, size: int) -> list[str]:
    return [run[start : start + size] for start in range(max(1, len(run) - size + 1))]
