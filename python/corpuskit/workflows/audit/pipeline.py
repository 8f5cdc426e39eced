"""`audit`: runs every step from a corpus to a report."""

import os
import platform
from collections.abc import Iterable
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path
from typing import Unpack

from threadpoolctl import threadpool_limits

from corpuskit import _core
from corpuskit.bias.wordlists.user_lists import read_analogies, read_similarity
from corpuskit.corpus.groups import GroupConfig
from corpuskit.errors import InputError, validate_option
from corpuskit.io.readers.corpus import Corpus, Source, open_corpus
from corpuskit.io.readers.options import CorpusOptions
from corpuskit.report.content import REPORT_FILE
from corpuskit.runtime.forking import validate_fork_safety
from corpuskit.runtime.progress import log_info
from corpuskit.runtime.resources import limit_threads
from corpuskit.storage.atomic import validate_output_path
from corpuskit.storage.paths import StrPath, list_paths
from corpuskit.storage.serialization import hash_json
from corpuskit.storage.temporary import create_temporary_directory
from corpuskit.tagging.models import Model, find_model, load_pipeline
from corpuskit.text.language import LanguageLike
from corpuskit.workflows.audit.config import AuditConfig, Trainer, parse_flip_probabilities
from corpuskit.workflows.audit.directory import lock_audit_directory, read_manifest
from corpuskit.workflows.audit.manifest import AUDIT_COMMAND
from corpuskit.workflows.audit.steps import AuditInputs, StepRunner

_RECORDED_LIBRARIES = ("numpy", "scipy", "polars", "scikit-learn", "spacy", "matplotlib")
_REQUIRED_WORD_LISTS = ("anchors.tsv", "bias.toml", "professions.tsv")
_RESOURCE_OPTIONS = ("threads", "memory", "tmp", "cluster", "checkpoint")


def audit(
    source: Source,
    output: StrPath,
    *,
    lang: LanguageLike | None = None,
    group_by: str | None = None,
    examples: int | None = None,
    model: StrPath | None = None,
    tags: bool = AuditConfig.is_tagging_enabled,
    trainer: Trainer = AuditConfig.trainer,
    dim: int | None = None,
    epochs: int | None = None,
    window: int | None = None,
    min_count: int = AuditConfig.min_count,
    top: int | None = AuditConfig.max_words,
    flip: str | float | Iterable[float] = (),
    seeds: int = AuditConfig.seed_count,
    seed: int = AuditConfig.seed,
    similarity: StrPath | Iterable[StrPath] = (),
    analogies: StrPath | Iterable[StrPath] = (),
    keep_sentences: bool = AuditConfig.keep_sentences,
    **options: Unpack[CorpusOptions],
) -> Path:
    """Analyze a corpus's gender bias, write every step's files, and return the report's path.

    A rerun with the same `output` executes only the steps that are outdated or incomplete.

    Args:
        source: The corpus. A stream is read once, into a temporary copy.
        output: A new or empty directory, or that of an earlier audit.
        lang: The language; by default detected.
        group_by: Also compare mentions and scores by this record field, or by `file`.
        examples: Quote this many sentences for each of the strongest words. By default the report
            quotes no corpus text.
        model: The spaCy pipeline, as for `tag`.
        tags: `False` skips tagging, and the tables that require it.
        trainer: The training algorithm. floret uses the settings recommended for scoring.
        dim: The number of dimensions; by default the trainer's.
        epochs: The number of passes over the corpus; by default the trainer's.
        window: Context words on each side; by default 3 for floret, and 10 for GloVe.
        min_count: Exclude words with a lower count.
        top: Tag and score this many of the most frequent words; 0 for all.
        flip: Probabilities, such as `[0.5, 0.75, 1]`. For each, train on text flipped with that
            probability, and compare those vectors with the debiased ones.
        seeds: Train this many times, and report which scores have a stable sign.
        seed: The random seed of the first training run.
        similarity: Word similarity datasets, to measure the quality loss from debiasing.
        analogies: Analogy datasets, for the same purpose.
        keep_sentences: Store the corpus, one sentence per line, in `output`. By default that copy
            is temporary, and `output` contains no corpus text except the `examples`.
        **options: How to read the corpus; see `CorpusOptions`.
    """
    config = AuditConfig(
        model=model,
        is_tagging_enabled=tags,
        trainer=trainer,
        dim=dim,
        epochs=epochs,
        window=window,
        min_count=min_count,
        max_words=top,
        flip_probabilities=parse_flip_probabilities(flip),
        seed_count=seeds,
        seed=seed,
        similarity_paths=tuple(map(Path, list_paths(similarity))),
        analogy_paths=tuple(map(Path, list_paths(analogies))),
        keep_sentences=keep_sentences,
        group_by=group_by,
        example_count=examples,
    )
    validate_fork_safety()
    for path in config.similarity_paths:
        read_similarity(path)
    for path in config.analogy_paths:
        read_analogies(path)
    corpus = open_corpus(source, lang=lang, **options)
    validate_option(
        config.group_by is None or not corpus.is_single_pass or corpus.cluster is not None,
        "{0} reads the input several times, and it is a stream; save it to a file first",
        parameters=("group_by",),
    )
    GroupConfig.from_corpus(corpus, config.group_by).configure_corpus(corpus)
    for name in _REQUIRED_WORD_LISTS:
        corpus.language.path(name)
    input_paths = [*corpus.paths, *config.similarity_paths, *config.analogy_paths]
    input_names = _get_input_names(source, corpus)
    _validate_output_directory(output, input_names, input_paths)
    tagger, tagger_digest = None, None
    if config.is_tagging_enabled:
        tagger, tagger_digest = _prepare_tagger(config.model, corpus, output)
    inputs = AuditInputs(
        corpus=corpus,
        names=input_names,
        reader_options={
            name: value
            for name, value in options.items()
            if name not in _RESOURCE_OPTIONS and value
        },
        tagger=tagger,
        tagger_digest=tagger_digest,
    )
    with ExitStack() as stack:
        temporary_directory = stack.enter_context(create_temporary_directory(corpus.tmp))
        directory = stack.enter_context(lock_audit_directory(output, AUDIT_COMMAND, input_paths))
        if corpus.cluster is not None and corpus.tmp is None:
            # Workers can access the output directory, but not the local temporary directory.
            temporary_directory = directory.temporary_directory
        stack.enter_context(limit_threads(corpus.threads))
        stack.enter_context(threadpool_limits(options.get("threads")))
        runner = StepRunner(directory, inputs, config, temporary_directory, stack)
        runner.run_pending_steps(_get_versions())
    log_info(f"The report is {Path(output, REPORT_FILE)}")
    return Path(output, REPORT_FILE)


