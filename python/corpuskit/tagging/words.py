"""`tag`: assigns a lemma and a part of speech to each word of a corpus or a list."""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Unpack

import polars as pl

from corpuskit.corpus.sample import SamplingTask, SentenceSample, merge_samples, sample_sentences
from corpuskit.corpus.vocab import VocabularyLimits
from corpuskit.errors import InputError, OptionError, validate_option
from corpuskit.execution.job import MergeConfig, write_merged_table
from corpuskit.execution.shard_output import ShardOutput
from corpuskit.execution.shards import run_single_shard
from corpuskit.io.readers.batch_sources import texts
from corpuskit.io.readers.corpus import Corpus, Source, open_corpus
from corpuskit.io.readers.options import DEFAULT_OPTIONS, CorpusOptions, ShardLike
from corpuskit.runtime.forking import validate_fork_safety
from corpuskit.runtime.progress import log_info
from corpuskit.runtime.resources import ResourceConfig
from corpuskit.storage.lists import read_rows
from corpuskit.storage.paths import StrPath, list_stdin_files
from corpuskit.storage.serialization import JsonObject
from corpuskit.storage.tables import save_table, validate_table_path
from corpuskit.storage.temporary import create_temporary_directory
from corpuskit.tagging.array_tagger import count_lexicon_tags
from corpuskit.tagging.config import TaggingConfig
from corpuskit.tagging.lemmas import LEMMA_TABLE_FILE, correct_lemmas
from corpuskit.tagging.models import Model, find_model
from corpuskit.tagging.tag_counts import PipelineConfig, select_most_frequent_tags
from corpuskit.tagging.workers import count_tags
from corpuskit.text.language import LanguageLike, detect_language, load_language
from corpuskit.text.tokenizer import Tokenizer

_SCHEMA = {"word": pl.String, "lemma": pl.String, "pos": pl.String, "count": pl.Int64}
_DETECTION_WORD_COUNT = 300
_COUNT_PATTERN = re.compile(r"[0-9]{1,18}")


def tag(
    source: Source,
    output: StrPath | None = None,
    *,
    lang: LanguageLike | None = None,
    model: StrPath | Model | None = None,
    word_list: bool = False,
    per_word: int = TaggingConfig.sentences_per_word,
    min_count: int = TaggingConfig.min_count,
    top: int | None = TaggingConfig.max_words,
    keep_case: bool = TaggingConfig.keep_case,
    shard: ShardLike | None = None,
    **options: Unpack[CorpusOptions],
) -> pl.DataFrame:
    """Return the most frequent lemma and part of speech of each word of a corpus.

    Only a sample of the sentences is tagged, so the tagging time depends on the vocabulary size.

    Args:
        source: The corpus; with `word_list`, files with one word per line, or written by `vocab`.
        output: Also save the table at this path.
        lang: The language; by default detected.
        model: A spaCy pipeline: a directory, a wheel, an installed package or a name on the
            Hugging Face Hub. By default, the language's built-in pipeline.
        word_list: Tag each listed word without context, as Altinok (2024) does.
            The options that read or sample a corpus are then rejected.
        per_word: Tag each word in at least `per_word` sentences, or in all that contain it.
        min_count: Exclude words whose count is below `min_count`.
        top: Tag only the `top` most frequent words of a corpus; `None` or 0 for all.
        keep_case: Distinguish words by case, and preserve the case of lemmas.
        shard: Sample only this shard, such as `"0/8"`, into `output`; `merge` tags the samples.
        **options: How to read the corpus; see `CorpusOptions`.

    Returns:
        `word lemma pos count`, by decreasing count or in the list's order. `pos` is a Universal
        tag, and `count` is the word's count in the entire corpus.
    """
    config = TaggingConfig(
        sentences_per_word=per_word, min_count=min_count, max_words=top, keep_case=keep_case
    )
    validate_fork_safety()
    model_paths = [] if model is None else [model.directory if isinstance(model, Model) else model]
    if word_list:
        _reject_corpus_options(config, shard, options)
        paths = _list_input_paths(source)
        inputs = [*paths, *(list_stdin_files() if "-" in paths else ()), *model_paths]
        validate_table_path(output, inputs)
        word_counts = {
            word: count for path in paths for word, count in _read_word_list(path).items()
        }
        words = [word for word, count in word_counts.items() if count is None or count >= min_count]
        threads, memory = options.get("threads"), options.get("memory")
        tags = tag_words(
            words, lang=lang, model=model, keep_case=keep_case, threads=threads, memory=memory
        )
        tags = tags.with_columns(
            count=pl.Series([word_counts[word] for word in words], dtype=pl.Int64)
        )
    else:
        corpus = open_corpus(source, lang=lang, shard=shard, **options)
        inputs = [*corpus.paths, *model_paths]
        if shard is None:
            validate_table_path(output, inputs)
        tagger = find_model(model, corpus.language)
        max_words = config.max_words or None
        if shard is not None:
            model_name = os.path.abspath(tagger.name) if Path(tagger.name).exists() else tagger.name
            tokenizer = Tokenizer(corpus.language, config.keep_case)
            limits = VocabularyLimits(config.min_count, max_words)
            task = SamplingTask(tokenizer, config.sentences_per_word, limits)
            run_single_shard(TagJob(task, model_name if model else None), corpus, output)
            return pl.DataFrame(schema=_SCHEMA)
        sample = sample_sentences(
            corpus, per_word=per_word, min_count=min_count, top=max_words, keep_case=keep_case
        )
        if len(sample.words) == max_words:
            template = "Only the {count:,} most frequent words are tagged; set {0} to 0 to tag all"
            log_info(template, parameters=("top",), values={"count": max_words})
        tags = tag_sample(sample, tagger, corpus, keep_case=config.keep_case)
    if output is not None:
        save_table(tags, output, inputs)
    return tags


