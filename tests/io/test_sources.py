import bz2
import csv
import gzip
import json
import lzma
from functools import partial
from xml.sax.saxutils import escape

import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import corpuskit as ck
from corpuskit.io.readers.corpus import open_corpus

COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}


def compress_members(compress, data):
    return b"".join(compress(data[offset : offset + 9000]) for offset in range(0, len(data), 9000))


@pytest.mark.parametrize("codec", COMPRESSORS)
def test_compression_is_detected_from_content_and_preserves_output(
    codec, text_path, tmp_path, read_output
):
    expected = read_output(ck.flip, text_path)
    for compressed in (
        COMPRESSORS[codec](text_path.read_bytes()),
        compress_members(COMPRESSORS[codec], text_path.read_bytes()),
    ):
        (tmp_path / "compressed").write_bytes(compressed)
        assert read_output(ck.flip, tmp_path / "compressed", threads=3) == expected
    ck.flip(text_path, tmp_path / f"out.{codec}")
    assert len((tmp_path / f"out.{codec}").read_bytes()) < len(expected) / 2
    assert read_output(ck.flip, tmp_path / f"out.{codec}", p=0) == expected


@pytest.mark.parametrize("codec", COMPRESSORS)
@pytest.mark.parametrize("length", [12, 700, -3])
def test_truncated_compressed_file_raises(codec, length, text_path, tmp_path):
    (tmp_path / "input").write_bytes(
        compress_members(COMPRESSORS[codec], text_path.read_bytes())[:length]
    )
    with pytest.raises(ck.InputError, match=r"input, line \d+: .*truncated"):
        ck.count_vocab(tmp_path / "input", lang="en")
    with pytest.warns(ck.CorpuskitWarning, match="skipped 1 "):
        assert len(ck.count_vocab([tmp_path / "input", text_path], lang="en", skip_bad=True))


ENCODERS = {
    "byte order mark": lambda text: text.encode("utf-8-sig"),
    "utf-16-le": lambda text: ("\ufeff" + text).encode("utf-16-le"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n\n")).encode(),
}


@pytest.mark.parametrize("variant", ENCODERS)
def test_encoding_and_newline_variants_produce_same_output(
    variant, text_path, tmp_path, read_output
):
    variant_path = tmp_path / "other.txt"
    variant_path.write_bytes(ENCODERS[variant](text_path.read_text("utf-8")))
    for function in (ck.split_sentences, ck.count_vocab):
        assert read_output(function, variant_path) == read_output(function, text_path)
    assert (
        read_output(ck.flip, variant_path, p=1).decode("utf-8-sig").split()
        == read_output(ck.flip, text_path, p=1).decode().split()
    )
    if "utf-16" not in variant:
        assert read_output(ck.flip, variant_path, p=0) == variant_path.read_bytes()


def test_legacy_encoding_requires_encoding_option(run_cli):
    legacy = "Bu kadın çok iyi bir işçi.\n".encode("windows-1254")
    assert "--encoding" in run_cli("flip", "-", stdin=legacy, status=1).err
    result = run_cli("flip", "--p", 1, "--encoding", "windows-1254", "-", stdin=legacy)
    assert result.out == "Bu erkek çok iyi bir işçi.\n"
    run_cli("flip", "--encoding", "klingon", "-", status=2)


def test_isolated_invalid_bytes_are_preserved_and_counted(run_cli):
    result = run_cli("flip", "--p", 1, "-", stdin="Bu kadın çok şey".encode() + b" \xff\n")
    assert result.stdout == "Bu erkek çok şey".encode() + b" \xff\n"
    assert "1 invalid UTF-8 byte" in result.err


@settings(max_examples=25)
@given(
    st.integers(1, 9000),
    st.integers(1, 5),
    st.sampled_from(["word", "line", "document"]),
    st.sampled_from([" ", "\n"]),
)
def test_output_is_independent_of_block_size_and_thread_count(
    tmp_path_factory, sample_lines, block_size, threads, scope, separator
):
    directory = tmp_path_factory.mktemp("blocks")
    (directory / "in.txt").write_text("He\n\n" + separator.join(sample_lines[:200]), "utf-8")
    corpus = open_corpus(directory / "in.txt", lang="en", threads=1)
    for function in (partial(ck.flip, scope=scope), ck.split_sentences, ck.count_vocab):
        function(corpus, directory / "a")
        function(corpus.replace_config(block_size=block_size, threads=threads), directory / "b")
        assert (directory / "a").read_bytes() == (directory / "b").read_bytes()
    assert ck.pmi_bias(corpus).equals(
        ck.pmi_bias(corpus.replace_config(block_size=block_size, threads=threads))
    )


def test_all_table_formats_produce_same_vocabulary(text_path, sample_lines, tmp_path):
    import datasets

    frame = pl.DataFrame({"he": "his", "body": [*sample_lines, None]})
    frame.write_ndjson(tmp_path / "a.json")
    frame.write_parquet(tmp_path / "a.parquet", row_group_size=100)
    frame.write_csv(tmp_path / "a.csv")
    frame.write_csv(tmp_path / "excel.csv", separator=";", include_bom=True, line_terminator="\r\n")
    frame.write_csv(tmp_path / "a.tsv", separator="\t", quote_style="never")
    data = datasets.Dataset.from_polars(frame)
    files = [path for path in tmp_path.iterdir() if path != text_path]
    for source in [
        *files,
        data,
        data.to_iterable_dataset(3),
        frame["body"],
        ck.texts(iter(sample_lines)),
    ]:
        assert ck.count_vocab(source, field="body").equals(ck.count_vocab(text_path)), source
    for source in [*files, data]:
        with pytest.raises(ck.InputError, match="set field to one of: he, body"):
            ck.count_vocab(source)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", '{"text": "one"}\n\n{"text": "two\n{"text": "three"}\n'),
        ("a.jsonl", '{"text": "one"}\n\n{"text": 2}\n{"text": "three"}\n'),
        (
            "a.jsonl",
            '{"text": "one"}\n\n{"text":"","a":' + "[" * 9999 + "]" * 9999 + '}\n{"text": "three"}',
        ),
        ("a.csv", "id,text\n1,one\n2,two,two\n3,three\n"),
        ("a.csv", 'id,text\n1,one\n2,"two\n3,three\n'),
    ],
    ids=["truncated", "number", "deep", "cells", "quote"],
)
def test_malformed_record_error_includes_line_number(name, content, tmp_path):
    (tmp_path / name).write_text(content)
    with pytest.raises(ck.InputError, match=f"{name}, line 3: "):
        ck.count_vocab(tmp_path / name, lang="en")
    with pytest.warns(ck.CorpuskitWarning, match="skipped 1 "):
        assert list(ck.split_sentences(tmp_path / name, lang="en", skip_bad=True)) == [
            "one",
            "three",
        ]


