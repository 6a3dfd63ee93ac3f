"""The table with a row for each document: the input's columns, and then ours."""

import polars as pl

from topicsieve.errors import warn


def beside(inputs: pl.DataFrame, results: pl.DataFrame) -> pl.DataFrame:
    """Put results after the input's columns. One that has a name of ours gets "input_" in front."""
    taken = {*inputs.columns, *results.columns}
    renamed = {}
    for name in [name for name in inputs.columns if name in results.columns]:
        other = f"input_{name}"
        while other in taken:
            other = f"input_{other}"
        taken.add(other)
        renamed[name] = other
    if renamed:
        name, other = next(iter(renamed.items()))
        more = f", and likewise {len(renamed) - 1} more" if len(renamed) > 1 else ""
        warn(f'The input\'s column "{name}" is kept as "{other}"{more}.')
    return inputs.rename(renamed).hstack(results)
