"""`corpuskit debias`."""

import os
import shlex
from collections.abc import Iterable
from typing import TypedDict, Unpack

import click
from click.core import ParameterSource

import corpuskit as ck
from corpuskit.bias.debiasing.config import (
    DEFAULT_SIGMA,
    ERASER_METHODS,
    METHOD_NAMES,
    DebiasingConfig,
    EraserConfig,
)
from corpuskit.cli import bias_options, options
from corpuskit.errors import validate_option
from corpuskit.runtime.progress import log_info
from corpuskit.storage.paths import list_existing_paths

_MODEL_FORMAT = "sentence-transformers"


class _DebiasKeywords(TypedDict):
    direction: str | None
    keep: str | None
    specific: str | None
    components: int | None
    sigma: float | None
    seed: int
    lang: str | None


@click.command()
@click.argument("paths", metavar="VECTORS|CORPUS...", nargs=-1, required=True)
@options.create_output_option("The debiased vectors; the suffix selects the format. Or the eraser.")
@click.option(
    "--method",
    metavar="NAME",
    help=f"One of: {', '.join(METHOD_NAMES)}; with --encoder: {', '.join(ERASER_METHODS)}.  "
    f"[default: {DebiasingConfig.method}; with --encoder: {EraserConfig.method}]",
)
@click.option("--direction", type=click.Choice(["pairs", "names"]), help="[default: pairs]")
@click.option("--keep", type=click.Path(), metavar="FILE", help="Words to leave unchanged.")
@click.option(
    "--specific",
    type=click.Path(),
    metavar="FILE",
    help="For hard and half-sibling: the words that are gendered by definition.",
)
@click.option("--components", type=int, help="Directions to remove.  [default: groups - 1]")
@click.option("--sigma", type=float, help=f"For the damped methods.  [default: {DEFAULT_SIGMA:g}]")
@click.option("--gain", is_flag=True, help="Only print the gain table for selecting --sigma.")
@click.option(
    "--format",
    metavar="NAME",
    help=f"spacy writes a pipeline, and {_MODEL_FORMAT} the erased encoder.  [default: by suffix]",
)
@click.option("--seed", default=DebiasingConfig.seed, help="For inlp, double-hard and --encoder.")
@bias_options.add_encoder_option
@click.option(
    "--min-overlap",
    default=EraserConfig.min_overlap,
    help="With --encoder: the fraction of neighbors that neutral sentences must keep.",
)
@click.option(
    "--pair-count",
    default=EraserConfig.pair_count,
    help="With --encoder: sentence pairs to sample.",
)
@bias_options.add_encoder_corpus_options
@bias_options.add_shared_options
def command(
    paths: tuple[str, ...],
    method: str | None,
    encoder: str | None,
    min_overlap: float,
    pair_count: int,
    output: str | None,
    gain: bool,
    format: str | None,
    bias: str | None,
    max_vocab: int | None,
    **keywords: Unpack[_DebiasKeywords],
) -> None:
    """Remove a bias from word vectors, or fit an eraser for a sentence encoder on a corpus.

    \b
    Examples:
      corpuskit debias glove.txt -o fair.txt
      corpuskit debias model.bin -o fair.bin --method thorough
      corpuskit debias glove.txt -o fair.txt --bias age
      corpuskit debias --encoder all-MiniLM-L6-v2 corpus.txt -o eraser.npz
    """
    from corpuskit.bias.wordlists.definitions import GENDER
    from corpuskit.storage.table_output import validate_table_path, write_table
    from corpuskit.vectors.saving import resolve_output_format

    if output is None and not gain:
        raise click.UsageError("Missing option '-o' / '--output'.")
    if encoder is not None:
        names = (
            "direction",
            "keep",
            "specific",
            "components",
            "sigma",
            "gain",
            "bias",
            "max_vocab",
        )
        _reject_options(names, "with --encoder")
        config = EraserConfig(
            method=method or EraserConfig.method,
            min_overlap=min_overlap,
            pair_count=pair_count,
            seed=keywords["seed"],
        )
        _write_eraser(encoder, paths, str(output), format, keywords["lang"], config)
        return
    _reject_options(
        ("min_overlap", "pair_count", *bias_options.get_reader_options()), "without --encoder"
    )
    validate_option(
        len(paths) == 1, "expected one vector file, got {count}", values={"count": len(paths)}
    )
    path = paths[0]
    inputs = list_existing_paths(path, bias, keywords["keep"], keywords["specific"])
    if gain:
        validate_option(bias in (None, GENDER), "--gain requires --bias gender")
        _reject_options(
            ("method", "keep", "specific", "components", "sigma", "format", "seed"), "with --gain"
        )
        validate_table_path(output, inputs)
        vectors = ck.load_vectors(path, max_vocab=max_vocab)
        table = ck.damping_gain(vectors, direction=keywords["direction"], lang=keywords["lang"])
        write_table(table, output, inputs)
        return
    assert output is not None
    resolve_output_format(output, format, has_subwords=True, inputs=inputs)
    vectors = ck.load_vectors(path, max_vocab=max_vocab)
    debiased = ck.debias(
        vectors, method=method or DebiasingConfig.method, bias=bias or GENDER, **keywords
    )
    debiased.save(output, format=format, inputs=inputs)
    log_info("Wrote {count:,} words to {path}", values={"count": len(debiased), "path": output})
    next_command = shlex.join(["corpuskit", "evaluate", path, output, "--wide"])
    log_info("To measure the remaining bias: {command}", values={"command": next_command})


def _reject_options(names: Iterable[str], condition: str) -> None:
    context = click.get_current_context()
    for name in names:
        is_default = context.get_parameter_source(name) is ParameterSource.DEFAULT
        validate_option(is_default, "{0} has no effect " + condition, parameters=(name,))


def _write_eraser(
    encoder: str,
    paths: tuple[str, ...],
    output: str,
    output_format: str | None,
    lang: str | None,
    config: EraserConfig,
) -> None:
    from corpuskit.encoders.encoder import load_model
    from corpuskit.storage.atomic import validate_output_path, write_atomically

    validate_option(
        output_format in (None, _MODEL_FORMAT), f"with --encoder, --format must be {_MODEL_FORMAT}"
    )
    inputs = list_existing_paths(*paths, encoder)
    validate_output_path(output, inputs)
    validate_option(
        not (os.path.lexists(output) if output_format else os.path.isdir(output)),
        "{0} {path} exists; choose a new path",
        parameters=("output",),
        values={"path": output},
    )
    model = load_model(encoder) if output_format else encoder
    eraser = ck.fit_eraser(
        model,
        paths,
        lang=lang,
        method=config.method,
        min_overlap=config.min_overlap,
        pair_count=config.pair_count,
        seed=config.seed,
        **bias_options.get_reader_options(),
    )
    if output_format:
        with write_atomically(output, inputs=inputs) as directory:
            # The original model card does not describe the erased model.
            eraser.append_to(model).save(str(directory), create_model_card=False)
        arguments = [output]
    else:
        eraser.save(output, inputs=inputs)
        arguments = [encoder, "--eraser", output]
    next_command = shlex.join(["corpuskit", "evaluate", "--encoder", *arguments])
    log_info("To measure the remaining bias: {command}", values={"command": next_command})
