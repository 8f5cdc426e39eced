"""Reading the members of zip and tar archives as inputs. No member is extracted by its name."""

import io
import lzma
import re
import stat
import tarfile
import weakref
import zipfile
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from corpuskit import _core
from corpuskit.errors import FileError, InputError, emit_warning
from corpuskit.io.readers.inputs import (
    InputFile,
    VirtualFile,
    get_archive_suffix,
    get_display_name,
    infer_format,
    select_corpus_names,
)
from corpuskit.storage.streams import (
    CHUNK_BYTES,
    LocalFile,
    RangeReader,
    Readable,
    SpooledStream,
    create_archive_error,
    validate_expansion,
)

ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, UnicodeDecodeError)
"""The exceptions with which `zipfile` reports corrupt data."""

_MAX_OPEN_ARCHIVES = 4
_UNKNOWN_SIZE = 1 << 62
_ZIP_ENCRYPTED_FLAG, _ZIP_UTF8_FLAG = 0x1, 0x800
_ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)

_open_archives: deque[weakref.ref["Archive"]] = deque()


@dataclass(frozen=True)
class ArchiveMember(VirtualFile):
    """A regular file in an archive. `location` is a zip entry's index, or a tar data offset."""

    archive: "Archive"
    name: str
    location: int
    size: int

    @property
    def display_name(self) -> str:
        """The path of the archive, followed by the path of the member."""
        return f"{self.archive.name}/{self.name}"

    @property
    def version(self) -> object:
        """The identity of the archive."""
        return self.archive.file.serialize_identity()

    def open_stream(self) -> Readable:
        """Open the member, and decompress it if it is a compressed file."""
        return _MemberReader(self)

    def open_seekable(self) -> RangeReader:
        """Open the member for random access."""
        return self.archive.open_seekable(self)


class _MemberReader:
    """Counts the expansion of a compressed member against the limit of its archive."""

    def __init__(self, member: ArchiveMember) -> None:
        self._member, self._position = member, 0
        self._stream = _core.Decompressor(member.archive.open_member(member))

    def read(self, size: int) -> bytes:
        chunk = self._stream.read(size)
        self._position += len(chunk)
        self._member.archive.record_size(self._member.location, self._position)
        return chunk


class _ZipMemberReader:
    """Converts the exceptions for corrupt data to `EOFError`."""

    def __init__(self, archive: zipfile.ZipFile, index: int) -> None:
        with self._convert_errors():
            self._stream = archive.open(archive.infolist()[index])

    @staticmethod
    @contextmanager
    def _convert_errors() -> Iterator[None]:
        try:
            yield
        except (*ZIP_ERRORS, NotImplementedError, OSError) as error:
            # The bzip2 decoder raises an `OSError` without an error number.
            if isinstance(error, InputError) or getattr(error, "errno", None) is not None:
                raise
            raise EOFError(str(error)) from None

    def read(self, size: int) -> bytes:
        with self._convert_errors():
            return self._stream.read(size)


