"""`corpuskit vocab`."""

from typing import Unpack

import click

import corpuskit as ck
from corpuskit.cli import options
from corpuskit.corpus.config import VOCABULARY_MIN_COUNT
from corpuskit.io.readers.options import CorpusOptions


class _VocabKeywords(CorpusOptions):
    min_count: int
    top: int | None
    keep_case: bool
    pretokenized: bool
    lang: str | None
    shard: str | None


@click.command()
@options.create_output_option()
@click.option("--min-count", default=VOCABULARY_MIN_COUNT, help="Exclude words with a lower count.")
@click.option("--top", type=int, metavar="N", help="Keep only the N most frequent words.")
@options.add_tokenizer_options
@options.add_corpus_options
@options.add_shard_option
def command(
    source: tuple[str, ...], output: str | None, **keywords: Unpack[_VocabKeywords]
) -> None:
    """Count all words, most frequent first.

    \b
    Example:
      corpuskit vocab corpus.txt --min-count 5 -o vocab.tsv
    """
    ck.count_vocab(source, output or "-", **keywords)
