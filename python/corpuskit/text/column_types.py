"""Recognizes series and Arrow arrays without importing their libraries."""

import sys
from typing import Protocol, TypeVar


class _Series(Protocol):
    def to_list(self) -> object: ...
    def unique(self) -> object: ...


class _ArrowArray(Protocol):
    def to_pylist(self) -> object: ...
    def unique(self) -> object: ...


ColumnT = TypeVar("ColumnT", bound=_Series | _ArrowArray)
"""A Polars or pandas series, or an Arrow array or chunked array."""


def is_instance(value: object, module: str, *names: str) -> bool:
    """Whether `value` is an instance of a named class, without importing `module`."""
    return module in sys.modules and isinstance(
        value, tuple(getattr(sys.modules[module], name) for name in names)
    )


def is_column(value: object) -> bool:
    """Whether `value` is a Polars or pandas series, or an Arrow array or chunked array."""
    return (
        is_instance(value, "polars", "Series")
        or is_instance(value, "pandas", "Series")
        or is_instance(value, "pyarrow", "Array", "ChunkedArray")
    )
