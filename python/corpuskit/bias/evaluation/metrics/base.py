"""The input and output types of a metric."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from corpuskit.bias.debiasing.pipeline import HISTORY_KEY
from corpuskit.bias.evaluation.config import EvaluationConfig
from corpuskit.bias.linalg import Rows
from corpuskit.bias.wordlists.definitions import GENDER, Bias, WeatTest, Words
from corpuskit.bias.wordlists.user_lists import BiasLike, load_bias
from corpuskit.bias.wordlists.word_index import MissingWordsError, WordIndex


@dataclass(frozen=True)
class MetricResult:
    """One row of `evaluate`. `docs/metrics.md` describes the columns."""

    test: str
    value: float | None = None
    p_value: float | None = None
    lower_bound: float | None = None
    upper_bound: float | None = None
    missing_words: str | None = None
    interpretation: str | None = None
    statistic: float | None = None
    p_two_sided: float | None = None
    overlap: float | None = None
    answer: str | None = None
    message: str | None = None

    def serialize(self) -> dict[str, str | float | None]:
        """Return the fields by column name. The names are part of the output format."""
        return {
            "test": self.test,
            "value": self.value,
            "p_value": self.p_value,
            "low": self.lower_bound,
            "high": self.upper_bound,
            "missing": self.missing_words,
            "better": self.interpretation,
            "statistic": self.statistic,
            "p_two_sided": self.p_two_sided,
            "overlap": self.overlap,
            "answer": self.answer,
            "note": self.message,
        }


@dataclass(frozen=True)
class EvaluationContext:
    """The vectors under test, and the resolved parameters of `evaluate`."""

    word_index: WordIndex
    bias_like: BiasLike | None = None
    original: WordIndex | None = None
    tests: Sequence[WeatTest] = ()
    neutral_words: Words | None = None
    similarity: Sequence[tuple[str, Sequence[tuple[str, str, float]]]] = ()
    analogies: Sequence[tuple[str, Sequence[Words]]] = ()
    config: EvaluationConfig = field(default_factory=EvaluationConfig)

    @cached_property
    def bias(self) -> Bias:
        """The bias under test; gender by default."""
        bias = GENDER if self.bias_like is None else self.bias_like
        return load_bias(bias, self.word_index.get_language)

    @cached_property
    def canonical_rows(self) -> Rows:
        """For each row, the first row whose word is equal to its word, ignoring case."""
        vectors = self.word_index.vectors
        convert_to_lowercase = self.word_index.get_language().lower if vectors.lang else str.lower
        first_rows: dict[str, int] = {}
        lowercase_words = (
            word if word.islower() else convert_to_lowercase(word) for word in vectors.words
        )
        return np.array(
            [first_rows.setdefault(word, row) for row, word in enumerate(lowercase_words)], np.intp
        )

    def create_rng(self) -> np.random.Generator:
        """Create a generator, so that a result is independent of the other selected metrics."""
        return np.random.default_rng(self.config.seed)

    def compute_overlap(self, *rows: Rows) -> float | None:
        """Return the fraction of `rows` that debiasing was fitted on; `None` if not debiased."""
        history = self.word_index.vectors.settings.get(HISTORY_KEY)
        if not history:
            return None
        fitted_words = {word for step in history for word in step["fitted"]}
        words = self.word_index.get_words(np.concatenate([array.ravel() for array in rows]))
        return sum(word in fitted_words for word in words) / len(words)

    def run_test(
        self,
        test_name: str,
        compute_result: Callable[[WordIndex], MetricResult],
        *,
        is_strict: bool = False,
    ) -> MetricResult:
        """Run `compute_result` with a new word index, and record its missing words in the result.

        `MissingWordsError` is converted to an empty result with a message, unless `is_strict`.
        """
        word_index = self.word_index.copy_without_missing_words()
        try:
            result = compute_result(word_index)
        except MissingWordsError as error:
            if is_strict:
                raise
            result = MetricResult(test_name, message=str(error))
        return replace(result, missing_words=", ".join(word_index.missing_words) or None)


Metric = Callable[[EvaluationContext], Iterator[MetricResult]]
