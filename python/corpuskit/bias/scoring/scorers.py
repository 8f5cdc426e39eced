"""The three gender scoring methods. See `docs/vector-score.md` for the rationale."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpuskit.bias.linalg import (
    Floats,
    Rows,
    compute_norms,
    compute_whitening_matrix,
    iter_row_blocks,
    normalize_rows,
)
from corpuskit.bias.scoring.directions import (
    FREQUENT_WORD_COUNT,
    compute_top_directions,
    resolve_direction_kind,
    select_direction_rows,
)
from corpuskit.bias.wordlists.anchors import parse_anchor_groups
from corpuskit.bias.wordlists.definitions import (
    GENDER,
    GENDERS,
    Words,
    format_word_list,
    load_language_table,
)
from corpuskit.bias.wordlists.user_lists import BiasLike, load_bias
from corpuskit.bias.wordlists.word_index import MissingWordsError, WordIndex
from corpuskit.errors import InputError, validate_option

Anchors = str | Sequence[str]
ResampleIndices = Sequence[Rows | slice]
"""The indices of each group's anchors that a fit uses, including repeats."""

ALL_ANCHORS: ResampleIndices = (slice(None), slice(None))

_MIN_ANCHORS = 10
_WHITENING_POWER = 0.25
_RIDGE_PENALTY = 5.0
_RANK_OFFSET = 100
_RANK_EXPONENT = 0.7
_MIDPOINT_WEIGHT = 6.0
_Z_90 = 1.645


class LinearScorer(NamedTuple):
    """A `direction` and an error matrix: a word's margin is the norm of its product with `errors`.

    `min_margin` is the lower bound of every margin.
    """

    direction: Floats
    errors: Floats | None = None
    min_margin: float = 0.0

    def compute_scores(
        self, matrix: Floats, compute_features: Callable[[Floats], Floats] = np.asarray
    ) -> tuple[Floats, Floats]:
        """Return each word's score and margin (the interval's half-width, or 0 without one)."""
        direction = self.direction.astype(matrix.dtype)
        errors = None if self.errors is None else self.errors.T.astype(matrix.dtype)
        scores, margins = np.zeros((2, len(matrix)), matrix.dtype)
        for rows in iter_row_blocks(matrix):
            block = compute_features(matrix[rows])
            scores[rows] = block @ direction
            if errors is not None:
                margins[rows] = compute_norms(block @ errors)
        return scores, margins.clip(min=self.min_margin)


def classify_scores(scores: Floats, margins: Floats) -> NDArray[np.int8]:
    """Return 1 for the first group, -1 for the second, and 0 if the interval contains zero."""
    labels: NDArray[np.int8] = (np.sign(scores) * (np.abs(scores) > margins)).astype(np.int8)
    return labels


@dataclass(frozen=True)
class Axis:
    """A fitted scoring method.

    Attributes:
        groups: The names of the positive and the negative group.
        rows: The rows of each group's anchor words.
        compute_features: Maps vectors to the features that are scored.
        fit_scorer: Fits a scorer to the raw anchor vectors of each group.
        scorer: The scorer fitted to all anchors.
        is_paired: Whether the anchors of the two groups are aligned by index.
    """

    groups: Words
    rows: Sequence[Rows]
    compute_features: Callable[[Floats], Floats]
    fit_scorer: Callable[[Floats, Floats, ResampleIndices], LinearScorer]
    scorer: LinearScorer
    is_paired: bool = False

    def compute_scores(self, matrix: Floats) -> tuple[Floats, Floats]:
        """Return the score and the margin of each vector."""
        return self.scorer.compute_scores(matrix, self.compute_features)


def build_axis(
    word_index: WordIndex,
    direction: str | None = None,
    anchors: Anchors | None = None,
    bias: BiasLike = GENDER,
) -> Axis:
    """Build the axis that these options of `gender_score` select."""
    uses_word_lists = direction is not None or bias != GENDER
    validate_option(
        anchors is None or not uses_word_lists,
        "{0} cannot be combined with {1} or {2}",
        parameters=("anchors", "direction", "bias"),
    )
    if anchors is not None:
        return _build_pair_axis(word_index, anchors)
    return (
        _build_list_axis(word_index, direction, bias)
        if uses_word_lists
        else _build_default_axis(word_index)
    )


