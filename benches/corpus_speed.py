"""Compare `vocab` and `split` with the fastest baselines, on each corpus repeated to 1 GB."""

import sys
from pathlib import Path

from harness import (
    CORPORA,
    CORPUSKIT_COMMAND,
    format_verdict,
    get_cached_file,
    get_corpus,
    measure_command,
    print_header,
    print_row,
)

BASELINE_COMMAND = [sys.executable, Path(__file__).with_name("corpus_baselines.py")]
CORPUS_SIZE_MB = 1000


def main() -> None:
    print_header(
        "command", "corpus", "MB/s", "peak MB", "baseline", "baseline MB/s", "ratio", "target"
    )
    for lang in CORPORA:
        path = get_corpus(lang, CORPUS_SIZE_MB)
        benchmarks = {
            "vocab": (
                3,
                {"DuckDB": ["count_with_duckdb", path], "Polars": ["count_with_polars", path]},
            ),
            "split": (10, {"sentencex": ["split_with_sentencex", path, lang]}),
        }
        for command, (target_ratio, baselines) in benchmarks.items():
            measurement = measure_command([*CORPUSKIT_COMMAND, command, path], repeats=3)
            for baseline_name, arguments in baselines.items():
                baseline = measure_command([*BASELINE_COMMAND, *arguments])
                speed_ratio = baseline.seconds / measurement.seconds
                speeds = CORPUS_SIZE_MB / measurement.seconds, CORPUS_SIZE_MB / baseline.seconds
                verdict = f"{target_ratio}: {format_verdict(speed_ratio >= target_ratio)}"
                print_row(
                    command,
                    lang,
                    speeds[0],
                    measurement.megabytes,
                    baseline_name,
                    speeds[1],
                    speed_ratio,
                    verdict,
                )

    print_header("start-up", "ms", "target")
    line_path = get_cached_file(
        "line.txt", lambda path: path.write_text("Annesi çok iyi bir doktordu.\n", "utf-8")
    )
    for command_label, arguments in {
        "--help": ["--help"],
        "flip, one line": ["flip", line_path],
    }.items():
        seconds = measure_command([*CORPUSKIT_COMMAND, *arguments], repeats=10).seconds
        print_row(command_label, seconds * 1000, f"150: {format_verdict(seconds < 0.15)}")


if __name__ == "__main__":
    main()
