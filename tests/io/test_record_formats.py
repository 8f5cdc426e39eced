"""JSON arrays, spreadsheet exports, and structured formats that must not be read as plain text."""

import csv
import gzip
import io
import json
import tarfile
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import corpuskit as ck
from corpuskit.io.readers.corpus import open_corpus

LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a21\nsize 12345\n"
CONLLU = b"# text = He left\n1\tHe\the\tPRON\t_\tGender=Masc\t2\tnsubj\t_\t_\n"


@pytest.fixture
def write_input(tmp_path):
    def write_file(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write_file


def read_texts(source, **options):
    return list(ck.flip(source, lang="en", p=0, **options))


@pytest.mark.parametrize(
    "template",
    [
        '[{"text":"X","gender":"female"},{"text":"X ]},{ left"}]',
        '\ufeff[\r\n  {"text": "X", "gender": "female"},\r\n  {"text": "X ]},{ left"}\r\n]\r\n',
        '{\n  "text": "X",\n  "score": NaN\n}\n{\n  "text": "X ]},{ left"\n}\n',
        '{"text": "X"},\n{"text": "X ]},{ left"}\n',
        '{"text": "X"}\n\ufeff{"text": "X ]},{ left"}\n',
    ],
)
@pytest.mark.parametrize("skip_bad", [False, True])
def test_json_records_are_read_and_rewritten_in_place(template, skip_bad, write_input, read_output):
    source = write_input("a.json", template.replace("X", "he"))
    assert read_texts(source, skip_bad=skip_bad) == ["he", "he ]},{ left"]
    actual = read_output(ck.flip, source, lang="en", p=1, skip_bad=skip_bad)
    assert actual.decode() == template.replace("X", "she")


@settings(max_examples=30)
@given(
    st.lists(st.sampled_from(["he", "it", '"],\\{', "ç\n", None, 7]), min_size=1, max_size=8),
    st.sampled_from([None, 2]),
    st.integers(1, 60),
)
@pytest.mark.filterwarnings("ignore::corpuskit.CorpuskitWarning")
def test_json_array_output_is_valid_at_any_block_size(tmp_path_factory, texts, indent, block_size):
    directory = tmp_path_factory.mktemp("array")
    records = [{"other": [{"text": "he"}], "text": text} for text in [*texts, "it"]]
    (directory / "in.json").write_text(json.dumps(records, indent=indent))
    corpus = open_corpus(directory / "in.json", lang="en", skip_bad=True)
    ck.flip(
        corpus.replace_config(block_size=block_size),
        directory / "out.json",
        augment=True,
        mark="copy",
    )
    expected = []
    for record in records:
        expected += [record | {"copy": False}] if record["text"] != 7 else []
        expected += [record | {"text": "she", "copy": True}] if record["text"] == "he" else []
    assert json.loads((directory / "out.json").read_bytes()) == expected


def test_json_array_with_shards_limit_and_several_inputs(write_input, tmp_path, read_output):
    records = [{"text": f"it {index}"} for index in range(300)]
    source = write_input("a.json", json.dumps(records, indent=1))
    assert read_output(ck.flip, source, lang="en", checkpoint="1KB") == source.read_bytes()
    prefix = json.loads(read_output(ck.flip, source, lang="en", limit="1KB"))
    assert prefix
    assert prefix == records[: len(prefix)] != records
    with pytest.raises(ck.InputError, match="JSON array"):
        read_output(ck.flip, [source, source], lang="en")
    with pytest.raises(ck.OptionError, match="JSON array"):
        ck.flip(source, tmp_path / "out.jsonl", lang="en")


@pytest.mark.parametrize(
    "content",
    [
        '[{"text": "a"},\n{"text": "b" "c"},\n{"text": "d"}, {"text": "e"}]',
        '// export\n[\n{"text": "a"},\n{"text": "b"}\n]',
        '[{"text": "a"}]\n[{"text": "b"}]',
    ],
)
def test_skip_bad_does_not_discard_remaining_array_items(content, write_input):
    with pytest.raises(ck.InputError, match=r"a.json, line [12]: ") as error:
        read_texts(write_input("a.json", content), skip_bad=True)
    assert "set skip_bad" not in str(error.value)


def test_truncated_array_is_an_error(write_input, read_output):
    source = write_input("a.json", '[{"text": "a"}, {"text": "b"}, {"te')
    with pytest.raises(ck.InputError, match="truncated"):
        read_texts(source)
    with pytest.warns(ck.CorpuskitWarning, match="skipped 1 "):
        output = read_output(ck.flip, source, lang="en", skip_bad=True)
    assert json.loads(output) == [{"text": "a"}, {"text": "b"}]


def test_quote_does_not_merge_tsv_rows(write_input, read_output):
    rows = 'id\ttext\tlabel\n1\t"{} left\tpos\n2\t{} stayed\tfemale\n3\t{} said no"\tneg\n'
    source = write_input("a.tsv", rows.format("She", "He", "He"))
    assert read_texts(source) == ['"She left', "He stayed", 'He said no"']
    assert read_output(ck.flip, source, lang="en", p=1).decode() == rows.format("He", "She", "She")
    assert read_texts(write_input("b.tsv", 'text\tlabel\n"a\tb"\n')) == ['"a']
    assert read_texts(write_input("c.tsv", 'id\ttext\n1\t"a\n\tb"\n')) == ["a\n\tb"]


@settings(max_examples=40)
@given(
    st.lists(st.text('ab" ', min_size=1, max_size=4), min_size=1, max_size=8),
    st.integers(1, 40),
    st.booleans(),
)
def test_quoted_and_unquoted_tsv_rows_are_preserved(tmp_path_factory, texts, block_size, is_quoted):
    path = tmp_path_factory.mktemp("tsv") / "a.tsv"
    texts = [text.replace(" ", "\n") + "\t" if is_quoted else text for text in texts]
    rows = [["id", "text", "label"], *([str(index), text, "x"] for index, text in enumerate(texts))]
    with path.open("w", newline="") as file:
        if is_quoted:
            csv.writer(file, delimiter="\t").writerows(rows)
        else:
            file.writelines("\t".join(row) + "\n" for row in rows)
    actual = list(ck.flip(open_corpus(path, lang="en").replace_config(block_size=block_size), p=0))
    # Quotes that enclose a complete cell are removed.
    assert [text.replace('"', "") for text in actual] == [text.replace('"', "") for text in texts]


@pytest.mark.parametrize(
    ("name", "template"),
    [
        ("a.csv", 'Report on him\r\n\r\nid,metin\r\n1,"X, too"\r\n'),
        ("a.csv", "Him;;Values\nid;METİN;score\n1;X, too;2\n"),
        ("a.csv", 'id, metin\n1, "X, too" \n'),
        ("a.csv", "id|metin\n1|X, too\n"),
        ("a.tsv", 'id,metin\n1,"X, too"\n'),
    ],
)
def test_spreadsheet_layouts_are_read(name, template, write_input, read_output):
    source = write_input(name, template.replace("X", "he"))
    assert read_texts(source, field="metin") == ["he, too"]
    actual = read_output(ck.flip, source, field="metin", lang="en", p=1)
    assert actual.decode() == template.replace("X", "she")


def test_data_row_is_not_parsed_as_header(write_input):
    with pytest.raises(ck.InputError, match="no column 'text'"):
        read_texts(write_input("a.csv", ",body,type\n0,he,text\n1,she,image\n"))


def test_tables_with_different_delimiters_are_not_joined(write_input, read_output):
    sources = [write_input("a.csv", "text,n\nhe,1\n"), write_input("b.csv", "text;n\nhe;1\n")]
    with pytest.raises(ck.InputError, match="differ"):
        read_output(ck.flip, sources, lang="en")


def create_tar():
    text, content = b"He left the house.\n" * 60_000, io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as archive:
        member = tarfile.TarInfo("a.txt")
        member.size = len(text)
        archive.addfile(member, io.BytesIO(text))
    return gzip.compress(content.getvalue(), 1)


def create_zip():
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("a.txt", "He left the house.\n" * 1000)
    return content.getvalue()


STRUCTURED_INPUTS = {
    "tar.bin": (create_tar(), "tar archive"),
    "tar.jsonl.gz": (create_tar(), "tar archive"),
    "a.docx": (create_zip(), "zip archive"),
    "a.conllu": (CONLLU, "CoNLL-U"),
    "conllu.gz": (gzip.compress(CONLLU), "CoNLL-U"),
    "array": (b'[{"text": "He left.", "gender": "female"}]', "JSON array"),
    "strings": (b'["He left.\\nhe sat.", "It sank."]\n', "JSON array"),
    "comma": (b'id,text,gender\n1,"He left, too.",female\n', "CSV"),
    "semicolon": (b"Sentence;Gender\r\nHe left, too.;female\r\n", "CSV"),
    "no-header": (b"1,He left.,male\n2,She left.,female\n3,It sank.,none\n", "CSV"),
    "tab": (b"sentence\tgender\nHe left.\tfemale\n", "TSV"),
    "dump": (b'<mediawiki xml:lang="en">\n<page>', "MediaWiki"),
    "pointer.txt.gz": (LFS_POINTER, "Git LFS"),
    "pointer.jsonl.gz": (LFS_POINTER, "Git LFS"),
    "pointer.parquet": (LFS_POINTER, "Git LFS"),
}


@pytest.mark.parametrize("name", STRUCTURED_INPUTS)
def test_structured_input_is_an_error_that_names_the_format(name, write_input):
    content, format_name = STRUCTURED_INPUTS[name]
    for options in ({}, {"wrapped": True}, {"skip_bad": True}):
        with pytest.raises(ck.InputError, match=format_name):
            ck.count_vocab(write_input(name, content), lang="en", **options)


def test_csv_on_stdin_requires_input_format(run_cli):
    table = "text,gender\nHe left.,female\n"
    result = run_cli("flip", "--lang", "en", "-", stdin=table, status=1)
    assert "set --input-format to csv" in result.err


@pytest.mark.parametrize(
    "prose",
    [
        "Well, yes\nNo, thanks\nSo, then\n",
        "[1] He left.\n",
        '["Yes"] he said.\n',
        "[[Paris]] is a city.\n",
        "\tChapter one\n\tHe left.\n\tShe sat.\n",
        "1\tHe left.\n2\tShe sat.\n",
        "Dear John,\nMy friend,\nGood day,\n",
        "It cost 1,000 dollars.\nHe paid 2,500.\n",
    ],
)
def test_prose_is_not_detected_as_structured_input(prose, write_input):
    assert read_texts(write_input("a.txt", prose)) == prose.splitlines()


@pytest.mark.parametrize(
    ("line", "tail"),
    [
        ("Bu kadın çok iyi bir işçi.\n", "Bu kadın çok iyi bir işçi.\n"),
        ("Bu kadın çok iyi bir işçi.\n", "Kadın geldi.\n" * 5),
        ("She is a very good worker.\n", "She left the café.\n"),
    ],
)
def test_legacy_encoding_after_the_first_megabyte_is_an_error(line, tail, write_input):
    source = write_input("a.txt", line.encode() * 50_000 + tail.encode("windows-1254"))
    for block_size in (1 << 19, 100):
        with pytest.raises(ck.InputError, match=r"a.txt, line 50001: .* not UTF-8.*set encoding"):
            ck.count_vocab(open_corpus(source, lang="tr").replace_config(block_size=block_size))
    assert len(ck.count_vocab(source, lang="tr", encoding="utf-8"))


def test_isolated_invalid_bytes_are_not_a_legacy_encoding(write_input, read_output):
    source = write_input("a.txt", ("Çok iyi bir işçi.\n".encode() * 50 + b"a\xffb\n") * 1500)
    assert read_output(ck.flip, source, lang="tr") == source.read_bytes()
