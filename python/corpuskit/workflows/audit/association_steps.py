"""The steps of an audit that count mentions and contexts, and score words from those counts."""

from collections.abc import Iterable
from contextlib import ExitStack
from functools import cached_property

import polars as pl

import corpuskit as ck
from corpuskit.analysis.agreement import compute_split_half_agreement
from corpuskit.association.config import DEFAULT_FDR
from corpuskit.association.counts import AssociationCounts
from corpuskit.association.examples import collect_examples
from corpuskit.association.job import KERNELS
from corpuskit.association.statistics import Features, compute_base_rate
from corpuskit.association.tables import create_word_table
from corpuskit.bias.scoring.scores import load_tags
from corpuskit.errors import InputError
from corpuskit.io.readers.corpus import Corpus
from corpuskit.mentions.config import MentionConfig
from corpuskit.mentions.job import count_groups
from corpuskit.mentions.tables import create_group_table, create_kind_table
from corpuskit.report.content import AuditContent
from corpuskit.storage.tables import read_table, save_table
from corpuskit.vectors.files import load_vectors
from corpuskit.vectors.table import Vectors
from corpuskit.workflows.association_scores import MIN_FINDING_DOCUMENTS
from corpuskit.workflows.audit import files
from corpuskit.workflows.audit.config import AuditConfig
from corpuskit.workflows.audit.directory import AuditDirectory, StepResult, record_skipped_step
from corpuskit.workflows.audit.estimation import (
    compute_features,
    count_ungrouped,
    create_lemma_table,
)
from corpuskit.workflows.audit.word_tables import WordTableBuilder, select_top_words
from corpuskit.workflows.corpus_scoring import validate_counts
from corpuskit.workflows.group_scoring import select_differences

_PROPORTION_SCHEMA = pl.Schema(dict.fromkeys(("male_proportion", "low", "high"), pl.Float64))
_KIND_SCHEMA = pl.Schema({"kind": pl.String, "male": pl.Int64, "female": pl.Int64})


