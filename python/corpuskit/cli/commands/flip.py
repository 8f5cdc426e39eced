"""`corpuskit flip`."""

from functools import partial
from typing import TYPE_CHECKING, Unpack

import click

import corpuskit as ck
from corpuskit.cli import options
from corpuskit.flipping.config import FlipConfig

if TYPE_CHECKING:
    from corpuskit.flipping.job import FlipOptions


@click.command()
@options.create_output_option("Write to this file, or one file per input to this directory.")
@click.option(
    "--p",
    type=float,
    help=f"The probability of a flip.  [default: {FlipConfig.probability}, or 1 with --augment]",
)
@click.option("--seed", default=FlipConfig.seed, help="The seed of the random decisions.")
@click.option(
    "--pairs", metavar="NAME|FILE", help="A pair file, or `paper` for Dev and Phillips' list."
)
@click.option("--names", is_flag=True, help="Also swap first names.")
@click.option(
    "--scope",
    type=click.Choice(["record", "word", "line", "document"]),
    help="The unit of one random decision.  [default: record, or word with --pairs paper]",
)
@click.option("--to", type=click.Choice(["female", "male"]), help="Flip only to this gender.")
@click.option(
    "--exclude",
    type=options.TEXT,
    metavar="WORDS",
    help="Leave these words unchanged: a comma-delimited list, or a file.",
)
@click.option("--skip-named", is_flag=True, help="Leave a record unchanged if it names a person.")
@click.option("--augment", is_flag=True, help="Keep each original, and add its flipped copy.")
@click.option(
    "--mark",
    type=options.TEXT,
    metavar="FIELD",
    help="Add a field that is true in changed records.",
)
@click.option("--stats", type=click.Path(), metavar="FILE", help="Save the counts of each pair.")
@click.option("--preview", is_flag=True, help="Print the first changes instead of the text.")
@partial(options.add_corpus_options, supports_wrapped=False)
@options.add_shard_option
def command(source: tuple[str, ...], output: str | None, **keywords: Unpack["FlipOptions"]) -> None:
    """Swap gendered words, and preserve all other bytes.

    \b
    Examples:
      corpuskit flip --p 0.5 corpus.txt -o flipped.txt
      corpuskit flip --augment --names --mark flipped train.jsonl -o balanced.jsonl
    """
    ck.flip(source, output or "-", **keywords)
