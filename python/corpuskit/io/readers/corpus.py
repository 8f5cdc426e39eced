"""The `Corpus` type: the validated inputs and options of a job."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypedDict, Unpack

from corpuskit import _core
from corpuskit.errors import InputError, OptionError, validate_option
from corpuskit.io.readers.batch_sources import DatasetSource, SeriesSource
from corpuskit.io.readers.engine import Cursor, InputCheck, ReadStatistics, Step, StreamSegment, T
from corpuskit.io.readers.field_paths import reject_plain_text
from corpuskit.io.readers.file_inputs import find_path_inputs
from corpuskit.io.readers.inputs import (
    BatchSource,
    InputFile,
    find_files,
    get_display_name,
)
from corpuskit.io.readers.language_check import (
    SAMPLE_BYTES,
    Detection,
    check_language,
    find_first_language,
    tokenize_sample,
)
from corpuskit.io.readers.options import (
    DEFAULT_OPTIONS,
    FORMATS,
    CorpusOptions,
    MetadataField,
    ReaderConfig,
    Shard,
    ShardLike,
    parse_fields,
    parse_shard,
)
from corpuskit.io.readers.wiki_templates import load_wiki_templates
from corpuskit.runtime.progress import run_with_progress
from corpuskit.runtime.resources import ResourceConfig, parse_size
from corpuskit.storage.paths import StrPath, list_stdin_files
from corpuskit.storage.serialization import JsonObject, hash_json
from corpuskit.storage.temporary import create_temporary_directory
from corpuskit.text.column_types import is_instance
from corpuskit.text.language import (
    Language,
    LanguageLike,
    detect_language,
    list_built_in_languages,
    load_language,
    log_detected_language,
)

if TYPE_CHECKING:
    import datasets
    import polars as pl
    from distributed import Client

Source: TypeAlias = (
    "StrPath | BatchSource | Corpus | Iterable[StrPath | BatchSource] | pl.Series"
    " | datasets.Dataset | datasets.IterableDataset"
)
"""A path, a list of paths, `hub(...)`, `texts(...)`, a Polars series or a `datasets` dataset."""

UNLIMITED_BYTES = (1 << 64) - 1
"""The byte budget with which a Rust job reads to the end of its stream."""

_MIN_MEMORY = 16 * 10**6


class InputPrefix(NamedTuple):
    """A prefix of a corpus's text and, for a CSV or TSV file, the column names and delimiter."""

    text: bytes
    columns: list[str]
    has_blank_line: bool
    delimiter: int
    record_count: int


class ConfigChanges(TypedDict, total=False):
    """The keywords of `Corpus.replace_config`: attributes of the corpus and of its configs."""

    inputs: list[InputFile | BatchSource]
    language: Language
    shard: Shard | None
    cluster: "str | Client | None"
    shard_by_file: bool
    read_all_columns: bool
    content_hash: str
    threads: int
    memory: int
    limit: int | None
    block_size: int
    track_documents: bool
    read_whole_records: bool
    include_context: bool
    metadata_fields: tuple[MetadataField, ...]


