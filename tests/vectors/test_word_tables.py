import gzip
import io
import json
import pickle
import struct
import zipfile

import numpy as np
import pytest

import corpuskit as ck
from corpuskit.vectors.formats import word2vec

SUFFIXES = ["vec", "txt", "w2v", "npz", "vec.gz", "w2v.gz", "npz.gz"]


@pytest.fixture
def load_content(tmp_path):
    def load_content(content, **options):
        (tmp_path / "v").write_bytes(content)
        return ck.load_vectors(tmp_path / "v", **options)

    return load_content


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_round_trip_is_exact(word_table, tmp_path, suffix):
    word_table.save(tmp_path / f"v.{suffix}")
    for max_vocab in (None, 3, 100):
        loaded = ck.load_vectors(tmp_path / f"v.{suffix}", max_vocab=max_vocab)
        assert loaded.words == word_table.words[:max_vocab]
        assert np.array_equal(loaded.matrix, word_table.matrix[:max_vocab])
        assert np.array_equal(loaded.counts, word_table.counts[:max_vocab])
        assert (loaded.lang, loaded.settings) == ("tr", {"dim": 5})


@pytest.mark.parametrize("suffix", ["vec", "w2v.gz"])
def test_rows_can_span_blocks(tmp_path, monkeypatch, suffix):
    words = [f"{'w' * (40 if n < 5 else 1)}{n}" for n in range(500)]
    vectors = ck.Vectors(words, np.arange(1500).reshape(500, 3))
    vectors.save(tmp_path / f"v.{suffix}")
    monkeypatch.setattr(word2vec, "BLOCK_BYTES", 128)
    loaded = ck.load_vectors(tmp_path / f"v.{suffix}")
    assert loaded.words == words
    assert np.array_equal(loaded.matrix, vectors.matrix)


@pytest.mark.parametrize("binary", [False, True])
def test_word2vec_round_trips_through_gensim(gensim, word_table, tmp_path, binary):
    path = tmp_path / ("v.w2v" if binary else "v.vec")
    word_table.save(path)
    keyed_vectors = gensim.models.KeyedVectors.load_word2vec_format(path, binary=binary)
    assert keyed_vectors.index_to_key == word_table.words
    assert np.array_equal(keyed_vectors.vectors, word_table.matrix)
    word_table.to_gensim().save_word2vec_format(tmp_path / "external.bin", binary=binary)
    for loaded in (
        ck.load_vectors(tmp_path / "external.bin"),
        ck.Vectors.from_gensim(keyed_vectors),
    ):
        assert loaded.words == word_table.words
        assert np.array_equal(loaded.matrix, word_table.matrix)


def test_npz_round_trips_through_numpy(word_table, tmp_path):
    word_table.save(tmp_path / "v.npz")
    arrays = np.load(tmp_path / "v.npz")
    assert arrays["words"].tolist() == ck.Vectors(*word_table.to_numpy()).words == word_table.words
    column_major = np.asfortranarray(arrays["vectors"], ">f8")
    np.savez_compressed(tmp_path / "external.npz", words=arrays["words"], vectors=column_major)
    assert np.array_equal(ck.load_vectors(tmp_path / "external.npz").matrix, word_table.matrix)


@pytest.mark.parametrize(
    "content",
    [
        b"a 1 2\nb 3 4\n",
        b"2 2\na 1 2\nb 3 4",
        b"\xef\xbb\xbf2 2\r\na 1 2 \r\n\r\nb 3.0 4e0 \r\n\r\n",
        b"\n\na  1  2\nb +3 4.\n",
        b"2 2\na " + struct.pack("<2f", 1, 2) + b"b " + struct.pack("<2f", 3, 4),
        gzip.compress(b"a 1 2\nb 3 4\n"),
    ],
    ids=range(6),
)
def test_equivalent_layouts_load_equal_vectors(load_content, content):
    vectors = load_content(content)
    assert (vectors.words, vectors.matrix.tolist()) == (["a", "b"], [[1, 2], [3, 4]])


