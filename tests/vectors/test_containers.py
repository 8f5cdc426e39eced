"""Vectors in compressed files, archives, spaCy pipelines and gensim objects."""

import bz2
import gzip
import lzma
import zipfile

import numpy as np
import polars as pl
import pyarrow as pa
import pytest

import corpuskit as ck
from corpuskit.bias.wordlists.user_lists import read_similarity
from corpuskit.tagging.conllu import read_treebank
from corpuskit.text.language import load_language
from corpuskit.vectors.subwords import Subwords
from corpuskit.workflows.input_kind import detect_input_kind

ROWS = b"he 1 2\nnew york 3 4\n"
COMPRESSORS = {
    "gz": lambda data: gzip.compress(data) + bytes(512),
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}


def assert_rows_equal(path):
    vectors = ck.load_vectors(path)
    assert (vectors.words, vectors.matrix.tolist()) == (["he", "new york"], [[1, 2], [3, 4]])


def write_zip(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize("codec", COMPRESSORS)
def test_compressed_vectors_and_treebanks_are_read(codec, tmp_path):
    path = tmp_path / f"file.{codec}"
    ck.Vectors(["he", "new york"], [[1, 2], [3, 4]]).save(tmp_path / "a.npz")
    for content in ((tmp_path / "a.npz").read_bytes(), ROWS):
        path.write_bytes(COMPRESSORS[codec](content))
        assert_rows_equal(path)
    path.write_bytes(COMPRESSORS[codec](b"1\the\the\tPRON\t_\t_\t0\troot\t_\t_\n"))
    assert [word.form for word in read_treebank(path)[0]] == ["he"]
    path.write_bytes(path.read_bytes()[:20])
    for read_file in (ck.load_vectors, read_treebank):
        with pytest.raises(ck.InputError, match="download"):
            read_file(path)


@pytest.mark.parametrize(
    "content", [b"he\t1\t2\nnew york\t3\t4\n", b"2\t2\r\nhe\t1 2\r\nnew york\t3 4\t\r\n"]
)
def test_tab_delimited_vectors_are_read(content, tmp_path):
    (tmp_path / "a.tsv").write_bytes(content)
    assert_rows_equal(tmp_path / "a.tsv")


def test_zip_member_is_selected_or_listed(tmp_path):
    path = write_zip(tmp_path / "glove.zip", {"a.txt": ROWS, "README": b"Vectors."})
    assert_rows_equal(path)
    write_zip(path, {"50d.txt": b"he 1 1 1\n", "d/2d.txt": ROWS})
    assert_rows_equal(path / "d/2d.txt")
    assert detect_input_kind(path) == detect_input_kind(path / "50d.txt") == "vectors"
    for name in (path, path / "3d.txt"):
        with pytest.raises(
            ck.InputError, match=r"one of: .*glove.zip/50d.txt, .*glove.zip/d/2d.txt"
        ):
            ck.load_vectors(name)
    assert detect_input_kind(write_zip(path, {"a.txt": b"He is the king.\n"})) == "corpus"


def test_simlex_columns_are_selected_by_name(tmp_path):
    header = "word1 word2 POS SimLex999 conc(w1) conc(w2) concQ Assoc(USF) SimAssoc333 SD(SimLex)"
    content = f"{header}\ncold hot A 1.58 2.72 2.81 2 7.25 1 0.41\n"
    (tmp_path / "SimLex-999.txt").write_text(content.replace(" ", "\t"))
    assert read_similarity(tmp_path / "SimLex-999.txt") == [("cold", "hot", 1.58)]


def test_keyed_vectors_give_same_results_as_vectors():
    pytest.importorskip("gensim")
    sample = ck.load_vectors(load_language("en").path("sample/vectors.npz"))
    vectors = ck.Vectors(sample.words, sample.matrix)
    for function in (ck.weat, ck.gender_score):
        assert function(vectors.to_gensim()).equals(function(vectors))


@pytest.mark.filterwarnings("error::corpuskit.CorpuskitWarning")
def test_floret_pipeline_is_scored_and_evaluated(tmp_path):
    table = np.random.default_rng(0).normal(size=(500, 16)).astype(np.float32)
    vectors, path = (
        ck.Vectors([], table[:0], lang="tr", subwords=Subwords(table, 3, 4, 2)),
        tmp_path / "pipeline",
    )
    vectors.save(path, format="spacy")
    assert "doktor" in ck.gender_score(path)["word"]
    tags = pl.DataFrame(
        {"word": ["doktorcuk", "ev"], "lemma": ["doktor", "ev"], "pos": ["NOUN"] * 2}
    )
    assert sorted(ck.gender_score(path, tags=tags)["word"]) == ["doktorcuk", "ev"]
    score = ck.gender_score(path, words=["doktorcuk"], anchors="beyx,hanımx")["score"].item()
    word, male, female = vectors.embed(["doktorcuk", "beyx", "hanımx"])
    expected = word @ (male - female) / np.linalg.norm(word) / np.linalg.norm(male - female)
    assert score == pytest.approx(expected, abs=1e-5)
    lists = {"targets": [["xa", "xb"], ["xc", "xd"]], "attributes": [["ya", "yb"], ["yc", "yd"]]}
    words = ["xa", "xb", "xc", "xd", "ya", "yb", "yc", "yd"]
    reference = ck.Vectors(words, vectors.embed(words), lang="tr")
    assert (
        ck.weat(path, **lists)["value"].to_list() == ck.weat(reference, **lists)["value"].to_list()
    )
