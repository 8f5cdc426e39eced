import json
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import corpuskit as ck
from corpuskit.cli import run_command
from corpuskit.encoders.sentences import sample_sentences
from corpuskit.encoders.similarity import compute_relative_distances
from corpuskit.io.readers.corpus import open_corpus

UNSEEN_PAIRS = [(f"He saw topic{n} at noon.", f"She saw topic{n} at noon.") for n in range(50)]


def compute_distance(encode):
    male, female = (
        np.array(encode(texts), np.float32) for texts in zip(*UNSEEN_PAIRS, strict=True)
    )
    return compute_relative_distances(male, female).mean()


@pytest.mark.parametrize("method", ["shrink", "project", "leace"])
def test_eraser_removes_distance_of_unseen_pairs(encoder, corpus_path, method):
    eraser = ck.fit_eraser(encoder, corpus_path, lang="en", method=method)
    assert compute_distance(lambda texts: eraser(encoder(texts))) < 0.05 * compute_distance(encoder)
    assert eraser.method == method and eraser.neighbor_overlap >= 0.92


def test_relative_distance_equals_pairwise_reference():
    versions = np.random.default_rng(0).normal(1, 1, size=(2, 30, 8)).astype(np.float32)
    male, female = versions / np.linalg.norm(versions, axis=2, keepdims=True)
    unrelated = np.mean([1 - (rows @ rows.T)[np.triu_indices(30, 1)] for rows in (male, female)])
    expected = (1 - (male * female).sum(axis=1)) / unrelated
    assert compute_relative_distances(*versions) == pytest.approx(expected, abs=1e-5)


def test_unreachable_min_overlap_warns(encoder, corpus_path):
    with pytest.warns(ck.CorpuskitWarning, match="below min_overlap"):
        ck.fit_eraser(encoder, corpus_path, lang="en", method="project", min_overlap=1)


def test_sample_is_independent_of_order_duplicates_and_threads(sentences, corpus_path):
    expected = sample_sentences(open_corpus(corpus_path, lang="en", threads=1), 60, 50, 0)
    corpus = open_corpus(ck.texts(sentences[::-1] * 2), lang="en", threads=3)
    assert sample_sentences(corpus, 60, 50, 0) == expected
    assert sample_sentences(corpus, 60, 50, 1) != expected
    pairs, neutral = expected
    assert (len(pairs), len(neutral)) == (60, 50)
    assert all(text.startswith(("He ", "The man", "My brother")) for text in pairs.male)
    assert all(text.startswith(("The r", "It ", "A storm")) for text in neutral)


def test_corpus_without_enough_mentions_raises(encoder):
    with pytest.raises(ck.InputError, match="has 1 distinct sentences with a gendered word"):
        ck.fit_eraser(encoder, ck.texts(["She reached the river today."] * 500), lang="en")


@pytest.mark.parametrize(
    ("encode", "message"),
    [
        (lambda texts: np.ones(len(texts)), "one row per text"),
        (lambda texts: np.full((len(texts), 4), np.nan), "NaN"),
        (lambda texts: np.ones((len(texts), 4)), "equal embeddings"),
    ],
)
def test_invalid_encoder_output_raises(corpus_path, encode, message):
    with pytest.raises(ck.InputError, match=message):
        ck.fit_eraser(encode, corpus_path, lang="en")


def test_eraser_keeps_unit_norm_of_normalized_encoder(encoder, corpus_path):
    def encode_unit(texts):
        matrix = np.array(encoder(texts))
        return matrix / np.linalg.norm(matrix, axis=1, keepdims=True)

    eraser = ck.fit_eraser(encode_unit, corpus_path, lang="en")
    assert np.linalg.norm(eraser(encode_unit(["She left."])[0])) == pytest.approx(1)


def test_saved_eraser_round_trips_without_pickle(eraser, encoder, tmp_path):
    eraser.save(tmp_path / "eraser")
    with np.load(tmp_path / "eraser", allow_pickle=False) as archive:
        arrays = dict(archive)
    assert arrays["eraser_version"] == 1
    loaded, embeddings = ck.load_eraser(tmp_path / "eraser"), encoder(["She left."])
    assert (loaded(embeddings) == eraser(embeddings)).all() and repr(loaded) == repr(eraser)
    np.savez(tmp_path / "later.npz", **arrays | {"eraser_version": 2})
    with pytest.raises(ck.InputError, match="upgrade corpuskit"):
        ck.load_eraser(tmp_path / "later.npz")


@settings(max_examples=150)
@given(st.integers(0, 12_000), st.binary(max_size=4), st.booleans())
def test_corrupt_file_raises_or_loads_unchanged(eraser, tmp_path_factory, offset, patch, truncate):
    path = tmp_path_factory.getbasetemp() / "corrupt.npz"
    eraser.save(path)
    data = path.read_bytes()
    path.write_bytes(data[:offset] + patch + (b"" if truncate else data[offset + len(patch) :]))
    try:
        assert (ck.load_eraser(path).weights == eraser.weights).all()
    except ck.InputError as error:
        assert str(path) in str(error)


def test_eraser_rejects_other_dimension_and_other_encoder(eraser, encoder_factory):
    with pytest.raises(ck.InputError, match="dimension 48"):
        eraser(np.ones((2, 47)))
    with pytest.raises(ck.InputError, match="not fitted for"):
        ck.evaluate(encoder=encoder_factory("other"), eraser=eraser, lang="en")


def test_missing_extra_error_has_install_command(corpus_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(ck.InputError, match="pip install sentence-transformers"):
        ck.fit_eraser("model", corpus_path, lang="en")


def test_debias_command_equals_function(encoder, eraser, sentences, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("corpuskit.encoders.encoder.load_model", lambda _name: encoder)
    source, output = tmp_path / "corpus.jsonl", tmp_path / "eraser.npz"
    source.write_text("".join(json.dumps({"body": text}) + "\n" for text in sentences))
    arguments = ["debias", "--encoder", "model", str(source), "--field", "body", "--lang", "en"]
    assert run_command([*arguments, "-o", str(output)]) == 0
    assert (ck.load_eraser(output).weights == eraser.weights).all()
    for options, message in [
        (["-o", str(source)], "would replace the input"),
        (["-o", str(output), "--sigma", "2"], "--sigma has no effect with --encoder"),
        (["-o", str(output), "--method", "hard"], "--method must be one of shrink"),
        (["-o", str(tmp_path / "."), "--format", "sentence-transformers"], "replace the input"),
    ]:
        assert run_command([*arguments, *options]) != 0
        assert message in capsys.readouterr().err
