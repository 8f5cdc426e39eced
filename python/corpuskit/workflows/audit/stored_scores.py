"""`gender_score` on an audit directory: tables of its stored association scores."""

from dataclasses import replace
from functools import partial

import polars as pl

from corpuskit.analysis.suffixes import compute_suffix_contrasts
from corpuskit.association.counts import AssociationCounts
from corpuskit.association.tables import (
    create_mention_table,
    create_pos_proportions,
    create_word_table,
)
from corpuskit.bias.scoring.scores import load_tags
from corpuskit.errors import validate_integer
from corpuskit.text.language import Language, LanguageLike, load_language
from corpuskit.workflows.association_scores import (
    AssociationScores,
    ScoreTables,
    create_tables,
    log_base_rates,
)
from corpuskit.workflows.audit.estimation import compute_features
from corpuskit.workflows.audit.files import read_scores
from corpuskit.workflows.audit.finished import FinishedAudit
from corpuskit.workflows.audit.word_tables import summarize_frequency_bins, summarize_themes
from corpuskit.workflows.score_config import ScoringConfig


def score_audit(
    audit: FinishedAudit,
    scoring: ScoringConfig,
    max_vocab: int | None,
    lang: LanguageLike | None,
    requires_tags: bool,
) -> ScoreTables:
    """Return the tables that `scoring` requests, from the audit's association scores."""
    counts, by = audit.read_counts(), scoring.by
    language = load_language(lang or audit.metadata.language_spec)
    words = _load_words(
        audit, counts, scoring, language, requires_tags or by in ("pos", "lemma", "suffix")
    )
    if max_vocab is not None:
        validate_integer("max_vocab", max_vocab, minimum=1)
        words = words.join(counts.words.head(max_vocab), "word", "semi", maintain_order="left")
    mentions = create_mention_table(counts)
    log_base_rates(mentions)
    scores = AssociationScores(language, words, mentions, partial(create_pos_proportions, counts))
    if by in (None, "pos", "lemma"):
        return create_tables([scores], scoring)
    rows = create_tables([scores], replace(scoring, by=None, weight="words")).words
    words = rows.filter(~pl.col("is_mention"))
    if by == "suffix":
        return ScoreTables(rows, compute_suffix_contrasts(words, counts, language))
    if by == "cluster":
        return ScoreTables(rows, summarize_themes(words, counts, audit.vectors))
    return ScoreTables(rows, summarize_frequency_bins(words, counts, audit.vectors, scoring.weight))


def _load_words(
    audit: FinishedAudit,
    counts: AssociationCounts,
    scoring: ScoringConfig,
    language: Language,
    requires_tags: bool,
) -> pl.DataFrame:
    """Read the word table, or estimate it again if `scoring` needs other tags than it has."""
    has_required_tags = audit.metadata.tags_file is not None or not requires_tags
    if scoring.tags is None and scoring.model is None and has_required_tags:
        return read_scores(audit.path)
    words = counts.words["word"].to_list()
    tags = None
    if scoring.tags is None:
        from corpuskit.tagging.words import tag_words

        tags = tag_words(words, lang=language, model=scoring.model)
    elif scoring.tags is not False:
        tags = load_tags(scoring.tags)
    features = compute_features(audit.vectors, words)
    return create_word_table(counts, features, tags, scoring.fdr, language.code)
