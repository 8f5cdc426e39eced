"""The time and memory of `gender-score CORPUS`, compared with `vocab` and with `audit --no-tags`.

python benches/association_speed.py [counts] [default] [scale] [threads]

`CORPUSKIT_BASELINE` is the `corpuskit` executable of release 0.1.0, which runs the audit.
"""

import os
import shutil
import sys

from harness import (
    CORPUSKIT_COMMAND,
    WORK_DIRECTORY,
    format_verdict,
    get_corpus,
    measure_command,
    print_header,
    print_row,
)

GENDER_SCORE = [*CORPUSKIT_COMMAND, "gender-score"]
COUNTS_ONLY = ["--no-vectors", "--no-tags"]


def measure_counts() -> None:
    print_header("1 GB", "vocab, s", "counts only, s", "ratio", "peak MB", "target")
    for lang in ("en", "tr"):
        path = get_corpus(lang, 1000)
        baseline = measure_command([*CORPUSKIT_COMMAND, "vocab", path], repeats=3)
        actual = measure_command([*GENDER_SCORE, path, *COUNTS_ONLY], repeats=2)
        ratio = actual.seconds / baseline.seconds
        print_row(
            lang,
            baseline.seconds,
            actual.seconds,
            ratio,
            actual.megabytes,
            format_verdict(ratio <= 10 and actual.megabytes < 2000),
        )


def measure_default() -> None:
    print_header("150 MB", "0.1.0 audit --no-tags, s", "gender-score --pos, s", "peak MB", "target")
    audit = ["env", "-u", "PYTHONPATH", os.environ["CORPUSKIT_BASELINE"], "audit", "--no-tags"]
    for lang in ("en", "tr"):
        shutil.rmtree(WORK_DIRECTORY / "baseline-audit", ignore_errors=True)
        baseline = measure_command(
            [*audit, get_corpus(lang), "-o", WORK_DIRECTORY / "baseline-audit"]
        )
        actual = measure_command([*GENDER_SCORE, get_corpus(lang), "--pos"])
        print_row(
            lang, baseline.seconds, *actual, format_verdict(actual.seconds <= baseline.seconds)
        )


def measure_scale() -> None:
    print_header(
        "options", "150 MB, s", "1,500 MB, s", "150 MB, peak MB", "1,500 MB, peak MB", "target"
    )
    for options in (COUNTS_ONLY, ["--pos"]):
        small, large = (
            measure_command([*GENDER_SCORE, get_corpus("en", size), *options])
            for size in (150, 1500)
        )
        is_met = large.seconds <= 10 * small.seconds and large.megabytes <= 10 * small.megabytes
        print_row(
            " ".join(options),
            small.seconds,
            large.seconds,
            small.megabytes,
            large.megabytes,
            format_verdict(is_met),
        )


def measure_threads() -> None:
    print_header("threads", "counts only, 1 GB, s", "--no-tags, 150 MB, s")
    for threads in (count for count in (1, 2, 4, 8, 16) if count <= len(os.sched_getaffinity(0))):
        command = [*GENDER_SCORE, "--threads", threads]
        counts_only = measure_command([*command, get_corpus("en", 1000), *COUNTS_ONLY])
        print_row(
            threads,
            counts_only.seconds,
            measure_command([*command, get_corpus("en"), "--no-tags"]).seconds,
        )


if __name__ == "__main__":
    sections = {
        "counts": measure_counts,
        "default": measure_default,
        "scale": measure_scale,
        "threads": measure_threads,
    }
    for name in sys.argv[1:] or sections:
        sections[name]()
