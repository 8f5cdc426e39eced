"""`corpuskit tag`."""

from typing import Unpack

import click

import corpuskit as ck
from corpuskit.cli import options
from corpuskit.io.readers.options import CorpusOptions
from corpuskit.tagging.config import TaggingConfig


class _TagKeywords(CorpusOptions):
    lang: str | None
    model: str | None
    word_list: bool
    per_word: int
    min_count: int
    top: int
    keep_case: bool
    shard: str | None


@click.command("tag")
@options.add_model_option
@click.option("--word-list", is_flag=True, help="INPUT is a list of words, or a `vocab` file.")
@click.option(
    "--per-word",
    default=TaggingConfig.sentences_per_word,
    help="Tag each word in at least this many sentences.",
)
@click.option(
    "--min-count", default=TaggingConfig.min_count, help="Exclude words below this count."
)
@click.option("--top", default=TaggingConfig.max_words, help="Maximum words to tag; 0 for all.")
@click.option("--keep-case", is_flag=True, help="Distinguish words by case.")
@options.create_output_option("Write a .tsv, .csv, .parquet or .json file.")
@options.add_corpus_options
@options.add_shard_option
def command(source: tuple[str, ...], output: str | None, **keywords: Unpack[_TagKeywords]) -> None:
    """Tag each word with its lemma and part of speech.

    \b
    Examples:
      corpuskit tag corpus.txt -o tags.tsv
      corpuskit tag vocab.tsv --word-list --model my-tagger/
    """
    from corpuskit.storage.table_output import write_table

    table = ck.tag(source, output, **keywords)
    if output is None:
        write_table(table)
