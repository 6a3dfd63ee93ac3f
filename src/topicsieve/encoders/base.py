"""What the rest of the package asks of a sentence encoder, and the adapter for a user's own."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np
from sklearn.preprocessing import normalize

from topicsieve.arrays import Floats, Ints
from topicsieve.errors import InputError

# Tokens read from the start of a text. MiniLM was trained on texts of this length.
MAX_TOKENS = 128
# A rough figure for English, by which texts are measured where the tokenizer is not ours to call.
_CHARACTERS_PER_TOKEN = 4.5
# Texts handed to a user's encoder in one call, and so between two steps of the progress bar.
_TEXTS_PER_CALL = 256

# Called with the number of tokens that have just been read.
OnProgress = Callable[[int], None]


@runtime_checkable
class SupportsEncode(Protocol):
    """A user's own encoder, such as a ``SentenceTransformer``."""

    def encode(self, texts: list[str], /) -> Any:
        """Return an array of shape (n_texts, n_dimensions)."""


class Encoder(ABC):
    """A sentence encoder that is ready to use. `load_encoder` makes one.

    Attributes
    ----------
    name : str
        What the methods record calls it. It holds no path.
    """

    name: str

    @abstractmethod
    def count_tokens(self, texts: Sequence[str], max_tokens: int = MAX_TOKENS) -> Ints:
        """Return the tokens that `encode` would read of each text, to which its time is in step."""

    @abstractmethod
    def encode(
        self,
        texts: Sequence[str],
        max_tokens: int = MAX_TOKENS,
        on_progress: OnProgress = lambda n_tokens: None,
    ) -> Floats:
        """Encode the first ``max_tokens`` tokens of one text or more.

        Returns
        -------
        ndarray of shape (n_texts, n_dimensions)
            Float32 rows of unit length. They do not depend on the order of the texts or on the
            number of threads. With 8-bit weights they depend a little on the other texts.
        """


class ObjectEncoder(Encoder):
    """Any object with a method ``encode(texts)``, whose results are checked."""

    def __init__(self, model: SupportsEncode, name: str | None = None) -> None:
        self.model, self.name = model, name or type(model).__name__

    def count_tokens(self, texts: Sequence[str], max_tokens: int = MAX_TOKENS) -> Ints:
        estimates = np.ceil(np.array([len(text) for text in texts]) / _CHARACTERS_PER_TOKEN)
        return np.clip(estimates, 1, max_tokens).astype(np.int64)

    def encode(
        self,
        texts: Sequence[str],
        max_tokens: int = MAX_TOKENS,
        on_progress: OnProgress = lambda n_tokens: None,
    ) -> Floats:
        starts = [text[: int(max_tokens * _CHARACTERS_PER_TOKEN)] for text in texts]
        distinct = sorted(set(starts), key=lambda text: (len(text), text))
        parts = []
        for first in range(0, len(distinct), _TEXTS_PER_CALL):
            batch = distinct[first : first + _TEXTS_PER_CALL]
            parts.append(self._checked(self.model.encode(batch), len(batch)))
            on_progress(int(self.count_tokens(batch, max_tokens).sum()))
        rows = {text: row for row, text in enumerate(distinct)}
        return normalize(np.vstack(parts))[[rows[text] for text in starts]]

    def _checked(self, result: Any, n_texts: int) -> Floats:
        problem = InputError(
            f"The encoder {self.name} must return a row of finite numbers for each text; check "
            "its encode method."
        )
        try:
            vectors = np.asarray(result, np.float32)
        except (TypeError, ValueError) as error:
            raise problem from error
        has_rows = vectors.ndim == 2 and len(vectors) == n_texts and vectors.size
        if not (has_rows and np.isfinite(vectors).all()):
            raise problem
        return vectors
