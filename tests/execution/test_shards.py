import gzip
import json
import logging

import polars as pl
import pytest

import corpuskit as ck
from corpuskit.corpus.counting import CountTask
from corpuskit.corpus.split import SplitJob
from corpuskit.execution import shard_output


@pytest.fixture
def sources(text_path, sample_lines, tmp_path):
    frame = pl.DataFrame({"text": sample_lines})
    frame.write_ndjson(tmp_path / "a.jsonl")
    frame.write_csv(tmp_path / "a.csv")
    frame.write_parquet(tmp_path / "a.parquet", row_group_size=70)
    (tmp_path / "a.gz").write_bytes(gzip.compress(text_path.read_bytes()))
    (tmp_path / "marked.txt").write_bytes(b"\xef\xbb\xbf" + text_path.read_bytes().rstrip())
    return {
        "text": [tmp_path / "marked.txt", tmp_path / "a.gz", text_path],
        "jsonl": [tmp_path / "a.jsonl"],
        "csv": [tmp_path / "a.csv"] * 2,
        "parquet": [tmp_path / "a.parquet"],
    }


def run_shards(function, source, directory, shard_count, suffix="", **options):
    paths = [directory / f"part-{index}{suffix}" for index in range(shard_count)]
    for index, path in enumerate(paths):
        function(source, path, shard=(index, shard_count), **options)
    return paths


@pytest.mark.parametrize("input_format", ["text", "jsonl", "csv", "parquet"])
@pytest.mark.parametrize(
    ("function", "options"),
    [
        (ck.flip, {}),
        (ck.flip, {"scope": "document", "augment": True, "p": 0.5}),
        (ck.split_sentences, {"wrapped": True}),
        (ck.count_vocab, {"min_count": 3}),
        (ck.pmi_bias, {}),
    ],
)
def test_merged_shards_equal_unsharded_run(function, options, input_format, sources, tmp_path):
    suffix = ".tsv" if function is ck.pmi_bias else ".out"
    expected_path, merged_path = tmp_path / f"one{suffix}", tmp_path / f"merged{suffix}"
    function(sources[input_format], expected_path, **options)
    ck.merge(
        run_shards(function, sources[input_format], tmp_path, 11, **options)[::-1], merged_path
    )
    if function is ck.flip and input_format == "parquet":
        assert pl.read_parquet(merged_path).equals(pl.read_parquet(expected_path))
    else:
        assert merged_path.read_bytes() == expected_path.read_bytes()


@pytest.mark.parametrize(
    ("output", "stats", "message"),
    [
        ("all.json", "all.json", "same file"),
        ("all.txt", "stats.xlsx", "table format"),
        ("all.txt", "part-0.note.json", "would replace the input"),
        ("part-0.note.json", "stats.tsv", "would replace the input"),
    ],
)
def test_merge_validates_outputs_before_writing(text_path, tmp_path, output, stats, message):
    paths = run_shards(ck.flip, text_path, tmp_path, 2)
    original_contents = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(ck.CorpuskitError, match=message):
        ck.merge(paths, tmp_path / output, stats=tmp_path / stats)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == original_contents


def test_compressed_shards_merge_into_any_compression(run_cli, text_path, tmp_path):
    paths = run_shards(ck.flip, text_path, tmp_path, 2, ".gz")
    ck.merge(paths, tmp_path / "all.gz")
    expected = run_cli("flip", text_path).stdout
    assert gzip.decompress((tmp_path / "all.gz").read_bytes()) == expected
    assert run_cli("merge", *tmp_path.glob("part-*")).stdout == expected


