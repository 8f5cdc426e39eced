"""Quality metrics: word similarity and analogies."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from corpuskit.bias.evaluation.metrics.base import EvaluationContext, MetricResult
from corpuskit.bias.evaluation.metrics.bootstrap import (
    RESAMPLE_COUNT,
    add_interval,
    add_rank_correlation,
)
from corpuskit.bias.linalg import Floats, Rows, normalize_rows
from corpuskit.bias.wordlists.definitions import GENDER, Words, load_example_analogies
from corpuskit.bias.wordlists.word_index import WordIndex
from corpuskit.errors import InputError, format_template

_INTERPRETATION = "higher is better"
# These templates are values of the `note` column, so their wording is part of the output format.
_NO_SIMILARITY_FILE = "give {0} FILE, with two words and a score a line"
_NO_ANALOGY_FILE = "give {0} FILE, with four words a line"
_CANDIDATE_BLOCK_SIZE = 4096
_MAX_BATCH_WORDS = 8192
_EXCLUDED_SCORE = -1e6


def compute_similarity(context: EvaluationContext) -> Iterator[MetricResult]:
    """Compute Spearman's correlation of cosines with each file's scores, on in-vocabulary pairs."""
    if not context.similarity:
        yield MetricResult("", message=format_template(_NO_SIMILARITY_FILE, ("similarity",), None))
    for dataset_name, pairs in context.similarity:
        yield context.run_test(
            dataset_name, partial(_score_similarity, context, dataset_name, pairs)
        )


def _score_similarity(
    context: EvaluationContext,
    dataset_name: str,
    pairs: Sequence[tuple[str, str, float]],
    word_index: WordIndex,
) -> MetricResult:
    rows = _find_entry_rows(word_index, [pair[:2] for pair in pairs], f"pairs of {dataset_name}")
    is_covered = (rows >= 0).all(axis=1)
    first_vectors, second_vectors = (
        word_index.get_unit_vectors(rows[is_covered, 0]),
        word_index.get_unit_vectors(rows[is_covered, 1]),
    )
    scores = np.array([pair[2] for pair in pairs])[is_covered]
    message = f"{is_covered.sum():,} of {len(pairs):,} pairs"
    result = MetricResult(dataset_name, interpretation=_INTERPRETATION, message=message)
    return add_rank_correlation(
        context, result, (first_vectors * second_vectors).sum(axis=1), scores
    )


def compute_analogies(context: EvaluationContext) -> Iterator[MetricResult]:
    """Compute the accuracy of 3CosAdd on the in-vocabulary questions of each file."""
    if not context.analogies:
        yield MetricResult("", message=format_template(_NO_ANALOGY_FILE, ("analogies",), None))
    for dataset_name, questions in context.analogies:
        yield context.run_test(
            dataset_name, partial(_score_analogies, context, dataset_name, questions)
        )


def _score_analogies(
    context: EvaluationContext, dataset_name: str, questions: Sequence[Words], word_index: WordIndex
) -> MetricResult:
    rows = _find_entry_rows(word_index, questions, f"analogies of {dataset_name}")
    rows = rows[((rows >= 0) & (rows < context.config.analogy_vocab)).all(axis=1)]
    message = f"{len(rows):,} of {len(questions):,} questions"
    result = MetricResult(dataset_name, interpretation=_INTERPRETATION, message=message)
    if not len(rows):
        return result
    answers = answer_analogies(context, rows[:, :3])
    accuracy = float(np.mean(answers == context.canonical_rows[rows[:, 3]]))
    samples = context.create_rng().binomial(len(rows), accuracy, RESAMPLE_COUNT) / len(rows)
    return add_interval(replace(result, value=accuracy), samples)


def compute_examples(context: EvaluationContext) -> Iterator[MetricResult]:
    """Answer the analogies of Dev and Phillips' Tables 2 and 5."""

    def answer_example(test_name: str, words: Words, word_index: WordIndex) -> MetricResult:
        question = word_index.resolve_sets([words], "analogy's words")
        return MetricResult(
            test_name, answer=word_index.get_words(answer_analogies(context, question))[0]
        )

    if context.bias.name == GENDER:
        for words in load_example_analogies(context.word_index.get_language()):
            test_name = "{} : {} :: {}".format(*words)
            yield context.run_test(test_name, partial(answer_example, test_name, words))


