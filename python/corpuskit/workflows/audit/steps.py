"""The steps of an audit, with their cache keys and output files.

Mentions and contexts are counted in the corpus itself, which has documents and paragraphs. The
other steps read a private copy of its sentences. A stream is first copied to a temporary file.
"""

import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import polars as pl

import corpuskit as ck
from corpuskit import _core
from corpuskit.association.pmi import NoAnchorsError
from corpuskit.bias.wordlists.word_index import MissingWordsError
from corpuskit.errors import CorpuskitWarning
from corpuskit.io.readers.corpus import Corpus, open_corpus
from corpuskit.report.content import AuditContent, AuditFacts
from corpuskit.runtime.progress import suppress_info_logs
from corpuskit.storage.atomic import remove_output
from corpuskit.storage.paths import decode_path
from corpuskit.storage.serialization import JsonObject
from corpuskit.storage.tables import read_table, save_table
from corpuskit.tagging.models import Model
from corpuskit.text.language import list_built_in_languages
from corpuskit.training.config import SCORING_SETTINGS
from corpuskit.vectors.formats.metadata import get_metadata_path
from corpuskit.workflows.audit.association_steps import AssociationSteps
from corpuskit.workflows.audit.config import AuditConfig, TrainerKeywords
from corpuskit.workflows.audit.directory import (
    AuditDirectory,
    StepResult,
    hash_file,
    record_skipped_step,
)
from corpuskit.workflows.audit.files import (
    METRICS_FILE,
    PMI_FILE,
    TAGS_FILE,
    VOCABULARY_FILE,
    read_metrics,
)
from corpuskit.workflows.audit.manifest import AuditMetadata

_DEBIASING_METHODS = ("paper", "thorough")
_METRIC_NAMES = ("ect", "eqt", "weat", "residual", "examples")
#: The language files that only scoring and evaluation read. Editing one causes no retraining.
_WORD_LIST_FILES = {"anchors.tsv", "checks.tsv", "professions.tsv", "bias.toml", "suffixes.toml"}


@contextmanager
def _suppress_diagnostics() -> Iterator[None]:
    """Suppress the log messages and warnings of many small calls; the report includes them once."""
    with suppress_info_logs(), warnings.catch_warnings():
        warnings.simplefilter("ignore", CorpuskitWarning)
        yield


@dataclass(frozen=True, kw_only=True)
class AuditInputs:
    """The opened inputs of an audit.

    Attributes:
        names: The paths or names of the corpus, as the caller specified them.
        reader_options: The options that affect which text is read, by public keyword.
        tagger_digest: Identifies the files of `tagger`.
    """

    corpus: Corpus
    names: list[str]
    reader_options: JsonObject
    tagger: Model | None
    tagger_digest: str | None


