"""Time `audit` with its defaults on the complete corpora, and a rerun with unchanged inputs.

python benches/audit_speed.py [en] [tr]

`CORPUSKIT_TR_MODEL` selects a Turkish tagger other than the built-in one. The audits are kept in
`WORK_DIRECTORY`, as `audit-en` and `audit-tr`.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress

import psutil

from harness import (
    CORPORA,
    CORPUSKIT_COMMAND,
    WORK_DIRECTORY,
    format_verdict,
    get_corpus,
    measure_command,
    print_header,
    print_row,
)

STEPS = (
    "mentions",
    "sentences",
    "vocabulary",
    "counts",
    "vectors",
    "tags",
    "scores",
    "pmi",
    "debiasing",
    "metrics",
    "report",
)


def measure_process_tree(command: list[object]) -> tuple[float, float]:
    """Return the wall time and the total peak megabytes of a command and its child processes."""
    start, peak = time.perf_counter(), 0
    with psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                processes = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in processes))
            time.sleep(0.1)
    if process.returncode:
        sys.exit(f"{command} failed")
    return time.perf_counter() - start, peak / 1e6


def main(languages: list[str]) -> None:
    print_header("corpus", "seconds", "peak MB", "rerun, s", "report, MB", "targets", *STEPS)
    for lang in languages:
        audit_directory = WORK_DIRECTORY / f"audit-{lang}"
        shutil.rmtree(audit_directory, ignore_errors=True)
        command = [*CORPUSKIT_COMMAND, "audit", get_corpus(lang), "-o", audit_directory, "--quiet"]
        if model := os.environ.get(f"CORPUSKIT_{lang.upper()}_MODEL"):
            command += ["--model", model]
        seconds, megabytes = measure_process_tree(command)
        rerun_seconds, report_megabytes = (
            measure_command(command).seconds,
            (audit_directory / "report.html").stat().st_size / 1e6,
        )
        is_met = seconds < 600 and megabytes < 3000 and rerun_seconds < 5 and report_megabytes < 5
        steps = json.loads((audit_directory / "manifest.json").read_text())["steps"]
        times = [steps[name]["seconds"] for name in STEPS]
        print_row(
            lang,
            seconds,
            megabytes,
            rerun_seconds,
            report_megabytes,
            format_verdict(is_met),
            *times,
        )


if __name__ == "__main__":
    main(sys.argv[1:] or list(CORPORA))
