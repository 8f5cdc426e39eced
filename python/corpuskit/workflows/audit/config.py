"""The options of `audit`. Imports no heavy library, so the CLI can use it."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypedDict

from corpuskit.association.config import MAX_EXAMPLES, AssociationConfig
from corpuskit.errors import OptionError, validate_integer, validate_option
from corpuskit.storage.paths import StrPath
from corpuskit.storage.serialization import JsonObject
from corpuskit.tagging.config import MAX_SEED, TaggingConfig
from corpuskit.training.config import SCORING_SETTINGS, GloveConfig

Trainer = Literal["floret", "glove"]
TRAINERS: tuple[Trainer, ...] = ("floret", "glove")

_MAX_SEED_COUNT = 100


class TrainerKeywords(TypedDict, total=False):
    """The keywords that an audit passes to both `train_floret` and `train_glove`."""

    dim: int
    epochs: int
    window: int
    min_count: int
    seed: int
    flip: float


@dataclass(frozen=True, kw_only=True)
class AuditConfig:
    """The validated options of `audit`, whose docstring describes them."""

    model: StrPath | None = None
    is_tagging_enabled: bool = True
    trainer: Trainer = "floret"
    dim: int | None = None
    epochs: int | None = None
    window: int | None = None
    min_count: int = 5
    max_words: int | None = TaggingConfig.max_words
    flip_probabilities: tuple[float, ...] = ()
    seed_count: int = 1
    seed: int = 0
    similarity_paths: tuple[Path, ...] = ()
    analogy_paths: tuple[Path, ...] = ()
    keep_sentences: bool = False
    group_by: str | None = None
    example_count: int | None = None

    def __post_init__(self) -> None:
        """Validate the fields. Error messages name the public keywords."""
        validate_option(
            self.trainer in TRAINERS,
            "{0} must be floret or glove, got {value!r}",
            parameters=("trainer",),
            values={"value": self.trainer},
        )
        validate_option(
            self.is_tagging_enabled or self.model is None,
            "{0} requires tagging, which {1} disables",
            parameters=("model", "tags"),
        )
        validate_integer("seeds", self.seed_count, minimum=1, maximum=_MAX_SEED_COUNT)
        validate_integer("seed", self.seed, minimum=0, maximum=MAX_SEED)
        if self.example_count is not None:
            validate_integer("examples", self.example_count, minimum=1, maximum=MAX_EXAMPLES)
        # These constructors validate the other fields. Both trainers have the same limits.
        keywords = self.get_trainer_keywords()
        GloveConfig(
            dim=keywords.get("dim", GloveConfig.dim),
            epochs=keywords.get("epochs", GloveConfig.epochs),
            window=keywords.get("window", GloveConfig.window),
            min_count=self.min_count,
        )
        TaggingConfig(max_words=self.max_words)

    def get_trainer_keywords(self) -> TrainerKeywords:
        """Return the training options that override the trainer's defaults."""
        keywords = TrainerKeywords(min_count=self.min_count, seed=self.seed)
        if self.dim is not None:
            keywords["dim"] = self.dim
        if self.epochs is not None:
            keywords["epochs"] = self.epochs
        if self.window is not None:
            keywords["window"] = self.window
        return keywords

    def create_association_config(self) -> AssociationConfig:
        """Return the options of the context count, which needs no text sample."""
        return AssociationConfig(
            min_count=self.min_count, max_vocab=self.max_words or sys.maxsize, sample_size=0
        )

    def serialize_training(self) -> JsonObject:
        """Return the training options, as the cache keys of the manifest store them."""
        defaults = dict(SCORING_SETTINGS) if self.trainer == "floret" else {}
        return {"trainer": self.trainer, **defaults, **self.get_trainer_keywords()}

    def serialize(self, tagger_name: str | None) -> JsonObject:
        """Return the options, as the manifest stores them."""
        return {
            "tagger": tagger_name,
            **self.serialize_training(),
            "top": self.max_words,
            "flip": list(self.flip_probabilities),
            "seeds": self.seed_count,
            "group_by": self.group_by,
            "examples": self.example_count,
            "similarity": list(map(str, self.similarity_paths)),
            "analogies": list(map(str, self.analogy_paths)),
        }


def parse_flip_probabilities(flip: str | float | Iterable[float]) -> tuple[float, ...]:
    """Return the distinct probabilities in `flip`, in increasing order."""
    items = flip.replace(",", " ").split() if isinstance(flip, str) else flip
    error = OptionError(
        "{0} must be probabilities above 0 and at most 1, such as 0.5,0.75,1, got {value}",
        parameters=("flip",),
        values={"value": flip},
    )
    try:
        probabilities = {
            float(item) for item in (items if isinstance(items, Iterable) else [items])
        }
    except ValueError:
        raise error from None
    if not all(0 < probability <= 1 for probability in probabilities):
        raise error
    return tuple(sorted(probabilities))
