import csv
import sys

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from corpuskit.errors import CorpuskitError, InputError, OptionError
from corpuskit.storage.lists import read_rows
from corpuskit.storage.table_output import write_table
from corpuskit.storage.tables import read_table

WORDS = ["null", "NaN", '"', "007", "=1+1", "'=1", "'s", "-", "@a", "a\tb", "a,b", "İş", "", "#"]


@pytest.mark.parametrize("suffix", [".tsv", ".csv", ".parquet", ".json"])
def test_words_with_special_characters_round_trip(tmp_path, suffix):
    frame = pl.DataFrame({"word": WORDS}).with_columns(
        lemma=pl.when(pl.col("word") != "-").then(pl.lit("007")),
        count=pl.int_range(pl.len()),
        score=-pl.int_range(pl.len()) / 3,
        stable=pl.col("word") == "-",
    )
    write_table(frame, tmp_path / f"t{suffix}")
    assert_frame_equal(read_table(tmp_path / f"t{suffix}"), frame)


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("t.csv", "word;count\r\n1,5;7\r\nkız;2\r\n", "utf-8-sig"),
        ("t.csv", "sep=;\nword;count\n1,5;7\nkız;2\n", "utf-8"),
        ("t.csv", 'word,count\r"1,5",7\rkız,2\r', "utf-8"),
        ("t.txt", "word\tcount\r\n1,5\t7\r\nkız\t2\r\n", "utf-16"),
    ],
)
def test_spreadsheet_exports_are_parsed(tmp_path, name, text, encoding):
    (tmp_path / name).write_bytes(text.encode(encoding))
    assert read_table(tmp_path / name).to_dicts() == [
        {"word": "1,5", "count": 7},
        {"word": "kız", "count": 2},
    ]


def test_csv_escapes_formulas_but_not_numbers(tmp_path):
    frame = pl.DataFrame({"word": ["=cmd()", "+1", "-x", "@y"], "=head": [-1.5] * 4})
    write_table(frame, tmp_path / "t.csv")
    rows = list(csv.reader((tmp_path / "t.csv").read_text().splitlines()))
    assert rows == [["word", "'=head"], *([f"'{word}", "-1.5"] for word in frame["word"])]
    assert_frame_equal(read_table(tmp_path / "t.csv"), frame)


def test_tables_and_lists_detect_same_delimiter(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("a,b;c\n1;2\n3;4\n")
    assert read_table(path).columns == read_rows(path)[0].cells == ["a,b", "c"]


def test_pipe_output_is_tsv_with_header(capsys):
    write_table(pl.DataFrame({"word": ["kadın"], "pos": [None], "score": [-0.5]}))
    assert capsys.readouterr().out == "word\tpos\tscore\nkadın\t\t-0.5\n"


def test_terminal_output_escapes_markup_and_control_characters(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    write_table(pl.DataFrame({"word": ["[red]x[/red]", "\x1b]0;title\x07", ":smile:"]}))
    output = capsys.readouterr().out
    assert "[red]x[/red]" in output
    assert ":smile:" in output
    assert r"\x1b]0;title\x07" in output


def test_terminal_output_truncates_long_table_to_head_and_tail(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    write_table(pl.DataFrame({"word": [f"w{index}" for index in range(1000)]}))
    output = capsys.readouterr().out
    assert "w999" in output
    assert "w500" not in output
    assert "1,000 rows" in output


def test_invalid_suffix_path_or_content_raises(tmp_path):
    frame = pl.DataFrame({"word": ["a"]})
    with pytest.raises(OptionError, match=r"\.parquet"):
        write_table(frame, tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="check the path"):
        read_table(tmp_path / "absent.tsv")
    (tmp_path / "t.parquet").write_text("word\n")
    with pytest.raises(InputError, match="as a table"):
        read_table(tmp_path / "t.parquet")
    with pytest.raises(CorpuskitError):
        write_table(frame, tmp_path / "t.parquet", inputs=[tmp_path / "t.parquet"])
    assert (tmp_path / "t.parquet").read_text() == "word\n"
