"""`corpuskit train tagger`."""

from typing import TypedDict, Unpack

import click

import corpuskit as ck
from corpuskit.cli import options
from corpuskit.tagging.config import TaggerTrainingConfig


class _TrainTaggerKeywords(TypedDict):
    train: tuple[str, ...]
    dev: tuple[str, ...]
    output: str
    vectors: str | None
    parser: bool
    lemmas: str | None
    lexicon: str | None
    epochs: int
    seed: int
    lang: str | None


@click.command("tagger")
@click.argument("train", metavar="TRAIN.conllu...", nargs=-1, required=True, type=click.Path())
@click.option(
    "--dev", required=True, multiple=True, type=click.Path(), help="An evaluation treebank."
)
@options.create_output_option("The output directory for the pipeline.", required=True)
@click.option(
    "--vectors",
    metavar="VECTORS",
    help="Use these vectors (trained with --keep-case), and print the accuracy with and without.",
)
@click.option("--parser", is_flag=True, help="Also train a dependency parser.")
@click.option("--lemmas", type=click.Path(), help="A table of lemmas that overrides the model's.")
@click.option(
    "--lexicon",
    type=click.Path(),
    help="A table `word lemma pos count` to store in the pipeline; makes tagging much faster.",
)
@click.option("--epochs", default=TaggerTrainingConfig.epochs, help="Passes over the treebank.")
@click.option("--seed", default=TaggerTrainingConfig.seed, help="The random seed.")
@options.add_lang_option
@options.add_quiet_option
def command(**keywords: Unpack[_TrainTaggerKeywords]) -> None:
    """Train a spaCy tagger and lemmatizer on a treebank.

    \b
    Example:
      corpuskit train tagger train.conllu --dev dev.conllu -o my-tagger/
    """
    from corpuskit.storage.table_output import write_table

    write_table(ck.train_tagger(**keywords))
