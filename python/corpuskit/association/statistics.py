"""From context sums to scores, intervals and labels. NumPy only, with no I/O.

A word's score is θ = logit(p) − logit(p₀), where p is the male proportion of its context weight and
p₀ that of all words. As in small-area estimation (Fay and Herriot 1979), the model is θ = xᵀβ + u,
where x are features of the word's vector, and u follows a mixture of normal distributions.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import expit, log_expit, logit, ndtr

from corpuskit.association.counts import AssociationCounts, ContextSums, Floats

Features = NDArray[np.float32]

#: The minimum |θ| of a labelled word.
MIN_EFFECT = 0.2
Z_95 = 1.959964

#: The weight, in clusters, of the base rate in a word's smoothed proportion.
_PROPORTION_PRIOR = 2
#: The weight, in clusters, of the assumption that all contexts in a cluster have one gender.
_CORRELATION_PRIOR = 5
#: The vector of a word in so few clusters describes their topic, and is no independent evidence.
_MAX_UNTESTED_CLUSTERS = 5
_RIDGE_PENALTY = 3.0
#: The standard deviation of u that the regression's weights assume.
_RESIDUAL_DEVIATION = 0.15
_MIXTURE_VARIANCES = np.array([0.03, 0.1, 0.2, 0.4, 0.8, 1.6]) ** 2
_REGRESSION_ITERATIONS, _NEWTON_ITERATIONS, _EM_ITERATIONS = 4, 6, 200
#: A word with a smaller effective sample size is uninformative about the mixture weights.
_MIN_INFORMATIVE_SIZE = 2
_EPSILON = 1e-12


class Estimates(NamedTuple):
    """One value per row of the sums. `margin` is half the width of the score's 95% interval."""

    score: Floats
    margin: Floats
    q_value: Floats


class _Regression(NamedTuple):
    """xᵀβ, its sampling variance, and its covariance with the word's direct estimate."""

    prediction: Floats
    variance: Floats
    covariance: Floats


def compute_proportions(sums: ContextSums, default: float = np.nan) -> Floats:
    """Return Σm / Σt of each row, or `default` for a row with no weight."""
    total = sums.total.sum(axis=1, dtype=np.float64)
    male = sums.male.sum(axis=1, dtype=np.float64)
    proportions: Floats = np.divide(male, total, np.full_like(total, default), where=total > 0)
    return proportions


def compute_base_rate(counts: AssociationCounts) -> float:
    """Return p₀: the mean male proportion of all contexts, or NaN if there are none."""
    contexts = counts.words["contexts"].to_numpy()
    return float(compute_proportions(counts.word_sums, 0) @ contexts / (contexts.sum() or np.nan))


def count_effective_clusters(sums: ContextSums) -> Floats:
    """Return the effective number of clusters of each row (Kish 1965)."""
    total = sums.total.sum(axis=1, dtype=np.float64)
    cluster_count: Floats = total**2 / np.maximum(sums.squares[:, 2], _EPSILON)
    return cluster_count


def compute_effective_sizes(sums: ContextSums, base_rate: float) -> Floats:
    """Return the number of independent mentions that would be as informative as each row."""
    cluster_count = count_effective_clusters(sums)
    smoothed_proportion = (
        compute_proportions(sums, base_rate) * cluster_count + _PROPORTION_PRIOR * base_rate
    )
    smoothed_proportion /= cluster_count + _PROPORTION_PRIOR
    male_squares, products, total_squares = sums.squares.T
    residual_squares = (
        male_squares - 2 * smoothed_proportion * products + smoothed_proportion**2 * total_squares
    )
    max_squares = (
        smoothed_proportion * (1 - smoothed_proportion) * np.maximum(total_squares, _EPSILON)
    )
    correlation = np.clip(residual_squares / max_squares, 0, 1)
    # A row whose contexts nearly all have one gender has no variation to estimate this from.
    evidence = cluster_count * np.minimum(
        smoothed_proportion * (1 - smoothed_proportion) / (base_rate * (1 - base_rate)), 1
    )
    correlation = (correlation * evidence + _CORRELATION_PRIOR) / (evidence + _CORRELATION_PRIOR)
    sizes: Floats = cluster_count / correlation
    return sizes


