"""`corpuskit nearest`."""

import click

import corpuskit as ck
from corpuskit.cli import bias_options, options, vector_options
from corpuskit.storage.paths import list_existing_paths
from corpuskit.vectors.limits import DEFAULT_NEIGHBOUR_COUNT


@click.command()
@click.argument("vectors")
@click.argument("words", type=options.TEXT, metavar="WORD | A B C", nargs=-1)
@click.option("--top", default=DEFAULT_NEIGHBOUR_COUNT, help="Results per query.")
@click.option("--queries", metavar="FILE", help="A file of queries: one or three words per line.")
@vector_options.add_max_vocab_option
@click.option("--lang", metavar="CODE|DIR", help="The language whose casing rules apply.")
@options.create_output_option()
@bias_options.add_thread_limit_option
@options.add_quiet_option
def command(
    vectors: str,
    words: tuple[str, ...],
    top: int,
    queries: str | None,
    max_vocab: int | None,
    lang: str | None,
    output: str | None,
) -> None:
    """List a word's nearest neighbours, or solve a : b :: c : ?.

    \b
    Examples:
      corpuskit nearest vectors.bin doctor
      corpuskit nearest vectors.bin man king woman
    """
    from corpuskit.storage.table_output import validate_table_path, write_table
    from corpuskit.vectors.search import read_queries

    if len(words) not in ((1, 3) if queries is None else (0,)):
        raise click.UsageError("expected one word, three words for an analogy, or --queries")
    inputs = list_existing_paths(vectors, queries)
    validate_table_path(output, inputs)
    terms = words if queries is None else read_queries(queries)
    embedding = ck.load_vectors(vectors, max_vocab=max_vocab).copy(lang=lang)
    search_function = embedding.nearest if len(terms) == 1 else embedding.analogy
    write_table(search_function(*terms, top=top), output, inputs)
