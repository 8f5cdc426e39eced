"""The result tables: a row per word, per part of speech and per kind of mention."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import expit, logit

from corpuskit.association.config import MENTION_KINDS
from corpuskit.association.counts import AssociationCounts, ContextSums
from corpuskit.association.statistics import (
    Estimates,
    Features,
    classify_scores,
    compute_base_rate,
    compute_proportion_intervals,
    compute_proportions,
    estimate_scores,
    pool_sums,
    sum_by_group,
)
from corpuskit.bias.scoring.scores import GENDER_CHANGE, NEUTRAL, SCORE_COLUMNS
from corpuskit.bias.wordlists.definitions import GENDERS

WORD_COLUMNS = (*SCORE_COLUMNS, "male_proportion", "q_value", "contexts", "documents", "is_mention")


def _create_labels(estimates: Estimates, fdr: float) -> pl.Series:
    return pl.Series([GENDERS[1], NEUTRAL, GENDERS[0]]).gather(classify_scores(estimates, fdr) + 1)


def _get_group_indices(keys: pl.Series) -> NDArray[np.intp]:
    """Return the index of each key among the sorted distinct keys."""
    return keys.rank("dense").to_numpy().astype(np.intp) - 1


def create_word_table(
    counts: AssociationCounts,
    features: Features | None,
    tags: pl.DataFrame | None,
    fdr: float,
    lang: str,
) -> pl.DataFrame:
    """Return a row for each word of `counts`, in the same order. `tags` is `word lemma pos`."""
    base_rate = compute_base_rate(counts)
    estimates = estimate_scores(counts.word_sums, features, base_rate)
    table = counts.words.with_columns(
        score=estimates.score,
        gender=_create_labels(estimates, fdr),
        low=estimates.score - estimates.margin,
        high=estimates.score + estimates.margin,
        male_proportion=expit(logit(base_rate) + estimates.score),
        q_value=estimates.q_value,
        is_mention=2 * pl.col("mention_count") > pl.col("count"),
        lang=pl.lit(lang),
    )
    if tags is None:
        null_columns = {name: pl.lit(None, pl.String) for name in ("pos", "lemma", "lemma_gender")}
        table = table.with_columns(**null_columns, lemma_score=pl.lit(None, pl.Float64))
    else:
        table = table.join(
            tags.select("word", "lemma", "pos"), "word", "left", maintain_order="left"
        )
        table = _add_lemma_scores(table, counts, features, fdr)
    return table.with_columns(change=GENDER_CHANGE).select(WORD_COLUMNS)


def estimate_lemmas(
    table: pl.DataFrame, counts: AssociationCounts, features: Features | None
) -> Estimates:
    """Estimate the lemma of each row from the pooled sums, and the mean features, of its forms."""
    groups = _get_group_indices(table["lemma"].fill_null(table["word"]))
    if features is not None:
        weights = table["count"].to_numpy().astype(np.float32)[:, None]
        features = (
            sum_by_group(features * weights, groups) / sum_by_group(weights, groups)
        ).astype(np.float32)
    sums = pool_sums(counts.word_sums, groups)
    estimates = estimate_scores(sums, features, compute_base_rate(counts))
    return Estimates(*(values[groups] for values in estimates))


def _add_lemma_scores(
    table: pl.DataFrame, counts: AssociationCounts, features: Features | None, fdr: float
) -> pl.DataFrame:
    estimates = estimate_lemmas(table, counts, features)
    has_lemma = pl.col("lemma").is_not_null()
    return table.with_columns(
        lemma_score=pl.when(has_lemma).then(pl.Series(estimates.score)),
        lemma_gender=pl.when(has_lemma).then(_create_labels(estimates, fdr)),
    )


def _create_proportion_columns(sums: ContextSums, base_rate: float) -> pl.DataFrame:
    low, high = compute_proportion_intervals(sums, base_rate)
    columns = {
        "male_proportion": compute_proportions(sums),
        "male_proportion_low": low,
        "male_proportion_high": high,
    }
    return pl.DataFrame(columns, nan_to_null=True)


def create_pos_proportions(counts: AssociationCounts, words: pl.DataFrame) -> pl.DataFrame:
    """Return the male proportion of each part of speech of `words`, pooled, with its interval."""
    sums = counts.word_sums
    words = words.drop_nulls("pos").join(counts.words.select("word").with_row_index("row"), "word")
    pooled_sums = pool_sums(
        sums.select_rows(words["row"].to_numpy()), _get_group_indices(words["pos"])
    )
    columns = _create_proportion_columns(pooled_sums, compute_base_rate(counts))
    return words.select(pl.col("pos").unique().sort()).hstack(columns)


def create_mention_table(counts: AssociationCounts) -> pl.DataFrame:
    """Return the number and the male proportion of the mentions of each kind that occurs.

    The last row, `total`, sums the kinds that contribute to the scores.
    """
    sums = counts.mention_sums
    table = pl.DataFrame(
        {"kind": [*MENTION_KINDS, "total"], "mentions": sums.total.sum(axis=1).astype(np.int64)}
    )
    columns = _create_proportion_columns(sums, float(compute_proportions(sums)[-1]))
    return table.hstack(columns).filter(pl.col("mentions") > 0)