def test_merge_rejects_invalid_shard_sets(text_path, tmp_path):
    def assert_rejected(paths, message):
        with pytest.raises(ck.InputError, match=message):
            ck.merge(paths, tmp_path / "out")
        assert not (tmp_path / "out").exists()

    first_path, second_path, third_path = run_shards(ck.flip, text_path, tmp_path, 3)
    assert_rejected([first_path, third_path], "missing.* 1/3")
    assert_rejected([first_path, second_path, second_path, third_path], "1/3 is repeated")
    assert_rejected([first_path, second_path, text_path], "metadata file .* not found")
    ck.flip(text_path, third_path, shard="2/3", seed=1)
    assert_rejected([first_path, second_path, third_path], "differ in their seed")
    text_path.write_bytes(text_path.read_bytes() + b"More.\n")
    ck.flip(text_path, third_path, shard="2/3")
    assert_rejected([first_path, second_path, third_path], "differ in their inputs")
    second_path.write_bytes(second_path.read_bytes()[:-1])
    assert_rejected([first_path, second_path, third_path], "has changed")
    shard_output.get_metadata_path(first_path).write_text(
        json.dumps({"format": shard_output.METADATA_VERSION + 1})
    )
    assert_rejected([first_path], "later corpuskit")


@pytest.mark.parametrize(
    ("function", "options"),
    [
        (ck.split_sentences, {"min_count": 1}),
        (ck.flip, {"top": 1}),
        (ck.count_vocab, {"stats": "stats.tsv"}),
        (ck.pmi_bias, {"top": 1}),
    ],
)
def test_merge_rejects_inapplicable_option(function, options, text_path, tmp_path):
    paths = run_shards(function, text_path, tmp_path, 1)
    with pytest.raises(ck.OptionError, match=f"{next(iter(options))} does not apply"):
        ck.merge(paths, tmp_path / "merged.tsv", **options)


def test_shard_metadata_has_stored_keys(text_path, tmp_path):
    (path,) = run_shards(ck.split_sentences, text_path, tmp_path, 1)
    metadata = json.loads((tmp_path / "part-0.note.json").read_bytes())
    expected = "format corpuskit command settings inputs shard size tally summary input_files"
    assert list(metadata) == expected.split()
    assert shard_output.ShardOutput.deserialize(path, metadata).serialize() == metadata


def test_malformed_record_error_has_absolute_line_number(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "one"}\n' * 90 + "{\n")
    with pytest.raises(ck.InputError, match="line 91: "):
        ck.count_vocab(tmp_path / "a.jsonl", tmp_path / "part", lang="en", shard="2/3")


@pytest.mark.parametrize(
    ("function", "task_class", "suffix"),
    [(ck.split_sentences, SplitJob, ".gz"), (ck.count_vocab, CountTask, "")],
)
@pytest.mark.parametrize("is_input_changed", [False, True])
def test_rerun_reuses_checkpoints_unless_input_changed(
    function, task_class, suffix, is_input_changed, text_path, tmp_path, monkeypatch, caplog
):
    original_method, shard_indices = task_class.map_shard, []

    def interrupt_third_shard(task, corpus, path):
        shard_indices.append(corpus.shard.shard_index)
        summary = original_method(task, corpus, path)
        if len(shard_indices) == 3:
            raise KeyboardInterrupt
        return summary

    output = tmp_path / f"out{suffix}"
    output.write_bytes(b"old")
    with monkeypatch.context() as patch:
        patch.setattr(task_class, "map_shard", interrupt_third_shard)
        with pytest.raises(KeyboardInterrupt):
            function(text_path, output, checkpoint="15KB")
        assert output.read_bytes() == b"old"
        if is_input_changed:
            text_path.write_bytes(text_path.read_bytes().replace(b"king", b"kong"))
        with caplog.at_level(logging.INFO, "corpuskit"):
            function(text_path, output, checkpoint="15KB")
    assert shard_indices[3] == (0 if is_input_changed else 2)
    assert ("Resuming" in caplog.text) != is_input_changed
    function(text_path, tmp_path / "plain")
    content = gzip.decompress(output.read_bytes()) if suffix else output.read_bytes()
    assert content == (tmp_path / "plain").read_bytes()
    assert not list(tmp_path.glob(".*"))
