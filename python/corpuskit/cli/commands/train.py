"""`corpuskit train`."""

import click

from corpuskit.cli.group import LazyGroup


@click.group(
    cls=LazyGroup, modules={name: f"train_{name}" for name in ("floret", "glove", "tagger")}
)
def command() -> None:
    """Train word vectors or a tagger.

    \b
    Examples:
      corpuskit train floret corpus.txt -o vectors.bin
      corpuskit train glove corpus.txt -o vectors.vec
    """
