"""Formats numbers and tags for the text of a report."""

from collections.abc import Callable, Iterable, Sequence
from statistics import fmean

from corpuskit.corpus.groups import MISSING_GROUP_LABEL

#: Proportions of groups with fewer words are too noisy to plot.
MIN_GROUP_SIZE = 50

_POS_NAMES = {
    "NOUN": "nouns",
    "VERB": "verbs",
    "ADJ": "adjectives",
    "ADV": "adverbs",
    "PROPN": "proper nouns",
    "NUM": "numbers",
    "PRON": "pronouns",
    "ADP": "adpositions",
    "AUX": "auxiliaries",
    "DET": "determiners",
    "INTJ": "interjections",
    "CCONJ": "coordinators",
    "SCONJ": "subordinators",
    "PART": "particles",
    "PUNCT": "punctuation",
    "SYM": "symbols",
    "X": "other",
}


def format_pos(tag: str) -> str:
    """Return the plural English name of a Universal part-of-speech tag."""
    return _POS_NAMES.get(tag, tag)


def format_percent(value: float | None, digit_count: int = 0) -> str:
    """Format a proportion as a percentage, never rounding to 0% or 100%."""
    if value is None:
        return "–"
    step = 0.01 / 10**digit_count
    if 0 < value <= step / 2:
        return f"<{step:.{digit_count}%}"
    if 1 - step / 2 <= value < 1:
        return f">{1 - step:.{digit_count}%}"
    return f"{value:.{digit_count}%}"


def format_number(value: float | None, digit_count: int = 2) -> str:
    """Format a number with a Unicode minus sign."""
    return "–" if value is None else f"{value:z.{digit_count}f}".replace("-", "−")


def format_estimate(value: float, low: float, high: float) -> str:
    """Format a number with its interval."""
    return f"{format_number(value)} ({format_number(low)} to {format_number(high)})"


def format_proportion(value: float, low: float, high: float) -> str:
    """Format a proportion with its interval."""
    return "{} ({} to {})".format(*(format_percent(number, 1) for number in (value, low, high)))


def format_range(values: Iterable[float | None], format_value: Callable[[float], str]) -> str:
    """Format the mean and the range of the values that are not `None`."""
    numbers = [value for value in values if value is not None]
    return "{} ({} to {})".format(*map(format_value, (fmean(numbers), min(numbers), max(numbers))))


def format_list(names: Sequence[str]) -> str:
    """Join one or more names with commas and a final "and"."""
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def format_group(name: object) -> str:
    """Format the name of a group of documents; `None` is that of the records without the field."""
    return MISSING_GROUP_LABEL if name is None else " ".join(str(name).split()) or '""'


def format_q_value(value: float | None) -> str:
    """Format an adjusted p-value for a table cell."""
    return "–" if value is None else "<0.001" if value < 0.001 else f"{value:.3f}"


def format_p_value(value: float) -> str:
    """Format a p-value with three decimals, or as an upper bound."""
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"
