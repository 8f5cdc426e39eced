"""The files of hub datasets: listing by path or glob, and range requests with retries."""

import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from io import BufferedReader
from pathlib import PurePosixPath
from typing import Any, TypeVar

from corpuskit.errors import CorpuskitError, FileError, InputError
from corpuskit.io.readers.inputs import InputFile, VirtualFile, infer_format, select_corpus_names
from corpuskit.runtime.progress import log_info
from corpuskit.storage.streams import RangeReader, Readable

T = TypeVar("T")

RETRY_SECONDS = 300
_MAX_DELAY_SECONDS = 30
_REQUEST_BYTES = 8 << 20
_TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504)
#: The base classes of network failures in HTTPX, aiohttp and the standard library.
_NETWORK_ERRORS = {"TransportError", "ClientError", "ConnectionError", "TimeoutError"}

_LOG_IN = "run `hf auth login` or set HF_TOKEN"
_REMEDIES = {
    # The hub answers an anonymous request for a nonexistent dataset with 401.
    401: f"check the name; if the dataset is private or gated, {_LOG_IN}",
    403: f"{_LOG_IN}, and accept the dataset's terms on its page",
    404: f"check the name and the revision; if the dataset is private, {_LOG_IN}",
    429: f"the rate limit was exceeded; rerun later to resume, or {_LOG_IN}",
}
_HUB_PATH = re.compile(r"hf://datasets/[^/:@]+/[^/:@]+(@[^/:]+)?/.+")
_GLOB_CHARACTER = re.compile(r"[*?\[]")


def _iterate_causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


def _get_status_code(error: BaseException) -> int | None:
    responses = (getattr(cause, "response", None) for cause in _iterate_causes(error))
    return next(filter(None, (getattr(item, "status_code", None) for item in responses)), None)


def _is_transient(error: BaseException, was_connected: bool) -> bool:
    if (status_code := _get_status_code(error)) is not None:
        return status_code in _TRANSIENT_STATUSES
    classes = (base for cause in _iterate_causes(error) for base in type(cause).__mro__)
    return was_connected and any(base.__name__ in _NETWORK_ERRORS for base in classes)


@contextmanager
def convert_hub_errors(name: str) -> Iterator[None]:
    """Raise `InputError` for any failure. A transient one is a `FileError`, to keep checkpoints."""
    try:
        yield
    except CorpuskitError:
        raise
    # The libraries, their HTTP client and their parsers share no base class for their errors.
    except Exception as error:
        status_code, is_transient = _get_status_code(error), _is_transient(error, True)
        if status_code in _REMEDIES or (status_code and is_transient):
            remedy = _REMEDIES.get(
                status_code or 0, "the hub is unavailable; rerun later to resume"
            )
            message = f"{name}: HTTP status {status_code}; {remedy}"
        else:
            reason = " ".join(str(error).split())[:400] or type(error).__name__
            remedy = (
                "check the connection, and rerun to resume"
                if is_transient
                else "check the name and the data"
            )
            message = f"cannot read {name} ({reason}); {remedy}"
        raise (FileError(None, message, None) if is_transient else InputError(message)) from error


def retry_request(name: str, request: Callable[[], T], *, was_connected: bool = True) -> T:
    """Call `request`, with exponential backoff for `RETRY_SECONDS` after a transient failure.

    Without `was_connected`, a network failure is not retried: the machine is probably offline.
    """
    start_time, delay, total_delay = time.monotonic(), 1, 0
    with convert_hub_errors(name):
        while True:
            try:
                return request()
            except Exception as error:
                elapsed_seconds = max(time.monotonic() - start_time, total_delay)
                if elapsed_seconds >= RETRY_SECONDS or not _is_transient(error, was_connected):
                    raise
            log_info(f"A request for {name} failed; retrying in {delay} s")
            time.sleep(delay)
            total_delay, delay = total_delay + delay, min(2 * delay, _MAX_DELAY_SECONDS)


