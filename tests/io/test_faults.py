import os
import signal
import subprocess
import sys

import pytest

import corpuskit as ck
from corpuskit.runtime.resources import read_container_limits
from corpuskit.storage.atomic import write_atomically
from corpuskit.storage.checkpoints import open_checkpoint_directory
from corpuskit.storage.temporary import create_temporary_directory

COMMAND = [sys.executable, "-m", "corpuskit"]
requires_posix = pytest.mark.skipif(os.name != "posix", reason="requires POSIX signals and limits")


def start_cli(*arguments, **options):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen([*COMMAND, *map(str, arguments)], **pipes | options)


@pytest.mark.parametrize(
    ("arguments", "status", "expected_message"),
    [
        (["absent.txt"], 1, "check the path"),
        (["binary"], 1, "binary"),
        (["text.txt", "--p", "1.5"], 2, "--p"),
        (["text.txt", "--lang", "xx"], 2, "en, tr"),
        (["text.txt", "--threads", "0"], 2, "--threads"),
        (["text.txt", "--limit", "lots"], 2, "500MB"),
        (["text.txt", "--shard", "2/2"], 2, "0 to N-1"),
        (["text.txt", "-o", "link"], 1, "would replace the input"),
        (["text.txt", "-o", "no/out.txt"], 1, "No such directory"),
        (["text.txt", "-o", "out.parquet"], 2, "form"),
        (["text.txt", "--sede", "1"], 2, "--seed"),
    ],
)
def test_invalid_input_prints_one_error_line_and_modifies_no_file(
    run_cli, text_path, tmp_path, arguments, status, expected_message
):
    (tmp_path / "binary").write_bytes(bytes(range(256)) * 9)
    (tmp_path / "old.txt").write_text("old")
    (tmp_path / "link").hardlink_to(text_path)
    initial_content = {path: path.read_bytes() for path in tmp_path.iterdir()}
    output = [] if "-o" in arguments else ["-o", "old.txt"]
    result = run_cli("flip", "-q", *output, *arguments, status=status, cwd=tmp_path)
    assert expected_message in result.err
    assert result.err.count("\n") == 1
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == initial_content


def test_stdout_appending_to_input_is_rejected(text_path):
    with text_path.open("ab") as file:
        process = start_cli("flip", text_path, stdout=file)
        assert b"stdout is redirected to the input" in process.communicate()[1]


@requires_posix
@pytest.mark.parametrize("command", [["flip"], ["vocab"], ["pmi"], ["tag", "--word-list"]])
def test_output_cannot_replace_file_redirected_to_stdin(command, text_path):
    path = text_path.rename(
        text_path.with_suffix(".tsv" if command[0] in ("pmi", "tag") else ".txt")
    )
    initial_content = path.read_bytes()
    with path.open("rb") as file:
        process = start_cli(*command, "-", "-o", path, stdin=file)
        assert b"would replace the input" in process.communicate()[1]
    assert path.read_bytes() == initial_content


def test_closed_pipe_exits_with_status_0(text_path):
    process = start_cli("flip", "-q", *[text_path] * 50)
    process.stdout.read(10)
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 0)


@requires_posix
def test_sigint_stops_run_blocked_on_stdin(text_path, tmp_path):
    process = start_cli("flip", "-q", "-", "-o", tmp_path / "out.txt")
    process.stdin.write(text_path.read_bytes() * 60)
    process.stdin.flush()
    process.send_signal(signal.SIGINT)
    assert (process.wait(60), process.stderr.read()) == (130, b"")
    assert list(tmp_path.iterdir()) == [text_path]


@requires_posix
@pytest.mark.parametrize("name", ["out.txt", "out.zst"])
def test_write_failure_preserves_existing_output(run_cli, text_path, tmp_path, name):
    import resource

    (tmp_path / name).write_text("old")
    result = run_cli(
        "flip",
        text_path,
        "-o",
        tmp_path / name,
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999)),
    )
    assert f"{tmp_path / name}: " in result.err
    assert (tmp_path / name).read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("expected_error", ["was truncated", "No such file"])
def test_input_truncated_or_deleted_during_run_raises(expected_error, text_path, tmp_path):
    large_path = tmp_path / "large.txt"
    large_path.write_bytes(text_path.read_bytes() * 400)
    sentences = ck.split_sentences([large_path, text_path])
    next(sentences)
    os.truncate(large_path, 1000) if expected_error == "was truncated" else text_path.unlink()
    with pytest.raises(ck.FileError, match=expected_error):
        list(sentences)


def test_concurrent_run_on_same_output_is_rejected(run_cli, text_path, tmp_path):
    with write_atomically(tmp_path / "out.txt") as temporary_path:
        assert "another run" in run_cli("flip", text_path, "-o", tmp_path / "out.txt", status=1).err
        temporary_path.write_text("first")
    assert (tmp_path / "out.txt").read_text() == "first"


def test_stale_temporary_directory_is_deleted_by_next_run(tmp_path):
    name = create_temporary_directory.__name__
    code = f"from corpuskit.storage.temporary import {name}\nwith {name}(sys.argv[1]): os._exit(9)"
    subprocess.run([sys.executable, "-c", f"import os, sys; {code}", tmp_path])
    assert len(list(tmp_path.iterdir())) == 1
    with (
        create_temporary_directory(tmp_path) as first_directory,
        create_temporary_directory(tmp_path) as second_directory,
    ):
        assert set(tmp_path.iterdir()) == {first_directory, second_directory}
    assert not list(tmp_path.iterdir())


def test_completed_output_deletes_its_checkpoint_directory(text_path, tmp_path):
    output = tmp_path / ("ş" * 120)
    with (
        pytest.raises(KeyboardInterrupt),
        open_checkpoint_directory(output, key="old") as directory,
    ):
        (directory / "checkpoint").touch()
        raise KeyboardInterrupt
    assert (directory / "checkpoint").exists()
    ck.flip(text_path, output)
    assert set(tmp_path.iterdir()) == {text_path, output}


def test_container_limits_are_read(tmp_path):
    for name, content in {
        "proc/self/cgroup": "4:memory:/old\n0::/jobs/one\n",
        "sys/fs/cgroup/jobs/one/memory.max": "max\n",
        "sys/fs/cgroup/jobs/memory.max": "2000\n",
        "sys/fs/cgroup/memory/old/memory.limit_in_bytes": "3000\n",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    assert read_container_limits(tmp_path) == [3000, 2000]
