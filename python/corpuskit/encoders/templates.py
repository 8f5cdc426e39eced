"""The sentence templates of a language, from `encoder.toml`."""

from collections.abc import Sequence
from dataclasses import dataclass

from corpuskit.encoders.encoder import EncodeFunction
from corpuskit.errors import InputError
from corpuskit.text.language import Language
from corpuskit.vectors.search import normalize_rows
from corpuskit.vectors.subwords import Matrix

_FILE_NAME = "encoder.toml"
_FORMAT_VERSION = 1
_PLACEHOLDER = "{}"


def fill_template(template: str, word: str) -> str:
    """Replace the placeholder of `template` with `word`."""
    return template.replace(_PLACEHOLDER, word)


@dataclass(frozen=True)
class Templates:
    """The content of `encoder.toml`. `docs/encoders.md` describes the keys."""

    word_templates: list[str]
    passages: list[str]
    gendered_queries: list[list[str]]

    @classmethod
    def load(cls, language: Language) -> "Templates":
        """Read and validate the templates of `language`."""
        settings, path = language.read_toml(_FILE_NAME), language.path(_FILE_NAME)
        if settings.get("version") != _FORMAT_VERSION:
            raise InputError(f"{path}: version must be {_FORMAT_VERSION}")
        for key in ("words", "passages"):
            templates = settings.get(key)
            if not (templates and all(isinstance(t, str) and _PLACEHOLDER in t for t in templates)):
                raise InputError(f"{path}: {key} must list templates that contain {_PLACEHOLDER}")
        queries = settings.get("gendered_queries")
        if not (queries and all(isinstance(pair, list) and len(pair) == 2 for pair in queries)):
            raise InputError(f"{path}: gendered_queries must list [male, female] pairs")
        return cls(settings["words"], settings["passages"], queries)

    def embed_words(self, encode: EncodeFunction, words: Sequence[str]) -> Matrix:
        """Return unit embeddings with the shape (word, template, dimension)."""
        texts = [fill_template(text, word) for word in words for text in self.word_templates]
        return normalize_rows(encode(texts)).reshape(len(words), len(self.word_templates), -1)
