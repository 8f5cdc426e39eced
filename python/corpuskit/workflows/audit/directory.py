"""The output directory of an audit, which caches the result of each step.

A step is recorded as complete only after its files are written, and as incomplete before any of
them is modified, so a crash never leaves stale files recorded as complete. Each step's cache key
contains the digests of the steps that it reads, so a change invalidates exactly its dependents.
"""

import hashlib
import json
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from corpuskit.errors import InputError
from corpuskit.runtime.progress import log_info
from corpuskit.storage.atomic import validate_output_path, write_atomically
from corpuskit.storage.checkpoints import open_checkpoint_directory
from corpuskit.storage.durability import sync_output
from corpuskit.storage.paths import StrPath
from corpuskit.storage.serialization import JsonObject, hash_json
from corpuskit.workflows.audit.manifest import (
    AUDIT_COMMAND,
    FORMAT_VERSION,
    MANIFEST_FILE,
    SKIP_REASON_KEY,
    VECTOR_SCORE_VERSION,
    FileRecord,
    Manifest,
    StepRecord,
)


@dataclass(frozen=True)
class StepResult:
    """The files that a step wrote, relative to the directory, and its metadata.

    `digest` identifies a result that is not stored. By default it is computed from the other two.
    """

    files: list[str]
    metadata: JsonObject = field(default_factory=dict)
    digest: str | None = None


def record_skipped_step(error: InputError) -> StepResult:
    """Log `error`, and return the result of a step that it prevents."""
    log_info(f"Skipped: {error}")
    return StepResult([], {SKIP_REASON_KEY: str(error)})


class AuditDirectory:
    """A directory that `lock_audit_directory` has locked.

    `temporary_directory` is a private subdirectory that is removed when the run ends.
    """

    def __init__(self, path: Path, manifest: Manifest, temporary_directory: Path) -> None:
        self.path, self.manifest, self.temporary_directory = path, manifest, temporary_directory

    def run_step(
        self, name: str, cache_key: JsonObject | None, compute_result: Callable[[], StepResult]
    ) -> str:
        """Call `compute_result` unless `cache_key` and the files are unchanged; return the digest.

        A step with no `cache_key` always runs.
        """
        cache_key = json.loads(json.dumps(cache_key, default=str))
        previous_step = self.manifest.steps.get(name, StepRecord())
        is_key_unchanged = cache_key is not None and previous_step.cache_key == cache_key
        if is_key_unchanged and previous_step.digest and self._verify_files(previous_step.files):
            return previous_step.digest
        self.manifest.steps[name] = StepRecord(files=previous_step.files)
        self.manifest.is_finished = False
        self.save_manifest()
        log_info(f"[{name}]")
        start_time = time.monotonic()
        result = compute_result()
        self._delete_files(previous_step.files.keys() - set(result.files))
        for file in result.files:
            sync_output(self.path / file)
        files = {file: _create_file_record(self.path / file) for file in result.files}
        metadata = json.loads(json.dumps(result.metadata, default=str))
        file_digests = [files[file].digest for file in sorted(files)]
        digest = result.digest or hash_json([*file_digests, metadata])
        self.manifest.steps[name] = StepRecord(
            files=files,
            cache_key=cache_key,
            completion_time=time.time(),
            duration_seconds=round(time.monotonic() - start_time, 2),
            metadata=metadata,
            digest=digest,
        )
        self.save_manifest()
        return digest

    def discard_step(self, name: str) -> None:
        """Delete the files and the record of the step `name`, if an earlier run executed it."""
        if name in self.manifest.steps:
            files = self.manifest.steps[name].files
            self.manifest.steps[name], self.manifest.is_finished = StepRecord(files=files), False
            self.save_manifest()
            self._delete_files(files)
            del self.manifest.steps[name]
            self.save_manifest()

    def _delete_files(self, names: Iterable[str]) -> None:
        for name in names:
            if self.path.resolve() in (self.path / name).resolve().parents:
                (self.path / name).unlink(missing_ok=True)

    def mark_finished(self, command_data: JsonObject) -> None:
        """Record that all steps are complete."""
        self.manifest.is_finished, self.manifest.command_data = True, command_data
        self.save_manifest()

    def save_manifest(self) -> None:
        """Write the manifest atomically, as indented JSON."""
        text = json.dumps(self.manifest.serialize(), indent=1, default=str)
        with write_atomically(self.path / MANIFEST_FILE) as temporary_path:
            temporary_path.write_text(text + "\n", "utf-8")
            # Also for a new file: a directory with an empty manifest could not be reopened.
            sync_output(temporary_path)

    def _verify_files(self, files: dict[str, FileRecord]) -> bool:
        """Return whether each file is unchanged. Only those with a new timestamp are hashed."""
        for name, record in files.items():
            path = self.path / name
            if not path.is_file() or path.stat().st_size != record.size:
                return False
            if path.stat().st_mtime_ns != record.modified_ns:
                if (current_record := _create_file_record(path)).digest != record.digest:
                    return False
                files[name] = current_record
        return True


def hash_file(path: StrPath) -> str:
    """Return a 32-digit hash of a file's content."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def _create_file_record(path: Path) -> FileRecord:
    file_status = path.stat()
    return FileRecord(file_status.st_size, file_status.st_mtime_ns, hash_file(path))


@contextmanager
def lock_audit_directory(
    output: StrPath, command: str, inputs: Iterable[StrPath]
) -> Iterator[AuditDirectory]:
    """Create or reopen the output directory of `command`, and lock it against concurrent runs."""
    path = Path(output)
    validate_output_path(path, inputs)
    if path.exists() and not path.is_dir():
        raise InputError(f"output {path} is a file; expected a directory")
    path.mkdir(exist_ok=True)
    with open_checkpoint_directory(path / MANIFEST_FILE, key=None) as temporary_directory:
        manifest = read_manifest(path, command)
        if manifest is None and any(not entry.name.startswith(".") for entry in path.iterdir()):
            raise InputError(
                f"output {path} contains files that `{command}` did not write; "
                "choose a new or empty directory"
            )
        if manifest is not None and manifest.version != FORMAT_VERSION:
            manifest.version, manifest.is_finished = FORMAT_VERSION, False
        directory = AuditDirectory(path, manifest or Manifest(command=command), temporary_directory)
        directory.save_manifest()
        yield directory


def read_manifest(directory: StrPath, command: str = AUDIT_COMMAND) -> Manifest | None:
    """Return the manifest in `directory`, or `None` if `command` did not write one there."""
    path = Path(directory, MANIFEST_FILE)
    try:
        data = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    if not isinstance(data, dict) or data.get("format") != command:
        return None
    if data.get("version") not in (VECTOR_SCORE_VERSION, FORMAT_VERSION):
        raise InputError(f"{path} has version {data.get('version')}; upgrade corpuskit")
    try:
        return Manifest.deserialize(data)
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is corrupt ({error!r}); choose a new directory") from error


def read_finished_manifest(directory: StrPath) -> Manifest:
    """Return the manifest of the audit in `directory`, which must be finished."""
    manifest = read_manifest(directory)
    if manifest is None:
        raise InputError(f"{directory} is not an audit; create one with `corpuskit audit`")
    if not manifest.is_finished:
        raise InputError(f"the audit in {directory} is not finished; rerun `corpuskit audit`")
    return manifest
