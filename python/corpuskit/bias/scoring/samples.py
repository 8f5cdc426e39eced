"""Loads the sample vectors and tags that are packaged with each language."""

import polars as pl

from corpuskit.bias.wordlists.word_index import WordIndex
from corpuskit.runtime.progress import log_info
from corpuskit.storage.tables import read_table
from corpuskit.text.language import LanguageLike, list_built_in_languages, load_language


def load_samples(lang: LanguageLike | None) -> list[tuple[WordIndex, pl.DataFrame | None]]:
    """Load the sample of `lang`, or of every built-in language, and log its training corpus."""
    samples: list[tuple[WordIndex, pl.DataFrame | None]] = []
    for language in map(load_language, [lang] if lang else list_built_in_languages()):
        word_index = WordIndex.open(language.path("sample/vectors.npz"), language)
        word_count = len(word_index.vectors)
        source = word_index.vectors.settings.get("trained_on", "a small corpus")
        log_info(f"Built-in sample ({language.name}): {word_count:,} words, trained on {source}.")
        tags_path = next((language.directory / "sample").glob("tags.*"), None)
        samples.append((word_index, read_table(tags_path) if tags_path else None))
    return samples
