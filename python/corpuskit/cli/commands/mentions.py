"""`corpuskit mentions`."""

from typing import Unpack

import click

import corpuskit as ck
from corpuskit.association.config import MENTION_KINDS
from corpuskit.cli import bias_options, options
from corpuskit.io.readers.options import CorpusOptions


class _MentionKeywords(CorpusOptions):
    group_by: str | None
    per_document: bool
    id_field: str | None
    mention_kinds: str
    plot: str | None
    lang: str | None
    shard: str | None


@click.command()
@options.create_output_option("A .tsv, .csv, .parquet or .json file.  [default: stdout]")
@options.add_group_by_option
@click.option("--per-document", is_flag=True, help="A row per document, in input order.")
@click.option(
    "--id-field",
    type=options.TEXT,
    metavar="FIELD",
    help="With --per-document, the field for the column id.  [default: the row index]",
)
@click.option(
    "--mention-kinds",
    metavar="A,B",
    default=",".join(MENTION_KINDS),
    help="The kinds that the columns male and female sum.",
)
@click.option(
    "--plot", type=click.Path(), metavar="FILE", help="Draw the groups: a .png, .svg or .pdf file."
)
@options.add_corpus_options
@options.add_shard_option
@click.pass_context
def command(
    context: click.Context,
    /,
    source: tuple[str, ...],
    output: str | None,
    **keywords: Unpack[_MentionKeywords],
) -> None:
    """Count the mentions of women and men, by group or by document.

    \b
    Examples:
      corpuskit mentions corpus.txt
      corpuskit mentions news.jsonl --group-by meta.year --plot years.png
      corpuskit mentions news.jsonl --per-document --id-field id -o documents.parquet
    """
    bias_options.apply_thread_limit(context, keywords["threads"])
    ck.count_mentions(source, output or "-", **keywords)
