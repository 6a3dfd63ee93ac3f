"""``topicsieve demo``."""

import shlex
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from topicsieve.cli.compiling import compiling_ahead
from topicsieve.cli.options import Force, option
from topicsieve.cli.results_folder import reserved
from topicsieve.cli.summaries import say_written
from topicsieve.cli.terminal import say, show_table, working

_NAMES_SHOWN = 3


def demo(
    out: Annotated[
        Path | None, option("DIR", "Also write the model, tables and report.", "--out", "-o")
    ] = None,
    force: Force = False,
) -> None:
    """Find the topics in SciPy's documentation. Needs no download."""
    destination = nullcontext() if out is None else reserved(out, [], force=force)
    with working("Reading SciPy's docstrings") as step, compiling_ahead(), destination:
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
            analysis.save(out, force=force)
        examples = analysis.examples()
    rows = []
    for topic in model.topics().sort("documents", descending=True, maintain_order=True).to_dicts():
        typical = examples.filter(topic=topic["topic"])["document"].head(_NAMES_SHOWN)
        rows.append((topic["topic"], topic["documents"], topic["name"], ", ".join(typical)))
    say(f"{len(corpus):,} docstrings of SciPy, whose names and modules the model never saw:")
    show_table(("topic", "documents", "name", "for example"), rows, wrap=2)
    if out is None:
        say(f"For the report, run: {_program()} demo --out demo-results")
    else:
        say_written(out)
    say(f"For your own file, run: {_program()} fit FILE --out results")


def _program() -> str:
    """Return the command as it was started, since ``python -m`` needs no script on the PATH."""
    if Path(sys.argv[0]).parts[-2:] != ("topicsieve", "__main__.py"):
        return "topicsieve"
    python = Path(sys.executable)
    if Path.cwd() in python.parent.parents:
        python = python.relative_to(Path.cwd())
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return join([str(python), "-m", "topicsieve"])
