"""`corpuskit audit`."""

from typing import Unpack

import click

import corpuskit as ck
from corpuskit.cli import bias_options, options
from corpuskit.io.readers.options import CorpusOptions
from corpuskit.workflows.audit.config import TRAINERS, AuditConfig, Trainer


class _AuditKeywords(CorpusOptions):
    output: str
    lang: str | None
    group_by: str | None
    examples: int | None
    model: str | None
    tags: bool
    trainer: Trainer
    dim: int | None
    epochs: int | None
    window: int | None
    min_count: int
    top: int
    seeds: int
    seed: int
    similarity: tuple[str, ...]
    analogies: tuple[str, ...]
    keep_sentences: bool


@click.command()
@options.create_output_option(
    "The output directory for every step's files and report.html.", required=True
)
@options.add_group_by_option
@click.option("--examples", type=int, metavar="N", help="Quote N sentences for each top word.")
@options.add_model_option
@click.option(
    "--no-tags",
    "tags",
    is_flag=True,
    callback=lambda _context, _option, is_set: not is_set,
    help="Skip tagging, and the tables that require it.",
)
@click.option("--trainer", type=click.Choice(TRAINERS), default=AuditConfig.trainer)
@click.option("--dim", type=int, help="The number of dimensions.  [default: the trainer's]")
@click.option("--epochs", type=int, help="Passes over the corpus.  [default: the trainer's]")
@click.option("--window", type=int, help="Context words on each side.  [default: 3; GloVe 10]")
@click.option("--min-count", default=AuditConfig.min_count, help="Exclude words below this count.")
@click.option("--top", default=AuditConfig.max_words, help="Maximum words to analyze; 0 for all.")
@click.option(
    "--flip", metavar="P,P", multiple=True, help="Also train on text flipped with probability P."
)
@click.option("--seeds", default=AuditConfig.seed_count, help="Training runs, to test stability.")
@click.option("--seed", default=AuditConfig.seed, help="The random seed of the first training run.")
@click.option("--similarity", type=click.Path(), multiple=True, help="A word similarity dataset.")
@click.option("--analogies", type=click.Path(), multiple=True, help="An analogy dataset.")
@click.option("--keep-sentences", is_flag=True, help="Store the corpus text in the audit.")
@options.add_corpus_options
def command(
    source: tuple[str, ...], flip: tuple[str, ...], **keywords: Unpack[_AuditKeywords]
) -> None:
    """Analyze a corpus's gender bias and write a report.

    A rerun with the same -o executes only the steps that are outdated or incomplete.

    \b
    Examples:
      corpuskit audit corpus.txt -o audit/
      corpuskit audit news.jsonl -o audit/ --group-by year --examples 2
      corpuskit audit corpus.txt -o audit/ --trainer glove --flip 0.5,0.75,1
    """
    bias_options.apply_thread_limit(click.get_current_context(), keywords["threads"])
    ck.audit(list(source), flip=",".join(flip), **keywords)
