"""The findings in the terminal."""

from typing import TYPE_CHECKING

from topicsieve.cli.terminal import say

if TYPE_CHECKING:
    import polars as pl

_FINDINGS_SHOWN = 8


def say_findings(findings: "pl.DataFrame", *, rest_in: str) -> None:
    """Print the first findings' sentences, and say where the others are, or that there are none."""
    sentences = findings.filter(repeats=False)["sentence"]
    say("Findings:" if len(sentences) else "No difference or change goes clearly beyond chance.")
    for sentence in sentences.head(_FINDINGS_SHOWN):
        say(f"- {sentence}")
    if len(sentences) > _FINDINGS_SHOWN:
        say(f"See {rest_in} for {len(sentences) - _FINDINGS_SHOWN:,} more.")
