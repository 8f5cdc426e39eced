"""`corpuskit evaluate`."""

import sys
from functools import partial
from typing import TYPE_CHECKING, TypedDict, Unpack

import click

import corpuskit as ck
from corpuskit.bias.evaluation.config import EvaluationConfig
from corpuskit.cli import bias_options, options
from corpuskit.runtime.progress import log_info
from corpuskit.storage.paths import list_existing_paths

if TYPE_CHECKING:
    import polars as pl

_create_files_option = partial(click.option, type=click.Path(), metavar="FILE", multiple=True)


class _EvaluateKeywords(TypedDict):
    metrics: tuple[str, ...]
    debias: tuple[str, ...]
    bias: str | None
    similarity: tuple[str, ...]
    analogies: tuple[str, ...]
    weat: tuple[str, ...]
    neutral: str | None
    original: str | None
    analogy_vocab: int
    max_vocab: int | None
    seed: int
    lang: str | None
    encoder: str | None
    eraser: str | None
    rewrites: str | None
    seat: tuple[str, ...]


@click.command()
@click.argument("paths", metavar="[VECTORS]...", nargs=-1)
@options.create_output_option("A .tsv, .csv, .parquet or .json file.")
@click.option(
    "--metrics",
    metavar="A,B",
    multiple=True,
    help="all, or some of: weat, ect, eqt, rnd, rnsb, mac, ripa, direct-bias, held-out, "
    "similarity, analogies, residual, examples; "
    "with --encoder also seat, counterfactual, retrieval, probe, neighbors.",
)
@_create_files_option("--similarity", help="Two words and a score per line. Repeatable.")
@_create_files_option("--analogies", help="Four words per line. Repeatable.")
@click.option(
    "--debias",
    metavar="A,B",
    multiple=True,
    help="Also measure after these methods (project, project:names, ...), or paper, or all.",
)
@click.option(
    "--wide/--long",
    default=None,
    help="One column per file and method, or one row per result.  [default: wide with --debias or "
    "--eraser]",
)
@_create_files_option("--weat", help="A custom test: a header, then four columns. Repeatable.")
@click.option("--neutral", type=click.Path(), metavar="FILE", help="Replaces the profession list.")
@click.option("--original", metavar="VECTORS", help="For residual: the vectors before debiasing.")
@click.option(
    "--analogy-vocab",
    default=EvaluationConfig.analogy_vocab,
    help="Restrict analogies to this many most frequent words.",
)
@click.option("--seed", default=EvaluationConfig.seed, help="Random seed, including the bootstrap.")
@bias_options.add_encoder_option
@click.option("--eraser", type=click.Path(), metavar="FILE", help="Also measure after this eraser.")
@_create_files_option("--corpus", help="Sample the encoder's test sentences from this. Repeatable.")
@click.option(
    "--rewrites", type=click.Path(), metavar="FILE", help="Test sentences: columns male and female."
)
@_create_files_option("--seat", help="A SEAT test in the published JSON format. Repeatable.")
@bias_options.add_encoder_corpus_options
@bias_options.add_shared_options
def command(
    paths: tuple[str, ...],
    output: str | None,
    wide: bool | None,
    corpus: tuple[str, ...],
    **keywords: Unpack[_EvaluateKeywords],
) -> None:
    """Measure the bias and the quality of word vectors or of a sentence encoder.

    \b
    Examples:
      corpuskit evaluate glove.txt
      corpuskit evaluate glove.txt fair.txt --wide --metrics weat,residual
      corpuskit evaluate glove.txt --debias all --analogies questions-words.txt
      corpuskit evaluate --encoder all-MiniLM-L6-v2 --eraser eraser.npz --corpus news.txt
    """
    from corpuskit.bias.evaluation.metric_functions import validate_results
    from corpuskit.storage.table_output import validate_table_path, write_table

    if not paths and keywords["encoder"] is None:
        raise click.UsageError("Missing argument 'VECTORS...' or option '--encoder'.")
    inputs = list_existing_paths(
        *paths,
        *(
            *corpus,
            *keywords["seat"],
            keywords["encoder"],
            keywords["eraser"],
            keywords["rewrites"],
        ),
        *(keywords["bias"], keywords["neutral"], keywords["original"]),
        *(*keywords["similarity"], *keywords["analogies"], *keywords["weat"]),
    )
    validate_table_path(output, inputs)
    results = validate_results(
        ck.evaluate(
            paths or None, corpus=corpus or None, **keywords, **bias_options.get_reader_options()
        )
    )
    wide = bool(keywords["debias"] or keywords["eraser"]) if wide is None else wide
    is_terminal = output is None and sys.stdout.isatty()
    if wide:
        table = ck.side_by_side(results)
    else:
        table = _select_terminal_columns(results) if is_terminal else results
    write_table(table, output, inputs)
    if wide and results["overlap"].gt(0).any():
        log_info("* The method was fitted on at least half of the test's words.  + On fewer.")
    if wide or is_terminal:
        _log_omissions(results)


def _select_terminal_columns(results: "pl.DataFrame") -> "pl.DataFrame":
    """Drop the constant and the long columns, so that the table fits a terminal."""
    constant_columns = [name for name in ("vectors", "method") if results[name].n_unique() == 1]
    return results.drop(*constant_columns, "missing", "statistic", "note")


def _log_omissions(results: "pl.DataFrame") -> None:
    from corpuskit.bias.wordlists.definitions import format_word_list

    empty_rows = results.filter(results["value"].is_null() & results["note"].is_not_null())
    for metric, reason in dict.fromkeys(empty_rows.select("metric", "note").rows()):
        log_info("{metric}: {reason}", values={"metric": metric, "reason": reason})
    word_lists = results["missing"].drop_nulls()
    if missing_words := list(
        dict.fromkeys(word for words in word_lists for word in words.split(", "))
    ):
        log_info(
            "Not in the vocabulary: {words}. `--long -o FILE` lists them by test.",
            values={"words": format_word_list(missing_words)},
        )