class Corpus:
    """Inputs and the options for reading them. Created by `open_corpus`.

    Attributes:
        inputs: The files and batch sources, in input order.
        resources: The thread, memory and temporary storage limits.
        reader_config: The options of the Rust reader.
        shard: The shard to read; `None` for the complete corpus.
        shard_by_file: Whether shard boundaries must be file boundaries.
        read_all_columns: Whether batch sources also read the columns other than the text fields.
        content_hash: If set, the fingerprint, in place of one computed from paths and times.
        statistics: The read counters of the last job.
    """

    def __init__(
        self,
        inputs: list[InputFile | BatchSource],
        lang: LanguageLike | None,
        options: CorpusOptions,
    ) -> None:
        options = DEFAULT_OPTIONS | options
        limit, checkpoint = options["limit"], options["checkpoint"]
        self.inputs = inputs
        self.resources = ResourceConfig.from_options(
            options["threads"], options["memory"], options["tmp"]
        )
        validate_option(
            self.memory >= _MIN_MEMORY,
            "{0} must be at least 16MB, got {value}",
            parameters=("memory",),
            values={"value": options["memory"] or self.memory},
        )
        self.reader_config = ReaderConfig(
            field=parse_fields(options["field"]),
            encoding=options["encoding"],
            join_wrapped_lines=bool(options["wrapped"]),
            skip_malformed=bool(options["skip_bad"]),
            limit=None if limit is None else parse_size(limit, "limit"),
            wiki_templates=load_wiki_templates(inputs, lang),
            threads=self.threads,
        )
        self.cluster = options["cluster"]
        self.checkpoint = None if checkpoint is None else parse_size(checkpoint, "checkpoint")
        self.shard: Shard | None = None
        self.shard_by_file = self.read_all_columns = False
        self.content_hash: str | None = None
        self.statistics = ReadStatistics()
        self._peeked_cursor: Cursor | None = None
        self._check_input: InputCheck | None = None
        if lang is not None:
            self.language = load_language(lang)

    def __repr__(self) -> str:
        """Return the name of the first input and the count of the others."""
        suffix = f" and {len(self.inputs) - 1} more" if len(self.inputs) > 1 else ""
        return f"<Corpus of {self.inputs[0].name}{suffix}>"

    @property
    def threads(self) -> int:
        """The thread count of a job."""
        return self.resources.threads

    @property
    def memory(self) -> int:
        """The memory budget of a job, in bytes."""
        return self.resources.memory

    @property
    def tmp(self) -> StrPath | None:
        """The parent of a job's temporary directories, if not the default."""
        return self.resources.tmp

    @property
    def paths(self) -> list[Path]:
        """The paths of the input files, which no output may replace."""
        has_stdin = any(
            isinstance(item, InputFile) and not (item.path or item.virtual_file)
            for item in self.inputs
        )
        paths = list(dict.fromkeys(item.path for item in self.inputs if item.path is not None))
        return paths + list_stdin_files() if has_stdin else paths

    @property
    def size(self) -> int | None:
        """The total stored size of the inputs in bytes, if known."""
        sizes = [item.size for item in self.inputs if item.size is not None]
        return sum(sizes) if len(sizes) == len(self.inputs) else None

    @property
    def is_single_pass(self) -> bool:
        """Whether a second pass over any input is impossible or too expensive."""
        return any(map(_is_single_pass, self.inputs))

    @property
    def is_shardable(self) -> bool:
        """Whether other processes can each read a shard."""
        return self.reader_config.limit is None and all(item.is_shardable for item in self.inputs)

    @cached_property
    def language(self) -> Language:
        """The language set by `lang`, or else the detected language of all inputs."""
        has_several_inputs = len(self.inputs) > 1
        detection = find_first_language(self._sample_inputs()) if has_several_inputs else None
        if detection is None:
            if not (sample := self.read_prefix(SAMPLE_BYTES).text).strip():
                # Nothing depends on the language of a corpus with no text.
                return load_language(list_built_in_languages()[0])
            detection = Detection(
                detect_language(tokenize_sample(sample)), "the start of the corpus"
            )
        else:
            log_detected_language(detection.language)
        if has_several_inputs:
            for name, sample in self._sample_inputs():
                check_language(detection, name, sample)
            self._check_input = partial(_check_single_pass_input, detection)
        return detection.language

    def _sample_inputs(self) -> Iterator[tuple[str, bytes]]:
        """Yield the name and a prefix of each input within the limit that can be read again."""
        offset, config = 0, replace(self.reader_config, threads=1, block_size=SAMPLE_BYTES)
        for item in self.inputs:
            if config.limit is not None and offset >= config.limit:
                return
            offset += item.size or 0
            if _is_single_pass(item):
                continue
            for stream in islice(Cursor([item], config, None, False, False).peek_streams(), 1):
                try:
                    sample, *_ = stream.read_prefix(SAMPLE_BYTES, _core.ProgressHandle())
                except InputError:
                    # With `skip_malformed`, an input can consist of malformed records.
                    if not config.skip_malformed:
                        raise
                else:
                    yield get_display_name(item), sample

    def replace_config(self, **changes: Unpack[ConfigChanges]) -> "Corpus":
        """Return a copy with `changes` applied. Raise `TypeError` for an unknown keyword."""
        _reject_unknown_keywords(changes, ConfigChanges)
        corpus, config = copy(self), self.reader_config
        corpus.inputs = changes.get("inputs", self.inputs)
        corpus.shard = changes.get("shard", self.shard)
        corpus.cluster = changes.get("cluster", self.cluster)
        corpus.shard_by_file = changes.get("shard_by_file", self.shard_by_file)
        corpus.read_all_columns = changes.get("read_all_columns", self.read_all_columns)
        corpus.content_hash = changes.get("content_hash", self.content_hash)
        if corpus.shard is not None:
            corpus._peeked_cursor = None
        if "language" in changes:
            corpus.language = changes["language"]
        corpus.resources = replace(
            self.resources,
            threads=changes.get("threads", self.threads),
            memory=changes.get("memory", self.memory),
        )
        corpus.reader_config = replace(
            config,
            threads=corpus.threads,
            limit=changes.get("limit", config.limit),
            block_size=changes.get("block_size", config.block_size),
            track_documents=changes.get("track_documents", config.track_documents),
            read_whole_records=changes.get("read_whole_records", config.read_whole_records),
            include_context=changes.get("include_context", config.include_context),
            metadata_fields=changes.get("metadata_fields", config.metadata_fields),
        )
        for field in changes.get("metadata_fields", ()):
            reject_plain_text(corpus.inputs, field.parameter)
        return corpus

    def open_cursor(self) -> Cursor:
        """Return a new cursor, or the one whose streams `peek_streams` has opened."""
        cursor, self._peeked_cursor = self._peeked_cursor, None
        return cursor or Cursor(
            self.inputs, self.reader_config, self.shard, self.shard_by_file, self.read_all_columns
        )

    def run_task(
        self, label: str, task: Callable[[_core.Stream, _core.ProgressHandle], object]
    ) -> None:
        """Run a Rust job over each stream of the corpus, with a progress bar."""
        for _ in self.iterate_steps(
            label, lambda stream, progress: (task(stream, progress), False)
        ):
            pass

    def iterate_steps(self, label: str, step: Step[T]) -> Iterator[tuple[StreamSegment, T]]:
        """Run a Rust job that returns incremental results, and yield each result."""
        cursor = self.open_cursor()
        yield from cursor.iterate_steps(label, step, self._check_input)
        self.statistics = cursor.statistics
        if self.shard is None:
            self.statistics.report_problems()

    def peek_streams(self) -> Iterator[_core.Stream]:
        """Return the streams of the complete corpus. The next job still reads peeked data."""
        cursor = self.replace_config(shard=None).open_cursor()
        if self.is_single_pass and self.shard is None:
            self._peeked_cursor = cursor
        return cursor.peek_streams()

    def read_prefix(self, size: int) -> InputPrefix:
        """Return at least the first `size` bytes of the complete corpus, without consuming them."""
        prefixes = []
        for stream in self.peek_streams():
            prefixes.append(
                InputPrefix(*run_with_progress("Reading", partial(stream.read_prefix, size)))
            )
            if sum(len(prefix.text) for prefix in prefixes) >= size:
                break
        columns = prefixes[0].columns if prefixes else []
        return InputPrefix(
            b"".join(prefix.text for prefix in prefixes),
            columns,
            any(prefix.has_blank_line for prefix in prefixes),
            prefixes[0].delimiter if prefixes else 0,
            sum(prefix.record_count for prefix in prefixes),
        )

    def serialize_identity(self) -> JsonObject | None:
        """Return the inputs and reader options as JSON; `None` if a change is undetectable."""
        inputs = [item.serialize_identity() for item in self.inputs]
        return None if None in inputs else {"inputs": inputs, **self.reader_config.serialize()}

    def compute_fingerprint(self) -> str | None:
        """Return a hash of the inputs, their absolute paths, the reader options and the shard."""
        if self.content_hash is not None:
            return self.content_hash
        identity = self.serialize_identity()
        absolute_paths = [os.path.abspath(path) for path in self.paths]
        return None if identity is None else hash_json([identity, absolute_paths, self.shard])

    @contextmanager
    def open_rereadable(self) -> Iterator["Corpus"]:
        """Yield this corpus or, if it is single-pass, a temporary copy of its text."""
        if not self.is_single_pass:
            yield self
            return
        language = self.language
        with create_temporary_directory(self.tmp) as directory:
            path = directory / "text.zst"
            path.touch(0o600)
            sink = _core.Sink.open_file(path, self.threads)
            self.run_task(
                "Reading",
                lambda stream, progress: _core.write_text(
                    None, stream, sink, UNLIMITED_BYTES, progress
                ),
            )
            sink.finish()
            corpus = self.replace_config(
                inputs=[*find_files(str(path), "text")], language=language, shard=None, cluster=None
            )
            corpus.reader_config = ReaderConfig(encoding="utf-8", threads=self.threads)
            yield corpus


