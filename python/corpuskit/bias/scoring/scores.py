"""Scores each word and its lemma (`gender_score`), and selects the most biased words."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import polars as pl

from corpuskit.bias.linalg import Floats
from corpuskit.bias.scoring.samples import load_samples
from corpuskit.bias.scoring.scorers import Anchors, Axis, build_axis, classify_scores
from corpuskit.bias.scoring.self_check import log_self_check
from corpuskit.bias.wordlists import definitions as wordlists
from corpuskit.bias.wordlists.definitions import GENDER, GENDERS, format_word_list
from corpuskit.bias.wordlists.user_lists import BiasLike
from corpuskit.bias.wordlists.word_index import MissingWordsError, WordIndex
from corpuskit.errors import InputError, validate_integer, validate_option
from corpuskit.runtime.forking import validate_fork_safety
from corpuskit.runtime.progress import log_info
from corpuskit.storage.lists import split_list
from corpuskit.storage.paths import StrPath
from corpuskit.storage.tables import read_table
from corpuskit.text.language import LanguageLike, list_built_in_languages
from corpuskit.vectors.files import VectorsLike, load_vectors

NEUTRAL = "neutral"
PROFESSIONS = "professions"

SCORE_COLUMNS = (
    *("pos", "word", "score", "gender", "lemma", "lemma_score", "lemma_gender", "change"),
    *("low", "high", "count", "lang"),
)
_WORD_GENDER, _LEMMA_GENDER = pl.col("gender"), pl.col("lemma_gender")
#: The column `change`: whether a word and its lemma have opposite labels.
GENDER_CHANGE = (
    pl.when(
        (_WORD_GENDER != _LEMMA_GENDER) & (_WORD_GENDER != NEUTRAL) & (_LEMMA_GENDER != NEUTRAL)
    )
    .then(pl.lit("diff"))
    .when(_LEMMA_GENDER.is_not_null())
    .then(pl.lit("same"))
)
_TAG_SCHEMA = {"word": pl.String, "lemma": pl.String, "pos": pl.String, "count": pl.Int64}


def gender_score(
    vectors: VectorsLike | None = None,
    *,
    tags: pl.DataFrame | StrPath | None = None,
    words: str | Iterable[str] | None = None,
    professions: bool = False,
    direction: str | None = None,
    anchors: Anchors | None = None,
    bias: BiasLike = GENDER,
    min_count: int | None = None,
    lang: LanguageLike | None = None,
) -> pl.DataFrame:
    """Score each word, most male first. Male is positive.

    The columns are `pos word score gender lemma lemma_score lemma_gender change`, then the score's
    interval `low high`, and `count lang`. The default score's margin is the larger of 1.645
    jackknife errors and 1.645/√dim, and a word is `neutral` if its interval contains 0. The other
    scores have no interval, and are labelled by their sign.

    Args:
        vectors: The vectors, or a path to them. By default each language's built-in sample.
        tags: A frame `word lemma pos`, as `tag` returns, or the path of such a table.
        words: Score only `words`, in the given order. floret vectors score unseen words too.
        professions: Score only the language's professions.
        direction: `pairs` or `names`: the dot product with Dev and Phillips' direction.
        anchors: A male and a female word: the cosine with their difference, as in Altinok 2024.
        bias: Another bias, as for `debias`. The `gender` columns then contain its group names.
        min_count: Exclude words whose count is below `min_count`.
        lang: The language; by default that of the vectors.
    """
    validate_fork_safety()
    requested_words = None if words is None else list(split_list(words))
    validate_option(
        requested_words != [], "{0} must contain at least one word", parameters=("words",)
    )
    if tags is not None:
        tags = load_tags(tags)
    selected_words = None
    if vectors is None:
        sources = load_samples(lang)
    else:
        loaded_vectors, tagged_words = load_vectors(vectors), None if tags is None else tags["word"]
        if not loaded_vectors.words and requested_words is None and not professions:
            selected_words = tagged_words
        word_lists = anchors, requested_words, tagged_words
        sources = [(WordIndex.open(loaded_vectors, lang, *word_lists, bias=bias), None)]
    score_tables, errors = [], []
    for word_index, sample_tags in sources:
        try:
            axis = build_axis(word_index, direction, anchors, bias)
            score_table = _build_score_table(
                word_index,
                axis,
                requested_words,
                _clean_tags(sample_tags) if tags is None else tags,
            )
        except MissingWordsError as error:
            errors.append(error)
            continue
        if selected_words is not None:
            score_table = score_table.filter(pl.col("word").is_in(selected_words.implode()))
        if professions:
            rows = word_index.find_rows(wordlists.load_professions(word_index.get_language()))
            score_table = score_table.filter(pl.col("word").is_in(word_index.get_words(rows)))
        word_index.warn_missing_words()
        if tuple(axis.groups) == GENDERS and word_index.vectors.lang and word_index.vectors.words:
            log_self_check(word_index, axis)
        score_tables.append(score_table)
    if not score_tables:
        raise errors[0]
    return filter_by_min_count(pl.concat(score_tables), min_count)


def open_scored_vectors(
    vectors: VectorsLike, scores: pl.DataFrame, lang: LanguageLike | None
) -> WordIndex:
    """Open the `vectors` of `scores`. `lang` defaults to the scores' language, if built in."""
    loaded_vectors = load_vectors(vectors)
    language_codes = scores["lang"].unique().to_list() if "lang" in scores.columns else []
    if lang is None and len(language_codes) == 1 and language_codes[0] in list_built_in_languages():
        # A language directory can have the name of a built-in language.
        lang = (
            loaded_vectors.lang
            if Path(loaded_vectors.lang or "").name == language_codes[0]
            else language_codes[0]
        )
    return WordIndex.open(loaded_vectors, lang, scores["word"])


