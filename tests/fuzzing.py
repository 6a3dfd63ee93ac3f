"""Damaging files, and judging what becomes of them.

Set TOPICSIEVE_FUZZ_ROUNDS to try more than a few changes to each file, and TOPICSIEVE_FUZZ_SEED
to begin at another seed than 0. Set TOPICSIEVE_FUZZ_ALL to try every single change to a model.
"""

import faulthandler
import io
import json
import os
import random
import shutil
import sys
import traceback
import warnings
import zipfile
from itertools import product
from operator import methodcaller
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import topicsieve as ts

FIRST = int(os.environ.get("TOPICSIEVE_FUZZ_SEED", "0"))
SEEDS = range(FIRST, FIRST + int(os.environ.get("TOPICSIEVE_FUZZ_ROUNDS", "25")))
# The files are of some kilobytes. The first round may have to compile kernels.
MOST_SECONDS, MOST_BYTES = 120, 300_000_000

# Settings for which a huge number means long work, which is no fault.
WORK = ("doc_iter", "steps", "fixed_point_steps")
ARCHIVES = (".topicsieve", ".zip", ".cache", ".npz", ".xlsx", ".xlsb", ".ods", ".docx", ".odt")
LIST_ITEMS = 6
LONG_RUN = 100_000  # Bytes.

SNIPPETS = [
    *b'" "" , ; : | || \\ { } [ ] - 0 -1 1e99 nan null 99999999 99999999999 \\ud800 ^.*$'.split(),
    *b"< > </ & &#99999999; &#xd800; @ = % =?x?q?a?= ( ) * # '".split(),
    *(b"\0", b"\n", b"\r", b"\t", b" ", b"\xff", b"\xef\xbb\xbf", b"\xc2\x85"),
]
VALUES = [None, True, -1, 0, 1, 10**12, 10**30, 0.5, "", "x", "\ud800", [], [[]], [0], ["x"], {}]
VALUES += [{"array": 0}, {"tuple": []}, {"dict": []}, {"float": "nan"}, {"unsaved": "f"}]
VALUES += [{"set": []}, {"table": []}, {"object": "TextPipeline", "arguments": {}, "state": {}}]
ARRAY_CHANGES = [
    np.ravel,
    np.transpose,
    np.asfortranarray,
    np.zeros_like,
    np.ones_like,
    np.flip,
    lambda a: a[:-1],
    lambda a: a[..., :-1],
    lambda a: a[:0],
    lambda a: a[:1],
    lambda a: a[None],
    lambda a: a.sum(),
    lambda a: np.concatenate([a, a]),
    lambda a: a.astype(a.dtype.newbyteorder()),
    *(methodcaller("astype", kind) for kind in (*"qiBefdF?", "S3")),
    *(
        lambda a, value=value: np.where(np.arange(a.size).reshape(a.shape) % 7, a, value).astype(
            a.dtype
        )
        for value in (np.nan, np.inf, -9, 0, 10**6, 1e30)
    ),
]


def fuzz(attempt, cases=None, *, every=1):
    """Call ``attempt`` on each named case, or each seed's generator. It may raise InputError.

    A slow attempt gets only one seed in ``every``.
    """
    resource = pytest.importorskip("resource")

    def peak_bytes():
        unit = 1 if sys.platform == "darwin" else 1024
        return unit * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

    faults = {}
    for name, case in cases or ((f"seed {seed}", random.Random(seed)) for seed in SEEDS[::every]):
        before = peak_bytes()
        faulthandler.dump_traceback_later(MOST_SECONDS, exit=True, file=sys.__stderr__)
        try:
            with warnings.catch_warnings(action="ignore"):
                attempt(case)
        except ts.InputError:
            pass
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # A panic in Rust is no Exception.
            frames = traceback.extract_tb(error.__traceback__)
            last = [f for f in frames if "topicsieve" in f.filename or f.name == "use"] or frames
            place = f"{Path(last[-1].filename).name}:{last[-1].lineno}"
            faults.setdefault(place, f"{name}, {place}: {error!r:.150}")
        finally:
            faulthandler.cancel_dump_traceback_later()
        if peak_bytes() - before > MOST_BYTES:
            faults[name] = f"{name} took {peak_bytes() - before:,} bytes"
    assert not faults, "\n".join(faults.values())


def fuzz_folder(folder, pattern, use, *, every=1):
    """Call ``use`` on a copy of a folder in which one of the matching files is damaged."""
    names = [path.relative_to(folder) for path in sorted(folder.glob(pattern)) if path.is_file()]
    use(copy := shutil.copytree(folder, folder.with_name(f"{folder.name}-damaged")))

    def attempt(rng):
        shutil.rmtree(copy)
        path = shutil.copytree(folder, copy) / rng.choice(names)
        path.write_bytes(damage(path.name, path.read_bytes(), rng))
        use(copy)

    fuzz(attempt, every=every)


