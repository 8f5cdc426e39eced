"""Flips the texts of a series or an Arrow array."""

from collections.abc import Iterable
from operator import index
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpuskit import _core
from corpuskit.errors import validate_option
from corpuskit.text.columns import map_to_texts


def _create_keys(flipper: _core.Flipper, key: Any, count: int) -> NDArray[np.uint64]:
    """Return the key of each of `count` texts, modulo 2**64."""
    if not isinstance(key, Iterable):
        first_key = flipper.reserve_keys(count) if key is None else index(key)
        return np.arange(count, dtype=np.uint64) + np.uint64(first_key % 2**64)
    keys = np.asarray(key) if hasattr(key, "__array__") else np.fromiter(key, object)
    if keys.dtype.kind not in "iu":
        keys = np.array([index(value) % 2**64 for value in keys], np.uint64)
    validate_option(len(keys) == count, f"key has {len(keys)} numbers for {count} texts")
    return keys.astype(np.uint64)


def flip_column(flipper: _core.Flipper, column: Any, key: Any) -> Any:
    """Return `column` with each text flipped, with the same decisions as for a list."""
    keys = _create_keys(flipper, key, len(column))
    return map_to_texts(
        column, lambda buffers, rows: _core.flip_column(flipper, buffers, keys[rows])
    )
