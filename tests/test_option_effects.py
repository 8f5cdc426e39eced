"""An option has an effect or is rejected, and a value of the wrong type is an `OptionError`."""

import os

import pytest

import corpuskit as ck
from corpuskit import _core
from corpuskit.cli import run_command
from corpuskit.storage.tables import read_table
from corpuskit.text.language import load_language

SAMPLE_PATH = load_language("en").path("sample/vectors.npz")


@pytest.mark.parametrize(
    ("function", "parameter"),
    [
        *[(ck.train_floret, name) for name in ("dim", "epochs", "minn", "buckets", "seed")],
        *[(ck.train_glove, name) for name in ("window", "min_count", "max_vocab", "threads")],
        (ck.count_vocab, "top"),
        (ck.count_vocab, "min_count"),
        (ck.pmi_bias, "window"),
    ],
)
def test_fractional_corpus_option_raises(function, parameter):
    with pytest.raises(ck.OptionError, match=f"{parameter} must be an integer"):
        function(ck.texts(["He left. She stayed."]), lang="en", **{parameter: 8.5})


@pytest.mark.parametrize(
    ("function", "parameter"),
    [
        (ck.load_vectors, "max_vocab"),
        (ck.most_biased, "top"),
        (ck.debias, "components"),
        (ck.bias_spectrum, "draws"),
        (ck.evaluate, "seed"),
    ],
)
def test_fractional_vector_option_raises(function, parameter):
    with pytest.raises(ck.OptionError, match=f"{parameter} must be an integer"):
        function(SAMPLE_PATH, **{parameter: 2.5})


@pytest.mark.parametrize(
    "arguments",
    [
        ["debias", "--gain", "--method=hard"],
        ["debias", "--seed=3", "-o", "out.npz"],
        ["debias", "--method=half-sibling", "--direction=names", "-o", "out.npz"],
        ["evaluate", "--metrics=weat", f"--neutral={os.devnull}"],
        ["evaluate", "--metrics=weat", f"--original={SAMPLE_PATH}"],
        ["evaluate", "--metrics=weat", "--analogy-vocab=100"],
    ],
)
def test_option_without_effect_is_rejected(arguments, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run_command([*arguments, str(SAMPLE_PATH)]) == 2
    assert "has no effect" in capsys.readouterr().err


@pytest.mark.parametrize(
    "arguments",
    [["gender-score", "--anchors=he,she"], ["evaluate", "--metrics=ect"], ["debias", "--gain"]],
)
def test_threads_option_reaches_vector_parser(arguments, tmp_path, monkeypatch):
    path, thread_counts, parser_type = tmp_path / "vectors.vec", [], _core.RowParser
    ck.load_vectors(SAMPLE_PATH, max_vocab=500).save(path)

    def create_parser(name, dim, is_binary, key_limit, threads, line):
        thread_counts.append(threads)
        return parser_type(name, dim, is_binary, key_limit, threads, line)

    monkeypatch.setattr(_core, "RowParser", create_parser)
    monkeypatch.setattr(os, "environ", dict(os.environ))
    run_command([*arguments, str(path), "--threads=37"])
    assert set(thread_counts) == {37}


@pytest.mark.parametrize("axis", [{"anchors": "he,she"}, {"direction": "names"}])
def test_suffix_intervals_resample_requested_axis(axis):
    tags = read_table(next(SAMPLE_PATH.parent.glob("tags.*")))
    scores = ck.gender_score(SAMPLE_PATH, tags=tags, **axis)
    actual = ck.group_scores(scores, SAMPLE_PATH, by="suffix", **axis).drop_nulls("low")
    default = ck.group_scores(scores, SAMPLE_PATH, by="suffix").drop_nulls("low")
    assert len(actual) and actual["change"].equals(default["change"])
    assert (actual["low"] != default["low"]).all()
