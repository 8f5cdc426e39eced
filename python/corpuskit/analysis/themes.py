"""Clusters the most male and the most female words into themes."""

import numpy as np
import polars as pl

from corpuskit.bias.linalg import Floats, Rows, normalize_rows
from corpuskit.bias.wordlists.definitions import GENDERS, load_language_table
from corpuskit.bias.wordlists.word_index import MissingWordsError, WordIndex
from corpuskit.vectors.table import Vectors

#: Words beyond this frequency rank have vectors that are too noisy for themes and top-word lists.
MAX_RELIABLE_RANK = 30_000

_MAX_WORD_COUNT, _MIN_WORD_COUNT = 400, 40
_MIN_CLUSTER_COUNT, _MAX_CLUSTER_COUNT = 3, 10
_CENTRAL_WORD_COUNT = 8
_SCHEMA: dict[str, type[pl.DataType] | pl.DataType] = {
    "gender": pl.String,
    "cluster": pl.Int64,
    "words": pl.Int64,
    "mean_score": pl.Float64,
    "silhouette": pl.Float64,
    "central": pl.String,
    "members": pl.List(pl.String),
}


def select_strongly_biased_words(scores: pl.DataFrame, vectors: Vectors) -> pl.DataFrame:
    """Return the frequent non-neutral words, one per lemma, by decreasing absolute score.

    Anchors and their inflected forms are excluded: they are gendered by construction.
    """
    word_index = WordIndex(vectors)
    anchor_words = [
        row[gender]
        for row in load_language_table(word_index.get_language(), "anchors")
        for gender in GENDERS
    ]
    anchors = word_index.get_words(word_index.find_rows(anchor_words))
    lemma = pl.coalesce("lemma", "word")
    return (
        scores.filter(
            pl.col("word").is_in(vectors.words[:MAX_RELIABLE_RANK]),
            pl.col("word").str.contains(r"\pL\pL"),
            pl.col("gender").is_in(GENDERS),
            ~pl.col("word").is_in(anchors),
            ~lemma.is_in(anchors),
        )
        .sort(pl.col("score").abs(), descending=True, maintain_order=True)
        .filter(pl.struct(lemma, "gender").is_first_distinct())
    )


def find_themes(scores: pl.DataFrame, vectors: Vectors) -> pl.DataFrame:
    """Cluster each gender's most biased words by k-means, with the k of the highest silhouette.

    Returns `gender cluster words mean_score silhouette central members`. `silhouette` is the
    cluster's mean, `central` lists the words nearest its centroid, and `members` all its words.
    """
    biased_words = select_strongly_biased_words(scores, vectors)
    mean_vector = normalize_rows(vectors.matrix[:MAX_RELIABLE_RANK]).mean(axis=0)
    rows = []
    for gender in GENDERS:
        group = biased_words.filter(pl.col("gender") == gender).head(_MAX_WORD_COUNT)
        if len(group) < _MIN_WORD_COUNT:
            continue
        points = normalize_rows(
            normalize_rows(vectors.embed(group["word"].to_list())) - mean_vector
        )
        labels, silhouettes = _cluster_points(points)
        for cluster_number, label in enumerate(np.argsort(-np.bincount(labels), kind="stable"), 1):
            members = np.flatnonzero(labels == label)
            sorted_members = members[np.argsort(-points[members] @ points[members].mean(axis=0))]
            means = group["score"].to_numpy()[members].mean(), silhouettes[members].mean()
            words = group["word"].gather(sorted_members).to_list()
            central = ", ".join(words[:_CENTRAL_WORD_COUNT])
            rows.append((gender, cluster_number, len(words), *map(float, means), central, words))
    if not rows:
        raise MissingWordsError(
            f"themes need {_MIN_WORD_COUNT} frequent words of one gender, and neither gender has "
            "that many; use more text"
        )
    return pl.DataFrame(rows, schema=_SCHEMA, orient="row")


def _cluster_points(points: Floats) -> tuple[Rows, Floats]:
    """Return each point's cluster label and silhouette."""
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_samples

    max_cluster_count = min(_MAX_CLUSTER_COUNT, len(np.unique(points, axis=0)) // 10)
    if max_cluster_count < _MIN_CLUSTER_COUNT:
        return np.zeros(len(points), np.intp), np.zeros(len(points))
    clusterings = (
        KMeans(k, n_init=5, random_state=0).fit_predict(points)
        for k in range(_MIN_CLUSTER_COUNT, max_cluster_count + 1)
    )
    scored_clusterings = ((labels, silhouette_samples(points, labels)) for labels in clusterings)
    return max(scored_clusterings, key=lambda pair: pair[1].mean())