def written(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def damage_bytes(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(data) + 1)
        stop = start + rng.choice([0, 0, 1, 1, 1, 3, 20, len(data)])
        copied = data[rng.randrange(len(data) + 1) :][: rng.choice([3, 30])]
        data[start:stop] = rng.choice([b"", rng.randbytes(1), rng.choice(SNIPPETS), copied])
    return bytes(data)


def damage_text(data, rng):
    """Change some bytes, move whole lines, or repeat a piece until a slow pattern would show."""
    if (chance := rng.random()) < 0.7:
        return damage_bytes(data, rng)
    if chance < 0.9:
        lines = data.splitlines(keepends=True)
        start = rng.randrange(len(lines) + 1)
        lines[start : start + rng.randrange(4)] = rng.choices(lines, k=rng.randrange(3))
        return b"".join(lines)
    start = rng.randrange(len(data) + 1)
    piece = rng.choice([rng.choice(SNIPPETS), data[start : start + rng.choice([1, 2, 5, 20])]])
    return data[:start] + piece * (LONG_RUN // (len(piece) or 1)) + data[start:]


def places_in(root):
    """Return each (container, key) of a JSON value, but for the later items of long lists."""
    places, pending = [], [root]
    while pending:
        node = pending.pop()
        for key in list(node) if isinstance(node, dict) else range(min(len(node), LIST_ITEMS)):
            places.append((node, key))
            if isinstance(node[key], dict | list):
                pending.append(node[key])
    return places


def near(value):
    if isinstance(value, int | list):
        return [2 * value, value + (1 if isinstance(value, int) else [])]
    return []


def damage_json(data, rng):
    """Delete, repeat or replace one value, perhaps by another from the same file."""
    places = places_in(root := json.loads(data))
    (node, key), (other, other_key) = rng.choices(places, k=2)
    values = [rng.choice(VALUES), json.loads(json.dumps(other[other_key])), *near(node[key])]
    if rng.random() < 0.2:
        del node[key]
    elif key not in WORK:
        node[key] = rng.choice([rng.choice(VALUES), *values])
    return json.dumps(root).encode()


def damage_array(data, rng):
    return changed_array(data, rng.choice(ARRAY_CHANGES))


def changed_array(data, change):
    return written(lambda file: np.save(file, change(np.atleast_1d(np.load(io.BytesIO(data))))))


def damage_table(data, rng):
    """Change the rows or one column of a Parquet file, or the JSON in its metadata."""
    table, own = pl.read_parquet(data), pl.read_parquet_metadata(io.BytesIO(data))
    own.pop("ARROW:schema", None)
    name = rng.choice(table.columns)
    if own and rng.random() < 0.5:
        own = {key: damage_json(value, rng).decode() for key, value in own.items()}
    else:
        cells = [pl.lit(cell).alias(name) for cell in (None, 1, "x", b"x", ["x"], [-1])]
        changed = [table.with_columns(cell) for cell in cells]
        table = rng.choice([table[:-1], table[:0], table.vstack(table), table.drop(name), *changed])
    return written(lambda file: table.write_parquet(file, metadata=own))


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for member, content in members.items():
            archive.writestr(member, content)
    return buffer.getvalue()


def damage_archive(data, rng):
    """Change one member of a zip, which stays a sound zip."""
    members = unzipped(data)
    name = rng.choice([*members, *["contents.json"] * len(members) * ("contents.json" in members)])
    return zipped(members | {name: damage(name, members[name], rng)})


def every_change(data):
    """Yield a name and a model file for each of our changes to each value and each array."""
    members = unzipped(data)
    root = json.loads(members.pop("contents.json"))

    def file(changed):
        return zipped({"contents.json": json.dumps(root), **members, **changed})

    arrays = [{"array": len(members) // 2}, {"array": len(members) - 1}]
    for node, key in places_in(root):
        whole = node.copy()
        for value in [] if key in WORK else [*VALUES, *arrays, *near(whole[key])]:
            node[key] = value
            yield f"{key} = {value!r:.40}", file({})
        del node[key]
        yield f"no {key}", file({})
        node.clear()
        (node.update if isinstance(node, dict) else node.extend)(whole)
    for (name, array), (n, change) in product(members.items(), enumerate(ARRAY_CHANGES)):
        yield f"{name}, change {n}", file({name: changed_array(array, change)})


def damage(name, data, rng):
    """Change a file within its format, where it has one, or else and now and then its bytes."""
    by_suffix = {".json": damage_json, ".npy": damage_array, ".parquet": damage_table}
    by_suffix |= dict.fromkeys(ARCHIVES, damage_archive)
    if rng.random() < 0.1:
        return damage_bytes(data, rng)
    return by_suffix.get(Path(name).suffix, damage_text)(data, rng)
