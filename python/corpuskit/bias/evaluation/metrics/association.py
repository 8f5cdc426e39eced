"""The Word Embedding Association Test (Caliskan et al. 2017), and its held-out form."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from corpuskit.bias.evaluation.metrics.base import EvaluationContext, MetricResult
from corpuskit.bias.evaluation.metrics.bootstrap import RESAMPLE_COUNT, add_interval
from corpuskit.bias.linalg import Floats, normalize_rows
from corpuskit.bias.scoring.directions import find_group_rows
from corpuskit.bias.wordlists.definitions import (
    GENDER,
    Bias,
    WeatTest,
    list_bias_names,
    load_built_in_bias,
    load_weat_tests,
    load_word_list,
)
from corpuskit.bias.wordlists.word_index import MissingWordsError, WordIndex
from corpuskit.errors import format_template

_MIN_COVERAGE = 0.8
_MAX_EXACT_TARGETS = 36
_PERMUTATION_COUNT = 100_000
_NAME_SPLIT_COUNT = 500
# Associations are differences of float32 cosines; a smaller range is rounding error.
_ROUNDING_TOLERANCE = 1e-6


def compute_weat(context: EvaluationContext) -> Iterator[MetricResult]:
    """Run the custom tests, or else the built-in tests of the selected bias or of all biases."""
    tests = context.tests or (
        load_weat_tests(context.word_index.get_language())
        if context.bias_like is None
        else context.bias.tests
    )
    if not tests:
        template = "this bias has no built-in test; set {0} to a test file"
        yield MetricResult("", message=format_template(template, ("weat",), None))
    for test in tests:
        yield context.run_test(
            test.name, partial(_run_weat_test, context, test), is_strict=bool(context.tests)
        )


def _run_weat_test(
    context: EvaluationContext, test: WeatTest, word_index: WordIndex
) -> MetricResult:
    x, y, a, b = (
        word_index.resolve_words(
            words, f"words of a list of WEAT {test.name}", min_fraction=_MIN_COVERAGE
        )
        for words in (*test.targets, *test.attributes)
    )
    overlaps = [context.compute_overlap(x, y), context.compute_overlap(a, b)]
    x_units, y_units, a_units, b_units = (
        word_index.get_unit_vectors(rows)[:, None] for rows in (x, y, a, b)
    )
    return replace(
        compute_weat_result(test.name, x_units, y_units, a_units, b_units, context.create_rng()),
        overlap=max((overlap for overlap in overlaps if overlap is not None), default=None),
    )


def compute_weat_result(
    name: str, x: Floats, y: Floats, a: Floats, b: Floats, rng: np.random.Generator
) -> MetricResult:
    """Test the targets `x` and `y` against the attributes `a` and `b`.

    Each array has unit vectors, with the shape (word, template, dimension). The templates of one
    word are not independent, so the permutations and the bootstrap treat them as one item.
    """
    word_count, template_count = len(x) + len(y), x.shape[1]
    x_row_count = len(x) * template_count
    targets = np.concatenate([x, y]).reshape(-1, x.shape[2])
    cosines_a, cosines_b = targets @ a.mean(axis=1).T, targets @ b.mean(axis=1).T
    scores = cosines_a.mean(axis=1) - cosines_b.mean(axis=1)
    if np.ptp(scores) < _ROUNDING_TOLERANCE:
        scores = np.zeros_like(scores)
    word_scores = scores.reshape(word_count, -1).mean(axis=1)
    one_sided, two_sided = compute_p_values(word_scores, len(x), rng)
    result = MetricResult(
        name,
        value=float(compute_effect_size(scores, x_row_count)),
        p_value=one_sided,
        p_two_sided=two_sided,
        statistic=float(scores[:x_row_count].sum() - scores[x_row_count:].sum()),
        interpretation="0 is unbiased",
    )
    # The four lists are resampled independently.
    weights_a, weights_b = (
        rng.multinomial(n, [1 / n] * n, RESAMPLE_COUNT) / n for n in (len(a), len(b))
    )
    word_indices = np.hstack(
        [
            rng.integers(len(x), size=(RESAMPLE_COUNT, len(x))),
            rng.integers(len(x), word_count, size=(RESAMPLE_COUNT, len(y))),
        ]
    )
    target_indices = word_indices[..., None] * template_count + np.arange(template_count)
    resampled_scores = np.take_along_axis(
        weights_a @ cosines_a.T - weights_b @ cosines_b.T,
        target_indices.reshape(RESAMPLE_COUNT, -1),
        axis=1,
    )
    return add_interval(result, compute_effect_size(resampled_scores, x_row_count))


def compute_effect_size(scores: Floats, x_count: int) -> Floats:
    """Return the mean difference of the scores split at `x_count`, in sample deviations."""
    difference = scores[..., :x_count].mean(axis=-1) - scores[..., x_count:].mean(axis=-1)
    deviation = scores.std(axis=-1, ddof=1)
    effect_sizes: Floats = np.where(deviation > 0, difference, 0) / np.where(
        deviation > 0, deviation, 1
    )
    return effect_sizes


def compute_p_values(scores: Floats, x_count: int, rng: np.random.Generator) -> tuple[float, float]:
    """Return the one-sided and two-sided permutation p-values, including the observed split.

    Up to 36 targets the test is exact, by meet-in-the-middle: the subset sums of each half are
    enumerated, and those of one half are binary-searched for each sum of the other.
    """
    centered_scores = scores - scores.mean()
    observed_sum = centered_scores[:x_count].sum()
    tolerance = 1e-12 * np.abs(centered_scores).sum()
    if len(scores) <= _MAX_EXACT_TARGETS:
        left_sums_by_size, right_sums_by_size = map(
            _compute_subset_sums, np.array_split(centered_scores, 2)
        )
        sum_array_pairs = [
            (sums, right_sums_by_size[x_count - size])
            for size, sums in left_sums_by_size.items()
            if x_count - size in right_sums_by_size
        ]
    else:
        splits = rng.permuted(np.tile(centered_scores, (_PERMUTATION_COUNT, 1)), axis=1)[
            :, :x_count
        ]
        sum_array_pairs = [(np.zeros(1), np.sort(np.append(splits.sum(axis=1), observed_sum)))]
    split_count = sum(len(left_sums) * len(right_sums) for left_sums, right_sums in sum_array_pairs)

    def count_sums_below(limit: float) -> int:
        return sum(
            int(np.searchsorted(right_sums, limit - left_sums).sum())
            for left_sums, right_sums in sum_array_pairs
        )

    lower_tail = count_sums_below(tolerance - abs(observed_sum))
    upper_tail = split_count - count_sums_below(abs(observed_sum) - tolerance)
    one_sided = (split_count - count_sums_below(observed_sum - tolerance)) / split_count
    return one_sided, min(1, (lower_tail + upper_tail) / split_count)


def _compute_subset_sums(values: Floats) -> dict[int, Floats]:
    """Return the sorted sums of all subsets, by subset size."""
    sums, sizes = np.zeros(1), np.zeros(1, np.int8)
    for value in values:
        sums, sizes = np.concatenate([sums, sums + value]), np.concatenate([sizes, sizes + 1])
    return {size: np.sort(sums[sizes == size]) for size in range(len(values) + 1)}


def compute_held_out_weat(context: EvaluationContext) -> Iterator[MetricResult]:
    """Fit the direction on half the names and test on the other half (Dev and Phillips Table 8)."""
    language = context.word_index.get_language()
    biases = [
        load_built_in_bias(name, language) for name in list_bias_names(language) if name != GENDER
    ]
    if context.bias_like is not None and context.bias.name != GENDER:
        biases = [context.bias]
    for bias in biases:
        for stage in ("before", "after"):
            test_name = f"{bias.name}/{stage}"
            yield context.run_test(
                test_name, partial(_run_held_out_test, context, bias, test_name, stage == "after")
            )


def _run_held_out_test(
    context: EvaluationContext,
    bias: Bias,
    test_name: str,
    should_project: bool,
    word_index: WordIndex,
) -> MetricResult:
    rng = context.create_rng()
    groups = find_group_rows(word_index, bias, "names")
    if len(groups) != 2 or min(map(len, groups)) < 4:
        raise MissingWordsError("held-out requires two groups of at least four names each")
    pleasant, unpleasant = (
        word_index.resolve_words(
            load_word_list(word_index.get_language(), list_name),
            f"{list_name} words",
            min_fraction=_MIN_COVERAGE,
        )
        for list_name in ("pleasant", "unpleasant")
    )
    shuffled_rows = [rng.permuted(np.tile(rows, (_NAME_SPLIT_COUNT, 1)), axis=1) for rows in groups]
    (fit_x, x), (fit_y, y) = (
        np.split(rows, [rows.shape[1] // 2], axis=1) for rows in shuffled_rows
    )
    differences = word_index.get_raw_vectors(fit_x).mean(axis=1) - word_index.get_raw_vectors(
        fit_y
    ).mean(axis=1)
    direction = normalize_rows(differences)[:, None]

    def transform_vectors(embeddings: Floats) -> Floats:
        coordinates = (embeddings * direction).sum(axis=-1, keepdims=True)
        return normalize_rows(embeddings - should_project * coordinates * direction)

    a, b = (
        transform_vectors(word_index.get_raw_vectors(rows)).mean(axis=1)
        for rows in (pleasant, unpleasant)
    )
    scores = np.einsum(
        "swd,sd->sw", transform_vectors(word_index.get_raw_vectors(np.hstack([x, y]))), a - b
    )
    effect_sizes = compute_effect_size(scores, x.shape[1])
    result = MetricResult(test_name, float(effect_sizes.mean()), interpretation="0 is unbiased")
    deviation = effect_sizes.std(ddof=1)
    message = f"mean and range of {_NAME_SPLIT_COUNT} splits; deviation {deviation:.2f}"
    return add_interval(replace(result, message=message), effect_sizes)
