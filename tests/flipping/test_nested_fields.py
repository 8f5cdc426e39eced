"""Field paths into nested objects and lists, in each record format."""

import json
import re

import datasets
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import corpuskit as ck
from corpuskit.cli import run_command
from corpuskit.io.readers.batch_sources import create_batches, create_record_batch
from corpuskit.io.readers.corpus import open_corpus
from corpuskit.io.readers.inputs import BatchSource
from corpuskit.io.readers.options import MetadataField, ReaderConfig

PATHS = ["messages[].content", "doc.body", "tags"]


def create_rows(word):
    """Return records in which `word` is at `PATHS`, and other strings are `he`."""
    messages = [{"role": "he", "content": text} for text in (word, None, "It sank.", word)]
    return [
        {"messages": [*messages, None], "doc": {"title": "he", "body": word}, "tags": [word, None]},
        {"messages": [], "doc": None, "tags": None},
        {"messages": None, "doc": {"title": "he", "body": None}, "tags": ["", word]},
    ]


def write_rows(path, rows):
    if path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist(rows), path)
    elif path.suffix == ".json":
        path.write_text(json.dumps(rows, indent=2))
    else:
        path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return path


def read_rows(path):
    if path.suffix == ".parquet":
        return pq.read_table(path).to_pylist()
    text = path.read_text()
    return json.loads(text) if path.suffix == ".json" else list(map(json.loads, text.splitlines()))


@pytest.fixture(params=["jsonl", "json", "parquet", "dataset"])
def create_source(request, tmp_path):
    """Return a function from rows to a source and an output path."""
    if request.param == "dataset":
        return lambda rows: (datasets.Dataset(pa.Table.from_pylist(rows)), tmp_path / "out.jsonl")
    source, output = tmp_path / f"in.{request.param}", tmp_path / f"out.{request.param}"
    return lambda rows: (write_rows(source, rows), output)


def test_only_selected_values_are_rewritten(create_source):
    rows, flipped_rows = create_rows("he"), create_rows("she")
    source, output = create_source(rows)
    ck.flip(source, output, field=[*PATHS, "tags[]"], lang="en", p=1)
    assert read_rows(output) == flipped_rows
    ck.flip(source, output, field=PATHS, lang="en", augment=True, mark="copy")
    expected = [rows[0], flipped_rows[0], rows[1], rows[2], flipped_rows[2]]
    flags = [False, True, False, False, True]
    assert read_rows(output) == [
        row | {"copy": flag} for row, flag in zip(expected, flags, strict=True)
    ]
    counts = ck.count_vocab(source, field=[*PATHS, "tags[]"], lang="en")
    assert dict(counts.select("word", "count").rows()) == {"he": 5, "it": 1, "sank": 1}


def test_all_values_of_a_record_share_one_decision(create_source):
    source, output = create_source(create_rows("he")[:1] * 60)
    ck.flip(open_corpus(source, field=PATHS, lang="en").replace_config(block_size=50), output)
    expected = {json.dumps(create_rows(word)[0]) for word in ("he", "she")}
    assert set(map(json.dumps, read_rows(output))) == expected


def test_literal_key_has_priority_over_path(create_source):
    rows = [{"a": {"b": "he"}, "a.b": "he", "c[]": {"d.e": "he", "d": {"e": "he"}}}]
    source, output = create_source(rows)
    ck.flip(source, output, field=["a.b", "c[].d.e"], lang="en", p=1)
    assert read_rows(output) == [rows[0] | {"a.b": "she", "c[]": {"d.e": "she", "d": {"e": "he"}}}]


@pytest.mark.parametrize("path", ["messages", "messages.content", "messages[].text"])
def test_invalid_path_error_lists_available_paths(path, create_source):
    source, _ = create_source([{"messages": [{"content": "he"}], "doc": {"body": "he"}}])
    with pytest.raises(ck.InputError, match=r"set field to .*messages\[\]\.content"):
        ck.count_vocab(source, field=path, lang="en")


def test_json_field_may_be_absent_from_some_records_but_not_from_all(tmp_path):
    rows = [{"text": "he", "calls": []}] * 20 + [{"text": "he", "system": "he"}]
    source, output = write_rows(tmp_path / "in.jsonl", rows), tmp_path / "out.jsonl"
    for path in ("sytem", "calls[].name"):
        with pytest.raises(ck.InputError, match=re.escape(f"value in the field '{path}'")):
            ck.flip(source, output, field=["text", path], lang="en")
        assert not output.exists()
    shard_paths = [tmp_path / f"{index}.jsonl" for index in range(2)]
    for index, path in enumerate(shard_paths):
        ck.flip(source, path, field=["text", "system"], lang="en", p=1, shard=(index, 2))
    ck.merge(shard_paths, output)
    assert output.read_text() == source.read_text().replace("he", "she")


class RecordSource(BatchSource):
    """Parsed JSON records, as the hub reader yields them."""

    name, format = "the records", "rows"

    def read_batches(self, config, read_all_columns, shard_range):
        yield create_record_batch(create_rows("he"), self.name, config, 0)


