"""`gender_score` on vectors: each word's projection on a gender direction."""

from dataclasses import dataclass, replace

import polars as pl

from corpuskit.bias.scoring.scorers import Anchors
from corpuskit.bias.scoring.scores import gender_score, select_extremes
from corpuskit.bias.scoring.summary import share_intervals, summarize
from corpuskit.bias.wordlists.definitions import GENDER
from corpuskit.bias.wordlists.encoder_vectors import embed_vocabulary, select_encoder_language
from corpuskit.bias.wordlists.user_lists import BiasLike
from corpuskit.bias.wordlists.vocabulary import attach_vocabulary
from corpuskit.encoders.encoder import Encoder, EncoderLike
from corpuskit.errors import OptionError
from corpuskit.runtime.progress import log_info
from corpuskit.text.language import LanguageLike, load_language
from corpuskit.vectors.table import Vectors
from corpuskit.workflows.association_scores import ScoreTables
from corpuskit.workflows.score_config import ScoringConfig


@dataclass(frozen=True, kw_only=True)
class ProjectionConfig:
    """The keywords of `gender_score` that apply only to the vector score."""

    direction: str | None = None
    anchors: Anchors | None = None
    bias: BiasLike = GENDER
    intervals: bool = False


def score_vectors(
    vectors: Vectors | None,
    scoring: ScoringConfig,
    projection: ProjectionConfig,
    lang: LanguageLike | None,
    requires_tags: bool,
) -> ScoreTables:
    """Score `vectors`, or with `None` the built-in sample vectors."""
    by, direction, anchors = scoring.by, projection.direction, projection.anchors
    if projection.intervals and (by != "pos" or scoring.top):
        raise OptionError(
            "{0} requires {1} pos, without {2}", parameters=("intervals", "by", "top")
        )
    if projection.bias != GENDER and by and not scoring.top:
        raise OptionError(
            "proportions are defined only for gender; with {0}, list words or set {1}",
            parameters=("bias", "top"),
        )
    if vectors is None and (projection.intervals or by not in (None, "pos")):
        raise OptionError("this table requires vectors or an audit directory as the input")
    tags = None if scoring.tags is False else scoring.tags
    requires_tags = requires_tags or by in ("pos", "lemma", "suffix") or scoring.model is not None
    if vectors is not None and scoring.tags is None and requires_tags:
        tags = _tag_vocabulary(vectors, scoring, lang)
    scores = gender_score(
        vectors,
        tags=tags,
        words=scoring.words,
        professions=scoring.professions,
        direction=direction,
        anchors=anchors,
        bias=projection.bias,
        min_count=scoring.min_count,
        lang=lang,
    )
    if scoring.top is not None:
        return ScoreTables(
            scores, select_extremes(scores, scoring.top, ["lang", by] if by else ["lang"])
        )
    if by is None:
        return ScoreTables(scores, scores)
    if vectors is None:
        return ScoreTables(scores, summarize(scores, weight=scoring.weight))
    from corpuskit.analysis.groups import group_scores

    table = group_scores(
        scores,
        vectors,
        by=by,
        weight=scoring.weight,
        direction=direction,
        anchors=anchors,
        lang=lang,
    )
    if projection.intervals:
        intervals = share_intervals(
            vectors, scores, weight=scoring.weight, direction=direction, anchors=anchors, lang=lang
        )
        table = table.join(intervals, on=by, maintain_order="left")
    return ScoreTables(scores, table)


def score_encoder(
    encoder: EncoderLike,
    scoring: ScoringConfig,
    projection: ProjectionConfig,
    lang: LanguageLike | None,
    word_count: int | None,
) -> ScoreTables:
    """Score the word vectors of a sentence encoder, by default with the sample's tags."""
    language = load_language(lang) if lang else select_encoder_language()
    vectors = embed_vocabulary(
        Encoder.load(encoder).encode_texts,
        language,
        bias=projection.bias,
        word_lists=[scoring.words or ()],
        word_count=word_count,
    )
    tags_path = language.directory / "sample/tags.tsv"
    if scoring.tags is None and scoring.model is None and tags_path.exists():
        scoring = replace(scoring, tags=tags_path)
    return score_vectors(vectors, scoring, projection, language, requires_tags=False)


def _tag_vocabulary(
    vectors: Vectors, scoring: ScoringConfig, lang: LanguageLike | None
) -> pl.DataFrame:
    from corpuskit.tagging.words import tag_words

    log_info(
        "Vectors have no sentences, so each word is tagged without context, which is less "
        "accurate; for better tags, set {0} to the output of `corpuskit tag CORPUS`.",
        parameters=("tags",),
    )
    vectors = attach_vocabulary(vectors, lang)
    return tag_words(
        scoring.words or vectors.words, lang=vectors.get_language(lang), model=scoring.model
    )
