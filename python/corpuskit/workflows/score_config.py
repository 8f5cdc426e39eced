"""The configuration of `gender_score`, apart from counting."""

import os
from dataclasses import dataclass
from typing import Literal, Self

import polars as pl

from corpuskit.analysis.groups import GROUPINGS
from corpuskit.association.config import DEFAULT_FDR
from corpuskit.bias.scoring.summary import WEIGHTS
from corpuskit.errors import OptionError, validate_integer
from corpuskit.storage.paths import StrPath
from corpuskit.storage.serialization import JsonObject
from corpuskit.vectors.files import VectorsLike


@dataclass(frozen=True, kw_only=True)
class ScoringConfig:
    """Which rows and which table to return. `gender_score` documents the fields."""

    vectors: VectorsLike | Literal[False] | None = None
    tags: pl.DataFrame | StrPath | Literal[False] | None = None
    model: StrPath | None = None
    words: tuple[str, ...] | None = None
    professions: bool = False
    min_count: int | None = None
    fdr: float = DEFAULT_FDR
    by: str | None = None
    weight: str = "words"
    top: int | None = None

    def __post_init__(self) -> None:
        """Validate the fields and their combinations."""
        for name, value in (("min_count", self.min_count), ("top", self.top)):
            if value is not None:
                validate_integer(name, value, minimum=1)
        for name, choice, choices in (
            ("by", self.by or "pos", GROUPINGS),
            ("weight", self.weight, WEIGHTS),
        ):
            if choice not in choices:
                values = {"choices": ", ".join(choices), "value": choice}
                raise OptionError(
                    "{0} must be one of {choices}, got {value!r}", parameters=(name,), values=values
                )
        if not 0 < self.fdr < 1:
            raise OptionError(
                "{0} must be greater than 0 and less than 1, got {value}",
                parameters=("fdr",),
                values={"value": self.fdr},
            )
        conflicts = [
            (self.words == (), "{0} must contain at least one word", ("words",)),
            (
                self.words and self.professions,
                "{0} cannot be combined with {1}",
                ("words", "professions"),
            ),
            (
                self.top and self.by not in (None, "pos"),
                "{0} requires word rows or {1} pos",
                ("top", "by"),
            ),
            (
                self.weight != "words" and (self.top or not self.by),
                "{0} requires {1}, without {2}",
                ("weight", "by", "top"),
            ),
            (
                self.tags is False and self.by in ("pos", "lemma", "suffix"),
                "a table by part of speech, lemma or suffix requires tagging, which is disabled",
                (),
            ),
            (
                self.tags is not None and self.model,
                "{0} has no effect when tags are supplied or disabled",
                ("model",),
            ),
        ]
        for is_invalid, template, parameters in conflicts:
            if is_invalid:
                raise OptionError(template, parameters=parameters)

    def serialize(self) -> JsonObject:
        """Return the fields as they are stored in shard metadata."""
        return {
            "vectors": _serialize_path("vectors", self.vectors),
            "tags": _serialize_path("tags", self.tags),
            "model": _serialize_path("model", self.model),
            "words": self.words and list(self.words),
            "professions": self.professions,
            "min_count": self.min_count and int(self.min_count),
            "fdr": float(self.fdr),
            "by": self.by,
            "weight": self.weight,
            "top": self.top and int(self.top),
        }

    @classmethod
    def deserialize(cls, stored: JsonObject) -> Self:
        """Invert `serialize`."""
        return cls(
            vectors=stored["vectors"],
            tags=stored["tags"],
            model=stored["model"],
            words=stored["words"] and tuple(stored["words"]),
            professions=stored["professions"],
            min_count=stored["min_count"],
            fdr=stored["fdr"],
            by=stored["by"],
            weight=stored["weight"],
            top=stored["top"],
        )


def _serialize_path(name: str, value: object) -> str | Literal[False] | None:
    """Return an existing path as an absolute path, so that `merge` finds it from any directory."""
    if value is None or value is False:
        return value
    if not isinstance(value, str | os.PathLike):
        raise OptionError("with {0}, {1} must be a path", parameters=("shard", name))
    return os.path.abspath(value) if os.path.exists(value) else os.fspath(value)
