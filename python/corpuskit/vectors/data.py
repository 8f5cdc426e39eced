"""`VectorData`: the record that the format readers return and the format writers accept."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from corpuskit.errors import InputError
from corpuskit.storage.serialization import JsonObject
from corpuskit.vectors.subwords import Matrix, Subwords


class NonFiniteError(InputError):
    """A vector contains a NaN or an infinity."""


def find_non_finite_row(matrix: Matrix) -> int | None:
    """Return the index of the first row that contains a NaN or an infinity."""
    batch_size = max(1, (1 << 18) // max(1, matrix.shape[1]))
    for start in range(0, len(matrix), batch_size):
        is_finite = np.isfinite(matrix[start : start + batch_size])
        if not is_finite.all():
            return start + int(is_finite.all(axis=1).argmin())
    return None


@dataclass(eq=False, repr=False)
class VectorData:
    """The stored fields of `Vectors`, which documents them. Construction does not validate."""

    words: list[str]
    matrix: Matrix
    lang: str | None = None
    counts: NDArray[np.int64] | None = None
    settings: JsonObject = field(default_factory=dict)
    subwords: Subwords | None = None

    def __len__(self) -> int:
        """Return the number of words."""
        return len(self.words)

    @property
    def dim(self) -> int:
        """The number of dimensions."""
        return int(self.matrix.shape[1])

    def validate_finite(self) -> None:
        """Raise `NonFiniteError` if `matrix` contains a NaN or an infinity."""
        if (row := find_non_finite_row(self.matrix)) is not None:
            word = self.words[row]
            raise NonFiniteError(f"row {row + 1} ({word!r}) contains a NaN or an infinity")
