"""`count_mentions` and `corpuskit mentions`: groups, formats, errors, plots and intervals."""

import json

import numpy as np
import polars as pl
import pytest
from scipy.special import stdtrit

import corpuskit as ck
from corpuskit.cli import run_command
from corpuskit.corpus.groups import MAX_GROUP_COUNT, sort_groups
from corpuskit.flipping.mentions import create_scanner
from corpuskit.mentions import config as config_module
from corpuskit.mentions import documents as documents_module
from corpuskit.mentions.intervals import compute_interval, compute_t_quantile
from corpuskit.report.plots import plot_mentions
from corpuskit.storage.tables import read_table
from corpuskit.text.language import load_language

SCANNER = create_scanner(load_language("en"))
RECORDS = [
    {"id": "=a", "meta": {"year": 2020}, "text": "She thanked her father and Mary Jones."},
    {"id": "b", "meta": {"year": 999}, "text": "He said that he was the king."},
    {"id": "c", "meta": {"year": 2020}, "text": ""},
    {"id": "d", "meta": {"year": None}, "text": "The road is long."},
]


def write_records(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.fixture(autouse=True)
def cache_scanner(monkeypatch):
    monkeypatch.setattr(config_module, "create_scanner", lambda _: SCANNER)


@pytest.fixture
def records_path(tmp_path):
    return write_records(tmp_path / "records.jsonl", RECORDS)


def test_nested_field_groups_are_sorted_with_missing_last(records_path):
    table = ck.count_mentions(records_path, group_by="meta.year", lang="en")
    assert table["group", "documents", "tokens", "male", "female", "male_proportion"].rows() == [
        ("999", 1, 7, 3, 0, 1.0),
        ("2020", 2, 7, 1, 3, 0.25),
        (None, 1, 4, 0, 0, None),
    ]
    assert table.row(1)[-6:] == (0, 2, 1, 0, 0, 1)
    assert sort_groups(["p10", None, "P2", "10", "-1.5"]) == ["-1.5", "10", "P2", "p10", None]


def test_mention_kinds_select_the_totals(records_path):
    table = ck.count_mentions(records_path, mention_kinds="noun,name", lang="en")
    assert table["group", "male", "female", "pronoun_male"].row(0) == ("all", 2, 1, 2)


def test_files_with_equal_names_are_separate_groups(tmp_path):
    paths = [tmp_path / name / "part.txt" for name in "ab"]
    for path, text in zip(paths, ["She left.", ""], strict=True):
        path.parent.mkdir()
        path.write_text(text)
    table = ck.count_mentions(paths, group_by="file", lang="en")
    assert table["group", "documents"].rows() == [(str(paths[0]), 1), (str(paths[1]), 0)]
    rows = ck.count_mentions(tmp_path, group_by="file", per_document=True, lang="en")
    assert rows["group", "female"].rows() == [("a/part.txt", 1)]


@pytest.mark.parametrize("suffix", [".tsv", ".csv", ".json", ".parquet"])
@pytest.mark.parametrize("record_count", [0, 40_000])
def test_streamed_rows_equal_returned_rows(suffix, record_count, tmp_path, monkeypatch):
    monkeypatch.setattr(documents_module, "_BATCH_BYTES", 1)
    path = write_records(tmp_path / "records.jsonl", RECORDS * (record_count // 4))
    options = {"per_document": True, "id_field": "id", "lang": "en"}
    assert ck.count_mentions(path, tmp_path / f"rows{suffix}", **options) is None
    expected = ck.count_mentions(path, **options)
    assert read_table(tmp_path / f"rows{suffix}").rows() == expected.rows()
    assert len(expected) == record_count


@pytest.mark.parametrize("per_document", [False, True])
def test_checkpointed_run_equals_single_run(per_document, records_path, tmp_path):
    options = {"per_document": per_document, "group_by": "meta.year", "lang": "en"}
    ck.count_mentions(records_path, tmp_path / "out.parquet", checkpoint=100, **options)
    assert read_table(tmp_path / "out.parquet").equals(ck.count_mentions(records_path, **options))


def test_stdin_equals_file(tmp_path, run_cli):
    text = "".join(f"She met the king.\nHe left in {year}.\n\n" for year in range(40_000))
    (tmp_path / "corpus.txt").write_text(text)
    ck.count_mentions(tmp_path / "corpus.txt", tmp_path / "expected.tsv")
    actual = run_cli("mentions", "-", stdin=text.encode()).stdout
    assert actual == (tmp_path / "expected.tsv").read_bytes()
    assert actual.splitlines()[1].startswith(b"all\t40000\t320000\t80000\t40000\t")


def test_totals_equal_those_of_gender_score(tmp_path):
    from corpuskit.association.clustering import infer_clustering
    from corpuskit.association.config import AssociationConfig
    from corpuskit.association.counts import merge_counts
    from corpuskit.association.job import AssociationJob
    from corpuskit.io.readers.corpus import open_corpus

    (tmp_path / "corpus.txt").write_text("A father-son trip. She met Mary Jones and him.\n" * 50)
    corpus = open_corpus(tmp_path / "corpus.txt", lang="en")
    job = AssociationJob(AssociationConfig(), corpus.language, infer_clustering(corpus))
    shard = job.count_contexts(corpus, tmp_path / "sample.txt")
    sums = merge_counts(shard.vocabulary, [shard]).mention_sums
    male, female = ck.count_mentions(corpus)["male", "female"].row(0)
    assert (sums.male[-1].sum(), sums.total[-1].sum()) == (male, male + female) == (150, 250)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--id-field=id"], "--id-field requires --per-document"),
        (["--group-by=yaer"], "yaer"),
        (["--per-document", "--id-field=key"], "key"),
        (["--group-by="], "--group-by must be the name of one field"),
        (["--mention-kinds=verb"], "--mention-kinds must be one or more of"),
        (["--plot=a.gif"], "--plot must be a file with one of the suffixes"),
        (["--plot=a.png", "--per-document"], "--plot conflicts with --per-document"),
    ],
)
def test_invalid_option_writes_no_output(arguments, message, records_path, capsys, monkeypatch):
    monkeypatch.chdir(records_path.parent)
    assert run_command(["mentions", "records.jsonl", "--lang=en", "-o", "out.tsv", *arguments])
    assert message in capsys.readouterr().err
    assert list(records_path.parent.iterdir()) == [records_path]


def test_group_limit_applies_to_runs_and_merges(tmp_path):
    records = [{"id": index, "text": "he " * 400 * (not index)} for index in range(10_001)]
    path, options = write_records(tmp_path / "r.jsonl", records), {"group_by": "id", "lang": "en"}
    for index in range(2):
        ck.count_mentions(path, tmp_path / f"part-{index}", shard=(index, 2), **options)
    with pytest.raises(ck.InputError, match=f"more than {MAX_GROUP_COUNT} groups"):
        ck.merge(tmp_path.glob("part-*"))
    with pytest.raises(ck.InputError, match=f"more than {MAX_GROUP_COUNT} groups"):
        ck.count_mentions(path, **options)
    with pytest.raises(ck.InputError, match="a value of group_by exceeds 1000 bytes"):
        ck.count_mentions(path, group_by="text", lang="en")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [(b"mentions 1", b"mentions 2", "format version 2"), (b"levels", b"labels", "is corrupt")],
)
def test_unreadable_shard_output_is_rejected(old, new, message, records_path, tmp_path):
    ck.count_mentions(records_path, path := tmp_path / "part", shard="0/1", lang="en")
    path.write_bytes(path.read_bytes().replace(old, new))
    with pytest.raises(ck.InputError, match=message):
        ck.merge(path)


