"""Checking that all inputs of a corpus are in the language that was detected."""

from collections.abc import Iterable
from typing import NamedTuple

from corpuskit import _core
from corpuskit.errors import InputError
from corpuskit.text.language import Language, count_stop_words, select_language

SAMPLE_BYTES = 1 << 15
"""The length of the prefix from which a language is detected."""

_SCREENING_BYTES = 1 << 11
_MIN_CONFLICTING_STOP_WORDS = 3
#: A sample of at least this many words requires one stop word per `_MAX_WORDS_PER_STOP_WORD`.
_MIN_WORDS = 200
_MAX_WORDS_PER_STOP_WORD = 100


def tokenize_sample(sample: bytes) -> list[str]:
    """Return the words of a prefix, without the rules of any language."""
    text = sample[: SAMPLE_BYTES * 4].decode(errors="replace")
    return [word for word, _, _ in _core.Tokenizer(None, True, False).find_word_spans(text)]


class Detection(NamedTuple):
    """A detected language, and the name of the input that it was detected from."""

    language: Language
    input_name: str


def find_first_language(samples: Iterable[tuple[str, bytes]]) -> Detection | None:
    """Detect the language of the first `(name, sample)` for which `select_language` succeeds."""
    for name, sample in samples:
        words = tokenize_sample(sample)
        if language := select_language(count_stop_words(words), len(words)):
            return Detection(language, name)
    return None


def check_language(detection: Detection, name: str, sample: bytes) -> None:
    """Raise `InputError` if the input `name` is in another language. Short samples can pass."""
    expected, reference_name = detection
    # Splitting at whitespace classifies most inputs, at a fraction of the tokenizer's cost.
    words = sample[:_SCREENING_BYTES].decode(errors="replace").split()
    stop_word_count = sum(map(expected.stop_words.__contains__, words))
    if stop_word_count >= max(len(words) / 10, _MIN_CONFLICTING_STOP_WORDS):
        return
    words = tokenize_sample(sample)
    counts = count_stop_words(words)
    best_language = max(counts, key=counts.__getitem__)
    if counts[best_language] > counts[expected] and (
        counts[best_language] >= _MIN_CONFLICTING_STOP_WORDS or select_language(counts, len(words))
    ):
        problem = f"is in {best_language.name}"
    elif len(words) >= _MIN_WORDS and counts[expected] * _MAX_WORDS_PER_STOP_WORD < len(words):
        problem = "is in no recognized language"
    else:
        return
    raise InputError(
        "{name} {problem}, but {reference} is in {expected}; process each language separately, "
        "or set {0} to read all inputs as one language",
        parameters=("lang",),
        values={
            "name": name,
            "problem": problem,
            "reference": reference_name,
            "expected": expected.name,
        },
    )
