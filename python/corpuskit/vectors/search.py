"""Batched nearest-neighbour search by cosine similarity."""

import numpy as np
from numpy.typing import NDArray

from corpuskit.errors import InputError
from corpuskit.storage.lists import is_word_header, read_rows
from corpuskit.storage.paths import StrPath
from corpuskit.vectors.subwords import Matrix

_SCORES_PER_BATCH = 1 << 24


def read_queries(path: StrPath) -> list[list[str]]:
    """Read a file with one or three words per line, and return its columns."""
    rows = [" ".join(row.cells).split() for row in read_rows(path)]
    rows = rows[1:] if rows and is_word_header(rows[0]) else rows
    if set(map(len, rows)) not in ({1}, {3}):
        raise InputError(f"{path} must have one word on every line, or three on every line")
    return [list(column) for column in zip(*rows, strict=True)]


def normalize_rows(matrix: Matrix) -> Matrix:
    """Scale each row to unit L2 norm. Zero rows remain zero."""
    norms = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))
    norms[norms == 0] = 1
    unit_matrix: Matrix = matrix / norms[:, None]
    return unit_matrix


def find_zero_rows(matrix: Matrix) -> NDArray[np.intp]:
    """Return the indices of the rows that are all zeros."""
    candidates = np.flatnonzero(~matrix[:, :1].any(axis=1))
    return candidates[~matrix[candidates].any(axis=1)]


def search_rows(
    unit_matrix: Matrix, queries: Matrix, excluded_rows: NDArray[np.intp], top: int
) -> tuple[NDArray[np.intp], Matrix]:
    """Return the indices and cosines of each query's `top` rows, by descending cosine.

    `excluded_rows` lists the indices to exclude for each query. Excluded rows and zero rows score
    minus infinity, so they are returned only if fewer than `top` other rows exist.
    """
    row_count, top = len(unit_matrix), min(top, len(unit_matrix))
    top_rows = np.empty((len(queries), top), np.intp)
    cosines = np.empty((len(queries), top), np.float32)
    zero_rows = find_zero_rows(unit_matrix)
    batch_size = max(16, _SCORES_PER_BATCH // max(1, row_count))
    for start in range(0, len(queries) if top else 0, batch_size):
        batch = slice(start, start + batch_size)
        scores = normalize_rows(queries[batch]) @ unit_matrix.T
        exclusions = excluded_rows[batch]
        query_indices, columns = np.nonzero((exclusions >= 0) & (exclusions < row_count))
        scores[query_indices, exclusions[query_indices, columns]] = -np.inf
        scores[:, zero_rows] = -np.inf
        if top == 1:
            rows = scores.argmax(axis=1)[:, None]
        else:
            rows = np.stack([_select_top_rows(query_scores, top) for query_scores in scores])
        top_rows[batch], cosines[batch] = rows, np.take_along_axis(scores, rows, axis=1)
    return top_rows, cosines


def _select_top_rows(scores: Matrix, top: int) -> NDArray[np.intp]:
    # The `top`-th highest score of a prefix is a lower bound, so few candidates need sorting.
    lower_bound = np.partition(scores[: max(top, len(scores) // 32)], -top)[-top]
    rows = np.flatnonzero(scores >= lower_bound)
    return rows[np.argsort(-scores[rows], kind="stable")[:top]]
