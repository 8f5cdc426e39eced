"""The hyperparameters of both trainers, with their defaults, validation and stored keys."""

import math
from dataclasses import dataclass, fields
from typing import Literal, Self, TypedDict

from corpuskit.errors import validate_integer, validate_option
from corpuskit.storage.serialization import JsonObject
from corpuskit.vectors.limits import MAX_DIM, MAX_HASHES, MAX_NGRAM, MAX_ROWS

MAX_WINDOW = 1000

FloretModel = Literal["cbow", "skipgram"]
FloretEngine = Literal["native", "library"]


def _validate_parameter(parameter: str, value: object, is_valid: bool, expected: str) -> None:
    validate_option(
        is_valid,
        "{0} must be {expected}, got {value!r}",
        parameters=(parameter,),
        values={"expected": expected, "value": value},
    )


def _validate_positive(parameter: str, value: object) -> None:
    is_valid = isinstance(value, int | float) and 0 < value < math.inf
    _validate_parameter(parameter, value, is_valid, "a finite number above 0")


def _validate_range(parameter: str, value: object, maximum: int) -> None:
    is_valid = isinstance(value, int | float) and 0 <= value <= maximum
    _validate_parameter(parameter, value, is_valid, f"a number from 0 to {maximum}")


@dataclass(frozen=True, kw_only=True)
class TrainingConfig:
    """The parameters common to both trainers. Errors name the public keywords."""

    dim: int
    epochs: int
    window: int
    max_vocab: int | None
    min_count: int = 5
    learning_rate: float = 0.05
    keep_case: bool = False
    pretokenized: bool = False
    flip_probability: float = 0.0
    seed: int = 0

    def __post_init__(self) -> None:
        """Convert NumPy scalars, which JSON cannot store, and validate the types and ranges."""
        for field in fields(self):
            if getattr(value := getattr(self, field.name), "shape", None) == ():
                object.__setattr__(self, field.name, value.item())
        _validate_positive("lr", self.learning_rate)
        validate_integer("dim", self.dim, minimum=1, maximum=MAX_DIM)
        validate_integer("window", self.window, minimum=1, maximum=MAX_WINDOW)
        validate_integer("epochs", self.epochs, minimum=1, maximum=1_000_000)
        validate_integer("min_count", self.min_count, minimum=1, maximum=2**31 - 1)
        if self.max_vocab is not None:
            validate_integer("max_vocab", self.max_vocab, minimum=2)
        _validate_range("flip", self.flip_probability, 1)
        validate_integer("seed", self.seed, minimum=0, maximum=2**64 - 1)
        for parameter, flag in (("keep_case", self.keep_case), ("pretokenized", self.pretokenized)):
            _validate_parameter(parameter, flag, flag is not None, "True or False")


@dataclass(frozen=True, kw_only=True)
class FloretConfig(TrainingConfig):
    """The parameters of `train_floret`, which documents them."""

    dim: int = 100
    epochs: int = 5
    window: int = 5
    max_vocab: int | None = None
    model: FloretModel = "cbow"
    negative_count: int = 5
    subsampling_threshold: float = 1e-4
    minn: int = 3
    maxn: int = 6
    bucket_count: int = 200_000
    hash_count: int = 2
    engine: FloretEngine = "native"

    def __post_init__(self) -> None:
        """Validate the types and ranges."""
        super().__post_init__()
        model, engine = self.model, self.engine
        _validate_parameter("model", model, model in ("cbow", "skipgram"), "cbow or skipgram")
        _validate_parameter("engine", engine, engine in ("native", "library"), "native or library")
        validate_integer("negatives", self.negative_count, minimum=1, maximum=1000)
        _validate_range("sample", self.subsampling_threshold, 1)
        validate_integer("minn", self.minn, minimum=1, maximum=MAX_NGRAM)
        validate_integer("maxn", self.maxn, minimum=self.minn, maximum=MAX_NGRAM)
        validate_integer("buckets", self.bucket_count, minimum=1, maximum=MAX_ROWS)
        validate_integer("hashes", self.hash_count, minimum=1, maximum=MAX_HASHES)

    def serialize(self) -> JsonObject:
        """Return the `settings` of `.meta.json`, which the checkpoint key also hashes."""
        return {
            "trainer": "floret",
            "model": self.model,
            "dim": self.dim,
            "epochs": self.epochs,
            "window": self.window,
            "min_count": self.min_count,
            "max_vocab": self.max_vocab,
            "lr": self.learning_rate,
            "negatives": self.negative_count,
            "sample": self.subsampling_threshold,
            "minn": self.minn,
            "maxn": self.maxn,
            "buckets": self.bucket_count,
            "hashes": self.hash_count,
            "engine": self.engine,
            "keep_case": self.keep_case,
            "pretokenized": self.pretokenized,
            "flip": self.flip_probability,
            "seed": self.seed,
        }


@dataclass(frozen=True, kw_only=True)
class GloveConfig(TrainingConfig):
    """The parameters of `train_glove`, which documents them."""

    dim: int = 300
    epochs: int = 15
    window: int = 10
    max_vocab: int | None = 100_000
    x_max: float | None = None
    alpha: float = 0.75

    def __post_init__(self) -> None:
        """Validate the types and ranges."""
        super().__post_init__()
        _validate_range("alpha", self.alpha, 10)
        if self.x_max is not None:
            _validate_positive("x_max", self.x_max)

    def serialize(self) -> JsonObject:
        """Return the `settings` of `.meta.json` and of the shard metadata."""
        return {
            "trainer": "glove",
            "dim": self.dim,
            "epochs": self.epochs,
            "window": self.window,
            "min_count": self.min_count,
            "max_vocab": self.max_vocab,
            "x_max": self.x_max,
            "alpha": self.alpha,
            "lr": self.learning_rate,
            "keep_case": self.keep_case,
            "pretokenized": self.pretokenized,
            "flip": self.flip_probability,
            "seed": self.seed,
        }

    @classmethod
    def deserialize(cls, settings: JsonObject) -> Self:
        """Parse the output of `serialize`, ignoring any other keys."""
        return cls(
            dim=settings["dim"],
            epochs=settings["epochs"],
            window=settings["window"],
            min_count=settings["min_count"],
            max_vocab=settings["max_vocab"],
            x_max=settings["x_max"],
            alpha=settings["alpha"],
            learning_rate=settings["lr"],
            keep_case=settings["keep_case"],
            pretokenized=settings["pretokenized"],
            flip_probability=settings["flip"],
            seed=settings["seed"],
        )


class ScoringKeywords(TypedDict):
    """The keywords of `train_floret` that `SCORING_SETTINGS` overrides."""

    model: FloretModel
    minn: int
    maxn: int
    window: int
    lr: float


SCORING_SETTINGS = ScoringKeywords(model="skipgram", minn=4, maxn=5, window=3, lr=0.1)
"""Compared with the defaults, these reduce the effect of spelling and improve gender scores."""
