"""The vocabulary file that lies beside a file of numbered words."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from topicsieve.errors import InputError
from topicsieve.readers.files import InputFile

# BigARTM's name for the modality of tokens that name none.
DEFAULT_CLASS = "@default_class"

_DICTIONARY_LINE = re.compile(r"([0-9]{1,18})\t([^\t]+)\t[0-9]+")


class Vocabulary(NamedTuple):
    """A file's name, its words in order, and each modality's positions if it has several."""

    name: str
    words: list[str]
    modalities: dict[str, list[int]]

    def first(self, n_words: int) -> "Vocabulary":
        """Return the vocabulary without the words from this position on."""
        modalities = {
            name: [position for position in positions if position < n_words]
            for name, positions in self.modalities.items()
            if positions[0] < n_words
        }
        return Vocabulary(self.name, self.words[:n_words], modalities)


def find_vocabulary(file: InputFile, form: str) -> Vocabulary | None:
    """Return the stated vocabulary, or the one under a usual name beside the file, or None."""
    if file.options.vocabulary is not None:
        path = Path(file.options.vocabulary)
        return _parse(path.name, _lines(path, file), form)
    for path, sure in _neighbours(file.path):
        if path != file.path and path.is_file():
            if not sure:
                with path.open("rb") as stream:
                    if not re.match(rb"(\d+\r?\n)?\d+\t", stream.read(50)):
                        continue
            return _parse(path.name, _lines(path, file), form)
    return None


def _neighbours(path: Path) -> Iterator[tuple[Path, bool]]:
    """Yield the usual names, and whether the name alone shows a file to be a vocabulary."""
    if str(path) == "-":
        return
    name = re.sub(r"\.(gz|bz2|xz)$", "", path.name)
    stem = Path(name).stem
    if "docword" in name:
        yield path.with_name(name.replace("docword", "vocab")), True
        yield path.with_name(path.name.replace("docword", "vocab")), True
    for other in (f"{name}.vocab", f"{stem}.vocab", f"vocab.{stem}.txt"):
        yield path.with_name(other), True
    yield path.with_name(f"{stem}.txt"), False
    yield path.with_name("vocab.txt"), True


def _lines(path: Path, counts: InputFile) -> list[str]:
    file = InputFile(path, counts.options, counts.sandbox)
    file.report_guess()
    return [line.strip() for line in file.whole_text().rstrip().split("\n")]


def _parse(name: str, lines: list[str], form: str) -> Vocabulary:
    """Read one word a line, with a modality after it in UCI, or gensim's id, word and frequency."""
    entries = [_DICTIONARY_LINE.fullmatch(line) for line in lines[lines[0].isdigit() :]]
    if entries and all(entries):
        by_number = {int(entry[1]): entry[2] for entry in entries if entry}
        lines = [by_number.get(number, "") for number in range(len(entries))]
    elif form == "uci" and any(len(line.split()) == 2 for line in lines):
        pairs = [
            line.split() if len(line.split()) == 2 else [line, DEFAULT_CLASS] for line in lines
        ]
        _check(name, [" ".join(pair) if pair[0] else "" for pair in pairs])
        modalities: dict[str, list[int]] = {DEFAULT_CLASS: []}
        for position, (_, modality) in enumerate(pairs):
            modalities.setdefault(modality, []).append(position)
        used = {modality: positions for modality, positions in modalities.items() if positions}
        return Vocabulary(name, [word for word, _ in pairs], used)
    _check(name, lines)
    return Vocabulary(name, lines, {})


def _check(name: str, words: list[str]) -> None:
    seen = set()
    for number, word in enumerate(words, 1):
        if not word or word in seen:
            problem = f'repeats "{word}"' if word else "has no word"
            raise InputError(f"Line {number} of {name} {problem}; each number needs its own word.")
        seen.add(word)
