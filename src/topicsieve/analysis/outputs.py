"""Single output files, and the checks that keep one from replacing an input or a user's file."""

import glob
import os
from collections.abc import Iterable
from pathlib import Path

from topicsieve.corpus import Corpus
from topicsieve.errors import InputError
from topicsieve.readers.paths import is_report
from topicsieve.storage.atomic import guarded_write, has_content

Location = str | os.PathLike[str]
# The columns by which an earlier table of each kind is told from a file of the user's.
ASSIGNED_COLUMNS = ("topic_name", "flag", "topic_0")
LABELLED_COLUMNS = ("predicted_label", "confidence")


def input_paths(corpus: Corpus) -> list[Location]:
    """Return the files from which a corpus was read, or a pattern for them."""
    source = corpus.source
    return [] if source is None else [path for path in (source.path, source.vocabulary) if path]


def check_not_input(output: Location, inputs: Iterable[Location]) -> None:
    """Refuse to write over a file that is being read, under whatever name."""
    for entry in inputs if Path(output).exists() else ():
        given = Path("/dev/stdin" if entry == "-" else entry).expanduser()
        paths = [given] if given.exists() else glob.glob(str(given), recursive=True)  # noqa: PTH207
        if any(Path(output).samefile(path) for path in paths):
            raise InputError(
                f"{output} is an input or a result, which would be overwritten; write elsewhere."
            )


def prepare_file(output: Location, inputs: Iterable[Location]) -> None:
    """Check that one file can be written, before the work of making it, and make its folder."""
    check_not_input(output, inputs)
    if Path(output).is_dir():
        raise InputError(f"{output} is a folder; name a file.")
    Path(output).parent.mkdir(parents=True, exist_ok=True)


def write_page(page: str, output: Location, corpus: Corpus) -> None:
    """Write the report on a corpus, and replace only an earlier report."""
    check_not_input(output, input_paths(corpus))
    if has_content(output) and not is_report(Path(output)):
        raise not_ours(output)
    with guarded_write(output) as draft:
        draft.write_bytes(page.encode())


def not_ours(path: Location) -> InputError:
    """Return the error for a file that an output would replace."""
    return InputError(
        f"{path} exists, and is no earlier result of this kind; write elsewhere, or move it."
    )
