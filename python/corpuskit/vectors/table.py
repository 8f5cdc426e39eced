"""`Vectors`: a vocabulary and its embedding matrix."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from corpuskit.errors import InputError, OptionError, validate_integer
from corpuskit.runtime.forking import validate_fork_safety
from corpuskit.storage.paths import StrPath
from corpuskit.text.language import (
    Language,
    LanguageLike,
    detect_language,
    list_built_in_languages,
    load_language,
)
from corpuskit.vectors.data import VectorData
from corpuskit.vectors.limits import DEFAULT_NEIGHBOUR_COUNT
from corpuskit.vectors.saving import save_vectors
from corpuskit.vectors.search import normalize_rows, search_rows
from corpuskit.vectors.subwords import Matrix, Subwords

if TYPE_CHECKING:
    import polars as pl

_DETECTION_WORD_COUNT = 200

Words = str | Sequence[str]


@cache
def _get_casing_languages(lang: str | None) -> list[Language]:
    """Return the languages whose casing rules apply to lookups."""
    return [load_language(code) for code in ([lang] if lang else list_built_in_languages())]


class Vectors(VectorData):
    """A vocabulary and its embedding matrix. Treat it as read-only.

    Attributes:
        words: The vocabulary.
        matrix: A finite float32 row for each word. A row of zeros is a placeholder, and the bias
            functions treat its word as missing.
        lang: The language code or directory, if known.
        counts: Each word's count in the training corpus, if known. Without counts, the rows must
            be in order of descending frequency.
        settings: The training parameters and later transformations.
        subwords: The n-gram table of floret and fastText vectors; `None` for a word table.
    """

    def __init__(
        self,
        words: Iterable[str],
        matrix: ArrayLike,
        *,
        lang: LanguageLike | None = None,
        counts: ArrayLike | None = None,
        settings: Mapping[str, Any] | None = None,
        subwords: Subwords | None = None,
    ) -> None:
        super().__init__(
            words.tolist() if isinstance(words, np.ndarray) else list(words),
            np.ascontiguousarray(matrix, np.float32),
            None if lang is None else load_language(lang).spec,
            None if counts is None else np.asarray(counts, np.int64),
            dict(settings or {}),
            subwords,
        )
        row_count, shape = len(self.words), self.matrix.shape
        if len(shape) != 2 or shape[0] != row_count:
            raise InputError(f"matrix must have {row_count} rows, one per word, got shape {shape}")
        if self.counts is not None and self.counts.shape != (row_count,):
            raise InputError(f"expected {row_count} counts, one per word, got {self.counts.size}")
        self.validate_finite()

    def __contains__(self, word: str) -> bool:
        """Return whether `word` is in the vocabulary, without case folding."""
        return word in self.index

    def __getitem__(self, word: str) -> Matrix:
        """Return the vector of one word; see `embed`."""
        vector: Matrix = self.embed([word])[0]
        return vector

    def __repr__(self) -> str:
        """Return the size, the bucket count and the language."""
        kind = "" if self.subwords is None else f", {len(self.subwords.table):,} n-gram buckets"
        lang = "" if self.lang is None else f", lang {self.lang}"
        return f"<Vectors: {len(self):,} words, {self.dim} dimensions{kind}{lang}>"

    @cached_property
    def index(self) -> dict[str, int]:
        """The row index of each word."""
        return dict(zip(reversed(self.words), range(len(self) - 1, -1, -1), strict=True))

    @cached_property
    def unit(self) -> Matrix:
        """The L2-normalized matrix. Zero rows remain zero."""
        return normalize_rows(self.matrix)

    def get_language(self, lang: LanguageLike | None = None) -> Language:
        """Return `lang`, else the stored language, else the one detected from the first words."""
        return load_language(
            lang or self.lang or detect_language(self.words[:_DETECTION_WORD_COUNT])
        )

    def copy(self, *, lang: LanguageLike | None = None) -> "Vectors":
        """Return a shallow copy that shares the arrays, with the language `lang` if set."""
        result = copy(self)
        if lang is not None:
            result.lang = load_language(lang).spec
        return result

    def select_rows(self, rows: NDArray[np.intp]) -> "Vectors":
        """Return the words at `rows`, in that order. Per-word n-gram rows are dropped."""
        return Vectors(
            [self.words[row] for row in rows.tolist()],
            self.matrix[rows],
            lang=self.lang,
            counts=None if self.counts is None else self.counts[rows],
            settings=self.settings,
            subwords=self.subwords and replace(self.subwords, word_rows=None, output_layer=None),
        )

    def find_row(self, word: str) -> int | None:
        """Return the row index of `word`, else of its lowercase form, else its capitalized form.

        Return `None` for an out-of-vocabulary word, even if it has an n-gram vector.
        """
        if word in self.index:
            return self.index[word]
        for language in _get_casing_languages(self.lang):
            lowercase = language.lower(word)
            for form in (lowercase, language.capitalize(lowercase)):
                if form in self.index:
                    return self.index[form]
        return None

    def embed(self, words: Words) -> Matrix:
        """Return a matrix with one row per word.

        floret and fastText vectors compute an unseen word from its n-grams, without case folding.
        A word table also tries other casings, and raises `InputError` if none is present.
        """
        words = [words] if isinstance(words, str) else list(words)
        rows = list(map(self.find_row if self.subwords is None else self.index.get, words))
        unseen_words = [word for word, row in zip(words, rows, strict=True) if row is None]
        is_seen = np.array([row is not None for row in rows], bool)
        result = np.empty((len(words), self.dim), np.float32)
        result[is_seen] = self.matrix[[row for row in rows if row is not None]]
        if unseen_words:
            if self.subwords is None:
                names = ", ".join(map(repr, unseen_words[:10]))
                raise InputError(f"not in the vectors: {names}; check the spelling")
            result[~is_seen] = self.subwords.embed(
                [word.encode(errors="replace") for word in unseen_words]
            )
        return result

    def replace_matrix(self, matrix: ArrayLike) -> "Vectors":
        """Return a word table with `matrix` and the same words, language, counts and settings."""
        return Vectors(
            self.words, matrix, lang=self.lang, counts=self.counts, settings=self.settings
        )

    def map_affine(self, function: Callable[[Matrix], ArrayLike]) -> "Vectors":
        """Apply `function`, an affine map of rows, to the words and to any n-gram table."""

        def transform_rows(rows: Matrix) -> Matrix:
            return np.ascontiguousarray(
                function(np.require(rows, requirements=["A", "E"])), np.float32
            )

        result = self.replace_matrix(transform_rows(self.matrix))
        if self.subwords is not None:
            result.subwords = self.subwords.map_affine(transform_rows)
        return result

    def nearest(self, words: Words, *, top: int = DEFAULT_NEIGHBOUR_COUNT) -> "pl.DataFrame":
        """Return the `top` words by cosine as `word similarity`; a list adds a `query` column."""
        return self._search_neighbours([words], (1,), top)

    def analogy(
        self, a: Words, b: Words, c: Words, *, top: int = DEFAULT_NEIGHBOUR_COUNT
    ) -> "pl.DataFrame":
        """Solve a : b :: c : ? by 3CosAdd (Mikolov et al. 2013); the columns are `nearest`'s."""
        return self._search_neighbours([a, b, c], (-1, 1, 1), top)

    def solve_analogies(
        self, questions: ArrayLike, *, top: int = 1, limit: int | None = None
    ) -> NDArray[np.intp]:
        """Return the `top` row indices for each analogy, a triple of row indices (a, b, c).

        The three query rows are excluded. `limit` restricts the search to the first rows.
        """
        rows = np.asarray(questions, np.intp).reshape(-1, 3)
        a, b, c = (self.unit[column] for column in rows.T)
        return search_rows(self.unit[:limit], b - a + c, rows, top)[0]

    def _search_neighbours(
        self, terms: list[Words], signs: tuple[int, ...], top: int
    ) -> "pl.DataFrame":
        import polars as pl

        validate_integer("top", top, minimum=1)
        validate_fork_safety()
        if not self.words:
            raise InputError(
                "this floret table has no words to search; use a model with a vocabulary"
            )
        columns = [[term] if isinstance(term, str) else list(term) for term in terms]
        if len(set(map(len, columns))) > 1:
            raise OptionError("a, b and c must be three words, or three lists of equal length")
        term_rows = [[self.find_row(word) for word in words] for words in columns]
        queries = np.zeros((len(columns[0]), self.dim), np.float32)
        for sign, words, rows in zip(signs, columns, term_rows, strict=True):
            pairs = zip(words, rows, strict=True)
            keys = [word if row is None else self.words[row] for word, row in pairs]
            embeddings = self.embed(keys)
            if not (is_nonzero := embeddings.any(axis=1)).all():
                word = keys[is_nonzero.argmin()]
                raise InputError(f"not in the vectors: {word!r}, whose row is all zeros")
            queries += sign * normalize_rows(embeddings)
        excluded_rows = [[-1 if row is None else row for row in rows] for rows in term_rows]
        top_rows, cosines = search_rows(self.unit, queries, np.array(excluded_rows, np.intp).T, top)
        labels = map(" ".join, zip(*columns, strict=True))
        frame = pl.DataFrame(
            {
                "query": [label for label in labels for _ in top_rows[0]],
                "word": [self.words[row] for row in top_rows.ravel().tolist()],
                "similarity": cosines.ravel(),
            },
            schema={"query": pl.String, "word": pl.String, "similarity": pl.Float64},
        ).filter(pl.col("similarity").is_finite())
        return frame.drop("query") if isinstance(terms[0], str) else frame

    def save(
        self, path: StrPath, *, format: str | None = None, inputs: Iterable[StrPath] = ()
    ) -> None:
        """Write the vectors, with their language, counts and settings in `PATH.meta.json`.

        Args:
            path: Its suffix selects the format: `.vec`, `.txt`, `.w2v`, `.bin`, `.floret` or
                `.npz`, optionally followed by `.gz`.
            format: One of those suffixes without its dot, or `spacy` for a pipeline directory.
            inputs: Files that must not be replaced.
        """
        save_vectors(self, path, format=format, inputs=inputs)

    def to_numpy(self) -> tuple[NDArray[np.str_], Matrix]:
        """Return the words and the matrix as arrays; `Vectors(words, matrix)` is the inverse."""
        return np.array(self.words, np.str_), self.matrix

    def to_gensim(self) -> Any:
        """Convert the word vectors to gensim's `KeyedVectors`."""
        try:
            from gensim.models import KeyedVectors
        except ImportError:
            raise InputError("to_gensim requires gensim; run `pip install gensim`") from None
        keyed_vectors = KeyedVectors(self.dim)
        keyed_vectors.add_vectors(self.words, self.matrix)
        if self.counts is not None:
            keyed_vectors.expandos["count"] = self.counts.copy()
        return keyed_vectors

    @classmethod
    def from_gensim(cls, keyed: Any, *, lang: LanguageLike | None = None) -> "Vectors":
        """Create a word table from gensim's `KeyedVectors`."""
        return cls(map(str, keyed.index_to_key), keyed.vectors, lang=lang)