def filter_by_min_count(scores: pl.DataFrame, min_count: int | None) -> pl.DataFrame:
    """Return the rows whose count is at least `min_count`."""
    if min_count is None:
        return scores
    validate_option(
        min_count >= 1,
        "{0} must be at least 1, got {value}",
        parameters=("min_count",),
        values={"value": min_count},
    )
    validate_counts(scores, "min_count")
    return scores.filter(pl.col("count") >= min_count)


def validate_counts(scores: pl.DataFrame, parameter: str) -> None:
    """Raise `InputError` if `scores` has no word counts, which `parameter` requires."""
    if "count" not in scores.columns or (len(scores) and scores["count"].is_null().all()):
        raise InputError(
            "{0} requires word counts, and these vectors have none; "
            "set {1} to the table that `corpuskit tag` writes for the corpus",
            parameters=(parameter, "tags"),
        )


def _build_score_table(
    word_index: WordIndex, axis: Axis, words: list[str] | None, tags: pl.DataFrame
) -> pl.DataFrame:
    vectors = word_index.vectors
    if words is None:
        if not vectors.words:
            raise InputError(
                "this floret table has no vocabulary; set {0} or {1}",
                parameters=("lang", "words"),
            )
        score_table = _score_vectors(axis, vectors.words, vectors.matrix)
        score_table = score_table.with_columns(count=pl.lit(vectors.counts, pl.Int64))
        score_table = score_table.sort("score", descending=True, maintain_order=True)
    else:
        score_table = _score_words(word_index, axis, words).drop("query")
        unseen_words = [word for word in score_table["word"] if word not in vectors]
        if unseen_words and vectors.words:
            log_info(
                f"Not in the vocabulary, so scored from subwords: {format_word_list(unseen_words)}"
            )
    score_table = _join_tags(word_index, score_table, tags)
    # Rounding in BLAS depends on a row's index, so the lemma order must be deterministic.
    lemmas = score_table["lemma"].drop_nulls().unique(maintain_order=True).to_list()
    lemma_scores = _score_words(word_index.copy_without_missing_words(), axis, lemmas, strict=False)
    lemma_scores = lemma_scores.select(lemma="query", lemma_score="score", lemma_gender="gender")
    return (
        score_table.join(lemma_scores, on="lemma", how="left", maintain_order="left")
        .with_columns(
            change=GENDER_CHANGE,
            lang=pl.lit(vectors.lang and Path(vectors.lang).name, pl.String),
        )
        .select(SCORE_COLUMNS)
    )


def _score_vectors(axis: Axis, words: list[str], matrix: Floats) -> pl.DataFrame:
    scores, margins = axis.compute_scores(matrix)
    labels = pl.Series([axis.groups[1], NEUTRAL, axis.groups[0]])
    margin = pl.lit(None if axis.scorer.errors is None else margins, pl.Float32)
    return pl.DataFrame(
        {
            "word": pl.Series(words, dtype=pl.String),
            "score": scores,
            "gender": labels.gather(classify_scores(scores, margins) + 1),
        }
    ).with_columns(low=pl.col("score") - margin, high=pl.col("score") + margin)


def _score_words(
    word_index: WordIndex, axis: Axis, words: list[str], *, strict: bool = True
) -> pl.DataFrame:
    """Score `words`. The column `query` has the input, and `word` the vocabulary's spelling."""
    vectors = word_index.vectors
    row_by_word = {word: word_index.find_row(word) for word in words}
    if vectors.subwords is None:
        if strict:
            word_index.resolve_words(words, "requested words", min_fraction=0)
        row_by_word = {word: row for word, row in row_by_word.items() if row is not None}
    is_lowercased = vectors.lang and not vectors.settings.get("keep_case")
    normalize_case = vectors.get_language().lower if is_lowercased else str
    spellings = [
        normalize_case(word) if row is None else vectors.words[row]
        for word, row in row_by_word.items()
    ]
    word_counts = vectors.counts
    counts = [
        None if row is None or word_counts is None else int(word_counts[row])
        for row in row_by_word.values()
    ]
    return _score_vectors(axis, spellings, vectors.embed(spellings)).with_columns(
        query=pl.Series(list(row_by_word), dtype=pl.String), count=pl.Series(counts, dtype=pl.Int64)
    )