def test_plot_labels_each_group(records_path, tmp_path):
    table = ck.count_mentions(
        records_path, group_by="meta.year", plot=tmp_path / "a.png", lang="en"
    )
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    axes = plot_mentions(table).axes[0]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["999", "2020", "(missing)"]
    assert [text.get_text() for text in axes.texts] == ["100.0% of 3", "25.0% of 4", "no mentions"]
    assert len(plot_mentions(pl.concat([table] * 30)).axes[0].texts) == 40


def test_t_quantile_approximates_scipy():
    for degrees_of_freedom, tolerance in [(1, 0.12), (2, 0.01), (5, 1e-3), (1e6, 1e-6)]:
        expected = stdtrit(degrees_of_freedom, 0.975)
        assert compute_t_quantile(degrees_of_freedom) == pytest.approx(expected, rel=tolerance)


@pytest.mark.parametrize("document_count", [30, 300])
@pytest.mark.parametrize("concentration", [0.3, 3, 1000])
def test_interval_coverage_is_nominal(document_count, concentration):
    generator, shape, truth = np.random.default_rng(0), (3000, document_count), 0.75
    total = np.ceil(generator.lognormal(2, 0.75, shape)).astype(int)
    proportions = generator.beta(truth * concentration, (1 - truth) * concentration, shape)
    male = generator.binomial(total, proportions)
    female = total - male
    sums = np.stack([male, female, male**2, male * female, female**2]).sum(axis=2).T.tolist()
    low, high = np.transpose([compute_interval(m, f, [squares]) for m, f, *squares in sums])
    assert 0.93 <= np.mean((low <= truth) & (truth <= high)) <= 0.97


def test_one_document_is_one_observation():
    row = ck.count_mentions(ck.texts(["he " * 800 + "she " * 200]), lang="en").row(0, named=True)
    assert row["low"] < 0.2 and row["high"] > 0.99
