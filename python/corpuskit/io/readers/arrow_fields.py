"""Selects and replaces the values of an Arrow table by field path, without a loop over rows."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from corpuskit.errors import InputError
from corpuskit.io.readers.field_paths import ELEMENTS, create_missing_column_error, match_key
from corpuskit.io.readers.options import MetadataField
from corpuskit.text.arrow_arrays import cast_to_binary, combine_chunks, is_text_type

Steps = tuple[int | None, ...]
"""A resolved path: the index of a column or a struct field, or `None` for the list elements."""

_LIST_TYPES = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)
_LIST_VIEW_TYPES = (pa.ListViewType, pa.LargeListViewType)


def _is_list(data_type: Any) -> bool:
    return isinstance(data_type, _LIST_TYPES + _LIST_VIEW_TYPES) and not pa.types.is_map(data_type)


def _list_paths(data_type: Any, path: str = "") -> Iterator[str]:
    if pa.types.is_struct(data_type):
        for field in data_type:
            yield from _list_paths(field.type, f"{path}.{field.name}" if path else field.name)
    elif _is_list(data_type):
        yield from _list_paths(data_type.value_type, path + ELEMENTS)
    else:
        yield path


def _resolve_path(schema: Any, name: str, path: str, parameter: str) -> tuple[Steps, Any]:
    """Return the steps of `path` and the type that they select. A null type ends any path."""
    data_type, remainder = pa.struct(schema), f".{path}"
    steps: list[int | None] = []
    while remainder and not pa.types.is_null(data_type):
        keys = [field.name for field in data_type] if pa.types.is_struct(data_type) else []
        if remainder.startswith(ELEMENTS) and _is_list(data_type):
            data_type, remainder = data_type.value_type, remainder.removeprefix(ELEMENTS)
            steps.append(None)
        elif remainder.startswith(".") and (match := match_key(keys, remainder[1:])):
            index = keys.index(match[0])
            data_type, remainder = data_type.field(index).type, match[1]
            steps.append(index)
        else:
            raise create_missing_column_error(name, path, parameter, _list_paths(pa.struct(schema)))
    return tuple(steps), data_type


def resolve_text_paths(schema: Any, name: str, paths: list[str]) -> list[Steps]:
    """Return the distinct steps of `paths`. A path that ends at a list selects its elements."""
    resolved_paths: list[Steps] = []
    for path in paths:
        steps, data_type = _resolve_path(schema, name, path, "field")
        if _is_list(data_type) and is_text_type(data_type.value_type):
            steps += (None,)
        elif not is_text_type(data_type):
            examples = ", ".join(item for item in _list_paths(data_type, path) if item != path)
            raise InputError(
                "column '{field}' of {name} has type {type}; set {0} to {remedy}",
                parameters=("field",),
                values={
                    "field": path,
                    "name": name,
                    "type": data_type,
                    "remedy": f"a text among: {examples}" if examples else "a text column",
                },
            )
        if steps not in resolved_paths or pa.types.is_null(data_type):
            resolved_paths.append(steps)
    return resolved_paths


def _convert_mask(mask: Any) -> NDArray[np.bool_]:
    return np.asarray(mask.to_numpy(zero_copy_only=False))


def _get_list_lengths(array: Any) -> NDArray[np.int64]:
    return np.asarray(pc.list_value_length(array).fill_null(0), np.int64)


class _Leaves(NamedTuple):
    """The values at a path, the row of each, and whether it and its ancestors are not null."""

    values: Any
    row_indices: NDArray[np.int64]
    is_valid: NDArray[np.bool_]


def _select_leaves(table: Any, steps: Steps) -> _Leaves:
    array = combine_chunks(table.column(steps[0]))
    row_indices, is_valid = np.arange(len(array)), _convert_mask(array.is_valid())
    for step in steps[1:]:
        if step is None:
            lengths = _get_list_lengths(array)
            row_indices, is_valid = row_indices.repeat(lengths), is_valid.repeat(lengths)
        array = array.flatten() if step is None else array.field(step)
        is_valid = is_valid & _convert_mask(array.is_valid())
    return _Leaves(array, row_indices, is_valid)


def replace_leaves(array: Any, steps: Steps, replace_values: Callable[[Any], Any]) -> Any:
    """Rebuild `array` around the result of `replace_values` for the values at `steps`."""
    if not steps:
        return replace_values(array)
    index, mask = steps[0], array.is_null() if array.null_count else None
    if index is not None:
        fields, children = list(array.type), list(map(array.field, range(array.type.num_fields)))
        children[index] = replace_leaves(children[index], steps[1:], replace_values)
        fields[index] = fields[index].with_type(children[index].type)
        return pa.StructArray.from_arrays(children, fields=fields, mask=mask)
    values = replace_leaves(array.flatten(), steps[1:], replace_values)
    field, lengths = array.type.value_field.with_type(values.type), _get_list_lengths(array)
    offsets = np.concatenate([[0], lengths.cumsum()])
    is_large = isinstance(array.type, pa.LargeListType | pa.LargeListViewType)
    if isinstance(array.type, _LIST_VIEW_TYPES):
        view_type = (pa.large_list_view if is_large else pa.list_view)(field)
        return type(array).from_arrays(offsets[:-1], lengths, values, type=view_type, mask=mask)
    lists = pa.LargeListArray.from_arrays(offsets, values, type=pa.large_list(field), mask=mask)
    return lists if is_large else lists.cast(pa.list_(field, getattr(array.type, "list_size", -1)))


class TextLayout:
    """The order of a table's texts: by row, then by path, then by list index.

    A path that selects no string in a row contributes one empty text.

    Attributes:
        text_indices: The index of each row's first text, then the text count.
    """

    def __init__(self, table: Any, paths: list[Steps]) -> None:
        self._leaves = [_select_leaves(table, steps) for steps in paths]
        self._is_one_column = len(paths) == 1 and len(paths[0]) == 1
        self._valid_counts = np.column_stack(
            [
                np.bincount(leaves.row_indices[leaves.is_valid], minlength=len(table))
                for leaves in self._leaves
            ]
        )
        self._starts = np.concatenate([[0], np.maximum(self._valid_counts, 1).cumsum()])
        self.text_indices = self._starts[:: len(paths)]

    def _find_text_indices(self, path_index: int) -> NDArray[np.int64]:
        """Return the index among all texts of each valid value of a path."""
        counts = self._valid_counts[:, path_index]
        starts = self._starts[path_index : -1 : len(self._leaves)]
        return np.asarray(
            (starts - counts.cumsum() + counts).repeat(counts) + np.arange(counts.sum())
        )

    def gather_texts(self) -> Any:
        """Return all texts as a `large_binary` array, in which null is an empty text."""
        arrays = [cast_to_binary(leaves.values) for leaves in self._leaves]
        if self._is_one_column:
            return arrays[0]
        indices, offset = np.full(self.text_indices[-1], -1), 0
        for path_index, leaves in enumerate(self._leaves):
            indices[self._find_text_indices(path_index)] = offset + np.flatnonzero(leaves.is_valid)
            offset += len(leaves.values)
        values = arrays[0] if len(arrays) == 1 else pa.concat_arrays(arrays)
        return values.take(pa.array(indices, mask=indices < 0))

    def scatter_texts(self, path_index: int, texts: Any) -> Any:
        """Return the values of a path, with each valid one replaced by its element of `texts`."""
        values, _, is_valid = self._leaves[path_index]
        if self._is_one_column and not values.null_count:
            return texts
        # A value below a null struct can be required to be non-null; any text serves.
        indices = np.zeros(len(values), np.int64)
        indices[is_valid] = self._find_text_indices(path_index)
        return texts.take(pa.array(indices, mask=_convert_mask(values.is_null())))


def read_metadata(table: Any, name: str, field: MetadataField) -> Any:
    """Return the value of `field` in each row as `large_binary` text; NaN becomes null."""
    steps, data_type = _resolve_path(table.schema, name, *field)
    values, _, is_valid = _select_leaves(table, steps)
    if pa.types.is_floating(data_type):
        is_valid = is_valid & ~_convert_mask(values.is_null(nan_is_null=True))
    try:
        texts = cast_to_binary(
            values if is_text_type(data_type) else values.cast(pa.large_string())
        )
    except pa.ArrowNotImplementedError:
        raise InputError(
            "column '{field}' of {name} has type {type}; "
            "set {0} to a string, number, Boolean or date column",
            parameters=(field.parameter,),
            values={"field": field.path, "name": name, "type": data_type},
        ) from None
    return pc.if_else(is_valid, texts, None)
