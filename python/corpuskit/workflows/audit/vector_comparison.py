"""Compares the vector scores of audits, since an audit of release 0.1.0 has no other scores."""

from itertools import combinations

import polars as pl

from corpuskit.bias.scoring.scores import gender_score
from corpuskit.bias.scoring.summary import share_intervals, summarize
from corpuskit.report.compare_page import MIN_WORD_COUNT
from corpuskit.report.content import ReportContent
from corpuskit.workflows.audit.files import read_scores
from corpuskit.workflows.audit.finished import FinishedAudit

_MIN_SHARED_WORD_COUNT = 30


def load_vector_scores(audit: FinishedAudit) -> pl.DataFrame:
    """Read the vector scores of an audit of 0.1.0, or compute those of a later one."""
    if audit.has_vector_scores:
        return read_scores(audit.path)
    return gender_score(audit.vectors, tags=audit.tags_path)


def load_vector_proportions(
    audit: FinishedAudit, scores: pl.DataFrame, table_name: str
) -> pl.DataFrame | None:
    """Return the table `overall` or `pos` of vector scores, if the audit has the data for it."""
    if audit.has_vector_scores:
        return audit.read_report_table(table_name)
    by = "pos" if table_name == "pos" else None
    if by and audit.tags_path is None:
        return None
    intervals = share_intervals(audit.vectors, scores, by=by)
    return summarize(scores, by=by).join(intervals, on=by or "lang", maintain_order="left")


def compare_vector_scores(scores: dict[str, pl.DataFrame], content: ReportContent) -> None:
    """Add a row per shared word and audit, largest difference first, and the correlations."""
    mean, deviation = pl.mean("score"), pl.std("score")
    words = pl.concat(
        frame.select(
            "word",
            pl.lit(name).alias("audit"),
            ((pl.col("score", "low", "high") - mean) / deviation).cast(pl.Float64),
            "count",
        )
        for name, frame in scores.items()
    )
    words = (
        words.rename({"score": "z"})
        .filter(pl.col("count") >= MIN_WORD_COUNT)
        .filter(pl.len().over("word") == len(scores))
        .with_columns(
            gap=(pl.max("z") - pl.min("z")).over("word"),
            apart=(pl.max("low") > pl.min("high")).over("word"),
        )
        .sort(-pl.col("gap"), "word", maintain_order=True)
    )
    shared_count = words["word"].n_unique()
    if shared_count < _MIN_SHARED_WORD_COUNT:
        reason = f"only {shared_count} words occur {MIN_WORD_COUNT} times in every audit"
        content.omission_reasons["words"] = reason
        return
    content.tables["words"] = words
    z_scores = {name: words.filter(pl.col("audit") == name)["z"] for name in scores}
    rows = [
        (
            *names,
            pl.select(pl.corr(z_scores[names[0]], z_scores[names[1]], method="spearman")).item(),
        )
        for names in combinations(scores, 2)
    ]
    content.tables["agreement"] = pl.DataFrame(rows, ["first", "second", "spearman"], orient="row")
