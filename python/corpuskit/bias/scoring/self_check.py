"""The self-check: evaluates a score on held-out gendered words."""

from dataclasses import dataclass

import numpy as np

from corpuskit.bias.scoring.scorers import Anchors, Axis, build_axis, classify_scores
from corpuskit.bias.wordlists.definitions import GENDERS, load_language_table
from corpuskit.bias.wordlists.word_index import WordIndex
from corpuskit.runtime.progress import log_info
from corpuskit.text.language import LanguageLike
from corpuskit.training.config import SCORING_SETTINGS
from corpuskit.vectors.files import VectorsLike

_MIN_CHECK_WORDS = 5
_TARGET_AUC = 0.93


@dataclass(frozen=True)
class ClassificationCounts:
    """One gender's counts of check `words`, and of correct and opposite labels."""

    words: int
    right: int
    wrong: int


@dataclass(frozen=True)
class SelfCheck:
    """`auc` is the probability that a male check word scores above a female one; 0.5 is random."""

    auc: float
    male: ClassificationCounts
    female: ClassificationCounts

    def __str__(self) -> str:
        """Format the result as a sentence."""
        gender_counts = "; ".join(
            f"of {counts.words} {gender}, {counts.right} right and {counts.wrong} wrong"
            for gender, counts in zip(GENDERS, (self.male, self.female), strict=True)
        )
        caveat = " Below 0.8, individual scores are unreliable." if self.auc < 0.8 else ""
        return f"AUC {self.auc:.3f} on held-out gendered words and names; {gender_counts}.{caveat}"


def evaluate_axis(word_index: WordIndex, axis: Axis) -> SelfCheck | None:
    """Evaluate `axis` on the language's `checks.tsv`; `None` if too few words have a vector."""
    language = word_index.get_language()
    check_words = (
        load_language_table(language, "checks")
        if (language.directory / "checks.tsv").exists()
        else []
    )
    scores, gender_counts = [], []
    for gender, sign in zip(GENDERS, (1, -1), strict=True):
        rows = word_index.find_rows(row["word"] for row in check_words if row["gender"] == gender)
        rows = np.setdiff1d(rows, np.concatenate(axis.rows))
        if len(rows) < _MIN_CHECK_WORDS:
            return None
        score, margin = axis.compute_scores(word_index.vectors.matrix[rows])
        labels = sign * classify_scores(score, margin)
        scores.append(score)
        gender_counts.append(
            ClassificationCounts(len(rows), int(np.sum(labels > 0)), int(np.sum(labels < 0)))
        )
    auc = (1 + np.sign(scores[0][:, None] - scores[1]).mean(dtype=np.float64)) / 2
    return SelfCheck(float(auc), *gender_counts)


def log_self_check(word_index: WordIndex, axis: Axis) -> None:
    """Log the self-check of `axis`, and recommend training settings for CBOW with a low AUC."""
    check_result = evaluate_axis(word_index, axis)
    summary = check_result or "too few of its words are in the vocabulary."
    log_info(f"Self-check ({word_index.get_language().name}): {summary}")
    if (
        check_result
        and check_result.auc < _TARGET_AUC
        and word_index.vectors.settings.get("model") == "cbow"
    ):
        log_info(
            "These are CBOW vectors. Scores are more reliable after `train floret "
            + " ".join(
                f"{{{index}}} {value}" for index, value in enumerate(SCORING_SETTINGS.values())
            )
            + "`.",
            parameters=tuple(SCORING_SETTINGS),
        )


def self_check(
    vectors: VectorsLike,
    *,
    direction: str | None = None,
    anchors: Anchors | None = None,
    lang: LanguageLike | None = None,
) -> SelfCheck | None:
    """Evaluate `gender_score` with these options; return `None` if too few check words exist."""
    word_index = WordIndex.open(vectors, lang)
    return evaluate_axis(word_index, build_axis(word_index, direction, anchors))
