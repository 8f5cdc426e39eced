"""`corpuskit split`."""

from typing import Unpack

import click

import corpuskit as ck
from corpuskit.cli import options
from corpuskit.io.readers.options import CorpusOptions


class _SplitKeywords(CorpusOptions):
    lang: str | None
    shard: str | None


@click.command()
@options.create_output_option("Write to this file, or one file per input to this directory.")
@options.add_corpus_options
@options.add_shard_option
def command(
    source: tuple[str, ...], output: str | None, **keywords: Unpack[_SplitKeywords]
) -> None:
    """Write one sentence per line.

    \b
    Example:
      corpuskit split corpus.jsonl.gz -o sentences.txt
    """
    ck.split_sentences(source, output or "-", **keywords)