def _build_default_axis(word_index: WordIndex) -> Axis:
    """Fit a ridge regression of anchor gender on centred, partly whitened unit vectors."""
    word_index.validate_frequency_order()
    pairs = find_anchor_pairs(word_index)
    rows = [
        np.concatenate([paired_rows, np.setdiff1d(unpaired_rows, paired_rows)])
        for paired_rows, unpaired_rows in zip(
            pairs.T, find_unpaired_anchors(word_index, "name", "other"), strict=True
        )
    ]
    if (anchor_count := min(map(len, rows))) < _MIN_ANCHORS:
        anchor_entries = [
            row[gender]
            for row in load_language_table(word_index.get_language(), "anchors")
            for gender in GENDERS
        ]
        missing_words = [
            word for word in anchor_entries if word and word_index.find_row(word) is None
        ]
        raise MissingWordsError(
            "the vectors have {count} anchor words per gender, and the default score requires "
            "{minimum}; they lack {words}; check {0}, train on more text, or specify one pair "
            "with {1} MALE,FEMALE",
            missing_words,
            parameters=("lang", "anchors"),
            values={
                "count": anchor_count,
                "minimum": _MIN_ANCHORS,
                "words": format_word_list(missing_words, 5),
            },
        )
    frequent_vectors = normalize_rows(word_index.vectors.matrix[:FREQUENT_WORD_COUNT])
    mean = frequent_vectors.mean(axis=0, dtype=np.float64)
    whitening_matrix = compute_whitening_matrix(frequent_vectors, _WHITENING_POWER)

    def compute_features(matrix: Floats) -> Floats:
        unit_vectors = normalize_rows(matrix)
        centred_vectors = (unit_vectors - mean.astype(matrix.dtype)) * unit_vectors.any(
            axis=1, keepdims=True
        )
        return normalize_rows(centred_vectors @ whitening_matrix.astype(matrix.dtype))

    # Frequent pairs have less noisy vectors, and account for most gendered tokens of a text.
    pair_weights = (_RANK_OFFSET + pairs.max(axis=1)) ** -_RANK_EXPONENT
    pair_weights *= len(pair_weights) / (pair_weights.sum() or 1)
    weights = [
        np.concatenate([pair_weights, np.ones(len(group) - len(pair_weights))]) for group in rows
    ]
    # Contexts that mention both genders are mostly about women, which would shift both words of a
    # pair to negative scores. Each pair's midpoint is therefore added with the target 0.
    midpoints = (
        compute_features(word_index.get_raw_vectors(pairs[:, 0]))
        + compute_features(word_index.get_raw_vectors(pairs[:, 1]))
    ) / 2

    # The jackknife omits the variance of sampling and training. A vector unrelated to gender has a
    # cosine with standard deviation 1/√dim, and labels within its 90% range do not replicate.
    min_margin = _Z_90 / word_index.vectors.dim**0.5

    def fit_scorer(male: Floats, female: Floats, resample: ResampleIndices) -> LinearScorer:
        anchor_features = [
            compute_features(group[indices])
            for group, indices in zip((male, female), resample, strict=True)
        ]
        group_weights = [group[indices] for group, indices in zip(weights, resample, strict=True)]
        group_weights = [
            anchor_weights / anchor_weights.sum() * sum(map(len, group_weights)) / 2
            for anchor_weights in group_weights
        ]
        labels = np.repeat([1.0, -1.0, 0.0], [*map(len, anchor_features), len(midpoints)])
        all_weights = np.concatenate([*group_weights, _MIDPOINT_WEIGHT * pair_weights])
        scorer = _fit_ridge(np.vstack([*anchor_features, midpoints]), labels, all_weights)
        return scorer._replace(min_margin=min_margin)

    scorer = fit_scorer(
        word_index.get_raw_vectors(rows[0]), word_index.get_raw_vectors(rows[1]), ALL_ANCHORS
    )
    return Axis(
        GENDERS,
        rows,
        compute_features,
        fit_scorer,
        scorer,
        is_paired=max(map(len, rows)) == len(pairs),
    )


