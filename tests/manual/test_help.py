import re
import shlex

import click
import pytest

from corpuskit.cli import cli


def list_command_cases(command=cli, path=()):
    yield pytest.param(command, path, id=" ".join(path) or "corpuskit")
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from list_command_cases(command.get_command(context, name), (*path, name))


def parse_command_line(arguments):
    """Validate the options of a command line without running it; return its subcommand path."""
    command, path = cli, ()
    while isinstance(command, click.Group):
        name, *arguments = arguments
        command, path = command.get_command(click.Context(command), name), (*path, name)
    command.make_context(name, arguments)
    return path


@pytest.mark.parametrize(("command", "path"), list(list_command_cases()))
def test_help_contains_valid_example(command, path):
    text = command.help.replace("\\\n", " ")
    examples = re.findall(r"(?:^|[|&;]) *corpuskit ([^|&;<>#\n]+)", text, re.MULTILINE)
    paths = [parse_command_line(shlex.split(example)) for example in examples]
    assert path in [example_path[: len(path)] for example_path in paths]
