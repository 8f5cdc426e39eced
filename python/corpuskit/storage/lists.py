"""Parsing word lists that are typed in an editor or exported from a spreadsheet."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from corpuskit import _core
from corpuskit.errors import InputError
from corpuskit.runtime.progress import log_info
from corpuskit.storage.formulas import unescape_formula
from corpuskit.storage.paths import StrPath

DELIMITERS = "\t;,"
MAX_TITLE_ROWS = 5

_NUMBER_PATTERN = re.compile(r"[-+−]?[.,]?\d[\d.,' ]*(e[-+]?\d+)? ?%?", re.IGNORECASE)
_WORD_COLUMN = re.compile(
    r"(word|term|token|profession|occupation|job|kelime|sözcük|meslek)(s|ler)?", re.IGNORECASE
)
_COUNT_COLUMN = re.compile(r"count|freq(uency)?|sayı|sıklık|frekans", re.IGNORECASE)
_NUMBERED_WORD_COLUMN = re.compile(r"(word|query|kelime|sözcük)[ _]?[1-4a-d]?", re.IGNORECASE)


class Row(NamedTuple):
    """One row of a list: its line number, and its cells without trailing empty ones."""

    line_number: int
    cells: list[str]


def detect_delimiter(lines: list[str], candidates: str = DELIMITERS) -> str:
    """Return the candidate that occurs in the most lines; on a tie, the first."""
    return max(candidates, key=lambda delimiter: sum(delimiter in line for line in lines))


def read_rows(path: StrPath, *, is_vocabulary: bool = False) -> list[Row]:
    """Read the rows of a list delimited by tabs, semicolons or commas.

    Blank rows and `#` comments are dropped, and cells are trimmed and normalized to NFC. A header
    is returned as an ordinary row. With `is_vocabulary`, formulas are unescaped, and a delimiter
    that most lines lack is part of a word, as in `1,000`.
    """
    return read_delimited_rows(path, is_vocabulary=is_vocabulary)[1]


def read_delimited_rows(path: StrPath, *, is_vocabulary: bool = False) -> tuple[str, list[Row]]:
    """Return the detected delimiter and the result of `read_rows`."""
    text = unicodedata.normalize("NFC", _core.read_text(Path(path)))
    lines = [
        "\n" if line.lstrip(' "').startswith(("#", "sep=", "```")) else line
        for line in io.StringIO(text, newline=None)
    ]
    delimiter = detect_delimiter(lines)
    line_count = sum(map(bool, map(str.strip, lines)))
    if is_vocabulary and 2 * sum(delimiter in line for line in lines) <= line_count:
        delimiter = "\t"
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows, line_number = [], 1
    try:
        for raw_cells in reader:
            if any("\n" in cell.strip() for cell in raw_cells):
                raise csv.Error("a cell spans several lines; check for an unclosed quote")
            cells = [
                " ".join(cell.replace("\u200b", "").replace("\ufeff", "").split())
                for cell in raw_cells
            ]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                cells = list(map(unescape_formula, cells)) if is_vocabulary else cells
                rows.append(Row(line_number, cells))
            line_number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line_number}: {error}") from None
    # Remove leading empty columns.
    while rows and not any(row.cells[0] for row in rows):
        rows = [Row(row.line_number, row.cells[1:]) for row in rows]
    return delimiter, rows


def is_word_header(cells: list[str]) -> bool:
    """Whether `cells` only name columns of words, as `word` and `word1 word2` do."""
    return all(map(_NUMBERED_WORD_COLUMN.fullmatch, cells))


def skip_title(rows: list[Row], is_header: Callable[[list[str]], bool]) -> list[Row]:
    """Drop the rows above a header of several cells, if one of the first rows is such a header."""
    for index, row in enumerate(rows[: MAX_TITLE_ROWS + 1]):
        if len(row.cells) > 1 and is_header(row.cells):
            return rows[index:]
    return rows


def drop_numeric_columns(rows: list[Row]) -> tuple[list[Row], bool]:
    """Remove counts and row numbers from a table of words.

    Returns:
        The remaining rows, and whether the first one is a header: it names a numeric column.
    """
    is_numeric: dict[int, bool] = {}
    for row in rows[1:] or rows:
        for index, cell in enumerate(row.cells):
            if cell:
                is_numeric[index] = is_numeric.get(index, True) and bool(
                    _NUMBER_PATTERN.fullmatch(cell)
                )
    if all(is_numeric.values()):
        return rows, False
    column_names = [cell for index, cell in enumerate(rows[0].cells) if is_numeric.get(index)]
    text_rows = [
        Row(line_number, [cell for index, cell in enumerate(cells) if not is_numeric.get(index)])
        for line_number, cells in rows
    ]
    return text_rows, not all(map(_NUMBER_PATTERN.fullmatch, filter(None, column_names)))


def read_words(path: StrPath) -> list[str]:
    """Read the distinct words of a list in order, without its header and numeric columns."""
    rows = read_rows(path)
    # Lines of `word count`, delimited by a space.
    space_delimited_rows = [
        Row(line_number, ",".join(cells).rsplit(maxsplit=1)) for line_number, cells in rows
    ]
    if all(len(row.cells) == 1 for row in rows) and all(
        len(cells) == 2 and _NUMBER_PATTERN.fullmatch(cells[1])
        for _, cells in space_delimited_rows[1:] or space_delimited_rows
    ):
        rows = space_delimited_rows
    cells = (unescape_formula(cell) for row in _select_word_cells(path, rows) for cell in row.cells)
    if not (words := list(dict.fromkeys(filter(None, cells)))):
        raise InputError(f"{path} contains no words; expected one word per line")
    return words


def _select_word_cells(path: StrPath, rows: list[Row]) -> list[Row]:
    """Return the column that a header names as words, or else every cell that is not a count."""
    rows = _drop_total_row(skip_title(rows, _is_word_count_header))
    column_names = rows[0].cells if rows else []
    columns = [column for column, name in enumerate(column_names) if _WORD_COLUMN.fullmatch(name)]
    if columns and (len(rows) > 1 or _is_word_count_header(column_names)):
        _log_header(path, rows[0])
        return [
            Row(line_number, cells[columns[0] : columns[0] + 1]) for line_number, cells in rows[1:]
        ]
    text_rows, has_header = drop_numeric_columns(rows)
    if text_rows != rows and any(len(row.cells) > 1 for row in text_rows):
        raise InputError(
            f"{path} is a table with several text columns; name the column of words `word` in a "
            "header"
        )
    if has_header:
        _log_header(path, rows[0])
    return text_rows[has_header:]


def _log_header(path: StrPath, row: Row) -> None:
    log_info(
        "{path}: line {line} is read as a header", values={"path": path, "line": row.line_number}
    )


def _is_word_count_header(cells: list[str]) -> bool:
    return any(map(_WORD_COLUMN.fullmatch, cells)) and any(map(_COUNT_COLUMN.fullmatch, cells))


def _drop_total_row(rows: list[Row]) -> list[Row]:
    """Drop a last row that is labelled as a total and equals the sum of the preceding counts."""
    counts = [float(row.cells[-1]) for row in rows if row.cells[-1].isdecimal()]
    has_sum = len(counts) > 2 and counts[-1] == sum(counts[:-1])
    return rows[:-1] if has_sum and rows[-1].cells[0].lower() in ("total", "toplam") else rows


def split_list(items: str | Iterable[str]) -> tuple[str, ...]:
    """Return the distinct nonempty items of a comma-delimited string or of an iterable."""
    raw_items = items.split(",") if isinstance(items, str) else items
    return tuple(dict.fromkeys(filter(None, map(str.strip, raw_items))))
