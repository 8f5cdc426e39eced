"""Association scores, and the tables that `gender_score` derives from them."""

from collections.abc import Callable
from typing import NamedTuple

import polars as pl

from corpuskit.analysis.groups import summarize_lemmas
from corpuskit.bias.scoring.scores import NEUTRAL, filter_by_min_count, select_extremes
from corpuskit.bias.scoring.summary import summarize
from corpuskit.bias.wordlists.definitions import format_word_list, load_professions
from corpuskit.errors import InputError, emit_warning
from corpuskit.runtime.progress import log_info
from corpuskit.text.language import Language
from corpuskit.workflows.score_config import ScoringConfig

#: The score of a word with fewer documents comes mostly from similar words, or from one topic.
MIN_FINDING_DOCUMENTS = 20


class AssociationScores(NamedTuple):
    """The scores of one corpus.

    Attributes:
        language: The language of the corpus.
        words: A row per scored word.
        mentions: The table of `create_mention_table`.
        get_pos_proportions: Returns `pos` and the `male_proportion` columns for some of `words`.
    """

    language: Language
    words: pl.DataFrame
    mentions: pl.DataFrame
    get_pos_proportions: Callable[[pl.DataFrame], pl.DataFrame]


class ScoreTables(NamedTuple):
    """The word rows that a configuration selects, and the table that it requests."""

    words: pl.DataFrame
    table: pl.DataFrame


def log_base_rates(mentions: pl.DataFrame) -> None:
    """Log the table of `create_mention_table`."""
    log_info("Base rate, with its 95% interval:")
    for kind, count, proportion, low, high in mentions.rows():
        log_info(
            f"  {kind:<8}{count:>13,} mentions, {proportion:6.1%} male ({low:.1%} to {high:.1%})"
        )


def _list_requested_words(config: ScoringConfig, language: Language) -> list[str] | None:
    """Return the normalized words that `config` selects, or `None` for all words."""
    words = list(load_professions(language)) if config.professions else config.words
    return None if words is None else list(dict.fromkeys(map(language.lower, words)))


def select_findings(words: pl.DataFrame, *, keep_names: bool = False) -> pl.DataFrame:
    """Return the labelled words that qualify for a list of the strongest words.

    Mentions and proper nouns are omitted: they occur near other mentions of the same person, so
    their scores describe that person and not the language.
    """
    return words.filter(
        pl.col("gender") != NEUTRAL,
        pl.col("documents") >= MIN_FINDING_DOCUMENTS,
        ~pl.col("is_mention"),
        pl.col("pos").ne_missing("PROPN") | keep_names,
    )


def create_tables(results: list[AssociationScores], config: ScoringConfig) -> ScoreTables:
    """Select the rows of `config` from each of `results`, and build the requested table."""
    selections = [_select_rows(scores, config) for scores in results]
    if config.words:
        missing_words = [
            word
            for word in config.words
            if not any(it.language.lower(word) in it.words["word"] for it in results)
        ]
        message = f"not in the corpus, so not scored: {format_word_list(missing_words)}"
        if len(missing_words) == len(config.words):
            raise InputError(f"{message}; check the spelling")
        if missing_words:
            emit_warning(message)
    tables = [
        _create_table(scores, rows, config)
        for scores, rows in zip(results, selections, strict=True)
    ]
    return ScoreTables(pl.concat(selections), pl.concat(tables))


def _select_rows(scores: AssociationScores, config: ScoringConfig) -> pl.DataFrame:
    rows = filter_by_min_count(scores.words, config.min_count)
    requested = _list_requested_words(config, scores.language)
    if requested is not None:
        keys = pl.DataFrame({"word": requested}, {"word": pl.String})
        rows = keys.join(rows, "word", maintain_order="left").select(rows.columns)
    return rows if config.words else rows.sort("score", descending=True, maintain_order=True)


def _create_table(
    scores: AssociationScores, rows: pl.DataFrame, config: ScoringConfig
) -> pl.DataFrame:
    if config.by is None and config.top is None:
        return rows
    is_selection = bool(config.words or config.professions)
    if config.top is not None:
        rows = rows if is_selection else select_findings(rows, keep_names=config.by == "pos")
        return select_extremes(rows, config.top, [config.by] if config.by else [])
    if not config.words:
        rows = rows.filter(~pl.col("is_mention"))
    if config.by == "lemma":
        return summarize_lemmas(rows, config.weight)
    proportions = scores.get_pos_proportions(rows)
    return summarize(rows, weight=config.weight).join(
        proportions, "pos", "left", maintain_order="left"
    )
