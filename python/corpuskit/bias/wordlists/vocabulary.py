"""Builds a vocabulary for a floret table that has none, such as that of a spaCy pipeline."""

from collections.abc import Iterable, Iterator

from corpuskit.bias.wordlists.definitions import Bias, list_language_words
from corpuskit.bias.wordlists.user_lists import BiasLike, load_bias
from corpuskit.runtime.progress import suppress_info_logs
from corpuskit.text.language import LanguageLike, load_language
from corpuskit.vectors.files import load_vectors
from corpuskit.vectors.table import Vectors

_SAMPLE_FILE = "sample/vectors.npz"


def _iterate_words(value: object) -> Iterator[str]:
    """Yield the words of the strings in nested collections and biases."""
    if isinstance(value, Bias):
        value = value.sets, value.names, value.equalize, value.specific, value.more_names
    if isinstance(value, str):
        yield from value.replace(",", " ").split()
    elif isinstance(value, Iterable):
        for nested_value in value:
            yield from _iterate_words(nested_value)


def attach_vocabulary(
    vectors: Vectors, lang: LanguageLike | None, *word_lists: object, bias: BiasLike | None = None
) -> Vectors:
    """Give a floret table without words the language's words, then those of the other arguments.

    `word_lists` are nested collections of words. The sample's words come first, so that
    their rows are frequency ranks. Other vectors are returned unchanged, as is a
    table of an unknown language.
    """
    lang = lang or vectors.lang
    if vectors.words or vectors.subwords is None or lang is None:
        return vectors
    language = load_language(lang)
    with suppress_info_logs():
        user_words = _iterate_words([word_lists, bias and load_bias(bias, language)])
    sample_path = language.directory / _SAMPLE_FILE
    frequent_words = load_vectors(sample_path).words if sample_path.exists() else []
    words = list(dict.fromkeys([*frequent_words, *list_language_words(language), *user_words]))
    if vectors.settings and not vectors.settings.get("keep_case"):
        words = list(dict.fromkeys(map(language.lower, words)))
    return Vectors(
        words,
        vectors.subwords.embed([word.encode(errors="replace") for word in words]),
        lang=language,
        settings=vectors.settings,
        subwords=vectors.subwords,
    )
