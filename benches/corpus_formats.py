"""Compare the read speed of compressed files, JSON Lines, Parquet and dumps with baselines."""

import bz2
import json
import subprocess
import sys
from pathlib import Path
from xml.sax.saxutils import escape

import polars as pl

from corpus_speed import BASELINE_COMMAND
from harness import (
    CORPUSKIT_COMMAND,
    WORK_DIRECTORY,
    build_python_command,
    format_verdict,
    get_cached_file,
    get_corpus,
    measure_command,
    print_header,
    print_row,
)

# Maps a suffix to its program and to the megabytes that take about one second to decompress.
CODECS = {"zst": ("zstd", 1000), "gz": ("gzip", 300), "xz": ("xz", 100), "bz2": ("bzip2", 50)}
CORPUS_SIZE_MB = 1000
BASE_CORPUS_SIZE_MB = 10


def get_repeated_file(file_name: str, content: bytes, megabytes: int) -> Path:
    return get_cached_file(
        file_name, lambda path: path.write_bytes(content * (megabytes // BASE_CORPUS_SIZE_MB))
    )


def build_flip_command(path: Path, lang: str) -> list[object]:
    return [*CORPUSKIT_COMMAND, "flip", "--lang", lang, path]


def benchmark_compression(lang: str) -> None:
    print_header(
        "file", "MB of text", "corpuskit s", "D s", "P s", "maximum s", "peak MB", "target"
    )
    base_corpus_path = get_corpus(lang, BASE_CORPUS_SIZE_MB)
    for suffix, (program, megabytes) in CODECS.items():
        compressed_base_path = get_cached_file(
            f"{base_corpus_path.name}.{suffix}",
            lambda path, program=program: path.write_bytes(
                subprocess.check_output([program, "-c", base_corpus_path])
            ),
        )
        compressed_path = get_repeated_file(
            f"{lang}-repeated.txt.{suffix}", compressed_base_path.read_bytes(), megabytes
        )
        plain_seconds = measure_command(
            build_flip_command(get_corpus(lang, megabytes), lang), 3
        ).seconds
        decompression_seconds = measure_command([program, "-dc", compressed_path], 2).seconds
        measurement, maximum_seconds = (
            measure_command(build_flip_command(compressed_path, lang), 2),
            1.2 * max(decompression_seconds, plain_seconds + decompression_seconds / 2),
        )
        print_row(
            f"{lang}.{suffix}",
            megabytes,
            measurement.seconds,
            decompression_seconds,
            plain_seconds,
            maximum_seconds,
            measurement.megabytes,
            format_verdict(measurement.seconds <= maximum_seconds),
        )


def benchmark_record_formats(lang: str) -> None:
    lines = get_corpus(lang, BASE_CORPUS_SIZE_MB).read_text("utf-8").splitlines()
    rows = [
        {"text": "\n".join(lines[index : index + 8]), "id": index}
        for index in range(0, len(lines), 8)
    ]
    input_paths = {
        "plain": get_repeated_file(
            f"{lang}-repeated.txt",
            get_corpus(lang, BASE_CORPUS_SIZE_MB).read_bytes(),
            CORPUS_SIZE_MB,
        )
    }
    for format_name, is_escaped in {"JSON Lines": False, "JSON Lines, \\u escapes": True}.items():
        content = "".join(
            json.dumps(record, ensure_ascii=is_escaped) + "\n" for record in rows
        ).encode()
        input_paths[format_name] = get_repeated_file(
            f"{lang}-{is_escaped}.jsonl", content, CORPUS_SIZE_MB
        )
    frame = pl.concat([pl.DataFrame(rows)] * (CORPUS_SIZE_MB // BASE_CORPUS_SIZE_MB))
    input_paths["Parquet"] = get_cached_file(
        f"{lang}.parquet",
        lambda path: frame.write_parquet(path, compression="snappy", row_group_size=len(rows)),
    )
    print_header("command", "input", "MB of text/s", "ratio to plain", "peak MB", "target")
    for command in ("flip", "vocab", "split"):
        for format_name, path in input_paths.items():
            output_path = path.with_name(f"out{path.suffix if command == 'flip' else '.txt'}")
            measurement = measure_command(
                [*CORPUSKIT_COMMAND, command, "--lang", lang, path, "-o", output_path], 2
            )
            output_path.unlink()
            if format_name == "plain":
                plain_seconds = measurement.seconds
            speed_ratio = plain_seconds / measurement.seconds
            print_row(
                command,
                f"{lang}, {format_name}",
                CORPUS_SIZE_MB / measurement.seconds,
                speed_ratio,
                measurement.megabytes,
                format_verdict(speed_ratio >= 0.5),
            )


def benchmark_parquet_lower_bound(lang: str) -> None:
    """Time PyArrow's read on two threads, with no text processing."""
    code = """
import sys, pyarrow.parquet as pq
from concurrent.futures import ThreadPoolExecutor
def read(index): pq.ParquetFile(sys.argv[1]).read_row_group(index, ["text"], use_threads=False)
list(ThreadPoolExecutor(2).map(read, range(pq.read_metadata(sys.argv[1]).num_row_groups)))"""
    lower_bound = measure_command(build_python_command(code, WORK_DIRECTORY / f"{lang}.parquet"), 2)
    print_row(
        "PyArrow read only",
        f"{lang}, Parquet",
        CORPUS_SIZE_MB / lower_bound.seconds,
        "",
        lower_bound.megabytes,
        "",
    )


def create_dump(path: Path) -> None:
    """Write real paragraphs in synthetic markup, with 100 pages per stream as in Wikipedia."""
    lines, pages = get_corpus("en", 20).read_text("utf-8").splitlines(), []
    for index in range(0, len(lines), 20):
        text = f"{{{{Infobox|name={{{{lang|en|N{index}}}}}|born={index}}}}}\n"
        for line_index, line in enumerate(lines[index : index + 20], index):
            words = [
                f"[[{word} (topic)|{word}]]" if len(word) == 9 else word for word in line.split()
            ]
            citation = f"{{{{cite web|url=https://example.org/{line_index}|title={line[:40]}}}}}"
            text += f"{' '.join(words)}<ref name=r{line_index}>{citation}</ref>\n\n"
        text += "{| class=wikitable\n|-\n| a || b\n|}\n[[File:A.jpg|thumb|A]]\n[[Category:B]]"
        revision = f"<revision><text>{escape(text)}</text></revision>"
        pages.append(f"<page><title>T{index}</title><ns>0</ns><id>{index}</id>{revision}</page>\n")
    streams = ["".join(pages[index : index + 100]) for index in range(0, len(pages), 100)]
    header = '<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.10/">\n'
    start, *middle, end = (
        bz2.compress(stream.encode()) for stream in (header, *streams, "</mediawiki>\n")
    )
    path.write_bytes(start + b"".join(middle) * 3 + end)


def benchmark_dump() -> None:
    print_header("dump", "corpuskit s", "peak MB", "gensim s", "ratio", "target")
    path = get_cached_file("pages-articles.xml.bz2", create_dump)
    measurement, baseline = (
        measure_command([*CORPUSKIT_COMMAND, "split", path], 2),
        measure_command([*BASELINE_COMMAND, "read_dump_with_gensim", path]),
    )
    speed_ratio = baseline.seconds / measurement.seconds
    print_row(
        f"{path.stat().st_size / 1e6:.0f} MB compressed",
        measurement.seconds,
        measurement.megabytes,
        baseline.seconds,
        speed_ratio,
        format_verdict(speed_ratio >= 5),
    )


if __name__ == "__main__":
    for language in sys.argv[1:] or ["tr"]:
        benchmark_compression(language)
        benchmark_record_formats(language)
        benchmark_parquet_lower_bound(language)
    benchmark_dump()