def test_skipping_every_record_is_an_error(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"body": "one"}\n')
    with pytest.raises(ck.InputError, match="body"):
        ck.count_vocab(tmp_path / "a.jsonl", lang="en", skip_bad=True)


def test_multiline_csv_rows_are_independent_of_block_size(sample_lines, tmp_path, read_output):
    with (tmp_path / "a.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(
            [
                ["text", "n"],
                *([f'"{line}"\nHe, too', index] for index, line in enumerate(sample_lines)),
            ]
        )
    corpus = open_corpus(tmp_path / "a.csv")
    assert read_output(ck.flip, corpus.replace_config(block_size=37)) == read_output(
        ck.flip, corpus
    )


def test_parquet_order_is_preserved_and_corrupt_file_raises(sample_lines, tmp_path, monkeypatch):
    monkeypatch.setattr("corpuskit.io.readers.batch_sources.BATCH_BYTES", 200)
    path = tmp_path / "a.parquet"
    pl.DataFrame({"text": sample_lines}).write_parquet(path, row_group_size=70)
    assert list(ck.flip(path, p=0, threads=3)) == sample_lines
    content = path.read_bytes()
    for corrupt_content in (content[:-9], content[:900] + bytes(900) + content[1800:]):
        path.write_bytes(corrupt_content)
        with pytest.raises(ck.InputError, match="not a valid Parquet file"):
            ck.count_vocab(path)


def test_json_on_stdin_requires_input_format(run_cli):
    record = json.dumps({"text": "He is the one.", "by": "him"})
    assert "--input-format" in run_cli("flip", "-", stdin=record, status=1).err
    assert "She" in run_cli("flip", "--p", 1, "--input-format", "jsonl", "-", stdin=record).out
    assert "She" in run_cli("flip", "--p", 1, "-", stdin="{sic} He is the one.").out


def format_page(text, namespace=0, extra=""):
    revision = f"<revision><text>{escape(text)}</text></revision>"
    return f"<page><title>T</title><ns>{namespace}</ns>{extra}{revision}</page>\n"


def test_wiki_dump_yields_article_text_only(tmp_path, read_output):
    names = '<namespaces><namespace key="14">Kategori</namespace></namespaces>'
    header = f"<mediawiki><siteinfo>{names}</siteinfo>"
    pages = [
        format_page("{{Box|a=b}}\n'''He''' was a [[Monarch|king]].<ref>x</ref>\n[[Kategori:Men]]"),
        format_page("#REDIRECT [[T]]", extra='<redirect title="T" />'),
        format_page("Talk of him.", namespace=1),
    ]
    path = tmp_path / "pages-articles.xml.bz2"
    streams = [
        bz2.compress(fragment.encode()) for fragment in (header, *pages * 30, "</mediawiki>")
    ]
    path.write_bytes(b"".join(streams))
    assert read_output(ck.flip, path, p=1) == b"She was a queen.\n\n" * 30
    path.write_bytes(b"".join(streams[:-1]))
    with pytest.raises(ck.InputError, match="</mediawiki>"):
        ck.count_vocab(path)


def test_limit_reads_prefix_of_complete_lines(text_path, sample_lines, tmp_path, read_output):
    prefix = read_output(ck.flip, [text_path, text_path], p=0, limit="5KB")
    assert 4700 < len(prefix) <= 5000
    assert prefix.endswith(b"\n")
    assert text_path.read_bytes().startswith(prefix)
    infinite_lines = (line for _ in iter(int, 1) for line in sample_lines)
    assert 30 < len(list(ck.flip(ck.texts(infinite_lines), limit="5KB"))) < 80


def test_directory_is_read_in_name_order(tmp_path):
    for name in ("b.txt", "a/z.txt", ".hidden"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    assert list(ck.split_sentences(tmp_path, lang="en")) == ["a/z.txt", "b.txt"]


def test_text_without_whitespace_has_size_limit(tmp_path):
    (tmp_path / "blob.txt").write_bytes(b"a" * (33 << 20))
    with pytest.raises(ck.InputError, match="limit of 32 MiB"):
        ck.count_vocab(tmp_path / "blob.txt", lang="en")
