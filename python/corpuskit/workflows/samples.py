"""The built-in association scores of each language, which `gender_score` shows without an input."""

import json
from pathlib import Path

import polars as pl

from corpuskit.errors import InputError
from corpuskit.runtime.progress import log_info
from corpuskit.text.language import Language
from corpuskit.workflows.association_scores import AssociationScores, log_base_rates

FORMAT_VERSION = 1
SCORES_PATH, SUMMARY_PATH = "sample/scores.parquet", "sample/summary.json"


def save_sample(scores: AssociationScores, description: str, language_directory: Path) -> None:
    """Write `scores` as the sample of a language. `description` names the corpus."""
    # Rounded values compress better, and still exceed the precision of the estimates.
    rounded = scores.words.with_columns(
        pl.col("score", "lemma_score", "low", "high", "male_proportion").round(3),
        pl.col("q_value").round_sig_figs(2),
    )
    rounded.write_parquet(language_directory / SCORES_PATH, compression_level=19)
    summary = {
        "version": FORMAT_VERSION,
        "corpus": description,
        "mentions": scores.mentions.to_dicts(),
        "pos": scores.get_pos_proportions(scores.words.filter(~pl.col("is_mention"))).to_dicts(),
    }
    (language_directory / SUMMARY_PATH).write_text(json.dumps(summary, indent=1) + "\n", "utf-8")


def load_sample(language: Language) -> AssociationScores:
    """Read the sample of `language`, and log its corpus and base rates."""
    summary = json.loads(language.path(SUMMARY_PATH).read_bytes())
    if summary["version"] != FORMAT_VERSION:
        raise InputError(
            f"{language.path(SUMMARY_PATH)} has version {summary['version']}; upgrade corpuskit"
        )
    words = pl.read_parquet(language.path(SCORES_PATH), glob=False)
    mentions, proportions = pl.DataFrame(summary["mentions"]), pl.DataFrame(summary["pos"])
    log_info(f"Built-in sample ({language.name}): {len(words):,} words from {summary['corpus']}.")
    log_base_rates(mentions)

    def get_pos_proportions(rows: pl.DataFrame) -> pl.DataFrame:
        # The sample has no context sums, so it cannot pool a subset of its words.
        is_complete = len(rows) == len(words) - words["is_mention"].sum()
        return proportions if is_complete else proportions.clear()

    return AssociationScores(language, words, mentions, get_pos_proportions)
