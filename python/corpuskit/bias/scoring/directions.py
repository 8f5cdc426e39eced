"""Bias directions and subspaces (Dev and Phillips 2019, sections 3 and 4, appendix C)."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from corpuskit.bias.linalg import (
    Floats,
    Rows,
    compute_covariance,
    compute_inverse_norms,
    normalize_rows,
)
from corpuskit.bias.wordlists.definitions import GENDER, Bias
from corpuskit.bias.wordlists.user_lists import BiasLike, load_bias
from corpuskit.bias.wordlists.word_index import MissingWordsError, WordIndex
from corpuskit.errors import emit_warning, validate_integer, validate_option
from corpuskit.runtime.forking import validate_fork_safety
from corpuskit.text.language import LanguageLike
from corpuskit.vectors.files import VectorsLike

if TYPE_CHECKING:
    import polars as pl

DIRECTIONS = ("pairs", "names")
#: The maximum frequency rank of a candidate for the most biased words (Gonen and Goldberg 2019).
FREQUENT_WORD_COUNT = 50_000

_MIN_PAIRS_FOR_OUTLIER_TEST = 6
_MAX_PAIR_CONTRIBUTION = 0.75


class Subspace(NamedTuple):
    """Orthonormal `directions`, positive for the first group, and the `rows` they are fitted to."""

    directions: Floats
    rows: Rows


def resolve_direction_kind(bias: Bias, direction: str | None) -> str:
    """Validate `direction`. The default is `pairs` if the bias has sets, and `names` otherwise."""
    direction = direction or ("pairs" if bias.sets else "names")
    validate_option(
        direction in DIRECTIONS,
        "{0} must be pairs or names, got {value!r}",
        parameters=("direction",),
        values={"value": direction},
    )
    validate_option(
        bool(bias.sets if direction == "pairs" else bias.names),
        "{bias} has no {value}; omit {0}",
        parameters=("direction",),
        values={"bias": bias.name, "value": direction},
    )
    return direction


def find_group_rows(word_index: WordIndex, bias: Bias, direction: str | None) -> list[Rows]:
    """Return the rows of each group's words. For `pairs`, the arrays are aligned by index."""
    if resolve_direction_kind(bias, direction) == "pairs":
        return list(word_index.resolve_sets(bias.sets, f"pairs of {bias.name}").T)
    return [
        word_index.resolve_words(names, f"{group} names of {bias.name}")
        for group, names in zip(bias.groups, bias.names, strict=True)
    ]


def select_direction_rows(
    word_index: WordIndex, bias: Bias, direction: str | None, *, normalize: bool = False
) -> list[Rows]:
    """Return `find_group_rows` without the pairs that dominate the top singular vector.

    A polysemous word can cause this: in a small corpus, *gal* means gallon.
    """
    rows = find_group_rows(word_index, bias, direction)
    paired = resolve_direction_kind(bias, direction) == "pairs" and len(rows) == 2
    while paired and len(rows[0]) >= _MIN_PAIRS_FOR_OUTLIER_TEST:
        first_vectors, second_vectors = map(
            word_index.get_unit_vectors if normalize else word_index.get_raw_vectors, rows
        )
        left_vectors, singular_values, _ = np.linalg.svd(
            first_vectors - second_vectors, full_matrices=False
        )
        dominant_index = int(np.abs(left_vectors[:, 0]).argmax())
        if not singular_values[0] or left_vectors[dominant_index, 0] ** 2 <= _MAX_PAIR_CONTRIBUTION:
            break
        pair = "/".join(word_index.get_words(group[dominant_index] for group in rows))
        emit_warning(f"the pair {pair} dominates the direction, so it is excluded")
        rows = [np.delete(group, dominant_index) for group in rows]
    return rows


