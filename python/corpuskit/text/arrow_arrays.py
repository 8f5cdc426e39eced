"""Conversions between the text types of Arrow and the buffers that Rust reads."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

InputBuffers = tuple[NDArray[np.uint8], NDArray[np.uintp]]
"""The data of a string array, and the start offset of each string followed by the last end."""


def get_value_type(data_type: Any) -> Any:
    """Return the type of the values of a dictionary type, or else `data_type`."""
    return data_type.value_type if pa.types.is_dictionary(data_type) else data_type


def is_text_type(data_type: Any) -> bool:
    """Whether the values of `data_type` are strings, bytes or only nulls."""
    type_name = str(get_value_type(data_type))
    return type_name.removeprefix("large_").startswith(("string", "binary", "null"))


def combine_chunks(column: Any) -> Any:
    """Return a chunked array as one array; a single chunk is not copied."""
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def cast_to_binary(texts: Any) -> Any:
    """Return an array of a text type as `large_binary`."""
    if pa.types.is_dictionary(texts.type):
        texts = texts.cast(pa.dictionary(texts.type.index_type, pa.large_binary()))
    return texts.cast(pa.large_binary())


def view_as_text(texts: Any, data_type: Any) -> Any:
    """Return a `large_binary` array as `large_string`, unless `data_type` is a binary type."""
    return texts if "binary" in str(get_value_type(data_type)) else texts.view(pa.large_string())


def cast_like(texts: Any, old_values: Any) -> Any:
    """Cast the result of `view_as_text` to the type of the array `old_values`."""
    data_type = old_values.type
    if pa.types.is_null(data_type):
        return old_values
    if pa.types.is_dictionary(data_type):
        texts = texts.cast(data_type.value_type).dictionary_encode()
        # Flipping adds categories, which can exceed a narrow index type.
        category_count = max(len(texts.dictionary), len(old_values.dictionary))
        if 4 * category_count > 1 << data_type.index_type.bit_width:
            data_type = pa.dictionary(pa.int32(), data_type.value_type, data_type.ordered)
    return texts.cast(data_type)


def get_buffers(texts: Any) -> InputBuffers:
    """Return the buffers of a `large_binary` array, in which null is an empty string."""
    texts = texts.fill_null(b"") if texts.null_count else texts
    _, offset_buffer, data_buffer = texts.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64)[texts.offset :][: len(texts) + 1]
    data = np.frombuffer(data_buffer or b"", np.uint8)[offsets[0] : offsets[-1]]
    return data, (offsets - offsets[0]).astype(np.uintp)
