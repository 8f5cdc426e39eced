"""Writes the two result files in the format of Altinok 2024."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from corpuskit.bias.wordlists.definitions import GENDERS
from corpuskit.runtime.forking import validate_fork_safety
from corpuskit.storage.atomic import validate_output_path, write_atomically
from corpuskit.storage.paths import StrPath

_FIELDS = ("pos", "word", "score", "gender", "lemma", "lemma_score", "lemma_gender", "change")


def validate_gender_files_directory(directory: StrPath, inputs: Iterable[StrPath] = ()) -> None:
    """Raise if `write_gender_files` could not write both of its files in `directory`."""
    inputs = list(inputs)
    validate_output_path(directory)
    if Path(directory).exists():
        for gender in GENDERS:
            validate_output_path(_get_output_path(directory, gender), inputs)


def _get_output_path(directory: StrPath, gender: str) -> Path:
    return Path(directory, f"{gender}s_sorted.txt")


def write_gender_files(
    scores: pl.DataFrame, folder: StrPath, *, inputs: Iterable[StrPath] = ()
) -> None:
    """Write `males_sorted.txt` and `females_sorted.txt`, in descending order of absolute score.

    `folder` is the output directory. A line has eight space-delimited fields, with `-` for a null
    field and `_` for whitespace inside a word. Neutral words are omitted.
    """
    output_directory = folder
    validate_fork_safety()
    validate_gender_files_directory(output_directory, inputs)
    Path(output_directory).mkdir(exist_ok=True)
    fields = pl.col(_FIELDS).cast(pl.String).str.replace_all(r"\s", "_").fill_null("-")
    for gender in GENDERS:
        rows = scores.filter(pl.col("gender") == gender).sort(-pl.col("score").abs())
        rows = rows.with_columns(pl.col("pos").str.to_titlecase()).select(fields)
        text = rows.write_csv(separator=" ", include_header=False, quote_style="never")
        with write_atomically(_get_output_path(output_directory, gender)) as path:
            path.write_bytes(text.encode())
