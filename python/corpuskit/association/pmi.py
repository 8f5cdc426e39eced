"""A gender score from co-occurrence counts: an estimate that is independent of the vectors."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Unpack

from corpuskit import _core
from corpuskit.bias.wordlists.anchors import parse_anchor_groups
from corpuskit.corpus.config import PmiConfig
from corpuskit.corpus.counting import CountTask, merge_counts
from corpuskit.corpus.vocab import VocabularyLimits
from corpuskit.errors import InputError
from corpuskit.execution.job import MergeConfig, write_merged_table
from corpuskit.execution.shard_output import ShardOutput
from corpuskit.execution.shards import run_single_shard
from corpuskit.io.readers.corpus import Corpus, Source, open_corpus
from corpuskit.io.readers.options import CorpusOptions, ShardLike
from corpuskit.runtime.forking import validate_fork_safety
from corpuskit.runtime.progress import log_info, run_with_progress
from corpuskit.storage.paths import StrPath
from corpuskit.storage.serialization import JsonObject
from corpuskit.text.language import Language, LanguageLike
from corpuskit.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    import polars as pl

Anchors = str | Sequence[str | Iterable[str]]

_Z_95 = 1.959964


class NoAnchorsError(InputError):
    """The corpus contains no anchor of one gender."""


@dataclass(frozen=True)
class PmiJob:
    """Counts the co-occurrences of each shard. The reduce step computes the scores."""

    name: ClassVar[str] = "pmi"
    merge_parameters: ClassVar[tuple[str, ...]] = ("min_count",)
    count_task: CountTask
    min_count: int

    def serialize_config(self) -> JsonObject:
        """Return the tokenizer settings, the anchors and the minimum count."""
        return self.count_task.serialize_config() | {"min_count": self.min_count}

    def map_shard(self, corpus: Corpus, output_path: Path) -> dict[str, int]:
        """Write the counts of one shard."""
        return self.count_task.map_shard(corpus, output_path)

    @classmethod
    def reduce_shards(cls, shards: Sequence[ShardOutput], config: MergeConfig) -> "pl.DataFrame":
        """Sum the counts, and score the words."""
        min_count, tmp = (
            VocabularyLimits.from_shards(shards, config).min_count,
            config.resources.tmp,
        )
        return write_merged_table(
            shards, config, lambda: _score_counts(merge_counts(shards, tmp), min_count)
        )


def pmi_bias(
    source: Source,
    output: StrPath | None = None,
    *,
    lang: LanguageLike | None = None,
    anchors: Anchors | None = None,
    window: int = PmiConfig.window,
    min_count: int = PmiConfig.min_count,
    shard: ShardLike | None = None,
    **options: Unpack[CorpusOptions],
) -> "pl.DataFrame":
    """Score each word by the log odds ratio of its occurrence near male and near female words.

    With a and b a word's occurrences near male and near female anchors, and A and B those of all
    words, the score is ln(a/(A-a)) - ln(b/(B-b)), with 0.5 added to each of the four.

    Args:
        source: The corpus.
        output: Also save the table to this path.
        lang: A language code or directory; detected by default.
        anchors: A male and a female word, as in `"he,she"`, or two lists of words. By default, the
            language's anchor words without its first names.
        window: The maximum distance from an anchor, in words, within a line.
        min_count: Exclude words whose corpus count is below `min_count`.
        shard: Write only this shard, such as `"0/8"`, to `output` for `merge`; the table is empty.
        **options: See `CorpusOptions`.

    Returns:
        A table `word score low high count near_male near_female`, most male first, of the words
        that occur near some anchor. `low` and `high` bound a 95% interval, which is too narrow
        where passages repeat.
    """
    import polars as pl

    from corpuskit.storage.tables import save_table, validate_table_path

    config = PmiConfig(window=window, min_count=min_count)
    corpus = open_corpus(source, lang=lang, shard=shard, **options)
    anchor_words = _parse_anchors(anchors, corpus.language)
    task = CountTask(Tokenizer(corpus.language), anchors=(*anchor_words, config.window))
    if shard is not None:
        run_single_shard(PmiJob(task, config.min_count), corpus, output)
        return pl.DataFrame()
    validate_fork_safety()
    if output is not None:
        validate_table_path(output, corpus.paths)
    with task.open_counts(corpus, output) as count_job:
        table = _score_counts(count_job, config.min_count)
        if output is not None:
            save_table(table, output, corpus.paths)
    return table


def _parse_anchors(anchors: Anchors | None, language: Language) -> tuple[list[str], list[str]]:
    if anchors is None:
        rows = [
            row for row in language.read_table("anchors.tsv") if row.get("kind", "word") == "word"
        ]
        anchors = [[row[gender] for row in rows if row[gender]] for gender in ("male", "female")]
    male, female = (
        sorted(set(map(language.lower, words)))
        for words in parse_anchor_groups(anchors, language.lower)
    )
    return male, female


def _score_counts(anchor_counts: _core.CountJob, min_count: int) -> "pl.DataFrame":
    """Consume `anchor_counts`, and return the table of `pmi_bias`."""
    import polars as pl

    words, counts, (_, male_total, female_total) = run_with_progress(
        "Scoring", partial(anchor_counts.collect_cooccurrences, min_count)
    )
    for gender, cooccurrence_count in (("male", male_total), ("female", female_total)):
        if not cooccurrence_count:
            raise NoAnchorsError(
                "no word occurs near a {gender} anchor; use a larger corpus, or other {0}",
                parameters=("anchors",),
                values={"gender": gender},
            )
    log_info(
        f"{male_total:,} words near male anchors, {female_total:,} near female. Repeated passages "
        "make the 95% intervals too narrow."
    )
    schema = dict.fromkeys(["count", "near_male", "near_female"], pl.Int64)
    table = pl.DataFrame(counts, schema, orient="row").with_columns(
        word=pl.Series(words, dtype=pl.String)
    )
    near_male, near_female = pl.col("near_male"), pl.col("near_female")
    cells = [
        cell + 0.5
        for cell in (near_male, male_total - near_male, near_female, female_total - near_female)
    ]
    score = (cells[0] / cells[1]).log() - (cells[2] / cells[3]).log()
    margin = _Z_95 * pl.sum_horizontal(1 / cell for cell in cells).sqrt()
    columns = [score.alias("score"), (score - margin).alias("low"), (score + margin).alias("high")]
    return (
        table.filter(near_male + near_female > 0)
        .select("word", *columns, *schema)
        .sort("score", descending=True, maintain_order=True)
    )
