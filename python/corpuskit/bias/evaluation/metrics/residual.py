"""The residual bias of the originally most biased words (Gonen and Goldberg 2019)."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from corpuskit.bias.debiasing.clusters import compute_cluster_accuracy
from corpuskit.bias.debiasing.pipeline import HISTORY_KEY
from corpuskit.bias.evaluation.metrics.base import EvaluationContext, MetricResult
from corpuskit.bias.evaluation.metrics.bootstrap import add_mean
from corpuskit.bias.linalg import Floats, Rows, fit_svm, normalize_rows
from corpuskit.bias.scoring.directions import Ranking, rank_words
from corpuskit.bias.wordlists.word_index import MissingWordsError, WordIndex
from corpuskit.errors import format_template

_CLUSTERED_WORD_COUNT = 500
_CLASSIFIED_WORD_COUNT = 2500
_NEIGHBOR_COUNT = 100


def compute_residual(context: EvaluationContext) -> Iterator[MetricResult]:
    """Measure the separability of the words that were most biased in the original vectors."""
    if context.original is None and context.word_index.vectors.settings.get(HISTORY_KEY):
        template = "these vectors are debiased; set {0} to the vectors before debiasing"
        yield MetricResult("", message=format_template(template, ("original",), None))
        return
    try:
        ranking = _rank_original_words(context)
        clustered_rows = ranking.select_extremes(_CLUSTERED_WORD_COUNT)
        classified_rows = ranking.select_extremes(_CLASSIFIED_WORD_COUNT)
    except MissingWordsError as error:
        yield MetricResult("", message=str(error))
        return
    matrix = context.word_index.vectors.matrix

    def create_result(test_name: str, rows: Rows) -> MetricResult:
        overlap = context.compute_overlap(rows)
        return MetricResult(test_name, interpretation="0.5 is chance", overlap=overlap)

    accuracy = compute_cluster_accuracy(
        normalize_rows(matrix[clustered_rows.ravel()]), context.config.seed
    )
    yield replace(create_result("k-means", clustered_rows), value=accuracy)
    embeddings = normalize_rows(matrix[context.create_rng().permuted(classified_rows, axis=1)])
    for test_name, predict_margins in (("linear", _predict_linear), ("rbf-svm", _predict_rbf)):
        scores = _score_classifier(embeddings, predict_margins)
        yield add_mean(context, create_result(test_name, classified_rows), scores)
    agreement = _compute_neighbor_agreement(matrix, ranking, clustered_rows)
    yield add_mean(context, create_result("neighbours", clustered_rows), agreement)


def _rank_original_words(context: EvaluationContext) -> Ranking:
    """Rank the words of the original vectors, and map them to rows of the vectors under test."""
    original: WordIndex = (context.original or context.word_index).copy_without_missing_words()
    ranking = rank_words(original, context.bias)
    row_by_word = context.word_index.vectors.index
    rows = np.array(
        [row_by_word.get(word, -1) for word in original.get_words(ranking.rows)], np.intp
    )
    return Ranking(rows[rows >= 0], ranking.cosines[rows >= 0])


def _score_classifier(
    embeddings: Floats, predict_margins: Callable[[Floats, Floats], Floats]
) -> Floats:
    """Train on a fifth of each group; return 1 for each correct test prediction, and else 0."""
    splits = np.split(embeddings, [embeddings.shape[1] // 5], axis=1)
    train_vectors, test_vectors = (split.reshape(-1, embeddings.shape[2]) for split in splits)
    predictions = predict_margins(train_vectors, test_vectors) > 0
    return np.where(predictions == _create_labels(test_vectors), 1.0, 0.0)


def _create_labels(embeddings: Floats) -> np.typing.NDArray[np.bool_]:
    return np.arange(len(embeddings)) < len(embeddings) / 2


def _predict_linear(train_vectors: Floats, test_vectors: Floats) -> Floats:
    weights, intercept = fit_svm(train_vectors, _create_labels(train_vectors))
    return test_vectors @ weights + intercept


def _predict_rbf(train_vectors: Floats, test_vectors: Floats) -> Floats:
    """Fit and apply scikit-learn's default `SVC`, with a kernel precomputed by BLAS."""
    from sklearn.metrics.pairwise import rbf_kernel
    from sklearn.svm import SVC

    gamma = 1 / (train_vectors.shape[1] * float(train_vectors.var()) or 1)
    classifier = SVC(kernel="precomputed").fit(
        rbf_kernel(train_vectors, gamma=gamma), _create_labels(train_vectors)
    )
    margins: Floats = classifier.decision_function(
        rbf_kernel(test_vectors, train_vectors, gamma=gamma)
    )
    return margins


def _compute_neighbor_agreement(matrix: Floats, ranking: Ranking, biased_rows: Rows) -> Floats:
    """Return the fraction of each biased word's nearest neighbors in its half of the ranking."""
    embeddings = normalize_rows(matrix[ranking.rows])
    neighbor_count = min(_NEIGHBOR_COUNT, len(embeddings) // 10)
    group_size = biased_rows.shape[1]
    indices = np.concatenate(
        [np.arange(group_size), np.arange(len(embeddings) - group_size, len(embeddings))]
    )
    is_upper_half = np.arange(len(embeddings)) >= len(embeddings) / 2
    fractions = []
    for batch in np.array_split(indices, 8):
        cosines = embeddings[batch] @ embeddings.T
        cosines[np.arange(len(batch)), batch] = -np.inf
        is_neighbor = (
            cosines >= np.partition(cosines, -neighbor_count, axis=1)[:, -neighbor_count, None]
        )
        fractions.append(
            (is_neighbor & (is_upper_half == is_upper_half[batch, None])).sum(axis=1)
            / is_neighbor.sum(axis=1)
        )
    return np.concatenate(fractions)
