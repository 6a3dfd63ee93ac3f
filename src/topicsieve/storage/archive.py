"""The model file: an uncompressed zip of ``contents.json`` and ``arrays/N.npy``."""

import json
import math
import os
import zipfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
import polars as pl
from numpy.lib import format as npy

from topicsieve import __version__
from topicsieve.arrays import Array
from topicsieve.errors import InputError
from topicsieve.storage import migration
from topicsieve.storage.atomic import atomic_write
from topicsieve.storage.checks import require
from topicsieve.storage.listing import CONTENTS, Listing, with_listing
from topicsieve.storage.schema import Record, Storable, build, to_record
from topicsieve.storage.values import Decoder, encode

FORMAT_VERSION = 2
# What parsing raises when the bytes are not what the format says.
DAMAGE = (
    zipfile.BadZipFile, pl.exceptions.PolarsError, pl.exceptions.PanicException, TokenError,
    ArithmeticError, AttributeError, EOFError, LookupError, OSError, RuntimeError, SyntaxError,
    TypeError, ValueError,
)  # fmt: skip


def save(
    value: Storable,
    path: str | os.PathLike[str],
    *,
    hash_words: bool = False,
    listing: Listing | None = None,
) -> None:
    """Write an object to one file, atomically. Equal objects give equal bytes.

    ``hash_words`` is for a model, which is passed on without its documents. Its ``listing`` is kept
    for `read_listing`.
    """
    arrays: list[Array] = []
    stored = value._for_file() if hash_words else value
    contents = {
        "format": "topicsieve",
        "format_version": FORMAT_VERSION,
        "written_by": __version__,
        "root": encode(to_record(stored), arrays, hash_words=hash_words),
    }
    if listing is not None:
        contents = with_listing(contents, listing)
    with atomic_write(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr(zipfile.ZipInfo(CONTENTS), json.dumps(contents))
        for number, array in enumerate(arrays):
            with archive.open(_array_name(number), "w", force_zip64=True) as member:
                npy.write_array(member, array, version=(1, 0), allow_pickle=False)


def read(path: str | os.PathLike[str], own_code: Mapping[str, Any] | None = None) -> Storable:
    """Read what ``save`` wrote. The classes in the file must have been imported."""
    if Path(path).is_dir():
        raise InputError(f"{path} is a folder; name the .topicsieve file in it.")
    if not Path(path).is_file():
        raise InputError(f"There is no file {path}.")
    with Path(path).open("rb") as file:
        foreign = InputError(f"{path} is not a topicsieve file; name a saved model.")
        if not b"PK".startswith(file.read(2)):  # Even a file that was cut short begins as a zip.
            raise foreign
        try:
            with zipfile.ZipFile(file) as archive:
                if CONTENTS not in archive.namelist():
                    raise foreign
                _check_sizes(archive, Path(path).stat().st_size)
                contents = json.loads(archive.read(CONTENTS))
                require(contents["format"] == "topicsieve", "it is in another format")
                if contents["format_version"] <= FORMAT_VERSION:
                    return _build_root(_read_root(archive, contents), own_code or {})
        except InputError:
            raise
        except DAMAGE as error:
            raise InputError(
                f"{path} is not a whole topicsieve file ({error}); copy or fit it again."
            ) from error
    raise InputError(
        f"{path} has format version {contents['format_version']}, and this topicsieve reads up "
        f"to {FORMAT_VERSION}; upgrade topicsieve."
    )


def _array_name(number: int) -> str:
    return f"arrays/{number}.npy"


def _check_sizes(archive: zipfile.ZipFile, file_size: int) -> None:
    """Make sure that reading takes no more memory than the file's own size suggests."""
    members = archive.infolist()
    require(all(m.compress_type == zipfile.ZIP_STORED for m in members), "it is compressed")
    require(sum(m.file_size for m in members) <= file_size, "it is cut short")


def _read_root(archive: zipfile.ZipFile, contents: dict[str, Any]) -> Any:
    # Several objects may share an array.
    read_array = cache(lambda number: _read_array(archive, archive.getinfo(_array_name(number))))
    if contents["format_version"] == 1:
        return migration.read_format1(contents["root"], read_array)
    return Decoder(read_array)(contents["root"])


def _build_root(record: Any, own_code: Mapping[str, Any]) -> Storable:
    require(isinstance(record, Record), "it holds no model")
    root: Storable = build(record, own_code)
    require(record.state or not root._schema.state, "it holds no model")
    root._try_out()
    return root


def _read_array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Array:
    with archive.open(member) as file:
        npy.read_magic(file)
        shape, _, dtype = npy.read_array_header_1_0(file)
        size = file.tell() + math.prod(shape) * dtype.itemsize
        require(size == member.file_size, "an array is not of its stated size")
        file.seek(0)
        array = np.asarray(npy.read_array(file, allow_pickle=False))
    return array.astype(dtype.newbyteorder("="), copy=False)
