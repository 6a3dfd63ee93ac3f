"""A copy of a model's topics in its file, which is read without scikit-learn or Numba.

Importing those takes several times as long as listing the topics. The listing is only a shortcut:
where it is missing or out of date, the model itself gives the same.
"""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from topicsieve import __version__

MODEL = "model.topicsieve"  # The model's file in a folder of results.
CONTENTS = "contents.json"  # The member of that file which holds all but the arrays.


class Listing(NamedTuple):
    """What a model says of its topics.

    Attributes
    ----------
    topics : polars.DataFrame
    subtopics : polars.DataFrame or None
    above_chance : bool
        Whether the search found more structure than chance gives.
    edits : list of list of str
        For each edit, its note and then those of its steps.
    """

    topics: pl.DataFrame
    subtopics: pl.DataFrame | None
    above_chance: bool
    edits: list[list[str]]


def with_listing(contents: dict[str, Any], listing: Listing) -> dict[str, Any]:
    """Add a listing to the contents of a file, with a checksum that ties it to them."""
    tables = [None if table is None else table.to_dict(as_series=False) for table in listing[:2]]
    contents = contents | {"listing": json.dumps([*tables, *listing[2:]], ensure_ascii=False)}
    return contents | {"checksum": _checksum(contents)}


def read_listing(path: Path) -> Listing | None:
    """Return the listing of a whole model file that this release wrote, and else None."""
    try:
        with zipfile.ZipFile(path) as archive:
            is_plain = all(one.compress_type == zipfile.ZIP_STORED for one in archive.infolist())
            if not is_plain or archive.testzip() is not None:
                return None
            contents = json.loads(archive.read(CONTENTS))
        if contents.pop("checksum") != _checksum(contents):
            return None
        topics, subtopics, *rest = json.loads(contents["listing"])
        return Listing(pl.DataFrame(topics), subtopics and pl.DataFrame(subtopics), *rest)
    except Exception:  # Whatever is wrong, loading the model will name it.
        return None


def _checksum(contents: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps([__version__, contents]).encode())
