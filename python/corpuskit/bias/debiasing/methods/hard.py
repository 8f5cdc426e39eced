"""Hard debiasing for two or more groups, and the methods derived from it."""

import numpy as np

from corpuskit.bias.debiasing.clusters import compute_cluster_accuracy
from corpuskit.bias.debiasing.methods.base import DebiasingContext, VectorTransform
from corpuskit.bias.linalg import (
    Floats,
    LowRankMap,
    Rows,
    compute_covariance,
    compute_inverse_norms,
    fit_svm,
    iter_row_blocks,
    normalize_rows,
)
from corpuskit.bias.scoring.directions import rank_words

_SVM_WORD_COUNT = 27_000
_RIDGE_ALPHA = 60
_PRINCIPAL_COMPONENT_COUNT = 4


def find_specific_rows(context: DebiasingContext) -> Rows:
    """Return the rows of the words that belong to a group by definition.

    These are `context.specific_words` if set, or else the definitional words and all words that a
    linear SVM assigns to their class (Bolukbasi et al. 2016, section 7).
    """
    if context.specific_words is not None:
        return context.word_index.resolve_words(
            context.specific_words, "group-specific words", min_fraction=0
        )
    matrix = context.word_index.vectors.matrix
    context.word_index.validate_frequency_order(_SVM_WORD_COUNT)
    seed_rows = context.word_index.find_rows(context.bias.definitional)
    rows = np.union1d(np.arange(min(_SVM_WORD_COUNT, len(matrix))), seed_rows)
    weights, intercept = fit_svm(normalize_rows(matrix[rows]), np.isin(rows, seed_rows))
    margins = matrix @ weights.astype(matrix.dtype) * compute_inverse_norms(matrix) + intercept
    return np.union1d(np.flatnonzero(margins > 0), seed_rows)


def fit_hard_debiasing(context: DebiasingContext) -> VectorTransform:
    """Neutralize and equalize unit vectors (Bolukbasi et al. 2016; Manzini et al. 2019).

    With μ a set's mean and ν = μ − π(μ), each of its words becomes
    ν + √(1 − ‖ν‖²) · unit(π(e) − π(μ)). Dev and Phillips misprint this step.
    """
    word_index, subspace = context.word_index, context.compute_subspace(normalize=True)
    specific_rows = find_specific_rows(context)
    set_rows = (
        word_index.find_rows(words) for words in (*context.bias.sets, *context.bias.equalize)
    )
    sets = _select_disjoint_sets(
        [rows for rows in set_rows if len(rows) == len(context.bias.groups)]
    )
    sets = sets.reshape(-1, len(context.bias.groups))
    embeddings = word_index.get_unit_vectors(sets)
    projections = embeddings @ subspace.directions.T @ subspace.directions
    nu = (embeddings - projections).mean(axis=1, keepdims=True)
    scale = np.sqrt(np.maximum(0, 1 - np.square(nu).sum(axis=2, keepdims=True)))
    equalized_vectors = nu + scale * normalize_rows(
        projections - projections.mean(axis=1, keepdims=True)
    )

    def transform_matrix(matrix: Floats) -> Floats:
        debiased_matrix = LowRankMap.from_directions(subspace.directions)(matrix)
        debiased_matrix[specific_rows] = matrix[specific_rows]
        for block in iter_row_blocks(debiased_matrix):
            debiased_matrix[block] *= compute_inverse_norms(debiased_matrix[block])[:, None]
        debiased_matrix[sets] = equalized_vectors
        return debiased_matrix

    summary = f"excluded {len(specific_rows):,} group-specific words and equalized {len(sets)} sets"
    return VectorTransform(transform_matrix, subspace.rows, is_affine=False, summary=summary)


def _select_disjoint_sets(sets: list[Rows]) -> Rows:
    """Drop each set that overlaps an earlier set, which equalization would make asymmetric."""
    used_rows: set[int] = set()
    disjoint_sets = []
    for rows in sets:
        if used_rows.isdisjoint(rows):
            used_rows.update(rows)
            disjoint_sets.append(rows)
    return np.array(disjoint_sets, np.intp)


def fit_double_hard_debiasing(context: DebiasingContext) -> VectorTransform:
    """Center, remove one principal component, then project (Wang et al. 2020).

    The component is assumed to encode frequency. It is the one whose removal minimizes the
    clustering accuracy of the most biased words.
    """
    matrix, subspace = context.word_index.vectors.matrix, context.compute_subspace()
    biased_rows = rank_words(context.word_index, context.bias, context.direction).select_extremes(
        1000
    )
    candidate_maps = build_double_hard_maps(matrix, subspace.directions)
    embeddings, seed = matrix[biased_rows.ravel()], context.config.seed
    accuracies = [
        compute_cluster_accuracy(apply_map(embeddings), seed, restart_count=1)
        for apply_map in candidate_maps
    ]
    best_index = int(np.argmin(accuracies))
    fitted_rows = np.concatenate([subspace.rows, biased_rows.ravel()])
    summary = f"removed principal component {best_index + 1}"
    return VectorTransform(candidate_maps[best_index], fitted_rows, summary=summary)


def build_double_hard_maps(matrix: Floats, directions: Floats) -> list[LowRankMap]:
    """Build w ↦ P(w − mean − ⟨w,u⟩u) for each top component u; P projects out `directions`."""
    principal_components = np.linalg.eigh(compute_covariance(matrix))[1].T[::-1][
        :_PRINCIPAL_COMPONENT_COUNT
    ]
    mean = matrix.mean(axis=0, dtype=np.float64)
    center, *residuals = LowRankMap.from_directions(directions)(
        np.vstack([mean, principal_components])
    )
    return [
        LowRankMap(np.vstack([component, directions]), np.vstack([residual, directions]), -center)
        for component, residual in zip(principal_components, residuals, strict=True)
    ]


def fit_half_sibling(context: DebiasingContext) -> VectorTransform:
    """Subtract from each vector its ridge regression on the group-specific vectors.

    Follows Yang and Feng 2020, with α = 60. The group-specific vectors are unchanged.
    """
    word_index = context.word_index
    if context.specific_words is None:
        context.compute_subspace()  # Records the missing pairs, and raises if too few remain.
        specific_rows = word_index.find_rows(context.bias.definitional)
    else:
        specific_rows = find_specific_rows(context)
    _, singular_values, right_vectors = np.linalg.svd(
        word_index.get_raw_vectors(specific_rows), full_matrices=False
    )
    shrinkage = singular_values**2 / (singular_values**2 + _RIDGE_ALPHA)
    regression = LowRankMap(right_vectors, shrinkage[:, None] * right_vectors)

    def transform_matrix(matrix: Floats) -> Floats:
        debiased_matrix = regression(matrix)
        debiased_matrix[specific_rows] = matrix[specific_rows]
        return debiased_matrix

    return VectorTransform(transform_matrix, specific_rows, is_affine=False)
