"""Reading files, whole or in batches.

Each format's reader yields blocks: tables, or bags of words. This module finds the files, picks
each one's reader, and turns the blocks into documents.
"""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from os import PathLike
from pathlib import Path

import polars as pl

from topicsieve.errors import InputError, warn
from topicsieve.readers.columns import listed
from topicsieve.readers.counts import Bag, Bags
from topicsieve.readers.delimited import delimited_rows
from topicsieve.readers.detection import detect_format
from topicsieve.readers.files import InputFile
from topicsieve.readers.folders import Folder
from topicsieve.readers.formats import BY_NAME, FORMATS, MAIL_TEXT, Block
from topicsieve.readers.paths import LeftOut, expand_paths
from topicsieve.readers.sandbox import Sandbox
from topicsieve.readers.source import Paths, ReadOptions, Source, file_name
from topicsieve.readers.spreadsheets import workbook_cells
from topicsieve.readers.tables import (
    TableDocuments,
    choose_columns,
    join_tables,
    table_documents,
    text_columns,
)

# The files that were named or matched, each with its format.
_Named = dict[Path, tuple[InputFile, str]]


def read_files(paths: Paths, options: ReadOptions) -> TableDocuments | tuple[list[Bags], Source]:
    """Return the documents of all the files: one table's, or blocks of bags to lay end to end."""
    sources, blocks = zip(*_blocks(paths, options), strict=True)
    source = replace(sources[0], left_out=sources[-1].left_out)
    if isinstance(paths, str | PathLike) and Path(paths).is_dir():
        source = replace(source, path=str(Path(paths)))
    elif isinstance(paths, str | PathLike) and sources[-1].path != source.path:
        source = replace(source, path=str(paths))
    tables = [block for block in blocks if isinstance(block, pl.DataFrame)]
    bags = [block for block in blocks if isinstance(block, Bags)]
    if tables and bags:
        raise InputError("These files mix tables with count formats; read each kind on its own.")
    if bags:
        return _select_modalities(bags, source, options)

    table = join_tables(tables, file_name(source.path))
    source = choose_columns(table, source, options)
    # The rows of a file that lacks the text column would pass for empty documents.
    columns: dict[str, dict[str, None]] = {}
    for own, block in zip(sources, tables, strict=True):
        columns.setdefault(own.path, {}).update(dict.fromkeys(block.columns))
    for path, names in columns.items():
        text_columns(list(names), str(source.text_column), file_name(path))
    return table_documents(table, source, options)


def read_batches(
    paths: Paths, options: ReadOptions
) -> Iterator[TableDocuments | tuple[list[Bags], Source]]:
    """Yield each block as `read_files` would return it. The first settles the text and the ids."""
    first: Source | None = None
    columns: list[str] = []
    last_path, n_rows = "", 0
    for source, block in _blocks(paths, options):
        if isinstance(block, Bags):
            yield _select_modalities([block], source, options, check=not last_path)
        else:
            if source.path == last_path and source.format in ("jsonl", "json"):
                absent = [name for name in columns if name not in block.columns]
                block = block.with_columns(pl.lit(None, pl.String).alias(name) for name in absent)
            table = join_tables([block], file_name(source.path))
            if first is None:
                first, columns = choose_columns(table, source, options), table.columns
            source = replace(source, text_column=first.text_column, id_column=first.id_column)
            yield table_documents(table, source, options, n_rows)
            n_rows += len(table)
        last_path = source.path


def read_cells(path: Path) -> dict[str, list[list[str]]]:
    """Return the cells of a workbook by sheet, or those of a CSV file under the name ""."""
    with closing(Sandbox()) as sandbox:
        file = InputFile(path, ReadOptions(), sandbox)
        if detect_format(file) == "excel":
            return workbook_cells(file)
        if file.guessed:
            warn(
                f"{file.name} is not Unicode, so it was read as {file.encoding}, which is a guess. "
                "If letters come out wrong, save it as xlsx or as CSV UTF-8."
            )
        return {"": [cells for _, cells in delimited_rows(file)]}


