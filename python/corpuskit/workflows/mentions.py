"""`count_mentions`: how often a corpus mentions women and men."""

from collections.abc import Iterable
from pathlib import Path
from typing import Unpack, overload

import polars as pl

from corpuskit.errors import validate_option
from corpuskit.execution.job import STDOUT
from corpuskit.execution.shards import run_single_shard
from corpuskit.io.readers.corpus import Corpus, Source, open_corpus
from corpuskit.io.readers.options import CorpusOptions, ShardLike
from corpuskit.mentions.config import MentionConfig, MentionCounter
from corpuskit.mentions.job import GroupJob, count_groups
from corpuskit.mentions.tables import create_group_table
from corpuskit.runtime.forking import validate_fork_safety
from corpuskit.storage.atomic import validate_output_path, write_atomically
from corpuskit.storage.lists import split_list
from corpuskit.storage.paths import StrPath
from corpuskit.storage.table_output import validate_table_path, write_table
from corpuskit.text.language import LanguageLike

_PLOT_SUFFIXES = (".png", ".svg", ".pdf")


@overload
def count_mentions(
    source: Source,
    output: None = None,
    *,
    group_by: str | None = None,
    per_document: bool = False,
    id_field: str | None = None,
    mention_kinds: str | Iterable[str] = ...,
    plot: StrPath | None = None,
    lang: LanguageLike | None = None,
    **options: Unpack[CorpusOptions],
) -> pl.DataFrame: ...
@overload
def count_mentions(
    source: Source,
    output: StrPath,
    *,
    group_by: str | None = None,
    per_document: bool = False,
    id_field: str | None = None,
    mention_kinds: str | Iterable[str] = ...,
    plot: StrPath | None = None,
    lang: LanguageLike | None = None,
    shard: ShardLike | None = None,
    **options: Unpack[CorpusOptions],
) -> pl.DataFrame | None: ...
def count_mentions(
    source: Source,
    output: StrPath | None = None,
    *,
    group_by: str | None = None,
    per_document: bool = False,
    id_field: str | None = None,
    mention_kinds: str | Iterable[str] = MentionConfig.mention_kinds,
    plot: StrPath | None = None,
    lang: LanguageLike | None = None,
    shard: ShardLike | None = None,
    **options: Unpack[CorpusOptions],
) -> pl.DataFrame | None:
    """Count the male and the female mentions of a corpus: gendered pronouns, nouns and names.

    Args:
        source: The corpus.
        output: A .tsv, .csv, .parquet or .json file, or `"-"` for stdout.
        group_by: A field, such as `"meta.year"`, or `"file"`. Records that lack the field form the
            group null. More than 10,000 groups are an error, except with `per_document`.
        per_document: A row per document, in input order. With `output`, the rows are streamed.
        id_field: With `per_document`, the field for the column `id`; by default the row index.
        mention_kinds: Which of `pronoun`, `noun` and `name` the columns `male` and `female` sum.
        plot: Draw the groups in this .png, .svg or .pdf file.
        lang: A language code or directory; detected by default.
        shard: Process only this shard, such as `"0/8"`, for `merge`.
        **options: See `CorpusOptions`.

    Returns:
        The table `group documents tokens male female male_proportion low high`, then the counts by
        kind. `low` and `high` are the 95% interval. With `per_document`, the table `id tokens male
        female male_proportion` and the same counts. `None` for a shard and for streamed rows.
    """
    config = MentionConfig(
        group_by=group_by,
        per_document=bool(per_document),
        id_field=id_field,
        mention_kinds=split_list(mention_kinds),
    )
    validate_fork_safety()
    corpus = open_corpus(source, lang=lang, shard=shard, **options)
    if plot is not None:
        validate_option(
            shard is None and not per_document,
            "{0} conflicts with {1}",
            parameters=("plot", "per_document" if per_document else "shard"),
        )
        _validate_plot_path(plot, corpus.paths)
    if per_document:
        from corpuskit.mentions.documents import DocumentJob, count_documents

        if shard is None:
            return count_documents(corpus, config, output)
    elif shard is None:
        return _write_groups(corpus, config, output, plot)
    counter, corpus = MentionCounter.prepare_corpus(corpus, config)
    run_single_shard(DocumentJob(counter) if per_document else GroupJob(counter), corpus, output)
    return None


def _validate_plot_path(path: StrPath, input_paths: list[Path]) -> None:
    validate_option(
        Path(path).suffix.lower() in _PLOT_SUFFIXES and not Path(path).is_dir(),
        "{0} must be a file with one of the suffixes {suffixes}, got {path}",
        parameters=("plot",),
        values={"suffixes": ", ".join(_PLOT_SUFFIXES), "path": path},
    )
    validate_output_path(path, input_paths)


def _write_groups(
    corpus: Corpus, config: MentionConfig, output: StrPath | None, plot: StrPath | None
) -> pl.DataFrame:
    path = None if output == STDOUT else output
    validate_table_path(path, corpus.paths)
    table = create_group_table(count_groups(corpus, config, output))
    if output is not None:
        write_table(table, path, corpus.paths)
    if plot is not None:
        from corpuskit.report.plots.mentions import plot_mentions
        from corpuskit.report.plots.style import render_figure

        content = render_figure(plot_mentions(table), Path(plot).suffix.lower()[1:])
        with write_atomically(plot, inputs=corpus.paths) as temporary_path:
            temporary_path.write_bytes(content)
    return table
