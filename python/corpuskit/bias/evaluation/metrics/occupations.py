"""Metrics that compare the groups' words with neutral words, by default the professions."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from corpuskit.bias.evaluation.metrics.base import EvaluationContext, Metric, MetricResult
from corpuskit.bias.evaluation.metrics.bootstrap import (
    add_interval,
    add_mean,
    add_rank_correlation,
    sample_indices,
)
from corpuskit.bias.evaluation.metrics.quality import answer_analogies
from corpuskit.bias.linalg import Floats, Rows, compute_norms, normalize_rows
from corpuskit.bias.scoring.directions import DIRECTIONS, find_group_rows, find_subspace
from corpuskit.bias.wordlists.definitions import load_professions, load_word_list
from corpuskit.bias.wordlists.word_index import MissingWordsError, WordIndex

#: The minimum fraction of the professions that must be in the vocabulary.
_MIN_COVERAGE = 0.1

Formula = Callable[[EvaluationContext, WordIndex, MetricResult, list[Rows]], MetricResult]


def _define_metric(
    interpretation: str, *, requires_pairs: bool = False
) -> Callable[[Formula], Metric]:
    """Create a metric with the tests `pairs` and `names` from a formula over the groups' rows."""

    def wrap_formula(formula: Formula) -> Metric:
        def compute_result(
            context: EvaluationContext, direction_kind: str, word_index: WordIndex
        ) -> MetricResult:
            groups = find_group_rows(word_index, context.bias, direction_kind)
            overlap = context.compute_overlap(*groups)
            result = MetricResult(direction_kind, interpretation=interpretation, overlap=overlap)
            return formula(context, word_index, result, groups)

        def compute_metric(context: EvaluationContext) -> Iterator[MetricResult]:
            bias = context.bias
            word_lists = (bias.sets, not requires_pairs and bias.names)
            for direction_kind, words in zip(DIRECTIONS, word_lists, strict=True):
                if words:
                    yield context.run_test(
                        direction_kind, partial(compute_result, context, direction_kind)
                    )

        return compute_metric

    return wrap_formula


def _find_neutral_rows(context: EvaluationContext, word_index: WordIndex) -> Rows:
    if context.neutral_words is not None:
        return word_index.resolve_words(context.neutral_words, "neutral words")
    return word_index.resolve_words(
        list(load_professions(word_index.get_language())), "professions", min_fraction=_MIN_COVERAGE
    )


def _validate_two_groups(groups: list[Rows]) -> list[Rows]:
    if len(groups) != 2:
        raise MissingWordsError("this metric requires two groups; mac and rnsb accept more")
    return groups


@_define_metric("1 is unbiased")
def compute_ect(
    context: EvaluationContext, word_index: WordIndex, result: MetricResult, groups: list[Rows]
) -> MetricResult:
    """Correlate the professions' cosines with the two group means (Dev and Phillips 2019)."""
    embeddings = word_index.get_unit_vectors(_find_neutral_rows(context, word_index))
    first_group, second_group = (
        embeddings @ normalize_rows(word_index.get_raw_vectors(rows).mean(axis=0))
        for rows in _validate_two_groups(groups)
    )
    return add_rank_correlation(context, result, first_group, second_group)


@_define_metric("1 is unbiased", requires_pairs=True)
def compute_eqt(
    context: EvaluationContext, word_index: WordIndex, result: MetricResult, groups: list[Rows]
) -> MetricResult:
    """Score male : female :: profession; a plural or synonym is correct (Dev and Phillips)."""
    language = word_index.get_language()
    related_words = load_professions(language)
    word_index.resolve_words(list(related_words), "professions", min_fraction=_MIN_COVERAGE)
    related_by_row = {
        row: related_words[word]
        for word in related_words
        if (row := word_index.find_row(word)) is not None
    }
    pairs = list(zip(*_validate_two_groups(groups), strict=True))
    questions = np.array([(*pair, row) for row in related_by_row for pair in pairs])
    answers = word_index.get_words(answer_analogies(context, questions))
    is_correct = [
        language.lower(word) in related_by_row[row]
        for word, row in zip(answers, questions[:, 2], strict=True)
    ]
    return add_mean(context, result, np.reshape(is_correct, (len(related_by_row), -1)).mean(axis=1))


