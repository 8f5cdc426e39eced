"""Zip and tar corpora, Arrow files, and gzip padding."""

import bz2
import gzip
import io
import json
import lzma
import pickle
import random
import tarfile
import warnings
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import corpuskit as ck
from corpuskit.io.readers.corpus import open_corpus

COMPRESSORS = {
    ".tar": bytes,
    ".tar.gz": gzip.compress,
    ".TGZ": gzip.compress,
    ".tar.bz2": bz2.compress,
    ".tar.xz": lzma.compress,
    ".tar.zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}
SUFFIXES = [".zip", *COMPRESSORS]


def write_archive(path, members):
    """Write `members`, which maps names to bytes or, for a symbolic link, to its target."""
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in members.items():
                entry = zipfile.ZipInfo(name)
                entry.external_attr = (0o120777 if isinstance(content, str) else 0o100644) << 16
                archive.writestr(entry, content, zipfile.ZIP_DEFLATED, 1)
        return path
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            if isinstance(content, str):
                entry.type, entry.linkname, content = tarfile.SYMTYPE, content, b""
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    path.write_bytes(COMPRESSORS["".join(path.suffixes)](buffer.getvalue()))
    return path


def read_tree(directory):
    paths = filter(lambda path: path.is_file(), directory.rglob("*"))
    return {str(path.relative_to(directory)): path.read_bytes() for path in paths}


@pytest.fixture
def members(sample_lines):
    text = "\n".join(sample_lines).encode()
    return {
        "z/kadın.txt": text,
        "a b.txt.gz": gzip.compress(text[:5000]),
        "a/1.jsonl": b'{"id": 7e0, "text": "He is the king."}\n',
        "a/2.csv": b"id,text\n007,She is the queen.\n",
        "empty.txt": b"",
        "README.md": b"Documentation.",
        "__MACOSX/a/._1.jsonl": b"\0\5\26\7" * 9,
    }


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_archive_is_read_as_its_extracted_directory(suffix, members, tmp_path):
    for name, content in members.items():
        (tmp_path / "extracted" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "extracted" / name).write_bytes(content)
    archive = write_archive(tmp_path / f"corpus{suffix}", members)
    assert ck.count_vocab(archive).equals(ck.count_vocab(tmp_path / "extracted"))
    ck.flip(archive, tmp_path / "actual", checkpoint="20KB")
    ck.flip(tmp_path / "extracted", tmp_path / "expected")
    assert read_tree(tmp_path / "actual") == read_tree(tmp_path / "expected")
    assert len(read_tree(tmp_path / "actual")) == 5


@pytest.mark.parametrize("suffix", [".zip", ".tar.gz"])
def test_merged_shards_and_pickled_corpus_match_archive(suffix, members, tmp_path):
    archive = write_archive(tmp_path / f"corpus{suffix}", members)
    for index in range(3):
        ck.count_vocab(archive, tmp_path / f"part-{index}", shard=(index, 3))
    expected = ck.count_vocab(archive)
    assert ck.merge(tmp_path.glob("part-?")).equals(expected)
    assert ck.count_vocab(pickle.loads(pickle.dumps(open_corpus(archive)))).equals(expected)


@pytest.mark.parametrize("suffix", [".zip", ".tar.gz"])
def test_parquet_member_is_flipped_into_directory(suffix, tmp_path):
    table = pa.table({"text": ["he", "she"], "n": [1, 2]})
    pq.write_table(table, content := io.BytesIO(), row_group_size=1)
    archive = write_archive(tmp_path / f"corpus{suffix}", {"a.parquet": content.getvalue()})
    ck.flip(archive, tmp_path / "out", lang="en", p=1)
    assert pq.read_table(tmp_path / "out/a.parquet").to_pydict() == {
        "text": ["she", "he"],
        "n": [1, 2],
    }


def test_archives_in_directory_become_subdirectories(tmp_path):
    (tmp_path / "in").mkdir()
    for index, suffix in enumerate(SUFFIXES):
        write_archive(tmp_path / "in" / f"{index}{suffix}", {"./a.txt": b"he"})
    ck.flip(tmp_path / "in", tmp_path / "out", lang="en", p=1)
    assert read_tree(tmp_path / "out") == {f"{index}/a.txt": b"she" for index in range(7)}


@pytest.mark.parametrize("suffix", [".zip", ".tar"])
def test_member_is_never_written_outside_output_directory(suffix, tmp_path):
    archive, outside, output = tmp_path / f"a{suffix}", tmp_path / "outside", tmp_path / "out"
    outside.mkdir()
    for name in ("../outside/a.txt", "a/../../outside/a.txt", "..\\outside\\a.txt"):
        with pytest.raises(ck.InputError, match="leaves the archive's directory"):
            ck.flip(write_archive(archive, {name: b"he"}), output, lang="en")
    write_archive(archive, {"link": str(outside), "link/a.txt": b"he", f"{outside}/b.txt": b"he"})
    with pytest.warns(ck.CorpuskitWarning, match="skipped 1 link"):
        ck.flip(archive, output, lang="en")
    assert set(read_tree(output)) == {"link/a.txt", f"{outside}/b.txt"[1:]}
    (output / "directory").symlink_to(outside)
    (output / "file.txt").symlink_to(outside / "file.txt")
    for name in ("directory/a.txt", "file.txt"):
        with pytest.raises(ck.InputError, match="a symbolic link redirects"):
            ck.flip(write_archive(archive, {name: b"he"}), output, lang="en")
    assert not list(outside.iterdir())


@pytest.mark.parametrize("suffix", [".zip", ".tar.zst"])
@pytest.mark.parametrize("is_nested", [False, True])
def test_expansion_past_limit_is_rejected(suffix, is_nested, tmp_path, monkeypatch):
    monkeypatch.setattr("corpuskit.storage.streams.MIN_EXPANSION_LIMIT", 10**6)
    monkeypatch.setattr("corpuskit.storage.streams.MAX_EXPANSION_RATIO", 20)
    content = gzip.compress(b"he\n" * 200_000) if is_nested else b"he\n" * 200_000
    archive = write_archive(tmp_path / f"a{suffix}", {"a": content, "b": content})
    with pytest.raises(ck.InputError, match="expands past the limit of 1,000,000 bytes"):
        ck.flip(archive, tmp_path / "out", lang="en", skip_bad=True)
    assert not (tmp_path / "out").exists()


def test_error_names_member_and_output_cannot_be_archive(tmp_path):
    archive = write_archive(tmp_path / "a.zip", {"b/c.jsonl": b'{"text": "he"}\n{"te\n'})
    with pytest.raises(ck.InputError, match=r"a\.zip/b/c\.jsonl, line 2"):
        ck.count_vocab(archive, lang="en")
    with pytest.raises(ck.InputError, match="cannot write the archive"):
        ck.flip(archive, tmp_path / "out.zip", lang="en")


@pytest.mark.parametrize("length", [0, 700, 1024, 1100])
def test_truncated_tar_is_rejected(length, tmp_path):
    archive = write_archive(tmp_path / "a.tar", {"a.txt": b"he " * 100, "b.txt": b"she"})
    archive.write_bytes(archive.read_bytes()[:length])
    with pytest.raises(ck.InputError, match="truncated or corrupt"):
        ck.count_vocab(archive, lang="en")


@pytest.mark.parametrize("suffix", [".zip", ".tar", ".tar.gz"])
def test_mutated_archive_is_read_or_raises_input_error(suffix, tmp_path):
    archive = write_archive(tmp_path / f"a{suffix}", {"ä/a.txt": b"he " * 50, "b.txt": b"she"})
    content, generator, error_count = archive.read_bytes()[:4096], random.Random(0), 0
    for _ in range(300):
        mutated = bytearray(content)
        for _ in range(generator.randint(1, 3)):
            mutated[generator.randrange(len(content))] = generator.choice([0, 1, 12, 14, 49, 255])
        archive.write_bytes(mutated)
        try:
            with warnings.catch_warnings(action="ignore"):
                list(ck.split_sentences(archive, lang="en", threads=1))
        except ck.InputError as error:
            assert archive.name in str(error)
            error_count += 1
    assert error_count > 50


@pytest.mark.parametrize("padding", [1, 512, 300_000])
def test_gzip_zero_padding_is_skipped(padding, tmp_path):
    path = tmp_path / "a.txt.gz"
    path.write_bytes((gzip.compress(b"he\n") + bytes(padding)) * 2)
    assert ck.count_vocab(path, lang="en").rows() == [("he", 2)]
    path.write_bytes(path.read_bytes() + b"trailing data")
    with pytest.raises(ck.InputError, match="truncated or corrupt"):
        ck.count_vocab(path, lang="en")


def test_save_to_disk_directory_is_read_without_stale_files(tmp_path, read_output):
    import datasets

    dataset = datasets.Dataset.from_dict({"text": ["he", None, "she"], "id": ["007", "8", "9"]})
    dataset.save_to_disk(tmp_path / "saved/train")
    datasets.DatasetDict(train=dataset).save_to_disk(tmp_path / "saved", num_shards={"train": 2})
    datasets.load_from_disk(tmp_path / "saved").map(lambda row: row)
    rows = read_output(ck.flip, tmp_path / "saved", lang="en", p=1).splitlines()
    assert [tuple(json.loads(row).values()) for row in rows] == [
        ("she", "007"),
        (None, "8"),
        ("he", "9"),
    ]


def test_arrow_file_is_read_and_rejected_if_truncated(tmp_path):
    path, table = tmp_path / "a.arrow", pa.table({"text": ["he"] * 100})
    with pa.ipc.new_file(path, table.schema) as writer:
        writer.write_table(table)
    assert ck.count_vocab(path, lang="en").rows() == [("he", 100)]
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(ck.InputError, match="not a valid Arrow file"):
        ck.count_vocab(path, lang="en")
