"""`corpuskit compare`."""

import click

import corpuskit as ck
from corpuskit.cli import options


@click.command()
@click.argument("audits", metavar="AUDIT...", nargs=-1, required=True, type=click.Path())
@options.create_output_option("The output directory for the tables and report.html.", required=True)
@options.add_quiet_option
def command(audits: tuple[str, ...], output: str) -> None:
    """Compare the results of finished audits.

    \b
    Example:
      corpuskit compare web/ academic/ medical/ -o domains/
    """
    ck.compare(audits, output)
