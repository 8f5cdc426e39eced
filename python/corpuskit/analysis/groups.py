"""Aggregates scores by part of speech, lemma, suffix, frequency or theme."""

import numpy as np
import polars as pl

from corpuskit.analysis.suffixes import compute_suffix_effects
from corpuskit.analysis.themes import find_themes
from corpuskit.bias.scoring.scorers import Anchors
from corpuskit.bias.scoring.scores import open_scored_vectors
from corpuskit.bias.scoring.summary import summarize
from corpuskit.errors import InputError, validate_option
from corpuskit.runtime.forking import validate_fork_safety
from corpuskit.text.language import LanguageLike
from corpuskit.vectors.files import VectorsLike
from corpuskit.vectors.table import Vectors

GROUPINGS = ("pos", "lemma", "suffix", "frequency", "cluster")

#: The last rank of each frequency bin, except the final, unbounded one.
_BIN_END_RANKS = (1_000, 3_000, 10_000, 30_000, 100_000, 300_000, 1_000_000)


def group_scores(
    scores: pl.DataFrame,
    vectors: VectorsLike,
    *,
    by: str,
    weight: str = "words",
    direction: str | None = None,
    anchors: Anchors | None = None,
    lang: LanguageLike | None = None,
) -> pl.DataFrame:
    """Aggregate the result of `gender_score` for `vectors`.

    Args:
        scores: One row per word. `pos`, `lemma` and `suffix` require its tag columns.
        vectors: The vectors that were scored, or a path to them.
        by: `pos` for proportions by part of speech; `lemma` for the same over distinct lemmas;
            `frequency` for proportions by frequency bin; `suffix` for each suffix's mean effect;
            `cluster` for themes among the most male and the most female words.
        weight: For proportions, `words` counts each word once, and `tokens` each occurrence.
        direction: The value that was passed to `gender_score`. `suffix` resamples that axis.
        anchors: The value that was passed to `gender_score`.
        lang: The language; by default that of `scores`, or else that of `vectors`.
    """
    validate_fork_safety()
    values = {"by": by, "choices": ", ".join(GROUPINGS)}
    message = "{0} must be one of {choices}, got {by!r}"
    validate_option(by in GROUPINGS, message, parameters=("by",), values=values)
    is_weight_valid = weight == "words" or by not in ("suffix", "cluster")
    message = "{0} {by} cannot be combined with {1}"
    validate_option(is_weight_valid, message, parameters=("by", "weight"), values=values)
    if by in ("lemma", "suffix") and scores["lemma"].is_null().all():
        message = "{0} {by} needs lemmas; set {1} to the table that `tag` writes"
        raise InputError(message, parameters=("by", "tags"), values=values)
    message = "for association scores, {0} suffix needs the counts; use gender_score on an audit"
    validate_option(by != "suffix" or "q_value" not in scores.columns, message, parameters=("by",))
    if by == "pos":
        return summarize(scores, weight=weight)
    if by == "lemma":
        return summarize_lemmas(scores, weight)
    word_index = open_scored_vectors(vectors, scores, lang)
    loaded_vectors = word_index.vectors
    if by == "suffix":
        return compute_suffix_effects(scores, loaded_vectors, direction=direction, anchors=anchors)
    word_index.validate_frequency_order()
    if by == "cluster":
        return find_themes(scores, loaded_vectors).drop("members")
    binned_scores = add_frequency_bins(scores, loaded_vectors)
    return sort_by_frequency_bin(summarize(binned_scores, by="ranks", weight=weight), binned_scores)


def summarize_lemmas(scores: pl.DataFrame, weight: str) -> pl.DataFrame:
    """Return the table of `summarize` over distinct lemmas."""
    table = summarize(aggregate_by_lemma(scores), weight=weight)
    return table.drop("lemma_changed").rename({"words": "lemmas"})


def aggregate_by_lemma(scores: pl.DataFrame) -> pl.DataFrame:
    """Return a word row for each lemma and part of speech, with the total count of its forms."""
    count = pl.when(pl.col("count").is_not_null().any()).then(pl.col("count").sum())
    return (
        scores.drop_nulls("lemma_score")
        .group_by("lang", "pos", word="lemma", maintain_order=True)
        .agg(score=pl.first("lemma_score"), gender=pl.first("lemma_gender"), count=count)
        .with_columns(change=pl.lit(None, pl.String))
    )


def add_frequency_bins(scores: pl.DataFrame, vectors: Vectors) -> pl.DataFrame:
    """Add each word's 1-based `rank` in the vectors, and the label of its bin, `ranks`."""
    scores = scores.filter(
        pl.Series([word in vectors for word in scores["word"]], dtype=pl.Boolean)
    )
    ranks = np.array([vectors.index[word] + 1 for word in scores["word"]], np.int64)
    max_rank = int(ranks.max(initial=1))
    end_ranks = [*(end for end in _BIN_END_RANKS if end < max_rank), max_rank]
    labels = [
        f"{start + 1:,}–{end:,}" for start, end in zip([0, *end_ranks], end_ranks, strict=False)
    ]
    return scores.with_columns(
        rank=pl.Series(ranks), ranks=pl.Series(labels).gather(np.searchsorted(end_ranks, ranks))
    )


def sort_by_frequency_bin(table: pl.DataFrame, binned_scores: pl.DataFrame) -> pl.DataFrame:
    """Sort a table of frequency bins, most frequent first, and add each bin's minimum count."""
    bins = binned_scores.group_by("ranks").agg(pl.min("rank"), min_count=pl.min("count"))
    return table.join(bins, on="ranks").sort("rank").drop("rank")
