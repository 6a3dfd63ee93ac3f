"""Input that is larger than memory, and ``topicsieve store``."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from topicsieve.cli.options import Inputs, ReadOptions, TextOptions, option
from topicsieve.cli.summaries import say_cleaned, say_read
from topicsieve.cli.terminal import say, working
from topicsieve.errors import InputError, import_extra

if TYPE_CHECKING:
    from topicsieve import StoredCorpus, TextPipeline

OutOfCore = Annotated[
    bool | None,
    Option("--out-of-core/--in-memory", help="Work in batches. [default: for input over 200 MB]"),
]
_CONNECT_SECONDS = 15


@dataclass(frozen=True)
class ScaleOptions:
    """Where a fit runs."""

    out_of_core: OutOfCore = None
    scheduler: Annotated[
        str | None, option("ADDRESS", "Fit on a Dask cluster, whose workers see the same files.")
    ] = None
    checkpoint: Annotated[
        Path | None, option("FILE", "For lda and plsa: a file to resume from after a kill.")
    ] = None

    def in_batches(self, inputs: list[str], *, possible: bool) -> bool:
        """Decide whether to work in batches. ``possible`` is whether the model could."""
        from topicsieve.analysis.large import is_large

        needed = self.scheduler is not None or stored(inputs) is not None
        if needed and self.out_of_core is False:
            raise InputError("A stored corpus or a --scheduler rules out --in-memory.")
        if (needed or self.out_of_core) and not possible:
            raise InputError("This fit needs its documents in memory; give it the files alone.")
        return needed or (
            possible and is_large(inputs) if self.out_of_core is None else self.out_of_core
        )

    @contextmanager
    def opened(
        self,
        inputs: list[str],
        read_options: ReadOptions,
        pipeline: "TextPipeline | None",
        near: Path,
    ) -> Iterator[tuple[Any, Any, dict[str, Any]]]:
        """Yield what to fit on, what to read batches from, and the options of ``fit``."""
        import topicsieve as ts
        from topicsieve.storage.atomic import scratch_folder

        with ExitStack() as stack:
            options = self.fit_options()
            if self.scheduler is not None:
                if "-" in inputs:
                    raise InputError("A cluster cannot read standard input; name the files.")
                if read_options.where:
                    raise InputError("A cluster reads whole files; store them with --where first.")
                client = stack.enter_context(_connect(self.scheduler))
            if (corpus := stored(inputs, read_options)) is not None:
                yield corpus, corpus, options | ({"client": client} if self.scheduler else {})
            elif self.scheduler is not None:
                counted = ts.ClusterCorpus(
                    client, inputs, pipeline=pipeline, **read_options.options()
                )
                yield counted, partial(read_options.batches, inputs), options
            else:
                # Beside the results, since the system's scratch folder is often held in memory.
                parent = next(p for p in (near, *near.absolute().parents) if p.is_dir())
                path = stack.enter_context(scratch_folder(parent, reported_as=near)) / "corpus"
                corpus = _create_store(inputs, path, pipeline, read_options)
                yield corpus, corpus, options

    def fit_options(self) -> dict[str, Any]:
        return {} if self.checkpoint is None else {"checkpoint": self.checkpoint}


def stored(inputs: list[str], read_options: ReadOptions | None = None) -> "StoredCorpus | None":
    """Open the input if it is a stored corpus."""
    from topicsieve.corpus.store import StoredCorpus
    from topicsieve.readers.paths import is_stored_corpus

    if not any(map(is_stored_corpus, inputs)):
        return None
    if len(inputs) > 1 or read_options not in (None, ReadOptions()):
        raise InputError("A stored corpus is already read; give it alone, with no reading options.")
    return StoredCorpus(inputs[0])


def store(
    inputs: Inputs,
    out: Annotated[Path, option("DIR", "A new folder for the corpus.", "--out", "-o")],
    read_options: ReadOptions,
    text_options: TextOptions,
) -> None:
    """Read and count large files once, for any number of fits.

    Give the folder as the INPUT of fit, apply or correlations.
    """
    with working("Reading"):
        from topicsieve import TextPipeline

        pipeline = TextPipeline(**text_options.settings())
        corpus = _create_store(inputs, out, pipeline, read_options)
    say_read(corpus)
    say_cleaned(corpus.pipeline)
    say(f"Wrote {out}")


def _create_store(
    inputs: list[str], path: Path, pipeline: "TextPipeline | None", read_options: ReadOptions
) -> "StoredCorpus":
    from topicsieve import StoredCorpus
    from topicsieve.corpus.batchwise import BATCH_DOCUMENTS

    batches = read_options.batches(inputs, size=BATCH_DOCUMENTS)
    return StoredCorpus.create(batches, path, pipeline=pipeline)


def _connect(address: str) -> Any:
    distributed = import_extra("distributed", extra="dask", purpose="--scheduler")
    try:
        return distributed.Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}; give its address as tcp://HOST:PORT."
        ) from error
