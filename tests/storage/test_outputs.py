"""Writing an output replaces no data other than the file at its path."""

import json
import os
import subprocess
import sys

import polars as pl
import pytest

import corpuskit as ck
from corpuskit.storage.atomic import write_atomically
from corpuskit.storage.checkpoints import open_checkpoint_directory
from corpuskit.storage.tables import save_table

pytestmark = pytest.mark.skipif(os.name != "posix", reason="requires POSIX files and limits")

TEXT = "She sold the boat. He kept the coat and the hat.\n" * 200
TABLE = pl.DataFrame({"word": ["nurse"], "count": [3]})


@pytest.fixture
def corpus_path(tmp_path):
    path = tmp_path / "corpus.txt"
    path.write_text(TEXT)
    return path


@pytest.fixture
def vectors():
    return ck.Vectors(["he", "she"], [[1, 0], [0, 1]], lang="en")


def write_shards(function, source, directory):
    paths = [directory / f"shard-{index}" for index in range(2)]
    for index, path in enumerate(paths):
        function(source, path, lang="en", shard=f"{index}/2")
    return paths


@pytest.mark.parametrize("mode", ["ab", "wb"])
def test_dev_stdout_continues_redirected_file(corpus_path, tmp_path, mode):
    log_path = tmp_path / "log.txt"
    command = [sys.executable, "-m", "corpuskit", "flip", corpus_path, "--p=0", "-o", "/dev/stdout"]
    with log_path.open(mode, buffering=0) as log_file:
        log_file.write(b"before\n")
        subprocess.run(command, stdout=log_file, check=True)
        log_file.write(b"after\n")
    assert log_path.read_text() == f"before\n{TEXT}after\n"


def test_every_writer_appends_to_descriptor(corpus_path, vectors, tmp_path):
    log_path, link_path = tmp_path / "log.txt", tmp_path / "link.csv"
    log_path.write_text("before\n")
    with log_path.open("ab") as log_file:
        descriptor_path = f"/dev/fd/{log_file.fileno()}"
        link_path.symlink_to(descriptor_path)
        ck.count_vocab(corpus_path, descriptor_path, lang="en", top=1)
        save_table(TABLE, link_path)
        vectors.save(descriptor_path, format="vec")
    assert log_path.read_text().startswith("before\nthe\t600\nword,count\nnurse,3\n2 2\nhe 1")
    assert set(tmp_path.iterdir()) == {corpus_path, log_path, link_path}


@pytest.mark.parametrize("function", [ck.flip, ck.split_sentences, ck.count_vocab])
@pytest.mark.parametrize("is_renamed", [False, True])
def test_merge_rejects_original_input_as_output(corpus_path, tmp_path, function, is_renamed):
    other_path = tmp_path / "other.txt"
    other_path.write_text(TEXT * 2)
    shards = write_shards(function, [corpus_path, other_path], tmp_path)
    for path in (corpus_path, other_path):
        path = path.rename(path.with_stem(f"new-{path.stem}")) if is_renamed else path
        expected = path.read_bytes()
        with pytest.raises(ck.InputError, match="would replace the input"):
            ck.merge(shards, path)
        assert path.read_bytes() == expected


def test_merge_of_shards_without_input_list_replaces_only_newer_file(corpus_path, tmp_path):
    shards = write_shards(ck.flip, corpus_path, tmp_path)
    for path in tmp_path.glob("*.note.json"):
        metadata = json.loads(path.read_text())
        metadata.pop("input_files", None)
        path.write_text(json.dumps(metadata))
    with pytest.raises(ck.InputError, match="may be its input"):
        ck.merge(shards, corpus_path)
    output_path = tmp_path / "merged.txt"
    output_path.write_text("old")
    os.utime(output_path, (0, shards[1].stat().st_mtime + 1))
    ck.merge(shards, output_path)
    assert len(output_path.read_text().splitlines()) == 200


@pytest.mark.parametrize("content", ['{"version": 1, "author": "x"}', "[1]", "not JSON"])
def test_unrelated_metadata_file_is_preserved(corpus_path, vectors, tmp_path, content):
    writers = {
        "w.vec.meta.json": lambda: vectors.save(tmp_path / "w.vec"),
        "x.vec.meta.json": lambda: ck.Vectors(["a"], [[1]]).save(tmp_path / "x.vec"),
        "w.note.json": lambda: ck.flip(corpus_path, tmp_path / "w", shard="0/2"),
    }
    for name, write_output in writers.items():
        (tmp_path / name).write_text(content)
        with pytest.raises(ck.InputError, match=name):
            write_output()
        assert (tmp_path / name).read_text() == content
    assert {path.name for path in tmp_path.iterdir()} == {corpus_path.name, *writers}