class StepRunner:
    """Runs the steps. Sentences are written to `temporary_directory` unless `keep_sentences`.

    `stack` owns the temporary copy of a stream.
    """

    def __init__(
        self,
        directory: AuditDirectory,
        inputs: AuditInputs,
        config: AuditConfig,
        temporary_directory: Path,
        stack: ExitStack,
    ) -> None:
        self.directory, self.inputs, self.config = directory, inputs, config
        self.corpus, self.language, self.path = (
            inputs.corpus,
            inputs.corpus.language,
            directory.path,
        )
        self.vectors_file = "vectors.bin" if config.trainer == "floret" else "vectors.npz"
        # A cluster can shard only an uncompressed file.
        self.sentences_file = "sentences.txt" + (".zst" if self.corpus.cluster is None else "")
        sentences_directory = self.path if config.keep_sentences else temporary_directory
        self.sentences_path = sentences_directory / self.sentences_file
        self.sentences_digest = ""
        self.tags_file = TAGS_FILE if inputs.tagger else None
        self.association = AssociationSteps(
            directory, self.corpus, config, stack, self.vectors_file, self.tags_file
        )
        extra_seeds = range(config.seed + 1, config.seed + config.seed_count)
        self.seed_files = {seed: f"vectors-seed-{seed}.npz" for seed in extra_seeds}
        labels = [f"{probability:g}" for probability in config.flip_probabilities]
        self.flip_files = {label: f"vectors-flip-{label}.npz" for label in labels}

    def run_pending_steps(self, versions: dict[str, str]) -> None:
        """Run every step that has no valid cached result, and mark the audit as finished."""
        config, inputs, run_step = self.config, self.inputs, self._run_step
        digests = {path.name: hash_file(path) for path in self.language.list_files()}
        list_digests = {name: digests[name] for name in digests if name in _WORD_LIST_FILES}
        rule_digests = {name: digests[name] for name in digests if name not in _WORD_LIST_FILES}

        fingerprint = self.corpus.compute_fingerprint()

        def run_corpus_step(
            name: str, settings: JsonObject, compute_result: Callable[[], StepResult]
        ) -> str:
            key = {"source": fingerprint, "rules": rule_digests, **settings}
            return run_step(name, key if fingerprint else None, compute_result)

        association = self.association
        key: JsonObject = {"group_by": config.group_by}
        mentions_digest = run_corpus_step("mentions", key, association.count_mentions)
        key = {"file": self.sentences_file, "keep": config.keep_sentences}
        self.sentences_digest = run_corpus_step("sentences", key, self._split_text)
        text_key: JsonObject = {"sentences": self.sentences_digest}
        key = text_key | {"rules": rule_digests, "min_count": config.min_count}
        # The vocabulary's digest indicates whether a change of the rules changed the words.
        text_key["vocabulary"] = run_step("vocabulary", key, self._count_words)
        key = config.create_association_config().serialize()
        counts_digest = run_corpus_step("counts", key, association.count_contexts)
        training_key = text_key | config.serialize_training()
        train_vectors = partial(self._train_vectors, self.vectors_file, {})
        vectors_digest, tags_digest = run_step("vectors", training_key, train_vectors), None
        if inputs.tagger:
            key = text_key | {"tagger": inputs.tagger_digest, "top": config.max_words}
            tags_digest = run_step("tags", key, self._tag_words)
        scoring_key: JsonObject = {"vectors": vectors_digest, "lists": list_digests}
        key = {"counts": counts_digest, "vectors": vectors_digest, "tags": tags_digest}
        step_digests = [mentions_digest, counts_digest]
        step_digests.append(run_step("scores", key, association.score_words))
        for name, option, compute_result in (
            ("groups", config.group_by, association.score_groups),
            ("examples", config.example_count, association.find_examples),
        ):
            if option is None or self.directory.manifest.steps["scores"].skip_reason:
                self.directory.discard_step(name)
            else:
                settings = key | {"option": option, "lists": list_digests}
                step_digests.append(run_corpus_step(name, settings, compute_result))
        step_digests += [
            run_step("pmi", text_key | {"lists": list_digests}, self._compute_pmi),
            run_step("debiasing", scoring_key, self._debias_vectors),
        ]
        for seed, file in self.seed_files.items():
            train_vectors = partial(self._train_vectors, file, {"seed": seed})
            step_digests += [run_step(f"seed {seed}", training_key | {"seed": seed}, train_vectors)]
        flip_digests, key = {}, training_key | {"rules": rule_digests}
        for label, file in self.flip_files.items():
            train_vectors = partial(self._train_vectors, file, {"flip": float(label)})
            flip_digests[label] = run_step(f"flip {label}", key, train_vectors)
        dataset_digests = [
            [(path.name, hash_file(path)) for path in dataset_paths]
            for dataset_paths in (config.similarity_paths, config.analogy_paths)
        ]
        scoring_key["flips"] = flip_digests
        key = scoring_key | {"sets": dataset_digests, "top": config.max_words}
        step_digests.append(run_step("metrics", key, self._compute_metrics))
        tagger_name = inputs.tagger.name if inputs.tagger else None
        options = inputs.reader_options | config.serialize(tagger_name)
        key = scoring_key | {"steps": step_digests, "options": options | {"inputs": inputs.names}}
        key |= {"rules": rule_digests, "versions": versions}
        run_step("report", key, partial(self._write_report, versions, digests))
        metadata = AuditMetadata(
            language_spec=self.language.spec,
            input_names=inputs.names,
            options=options,
            versions=versions,
            vectors_file=self.vectors_file,
            tags_file=self.tags_file,
        )
        self.directory.mark_finished(metadata.serialize())

    def _run_step(
        self, name: str, cache_key: JsonObject | None, compute_result: Callable[[], StepResult]
    ) -> str:
        versioned_key = cache_key and cache_key | {"corpuskit": _core.__version__}
        return self.directory.run_step(name, versioned_key, compute_result)

    def _open_sentences(self) -> Corpus:
        """Open the sentences, splitting the corpus again if an earlier run discarded them."""
        if not self.sentences_path.exists():
            self._write_sentences()
        sentences = open_corpus(
            self.sentences_path,
            lang=self.language,
            input_format="text",
            encoding="utf-8",
            threads=self.corpus.threads,
            memory=self.corpus.memory,
            tmp=self.corpus.tmp,
            cluster=self.corpus.cluster,
            checkpoint=self.corpus.checkpoint,
        )
        # A temporary copy has a new path in each run, so checkpoints are keyed by its content.
        return sentences.replace_config(content_hash=self.sentences_digest)

    def _write_sentences(self) -> None:
        self.sentences_path.touch()
        self.sentences_path.chmod(0o600)
        ck.split_sentences(self.association.rereadable_corpus, self.sentences_path)

    def _split_text(self) -> StepResult:
        if not self.config.keep_sentences:
            remove_output(self.path / self.sentences_file)
        self._write_sentences()
        files = [self.sentences_file] if self.config.keep_sentences else []
        return StepResult(files, digest=hash_file(self.sentences_path))

    def _count_words(self) -> StepResult:
        path = self.path / VOCABULARY_FILE
        ck.count_vocab(self._open_sentences(), path, min_count=self.config.min_count)
        with path.open("rb") as file:
            counts = [int(line.rpartition(b"\t")[2]) for line in file]
        return StepResult([VOCABULARY_FILE], {"words": len(counts), "tokens": sum(counts)})

    def _train_vectors(self, file: str, overrides: TrainerKeywords) -> StepResult:
        keywords = self.config.get_trainer_keywords() | overrides
        if self.config.trainer == "floret":
            train_floret = partial(ck.train_floret, **SCORING_SETTINGS)
            vectors = train_floret(self._open_sentences(), self.path / file, **keywords)
        else:
            vectors = ck.train_glove(self._open_sentences(), self.path / file, **keywords)
        return StepResult([file, get_metadata_path(file).name], dict(vectors.settings))

    def _tag_words(self) -> StepResult:
        model, config, sentences = self.inputs.tagger, self.config, self._open_sentences()
        assert model is not None
        tags = ck.tag(sentences, model=model, min_count=config.min_count, top=config.max_words)
        save_table(tags, self.path / TAGS_FILE)
        return StepResult([TAGS_FILE], {"tagger": decode_path(Path(model.name).name)})

    def _compute_pmi(self) -> StepResult:
        sentences = self._open_sentences()
        try:
            ck.pmi_bias(sentences, self.path / PMI_FILE, min_count=self.config.min_count)
        except NoAnchorsError as error:
            return record_skipped_step(error)
        return StepResult([PMI_FILE])

    def _debias_vectors(self) -> StepResult:
        file = self.vectors_file.replace("vectors", "debiased")
        try:
            with _suppress_diagnostics():
                ck.debias(self.path / self.vectors_file).save(self.path / file)
        except MissingWordsError as error:
            return record_skipped_step(error)
        return StepResult([file, get_metadata_path(file).name])

    @_suppress_diagnostics()
    def _compute_metrics(self) -> StepResult:
        max_vocab = self.config.max_words or None
        vectors = ck.load_vectors(self.path / self.vectors_file, max_vocab=max_vocab)
        # Debiasing the n-gram table too would double the time, and no metric reads it.
        word_vectors = vectors.replace_matrix(vectors.matrix)
        evaluate_vectors = partial(
            ck.evaluate,
            similarity=self.config.similarity_paths,
            analogies=self.config.analogy_paths,
            metrics=_METRIC_NAMES,
            bias="gender",
        )
        frames = [evaluate_vectors(word_vectors, debias=_DEBIASING_METHODS)]
        for label, file in self.flip_files.items():
            flipped_vectors = ck.load_vectors(self.path / file, max_vocab=max_vocab)
            frame = evaluate_vectors(flipped_vectors, original=word_vectors)
            frames.append(frame.with_columns(method=pl.lit(f"flip {label}")))
        frames.append(ck.evaluate(word_vectors, metrics="held-out"))
        metrics = pl.concat(frames).with_columns(vectors=pl.lit("vectors"))
        save_table(metrics, self.path / METRICS_FILE)
        return StepResult([METRICS_FILE])

    def _write_report(self, versions: dict[str, str], digests: dict[str, str]) -> StepResult:
        from corpuskit.report.audit_page import write_audit_page
        from corpuskit.workflows.audit.vector_tables import VectorTableBuilder

        steps = self.directory.manifest.steps
        facts = AuditFacts(
            input_names=[decode_path(Path(name).name or name) for name in self.inputs.names],
            size_limit=self.inputs.reader_options.get("limit"),
            language_name=self.language.name,
            language_code=self.language.code,
            is_language_built_in=self.language.spec in list_built_in_languages(),
            casing_rules=self.language.settings.get("casing", []),
            group_field=self.config.group_by,
            training_settings=steps["vectors"].metadata,
            tagger_name=steps["tags"].metadata["tagger"] if self.tags_file else None,
            is_tagger_built_in=self.config.model is None,
            seed_count=self.config.seed_count,
            has_flipped_vectors=bool(self.flip_files),
            scoring_error=steps["scores"].skip_reason,
            versions=versions,
            word_list_digests=digests,
        )
        content = AuditContent(facts=facts)
        vectors = ck.load_vectors(self.path / self.vectors_file)
        builder = VectorTableBuilder(vectors, content)
        with _suppress_diagnostics():
            self.association.add_tables(content, vectors, self.seed_files.values())
            builder.add_score_checks(steps["pmi"].skip_reason or read_table(self.path / PMI_FILE))
            builder.add_directions({key: self.path / file for key, file in self.flip_files.items()})
            builder.add_metrics(read_metrics(self.path))
        return StepResult(write_audit_page(content, self.path))
