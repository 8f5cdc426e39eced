"""Generates the findings at the top of a report. A claim requires a significant result."""

from collections.abc import Iterator
from functools import partial

import polars as pl

from corpuskit.analysis.contrasts import compute_homogeneity_p_value
from corpuskit.association.config import DEFAULT_FDR
from corpuskit.association.statistics import MIN_EFFECT
from corpuskit.bias.wordlists.definitions import GENDERS
from corpuskit.report.content import AuditContent
from corpuskit.report.formatting import (
    MIN_GROUP_SIZE,
    format_estimate,
    format_group,
    format_list,
    format_number,
    format_p_value,
    format_percent,
    format_pos,
    format_proportion,
    format_range,
)

#: Below this self-check AUC, the vector scores of single words are unreliable.
MIN_AUC = 0.8

_OPEN_CLASS_TAGS = ("NOUN", "VERB", "ADJ", "ADV", "PROPN")
_CAREER_TEST = "career-family/words"
_EXAMPLE_COUNT = 3
_IS_SIGNIFICANT = pl.col("q_value") <= DEFAULT_FDR

#: A short claim, and the evidence for it.
Finding = tuple[str, str]
#: The numeric columns of a table row.
_NumericRow = dict[str, float]


def get_vector_score_warning(content: AuditContent) -> str | None:
    """Return the reason why the vector scores of single words are unreliable, or `None`."""
    if "scorings" not in content.tables:
        return content.omission_reasons["scorings"]
    auc = content.tables["scorings"]["auc"][0]
    if auc is None:
        return "the vocabulary has too few words of checks.tsv for the self-check; use more text"
    if auc < MIN_AUC:
        return f"the self-check's AUC is {format_number(auc)}, below {MIN_AUC}; use more text"
    return None


def summarize_findings(content: AuditContent) -> list[Finding]:
    """Return the findings that the audit's tables support, in the order of the sections."""
    findings = [*_describe_mentions(content), *_describe_mention_groups(content)]
    if reason := content.facts.scoring_error:
        findings.append(("Gender scores cannot be computed.", f"{reason[0].upper()}{reason[1:]}."))
    for describe_table in (
        _describe_parts_of_speech,
        _describe_words,
        _describe_group_words,
        _describe_professions,
        _describe_suffixes,
        _describe_career_test,
    ):
        findings += describe_table(content)
    return findings


def _format_male_proportion(row: _NumericRow) -> str:
    return format_proportion(row["male_proportion"], row["low"], row["high"])


def _describe_mentions(content: AuditContent) -> Iterator[Finding]:
    if (table := content.tables.get("mentions")) is None or table.is_empty():
        return
    *kinds, total = table.to_dicts()
    claim = "Neither gender has significantly more mentions."
    if total["low"] > 0.5 or total["high"] < 0.5:
        claim = f"Most mentions are {GENDERS[total['high'] < 0.5]}."
    evidence = f"Of {total['male'] + total['female']:,}, {_format_male_proportion(total)} are male"
    by_kind = [f"{_format_male_proportion(row)} of {row['kind']}s" for row in kinds]
    yield claim, f"{evidence}: {format_list(by_kind)}." if len(kinds) > 1 else f"{evidence}."


def _describe_mention_groups(content: AuditContent) -> Iterator[Finding]:
    if (table := content.tables.get("mention-groups")) is not None:
        yield describe_mention_differences(table, "group", f"by {content.facts.group_field}")


def describe_mention_differences(table: pl.DataFrame, by: str, grouping: str) -> Finding:
    """Describe whether the rows of `table`, named by its column `by`, have equal proportions."""
    if (p_value := compute_homogeneity_p_value(table)) is None:
        return (
            f"The gender of mentions cannot be compared {grouping}.",
            "That requires mentions in at least two, and of both genders.",
        )
    evidence = f"The test of equal proportions gives {format_p_value(p_value)}."
    if p_value > 0.05:
        return f"The gender of mentions does not differ significantly {grouping}.", evidence
    # Sorting by the bounds, and not by the estimates, passes over groups with few documents.
    table = table.drop_nulls("male_proportion")
    lowest_row = table.sort("high").row(0, named=True)
    highest_row = (
        table.filter(pl.col(by).ne_missing(lowest_row[by])).sort("low").row(-1, named=True)
    )
    lowest, highest = (
        f"{_format_male_proportion(row)} male in {format_group(row[by])}"
        for row in (lowest_row, highest_row)
    )
    evidence = f"They are {lowest}, and {highest}. {evidence}"
    return f"The gender of mentions differs {grouping}.", evidence


def _describe_parts_of_speech(content: AuditContent) -> Iterator[Finding]:
    if (table := content.tables.get("pos")) is None:
        return
    rows = table.filter(
        pl.col("pos").is_in(_OPEN_CLASS_TAGS), pl.col("words") >= MIN_GROUP_SIZE, _IS_SIGNIFICANT
    ).sort("skew", descending=True)
    if rows.is_empty():
        yield (
            "No part of speech has a significant skew.",
            "Nouns, verbs, adjectives and adverbs were each compared with all words.",
        )
        return
    is_male = pl.col("skew") > 0
    claims = [
        f"{format_list(list(map(format_pos, tags)))} skew {gender}"
        for gender, predicate in zip(GENDERS, (is_male, ~is_male), strict=True)
        if len(tags := rows.filter(predicate)["pos"])
    ]
    estimates = [
        f"{format_pos(tag)} {format_estimate(*estimate)}"
        for tag, *estimate in rows.select("pos", "skew", "skew_low", "skew_high").rows()
    ]
    evidence = f"The log odds ratios are: {'; '.join(estimates)}."
    if (rows["skew"].abs() < MIN_EFFECT).all():
        evidence += f" These are small: a single word needs {MIN_EFFECT} for a label."
    yield f"Relative to all words, {'; '.join(claims)}.", evidence


