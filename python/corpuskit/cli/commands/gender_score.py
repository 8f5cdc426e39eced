"""`corpuskit gender-score`."""

import sys
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

import corpuskit as ck
from corpuskit.association.config import DEFAULT_FDR, AssociationConfig
from corpuskit.cli import bias_options, options
from corpuskit.errors import validate_option
from corpuskit.runtime.progress import log_info
from corpuskit.storage.paths import list_existing_paths

if TYPE_CHECKING:
    import polars as pl

#: At a terminal, a part of speech with fewer words is omitted.
_MIN_CLASS_WORDS = 30
_TERMINAL_GROUP_COLUMNS = (
    "word",
    "group",
    "score",
    "low",
    "high",
    "documents",
    "difference_q_value",
)
_TERMINAL_WORD_COLUMNS = (
    "lang",
    "pos",
    "word",
    "score",
    "gender",
    "male_proportion",
    "q_value",
    "count",
    "documents",
)


@click.command()
@options.create_output_option("A .tsv, .csv, .parquet or .json file.")
@click.option("--pos", is_flag=True, help="A row per part of speech, not per word.")
@click.option(
    "--by",
    type=click.Choice(["pos", "lemma", "suffix", "frequency", "cluster"]),
    help="A row per group of words. The last three need vectors as the input.",
)
@click.option(
    "--words", type=options.TEXT, metavar="A,B", multiple=True, help="Show only these words."
)
@click.option("--professions", is_flag=True, help="Show only the language's professions.")
@click.option("--top", type=int, metavar="N", help="The N words at each end; with --pos, of each.")
@click.option(
    "--min-count",
    type=int,
    metavar="N",
    help=f"Omit rarer words.  [default for a corpus: {AssociationConfig.min_count}]",
)
@click.option(
    "--max-vocab",
    type=int,
    metavar="N",
    help=f"Only the N most frequent words.  [default for a corpus: {AssociationConfig.max_vocab}]",
)
@click.option(
    "--weight",
    type=click.Choice(["words", "tokens"]),
    default="words",
    help="In proportions, count each word once, or by its count.",
)
@click.option("--input-kind", type=click.Choice(["corpus", "vectors"]), help="[default: detected]")
@click.option(
    "--vectors",
    type=click.Path(),
    metavar="FILE",
    help="Smooth a corpus's scores with these vectors; train none.",
)
@click.option("--no-vectors", is_flag=True, help="Score a corpus from its counts alone.")
@click.option("--tags", type=click.Path(), metavar="FILE", help="The table that `tag` wrote.")
@click.option("--no-tags", is_flag=True, help="Omit parts of speech and lemmas.")
@options.add_model_option
@click.option(
    "--mention-kinds", metavar="A,B", help="Any of pronoun, noun and name.  [default: all]"
)
@click.option("--fdr", default=DEFAULT_FDR, help="The false discovery rate of a corpus's labels.")
@options.add_group_by_option
@click.option("--examples", type=int, metavar="N", help="Add up to N example sentences per word.")
@click.option("--gender-files", type=click.Path(), metavar="DIR", help="Write Altinok's two files.")
@click.option(
    "--direction",
    type=click.Choice(["pairs", "names"]),
    help="Vectors: score by the dot product with Dev and Phillips' direction.",
)
@click.option(
    "--anchors",
    type=options.TEXT,
    metavar="MALE,FEMALE",
    help="Vectors: score by one pair, as Altinok does.",
)
@click.option(
    "--bias", metavar="NAME|FILE", help="Vectors: another bias, as for `debias`.  [default: gender]"
)
@click.option(
    "--intervals", is_flag=True, help="Vectors, with --pos: add intervals and a random baseline."
)
@click.option("--spectrum", is_flag=True, help="Vectors: only print the pairs' singular values.")
@bias_options.add_encoder_option
@options.add_optional_corpus_options
@options.add_shard_option
@click.pass_context
def command(
    context: click.Context,
    /,
    source: tuple[str, ...],
    output: str | None,
    words: tuple[str, ...],
    no_vectors: bool,
    no_tags: bool,
    spectrum: bool,
    **parameters: Any,
) -> None:
    """Score words from female (negative) to male (positive).

    INPUT is a corpus, a vector file or an audit directory. Without one, it shows the scores of a
    built-in sample of each language.

    \b
    Examples:
      corpuskit gender-score corpus.txt --pos
      corpuskit gender-score corpus.txt -o scores.tsv
      corpuskit gender-score --words nurse,hemşire
      corpuskit gender-score glove.txt --professions --top 10
    """
    bias_options.apply_thread_limit(context, parameters["threads"])
    from corpuskit.storage.table_output import write_table

    keywords = {
        name: value
        for name, value in parameters.items()
        if context.get_parameter_source(name) != ParameterSource.DEFAULT
    }
    for name, is_disabled in (("vectors", no_vectors), ("tags", no_tags)):
        validate_option(
            not (is_disabled and name in keywords), f"--{name} conflicts with --no-{name}"
        )
        if is_disabled:
            keywords[name] = False
    if spectrum:
        _write_spectrum(source, output, **keywords)
        return
    table = ck.gender_score(
        source or None, output, words=",".join(words) if words else None, **keywords
    )
    if not source and keywords.keys().isdisjoint({"vectors", "encoder"}):
        log_info("For your own corpus: corpuskit gender-score CORPUS --pos")
    if output is None:
        is_selection = bool(words or keywords.keys() & {"professions", "top"})
        write_table(
            _condense_table(table, is_selection, parameters["fdr"])
            if sys.stdout.isatty()
            else table
        )


def _write_spectrum(
    source: tuple[str, ...],
    output: str | None,
    bias: str = "gender",
    lang: str | None = None,
    max_vocab: int | None = None,
    threads: int | None = None,
    **unused: object,
) -> None:
    from corpuskit.storage.table_output import validate_table_path, write_table
    from corpuskit.workflows.input_kind import locate_vectors

    validate_option(len(source) == 1, "--spectrum requires one vector file or audit directory")
    validate_option(not unused, "--spectrum takes only --bias, --lang, --max-vocab and --threads")
    location = locate_vectors(source[0])
    inputs = [*location.files, *list_existing_paths(bias)]
    validate_table_path(output, inputs)
    vectors = ck.load_vectors(location.vectors, max_vocab=max_vocab, threads=threads)
    write_table(ck.bias_spectrum(vectors, bias=bias, lang=lang), output, inputs)


def _condense_table(table: "pl.DataFrame", is_selection: bool, fdr: float) -> "pl.DataFrame":
    """Select the rows and columns of an association table that are shown at a terminal."""
    import polars as pl

    from corpuskit.workflows.association_scores import select_findings

    if "difference_q_value" in table.columns:
        from corpuskit.workflows.group_scoring import select_differences

        table = table if is_selection else select_differences(table, fdr)
        return table.select(_TERMINAL_GROUP_COLUMNS)
    if "example" in table.columns:
        table = table if is_selection else select_findings(table)
        return table.select("word", "score", "gender", "example")
    if "is_mention" in table.columns:
        table = table if is_selection else select_findings(table)
        return table.select(_TERMINAL_WORD_COLUMNS)
    if "male_proportion" in table.columns:
        table = table if is_selection else table.filter(pl.col("words") >= _MIN_CLASS_WORDS)
        return table.rename({"male_proportion_low": "low", "male_proportion_high": "high"})
    return table
