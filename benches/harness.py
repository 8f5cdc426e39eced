"""Shared benchmark utilities: data paths, timing and result tables.

`CORPUSKIT_DATA` is the corpus directory. `CORPUSKIT_BENCH` is the directory for generated files.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

REPOSITORY_ROOT = Path(__file__).parents[1]
DATA_DIRECTORY = Path(os.environ.get("CORPUSKIT_DATA", REPOSITORY_ROOT.parent / "shared" / "data"))
WORK_DIRECTORY = Path(
    os.environ.get("CORPUSKIT_BENCH", Path(tempfile.gettempdir(), "corpuskit-bench"))
)
CORPORA = {
    "en": DATA_DIRECTORY / "en/wikipedia.txt.zst",
    "tr": DATA_DIRECTORY / "tr/parliament.txt.zst",
}
CORPUSKIT_COMMAND = [sys.executable, "-m", "corpuskit"]


class Measurement(NamedTuple):
    seconds: float
    megabytes: float


def decompress_file(path: Path) -> bytes:
    """Return the decompressed content of a Zstandard file."""
    return subprocess.run(["zstd", "-dc", path], check=True, capture_output=True).stdout


def get_cached_file(name: str, create_file: Callable[[Path], object]) -> Path:
    """Return the path of `name` in `WORK_DIRECTORY`, calling `create_file` if it does not exist."""
    path = WORK_DIRECTORY / name
    if not path.exists():
        (WORK_DIRECTORY / "new").mkdir(parents=True, exist_ok=True)
        create_file(WORK_DIRECTORY / "new" / name)
        (WORK_DIRECTORY / "new" / name).rename(path)
    return path


def get_corpus(lang: str, megabytes: int | None = None) -> Path:
    """Return a plain-text corpus, truncated or repeated to `megabytes` at a line boundary."""

    def create_file(path: Path) -> None:
        text = decompress_file(CORPORA[lang])
        copies, remainder = divmod(megabytes * 10**6, len(text)) if megabytes else (1, 0)
        with path.open("wb") as file:
            file.writelines([text] * copies)
            file.write(text[: text.index(b"\n", remainder) + 1] if remainder else b"")

    return get_cached_file(f"{lang}-{megabytes or 'whole'}.txt", create_file)


def measure_command(command: Sequence[object] | str, repeats: int = 1) -> Measurement:
    """Return the minimum wall time and the peak memory of a command. Its stdout is discarded.

    GNU time measures the memory, because a direct child would inherit the peak of this process.
    """
    arguments = ["bash", "-o", "pipefail", "-c", command] if isinstance(command, str) else command
    measurements = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = subprocess.run(
            ["time", "-f", "\n%M", *map(str, arguments)],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        )
        seconds = time.perf_counter() - start
        if result.returncode:
            sys.exit(f"{command} failed:\n{result.stderr.decode(errors='replace')[-2000:]}")
        measurements.append(Measurement(seconds, int(result.stderr.split()[-1]) * 1024 / 1e6))
    return Measurement(
        min(measurement.seconds for measurement in measurements),
        max(measurement.megabytes for measurement in measurements),
    )


def build_python_command(code: str, *arguments: object) -> list[object]:
    """Return the command that runs `code` in a new interpreter."""
    return [sys.executable, "-c", code, *arguments]


def measure_call(call: Callable[[], object], repeats: int = 1) -> float:
    """Return the minimum wall time of a call in this process."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def print_header(*names: str) -> None:
    """Print the header of a Markdown table."""
    print()
    print_row(*names)
    print_row(*["---"] * len(names))


def print_row(*cells: object) -> None:
    """Print a row of a Markdown table."""
    texts = [
        f"{cell:,.{0 if cell >= 100 else 2}f}" if isinstance(cell, float) else str(cell)
        for cell in cells
    ]
    print("| " + " | ".join(texts) + " |", flush=True)


def format_verdict(is_met: bool) -> str:
    """Return the table cell that reports whether a target is met."""
    return "met" if is_met else "MISSED"
