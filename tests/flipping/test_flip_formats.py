import gzip
import json

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import corpuskit as ck


@pytest.fixture
def flip_file(tmp_path, read_output):
    def flip_content(name, content, **options):
        (tmp_path / name).write_bytes(content.encode())
        return read_output(ck.flip, tmp_path / name, **{"lang": "en", "p": 1} | options).decode()

    return flip_content


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        (
            "a.jsonl",
            '{"he":1.50, "text" : "he\\n\\"X\\"","x":{"text":"he"}}\r\n\n',
            '{"he":1.50, "text" : "she\\n\\"X\\"","x":{"text":"he"}}\r\n\n',
        ),
        (
            "a.jsonl",
            '{"text":"\\u00e7 he \\ud83d\\ude00 \\ud83d"}\n{"text":null}',
            '{"text":"\\u00e7 she \\ud83d\\ude00 \\ud83d"}\n{"text":null}',
        ),
        (
            "a.csv",
            '\ufeffhe;text\r\n"he";"he ""x""\nhe"\r\nhe;he',
            '\ufeffhe;text\r\n"he";"she ""x""\nshe"\r\nhe;she',
        ),
        ("a.csv", "ID,TEXT\nhe,he\0\n", "ID,TEXT\nhe,she\0\n"),
        (
            "a.tsv",
            'text\tby\n"No," he said\the\n"he\tx\n',
            'text\tby\n"No," she said\the\n"she\tx\n',
        ),
    ],
)
def test_only_the_field_changes(flip_file, name, content, expected):
    assert flip_file(name, content) == expected
    assert flip_file(name, content, p=0) == content


def test_copy_uses_first_line_ending_in_every_block(flip_file):
    text = "it\r\n" + "it\n" * 200_000 + "he"
    assert flip_file("a.txt", text, p=1, augment=True) == text + "\r\nshe"


def test_augment_and_mark(flip_file):
    options = {"p": None, "augment": True}
    assert (
        flip_file("a.txt", "he ran\r\nit ran\r\nhe sat", **options)
        == "he ran\r\nshe ran\r\nit ran\r\nhe sat\r\nshe sat"
    )
    assert (
        flip_file("a.txt", "he ran\nit ran\n\nno\n", scope="document", **options)
        == "he ran\nit ran\n\nshe ran\nit ran\n\nno\n"
    )
    assert (
        flip_file("a.csv", "text\nit\nhe", mark="f", **options)
        == "text,f\nit,false\nhe,false\nshe,true"
    )
    records = flip_file("a.jsonl", '{"text": "he"}', mark="f", **options).splitlines()
    assert list(map(json.loads, records)) == [
        {"text": "he", "f": False},
        {"text": "she", "f": True},
    ]
    for name, content in (("a.jsonl", '{"text": "he", "f": 1}'), ("a.csv", "text,f\nhe,1")):
        with pytest.raises(ck.InputError, match="set mark to another name"):
            flip_file(name, content, mark="f")
    with pytest.raises(ck.OptionError, match="mark requires records with fields"):
        flip_file("a.txt", "he", mark="f")


@pytest.mark.parametrize(
    "column_type", [pa.string(), pa.large_string(), pa.dictionary(pa.int32(), pa.string())]
)
def test_parquet_schema_is_preserved(column_type, tmp_path):
    column = pa.array(["he", None, "it", "he sat"]).cast(column_type)
    table = pa.table({"n": pa.array([1, 2, 3, 4], pa.int8()), "text": column}, metadata={"a": "b"})
    source, output = tmp_path / "a.parquet", tmp_path / "b.parquet"
    pq.write_table(table, source, row_group_size=3, compression="zstd")
    ck.flip(source, output, lang="en", p=1)
    assert pq.read_schema(output).equals(pq.read_schema(source), check_metadata=True)
    assert pq.read_metadata(output).row_group(0).column(1).compression == "ZSTD"
    assert pq.read_table(output)["text"].to_pylist() == ["she", None, "it", "she sat"]
    ck.flip(source, output, lang="en", augment=True, mark="copy")
    assert pl.read_parquet(output).rows()[:4] == [
        (1, "he", False),
        (1, "she", True),
        (2, None, False),
        (3, "it", False),
    ]
    with pytest.raises(ck.OptionError, match="cannot be written to stdout"):
        ck.flip(source, "-", lang="en")


def test_dataset_is_written_as_json_lines(read_output):
    import datasets

    dataset = datasets.Dataset.from_dict({"text": ["he", "ç"], "tags": [["he"], []]})
    assert (
        read_output(ck.flip, dataset, lang="en", p=1).decode()
        == '{"text":"she","tags":["he"]}\n{"text":"ç","tags":[]}\n'
    )
    assert list(ck.flip(dataset, lang="en", p=1)) == ["she", "ç"]


def test_directory_output_preserves_input_names(tmp_path):
    (tmp_path / "in/deep").mkdir(parents=True)
    (tmp_path / "in/a.txt").write_text("he")
    (tmp_path / "in/empty.txt").touch()
    (tmp_path / "in/deep/b.jsonl.gz").write_bytes(gzip.compress(b'{"text": "she"}\n'))
    ck.flip(tmp_path / "in", tmp_path / "out", lang="en", p=1)
    assert (tmp_path / "out/a.txt").read_text() == "she"
    assert (tmp_path / "out/empty.txt").read_text() == ""
    assert gzip.decompress((tmp_path / "out/deep/b.jsonl.gz").read_bytes()) == b'{"text": "he"}\n'
    with pytest.raises(ck.InputError, match="would replace the input"):
        ck.flip(tmp_path / "in", tmp_path / "in", lang="en")
    with pytest.raises(ck.InputError, match="mix"):
        ck.flip(tmp_path / "in", tmp_path / "all.txt", lang="en")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "out"]


def test_tables_are_concatenated_with_one_header(tmp_path, read_output):
    for name, content in {
        "a": "text,n\nhe,1",
        "b": "\ufefftext,n\nit,2\n",
        "c": "n,text\n3,he\n",
    }.items():
        (tmp_path / f"{name}.csv").write_bytes(content.encode())
    assert (
        read_output(ck.flip, [tmp_path / "a.csv", tmp_path / "b.csv"], lang="en", p=1)
        == b"text,n\nshe,1\nit,2\n"
    )
    with pytest.raises(ck.InputError, match="differ"):
        read_output(ck.flip, [tmp_path / "a.csv", tmp_path / "c.csv"], lang="en")


def test_document_scope_requires_blank_lines(run_cli, text_path):
    assert (
        "--scope line"
        in run_cli("flip", "--scope", "document", "-", stdin="He is\nthe one.\n", status=1).err
    )
    assert (
        run_cli("flip", "--scope", "document", "-", stdin=text_path.read_bytes()).out
        == run_cli("flip", "--scope", "document", text_path).out
    )


def test_stats_and_preview(run_cli, text_path, tmp_path):
    result = run_cli("flip", text_path, "--scope", "word", "--stats", tmp_path / "stats.tsv")
    stats = pl.read_csv(tmp_path / "stats.tsv", separator="\t")
    assert stats["flipped"].sum() / stats["seen"].sum() == pytest.approx(0.5, abs=0.04)
    assert f"Flipped {stats['flipped'].sum():,} of" in result.err
    assert (
        run_cli("flip", "--p", 1, "--preview", "-", stdin="It is\nthe king.\n").out
        == "the [-king-]{+queen+}.\n"
    )
