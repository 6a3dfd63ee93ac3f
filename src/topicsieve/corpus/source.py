"""The record of how a file was read."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Source:
    """What ``Corpus.read`` found, so that a user can check it. None means not applicable.

    It has the ``path``, ``format``, ``encoding``, ``text_column``, ``id_column``, a workbook's
    ``sheet``, and the name of a ``vocabulary`` file.
    """

    path: str
    format: str
    encoding: str | None = None
    text_column: str | None = None
    id_column: str | None = None
    sheet: str | None = None
    vocabulary: str | None = None