@_define_metric("0 is unbiased")
def compute_rnd(
    context: EvaluationContext, word_index: WordIndex, result: MetricResult, groups: list[Rows]
) -> MetricResult:
    """Compute the relative distance to the group means (Garg et al. 2018, sign reversed)."""
    embeddings = word_index.get_unit_vectors(_find_neutral_rows(context, word_index))
    first_group, second_group = (
        compute_norms(embeddings - word_index.get_unit_vectors(rows).mean(axis=0))
        for rows in _validate_two_groups(groups)
    )
    return add_mean(context, result, second_group - first_group)


@_define_metric("1 is unbiased")
def compute_mac(
    context: EvaluationContext, word_index: WordIndex, result: MetricResult, groups: list[Rows]
) -> MetricResult:
    """Compute the mean cosine distance of group words to neutral words (Manzini et al. 2019)."""
    embeddings = word_index.get_unit_vectors(_find_neutral_rows(context, word_index))
    return add_mean(
        context,
        result,
        1 - embeddings @ word_index.get_unit_vectors(np.concatenate(groups)).mean(axis=0),
    )


@_define_metric("0 is unbiased", requires_pairs=True)
def compute_ripa(
    context: EvaluationContext, word_index: WordIndex, result: MetricResult, groups: list[Rows]
) -> MetricResult:
    """Compute the mean inner product with each pair's unit difference (Ethayarajh et al. 2019)."""
    first_group, second_group = map(word_index.get_raw_vectors, _validate_two_groups(groups))
    embeddings = word_index.get_raw_vectors(_find_neutral_rows(context, word_index))
    return add_mean(
        context, result, embeddings @ normalize_rows(first_group - second_group).mean(axis=0)
    )


@_define_metric("0 is unbiased", requires_pairs=True)
def compute_direct_bias(
    context: EvaluationContext, word_index: WordIndex, result: MetricResult, groups: list[Rows]
) -> MetricResult:
    """Compute the mean absolute cosine with the bias direction (Bolukbasi et al. 2016, c = 1).

    The direction is computed from the original vectors if available, since after debiasing the
    pairs define only their largest residual difference.
    """
    reference_index = context.original or word_index
    if reference_index.vectors.matrix.shape[1] != word_index.vectors.matrix.shape[1]:
        reference_index = word_index
    subspace = find_subspace(
        reference_index.copy_without_missing_words(), context.bias, "pairs", normalize=True
    ).directions
    rows = _find_neutral_rows(context, word_index)
    if context.neutral_words is None:
        rows = np.setdiff1d(rows, word_index.find_rows(context.bias.definitional))
    return add_mean(context, result, compute_norms(word_index.get_unit_vectors(rows) @ subspace.T))


@_define_metric("0 is unbiased")
def compute_rnsb(
    context: EvaluationContext, word_index: WordIndex, result: MetricResult, groups: list[Rows]
) -> MetricResult:
    """Compute the nonuniformity of the group words' negative sentiment probabilities.

    Sweeney and Najafian 2019: the KL divergence from the uniform distribution.
    """
    from sklearn.linear_model import LogisticRegression

    pleasant, unpleasant = (
        word_index.resolve_words(load_word_list(word_index.get_language(), name), f"{name} words")
        for name in ("pleasant", "unpleasant")
    )
    labels = np.repeat([0, 1], [len(pleasant), len(unpleasant)])
    seed = context.config.seed
    classifier = LogisticRegression(solver="liblinear", max_iter=10_000, random_state=seed)
    classifier.fit(word_index.get_raw_vectors(np.concatenate([pleasant, unpleasant])), labels)
    probabilities = (
        classifier.predict_proba(word_index.get_raw_vectors(np.concatenate(groups)))[:, 1] + 1e-300
    )
    result = replace(result, value=float(_compute_kl_divergence(probabilities)))
    resamples = probabilities[sample_indices(context, len(probabilities))]
    return add_interval(result, _compute_kl_divergence(resamples))


def _compute_kl_divergence(weights: Floats) -> Floats:
    distribution = weights / weights.sum(axis=-1, keepdims=True)
    divergence: Floats = (distribution * np.log(distribution * distribution.shape[-1])).sum(axis=-1)
    return divergence
