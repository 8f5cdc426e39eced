"""Proportions of male, female and neutral words, with confidence intervals and random baselines."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from corpuskit.bias.linalg import Floats, Rows
from corpuskit.bias.scoring.scorers import ALL_ANCHORS, Anchors, Axis, build_axis, classify_scores
from corpuskit.bias.scoring.scores import (
    NEUTRAL,
    filter_by_min_count,
    open_scored_vectors,
    validate_counts,
)
from corpuskit.bias.wordlists.definitions import GENDERS
from corpuskit.bias.wordlists.word_index import WordIndex
from corpuskit.errors import InputError, validate_integer, validate_option
from corpuskit.runtime.forking import validate_fork_safety
from corpuskit.runtime.progress import log_info
from corpuskit.text.language import LanguageLike
from corpuskit.vectors.files import VectorsLike

WEIGHTS = ("words", "tokens")

_LABELS = {GENDERS[0]: 1, GENDERS[1]: -1, NEUTRAL: 0}
_RESAMPLE_BATCH_SIZE = 25
_MAX_BASELINE_SAMPLES = 50


def summarize(
    scores: pl.DataFrame,
    *,
    by: str | None = "pos",
    min_count: int | None = None,
    weight: str = "words",
) -> pl.DataFrame:
    """Aggregate scores as `lang pos words male female neutral mean_score lemma_changed`.

    The three proportions sum to 1. `lemma_changed` is the proportion of `diff` among the words
    whose lemma has a score.

    Args:
        scores: The result of `gender_score`.
        by: The column to group by, or `None` for one row per language. Null values are excluded.
        min_count: Exclude words whose count is below `min_count`.
        weight: `words` weights each word equally, and `tokens` by its count.
    """
    rows, group_columns = _select_weighted_rows(scores, by, min_count, weight)
    if by and (null_count := filter_by_min_count(scores, min_count)[by].null_count()):
        log_info(f"{null_count:,} of {len(scores):,} words have no {by}, and are excluded")

    def compute_weighted_mean(values: pl.Expr) -> pl.Expr:
        total_weight = pl.col("_weight").filter(values.is_not_null()).sum()
        return ((values.cast(pl.Float64) * pl.col("_weight")).sum() / total_weight).fill_nan(None)

    return (
        rows.group_by(group_columns)
        .agg(
            words=pl.len().cast(pl.Int64),
            **{label: compute_weighted_mean(pl.col("gender") == label) for label in _LABELS},
            mean_score=compute_weighted_mean(pl.col("score")),
            lemma_changed=compute_weighted_mean(pl.col("change") == "diff"),
        )
        .sort("lang", -pl.col("words"), *group_columns[1:])
    )


def _select_weighted_rows(
    scores: pl.DataFrame, by: str | None, min_count: int | None, weight: str
) -> tuple[pl.DataFrame, list[str]]:
    """Return the included rows, each with its `_weight`, and the columns to group them by."""
    validate_fork_safety()
    validate_option(
        weight in WEIGHTS,
        "{0} must be words or tokens, got {value!r}",
        parameters=("weight",),
        values={"value": weight},
    )
    validate_option(
        by is None or by in scores.columns,
        "the scores have no column {value!r} to group by",
        values={"value": by},
    )
    has_gender_labels = scores["gender"].is_in(list(_LABELS)).all()
    validate_option(has_gender_labels, "proportions require the labels male, female and neutral")
    if by and len(scores) and scores[by].is_null().all():
        raise InputError(f"no word has a {by}; use tags that contain the words of these vectors")
    if "lang" not in scores.columns:
        scores = scores.with_columns(lang=pl.lit(None, pl.String))
    if weight == "tokens":
        validate_counts(scores, "weight")
    row_weight = pl.col("count") if weight == "tokens" else pl.lit(1)
    rows = filter_by_min_count(scores, min_count).with_columns(_weight=row_weight.cast(pl.Float64))
    group_columns = list(dict.fromkeys(["lang", by or "lang"]))
    return rows.drop_nulls([*group_columns[1:], "_weight"]), group_columns


def share_intervals(
    vectors: VectorsLike,
    scores: pl.DataFrame,
    *,
    by: str | None = "pos",
    min_count: int | None = None,
    weight: str = "words",
    direction: str | None = None,
    anchors: Anchors | None = None,
    draws: int = 200,
    seed: int = 0,
    lang: LanguageLike | None = None,
) -> pl.DataFrame:
    """Return a 95% interval and a random-anchor baseline for each proportion of `summarize`.

    `male_low` and `male_high` are computed from `draws` resamples of the anchors, and are null for
    a single pair. `random_male`, `random_male_low` and `random_male_high` are the mean and range
    with frequency-matched random words as anchors. `female` and `neutral` have the same columns.
    The options must equal those used to compute `scores`.
    """
    resample_count = draws
    validate_integer("draws", resample_count, minimum=2)
    validate_integer("seed", seed, minimum=0)
    validate_fork_safety()
    word_index = open_scored_vectors(vectors, scores, lang)
    word_index.validate_frequency_order()
    axis = build_axis(word_index, direction, anchors)
    rows, group_columns = _select_weighted_rows(scores, by, min_count, weight)
    rows = rows.with_columns(_group=pl.struct(group_columns).rank("dense") - 1)
    group_table = (
        rows.unique("_group", maintain_order=True)
        .sort("_group")
        .select(group_columns[1:] or group_columns)
    )
    features = axis.compute_features(word_index.vectors.embed(rows["word"].to_list()))
    groups, weights = rows["_group"].to_numpy().astype(np.intp), rows["_weight"].to_numpy()
    rng = np.random.default_rng(seed)

    def compute_proportions(word_scores: Floats, margins: Floats) -> Floats:
        cells = 3 * groups + classify_scores(word_scores, margins) + 1
        sums = np.bincount(cells, weights, 3 * len(group_table)).reshape(-1, 3)
        proportions: Floats = sums / sums.sum(axis=1, keepdims=True)
        return proportions

    def sample_random_baseline() -> Floats:
        male, female = map(
            word_index.get_raw_vectors,
            _sample_frequency_matched_rows(axis.rows, len(word_index.vectors), rng),
        )
        return compute_proportions(
            *axis.fit_scorer(male, female, ALL_ANCHORS).compute_scores(features)
        )

    word_scores, margins = axis.scorer.compute_scores(features)
    columns: dict[str, Floats] = {}
    # Resampling adds noise to already noisy scores, which biases the proportions. The resampled
    # distribution is therefore recentred on the estimate from all anchors.
    directions = _resample_directions(word_index, axis, resample_count, rng)
    batches = np.array_split(directions, 1 + resample_count // _RESAMPLE_BATCH_SIZE)
    resampled_proportions = np.array(
        [
            compute_proportions(resample_scores, margins)
            for batch in batches
            for resample_scores in batch @ features.T
        ]
    )
    resampled_proportions += compute_proportions(word_scores, margins) - np.median(
        resampled_proportions, axis=0
    )
    columns["{}_low"], columns["{}_high"] = np.percentile(
        resampled_proportions, [2.5, 97.5], axis=0
    ).clip(0, 1)
    if len(axis.rows[0]) == 1:
        columns = {
            name_template: np.full_like(column, np.nan) for name_template, column in columns.items()
        }
    baseline_proportions = np.array(
        [sample_random_baseline() for _ in range(min(resample_count, _MAX_BASELINE_SAMPLES))]
    )
    columns["random_{}"] = baseline_proportions.mean(axis=0)
    columns["random_{}_low"], columns["random_{}_high"] = np.percentile(
        baseline_proportions, [2.5, 97.5], axis=0
    )
    return group_table.with_columns(
        pl.Series(name_template.format(label), column[:, sign + 1], nan_to_null=True)
        for name_template, column in columns.items()
        for label, sign in _LABELS.items()
    )


def compute_resampled_scores(
    vectors: VectorsLike,
    words: Sequence[str],
    *,
    direction: str | None = None,
    anchors: Anchors | None = None,
    resample_count: int = 200,
    seed: int = 0,
    lang: LanguageLike | None = None,
) -> Floats:
    """Return the scores of `words` (rows) for `resample_count` anchor resamples (columns)."""
    word_index = WordIndex.open(vectors, lang)
    axis = build_axis(word_index, direction, anchors)
    directions = _resample_directions(word_index, axis, resample_count, np.random.default_rng(seed))
    return axis.compute_features(word_index.vectors.embed(words)) @ directions.T


def _resample_directions(
    word_index: WordIndex, axis: Axis, resample_count: int, rng: np.random.Generator
) -> Floats:
    male, female = map(word_index.get_raw_vectors, axis.rows)
    directions = []
    # The fits are too small to benefit from BLAS threads, which busy-wait on shared cores.
    with threadpool_limits(1):
        for _ in range(resample_count):
            male_indices = rng.integers(len(male), size=len(male))
            female_indices = (
                male_indices if axis.is_paired else rng.integers(len(female), size=len(female))
            )
            directions.append(
                axis.fit_scorer(male, female, (male_indices, female_indices)).direction
            )
    return np.array(directions, np.float32)


def _sample_frequency_matched_rows(
    anchors: Sequence[Rows], word_count: int, rng: np.random.Generator
) -> list[Rows]:
    """Sample, for each anchor, a non-anchor word whose rank is within about 10% of the anchor's."""
    candidate_rows = np.delete(np.arange(word_count), np.concatenate(anchors))
    if len(candidate_rows) < 2:
        raise InputError("these vectors contain only anchor words; use a larger vocabulary")
    sampled_rows = []
    for rows in anchors:
        index, radius = np.searchsorted(candidate_rows, rows), 25 + rows // 10
        bounds = np.maximum(0, index - radius), np.minimum(len(candidate_rows), index + radius)
        sampled_rows.append(candidate_rows[rng.integers(*bounds)])
    return sampled_rows
