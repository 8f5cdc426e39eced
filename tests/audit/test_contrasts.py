import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from scipy.stats import binomtest, chi2_contingency

from corpuskit.analysis.agreement import compute_split_half_agreement
from corpuskit.analysis.contrasts import add_skews, compare_pairs, compute_homogeneity_p_value
from corpuskit.analysis.differences import compute_difference_q_values
from corpuskit.association.counts import AssociationCounts, ContextSums

RUN_COUNT = 400


def create_sums(male, total):
    return ContextSums(np.array(male, float), np.array(total, float), np.zeros((len(male), 3)))


def sample_sums(generator, rates, log_odds):
    total = generator.poisson(rates[:, None] * np.ones_like(log_odds))
    return create_sums(generator.binomial(total, expit(log_odds)), total)


def compute_skews(sums, tags, mention_counts=0):
    words = pl.DataFrame({"word": list(map(str, range(len(tags)))), "pos": tags, "count": 9})
    words = words.with_columns(mention_count=np.broadcast_to(mention_counts, len(tags)))
    table = words.select(pl.col("pos").unique(maintain_order=True))
    return add_skews(table, words, AssociationCounts(words, sums, sums, 0), "pos")


@pytest.mark.parametrize(("effect", "bucket_count"), [(0, 64), (0.4, 64), (0, 12)])
def test_pair_interval_covers_effect_that_varies_by_pair_and_bucket(effect, bucket_count):
    generator, rates, covered_count = np.random.default_rng(0), 10 / np.arange(1, 41) ** 0.5, 0
    for _ in range(RUN_COUNT):
        log_odds = 0.8 + generator.normal(0, 0.5, (40, 1)) + np.zeros(bucket_count)
        changes = generator.normal(effect, 0.2, (40, 1)) + generator.normal(0, 0.2, bucket_count)
        contrast = compare_pairs(
            sample_sums(generator, rates, log_odds),
            sample_sums(generator, rates / 2, log_odds + changes),
        )
        covered_count += contrast.low <= effect <= contrast.high
    assert 0.92 <= covered_count / RUN_COUNT <= 0.98


def test_pair_contrast_is_not_confounded_by_stem_frequency():
    """Each form has the proportion of its base, but the male stem has more suffixed contexts."""
    bases = create_sums([[9] * 4, [10] * 4] * 2, [[10] * 4, [100] * 4] * 2)
    forms = create_sums([[90] * 4, [1] * 4] * 2, [[100] * 4, [10] * 4] * 2)
    assert compare_pairs(bases, forms).value == pytest.approx(0)


def test_skew_interval_covers_zero_if_words_of_one_tag_are_correlated():
    generator, tags = np.random.default_rng(0), np.repeat(range(RUN_COUNT), 10)
    log_odds = 0.8 + generator.normal(0, 0.5, (RUN_COUNT, 64))[tags]
    skews = compute_skews(sample_sums(generator, np.full(len(tags), 5), log_odds), tags)
    assert 0.92 <= (skews["skew_low"] * skews["skew_high"] <= 0).mean() <= 0.98
    assert skews["q_value"].min() > 0.05


def test_skew_is_relative_to_words_that_are_not_mentions():
    sums = create_sums([[9] * 4, [5] * 4, [0] * 4], [[10] * 4] * 3)
    skews = compute_skews(sums, ["NOUN", "VERB", "PRON"], mention_counts=[0, 0, 9])["skew"]
    assert skews[:2].to_list() == pytest.approx(np.log([9 / (14 / 6), 1 / (14 / 6)]))
    assert skews[2] is None


@pytest.mark.parametrize("male_counts", [(30, 45, 41), (0, 5, 60)])
def test_homogeneity_test_of_independent_mentions_equals_chi_squared_test(male_counts):
    rows = [
        (count / 60, *binomtest(count, 60).proportion_ci(method="wilson")) for count in male_counts
    ]
    table = pl.DataFrame(rows, ["male_proportion", "low", "high"], orient="row")
    expected = chi2_contingency([(count, 60 - count) for count in male_counts]).pvalue
    assert compute_homogeneity_p_value(table) == pytest.approx(expected, rel=1e-3)
    assert compute_homogeneity_p_value(table.head(1)) is None


def sample_counts(generator, base_log_odds, scores):
    """Return the counts of 64 clusters, in which each word's contexts are correlated."""
    log_odds = base_log_odds + scores[:, None] + generator.normal(0, 0.7, (len(scores), 64))
    male, total, _ = sample_sums(generator, np.geomspace(10, 0.1, len(scores)), log_odds)
    squares = np.stack([male * male, male * total, total * total], axis=1).sum(axis=2)
    words = pl.DataFrame(
        {"word": list(map(str, range(len(scores)))), "contexts": total.sum(axis=1)}
    )
    sums = ContextSums(male, total, squares)
    return AssociationCounts(words.with_columns(count=100, mention_count=0), sums, sums, 0)


def test_difference_test_ignores_base_rate_and_detects_shifted_word():
    generator, false_run_count = np.random.default_rng(0), 0
    scores = generator.normal(0, 0.3, 300)
    shifted_scores = scores - 2 * (np.arange(300) == 5)
    for _ in range(40):
        corpora = (
            sample_counts(generator, 1.2, scores),
            sample_counts(generator, 0.2, shifted_scores),
        )
        words = compute_difference_q_values(corpora).filter(pl.col("q_value") <= 0.05)["word"]
        assert "5" in words
        false_run_count += len(words) > 1
    assert false_run_count <= 4


def test_halves_agree_only_if_words_have_effects():
    generator = np.random.default_rng(0)
    features = generator.normal(size=(300, 2)).astype(np.float32)
    null, planted = (
        compute_split_half_agreement(sample_counts(generator, 0.8, scores), features)
        for scores in (np.zeros(300), generator.normal(0, 1, 300))
    )
    assert abs(null["correlation"].mean()) < 0.4
    assert null["labels"].sum() <= 2
    assert planted["correlation"].min() > 0.7
    assert planted["agreement"].min() > 0.95
