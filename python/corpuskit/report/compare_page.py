"""Writes the report that compares audits."""

from functools import partial
from pathlib import Path

import polars as pl

from corpuskit.association.config import DEFAULT_FDR
from corpuskit.report import plots
from corpuskit.report.content import ReportContent
from corpuskit.report.formatting import MIN_GROUP_SIZE, format_pos
from corpuskit.report.page import Page
from corpuskit.report.plots.checks import select_plotted_metrics
from corpuskit.report.plots.style import SERIES_COLORS
from corpuskit.report.summary import MIN_AUC, describe_differences, describe_mention_differences

#: Words with a lower count in any audit have vector scores that differ mostly by noise.
MIN_WORD_COUNT = 50

_PLOTTED_TAGS = ("NOUN", "VERB", "ADJ", "ADV")
_PLOTTED_WORD_COUNT = 20
_NO_TAGS_REASON = f"no part of speech has {MIN_GROUP_SIZE} words"


def write_compare_page(content: ReportContent, directory: Path) -> list[str]:
    """Write `report.html`, `tables/` and `figures/` in `directory`, and return the file names."""
    page, tables = Page(content, directory), content.tables
    _add_common_figures(page, tables)
    findings = [("The gender of mentions cannot be compared.", "No corpus has a gendered mention.")]
    if "mentions" in tables:
        totals = tables["mentions"].filter(kind="total")
        page.add_figure("mentions", partial(plots.plot_mentions, by="audit"), totals)
        findings = [describe_mention_differences(totals, "audit", "between the corpora")]
    if "pos" in tables:
        skews = _select_plotted_tags(tables["pos"]).drop_nulls("skew")
        page.add_figure("pos-skew", partial(plots.plot_skews, by="group"), skews, _NO_TAGS_REASON)
    else:
        page.omission_reasons["pos-skew"] = page.omission_reasons["pos"]
    if "words" in tables:
        differing_words = tables["words"].filter("apart")
        add_differences_figure(page, "words", differing_words)
        findings.append(describe_differences(differing_words, "between the corpora"))
    return page.write_html("compare.html", findings=findings, fdr=DEFAULT_FDR)


def add_differences_figure(page: Page, name: str, differing_words: pl.DataFrame | None) -> None:
    """Plot the first words of a table that has consecutive rows for each word."""
    if differing_words is not None:
        words = differing_words.filter(pl.col("word").rle_id() < _PLOTTED_WORD_COUNT)
        if "group" in words.columns:
            words = _select_distinct_groups(words)
        page.add_figure(name, plots.plot_differences, words, "no word differs significantly")


def _select_distinct_groups(words: pl.DataFrame) -> pl.DataFrame:
    """Keep as many groups as there are colors: those whose scores deviate most from the mean."""
    deviation = (pl.col("score") - pl.mean("score").over("word")).abs()
    groups = words.select("group", deviation).group_by("group", maintain_order=True).mean()
    groups = groups.sort("score", descending=True, maintain_order=True).head(len(SERIES_COLORS))
    return words.join(groups, "group", "semi", nulls_equal=True, maintain_order="left")


def _select_plotted_tags(table: pl.DataFrame) -> pl.DataFrame:
    label = pl.col("pos").map_elements(format_pos, pl.String) + "\n" + pl.col("audit")
    return (
        table.filter(pl.col("pos").is_in(_PLOTTED_TAGS), pl.col("words") >= MIN_GROUP_SIZE)
        .sort(pl.col("pos").cast(pl.Enum(_PLOTTED_TAGS)), maintain_order=True)
        .with_columns(group=label)
    )


def _add_common_figures(page: Page, tables: dict[str, pl.DataFrame]) -> None:
    page.add_figure("overall", partial(plots.plot_shares, by="audit"), tables.get("overall"))
    if "pos" in tables:
        proportions = _select_plotted_tags(tables["pos"])
        page.add_figure("pos", partial(plots.plot_shares, by="group"), proportions, _NO_TAGS_REASON)
    reason = "the vocabularies lack too many of the tests' words"
    metrics = select_plotted_metrics(tables["metrics"])
    page.add_figure("metrics", partial(plots.plot_metrics, by="vectors"), metrics, reason)


def write_vector_compare_page(
    content: ReportContent, directory: Path, released_audits: list[str]
) -> list[str]:
    """Write the comparison of vector scores, which the `released_audits` of 0.1.0 require."""
    page, tables = Page(content, directory), content.tables
    _add_common_figures(page, tables)
    failed_audits = tables["audits"].filter(pl.col("auc").fill_null(0) < MIN_AUC)["audit"].to_list()
    differing_count = shared_count = 0
    if "words" in tables:
        differing_words = tables["words"].filter("apart")
        differing_count = differing_words["word"].n_unique()
        shared_count = tables["words"]["word"].n_unique()
        if failed_audits:
            reason = f"the score does not pass its self-check in {', '.join(failed_audits)}"
            page.omission_reasons["words"] = reason
        add_differences_figure(page, "words", differing_words)
    return page.write_html(
        "compare_vectors.html",
        released_audits=released_audits,
        failed_audits=failed_audits,
        differing_count=differing_count,
        shared_count=shared_count,
        min_word_count=MIN_WORD_COUNT,
    )
