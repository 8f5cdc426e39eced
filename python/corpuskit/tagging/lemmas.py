"""An optional table of lemmas in a pipeline, which overrides the lemmatizer's predictions."""

from pathlib import Path

import polars as pl

from corpuskit.errors import InputError
from corpuskit.storage.lists import read_rows
from corpuskit.text.language import Language

#: The table's file name in a pipeline directory. The number is the format version.
LEMMA_TABLE_FILE = "corpuskit-lemmas-1.parquet"


def read_lemmas(path: Path, language: Language) -> pl.DataFrame:
    """Read `word lemma` from a list of two columns, or from JSON as in `spacy-lookups-data`."""
    if path.name.endswith((".json", ".json.gz")):
        import srsly

        try:
            table = (srsly.read_gzip_json if path.suffix == ".gz" else srsly.read_json)(path)
            pairs = [(language.lower(word), language.lower(lemma)) for word, lemma in table.items()]
        except (ValueError, TypeError, AttributeError, EOFError) as error:
            raise InputError(
                f'cannot read lemma table {path}; expected a JSON object such as {{"went": "go"}}'
            ) from error
    else:
        pairs = _read_columns(path, language)
    if not pairs:
        raise InputError(f"lemma table {path} is empty; expected a word and its lemma per line")
    frame = pl.DataFrame(pairs, schema=["word", "lemma"], orient="row")
    return frame.unique("word", keep="first", maintain_order=True)


def _read_columns(path: Path, language: Language) -> list[tuple[str, str]]:
    """Read the first two columns, or those with the headers `word` and `lemma`."""
    rows, word_index, lemma_index = read_rows(path), 0, 1
    header = [cell.lower() for row in rows[:1] for cell in row.cells]
    if "word" in header and "lemma" in header:
        rows, word_index, lemma_index = rows[1:], header.index("word"), header.index("lemma")
    for line_number, cells in rows:
        if len(cells) <= max(word_index, lemma_index) or not (
            cells[word_index] and cells[lemma_index]
        ):
            raise InputError(
                f"{path}, line {line_number}: expected two columns, a word and its lemma"
            )
    return [
        (language.lower(cells[word_index]), language.lower(cells[lemma_index])) for _, cells in rows
    ]


def correct_lemmas(tags: pl.DataFrame, table: pl.LazyFrame, language: Language) -> pl.DataFrame:
    """Replace each lemma in `tags` with that in `table`, if any, except for proper nouns."""
    keys = pl.Series("key", [language.lower(word) for word in tags["word"]], pl.String)
    overrides = table.select(key="word", override="lemma")
    joined_tags = (
        tags.with_columns(keys).lazy().join(overrides, "key", "left", maintain_order="left")
    )
    lemma = pl.coalesce(pl.when(pl.col("pos") != "PROPN").then("override"), "lemma")
    return joined_tags.with_columns(lemma=lemma).select(tags.columns).collect()
