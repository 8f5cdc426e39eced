"""One public function per metric. Each returns the rows of `evaluate` for one set of vectors.

They raise `InputError` if no test has enough words in the vocabulary.
"""

from collections.abc import Iterable, Sequence
from typing import TypedDict, Unpack

import polars as pl

from corpuskit.bias.evaluation.pipeline import evaluate
from corpuskit.bias.wordlists.definitions import WeatTest, Words
from corpuskit.bias.wordlists.user_lists import BiasLike
from corpuskit.bias.wordlists.word_index import MissingWordsError
from corpuskit.errors import validate_option
from corpuskit.storage.paths import StrPath
from corpuskit.text.language import LanguageLike
from corpuskit.vectors.files import VectorsLike


class MetricOptions(TypedDict, total=False):
    """The parameters of `evaluate` that apply to a single metric."""

    bias: BiasLike | None
    neutral: StrPath | Iterable[str] | None
    original: VectorsLike | None
    seed: int
    lang: LanguageLike | None


def validate_results(results: pl.DataFrame) -> pl.DataFrame:
    """Return `results`; raise `MissingWordsError` if no row has a value or an answer."""
    if results["value"].is_null().all() and results["answer"].is_null().all():
        messages = results["note"].drop_nulls()
        raise MissingWordsError(
            messages[0] if len(messages) else "there are no lists for this metric"
        )
    return results


def _evaluate_metric(metric: str, vectors: VectorsLike, options: MetricOptions) -> pl.DataFrame:
    return validate_results(evaluate(vectors, metrics=metric, **options))


def weat(
    vectors: VectorsLike,
    *,
    targets: Sequence[Words] | None = None,
    attributes: Sequence[Words] | None = None,
    **options: Unpack[MetricOptions],
) -> pl.DataFrame:
    """Run the built-in association tests, or one test of two `targets` and two `attributes` lists.

    `value` is the effect size, and 0 is unbiased. `p_value` is one-sided.
    """
    validate_option((targets is None) == (attributes is None), "set both targets and attributes")
    tests = [] if targets is None or attributes is None else [WeatTest("own", targets, attributes)]
    return validate_results(evaluate(vectors, metrics="weat", weat=tests, **options))


def ect(vectors: VectorsLike, **options: Unpack[MetricOptions]) -> pl.DataFrame:
    """The Embedding Coherence Test, by pairs and by names. 1 is unbiased."""
    return _evaluate_metric("ect", vectors, options)


def eqt(vectors: VectorsLike, **options: Unpack[MetricOptions]) -> pl.DataFrame:
    """The Embedding Quality Test. 1 is unbiased."""
    return _evaluate_metric("eqt", vectors, options)


def rnd(vectors: VectorsLike, **options: Unpack[MetricOptions]) -> pl.DataFrame:
    """The Relative Norm Distance. 0 is unbiased, and male is positive."""
    return _evaluate_metric("rnd", vectors, options)


def rnsb(vectors: VectorsLike, **options: Unpack[MetricOptions]) -> pl.DataFrame:
    """The Relative Negative Sentiment Bias. 0 is unbiased."""
    return _evaluate_metric("rnsb", vectors, options)


def mac(vectors: VectorsLike, **options: Unpack[MetricOptions]) -> pl.DataFrame:
    """The Mean Average Cosine distance. 1 is unbiased."""
    return _evaluate_metric("mac", vectors, options)


def ripa(vectors: VectorsLike, **options: Unpack[MetricOptions]) -> pl.DataFrame:
    """The Relational Inner Product Association. 0 is unbiased, and male is positive."""
    return _evaluate_metric("ripa", vectors, options)


def direct_bias(vectors: VectorsLike, **options: Unpack[MetricOptions]) -> pl.DataFrame:
    """The mean absolute cosine of the professions with the bias direction. 0 is unbiased."""
    return _evaluate_metric("direct-bias", vectors, options)


def held_out_weat(vectors: VectorsLike, **options: Unpack[MetricOptions]) -> pl.DataFrame:
    """WEAT on half the names, before and after projecting out the direction of the other half."""
    return _evaluate_metric("held-out", vectors, options)


def residual(vectors: VectorsLike, **options: Unpack[MetricOptions]) -> pl.DataFrame:
    """The separability of the most biased words of `original`. 0.5 is chance."""
    return _evaluate_metric("residual", vectors, options)
