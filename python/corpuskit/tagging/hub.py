"""Gets a spaCy pipeline from the Hugging Face Hub or from a wheel, without pip.

A pipeline is only data. Its wheel may have a name that pip rejects and pin an old spaCy, so the
wheel is extracted into the Hub's cache and its Python code is never executed.
"""

import shutil
import tempfile
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from corpuskit.errors import InputError
from corpuskit.runtime.progress import log_info


class DownloadError(InputError):
    """No pipeline could be downloaded. The message contains only the reason."""


def find_pipeline_directory(directory: Path) -> Path | None:
    """Return the pipeline's directory: `directory` itself, or a package's subdirectory of it."""
    for pattern in ("", "*/", "*/*/"):
        candidates = [path.parent for path in directory.glob(f"{pattern}config.cfg")]
        candidates = [candidate for candidate in candidates if (candidate / "meta.json").is_file()]
        if candidates:
            return candidates[0] if len(candidates) == 1 else None
    return None


def download_pipeline(name: str) -> Path:
    """Return the directory of the pipeline `OWNER/NAME`, which is downloaded on first use."""
    import huggingface_hub as hub

    def fetch_files(directory: Path) -> None:
        try:
            file_names = hub.list_repo_files(name)
            wheel_paths = sorted(
                file_name for file_name in file_names if file_name.endswith(".whl")
            )
            if not wheel_paths and "config.cfg" not in file_names:
                raise DownloadError("it contains no spaCy pipeline")
            log_info(f"Downloading the tagger {name}")
            if wheel_paths:
                _extract_wheel(Path(hub.hf_hub_download(name, wheel_paths[-1])), directory)
            else:
                hub.snapshot_download(name, local_dir=directory)
        except InputError:
            raise
        except Exception as error:  # The Hub client propagates the errors of its HTTP library.
            raise DownloadError(_describe_error(error)) from error

    owner, _, repository = name.partition("/")
    try:
        return _get_cached_pipeline(owner, repository, fetch_files)
    except DownloadError:
        if (directory := _find_downloaded_pipeline(name)) is None:
            raise
        return directory


def _find_downloaded_pipeline(name: str) -> Path | None:
    """Return the pipeline in the Hub's own cache, which `hf download` fills."""
    from huggingface_hub import CacheNotFound, constants, scan_cache_dir

    with suppress(CacheNotFound):
        for repository in scan_cache_dir(constants.HF_HUB_CACHE).repos:
            if (repository.repo_type, repository.repo_id) == ("model", name):
                revisions = sorted(
                    repository.revisions,
                    key=lambda revision: ("main" in revision.refs, revision.last_modified),
                )
                for revision in reversed(revisions):
                    wheel_paths = sorted(revision.snapshot_path.glob("*.whl"))
                    if wheel_paths:
                        return unpack_wheel(wheel_paths[-1])
                    if directory := find_pipeline_directory(revision.snapshot_path):
                        return directory
    return None


def unpack_wheel(wheel_path: Path) -> Path:
    """Return the directory of the pipeline in a local wheel."""
    file_status = wheel_path.stat()
    version = f"{wheel_path.stem}-{file_status.st_size}-{file_status.st_mtime_ns}"
    return _get_cached_pipeline(
        "wheels", version, lambda directory: _extract_wheel(wheel_path, directory)
    )


def _get_cached_pipeline(owner: str, name: str, populate_directory: Callable[[Path], None]) -> Path:
    from huggingface_hub import cached_assets_path

    cache_directory = cached_assets_path("corpuskit", namespace=owner, subfolder=name)
    target_directory = cache_directory / "pipeline"
    if not target_directory.exists():
        with tempfile.TemporaryDirectory(dir=cache_directory) as temporary_directory:
            populate_directory(Path(temporary_directory))
            pipeline_directory = find_pipeline_directory(Path(temporary_directory))
            if pipeline_directory is None:
                raise DownloadError("it contains no spaCy pipeline")
            try:
                pipeline_directory.rename(target_directory)
            except OSError:
                if not target_directory.exists():  # Otherwise a concurrent run created it.
                    raise
    return target_directory


def _extract_wheel(wheel_path: Path, directory: Path) -> None:
    try:
        shutil.unpack_archive(wheel_path, directory, "zip")
    except (shutil.ReadError, zipfile.BadZipFile) as error:
        raise InputError(
            f"wheel {wheel_path} is truncated or corrupt; download it again"
        ) from error


def _describe_error(error: Exception) -> str:
    from huggingface_hub.errors import OfflineModeIsEnabled

    if isinstance(error, OfflineModeIsEnabled):
        return "HF_HUB_OFFLINE is set, and it is not in the cache"
    status_code = getattr(getattr(error, "response", None), "status_code", None)
    if status_code is not None:
        return f"HTTP status {status_code}"
    return error.strerror if isinstance(error, OSError) and error.strerror else "connection failed"
