"""Reading and writing table files. The suffix selects the format; word columns remain strings."""

import errno
import io
import re
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path

import polars as pl

from corpuskit import _core
from corpuskit.errors import FileError, InputError, validate_option
from corpuskit.runtime.forking import validate_fork_safety
from corpuskit.storage.atomic import validate_output_path, write_atomically
from corpuskit.storage.formulas import FORMULA_PREFIX, escape_formula, unescape_formula
from corpuskit.storage.lists import DELIMITERS, MAX_TITLE_ROWS, detect_delimiter
from corpuskit.storage.paths import StrPath, is_device

SUFFIXES = (".tsv", ".csv", ".parquet", ".json")
#: Columns that are read as strings even if every cell parses as a number.
TEXT_COLUMNS = frozenset(
    {"word", "lemma", "base", "suffix", "pos", "lang", "vectors", "test", "answer", "missing"}
    | {"group"}
)
_TAGS_HEADER = re.compile(r"(?=.*\bword\b)(?=.*\bpos\b).*[\t;,]", re.IGNORECASE)
_SAMPLE_CHARACTERS = 1 << 16
_TEXT_TYPES = (pl.String, pl.Categorical, pl.Enum)


def validate_table_path(path: StrPath | None, inputs: Iterable[StrPath] = ()) -> None:
    """Raise the errors that `save_table` would raise for `path`, before a long job starts."""
    if path is not None:
        validate_fork_safety()
        validate_output_path(path, inputs)
        validate_option(
            Path(path).suffix.lower() in SUFFIXES or is_device(path),
            "unknown table format of {path}; expected one of the suffixes {suffixes}",
            values={"path": path, "suffixes": ", ".join(SUFFIXES)},
        )
        if Path(path).is_dir():
            raise FileError(errno.EISDIR, "Is a directory", path)


def save_table(frame: pl.DataFrame, output: StrPath, inputs: Iterable[StrPath] = ()) -> None:
    """Write `frame` to the file `output`, which must not be one of `inputs`."""
    validate_table_path(output)
    # Polars discards the `errno` of a failed write, so Python writes the file.
    content = serialize_table(frame, Path(output).suffix.lower())
    with write_atomically(output, inputs=list(inputs)) as path:
        path.write_bytes(content)


def serialize_table(frame: pl.DataFrame, suffix: str = ".tsv") -> memoryview:
    """Encode `frame` in the format of `suffix`, or as TSV if that is not in `SUFFIXES`."""
    buffer = io.BytesIO()
    if suffix == ".parquet":
        frame.write_parquet(buffer)
    elif suffix == ".json":
        frame.write_json(buffer)
    else:
        _escape_formulas(frame).write_csv(buffer, separator="," if suffix == ".csv" else "\t")
    return buffer.getbuffer()


def read_table(path: StrPath) -> pl.DataFrame:
    """Read a table in a format of `save_table`. A file with any other suffix is read as TSV."""
    validate_fork_safety()
    suffix = Path(path).suffix.lower()
    try:
        with open(path, "rb") as file:
            if suffix == ".parquet":
                return pl.read_parquet(file)
            if suffix == ".json":
                return pl.read_json(file, infer_schema_length=None)
        frame = _read_cells(Path(path), "," if suffix == ".csv" else "\t")
    except OSError as error:
        raise FileError(error.errno, error.strerror or str(error), path) from None
    except pl.exceptions.PolarsError as error:
        reason = str(error).partition("\n")[0]
        raise InputError(
            f"cannot read {path} as a table ({reason}); "
            f"save it as UTF-8 with one header line and one of the suffixes {', '.join(SUFFIXES)}"
        ) from error
    frame = frame.with_columns(pl.all().str.replace(f"^'({FORMULA_PREFIX})", "${1}"))
    frame = frame.rename(unescape_formula)
    return pl.DataFrame([_infer_column_type(column) for column in frame])


def _read_cells(path: Path, default_delimiter: str) -> pl.DataFrame:
    """Read a table as text. A spreadsheet may add a title, or change the delimiter and line end."""
    text = re.sub(r"\Asep=.[\r\n]+", "", _core.read_text(path))
    line_end = "\n" if "\n" in text else "\r"
    first_lines = text.split(line_end, MAX_TITLE_ROWS + 1)[: MAX_TITLE_ROWS + 1]
    title_lines = list(takewhile(lambda line: not _TAGS_HEADER.match(line), first_lines))
    if len(title_lines) < len(first_lines):
        text = text[sum(len(line) + 1 for line in title_lines) :]
    header = text.lstrip().partition(line_end)[0]
    candidates = "".join(filter(header.__contains__, default_delimiter + DELIMITERS))
    sample_lines = text[:_SAMPLE_CHARACTERS].split(line_end)
    delimiter = detect_delimiter(sample_lines, candidates or default_delimiter)
    return pl.read_csv(text.encode(), separator=delimiter, eol_char=line_end, infer_schema=False)


def _escape_formulas(frame: pl.DataFrame) -> pl.DataFrame:
    text_column_names = [name for name, dtype in frame.schema.items() if dtype in _TEXT_TYPES]
    columns = (frame[name].cast(pl.String) for name in text_column_names)
    escaped_columns = (column.str.replace(f"^({FORMULA_PREFIX})", "'${1}") for column in columns)
    return frame.with_columns(escaped_columns).rename(escape_formula)


def _infer_column_type(column: pl.Series) -> pl.Series:
    if column.name in TEXT_COLUMNS or column.null_count() == len(column):
        return column
    if column.drop_nulls().is_in(["true", "false"]).all():
        return column == "true"
    for dtype in (pl.Int64, pl.Float64):
        numeric_column = column.cast(dtype, strict=False)
        if numeric_column.null_count() == column.null_count():
            return numeric_column
    return column
