"""The names of an audit's tables, and functions that read them with their column types."""

from pathlib import Path

import polars as pl

from corpuskit.association.counts import AssociationCounts, ContextSums
from corpuskit.errors import InputError
from corpuskit.storage.serialization import JsonObject
from corpuskit.storage.tables import read_table, save_table

VOCABULARY_FILE, TAGS_FILE, PMI_FILE = "vocab.tsv", "tags.tsv", "pmi.tsv"
SCORES_FILE, LEMMAS_FILE, METRICS_FILE = "scores.tsv", "lemmas.tsv", "metrics.tsv"
MENTIONS_FILE, COUNTS_FILE = "mentions.tsv", "counts.parquet"
GROUP_SCORES_FILE, EXAMPLES_FILE = "group-scores.tsv", "examples.tsv"

_SUM_COLUMNS = ("male", "total", "squares")


def read_scores(directory: Path) -> pl.DataFrame:
    """Read an audit's scores, with the column types of `gender_score`."""
    return read_table(directory / SCORES_FILE).cast({"lemma_score": pl.Float64})


def read_metrics(directory: Path) -> pl.DataFrame:
    """Read an audit's metrics, with the column types of `evaluate`."""
    float_columns = ("value", "p_value", "low", "high", "statistic", "p_two_sided", "overlap")
    return read_table(directory / METRICS_FILE).with_columns(
        pl.col(float_columns).cast(pl.Float64), pl.col("test").fill_null("")
    )


def save_counts(counts: AssociationCounts, directory: Path) -> JsonObject:
    """Write a row per word and then per kind of mention; return the metadata for `read_counts`."""
    word_sums, mention_sums = (
        pl.DataFrame(dict(zip(_SUM_COLUMNS, sums, strict=True)))
        for sums in (counts.word_sums, counts.mention_sums)
    )
    table = pl.concat([counts.words.hstack(word_sums), mention_sums], how="diagonal")
    save_table(table, directory / COUNTS_FILE)
    return {"words": len(counts.words), "documents": counts.document_count}


def read_counts(directory: Path, metadata: JsonObject) -> AssociationCounts:
    """Read the counts that `save_counts` wrote."""
    table, word_count = read_table(directory / COUNTS_FILE), metadata["words"]
    if not set(_SUM_COLUMNS) <= set(table.columns) or table["word"].count() != word_count:
        raise InputError(f"{directory / COUNTS_FILE} was modified; rerun `corpuskit audit`")
    sums = ContextSums(*(table[column].to_numpy() for column in _SUM_COLUMNS))
    return AssociationCounts(
        words=table.drop(_SUM_COLUMNS).head(word_count),
        word_sums=sums.select_rows(slice(word_count)),
        mention_sums=sums.select_rows(slice(word_count, None)),
        document_count=metadata["documents"],
    )
