"""Options that `gender-score`, `debias` and `evaluate` share."""

import os
from functools import partial

import click

from corpuskit.cli import options
from corpuskit.cli.options import CommandFunction
from corpuskit.io.readers.options import FORMATS, CorpusOptions
from corpuskit.runtime.resources import (
    create_thread_environment,
    limit_threads,
    resolve_thread_count,
)

_READER_OPTIONS_KEY = "corpuskit.reader_options"


def apply_thread_limit(context: click.Context, threads: int | None) -> None:
    """Limit the threads of corpuskit and of the numerical libraries that are not yet loaded."""
    if threads is not None:
        context.with_resource(limit_threads(threads))
        os.environ.update(create_thread_environment(resolve_thread_count(threads)))


def add_thread_limit_option(function: CommandFunction) -> CommandFunction:
    """Add `--threads`, which applies to the entire command and is not passed to its callback."""
    return click.option(
        "--threads",
        type=int,
        expose_value=False,
        callback=lambda context, _option, value: apply_thread_limit(context, value),
        help="Cores to use.  [default: all]",
    )(function)


def add_shared_options(function: CommandFunction) -> CommandFunction:
    """Add `--bias`, `--max-vocab`, `--lang`, and the unexposed `--threads` and `--quiet`."""
    return options.combine_options(
        click.option(
            "--bias",
            metavar="NAME|FILE",
            help="gender, race-aa, race-hispanic, age, or a file with one word column per group."
            "  [default: gender]",
        ),
        click.option("--max-vocab", type=int, metavar="N", help="Load only the first N words."),
        options.add_lang_option,
        add_thread_limit_option,
        options.add_quiet_option,
    )(function)


def add_encoder_option(function: CommandFunction) -> CommandFunction:
    """Add `--encoder`."""
    help = "A sentence-transformers model: a hub name or a directory."
    return click.option("--encoder", metavar="NAME|DIR", help=help)(function)


def _store_reader_option(context: click.Context, option: click.Parameter, value: object) -> None:
    if value:
        context.meta.setdefault(_READER_OPTIONS_KEY, {})[option.name] = value


def add_encoder_corpus_options(function: CommandFunction) -> CommandFunction:
    """Add the options that read an encoder's corpus; `get_reader_options` returns their values."""
    create_option = partial(click.option, expose_value=False, callback=_store_reader_option)
    return options.combine_options(
        create_option("--field", type=options.TEXT, multiple=True, help="The corpus's text field."),
        create_option("--input-format", type=click.Choice(FORMATS), help="[default: by suffix]"),
        create_option("--encoding", metavar="NAME", help="The corpus's legacy encoding."),
        create_option("--limit", metavar="SIZE", help="Read only the first SIZE of the corpus."),
        create_option("--skip-bad", is_flag=True, help="Skip the corpus's malformed records."),
    )(function)


def get_reader_options() -> CorpusOptions:
    """Return the values of those options of `add_encoder_corpus_options` that are set."""
    values: CorpusOptions = click.get_current_context().meta.get(_READER_OPTIONS_KEY, {})
    return values
