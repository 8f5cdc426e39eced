"""Tests whether a word's association score differs between corpora."""

from collections.abc import Iterable

import numpy as np
import polars as pl
from scipy.special import chdtrc, expit, logit, rel_entr

from corpuskit.association.counts import AssociationCounts
from corpuskit.association.statistics import (
    compute_base_rate,
    compute_effective_sizes,
    compute_proportions,
    compute_q_values,
    count_effective_clusters,
)

#: A word is tested in the corpora where it occurs near mentions in this many effective clusters.
MIN_CLUSTER_COUNT = 10
_NEWTON_ITERATIONS = 20


def compute_difference_q_values(corpora: Iterable[AssociationCounts]) -> pl.DataFrame:
    """Return `word q_value` for the words that can be tested in at least two independent corpora.

    The null hypothesis is one log odds ratio against each corpus's base rate, and the test is of
    the likelihood ratio at the effective sample sizes. It uses no vectors, whose training differs
    between corpora. Mentions are not tested.
    """
    rows = pl.concat(map(_summarize_words, corpora)).filter(pl.len().over("word") > 1)
    words = rows["word"].unique().sort()
    indices = rows["word"].rank("dense").to_numpy().astype(np.intp) - 1
    offset, proportion, size = rows.select("offset", "proportion", "size").to_numpy().T
    score = np.zeros(len(words))
    for _ in range(_NEWTON_ITERATIONS):
        fitted = expit(offset + score[indices])
        gradient = np.bincount(indices, size * (proportion - fitted))
        score += np.clip(gradient / np.bincount(indices, size * fitted * (1 - fitted)), -1, 1)
    divergence = rel_entr(proportion, fitted) + rel_entr(1 - proportion, 1 - fitted)
    deviance = np.bincount(indices, 2 * size * divergence).clip(0)
    q_values = compute_q_values(chdtrc(np.bincount(indices) - 1, deviance))
    return pl.DataFrame({"word": words, "q_value": q_values})


def _summarize_words(counts: AssociationCounts) -> pl.DataFrame:
    sums, base_rate = counts.word_sums, compute_base_rate(counts)
    return (
        counts.words.with_columns(
            offset=logit(base_rate),
            proportion=compute_proportions(sums),
            size=compute_effective_sizes(sums, base_rate),
            clusters=count_effective_clusters(sums),
        )
        .filter(pl.col("clusters") >= MIN_CLUSTER_COUNT)
        .filter(2 * pl.col("mention_count") <= pl.col("count"))
        .select("word", "offset", "proportion", "size")
    )
