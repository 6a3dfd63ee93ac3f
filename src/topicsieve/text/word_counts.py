"""A count matrix that knows its columns' words."""

from collections.abc import Sequence
from typing import Any, Self

from scipy import sparse

from topicsieve.arrays import Counts


class WordCounts(sparse.csr_matrix):
    """A CSR matrix with a ``vocabulary``, which is what `TextPipeline.transform` returns.

    A scikit-learn ``Pipeline`` hands on the matrix alone, so this is how the model behind it
    learns the words. Copies, conversions of type and selections of rows keep them. Any other
    result may have other columns, and has an empty vocabulary.
    """

    vocabulary: Sequence[str] = ()

    @classmethod
    def of(cls, counts: Counts, vocabulary: Sequence[str]) -> Self:
        """Name the columns of a matrix, without copying it."""
        named = cls(counts)
        named.vocabulary = vocabulary
        return named

    def copy(self) -> Self:
        return self.of(super().copy(), self.vocabulary)

    def astype(self, *arguments: Any, **options: Any) -> Self:
        converted = super().astype(*arguments, **options)
        return self if converted is self else self.of(converted, self.vocabulary)

    def __getitem__(self, key: Any) -> Any:
        selected = super().__getitem__(key)
        columns = key[-1] if isinstance(key, tuple) and len(key) > 1 else ...
        every_column = columns is ... or (isinstance(columns, slice) and columns == slice(None))
        if every_column and isinstance(selected, WordCounts):
            selected.vocabulary = self.vocabulary
        return selected
