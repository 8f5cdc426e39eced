"""Applies a Rust function to the texts of a series or an Arrow array, in parallel slices."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from corpuskit.runtime.resources import resolve_thread_count
from corpuskit.text.arrow_arrays import (
    InputBuffers,
    cast_like,
    cast_to_binary,
    combine_chunks,
    get_buffers,
    is_text_type,
    view_as_text,
)
from corpuskit.text.column_types import is_instance

OutputBuffers = tuple[NDArray[np.uint8], NDArray[np.int64], NDArray[np.int64]]
"""The data and the offsets of a string array, and the index of each row's first string."""

Transform = Callable[[InputBuffers, slice], OutputBuffers]
"""Processes the buffers of the rows in a slice."""

_SLICE_BYTES = 2 << 20
_MIN_SLICE_ROWS = 256


def map_to_texts(column: Any, transform: Transform) -> Any:
    """Return a column like `column` with the one string that `transform` returns for each row."""
    texts = _convert_to_arrow(column)
    results = _transform_slices(texts, transform, returns_lists=False)
    if is_instance(column, "polars", "Series"):
        import polars as pl

        series = _create_polars_series(column, results)
        return series.cast(pl.Categorical if column.dtype == pl.Enum else column.dtype)
    if is_instance(column, "pandas", "Series"):
        return _create_pandas_texts(column, texts, results)
    if isinstance(column, pa.Array):
        return cast_like(combine_chunks(results), column)
    return _cast_chunks(results, texts)


def map_to_lists(column: Any, transform: Callable[[InputBuffers], OutputBuffers]) -> Any:
    """Return a column like `column` with the strings that `transform` returns for each row."""
    results = _transform_slices(
        _convert_to_arrow(column), lambda buffers, _: transform(buffers), returns_lists=True
    )
    if is_instance(column, "polars", "Series"):
        return _create_polars_series(column, results)
    if is_instance(column, "pandas", "Series"):
        import pandas as pd

        return pd.Series(pd.arrays.ArrowExtensionArray(results), column.index, name=column.name)
    return combine_chunks(results) if isinstance(column, pa.Array) else results


def _convert_to_arrow(column: Any) -> Any:
    """Return `column` as a chunked array of a text type."""
    try:
        texts = pa.array(column) if is_instance(column, "pandas", "Series") else column
        texts = pa.chunked_array([texts] if isinstance(texts, pa.Array) else texts)
    except (pa.ArrowInvalid, pa.ArrowTypeError) as error:
        raise TypeError(f"expected a column of strings and missing values: {error}") from None
    if is_text_type(texts.type):
        return texts
    # pandas reads a column without any value as floats.
    if texts.null_count == len(texts):
        return pa.chunked_array([pa.nulls(len(texts))])
    raise TypeError(f"expected a column of strings, got type {texts.type}")


def _transform_slices(texts: Any, transform: Transform, *, returns_lists: bool) -> Any:
    def transform_slice(rows: slice) -> Any:
        array = combine_chunks(cast_to_binary(texts[rows]))
        data, offsets, row_offsets = transform(get_buffers(array), rows)
        is_null = array.is_null().to_numpy(zero_copy_only=False) if array.null_count else None
        validity = None
        if is_null is not None and not returns_lists:
            validity = pa.py_buffer(np.packbits(~is_null, bitorder="little"))
        buffers = [validity, pa.py_buffer(offsets), pa.py_buffer(data)]
        strings = pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, buffers)
        strings = view_as_text(strings, texts.type)
        if not returns_lists:
            return strings
        mask = None if is_null is None else pa.array(is_null)
        return pa.LargeListArray.from_arrays(row_offsets, strings, mask=mask)

    row_count, thread_count = max(len(texts), 1), resolve_thread_count(None)
    # The buffer size overestimates an array that is a slice of a larger one.
    slice_length = max(
        row_count * _SLICE_BYTES // max(texts.get_total_buffer_size(), 1),
        min(row_count // thread_count + 1, _MIN_SLICE_ROWS),
    )
    slices = [slice(start, start + slice_length) for start in range(0, row_count, slice_length)]
    if len(slices) == 1:
        return pa.chunked_array([transform_slice(slices[0])])
    with ThreadPoolExecutor(thread_count) as pool:
        return pa.chunked_array(list(pool.map(transform_slice, slices)))


def _cast_chunks(results: Any, texts: Any) -> Any:
    if pa.types.is_dictionary(texts.type) or pa.types.is_null(texts.type):
        return pa.chunked_array([cast_like(combine_chunks(results), combine_chunks(texts))])
    return results.cast(texts.type)


def _create_polars_series(column: Any, results: Any) -> Any:
    import polars as pl

    return pl.Series(column.name, results)


def _create_pandas_texts(column: Any, texts: Any, results: Any) -> Any:
    import pandas as pd

    if pa.types.is_null(texts.type):
        return column.copy()
    if isinstance(column.dtype, pd.ArrowDtype):
        values = pd.arrays.ArrowExtensionArray(_cast_chunks(results, texts))
    elif isinstance(column.dtype, pd.StringDtype):
        values = column.dtype.__from_arrow__(results)
    elif isinstance(column.dtype, pd.CategoricalDtype):
        values = _cast_chunks(results, texts).to_pandas().array
    else:
        # Keep each missing value as it was: `None`, NaN or `pd.NA`.
        values = np.where(column.isna(), column.to_numpy(object), results.to_numpy())
    return pd.Series(values, column.index, values.dtype, column.name)