class AssociationSteps:
    """Each step is a method that writes its files in `directory`.

    `exit_stack` owns the temporary copy of a stream. The file names are relative to `directory`.
    """

    def __init__(
        self,
        directory: AuditDirectory,
        corpus: Corpus,
        config: AuditConfig,
        exit_stack: ExitStack,
        vectors_file: str,
        tags_file: str | None,
    ) -> None:
        self.path, self.steps = directory.path, directory.manifest.steps
        self.corpus, self.config, self.exit_stack = corpus, config, exit_stack
        self.vectors_file, self.tags_file = vectors_file, tags_file

    @cached_property
    def rereadable_corpus(self) -> Corpus:
        """The corpus, or a copy of a stream. The workers of a cluster read their shards again."""
        if self.corpus.cluster is not None:
            return self.corpus
        return self.exit_stack.enter_context(self.corpus.open_rereadable())

    def _read_counts(self) -> AssociationCounts:
        return files.read_counts(self.path, self.steps["counts"].metadata)

    def _compute_features(self, counts: AssociationCounts, vectors_file: str) -> Features:
        vectors = load_vectors(self.path / vectors_file)
        return compute_features(vectors, counts.words["word"].to_list())

    def count_mentions(self) -> StepResult:
        """Write the table of `count_mentions`. The metadata has the totals of each kind."""
        corpus, path = self.rereadable_corpus, self.path / files.MENTIONS_FILE
        counts = count_groups(corpus, MentionConfig(group_by=self.config.group_by), path)
        save_table(create_group_table(counts), path)
        if self.config.group_by is not None:
            # The intervals of groups that share clusters cannot be combined.
            counts = count_groups(corpus, MentionConfig(), path)
        total_counts = (
            create_group_table(counts).select(pl.sum("documents", "tokens")).row(0, named=True)
        )
        kinds = create_kind_table(counts).drop("group").drop_nulls("male_proportion")
        return StepResult([files.MENTIONS_FILE], {**total_counts, "kinds": kinds.to_dicts()})

    def count_contexts(self) -> StepResult:
        """Write the context counts of the most frequent words."""
        config, path = self.config.create_association_config(), self.path / files.COUNTS_FILE
        counts = count_ungrouped(self.rereadable_corpus, config, path)
        return StepResult([files.COUNTS_FILE], files.save_counts(counts, self.path))

    def score_words(self) -> StepResult:
        """Write the scores of words and lemmas. The metadata has the split-half agreement."""
        counts, language = self._read_counts(), self.corpus.language
        try:
            validate_counts(counts, self.config.create_association_config(), language)
        except InputError as error:
            return record_skipped_step(error)
        features = self._compute_features(counts, self.vectors_file)
        tags = None if self.tags_file is None else load_tags(self.path / self.tags_file)
        scores = create_word_table(counts, features, tags, DEFAULT_FDR, language.code)
        tables = {files.SCORES_FILE: scores.sort("score", descending=True, maintain_order=True)}
        if tags is not None:
            tables[files.LEMMAS_FILE] = create_lemma_table(scores, counts, features)
        for name, table in tables.items():
            save_table(table, self.path / name)
        agreement = compute_split_half_agreement(counts, features).to_dicts()
        return StepResult(list(tables), {"agreement": agreement})

    def score_groups(self) -> StepResult:
        """Write each group's score of the words that are tested for a difference."""
        config = self.config.create_association_config()
        try:
            scores = ck.gender_score(
                self.rereadable_corpus,
                group_by=self.config.group_by,
                vectors=self.path / self.vectors_file,
                tags=False if self.tags_file is None else self.path / self.tags_file,
                min_count=config.min_count,
                max_vocab=config.max_vocab,
            )
        except InputError as error:
            return record_skipped_step(error)
        save_table(scores.drop_nulls("difference_q_value"), self.path / files.GROUP_SCORES_FILE)
        return StepResult([files.GROUP_SCORES_FILE])

    def find_examples(self) -> StepResult:
        """Write example sentences for the strongest words."""
        assert self.config.example_count is not None
        vectors = load_vectors(self.path / self.vectors_file)
        words = select_top_words(files.read_scores(self.path), vectors).sort("score")
        if words.is_empty():
            return StepResult([])
        config, corpus = self.config.create_association_config(), self.rereadable_corpus
        examples = collect_examples(corpus, config, words, self.config.example_count)
        save_table(examples, self.path / files.EXAMPLES_FILE)
        return StepResult([files.EXAMPLES_FILE])

    def _add_group_words(self, content: AuditContent) -> None:
        reason = self.steps["groups"].skip_reason
        words = None if reason else read_table(self.path / files.GROUP_SCORES_FILE)
        if words is None or words.is_empty():
            reason = reason or "no word has enough contexts in two of the groups"
            content.omission_reasons["group-words"] = reason
        else:
            content.tables["group-words"] = select_differences(words, DEFAULT_FDR)

    def add_tables(
        self, content: AuditContent, vectors: Vectors, seed_files: Iterable[str]
    ) -> None:
        """Add the results of these steps to `content`."""
        facts, mentions = content.facts, self.steps["mentions"].metadata
        facts.token_count, facts.document_count = mentions["tokens"], mentions["documents"]
        content.tables["mentions"] = pl.DataFrame(
            mentions["kinds"], _KIND_SCHEMA | _PROPORTION_SCHEMA
        )
        facts.mention_count = sum(row["male"] + row["female"] for row in mentions["kinds"][-1:])
        if self.config.group_by is not None:
            groups = read_table(self.path / files.MENTIONS_FILE)
            content.tables["mention-groups"] = groups.cast(_PROPORTION_SCHEMA)
        if facts.scoring_error:
            return
        counts = self._read_counts()
        facts.word_count, facts.base_rate = len(counts.words), compute_base_rate(counts)
        facts.context_window = max(map(len, KERNELS.values()))
        facts.min_document_count = MIN_FINDING_DOCUMENTS
        if agreement_rows := self.steps["scores"].metadata["agreement"]:
            content.tables["agreement"] = pl.DataFrame(agreement_rows)
        else:
            content.omission_reasons["agreement"] = "too few words are frequent in both halves"
        if "groups" in self.steps:
            self._add_group_words(content)
        if "examples" in self.steps and self.steps["examples"].files:
            content.examples = read_table(self.path / files.EXAMPLES_FILE)
        builder = WordTableBuilder(files.read_scores(self.path), counts, vectors, content)
        builder.add_word_tables()
        builder.add_tag_tables(
            read_table(self.path / files.LEMMAS_FILE) if self.tags_file else None
        )
        seed_score_tables = [
            create_word_table(
                counts, self._compute_features(counts, file), None, DEFAULT_FDR, facts.language_code
            )
            for file in seed_files
        ]
        if seed_score_tables:
            builder.add_seed_tables(seed_score_tables)