def _is_single_pass(item: InputFile | BatchSource) -> bool:
    return item.is_single_pass if isinstance(item, BatchSource) else item.size is None


def _check_single_pass_input(
    detection: Detection,
    item: InputFile | BatchSource,
    stream: _core.Stream,
    progress: _core.ProgressHandle,
) -> None:
    if _is_single_pass(item):
        check_language(
            detection, get_display_name(item), stream.read_prefix(SAMPLE_BYTES, progress)[0]
        )


def _reject_unknown_keywords(keywords: Iterable[str], keyword_type: type) -> None:
    if unknown_names := set(keywords) - keyword_type.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown_names)!r}")


def open_corpus(
    source: Source,
    *,
    lang: LanguageLike | None = None,
    shard: ShardLike | None = None,
    **options: Unpack[CorpusOptions],
) -> Corpus:
    """Validate a source and its reader options. A `Corpus` source keeps its existing options."""
    _reject_unknown_keywords(options, CorpusOptions)
    if isinstance(source, Corpus):
        corpus = source if lang is None else source.replace_config(language=load_language(lang))
    else:
        input_format = options.get("input_format")
        validate_option(
            input_format in (None, *FORMATS),
            "{0} must be one of {formats}, got {value!r}",
            parameters=("input_format",),
            values={"formats": ", ".join(FORMATS), "value": input_format},
        )
        corpus = Corpus(list(_find_inputs(source, input_format, options.get("tmp"))), lang, options)
        validate_option(bool(corpus.inputs), "the list of inputs is empty; pass at least one file")
        has_only_files = all(isinstance(item, InputFile) for item in corpus.inputs)
        if has_only_files and corpus.reader_config.field != ReaderConfig.field:
            reject_plain_text(corpus.inputs, "field")
    if shard is not None or corpus.cluster is not None:
        validate_option(
            corpus.is_shardable,
            "{0} requires regular files or a hub dataset, and no {1}",
            parameters=("cluster" if shard is None else "shard", "limit"),
        )
    return (
        corpus if shard is None else corpus.replace_config(shard=parse_shard(shard), cluster=None)
    )


def _find_inputs(
    source: Any, input_format: str | None, tmp: StrPath | None
) -> Iterator[InputFile | BatchSource]:
    if isinstance(source, BatchSource):
        yield source
    elif isinstance(source, str | os.PathLike):
        name = os.fspath(source)
        if "\n" in name or len(name) > 4096:
            raise OptionError(
                "a str is a path; to pass text itself, wrap it in corpuskit.texts(...)"
            )
        yield from find_path_inputs(name, input_format, tmp)
    elif is_instance(source, "polars", "Series"):
        yield SeriesSource(source)
    elif is_instance(source, "datasets", "Dataset", "IterableDataset"):
        yield DatasetSource(source)
    elif is_instance(source, "datasets", "DatasetDict", "IterableDatasetDict"):
        raise OptionError(f"select one split of the dataset: {', '.join(source)}")
    elif (
        isinstance(source, Iterable)
        and not isinstance(source, Mapping | bytes)
        and not hasattr(source, "columns")
        and not hasattr(source, "read")
    ):
        for item in source:
            yield from _find_inputs(item, input_format, tmp)
    else:
        raise OptionError(
            f"unsupported source type {type(source).__name__}; expected a path, a list of paths, "
            "hub(...), texts(...), a Polars series or a dataset"
        )
