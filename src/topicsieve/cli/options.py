"""Options that several commands share, in groups."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from topicsieve.errors import InputError

if TYPE_CHECKING:
    from topicsieve import Corpus

Inputs = Annotated[
    list[str],
    Argument(metavar="INPUT", help='Files, a folder, or "-" for standard input.'),
]
ResultsFolder = Annotated[Path, Argument(metavar="DIR", help="The folder that fit wrote.")]
Model = Annotated[Path, Argument(metavar="MODEL", help="A model file, or its folder.")]
RandomSeed = Annotated[
    int, Option(min=0, metavar="N", help="The same seed gives the same results.")
]
Threads = Annotated[int | None, Option(min=1, metavar="N", help="Threads. [default: all cores]")]
Force = Annotated[bool, Option("--force", help="Replace results that were edited.")]
Export = Annotated[
    Path | None,
    Option("--out", "-o", metavar="FILE", help="Write the table: .csv .tsv .xlsx .parquet .jsonl"),
]


def option(metavar: str, help: str, *names: str, **settings: Any) -> Any:
    """Describe an option that takes a value."""
    return Option(*names, metavar=metavar, help=help, **settings)


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Let a command take a dataclass of options as one argument, which Typer sees as its fields."""
    parameters = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: p.annotation for name, p in parameters.items() if is_dataclass(p.annotation)
    }
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @wraps(command)
    def run(**given: Any) -> None:
        values = {name: one if name == "inputs" else _as_text(one) for name, one in given.items()}
        made = {n: groups[n](**{field: values.pop(field) for field in fields[n]}) for n in groups}
        command(**values, **made)

    flat = [p for name, own in parameters.items() for p in fields.get(name, {name: own}).values()]
    vars(run)["__signature__"] = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in flat])
    run.__annotations__ = {p.name: p.annotation for p in flat}
    return run


def _as_text(value: Any) -> Any:
    """Read as UTF-8 the bytes of an argument that the locale's encoding has no letters for."""
    if type(value) is str:
        return value.encode(errors="surrogateescape").decode(errors="replace")
    return list(map(_as_text, value)) if isinstance(value, list) else value


@dataclass(frozen=True)
class ReadOptions:
    """How the input is read. What is left out is found from the file."""

    text_column: Annotated[
        list[str] | None,
        option(
            "NAME", 'The column of texts; "subject+body" joins two. Repeat it for each question.'
        ),
    ] = None
    id_column: Annotated[str | None, option("NAME", "The column that names each document.")] = None
    encoding: Annotated[str | None, option("NAME", "Such as utf-8 or cp1252.")] = None
    format: Annotated[
        str | None,
        option("NAME", "Such as csv, excel, jsonl, lines, ris, mbox, whatsapp or vw."),
    ] = None
    sheet: Annotated[str | None, option("NAME", "A workbook's sheet.")] = None
    header_row: Annotated[
        int | None, option("N", "The row that names the columns; 0 if none does.", min=0)
    ] = None
    modalities: Annotated[
        list[str] | None,
        option("NAME", "A column of tags, or a modality to keep. Repeatable.", "--modality"),
    ] = None
    vocabulary: Annotated[Path | None, option("FILE", "The word list of a file of counts.")] = None
    where: Annotated[
        list[str] | None,
        option("CONDITION", 'Keep only such rows: "channel=chat|mail", "stars<=2". Repeatable.'),
    ] = None

    def options(self) -> dict[str, Any]:
        """Return the arguments of `Corpus.read`, which has no ``where``."""
        options = {name: value for name, value in asdict(self).items() if name != "where"}
        return options | {"modalities": self.modalities or ()}

    def read(self, inputs: list[str]) -> "Corpus":
        from topicsieve import Corpus
        from topicsieve.cells.row_filter import select_rows

        corpus = Corpus.read(inputs[0] if len(inputs) == 1 else inputs, **self.options())
        return select_rows(corpus, self.where or ())

    def batches(self, inputs: list[str], **size: int) -> Iterator["Corpus"]:
        from topicsieve import Corpus
        from topicsieve.cells.row_filter import select_in_batches

        return select_in_batches(Corpus.batches(inputs, **size, **self.options()), self.where or ())


