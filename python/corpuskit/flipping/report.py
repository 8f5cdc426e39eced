"""Reports the result of flipping: the counts for `stats`, and the changed lines for `preview`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict

if TYPE_CHECKING:
    import polars as pl
    from rich.text import Text

CountRow = Sequence[Any]
"""`(word, replacement, is_male, mention_count, flip_count)`, as stored in shard metadata.

With `augment`, a sixth value counts the mentions in records that were written twice.
"""
Counts = Iterable[CountRow]

_TOKEN = re.compile(r"[\w\u0300-\u036f\xad]+|.", re.DOTALL)
_CONTROL_CHARACTER = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
# The number of characters before the first change of a line, and of tokens to display.
_CONTEXT_CHARACTERS, _MAX_TOKENS = 80, 120


class ShardSummary(TypedDict):
    """The counts of one shard. Versions 1 and 2 of the shard metadata store only `counts`."""

    counts: list[CountRow]
    skipped_record_count: int
    excluded_word_count: int


def merge_summaries(summaries: Iterable[ShardSummary | list[CountRow]]) -> ShardSummary:
    """Concatenate the count rows of `summaries`, and sum their other counts."""
    total = ShardSummary(counts=[], skipped_record_count=0, excluded_word_count=0)
    for summary in summaries:
        if isinstance(summary, list):
            total["counts"] += summary
        else:
            total["counts"] += summary["counts"]
            total["skipped_record_count"] += summary["skipped_record_count"]
            total["excluded_word_count"] += summary["excluded_word_count"]
    return total


def format_skipped_counts(summary: ShardSummary) -> str:
    """Format one line, with a leading line break, for each nonzero count of skipped items."""
    counts = {
        "Skipped records that name a person": summary["skipped_record_count"],
        "Skipped occurrences of excluded words": summary["excluded_word_count"],
    }
    return "".join(f"\n{label}: {count:,}" for label, count in counts.items() if count)


class PairCount(NamedTuple):
    """A row of the `stats` table. Only mentions that the rules allow to flip are counted."""

    male: str
    female: str
    seen: int
    flipped: int
    male_before: int
    female_before: int
    male_after: int
    female_after: int


def sum_by_pair(counts: Counts) -> list[PairCount]:
    """Sum the counts of each pair, and sort by descending mention count."""
    totals: dict[tuple[str, str], list[int]] = defaultdict(lambda: [0] * 5)
    for word, replacement, is_male, mention_count, flipped, *copied_counts in counts:
        total = totals[(word, replacement) if is_male else (replacement, word)]
        source, target = (1, 2) if is_male else (2, 1)
        total[0] += flipped
        total[source] += mention_count
        total[source + 2] += mention_count - flipped + sum(copied_counts)
        total[target + 2] += flipped
    rows = [
        PairCount(*pair, male + female, flipped, male, female, male_after, female_after)
        for pair, (flipped, male, female, male_after, female_after) in totals.items()
    ]
    return sorted(rows, key=lambda row: (-row.seen, row.male, row.female))


def create_table(counts: Counts) -> "pl.DataFrame":
    """Return a table with one row per pair that occurs, by descending mention count."""
    import polars as pl

    return pl.DataFrame(sum_by_pair(counts), schema=PairCount.__annotations__, orient="row")


def format_summary(counts: Counts) -> str:
    """Format the flip count, the gender balance before and after, and the most frequent pairs."""
    rows = sum_by_pair(counts)
    if not rows:
        return "Flipped nothing: no listed word was found."
    mention_count, flipped, male, female, male_after, female_after = (
        sum(column) for column in list(zip(*rows, strict=True))[2:]
    )
    top_pairs = ", ".join(
        f"{row.male}/{row.female} {row.flipped:,} of {row.seen:,}" for row in rows[:3]
    )
    return (
        f"Flipped {flipped:,} of {mention_count:,} words ({flipped / mention_count:.1%}): "
        f"{top_pairs}"
        f"{', ...' if len(rows) > 3 else ''}\n"
        f"Balance, male : female: {male:,} : {female:,} before ({male / mention_count:.1%} male), "
        f"{male_after:,} : {female_after:,} after "
        f"({male_after / (male_after + female_after):.1%} male)"
    )


def show_preview(texts: Iterable[tuple[str, str]], limit: int = 20) -> int:
    """Print the first changed lines of `(before, after)` texts, and return the line count.

    Changes are colored on a terminal, and always formatted as `[-old-]{+new+}`.
    """
    from rich.console import Console

    console = Console(highlight=False, soft_wrap=True)
    line_count = 0
    for before, after in islice(_iterate_changed_lines(texts), limit):
        console.print(_highlight_changes(before, after))
        line_count += 1
    return line_count


def _iterate_changed_lines(texts: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    for before, after in texts:
        if before != after:
            lines = zip(before.split("\n"), after.split("\n"), strict=True)
            yield from ((old, new) for old, new in lines if old != new)


def _highlight_changes(before: str, after: str) -> "Text":
    from difflib import SequenceMatcher

    from rich.text import Text

    mismatches = (
        index for index, (old, new) in enumerate(zip(before, after, strict=False)) if old != new
    )
    start = max(0, next(mismatches, min(len(before), len(after))) - _CONTEXT_CHARACTERS)
    old_tokens, new_tokens = (
        [
            _CONTROL_CHARACTER.sub(" ", token[0])
            for token in islice(_TOKEN.finditer(line, start), _MAX_TOKENS)
        ]
        for line in (before.rstrip(), after.rstrip())
    )
    if len(old_tokens) == len(new_tokens) and all(
        old.isspace() == new.isspace() for old, new in zip(old_tokens, new_tokens, strict=True)
    ):
        segments = [(old == new, old, new) for old, new in zip(old_tokens, new_tokens, strict=True)]
    else:
        opcodes = SequenceMatcher(None, old_tokens, new_tokens, autojunk=False).get_opcodes()
        segments = [
            (tag == "equal", "".join(old_tokens[i:j]), "".join(new_tokens[k:m]))
            for tag, i, j, k, m in opcodes
        ]
    is_truncated = max(len(old_tokens), len(new_tokens)) == _MAX_TOKENS
    # Lines that are truncated at the same token count can end at different words.
    while is_truncated and len(segments) > 1 and not segments[-1][0]:
        segments.pop()
    line = Text("…" if start else "")
    for is_equal, removed, added in segments:
        if is_equal:
            line.append(removed)
        else:
            line.append(f"[-{removed}-]" if removed else "", "red")
            line.append(f"{{+{added}+}}" if added else "", "bold green")
    return line.append("…" if is_truncated else "")
