"""Hashed character n-grams, from which floret and fastText compute the vector of any string."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from corpuskit import _core
from corpuskit.errors import emit_warning
from corpuskit.runtime.progress import run_with_progress
from corpuskit.runtime.resources import resolve_thread_count

Matrix = NDArray[np.float32]

HASH_SEED = 2166136261


@dataclass(frozen=True, eq=False)
class Subwords:
    """A table of n-gram vectors. A word's vector is the mean of the rows that it hashes to.

    Attributes:
        table: One row per bucket.
        minn: The minimum n-gram length, in characters.
        maxn: The maximum n-gram length.
        hashes: Rows per n-gram in floret's scheme, or 0 for fastText's scheme.
        word_rows: One additional row for each of the first vocabulary words. fastText has one for
            every word, and the floret library only for the most frequent word.
        output_layer: One row per word, if available. Only `.bin` stores it.
    """

    table: Matrix
    minn: int
    maxn: int
    hashes: int
    word_rows: Matrix | None = None
    output_layer: Matrix | None = None

    def embed(
        self, keys: Sequence[bytes], *, is_vocabulary: bool = False, threads: int | None = None
    ) -> Matrix:
        """Return the vectors of `keys`, which are the model's words in order if `is_vocabulary`."""
        rows = self.word_rows if is_vocabulary and self.word_rows is not None else self.table[:0]
        matrix = np.zeros((len(keys), self.table.shape[1]), np.float32)
        # Pass bytes, because the matrices of a memory-mapped `.bin` are unaligned.
        table = np.ascontiguousarray(self.table, "<f4").view(np.uint8)
        word_rows = np.ascontiguousarray(rows, "<f4").view(np.uint8)
        scheme, threads = (self.minn, self.maxn, self.hashes), resolve_thread_count(threads)
        embed_words = partial(_core.embed_words, keys, scheme, table, word_rows, matrix, threads)
        run_with_progress("Building word vectors", embed_words, total=len(keys))
        return matrix

    def map_affine(self, function: Callable[[Matrix], Matrix]) -> "Subwords":
        """Apply an affine map to every row, and therefore to every mean of rows."""
        word_rows = None if self.word_rows is None else function(self.word_rows)
        return replace(self, table=function(self.table), word_rows=word_rows, output_layer=None)

    def truncate_vocabulary(self, word_count: int) -> "Subwords":
        """Return the same table with the per-word rows of only the first `word_count` words."""
        word_rows = None if self.word_rows is None else self.word_rows[:word_count]
        output_layer = None if self.output_layer is None else self.output_layer[:word_count]
        return replace(self, word_rows=word_rows, output_layer=output_layer)

    def warn_of_table_limits(self, words: Sequence[str]) -> None:
        """Warn if the bucket table alone, as spaCy reads it, produces different vectors."""
        if self.word_rows is not None:
            emit_warning(
                f"the floret library added a word row for {words[0]!r}, which only .bin stores"
            )
        if self.minn == 1:
            emit_warning(
                "with {0} 1, spaCy also hashes the delimiters < and >, so its vectors will differ",
                parameters=("minn",),
            )
