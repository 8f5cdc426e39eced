"""The format of `manifest.json`, which describes the output directory of `audit` or `compare`."""

from dataclasses import dataclass, field
from typing import Self

from corpuskit.storage.serialization import JsonObject

MANIFEST_FILE = "manifest.json"
FORMAT_VERSION = 2
#: In an audit of this version, `scores.tsv` has vector scores, and there are no context counts.
VECTOR_SCORE_VERSION = 1
AUDIT_COMMAND = "corpuskit audit"
#: The key of a step's metadata whose value is the reason why the step was skipped.
SKIP_REASON_KEY = "gap"

_COMMON_KEYS = ("format", "version", "finished", "steps")


@dataclass(frozen=True)
class FileRecord:
    """The state of an output file when its step completed."""

    size: int
    modified_ns: int
    digest: str


@dataclass(frozen=True, kw_only=True)
class StepRecord:
    """A step's entry. An incomplete step has only `files`, from its previous run."""

    files: dict[str, FileRecord] = field(default_factory=dict)
    cache_key: JsonObject | None = None
    completion_time: float | None = None  # Absent from the manifests of version 0.1.0.
    duration_seconds: float = 0
    metadata: JsonObject = field(default_factory=dict)
    digest: str | None = None

    @property
    def skip_reason(self) -> str | None:
        """The reason why the step wrote no result, if it wrote none."""
        return self.metadata.get(SKIP_REASON_KEY)

    def serialize(self) -> JsonObject:
        """Return the stored form."""
        files = {
            name: {"size": record.size, "modified": record.modified_ns, "digest": record.digest}
            for name, record in self.files.items()
        }
        if self.digest is None:
            return {"files": files}
        return {
            "key": self.cache_key,
            **({} if self.completion_time is None else {"finished_at": self.completion_time}),
            "seconds": self.duration_seconds,
            "notes": self.metadata,
            "digest": self.digest,
            "files": files,
        }

    @classmethod
    def deserialize(cls, data: JsonObject) -> Self:
        """Parse the result of `serialize`."""
        return cls(
            files={
                name: FileRecord(record["size"], record["modified"], record["digest"])
                for name, record in data["files"].items()
            },
            cache_key=data.get("key"),
            completion_time=data.get("finished_at"),
            duration_seconds=data.get("seconds", 0),
            metadata=data.get("notes", {}),
            digest=data.get("digest"),
        )


@dataclass(kw_only=True)
class Manifest:
    """The complete file. `command_data` has the keys that are specific to `command`."""

    command: str
    version: int = FORMAT_VERSION
    is_finished: bool = False
    steps: dict[str, StepRecord] = field(default_factory=dict)
    command_data: JsonObject = field(default_factory=dict)

    def serialize(self) -> JsonObject:
        """Return the stored form."""
        return {
            "format": self.command,
            "version": self.version,
            "finished": self.is_finished,
            "steps": {name: step.serialize() for name, step in self.steps.items()},
            **self.command_data,
        }

    @classmethod
    def deserialize(cls, data: JsonObject) -> Self:
        """Parse the result of `serialize`."""
        return cls(
            command=data["format"],
            version=data["version"],
            is_finished=bool(data.get("finished")),
            steps={name: StepRecord.deserialize(step) for name, step in data["steps"].items()},
            command_data={key: value for key, value in data.items() if key not in _COMMON_KEYS},
        )


@dataclass(frozen=True, kw_only=True)
class AuditMetadata:
    """The `command_data` of a finished audit. File names are relative to its directory."""

    language_spec: str
    input_names: list[str]
    options: JsonObject
    versions: dict[str, str]
    vectors_file: str
    tags_file: str | None

    def serialize(self) -> JsonObject:
        """Return the stored form."""
        return {
            "lang": self.language_spec,
            "inputs": self.input_names,
            "options": self.options,
            "versions": self.versions,
            "vectors": self.vectors_file,
            "tags": self.tags_file,
        }

    @classmethod
    def deserialize(cls, data: JsonObject) -> Self:
        """Parse the result of `serialize`."""
        return cls(
            language_spec=data["lang"],
            input_names=data["inputs"],
            options=data["options"],
            versions=data["versions"],
            vectors_file=data["vectors"],
            tags_file=data["tags"],
        )
