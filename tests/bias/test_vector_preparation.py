"""Results depend only on the words, their vectors and their counts."""

import shutil

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import corpuskit as ck
from corpuskit.bias.wordlists import definitions as wordlists
from corpuskit.cli import run_command
from corpuskit.text.language import load_language

ORDERS = {
    "alphabetical": lambda words: np.argsort(words),
    "reversed": lambda words: np.arange(len(words))[::-1],
    "shuffled": lambda words: np.random.default_rng(0).permutation(len(words)),
}


@pytest.fixture(scope="module")
def sample_vectors():
    return ck.load_vectors(load_language("en").path("sample/vectors.npz"))


def select_rows(vectors, rows, *, has_counts=True):
    words, counts = np.array(vectors.words)[rows], vectors.counts[rows] if has_counts else None
    return ck.Vectors(words, vectors.matrix[rows], lang=vectors.lang, counts=counts)


def replace_with_zeros(vectors, word):
    matrix = vectors.matrix.copy()
    matrix[vectors.index[word]] = 0
    return vectors.replace_matrix(matrix)


@pytest.mark.parametrize("order", ORDERS)
def test_row_order_with_counts_does_not_change_results(planted, order):
    reordered = select_rows(planted, ORDERS[order](planted.words))
    scores = ck.gender_score(planted)
    assert_frame_equal(ck.gender_score(reordered), scores)
    assert_frame_equal(
        ck.group_scores(scores, reordered, by="frequency"),
        ck.group_scores(scores, planted, by="frequency"),
    )
    assert_frame_equal(ck.damping_gain(reordered), ck.damping_gain(planted))


@pytest.mark.parametrize("method", ["project", "hard"])
def test_debias_preserves_row_order_and_placeholders(planted, method):
    source = replace_with_zeros(planted, "w7")
    reordered = select_rows(source, ORDERS["shuffled"](source.words))
    actual, expected = ck.debias(reordered, method=method), ck.debias(source, method=method)
    assert actual.words == reordered.words
    np.testing.assert_allclose(actual.embed(source.words), expected.matrix, atol=1e-5)
    assert not ck.debias(source, method="subtract")["w7"].any()


@pytest.mark.parametrize("order", ORDERS)
def test_row_order_without_counts_raises(sample_vectors, order):
    reordered = select_rows(sample_vectors, ORDERS[order](sample_vectors.words), has_counts=False)
    with pytest.raises(ck.InputError, match=r"no counts.*not in frequency order"):
        ck.gender_score(reordered)
    assert_frame_equal(ck.weat(reordered), ck.weat(sample_vectors))


def test_frequency_order_without_counts_is_accepted(sample_vectors):
    scores = ck.gender_score(ck.Vectors(sample_vectors.words, sample_vectors.matrix))
    assert scores["gender"].equals(ck.gender_score(sample_vectors)["gender"])


def test_convert_with_counts_restores_frequency_order(planted, tmp_path):
    paths = [str(tmp_path / name) for name in ("sorted.npz", "counts.csv", "counted.npz")]
    select_rows(planted, np.argsort(planted.words), has_counts=False).save(paths[0])
    pl.DataFrame({"word": planted.words, "count": planted.counts}).write_csv(paths[1])
    assert (
        run_command(["convert", paths[0], "--counts", paths[1], "--max-vocab=900", "-o", paths[2]])
        == 0
    )
    actual = ck.load_vectors(paths[2])
    assert actual.words == planted.words[:900]
    np.testing.assert_array_equal(actual.matrix, planted.matrix[:900])


@pytest.mark.filterwarnings("ignore::corpuskit.CorpuskitWarning")
@pytest.mark.parametrize("word", ["she", "nurse"])
def test_zero_row_is_equivalent_to_missing_word(planted, word):
    zeroed = replace_with_zeros(planted, word)
    removed = select_rows(planted, np.delete(np.arange(len(planted)), planted.index[word]))
    assert_frame_equal(ck.direct_bias(zeroed), ck.direct_bias(removed))
    assert_frame_equal(ck.gender_score(zeroed), ck.gender_score(removed))
    with pytest.raises(ck.InputError, match=f"lack {word}"):
        ck.gender_score(zeroed, words=word)
    with pytest.raises(ck.InputError, match="not in the vectors"):
        zeroed.nearest(word)
    assert word not in zeroed.nearest("he", top=len(zeroed))["word"]


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_non_finite_value_raises(value):
    with pytest.raises(ck.InputError, match=r"row 2 \('she'\) contains a NaN"):
        ck.Vectors(["he", "she"], [[1, 0], [value, 1]])
    vectors = ck.Vectors(["he", "she"], [[1, 0], [0, 1]])
    vectors.matrix[1, 0] = value
    with pytest.raises(ck.InputError, match="contains a NaN"):
        ck.gender_score(vectors, anchors="he,she")


@pytest.mark.parametrize("function", [ck.gender_score, ck.self_check, ck.debias, ck.weat])
@pytest.mark.parametrize(("stored", "requested"), [("tr", "en"), (None, "en"), (None, None)])
def test_language_of_argument_is_unchanged(sample_vectors, function, stored, requested):
    vectors = ck.Vectors(sample_vectors.words, sample_vectors.matrix, lang=stored)
    function(vectors, lang=requested)
    assert vectors.lang == stored


def test_edited_word_lists_are_read_again(tmp_path):
    source = load_language("en").directory
    directory = shutil.copytree(source, tmp_path / "xx", ignore=lambda *_: ["sample", "tagger"])
    language = load_language(directory)
    assert "nurse" in wordlists.load_professions(language)
    assert "salary" in wordlists.load_word_list(language, "career")
    for name, old, new in [
        ("professions.tsv", "nurse", "clown"),
        ("bias.toml", "salary", "pay"),
    ]:
        path = directory / name
        path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
    assert "nurse" not in wordlists.load_professions(language)
    assert "salary" not in wordlists.load_word_list(language, "career")
