"""Reads user-supplied bias definitions, association tests, similarity pairs and analogies."""

import math
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from corpuskit.bias.wordlists.definitions import (
    GENDERS,
    Bias,
    WeatTest,
    Words,
    format_word_list,
    list_bias_names,
    load_built_in_bias,
)
from corpuskit.errors import InputError, OptionError
from corpuskit.runtime.progress import log_info
from corpuskit.storage.lists import (
    Row,
    drop_numeric_columns,
    is_word_header,
    read_delimited_rows,
    read_words,
    skip_title,
)
from corpuskit.storage.paths import StrPath, decode_path
from corpuskit.text.language import Language

BiasLike = StrPath | Bias | Sequence[Words]
"""A built-in bias's name, a file, a `Bias`, or sets of words such as `[("he", "she")]`."""

#: A space-delimited row whose only comma is a decimal comma.
_SPACED_ROW = re.compile(r"[^ ,]+ [^ ,]+ -?\d+,\d+")
_SCORE_COLUMN = re.compile(r"score|sim(ilarity|lex\d*)?|.*mean.*|puan|skor", re.IGNORECASE)


def load_bias(bias: BiasLike, language: Language | Callable[[], Language]) -> Bias:
    """Resolve `bias` to a `Bias`. `language` is used only for a built-in name."""
    if isinstance(bias, Bias):
        return bias
    if not isinstance(bias, str | os.PathLike):
        groups = bias[0] if bias else ()
        return Bias("the given words", groups, bias, list(zip(*bias, strict=False)))
    path = Path(bias)
    if path.suffix or len(path.parts) > 1 or not isinstance(bias, str):
        return read_bias(path)
    language = language() if callable(language) else language
    if bias in list_bias_names(language):
        return load_built_in_bias(bias, language)
    if path.is_file():
        return read_bias(path)
    built_in_names = ", ".join(list_bias_names(language))
    raise OptionError(
        "{0} must be a file or a built-in bias of {language} ({names}), got {value}",
        parameters=("bias",),
        values={"language": language.name, "names": built_in_names, "value": bias},
    )


def load_words(words: StrPath | Iterable[str] | None) -> list[str] | None:
    """Return `words` as a list, reading the file if it is a path."""
    if words is None:
        return None
    return read_words(words) if isinstance(words, str | os.PathLike) else list(words)


def read_bias(path: StrPath) -> Bias:
    """Read one column per group. Complete rows become `sets`, and columns become `names`.

    A first row with `male` and `female` is a header, and selects those two columns in that order.
    A first row that names a numeric column is also a header. Any other first row contains words,
    which are also the group names. Numeric columns are ignored.
    """
    rows = _read_rows(path)
    # A later row with both genders is a header only if the preceding rows are not word pairs.
    if len(rows[0].cells) == 1:
        rows = skip_title(rows, lambda cells: set(GENDERS) <= set(map(str.lower, cells)))
    rows, has_header = drop_numeric_columns(rows)
    header = [cell.lower() for cell in rows[0].cells]
    if set(GENDERS) <= set(header):
        _log_header(path, rows[0].line_number)
        groups, column_indices, data_rows = (
            list(GENDERS),
            [header.index(name) for name in GENDERS],
            rows[1:],
        )
    else:
        if has_header := has_header or is_word_header(header):
            _log_header(path, rows[0].line_number)
        groups, column_indices, data_rows = (
            rows[0].cells,
            list(range(len(header))),
            rows[has_header:],
        )
    columns = _extract_columns(path, rows[0], data_rows)
    columns = [columns[index] for index in column_indices]
    log_info(f"{path}: {len(groups)} groups, the first is positive: {format_word_list(groups)}")
    sets = [words for words in dict.fromkeys(zip(*columns, strict=True)) if all(words)]
    return Bias(
        decode_path(path), groups, sets, [_deduplicate_nonempty(column) for column in columns]
    )


def read_weat(path: StrPath) -> WeatTest:
    """Read four columns under a header: two lists of targets, then two of attributes."""
    header, *data_rows = drop_numeric_columns(_read_rows(path))[0]
    if len(header.cells) != 4:
        raise InputError(
            f"{path}, line {header.line_number}: expected a header that names four columns, "
            "two of targets and two of attributes; start a title with #"
        )
    log_info(f"{path}: line {header.line_number} is read as a header ({', '.join(header.cells)})")
    columns = [
        _deduplicate_nonempty(column) for column in _extract_columns(path, header, data_rows)
    ]
    return WeatTest(decode_path(Path(path).stem), columns[:2], columns[2:])


