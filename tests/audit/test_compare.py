import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import corpuskit as ck
from corpuskit.report.page import Page
from corpuskit.storage.tables import read_table, save_table

RELEASED_AUDIT = Path(__file__).parents[1] / "compatibility/fixtures/0.1.0/audit"


@pytest.fixture
def skip_figures(monkeypatch):
    monkeypatch.setattr(Page, "add_figure", lambda *_: None)


def test_comparison_detects_only_word_whose_contexts_differ(finished_audit, tmp_path):
    directory = finished_audit.directory
    other_directory = shutil.copytree(directory, tmp_path / "audit")
    counts = read_table(other_directory / "counts.parquet")
    male, total = counts["male"].to_numpy(), counts["total"].to_numpy()
    is_reversed = counts["word"].eq_missing("pababa").to_numpy()[:, None]
    counts = counts.with_columns(male=np.where(is_reversed, total - male, male))
    save_table(counts, other_directory / "counts.parquet")

    html = ck.compare([directory, other_directory], tmp_path / "out").read_text("utf-8")
    words = read_table(tmp_path / "out/tables/words.tsv")
    assert words.filter("apart")["word"].to_list() == ["pababa"] * 2
    names = [f"{path.parent.name}/audit" for path in (directory, other_directory)]
    assert read_table(tmp_path / "out/tables/overall.tsv")["audit"].to_list() == names
    assert "The score of 1 word differs between the corpora." in html
    assert "mentions does not differ significantly" in html
    assert html.count("<figure") == 6


def test_vector_comparison_ignores_scale_and_offset(finished_audit, tmp_path, skip_figures):
    directory = finished_audit.directory
    released_directory = shutil.copytree(directory, tmp_path / "released")
    manifest_path = released_directory / "manifest.json"
    manifest_path.write_text(manifest_path.read_text().replace('"version": 2', '"version": 1', 1))
    for name in ("overall", "pos"):
        shutil.copy(RELEASED_AUDIT / f"tables/{name}.tsv", released_directory / "tables")
    columns = pl.col("score", "low", "high")
    shifted_columns = columns - 2 * (pl.col("word") == "pababa") * pl.col("score")
    scores = ck.gender_score(directory, input_kind="vectors").with_columns(shifted_columns)
    save_table(scores.with_columns(columns * 3 + 1), released_directory / "scores.tsv")

    html = ck.compare([directory, released_directory], tmp_path / "out").read_text("utf-8")
    words = read_table(tmp_path / "out/tables/words.tsv")
    assert words.filter("apart")["word"].to_list() == ["pababa"] * 2
    assert words["gap"][0] > 1
    assert words["gap"][2] < 0.05
    assert read_table(tmp_path / "out/tables/overall.tsv")["male_low"].count() == 2
    assert "uses vector scores,</b> because corpuskit 0.1.0 wrote released." in html


def test_audit_without_mentions_can_be_compared(
    finished_audit, tmp_path, fast_options, skip_figures
):
    text = ck.texts(["Bu kitap geldi. " * 20])
    directory = ck.audit(text, tmp_path / "empty", tags=False, **fast_options).parent
    for other_directory in (
        finished_audit.directory,
        shutil.copytree(directory, tmp_path / "copy"),
    ):
        html = ck.compare([directory, other_directory], tmp_path / "out").read_text("utf-8")
        assert "mentions cannot be compared" in html
        assert "fewer than two of the audits have scores" in html


def test_invalid_audits_and_output_are_rejected(finished_audit, tmp_path):
    directory = finished_audit.directory
    with pytest.raises(ck.OptionError, match="at least two"):
        ck.compare([directory, directory], tmp_path / "out")
    with pytest.raises(ck.InputError, match="is not an audit"):
        ck.compare([directory, tmp_path], tmp_path / "out")
    other_directory = shutil.copytree(directory, tmp_path / "other")
    with pytest.raises(ck.InputError, match="would replace the input"):
        ck.compare([directory, other_directory], other_directory)
