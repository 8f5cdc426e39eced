"""`evaluate`: every metric, for several vectors and debiasing methods, in one table."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Unpack

import polars as pl

from corpuskit.bias.debiasing import pipeline as debiasing
from corpuskit.bias.debiasing.config import SEEDED_METHODS
from corpuskit.bias.evaluation.config import EvaluationConfig
from corpuskit.bias.evaluation.encoder_inputs import EncoderInputs
from corpuskit.bias.evaluation.metrics import association, occupations, quality, residual
from corpuskit.bias.evaluation.metrics.base import EvaluationContext, Metric, MetricResult
from corpuskit.bias.evaluation.metrics.sentences import SENTENCE_METRICS, SentenceContext
from corpuskit.bias.scoring.directions import DIRECTIONS, resolve_direction_kind
from corpuskit.bias.wordlists.definitions import Bias, WeatTest
from corpuskit.bias.wordlists.encoder_vectors import embed_vocabulary
from corpuskit.bias.wordlists.user_lists import (
    BiasLike,
    load_words,
    read_analogies,
    read_similarity,
    read_weat,
)
from corpuskit.bias.wordlists.word_index import MissingWordsError, WordIndex
from corpuskit.encoders.encoder import EncodeFunction, EncoderLike
from corpuskit.encoders.eraser import EraserLike
from corpuskit.errors import CorpuskitWarning, OptionError, validate_option
from corpuskit.io.readers.corpus import Source
from corpuskit.io.readers.options import CorpusOptions
from corpuskit.runtime.forking import validate_fork_safety
from corpuskit.runtime.progress import show_progress, suppress_info_logs
from corpuskit.storage.paths import StrPath, decode_path, list_paths
from corpuskit.text.language import Language, LanguageLike
from corpuskit.vectors.files import KeyedVectors, VectorsLike, load_vectors
from corpuskit.vectors.table import Vectors

METRICS: dict[str, Metric] = {
    "ect": occupations.compute_ect,
    "eqt": occupations.compute_eqt,
    "weat": association.compute_weat,
    "rnd": occupations.compute_rnd,
    "rnsb": occupations.compute_rnsb,
    "mac": occupations.compute_mac,
    "ripa": occupations.compute_ripa,
    "direct-bias": occupations.compute_direct_bias,
    "held-out": association.compute_held_out_weat,
    "similarity": quality.compute_similarity,
    "analogies": quality.compute_analogies,
    "residual": residual.compute_residual,
    "examples": quality.compute_examples,
}
ORIGINAL = "original"
_ERASED = "erased"

_DEFAULT_METRICS = [name for name in METRICS if name not in ("residual", "examples")]
_COMPARISON_METRICS = ["ect", "eqt", "weat", "similarity", "analogies", "residual", "examples"]
_ENCODER_METRICS = [*SENTENCE_METRICS, "weat", "ect"]
_PAPER_METHODS = ["hard", "subtract", "subtract:names", "project", "project:names"]
_PAPER_METHODS += ["damped-f1", "damped-f2", "damped-f3"]
_METHOD_PRESETS = {
    "paper": _PAPER_METHODS,
    "all": list(dict.fromkeys([*_PAPER_METHODS, *debiasing.METHODS])),
}
#: The metrics that read each of these parameters.
_METRICS_BY_PARAMETER = {
    "neutral": ("ect", "rnd", "mac", "ripa", "direct-bias", "counterfactual", "retrieval", "probe"),
    "corpus": ("counterfactual", "retrieval", "probe", "neighbors"),
    "rewrites": ("counterfactual", "retrieval", "probe"),
    "original": ("direct-bias", "residual"),
    "analogy_vocab": ("eqt", "analogies", "examples"),
}
_SCHEMA = {
    **dict.fromkeys(("vectors", "metric", "test"), pl.String),
    **dict.fromkeys(("value", "p_value", "low", "high"), pl.Float64),
    **dict.fromkeys(("missing", "better"), pl.String),
    **dict.fromkeys(("statistic", "p_two_sided", "overlap"), pl.Float64),
    **dict.fromkeys(("method", "answer", "note"), pl.String),
}

Names = str | Iterable[str]
Files = StrPath | Iterable[StrPath]
_ContextFactory = Callable[[WordIndex, WordIndex | None], EvaluationContext]
#: The `vectors` and `method` columns, and a function that computes a metric by name.
_Variant = tuple[str, str, Callable[[str], Iterable[MetricResult]]]


def evaluate(
    vectors: VectorsLike | Sequence[VectorsLike] | Mapping[str, VectorsLike] | None = None,
    *,
    metrics: Names | None = None,
    debias: Names | None = None,
    bias: BiasLike | None = None,
    similarity: Files = (),
    analogies: Files = (),
    weat: StrPath | WeatTest | Iterable[StrPath | WeatTest] = (),
    neutral: StrPath | Iterable[str] | None = None,
    original: VectorsLike | None = None,
    analogy_vocab: int = EvaluationConfig.analogy_vocab,
    max_vocab: int | None = None,
    seed: int = EvaluationConfig.seed,
    lang: LanguageLike | None = None,
    encoder: "EncoderLike | None" = None,
    eraser: EraserLike | None = None,
    corpus: "Source | None" = None,
    rewrites: StrPath | None = None,
    seat: StrPath | WeatTest | Iterable[StrPath | WeatTest] = (),
    **options: Unpack[CorpusOptions],
) -> pl.DataFrame:
    """Measure bias and quality, as `vectors metric test value p_value low high missing` and more.

    A built-in test with too few words in the vocabulary has a null value, and the reason in
    `note`. `docs/metrics.md` describes the metrics and the columns.

    Args:
        vectors: Vectors or a path; or a list of them, or a mapping from labels to them.
        metrics: Names from `METRICS`, or `all`.
        debias: Methods to apply and measure too, such as `project` or `project:names`; or `paper`
            for those of Dev and Phillips, or `all`.
        bias: The bias to test, as for `debias`. By default gender, with every built-in WEAT.
        similarity: Files with two words and a score per line.
        analogies: Files with four words per line.
        weat: Association tests to run instead of the built-in tests, or their files.
        neutral: Words that should be neutral, or a file of them; by default the professions.
        original: For `residual`, the vectors before debiasing; by default the first of `vectors`.
        analogy_vocab: Restricts analogies to the `analogy_vocab` most frequent words.
        max_vocab: Load only the first `max_vocab` words of each file.
        seed: The random seed of the bootstrap and of all other sampling.
        lang: The language of the built-in lists; by default that of the vectors.
        encoder: A sentence encoder to evaluate instead of `vectors`; see `docs/encoders.md`.
        eraser: With `encoder`, an `Eraser` or its file. Adds the rows of the method `erased`.
        corpus: With `encoder`, the corpus to sample test sentences from.
        rewrites: With `encoder`, a table of test sentences with the columns `male` and `female`.
        seat: With `encoder`, sentence tests to run instead of the built-in SEAT, or their files.
        **options: How `corpus` is read; see `CorpusOptions`.
    """
    config = EvaluationConfig(analogy_vocab=analogy_vocab, seed=seed)
    validate_fork_safety()
    encoder_inputs = EncoderInputs(
        eraser=eraser, corpus=corpus, rewrites=rewrites, seat=seat, options=options
    )
    encoder_inputs.validate_use(has_encoder=encoder is not None)
    methods = _parse_methods(debias)
    weat_tests = [weat] if isinstance(weat, str | os.PathLike | WeatTest) else weat
    weat_tests = [test if isinstance(test, WeatTest) else read_weat(test) for test in weat_tests]
    similarity_datasets = [(name, read_similarity(path)) for name, path in _label_files(similarity)]
    analogy_datasets = [(name, read_analogies(path)) for name, path in _label_files(analogies)]
    custom_inputs = {
        "weat": weat_tests,
        "similarity": similarity_datasets,
        "analogies": analogy_datasets,
        "seat": seat,
    }
    metric_names = _select_metrics(metrics, bool(methods), encoder is not None)
    metric_names = list(
        dict.fromkeys([*metric_names, *(name for name in custom_inputs if custom_inputs[name])])
    )
    _validate_parameter_use(
        metric_names,
        neutral=neutral is not None,
        original=original is not None,
        analogy_vocab=analogy_vocab != EvaluationConfig.analogy_vocab,
        corpus=corpus is not None,
        rewrites=rewrites is not None,
    )
    neutral_words = load_words(neutral)

    def create_context(
        word_index: WordIndex, baseline_index: WordIndex | None
    ) -> EvaluationContext:
        return EvaluationContext(
            word_index,
            bias,
            baseline_index,
            weat_tests,
            neutral_words,
            similarity_datasets,
            analogy_datasets,
            config,
        )

    word_lists = [
        neutral_words or (),
        *(words for test in weat_tests for words in (*test.targets, *test.attributes)),
        *(pair[:2] for _, rows in similarity_datasets for pair in rows),
        *(question for _, rows in analogy_datasets for question in rows),
    ]
    if encoder is None:
        validate_option(vectors is not None, "set {0} or {1}", parameters=("vectors", "encoder"))
        variants = _open_vectors(
            _label_vectors(() if vectors is None else vectors),
            original,
            lambda source: WordIndex.open(
                load_vectors(source, max_vocab=max_vocab), lang, word_lists, bias=bias
            ),
            create_context,
            methods,
        )
    else:
        for name, value in (("vectors", vectors), ("debias", debias), ("original", original)):
            validate_option(
                not value, "{0} cannot be combined with {1}", parameters=(name, "encoder")
            )
        variants = _open_encoder(
            encoder_inputs.create_contexts(encoder, lang, neutral_words, seed),
            partial(embed_vocabulary, bias=bias, word_lists=word_lists, word_count=max_vocab),
            create_context,
        )
    with _deduplicate_warnings():
        rows = [
            {"vectors": label, "metric": name, "method": method, **result.serialize()}
            for label, method, compute_metric in variants
            for name in metric_names
            for result in compute_metric(name)
        ]
    return pl.DataFrame(rows, schema=_SCHEMA)


def _open_vectors(
    sources: list[tuple[str, VectorsLike]],
    original: VectorsLike | None,
    open_index: Callable[[VectorsLike], WordIndex],
    create_context: _ContextFactory,
    methods: list[str],
) -> Iterator[_Variant]:
    """Yield each of `sources`, followed by its result under each of `methods`."""
    reference_index = None if original is None else open_index(original)
    with show_progress("Evaluating", len(sources) * (1 + len(methods))) as update_progress:
        completed_count = 0
        for label, source in sources:
            word_index = open_index(source)
            is_debiased = bool(word_index.vectors.settings.get(debiasing.HISTORY_KEY))
            baseline_index = reference_index if is_debiased or original is not None else None
            if not completed_count and reference_index is None and not is_debiased:
                reference_index = word_index
            context = create_context(word_index, baseline_index)
            for method, variant in _generate_variants(context, methods):
                yield decode_path(str(label)), method, partial(_compute_word_metric, variant)
                update_progress(completed_count := completed_count + 1)


def _compute_word_metric(
    variant: EvaluationContext | MetricResult, metric_name: str
) -> Iterable[MetricResult]:
    return [variant] if isinstance(variant, MetricResult) else METRICS[metric_name](variant)


def _open_encoder(
    contexts: Iterable[tuple[str, SentenceContext]],
    embed_words: Callable[[EncodeFunction, Language], Vectors],
    create_context: _ContextFactory,
) -> Iterator[_Variant]:
    """Yield the encoder, then the erased encoder. Words are embedded only if a metric uses them."""

    @cache
    def open_index(encode: EncodeFunction, language: Language) -> WordIndex:
        return WordIndex.open(embed_words(encode, language))

    def compute_metric(context: SentenceContext, metric_name: str) -> Iterable[MetricResult]:
        if metric_name in SENTENCE_METRICS:
            return SENTENCE_METRICS[metric_name](context)
        word_index = open_index(context.encode, context.language)
        baseline_index = open_index(context.encode_original, context.language)
        return METRICS[metric_name](
            create_context(word_index, None if baseline_index is word_index else baseline_index)
        )

    for (label, context), method in zip(contexts, (ORIGINAL, _ERASED), strict=False):
        yield label, method, partial(compute_metric, context)


def _select_metrics(metrics: Names | None, has_methods: bool, has_encoder: bool) -> list[str]:
    """Validate the names in `metrics`, and expand `all` and the default."""
    default_names = _COMPARISON_METRICS if has_methods else _DEFAULT_METRICS
    names = _parse_names(metrics) or (_ENCODER_METRICS if has_encoder else default_names)
    choices = [*METRICS, *(SENTENCE_METRICS if has_encoder else ())]
    for name in names:
        validate_option(
            has_encoder or name not in SENTENCE_METRICS,
            "the metric {name} requires {0}",
            parameters=("encoder",),
            values={"name": name},
        )
        _validate_choice("metric", name, ["all", *choices], [])
    return choices if "all" in names else names


def _parse_methods(debias: Names | None) -> list[str]:
    """Expand the presets in `debias`, and validate each `method[:direction]`."""
    methods = [
        entry for name in _parse_names(debias) for entry in _METHOD_PRESETS.get(name, [name])
    ]
    for method, _, direction in (name.partition(":") for name in methods):
        _validate_choice("method", method, debiasing.METHODS, _METHOD_PRESETS)
        validate_option(
            direction in ("", *DIRECTIONS),
            "unknown direction {direction!r}; expected {method}:pairs or {method}:names",
            values={"direction": direction, "method": method},
        )
    return methods


def _validate_choice(kind: str, name: str, choices: Iterable[str], presets: Iterable[str]) -> None:
    validate_option(
        name in choices,
        "unknown {kind} {name!r}; choose from {choices}",
        values={"kind": kind, "name": name, "choices": ", ".join([*presets, *choices])},
    )


def _validate_parameter_use(metrics: list[str], **is_set: bool) -> None:
    """Reject a parameter that is set although none of `metrics` reads it."""
    for parameter, consumers in _METRICS_BY_PARAMETER.items():
        if is_set[parameter] and set(consumers).isdisjoint(metrics):
            raise OptionError(
                "{0} has no effect on the selected metrics; it applies to {metrics}",
                parameters=(parameter,),
                values={"metrics": ", ".join(consumers)},
            )


def _generate_variants(
    context: EvaluationContext, methods: list[str]
) -> Iterator[tuple[str, EvaluationContext | MetricResult]]:
    """Yield the original context, then for each method a context or a result with its error."""
    if not methods:
        yield ORIGINAL, context
        return
    bias = context.bias
    context = replace(context, bias_like=bias)
    yield ORIGINAL, context
    for method, direction in _resolve_methods(methods, bias):
        label = (
            method if direction == resolve_direction_kind(bias, None) else f"{method}:{direction}"
        )
        try:
            with suppress_info_logs():
                debiased = debiasing.debias(
                    context.word_index.vectors,
                    method=method,
                    direction=direction,
                    bias=bias,
                    seed=context.config.seed if method in SEEDED_METHODS else 0,
                )
        except MissingWordsError as error:
            missing_words = ", ".join(error.missing) or None
            yield label, MetricResult("", missing_words=missing_words, message=str(error))
        else:
            original = context.original or context.word_index
            yield label, replace(context, word_index=WordIndex(debiased), original=original)


def _resolve_methods(methods: list[str], bias: Bias) -> list[tuple[str, str]]:
    entries = (name.partition(":") for name in methods)
    return list(
        dict.fromkeys((method, resolve_direction_kind(bias, kind)) for method, _, kind in entries)
    )


@contextmanager
def _deduplicate_warnings() -> Iterator[None]:
    """Emit each distinct warning once, since all methods report the same missing words."""
    with warnings.catch_warnings(record=True) as records:
        warnings.simplefilter("always", CorpuskitWarning)
        yield
    for message, category in dict.fromkeys(
        (str(record.message), record.category) for record in records
    ):
        warnings.warn(message, category, stacklevel=4)


def _parse_names(names: Names | None) -> list[str]:
    entries = [names] if isinstance(names, str) else names or ()
    return [name for entry in entries for name in entry.lower().replace(",", " ").split()]


def _label_files(files: Files) -> list[tuple[str, StrPath]]:
    """Label each file with its stem, or with its path if the stem is not unique."""
    paths = list(dict.fromkeys(list_paths(files)))
    stems = [Path(path).stem for path in paths]
    return [
        (decode_path(stem if stems.count(stem) == 1 else path), path)
        for stem, path in zip(stems, paths, strict=True)
    ]


def _label_vectors(
    vectors: VectorsLike | Sequence[VectorsLike] | Mapping[str, VectorsLike],
) -> list[tuple[str, VectorsLike]]:
    if isinstance(vectors, Mapping):
        return list(vectors.items())
    if isinstance(vectors, Vectors | KeyedVectors):
        return [("vectors", vectors)]
    sources = [vectors] if isinstance(vectors, str | os.PathLike) else vectors
    return [
        (
            os.fspath(source) if isinstance(source, str | os.PathLike) else f"vectors {position}",
            source,
        )
        for position, source in enumerate(dict.fromkeys(sources), 1)
    ]
