"""The validated configuration of `evaluate`. The CLI imports it, so it must not import NumPy."""

from dataclasses import dataclass

from corpuskit.errors import validate_integer


@dataclass(frozen=True, kw_only=True)
class EvaluationConfig:
    """The scalar parameters that the metrics read. `evaluate` documents them."""

    analogy_vocab: int = 300_000
    seed: int = 0

    def __post_init__(self) -> None:
        """Reject values that are out of range."""
        validate_integer("analogy_vocab", self.analogy_vocab, minimum=4)
        validate_integer("seed", self.seed, minimum=0, maximum=2**32 - 1)
