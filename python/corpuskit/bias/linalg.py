"""Linear algebra for directions, debiasing methods and metrics. Each matrix row is one word."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Rows = NDArray[np.intp]

_BLOCK_BYTES = 1 << 19


def compute_norms(matrix: Floats) -> Floats:
    """Return the L2 norm of each vector along the last axis."""
    norms: Floats = np.sqrt(np.einsum("...i,...i->...", matrix, matrix))
    return norms


def compute_inverse_norms(matrix: Floats) -> Floats:
    """Return the reciprocal of each vector's L2 norm, or 0 for a zero vector."""
    norms = compute_norms(matrix)
    inverse_norms: Floats = np.divide(1, norms, out=np.zeros_like(norms), where=norms > 0)
    return inverse_norms


def normalize_rows(matrix: Floats) -> Floats:
    """Scale each vector along the last axis to unit norm. Zero vectors are unchanged."""
    return matrix * compute_inverse_norms(matrix)[..., None]


def iter_row_blocks(matrix: Floats) -> Iterator[slice]:
    """Split the rows into slices that fit in the CPU cache."""
    block_row_count = max(1, _BLOCK_BYTES // (matrix.shape[1] * matrix.itemsize))
    return (
        slice(start, start + block_row_count) for start in range(0, len(matrix), block_row_count)
    )


def compute_orthonormal_basis(directions: Floats) -> Floats:
    """Return orthonormal rows that span the same subspace as `directions`."""
    _, singular_values, right_vectors = np.linalg.svd(
        np.atleast_2d(directions), full_matrices=False
    )
    basis: Floats = right_vectors[singular_values > singular_values[0] * 1e-6]
    return basis


def compute_covariance(matrix: Floats) -> Floats:
    """Return the covariance of the columns, accumulated in the dtype of `matrix`."""
    centred_matrix = matrix - matrix.mean(axis=0, dtype=np.float64).astype(matrix.dtype)
    covariance: Floats = (centred_matrix.T @ centred_matrix).astype(np.float64) / max(
        1, len(matrix) - 1
    )
    return covariance


def compute_whitening_matrix(matrix: Floats, power: float) -> Floats:
    """Return the covariance to the power `-power`, with its eigenvalues scaled to a mean of 1."""
    variances, components = np.linalg.eigh(compute_covariance(matrix))
    # After debiasing, some directions contain only rounding error, which must not be amplified.
    relative_variances = np.maximum(variances / (variances.mean() or 1), 0.01)
    whitening_matrix: Floats = (components * relative_variances**-power) @ components.T
    return whitening_matrix


@dataclass(frozen=True)
class LowRankMap:
    """The affine map w ↦ w − (w · `input_factor`ᵀ) · `output_factor` + `shift`."""

    input_factor: Floats
    output_factor: Floats
    shift: Floats | None = None

    @classmethod
    def from_directions(cls, directions: Floats) -> "LowRankMap":
        """Return the orthogonal projection that removes the span of `directions`."""
        basis = compute_orthonormal_basis(directions)
        return cls(basis, basis)

    def __call__(self, matrix: Floats) -> Floats:
        """Apply the map to every row, and return a new matrix."""
        encoder, decoder = (
            self.input_factor.T.astype(matrix.dtype),
            self.output_factor.astype(matrix.dtype),
        )
        shift = None if self.shift is None else self.shift.astype(matrix.dtype)
        mapped_matrix = np.empty(matrix.shape, matrix.dtype)
        for block in iter_row_blocks(matrix):
            output_block = mapped_matrix[block]
            np.dot(matrix[block] @ encoder, decoder, out=output_block)
            np.subtract(matrix[block], output_block, out=output_block)
            if shift is not None:
                output_block += shift
        return mapped_matrix


def fit_svm(features: Floats, positive: NDArray[np.bool_]) -> tuple[Floats, float]:
    """Return the weights and intercept of scikit-learn's default `LinearSVC`, by Newton's method.

    The loss is quadratic in the samples inside the margin (Keerthi and DeCoste 2005), so a step is
    one Gram matrix update and one linear solve, which is much faster than liblinear's iterations.
    """
    samples = np.column_stack([features, np.ones(len(features), features.dtype)])
    labels = np.where(positive, 1, -1).astype(features.dtype)
    gram = np.eye(samples.shape[1]) / 2
    weights, margins = np.zeros(samples.shape[1]), np.zeros(len(samples))
    was_active = np.zeros(len(samples), bool)

    def compute_loss(weights: Floats, margins: Floats) -> float:
        return float(weights @ weights / 2 + np.square(np.maximum(0, 1 - margins)).sum())

    for _ in range(50):
        is_active = margins < 1
        for sign, is_changed in ((1, is_active & ~was_active), (-1, was_active & ~is_active)):
            changed_samples = samples[is_changed]
            gram += sign * (changed_samples.T @ changed_samples)
        was_active = is_active
        newton_step = np.linalg.solve(gram, (labels * is_active) @ samples) - weights
        margin_step = labels * (samples @ newton_step.astype(samples.dtype))
        previous_loss, step_size = compute_loss(weights, margins), 1.0
        while (
            new_loss := compute_loss(
                weights + step_size * newton_step, margins + step_size * margin_step
            )
        ) > previous_loss:
            step_size = step_size / 2 if step_size > 1e-4 else 0
        weights, margins = weights + step_size * newton_step, margins + step_size * margin_step
        if previous_loss - new_loss <= 1e-6 * previous_loss:
            break
    return weights[:-1], float(weights[-1])
