"""The input and output types of a debiasing method."""

from collections.abc import Callable
from dataclasses import dataclass

from corpuskit.bias.debiasing.config import DebiasingConfig
from corpuskit.bias.linalg import Floats, Rows
from corpuskit.bias.scoring.directions import Subspace, find_subspace
from corpuskit.bias.wordlists.definitions import Bias, Words
from corpuskit.bias.wordlists.word_index import WordIndex


@dataclass(frozen=True)
class DebiasingContext:
    """The vectors to debias, and the resolved parameters of `debias`."""

    word_index: WordIndex
    bias: Bias
    direction: str
    config: DebiasingConfig
    specific_words: Words | None = None

    def compute_subspace(self, *, normalize: bool = False) -> Subspace:
        """Compute the bias subspace, from unit vectors if `normalize` is true."""
        return find_subspace(
            self.word_index, self.bias, self.direction, self.config.components, normalize=normalize
        )


@dataclass(frozen=True)
class VectorTransform:
    """A fitted debiasing transform.

    Attributes:
        transform_matrix: Returns the transformed copy of a matrix.
        fitted_rows: The rows that the transform was fitted on.
        is_affine: Whether all rows share one affine map, which is then valid for subwords.
        summary: A message to log.
    """

    transform_matrix: Callable[[Floats], Floats]
    fitted_rows: Rows
    is_affine: bool = True
    summary: str = ""
