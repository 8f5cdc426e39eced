import subprocess
import sys

import numpy as np
import pytest

import corpuskit as ck

UNSEEN_WORDS = ["applesauce", "Çilekli", "x", "🙂ğ"]


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, np.array(expected), atol=1e-5, rtol=0)


@pytest.mark.parametrize("suffix", ["bin", "bin.gz", "floret", "floret.gz"])
def test_round_trip_preserves_unseen_word_vectors(floret_vectors, tmp_path, suffix):
    floret_vectors.save(tmp_path / f"v.{suffix}")
    for max_vocab in (None, 4):
        loaded = ck.load_vectors(tmp_path / f"v.{suffix}", max_vocab=max_vocab)
        assert (loaded.words, loaded.lang) == (floret_vectors.words[:max_vocab], "en")
        assert np.array_equal(loaded.counts, floret_vectors.counts[:max_vocab])
        words = floret_vectors.words + UNSEEN_WORDS
        assert np.array_equal(loaded.embed(words), floret_vectors.embed(words))


def test_floret_library_loads_saved_bin(floret_vectors, floret_library, tmp_path):
    floret_vectors.save(tmp_path / "v.bin")
    model, words = (
        floret_library.load_model(str(tmp_path / "v.bin")),
        floret_vectors.words + UNSEEN_WORDS,
    )
    assert model.words == ["</s>", *floret_vectors.words]
    assert_close(floret_vectors.embed(words), [model[word] for word in words])
    assert_close(floret_vectors.subwords.output_layer, model.get_output_matrix()[1:])


@pytest.mark.parametrize(
    "settings",
    [
        {"mode": "floret", "hashCount": 4, "minn": 1, "maxn": 3},
        {"mode": "floret", "hashCount": 2},
        {"mode": "fasttext"},
        {"mode": "fasttext", "maxn": 0},
    ],
)
def test_library_bin_round_trips(corpus_path, floret_library, tmp_path, settings):
    model = floret_library.train_unsupervised(
        str(corpus_path), dim=10, bucket=300, epoch=1, t=1, thread=1, verbose=0, **settings
    )
    model.save_model(str(tmp_path / "external.bin"))
    loaded = ck.load_vectors(tmp_path / "external.bin")
    words = loaded.words + UNSEEN_WORDS
    assert model.words[:2] == ["the", "</s>"]
    assert_close(loaded.embed(words), [model[word] for word in words])
    if settings["mode"] == "floret":
        loaded.save(tmp_path / "saved.bin")
        reloaded = floret_library.load_model(str(tmp_path / "saved.bin"))
        assert_close(loaded.embed(words), [reloaded[word] for word in words])
        model.save_floret_vectors(str(tmp_path / "external.floret"))
        table_only = ck.load_vectors(tmp_path / "external.floret")
        assert table_only.words == []
        # The library writes five digits.
        np.testing.assert_allclose(
            table_only.embed(UNSEEN_WORDS), loaded.embed(UNSEEN_WORDS), atol=1e-4
        )
        with pytest.warns(ck.CorpuskitWarning) as records:
            loaded.save(tmp_path / "saved.floret")
        assert "a word row for 'the'" in str(records[0].message)


def test_fasttext_bin_matches_gensim(gensim, corpus_path, tmp_path):
    fasttext = gensim.models.fasttext
    model = fasttext.FastText(
        corpus_file=str(corpus_path), vector_size=10, bucket=300, epochs=1, workers=1
    )
    fasttext.save_facebook_model(model, str(tmp_path / "external.bin"))
    loaded = ck.load_vectors(tmp_path / "external.bin")
    words = loaded.words + UNSEEN_WORDS
    assert_close(loaded.embed(words), model.wv[words])
    loaded.save(tmp_path / "saved.bin")
    expected = fasttext.load_facebook_vectors(str(tmp_path / "saved.bin"))
    assert_close(loaded.embed(words), expected[words])
    with pytest.raises(ck.OptionError, match=r"incompatible with \.floret"):
        loaded.save(tmp_path / "v.floret")


def test_spacy_computes_equal_vectors(floret_vectors, tmp_path):
    import spacy

    floret_vectors.save(tmp_path / "v.floret")
    command = ["init", "vectors", "xx", tmp_path / "v.floret", tmp_path / "a", "--mode", "floret"]
    subprocess.run([sys.executable, "-m", "spacy", *command], check=True, capture_output=True)
    floret_vectors.save(tmp_path / "b", format="spacy")
    words = floret_vectors.words + UNSEEN_WORDS
    for directory in (tmp_path / "a", tmp_path / "b"):
        vocab = spacy.load(directory).vocab
        assert_close(floret_vectors.embed(words), [vocab[word].vector for word in words])
        assert_close(floret_vectors.embed(words), ck.load_vectors(directory).embed(words))


def test_affine_map_applies_to_unseen_words(floret_vectors, tmp_path):
    transform = np.random.default_rng(0).normal(size=(20, 20)) / 5
    floret_vectors.map_affine(lambda rows: rows @ transform + 1).save(tmp_path / "v.bin")
    words = floret_vectors.words + UNSEEN_WORDS
    expected = floret_vectors.embed(words) @ transform + 1
    assert_close(ck.load_vectors(tmp_path / "v.bin").embed(words), expected)


def test_bin_with_invalid_utf8_key_loads_and_truncated_bin_raises(floret_vectors, tmp_path):
    floret_vectors.save(tmp_path / "v.bin")
    content = (tmp_path / "v.bin").read_bytes()
    (tmp_path / "key.bin").write_bytes(content.replace(b"apple\0", b"appl\xc4\0"))
    with pytest.warns(ck.CorpuskitWarning, match="1 of its keys"):
        assert "appl\\xc4" in ck.load_vectors(tmp_path / "key.bin")
    for length in (10, 150, len(content) - 1):
        (tmp_path / "prefix.bin").write_bytes(content[:length])
        with pytest.raises(ck.InputError, match="the file is corrupt"):
            ck.load_vectors(tmp_path / "prefix.bin")
