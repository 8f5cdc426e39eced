"""Files written by a release open in this version. See `scripts/write_format_fixtures.py`."""

import json
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import corpuskit as ck


@pytest.fixture
def release(tmp_path):
    """A writable copy of the files that 0.1.0 wrote."""
    return shutil.copytree(Path(__file__).parent / "fixtures" / "0.1.0", tmp_path / "release")


def merge_shards(directory, output_name):
    output_path = directory / f"actual-{output_name}"
    ck.merge([directory / "part-1", directory / "part-0"], output_path, threads=1)
    return output_path


def read_tsv(path):
    return pl.read_csv(path, separator="\t", quote_char=None)


@pytest.mark.parametrize(
    ("job", "name"),
    [("split", "merged.txt"), ("flip", "merged.txt"), ("vocab", "merged.tsv")],
)
def test_merged_shards_are_byte_identical(release, job, name):
    assert merge_shards(release / job, name).read_bytes() == (release / job / name).read_bytes()


def test_pmi_shards_merge_to_released_table(release):
    actual = merge_shards(release / "pmi", "merged.tsv")
    assert_frame_equal(read_tsv(actual), read_tsv(release / "pmi" / "merged.tsv"))


def test_tag_shards_merge_to_released_table(release, english_model):
    actual = merge_shards(release / "tag", "merged.tsv")
    assert_frame_equal(read_tsv(actual), read_tsv(release / "tag" / "merged.tsv"))


def test_glove_shards_merge_to_released_vectors(release):
    actual = ck.load_vectors(merge_shards(release / "glove", "merged.vec"))
    expected = ck.load_vectors(release / "glove" / "merged.vec")
    assert actual.words == expected.words
    assert actual.settings == expected.settings
    # Rounding depends on the SIMD instruction set.
    np.testing.assert_allclose(actual.matrix, expected.matrix, atol=1e-3)


@pytest.mark.parametrize("name", ["glove/merged.vec", "floret/vectors.bin", "audit/vectors.npz"])
def test_vector_metadata_loads(release, name):
    metadata = json.loads((release / f"{name}.meta.json").read_text("utf-8"))
    vectors = ck.load_vectors(release / name)
    assert (vectors.lang, vectors.dim, len(vectors)) == ("en", 8, metadata["rows"])
    assert vectors.settings == metadata["settings"]
    assert vectors.counts[vectors.words.index("the")] == 676


def test_audit_directory_gives_released_vector_scores(release, run_cli):
    run_cli("gender-score", release / "audit", "-o", release / "scores.tsv")
    columns = ["word", "pos", "lemma", "score", "count"]
    actual = read_tsv(release / "scores.tsv").select(columns).sort("word")
    expected = read_tsv(release / "audit" / "scores.tsv").select(columns).sort("word")
    assert_frame_equal(actual, expected, abs_tol=1e-4)


def test_audit_directories_can_be_compared(release):
    copy = shutil.copytree(release / "audit", release / "copy")
    report = ck.compare([release / "audit", copy], release / "comparison")
    assert "copy" in report.read_text("utf-8")
