"""`Flipper`, `Splitter` and `Tokenizer` on series and Arrow arrays."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import corpuskit as ck
from corpuskit.text import columns

TEXTS = ["He left. His café closed.", None, "", "It sank.", "The queen saw her son.", None] * 5
ARROW_TYPES = [
    pa.string(),
    pa.large_string(),
    pa.string_view(),
    pa.dictionary(pa.int16(), pa.string()),
]
PANDAS_TYPES = ["object", "str", "string[python]", "category", pd.ArrowDtype(pa.string())]
COLUMNS = [
    *(pa.array(["unused", *TEXTS], data_type)[1:] for data_type in ARROW_TYPES),
    *(pa.chunked_array([TEXTS[:7], [], TEXTS[7:]], data_type) for data_type in ARROW_TYPES),
    *(pl.Series("body", TEXTS, data_type) for data_type in (pl.String, pl.Categorical)),
    *(pd.Series(TEXTS, [3, 1] * 15, data_type, "body") for data_type in PANDAS_TYPES),
]


def convert_to_list(column):
    if isinstance(column, pl.Series):
        return column.to_list()
    return (pa.array(column) if isinstance(column, pd.Series) else column).to_pylist()


def get_type_name(column):
    return str(column.dtype if hasattr(column, "dtype") else column.type)


@pytest.fixture(autouse=True)
def use_small_slices(monkeypatch):
    monkeypatch.setattr(columns, "_SLICE_BYTES", 64)
    monkeypatch.setattr(columns, "_MIN_SLICE_ROWS", 4)


@pytest.fixture(scope="module")
def flipper():
    return ck.Flipper("en")


@pytest.mark.parametrize("column", COLUMNS, ids=get_type_name)
def test_column_keeps_its_type_and_matches_list_result(column, flipper):
    actual = flipper(column, key=5)
    assert convert_to_list(actual) == flipper(TEXTS, key=5) != TEXTS
    assert get_type_name(actual) == get_type_name(column)
    results = [actual]
    for function in (ck.Splitter("en"), ck.Tokenizer("en")):
        results.append(function(column))
        expected = [None if text is None else function(text) for text in TEXTS]
        assert convert_to_list(results[-1]) == expected
    for result in results:
        assert isinstance(result, pa.Array if isinstance(column, pa.Array) else type(column))
        assert getattr(result, "name", None) == getattr(column, "name", None)
        assert not isinstance(column, pd.Series) or result.index.equals(column.index)


@pytest.mark.parametrize("column", COLUMNS, ids=get_type_name)
def test_empty_and_null_columns_are_returned(column, flipper):
    assert convert_to_list(flipper(column[:0])) == []
    assert convert_to_list(ck.Splitter("en")(column[:0])) == []
    assert convert_to_list(flipper(column[1:2])) == [None]


def test_columns_and_lists_share_the_key_sequence(flipper):
    series, other_flipper = pl.Series(TEXTS), ck.Flipper("en")
    actual = [*other_flipper(series), *other_flipper(TEXTS), *other_flipper(series)]
    assert actual == flipper(TEXTS * 3, key=0)
    keys = range(-10, 20)
    for key in (-10, keys, iter(keys), np.array(keys), pl.Series(keys)):
        assert flipper(series, key).to_list() == flipper(TEXTS, keys)
    with pytest.raises(ck.OptionError, match="key has 1 numbers for 30 texts"):
        flipper(series, [1])


def test_polars_expressions_accept_the_functions():
    text = pl.col("text")
    query = pl.LazyFrame({"text": ["He ran. She hid.", None]}).select(
        flipped=text.map_batches(ck.Flipper("en", p=1)),
        sentences=text.map_batches(ck.Splitter("en")),
        words=text.map_batches(ck.Tokenizer("en")),
    )
    expected = ("She ran. He hid.", ["He ran.", "She hid."], ["he", "ran", "she", "hid"])
    assert query.collect().rows() == [expected, (None, None, None)]


def test_missing_values_bytes_and_enums_are_preserved():
    flipper = ck.Flipper("en", p=1)
    missing_values = [None, np.nan, pd.NA]
    actual = flipper(pd.Series(["he", *missing_values], dtype=object))
    assert list(map(repr, actual)) == list(map(repr, ["she", *missing_values]))
    assert flipper(pd.Series([np.nan])).isna().all()
    assert flipper(pl.Series([None])).to_list() == flipper(pa.nulls(1)).to_pylist() == [None]
    assert flipper(pl.Series([b"he \xff"])).to_list() == [b"she \xff"]
    assert flipper(pl.Series(["he"], dtype=pl.Enum(["he"]))).to_list() == ["she"]


def test_column_of_another_type_raises(flipper):
    for column in (pl.Series([1]), pd.Series(["he", 1]), pa.array([["he"]])):
        with pytest.raises(TypeError, match="expected a column of strings"):
            flipper(column)
