"""`corpuskit train floret`."""

from typing import get_args

import click

import corpuskit as ck
from corpuskit.cli import options, vector_options
from corpuskit.training.config import FloretConfig, FloretEngine, FloretModel

_DEFAULTS = FloretConfig()


@click.command()
@vector_options.create_training_options(_DEFAULTS)
@click.option("--model", type=click.Choice(get_args(FloretModel)), default=_DEFAULTS.model)
@click.option("--negatives", default=_DEFAULTS.negative_count, help="Negative samples per target.")
@click.option(
    "--sample",
    default=_DEFAULTS.subsampling_threshold,
    help="Subsample words above this frequency; 0 keeps all.",
)
@click.option("--minn", default=_DEFAULTS.minn, help="Minimum n-gram length.")
@click.option("--maxn", default=_DEFAULTS.maxn, help="Maximum n-gram length.")
@click.option("--buckets", default=_DEFAULTS.bucket_count, help="Rows of the n-gram table.")
@click.option("--hashes", default=_DEFAULTS.hash_count, help="Rows per n-gram, 1 to 4.")
@click.option(
    "--engine",
    type=click.Choice(get_args(FloretEngine)),
    default=_DEFAULTS.engine,
    help="`library` trains with the floret library.",
)
@options.add_corpus_options
def command(**arguments: object) -> None:
    """Train floret vectors, which also cover unseen words.

    \b
    Examples:
      corpuskit train floret corpus.txt -o vectors.bin
      corpuskit train floret corpus.txt -o for-scores.bin \\
        --model skipgram --minn 4 --maxn 5 --window 3 --lr 0.1
      corpuskit train floret corpus.txt --flip 0.5 -o pipeline --format spacy
    """
    click.get_current_context().invoke(ck.train_floret, **arguments)
