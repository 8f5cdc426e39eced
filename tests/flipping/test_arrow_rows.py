"""Dataset rows match those of direct iteration, and other Parquet columns are preserved."""

import os
from datetime import datetime

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import corpuskit as ck


def create_dataset(row_count, prefix="a"):
    import datasets

    texts = [f"{prefix} {index}" for index in range(row_count)]
    return datasets.Dataset.from_dict({"text": texts, "n": range(row_count)})


def create_stream(row_count=2000, prefix="a", shard_count=7):
    return create_dataset(row_count, prefix).to_iterable_dataset(shard_count)


def create_interleaved(**options):
    import datasets

    return datasets.interleave_datasets([create_stream(), create_stream(20, "b", 3)], **options)


def create_later_epoch():
    dataset = create_stream().shuffle(seed=1, buffer_size=50)
    dataset.set_epoch(3)
    return dataset


def transform_batch(batch):
    return {"text": [f"{text} {n}" for text, n in zip(batch["text"], batch["n"], strict=True)]}


DATASETS = {
    "take": lambda: create_stream().take(400),
    "skip": lambda: create_stream().skip(1000),
    "interleave": create_interleaved,
    "interleave randomly": lambda: create_interleaved(probabilities=[0.99, 0.01], seed=0),
    "shuffle": create_later_epoch,
    "map with indices": lambda: create_stream().map(lambda _, i: {"text": f"c {i}"}, True),
    "transform": lambda: create_dataset(50).with_transform(transform_batch),
    "formatted columns": lambda: create_dataset(50).with_format("numpy", columns=["text"]),
}


@pytest.mark.parametrize("name", DATASETS)
def test_dataset_rows_match_iteration(name, tmp_path):
    dataset = DATASETS[name]()
    expected = list(dataset)
    assert list(ck.flip(dataset, lang="en")) == [row["text"] for row in expected]
    ck.flip(dataset, tmp_path / "out.jsonl", lang="en")
    assert pl.read_ndjson(tmp_path / "out.jsonl").to_dicts() == expected


def read_times(path, unit):
    return pq.read_table(path, coerce_int96_timestamp_unit=unit).drop_columns("text")


@pytest.mark.parametrize(
    ("unit", "times"),
    [("us", [datetime(9999, 12, 31), datetime(1, 1, 1), None]), ("ns", [1, 10**18 + 1, None])],
)
@pytest.mark.parametrize("checkpoint", [None, 500])
def test_int96_timestamps_are_unchanged(unit, times, checkpoint, tmp_path):
    column = pa.array(times, pa.timestamp(unit))
    nested = pa.StructArray.from_arrays([column, pa.array([1, 2, 3])], ["time", "n"])
    source, output = tmp_path / "in.parquet", tmp_path / "out.parquet"
    table = pa.table({"text": ["he"] * 3, "time": column, "nested": nested})
    pq.write_table(table, source, use_deprecated_int96_timestamps=True, row_group_size=2)
    ck.flip(source, output, lang="en", checkpoint=checkpoint)
    assert read_times(output, unit) == table.drop_columns("text")
    assert pq.ParquetFile(output).schema.column(1).physical_type == "INT96"


COLUMNS = {
    "string_view": lambda texts: pa.array(texts, pa.string_view()),
    "dictionary": lambda texts: pa.array(texts).cast(pa.dictionary(pa.int8(), pa.string())),
    "categorical": lambda texts: pl.Series(texts, dtype=pl.Categorical).to_arrow(),
}


@pytest.mark.parametrize("column_type", COLUMNS)
def test_augment_supports_every_string_type(column_type, tmp_path):
    texts = [f"he {index}" for index in range(100)]
    column = COLUMNS[column_type]([*texts, None])
    source, output = tmp_path / "in.parquet", tmp_path / "out.parquet"
    pq.write_table(pa.table({"text": column, "other": column}), source)
    ck.flip(source, output, lang="en", augment=True)
    expected = [{"text": prefix + text, "other": text} for text in texts for prefix in ("", "s")]
    assert pq.read_table(output).to_pylist() == [*expected, {"text": None, "other": None}]


def test_polars_reads_a_flipped_enum(tmp_path):
    source, output = tmp_path / "in.parquet", tmp_path / "out.parquet"
    pl.DataFrame({"text": ["he", "it"]}, {"text": pl.Enum(["he", "it"])}).write_parquet(source)
    ck.flip(source, output, lang="en", augment=True)
    assert pl.read_parquet(output)["text"].to_list() == ["he", "she", "it"]


@pytest.mark.skipif(os.name != "posix", reason="needs a file size limit")
def test_full_disk_with_parquet_output_is_one_error_line(run_cli, sample_lines, tmp_path):
    import resource

    source, output = tmp_path / "in.parquet", tmp_path / "out.parquet"
    pl.DataFrame({"text": sample_lines}).write_parquet(source, row_group_size=100)
    output.write_text("old")

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999))

    result = run_cli("flip", "-q", source, "-o", output, status=1, preexec_fn=limit_file_size)
    assert result.err == f"error: {output}: File too large\n"
    assert output.read_text() == "old"
