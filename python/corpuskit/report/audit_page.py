"""Writes an audit's report."""

import base64
import gzip
import json
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path

import polars as pl

from corpuskit.analysis.agreement import MIN_WORD_COUNT
from corpuskit.analysis.suffixes import MIN_PAIR_COUNT
from corpuskit.association.statistics import MIN_EFFECT
from corpuskit.report import plots
from corpuskit.report.compare_page import add_differences_figure
from corpuskit.report.content import AuditContent
from corpuskit.report.formatting import MIN_GROUP_SIZE, format_pos
from corpuskit.report.page import Page
from corpuskit.report.plots.checks import select_plotted_metrics
from corpuskit.report.summary import get_vector_score_warning, summarize_findings

_EXCLUDED_TAGS = ("PUNCT", "SYM", "X")
_PROFESSIONS_PER_GENDER = 15
_MAX_WORD_COUNT, _MAX_COMPRESSED_BYTES = 100_000, 1_800_000


@dataclass(frozen=True)
class EncodedWords:
    """The searchable table, as Base64 of gzipped JSON columns."""

    row_count: int
    data: str


def write_audit_page(content: AuditContent, directory: Path) -> list[str]:
    """Write `report.html`, `tables/` and `figures/` in `directory`, and return the file names."""
    page, tables = Page(content, directory), content.tables
    if reason := get_vector_score_warning(content):
        direction_tables = [name for name in tables if name.startswith("race") or name == "age"]
        page.omission_reasons |= dict.fromkeys(direction_tables, reason)
    for name, by in (("mentions", "kind"), ("mention-groups", "group")):
        reason = "the corpus has no gendered mention"
        page.add_figure(name, partial(plots.plot_mentions, by=by), tables.get(name), reason)
    _add_word_figures(page, tables)
    reason = "the vocabulary lacks too many of the tests' words; use more text"
    metrics = select_plotted_metrics(tables["debiasing"])
    page.add_figure("debiasing", plots.plot_metrics, metrics, reason)
    for name, plot_table in {
        "spread": plots.plot_spread,
        "themes": plots.plot_themes,
        "spectrum": plots.plot_spectrum,
        "flip-spectrum": plots.plot_flip_spectrum,
        "age": plots.plot_age,
        "pmi": plots.plot_pmi,
        "seeds": plots.plot_seeds,
        **{name: plots.plot_plane for name in tables if name.startswith("race")},
    }.items():
        page.add_figure(name, plot_table, tables.get(name))
    weat_rows = tables["debiasing"].filter(method="original", metric="weat")
    return page.write_html(
        "audit.html",
        facts=content.facts,
        findings=summarize_findings(content),
        words=None if content.words is None else _encode_words(content.words),
        examples=[] if content.examples is None else _split_examples(content.examples),
        skipped_tests=[
            f"WEAT {test}" for test in weat_rows.filter(pl.col("value").is_null())["test"]
        ],
        min_pair_count=MIN_PAIR_COUNT,
        min_compared_count=MIN_WORD_COUNT,
        min_effect=MIN_EFFECT,
    )


def _add_word_figures(page: Page, tables: dict[str, pl.DataFrame]) -> None:
    for name in ("pos", "pos-common", "lemma", "frequency"):
        if name in tables:
            by = "ranks" if name == "frequency" else "pos"
            proportions = tables[name].filter(
                pl.col("words") >= MIN_GROUP_SIZE, ~pl.col(by).is_in(_EXCLUDED_TAGS)
            )
            proportions = proportions.with_columns(pl.col(by).map_elements(format_pos, pl.String))
            reason = f"no group has {MIN_GROUP_SIZE} words; use more text"
            page.add_figure(name, partial(plots.plot_shares, by=by), proportions, reason)
            if name == "pos":
                page.add_figure(
                    "pos-skew", plots.plot_skews, proportions.drop_nulls("skew"), reason
                )
    for name in ("top-words", "top-lemmas"):
        reason = "none that occurs in enough documents has a significant score"
        page.add_figure(name, plots.plot_words, tables.get(name), reason)
    add_differences_figure(page, "group-words", tables.get("group-words"))
    if "professions" in tables:
        scores, count = tables["professions"].sort("score"), _PROFESSIONS_PER_GENDER
        extremes = pl.concat([scores.head(count), scores.tail(count)])
        page.add_figure(
            "professions", plots.plot_words, extremes.unique("word", maintain_order=True)
        )
    if "suffixes" in tables:
        reason = f"no suffix has {MIN_PAIR_COUNT} pairs of words; use more text"
        effects = tables["suffixes"].drop_nulls("change")
        page.add_figure("suffixes", plots.plot_suffixes, effects, reason)


def _split_examples(examples: pl.DataFrame) -> list[tuple[str, list[tuple[str, str]]]]:
    """Return each example's word, and its sentence as spans of text with their CSS classes."""
    result = []
    for row in examples.iter_rows(named=True):
        ranges = {role: (row[f"{role}_start"], row[f"{role}_end"]) for role in ("word", "mention")}
        offsets = sorted({0, *ranges["word"], *ranges["mention"], len(row["sentence"])})
        spans = []
        for start, end in pairwise(offsets):
            roles = [role for role, bounds in ranges.items() if start in range(*bounds)]
            spans.append((row["sentence"][start:end], " ".join(roles)))
        result.append((row["word"], spans))
    return result


def _encode_words(words: pl.DataFrame) -> EncodedWords:
    """Encode as many of the most frequent words as fit in `_MAX_COMPRESSED_BYTES`."""
    words = words.head(_MAX_WORD_COUNT).select(
        "word",
        "pos",
        "count",
        lemma=pl.when(pl.col("lemma") == pl.col("word")).then(pl.lit("")).otherwise("lemma"),
        gender=pl.col("gender").str.head(1),
        score=(1000 * pl.col("score")).round().cast(pl.Int32),
        margin=(500 * (pl.col("high") - pl.col("low"))).round().cast(pl.Int32),
    )
    while True:
        text = json.dumps(words.to_dict(as_series=False), ensure_ascii=False, separators=(",", ":"))
        compressed = gzip.compress(text.encode(), 6, mtime=0)
        if len(compressed) <= _MAX_COMPRESSED_BYTES:
            return EncodedWords(len(words), base64.b64encode(compressed).decode())
        words = words.head(int(0.95 * len(words) * _MAX_COMPRESSED_BYTES / len(compressed)))
