"""The frequency ranks of words: from their counts or, where it is plausible, from the row order."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from corpuskit import _core
from corpuskit.errors import InputError
from corpuskit.storage.formulas import unescape_formula
from corpuskit.storage.paths import StrPath
from corpuskit.text.language import list_built_in_languages, load_language
from corpuskit.vectors.table import Vectors

_MIN_ROWS_TO_TEST = 100
_MIN_STOP_WORD_PROPORTION = 0.5
# In frequency order, the median stop word has a rank near 100 whatever the vocabulary size.
_MEDIAN_RANK_LIMITS = (250, 1000)
_SORT_KEYS: Sequence[Callable[[str], str]] = (str, str.lower)
_COUNT_LINE = re.compile(r'(?:"(.+)"|(.+?))[\t ,;]\s*"?([0-9]{1,18})"?[\t ,;]*')


def has_counts(vectors: Vectors) -> bool:
    """Whether `vectors` has counts that rank its words. Equal counts are placeholders."""
    return vectors.counts is not None and len(vectors) > 0 and bool(np.ptp(vectors.counts))


def sort_rows_by_count(vectors: Vectors) -> NDArray[np.intp]:
    """Return the row indices by descending count, with ties ordered as in training."""
    counts = vectors.counts
    if counts is None or (counts[:-1] >= counts[1:]).all():
        return np.arange(len(vectors))
    rows = np.array(sorted(range(len(vectors)), key=vectors.words.__getitem__), np.intp)
    return rows[np.argsort(-counts[rows], kind="stable")]


def is_frequency_order_plausible(vectors: Vectors) -> bool:
    """Whether the stop words are among the first rows, and the order is not alphabetical."""
    if len(vectors) < _MIN_ROWS_TO_TEST:
        return True
    for key in _SORT_KEYS:
        for words in (vectors.words, reversed(vectors.words)):
            if all(first <= second for first, second in pairwise(map(key, words))):
                return False
    median_ranks = []
    for language in map(
        load_language, [vectors.lang] if vectors.lang else list_built_in_languages()
    ):
        stop_words = language.settings.get("stop_words", ())
        ranks = [vectors.index[word] for word in stop_words if word in vectors]
        if len(ranks) > _MIN_STOP_WORD_PROPORTION * len(stop_words):
            median_ranks.append(np.median(ranks))
    return bool(min(median_ranks, default=0) <= np.clip(len(vectors) / 10, *_MEDIAN_RANK_LIMITS))


def attach_counts(vectors: Vectors, path: StrPath) -> Vectors:
    """Return `vectors` sorted by the counts in the file `path`. An unlisted word has count 0."""
    word_counts = _read_counts(path)
    counts = [word_counts.get(word, 0) for word in vectors.words]
    if 2 * np.count_nonzero(counts) < min(len(counts), len(word_counts)) or not any(counts):
        raise InputError(
            f"{path} has counts for only {np.count_nonzero(counts):,} of the {len(counts):,} words "
            "of the vectors; check that both have the same language and casing"
        )
    result = vectors.copy()
    result.counts = np.array(counts, np.int64)
    # Saving n-gram vectors requires the row order of their per-word tables.
    return result.select_rows(sort_rows_by_count(result)) if vectors.subwords is None else result


def _read_counts(path: StrPath) -> dict[str, int]:
    """Read a word and its count per line. Any punctuation can be a word, so this is not CSV."""
    word_counts: dict[str, int] = {}
    for line_number, line in enumerate(re.split(r"\r\n?|\n", _core.read_text(Path(path))), 1):
        if match := _COUNT_LINE.fullmatch(line):
            word_counts.setdefault(unescape_formula(match[1] or match[2]), int(match[3]))
        elif word_counts and line.strip("\t ,;"):
            raise InputError(
                f"{path}, line {line_number}: expected a word and an integer count, "
                f"got {line[:80]!r}"
            )
    return word_counts
