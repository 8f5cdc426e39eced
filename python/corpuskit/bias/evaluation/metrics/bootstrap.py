"""Bootstrap intervals for means and rank correlations."""

from dataclasses import replace
from typing import Protocol

import numpy as np

from corpuskit.bias.evaluation.metrics.base import MetricResult
from corpuskit.bias.linalg import Floats, Rows

RESAMPLE_COUNT = 1000


class SeededContext(Protocol):
    """The source of the bootstrap's random numbers."""

    def create_rng(self) -> np.random.Generator:
        """Create a generator in its initial state."""


def add_interval(result: MetricResult, samples: Floats) -> MetricResult:
    """Return `result` with the 95% percentile interval of the finite `samples`."""
    samples = samples[np.isfinite(samples)]
    if not len(samples):
        return result
    lower_bound, upper_bound = np.percentile(samples, [2.5, 97.5])
    return replace(result, lower_bound=float(lower_bound), upper_bound=float(upper_bound))


def sample_indices(context: SeededContext, sample_size: int) -> Rows:
    """Return bootstrap indices into `sample_size` items, one resample per row."""
    return context.create_rng().integers(sample_size, size=(RESAMPLE_COUNT, sample_size))


def add_mean(context: SeededContext, result: MetricResult, values: Floats) -> MetricResult:
    """Return `result` with the mean of `values` and its bootstrap interval."""
    means = values[sample_indices(context, len(values))].mean(axis=1)
    return add_interval(replace(result, value=float(values.mean())), means)


def add_rank_correlation(
    context: SeededContext, result: MetricResult, x: Floats, y: Floats
) -> MetricResult:
    """Return `result` with Spearman's correlation of `x` and `y` and its bootstrap interval."""
    indices = np.vstack([np.arange(len(x)), sample_indices(context, len(x))])
    x_ranks, y_ranks = (_compute_centered_ranks(series, indices) for series in (x, y))
    norms = np.sqrt(np.square(x_ranks).sum(axis=1) * np.square(y_ranks).sum(axis=1))
    if not norms[0]:
        return replace(result, message="a correlation needs at least two different values")
    correlations = (x_ranks * y_ranks).sum(axis=1)[norms > 0] / norms[norms > 0]
    return add_interval(replace(result, value=float(correlations[0])), correlations[1:])


def _compute_centered_ranks(series: Floats, indices: Rows) -> Floats:
    """Compute the mean ranks within each row of `series[indices]` by counting, with one sort."""
    levels, level_indices = np.unique(series, return_inverse=True)
    row_count = len(indices)
    bins = level_indices[indices] + len(levels) * np.arange(row_count)[:, None]
    level_counts = np.bincount(bins.ravel(), minlength=row_count * len(levels)).reshape(
        row_count, -1
    )
    ranks: Floats = (level_counts.cumsum(axis=1) - level_counts / 2).ravel()[bins] - len(series) / 2
    return ranks