def _blocks(paths: Paths, options: ReadOptions) -> Iterator[tuple[Source, Block]]:
    """Yield each block of each file, with how that file is read."""
    form = options.format and BY_NAME.get(options.format.lower())
    if options.format and not form:
        formats = sorted(FORMATS)
        raise InputError(f'There is no format "{options.format}"; there are {listed(formats, 99)}.')
    left_out = None  # Of all files so far, so that the last block's source speaks for them all.
    any_read = False
    with closing(Sandbox()) as sandbox:
        found = expand_paths(paths)
        files = (InputFile(path, options, sandbox) for path in found if not path.is_dir())
        named = {file.path: (file, form or detect_format(file)) for file in files}
        if not form:
            named = _place_plain_text(named)
        for path in found:
            if path.is_dir():
                blocks = _folder_blocks(Folder(path, options, sandbox), options)
            elif path in named:
                blocks = _file_blocks(*named[path])
            else:
                continue
            empty, earlier = True, left_out
            for source, block in blocks:
                left_out = _joined(earlier, source.left_out)
                if len(block):
                    empty = False
                    yield replace(source, left_out=left_out), block
            any_read |= not empty
            # A day of a chat may have only notices.
            may_be_empty = path in named and FORMATS[named[path][1]].kind == "chat"
            if empty and not (may_be_empty and (any_read or path != found[-1])):
                raise InputError(f"{file_name(path)} holds no documents.")


def _place_plain_text(named: _Named) -> _Named:
    """Settle what files of plain text are, by the files that were named with them.

    Beside Word or PDF files each is a document, beside exports a note, and otherwise lines.
    """
    plain = {path: file for path, (file, form) in named.items() if form == "lines"}
    formats = [FORMATS[form] for _, form in named.values()]
    if any(one.kind == "document" for one in formats):
        return named | {path: (file, "document") for path, file in plain.items()}
    if any(one.is_export for one in formats):
        left_out = LeftOut()
        for file in plain.values():
            left_out.add(file.name, "is plain text, where the others are exports.")
        left_out.report("the input")
        return {path: one for path, one in named.items() if path not in plain}
    if len(plain) > 1:
        warn(
            f"Each line of the {len(plain):,} text files is a document. For one document a file, "
            'give "document" as format (--format); "lines" ends this warning.'
        )
    return named


def _file_blocks(file: InputFile, form: str) -> Iterator[tuple[Source, Block]]:
    reader, encoding = FORMATS[form], None
    if not reader.binary:
        file.report_guess()
        encoding = file.encoding
    source = Source(str(file.path), form, encoding, reader.text_column)
    for block in reader.read(file):
        yield replace(source, sheet=file.sheet, left_out=_joined(*file.left_out)), block


def _folder_blocks(folder: Folder, options: ReadOptions) -> Iterator[tuple[Source, Block]]:
    if folder.holds_documents:
        text = MAIL_TEXT if folder.has_mail else None
        source = Source(str(folder.path), "folder", options.encoding, text)
        for table in folder.documents():
            yield replace(source, left_out=folder.left_out.summary()), table
    else:
        left_out = folder.left_out.summary()
        for file, form in folder.formats.items():
            values = folder.partition_values(file.path) if form == "parquet" else {}
            for source, block in _file_blocks(file, form):
                assert isinstance(block, pl.DataFrame)  # A folder's parts are never count formats.
                added = {n: pl.lit(v, pl.String) for n, v in values.items() if n not in block}
                left_out = _joined(left_out, source.left_out)
                yield replace(source, left_out=left_out), block.with_columns(**added)
    folder.left_out.report(str(folder.path))


def _joined(*lists: str | None) -> str | None:
    """Join lists of what was left out, without repeats but for counts of files."""
    items = [item for one in lists if one for item in one.split("; ")]
    kept = [item for n, item in enumerate(items) if item[0].isdigit() or item not in items[:n]]
    return "; ".join(kept) or None


def _select_modalities(
    blocks: list[Bags], source: Source, options: ReadOptions, *, check: bool = True
) -> tuple[list[Bags], Source]:
    """Give every block the modalities that were asked for, or else all that any of them has."""
    name = file_name(source.path)
    if options.text is not None or options.id_column is not None:
        raise InputError(
            f"{name} is in {source.format} format, which has no columns. Leave out the column "
            "options, or name another format with format (--format)."
        )
    if len({(block.in_order, block.has_words) for block in blocks}) > 1:
        raise InputError("Some of these files have words and others only numbers; read them apart.")
    present = list(dict.fromkeys(modality for block in blocks for modality in block.modalities))
    wanted = [options.modalities] if isinstance(options.modalities, str) else options.modalities
    if check and (absent := [modality for modality in wanted if modality not in present]):
        raise InputError(f'{name} has no modality "{absent[0]}"; it has {listed(present)}.')
    selected = []
    for block in blocks:
        bags = {m: block.modalities.get(m) or Bag.empty(len(block)) for m in wanted or present}
        selected.append(replace(block, modalities=bags))
    return selected, replace(source, vocabulary=blocks[0].vocabulary_file)
