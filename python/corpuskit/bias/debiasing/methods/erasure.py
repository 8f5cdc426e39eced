"""Methods that are fitted on the most biased words as well as on the word lists."""

import numpy as np

from corpuskit.bias.debiasing.methods.base import DebiasingContext, VectorTransform
from corpuskit.bias.linalg import (
    Floats,
    LowRankMap,
    Rows,
    compute_covariance,
    compute_whitening_matrix,
    fit_svm,
    normalize_rows,
)
from corpuskit.bias.scoring.directions import FREQUENT_WORD_COUNT, rank_words
from corpuskit.bias.scoring.scorers import find_anchor_pairs, find_unpaired_anchors
from corpuskit.bias.wordlists.definitions import GENDER, Bias
from corpuskit.bias.wordlists.word_index import WordIndex

_LABELLED_WORD_COUNT = 2500
_MAX_ITERATIONS = 35
_MIN_ACCURACY = 0.55
#: The word count and the rank offset of each range, at both extremes of the ranking.
_RANK_RANGES = ((500, 500), (3000, 2000))
_WHITENING_POWER = 0.4


def fit_leace(context: DebiasingContext) -> VectorTransform:
    """Apply LEACE to the two extremes of the vocabulary."""
    rows = rank_words(context.word_index, context.bias, context.direction).select_extremes(
        _LABELLED_WORD_COUNT
    )
    first_group, second_group = context.word_index.get_raw_vectors(rows)
    fitted_rows = np.array([*context.word_index.used_rows, *rows.ravel()])
    return VectorTransform(compute_leace_map(first_group, second_group), fitted_rows)


def compute_leace_map(first_group: Floats, second_group: Floats) -> LowRankMap:
    """Return the minimal change that equalizes the means of two groups (Belrose et al. 2023).

    For a mean difference δ and covariance Σ, it is w − δ·⟨w − μ, Σ⁺δ⟩ / ⟨δ, Σ⁺δ⟩.
    """
    delta = first_group.mean(axis=0) - second_group.mean(axis=0)
    pooled_vectors = np.vstack([first_group, second_group])
    dual_vector = (
        np.linalg.pinv(compute_covariance(pooled_vectors), rcond=1e-9, hermitian=True) @ delta
    )
    dual_vector /= dual_vector @ delta
    shift = (pooled_vectors.mean(axis=0) @ dual_vector) * delta
    return LowRankMap(dual_vector[None], delta[None], shift)


def fit_inlp(context: DebiasingContext) -> VectorTransform:
    """Iteratively project out the weights of linear classifiers (Ravfogel et al. 2020).

    Iteration stops when the held-out accuracy is below `_MIN_ACCURACY`, or at `_MAX_ITERATIONS`.
    """
    rows = rank_words(context.word_index, context.bias, context.direction).select_extremes(
        _LABELLED_WORD_COUNT
    )
    embeddings = normalize_rows(context.word_index.vectors.matrix[rows.ravel()])
    labels = np.arange(len(embeddings)) < rows.shape[1]
    rng, components = np.random.default_rng(context.config.seed), context.config.components
    is_training = rng.permutation(len(embeddings)) < 0.7 * len(embeddings)
    directions: list[Floats] = []
    for _ in range(components or min(_MAX_ITERATIONS, max(1, embeddings.shape[1] // 2))):
        weights, intercept = fit_svm(embeddings[is_training], labels[is_training])
        predictions = embeddings[~is_training] @ weights + intercept > 0
        accuracy = np.mean(predictions == labels[~is_training])
        if directions and accuracy < _MIN_ACCURACY and components is None:
            break
        directions.append(normalize_rows(weights))
        embeddings = LowRankMap.from_directions(weights)(embeddings)
    fitted_rows = np.array([*context.word_index.used_rows, *rows.ravel()])
    summary = f"{len(directions)} directions were removed"
    return VectorTransform(
        LowRankMap.from_directions(np.array(directions)), fitted_rows, summary=summary
    )


def fit_thorough(context: DebiasingContext) -> VectorTransform:
    """Project out the mean differences of word pairs, of names and of two ranges of biased words.

    Partial whitening then attenuates the high-variance directions that carry topic-level bias.
    The WEAT targets of the bias are excluded, and the ranges skip the words that `residual`
    clusters, so that both metrics use held-out words.
    """
    word_index, bias = context.word_index, context.bias
    ranking = rank_words(word_index, bias, context.direction)
    contrasts = [
        list(ranking.select_extremes(word_count, rank_offset))
        for word_count, rank_offset in _RANK_RANGES
    ]
    contrasts += _collect_list_contrasts(word_index, bias)
    held_out_rows = word_index.find_rows(
        word for test in bias.tests for group in test.targets for word in group
    )
    contrasts = [[np.setdiff1d(rows, held_out_rows) for rows in groups] for groups in contrasts]
    contrasts = [groups for groups in contrasts if all(map(len, groups))]
    differences = [
        word_index.get_unit_vectors(a).mean(axis=0) - word_index.get_unit_vectors(b).mean(axis=0)
        for a, b in contrasts
    ]
    fitted_rows = np.concatenate([rows for groups in contrasts for rows in groups])
    whitening_matrix = compute_whitening_matrix(
        word_index.get_frequent_vectors(FREQUENT_WORD_COUNT), _WHITENING_POWER
    )
    linear_map = (
        LowRankMap.from_directions(np.array(differences))(np.eye(len(whitening_matrix)))
        @ whitening_matrix
    )
    return VectorTransform(lambda matrix: matrix @ linear_map.astype(matrix.dtype), fitted_rows)


def _collect_list_contrasts(word_index: WordIndex, bias: Bias) -> list[list[Rows]]:
    """Return each group's pair rows and name rows. Gender uses the longer anchor lists."""
    pair_rows = [word_index.find_rows(group) for group in zip(*bias.sets, strict=True)]
    name_rows = [word_index.find_rows(group) for group in bias.more_names or bias.names]
    if bias.name == GENDER:
        pair_rows, anchor_rows = (
            list(find_anchor_pairs(word_index).T),
            find_unpaired_anchors(word_index, "name"),
        )
        name_rows = anchor_rows if all(map(len, anchor_rows)) else name_rows
    return [groups for groups in (pair_rows, name_rows) if groups]
