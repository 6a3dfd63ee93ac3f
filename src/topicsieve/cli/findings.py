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
    if (n_more := len(sentences) - _FINDINGS_SHOWN) > 0:
        say(f"There {'is' if n_more == 1 else 'are'} {n_more:,} more in {rest_in}.")