def compute_proportion_intervals(sums: ContextSums, base_rate: float) -> tuple[Floats, Floats]:
    """Return the 95% interval (Wilson 1927) of each row's proportion, at its effective size."""
    proportion, effective_size = compute_proportions(sums), compute_effective_sizes(sums, base_rate)
    center = effective_size * proportion + Z_95**2 / 2
    margin = Z_95 * np.sqrt(effective_size * proportion * (1 - proportion) + Z_95**2 / 4)
    return (center - margin) / (effective_size + Z_95**2), (center + margin) / (
        effective_size + Z_95**2
    )


def sum_by_group(values: NDArray[np.floating], groups: NDArray[np.intp]) -> Floats:
    """Sum the rows of `values` that have the same index in `groups`."""
    ones = np.ones(len(groups), values.dtype)
    shape = (groups.max(initial=-1) + 1, len(groups))
    sums: Floats = csr_array((ones, (groups, np.arange(len(groups)))), shape) @ values
    return sums


def pool_sums(sums: ContextSums, groups: NDArray[np.intp]) -> ContextSums:
    """Pool the rows that have the same index in `groups`, as if they were one word.

    The squares of a pooled row also contain the products of different rows in the same cluster.
    Those are not stored, so they are estimated from the covariance across buckets.
    """
    male, total = sum_by_group(sums.male, groups), sum_by_group(sums.total, groups)
    cross_products = _estimate_squares(male, total)
    cross_products -= sum_by_group(_estimate_squares(sums.male, sums.total), groups)
    # The products are nonnegative, so a negative estimate of Σt·t' is noise.
    cross_products[cross_products[:, 2] < 0] = 0
    return ContextSums(male, total, sum_by_group(sums.squares, groups) + cross_products)


def _estimate_squares(male: Floats, total: Floats) -> Floats:
    """Estimate Σm², Σmt and Σt² over clusters, without bias, from sums over random buckets."""
    bucket_count = male.shape[1]
    columns = [
        bucket_count * np.einsum("ij,ij->i", left, right) - left.sum(axis=1) * right.sum(axis=1)
        for left, right in ((male, male), (male, total), (total, total))
    ]
    squares: Floats = np.stack(columns, axis=1) / (bucket_count - 1)
    return squares


def estimate_scores(sums: ContextSums, features: Features | None, base_rate: float) -> Estimates:
    """Estimate θ for each row. A row of `features` is zero where the word has no vector."""
    proportion = compute_proportions(sums, base_rate)
    effective_size = compute_effective_sizes(sums, base_rate)
    regression = _Regression(*np.zeros((3, len(effective_size))))
    if features is not None:
        regression = _fit_regression(sums, features, proportion, effective_size, base_rate)
    prior_logit = logit(base_rate) + regression.prediction
    residual, posterior_variance, residual_variance = _estimate_residuals(
        prior_logit, proportion, effective_size
    )
    score = regression.prediction + residual

    information = effective_size * expit(prior_logit) * expit(-prior_logit)
    prior_weight = 1 / (1 + residual_variance * information)
    regression_variance = prior_weight**2 * regression.variance
    regression_variance += 2 * prior_weight * (1 - prior_weight) * regression.covariance.clip(0)
    variance = prior_weight * residual_variance + regression_variance
    is_tested, q_value = (
        count_effective_clusters(sums) > _MAX_UNTESTED_CLUSTERS,
        np.ones(len(score)),
    )
    q_value[is_tested] = compute_q_values(2 * ndtr(-np.abs(score) / np.sqrt(variance))[is_tested])
    # A word in the tail of the mixture is shrunk less than that variance assumes.
    variance = np.maximum(variance, posterior_variance + regression_variance)
    return Estimates(score, Z_95 * np.sqrt(variance), q_value)


