"""Groups of records, by input file or by the value of a field."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Self

from corpuskit.errors import InputError, validate_option
from corpuskit.io.readers.corpus import Corpus
from corpuskit.io.readers.inputs import get_display_name
from corpuskit.io.readers.options import MetadataField
from corpuskit.storage.paths import decode_path

MAX_GROUP_COUNT = 10_000
#: The value of `group_by` that makes each input a group.
FILE_GROUP = "file"
#: The name of the only group without `group_by`; `GroupIndex::UNGROUPED_NAME` in Rust.
UNGROUPED_NAME = "all"
#: In plots and messages, the name of the group of the records that lack the field.
MISSING_GROUP_LABEL = "(missing)"

_NUMBER_PATTERN = re.compile(r"-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")


@dataclass(frozen=True)
class GroupConfig:
    """The grouping options. `bindings/src/jobs/groups.rs` reads the attributes by name.

    Attributes:
        group_by: The path of a field, `FILE_GROUP`, or `None` for one group.
        input_names: With `FILE_GROUP`, the name of the group of each input.
        max_count: The maximum number of groups.
    """

    group_by: str | None = None
    input_names: tuple[str, ...] | None = None
    max_count: int = MAX_GROUP_COUNT

    @classmethod
    def from_corpus(
        cls, corpus: Corpus, group_by: str | None, max_count: int = MAX_GROUP_COUNT
    ) -> Self:
        """Validate `group_by`. Files are named by their paths only if two have the same name."""
        validate_field_name("group_by", group_by)
        if group_by != FILE_GROUP:
            return cls(group_by, None, max_count)
        names = [corpus_input.name for corpus_input in corpus.inputs]
        if len(set(names)) < len(names):
            names = [get_display_name(corpus_input) for corpus_input in corpus.inputs]
        return cls(group_by, tuple(map(decode_path, names)), max_count)

    @property
    def field(self) -> MetadataField | None:
        """The field whose value names the group, if any."""
        return _get_group_field(self.group_by)

    def configure_corpus(self, corpus: Corpus) -> Corpus:
        """Return `corpus` with the group's field, if any, as its only metadata field."""
        return corpus.replace_config(metadata_fields=(self.field,) if self.field else ())


def _get_group_field(group_by: str | None) -> MetadataField | None:
    if group_by is None or group_by == FILE_GROUP:
        return None
    return MetadataField(group_by, "group_by")


def validate_field_name(parameter: str, value: object) -> None:
    """Reject a `value` that is neither `None` nor a nonempty string."""
    validate_option(
        value is None or (isinstance(value, str) and bool(value)),
        "{0} must be the name of one field, got {value!r}",
        parameters=(parameter,),
        values={"value": value},
    )


def validate_groups(
    group_by: str | None, names: Collection[str | None], max_count: int = MAX_GROUP_COUNT
) -> None:
    """Reject the groups of a complete corpus if they are too many, or no record has the field."""
    if len(names) > max_count:
        raise InputError(
            "{0} yields more than {limit} groups; use a field with fewer values",
            parameters=("group_by",),
            values={"limit": max_count},
        )
    if (field := _get_group_field(group_by)) and set(names) == {None}:
        raise field.create_absent_error()


def sort_groups(names: Iterable[str | None]) -> list[str | None]:
    """Sort numbers by value, then other names with `part-2` before `part-10`, then `None`."""

    def get_sort_key(name: str | None) -> tuple[int, float, str, str]:
        if name is None:
            return 2, 0, "", ""
        if _NUMBER_PATTERN.fullmatch(name):
            return 0, float(name), "", name
        return 1, 0, re.sub("[0-9]+", lambda digits: digits[0].zfill(20), name.casefold()), name

    return sorted(names, key=get_sort_key)
