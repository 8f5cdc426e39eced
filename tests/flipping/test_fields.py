"""Several fields per record, and the summary and preview of `flip`."""

import logging

import polars as pl
import pytest

import corpuskit as ck
from corpuskit.cli import run_command
from corpuskit.io.readers.corpus import open_corpus
from corpuskit.storage.serialization import hash_json

FIELDS = ["prompt", "response"]
ROWS = [
    {"response": "He left.", "label": "he", "prompt": "Where is the king?"},
    {"response": None, "label": "he", "prompt": "She ran."},
    {"response": "It sank.", "label": "he", "prompt": "What?"},
]
FLIPPED_ROWS = [
    {"response": "She left.", "label": "he", "prompt": "Where is the queen?"},
    {"response": None, "label": "he", "prompt": "He ran."},
    ROWS[2],
]
FORMATS = {"jsonl": "ndjson", "json": "json", "csv": "csv", "parquet": "parquet"}


def write_rows(path, rows):
    getattr(pl.DataFrame(rows), f"write_{FORMATS[path.suffix[1:]]}")(path)
    return path


def read_rows(path):
    return getattr(pl, f"read_{FORMATS[path.suffix[1:]]}")(path).to_dicts()


@pytest.mark.parametrize("suffix", FORMATS)
def test_all_fields_are_read_and_rewritten(suffix, tmp_path):
    source, output = write_rows(tmp_path / f"in.{suffix}", ROWS), tmp_path / f"out.{suffix}"
    arguments = ["--field", "prompt", "--field", "response", "--lang", "en", "--p", "1"]
    assert run_command(["flip", str(source), "-o", str(output), *arguments]) == 0
    assert read_rows(output) == FLIPPED_ROWS
    ck.flip(source, output, field=FIELDS, lang="en", augment=True, mark="copy")
    expected = [ROWS[0], FLIPPED_ROWS[0], ROWS[1], FLIPPED_ROWS[1], ROWS[2]]
    assert read_rows(output) == [
        row | {"copy": index % 2 == 1} for index, row in enumerate(expected)
    ]
    sentences = ["Where is the king?", "He left.", "She ran.", "What?", "It sank."]
    assert list(ck.split_sentences(source, field=FIELDS, lang="en")) == sentences
    with pytest.raises(ck.InputError, match="'absent'"):
        ck.count_vocab(source, field=["prompt", "absent"], lang="en")


@pytest.mark.parametrize(
    ("name", "template"),
    [
        ("a.jsonl", '{ "response":"X" ,"n":1.50,"he":"he", "prompt" : "\\u00e7 X"}\r\n'),
        ("a.csv", 'response;he;prompt\r\n"X ""a""";"he";X\r\n'),
    ],
)
def test_bytes_outside_the_fields_are_preserved(name, template, tmp_path, read_output):
    (tmp_path / name).write_bytes(template.replace("X", "he").encode())
    actual = read_output(ck.flip, tmp_path / name, field=FIELDS, lang="en", p=1)
    assert actual == template.replace("X", "she").encode()


@pytest.mark.parametrize("suffix", FORMATS)
def test_fields_of_a_record_share_one_decision(suffix, tmp_path):
    source = write_rows(tmp_path / f"in.{suffix}", [dict.fromkeys(FIELDS, "he")] * 200)
    texts = list(ck.flip(source, field=FIELDS, lang="en", scope="document"))
    assert texts[::2] == texts[1::2]
    assert 70 < texts[::2].count("she") < 130
    corpus = open_corpus(source, field=FIELDS, lang="en").replace_config(block_size=9)
    assert list(ck.flip(corpus, scope="document")) == texts
    texts = list(ck.flip(source, field=FIELDS, lang="en", scope="word"))
    assert texts[::2] != texts[1::2]


@pytest.mark.parametrize("field", ["body", ["body"], ("body", "body")])
def test_single_field_keeps_the_released_identity(field, text_path):
    status = text_path.stat()
    released_identity = {
        "inputs": [["text.txt", "jsonl", status.st_size, status.st_mtime_ns]],
        "field": "body",
    }
    released_identity |= dict.fromkeys(["wrapped", "skip_bad", "documents", "whole"], False)
    released_identity |= {"encoding": None, "limit": None, "threads": 0, "block_size": 0}
    assert hash_json(
        open_corpus(text_path, field=field, input_format="jsonl").serialize_identity()
    ) == hash_json(released_identity)


@pytest.mark.parametrize(
    "arguments",
    [
        ["flip", "in", "--p", "0", "--p=1"],
        ["split", "in", "-o", "a", "--output", "b"],
        ["train", "glove", "in", "-o", "a", "--dim", "8", "--dim", "9"],
    ],
)
def test_repeated_single_value_option_is_a_usage_error(arguments, capsys):
    assert run_command(arguments) == 2
    assert "takes one value, but occurs 2 times" in capsys.readouterr().err


def test_flip_help_omits_wrapped(capsys):
    for command, is_listed in {"flip": False, "split": True}.items():
        assert run_command([command, "--help"]) == 0
        assert ("--wrapped" in capsys.readouterr().out) == is_listed


@pytest.mark.parametrize("options", [{}, {"p": 0.5}, {"to": "female"}])
def test_augment_summary_reports_output_balance(options, tmp_path, caplog):
    source, output = tmp_path / "in.txt", tmp_path / "out.txt"
    source.write_text("He ran.\nShe sat.\nHe said she left.\nHe ate.\nIt sank.\n" * 20)
    with caplog.at_level(logging.INFO, "corpuskit"):
        (counts,) = ck.flip(source, output, lang="en", augment=True, **options)
    words = output.read_text().lower().split()
    male, female = words.count("he"), words.count("she")
    assert (counts.male_before, counts.male_after, counts.female_after) == (60, male, female)
    assert f"{male} : {female} after ({male / (male + female):.1%} male)" in caplog.text


def test_preview_does_not_consume_a_single_pass_source(capsys, monkeypatch, tmp_path):
    monkeypatch.setattr("corpuskit.io.readers.batch_sources.BATCH_BYTES", 300)
    texts = [f"He is the person number {index}." for index in range(200)]
    expected = list(ck.flip(ck.texts(texts), preview=True))
    expected_preview = capsys.readouterr().out
    assert list(ck.flip(ck.texts(iter(texts)), preview=True)) == expected
    assert capsys.readouterr().out == expected_preview
    ck.flip(ck.texts(iter(texts)), tmp_path / "out.txt", preview=True)
    assert (tmp_path / "out.txt").read_text().splitlines() == expected


def test_preview_does_not_consume_stdin(run_cli, text_path, tmp_path, read_output):
    result = run_cli(
        "flip", "-", "--preview", "-o", tmp_path / "out.txt", stdin=text_path.read_bytes()
    )
    assert "{+" in result.out
    assert (tmp_path / "out.txt").read_bytes() == read_output(ck.flip, text_path)
