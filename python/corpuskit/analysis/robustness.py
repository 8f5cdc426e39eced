"""Robustness checks of the scores: other seeds, count-based estimates, and a single anchor pair."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.special import betaincinv

from corpuskit.bias.scoring.scores import NEUTRAL, gender_score
from corpuskit.bias.scoring.self_check import SelfCheck, self_check
from corpuskit.bias.scoring.summary import summarize
from corpuskit.bias.wordlists.definitions import GENDERS, load_language_table
from corpuskit.bias.wordlists.word_index import MissingWordsError
from corpuskit.vectors.table import Vectors

#: Words whose count-based interval has a larger half-width are too noisy to compare.
_MAX_LOG_ODDS_MARGIN = 0.75
_MIN_CORRELATION_WORD_COUNT = 100
_QUANTILE_COUNT = 10
_AUC_COLUMNS = ("auc", "auc_low", "auc_high")


def add_seed_scores(scores: pl.DataFrame, other_runs: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Add each word's score in each of `other_runs`, and the column `keeps_sign`."""
    columns = [f"score_{run_number}" for run_number in range(2, len(other_runs) + 2)]
    for column, run_scores in zip(columns, other_runs, strict=True):
        seed_scores = run_scores.select("word", pl.col("score").alias(column))
        scores = scores.join(seed_scores, on="word", maintain_order="left")
    has_same_sign = pl.all_horizontal(pl.col(columns).sign() == pl.col("score").sign())
    return scores.select(
        "word", "gender", "rank", "ranks", "count", "score", *columns, keeps_sign=has_same_sign
    )


def summarize_sign_stability(seed_scores: pl.DataFrame) -> pl.DataFrame:
    """Return each frequency bin's proportion of stable signs, for gendered and neutral words."""
    is_neutral = pl.col("gender") == NEUTRAL
    return seed_scores.group_by("ranks").agg(
        words=pl.len(),
        gendered=pl.col("keeps_sign").filter(~is_neutral).mean(),
        neutral=pl.col("keeps_sign").filter(is_neutral).mean(),
    )


def join_log_odds(scores: pl.DataFrame, pmi: pl.DataFrame, vectors: Vectors) -> pl.DataFrame:
    """Add the count-based `odds` and their `margin` to `scores`. Drops anchors and noisy words."""
    language = vectors.get_language()
    anchor_rows = load_language_table(language, "anchors")
    anchors = [language.lower(row[gender]) for row in anchor_rows for gender in GENDERS]
    odds = pmi.select("word", odds="score", margin=(pl.col("high") - pl.col("low")) / 2)
    words = scores.join(odds, on="word").filter(
        ~pl.col("word").is_in(anchors), pl.col("margin") <= _MAX_LOG_ODDS_MARGIN
    )
    if len(words) < _MIN_CORRELATION_WORD_COUNT or not np.isfinite(
        words.select(pl.corr("score", "odds")).item()
    ):
        raise MissingWordsError(
            f"only {len(words)} words occur often enough near both male and female anchors, and "
            f"{_MIN_CORRELATION_WORD_COUNT} are needed; use more text"
        )
    return words


def summarize_log_odds(words: pl.DataFrame) -> pl.DataFrame:
    """Return the quartiles of the log odds per score decile of the result of `join_log_odds`."""
    decile = pl.int_range(pl.len()) * _QUANTILE_COUNT // pl.len() + 1
    return (
        words.sort("score", "word")
        .group_by(tenth=decile, maintain_order=True)
        .agg(
            words=pl.len(),
            score=pl.median("score"),
            log_odds=pl.median("odds"),
            low=pl.quantile("odds", 0.25),
            high=pl.quantile("odds", 0.75),
        )
    )


def compare_scoring_methods(scores: pl.DataFrame, vectors: Vectors) -> pl.DataFrame:
    """Return the proportions and self-check of the default score, and of the first pair alone."""
    first_row = load_language_table(vectors.get_language(), "anchors")[0]
    pair = [first_row[gender] for gender in GENDERS]
    methods: list[tuple[str, list[str] | None, pl.DataFrame]] = [("default", None, scores)]
    if all(vectors.find_row(word) is not None for word in pair):
        pair_scores = gender_score(vectors, anchors=pair).join(scores, on="word", how="semi")
        methods.append((" − ".join(pair), pair, pair_scores))
    rows = []
    for name, anchors, frame in methods:
        proportions = summarize(frame, by=None).select(*GENDERS, NEUTRAL).row(0, named=True)
        row = {"scoring": name, **proportions, **dict.fromkeys(_AUC_COLUMNS)}
        if result := self_check(vectors, anchors=anchors):
            row |= zip(_AUC_COLUMNS, (result.auc, *_compute_auc_interval(result)), strict=True)
            for gender, counts in zip(GENDERS, (result.male, result.female), strict=True):
                row[f"{gender}_words"] = counts.words
                row[f"{gender}_right"] = counts.right
                row[f"{gender}_wrong"] = counts.wrong
        rows.append(row)
    return pl.DataFrame(rows)


def _compute_auc_interval(check: SelfCheck) -> tuple[float, float]:
    """Return a conservative 95% interval of the AUC.

    Its variance is at most that of a proportion of as many trials as the smaller group has words,
    so this is the Jeffreys interval of that proportion.
    """
    word_count = min(check.male.words, check.female.words)
    shape = check.auc * word_count + 0.5, (1 - check.auc) * word_count + 0.5
    low, high = betaincinv(*shape, [0.025, 0.975])
    return min(float(low), check.auc), max(float(high), check.auc)
