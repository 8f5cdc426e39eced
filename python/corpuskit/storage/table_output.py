"""Writing a table: formatted on a terminal, as TSV to a pipe, or to a file."""

import sys
from collections.abc import Iterable

import polars as pl

from corpuskit.runtime.terminal import escape_control_characters
from corpuskit.storage.paths import StrPath
from corpuskit.storage.tables import read_table as read_table
from corpuskit.storage.tables import save_table, serialize_table
from corpuskit.storage.tables import validate_table_path as validate_table_path

_MAX_TERMINAL_ROWS = 200
_HEAD_AND_TAIL_ROWS = 20
_MAX_CELL_WIDTH = 72


def write_table(
    frame: pl.DataFrame,
    output: StrPath | None = None,
    inputs: Iterable[StrPath] = (),
) -> None:
    """Write `frame` to `output`, which must not be one of `inputs`, or else to standard output."""
    if output is not None:
        save_table(frame, output, inputs)
    elif sys.stdout.isatty():
        _print_table(frame)
    else:
        sys.stdout.flush()
        sys.stdout.buffer.write(serialize_table(frame))
        sys.stdout.buffer.flush()


def _print_table(frame: pl.DataFrame) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    nonempty_columns = [column for column in frame if column.null_count() < len(column)] or list(
        frame
    )
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in nonempty_columns:
        table.add_column(
            Text(_format_cell(column.name)),
            justify="right" if column.dtype.is_numeric() else "left",
        )
    visible_frame = pl.DataFrame(nonempty_columns)
    is_truncated = len(visible_frame) > _MAX_TERMINAL_ROWS
    rows = visible_frame.head(_HEAD_AND_TAIL_ROWS).rows() if is_truncated else visible_frame.rows()
    if is_truncated:
        rows += [("…",) * visible_frame.width, *visible_frame.tail(_HEAD_AND_TAIL_ROWS).rows()]
    for row in rows:
        table.add_row(*(Text(_format_cell(value)) for value in row))
    # Rich truncates numbers to fit the console width, so let the terminal wrap long lines.
    console = Console(width=10_000)
    console.print(table)
    if is_truncated:
        footer = f"{len(visible_frame):,} rows; write to a file or a pipe for the complete table."
        console.print(Text(footer, style="dim"))


def _format_cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:.1e}" if 0 < abs(value) < 0.0005 else f"{value:.3f}"
    text = escape_control_characters(str(value))
    return text if len(text) <= _MAX_CELL_WIDTH else text[: _MAX_CELL_WIDTH - 1] + "…"
