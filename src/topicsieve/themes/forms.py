"""Which words the search takes for one and the same."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from topicsieve.arrays import Ints

# Words that agree in so many first letters are mostly forms of one word, in any language that
# inflects at the end. The search gains most where texts are short; the topics keep every form.
STEM_LETTERS = 6
# More words than this with one beginning share a prefix, not a meaning.
MAX_FORMS = 16


def word_forms(vocabulary: Sequence[str]) -> Ints:
    """Return for each word the first column with its stem, or -1 for a phrase.

    A phrase only repeats its own words, which would make a document's halves too easy to match.
    """
    word, column = pl.col("word"), pl.col("column")
    stem = word.str.replace(r"^(.{3,})s$", "$1").str.head(STEM_LETTERS)
    table = pl.DataFrame({"word": vocabulary}).with_row_index("column")
    table = table.with_columns(
        stem=pl.when(word.str.contains(r"^[\p{L}\p{M}]+$")).then(stem).otherwise(word + "#")
    )
    first = pl.when(pl.len().over("stem") <= MAX_FORMS).then(column.min().over("stem"))
    form = (
        pl.when(word.str.contains(" ")).then(-1).otherwise(first.otherwise(column).cast(pl.Int64))
    )
    return table.select(form).to_series().to_numpy().astype(np.int64)