def _get_input_names(source: Source, corpus: Corpus) -> list[str]:
    """Return the inputs as the caller specified them; a directory is not expanded to its files."""
    sources = source if isinstance(source, list | tuple) else [source]
    paths = [os.fspath(item) for item in sources if isinstance(item, str | os.PathLike)]
    if len(paths) == len(sources) and all(Path(path).exists() for path in paths):
        return paths
    return [item.name for item in corpus.inputs]


def _validate_output_directory(output: StrPath, names: list[str], input_paths: list[Path]) -> None:
    validate_output_path(output)
    for name in names:
        if Path(name).is_dir() and Path(output).resolve().is_relative_to(Path(name).resolve()):
            raise InputError(
                f"output {output} is inside the input {name}, so a rerun would read it as text; "
                "choose another directory"
            )
    validate_output_path(output, input_paths)


def _prepare_tagger(model: StrPath | None, corpus: Corpus, output: StrPath) -> tuple[Model, str]:
    """Return the tagger and its digest. Verify that it loads, unless this audit has used it."""
    try:
        tagger = find_model(model, corpus.language)
    except InputError as error:
        template, index = error.template or "{problem}", len(error.parameters)
        raise InputError(
            f"{template}; or disable tagging ({{{index}}})",
            parameters=(*error.parameters, "tags"),
            values=error.values if error.template else {"problem": str(error)},
        ) from None
    statuses = [(path.name, path.stat()) for path in tagger.list_files()]
    files = [(name, status.st_size, status.st_mtime_ns) for name, status in statuses]
    digest = hash_json([files, corpus.language.spec])
    manifest = read_manifest(output)
    previous_step = manifest.steps.get("tags") if manifest else None
    if previous_step is None or (previous_step.cache_key or {}).get("tagger") != digest:
        load_pipeline(tagger, corpus.language)
    return tagger, digest


def _get_versions() -> dict[str, str]:
    versions = {"corpuskit": _core.__version__, "python": platform.python_version()}
    return versions | {name: version(name) for name in _RECORDED_LIBRARIES}
