"""Words that a spreadsheet would evaluate are written as text, and read back unchanged."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import corpuskit as ck
from corpuskit.storage.lists import read_words
from corpuskit.storage.table_output import write_table
from corpuskit.storage.tables import read_table

WORDS = ["=cmd|calc", "+1", "-x", "@y", "'=z"]


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical, pl.Enum(WORDS)])
def test_tsv_file_and_pipe_escape_formulas(tmp_path, capsys, dtype):
    frame = pl.DataFrame({"word": pl.Series(WORDS, dtype=dtype), "=score": [-1.5] * len(WORDS)})
    write_table(frame, tmp_path / "table.tsv")
    write_table(frame)
    expected = "word\t'=score\n" + "".join(f"'{word}\t-1.5\n" for word in WORDS)
    assert (tmp_path / "table.tsv").read_text() == capsys.readouterr().out == expected
    assert_frame_equal(read_table(tmp_path / "table.tsv"), frame.cast({"word": pl.String}))


@pytest.mark.parametrize("is_merged", [False, True])
def test_vocabulary_tsv_escapes_formulas(tmp_path, is_merged):
    corpus_path, output_path = tmp_path / "corpus.txt", tmp_path / "vocab.tsv"
    corpus_path.write_text(" ".join([*WORDS, "word"]))
    if is_merged:
        ck.count_vocab(corpus_path, tmp_path / "shard", pretokenized=True, shard="0/1")
        ck.merge(tmp_path / "shard", output_path)
    else:
        ck.count_vocab(corpus_path, output_path, pretokenized=True)
    expected = "".join(f"'{word}\t1\n" for word in sorted(WORDS)) + "word\t1\n"
    assert output_path.read_text() == expected
    assert read_words(output_path) == [*sorted(WORDS), "word"]
