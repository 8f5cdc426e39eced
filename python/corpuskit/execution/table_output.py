"""Writes a table in batches, so that it need not fit in memory."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from corpuskit.execution.job import STDOUT
from corpuskit.execution.row_output import save_parquet_tables
from corpuskit.execution.text_output import open_output, open_sink
from corpuskit.storage.paths import StrPath
from corpuskit.storage.tables import serialize_table, validate_table_path


def write_table_batches(
    batches: Iterator[pl.DataFrame], output: StrPath | None, input_paths: list[Path]
) -> pl.DataFrame | None:
    """Write `batches` as one table in a format of `save_table` or, with no `output`, return it.

    There must be at least one batch, and no column name may contain a line break.
    """
    if output is None:
        return pl.concat(batches)
    validate_table_path(None if output == STDOUT else output, input_paths)
    suffix = Path(output).suffix.lower()
    with open_output(output, input_paths) as path:
        if suffix == ".parquet":
            save_parquet_tables((batch.to_arrow() for batch in batches), path, {})
        else:
            with open_sink(path, 1) as sink:
                for content in _serialize_batches(batches, suffix):
                    sink.write_bytes(content, 0)
    return None


def _serialize_batches(batches: Iterator[pl.DataFrame], suffix: str) -> Iterator[bytes]:
    """Yield consecutive parts of the file. The header is deferred until there is a row."""
    is_json, has_rows, prefix = suffix == ".json", False, b""
    for batch in batches:
        content = bytes(serialize_table(batch, suffix))
        header_length = 1 if is_json else content.index(b"\n") + 1
        if not has_rows:
            prefix = content[:header_length]
        if len(batch):
            yield prefix + content[header_length : -1 if is_json else None]
            has_rows, prefix = True, b"," if is_json else b""
    yield (b"" if has_rows else prefix) + (b"]" if is_json else b"")