def _fit_regression(
    sums: ContextSums,
    features: Features,
    proportion: Floats,
    effective_size: Floats,
    base_rate: float,
) -> _Regression:
    """Fit β by iteratively reweighted ridge regression, and estimate its sampling error."""

    def compute_weights(fitted_proportion: Floats | float) -> Features:
        information = effective_size * fitted_proportion * (1 - fitted_proportion)
        return (information / (1 + information * _RESIDUAL_DEVIATION**2)).astype(np.float32)

    has_vector = features.any(axis=1)
    weights = compute_weights(base_rate) * has_vector
    features = features - weights @ features / max(float(weights.sum()), _EPSILON)
    features[~has_vector] = 0
    penalty = _RIDGE_PENALTY * np.eye(features.shape[1])
    prediction, weighted_features = np.zeros(len(effective_size)), np.empty_like(features)
    for _ in range(_REGRESSION_ITERATIONS):
        fitted_proportion = expit(logit(base_rate) + prediction).clip(0.01, 0.99)
        np.multiply(features, compute_weights(fitted_proportion)[:, None], out=weighted_features)
        inverse = np.linalg.inv(weighted_features.T @ features + penalty).astype(np.float32)
        response = prediction + (proportion - fitted_proportion) / (
            fitted_proportion * (1 - fitted_proportion)
        )
        prediction = (
            features @ (inverse @ (response.astype(np.float32) @ weighted_features))
        ).astype(float)

    # Each bucket is an independent sample of clusters. Its contribution to the error of the direct
    # estimates passes linearly through the regression (a cluster-robust sandwich estimator).
    scale = (
        np.maximum(sums.total.sum(axis=1), _EPSILON) * fitted_proportion * (1 - fitted_proportion)
    )
    errors = ((sums.male - fitted_proportion[:, None] * sums.total) / scale[:, None]).astype(
        np.float32
    )
    prediction_errors = features @ (inverse @ (weighted_features.T @ errors))
    return _Regression(
        prediction,
        np.einsum("ij,ij->i", prediction_errors, prediction_errors).astype(float),
        np.einsum("ij,ij->i", prediction_errors, errors).astype(float),
    )


def _estimate_residuals(
    prior_logit: Floats, proportion: Floats, effective_size: Floats
) -> tuple[Floats, Floats, float]:
    """Return the posterior mean and variance of each u, and the variance of the fitted mixture."""
    precision = 1 / _MIXTURE_VARIANCES[:, None]
    mode = np.zeros((len(precision), len(effective_size)))
    for _ in range(_NEWTON_ITERATIONS):
        fitted_proportion = expit(prior_logit + mode)
        curvature = effective_size * fitted_proportion * (1 - fitted_proportion) + precision
        mode += np.clip(
            (effective_size * (proportion - fitted_proportion) - mode * precision) / curvature,
            -1,
            1,
        )
    # The Laplace approximation of the marginal likelihood under each component.
    logits = prior_logit + mode
    log_likelihood = effective_size * (log_expit(logits) - (1 - proportion) * logits)
    log_likelihood -= (mode**2 * precision + np.log(curvature / precision)) / 2
    likelihood = np.exp(log_likelihood - log_likelihood.max(axis=0))

    informative_likelihood = np.ascontiguousarray(
        likelihood[:, effective_size >= min(_MIN_INFORMATIVE_SIZE, effective_size.max())]
    )
    mixture = np.full(len(precision), 1 / len(precision))
    for _ in range(_EM_ITERATIONS):
        mixture *= (
            informative_likelihood
            @ (1 / (mixture @ informative_likelihood))
            / informative_likelihood.shape[1]
        )
    posterior = likelihood * np.maximum(mixture, _EPSILON)[:, None]
    posterior /= posterior.sum(axis=0)
    mean = (posterior * mode).sum(axis=0)
    variance = (posterior * (1 / curvature + (mode - mean) ** 2)).sum(axis=0)
    return mean, variance, float(mixture @ _MIXTURE_VARIANCES)


def compute_q_values(p_values: Floats) -> Floats:
    """Return the adjusted p-values of Benjamini and Hochberg (1995)."""
    order = np.argsort(p_values)
    adjusted_p_values = p_values[order] * len(order) / np.arange(1, len(order) + 1)
    q_values = np.empty_like(p_values)
    q_values[order] = np.minimum.accumulate(adjusted_p_values[::-1])[::-1]
    return q_values


def classify_scores(estimates: Estimates, fdr: float) -> NDArray[np.int8]:
    """Return 1 for male, -1 for female and 0 for neutral, at the false discovery rate `fdr`."""
    is_labelled = (estimates.q_value <= fdr) & (
        np.abs(estimates.score) >= estimates.margin.clip(MIN_EFFECT)
    )
    signs: NDArray[np.int8] = (np.sign(estimates.score) * is_labelled).astype(np.int8)
    return signs