def compute_top_directions(
    groups: list[Floats], components: int | None = None, *, paired: bool
) -> Floats:
    """Return the top right singular vectors of the sets' offsets from their means.

    A pair's offsets are plus and minus half its difference. Unless `paired`, the group means form
    a single set. `components` defaults to the number of groups minus 1.
    """
    if not paired:
        groups = [group.mean(axis=0, keepdims=True) for group in groups]
    offsets = np.stack(groups) - np.mean(groups, axis=0)
    _, singular_values, right_vectors = np.linalg.svd(
        offsets.reshape(-1, offsets.shape[2]), full_matrices=False
    )
    rank = int(np.sum(singular_values > 1e-6 * np.abs(groups[0]).max()))
    if not rank:
        raise MissingWordsError(
            "the groups' vectors do not differ, so the direction is undefined; "
            "if the vectors are debiased, use the other value of {0}",
            parameters=("direction",),
        )
    components = min(len(groups) - 1, rank) if components is None else components
    validate_option(
        1 <= components <= rank,
        "{0} must be 1 to {rank} for these words and vectors, got {value}",
        parameters=("components",),
        values={"rank": rank, "value": components},
    )
    validate_integer("components", components, minimum=1)
    components_matrix = right_vectors[:components]
    oriented_directions: Floats = (
        components_matrix
        * np.where(components_matrix @ offsets[0].mean(axis=0) < 0, -1, 1)[:, None]
    )
    return oriented_directions


def find_subspace(
    word_index: WordIndex,
    bias: Bias,
    direction: str | None = None,
    components: int | None = None,
    *,
    normalize: bool = False,
) -> Subspace:
    """Compute the subspace of `bias` from raw vectors, or from unit vectors if `normalize`."""
    rows = select_direction_rows(word_index, bias, direction, normalize=normalize)
    groups = [
        word_index.get_unit_vectors(group) if normalize else word_index.get_raw_vectors(group)
        for group in rows
    ]
    paired = resolve_direction_kind(bias, direction) == "pairs"
    return Subspace(compute_top_directions(groups, components, paired=paired), np.concatenate(rows))


def bias_subspace(
    vectors: VectorsLike,
    *,
    components: int | None = None,
    direction: str | None = None,
    bias: BiasLike = GENDER,
    lang: LanguageLike | None = None,
) -> Floats:
    """Return orthonormal rows that span a bias, in descending order of singular value.

    Args:
        vectors: The vectors, or a path to them.
        components: The number of directions; by default the number of groups minus 1.
        direction: `pairs` (the default, if the bias has any) or `names`.
        bias: `gender`, another built-in name, a file, a `Bias`, or a list of pairs.
        lang: The language of the built-in lists; by default that of the vectors.
    """
    word_index = WordIndex.open(vectors, lang, bias=bias)
    subspace = find_subspace(
        word_index, load_bias(bias, word_index.get_language), direction, components
    )
    word_index.warn_missing_words()
    return subspace.directions


def bias_direction(
    vectors: VectorsLike,
    *,
    direction: str | None = None,
    bias: BiasLike = GENDER,
    lang: LanguageLike | None = None,
) -> Floats:
    """Return the unit vector of the largest group difference. The first group is positive."""
    subspace = bias_subspace(vectors, components=1, direction=direction, bias=bias, lang=lang)
    top_direction: Floats = subspace[0]
    return top_direction


class Ranking(NamedTuple):
    """The frequent non-definitional words, in ascending cosine with the bias direction."""

    rows: Rows
    cosines: Floats

    def select_extremes(self, count: int, skip: int = 0) -> Rows:
        """Return two arrays of rows: each group's `count` most biased words after the top `skip`.

        For a small vocabulary, both are scaled down proportionally so that the arrays are disjoint.
        """
        scale = min(1, len(self.rows) / 10_000)
        count, skip = int(count * scale), int(skip * scale)
        if count < 10:
            raise MissingWordsError(
                f"{len(self.rows)} words are too few to pick the most biased ones from; "
                "use a larger vocabulary"
            )
        return np.stack([self.rows[::-1][skip : skip + count], self.rows[skip : skip + count]])


