"""`gender_score` on a corpus: count contexts, train vectors, tag words, then estimate scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from corpuskit.association.clustering import infer_clustering
from corpuskit.association.config import MAX_SCORED_GROUPS, AssociationConfig
from corpuskit.association.counts import AssociationCounts, GroupCounts
from corpuskit.association.examples import collect_examples, mark_examples
from corpuskit.association.features import lookup_vectors, smooth_vectors
from corpuskit.association.job import AssociationJob, count_vocabulary, merge_groups
from corpuskit.association.statistics import Features, compute_base_rate, count_effective_clusters
from corpuskit.association.tables import (
    create_mention_table,
    create_pos_proportions,
    create_word_table,
)
from corpuskit.bias.scoring.scores import load_tags
from corpuskit.bias.wordlists.definitions import GENDERS
from corpuskit.corpus.counting import COUNT_CHECKPOINT_BYTES
from corpuskit.corpus.groups import UNGROUPED_NAME, GroupConfig, sort_groups, validate_groups
from corpuskit.errors import InputError, validate_option
from corpuskit.execution.job import MergeConfig, write_merged_table
from corpuskit.execution.shard_output import ShardOutput
from corpuskit.execution.shards import count_shards, run_pending_shards, run_single_shard
from corpuskit.io.readers.batch_sources import texts
from corpuskit.io.readers.corpus import Corpus, open_corpus
from corpuskit.mentions.config import MentionConfig, MentionCounter
from corpuskit.mentions.job import GroupJob, count_groups
from corpuskit.runtime.progress import log_info, run_with_progress
from corpuskit.storage.paths import StrPath
from corpuskit.storage.serialization import JsonObject
from corpuskit.storage.temporary import create_temporary_directory
from corpuskit.text.language import Language
from corpuskit.vectors.files import load_vectors
from corpuskit.vectors.table import Vectors
from corpuskit.workflows.association_scores import (
    AssociationScores,
    ScoreTables,
    create_tables,
    log_base_rates,
    select_findings,
)
from corpuskit.workflows.group_scoring import (
    GroupScores,
    create_group_tables,
    select_scorable_groups,
)
from corpuskit.workflows.score_config import ScoringConfig

if TYPE_CHECKING:
    from corpuskit.tagging.models import Model

#: With fewer effective clusters, the standard errors are themselves unreliable.
MIN_CLUSTERS = 10

_MIN_VECTOR_COVERAGE = 0.25
#: A minimum: every word of a sampled sentence is tagged, so most words are tagged several times.
_SENTENCES_PER_WORD = 1
_SAMPLE_NAME = "sample.txt"


@dataclass(frozen=True)
class ScoringInputs:
    """The vectors and the tags of a `ScoringConfig`, loaded before the corpus is read.

    Attributes:
        vectors: The user's vectors.
        trains_vectors: Whether to train vectors on the text sample.
        tags: The user's tags.
        tagger: The pipeline that tags the text sample.
    """

    vectors: Vectors | None
    trains_vectors: bool
    tags: pl.DataFrame | None
    tagger: "Model | None"


def load_scoring_inputs(scoring: ScoringConfig, language: Language, threads: int) -> ScoringInputs:
    """Load or locate what `scoring` names, so that an invalid path fails before the long stages."""
    vectors = tags = tagger = None
    if scoring.vectors is not None and scoring.vectors is not False:
        vectors = load_vectors(scoring.vectors, threads=threads)
    if scoring.tags is None:
        from corpuskit.tagging.models import find_model

        # A language without a tagger still gets word scores.
        if scoring.model or scoring.by or language.settings.get("tagger"):
            tagger = find_model(scoring.model, language)
    elif scoring.tags is not False:
        tags = load_tags(scoring.tags)
    return ScoringInputs(vectors, scoring.vectors is None, tags, tagger)


@dataclass(frozen=True)
class GenderScoreJob:
    """Counts contexts in each shard, and applies `scoring` to the merged counts."""

    name: ClassVar[str] = AssociationJob.name
    merge_parameters: ClassVar[tuple[str, ...]] = ("min_count", "top")

    counter: AssociationJob
    scoring: ScoringConfig

    def serialize_config(self) -> JsonObject:
        """Return the configurations of the count and of the scoring."""
        return {**self.counter.serialize_config(), "scoring": self.scoring.serialize()}

    def map_shard(self, corpus: Corpus, output_path: Path) -> list[str | None]:
        """Write the counts and the text sample of one shard, and return the names of its groups."""
        group_names = _list_groups(corpus, self.counter.config.group_by)
        return replace(self.counter, group_names=group_names).map_shard(corpus, output_path)

    @classmethod
    def reduce_shards(cls, shards: Sequence[ShardOutput], config: MergeConfig) -> pl.DataFrame:
        """Score the summed counts."""
        return write_merged_table(shards, config, partial(_score_shards, shards, config))


def write_shard(
    corpus: Corpus, config: AssociationConfig, scoring: ScoringConfig, output: StrPath | None
) -> None:
    """Count the shard of `corpus` into `output`."""
    counter = AssociationJob(config, corpus.language, infer_clustering(corpus))
    run_single_shard(GenderScoreJob(counter, scoring), corpus, output)


def _score_shards(shards: Sequence[ShardOutput], merge_config: MergeConfig) -> pl.DataFrame:
    settings, resources = shards[0].settings, merge_config.resources
    config = AssociationConfig.deserialize(settings)
    scoring = ScoringConfig.deserialize(settings["scoring"])
    if merge_config.min_count is not None:
        config = replace(config, min_count=merge_config.min_count)
        scoring = replace(scoring, min_count=merge_config.min_count)
    if merge_config.top is not None:
        scoring = replace(scoring, top=merge_config.top)
    corpus = open_corpus(
        texts([]),
        lang=settings["lang"],
        threads=resources.threads,
        memory=resources.memory,
        tmp=resources.tmp,
    )
    inputs = load_scoring_inputs(scoring, corpus.language, corpus.threads)
    with create_temporary_directory(corpus.tmp) as directory:
        groups = AssociationJob.merge_shards(config, shards, directory / _SAMPLE_NAME)
        scores = _score_groups(groups, directory / _SAMPLE_NAME, config, scoring, inputs, corpus)
    return _create_result_tables(groups, scores, config, scoring).table


def _list_groups(
    corpus: Corpus, group_by: str | None, output: StrPath | None = None
) -> list[str | None]:
    """Return the names of the groups of `corpus`, which may be one shard."""
    groups = GroupConfig.from_corpus(corpus, group_by)
    names: list[str | None] = list(dict.fromkeys(groups.input_names or [UNGROUPED_NAME]))
    if groups.field is not None and corpus.shard is not None:
        counter, reader = MentionCounter.prepare_corpus(corpus, MentionConfig(group_by=group_by))
        names = GroupJob(counter).count_shard(reader).sums.list_names() or [None]
    elif groups.field is not None:
        names = count_groups(corpus, MentionConfig(group_by=group_by), output).sums.list_names()
    # A shard may lack the field even if the complete corpus has it.
    validate_groups(group_by, names if len(names) > 1 else (), MAX_SCORED_GROUPS)
    return names if groups.input_names else sort_groups(names or [None])


def count_corpus(
    corpus: Corpus, config: AssociationConfig, output: StrPath | None, sample_path: Path
) -> GroupCounts:
    """Count a rereadable corpus. With an `output`, the count of a large corpus can be resumed."""
    group_names = _list_groups(corpus, config.group_by, output)
    vocabulary = count_vocabulary(corpus, config)
    sample_rate = config.sample_size / max(corpus.statistics.byte_count, 1)
    job = AssociationJob(
        config, corpus.language, infer_clustering(corpus), vocabulary, sample_rate, group_names
    )
    shard_count = count_shards(corpus, output, COUNT_CHECKPOINT_BYTES)
    if shard_count == 1 and corpus.cluster is None:
        counts = job.count_contexts(corpus, sample_path)
        return merge_groups(config, vocabulary, [group_names], [counts])
    with run_pending_shards(job, corpus, output, shard_count) as shards:
        return job.merge_shards(config, shards, sample_path, vocabulary)


def score_corpus(
    corpus: Corpus, config: AssociationConfig, scoring: ScoringConfig, output: StrPath | None
) -> tuple[GroupCounts, GroupScores]:
    """Return the counts and the scores of each group of a rereadable corpus."""
    inputs = load_scoring_inputs(scoring, corpus.language, corpus.threads)
    with create_temporary_directory(corpus.tmp) as directory:
        sample_path = directory / _SAMPLE_NAME
        groups = count_corpus(corpus, config, output, sample_path)
        return groups, _score_groups(groups, sample_path, config, scoring, inputs, corpus)


def create_corpus_tables(
    corpus: Corpus,
    config: AssociationConfig,
    scoring: ScoringConfig,
    output: StrPath | None,
    example_count: int | None,
) -> ScoreTables:
    """Score `corpus`, and return the requested table, with `example_count` examples per word."""
    validate_option(
        config.group_by is None or not corpus.is_single_pass,
        "{0} reads the input several times, so it requires files or a dataset, not a stream",
        parameters=("group_by",),
    )
    with corpus.open_rereadable() as corpus:
        groups, scores = score_corpus(corpus, config, scoring, output)
        tables = _create_result_tables(groups, scores, config, scoring)
        if example_count is None:
            return tables
        is_selection = bool(scoring.words or scoring.professions or scoring.top)
        words = tables.table if is_selection else select_findings(tables.table)
        examples = collect_examples(corpus, config, words.unique("word"), example_count)
    table = tables.table.join(mark_examples(examples), "word", "left", maintain_order="left_right")
    return ScoreTables(tables.words, table)


def _create_result_tables(
    groups: GroupCounts, scores: GroupScores, config: AssociationConfig, scoring: ScoringConfig
) -> ScoreTables:
    if config.group_by is None:
        return create_tables([scores[UNGROUPED_NAME]], scoring)
    return create_group_tables({name: groups[name] for name in scores}, scores, scoring)


def _score_groups(
    groups: GroupCounts,
    sample_path: Path,
    config: AssociationConfig,
    scoring: ScoringConfig,
    inputs: ScoringInputs,
    reference_corpus: Corpus,
) -> GroupScores:
    """Score each group, with the vectors and the tags of the complete corpus."""
    language = reference_corpus.language
    if config.group_by is not None:
        groups = select_scorable_groups(groups)
    counts = next(iter(groups.values()))
    validate_counts(counts, config, language)
    mentions = create_mention_table(counts)
    sample = open_corpus(
        sample_path,
        lang=language,
        input_format="text",
        encoding="utf-8",
        threads=reference_corpus.threads,
        memory=reference_corpus.memory,
        tmp=reference_corpus.tmp,
    )
    words = counts.words["word"].to_list()
    unit_vectors = _get_unit_vectors(counts.words, sample, inputs)
    tags = inputs.tags if inputs.tagger is None else _tag_words(words, sample, inputs.tagger)

    def estimate_groups(_progress: object) -> GroupScores:
        features = None if unit_vectors is None else smooth_vectors(unit_vectors)
        return {
            name: AssociationScores(
                language,
                create_word_table(group_counts, features, tags, scoring.fdr, language.code),
                mentions,
                partial(create_pos_proportions, group_counts),
            )
            for name, group_counts in groups.items()
        }

    with threadpool_limits(reference_corpus.threads):
        scores = run_with_progress("Estimating scores", estimate_groups)
    log_base_rates(mentions)
    if config.group_by is None:
        labels = scores[UNGROUPED_NAME].words.filter(~pl.col("is_mention"))["gender"]
        male_count, female_count = ((labels == gender).sum() for gender in GENDERS)
        log_info(
            f"The average word's contexts are {compute_base_rate(counts):.1%} male, which is "
            f"score 0. Of {len(labels):,} words, {male_count:,} are labelled male and "
            f"{female_count:,} female."
        )
    return scores


def validate_counts(
    counts: AssociationCounts, config: AssociationConfig, language: Language
) -> None:
    """Raise `InputError` if `counts` cannot support any label."""
    male, total = (int(sums[-1].sum()) for sums in counts.mention_sums[:2])
    if total == 0:
        raise InputError(
            "no word can be scored: the corpus has no gendered mention ({kinds}) in "
            "{language}; check {0} and {1}",
            parameters=("lang", "mention_kinds"),
            values={"kinds": ", ".join(config.mention_kinds), "language": language.name},
        )
    if male in (0, total):
        raise InputError(
            f"no word can be scored: all {total:,} gendered mentions in the corpus are "
            f"{GENDERS[male == 0]}, and a score compares both genders"
        )
    cluster_count = count_effective_clusters(counts.mention_sums)[-1]
    if cluster_count < MIN_CLUSTERS:
        raise InputError(
            f"no word can be scored: the corpus has too few documents. Its {total:,} gendered "
            f"mentions are in about {cluster_count:.0f} independent sample(s), and at least "
            f"{MIN_CLUSTERS} are required. A sample is one long document, or 64 KiB of short "
            "ones; add more text"
        )
    if not 0 < compute_base_rate(counts) < 1:
        raise InputError(
            "no word can be scored: no word with a count of at least {min_count} occurs near "
            "mentions of both genders; lower {0}",
            parameters=("min_count",),
            values={"min_count": config.min_count},
        )


def _get_unit_vectors(
    words: pl.DataFrame, sample: Corpus, inputs: ScoringInputs
) -> Features | None:
    vectors = inputs.vectors
    if inputs.trains_vectors:
        from corpuskit.training.config import SCORING_SETTINGS
        from corpuskit.training.floret import train_floret

        vectors = train_floret(sample, **SCORING_SETTINGS)
    if vectors is None:
        return None
    unit_vectors = lookup_vectors(vectors, words["word"].to_list())
    coverage = float(np.average(unit_vectors.any(axis=1), weights=words["count"].to_numpy()))
    if coverage < _MIN_VECTOR_COVERAGE:
        raise InputError(
            "{0} covers only {coverage:.0%} of the corpus's tokens; use vectors of "
            "the corpus's language",
            parameters=("vectors",),
            values={"coverage": coverage},
        )
    return unit_vectors


def _tag_words(words: list[str], sample: Corpus, tagger: "Model") -> pl.DataFrame:
    """Tag `words` in sentences of `sample`, or without context if the sample lacks them."""
    from corpuskit.corpus.sample import sample_sentences
    from corpuskit.tagging.words import tag_sample, tag_words

    sentences = sample_sentences(sample, per_word=_SENTENCES_PER_WORD, top=len(words))
    tags = tag_sample(sentences, tagger, sample, keep_case=False)
    tagged_words = set(sentences.words)
    untagged_words = [word for word in words if word not in tagged_words]
    if not untagged_words:
        return tags
    more_tags = tag_words(
        untagged_words,
        lang=sample.language,
        model=tagger,
        threads=sample.threads,
        memory=sample.memory,
    )
    return pl.concat([tags, more_tags])
