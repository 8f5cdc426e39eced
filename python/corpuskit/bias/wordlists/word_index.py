"""Maps the words of a list to vector rows, and records the missing words."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from corpuskit.bias.linalg import Floats, Rows, normalize_rows
from corpuskit.bias.wordlists.definitions import Words, format_word_list
from corpuskit.bias.wordlists.user_lists import BiasLike
from corpuskit.bias.wordlists.vocabulary import attach_vocabulary
from corpuskit.errors import InputError, emit_warning
from corpuskit.text.language import Language, LanguageLike
from corpuskit.vectors.files import VectorsLike, load_vectors
from corpuskit.vectors.frequency import has_counts, is_frequency_order_plausible, sort_rows_by_count
from corpuskit.vectors.search import find_zero_rows
from corpuskit.vectors.table import Vectors

_NO_VOCABULARY = "this floret table has no vocabulary; set {0}, to use the language's word lists"


class MissingWordsError(InputError):
    """Too few list words are usable for a result. `missing` contains the out-of-vocabulary ones."""

    def __init__(
        self,
        message: str,
        missing: Words = (),
        *,
        parameters: tuple[str, ...] = (),
        values: Mapping[str, object] | None = None,
    ) -> None:
        super().__init__(message, parameters=parameters, values=values)
        self.missing = missing


@dataclass
class WordIndex:
    """Resolves word lists to rows of `vectors`, and records `missing_words` and `used_rows`.

    The index owns `vectors`, and stores the detected language in them. `source_rows` maps each of
    their rows to a row of the argument of `open`, and is `None` if the two are identical.
    """

    vectors: Vectors
    missing_words: list[str] = field(default_factory=list)
    used_rows: set[int] = field(default_factory=set)
    source_rows: Rows | None = None

    @classmethod
    def open(
        cls,
        vectors: VectorsLike,
        lang: LanguageLike | None = None,
        *word_lists: object,
        bias: BiasLike | None = None,
    ) -> "WordIndex":
        """Load `vectors` or copy them shallowly, sort them by count and drop the rows of zeros.

        A floret table without words gets those of the language, `word_lists` and `bias`.
        """
        loaded_vectors = attach_vocabulary(load_vectors(vectors), lang, *word_lists, bias=bias)
        if loaded_vectors is vectors:
            loaded_vectors.validate_finite()
        rows = sort_rows_by_count(loaded_vectors)
        rows = rows[~np.isin(rows, find_zero_rows(loaded_vectors.matrix))]
        if len(loaded_vectors) and not len(rows):
            raise InputError("every row of the vectors is all zeros")
        if np.array_equal(rows, np.arange(len(loaded_vectors))):
            loaded_vectors.index  # noqa: B018 (cached before the copy, so that later calls share it)
            return cls(loaded_vectors.copy(lang=lang))
        return cls(loaded_vectors.select_rows(rows).copy(lang=lang), source_rows=rows)

    def validate_frequency_order(self, row_limit: int = 0) -> None:
        """Raise unless a row's index is its frequency rank, or there are at most `row_limit`."""
        vectors = self.vectors
        if len(vectors) <= row_limit or has_counts(vectors):
            return
        if not is_frequency_order_plausible(vectors):
            raise MissingWordsError(
                "this result depends on word frequencies, but the vectors have no counts and their "
                "rows are not in frequency order; add counts with `corpuskit convert` or "
                "`Vectors(..., counts=...)`"
            )

    def get_frequent_vectors(self, row_limit: int) -> Floats:
        """Return the vectors of the `row_limit` most frequent words."""
        self.validate_frequency_order(row_limit)
        return self.vectors.matrix[:row_limit]

    def copy_without_missing_words(self) -> "WordIndex":
        """Return an index of the same vectors, with no missing words or used rows recorded."""
        return WordIndex(self.vectors)

    def get_language(self) -> Language:
        """Return the requested, stored or detected language."""
        if not self.vectors.words:
            raise InputError(_NO_VOCABULARY, parameters=("lang",))
        language = self.vectors.get_language()
        self.vectors.lang = language.spec
        return language

    def find_row(self, word: str) -> int | None:
        """Return the row of `word`, or `None` if it is out of vocabulary."""
        return self.vectors.find_row(word)

    def find_rows(self, words: Iterable[str]) -> Rows:
        """Return the distinct rows of `words`. Missing words are skipped and not recorded."""
        rows = dict.fromkeys(map(self.find_row, words))
        return np.array([row for row in rows if row is not None], np.intp)

    def resolve_sets(self, sets: Sequence[Words], label: str, *, min_fraction: float = 0.5) -> Rows:
        """Return the rows of each complete set. `min_fraction` of `sets` must be complete."""
        if not self.vectors.words:
            raise InputError(_NO_VOCABULARY, parameters=("lang",))
        set_rows = [tuple(map(self.find_row, words)) for words in sets]
        missing_words = [
            word
            for words, rows in zip(sets, set_rows, strict=True)
            for word, row in zip(words, rows, strict=True)
            if row is None
        ]
        missing_words = list(dict.fromkeys(missing_words))
        self.missing_words = list(dict.fromkeys([*self.missing_words, *missing_words]))
        complete_sets = [rows for rows in set_rows if None not in rows]
        required_count = max(1, math.ceil(min_fraction * len(sets) - 1e-9))
        if len(complete_sets) < required_count:
            raise MissingWordsError(
                f"the vectors have {len(complete_sets)} of the {len(sets)} {label}, and "
                f"{required_count} are needed; they lack {format_word_list(missing_words)}; "
                "use other words or a larger vocabulary",
                missing_words,
            )
        distinct_set_rows = np.array(list(dict.fromkeys(complete_sets)), np.intp)
        self.used_rows.update(distinct_set_rows.ravel().tolist())
        return distinct_set_rows

    def resolve_words(self, words: Words, label: str, *, min_fraction: float = 0.5) -> Rows:
        """Return the rows of `words`. At least `min_fraction` of them must be in the vocabulary."""
        return self.resolve_sets([[word] for word in words], label, min_fraction=min_fraction)[:, 0]

    def get_raw_vectors(self, rows: Rows) -> Floats:
        """Return the vectors at `rows` as float64."""
        return self.vectors.matrix[rows].astype(np.float64)

    def get_unit_vectors(self, rows: Rows) -> Floats:
        """Return the vectors at `rows`, scaled to unit norm."""
        return normalize_rows(self.get_raw_vectors(rows))

    def get_words(self, rows: Iterable[int]) -> list[str]:
        """Return the words at `rows`."""
        return [self.vectors.words[row] for row in rows]

    def warn_missing_words(self) -> None:
        """Emit a warning that lists the missing words, if any."""
        if self.missing_words:
            emit_warning(
                f"not in the vocabulary, so skipped: {format_word_list(self.missing_words)}"
            )
