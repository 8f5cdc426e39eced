"""Selects the values of parsed JSON records by field path."""

from collections.abc import Iterator
from typing import Any

from corpuskit.errors import InputError
from corpuskit.io.readers.field_paths import ELEMENTS, match_key
from corpuskit.storage.serialization import JsonObject

Location = tuple[Any, str | int]
"""An object or a list, and the key or index of one of its values."""


def _find_locations(location: Location, remainder: str) -> Iterator[Location]:
    value = location[0][location[1]]
    if not remainder:
        yield location
    elif remainder.startswith(ELEMENTS) and isinstance(value, list):
        for index in range(len(value)):
            yield from _find_locations((value, index), remainder.removeprefix(ELEMENTS))
    elif (
        remainder[0] == "."
        and isinstance(value, dict)
        and (match := match_key(value, remainder[1:]))
    ):
        yield from _find_locations((value, match[0]), match[1])


def find_value(record: JsonObject, path: str) -> object:
    """Return the value at `path`, or `None` if there is none."""
    locations = _find_locations(([record], 0), f".{path}")
    return next((container[key] for container, key in locations), None)


def list_absent_fields(records: list[JsonObject], paths: list[str]) -> tuple[str, ...]:
    """Return the `paths` that select no value, not even null, in any of `records`."""
    return tuple(
        path
        for path in paths
        if not any(any(_find_locations(([record], 0), f".{path}")) for record in records)
    )


def locate_texts(record: JsonObject, name: str, paths: list[str]) -> list[Location]:
    """Return the location of each string at `paths`, in the order of `TextLayout`.

    A path that selects no string yields the location of an empty string outside `record`.
    """
    locations: list[Location] = []
    for path in paths:
        first_index = len(locations)
        for container, key in _find_locations(([record], 0), f".{path}"):
            is_list = isinstance(container[key], list)
            for location in _find_locations((container, key), ELEMENTS if is_list else ""):
                value = location[0][location[1]]
                if isinstance(value, str):
                    locations.append(location)
                # NaN is a missing value; another path can select the strings of an object.
                elif value is not None and value == value and not (is_list and len(paths) > 1):
                    raise InputError(
                        "'{field}' of {name} is not a string; set {0} to a string field",
                        parameters=("field",),
                        values={"field": path, "name": name},
                    )
        if len(locations) == first_index:
            locations.append(([""], 0))
    return locations