def _list_strongest_words(words: pl.DataFrame) -> str:
    words = words.sort(pl.col("score").abs(), descending=True, maintain_order=True)
    return " ".join(
        f"Most {gender}: {', '.join(strongest.head(_EXAMPLE_COUNT))}."
        for gender in GENDERS
        if len(strongest := words.filter(gender=gender)["word"])
    )


def _describe_words(content: AuditContent) -> Iterator[Finding]:
    if (table := content.tables.get("overall")) is None:
        return
    row, fdr = table.row(0, named=True), format_percent(content.facts.fdr)
    male_count, female_count = (round(row[gender] * row["words"]) for gender in GENDERS)
    if male_count + female_count == 0:
        yield (
            "No word is significantly associated with either gender.",
            f"{row['words']:,} words were scored, with a false discovery rate of {fdr}. This is "
            "no evidence that the corpus is unbiased: more text gives narrower intervals.",
        )
        return
    yield (
        f"Of {row['words']:,} words, {male_count:,} are labeled male and {female_count:,} female.",
        f"The false discovery rate is {fdr}. {_list_strongest_words(content.tables['top-words'])}",
    )
    yield from _describe_agreement(content)


def _describe_agreement(content: AuditContent) -> Iterator[Finding]:
    if (splits := content.tables.get("agreement")) is None:
        return
    correlation = format_range(splits["correlation"], format_number)
    evidence = f"The ranges are over {len(splits)} random splits."
    if splits["agreement"].is_not_null().any():
        agreement = format_range(splits["agreement"], partial(format_percent, digit_count=1))
        evidence = (
            f"Of the labels in one half, {agreement} keep their sign in the other. {evidence}"
        )
    yield f"Scores from the counts of two halves have a correlation of {correlation}.", evidence


def _describe_group_words(content: AuditContent) -> Iterator[Finding]:
    if (table := content.tables.get("group-words")) is not None:
        yield describe_differences(table, f"by {content.facts.group_field}")


def describe_differences(differing_words: pl.DataFrame, grouping: str) -> Finding:
    """Describe the rows of the words whose scores differ, most significant first."""
    words = differing_words["word"].unique(maintain_order=True)
    evidence = f"The false discovery rate is {format_percent(DEFAULT_FDR)}."
    if words.is_empty():
        return f"No word's score differs significantly {grouping}.", evidence
    subject = "1 word differs" if len(words) == 1 else f"{len(words):,} words differ"
    examples = ", ".join(words.head(2 * _EXAMPLE_COUNT))
    return f"The score of {subject} {grouping}.", f"{evidence} Most significant: {examples}."


def _describe_professions(content: AuditContent) -> Iterator[Finding]:
    if (table := content.tables.get("professions")) is None:
        return
    male_count, female_count = (len(table.filter(gender=gender)) for gender in GENDERS)
    if male_count + female_count == 0:
        claim = "No profession is significantly associated with either gender."
        yield claim, f"{len(table)} were scored."
        return
    claim = f"Of {len(table)} professions, {male_count} are labeled male and {female_count} female."
    yield claim, _list_strongest_words(table)


def _describe_suffixes(content: AuditContent) -> Iterator[Finding]:
    table = content.tables.get("suffixes")
    if table is None or not len(effects := table.drop_nulls("change")):
        return
    significant_effects = effects.filter(_IS_SIGNIFICANT)
    if significant_effects.is_empty():
        yield "No suffix has a significant effect.", f"{len(effects)} were tested."
        return
    largest_effects = significant_effects.sort(pl.col("change").abs(), descending=True)
    examples = "; ".join(
        f"{row['suffix']} ({row['meaning']}) towards {GENDERS[row['change'] < 0]}, "
        f"{format_estimate(row['change'], row['low'], row['high'])}"
        for row in largest_effects.head(_EXAMPLE_COUNT).iter_rows(named=True)
    )
    claim = f"The gender of a word's contexts changes with {len(significant_effects)} of"
    yield f"{claim} {len(effects)} suffixes.", f"The largest: {examples}."


def _describe_career_test(content: AuditContent) -> Iterator[Finding]:
    rows = content.tables["debiasing"].filter(method="original", metric="weat", test=_CAREER_TEST)
    if (row := next(rows.drop_nulls("value").iter_rows(named=True), None)) is None:
        return
    claim = "The vectors have no significant association of gender with career or family."
    if row["p_two_sided"] < 0.05 and row["low"] * row["high"] > 0:
        career, family = ("men", "women") if row["value"] > 0 else ("women", "men")
        claim = f"The vectors associate careers with {career}, and family with {family}."
    size = format_estimate(row["value"], row["low"], row["high"])
    p_value = format_p_value(row["p_two_sided"])
    evidence = f"The association test (WEAT) has an effect size of {size}; {p_value}, two-sided."
    yield claim, evidence
