"""`corpuskit merge`."""

from typing import TypedDict, Unpack

import click

import corpuskit as ck
from corpuskit.cli import options


class _MergeKeywords(TypedDict):
    min_count: int | None
    top: int | None
    stats: str | None
    threads: int | None
    memory: str | None
    tmp: str | None


@click.command()
@click.argument("parts", metavar="PART...", nargs=-1, required=True, type=click.Path())
@options.create_output_option()
@click.option("--min-count", type=int, help="[default: the value of the shards]")
@click.option("--top", type=int, metavar="N", help="[default: the value of the shards]")
@click.option(
    "--stats", type=click.Path(), metavar="FILE", help="For flip: save the counts of each pair."
)
@options.add_resource_options
@options.add_quiet_option
def command(parts: tuple[str, ...], output: str | None, **keywords: Unpack[_MergeKeywords]) -> None:
    """Merge the outputs of a command run with --shard.

    \b
    Example:
      corpuskit vocab corpus.txt --shard 0/2 -o part-0
      corpuskit vocab corpus.txt --shard 1/2 -o part-1
      corpuskit merge part-* -o vocab.tsv
    """
    ck.merge(parts, output or "-", **keywords)
