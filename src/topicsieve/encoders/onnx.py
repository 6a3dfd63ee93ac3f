"""Running a sentence encoder's ONNX weights, which needs no PyTorch."""

import json
import os
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.preprocessing import normalize

from topicsieve.arrays import Floats, Ints
from topicsieve.encoders.base import MAX_TOKENS, Encoder, OnProgress
from topicsieve.errors import InputError
from topicsieve.kernels.threads import thread_map

# Where a model's folder may have its weights, the fastest first.
WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
TOKENIZER, POOLING, MODULES = "tokenizer.json", "1_Pooling/config.json", "modules.json"
# Tokens in one run of the network. Larger batches are no faster, and 8-bit activations share one
# scale within a batch, so they are less exact.
_BATCH_TOKENS = 256
# Characters that are tokenised for each token wanted, so that a long text is not tokenised whole.
_CHARACTERS_PER_TOKEN = 12

TokenIds = tuple[int, ...]


def onnx_weights(folder: Path) -> Path | None:
    """Return a folder's ONNX weights, or None unless they, a tokenizer and pooling are all of it.

    Some sentence-transformers models end in a dense layer, which their ONNX file lacks.
    """
    steps = {step["type"].rpartition(".")[2] for step in _read_json(folder / MODULES) or ()}
    if steps - {"Transformer", "Pooling", "Normalize"} or not (folder / TOKENIZER).is_file():
        return None
    return next((folder / name for name in WEIGHTS if (folder / name).is_file()), None)


class OnnxEncoder(Encoder):
    """A transformer, with the mean of its token vectors or, if its folder says so, the first.

    Parameters
    ----------
    folder : Path
        The model's files, laid out as on the Hugging Face hub.
    name : str
    n_jobs : int or None
        Threads. Each runs whole batches, so their number changes no bit.
    """

    def __init__(self, folder: Path, name: str, n_jobs: int | None = None) -> None:
        self.name, self.n_jobs = name, n_jobs
        try:
            pooling = _read_json(folder / POOLING) or {}
            self._tokenizer = _open_tokenizer(folder / TOKENIZER)
            self._session = _open_session(onnx_weights(folder))
        except Exception as error:  # Both libraries raise plain Exceptions for a damaged file.
            raise InputError(
                f"The encoder in {folder} cannot be opened ({error}); download it again."
            ) from error
        self._first_token = (
            pooling.get("pooling_mode_cls_token") or pooling.get("pooling_mode") == "cls"
        )

    def count_tokens(self, texts: Sequence[str], max_tokens: int = MAX_TOKENS) -> Ints:
        return np.array([len(ids) for ids in self._tokenise(texts, max_tokens)], np.int64)

    def encode(
        self,
        texts: Sequence[str],
        max_tokens: int = MAX_TOKENS,
        on_progress: OnProgress = lambda n_tokens: None,
    ) -> Floats:
        def run(batch: list[TokenIds]) -> Floats:
            vectors = self._run(np.array(batch, np.int64))
            on_progress(len(batch) * len(batch[0]))
            return vectors

        tokenised = self._tokenise(texts, max_tokens)
        # Sorting makes the batches depend on what the texts say, and not on their order.
        distinct = sorted(set(tokenised), key=lambda ids: (len(ids), ids))
        vectors = np.vstack(thread_map(run, _batches(distinct), self.n_jobs))
        rows = {ids: row for row, ids in enumerate(distinct)}
        return normalize(vectors)[[rows[ids] for ids in tokenised]]

    def _tokenise(self, texts: Sequence[str], max_tokens: int) -> list[TokenIds]:
        """Return each text's token ids. A text that is cut keeps its closing special token."""
        starts = (text[: max_tokens * _CHARACTERS_PER_TOKEN] for text in texts)
        whole = (self._tokenizer.encode(start).ids for start in starts)
        return [(*ids[:-1][: max_tokens - 1], *ids[-1:]) for ids in whole]

    def _run(self, ids: Ints) -> Floats:
        """Return a vector for each row of token ids. The rows have one length, and no padding."""
        given = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        inputs = {entry.name: given[entry.name] for entry in self._session.get_inputs()}
        tokens = self._session.run(None, inputs)[0].astype(np.float32, copy=False)
        return tokens[:, 0] if self._first_token else tokens.mean(axis=1)


def _batches(tokenised: list[TokenIds]) -> Iterator[list[TokenIds]]:
    """Cut texts that are sorted by length into batches of one length each."""
    for length, group in groupby(tokenised, len):
        rows, size = list(group), max(1, _BATCH_TOKENS // length)
        yield from (rows[first : first + size] for first in range(0, len(rows), size))


def _read_json(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.is_file() else None


def _open_tokenizer(path: Path) -> Any:
    from tokenizers import Tokenizer

    settings = _read_json(path) | {"padding": None, "truncation": None}
    tokenizer: Any = Tokenizer.from_str(json.dumps(settings))
    # tokenizers 1.0 has this further step, and transformers still asks for an earlier version.
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


def _open_session(weights: Path | None) -> Any:
    # ONNX Runtime reports its use to Microsoft unless this is set before it is imported.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # For builds on Windows that ignore the variable.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3  # Errors only.
    return onnxruntime.InferenceSession(str(weights), options, ["CPUExecutionProvider"])
