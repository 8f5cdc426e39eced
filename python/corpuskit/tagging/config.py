"""The options of `tag` and `train_tagger`. Imports no heavy library, so the CLI can use it."""

from dataclasses import dataclass

from corpuskit.errors import validate_integer

MAX_SEED = 2**32 - 1


@dataclass(frozen=True, kw_only=True)
class TaggingConfig:
    """Selects the words to tag, and the size of the sentence sample.

    Attributes:
        sentences_per_word: The public keyword and stored key is `per_word`.
        max_words: The public keyword and stored key is `top`. `None` and 0 select all words.
    """

    sentences_per_word: int = 3
    min_count: int = 1
    max_words: int | None = 200_000
    keep_case: bool = False

    def __post_init__(self) -> None:
        """Validate the fields. Error messages name the public keywords."""
        validate_integer("per_word", self.sentences_per_word, minimum=1)
        validate_integer("min_count", self.min_count, minimum=1)
        if self.max_words is not None:
            validate_integer("top", self.max_words, minimum=0)


@dataclass(frozen=True, kw_only=True)
class TaggerTrainingConfig:
    """The options of the training loop."""

    epochs: int = 8
    seed: int = 0

    def __post_init__(self) -> None:
        """Validate the fields. Error messages name the public keywords."""
        validate_integer("epochs", self.epochs, minimum=1)
        validate_integer("seed", self.seed, minimum=0, maximum=MAX_SEED)
