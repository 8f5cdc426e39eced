"""Benchmarks of scale: a 20 GB stream, bounded-memory counting, Dask, and a 10x audit.

python benches/scale.py stream|memory|cluster|audit
"""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import corpuskit as ck
from harness import (
    CORPORA,
    CORPUSKIT_COMMAND,
    WORK_DIRECTORY,
    format_verdict,
    get_cached_file,
    get_corpus,
    measure_call,
    measure_command,
    print_header,
    print_row,
)

GIGABYTE = 10**9
# Heaps' law, fitted to the English corpus: 387,000 distinct words in its 145 MB.
HEAPS_PARAMETERS = 387_000 / 145e6**0.55, 0.55


def generate_words(start: int, count: int) -> bytes:
    """Return `count` distinct synthetic words of nine letters, fifteen per line."""
    numbers = (
        np.arange(start, start + count, dtype=np.uint64)
        * np.uint64(2_654_435_761)
        % np.uint64(26**9)
    )
    cells = np.full((count, 10), ord(" "), np.uint8)
    for position in range(9):
        numbers, letters = np.divmod(numbers, np.uint64(26))
        cells[:, position] = letters + ord("a")
    cells[14::15, 9] = cells[-1, 9] = ord("\n")
    return cells.tobytes()


def generate_stream(size: int) -> Iterator[bytes]:
    """Yield copies of the English corpus, with new words at the rate of Heaps' law."""
    text, byte_count, word_count = get_corpus("en").read_bytes(), 0, 387_000
    while byte_count < size:
        expected_word_count = int(
            HEAPS_PARAMETERS[0] * (byte_count + len(text)) ** HEAPS_PARAMETERS[1]
        )
        new_words = generate_words(word_count, max(expected_word_count - word_count, 1))
        yield text
        yield new_words
        byte_count, word_count = byte_count + len(text) + len(new_words), expected_word_count


def measure_piped_command(arguments: list[str], size: int) -> tuple[float, float]:
    """Return the MB/s and peak MB of a command that reads about `size` bytes from a pipe."""
    command = ["time", "-f", "%M", *CORPUSKIT_COMMAND, *arguments, "-q", "--lang", "en", "-"]
    chunks = list(generate_stream(size))
    start = time.perf_counter()
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        pipesize=1 << 20,
    ) as process:
        process.stdin.writelines(chunks)
        errors = process.communicate()[1]
    if process.returncode:
        sys.exit(errors.decode())
    return sum(map(len, chunks)) / 1e6 / (time.perf_counter() - start), int(errors) * 1024 / 1e6


def benchmark_stream() -> None:
    print_header("command", "MB/s at 1 GB", "MB/s at 20 GB", "ratio", "peak MB", "target")
    for arguments in (["split"], ["flip"], ["vocab"], ["vocab", "--memory", "400MB"]):
        small_speed = max(measure_piped_command(arguments[:1], GIGABYTE)[0] for _ in range(2))
        large_speed, peak = measure_piped_command(arguments, 20 * GIGABYTE)
        target = 0.5 if "--memory" in arguments else 0.8
        print_row(
            " ".join(arguments),
            small_speed,
            large_speed,
            large_speed / small_speed,
            peak,
            f"{target}: {format_verdict(large_speed / small_speed >= target)}",
        )


def benchmark_memory() -> None:
    distinct_count, step = 50_000_000, 5_000_000

    def create_input(path: Path) -> None:
        with path.open("wb") as file:
            for start in [*range(0, distinct_count, step), 0]:
                file.write(generate_words(start, step))

    path, output = get_cached_file("distinct.txt", create_input), WORK_DIRECTORY / "distinct.tsv"
    measurement = measure_command(
        [*CORPUSKIT_COMMAND, "vocab", "--lang", "en", "--memory", "1GB", path, "-o", output]
    )
    lines = np.memmap(output, [("word", "S9"), ("count", "S3")], "r")
    repeated_rows, unique_rows = lines[:step], lines[step:]
    words = np.memmap(path, [("word", "S9"), ("space", "S1")], "r")["word"]
    is_exact = (
        len(lines) == distinct_count
        and all(
            (rows["count"] == count).all() and (rows["word"][1:] > rows["word"][:-1]).all()
            for rows, count in ((repeated_rows, b"\t2\n"), (unique_rows, b"\t1\n"))
        )
        and compute_checksum(repeated_rows["word"]) == compute_checksum(words[:step])
        and compute_checksum(unique_rows["word"]) == compute_checksum(words[step:distinct_count])
    )
    print_header("distinct words", "s", "peak MB", "exact", "target")
    print_row(
        f"{distinct_count:,}",
        measurement.seconds,
        measurement.megabytes,
        is_exact,
        format_verdict(is_exact and measurement.megabytes < 1300),
    )
    output.unlink()


