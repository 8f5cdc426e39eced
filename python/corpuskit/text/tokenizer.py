"""The tokenizer used for counting, training and tagging."""

from functools import partial
from typing import Any, overload

from corpuskit import _core
from corpuskit.storage.serialization import JsonObject
from corpuskit.text.column_types import ColumnT, is_column
from corpuskit.text.language import LanguageLike, load_language


class Tokenizer:
    """Splits text into words: NFC, lowercased by the language's rules, without punctuation.

    >>> Tokenizer("tr")("İŞÇİ Ankara’da!")
    ['işçi', "ankara'da"]

    Args:
        lang: A language code or directory; optional with `pretokenized`.
        keep_case: Do not convert words to lowercase.
        pretokenized: Split at ASCII whitespace only, and do not normalize words.
    """

    def __init__(
        self, lang: LanguageLike | None, keep_case: bool = False, pretokenized: bool = False
    ) -> None:
        self.language = None if lang is None else load_language(lang)
        self.keep_case, self.pretokenized = keep_case, pretokenized
        self.core = _core.Tokenizer(
            self.language.core if self.language else None, keep_case, pretokenized
        )

    def __repr__(self) -> str:
        """Return the constructor call."""
        lang = self.language and self.language.spec
        return f"Tokenizer({lang!r}, keep_case={self.keep_case}, pretokenized={self.pretokenized})"

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle as a constructor call."""
        return Tokenizer, (self.language, self.keep_case, self.pretokenized)

    @overload
    def __call__(self, text: str) -> list[str]: ...
    @overload
    def __call__(self, text: ColumnT) -> ColumnT: ...
    def __call__(self, text: Any) -> Any:
        """Return the words of `text`.

        A Polars or pandas series or an Arrow array yields a column of lists; null stays null.
        """
        if not isinstance(text, str) and is_column(text):
            from corpuskit.text.columns import map_to_lists

            return map_to_lists(text, partial(_core.tokenize_column, self.core))
        return [word for word, _, _ in self.core.find_word_spans(text)]

    def spans(self, text: str) -> list[tuple[str, int, int]]:
        """Return each word of `text` with its start and end character offsets."""
        return self.core.find_word_spans(text)

    def serialize_settings(self) -> JsonObject:
        """Return the stored settings that determine the tokens."""
        language = self.language.serialize_settings() if self.language else {}
        return {**language, "keep_case": self.keep_case, "pretokenized": self.pretokenized}
