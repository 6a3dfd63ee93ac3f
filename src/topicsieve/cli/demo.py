"""``topicsieve demo``."""

from pathlib import Path
from typing import Annotated

from topicsieve.cli.options import option
from topicsieve.cli.summaries import say_written
from topicsieve.cli.terminal import say, show_table, working

_NAMES_SHOWN = 3


def demo(
    out: Annotated[
        Path | None, option("DIR", "Also write the model, tables and report.", "--out", "-o")
    ] = None,
) -> None:
    """Find the topics in SciPy's documentation. Needs no download."""
    with working("Reading SciPy's docstrings") as step:
        import topicsieve as ts

        texts, names, modules = ts.datasets.scipy_docstrings()
        corpus = ts.Corpus(
            texts, ids=names, columns={"name": names, "module": modules, "text": texts}
        )
        step("Finding topics")
        model = ts.TopicModel(random_state=0)
        analysis = ts.Analysis(model, corpus, title="SciPy's documentation")
        if out is not None:
            step("Writing the report")
            analysis.save(out)
        examples = analysis.examples()
    rows = []
    for topic in model.topics().sort("documents", descending=True, maintain_order=True).to_dicts():
        typical = examples.filter(topic=topic["topic"])["document"].head(_NAMES_SHOWN)
        rows.append((topic["topic"], topic["documents"], topic["name"], ", ".join(typical)))
    say(f"{len(corpus):,} docstrings of SciPy, whose names and modules the model never saw:")
    show_table(("topic", "documents", "name", "for example"), rows, wrap=2)
    if out is None:
        say("For the report, run: topicsieve demo --out demo-results")
    else:
        say_written(out)
    say("For your own file, run: topicsieve fit FILE --out results")
