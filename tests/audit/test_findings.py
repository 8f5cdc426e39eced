"""A headline claims only what its interval supports."""

import polars as pl
import pytest

from corpuskit.report.content import AuditContent, AuditFacts
from corpuskit.report.summary import get_vector_score_warning, summarize_findings


def get_findings(weat=(0.0, -1.0, 1.0, 0.9), **tables):
    columns = dict(zip(("value", "low", "high", "p_two_sided"), weat, strict=True))
    labels = {"method": ["original"], "metric": "weat", "test": "career-family/words"}
    frames = {name.replace("_", "-"): pl.DataFrame(table) for name, table in tables.items()}
    frames["debiasing"] = pl.DataFrame(labels | columns)
    return summarize_findings(AuditContent(tables=frames, facts=AuditFacts(group_field="year")))


def create_proportion_row(proportion, margin, **labels):
    interval = {"low": proportion - margin, "high": proportion + margin}
    return {"male": 70, "female": 30, "male_proportion": proportion, **interval, **labels}


@pytest.mark.parametrize(
    ("proportion", "margin", "expected"),
    [
        (0.7, 0.1, "Most mentions are male."),
        (0.3, 0.1, "Most mentions are female."),
        (0.7, 0.21, "Neither gender has significantly more mentions."),
    ],
)
def test_majority_requires_interval_that_excludes_one_half(proportion, margin, expected):
    rows = [create_proportion_row(proportion, margin, kind="total")]
    assert get_findings(mentions=rows)[0][0] == expected


@pytest.mark.parametrize(
    ("margin", "expected"), [(0.02, "differs by year"), (0.1, "does not differ significantly")]
)
def test_group_difference_requires_significant_test(margin, expected):
    rows = [
        create_proportion_row(0.7, margin, group="2016"),
        create_proportion_row(0.6, margin, group=None),
    ]
    assert expected in get_findings(mention_groups=rows)[0][0]


@pytest.mark.parametrize(
    ("q_value", "expected"),
    [
        (0.01, "Relative to all words, verbs skew female."),
        (0.06, "No part of speech has a significant skew."),
    ],
)
def test_skew_requires_significance_after_correction(q_value, expected):
    table = {"pos": ["NOUN", "VERB"], "words": 500, "q_value": [0.5, q_value]}
    table |= {"skew": [0.01, -0.1], "skew_low": [-0.1, -0.15], "skew_high": [0.1, -0.05]}
    claim, evidence = get_findings(pos=table)[0]
    assert claim == expected
    assert ("verbs −0.10 (−0.15 to −0.05). These are small" in evidence) == (q_value < 0.05)


def test_absence_of_significant_results_is_stated():
    findings = get_findings(
        overall={"words": [100], "male": 0.0, "female": 0.0},
        professions={"word": ["pilot"], "score": 0.9, "gender": "neutral"},
        suffixes={"change": [0.5], "low": 0.1, "high": 0.9, "q_value": 0.2},
    )
    assert [claim for claim, _ in findings[:3]] == [
        "No word is significantly associated with either gender.",
        "No profession is significantly associated with either gender.",
        "No suffix has a significant effect.",
    ]


@pytest.mark.parametrize(
    ("low", "expected"), [(0.2, "associate careers with men"), (-0.2, "no significant association")]
)
def test_career_claim_requires_interval_that_excludes_zero(low, expected):
    assert expected in get_findings(weat=(1.0, low, 1.5, 0.01))[0][0]


@pytest.mark.parametrize(("auc", "has_warning"), [(0.9, False), (0.6, True), (None, True)])
def test_failed_self_check_gives_vector_score_warning(auc, has_warning):
    content = AuditContent(tables={"scorings": pl.DataFrame({"auc": [auc]})})
    assert bool(get_vector_score_warning(content)) == has_warning