def read_similarity(path: StrPath) -> list[tuple[str, str, float]]:
    """Read two words and a score per line, after an optional header."""
    pairs = []
    delimiter, rows = _read_delimited_list(path)
    rows = skip_title(rows, lambda cells: bool(_find_similarity_columns(cells)))
    columns = _find_similarity_columns(rows[0].cells) or [0, 1, 2]
    column_count = 3
    for index, (line_number, cells) in enumerate(rows):
        # In a comma-delimited row, an unquoted `6,77` is either one score or two columns.
        score_cells = cells[columns[2] : columns[2] + 2]
        is_ambiguous = delimiter == "," and len(cells) > column_count
        if is_ambiguous and re.fullmatch(r"[-+]?\d+,\d+", score_text := ",".join(score_cells)):
            raise InputError(
                f"{path}, line {line_number}: {score_text} is either one score or two columns; "
                "write the score with a decimal point, or add a header that names every column"
            )
        try:
            first_word, second_word, score_text = (cells[column] for column in columns)
            score = float(score_text.replace(",", "."))
        except (ValueError, IndexError):
            score = math.nan
        if math.isfinite(score) and first_word and second_word:
            pairs.append((first_word, second_word, score))
        elif index == 0 and _is_similarity_header(cells):
            _log_header(path, line_number)
            column_count = len(cells)
        else:
            raise InputError(
                f"{path}, line {line_number}: expected two words and a score, "
                f"got {' | '.join(cells)}; correct the line, or start it with #"
            )
    return pairs


def _find_similarity_columns(header: list[str]) -> list[int]:
    """Return the indices of the two words and the score, or none unless `header` names them."""
    word_columns = [column for column, name in enumerate(header) if is_word_header([name])]
    score_columns = [column for column, name in enumerate(header) if _SCORE_COLUMN.fullmatch(name)]
    return [*word_columns, score_columns[0]] if len(word_columns) == 2 and score_columns else []


def _is_similarity_header(cells: list[str]) -> bool:
    has_text_score = len(cells) >= 3 and not any(map(str.isdigit, cells[2]))
    return has_text_score or bool(_find_similarity_columns(cells))


def read_analogies(path: StrPath) -> list[list[str]]:
    """Read four words per line, a : b :: c : d. Lines that start with a colon are headings."""
    rows = [row for row in _read_rows(path) if not row.cells[0].startswith(":")]
    if rows and is_word_header(rows[0].cells):
        _log_header(path, rows.pop(0).line_number)
    for line_number, cells in rows:
        if len(cells) != 4:
            raise InputError(
                f"{path}, line {line_number}: expected four words, got {' '.join(cells)}; "
                "correct the line, or start it with #"
            )
    return [row.cells for row in rows]


def _log_header(path: StrPath, line_number: int) -> None:
    log_info(f"{path}: line {line_number} is read as a header")


def _read_rows(path: StrPath) -> list[Row]:
    return _read_delimited_list(path)[1]


def _read_delimited_list(path: StrPath) -> tuple[str, list[Row]]:
    """Return a list's delimiter and rows. If most rows have one cell, split them on spaces."""
    delimiter, rows = read_delimited_rows(path)
    if not rows:
        raise InputError(f"{path} contains no words; expected columns of words")
    is_delimited = Counter(len(row.cells) > 1 for row in rows).most_common(1)[0][0] or (
        len(rows[0].cells) > 1 and not any(" " in row.cells[0] for row in rows)
    )
    if is_delimited and not any(_SPACED_ROW.fullmatch(",".join(row.cells)) for row in rows):
        return delimiter, rows
    return " ", [Row(line_number, ",".join(cells).split()) for line_number, cells in rows]


def _extract_columns(path: StrPath, first_row: Row, data_rows: list[Row]) -> list[list[str]]:
    column_count = len(first_row.cells)
    for line_number, cells in data_rows:
        if len(cells) > column_count:
            raise InputError(
                f"{path}: line {line_number} has {len(cells)} columns, but line "
                f"{first_row.line_number} has {column_count}; "
                "use one column per group, and start a title with #"
            )
    if column_count < 2:
        raise InputError(f"{path} has one column; expected one column per group, such as he,she")
    return [
        [(row.cells + [""] * column_count)[index] for row in data_rows]
        for index in range(column_count)
    ]


def _deduplicate_nonempty(column: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, column)))