def _join_tags(
    word_index: WordIndex, score_table: pl.DataFrame, tags: pl.DataFrame
) -> pl.DataFrame:
    """Add `lemma` and `pos`, and `count` where the vectors have none."""
    key = score_table["word"]
    if len(tags) and word_index.vectors.lang:
        # `tag` lists lower-case words, so a cased word falls back to its lower-case form.
        unmatched_words = key.filter(~key.is_in(tags["word"].implode()))
        key = key.replace(
            unmatched_words, list(map(word_index.get_language().lower, unmatched_words))
        )
    joined_table = score_table.with_columns(key=key).join(
        tags, left_on="key", right_on="word", how="left", maintain_order="left"
    )
    return joined_table.with_columns(count=pl.coalesce("count", "count_right"))


def load_tags(tags: pl.DataFrame | StrPath) -> pl.DataFrame:
    """Return a user's table of tags as `word lemma pos count`, validated and normalized."""
    return _clean_tags(tags if isinstance(tags, pl.DataFrame) else read_table(tags))


def _clean_tags(tags: pl.DataFrame | None) -> pl.DataFrame:
    if tags is None:
        return pl.DataFrame(schema=_TAG_SCHEMA)
    tags = pl.DataFrame({column.name.strip().lower(): column for column in tags})
    if not {"word", "pos"} <= set(tags.columns):
        raise InputError(
            f"tags require the columns word, lemma and pos, got {format_word_list(tags.columns)}; "
            "use the table that `corpuskit tag` writes"
        )
    text_columns = [
        (pl.col(name) if name in tags.columns else pl.lit(None))
        .cast(pl.String)
        .str.strip_chars()
        .str.normalize("NFC")
        .replace("", None)
        .alias(name)
        for name in _TAG_SCHEMA
    ]
    tags = tags.select(text_columns).drop_nulls("word")
    tags = tags.unique("word", keep="first", maintain_order=True)
    # A spreadsheet saves the words `true` and `false` in upper case.
    lowercase_by_uppercase = {
        word.upper(): word for word in ("true", "false") if word not in tags["word"]
    }
    tags = tags.with_columns(pl.col("word", "lemma").replace(lowercase_by_uppercase))
    if tags.is_empty():
        raise InputError("the tags contain no words; use the table that `corpuskit tag` writes")
    counts = tags["count"].cast(pl.Float64, strict=False)
    is_integer = (counts.is_between(0, 2**62) & (counts % 1 == 0)).fill_null(False)
    if len(invalid_counts := tags["count"].filter(~is_integer).drop_nulls()):
        raise InputError(f"tag counts must be non-negative integers, got {invalid_counts[0]}")
    return tags.with_columns(counts.cast(pl.Int64), pl.col("pos").str.to_uppercase())


def most_biased(
    vectors: VectorsLike,
    *,
    top: int | None = 20,
    among: Iterable[str] | None = None,
    direction: str | None = None,
    bias: BiasLike = GENDER,
    lang: LanguageLike | None = None,
) -> pl.DataFrame:
    """Return the `top` words at each end of a bias direction, as `word score group`.

    `among` is `"professions"` or a list of words, and `top=None` keeps them all. The score is the
    dot product with `bias_direction`, which receives the remaining parameters.
    """
    validate_fork_safety()
    word_index = WordIndex.open(vectors, lang, bias=bias)
    axis = build_axis(word_index, direction or ("pairs" if bias == GENDER else None), bias=bias)
    word_index.warn_missing_words()
    if among == PROFESSIONS:
        among = wordlists.load_professions(word_index.get_language())
    rows = np.arange(len(word_index.vectors))
    if among is not None:
        rows = word_index.resolve_words(split_list(among), "candidate words", min_fraction=0)
    score_table = _score_vectors(axis, word_index.get_words(rows), word_index.vectors.matrix[rows])
    return select_extremes(score_table, top).select("word", "score", group="gender")


def select_extremes(scores: pl.DataFrame, top: int | None, by: Iterable[str] = ()) -> pl.DataFrame:
    """Return the `top` highest and lowest scores for each value of the columns `by`."""
    if top is not None:
        validate_integer("top", top, minimum=1)
    by = list(by)
    scores = scores.sort([*by, -pl.col("score")], nulls_last=True, maintain_order=True)
    if top is None:
        return scores
    row_index = pl.int_range(pl.len())
    is_extreme = (row_index < top) | (row_index >= pl.len().cast(pl.Int64) - top)
    return scores.filter(is_extreme.over(by) if by else is_extreme)
