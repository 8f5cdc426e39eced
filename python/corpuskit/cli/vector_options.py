"""Options of the commands that read, write or train vectors."""

from collections.abc import Callable

import click

from corpuskit.cli import options
from corpuskit.cli.options import CommandFunction
from corpuskit.training.config import TrainingConfig
from corpuskit.vectors.formats import FORMATS


def add_output_options(function: CommandFunction) -> CommandFunction:
    """Add the required `-o` for vectors, and `--format`."""
    output_help = "The vector file: .vec, .txt, .w2v, .bin, .floret or .npz; add .gz to compress."
    format_help = "`spacy` writes a pipeline directory.  [default: by suffix]"
    return options.combine_options(
        options.create_output_option(output_help, required=True),
        click.option("--format", type=click.Choice(FORMATS), help=format_help),
    )(function)


def add_max_vocab_option(function: CommandFunction) -> CommandFunction:
    """Add `--max-vocab` for loading."""
    max_vocab_help = "Load only the first `--max-vocab` words."
    return click.option("--max-vocab", type=int, help=max_vocab_help)(function)


def create_training_options(
    defaults: TrainingConfig,
) -> Callable[[CommandFunction], CommandFunction]:
    """Return a decorator that adds the options common to both trainers."""
    option = click.option
    vocabulary_help = "Keep only the `--max-vocab` most frequent words."
    min_count_help = "Exclude words whose count is below `--min-count`."
    seed_help = "Random seed; deterministic only with --threads 1."
    flip_help = "Flip gendered words with probability P while reading."
    return options.combine_options(
        add_output_options,
        option("--dim", default=defaults.dim, help="Number of dimensions."),
        option("--epochs", default=defaults.epochs, help="Passes over the corpus."),
        option("--window", default=defaults.window, help="Context words on each side."),
        option("--min-count", default=defaults.min_count, help=min_count_help),
        option("--max-vocab", type=int, default=defaults.max_vocab, help=vocabulary_help),
        option("--lr", default=defaults.learning_rate, help="Initial learning rate."),
        options.add_tokenizer_options,
        option("--flip", default=defaults.flip_probability, metavar="P", help=flip_help),
        option("--seed", default=defaults.seed, help=seed_help),
    )
