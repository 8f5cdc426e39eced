"""The CLI in a locale that is not UTF-8, and with a closed standard stream."""

import os
import shutil
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX locales and descriptors")

ASCII_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


@pytest.fixture
def run_in_ascii_locale(run_cli, working_directory):
    return lambda *arguments, **options: (
        run_cli(*arguments, env=os.environ | ASCII_LOCALE, **options).out
    )


def test_non_ascii_arguments_are_decoded_as_utf8(run_in_ascii_locale):
    scores = run_in_ascii_locale(
        "gender-score", "--lang", "tr", "--words", "hemşire", "--anchors", "erkek,kadın"
    )
    assert scores.splitlines()[1].split("\t")[1] == "hemşire"
    assert "\nkitap\t" in run_in_ascii_locale("pmi", "turkish.txt", "--anchors", "erkek,kadın")
    options = "--input-format", "csv", "--field", "içerik", "--mark", "değişti", "--p", 1
    flipped = run_in_ascii_locale("flip", "-", "--lang", "tr", *options, stdin="içerik\nkız\n")
    assert flipped.splitlines()[0] == "içerik,değişti"


def test_unencodable_output_characters_are_escaped(run_in_ascii_locale):
    preview = run_in_ascii_locale(
        "flip", "-", "--lang", "tr", "--p", 1, "--preview", stdin="Kadın geldi.\n"
    )
    assert r"[-Kad\u0131n-]{+Erkek+}" in preview


def test_non_ascii_paths_are_decoded_as_utf8(run_in_ascii_locale):
    shutil.copy("glove.txt", "iş.txt")
    shutil.copy("wordsim353.tsv", "ölçü.tsv")
    run_in_ascii_locale(
        "evaluate", "iş.txt", "--metrics", "similarity", "--similarity", "ölçü.tsv", "-o", "ş.tsv"
    )
    row = Path("ş.tsv").read_text("utf-8").splitlines()[1].split("\t")
    assert row[:3] == ["iş.txt", "similarity", "ölçü"]


@pytest.mark.parametrize("descriptor", [1, 2])
def test_closed_standard_stream_does_not_change_output(run_cli, working_directory, descriptor):
    run_cli("vocab", "corpus.txt", "-o", "vocab.tsv", preexec_fn=lambda: os.close(descriptor))
    assert Path("vocab.tsv").read_text("utf-8") == run_cli("vocab", "corpus.txt").out
