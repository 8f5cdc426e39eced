"""Counts the vocabulary of a corpus."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Self, Unpack, overload

from corpuskit import _core
from corpuskit.corpus.config import VOCABULARY_MIN_COUNT
from corpuskit.corpus.counting import CountTask, merge_counts
from corpuskit.errors import validate_integer, validate_option
from corpuskit.execution.job import MAX_COUNT, MergeConfig
from corpuskit.execution.shard_output import ShardOutput, list_shard_files
from corpuskit.execution.shards import run_single_shard
from corpuskit.execution.text_output import open_output, open_sink
from corpuskit.io.readers.corpus import Corpus, Source, open_corpus
from corpuskit.io.readers.inputs import infer_format
from corpuskit.io.readers.options import CorpusOptions, ShardLike
from corpuskit.runtime.forking import validate_fork_safety
from corpuskit.runtime.progress import log_info, run_with_progress
from corpuskit.runtime.resources import ResourceConfig
from corpuskit.storage.formulas import escape_formula_lines
from corpuskit.storage.paths import StrPath
from corpuskit.storage.serialization import JsonObject
from corpuskit.storage.temporary import create_temporary_directory
from corpuskit.text.language import LanguageLike
from corpuskit.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    import polars as pl

_BLOCK_BYTES = 1 << 20


@dataclass(frozen=True)
class VocabularyLimits:
    """The minimum count of a word, and the maximum vocabulary size."""

    min_count: int = VOCABULARY_MIN_COUNT
    top: int | None = None

    def __post_init__(self) -> None:
        """Validate the limits."""
        validate_integer("min_count", self.min_count, minimum=0, maximum=MAX_COUNT)
        if self.top is not None:
            validate_integer("top", self.top, minimum=1, maximum=MAX_COUNT)

    def serialize(self) -> JsonObject:
        """Return the limits as shard metadata stores them."""
        return {"min_count": self.min_count, "top": self.top}

    @classmethod
    def from_shards(cls, shards: Sequence[ShardOutput], config: MergeConfig) -> Self:
        """Return the limits that `shards` store, with the overrides in `config`."""
        settings = shards[0].settings
        return cls(
            settings.get("min_count", cls.min_count)
            if config.min_count is None
            else config.min_count,
            settings.get("top") if config.top is None else config.top,
        )

    def write_words(
        self, count_job: _core.CountJob, sink: _core.Sink, memory: int
    ) -> tuple[int, int]:
        """Write the words within the limits, and return the unfiltered type and token counts."""
        return run_with_progress(
            "Ranking",
            partial(count_job.write_by_frequency, self.min_count, self.top, memory // 8, sink),
        )

    def create_table(self, count_job: _core.CountJob, memory: int) -> "pl.DataFrame":
        """Return the words within the limits as a table with the columns `word` and `count`."""
        import polars as pl

        self.write_words(count_job, sink := _core.Sink.open_memory(), memory)
        # The header prevents detection of a byte order mark or magic bytes in the first word.
        schema = {"word": pl.String, "count": pl.Int64}
        return pl.read_csv(
            b"word\tcount\n" + sink.take_bytes(), separator="\t", quote_char=None, schema=schema
        )

    def list_words(
        self, count_job: _core.CountJob, memory: int
    ) -> tuple[list[str], list[int], int]:
        """Return the words within the limits, their counts and the unfiltered token count."""
        _, token_count = self.write_words(count_job, sink := _core.Sink.open_memory(), memory)
        cells = sink.take_bytes().decode().replace("\t", "\n").split("\n")
        return cells[:-1:2], list(map(int, cells[1::2])), token_count

    def save_words(
        self,
        count_job: _core.CountJob,
        path: Path | None,
        resources: ResourceConfig,
        *,
        pretokenized: bool,
    ) -> None:
        """Write the words within the limits to a file or stdout. Escape formulas in a TSV file."""
        memory = resources.memory
        with open_sink(path, resources.threads) as sink:
            # Other words start with a letter or a digit.
            if pretokenized and path is not None and infer_format(path.name) == "tsv":
                word_count, token_count = self._write_escaped(count_job, sink, memory, path.parent)
            else:
                word_count, token_count = self.write_words(count_job, sink, memory)
        log_info(f"{token_count:,} words, {word_count:,} distinct")

    def _write_escaped(
        self, count_job: _core.CountJob, sink: _core.Sink, memory: int, parent_directory: Path
    ) -> tuple[int, int]:
        with create_temporary_directory(parent_directory) as directory:
            path = directory / "vocabulary"
            with open_sink(path, 1) as unescaped_sink:
                totals = self.write_words(count_job, unescaped_sink, memory)
            with path.open("rb") as file:
                while lines := file.read(_BLOCK_BYTES) + file.readline():
                    sink.write_bytes(escape_formula_lines(lines), 0)
        return totals


@dataclass(frozen=True)
class VocabularyJob:
    """Counts all words of each shard. The limits are applied in the reduce step."""

    name: ClassVar[str] = "vocab"
    merge_parameters: ClassVar[tuple[str, ...]] = ("min_count", "top")
    count_task: CountTask
    limits: VocabularyLimits

    def serialize_config(self) -> JsonObject:
        """Return the tokenizer settings and the limits."""
        return self.count_task.serialize_config() | self.limits.serialize()

    def map_shard(self, corpus: Corpus, output_path: Path) -> dict[str, int]:
        """Write the counts of one shard."""
        return self.count_task.map_shard(corpus, output_path)

    @classmethod
    def reduce_shards(
        cls, shards: Sequence[ShardOutput], config: MergeConfig
    ) -> "pl.DataFrame | None":
        """Sum the counts, and write them or, with no output, return them."""
        limits, resources = VocabularyLimits.from_shards(shards, config), config.resources
        if config.output is None:
            validate_fork_safety()
            return limits.create_table(merge_counts(shards, resources.tmp), resources.memory)
        _validate_vocabulary_path(config.output)
        with open_output(config.output, list_shard_files(shards)) as path:
            count_job, settings = merge_counts(shards, resources.tmp), shards[0].settings
            limits.save_words(count_job, path, resources, pretokenized=settings["pretokenized"])
        return None


def _validate_vocabulary_path(output: StrPath) -> None:
    validate_option(
        infer_format(str(output)) in ("", "tsv"),
        "a vocabulary has lines of word<TAB>count; {0} must be a .txt or .tsv file, got {path}",
        parameters=("output",),
        values={"path": output},
    )


@overload
def count_vocab(
    source: Source,
    output: None = None,
    *,
    lang: LanguageLike | None = None,
    min_count: int = ...,
    top: int | None = None,
    keep_case: bool = False,
    pretokenized: bool = False,
    **options: Unpack[CorpusOptions],
) -> "pl.DataFrame": ...
@overload
def count_vocab(
    source: Source,
    output: StrPath,
    *,
    lang: LanguageLike | None = None,
    min_count: int = ...,
    top: int | None = None,
    keep_case: bool = False,
    pretokenized: bool = False,
    shard: ShardLike | None = None,
    **options: Unpack[CorpusOptions],
) -> None: ...
def count_vocab(
    source: Source,
    output: StrPath | None = None,
    *,
    lang: LanguageLike | None = None,
    min_count: int = VocabularyLimits.min_count,
    top: int | None = None,
    keep_case: bool = False,
    pretokenized: bool = False,
    shard: ShardLike | None = None,
    **options: Unpack[CorpusOptions],
) -> "pl.DataFrame | None":
    """Count all words of a corpus exactly, sorted by descending count and then in byte order.

    Args:
        source: The corpus.
        output: A file for lines of `word<TAB>count`, or `"-"` for stdout. The vocabulary then need
            not fit in memory.
        lang: A language code or directory; detected by default.
        min_count: Exclude words whose count is below `min_count`.
        top: Keep only the `top` most frequent words.
        keep_case: Do not convert words to lowercase.
        pretokenized: Split at ASCII whitespace, and do not normalize the words.
        shard: Process only this shard, such as `"0/8"`, for `merge`, which applies the limits.
        **options: See `CorpusOptions`.

    Returns:
        With no `output`, a table `word count`.
    """
    limits = VocabularyLimits(min_count, top)
    corpus = open_corpus(source, lang=lang, shard=shard, **options)
    task = CountTask(Tokenizer(None if pretokenized else corpus.language, keep_case, pretokenized))
    if shard is not None:
        run_single_shard(VocabularyJob(task, limits), corpus, output)
    elif output is None:
        validate_fork_safety()
        with task.open_counts(corpus) as count_job:
            return limits.create_table(count_job, corpus.memory)
    else:
        _validate_vocabulary_path(output)
        with (
            open_output(output, corpus.paths) as path,
            task.open_counts(corpus, output) as count_job,
        ):
            limits.save_words(count_job, path, corpus.resources, pretokenized=pretokenized)
    return None