def _find_entry_rows(word_index: WordIndex, entries: Sequence[Words], label: str) -> Rows:
    """Return the rows of each entry's words, with -1 for a missing word."""
    if not entries:
        raise InputError(f"there are no {label}; the file must have at least one entry")
    row_by_word = {
        word: word_index.find_row(word)
        for word in dict.fromkeys(word for entry in entries for word in entry)
    }
    word_index.missing_words += [word for word, row in row_by_word.items() if row is None]
    row_or_sentinel = {word: -1 if row is None else row for word, row in row_by_word.items()}
    rows = np.array([[row_or_sentinel[word] for word in entry] for entry in entries], np.intp)
    if not (rows >= 0).all(axis=1).any():
        word_index.resolve_sets(entries, label, min_fraction=0)
    return rows


def answer_analogies(context: EvaluationContext, questions: Rows) -> Rows:
    """Answer a : b :: c : ? by 3CosAdd, excluding all case variants of a, b and c.

    As in gensim, case is ignored: each word is represented by its most frequent case variant.
    """
    matrix, canonical_rows = context.word_index.vectors.matrix, context.canonical_rows
    candidates = np.flatnonzero(canonical_rows == np.arange(len(canonical_rows)))
    has_case_variants = len(candidates) < len(canonical_rows)
    row_limit = context.config.analogy_vocab
    context.word_index.validate_frequency_order(0 if has_case_variants else row_limit)
    candidates = candidates[candidates < row_limit]
    # Words recur across questions, so the cosines of each word are computed once per batch.
    is_single_batch = len(np.unique(questions)) <= _MAX_BATCH_WORDS
    batch_count = 1 if is_single_batch else 1 + questions.size // _MAX_BATCH_WORDS
    batches = np.array_split(canonical_rows[questions], batch_count)
    return np.concatenate([_find_best_candidates(matrix, candidates, batch) for batch in batches])


def _find_best_candidates(matrix: Floats, candidates: Rows, questions: Rows) -> Rows:
    """For each a, b, c, return the candidate w that maximizes cos(w,b) − cos(w,a) + cos(w,c)."""
    query_rows, terms = np.unique(questions, return_inverse=True)
    terms = terms.reshape(-1, 3)
    order = np.lexsort((terms[:, 1], terms[:, 0]))
    boundaries = np.flatnonzero(np.diff(terms[order, :2], axis=0).any(axis=1)) + 1
    groups = [
        (*terms[question_indices[0], :2], terms[question_indices, 2], question_indices)
        for question_indices in np.split(order, boundaries)
    ]
    queries = normalize_rows(matrix[query_rows])
    best_scores, answers = np.full(len(terms), -np.inf, np.float32), np.zeros(len(terms), np.intp)
    for start in range(0, len(candidates), _CANDIDATE_BLOCK_SIZE):
        block = candidates[start : start + _CANDIDATE_BLOCK_SIZE]
        cosines = queries @ normalize_rows(matrix[block]).T
        _, query_indices, block_indices = np.intersect1d(
            query_rows, block, assume_unique=True, return_indices=True
        )
        cosines[query_indices, block_indices] = _EXCLUDED_SCORE
        block_index_by_query = dict(zip(query_indices, block_indices, strict=True))
        best_indices = np.empty(len(terms), np.intp)
        for a, b, c_terms, question_indices in groups:
            offset = cosines[b] - cosines[a]
            if a in block_index_by_query:
                offset[block_index_by_query[a]] = _EXCLUDED_SCORE
            sums = cosines[c_terms]
            sums += offset
            best_indices[question_indices] = sums.argmax(axis=1)
        cosine_a, cosine_b, cosine_c = cosines[terms.T, best_indices]
        a_term = np.where(cosine_a == _EXCLUDED_SCORE, _EXCLUDED_SCORE, -cosine_a)
        scores = cosine_b + cosine_c + a_term
        is_improved = scores > best_scores
        best_scores[is_improved] = scores[is_improved]
        answers[is_improved] = block[best_indices[is_improved]]
    return answers