def test_key_with_space_round_trips_or_raises(tmp_path):
    vectors = ck.Vectors(["new york", ". . ."], np.eye(2))
    vectors.save(tmp_path / "v.vec")
    assert ck.load_vectors(tmp_path / "v.vec").words == vectors.words
    for word, suffix in [("new york", "w2v"), ("windows 7", "vec"), ("a\nb", "vec"), ("", "vec")]:
        with pytest.raises(ck.InputError, match="cannot be represented") as error:
            ck.Vectors([word], [[1, 2]]).save(tmp_path / f"invalid.{suffix}")
        assert repr(word) in str(error.value)
    assert [path.name for path in tmp_path.iterdir()] == ["v.vec"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"2 2\na 1 2\nb 3\n", "line 3: expected 2 values, got 1"),
        (b"2 2\na 1\nb 3 4\n", "line 2: expected 2 values, got 1"),
        (b"a 1 2\nb 3 4 5\n", "line 2: expected 2 values, got more"),
        (b"a 1 2\n\nb nan 4\n", "line 3: a value is NaN or infinite"),
        (b"a 1 2\nb 1e99 4\n", "line 2: a value is NaN or infinite"),
        (b"2 2\na 1,5 2\nb 3 4\n", 'line 2: expected 2 numeric values, got "1,5"'),
        (b"3 2\na 1 2\nb 3 4\n", "line 1 declares 3 rows, but the file has 2"),
        (b"1 2\na 1 2\nb 3 4\n", "line 1 declares 1 rows, but the file has more"),
        (b"2 2\na " + bytes(8) + b"\nb " + bytes(5), "row 2: the row is truncated"),
        (b"1 1\na " + struct.pack("<f", np.inf), r"row 1 \('a'\) contains a NaN"),
        (b"1000000000000 300\na 1 2\n", "declares 1,000,000,000,000 rows"),
        (b"999999999 60000\n", "declares 999,999,999 rows, but the file has 0"),
        (b"2 70000\n", "limits"),
        (b"k" * 70000 + b" 1 2\n", "the key exceeds 65536 bytes"),
        (b"2 2\ra 1 2\rb 3 4\r", "CR line endings"),
        (b"0 2\n", "contains no vectors"),
        (b"", "not a vector file"),
        (b"a,1,2\n", "delimited by spaces or tabs"),
        (b"Some running text.\n", "not a vector file"),
        ("a 1 2\n".encode("utf-16"), "UTF-16"),
        (pickle.dumps({"a": [1, 2]}), "pickle"),
        (gzip.compress(b"a 1 2\n" * 99)[:-9], "decompression failed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_malformed_file_error_states_cause(load_content, content, message):
    with pytest.raises(ck.InputError, match=message):
        load_content(content)


def test_duplicate_key_keeps_first_row(load_content):
    with pytest.warns(ck.CorpuskitWarning, match="repeat a key, such as 'a'"):
        vectors = load_content(b"a 1 2\nb 3 4\na 5 6\n")
    assert (vectors.words, vectors["a"].tolist()) == (["a", "b"], [1, 2])


def test_invalid_utf8_key_is_escaped_with_warning(load_content):
    with pytest.warns(ck.CorpuskitWarning, match="1 of its keys"):
        assert load_content(b"2 1\nkad\xc4 1\nb 3\n").words == ["kad\\xc4", "b"]


def test_npz_with_objects_or_incorrect_size_raises(load_content):
    file = io.BytesIO()
    np.savez(file, words=np.array(["a"], object), vectors=np.ones((1, 2)))
    with pytest.raises(ck.InputError, match="has dtype object"):
        load_content(file.getvalue())
    for row_count in (10**12, 10**8):
        with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
            for name, descr, shape in [
                ("words", "<U1", (row_count,)),
                ("vectors", "<f4", (row_count, 300)),
            ]:
                with archive.open(f"{name}.npy", "w") as member:
                    header = {"descr": descr, "fortran_order": False, "shape": shape}
                    np.lib.format.write_array_header_1_0(member, header)
        with pytest.raises(ck.InputError, match="declares"):
            load_content(file.getvalue())


def test_load_vectors_ignores_mismatched_metadata(word_table, tmp_path):
    path, metadata_path = tmp_path / "v.vec", tmp_path / "v.vec.meta.json"
    word_table.save(path)
    path.write_text("a 1 2\n")
    with pytest.warns(ck.CorpuskitWarning, match="describes other vectors"):
        assert ck.load_vectors(path).lang is None
    metadata_path.write_text(json.dumps({"version": 2}))
    with pytest.raises(ck.InputError, match="version 2"):
        ck.load_vectors(path)
    ck.Vectors(["a"], [[1]]).save(path)
    assert not metadata_path.exists()


@pytest.mark.parametrize("name", ["v.bin", "v.floret"])
def test_saving_word_table_in_ngram_format_raises(word_table, tmp_path, name):
    with pytest.raises(ck.OptionError, match=r"\.vec, \.txt, \.w2v"):
        word_table.save(tmp_path / name)


def test_spacy_output_loads_and_replaces_only_vectors_pipeline(word_table, tmp_path):
    import spacy

    for _ in range(2):
        word_table.save(tmp_path / "nlp", format="spacy")
    nlp = spacy.load(tmp_path / "nlp")
    assert nlp.lang == "tr"
    assert np.array_equal(nlp("kadın")[0].vector, word_table["kadın"])
    loaded = ck.load_vectors(tmp_path / "nlp")
    assert loaded.words == word_table.words
    assert np.array_equal(loaded.matrix, word_table.matrix)
    (tmp_path / "nlp" / "thesis.tex").touch()
    with pytest.raises(ck.InputError, match="not a vectors-only spaCy pipeline"):
        word_table.save(tmp_path / "nlp", format="spacy")


def test_pipeline_keys_keep_order_with_shared_rows_last(tmp_path):
    import spacy

    nlp = spacy.blank("xx")
    nlp.vocab.vectors = spacy.vectors.Vectors(strings=nlp.vocab.strings, data=np.eye(2, dtype="f"))
    for word, row in [("the", 1), ("The", 1), ("rare", 0)]:
        nlp.vocab.vectors.add(nlp.vocab.strings.add(word), row=row)
    nlp.to_disk(tmp_path)
    loaded = ck.load_vectors(tmp_path)
    assert (loaded.words, loaded.matrix.argmax(1).tolist()) == (["the", "rare", "The"], [1, 0, 1])


def test_pipeline_without_vectors_raises(english_model):
    with pytest.raises(ck.InputError, match="has no word vectors"):
        ck.load_vectors(english_model)


def test_convert_command(run_cli, word_table, tmp_path):
    word_table.save(source := tmp_path / "v.npz")
    run_cli("convert", source, "--max-vocab", 2, "-o", tmp_path / "v.vec")
    assert ck.load_vectors(tmp_path / "v.vec").counts.tolist() == [8, 7]
    assert "would replace the input" in run_cli("convert", source, "-o", source, status=1).err
    assert "check the path" in run_cli("convert", "missing", "-o", tmp_path / "x.vec", status=1).err
