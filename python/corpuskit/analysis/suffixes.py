"""Estimates each suffix's effect on a word's gender score (Altinok 2024)."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from corpuskit.analysis.contrasts import Contrast, compare_pairs, find_word_rows, tabulate_contrasts
from corpuskit.association.counts import AssociationCounts
from corpuskit.bias.linalg import Floats
from corpuskit.bias.scoring.scorers import Anchors
from corpuskit.bias.scoring.summary import compute_resampled_scores
from corpuskit.errors import InputError
from corpuskit.storage.serialization import JsonObject
from corpuskit.text.language import Language
from corpuskit.vectors.table import Vectors

#: A suffix with fewer word pairs has no estimate.
MIN_PAIR_COUNT = 10

_FILE_NAME = "suffixes.toml"
_REQUIRED_KEYS = {"group", "name", "meaning", "pos", "forms"}
_OPTIONAL_KEYS = {"base", "derives", "only", "respell"}
_FILE_VERSION = 1
_RESAMPLE_COUNT = 400
#: Shorter stems and their derivations are mostly unrelated words: `ear` and `early`.
_MIN_DERIVATION_STEM_LENGTH = 4
_LABEL_SCHEMA = {**dict.fromkeys(("group", "suffix", "meaning"), pl.String), "pairs": pl.Int64}
_ESTIMATE_COLUMNS = ("change", "low", "high")


@dataclass(frozen=True)
class Suffix:
    """One entry of `suffixes.toml`. `docs/audit.md` describes the keys."""

    group: str
    name: str
    meaning: str
    pos: str
    forms: Sequence[str]
    base: str
    is_derivational: bool
    stem_pattern: str
    spelling_rules: Sequence[Sequence[str]]

    @staticmethod
    def deserialize(entry: JsonObject) -> "Suffix":
        """Parse one `[[suffix]]` table. Raises `ValueError` for a missing or unknown key."""
        if invalid_keys := (entry.keys() - _OPTIONAL_KEYS) ^ _REQUIRED_KEYS:
            raise ValueError(f"a suffix has missing or unknown keys: {sorted(invalid_keys)}")
        return Suffix(
            group=entry["group"],
            name=entry["name"],
            meaning=entry["meaning"],
            pos=entry["pos"],
            forms=entry["forms"],
            base=entry.get("base", ""),
            is_derivational=entry.get("derives", False),
            stem_pattern=entry.get("only", ""),
            spelling_rules=entry.get("respell", ()),
        )


_SuffixPairs = list[tuple[Suffix, list[tuple[str, str]]]]


def compute_suffix_effects(
    scores: pl.DataFrame,
    vectors: Vectors,
    *,
    direction: str | None = None,
    anchors: Anchors | None = None,
) -> pl.DataFrame:
    """Return each suffix's mean score change, as `group suffix meaning pairs change low high`.

    The 95% interval resamples the anchors as well as the word pairs. A suffix shifts all its words
    in the same direction, so resampling only the pairs would make it significant on any axis.
    """
    language = vectors.get_language()
    word_scores = dict(zip(scores["word"], scores["score"], strict=True))
    suffix_pairs = _find_suffix_pairs(scores, language)
    words = list(
        dict.fromkeys(word for _, pairs in suffix_pairs for pair in pairs for word in pair)
    )
    row_indices = {word: row for row, word in enumerate(words)}
    resamples = compute_resampled_scores(
        vectors,
        words,
        direction=direction,
        anchors=anchors,
        resample_count=_RESAMPLE_COUNT,
        lang=language,
    )
    rows = []
    for _, pairs in suffix_pairs:
        estimates: Sequence[float | None] = (None, None, None)
        if len(pairs) >= MIN_PAIR_COUNT:
            bases, forms = (
                [row_indices[word] for word in column] for column in zip(*pairs, strict=True)
            )
            change = float(np.mean([word_scores[form] - word_scores[base] for base, form in pairs]))
            estimates = (change, *_compute_interval(change, resamples[forms] - resamples[bases]))
        rows.append(estimates)
    schema = dict.fromkeys(_ESTIMATE_COLUMNS, pl.Float64)
    return _create_suffix_table(suffix_pairs, pl.DataFrame(rows, schema, orient="row"))


def compute_suffix_contrasts(
    scores: pl.DataFrame, counts: AssociationCounts, language: Language
) -> pl.DataFrame:
    """Return the columns of `compute_suffix_effects`, and `q_value`, for association scores.

    `change` is the log odds ratio of male mentions near the suffixed forms, against their bases. It
    uses only counts, since subword vectors give all forms with one suffix a common component.
    """
    suffix_pairs = _find_suffix_pairs(scores.filter(~pl.col("is_mention")), language)
    contrasts = []
    for _, pairs in suffix_pairs:
        contrast = Contrast()
        if len(pairs) >= MIN_PAIR_COUNT:
            bases, forms = (
                counts.word_sums.select_rows(find_word_rows(counts, pl.Series(words)))
                for words in zip(*pairs, strict=True)
            )
            contrast = compare_pairs(bases, forms)
        contrasts.append(contrast)
    estimates = tabulate_contrasts(contrasts, (*_ESTIMATE_COLUMNS, "q_value"))
    return _create_suffix_table(suffix_pairs, estimates)


def _create_suffix_table(suffix_pairs: _SuffixPairs, estimates: pl.DataFrame) -> pl.DataFrame:
    rows = [(it.group, it.name, it.meaning, len(pairs)) for it, pairs in suffix_pairs]
    examples = [" → ".join(pairs[0]) if pairs else None for _, pairs in suffix_pairs]
    table = pl.DataFrame(rows, _LABEL_SCHEMA, orient="row")
    return table.hstack([*estimates, pl.Series("example", examples, pl.String)])


def _find_suffix_pairs(scores: pl.DataFrame, language: Language) -> _SuffixPairs:
    """Return each suffix with its pairs of a base and a suffixed form, most frequent first."""
    frame = scores.drop_nulls("lemma").sort(
        "count", descending=True, nulls_last=True, maintain_order=True
    )
    lemmas = dict(zip(frame["word"], frame["lemma"], strict=True))
    tags = dict(zip(frame["word"], frame["pos"], strict=True))
    stems = dict(frame.group_by("pos").agg(pl.col("lemma").unique(maintain_order=True)).rows())
    return [
        (suffix, list(_find_word_pairs(suffix, stems.get(suffix.pos, ()), lemmas, tags, language)))
        for suffix in _read_suffixes(language)
    ]


def _compute_interval(change: float, changes: Floats) -> tuple[float, float]:
    """Return the 95% interval. `changes` has a row per pair and a column per anchor resample."""
    indices = np.random.default_rng(0).integers(len(changes), size=changes.shape)
    means = np.take_along_axis(changes, indices, axis=0).mean(axis=0)
    low, high = change + np.percentile(means - np.median(means), [2.5, 97.5])
    return float(low), float(high)


def _read_suffixes(language: Language) -> list[Suffix]:
    settings = language.read_toml(_FILE_NAME)
    if settings.get("version") != _FILE_VERSION:
        raise InputError(f"{language.path(_FILE_NAME)} must start with `version = {_FILE_VERSION}`")
    defaults = {"respell": settings.get("respell", ())}
    try:
        suffixes = [Suffix.deserialize(defaults | entry) for entry in settings.get("suffix", ())]
        for suffix in suffixes:
            for pattern, replacement in [(suffix.stem_pattern, ""), *suffix.spelling_rules]:
                re.sub(pattern, replacement, "")
    except (TypeError, ValueError, re.error) as error:
        raise InputError(f"{language.path(_FILE_NAME)}: {error}") from None
    return suffixes


def _find_word_pairs(
    suffix: Suffix,
    stems: Sequence[str],
    lemmas: Mapping[str, str],
    tags: Mapping[str, str],
    language: Language,
) -> Iterator[tuple[str, str]]:
    """Yield each stem's base form and suffixed form, if both are in the vocabulary.

    The lemma of an inflected form must be its stem, which excludes unrelated homographs.
    """

    def generate_forms(stem: str, templates: Sequence[str]) -> Iterator[str]:
        variants = [re.sub(pattern, text, stem) for pattern, text in suffix.spelling_rules]
        for variant in filter(None, dict.fromkeys([stem, *variants])):
            for template in templates:
                yield from language.inflect_stem(variant, template)

    for stem in stems:
        if not stem.isalpha() or not re.search(suffix.stem_pattern, stem):
            continue
        is_derivable = len(stem) >= _MIN_DERIVATION_STEM_LENGTH and tags.get(stem) == suffix.pos
        if suffix.is_derivational and not is_derivable:
            continue
        bases = generate_forms(stem, [suffix.base]) if suffix.base else [stem]
        base = next((word for word in bases if lemmas.get(word) == stem), None)
        if base is None:
            continue
        for form in generate_forms(stem, suffix.forms):
            if form == base or tags.get(form, "PROPN") == "PROPN":
                continue
            if suffix.is_derivational or (lemmas[form], tags[form]) == (stem, suffix.pos):
                yield base, form
                break
