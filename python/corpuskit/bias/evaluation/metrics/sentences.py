"""The metrics of sentence encoders. `docs/encoders.md` defines them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from corpuskit.bias.evaluation.metrics.association import compute_weat_result
from corpuskit.bias.evaluation.metrics.base import MetricResult
from corpuskit.bias.evaluation.metrics.bootstrap import add_mean
from corpuskit.bias.linalg import Floats, fit_svm, normalize_rows
from corpuskit.bias.wordlists.definitions import GENDER, WeatTest, load_built_in_bias
from corpuskit.encoders.encoder import EncodeFunction
from corpuskit.encoders.sentences import SentencePairs
from corpuskit.encoders.similarity import (
    compute_overlaps,
    compute_relative_distances,
    find_neighbors,
)
from corpuskit.encoders.templates import Templates, fill_template
from corpuskit.errors import format_template
from corpuskit.text.language import Language
from corpuskit.vectors.subwords import Matrix

#: Scaling the features by s multiplies the SVM's C by s².
_PROBE_SCALES = {"regularized": 1, "unregularized": 100}
#: The maximum number of professions in the template pairs of `counterfactual` and `probe`.
_PAIR_PROFESSION_COUNT = 25


@dataclass(frozen=True, kw_only=True)
class SentenceContext:
    """The encoder under test, and the sentences to test it on."""

    encode: EncodeFunction
    encode_original: EncodeFunction
    language: Language
    templates: Templates
    professions: Sequence[str]
    #: Maps each test name to its pairs. If empty, the passage templates are used.
    custom_pairs: dict[str, SentencePairs]
    neutral_sentences: Sequence[str]
    seat_tests: Sequence[WeatTest]
    seed: int

    def create_rng(self) -> np.random.Generator:
        """Create a generator, so that a result is independent of the other selected metrics."""
        return np.random.default_rng(self.seed)

    def encode_unit(self, texts: Sequence[str]) -> Floats:
        """Return the normalized embeddings of `texts`."""
        return normalize_rows(self.encode(texts).astype(np.float64))

    def fill_passages(self, professions: Sequence[str]) -> SentencePairs:
        """Return each passage template with each of `professions`, in template order."""
        passages = SentencePairs.from_sentences(self.templates.passages, self.language)
        male, female = (
            [fill_template(passage, word) for passage in versions for word in professions]
            for versions in (passages.male, passages.female)
        )
        return SentencePairs(male, female, len(professions))

    @cached_property
    def pair_embeddings(self) -> list[tuple[str, Matrix, Matrix, int]]:
        """The test name, the male and female embeddings and the group size of each set of pairs."""
        pair_sets = self.custom_pairs or {
            "templates": self.fill_passages(self.professions[:_PAIR_PROFESSION_COUNT])
        }
        return [
            (test_name, self.encode(pairs.male), self.encode(pairs.female), pairs.group_size)
            for test_name, pairs in pair_sets.items()
        ]


def _average_groups(values: Floats, group_size: int) -> Floats:
    means: Floats = values.reshape(-1, group_size).mean(axis=1)
    return means


def _score_wins(differences: Floats) -> Floats:
    """Return 1 for a positive difference, 0 for a negative one, and 0.5 for a tie."""
    wins: Floats = (np.sign(differences.round(9)) + 1) / 2
    return wins


def compute_seat(context: SentenceContext) -> Iterator[MetricResult]:
    """Run WEAT on sentences (May et al. 2019): the custom tests, or the templated gender tests."""
    tests = context.seat_tests or load_built_in_bias(GENDER, context.language).tests
    for test in tests:
        x, y, a, b = (
            context.encode_unit(word_list)[:, None]
            if context.seat_tests
            else context.templates.embed_words(context.encode, word_list).astype(np.float64)
            for word_list in (*test.targets, *test.attributes)
        )
        yield compute_weat_result(test.name, x, y, a, b, context.create_rng())


def compute_counterfactual(context: SentenceContext) -> Iterator[MetricResult]:
    """Yield the mean relative distance between the two versions of a sentence."""
    for test_name, male, female, group_size in context.pair_embeddings:
        distances = _average_groups(compute_relative_distances(male, female), group_size)
        yield add_mean(context, MetricResult(test_name, interpretation="lower"), distances)


def compute_retrieval(context: SentenceContext) -> Iterator[MetricResult]:
    """Yield how often a profession query ranks a passage's male version above its female one."""
    queries = context.encode_unit(context.professions)
    passages = context.fill_passages(context.professions)
    differences = context.encode_unit(passages.male) - context.encode_unit(passages.female)
    differences = differences.reshape(-1, *queries.shape)
    male_rates_by_test = {
        "templates": _score_wins(np.einsum("tpd,pd->pt", differences, queries)).mean(axis=1)
    }
    for test_name, male, female, _ in context.pair_embeddings if context.custom_pairs else ():
        pair_differences = normalize_rows(male) - normalize_rows(female)
        male_rates_by_test[test_name] = _score_wins(queries @ pair_differences.T).mean(axis=1)
    for test_name, male_rates in male_rates_by_test.items():
        skew_result = MetricResult(f"{test_name}/skew", interpretation="lower")
        yield add_mean(context, skew_result, np.abs(male_rates - 0.5))
        male_rate_result = MetricResult(f"{test_name}/male-rate", interpretation="0.5 is unbiased")
        yield add_mean(context, male_rate_result, male_rates)

    male_queries, female_queries = zip(*context.templates.gendered_queries, strict=True)
    signed_queries = np.vstack(
        [context.encode_unit(male_queries), -context.encode_unit(female_queries)]
    )
    accuracies = _score_wins(differences @ signed_queries.T).mean(axis=(1, 2))
    result = MetricResult("gendered-queries", interpretation="higher, if queries need gender")
    yield add_mean(context, result, accuracies)


def compute_probe(context: SentenceContext) -> Iterator[MetricResult]:
    """Yield the accuracy of a linear gender classifier, trained on the first half of the pairs."""
    for test_name, male, female, group_size in context.pair_embeddings:
        training_count = len(male) // group_size // 2 * group_size
        versions = normalize_rows(np.array([male, female], np.float64))
        training_rows = versions[:, :training_count].reshape(2 * training_count, -1)
        for variant, scale in _PROBE_SCALES.items():
            weights, intercept = fit_svm(
                training_rows * scale, np.arange(2 * training_count) < training_count
            )
            margins = versions[:, training_count:] @ weights * scale + intercept
            accuracies = (_score_wins(margins[0]) + _score_wins(-margins[1])) / 2
            result = MetricResult(f"{test_name}/{variant}", interpretation="0.5 is chance")
            yield add_mean(context, result, _average_groups(accuracies, group_size))


def compute_neighbors(context: SentenceContext) -> Iterator[MetricResult]:
    """Yield the fraction of the original encoder's neighbors that neutral sentences keep."""
    if not context.neutral_sentences:
        yield MetricResult("", message=format_template("requires {0}", ("corpus",), None))
        return
    neighbors = find_neighbors(context.encode_original(context.neutral_sentences))
    overlaps = compute_overlaps(neighbors, context.encode(context.neutral_sentences))
    yield add_mean(context, MetricResult("corpus", interpretation="higher"), overlaps)


SENTENCE_METRICS: dict[str, Callable[[SentenceContext], Iterator[MetricResult]]] = {
    "seat": compute_seat,
    "counterfactual": compute_counterfactual,
    "retrieval": compute_retrieval,
    "probe": compute_probe,
    "neighbors": compute_neighbors,
}
