"""Flips the gendered words of a corpus."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import ClassVar, Unpack, overload

from corpuskit import _core
from corpuskit.errors import InputError, validate_option
from corpuskit.execution.job import STDOUT, MergeConfig
from corpuskit.execution.shard_output import ShardOutput, list_shard_files
from corpuskit.execution.shards import run_single_shard
from corpuskit.execution.text_output import (
    Concatenate,
    Destination,
    is_directory_output,
    merge_text_shards,
    open_sink,
    replace_format_suffix,
    write_directory,
    write_file,
)
from corpuskit.flipping import report as flip_report
from corpuskit.flipping.config import FlipConfig, Gender, Scope
from corpuskit.flipping.flipper import Flipper
from corpuskit.flipping.pairs import PairsLike, WordsLike, load_excluded_words
from corpuskit.flipping.report import CountRow, PairCount, ShardSummary
from corpuskit.io.readers.batch_sources import BATCH_BYTES
from corpuskit.io.readers.corpus import Corpus, Source, open_corpus
from corpuskit.io.readers.inputs import BatchSource, InputFile, get_compression_suffix, infer_format
from corpuskit.io.readers.options import CorpusOptions, ShardLike
from corpuskit.runtime.progress import log_info, run_with_progress
from corpuskit.storage.atomic import validate_output_path
from corpuskit.storage.paths import StrPath
from corpuskit.storage.serialization import JsonObject
from corpuskit.text.language import LanguageLike

_OUTPUT_FORMATS = {"": "text", "wiki": "text"}
_DOCUMENT_SAMPLE_BYTES = 4 << 20
_MAX_PREVIEW_BUFFER_BYTES = 64 << 20


class FlipOptions(CorpusOptions, total=False):
    """The keywords of `flip`."""

    lang: LanguageLike | None
    p: float | None
    seed: int
    pairs: PairsLike | None
    names: bool
    scope: Scope | None
    to: Gender | None
    exclude: WordsLike | None
    skip_named: bool
    augment: bool
    mark: str | None
    stats: StrPath | None
    preview: bool
    shard: ShardLike | None


@dataclass(frozen=True, kw_only=True)
class FlipJob:
    """Flips a corpus, optionally keeping the originals and marking the changed records."""

    name: ClassVar[str] = "flip"
    merge_parameters: ClassVar[tuple[str, ...]] = ("stats",)
    flipper: Flipper
    augment: bool
    marker_field: str | None
    is_parquet: bool

    def serialize_config(self) -> JsonObject:
        """Return the values that determine the output."""
        return {
            **self.flipper.settings,
            "augment": self.augment,
            "mark": self.marker_field,
            "parquet": self.is_parquet,
        }

    @classmethod
    def reduce_shards(cls, shards: Sequence[ShardOutput], config: MergeConfig) -> None:
        """Concatenate the shard outputs, and report the sum of their counts."""
        _validate_stats_path(config.stats, config.output, list_shard_files(shards))
        merge_text_shards(
            shards, config, _get_concatenator(bool(shards[0].settings.get("parquet")))
        )
        _report_counts([shard.summary for shard in shards], config.stats)

    def create_engine(self, corpus: Corpus) -> _core.FlipJob:
        """Create the Rust job."""
        return _core.FlipJob(
            self.flipper.core, self.augment, self.marker_field, len(corpus.inputs), corpus.threads
        )

    def map_shard(self, corpus: Corpus, destination: Destination) -> ShardSummary:
        """Write each input in its input format, and return the counts of each word."""
        engine = self.create_engine(corpus)
        if corpus.read_all_columns:
            from corpuskit.execution.row_output import write_flipped_rows

            write_flipped_rows(
                engine, corpus, destination, self.marker_field, is_parquet=self.is_parquet
            )
        else:
            with open_sink(destination, corpus.threads) as sink:
                corpus.run_task(
                    "Flipping", lambda stream, progress: engine.write_output(stream, sink, progress)
                )
        record_count, word_count = self.flipper.core.count_skipped(engine.get_statistics())
        return ShardSummary(
            counts=self._list_counts(engine),
            skipped_record_count=record_count,
            excluded_word_count=word_count,
        )

    def _list_counts(self, engine: _core.FlipJob) -> list[CountRow]:
        counts = self.flipper.core.list_counts(engine.get_statistics())
        if not self.augment:
            return list(counts)
        uncopied_counts: Counter[tuple[str, str, bool]] = Counter()
        for word, replacement, is_male, mention_count, _ in self.flipper.core.list_counts(
            engine.get_uncopied_statistics()
        ):
            uncopied_counts[word, replacement, is_male] += mention_count
        # Several rows can have one key; its uncopied mentions are subtracted once.
        return [(*row, row[3] - uncopied_counts.pop(row[:3], 0)) for row in counts]

    def iterate_texts(self, corpus: Corpus) -> Iterator[str]:
        """Yield each flipped line or record."""
        engine = self.create_engine(corpus)
        for _, texts in corpus.iterate_steps(
            "Flipping", lambda stream, progress: engine.read_texts(stream, BATCH_BYTES, progress)
        ):
            yield from texts.to_strings()

    def iterate_changes(self, corpus: Corpus) -> Iterator[tuple[str, str]]:
        """Yield each changed span of text as `(original, flipped)`."""
        engine = self.create_engine(corpus)
        for _, texts in corpus.iterate_steps(
            "Flipping", lambda stream, progress: engine.read_changes(stream, 1, progress)
        ):
            strings = texts.to_strings()
            yield from zip(strings[::2], strings[1::2], strict=True)

    def peek_changes(self, corpus: Corpus) -> Iterator[tuple[str, str]]:
        """Yield the changes in a prefix of `corpus`, which stays buffered for the next job."""
        engine, buffered_bytes = self.create_engine(corpus), 0

        def peek_block(
            stream: _core.Stream, index: int, _: _core.ProgressHandle
        ) -> tuple[_core.TextColumn, int] | None:
            return engine.peek_changes(stream, index)

        for stream in corpus.peek_streams():
            for index in count():
                if (
                    block := run_with_progress("Reading", partial(peek_block, stream, index))
                ) is None:
                    break
                strings = block[0].to_strings()
                yield from zip(strings[::2], strings[1::2], strict=True)
                if (buffered_bytes := buffered_bytes + block[1]) >= _MAX_PREVIEW_BUFFER_BYTES:
                    return


@overload
def flip(source: Source, output: None = None, **options: Unpack[FlipOptions]) -> Iterator[str]: ...
@overload
def flip(source: Source, output: StrPath, **options: Unpack[FlipOptions]) -> list[PairCount]: ...
def flip(
    source: Source,
    output: StrPath | None = None,
    *,
    lang: LanguageLike | None = None,
    p: float | None = None,
    seed: int = FlipConfig.seed,
    pairs: PairsLike | None = None,
    names: bool = FlipConfig.swap_names,
    scope: Scope | None = None,
    to: Gender | None = None,
    exclude: WordsLike | None = None,
    skip_named: bool = FlipConfig.skip_named,
    augment: bool = False,
    mark: str | None = None,
    stats: StrPath | None = None,
    preview: bool = False,
    shard: ShardLike | None = None,
    **options: Unpack[CorpusOptions],
) -> Iterator[str] | list[PairCount]:
    """Flip the gendered words of a corpus, and preserve all other bytes.

    The result depends only on the text and the seed, never on threads, shards or compression.

    Args:
        source: The corpus.
        output: A file, a directory (one file per input) or `"-"` (stdout), in the input format.
            Datasets are written as JSON Lines (or Parquet, by suffix), and dumps as plain text.
        lang: A language code or directory; detected by default.
        p: The probability of a flip: 0.5 by default, or 1 with `augment`.
        seed: The seed of the random decisions.
        pairs: The name of a built-in list (`"paper"`), a file, or `(male, female)` pairs.
        names: Also swap first names.
        scope: The unit of one random decision: a `"record"`, a `"word"`, a `"line"` or a
            `"document"`. The default is `"record"`, or `"word"` with `pairs="paper"`. In plain
            text, a record ends at a blank line or at a line break that ends a sentence.
        to: Flip only to this gender.
        exclude: Words to leave unchanged, in all their forms: a list, a comma-delimited string or
            a file.
        skip_named: Leave a record unchanged if it names a person.
        augment: Keep each original, and add its flipped copy if that differs.
        mark: The name of a new Boolean field that is true in changed records.
        stats: Save the counts of each pair to this table.
        preview: Print the first changes. If the output is stdout, print nothing else.
        shard: Process only this shard, such as `"0/8"`, for `merge`.
        **options: See `CorpusOptions`.

    Returns:
        The counts of each pair or, with no `output`, an iterator over the flipped lines or records.
    """
    default_probability = 1.0 if augment else FlipConfig.probability
    config = FlipConfig(
        probability=default_probability if p is None else p,
        seed=seed,
        swap_names=names,
        scope=scope,
        target_gender=to,
        excluded_words=load_excluded_words(exclude),
        skip_named=skip_named,
    )
    corpus = open_corpus(source, lang=lang, shard=shard, **options)
    validate_option(
        not corpus.reader_config.join_wrapped_lines,
        "flip preserves all line breaks and does not support {0}",
        parameters=("wrapped",),
    )
    validate_option(
        output is not None or not (mark or stats or shard),
        "mark, stats and shard require an output",
    )
    is_preview_only = preview and output in (None, STDOUT)
    output_format = (
        "text"
        if output is None or is_preview_only
        else _resolve_output_format(corpus, output, mark)
    )
    corpus = corpus.replace_config(
        include_context=True,
        track_documents=scope == "document",
        read_whole_records=augment or skip_named or preview or output is None,
        read_all_columns=output_format != "text" and isinstance(corpus.inputs[0], BatchSource),
    )
    _validate_stats_path(stats, output, corpus.paths)
    if list_paths := [path for path in (pairs, exclude) if isinstance(path, str | os.PathLike)]:
        for path in {output, stats} - {STDOUT}:
            if path is not None and not os.path.isdir(path):
                validate_output_path(path, list_paths)
    flipper = Flipper.from_config(corpus.language, config, pairs)
    if scope == "document":
        _validate_documents(corpus)
    job = FlipJob(
        flipper=flipper, augment=augment, marker_field=mark, is_parquet=output_format == "parquet"
    )
    if preview:
        must_buffer = corpus.is_single_pass and output != STDOUT
        changes = job.peek_changes(corpus) if must_buffer else job.iterate_changes(corpus)
        if not flip_report.show_preview(changes):
            extent = f" in the first {_MAX_PREVIEW_BUFFER_BYTES >> 20} MiB" if must_buffer else ""
            log_info(f"Nothing would change{extent}.")
    if output is None:
        return job.iterate_texts(corpus)
    return [] if is_preview_only else _report_counts(_write_output(job, corpus, output), stats)


def _write_output(job: FlipJob, corpus: Corpus, output: StrPath) -> list[ShardSummary]:
    if corpus.shard is not None:
        return [run_single_shard(job, corpus, output).summary]
    if is_directory_output(output, corpus):
        suffixes = {"wiki": ".txt", "rows": ".jsonl"}
        names = [
            replace_format_suffix(item.name, suffixes[item.format])
            if item.format in suffixes
            else item.name
            for item in corpus.inputs
        ]
        return write_directory(job, corpus, output, names)
    return write_file(job, corpus, output, _get_concatenator(job.is_parquet))


def _get_concatenator(is_parquet: bool) -> Concatenate | None:
    if not is_parquet:
        return None
    from corpuskit.execution.row_output import concatenate_parquet

    return concatenate_parquet


def _validate_stats_path(stats: StrPath | None, output: StrPath | None, inputs: list[Path]) -> None:
    """Reject a `stats` path that is not writable, or would replace an input or the output."""
    if stats is not None:
        from corpuskit.storage.tables import validate_table_path

        validate_table_path(stats, inputs)
        validate_option(
            os.path.realpath(stats) != os.path.realpath(output or ""),
            "{0} and {1} are the same file",
            parameters=("stats", "output"),
        )


def _report_counts(summaries: list[ShardSummary], stats: StrPath | None) -> list[PairCount]:
    """Log the total counts of the shards, and save the counts of each pair to `stats`."""
    total = flip_report.merge_summaries(summaries)
    counts = total["counts"]
    if stats is not None:
        from corpuskit.storage.tables import save_table

        save_table(flip_report.create_table(counts), stats)
    log_info(flip_report.format_summary(counts) + flip_report.format_skipped_counts(total))
    return flip_report.sum_by_pair(counts)


def _resolve_output_format(corpus: Corpus, output: StrPath, mark: str | None) -> str:
    """Return the output format, after validating that `output` supports it."""
    input_formats = {_OUTPUT_FORMATS.get(item.format, item.format) for item in corpus.inputs}
    is_per_input = corpus.shard is None and is_directory_output(output, corpus)
    validate_option(
        mark is None or "text" not in input_formats,
        "{0} requires records with fields: JSON Lines, CSV, Parquet or a dataset",
        parameters=("mark",),
    )
    has_tables = bool(input_formats & {"parquet", "rows"})
    if len(input_formats) > 1 and (not is_per_input or has_tables):
        remedy = "flip each format separately" if has_tables else "write to a directory"
        raise InputError(f"the inputs mix {' and '.join(sorted(input_formats))}; {remedy}")
    output_format, suffix_format = (
        min(input_formats),
        "" if is_per_input else infer_format(os.fspath(output)),
    )
    if output_format == "rows":
        output_format = "parquet" if suffix_format == "parquet" else "jsonl"
    if output_format == "parquet":
        validate_option(
            output != STDOUT, "Parquet cannot be written to stdout; write a .parquet file"
        )
        validate_option(
            is_per_input or not get_compression_suffix(Path(output)),
            "Parquet is compressed internally; write a .parquet file",
        )
    validate_option(
        suffix_format in ("", output_format),
        f"output {output} has format {suffix_format}; expected the input format {output_format}",
    )
    suffixes = Path(os.fspath(output).lower()).suffixes
    if suffix_format == "jsonl" and {".jsonl", ".ndjson"}.intersection(suffixes):
        validate_option(
            isinstance(corpus.inputs[0], BatchSource) or not corpus.read_prefix(1).delimiter,
            f"output {output} has format JSON Lines; expected .json, for the input's JSON array",
        )
    if output_format in ("csv", "tsv") and not is_per_input and len(corpus.inputs) > 1:
        validate_option(
            not corpus.is_single_pass,
            "tables from a pipe cannot be concatenated; write to a directory",
        )
        prefixes = (corpus.replace_config(inputs=[item]).read_prefix(1) for item in corpus.inputs)
        if len({(prefix.delimiter, *prefix.columns) for prefix in prefixes}) > 1:
            raise InputError(
                "the tables differ in their columns or delimiters; write to a directory"
            )
    return output_format


def _validate_documents(corpus: Corpus) -> None:
    if not any(
        isinstance(item, InputFile) and item.format in ("", "text") for item in corpus.inputs
    ):
        return
    prefix = corpus.read_prefix(_DOCUMENT_SAMPLE_BYTES)
    if prefix.text.strip() and not prefix.has_blank_line:
        raise InputError(
            "{0} document requires blank lines between the documents of plain text, but the input "
            "has none; use {0} line",
            parameters=("scope",),
        )
