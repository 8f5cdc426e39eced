"""Escaping the table cells that a spreadsheet would evaluate as formulas."""

import re

FORMULA_PREFIX = r"""['"]*[=+\-@\t\r]"""
"""Matches the start of a cell that is escaped by prepending an apostrophe.

A cell that already starts with apostrophes gets one more, which makes the escape reversible.
"""

_FORMULA = re.compile(FORMULA_PREFIX)
_FORMULA_LINE = re.compile(f"^(?={FORMULA_PREFIX})".encode(), re.MULTILINE)


def escape_formula(cell: str) -> str:
    """Return `cell` with an apostrophe prepended if a spreadsheet would evaluate it."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unescape_formula(cell: str) -> str:
    """Invert `escape_formula`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell


def escape_formula_lines(lines: bytes) -> bytes:
    """Apply `escape_formula` to the first cell of each line."""
    return _FORMULA_LINE.sub(b"'", lines)
