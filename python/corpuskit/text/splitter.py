"""Splits in-memory texts into sentences."""

from collections.abc import Iterable
from functools import partial
from typing import Any, overload

from corpuskit import _core
from corpuskit.text.column_types import ColumnT, is_column
from corpuskit.text.language import LanguageLike, load_language


class Splitter:
    """Splits texts into sentences. Only the whitespace between sentences is dropped.

    >>> Splitter("tr")("Okul 3. katta. Ders başladı.")
    ['Okul 3. katta.', 'Ders başladı.']
    """

    def __init__(self, lang: LanguageLike) -> None:
        self.language = load_language(lang)
        self.core = _core.Splitter(self.language.core)

    def __repr__(self) -> str:
        """Return the equivalent constructor call."""
        return f"Splitter({self.language.spec!r})"

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle as a constructor call."""
        return Splitter, (self.language,)

    @overload
    def __call__(self, text: str) -> list[str]: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, text: ColumnT) -> ColumnT: ...
    @overload
    def __call__(self, text: Iterable[str | None]) -> list[list[str]]: ...
    def __call__(self, text: Any) -> Any:
        """Return the sentences of a text, or of each text in a list.

        A Polars or pandas series or an Arrow array yields a column of lists; null stays null.
        """
        if isinstance(text, str):
            return self.core.split_sentences(text)
        if is_column(text):
            from corpuskit.text.columns import map_to_lists

            return map_to_lists(text, partial(_core.split_column, self.core))
        return [self.core.split_sentences(item or "") for item in text]
