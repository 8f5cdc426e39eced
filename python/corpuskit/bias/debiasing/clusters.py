"""The separability of two groups of vectors by unsupervised clustering."""

import warnings

import numpy as np

from corpuskit.bias.linalg import Floats


def compute_cluster_accuracy(embeddings: Floats, seed: int, *, restart_count: int = 10) -> float:
    """Return the accuracy of 2-means at separating the halves of `embeddings`; 0.5 is chance."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning
    from threadpoolctl import threadpool_limits

    # More threads do not speed up so small an input, and busy-wait when cores are shared.
    with warnings.catch_warnings(), threadpool_limits(1):
        # Identical vectors form one cluster, whose accuracy of 0.5 is the correct result.
        warnings.simplefilter("ignore", ConvergenceWarning)
        labels = KMeans(2, n_init=restart_count, random_state=seed).fit_predict(embeddings)
    agreement = float(np.mean(labels == (np.arange(len(embeddings)) < len(embeddings) / 2)))
    return max(agreement, 1 - agreement)
