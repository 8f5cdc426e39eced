"""The validated configuration of `debias`. The CLI imports it, so it must not import NumPy."""

import math
from dataclasses import dataclass

from corpuskit.errors import validate_integer, validate_option

DAMPED_METHODS = ("damped-f1", "damped-f2", "damped-f3")
METHOD_NAMES = (
    *("project", "subtract", *DAMPED_METHODS),
    *("hard", "double-hard", "half-sibling", "leace", "inlp", "thorough"),
)
#: The methods that use random numbers.
SEEDED_METHODS = ("inlp", "double-hard")
DEFAULT_SIGMA = 1.0

_METHODS_WITHOUT_COMPONENTS = ("half-sibling", "leace", "thorough")
#: The methods that read each parameter.
_METHODS_BY_PARAMETER = {
    "sigma": DAMPED_METHODS,
    "seed": SEEDED_METHODS,
    "specific": ("hard", "half-sibling"),
    "components": tuple(name for name in METHOD_NAMES if name not in _METHODS_WITHOUT_COMPONENTS),
}


def validate_sigma(sigma: float) -> None:
    """Raise `OptionError` unless `sigma` is positive."""
    validate_option(
        sigma > 0,
        "{0} must be above 0, got {value}",
        parameters=("sigma",),
        values={"value": sigma},
    )


@dataclass(frozen=True, kw_only=True)
class DebiasingConfig:
    """The scalar parameters of `debias`, which documents them."""

    method: str = "project"
    components: int | None = None
    sigma: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        """Reject invalid values, and parameters that have no effect on `method`."""
        validate_option(
            self.method in METHOD_NAMES,
            "unknown method {method!r}; choose from {choices}",
            values={"method": self.method, "choices": ", ".join(METHOD_NAMES)},
        )
        if self.sigma is not None:
            self.validate_parameter_use("sigma")
            validate_sigma(self.sigma)
            validate_option(self.sigma < math.inf, "{0} must be finite", parameters=("sigma",))
        validate_integer("seed", self.seed, minimum=0)
        if self.seed:
            self.validate_parameter_use("seed")
        if self.components is not None:
            self.validate_parameter_use("components")
            validate_integer("components", self.components, minimum=1)

    def validate_parameter_use(self, parameter: str) -> None:
        """Raise `OptionError` unless `method` reads `parameter`."""
        methods = _METHODS_BY_PARAMETER[parameter]
        validate_option(
            self.method in methods,
            "{0} has no effect on {method}; it applies to {methods}",
            parameters=(parameter,),
            values={"method": self.method, "methods": ", ".join(methods)},
        )


ERASER_METHODS = ("shrink", "project", "leace")


@dataclass(frozen=True, kw_only=True)
class EraserConfig:
    """The parameters of `fit_eraser`, which documents them."""

    method: str = "shrink"
    min_overlap: float = 0.92
    pair_count: int = 2500
    seed: int = 0

    def __post_init__(self) -> None:
        """Reject values that are out of range."""
        validate_option(
            self.method in ERASER_METHODS,
            "for an encoder, {0} must be one of {choices}, got {value!r}",
            parameters=("method",),
            values={"choices": ", ".join(ERASER_METHODS), "value": self.method},
        )
        validate_option(
            0 <= self.min_overlap <= 1,
            "{0} must be from 0 to 1, got {value}",
            parameters=("min_overlap",),
            values={"value": self.min_overlap},
        )
        validate_integer("pair_count", self.pair_count, minimum=100, maximum=100_000)
        validate_integer("seed", self.seed, minimum=0, maximum=2**32 - 1)