def compute_checksum(words: np.ndarray) -> int:
    """Return an order-independent checksum of `words`."""
    numbers = words.astype("S16").view(np.uint64).reshape(-1, 2)
    mixed = (numbers[:, 0] ^ numbers[:, 0] >> np.uint64(29)) * (
        numbers[:, 1] * np.uint64(2) + np.uint64(1)
    )
    return int((mixed * mixed).sum())


def benchmark_cluster() -> None:
    from distributed import Client, LocalCluster

    seed = get_cached_file("cluster.txt.gz", lambda path: ck.flip(get_corpus("en", 50), path, p=0))
    files = [
        get_cached_file(f"cluster-{n}.txt.gz", lambda path: path.hardlink_to(seed))
        for n in range(48)
    ]
    jobs = {
        "vocab, 48 files": (ck.count_vocab, files, "out.tsv"),
        "flip, 8 files into a directory": (ck.flip, files[:8], "out"),
        "flip, 16 files into one .zst": (ck.flip, files[:16], "out.txt.zst"),
    }
    times, results, output_directory = {}, {}, WORK_DIRECTORY / "cluster-out"
    for workers in (1, 2):
        cluster_options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
        with (
            LocalCluster(n_workers=workers, **cluster_options) as local_cluster,
            Client(local_cluster) as client,
        ):
            ck.count_vocab(get_corpus("en", 1), cluster=client)
            for name, (function, inputs, output) in jobs.items():
                shutil.rmtree(output_directory, ignore_errors=True)
                output_directory.mkdir()
                call = partial(function, inputs, output_directory / output, cluster=client)
                times[name, workers] = measure_call(call)
                checksum_command = "find . -type f | sort | xargs zstd -dcf | cksum"
                results[name, workers] = subprocess.check_output(
                    checksum_command, shell=True, cwd=output_directory
                )
    print_header(
        "job on gzip files of 50 MB", "1 worker, s", "2 workers, s", "ratio", "identical", "target"
    )
    for name in jobs:
        ratio, is_identical = times[name, 1] / times[name, 2], results[name, 1] == results[name, 2]
        print_row(
            name,
            times[name, 1],
            times[name, 2],
            ratio,
            is_identical,
            format_verdict(is_identical and ratio >= 1.7),
        )


def benchmark_audit(*languages: str) -> None:
    """Audit ten copies of a corpus, and compare with the audit that `audit_speed.py` wrote."""
    print_header("corpus", "step", "1x, s", "10x, s", "ratio", "target")
    for lang in languages or CORPORA:
        corpus_path = get_corpus(lang, get_corpus(lang).stat().st_size // 100_000)
        output_directory = WORK_DIRECTORY / f"audit-{lang}-ten"
        shutil.rmtree(output_directory, ignore_errors=True)
        model = os.environ.get(f"CORPUSKIT_{lang.upper()}_MODEL")
        measurement = measure_command(
            [
                *CORPUSKIT_COMMAND,
                "audit",
                corpus_path,
                "-o",
                output_directory,
                *(["--model", model] if model else []),
            ]
        )
        base_steps, large_steps = (
            json.loads((path / "manifest.json").read_text())["steps"]
            for path in (WORK_DIRECTORY / f"audit-{lang}", output_directory)
        )
        for step in large_steps:
            base_seconds, large_seconds = base_steps[step]["seconds"], large_steps[step]["seconds"]
            ratio = large_seconds / base_seconds
            print_row(lang, step, base_seconds, large_seconds, ratio, format_verdict(ratio <= 12))
        print_row(lang, "peak MB", "", measurement.megabytes, "", "")


if __name__ == "__main__":
    globals()[f"benchmark_{sys.argv[1]}"](*sys.argv[2:])