def rank_words(word_index: WordIndex, bias: Bias, direction: str | None = None) -> Ranking:
    """Rank the frequent words by their cosine with the bias direction."""
    if len(bias.groups) != 2:
        raise MissingWordsError(
            f"ranking requires two groups, and {bias.name} has more; use the method hard or project"
        )
    subspace = find_subspace(word_index, bias, direction)
    frequent_vectors = word_index.get_frequent_vectors(FREQUENT_WORD_COUNT)
    inverse_norms = compute_inverse_norms(frequent_vectors)
    top_direction = subspace.directions[0].astype(frequent_vectors.dtype)
    cosines = frequent_vectors @ top_direction * inverse_norms
    rows = np.flatnonzero(inverse_norms)
    rows = rows[~np.isin(rows, [*word_index.find_rows(bias.definitional), *subspace.rows])]
    rows = rows[np.argsort(cosines[rows], kind="stable")]
    return Ranking(rows, cosines[rows])


def bias_spectrum(
    vectors: VectorsLike,
    *,
    bias: BiasLike = GENDER,
    draws: int = 100,
    seed: int = 0,
    lang: LanguageLike | None = None,
) -> "pl.DataFrame":
    """Return singular values as proportions of their sum, as `baseline component share`.

    `pairs` and `names` are those of the stacked differences (Figures 3 and 4). The others are of
    the whole vocabulary projected onto stacked unit differences (Figure 10): `projected pairs`, and
    the means over `draws` of `one random word`, `two random words` and `random directions`.
    """
    import polars as pl

    sample_count = draws
    validate_integer("draws", sample_count, minimum=1)
    validate_integer("seed", seed, minimum=0)
    validate_fork_safety()
    word_index = WordIndex.open(vectors, lang, bias=bias)
    definition = load_bias(bias, word_index.get_language)
    rng = np.random.default_rng(seed)
    matrix = word_index.get_frequent_vectors(100_000)
    first_rows, second_rows = find_group_rows(word_index, definition, None)[:2]
    pair_count = min(len(first_rows), len(second_rows))
    differences = word_index.get_raw_vectors(first_rows[:pair_count]) - word_index.get_raw_vectors(
        second_rows[:pair_count]
    )
    spectra = {
        resolve_direction_kind(definition, None): np.linalg.svd(differences, compute_uv=False)
    }
    if definition.sets and definition.names:
        name_rows = [word_index.find_rows(words) for words in definition.names[:2]]
        if name_count := min(map(len, name_rows)):
            first_names, second_names = (
                word_index.get_raw_vectors(rng.permutation(rows)[:name_count]) for rows in name_rows
            )
            spectra["names"] = np.linalg.svd(first_names - second_names, compute_uv=False)
    word_index.warn_missing_words()

    mean = matrix.mean(axis=0, dtype=np.float64)
    moments = compute_covariance(matrix) + np.outer(mean, mean)
    random_vectors = matrix[rng.integers(len(matrix), size=(3, sample_count, pair_count))]
    list_rows = rng.choice(np.concatenate([first_rows, second_rows]), (sample_count, pair_count))
    list_vectors = word_index.get_raw_vectors(list_rows)
    for baseline_name, spans in {
        "projected pairs": differences[None],
        "one random word": list_vectors - random_vectors[0],
        "two random words": random_vectors[1] - random_vectors[2],
        "random directions": rng.standard_normal(random_vectors[0].shape),
    }.items():
        eigenvalues = np.linalg.eigvalsh(
            normalize_rows(spans) @ moments @ normalize_rows(spans).swapaxes(1, 2)
        )
        spectra[baseline_name] = np.sqrt(np.maximum(eigenvalues[:, ::-1], 0)).mean(axis=0)
    return pl.DataFrame(
        [
            (baseline_name, component, float(proportion))
            for baseline_name, singular_values in spectra.items()
            for component, proportion in enumerate(singular_values / singular_values.sum(), 1)
        ],
        schema=["baseline", "component", "share"],
        orient="row",
    )
