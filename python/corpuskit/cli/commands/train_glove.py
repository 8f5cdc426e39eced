"""`corpuskit train glove`."""

import click

import corpuskit as ck
from corpuskit.cli import options, vector_options
from corpuskit.training.config import GloveConfig


@click.command()
@vector_options.create_training_options(GloveConfig())
@click.option(
    "--x-max",
    type=float,
    help="Minimum count for a pair to have full weight.  [default: 10; 100 for large corpora]",
)
@click.option("--alpha", default=GloveConfig.alpha, help="Exponent of the weighting function.")
@options.add_shard_option
@options.add_corpus_options
def command(**arguments: object) -> None:
    """Train GloVe vectors.

    \b
    Example:
      corpuskit train glove corpus.txt --dim 100 -o vectors.vec
    """
    click.get_current_context().invoke(ck.train_glove, **arguments)