@dataclass(frozen=True)
class RemoteFile(VirtualFile):
    """A file at an `fsspec` URL. A hub URL includes the commit, so its content is constant."""

    url: str
    name: str

    @property
    def display_name(self) -> str:
        """The address, as the user would type it."""
        return self.name

    @property
    def version(self) -> object:
        """The URL."""
        return self.url

    def open_stream(self) -> Readable:
        """Open the file for sequential reading, in large requests."""
        return BufferedReader(self.open_seekable(), _REQUEST_BYTES)

    def open_seekable(self) -> RangeReader:
        """Open the file. Each read is one request for exactly its bytes."""
        file, lock = retry_request(self.name, self._open_file), threading.Lock()

        def fetch_range(offset: int, size: int) -> bytes:
            with lock:
                file.seek(offset)
                chunk: bytes = file.read(size)
            if len(chunk) != size:
                raise ConnectionError(f"expected {size} bytes, got {len(chunk)}")
            return chunk

        return RangeReader(
            lambda offset, size: retry_request(self.name, partial(fetch_range, offset, size)),
            file.size,
        )

    def _open_file(self) -> Any:
        from fsspec import url_to_fs

        is_on_hub = self.url.startswith("hf://")
        file_system, path = (_get_file_system(), self.url) if is_on_hub else url_to_fs(self.url)
        return file_system.open(path, "rb", cache_type="none")


def _get_file_system(*, skip_instance_cache: bool = False) -> Any:
    from huggingface_hub import HfFileSystem, constants

    return HfFileSystem(endpoint=constants.ENDPOINT, skip_instance_cache=skip_instance_cache)


def is_hub_path(address: str) -> bool:
    """Whether `address` has the form `hf://datasets/OWNER/NAME[@REVISION]/PATH`."""
    return _HUB_PATH.fullmatch(address) is not None


def find_hub_files(address: str, input_format: str | None) -> list[InputFile]:
    """List the files of a hub path, which can be a file, a directory or a glob."""
    root, pattern, paths = retry_request(
        address, partial(_list_paths, address), was_connected=False
    )
    if not paths:
        raise InputError(f"no file matches {address}; check the path on the dataset's page")
    # Names are relative to the directory or, for a glob, to its components without wildcards.
    is_file = paths == [pattern]
    prefix = _GLOB_CHARACTER.split(pattern)[0]
    base = PurePosixPath(prefix.rpartition("/")[0] if is_file or prefix != pattern else pattern)
    names = [str(PurePosixPath(path).relative_to(base)) for path in paths]
    repository = root.partition("@")[0]
    return [
        InputFile(
            None,
            name,
            input_format or infer_format(name),
            virtual_file=RemoteFile(
                f"hf://{root}/{base / name}", f"hf://{repository}/{base / name}"
            ),
        )
        for name in (names if is_file else select_corpus_names(names, address))
    ]


def _list_paths(address: str) -> tuple[str, str, list[str]]:
    """Return the repository at its commit, and the pattern and its matches relative to that."""
    from huggingface_hub import HfApi

    # A cached instance would remember that a dataset was inaccessible.
    file_system = _get_file_system(skip_instance_cache=True)
    # Polars and DuckDB define `~parquet` as the branch of the hub's Parquet conversion.
    location = file_system.resolve_path(address.replace("@~parquet/", "@refs%2Fconvert%2Fparquet/"))
    commit = HfApi().dataset_info(location.repo_id, revision=location.revision).sha
    root, pattern = f"datasets/{location.repo_id}@{commit}", location.path_in_repo.strip("/")
    list_entries = file_system.glob if _GLOB_CHARACTER.search(pattern) else file_system.find
    entries = list_entries(f"{root}/{pattern}", detail=True)
    paths = [path for path, entry in entries.items() if entry["type"] == "file"]
    return root, pattern, [path.removeprefix(f"{root}/") for path in paths]
