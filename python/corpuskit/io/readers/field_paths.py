"""The syntax of field paths, such as `doc.body` and `messages[].content`.

`rust/core/src/io/formats/json_fields.rs` applies the same rules to JSON files.
"""

from collections.abc import Iterable

from corpuskit.errors import InputError, validate_option
from corpuskit.io.readers.inputs import BatchSource, InputFile, get_display_name
from corpuskit.io.readers.options import ReaderConfig

ELEMENTS = "[]"
"""The path step that selects each element of a list."""


def match_key(keys: Iterable[str], path: str) -> tuple[str, str] | None:
    """Return the longest key that is the first step of `path`, and the remainder of `path`."""
    candidates = (
        key for key in keys if key == path or path.startswith((f"{key}.", f"{key}{ELEMENTS}"))
    )
    key = max(candidates, key=len, default=None)
    return None if key is None else (key, path[len(key) :])


def reject_plain_text(inputs: list[InputFile | BatchSource], parameter: str) -> None:
    """Reject the `parameter` that selects a field if none of `inputs` has fields."""
    has_default_format = any(not item.format for item in inputs)
    validate_option(
        any(item.format not in ("", "text") for item in inputs),
        "{0} requires records with fields, but {name} is read as plain text; remove {0}"
        + (", or set {1} to the format of the records" if has_default_format else ""),
        parameters=(parameter, "input_format"),
        values={"name": get_display_name(inputs[0])},
    )


def create_missing_column_error(
    name: str, path: str, parameter: str, available_paths: Iterable[str]
) -> InputError:
    """Create the error for a table `name` that lacks the `path` that `parameter` requests."""
    return InputError(
        "{name} has no column '{field}'; set {0} to one of: {columns}",
        parameters=(parameter,),
        values={"name": name, "field": path, "columns": ", ".join(available_paths)},
    )


def select_columns(name: str, config: ReaderConfig, column_names: list[str]) -> list[str]:
    """Return the columns that contain the text and metadata fields. Raise if one is missing."""
    columns: dict[str, None] = {}
    for path, parameter in config.list_requested_fields():
        if (match := match_key(column_names, path)) is None:
            raise create_missing_column_error(name, path, parameter, column_names)
        columns[match[0]] = None
    return list(columns)