@dataclass(frozen=True)
class TagJob:
    """Samples sentences in each shard, and tags the merged sample.

    `model_name` is `None` for the language's default pipeline.
    """

    name: ClassVar[str] = SamplingTask.name
    merge_parameters: ClassVar[tuple[str, ...]] = ("min_count", "top")
    task: SamplingTask
    model_name: str | None

    def serialize_config(self) -> JsonObject:
        """Return the sampling options and the pipeline's name."""
        return self.task.serialize_config() | {"model": self.model_name}

    def map_shard(self, corpus: Corpus, output_path: Path) -> dict[str, int]:
        """Write the word counts and the sentence sample of one shard."""
        return self.task.map_shard(corpus, output_path)

    @classmethod
    def reduce_shards(cls, shards: Sequence[ShardOutput], config: MergeConfig) -> pl.DataFrame:
        """Merge the samples and tag them."""

        def compute_table() -> pl.DataFrame:
            settings, resources = shards[0].settings, config.resources
            threads, memory, tmp = resources.threads, resources.memory, resources.tmp
            corpus = open_corpus(
                texts([]), lang=settings["lang"], threads=threads, memory=memory, tmp=tmp
            )
            model = find_model(settings["model"], corpus.language)
            sample = merge_samples(shards, corpus, VocabularyLimits.from_shards(shards, config))
            return tag_sample(sample, model, corpus, keep_case=settings["keep_case"])

        return write_merged_table(shards, config, compute_table)


def tag_sample(
    sample: SentenceSample, model: Model, corpus: Corpus, *, keep_case: bool
) -> pl.DataFrame:
    """Tag the sentences of `sample`, with the language and the resources of `corpus`."""
    log_info(f"Tagging {len(sample.words):,} words in {len(sample.sentences):,} sentences")
    config = PipelineConfig(model=model, language=corpus.language, keep_case=keep_case)
    return _tag_sentences(sample.sentences, sample.words, sample.counts, config, corpus.resources)


