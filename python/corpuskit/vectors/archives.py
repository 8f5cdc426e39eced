"""Selects the vector file in a zip or tar archive."""

import os
from pathlib import Path

from corpuskit.errors import InputError
from corpuskit.io.readers.inputs import InputFile, find_files, get_archive_suffix
from corpuskit.runtime.resources import get_temporary_directory

_MAX_LISTED_NAMES = 20


def find_archive(name: str) -> Path | None:
    """Return the archive that `name` is, or that contains the member `ARCHIVE/MEMBER`."""
    paths = (Path(name), *Path(name).parents)
    return next((path for path in paths if get_archive_suffix(path.name) and path.is_file()), None)


def select_member(archive: Path, name: str) -> InputFile | None:
    """Return the member that `name` specifies, or else the only one; `None` for a NumPy archive."""
    from corpuskit.io.readers.archives import list_archive_files

    (file,) = find_files(os.fspath(archive), None)
    files = list_archive_files(file, "", None, get_temporary_directory(None))
    members = {archive / member.name: member for member in files}
    if Path(name) != archive and Path(name) in members:
        return members[Path(name)]
    if Path(name) == archive and archive / "words.npy" in members:
        return None
    if Path(name) == archive and len(files) == 1:
        return files[0]
    problem = f"has {len(files)} files" if Path(name) == archive else f"has no member {name}"
    names = [*map(str, members)][:_MAX_LISTED_NAMES] + ["..."] * (len(files) > _MAX_LISTED_NAMES)
    raise InputError(f"the archive {archive} {problem}; specify one of: {', '.join(names)}")