def find_unpaired_anchors(word_index: WordIndex, *kinds: str) -> list[Rows]:
    """Return the rows of each gender's anchors whose kind is in `kinds`."""
    anchor_entries = [
        row
        for row in load_language_table(word_index.get_language(), "anchors")
        if row.get("kind") in kinds
    ]
    return [word_index.find_rows(row[gender] for row in anchor_entries) for gender in GENDERS]


def find_anchor_pairs(word_index: WordIndex) -> Rows:
    """Return the rows of the anchors that differ only by gender, with shape (pairs, 2)."""
    anchor_entries = (
        row
        for row in load_language_table(word_index.get_language(), "anchors")
        if row.get("kind", "word") == "word"
    )
    pairs = [word_index.find_rows(row[gender] for gender in GENDERS) for row in anchor_entries]
    return np.array([pair for pair in pairs if len(pair) == 2], np.intp).reshape(-1, 2)


def _fit_ridge(features: Floats, labels: Floats, weights: Floats) -> LinearScorer:
    """Fit a weighted ridge regression, with closed-form jackknife errors."""
    features, labels = features * np.sqrt(weights)[:, None], labels * np.sqrt(weights)
    influence = np.linalg.solve(
        features.T @ features + _RIDGE_PENALTY * np.eye(features.shape[1]), features.T
    ).T
    direction = labels @ influence
    loo_residuals = (labels - features @ direction) / (1 - (features * influence).sum(axis=1))
    loo_deltas = influence * loo_residuals[:, None]
    # The R factor preserves the norms of products with `loo_deltas`, and has at most dim rows.
    errors = np.asarray(np.linalg.qr(loo_deltas - loo_deltas.mean(axis=0), mode="r"))
    norm = float(compute_norms(direction)) or 1
    return LinearScorer(direction / norm, _Z_90 * errors / norm)


def _build_pair_axis(word_index: WordIndex, anchors: Anchors) -> Axis:
    """Build the score cos(w, male − female), as in the code of Altinok 2024."""
    male_words, female_words = parse_anchor_groups(anchors, str.casefold)
    pair = [*male_words, *female_words]
    validate_option(len(pair) == 2, "{0} must contain exactly two words", parameters=("anchors",))

    def fit_scorer(
        male: Floats, female: Floats, _resample: ResampleIndices = ALL_ANCHORS
    ) -> LinearScorer:
        return LinearScorer(normalize_rows(male[0] - female[0]))

    if word_index.vectors.words:
        rows = list(word_index.resolve_sets([pair], "anchor pairs").T)
        scorer = fit_scorer(
            word_index.get_raw_vectors(rows[0]), word_index.get_raw_vectors(rows[1])
        )
    else:
        male, female = map(word_index.vectors.embed, pair)
        rows, scorer = [], fit_scorer(male, female)
    if not scorer.direction.any():
        raise InputError(f"{' and '.join(pair)} have the same vector; use other anchors")
    return Axis(GENDERS, rows, normalize_rows, fit_scorer, scorer, is_paired=True)


def _build_list_axis(word_index: WordIndex, direction: str | None, bias: BiasLike) -> Axis:
    """Build the score ⟨w, v⟩, with the direction of Dev and Phillips 2019."""
    definition = load_bias(bias, word_index.get_language)
    validate_option(
        len(definition.groups) == 2,
        "a score requires two groups, and {bias} has more",
        values={"bias": definition.name},
    )
    paired = resolve_direction_kind(definition, direction) == "pairs"
    rows = select_direction_rows(word_index, definition, direction)

    def fit_scorer(
        first_vectors: Floats, second_vectors: Floats, resample: ResampleIndices
    ) -> LinearScorer:
        return LinearScorer(
            compute_top_directions(
                [first_vectors[resample[0]], second_vectors[resample[1]]], paired=paired
            )[0]
        )

    scorer = fit_scorer(
        word_index.get_raw_vectors(rows[0]), word_index.get_raw_vectors(rows[1]), ALL_ANCHORS
    )
    return Axis(definition.groups, rows, lambda matrix: matrix, fit_scorer, scorer, paired)
