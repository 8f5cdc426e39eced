"""Resolving a path or a hub address to the inputs of a corpus."""

from collections.abc import Iterator
from os.path import isdir

from corpuskit.io.readers.arrow_files import ArrowSource
from corpuskit.io.readers.hub import HUB_PREFIX, parse_hub_address
from corpuskit.io.readers.inputs import BatchSource, InputFile, find_files, get_archive_suffix
from corpuskit.io.readers.parquet import ParquetSource
from corpuskit.io.readers.remote_files import find_hub_files, is_hub_path
from corpuskit.runtime.resources import get_temporary_directory
from corpuskit.storage.paths import StrPath


def find_path_inputs(
    name: str, input_format: str | None, tmp: StrPath | None
) -> Iterator[InputFile | BatchSource]:
    """Yield the inputs at `name`. An archive among other files is read as a subdirectory."""
    if is_hub_path(name):
        files = find_hub_files(name, input_format)
        is_single_file = len(files) == 1
    elif name.startswith(HUB_PREFIX):
        yield parse_hub_address(name)
        return
    else:
        files, is_single_file = find_files(name, input_format), not isdir(name)
    for file in files:
        members = [file]
        if suffix := get_archive_suffix(file.name):
            from corpuskit.io.readers.archives import list_archive_files

            directory = "" if is_single_file else file.name[: -len(suffix)]
            members = list_archive_files(
                file, directory, input_format, get_temporary_directory(tmp)
            )
        for member in members:
            source_type = {"parquet": ParquetSource, "arrow": ArrowSource}.get(member.format)
            yield member if source_type is None else source_type(member)
