"""The context-independent features of word forms, which are the teacher network's input."""

import re
from collections.abc import Iterator, Sequence
from math import log2
from typing import NamedTuple

import numpy as np
from lemma_ranker import LemmaRanker, get_column

from corpuskit.text.language import Language


class WordVectors(NamedTuple):
    """Pretrained vectors of lowercase words."""

    indices: dict[str, int]
    vectors: np.ndarray


class WordFeatures(NamedTuple):
    """For each form: its feature names, and a row of real-valued features."""

    names: list[list[str]]
    values: np.ndarray


def _get_shape(form: str) -> str:
    classes = (
        "X" if c.isupper() else "x" if c.isalpha() else "d" if c.isdigit() else c for c in form
    )
    return re.sub(r"(.)\1\1+", r"\1\1", "".join(classes))[:8]


def _describe_capitalization(counts: np.ndarray) -> Iterator[str]:
    _, lowercase_count, capitalized_count = counts.tolist()
    yield f"capitalization {round(log2((capitalized_count + 0.5) / (lowercase_count + 0.5)))}"
    yield f"lowercase_count {round(log2(lowercase_count + 1) / 2)}"


def _look_up_vectors(table: WordVectors, words: Sequence[str]) -> np.ndarray:
    rows = np.array([table.indices.get(word, -1) for word in words])
    return table.vectors[rows] * (rows >= 0)[:, None]


def extract_word_features(
    forms: Sequence[str], language: Language, ranker: LemmaRanker, pretrained: WordVectors | None
) -> WordFeatures:
    """Describe each form by its spelling, its most probable analyses and its corpus statistics."""
    statistics = ranker.statistics
    words = [language.lower(form) for form in forms]
    distinct_words = list(dict.fromkeys(words))
    word_names, word_lemmas = {}, {}
    for word, ranking in zip(distinct_words, ranker.rank_candidates(distinct_words), strict=True):
        candidates = ranker.list_candidates(word)
        probabilities = ranking[:, get_column("")].tolist()
        ranked = sorted(zip(probabilities, candidates, strict=True), reverse=True)
        top_analysis = ranked[0][1]
        verbal_probability = sum(p for p, candidate in ranked if candidate.is_verbal)
        names = [
            f"word {word}",
            f"lemma {top_analysis.lemma}",
            f"verbal {round(verbal_probability * 5)}",
        ]
        names += [f"ending {word[-length:]}" for length in range(1, min(len(word), 6))]
        names += [
            f"start {word[:3]}",
            f"hyphen {'-' in word:d}",
            f"categories {top_analysis.category}",
        ]
        names += [f"suffixes {top_analysis.suffixes[-2:]} {top_analysis.is_verbal:d}"]
        names += [f"suffix {name}" for name in top_analysis.suffixes]
        for probability, (_, category, suffixes, is_verbal) in ranked:
            if not suffixes:
                names += [f"own_category {name}" for name in category.split("+")]
            elif probability > 0.1:
                names += [f"last_suffix {suffixes[-1]} {is_verbal:d}"]
                names += [f"stem_category {name}" for name in category.split("+")]
        for prefix, key in (("", word), ("stem_", top_analysis.lemma)):
            if key in statistics.indices:
                counts = statistics.counts[statistics.indices[key]]
                names += [prefix + name for name in _describe_capitalization(counts)]
        word_names[word] = list(dict.fromkeys(names))
        # The last part of a compound, or else the lemma, substitutes for a word with no vector.
        word_lemmas[word] = word.rpartition("-")[2] if "-" in word else top_analysis.lemma
    lemmas = [word_lemmas[word] for word in words]
    neighbours = WordVectors(statistics.indices, statistics.vectors)
    blocks = [_look_up_vectors(neighbours, words), _look_up_vectors(neighbours, lemmas)[:, -32:]]
    if pretrained is not None:
        keys = [w if w in pretrained.indices else word_lemmas[w] for w in words]
        blocks.append(_look_up_vectors(pretrained, keys))
    rows = [[f"shape {_get_shape(f)}", *word_names[w]] for f, w in zip(forms, words, strict=True)]
    return WordFeatures(rows, np.hstack(blocks).astype(np.float32))