class Archive:
    """A zip or tar file. It is opened on demand, and only the latest few stay open."""

    def __init__(self, file: InputFile, temporary_directory: Path) -> None:
        self.file = file._replace(path=file.path and file.path.absolute())
        self.name, self._temporary_directory = get_display_name(file), temporary_directory
        self._is_zip = get_archive_suffix(file.name) == ".zip"
        self._stored_size = self._expanded_size = 0
        self._member_sizes: dict[int, int] = {}
        self._handle: zipfile.ZipFile | RangeReader | None = None
        self._spooled_member: tuple[int, SpooledStream] | None = None

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle without the open files."""
        return Archive, (self.file, self._temporary_directory)

    def _validate_size(self, expanded_size: int) -> None:
        validate_expansion(self.name, self._stored_size, expanded_size)

    def record_size(self, location: int, size: int) -> None:
        """Add the expanded size of a member to the total, and validate the total."""
        if (growth := size - self._member_sizes.get(location, 0)) > 0:
            self._member_sizes[location] = size
            self._expanded_size += growth
            self._validate_size(self._expanded_size)

    def _spool_stream(self, stream: Readable) -> SpooledStream:
        # A strong reference to `self` would delay the deletion of the temporary file.
        validate_size = partial(validate_expansion, self.name, self._stored_size)
        return SpooledStream(stream, self._temporary_directory, validate_size)

    def _open_stored_file(self) -> RangeReader:
        if (virtual_file := self.file.virtual_file) is not None:
            self._stored_size = virtual_file.open_seekable().size
            source: LocalFile = self._spool_stream(virtual_file.open_stream())
        else:
            self._stored_size = self.file.size or 0
            try:
                source = LocalFile(io.FileIO(self.file.path or ""))
            except OSError as error:
                raise FileError(error.errno, error.strerror, self.name) from None
        return RangeReader(source.read_range, self._stored_size)

    def _get_handle(self) -> zipfile.ZipFile | RangeReader:
        if (handle := self._handle) is not None:
            return handle
        handle = self._open_stored_file()
        if self._is_zip:
            handle = zipfile.ZipFile(handle)
        elif (stream := _core.Decompressor(handle)).is_compressed:
            handle = RangeReader(self._spool_stream(stream).read_range, _UNKNOWN_SIZE)
        self._handle = handle
        _open_archives.append(weakref.ref(self))
        if len(_open_archives) > _MAX_OPEN_ARCHIVES and (oldest := _open_archives.popleft()()):
            oldest._handle = oldest._spooled_member = None
        return handle

    def open_member(self, member: ArchiveMember) -> Readable:
        """Open `member` for sequential reading."""
        if isinstance(handle := self._get_handle(), zipfile.ZipFile):
            return _ZipMemberReader(handle, member.location)
        return self.open_seekable(member)

    def open_seekable(self, member: ArchiveMember) -> RangeReader:
        """Open `member` for random access. A zip member is decompressed to a temporary file."""
        if isinstance(handle := self._get_handle(), RangeReader):
            return RangeReader(handle.read_range, member.size, member.location)
        spooled_member = self._spooled_member
        if spooled_member is None or spooled_member[0] != member.location:
            spooled_member = member.location, self._spool_stream(self.open_member(member))
            try:
                spooled_member[1].read_range(member.size, 1)
            except EOFError as error:
                raise create_archive_error(self.name, error) from None
            self._spooled_member = spooled_member
        return RangeReader(spooled_member[1].read_range, member.size)

    def list_members(self) -> dict[str, ArchiveMember]:
        """Return the regular files by relative path. A later entry replaces an earlier one."""
        members, skipped_names = {}, []
        try:
            handle = self._get_handle()
            entries = (
                self._list_zip_entries(handle)
                if isinstance(handle, zipfile.ZipFile)
                else self._list_tar_entries(handle)
            )
            for raw_name, location, size in entries:
                if size is None:
                    skipped_names.append(raw_name)
                    continue
                self.record_size(location, size)
                name = self._normalize_name(raw_name)
                members[name] = ArchiveMember(self, name, location, size)
        except InputError:
            raise
        except (*ZIP_ERRORS, tarfile.TarError, NotImplementedError, ValueError) as error:
            raise create_archive_error(self.name, error) from None
        if skipped_names:
            emit_warning(
                "skipped {count:,} link(s) or special file(s) in {archive}, such as {name!r}",
                values={
                    "count": len(skipped_names),
                    "archive": self.name,
                    "name": skipped_names[0],
                },
            )
        parents = {str(parent) for name in members for parent in PurePosixPath(name).parents}
        if conflicts := parents.intersection(members):
            raise create_archive_error(self.name, f"{min(conflicts)!r} is a file and a directory")
        return members

    def _normalize_name(self, name: str) -> str:
        """Return `name` as a relative path, as `tar` and `unzip` do. Reject `..`."""
        components = [item for item in re.split(r"[/\\]", name) if item not in ("", ".")]
        if not components or ".." in components or "\0" in name:
            raise InputError(
                f"the archive {self.name} has the member {name!r}, whose path is invalid or leaves "
                "the archive's directory; create the archive again with relative paths"
            )
        return "/".join(components)

    def _list_zip_entries(self, archive: zipfile.ZipFile) -> Iterator[tuple[str, int, int | None]]:
        for index, entry in enumerate(archive.infolist()):
            name = entry.filename
            if not entry.flag_bits & _ZIP_UTF8_FLAG:
                # macOS and Info-ZIP write UTF-8 names without the flag.
                with suppress(UnicodeError):
                    name = name.encode("cp437").decode()
            if not name.endswith(("/", "\\")):
                validate_zip_entry(self.name, entry)
                is_regular = stat.S_IFMT(entry.external_attr >> 16) != stat.S_IFLNK
                yield name, index, entry.file_size if is_regular else None

    def _list_tar_entries(self, file: RangeReader) -> Iterator[tuple[str, int, int | None]]:
        file.seek(0)
        with tarfile.open(fileobj=file, mode="r:") as archive:
            for entry in archive:
                if entry.issparse() or entry.size < 0:
                    raise ValueError(f"{entry.name!r} is sparse or has a negative size")
                if not entry.isdir():
                    yield entry.name, entry.offset_data, entry.size if entry.isreg() else None
            file.seek(archive.offset)
        # `tarfile` ends silently at a missing or invalid header. This also verifies the checksum.
        trailer = iter(partial(file.read, CHUNK_BYTES), b"")
        if {not chunk.strip(b"\0") for chunk in trailer} != {True}:
            raise ValueError(f"no valid header or end marker at byte {archive.offset:,}")


def validate_zip_entry(archive_name: str, entry: zipfile.ZipInfo) -> None:
    """Reject an entry that `zipfile` cannot decompress."""
    is_encrypted = entry.flag_bits & _ZIP_ENCRYPTED_FLAG
    if is_encrypted or entry.compress_type not in _ZIP_METHODS:
        problem = "encryption" if is_encrypted else f"compression method {entry.compress_type}"
        raise InputError(
            f"{entry.filename!r} in {archive_name} uses {problem}, which is unsupported; "
            "extract the archive and pass the extracted files"
        )


def list_archive_files(
    file: InputFile, directory: str, input_format: str | None, temporary_directory: Path
) -> list[InputFile]:
    """List the corpus files of an archive as those of a directory, with names in `directory`."""
    archive = Archive(file, temporary_directory)
    if file.size is None and file.virtual_file is None:
        raise InputError(f"the archive {archive.name} cannot be read from a pipe; pass a file path")
    members = archive.list_members()
    return [
        file._replace(
            name=str(PurePosixPath(directory, name)),
            format=input_format or infer_format(name),
            size=None if file.size is None else members[name].size,
            virtual_file=members[name],
        )
        for name in select_corpus_names(members, archive.name)
    ]
