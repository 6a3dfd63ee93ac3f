"""Vowpal Wabbit, as BigARTM reads it: ``title token token:weight |modality token ...``."""

from collections.abc import Iterator

import numpy as np

from topicsieve.corpus.documents import BareCorpus
from topicsieve.corpus.readers.fields import Fields
from topicsieve.corpus.readers.files import InputFile
from topicsieve.corpus.readers.keys import check_names
from topicsieve.corpus.readers.request import Request
from topicsieve.corpus.scanning import number_ranges
from topicsieve.corpus.tokens import Tokens

DEFAULT_CLASS = "@default_class"

_BAR = ord("|")


def read_vowpal(file: InputFile, request: Request) -> Iterator[BareCorpus]:
    """Yield blocks of documents, each with the modalities met so far."""
    names: dict[str, None] = {}
    for first, lines in file.line_blocks(request.rows):
        fields = Fields.split(file.name, first, "".join(lines))
        if len(fields.starts):
            titles, content = _parse(fields, file.name)
            names |= dict.fromkeys(content)
            check_names(names, file.name, "modalities")
            empty = Tokens.empty(len(titles))
            content = {name: content.get(name, empty) for name in names or [DEFAULT_CLASS]}
            yield BareCorpus.of_tokens(content, "tokens", ids=titles)


def _parse(fields: Fields, source: str) -> tuple[list[str], dict[str, Tokens]]:
    text, starts, colons, ends = fields.text, fields.starts, fields.colons, fields.ends
    offsets = fields.line_offsets
    titles, is_bar = offsets[:-1], text[starts] == _BAR
    bars = np.flatnonzero(is_bar)
    fields.refuse(
        text[starts[bars] + 1] == _BAR,
        bars,
        'transactions ("||") are not supported; list their tokens under plain modalities',
    )
    fields.refuse(is_bar[titles], titles, "a line must start with its document's title")

    # Each title opens the default modality, and each bar the one that it names.
    written = number_ranges(text, starts[bars], ends[bars])
    spelled = [name[1:] or DEFAULT_CLASS for name in written.words()]
    check_names(dict.fromkeys(spelled), source, "modalities")
    names = list(dict.fromkeys([DEFAULT_CLASS, *spelled]))
    opened = np.full(len(starts), -1, np.int32)
    opened[titles] = 0
    opened[bars] = np.array([names.index(name) for name in spelled], np.int32)[written.ids]
    switches = np.flatnonzero(opened >= 0)
    modality = opened[switches].repeat(np.diff(switches, append=len(starts)))
    modality[switches] = -1

    content = {}
    for number, name in enumerate(names):
        own = np.flatnonzero(modality == number)
        if not len(own):
            continue
        weights = None
        if len(weighted := np.flatnonzero(colons[own] < ends[own])):
            marked = own[weighted]
            fields.refuse(
                colons[marked] == starts[marked], marked, "a token cannot start with a colon"
            )
            weights = np.ones(len(own))
            weights[weighted] = fields.numbers(colons[marked] + 1, ends[marked])
            fields.check_counts(weights, own)
            above_zero = weights.astype(np.float32) > 0
            own, weights = own[above_zero], weights[above_zero]
        types = number_ranges(text, starts[own], colons[own])
        content[name] = Tokens.from_ids(
            types.words(), types.ids, own.searchsorted(offsets), weights
        )
    return [fields.spelling(title) for title in titles.tolist()], content
