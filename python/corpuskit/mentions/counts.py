"""The result of a count by group, and its file format."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from corpuskit import _core
from corpuskit.errors import InputError

#: The first line of a file of counts is the prefix and the version. The second line is JSON.
_HEADER_PREFIX, _FORMAT_VERSION = b"corpuskit mentions ", 1


@dataclass(frozen=True)
class MentionCounts:
    """The sums of each group of a corpus or of a shard."""

    sums: _core.MentionSums

    def save(self, path: Path) -> None:
        """Write the sums in a versioned format."""
        path.write_bytes(b"%b%d\n%b\n" % (_HEADER_PREFIX, _FORMAT_VERSION, self.sums.serialize()))

    @classmethod
    def load(cls, *paths: Path) -> Self:
        """Read a file that `save` wrote, or merge those of consecutive shards."""
        sums = _core.MentionSums()
        for path in paths:
            header, _, content = path.read_bytes().partition(b"\n")
            try:
                version = int(header.removeprefix(_HEADER_PREFIX))
                if version == _FORMAT_VERSION:
                    sums.append_serialized(content)
            except ValueError:
                raise InputError(f"{path} is corrupt; rerun the command that wrote it") from None
            if version != _FORMAT_VERSION:
                raise InputError(f"{path} has format version {version}; upgrade corpuskit")
        return cls(sums)
