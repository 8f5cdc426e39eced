import errno
import pickle

import click
import pytest
from tblib import pickling_support

import corpuskit as ck
from corpuskit.cli import run_command
from corpuskit.cli.group import ParameterFormatter
from corpuskit.errors import validate_integer


def test_parameter_names_are_formatted_by_the_caller_after_pickling():
    with pytest.raises(ck.OptionError) as raised:
        validate_integer("min_count", 0, minimum=1)
    error = pickle.loads(pickle.dumps(raised.value))
    assert str(error) == "min_count must be an integer of at least 1, got 0"
    assert error.format_message(str.upper) == "MIN_COUNT must be an integer of at least 1, got 0"


def test_message_without_parameters_is_not_a_template():
    assert ck.InputError("invalid key {0}").format_message(str.upper) == "invalid key {0}"


def test_file_error_round_trips_through_pickle():
    pickling_support.install(ck.FileError)  # As Dask does.
    error = pickle.loads(pickle.dumps(ck.FileError(errno.ENOENT, "not found", "a.txt")))
    assert error.format_message() == "a.txt: not found; check the path"


def test_full_disk_remedy_uses_parameter_formatter():
    error = ck.FileError(errno.ENOSPC, "full", "{0}.txt")
    assert str(error).startswith("{0}.txt: full; free disk space, or set output and tmp ")
    assert "set OUTPUT and TMP " in error.format_message(str.upper)


def test_parameter_is_formatted_as_flag_or_metavar_of_command():
    formatter = ParameterFormatter()
    parameters = [
        click.Option(["-d", "--out-dir", "output"]),
        click.Argument(["source"], metavar="[INPUT]..."),
        click.Argument(["vectors"]),
    ]
    formatter.command = click.Command("command", params=parameters)
    names = ["output", "source", "vectors", "min_count"]
    assert list(map(formatter, names)) == ["--out-dir", "INPUT", "VECTORS", "--min-count"]


def test_cli_formats_parameters_of_running_subcommand(monkeypatch, capsys):
    def raise_error(**_options):
        raise ck.OptionError("invalid {0}", parameters=("source",))

    monkeypatch.setattr("corpuskit.cli.commands.train_glove.command.callback", raise_error)
    assert run_command(["train", "glove", "corpus.txt", "-o", "out.vec"]) == 2
    assert capsys.readouterr().err == "error: invalid INPUT\n"


@pytest.mark.parametrize(
    ("arguments", "expected"), [(["flpi"], "flip"), (["train", "glov"], "glove")]
)
def test_unknown_command_error_suggests_closest_name(arguments, expected, capsys):
    assert run_command(arguments) == 2
    assert f"Did you mean {expected!r}?" in capsys.readouterr().err
