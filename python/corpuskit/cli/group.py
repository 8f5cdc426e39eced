"""A command group that imports only the selected command."""

from collections import Counter
from importlib import import_module
from typing import Any

import click


class ParameterFormatter:
    """Formats a Python parameter name as the running command's flag or argument metavar."""

    def __init__(self) -> None:
        self.command: click.Command | None = None

    def __call__(self, name: str) -> str:
        """Return the long flag or the metavar. An unknown name is formatted as a long flag."""
        for parameter in self.command.params if self.command else ():
            if parameter.name == name:
                if isinstance(parameter, click.Argument):
                    return parameter.human_readable_name.strip("[].")
                return max(parameter.opts, key=len)
        return "--" + name.replace("_", "-")


class LazyGroup(click.Group):
    """Imports each command of `modules` from `corpuskit.cli.commands.MODULE.command`."""

    def __init__(
        self,
        *args: Any,
        modules: dict[str, str],
        summaries: dict[str, str] | None = None,
        **options: Any,
    ) -> None:
        super().__init__(*args, **options)
        self.modules, self.summaries = modules, summaries

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """List the commands from `summaries` if it is set, so that `--help` imports none."""
        if self.summaries is None:
            super().format_commands(ctx, formatter)
            return
        with formatter.section("Commands"):
            formatter.write_dl(list(self.summaries.items()))

    def list_commands(self, ctx: click.Context) -> list[str]:
        """List the commands in the order of `modules`."""
        return [*self.commands, *self.modules]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        """Import the command `cmd_name`."""
        if cmd_name not in self.modules:
            return super().get_command(ctx, cmd_name)
        command: click.Command = import_module(
            f"corpuskit.cli.commands.{self.modules[cmd_name]}"
        ).command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """Select the command, pass it to the `ParameterFormatter`, and reject repeated options."""
        try:
            name, command, arguments = super().resolve_command(ctx, args)
        except click.NoSuchCommand as error:
            # Click's suggestions exclude the commands that are not imported yet.
            names = self.list_commands(ctx)
            raise click.NoSuchCommand(error.command_name, possibilities=names, ctx=ctx) from None
        ctx.ensure_object(ParameterFormatter).command = command
        if command is not None and not ctx.resilient_parsing:
            _reject_repeated_options(click.Context(command, ctx, name), arguments)
        return name, command, arguments


def _reject_repeated_options(context: click.Context, arguments: list[str]) -> None:
    """Fail if a single-value option occurs twice; Click would use only the last value."""
    context.resilient_parsing = True
    _, _, parameters = context.command.make_parser(context).parse_args(list(arguments))
    for parameter, count in Counter(parameters).items():
        is_option = isinstance(parameter, click.Option) and not parameter.is_flag
        if is_option and count > 1 and not parameter.multiple:
            context.fail(f"Option {parameter.opts[-1]} takes one value, but occurs {count} times.")
