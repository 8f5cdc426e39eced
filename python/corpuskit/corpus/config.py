"""The configuration of counting. The CLI reads its defaults, so imports are minimal."""

from dataclasses import dataclass

from corpuskit.errors import validate_integer

VOCABULARY_MIN_COUNT = 1
_MAX_WINDOW = 50


@dataclass(frozen=True, kw_only=True)
class PmiConfig:
    """The numeric options of `pmi_bias`."""

    window: int = 10
    min_count: int = 5

    def __post_init__(self) -> None:
        """Validate the types and ranges."""
        validate_integer("min_count", self.min_count, minimum=0, maximum=(1 << 63) - 1)
        validate_integer("window", self.window, minimum=1, maximum=_MAX_WINDOW)
