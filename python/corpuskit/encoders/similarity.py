"""The two quantities that an eraser trades off: counterfactual distance and neighbor overlap."""

import numpy as np
from numpy.typing import NDArray

from corpuskit.vectors.search import normalize_rows, search_rows
from corpuskit.vectors.subwords import Matrix

NEIGHBOR_COUNT = 10


def compute_relative_distances(male: Matrix, female: Matrix) -> NDArray[np.float64]:
    """Return each pair's cosine distance, divided by the mean distance of unrelated sentences.

    The unrelated sentences are all pairs of different sentences in the same gender.
    """
    versions = np.array([normalize_rows(male), normalize_rows(female)], np.float64)
    # The mean of 1 − cos over all pairs equals the total sample variance of the unit vectors.
    unrelated_distance = versions.var(axis=1, ddof=1).sum(axis=1).mean()
    distances: NDArray[np.float64] = np.square(versions[0] - versions[1]).sum(axis=1) / 2
    return distances / (unrelated_distance or 1)


def find_neighbors(embeddings: Matrix) -> NDArray[np.intp]:
    """Return the indices of the nearest other rows of each row, by cosine."""
    unit_rows = normalize_rows(embeddings)
    return search_rows(unit_rows, unit_rows, np.arange(len(unit_rows))[:, None], NEIGHBOR_COUNT)[0]


def compute_overlaps(neighbors: NDArray[np.intp], embeddings: Matrix) -> NDArray[np.float64]:
    """Return the fraction of each row of `neighbors` that are also neighbors in `embeddings`."""
    is_match = neighbors[:, :, None] == find_neighbors(embeddings)[:, None, :]
    overlaps: NDArray[np.float64] = is_match.any(axis=2).mean(axis=1)
    return overlaps
