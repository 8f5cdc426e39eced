"""`corpuskit pmi`."""

from typing import Unpack

import click

import corpuskit as ck
from corpuskit.cli import options
from corpuskit.corpus.config import PmiConfig
from corpuskit.io.readers.options import CorpusOptions


class _PmiKeywords(CorpusOptions):
    anchors: str | None
    window: int
    min_count: int
    lang: str | None
    shard: str | None


@click.command()
@options.create_output_option("Save the table as .tsv, .csv, .parquet or .json.")
@click.option(
    "--anchors",
    type=options.TEXT,
    metavar="MALE,FEMALE",
    help="One anchor pair, instead of the language's list.",
)
@click.option(
    "--window", default=PmiConfig.window, help="The maximum distance from an anchor, in words."
)
@click.option("--min-count", default=PmiConfig.min_count, help="Exclude words with a lower count.")
@options.add_corpus_options
@options.add_shard_option
def command(source: tuple[str, ...], output: str | None, **keywords: Unpack[_PmiKeywords]) -> None:
    """Score words by gender from counts alone.

    The score is the log odds of a word near male and near female words. Male is positive.

    \b
    Example:
      corpuskit pmi corpus.txt --min-count 50 -o pmi.tsv
    """
    from corpuskit.storage.table_output import write_table

    table = ck.pmi_bias(source, output, **keywords)
    if output is None:
        write_table(table)
