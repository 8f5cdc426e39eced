"""Subtraction, projection and damped projection (Dev and Phillips 2019, sections 3.2 to 3.4)."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from corpuskit.bias.debiasing.config import DEFAULT_SIGMA, DebiasingConfig, validate_sigma
from corpuskit.bias.debiasing.methods.base import DebiasingContext, VectorTransform
from corpuskit.bias.linalg import Floats, LowRankMap, iter_row_blocks
from corpuskit.bias.scoring.directions import resolve_direction_kind
from corpuskit.bias.wordlists.definitions import (
    GENDER,
    GENDERS,
    load_built_in_bias,
    load_language_table,
    load_professions,
)
from corpuskit.bias.wordlists.word_index import WordIndex
from corpuskit.runtime.forking import validate_fork_safety
from corpuskit.text.language import LanguageLike
from corpuskit.vectors.files import VectorsLike

if TYPE_CHECKING:
    import polars as pl

#: The retained fraction of a word's bias, as a function of η (its distance to the subspace) and σ.
DAMPING_FUNCTIONS: dict[str, Callable[[Floats, float], Floats]] = {
    "damped-f1": lambda eta, sigma: np.minimum(1, np.square(sigma / (eta + 1))),
    "damped-f2": lambda eta, sigma: np.exp(-np.square(eta / sigma)),
    "damped-f3": lambda eta, sigma: sigma / np.maximum(2 * eta, sigma),
}


def fit_projection(context: DebiasingContext) -> VectorTransform:
    """Fit w′ = w − ⟨w,v⟩v."""
    subspace = context.compute_subspace()
    return VectorTransform(LowRankMap.from_directions(subspace.directions), subspace.rows)


def fit_subtraction(context: DebiasingContext) -> VectorTransform:
    """Fit w′ = w − v."""
    subspace = context.compute_subspace()
    shift = subspace.directions.sum(axis=0)
    return VectorTransform(lambda matrix: matrix - shift.astype(matrix.dtype), subspace.rows)


def fit_damped_projection(context: DebiasingContext) -> VectorTransform:
    """Fit w′ = r(w) + (⟨μ,v⟩ + β·f(η))·v.

    The paper adds all of μ, which would shift every vector; this adds only its component along v.
    """
    subspace = context.compute_subspace()
    directions = subspace.directions.astype(np.float32)
    center = context.word_index.get_raw_vectors(subspace.rows).mean(axis=0)
    beta, eta = _decompose_vectors(context.word_index, directions, center)
    damp_bias = DAMPING_FUNCTIONS[context.config.method]
    removed_bias = beta * (1 - damp_bias(eta, context.config.sigma or DEFAULT_SIGMA))[:, None]

    def transform_matrix(matrix: Floats) -> Floats:
        debiased_matrix = np.empty(matrix.shape, matrix.dtype)
        for block in iter_row_blocks(matrix):
            np.subtract(
                matrix[block], np.dot(removed_bias[block], directions), out=debiased_matrix[block]
            )
        return debiased_matrix

    retained_fraction = 1 - np.abs(removed_bias).sum() / np.abs(beta).sum()
    summary = f"retained {retained_fraction:.1%} of the bias (β)"
    return VectorTransform(transform_matrix, subspace.rows, is_affine=False, summary=summary)


def _decompose_vectors(
    word_index: WordIndex, directions: Floats, center: Floats
) -> tuple[Floats, Floats]:
    """Return each word's offset β from `center` along `directions`, and its distance η to them."""
    matrix = word_index.vectors.matrix
    coordinates = matrix @ directions.T
    squared_distances = np.einsum("ij,ij->i", matrix, matrix) - np.square(coordinates).sum(axis=1)
    offsets = coordinates - (directions @ center).astype(coordinates.dtype)
    return offsets, np.sqrt(np.maximum(squared_distances, 0))


def damping_gain(
    vectors: VectorsLike,
    *,
    sigmas: Sequence[float] = (0.1, 0.25, 0.5, 1, 2, 4, 8, 16, 32),
    rhos: Sequence[float] = (1, 10, 100),
    direction: str | None = None,
    lang: LanguageLike | None = None,
) -> "pl.DataFrame":
    """Compute the gain curve for selecting σ (section 3.4), as `method sigma rho gain kept`.

    The gain is the bias removed from first names minus ρ times that removed from an equal number
    of the most frequent neutral words. It sums |β|, since male and female names would cancel.
    `kept` is the retained fraction of |β| over the vocabulary.
    """
    import polars as pl

    for sigma in sigmas:
        validate_sigma(sigma)
    validate_fork_safety()
    word_index = WordIndex.open(vectors, lang)
    word_index.validate_frequency_order()
    language = word_index.get_language()
    bias = load_built_in_bias(GENDER, language)
    context = DebiasingContext(
        word_index, bias, resolve_direction_kind(bias, direction), DebiasingConfig()
    )
    subspace = context.compute_subspace()
    center = word_index.get_raw_vectors(subspace.rows).mean(axis=0)
    beta, eta = _decompose_vectors(word_index, subspace.directions, center)
    magnitudes = np.abs(beta[:, 0])
    first_names = [
        row[gender] for row in load_language_table(language, "names") for gender in GENDERS
    ]
    name_rows = word_index.resolve_words(first_names, "first names", min_fraction=0)[:1000]
    excluded_rows = [
        *name_rows,
        *word_index.find_rows([*bias.definitional, *load_professions(language)]),
    ]
    neutral_rows = np.delete(np.arange(len(magnitudes)), excluded_rows)[: len(name_rows)]
    gain_rows = []
    for method, damp_bias in DAMPING_FUNCTIONS.items():
        for sigma in map(float, sigmas):
            removed_bias = magnitudes * (1 - damp_bias(eta, sigma))
            retained_fraction = 1 - removed_bias.sum() / magnitudes.sum()
            for rho in map(float, rhos):
                gain = removed_bias[name_rows].sum() - rho * removed_bias[neutral_rows].sum()
                gain_rows.append((method, sigma, rho, gain, retained_fraction))
    return pl.DataFrame(gain_rows, schema=["method", "sigma", "rho", "gain", "kept"], orient="row")
