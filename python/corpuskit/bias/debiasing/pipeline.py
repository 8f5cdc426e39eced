"""`debias`: selects a method, applies it and records the step in the metadata."""

import os
from collections.abc import Callable, Iterable

import numpy as np

from corpuskit.bias.debiasing.config import DAMPED_METHODS, DebiasingConfig
from corpuskit.bias.debiasing.methods import erasure, hard, projection
from corpuskit.bias.debiasing.methods.base import DebiasingContext, VectorTransform
from corpuskit.bias.scoring.directions import resolve_direction_kind
from corpuskit.bias.wordlists.definitions import GENDER
from corpuskit.bias.wordlists.user_lists import BiasLike, load_bias, load_words
from corpuskit.bias.wordlists.vocabulary import attach_vocabulary
from corpuskit.bias.wordlists.word_index import WordIndex
from corpuskit.errors import OptionError, validate_integer
from corpuskit.runtime.progress import log_info
from corpuskit.storage.paths import StrPath
from corpuskit.text.language import LanguageLike
from corpuskit.vectors.files import VectorsLike, load_vectors
from corpuskit.vectors.search import find_zero_rows
from corpuskit.vectors.table import Vectors

METHODS: dict[str, Callable[[DebiasingContext], VectorTransform]] = {
    "project": projection.fit_projection,
    "subtract": projection.fit_subtraction,
    **dict.fromkeys(DAMPED_METHODS, projection.fit_damped_projection),
    "hard": hard.fit_hard_debiasing,
    "double-hard": hard.fit_double_hard_debiasing,
    "half-sibling": hard.fit_half_sibling,
    "leace": erasure.fit_leace,
    "inlp": erasure.fit_inlp,
    "thorough": erasure.fit_thorough,
}
#: The key in `Vectors.settings` that lists each debiasing step and the words it was fitted on.
HISTORY_KEY = "debiased"


def debias(
    vectors: VectorsLike,
    *,
    method: str = DebiasingConfig.method,
    direction: str | None = None,
    bias: BiasLike = GENDER,
    keep: StrPath | Iterable[str] | None = None,
    specific: StrPath | Iterable[str] | None = None,
    components: int | None = None,
    sigma: float | None = None,
    seed: int = DebiasingConfig.seed,
    lang: LanguageLike | None = None,
) -> Vectors:
    """Return a copy of the vectors, in the same order, with a bias removed.

    Affine methods preserve the subword table of floret vectors. `hard`, `half-sibling`, the damped
    methods and `keep` return a word table.

    Args:
        vectors: The vectors, or a path to them.
        method: `project`, `subtract`, `damped-f1`, `damped-f2`, `damped-f3`, `hard`,
            `double-hard`, `half-sibling`, `leace`, `inlp` or `thorough`.
        direction: `pairs` (the default, where the bias has any) or `names`.
        bias: `gender`, another built-in name, a file, a `Bias`, or a list of pairs.
        keep: Words to leave unchanged, or a file of them.
        specific: For `hard` and `half-sibling`, the words that belong to a group by definition.
        components: The number of directions to remove; by default the group count minus 1.
        sigma: The σ of the damped methods; 1 by default.
        seed: The random seed of `inlp` and `double-hard`.
        lang: The language of the built-in lists; by default that of the vectors.
    """
    config = DebiasingConfig(method=method, components=components, sigma=sigma, seed=seed)
    if specific is not None:
        config.validate_parameter_use("specific")
    excluded_words, specific_words = load_words(keep), load_words(specific)
    original_vectors = attach_vocabulary(
        load_vectors(vectors), lang, excluded_words, specific_words, bias=bias
    )
    word_index = WordIndex.open(original_vectors, lang)
    if components is not None:
        validate_integer(
            "components", components, minimum=1, maximum=original_vectors.matrix.shape[1] - 1
        )
    bias = load_bias(bias, word_index.get_language)
    direction = resolve_direction_kind(bias, direction)
    if method == "half-sibling" and direction != resolve_direction_kind(bias, None):
        raise OptionError("{0} has no effect on half-sibling", parameters=("direction",))
    context = DebiasingContext(word_index, bias, direction, config, specific_words)
    transform = METHODS[method](context)

    if transform.is_affine and excluded_words is None:
        debiased_vectors = original_vectors.map_affine(transform.transform_matrix)
        debiased_vectors.matrix[find_zero_rows(original_vectors.matrix)] = 0
    else:
        matrix = transform.transform_matrix(word_index.vectors.matrix)
        if excluded_words is not None:
            excluded_rows = word_index.resolve_words(
                excluded_words, "words to keep", min_fraction=0
            )
            matrix[excluded_rows] = word_index.vectors.matrix[excluded_rows]
        if word_index.source_rows is not None:
            matrix, sorted_matrix = np.zeros_like(original_vectors.matrix), matrix
            matrix[word_index.source_rows] = sorted_matrix
        debiased_vectors = original_vectors.replace_matrix(matrix)
    debiased_vectors.lang = word_index.vectors.lang
    word_index.warn_missing_words()
    if transform.summary:
        log_info("{method}: {summary}", values={"method": method, "summary": transform.summary})
    if original_vectors.subwords is not None and debiased_vectors.subwords is None:
        cause_template = "{0}" if transform.is_affine else "{method}"
        template = (
            cause_template + " is applied per word, so the result is a word table, without subwords"
        )
        log_info(template, parameters=("keep",), values={"method": method})
    history_entry = {
        "method": method,
        "bias": os.path.basename(bias.name),
        "direction": direction,
        "fitted": word_index.get_words(np.unique(transform.fitted_rows)),
    }
    history = [*original_vectors.settings.get(HISTORY_KEY, ()), history_entry]
    debiased_vectors.settings = {**original_vectors.settings, HISTORY_KEY: history}
    return debiased_vectors
