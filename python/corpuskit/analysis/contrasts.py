"""Log odds ratios between sets of words, from their pooled context counts.

The words of a set occur in the same documents, so their errors are correlated. Each variance is
therefore a jackknife that omits one bucket of clusters at a time. No vectors are involved.
"""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import chdtrc, stdtr, stdtrit

from corpuskit.association.counts import AssociationCounts, ContextSums, Floats
from corpuskit.association.statistics import Z_95, compute_q_values, sum_by_group

#: The columns that `add_skews` adds.
SKEW_COLUMNS = ("skew", "skew_low", "skew_high", "q_value")


class Contrast(NamedTuple):
    """A log odds ratio, male positive, with its 95% interval. All NaN if it is undefined."""

    value: float = np.nan
    low: float = np.nan
    high: float = np.nan
    p_value: float = np.nan


def find_word_rows(counts: AssociationCounts, words: pl.Series) -> NDArray[np.intp]:
    """Return the row in `counts` of each of `words`."""
    indexed_words = counts.words.select("word").with_row_index("row")
    rows = words.to_frame("word").join(indexed_words, "word", maintain_order="left")["row"]
    return rows.to_numpy().astype(np.intp)


def add_skews(
    table: pl.DataFrame, words: pl.DataFrame, counts: AssociationCounts, by: str
) -> pl.DataFrame:
    """Add `SKEW_COLUMNS` to `table`, which has a row for each value of the column `by` of `words`.

    A skew is the log odds ratio of male mentions near a group's words, against those near all words
    that are not mentions. `q_value` is adjusted for the number of rows.
    """
    is_reference = (2 * counts.words["mention_count"] <= counts.words["count"]).to_numpy()
    groups = np.where(is_reference, 0, 1).astype(np.intp)
    male, total = counts.word_sums.male, counts.word_sums.total
    reference_male, reference_total = sum_by_group(male, groups)[0], sum_by_group(total, groups)[0]
    is_used = reference_total > 0
    reference = _compute_log_odds(reference_male[is_used], reference_total[is_used])
    contrasts = []
    for value in table[by]:
        rows = find_word_rows(counts, words.filter(pl.col(by) == value)["word"])
        group_male, group_total = (sums[rows].sum(axis=0)[is_used] for sums in (male, total))
        estimates = _compute_log_odds(group_male, group_total) - reference
        contrast = Contrast()
        if np.isfinite(estimates).all():
            bucket_count = len(estimates) - 1
            variance = (bucket_count - 1) * estimates[1:].var()
            contrast = _create_contrast(estimates[0], variance, _count_effective(group_total))
        contrasts.append(contrast)
    return table.hstack(tabulate_contrasts(contrasts, SKEW_COLUMNS))


def compare_pairs(first: ContextSums, second: ContextSums) -> Contrast:
    """Return the common log odds ratio of each row of `second` against the same row of `first`.

    The estimate is that of Mantel and Haenszel (1959). Its variance is clustered in two ways, by
    bucket and by pair (Cameron, Gelbach and Miller 2011).
    """
    bucket_weights = (first.total + second.total).sum(axis=0)
    first_male, first_total, second_male, second_total = (
        _omit_each_bucket(sums[:, bucket_weights > 0]) for sums in (*first[:2], *second[:2])
    )
    scale = 1 / np.maximum(first_total + second_total, np.finfo(float).eps)
    numerators = scale * second_male * (first_total - first_male)
    denominators = scale * first_male * (second_total - second_male)
    numerator, denominator = numerators[:, 0].sum(), denominators[:, 0].sum()
    if min(numerator, denominator) <= 0:
        return Contrast()
    influence = numerators / numerator - denominators / denominator
    cell_changes = influence[:, 1:] - influence[:, :1]
    pair_count = _count_effective(numerators[:, 0] + denominators[:, 0])
    pair_variance = np.square(influence[:, 0]).sum() * pair_count / max(pair_count - 1, 1)
    bucket_variance = np.square(cell_changes.sum(axis=0)).sum()
    # Both variances include that of the single cells.
    variance = pair_variance + bucket_variance - np.square(cell_changes).sum()
    return _create_contrast(
        np.log(numerator / denominator),
        max(variance, pair_variance, bucket_variance),
        min(pair_count, _count_effective(bucket_weights)),
    )


def compute_homogeneity_p_value(proportions: pl.DataFrame) -> float | None:
    """Test whether the rows of `male_proportion low high` estimate the same proportion.

    This is Pearson's test at the effective sample sizes that the Wilson intervals imply. Returns
    `None` without two rows, or without mentions of both genders.
    """
    rows = proportions.select("male_proportion", "low", "high").drop_nulls()
    values, lows, highs = (np.asarray(column, np.float64) for column in rows)
    if len(values) < 2 or values.max() == 0 or values.min() == 1:
        return None
    bounds = np.where(values > 0.5, lows, highs)
    sizes = Z_95**2 * bounds * (1 - bounds) / (values - bounds) ** 2
    mean = np.average(values, weights=sizes)
    return float(chdtrc(len(values) - 1, sizes @ (values - mean) ** 2 / (mean * (1 - mean))))


def tabulate_contrasts(contrasts: list[Contrast], names: tuple[str, ...]) -> pl.DataFrame:
    """Return the four fields as the columns `names`, with q-values in place of the p-values."""
    values = np.array(contrasts).reshape(-1, len(Contrast._fields))
    is_tested = np.isfinite(values[:, -1])
    values[is_tested, -1] = compute_q_values(values[is_tested, -1])
    return pl.DataFrame(dict(zip(names, values.T, strict=True)), nan_to_null=True)


def _omit_each_bucket(sums: Floats) -> Floats:
    """Return the total of the last axis, followed by the total without each of its elements."""
    total = sums.sum(axis=-1, keepdims=True)
    return np.concatenate([total, (total - sums).clip(0)], axis=-1)


def _compute_log_odds(male: Floats, total: Floats) -> Floats:
    """Return the log odds of male weight in the layout of `_omit_each_bucket`."""
    with np.errstate(divide="ignore", invalid="ignore"):
        log_odds: Floats = np.log(_omit_each_bucket(male) / _omit_each_bucket(total - male))
    return log_odds


def _count_effective(weights: Floats) -> float:
    """Return the effective number of samples that have these weights (Kish 1965)."""
    return float(weights.sum() ** 2 / np.square(weights).sum())


def _create_contrast(value: float, variance: float, sample_count: float) -> Contrast:
    """Apply Student's t distribution, which requires at least two effective samples."""
    if sample_count < 2:
        return Contrast()
    error = max(variance**0.5, np.finfo(float).eps)
    margin = error * stdtrit(sample_count - 1, 0.975)
    p_value = 2 * stdtr(sample_count - 1, -abs(value) / error)
    return Contrast(value, value - margin, value + margin, float(p_value))
