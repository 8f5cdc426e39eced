"""The tables of a count by group."""

import polars as pl

from corpuskit.association.config import MENTION_KINDS
from corpuskit.corpus.groups import sort_groups
from corpuskit.mentions.config import KIND_COLUMNS
from corpuskit.mentions.counts import MentionCounts
from corpuskit.mentions.intervals import compute_interval

_TOTAL_ROW = len(MENTION_KINDS)
_PROPORTION_SCHEMA = {
    **dict.fromkeys(("male", "female"), pl.Int64),
    **dict.fromkeys(("male_proportion", "low", "high"), pl.Float64),
}


def _compute_proportion_cells(
    mention_counts: list[list[int]], squares: list[list[list[int]]], row: int
) -> tuple[float | None, ...]:
    """Return the cells of `_PROPORTION_SCHEMA` for one row of `RowCounts` in Rust."""
    male, female = mention_counts[row]
    if not male + female:
        return 0, 0, None, None, None
    interval = compute_interval(male, female, [level[row] for level in squares])
    return male, female, male / (male + female), *interval


def create_group_table(counts: MentionCounts) -> pl.DataFrame:
    """Return a row per group: its size, its male proportion, and its counts by kind."""
    rows = []
    for name in sort_groups(counts.sums.list_names()):
        document_count, token_count, mention_counts, squares = counts.sums.get_group(name)
        cells = _compute_proportion_cells(mention_counts, squares, _TOTAL_ROW)
        kind_cells = (count for pair in mention_counts[:_TOTAL_ROW] for count in pair)
        rows.append((name, document_count, token_count, *cells, *kind_cells))
    schema = {"group": pl.String, "documents": pl.Int64, "tokens": pl.Int64}
    schema |= _PROPORTION_SCHEMA | dict.fromkeys(KIND_COLUMNS, pl.Int64)
    return pl.DataFrame(rows, schema, orient="row")


def create_kind_table(counts: MentionCounts) -> pl.DataFrame:
    """Return the male proportion of each kind in each group. `total` sums the enabled kinds."""
    rows = []
    for name in sort_groups(counts.sums.list_names()):
        _, _, mention_counts, squares = counts.sums.get_group(name)
        for row, kind in enumerate((*MENTION_KINDS, "total")):
            rows.append((name, kind, *_compute_proportion_cells(mention_counts, squares, row)))
    schema = {"group": pl.String, "kind": pl.String, **_PROPORTION_SCHEMA}
    return pl.DataFrame(rows, schema, orient="row")
