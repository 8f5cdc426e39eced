"""Time `flip` on nested JSON Lines, and a `Flipper` on a Polars series.

    python benches/field_speed.py [MEGABYTES]

Command times include startup.
"""

import json
import sys
from functools import partial
from pathlib import Path

import polars as pl

import corpuskit as ck
import harness
from flip_speed import create_replacements, measure_flip

MESSAGES_PER_RECORD = 4
SEED_MEGABYTES = 10
# Maps a name to its path and to the function that creates a record from its texts.
RECORD_SHAPES = {
    "flat": ("text", lambda texts: {"text": "\n".join(texts)}),
    "object": ("doc.body", lambda texts: {"doc": {"kind": "web", "body": "\n".join(texts)}}),
    "chat": (
        "messages[].content",
        lambda texts: {"messages": [{"role": "user", "content": text} for text in texts]},
    ),
}


def read_lines(lang: str, megabytes: int) -> list[str]:
    return list(filter(None, harness.get_corpus(lang, megabytes).read_text("utf-8").splitlines()))


def write_records(lang: str, shape: str, megabytes: int, path: Path) -> None:
    lines, create_record = read_lines(lang, SEED_MEGABYTES), RECORD_SHAPES[shape][1]
    records = (
        {"id": index, **create_record(lines[index : index + MESSAGES_PER_RECORD])}
        for index in range(0, len(lines), MESSAGES_PER_RECORD)
    )
    seed = "".join(f"{json.dumps(record, ensure_ascii=False)}\n" for record in records).encode()
    with path.open("wb") as file:
        file.writelines([seed] * (megabytes // SEED_MEGABYTES))


def benchmark_nested_records(megabytes: int) -> None:
    harness.print_header("corpus", "`--field`", "MB of text/s", "ratio to flat", "target: 0.8")
    for lang in harness.CORPORA:
        for shape, (field, _) in RECORD_SHAPES.items():
            path = harness.get_cached_file(
                f"{lang}-{shape}-{megabytes}.jsonl", partial(write_records, lang, shape, megabytes)
            )
            seconds = measure_flip(path, lang, "--field", field).seconds
            if shape == "flat":
                flat_seconds = seconds
            ratio = flat_seconds / seconds
            verdict = harness.format_verdict(ratio >= 0.8)
            harness.print_row(lang, f"`{field}`", megabytes / seconds, ratio, verdict)


def benchmark_series(megabytes: int) -> None:
    """Compare with a Polars query on the streaming engine, which uses all cores."""
    harness.print_header("corpus", "`Flipper` MB/s", "`replace_many` MB/s", "speedup", "target: 2")
    for lang in harness.CORPORA:
        series, replacements = (
            pl.Series("text", read_lines(lang, megabytes)),
            create_replacements(lang),
        )
        expression = pl.col("text").str.replace_many(
            list(replacements), list(replacements.values())
        )
        query = series.to_frame().lazy().select(expression)
        seconds = harness.measure_call(partial(ck.Flipper(lang), series), 3)
        baseline_seconds = harness.measure_call(partial(query.collect, engine="streaming"), 3)
        speedup = baseline_seconds / seconds
        verdict = harness.format_verdict(speedup >= 2)
        harness.print_row(lang, megabytes / seconds, megabytes / baseline_seconds, speedup, verdict)


if __name__ == "__main__":
    corpus_megabytes = int(sys.argv[1]) if len(sys.argv) > 1 else 500
    benchmark_nested_records(corpus_megabytes)
    benchmark_series(corpus_megabytes)
