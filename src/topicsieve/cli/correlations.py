"""``topicsieve correlations`` and ``topicsieve neighbours``."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Argument

from topicsieve.cli.model_options import load_correlations
from topicsieve.cli.options import Inputs, ReadOptions, TextOptions, Threads, option
from topicsieve.cli.scale import OutOfCore, ScaleOptions, stored
from topicsieve.cli.summaries import say_read
from topicsieve.cli.terminal import say, show_table, working
from topicsieve.errors import InputError


def correlations(
    inputs: Inputs,
    out: Annotated[Path, option("FILE", "The file to write.", "--out", "-o")],
    read_options: ReadOptions,
    text_options: TextOptions,
    window: Annotated[
        int | None, option("N", "Count pairs within N words. [default: whole documents]", min=2)
    ] = None,
    coverage: Annotated[
        str | None,
        option("INPUT", "Say how much of this file they cover; reading options skip it."),
    ] = None,
    out_of_core: OutOfCore = None,
    threads: Threads = None,
) -> None:
    """Learn from outside texts which words go together.

    Pass the file to fit --correlations. It helps most with few or short documents.
    """
    with working("Reading") as step:
        from topicsieve import Corpus, StoredCorpus, TextPipeline, WordCorrelations
        from topicsieve.analysis.outputs import not_ours, prepare_file
        from topicsieve.storage.atomic import has_content

        prepare_file(out, [*inputs, *([coverage] if coverage else [])])
        if has_content(out):
            try:
                load_correlations(out)
            except InputError:
                raise not_ours(out) from None
        covered, settings = coverage and Corpus.read(coverage), text_options.settings()
        pipeline = TextPipeline(**settings) if settings else None
        links = WordCorrelations(window=window, n_jobs=threads)
        if text_options.max_words is not None:
            links.set_params(max_words=text_options.max_words)
        if settings and stored(inputs):
            raise InputError("A stored corpus has its own text settings; give them to store.")
        scale_options = ScaleOptions(out_of_core)
        with ExitStack() as stack:
            corpus: Corpus | StoredCorpus
            if scale_options.in_batches(inputs, possible=True):
                corpus = stack.enter_context(
                    scale_options.opened(inputs, read_options, pipeline, out)
                )[0]
            else:
                corpus, links.pipeline = read_options.read(inputs), pipeline
            step("Counting pairs")
            links.fit(corpus).save(out)
    say_read(corpus)
    say(f"Found {links.matrix_.nnz // 2:,} links among {len(links.vocabulary_):,} words.")
    if covered:
        say(str(links.coverage(covered)))
    say(f"Wrote {out}")


def neighbours(
    path: Annotated[Path, Argument(metavar="FILE", help="What correlations wrote.")],
    words: Annotated[list[str], Argument(metavar="WORD", help="The words to look up.")],
    top: Annotated[int, option("N", "How many to list for each word.", min=1)] = 10,
) -> None:
    """List the words that go with a word, in saved correlations."""
    links = load_correlations(path)
    rows = [(word, *row) for word in words for row in links.neighbours(word, top).rows()]
    show_table(("word", "neighbour", "PMI", "together"), rows)
