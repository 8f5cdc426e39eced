"""The tables of `gender_score` with `group_by`."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from corpuskit.analysis.differences import MIN_CLUSTER_COUNT, compute_difference_q_values
from corpuskit.association.counts import GroupCounts
from corpuskit.association.statistics import compute_base_rate, count_effective_clusters
from corpuskit.bias.wordlists.definitions import format_word_list
from corpuskit.corpus.groups import MISSING_GROUP_LABEL
from corpuskit.errors import InputError, emit_warning
from corpuskit.runtime.progress import log_info
from corpuskit.workflows.association_scores import AssociationScores, ScoreTables, create_tables
from corpuskit.workflows.score_config import ScoringConfig

GroupScores = Mapping[str | None, AssociationScores]


def select_scorable_groups(groups: GroupCounts) -> GroupCounts:
    """Drop, with a warning, the groups that lack one gender or have too few clusters."""
    scorable_groups = {
        name: counts
        for name, counts in groups.items()
        if 0 < compute_base_rate(counts) < 1
        and count_effective_clusters(counts.word_sums).max() >= MIN_CLUSTER_COUNT
    }
    requirement = f"mentions of both genders in at least {MIN_CLUSTER_COUNT} independent samples"
    if not scorable_groups:
        raise InputError(
            "no group has {requirement}; set {0} to a field with larger groups",
            parameters=("group_by",),
            values={"requirement": requirement},
        )
    if names := [name or MISSING_GROUP_LABEL for name in groups if name not in scorable_groups]:
        emit_warning(f"skipped the groups without {requirement}: {format_word_list(names)}")
    return scorable_groups


def create_group_tables(
    groups: GroupCounts, scores: GroupScores, config: ScoringConfig
) -> ScoreTables:
    """Concatenate each group's table. Word rows also have the test of the difference."""
    group_config = replace(config, top=None)
    tables = {name: create_tables([scores[name]], group_config) for name in groups}
    words, table = (
        pl.concat(
            pair[index].select(pl.lit(name, pl.String).alias("group"), pl.all())
            for name, pair in tables.items()
        )
        for index in range(2)
    )
    q_values = compute_difference_q_values(groups.values()).rename(
        {"q_value": "difference_q_value"}
    )
    for name, counts in groups.items():
        label = name or MISSING_GROUP_LABEL
        log_info(f"In {label}, score 0 is {compute_base_rate(counts):.1%} male contexts.")
    difference_count = (q_values["difference_q_value"] <= config.fdr).sum()
    log_info(f"Of {len(q_values):,} tested words, {difference_count:,} differ between the groups.")
    words = words.join(q_values, "word", "left", maintain_order="left").with_columns(
        score_range=(pl.max("score") - pl.min("score")).over("word")
    )
    if config.words:
        words = words.sort(pl.int_range(pl.len()).min().over("word"), maintain_order=True)
    else:
        order = ["difference_q_value", -pl.col("score_range"), "word"]
        words = words.sort(order, nulls_last=True, maintain_order=True)
    if config.top is not None:
        is_selection = bool(config.words or config.professions)
        rows = words if is_selection else select_differences(words, config.fdr)
        return ScoreTables(words, rows.filter(pl.col("word").rle_id() < config.top))
    return ScoreTables(words, words if config.by is None else table)


def select_differences(words: pl.DataFrame, fdr: float) -> pl.DataFrame:
    """Return the rows of the words that differ significantly, except for proper nouns."""
    return words.filter(pl.col("difference_q_value") <= fdr, pl.col("pos").ne_missing("PROPN"))
