"""Dense features from a sentence encoder.

A collection that the encoder can read within its budget is classified by the encoder itself. For a
larger one it teaches a table of word vectors, which is less accurate but costs no time to apply.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from topicsieve.arrays import Array, Counts, Floats
from topicsieve.classification.terms import TermFeatures
from topicsieve.classification.word_vectors import WordVectorFeatures
from topicsieve.correlations.vectors import centred_rows
from topicsieve.encoders import Encoder, load_encoder
from topicsieve.encoders.loading import DEFAULT_NAME, DEFAULT_REVISION
from topicsieve.encoders.onnx import OnnxEncoder, onnx_weights
from topicsieve.errors import InputError
from topicsieve.kernels.threads import thread_map
from topicsieve.progress import progress_bar
from topicsieve.storage.checks import require, require_array, require_number
from topicsieve.storage.schema import Schema, Storable
from topicsieve.themes.teacher import read_within_budget

# The tokens that an encoder reads by default: under a minute of MiniLM on two cores.
ENCODER_BUDGET = 500_000
# The lengths to which texts may be cut, so that all of them fit the budget.
_OPENING_TOKENS = (128, 96, 64, 48, 32)
# The texts whose tokens are counted to choose among those.
_N_MEASURED = 500
# An encoder is recognised by its vector of this text. Other CPUs, and other precisions of the same
# weights, stay within this distance; another model's vector is about 1.4 away.
_PROBE, _SAME_DISTANCE = "The parcel came late, and nobody answered my questions.", 0.35


@dataclass(frozen=True)
class EncodedTexts(Storable):
    """What a classifier keeps of the encoder that it predicts with.

    Attributes
    ----------
    name : str
    source : str or None
        "auto", a name on the hub or a folder, or None for a user's object.
    max_tokens : int
        How much of each text is read.
    probe : ndarray of shape (n_dimensions,)
        The encoder's vector of a fixed sentence.
    centre : ndarray of shape (n_dimensions,)
        The mean vector of the labelled documents, which is subtracted.
    """

    _schema = Schema("encoded_texts", arguments=("name", "source", "max_tokens", "probe", "centre"))

    name: str
    source: str | None
    max_tokens: int
    probe: Floats
    centre: Floats

    @classmethod
    def fit_transform(
        cls, encoder: Encoder, setting: Any, texts: pl.Series, max_tokens: int, *, verbose: bool
    ) -> tuple[Self, Floats]:
        """Encode the labelled texts. ``setting`` is what the user named the ``encoder`` by."""
        (probe,) = encoder.encode([_PROBE])
        vectors = encode_each(encoder, texts.to_list(), max_tokens, len(probe), verbose=verbose)
        source = fspath(setting) if isinstance(setting, str | PathLike) else None
        centre = vectors.mean(axis=0)
        return cls(encoder.name, source, max_tokens, probe, centre), centred_rows(vectors, centre)

    def transform(self, encoder: Encoder, texts: Sequence[str | None]) -> Floats:
        """Return a vector of unit length for each text, or zeros if it has no letter or digit."""
        vectors = encode_each(encoder, texts, self.max_tokens, len(self.centre))
        return centred_rows(vectors, self.centre)

    def label_vectors(self, encoder: Encoder, classes: Array) -> Floats | None:
        """Return the vectors of the labels themselves, or None if they are numbers."""
        names = [re.sub(r"_+|(?<=[a-z])(?=[A-Z])", " ", str(name)) for name in classes]
        if classes.dtype.kind != "U" or not any(map(str.isalpha, "".join(names))):
            return None
        vectors = encode_each(encoder, names, self.max_tokens, len(self.centre))
        return centred_rows(vectors, vectors.mean(axis=0))

    def open(self, setting: Any, n_jobs: int | None) -> Encoder:
        """Return the encoder that the user names, which must be the fit's.

        With None, open the fit's own. A file may name anything, so that is done only for ONNX
        weights on this machine, which need no request and run no code.
        """
        if setting is None and self.source is not None and _is_local_onnx(self.source):
            setting = self.source
        if (encoder := load_encoder(setting, n_jobs=n_jobs)) is None:
            remedy = "the object again: topicsieve.load(path, encoder=...)"
            if self.source is not None:
                remedy = f'it: topicsieve.load(path, encoder="{self.source}"), or --encoder'
            raise InputError(
                f"This classifier predicts with the encoder {self.name}, which is not at hand, and "
                f"is never fetched unless you ask. Name {remedy}."
            )
        (probe,) = encoder.encode([_PROBE])
        if probe.shape != self.probe.shape or np.linalg.norm(probe - self.probe) > _SAME_DISTANCE:
            raise InputError(
                f"This classifier was fitted with the encoder {self.name}, and {encoder.name} "
                "gives other vectors; name the same one, or fit again."
            )
        return encoder

    def _check_stored(self) -> None:
        is_named = isinstance(self.name, str) and isinstance(self.source, str | None)
        require(is_named and isinstance(self.max_tokens, int), "its encoder is damaged")
        require_number(self.max_tokens, "encoder's tokens", least=2, most=_OPENING_TOKENS[0])
        require_array(self.centre, "encoder's vectors", np.float32, (None,))
        require_array(self.probe, "encoder's vectors", np.float32, self.centre.shape)


def affordable_tokens(encoder: Encoder, texts: pl.Series, budget: int) -> int | None:
    """Return how many tokens of each text fit the budget, or None if too few do."""
    sample = texts.gather_every(1 + len(texts) // _N_MEASURED).fill_null("").to_list()
    lengths = encoder.count_tokens(sample, _OPENING_TOKENS[0])
    fitting = (n for n in _OPENING_TOKENS if np.minimum(lengths, n).mean() * len(texts) <= budget)
    return next(fitting, None)


def teach_words(
    encoder: Encoder,
    texts: pl.Series,
    terms: TermFeatures,
    table: Counts,
    budget: int,
    *,
    verbose: bool,
) -> WordVectorFeatures:
    """Encode as many texts as the budget allows, and learn vectors for the stems from them."""
    encoded = read_within_budget(
        encoder,
        table[:, : terms.first_stem],
        lambda rows: texts.gather(rows).fill_null("").to_list(),
        budget,
        verbose=verbose,
    )
    return WordVectorFeatures.from_encoder(terms, table, encoded)


def encode_each(
    encoder: Encoder,
    texts: Sequence[str | None],
    max_tokens: int,
    width: int,
    *,
    verbose: bool = False,
) -> Floats:
    """Encode each distinct text by itself. One without a letter or digit gets zeros.

    In a batch, 8-bit activations share their scale, so a label would depend on the other texts.
    """
    distinct = [text for text in dict.fromkeys(texts) if text and re.search(r"[^\W_]", text)]
    # A user's own encoder need not be safe in threads.
    n_jobs = encoder.n_jobs if isinstance(encoder, OnnxEncoder) else 1
    with progress_bar(f"Reading with {encoder.name}", len(distinct), show=verbose) as advance:

        def encode(text: str) -> Floats:
            advance("")
            return encoder.encode([text], max_tokens)[0]

        found: dict[str | None, Floats] = {}
        found.update(zip(distinct, thread_map(encode, distinct, n_jobs), strict=True))
    nothing = np.zeros(width, np.float32)
    return np.array([found.get(text, nothing) for text in texts], np.float32).reshape(-1, width)


def _is_local_onnx(source: str) -> bool:
    from topicsieve.encoders.hub import cached_folder

    default = f"{DEFAULT_NAME}@{DEFAULT_REVISION}"
    name, _, revision = (default if source == "auto" else source).partition("@")
    try:
        is_folder = source != "auto" and Path(source).expanduser().is_dir()
        folder = Path(source).expanduser() if is_folder else cached_folder(name, revision or None)
    except (ValueError, OSError, RuntimeError):  # It is neither a path nor a name on the hub.
        return False
    return folder is not None and onnx_weights(folder) is not None