def test_read_only_output_is_preserved(corpus_path, vectors, tmp_path):
    (tmp_path / "directory").mkdir()
    writers = {
        "old.txt": lambda path: ck.flip(corpus_path, path),
        "old.tsv": lambda path: save_table(TABLE, path),
        "old.vec": vectors.save,
        "directory/corpus.txt": lambda path: ck.flip(corpus_path, path.parent),
    }
    for name, write_output in writers.items():
        path = tmp_path / name
        path.write_text("old")
        path.chmod(0o444)
        with pytest.raises(ck.FileError, match="read-only"):
            write_output(path)
        assert path.read_text() == "old"


def test_replaced_file_in_output_directory_stays_private(corpus_path, tmp_path):
    path = tmp_path / "directory" / corpus_path.name
    path.parent.mkdir()
    path.touch(0o600)
    ck.flip(corpus_path, path.parent, p=0)
    assert (path.read_text(), path.stat().st_mode & 0o777) == (TEXT, 0o600)


def test_temporary_directories_are_private(tmp_path):
    with (
        write_atomically(tmp_path / "out") as temporary_path,
        open_checkpoint_directory(tmp_path / "out", key="key"),
    ):
        temporary_path.touch()
        assert [path.stat().st_mode & 0o077 for path in tmp_path.iterdir()] == [0, 0]


@pytest.mark.parametrize("error_type", [MemoryError, RuntimeError, ck.InputError, ck.OptionError])
@pytest.mark.parametrize("rerun_key", ["first", "second", None])
def test_failed_rerun_keeps_earlier_checkpoint(tmp_path, error_type, rerun_key):
    output_path = tmp_path / "out"
    with (
        pytest.raises(KeyboardInterrupt),
        open_checkpoint_directory(output_path, key="first") as directory,
    ):
        (directory / "checkpoint").write_text("epoch 3")
        raise KeyboardInterrupt
    with (
        pytest.raises(error_type),
        open_checkpoint_directory(output_path, key=rerun_key) as directory,
    ):
        assert (directory / "checkpoint").exists() == (rerun_key == "first")
        raise error_type
    with open_checkpoint_directory(output_path, key="first") as directory:
        assert (directory / "checkpoint").read_text() == "epoch 3"
    assert not list(tmp_path.iterdir())


@pytest.fixture
def sync_events(monkeypatch):
    """A list of ("fsync", inode) and ("rename", destination name), in the order of the calls."""
    events, fsync, replace = [], os.fsync, os.replace

    def record_fsync(descriptor):
        events.append(("fsync", os.fstat(descriptor).st_ino))
        fsync(descriptor)

    def record_replace(source, destination):
        events.append(("rename", os.path.basename(destination)))
        replace(source, destination)

    monkeypatch.setattr(os, "fsync", record_fsync)
    monkeypatch.setattr(os, "replace", record_replace)
    return events


def test_fsync_surrounds_replacement_of_existing_file(corpus_path, tmp_path, sync_events):
    path = tmp_path / "out.txt"
    path.write_text("old")
    ck.flip(corpus_path, path)
    assert sync_events == [
        ("fsync", path.stat().st_ino),
        ("rename", path.name),
        ("fsync", tmp_path.stat().st_ino),
    ]


@pytest.mark.parametrize(
    ("options", "marker"),
    [({"shard": "0/2"}, "out.note.json"), ({"checkpoint": 4000}, "journal.json")],
)
def test_fsync_precedes_completion_marker(corpus_path, tmp_path, sync_events, options, marker):
    ck.flip(corpus_path, tmp_path / "out", **options)
    earlier_events = sync_events[: sync_events.index(("rename", marker))]
    assert ("fsync", (tmp_path / "out").stat().st_ino) in earlier_events


@pytest.mark.parametrize("suffix", [".parquet", ".csv", ".tsv", ".json"])
def test_full_disk_raises_file_error_for_table(tmp_path, suffix):
    if not os.path.exists("/dev/full"):
        pytest.skip("requires /dev/full")
    path = tmp_path / f"table{suffix}"
    path.symlink_to("/dev/full")
    with pytest.raises(ck.FileError, match=f"table{suffix}: No space left"):
        save_table(TABLE, path)


@pytest.mark.parametrize("name", ["loop.tsv", "loop.tsv/out.tsv", "directory.tsv", "x" * 300])
def test_invalid_output_path_raises_before_input_is_read(tmp_path, name):
    (tmp_path / "loop.tsv").symlink_to("loop.tsv")
    (tmp_path / "directory.tsv").mkdir()
    texts = iter([TEXT])
    with pytest.raises(ck.FileError):
        ck.pmi_bias(ck.texts(texts), tmp_path / name, lang="en")
    assert list(texts) == [TEXT]