def test_parsed_records_are_rewritten_and_validated(tmp_path):
    output, rows = tmp_path / "out.jsonl", [*create_rows("he"), *create_rows("she")]
    ck.flip(RecordSource(), output, field=PATHS, lang="en", augment=True)
    assert read_rows(output) == [rows[index] for index in (0, 3, 1, 2, 5)]
    with pytest.raises(ck.InputError, match=r"no record has a value in the field 'doc\.text'"):
        ck.flip(RecordSource(), output, field="doc.text", lang="en")


def test_json_bytes_outside_the_paths_are_preserved(tmp_path, read_output):
    template = (
        '\ufeff{ "m" : [ {"he":"he", "content" :"\\u00e7 X"} , {"tool":[1.50, NaN]},'
        '{"content":[{"url":"he"},{"text":"X"}]} ],"n":{"a":-Infinity}}\r\n'
    ) * 2
    (source := tmp_path / "chat.jsonl").write_bytes(template.replace("X", "he").encode())
    actual = read_output(
        ck.flip, source, field=["m[].content", "m[].content[].text"], lang="en", p=1
    )
    assert actual == template.replace("X", "she").encode()


@pytest.mark.parametrize(
    "create_type", [pa.list_, pa.large_list, pa.list_view, lambda item: pa.list_(item, 2)]
)
@pytest.mark.parametrize("text_type", [pa.large_string(), pa.dictionary(pa.int32(), pa.string())])
def test_parquet_schema_is_preserved(create_type, text_type, tmp_path):
    item_type = pa.struct([pa.field("text", text_type, nullable=False), ("index", pa.int8())])

    def create_table(word):
        row = [{"text": word, "index": 1}, {"text": "it", "index": None}]
        return pa.table({"items": pa.array([row, row[::-1]], create_type(item_type))})

    pq.write_table(create_table("he"), source := tmp_path / "in.parquet")
    ck.flip(source, output := tmp_path / "out.parquet", field="items[].text", lang="en", p=1)
    assert pq.read_schema(output) == pq.read_schema(source)
    assert read_rows(output) == create_table("she").to_pylist()


TEXT_VALUES = st.sampled_from([None, "", "he", "her son"])
TEXT_LISTS = st.none() | st.lists(TEXT_VALUES, max_size=3)
ITEMS = st.none() | st.fixed_dictionaries({"b": TEXT_VALUES, "c": TEXT_LISTS})
RECORDS = st.fixed_dictionaries({"a": st.none() | st.lists(ITEMS, max_size=3), "d": ITEMS})


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(RECORDS, min_size=1, max_size=4))
def test_arrow_and_parsed_records_yield_the_same_texts(records):
    config = ReaderConfig(
        field=("a[].c", "d.b", "a[].b"), metadata_fields=(MetadataField("d.b", "group_by"),)
    )
    table = pa.Table.from_pylist([records[0], *records])[1:]
    (actual,) = create_batches([table], "table", config, keep_table=False)
    expected = create_record_batch(records, "records", config, 0)
    assert actual.texts.fill_null(b"") == expected.texts
    assert list(actual.text_indices) == list(expected.text_indices)
    assert actual.metadata == expected.metadata


def test_arrow_metadata_is_converted_to_text():
    table = pa.table(
        {
            "text": ["a", "b", "c"],
            "meta": [{"year": 2019.0}, {"year": float("nan")}, None],
            "source": pa.array(["", None, "web"]).dictionary_encode(),
            "is_valid": [True, False, None],
            "date": pa.array([0, None, 31], pa.date32()),
            "tags": [[], [], ["a"]],
        }
    )

    def read_values(path):
        config = ReaderConfig(metadata_fields=(MetadataField(path, "group_by"),))
        (batch,) = create_batches([table], "table", config, keep_table=False)
        return batch.metadata[0].to_pylist()

    assert read_values("meta.year") == [b"2019", None, None]
    assert read_values("source") == [b"", None, b"web"]
    assert read_values("is_valid") == [b"true", b"false", None]
    assert read_values("date") == [b"1970-01-01", None, b"1970-02-01"]
    for path in ("tags", "meta", "meta.month", "year"):
        with pytest.raises(ck.InputError, match="set group_by to"):
            read_values(path)


def test_field_option_is_rejected_for_plain_text(text_path, capsys):
    assert run_command(["vocab", str(text_path), "--field", "body"]) == 2
    assert "--field requires records with fields" in capsys.readouterr().err
    with pytest.raises(ck.OptionError, match="group_by requires records with fields"):
        open_corpus(ck.texts(["a"])).replace_config(
            metadata_fields=(MetadataField("year", "group_by"),)
        )


def test_skipped_record_warning_names_the_flag(tmp_path, capsys):
    source = write_rows(tmp_path / "{0}.jsonl", [{"text": "he"}, {"body": "he"}])
    assert run_command(["vocab", str(source), "--skip-bad", "--lang", "en"]) == 0
    assert re.search(
        r"\{0\}.jsonl, line 2: .* set --field to one of: body", capsys.readouterr().err
    )
