"""The configuration of a mention count, and its application to a corpus."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from corpuskit import _core
from corpuskit.association.clustering import ClusteringConfig, infer_clustering
from corpuskit.association.config import MENTION_KINDS, validate_mention_kinds
from corpuskit.corpus.groups import GroupConfig, validate_field_name
from corpuskit.errors import validate_option
from corpuskit.flipping.mentions import create_scanner
from corpuskit.io.readers.corpus import Corpus
from corpuskit.io.readers.options import MetadataField
from corpuskit.storage.serialization import JsonObject
from corpuskit.text.language import Language
from corpuskit.text.tokenizer import Tokenizer

#: The columns of the counts by kind, in the order of `RowCounts` in Rust.
KIND_COLUMNS = tuple(f"{kind}_{gender}" for kind in MENTION_KINDS for gender in ("male", "female"))

#: The scanner also reads about 140 kB of context per block of plain text.
_BLOCK_BYTES = 1 << 21


@dataclass(frozen=True, kw_only=True)
class MentionConfig:
    """The options of `count_mentions` that determine its table."""

    group_by: str | None = None
    per_document: bool = False
    id_field: str | None = None
    mention_kinds: tuple[str, ...] = MENTION_KINDS

    def __post_init__(self) -> None:
        """Validate the fields."""
        validate_field_name("group_by", self.group_by)
        validate_field_name("id_field", self.id_field)
        validate_mention_kinds(self.mention_kinds)
        validate_option(
            self.per_document or self.id_field is None,
            "{0} requires {1}",
            parameters=("id_field", "per_document"),
        )

    @property
    def metadata_fields(self) -> tuple[MetadataField, ...]:
        """The field of `group_by`, then that of `id_field`, where they are set."""
        id_field = None if self.id_field is None else MetadataField(self.id_field, "id_field")
        return tuple(filter(None, (GroupConfig(self.group_by).field, id_field)))

    def serialize(self) -> JsonObject:
        """Return the fields as they are stored in shard metadata."""
        return {
            "group_by": self.group_by,
            "per_document": self.per_document,
            "id_field": self.id_field,
            "mention_kinds": [kind for kind in MENTION_KINDS if kind in self.mention_kinds],
        }

    @classmethod
    def deserialize(cls, stored: JsonObject) -> Self:
        """Invert `serialize`."""
        return cls(
            group_by=stored["group_by"],
            per_document=stored["per_document"],
            id_field=stored["id_field"],
            mention_kinds=tuple(stored["mention_kinds"]),
        )


class CounterFields(NamedTuple):
    """The fields of `MentionCounter` in Rust."""

    scanner: _core.PersonScanner
    tokenizer: _core.Tokenizer
    clustering: ClusteringConfig
    enabled_kinds: list[bool]
    thread_count: int


@dataclass(frozen=True)
class MentionCounter:
    """A configuration with the settings that are inferred from the complete corpus. Picklable."""

    config: MentionConfig
    language: Language
    clustering: ClusteringConfig
    groups: GroupConfig

    @classmethod
    def prepare_corpus(cls, corpus: Corpus, config: MentionConfig) -> tuple[Self, Corpus]:
        """Return the counter of `corpus`, and `corpus` with the reader options that it requires."""
        # The reader options of a single-pass input are fixed by the first peek.
        corpus = corpus.replace_config(
            metadata_fields=config.metadata_fields, track_documents=True, include_context=True
        )
        groups = GroupConfig.from_corpus(corpus, config.group_by)
        counter = cls(config, corpus.language, infer_clustering(corpus), groups)
        # Without blank lines, a shard must be able to start at any line.
        return counter, corpus.replace_config(
            track_documents=counter.clustering.has_text_documents, block_size=_BLOCK_BYTES
        )

    def serialize(self) -> JsonObject:
        """Return everything except the inputs that the counts depend on."""
        return {
            **self.language.serialize_settings(),
            **self.config.serialize(),
            "clustering": list(self.clustering),
        }

    def compile_fields(self, thread_count: int) -> CounterFields:
        """Compile the scanner, and return the first argument of the Rust jobs."""
        return CounterFields(
            create_scanner(self.language),
            Tokenizer(self.language).core,
            self.clustering,
            [kind in self.config.mention_kinds for kind in MENTION_KINDS],
            thread_count,
        )
