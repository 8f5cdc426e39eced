"""The agreement between the association scores of two random halves of a corpus."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from corpuskit.association.config import DEFAULT_FDR
from corpuskit.association.counts import AssociationCounts, ContextSums, Floats
from corpuskit.association.statistics import (
    Features,
    classify_scores,
    compute_base_rate,
    estimate_scores,
)

SPLIT_COUNT = 5
#: The words that are compared have this count, and are among this many most frequent words.
MIN_WORD_COUNT, _MAX_WORD_COUNT = 40, 20_000
_MIN_COMPARED_COUNT = 30
_SCHEMA = {
    "words": pl.Int64,
    "correlation": pl.Float64,
    "labels": pl.Int64,
    "agreement": pl.Float64,
}


def compute_split_half_agreement(counts: AssociationCounts, features: Features) -> pl.DataFrame:
    """Return `words correlation labels agreement` for each random split of the buckets.

    `correlation` is that of scores from counts alone: both halves have the same `features`, which
    would inflate it. `labels` counts the labels that the halves get with `features`, and
    `agreement` is the proportion of them whose sign the other half's counts alone confirm. A small
    corpus gives no rows.
    """
    words = counts.words.head(_MAX_WORD_COUNT).filter(pl.col("count") >= MIN_WORD_COUNT)
    counts = counts._replace(words=words, word_sums=counts.word_sums.select_rows(slice(len(words))))
    is_compared = (2 * words["mention_count"] <= words["count"]).to_numpy()
    buckets = np.flatnonzero(counts.word_sums.total.sum(axis=0))
    generator, rows = np.random.default_rng(0), []
    for _ in range(SPLIT_COUNT if is_compared.sum() >= _MIN_COMPARED_COUNT else 0):
        halves = np.array_split(generator.permutation(buckets), 2)
        first, second = (_score_buckets(counts, features[: len(words)], half) for half in halves)
        if first is None or second is None:
            continue
        scores, labels = np.stack([first, second], axis=1)[:, :, is_compared]
        label_count = np.count_nonzero(labels)
        agreement = (labels * scores[::-1] > 0).sum() / label_count if label_count else None
        rows.append((scores.shape[1], np.corrcoef(scores)[0, 1], label_count, agreement))
    return pl.DataFrame(rows, _SCHEMA, orient="row")


def _score_buckets(
    counts: AssociationCounts, features: Features, buckets: NDArray[np.intp]
) -> Floats | None:
    """Return the scores from counts alone, and the labels; `None` if `buckets` lack one gender."""
    sums = counts.word_sums
    male, total = sums.male[:, buckets], sums.total[:, buckets]
    # The squares are not stored by bucket, so each half gets its proportion of the word's weight.
    proportions = total.sum(axis=1) / np.maximum(sums.total.sum(axis=1), np.finfo(float).eps)
    half_sums = ContextSums(male, total, sums.squares * proportions[:, None])
    words = counts.words.with_columns(pl.col("contexts") * proportions)
    base_rate = compute_base_rate(counts._replace(words=words, word_sums=half_sums))
    if not 0 < base_rate < 1:
        return None
    labels = classify_scores(estimate_scores(half_sums, features, base_rate), DEFAULT_FDR)
    return np.array([estimate_scores(half_sums, None, base_rate).score, labels])
