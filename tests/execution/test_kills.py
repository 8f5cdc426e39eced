"""Tests that SIGKILL preserves the previous output, and that a rerun resumes and completes.

`CORPUSKIT_KILLS=10` multiplies the number of kills at random times by 10, to 100 in total.
"""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time

import pytest

KILL_MULTIPLIER = int(os.environ.get("CORPUSKIT_KILLS", 1))
TRAINING = ["--threads", "1", "--dim", "16", "--lang", "en"]
TIMEOUT_SECONDS = 120
# For each job: the number of kills at random times, the output name and the arguments.
JOBS = {
    "flip": (4, "out.txt.gz", ["flip", "--checkpoint", "50KB"]),
    "vocab": (3, "out.tsv", ["vocab", "--checkpoint", "50KB"]),
    "floret": (1, "out.vec", ["train", "floret", "--buckets", "5000", *TRAINING]),
    "glove": (1, "out.vec", ["train", "glove", "--epochs", "60", *TRAINING]),
    "audit": (1, "audit", ["audit", "--no-tags", "--trainer", "glove", *TRAINING]),
}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    from corpuskit.text.language import load_language

    rng, anchors = random.Random(0), load_language("en").read_table("anchors.tsv")[:30]
    lines = []
    for _ in range(50_000):
        gender = rng.choice(["male", "female"])
        words = [rng.choice(anchors)[gender], f"{gender}{rng.randrange(80)}", "the", "of", "and"]
        lines.append(" ".join(words + [f"w{rng.randrange(200)}" for _ in range(4)]) + "\n")
    path = tmp_path_factory.mktemp("kills") / "corpus.txt"
    path.write_text("".join(lines))
    return path


def read_result(output):
    """Return the content of `output`, or `None` if it is missing or is an incomplete audit."""
    if not output.is_dir():
        return output.read_bytes() if output.exists() else None
    manifest = output / "manifest.json"
    if not manifest.exists() or '"finished": true' not in manifest.read_text("utf-8"):
        return None
    assert (output / "report.html").read_text("utf-8").rstrip().endswith("</html>")
    return {path.relative_to(output): path.read_bytes() for path in output.rglob("*.tsv")}


def list_completed_steps(output):
    manifest = output / "manifest.json"
    steps = json.loads(manifest.read_bytes())["steps"] if manifest.exists() else {}
    return [name for name, step in steps.items() if step.get("digest")]


def has_checkpoint(output):
    directory = output.with_name(f".{output.name}.corpuskit-work")
    names = ("journal.json", "part-0.note.json", "checkpoint")
    return bool(list_completed_steps(output)) or any((directory / name).exists() for name in names)


def reset_output(output):
    """Delete an audit or overwrite a file, and return the new value of `read_result`."""
    if output.is_dir():
        shutil.rmtree(output)
    else:
        output.write_bytes(b"old")
    return read_result(output)


@pytest.mark.parametrize("job", JOBS)
def test_rerun_after_sigkill_matches_uninterrupted_output(job, corpus, tmp_path):
    kill_count, name, arguments = JOBS[job]
    output, temporary_directory = tmp_path / "out" / name, tmp_path / "tmp"
    output.parent.mkdir()
    temporary_directory.mkdir()
    command = [sys.executable, "-m", "corpuskit", *arguments, corpus, "-o", output]
    command += ["--tmp", temporary_directory]
    start_time = time.monotonic()
    subprocess.run(command, check=True)
    duration, expected, rng = time.monotonic() - start_time, read_result(output), random.Random(job)
    assert expected

    def verify_rerun():
        log = subprocess.run(command, check=True, stderr=subprocess.PIPE, encoding="utf-8").stderr
        assert read_result(output) == expected
        assert not list(temporary_directory.iterdir())
        assert [path.name for path in output.parent.rglob(".*corpuskit*")] == []
        return log

    previous_result, deadline = reset_output(output), time.monotonic() + TIMEOUT_SECONDS
    with subprocess.Popen(command) as process:
        while not has_checkpoint(output) and process.poll() is None and time.monotonic() < deadline:
            time.sleep(0.001)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert has_checkpoint(output)
    assert read_result(output) == previous_result
    completed_steps, log = list_completed_steps(output), verify_rerun()
    if job == "audit":
        # An audit logs the name of each step that it runs.
        skipped_steps = [step for step in list_completed_steps(output) if f"[{step}]" not in log]
        assert set(skipped_steps) == set(completed_steps)
    else:
        assert "Resuming" in log

    for _ in range(kill_count * KILL_MULTIPLIER):
        previous_result = reset_output(output)
        with subprocess.Popen(command) as process:
            time.sleep(duration * rng.uniform(0.1, 1))
            process.kill()
        assert read_result(output) in (previous_result, expected)
        verify_rerun()
