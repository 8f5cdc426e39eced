"""Unsupervised word features from a raw corpus: counts, capitalization and neighbour vectors."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from corpuskit.text.language import Language

_TOKEN_PATTERN = r"\w+(?:'\w+)?|[^\w\s]"
_CONTEXT_WORD_COUNT = 300
_CONTEXT_CLASS_COUNT = 700
_DIMENSION = 64
_MIN_COUNT = 2


@dataclass(frozen=True)
class CorpusStatistics:
    """Statistics of each lowercase word, in order of decreasing count.

    Attributes:
        indices: The row of each word in the arrays.
        counts: Columns: all occurrences; then, not at the start of a sentence, those in lower case
            and those with a capital.
        vectors: The principal components of the distribution of left and right neighbours.
    """

    indices: dict[str, int]
    counts: np.ndarray
    vectors: np.ndarray

    def get_count(self, word: str) -> int:
        """Return the number of occurrences of the lowercase `word`, or 0 if it is too rare."""
        return int(self.counts[self.indices[word], 0]) if word in self.indices else 0


def compute_statistics(text: str, language: Language) -> CorpusStatistics:
    """Count the words of `text` and their neighbours."""
    lines = pl.Series(text.replace("’", "'").splitlines())
    tokens = lines.str.extract_all(_TOKEN_PATTERN).explode().drop_nulls()
    form_counts = tokens.rename("form").value_counts().sort("count", "form", descending=True)
    forms = form_counts["form"].to_list()
    form_ids = tokens.cast(pl.Enum(forms)).to_physical().to_numpy()
    form_words = [language.lower(form) for form in forms]
    words, word_of_form = _rank_values(form_words, form_counts["count"])
    word_ids = word_of_form[form_ids]

    is_capitalized = np.array([form[0].isupper() for form in forms])
    is_boundary = np.array([form in '.!?:"“(' for form in forms])
    is_medial = ~np.roll(is_boundary[form_ids], 1)
    selections = (slice(None), *(is_medial & (is_capitalized[form_ids] == c) for c in (0, 1)))
    counts = np.stack([np.bincount(word_ids[s], minlength=len(words)) for s in selections], 1)

    classes = [
        word if rank < _CONTEXT_WORD_COUNT else "Xx" if capitalized else f"-{word[-2:]}"
        for word, rank, capitalized in zip(form_words, word_of_form, is_capitalized, strict=True)
    ]
    class_of_form = np.minimum(_rank_values(classes, form_counts["count"])[1], _CONTEXT_CLASS_COUNT)
    word_count = int((counts[:, 0] >= _MIN_COUNT).sum())
    shape = (len(words), _CONTEXT_CLASS_COUNT + 1)
    ones, class_ids = np.ones(len(word_ids), np.float32), class_of_form[form_ids]
    neighbours = sparse.hstack(
        [sparse.csr_array((ones, (word_ids, np.roll(class_ids, k))), shape) for k in (1, -1)], "csr"
    )[:word_count]
    # The square root of a distribution turns Hellinger distance into Euclidean distance.
    neighbours = sparse.csr_array(neighbours / counts[:word_count, :1]).sqrt().astype(np.float32)
    frequent = neighbours[:20_000].toarray()
    axes = np.linalg.eigh(np.cov(frequent.T, dtype=np.float32))[1][:, -_DIMENSION:]
    vectors = neighbours @ axes - frequent.mean(0) @ axes
    vectors /= vectors[:20_000].std(0) ** 0.5 * vectors[:20_000].std() ** 0.5
    indices = {word: index for index, word in enumerate(words[:word_count])}
    return CorpusStatistics(indices, counts[:word_count], vectors.astype(np.float32))


def _rank_values(values: list[str], weights: pl.Series) -> tuple[list[str], np.ndarray]:
    """Return the distinct values by decreasing total weight, and the rank of each input value."""
    frame = pl.DataFrame({"value": values, "weight": weights})
    ranked = frame.group_by("value").sum().sort("weight", "value", descending=True)["value"]
    ranks = frame["value"].cast(pl.Enum(ranked)).to_physical().to_numpy()
    return ranked.to_list(), ranks.astype(np.int32)
