"""`gender_score`: selects the method from the kind of input, and writes the results."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Literal, Unpack

import polars as pl

from corpuskit.association.config import DEFAULT_FDR, MAX_EXAMPLES, AssociationConfig
from corpuskit.bias.scoring.gender_files import validate_gender_files_directory, write_gender_files
from corpuskit.bias.scoring.scorers import Anchors
from corpuskit.bias.wordlists.definitions import GENDER
from corpuskit.bias.wordlists.user_lists import BiasLike
from corpuskit.encoders.encoder import EncoderLike
from corpuskit.errors import OptionError, validate_integer, validate_option
from corpuskit.io.readers.corpus import Source, open_corpus
from corpuskit.io.readers.options import CorpusOptions, ShardLike
from corpuskit.runtime.forking import validate_fork_safety
from corpuskit.runtime.progress import log_info
from corpuskit.storage.lists import split_list
from corpuskit.storage.paths import StrPath, list_existing_paths
from corpuskit.storage.tables import save_table, validate_table_path
from corpuskit.text.language import Language, LanguageLike, list_built_in_languages, load_language
from corpuskit.vectors.files import KeyedVectors, VectorsLike, load_vectors
from corpuskit.vectors.table import Vectors
from corpuskit.workflows.association_scores import ScoreTables, create_tables
from corpuskit.workflows.input_kind import detect_input_kind, locate_vectors
from corpuskit.workflows.samples import load_sample
from corpuskit.workflows.score_config import ScoringConfig
from corpuskit.workflows.vector_scoring import ProjectionConfig, score_encoder, score_vectors

_DEFAULT_PROJECTION = ProjectionConfig()
_INPUT_KINDS = ("corpus", "vectors")


def gender_score(
    source: "Source | Vectors | None" = None,
    output: StrPath | None = None,
    *,
    input_kind: Literal["corpus", "vectors"] | None = None,
    vectors: VectorsLike | Literal[False] | None = None,
    tags: pl.DataFrame | StrPath | Literal[False] | None = None,
    model: StrPath | None = None,
    words: str | Iterable[str] | None = None,
    professions: bool = False,
    min_count: int | None = None,
    max_vocab: int | None = None,
    mention_kinds: str | Iterable[str] | None = None,
    fdr: float = DEFAULT_FDR,
    group_by: str | None = None,
    examples: int | None = None,
    pos: bool = False,
    by: str | None = None,
    weight: str = "words",
    top: int | None = None,
    gender_files: StrPath | None = None,
    direction: str | None = None,
    anchors: Anchors | None = None,
    bias: BiasLike = GENDER,
    intervals: bool = False,
    encoder: "EncoderLike | None" = None,
    lang: LanguageLike | None = None,
    shard: ShardLike | None = None,
    **options: Unpack[CorpusOptions],
) -> pl.DataFrame:
    """Score each word from female (negative) to male (positive), most male first.

    A corpus gives the association score: the log odds ratio of male mentions near the word, against
    the corpus's base rate. Vectors give the vector score: a projection on a gender direction.

    Args:
        source: A corpus, vectors or an audit directory. By default, each language's sample.
        output: Also save the table here.
        input_kind: Overrides the detection of what `source` is.
        vectors: With a corpus, the vectors that its scores are smoothed with: trained on a sample
            of it by default, and `False` for none. Without a `source`, the vectors to score.
        tags: A table `word lemma pos` or its path; `False` for none. A corpus is tagged by default.
        model: The spaCy pipeline that tags; by default the language's.
        words: Return only these words, in this order.
        professions: Return only the language's professions.
        min_count: Omit words with a lower count; for a corpus, 5.
        max_vocab: Score only this many of the most frequent words; for a corpus, 200,000.
        mention_kinds: Which of `pronoun`, `noun` and `name` count as mentions; all by default.
        fdr: The false discovery rate of the labels in `gender`.
        group_by: Score each group of records against its own base rate, and test each word's
            difference between the groups. A field, such as `meta.year`, or `file`.
        examples: Return each word with up to this many sentences that contributed to its score.
        pos: Return a row per part of speech; the same as `by="pos"`.
        by: Return a row per group: `pos` or `lemma`; for vectors also `suffix`, `frequency` or
            `cluster`.
        weight: In proportions, count each word once (`words`) or by its count (`tokens`).
        top: Return this many words at each end; with `pos`, of each part of speech.
        gender_files: Also write the two files of `write_gender_files` in this directory.
        direction: For vectors, `pairs` or `names`: project on Dev and Phillips' direction.
        anchors: For vectors, a male and a female word: the cosine with their difference.
        bias: For vectors, another bias, as for `debias`. The `gender` columns then hold its groups.
        intervals: For vectors, with `pos`: add the columns of `share_intervals`.
        encoder: Instead of `source`, a sentence encoder: the vector score of its embeddings of
            `max_vocab` frequent words (3,000) and of the list words.
        lang: A language code or directory; detected by default.
        shard: Count only this shard, such as `"0/8"`, into `output` for `merge`; returns no rows.
        **options: How a corpus is read; see `CorpusOptions`.

    Returns:
        Word rows are `pos word score gender lemma lemma_score lemma_gender change low high count
        lang`. The association score adds `male_proportion q_value contexts documents is_mention`.
    """
    validate_fork_safety()
    if pos and by not in (None, "pos"):
        raise OptionError(
            "{0} cannot be combined with {1} {by}", parameters=("pos", "by"), values={"by": by}
        )
    if input_kind not in (None, *_INPUT_KINDS) or (input_kind and source is None):
        raise OptionError(
            "{0} must be corpus or vectors, and requires an input", parameters=("input_kind",)
        )
    if source is None and vectors is not None and vectors is not False:
        source, vectors, input_kind = vectors, None, "vectors"
    if isinstance(source, list | tuple) and len(source) == 1:
        source = source[0]
    scoring = ScoringConfig(
        vectors=vectors,
        tags=tags,
        model=model,
        words=None if words is None else split_list(words),
        professions=professions,
        min_count=min_count,
        fdr=fdr,
        by="pos" if pos else by,
        weight=weight,
        top=top,
    )
    projection = ProjectionConfig(
        direction=direction, anchors=anchors, bias=bias, intervals=intervals
    )
    if gender_files is not None and (bias != GENDER or shard is not None):
        raise OptionError(
            "{0} cannot be combined with {1} or {2}", parameters=("gender_files", "bias", "shard")
        )
    if examples is not None:
        validate_integer("examples", examples, minimum=1, maximum=MAX_EXAMPLES)
        validate_option(
            scoring.by is None or scoring.top is not None,
            "{0} requires a row per word",
            parameters=("examples",),
        )
    for name, other_name, has_conflict in (
        ("examples", "shard", examples and shard is not None),
        ("examples", "group_by", examples and group_by is not None),
        ("group_by", "gender_files", group_by is not None and gender_files is not None),
        ("top", "by", group_by is not None and scoring.by and top),
    ):
        validate_option(
            not has_conflict, "{0} cannot be combined with {1}", parameters=(name, other_name)
        )
    inputs = list_existing_paths(vectors, tags, model, bias, encoder)
    if encoder is not None and source is not None:
        raise OptionError("{0} cannot be combined with {1}", parameters=("encoder", "source"))

    def validate_outputs() -> None:
        validate_table_path(output, inputs)
        if gender_files is not None:
            validate_gender_files_directory(gender_files, inputs)

    if (
        source is not None
        and not isinstance(source, Vectors | KeyedVectors)
        and (input_kind or detect_input_kind(source)) == "corpus"
    ):
        from corpuskit.workflows.corpus_scoring import create_corpus_tables, write_shard

        _validate_association_options(scoring, projection)
        corpus = open_corpus(source, lang=lang, shard=shard, **options)
        inputs += corpus.paths
        config = _create_association_config(scoring, mention_kinds, max_vocab, corpus.language)
        config = replace(config, group_by=group_by)
        if shard is not None:
            write_shard(corpus, config, scoring, output)
            return pl.DataFrame()
        validate_outputs()
        tables = create_corpus_tables(corpus, config, scoring, output, examples)
    else:
        threads = options.pop("threads", None)
        corpus_keywords = {
            "vectors": vectors,
            "mention_kinds": mention_kinds,
            "shard": shard,
            "group_by": group_by,
            "examples": examples,
            **options,
        }
        _reject_corpus_options(corpus_keywords | {"fdr": None if fdr == DEFAULT_FDR else fdr})
        if encoder is not None:
            validate_outputs()
            tables = score_encoder(encoder, scoring, projection, lang, max_vocab)
        elif source is None:
            _reject_without_input({"max_vocab": max_vocab, "model": model})
            validate_outputs()
            tables = _score_samples(scoring, projection, lang)
        elif isinstance(source, Vectors | KeyedVectors | str | os.PathLike):
            location = locate_vectors(source)
            inputs += location.files
            validate_outputs()
            requires_tags = gender_files is not None
            is_default_method = input_kind is None and projection == _DEFAULT_PROJECTION
            if is_default_method and location.audit and location.audit.check_association_scores():
                from corpuskit.workflows.audit.stored_scores import score_audit

                tables = score_audit(location.audit, scoring, max_vocab, lang, requires_tags)
            else:
                if tags is None and model is None:
                    scoring = replace(scoring, tags=location.tags)
                loaded = load_vectors(location.vectors, max_vocab=max_vocab, threads=threads)
                tables = score_vectors(loaded, scoring, projection, lang, requires_tags)
        else:
            raise OptionError(
                "vectors must be one path or a Vectors object; check {0}",
                parameters=("input_kind",),
            )
    if gender_files is not None:
        write_gender_files(tables.words, gender_files, inputs=inputs)
        log_info(f"Wrote males_sorted.txt and females_sorted.txt in {gender_files}")
    if output is not None:
        save_table(tables.table, output, inputs)
    return tables.table


def _create_association_config(
    scoring: ScoringConfig,
    mention_kinds: str | Iterable[str] | None,
    max_vocab: int | None,
    language: Language,
) -> AssociationConfig:
    """Return the configuration of the count, with a default for each keyword that is `None`."""
    default = AssociationConfig()
    return AssociationConfig(
        mention_kinds=split_list(default.mention_kinds if mention_kinds is None else mention_kinds),
        min_count=scoring.min_count or default.min_count,
        max_vocab=default.max_vocab if max_vocab is None else max_vocab,
        required_words=tuple(map(language.lower, scoring.words or ())),
    )


def _validate_association_options(scoring: ScoringConfig, projection: ProjectionConfig) -> None:
    for name, value in vars(projection).items():
        if value != getattr(_DEFAULT_PROJECTION, name):
            raise OptionError(
                "{0} applies to vectors, and the input is a corpus", parameters=(name,)
            )
    if scoring.by not in (None, "pos", "lemma"):
        raise OptionError(
            "{0} {by} requires vectors or an audit directory as the input",
            parameters=("by",),
            values={"by": scoring.by},
        )


def _reject_corpus_options(keywords: Mapping[str, object]) -> None:
    for name, value in keywords.items():
        if name not in (
            "vectors",
            "mention_kinds",
            "shard",
            "fdr",
            "group_by",
            "examples",
            *CorpusOptions.__annotations__,
        ):
            raise TypeError(f"unexpected keyword argument {name!r}")
        if value is not None and (value is not False or name == "vectors"):
            raise OptionError("{0} applies only when the input is a corpus", parameters=(name,))


def _reject_without_input(keywords: Mapping[str, object]) -> None:
    for name, value in keywords.items():
        if value is not None:
            raise OptionError("{0} has no effect on the built-in samples", parameters=(name,))


def _score_samples(
    scoring: ScoringConfig, projection: ProjectionConfig, lang: LanguageLike | None
) -> ScoreTables:
    """Return the association samples, or the sample vectors' scores if an option needs those."""
    if projection != _DEFAULT_PROJECTION or scoring.tags is not None:
        tables = score_vectors(None, scoring, projection, lang, requires_tags=False)
    else:
        _validate_association_options(scoring, projection)
        languages = map(load_language, [lang] if lang else list_built_in_languages())
        tables = create_tables([load_sample(language) for language in languages], scoring)
    return tables
