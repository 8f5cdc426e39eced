"""The configuration of the association count."""

from dataclasses import dataclass
from typing import Self

from corpuskit.errors import OptionError, validate_integer
from corpuskit.storage.serialization import JsonObject

#: In the order of `MentionKind` in Rust.
MENTION_KINDS = ("pronoun", "noun", "name")
DEFAULT_FDR = 0.05
#: Each group has its own sums for the complete vocabulary.
MAX_SCORED_GROUPS = 100
MAX_EXAMPLES = 100


def validate_mention_kinds(mention_kinds: tuple[str, ...]) -> None:
    """Reject an empty tuple, and any value that is not in `MENTION_KINDS`."""
    if not mention_kinds or not set(mention_kinds) <= set(MENTION_KINDS):
        raise OptionError(
            "{0} must be one or more of {choices}, got {value!r}",
            parameters=("mention_kinds",),
            values={"choices": ", ".join(MENTION_KINDS), "value": ",".join(mention_kinds)},
        )


@dataclass(frozen=True, kw_only=True)
class AssociationConfig:
    """The vocabulary limits, mention kinds, sample size and grouping field.

    Attributes:
        mention_kinds: The kinds of mention that contribute to the scores.
        min_count: The minimum corpus count of a scored word.
        max_vocab: The maximum number of scored words; the most frequent are kept.
        required_words: Normalized words that are scored at any count.
        sample_size: The maximum size, in bytes, of the text sample for training and tagging.
        group_by: The field whose value names a record's group, or `file`.
    """

    mention_kinds: tuple[str, ...] = MENTION_KINDS
    min_count: int = 5
    max_vocab: int = 200_000
    required_words: tuple[str, ...] = ()
    sample_size: int = 200_000_000
    group_by: str | None = None

    def __post_init__(self) -> None:
        """Validate the fields."""
        validate_integer("min_count", self.min_count, minimum=1)
        validate_integer("max_vocab", self.max_vocab, minimum=1)
        validate_mention_kinds(self.mention_kinds)

    def serialize(self) -> JsonObject:
        """Return the fields as they are stored in shard metadata."""
        return {
            "mention_kinds": [kind for kind in MENTION_KINDS if kind in self.mention_kinds],
            "min_count": int(self.min_count),
            "max_vocab": int(self.max_vocab),
            "required_words": list(self.required_words),
            "sample_size": self.sample_size,
            **({} if self.group_by is None else {"group_by": self.group_by}),
        }

    @classmethod
    def deserialize(cls, settings: JsonObject) -> Self:
        """Invert `serialize`."""
        return cls(
            mention_kinds=tuple(settings["mention_kinds"]),
            min_count=settings["min_count"],
            max_vocab=settings["max_vocab"],
            required_words=tuple(settings["required_words"]),
            sample_size=settings["sample_size"],
            group_by=settings.get("group_by"),
        )
