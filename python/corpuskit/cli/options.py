"""Options that several commands share. Each has the name of its Python keyword."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar

import click

from corpuskit.io.readers.options import FORMATS, ReaderConfig
from corpuskit.runtime.progress import logger
from corpuskit.storage.paths import decode_path

CommandFunction = TypeVar("CommandFunction", bound=Callable[..., Any])

#: The parameter type of words and names, as opposed to paths.
TEXT = click.types.FuncParamType(decode_path)
TEXT.name = "text"


def combine_options(
    *decorators: Callable[[CommandFunction], CommandFunction],
) -> Callable[[CommandFunction], CommandFunction]:
    """Combine options into one decorator, in the order that `--help` shows them."""

    def apply_decorators(function: CommandFunction) -> CommandFunction:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply_decorators


def _set_log_level(_context: click.Context, _option: click.Parameter, is_quiet: bool) -> None:
    if is_quiet:
        logger.setLevel(logging.WARNING)


def _require_input(context: click.Context, _argument: click.Parameter, source: object) -> object:
    if not source and not context.resilient_parsing:
        context.fail(
            "Missing INPUT: files, archives, directories, hf://OWNER/NAME, or - for stdin."
        )
    return source


def create_output_option(
    help: str = "The output path.  [default: stdout]", *, required: bool = False
) -> Callable[[CommandFunction], CommandFunction]:
    """Create the `-o` option."""
    return click.option("-o", "--output", type=click.Path(), required=required, help=help)


def add_lang_option(function: CommandFunction) -> CommandFunction:
    """Add the `--lang` option."""
    help = "A language code or directory.  [default: detected]"
    return click.option("--lang", metavar="CODE|DIR", help=help)(function)


def add_threads_option(function: CommandFunction) -> CommandFunction:
    """Add the `--threads` option."""
    return click.option("--threads", type=int, help="Thread count.  [default: all cores]")(function)


def add_model_option(function: CommandFunction) -> CommandFunction:
    """Add the `--model` option."""
    help = "A spaCy pipeline: a directory, wheel, package or hub name.  [default: the language's]"
    return click.option("--model", metavar="NAME|DIR", help=help)(function)


def add_quiet_option(function: CommandFunction) -> CommandFunction:
    """Add the `--quiet` option, which is not passed to the command's function."""
    help = "Print no progress or summaries."
    return click.option(
        "-q", "--quiet", is_flag=True, expose_value=False, callback=_set_log_level, help=help
    )(function)


def add_resource_options(function: CommandFunction) -> CommandFunction:
    """Add the `--threads`, `--memory` and `--tmp` options."""
    return combine_options(
        add_threads_option,
        click.option("--memory", metavar="SIZE", help="Memory budget.  [default: half of RAM]"),
        click.option("--tmp", type=click.Path(), metavar="DIR", help="Directory for spill files."),
    )(function)


def _unwrap_single_value(
    _context: click.Context, _option: click.Parameter, values: tuple[str, ...]
) -> str | tuple[str, ...]:
    return values[0] if len(values) == 1 else values


def add_corpus_options(
    function: CommandFunction, *, supports_wrapped: bool = True, is_required: bool = True
) -> CommandFunction:
    """Add the INPUT argument as `source`, `--lang`, the `CorpusOptions` keywords and `--quiet`."""
    option = click.option
    return combine_options(
        click.argument(
            "source",
            metavar="INPUT..." if is_required else "[INPUT]...",
            nargs=-1,
            callback=_require_input if is_required else None,
            type=click.Path(readable=False),
        ),
        add_lang_option,
        option("--input-format", type=click.Choice(FORMATS), help="[default: by suffix]"),
        option(
            "--field",
            type=TEXT,
            default=ReaderConfig().fields,
            multiple=True,
            callback=_unwrap_single_value,
            help="The text field, column or path, such as doc.body or 'messages[].content'. "
            "Can be repeated.",
        ),
        option(
            "--encoding", type=TEXT, metavar="NAME", help="A legacy encoding, such as windows-1254."
        ),
        option(
            "--wrapped",
            is_flag=True,
            hidden=not supports_wrapped,
            help="Join the lines of each paragraph first.",
        ),
        option("--limit", metavar="SIZE", help="Read only the first SIZE of text, such as 500MB."),
        option("--skip-bad", is_flag=True, help="Skip and count malformed records."),
        add_resource_options,
        option("--cluster", metavar="ADDRESS", help="Distribute the reading to Dask workers."),
        option("--checkpoint", metavar="SIZE", help="With -o, the input size between checkpoints."),
        add_quiet_option,
    )(function)


def add_optional_corpus_options(function: CommandFunction) -> CommandFunction:
    """Add the corpus parameters, for a command that also runs without INPUT."""
    return add_corpus_options(function, is_required=False)


def add_group_by_option(function: CommandFunction) -> CommandFunction:
    """Add the `--group-by` option."""
    help = "Group the records by a field, such as meta.year, or by their input with `file`."
    return click.option("--group-by", type=TEXT, metavar="FIELD", help=help)(function)


def add_shard_option(function: CommandFunction) -> CommandFunction:
    """Add the `--shard` option."""
    help = "Process shard I of N, counting from 0, for `corpuskit merge`. Requires -o."
    return click.option("--shard", metavar="I/N", help=help)(function)


def add_tokenizer_options(function: CommandFunction) -> CommandFunction:
    """Add the `--keep-case` and `--pretokenized` options."""
    return combine_options(
        click.option("--keep-case", is_flag=True, help="Do not convert words to lowercase."),
        click.option(
            "--pretokenized",
            is_flag=True,
            help="Split at whitespace only, and do not normalize words.",
        ),
    )(function)
