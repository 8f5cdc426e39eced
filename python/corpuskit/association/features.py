"""The regression features of each word, derived from its vector."""

from collections.abc import Sequence

import numpy as np

from corpuskit.association.statistics import Features
from corpuskit.bias.linalg import normalize_rows
from corpuskit.vectors.table import Vectors

#: The reference words are the most frequent after these, which are mostly function words.
_SKIPPED_RANKS = 100
_REFERENCE_COUNT = 10_000
#: The weight of a reference word is exp(sharpness · cosine).
_SHARPNESS = 8.0
_BATCH_ROWS = 128


def lookup_vectors(vectors: Vectors, words: Sequence[str]) -> Features:
    """Return the unit vector of each word, or zeros for a word that has no vector."""
    if vectors.subwords is not None:
        return normalize_rows(vectors.embed(words))
    rows = np.array([-1 if row is None else row for row in map(vectors.find_row, words)], np.intp)
    matrix: Features = normalize_rows(vectors.matrix[rows]) * (rows >= 0)[:, None]
    return matrix


def smooth_vectors(unit_vectors: Features) -> Features:
    """Replace each vector by a kernel-weighted mean of the vectors of frequent words.

    Rows are ordered by descending frequency. The vector of a rare word is mostly training noise
    except in the directions of its neighbors, and that noise would not replicate.
    """
    rows = np.flatnonzero(unit_vectors.any(axis=1))
    first_rank = min(_SKIPPED_RANKS, len(rows) // 10)
    reference_vectors = unit_vectors[rows[first_rank : first_rank + _REFERENCE_COUNT]]
    mean = reference_vectors.mean(axis=0)
    reference_vectors = normalize_rows(reference_vectors - mean)
    scaled_reference = np.ascontiguousarray(_SHARPNESS * reference_vectors.T)
    smoothed_vectors = np.zeros_like(unit_vectors)
    for start in range(0, len(rows), _BATCH_ROWS):
        batch_rows = rows[start : start + _BATCH_ROWS]
        weights = normalize_rows(unit_vectors[batch_rows] - mean) @ scaled_reference
        smoothed_vectors[batch_rows] = normalize_rows(
            np.exp(weights, out=weights) @ reference_vectors
        )
    return smoothed_vectors
