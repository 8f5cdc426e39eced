"""The configuration of flipping. The CLI reads its defaults, so imports are minimal."""

from dataclasses import dataclass
from typing import Literal, get_args

from corpuskit.errors import validate_option

Scope = Literal["record", "word", "line", "document"]
Gender = Literal["female", "male"]


@dataclass(frozen=True, kw_only=True)
class FlipConfig:
    """The language-independent options of a `Flipper`. The default scope depends on the pairs."""

    probability: float = 0.5
    seed: int = 0
    swap_names: bool = False
    scope: Scope | None = None
    target_gender: Gender | None = None
    excluded_words: tuple[str, ...] = ()
    skip_named: bool = False

    def __post_init__(self) -> None:
        """Validate the options. Errors name the public keywords."""
        scopes, genders = (None, *get_args(Scope)), (None, *get_args(Gender))
        for name, value, is_valid, expected in (
            ("p", self.probability, 0 <= self.probability <= 1, "between 0 and 1"),
            ("seed", self.seed, hasattr(self.seed, "__index__"), "an integer"),
            ("scope", self.scope, self.scope in scopes, "record, word, line or document"),
            ("to", self.target_gender, self.target_gender in genders, "female or male"),
        ):
            validate_option(
                is_valid,
                "{0} must be {expected}, got {value!r}",
                parameters=(name,),
                values={"expected": expected, "value": value},
            )
        validate_option(
            not (self.swap_names and self.skip_named),
            "{0} leaves the records with names unchanged, so {1} has no effect; omit one of them",
            parameters=("skip_named", "names"),
        )
