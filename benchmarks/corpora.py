"""Reading the real corpora. docs/corpora.md gives their sources and the layout of their folder."""

import gzip
import json
import os
import re
from pathlib import Path

FOLDER = Path(os.environ.get("TOPICSIEVE_SHARED", Path(__file__).resolve().parents[2] / "shared"))


def file(relative):
    """Return the path of a file in the folder of corpora, or stop and say what is missing."""
    if not (FOLDER / relative).exists():
        raise SystemExit(
            f"There is no {FOLDER / relative}. docs/corpora.md says where it comes from; "
            "if the corpora are elsewhere, set TOPICSIEVE_SHARED."
        )
    return FOLDER / relative


def path(name):
    return file(f"corpora/{name}.jsonl.gz")


def read(name):
    """Return a dictionary for each document, with its text and whatever else the corpus has."""
    match name:
        case "lenta":
            return _lenta()
        case "arxiv_titles":
            return [row | {"text": row["text"].partition("\n")[0]} for row in read("arxiv_small")]
    return list(map(json.loads, gzip.decompress(path(name).read_bytes()).splitlines()))


def _lenta():
    """The balancing paper's corpus, in which only a document's number tells its theme."""
    content = file("formats/topicnet/lenta_ru.vw.txt").read_text(encoding="utf-8")
    return [
        {"id": number, "text": words, "label": "business" if int(number) >= 1000 else "music"}
        for number, words in re.findall(r"^(\d+) .*?\|text ([^|\n]*\n?)", content, re.M)
    ]
