"""The list of commands. They import the library when they run, so that --help is instant."""

import atexit
import gc
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated

import typer

from topicsieve import __version__
from topicsieve.cli.apply import apply
from topicsieve.cli.correlations import correlations, neighbours
from topicsieve.cli.curate import (
    categorise,
    codebook,
    drop,
    merge,
    rename,
    report,
    resize,
    split,
    undo,
)
from topicsieve.cli.demo import demo
from topicsieve.cli.effects import effects
from topicsieve.cli.fit import fit
from topicsieve.cli.options import with_groups
from topicsieve.cli.scale import store
from topicsieve.cli.search import search, similar
from topicsieve.cli.studies import match, stability, sweep
from topicsieve.cli.terminal import INTERRUPTED, fail, show_warning
from topicsieve.cli.topics import topics
from topicsieve.errors import InputError, TopicSieveWarning

_COMMANDS = (
    demo,
    fit,
    apply,
    topics,
    search,
    effects,
    sweep,
    stability,
    match,
    codebook,
    resize,
    rename,
    merge,
    split,
    drop,
    similar,
    categorise,
    undo,
    report,
    correlations,
    neighbours,
    store,
)

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in _COMMANDS:
    app.command()(with_groups(command))


def _show_version(asked: bool) -> None:
    if asked:
        print(f"topicsieve {__version__}")
        raise typer.Exit


@app.callback()
def _describe(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Find the topics in a file of texts, the rare ones too. Start with: topicsieve demo"""


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. Whatever the user can put right ends in one sentence, not a traceback."""
    # Importing and compiling make a million lasting objects. A full collection visits them all.
    gc.set_threshold(*gc.get_threshold()[:2], 1000)
    atexit.register(gc.freeze)
    with warnings.catch_warnings():
        warnings.simplefilter("default", TopicSieveWarning)
        warnings.showwarning = show_warning
        try:
            app(arguments, prog_name="topicsieve", windows_expand_args=False)
        except InputError as error:
            fail(str(error))
        except OSError as error:
            where = f" {error.filename}" if error.filename else " a file"
            fail(f"Could not use{where}: {error.strerror or error}.")
        except MemoryError:
            fail("Out of memory; ask for fewer --topics, or set --max-words.")
        except SystemExit as stop:
            if stop.code == INTERRUPTED:
                print("Interrupted. No file was left half written.", file=sys.stderr)
            raise
