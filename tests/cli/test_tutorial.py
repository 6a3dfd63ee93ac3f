"""The tutorial's commands run as printed, and find what it says they find."""

import re
import shlex
from pathlib import Path

import polars as pl

from ticket_analysis import best_f1

DOCS = Path(__file__).resolve().parents[2] / "docs"


def test_the_tutorial_uncovers_every_rare_problem(run):
    blocks = re.findall(
        r"^```sh\n(.*?)^```", (DOCS / "tutorial.md").read_text("utf-8"), re.M | re.S
    )
    for line in "".join(blocks).replace("\\\n", "").splitlines():
        program, arguments = line.split(" ", 1)
        if program == "python":
            exec(shlex.split(arguments)[1], {})
        else:
            run(arguments)

    year, january = pl.read_csv("results/documents.csv"), pl.read_csv("january-topics.csv")
    for theme in ("battery overheats", "parcel locker"):
        assert best_f1(year["topic"].to_numpy(), theme, year) > 0.9
    named = {
        "Refunds": "refund",
        "Account takeover": "account takeover",
    }
    for name, theme in named.items():
        assert best_f1((year["topic_name"] == name).to_numpy(), theme, year) > 0.8
    battery = year.filter(theme="battery overheats")["topic"].mode().item()
    assert pl.read_csv("results/topics.csv")["trend"][battery] == "rising"
    assert january["new_theme"].drop_nulls().n_unique() == 1
    assert best_f1(january["new_theme"].is_not_null().to_numpy(), "customs fee", january) > 0.9