def tag_words(
    words: Iterable[str],
    *,
    lang: LanguageLike | None = None,
    model: StrPath | Model | None = None,
    keep_case: bool = False,
    threads: int | None = None,
    memory: int | str | None = None,
) -> pl.DataFrame:
    """Tag words without context, which is less accurate. Returns `word lemma pos count`.

    `count` is null. Each word keeps its spelling. Its lemma is lowercase unless `keep_case` is set.
    """
    if isinstance(words, str | bytes | os.PathLike):
        raise OptionError(
            "{0} must be a list of words, got the single value {value!r}; "
            "wrap a word in a list, or pass a file to tag(word_list=True)",
            parameters=("words",),
            values={"value": words},
        )
    validate_fork_safety()
    words = list(dict.fromkeys(words))
    for word in words:
        if not isinstance(word, str):
            raise OptionError(
                "{0} must contain only strings, got {value!r}",
                parameters=("words",),
                values={"value": word},
            )
    language = (
        detect_language(words[:_DETECTION_WORD_COUNT]) if lang is None else load_language(lang)
    )
    resources = ResourceConfig.from_options(threads=threads, memory=memory)
    config = PipelineConfig(
        model=find_model(model, language),
        language=language,
        keep_case=keep_case,
        is_single_word=True,
    )
    nonblank_words = [word for word in words if word.strip()]
    return _tag_sentences(nonblank_words, words, [None] * len(words), config, resources)


def _tag_sentences(
    sentences: Sequence[str],
    words: Sequence[str],
    counts: Sequence[int | None],
    config: PipelineConfig,
    resources: ResourceConfig,
) -> pl.DataFrame:
    """Tag `sentences`, and return the table of `tag` for `words`."""
    if config.model.has_lexicon():
        tag_counts = count_lexicon_tags(sentences, set(words), config, resources)
    else:
        tag_counts = count_tags(sentences, config, resources)
    lemmas, tags = select_most_frequent_tags(tag_counts, words)
    frame = pl.DataFrame([words, lemmas, tags, counts], schema=_SCHEMA, orient="col")
    if (table_path := config.model.directory / LEMMA_TABLE_FILE).exists():
        return correct_lemmas(frame, pl.scan_parquet(table_path, glob=False), config.language)
    return frame


def _reject_corpus_options(
    config: TaggingConfig, shard: ShardLike | None, options: CorpusOptions
) -> None:
    """Raise for an option that has no effect on a word list, unless it has its default value."""
    for parameter in options.keys() - DEFAULT_OPTIONS.keys():
        raise TypeError(f"unexpected keyword argument {parameter!r}")
    is_default = {
        "shard": shard is None,
        "per_word": config.sentences_per_word == TaggingConfig.sentences_per_word,
        "top": config.max_words in (None, 0, TaggingConfig.max_words),
        **{
            parameter: value == DEFAULT_OPTIONS.get(parameter)
            for parameter, value in options.items()
        },
    }
    for parameter in is_default:
        if parameter not in ("threads", "memory") and not is_default[parameter]:
            remedy = "; save the list as UTF-8" if parameter == "encoding" else ""
            raise OptionError(
                "{0} applies to a corpus and cannot be combined with {1}{remedy}",
                parameters=(parameter, "word_list"),
                values={"remedy": remedy},
            )


def _list_input_paths(source: Source) -> list[StrPath]:
    sources = source if isinstance(source, list | tuple) else [source]
    paths = [
        source_entry for source_entry in sources if isinstance(source_entry, str | os.PathLike)
    ]
    template = "{0} requires file paths; to tag a list of strings, call tag_words"
    validate_option(0 < len(paths) == len(sources), template, parameters=("word_list",))
    return paths


def _read_word_list(path: StrPath) -> dict[str, int | None]:
    """Map each word of the list at `path` to its count, or to `None` if it has none."""
    if path == "-":
        with create_temporary_directory() as directory:
            with (directory / "stdin").open("wb") as stdin_copy:
                shutil.copyfileobj(sys.stdin.buffer, stdin_copy)
            return _read_word_list(directory / "stdin")
    word_counts: dict[str, int | None] = {}
    for row_index, (line_number, cells) in enumerate(read_rows(path, is_vocabulary=True)):
        word, *count_cells = cells[0].split() if len(cells) == 1 else cells
        if row_index == 0 and [cell.lower() for cell in cells] == ["word", "count"]:
            continue
        if (
            not word
            or len(count_cells) > 1
            or (count_cells and not _COUNT_PATTERN.fullmatch(count_cells[0]))
        ):
            raise InputError(
                "{path}, line {line_number}: expected one word, or a word and its count in digits; "
                "for a corpus, omit {0}",
                parameters=("word_list",),
                values={"path": path, "line_number": line_number},
            )
        word_counts.setdefault(word, int(count_cells[0]) if count_cells else None)
    if not word_counts:
        raise InputError(f"word list {path} is empty; expected one word per line")
    return word_counts
