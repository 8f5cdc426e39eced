"""Every call that a release accepted is still accepted, with the same defaults.

New functions, keywords and flags need no change here. A deliberate change to a released parameter
goes in `DOCUMENTED_CHANGES`, with its upgrade step in the changelog. Run this file as a script,
with a release installed, to print that release's snapshot.
"""

import inspect
import json
from pathlib import Path

import click
import pytest

import corpuskit as ck
from corpuskit.cli import cli as root_command
from corpuskit.language import load_language
from corpuskit.report import plots

SNAPSHOT_PATH = Path(__file__).parent / "fixtures" / "0.1.0" / "interface.json"
VECTORS_METHODS = ("nearest", "analogy", "embed", "save", "to_gensim", "from_gensim")

#: Maps (callable, parameter) to the attributes that differ from the snapshot.
DOCUMENTED_CHANGES = {
    # `None` selects "record", or "word" with `pairs="paper"`.
    ("flip", "scope"): {"default": "None"},
    ("Flipper", "scope"): {"default": "None"},
    # The first positional parameter is `source`, which accepts vectors too.
    ("gender_score", "vectors"): {"position": None},
    # `encoder` is an alternative to `vectors`.
    ("evaluate", "vectors"): {"default": "None"},
}


def describe_parameters(function):
    descriptions = {}
    for index, parameter in enumerate(inspect.signature(function).parameters.values()):
        is_positional = parameter.kind is parameter.POSITIONAL_OR_KEYWORD
        is_required = parameter.default is parameter.empty
        name = "**" if parameter.kind is parameter.VAR_KEYWORD else parameter.name
        descriptions[name] = {
            "position": index if is_positional else None,
            "default": None if is_required else repr(parameter.default),
        }
    return descriptions


def describe_functions():
    functions = {name: getattr(ck, name) for name in ck.__all__}
    functions |= {f"plots.{name}": getattr(plots, name) for name in dir(plots) if "plot_" in name}
    functions |= {f"Vectors.{name}": getattr(ck.Vectors, name) for name in VECTORS_METHODS}
    for name in ("Flipper", "Splitter", "Tokenizer"):
        functions[f"{name}.__call__"] = getattr(ck, name).__call__
    functions["load_language"] = load_language
    return {
        name: {}
        if name.endswith(("Error", "Warning", "Options"))
        else describe_parameters(function)
        for name, function in functions.items()
    }


def describe_commands(command=root_command, name="corpuskit"):
    options = [parameter for parameter in command.params if isinstance(parameter, click.Option)]
    descriptions = {name: sorted(flag for it in options for flag in it.opts + it.secondary_opts)}
    if isinstance(command, click.Group):
        context = click.Context(command)
        for child in command.list_commands(context):
            descriptions |= describe_commands(
                command.get_command(context, child), f"{name} {child}"
            )
    return descriptions


@pytest.fixture(scope="module")
def snapshot():
    return json.loads(SNAPSHOT_PATH.read_text("utf-8"))


def test_released_parameters_keep_position_and_default(snapshot):
    functions = describe_functions()
    for name, released in snapshot["functions"].items():
        actual = functions[name]
        for parameter, attributes in released.items():
            expected = attributes | DOCUMENTED_CHANGES.get((name, parameter), {})
            assert actual.get(parameter) == expected, (name, parameter)
        for parameter in actual.keys() - released.keys() - {"**"}:
            assert actual[parameter]["default"] is not None, f"{name} requires {parameter}"


def test_released_corpus_options_are_accepted(snapshot):
    assert set(snapshot["corpus_options"]) <= set(ck.CorpusOptions.__annotations__)


def test_released_flags_are_accepted(snapshot):
    commands = describe_commands()
    for name, flags in snapshot["commands"].items():
        assert set(flags) <= set(commands[name]), name


if __name__ == "__main__":
    interface = {
        "functions": describe_functions(),
        "corpus_options": sorted(ck.CorpusOptions.__annotations__),
        "commands": describe_commands(),
    }
    print(json.dumps(interface, indent=1, ensure_ascii=False))
