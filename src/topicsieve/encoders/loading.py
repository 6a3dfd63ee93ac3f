"""From the ``encoder`` setting to an `Encoder`."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from topicsieve.encoders.base import Encoder, ObjectEncoder, SupportsEncode
from topicsieve.encoders.onnx import OnnxEncoder, onnx_weights
from topicsieve.errors import InputError, import_extra, warn

# all-MiniLM-L6-v2 with 8-bit weights. The revision is pinned, so that results stay the same.
DEFAULT_NAME = "Xenova/all-MiniLM-L6-v2"
DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
# What `fit` suggests for other languages. It helps in Spanish, Turkish and Japanese, and harms in
# Korean. It needs PyTorch, so it is no default.
MULTILINGUAL_NAME = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def load_encoder(
    encoder: str | PathLike[str] | SupportsEncode | None,
    languages: Sequence[str] = ("en",),
    n_jobs: int | None = None,
) -> Encoder | None:
    """Return the encoder that a setting names, or None to go on with words alone.

    Parameters
    ----------
    encoder : None, "auto", str, path or object
        "auto" is the default encoder for English, and none for other languages. If it cannot be
        had, there is a warning. A string is a folder if there is one, or else a name on the Hugging
        Face hub, with "@revision" after it if you wish. An object needs ``encode(texts)``.
    languages : sequence of str, default ("en",)
        The texts' languages, the main one first.
    n_jobs : int, optional
        Threads; all cores by default.
    """
    if encoder is None or isinstance(encoder, Encoder):
        return encoder
    if not isinstance(encoder, str | PathLike):
        return ObjectEncoder(encoder)
    if encoder == "auto":
        return _default(n_jobs) if list(languages[:1]) == ["en"] else None
    if (folder := Path(encoder).expanduser()).is_dir():
        return _from_folder(folder, folder.resolve().name, n_jobs)
    name, _, revision = str(encoder).partition("@")
    return _from_hub(name, revision or None, n_jobs)


def is_on_this_machine(encoder: str) -> bool:
    """Tell whether "auto", a name on the hub or a folder can be loaded with no download."""
    if Path(encoder).expanduser().is_dir():
        return True
    from huggingface_hub import try_to_load_from_cache

    default = f"{DEFAULT_NAME}@{DEFAULT_REVISION}"
    name, _, revision = (default if encoder == "auto" else encoder).partition("@")
    try:
        return any(
            isinstance(try_to_load_from_cache(name, file, revision=revision or None), str)
            for file in ("tokenizer.json", "modules.json", "config.json")
        )
    except ValueError:  # The path of a folder that has gone is no name on the hub.
        return False


def _default(n_jobs: int | None) -> Encoder | None:
    try:
        return _from_hub(DEFAULT_NAME, DEFAULT_REVISION, n_jobs)
    except InputError as error:
        warn(f"The topics come from words alone. {error}")
        return None


def _from_hub(name: str, revision: str | None, n_jobs: int | None) -> Encoder:
    # huggingface_hub is slow to import, and a folder does not need it.
    from topicsieve.encoders.hub import cached_folder, download

    try:
        folder = cached_folder(name, revision) or download(name, revision)
    except Exception as error:  # The HTTP client, and so its errors, differ between versions.
        raise InputError(
            f"The encoder {name} is no folder, and could not be had from huggingface.co "
            f"({type(error).__name__}); check its name and the connection, or name a folder that "
            "holds it."
        ) from error
    if folder is None or onnx_weights(folder) is None:
        return _from_sentence_transformers(name, name, revision)
    return OnnxEncoder(folder, f"{name}@{folder.name[:7]}", n_jobs)


def _from_folder(folder: Path, name: str, n_jobs: int | None) -> Encoder:
    if onnx_weights(folder) is not None:
        return OnnxEncoder(folder, name, n_jobs)
    if not any((folder / file).is_file() for file in ("config.json", "modules.json")):
        raise InputError(f"{folder} holds no encoder; name the folder that has its tokenizer.json.")
    return _from_sentence_transformers(str(folder), name, None)


def _from_sentence_transformers(source: str, name: str, revision: str | None) -> Encoder:
    library = import_extra(
        "sentence_transformers", extra="encoders", purpose=f"{name} has no ONNX weights, so it"
    )
    try:
        return ObjectEncoder(library.SentenceTransformer(source, revision=revision), name)
    except (OSError, ValueError) as error:
        raise InputError(f"The encoder {name} cannot be opened ({error}); name another.") from error
