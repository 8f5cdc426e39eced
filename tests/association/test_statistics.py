import numpy as np
import pytest
from scipy.special import expit, logit
from scipy.stats import false_discovery_control

from corpuskit.association import statistics
from corpuskit.association.counts import ContextSums


def sum_clusters(male, total):
    """Build the sums of arrays with a row per word and a column per cluster."""
    squares = [
        (left * right).sum(axis=1) for left, right in ((male, male), (male, total), (total, total))
    ]
    buckets = np.eye(64)[np.random.default_rng(1).integers(64, size=male.shape[1])]
    return ContextSums(male @ buckets, total @ buckets, np.stack(squares, axis=1))


def simulate_corpus(generator, scores):
    """Each word occurs in about 40 of 640 clusters, at a base rate of 0.8."""
    shape = (len(scores), 640)
    total = (generator.random(shape) < 1 / 16) * generator.integers(1, 4, shape)
    male = generator.binomial(total, expit(logit(0.8) + scores[:, None]))
    return sum_clusters(male.astype(float), total.astype(float))


def test_q_values_match_scipy():
    p_values = np.random.default_rng(0).random(500) ** 3
    np.testing.assert_allclose(
        statistics.compute_q_values(p_values), false_discovery_control(p_values)
    )


def test_word_from_one_cluster_has_effective_size_near_one():
    total = np.zeros((1, 64))
    total[0, 3] = 5000
    assert statistics.compute_effective_sizes(sum_clusters(0 * total, total), 0.8) == pytest.approx(
        1, abs=0.1
    )


def test_pooled_squares_include_products_of_different_words():
    generator = np.random.default_rng(0)
    total = np.repeat(generator.exponential(size=(200, 640)) ** 2, 2, axis=0)
    pooled = statistics.pool_sums(sum_clusters(total / 2, total), np.arange(400) // 2)
    expected = sum_clusters(total[::2], 2 * total[::2])
    np.testing.assert_allclose(pooled.total, expected.total)
    np.testing.assert_allclose((pooled.squares / expected.squares).mean(axis=0), 1, atol=0.03)


def test_features_recover_scores_better_than_counts():
    generator = np.random.default_rng(0)
    features = generator.normal(size=(3000, 10)).astype(np.float32) / np.sqrt(10, dtype=np.float32)
    scores = 1.5 * features[:, 0] + generator.normal(0, 0.1, 3000)
    sums = simulate_corpus(generator, scores)
    with_features, counts_only = (
        statistics.estimate_scores(sums, it, 0.8) for it in (features, None)
    )
    assert (
        np.corrcoef(with_features.score, scores)[0, 1]
        > 0.97
        > np.corrcoef(counts_only.score, scores)[0, 1]
    )
    labels = statistics.classify_scores(with_features, 0.05)
    assert np.count_nonzero(labels) > 1000
    assert np.mean(np.sign(scores)[labels != 0] == labels[labels != 0]) > 0.99


def test_noise_shared_by_similar_words_gives_no_labels():
    generator = np.random.default_rng(0)
    topics = np.arange(3000) % 30
    # All words of a topic occur in the same 20 clusters, and each cluster has one gender.
    total = (np.arange(640) // 20 == topics[:, None]) * generator.integers(0, 3, (3000, 640))
    sums = sum_clusters(total * (generator.random(640) < 0.7).astype(float), total.astype(float))
    estimates = statistics.estimate_scores(sums, np.eye(30, dtype=np.float32)[topics], 0.7)
    assert np.abs(estimates.score).max() > 2 * statistics.MIN_EFFECT
    assert not statistics.classify_scores(estimates, 0.05).any()


def test_proportion_intervals_cover_true_proportion():
    sums = simulate_corpus(np.random.default_rng(0), np.zeros(2000))
    low, high = statistics.compute_proportion_intervals(sums, 0.8)
    assert 0.94 <= np.mean((low < 0.8) & (high > 0.8)) <= 0.99


def test_word_in_few_clusters_is_not_labelled_from_its_features():
    generator = np.random.default_rng(0)
    features = generator.choice([-1, 1], (1000, 1)).astype(np.float32)
    sums = simulate_corpus(generator, features[:, 0].astype(float))
    burst = np.zeros((1, 640))
    burst[0, :5] = 3
    for values, row in zip(sums, sum_clusters(0 * burst, burst), strict=True):
        values[0] = row[0]
    features[0] = -1
    estimates = statistics.estimate_scores(sums, features, 0.8)
    labels = statistics.classify_scores(estimates, 0.05)
    assert estimates.score[0] < -0.5
    assert labels[0] == 0
    assert labels[1:].all()
