"""Allocates and initializes the trainers' weights, and checks them against the memory limit."""

import math

import numpy as np

from corpuskit import _core
from corpuskit.errors import OptionError
from corpuskit.runtime.resources import format_size
from corpuskit.vectors.subwords import Matrix

BYTES_PER_WORD = 250
"""The memory that Python and the trainers use per word, excluding its vectors."""

_CACHE_LINE_BYTES = 4 * _core.LANES


def compute_padded_dimension(dim: int) -> int:
    """Return the kernels' row length: `dim` rounded up to a multiple of the cache line."""
    return math.ceil(dim / _core.LANES) * _core.LANES


def allocate_aligned_array(*shape: int) -> Matrix:
    """Return an array of zeros that starts at a cache line boundary."""
    element_count = math.prod(shape)
    buffer = np.zeros(element_count + _core.LANES, np.float32)
    offset = -buffer.ctypes.data % _CACHE_LINE_BYTES // buffer.itemsize
    return buffer[offset : offset + element_count].reshape(shape)


def fill_uniform(rows: Matrix, bound: float, rng: np.random.Generator) -> None:
    """Fill `rows` with values between `-bound` and `bound`, in chunks to limit memory use."""
    for chunk in np.array_split(rows, rows.size // (1 << 16) + 1):
        chunk[...] = (rng.random(chunk.shape, np.float32) - 0.5) * (2 * bound)


def validate_memory_requirement(required_bytes: int, memory: int, *parameters: str) -> None:
    """Raise `OptionError` with the `parameters` to lower if `required_bytes` exceeds `memory`."""
    if required_bytes > memory:
        placeholders = " or ".join(f"{{{index + 1}}}" for index in range(len(parameters)))
        raise OptionError(
            "this model requires {required}, and {0} is {memory}; lower "
            + placeholders
            + ", or raise {0}",
            parameters=("memory", *parameters),
            values={"required": format_size(required_bytes), "memory": format_size(memory)},
        )
