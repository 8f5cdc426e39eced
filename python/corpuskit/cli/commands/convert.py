"""`corpuskit convert`."""

import click

import corpuskit as ck
from corpuskit.cli import bias_options, options, vector_options
from corpuskit.storage.paths import list_existing_paths


@click.command()
@click.argument("vectors")
@vector_options.add_output_options
@vector_options.add_max_vocab_option
@click.option("--lang", metavar="CODE|DIR", help="Store this language in the metadata.")
@click.option(
    "--counts",
    type=click.Path(),
    metavar="FILE",
    help="Word counts, as `vocab` writes them, to store and to sort the rows by.",
)
@bias_options.add_thread_limit_option
@options.add_quiet_option
def command(
    vectors: str,
    output: str,
    format: str | None,
    max_vocab: int | None,
    lang: str | None,
    counts: str | None,
) -> None:
    """Write vectors in another format.

    \b
    Examples:
      corpuskit convert cc.tr.300.vec.gz --max-vocab 100000 -o tr.npz
      corpuskit convert vectors.bin -o pipeline --format spacy
    """
    from corpuskit.vectors.frequency import attach_counts
    from corpuskit.vectors.saving import resolve_output_format, save_vectors

    resolve_output_format(
        output, format, has_subwords=True, inputs=list_existing_paths(vectors, counts)
    )
    embedding = ck.load_vectors(vectors, max_vocab=None if counts else max_vocab).copy(lang=lang)
    if counts:
        embedding = ck.load_vectors(attach_counts(embedding, counts), max_vocab=max_vocab)
    save_vectors(embedding, output, format=format)