@dataclass(frozen=True)
class TextOptions:
    """The settings of the text pipeline."""

    language: Annotated[str, option("CODES", 'Such as "de", or "en,fr" for a mixed file.')] = "auto"
    stop_words: Annotated[
        str, option("WORDS", 'Stop words in place of the language\'s, or "none".')
    ] = "auto"
    drop_words: Annotated[
        list[str] | None, option("WORDS", "Words to remove too: a,b,c or @FILE with one a line.")
    ] = None
    keep_words: Annotated[list[str] | None, option("WORDS", "Words never to remove.")] = None
    phrases: Annotated[
        bool | None, Option(help='Count pairs such as "credit card". [default: only "not working"]')
    ] = None
    lemmas: Annotated[bool, Option("--lemmas", help="Use the dictionary forms of words.")] = False
    min_df: Annotated[
        float | None, option("N", "The fewest documents a word may be in; below 1, a share.", min=0)
    ] = None
    max_df: Annotated[
        float, option("N", "The most documents a word may be in; up to 1, a share.", min=0)
    ] = 1.0
    max_words: Annotated[int | None, option("N", "The size of the vocabulary.", min=1)] = None

    def settings(self) -> dict[str, Any]:
        """Return the arguments of `TextPipeline` that were given."""
        settings = {
            "language": word_list([self.language]),
            "stop_words": None if self.stop_words == "none" else word_list([self.stop_words]),
            "drop_words": word_list(self.drop_words),
            "keep_words": word_list(self.keep_words),
            "min_df": int(self.min_df) if self.min_df and self.min_df >= 1 else self.min_df,
            "max_df": int(self.max_df) if self.max_df > 1 else self.max_df,
        }
        defaults = asdict(TextOptions())
        given = {name: value for name, value in asdict(self).items() if value != defaults[name]}
        return {name: settings.get(name, value) for name, value in given.items()}


@dataclass(frozen=True)
class ReportOptions:
    """What the report compares and holds."""

    group_columns: Annotated[
        list[str] | None,
        option("NAME", "Compare shares by this column's values. Repeatable.", "--group-column"),
    ] = None
    date_column: Annotated[str | None, option("NAME", "Follow shares over time.")] = None
    date_format: Annotated[
        str | None, option("FORMAT", 'Such as "%d/%m/%Y", where dates are ambiguous.')
    ] = None
    period: Annotated[str, option("NAME", "day, week, month, quarter or year.")] = "auto"
    outcome_column: Annotated[
        str | None, option("NAME", "Compare topics by this column, such as stars or minutes.")
    ] = None
    outcome_better: Annotated[
        str | None, option("END", "Which end of the outcome is good: higher or lower.")
    ] = None
    title: Annotated[str | None, option("TEXT", "The report's heading.")] = None
    quotes: Annotated[
        str | None, option("AMOUNT", "The text in the report: none, some or all. [default: some]")
    ] = None

    def options(self) -> dict[str, Any]:
        given = {name: value for name, value in asdict(self).items() if value is not None}
        return given | {"group_columns": self.group_columns or ()}


def word_list(entries: list[str] | None) -> list[str]:
    """Return the words in entries such as "a,b" and "@words.txt"."""
    words = []
    for entry in entries or ():
        if not entry.startswith("@"):
            words += entry.split(",")
            continue
        try:
            words += Path(entry[1:]).expanduser().read_text(encoding="utf-8-sig").splitlines()
        except UnicodeDecodeError as error:
            raise InputError(f"{entry[1:]} is not in UTF-8; save it again as UTF-8.") from error
    return [word.strip() for word in words if word.strip()]
