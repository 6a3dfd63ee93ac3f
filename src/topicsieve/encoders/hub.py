"""Getting an encoder's files from the Hugging Face hub, once. No text is ever sent there."""

import sys
from http import HTTPStatus
from pathlib import Path

from huggingface_hub import (
    get_hf_file_metadata,
    hf_hub_download,
    hf_hub_url,
    try_to_load_from_cache,
)
from huggingface_hub.errors import HfHubHTTPError, RepositoryNotFoundError, RevisionNotFoundError

from topicsieve.encoders.onnx import MODULES, POOLING, TOKENIZER, WEIGHTS

# Seconds to wait for the hub's first answer. A download's own wait can be minutes.
_TIMEOUT = 4


def cached_folder(name: str, revision: str | None) -> Path | None:
    """Return the folder of a model whose ONNX weights were downloaded before, with no request."""
    for weights in WEIGHTS:
        if isinstance(path := try_to_load_from_cache(name, weights, revision=revision), str):
            return _folder_of(path, weights)
    return None


def download(name: str, revision: str | None) -> Path | None:
    """Download a model's ONNX weights and return their folder, or None if it has none.

    The errors of huggingface_hub and of its HTTP client are passed on.
    """
    for weights in WEIGHTS:
        if (size := _size_of(name, weights, revision)) is None:
            continue
        print(
            f"Downloading the encoder {name} ({size / 1e6:.0f} MB) from huggingface.co, once. "
            "Your texts stay on this machine.",
            file=sys.stderr,
        )
        # The weights come last, so that `cached_folder` finds only a whole model.
        for small in (TOKENIZER, POOLING, MODULES):
            if _size_of(name, small, revision) is not None:
                hf_hub_download(name, small, revision=revision)
        return _folder_of(hf_hub_download(name, weights, revision=revision), weights)
    return None


def _size_of(name: str, file: str, revision: str | None) -> int | None:
    """Return the bytes of a model's file, or None if the model has no such file."""
    try:
        url = hf_hub_url(name, file, revision=revision)
        return get_hf_file_metadata(url, timeout=_TIMEOUT).size or 0
    except (RepositoryNotFoundError, RevisionNotFoundError):
        raise
    except HfHubHTTPError as error:
        if error.response.status_code == HTTPStatus.NOT_FOUND:
            return None
        raise


def _folder_of(path: str, name: str) -> Path:
    return Path(path).parents[name.count("/")]
